//! hipRTC.

use crate::compiler::Toolchain;

pub(super) const TOOLCHAIN: Toolchain = Toolchain {
    symbol: |name| format!("hiprtc{name}"),
    options: &[
        "-ffp-contract=off",
        "-fno-gpu-flush-denormals-to-zero",
        "-fhip-fp32-correctly-rounded-divide-sqrt",
    ],
    portable: |_| None,
};
