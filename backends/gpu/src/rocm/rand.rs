//! rocRAND.

use crate::status::{Codes, Status};
use crate::vendor::Rand;
use mathmux_api::random::vendor::Algorithm;
use mathmux_loader::{Symbols, functions};
use std::ffi::c_int;

pub(super) const RAND: Rand = Rand {
    codes: Codes {
        library: "rocRAND",
        out_of_memory: 102,
        harmless: &[],
        meanings: &[
            (102, "ROCRAND_STATUS_ALLOCATION_FAILED"),
            (crate::generators::TYPE_ERROR, "ROCRAND_STATUS_TYPE_ERROR"),
            (104, "ROCRAND_STATUS_OUT_OF_RANGE"),
            (107, "ROCRAND_STATUS_LAUNCH_FAILURE"),
            (108, "ROCRAND_STATUS_INTERNAL_ERROR"),
        ],
    },
    version,
    symbol: |name| match name {
        "create" | "destroy" => format!("rocrand_{name}_generator"),
        "set_stream" | "set_seed" | "set_offset" => format!("rocrand_{name}"),
        "bits" => "rocrand_generate".into(),
        _ => format!("rocrand_generate_{name}"),
    },
    algorithms: &[
        (Algorithm::Xorwow, "ROCRAND_RNG_PSEUDO_XORWOW", 401),
        (Algorithm::Mrg32k3a, "ROCRAND_RNG_PSEUDO_MRG32K3A", 402),
        (Algorithm::Philox4x32, "ROCRAND_RNG_PSEUDO_PHILOX4_32_10", 404),
        (Algorithm::Mt19937, "ROCRAND_RNG_PSEUDO_MT19937", 407),
    ],
    largest_poisson_mean: f64::INFINITY,
};

functions! {
    struct Properties {
        rocrand_get_version(*mut c_int) -> Status;
    }
}

fn version(symbols: &dyn Symbols) -> Option<String> {
    let (api, mut number) = (Properties::load(symbols).ok()?, 0);
    // SAFETY: the call only writes the integer.
    (unsafe { (api.rocrand_get_version)(&mut number) } == 0)
        .then(|| format!("{}.{}.{}", number / 100_000, number / 100 % 1000, number % 100))
}
