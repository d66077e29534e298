//! NVIDIA's CUDA 12 and 13.

mod batches;
mod blas;
mod compiler;
#[cfg(feature = "fft")]
mod fft;
mod rand;
mod runtime;
mod solver;
#[cfg(feature = "sparse")]
mod sparse;

use crate::Vendor;
use crate::generation::{File, Generation, Optional};
use mathmux_loader::Places;

const DRIVER: File = File::new("CUDA driver", &["cuda"], &[1], "nvcuda.dll");
#[cfg(feature = "sparse")]
const CUSPARSE: Optional = Optional::sparse(
    File::new("cuSPARSE", &["cusparse"], &[12], "cusparse64_12.dll"),
    sparse::load,
);

/// The CUDA backend.
pub static CUDA: Vendor = Vendor {
    name: "cuda",
    places: Places {
        variables: &["CUDA_HOME", "CUDA_PATH"],
        wheels: &["nvidia/*/lib", "nvidia/*/bin", "nvidia/*/bin/*"],
        roots: &["/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda"],
        ..Places::NONE
    },
    driver_places: Some(Places {
        roots: &["/usr/local/nvidia", "/usr/lib/wsl", "/run/opengl-driver"],
        ..Places::NONE
    }),
    generations: &[
        Generation {
            name: "CUDA 13",
            runtime: DRIVER,
            blas: File::new("cuBLAS", &["cublas"], &[13], "cublas64_13.dll"),
            optional: &[
                Optional::solver(
                    File::new("cuSOLVER", &["cusolver"], &[12], "cusolver64_12.dll"),
                    solver::load,
                ),
                // The wheels of NVRTC 13.0 have no run path that leads to their built-ins.
                Optional::compiler(
                    File::new("NVRTC", &["nvrtc"], &[13], "nvrtc64_130_0.dll")
                        .with(&["libnvrtc-builtins.so.13.*", "nvrtc-builtins64_13?.dll"]),
                ),
                Optional::rand(File::new("cuRAND", &["curand"], &[11, 10], "curand64_1[01].dll")),
                #[cfg(feature = "fft")]
                Optional::fft(File::new("cuFFT", &["cufft"], &[12], "cufft64_12.dll"), fft::load),
                #[cfg(feature = "sparse")]
                CUSPARSE,
            ],
            oldest_runtime: 13_000,
            supports: |architecture| runtime::capability(architecture) >= 75,
        },
        Generation {
            name: "CUDA 12",
            runtime: DRIVER,
            blas: File::new("cuBLAS", &["cublas"], &[12], "cublas64_12.dll"),
            optional: &[
                // Each companion lies in a wheel of its own.
                Optional::solver(
                    File::new("cuSOLVER", &["cusolver"], &[11], "cusolver64_11.dll")
                        .with(&["nvJitLink_120_0.dll", "cusparse64_12.dll"]),
                    solver::load,
                ),
                Optional::compiler(
                    File::new("NVRTC", &["nvrtc"], &[12], "nvrtc64_120_0.dll")
                        .with(&["libnvrtc-builtins.so.12.*", "nvrtc-builtins64_12?.dll"]),
                ),
                Optional::rand(File::new("cuRAND", &["curand"], &[10], "curand64_10.dll")),
                #[cfg(feature = "fft")]
                Optional::fft(File::new("cuFFT", &["cufft"], &[11], "cufft64_11.dll"), fft::load),
                #[cfg(feature = "sparse")]
                CUSPARSE,
            ],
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
        #[cfg(feature = "fft")]
        fft::constants(),
        #[cfg(feature = "sparse")]
        sparse::constants(),
    ]
    .concat()
}
