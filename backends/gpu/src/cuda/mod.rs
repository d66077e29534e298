//! NVIDIA's CUDA 12 and 13.

mod batches;
mod blas;
mod compiler;
mod rand;
mod runtime;
mod solver;

use crate::Vendor;
use crate::vendor::{File, Generation};
use mathmux_loader::Places;

const DRIVER: File = File("CUDA driver", &["cuda"], &[1]);

/// The CUDA backend.
pub static CUDA: Vendor = Vendor {
    name: "cuda",
    places: Places {
        variables: &["CUDA_HOME", "CUDA_PATH"],
        wheels: &["nvidia/*/lib"],
        roots: &["/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda"],
        preferred: &[],
    },
    driver_places: Some(Places {
        roots: &["/usr/local/nvidia", "/usr/lib/wsl", "/run/opengl-driver"],
        ..Places::NONE
    }),
    generations: &[
        Generation {
            name: "CUDA 13",
            runtime: DRIVER,
            blas: File("cuBLAS", &["cublas"], &[13]),
            solver: File("cuSOLVER", &["cusolver"], &[12]),
            rand: File("cuRAND", &["curand"], &[10]),
            compiler: File("NVRTC", &["nvrtc"], &[13]),
            oldest_runtime: 13_000,
            supports: |architecture| runtime::capability(architecture) >= 75,
        },
        Generation {
            name: "CUDA 12",
            runtime: DRIVER,
            blas: File("cuBLAS", &["cublas"], &[12]),
            solver: File("cuSOLVER", &["cusolver"], &[11]),
            rand: File("cuRAND", &["curand"], &[10]),
            compiler: File("NVRTC", &["nvrtc"], &[12]),
            oldest_runtime: 12_000,
            supports: |architecture| runtime::capability(architecture) >= 50,
        },
    ],
    install_driver: "install NVIDIA's driver, on a machine with an NVIDIA GPU",
    install_libraries: "install the CUDA 12 or 13 libraries that the driver supports",
    caveat: None,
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
