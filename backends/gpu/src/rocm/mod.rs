//! AMD's ROCm 5 to 7.

mod batches;
mod blas;
mod compiler;
mod rand;
mod runtime;
mod solver;

use crate::Vendor;
use crate::vendor::{File, Generation};
use mathmux_loader::Places;

const fn generation(name: &'static str, hip: &'static [u32], blas: &'static [u32]) -> Generation {
    Generation {
        name,
        runtime: File("HIP runtime", &["amdhip64"], hip),
        blas: File("rocBLAS", &["rocblas"], blas),
        solver: File("rocSOLVER", &["rocsolver"], &[1, 0]),
        rand: File("rocRAND", &["rocrand"], &[1]),
        // Early releases of HIP 5 have the compiler inside the runtime.
        compiler: File("hipRTC", &["hiprtc", "amdhip64"], hip),
        oldest_runtime: 0,
        supports: |_| true,
    }
}

/// The ROCm backend.
pub static ROCM: Vendor = Vendor {
    name: "rocm",
    places: Places {
        variables: &["ROCM_PATH", "HIP_PATH"],
        wheels: &["_rocm_sdk_*/lib"],
        roots: &["/opt/rocm", "/opt/rocm-*"],
        preferred: &[],
    },
    driver_places: None,
    generations: &[
        generation("ROCm 7", &[7], &[5]),
        generation("ROCm 6", &[6], &[4]),
        generation("ROCm 5", &[5], &[3, 0]),
    ],
    install_driver: "install ROCm 5 to 7, on a machine with an AMD GPU; \
        mathmux's ROCm backend has not run on AMD hardware",
    install_libraries: "install rocBLAS and rocSOLVER of the runtime's release",
    caveat: Some("mathmux's ROCm backend has not run on AMD hardware; run `mathmux check` first"),
    runtime_symbol: runtime::symbol,
    driver: runtime::driver,
    blas: blas::BLAS,
    solver: solver::SOLVER,
    rand: rand::RAND,
    toolchain: compiler::TOOLCHAIN,
};

/// Every constant that this backend takes from the headers, by its name there.
pub fn constants() -> Vec<(&'static str, i64)> {
    [
        runtime::constants(),
        blas::constants(),
        batches::constants(),
        solver::constants(),
        rand::RAND.constants(),
    ]
    .concat()
}
