//! cuRAND.

use super::blas::version;
use crate::status::Codes;
use crate::vendor::{Rand, renamed};
use mathmux_api::random::vendor::Algorithm;

pub(super) const RAND: Rand = Rand {
    codes: Codes {
        library: "cuRAND",
        out_of_memory: 102,
        harmless: &[],
        meanings: &[
            (102, "CURAND_STATUS_ALLOCATION_FAILED"),
            (crate::generators::TYPE_ERROR, "CURAND_STATUS_TYPE_ERROR"),
            (104, "CURAND_STATUS_OUT_OF_RANGE"),
            (201, "CURAND_STATUS_LAUNCH_FAILURE"),
            (202, "CURAND_STATUS_PREEXISTING_FAILURE"),
            (203, "CURAND_STATUS_INITIALIZATION_FAILED"),
            (204, "CURAND_STATUS_ARCH_MISMATCH"),
        ],
    },
    version: |symbols| version(symbols, "curand"),
    symbol: |name| renamed(NAMES, name),
    algorithms: &[
        (Algorithm::Xorwow, "CURAND_RNG_PSEUDO_XORWOW", 101),
        (Algorithm::Mrg32k3a, "CURAND_RNG_PSEUDO_MRG32K3A", 121),
        (Algorithm::Mt19937, "CURAND_RNG_PSEUDO_MT19937", 142),
        (Algorithm::Philox4x32, "CURAND_RNG_PSEUDO_PHILOX4_32_10", 161),
    ],
    largest_poisson_mean: 400_000.0,
};

const NAMES: &[(&str, &str)] = &[
    ("create", "curandCreateGenerator"),
    ("destroy", "curandDestroyGenerator"),
    ("set_stream", "curandSetStream"),
    ("set_seed", "curandSetPseudoRandomGeneratorSeed"),
    ("set_offset", "curandSetGeneratorOffset"),
    ("bits", "curandGenerate"),
    ("uniform", "curandGenerateUniform"),
    ("uniform_double", "curandGenerateUniformDouble"),
    ("normal", "curandGenerateNormal"),
    ("normal_double", "curandGenerateNormalDouble"),
    ("log_normal", "curandGenerateLogNormal"),
    ("log_normal_double", "curandGenerateLogNormalDouble"),
    ("poisson", "curandGeneratePoisson"),
];
