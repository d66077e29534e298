//! NVRTC.

use super::runtime::capability;
use crate::compiler::{Portable, Toolchain};
use crate::runtime::outcome;
use crate::status::Status;
use crate::vendor::Handle;
use mathmux_loader::{Symbols, functions};
use std::ffi::{c_char, c_int};

pub(super) const TOOLCHAIN: Toolchain = Toolchain {
    // Machine code, unlike PTX, also loads on a driver that is a minor release behind.
    symbol: |name| format!("nvrtc{}", name.replace("Code", "CUBIN")),
    options: &["--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true"],
    portable,
};

functions! {
    struct Ptx {
        nvrtcGetNumSupportedArchs(*mut c_int) -> Status;
        nvrtcGetSupportedArchs(*mut c_int) -> Status;
        nvrtcGetPTXSize(Handle, *mut usize) -> Status;
        nvrtcGetPTX(Handle, *mut c_char) -> Status;
    }
}

/// A GPU that NVRTC does not know gets PTX for the newest architecture before its own.
fn portable(symbols: &dyn Symbols) -> Option<Portable> {
    let (api, mut count) = (Ptx::load(symbols).ok()?, 0);
    // SAFETY: the call only writes the integer.
    outcome(unsafe { (api.nvrtcGetNumSupportedArchs)(&mut count) }).ok()?;
    let mut known = vec![0; usize::try_from(count).ok()?];
    // SAFETY: the list has the length that NVRTC has just named.
    outcome(unsafe { (api.nvrtcGetSupportedArchs)(known.as_mut_ptr()) }).ok()?;
    let target = move |architecture: &str| {
        let wanted = capability(architecture) as c_int;
        let nearest = known.iter().copied().filter(|&known| known <= wanted).max()?;
        (nearest != wanted).then(|| format!("compute_{nearest}"))
    };
    Some(Portable {
        target: Box::new(target),
        code_size: api.nvrtcGetPTXSize,
        code: api.nvrtcGetPTX,
    })
}
