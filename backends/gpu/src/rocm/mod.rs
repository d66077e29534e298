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

/// `dlls` are the runtime, the compiler and its built-ins on Windows. The math libraries' names
/// have no version there.
const fn generation(
    name: &'static str,
    hip: &'static [u32],
    blas: &'static [u32],
    dlls: &'static [&'static str; 3],
) -> Generation {
    let [runtime, compiler, builtins] = dlls;
    Generation {
        name,
        runtime: File::new("HIP runtime", &["amdhip64"], hip, runtime),
        blas: File::new("rocBLAS", &["rocblas"], blas, "rocblas.dll"),
        solver: File::new("rocSOLVER", &["rocsolver"], &[1, 0], "rocsolver.dll"),
        rand: File::new("rocRAND", &["rocrand"], &[1], "rocrand.dll"),
        // Early releases of HIP 5 have the compiler inside the runtime.
        compiler: File::new("hipRTC", &["hiprtc", "amdhip64"], hip, compiler)
            .with(std::slice::from_ref(builtins)),
        oldest_runtime: 0,
        supports: |_| true,
    }
}

/// The ROCm backend.
pub static ROCM: Vendor = Vendor {
    name: "rocm",
    places: Places {
        variables: &["ROCM_PATH", "HIP_PATH"],
        wheels: &["_rocm_sdk_*/lib", "_rocm_sdk_*/bin"],
        roots: &["/opt/rocm", "/opt/rocm-*"],
        preferred: &[],
    },
    driver_places: None,
    generations: &[
        generation(
            "ROCm 7",
            &[7],
            &[5],
            &["amdhip64_7.dll", "hiprtc07*.dll", "hiprtc-builtins07*.dll"],
        ),
        generation(
            "ROCm 6",
            &[6],
            &[4],
            &["amdhip64_6.dll", "hiprtc06*.dll", "hiprtc-builtins06*.dll"],
        ),
        // The file of rocBLAS 2 has the version 0.
        generation(
            "ROCm 5",
            &[5],
            &[3, 2, 0],
            &["amdhip64.dll", "hiprtc05*.dll", "hiprtc-builtins05*.dll"],
        ),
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
