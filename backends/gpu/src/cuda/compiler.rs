//! NVRTC.

use crate::kernels::Toolchain;

pub(super) const TOOLCHAIN: Toolchain = Toolchain {
    // Machine code, unlike PTX, also loads on a driver that is a minor release behind.
    symbol: |name| format!("nvrtc{}", name.replace("Code", "CUBIN")),
    options: &["--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true"],
};
