//! AMD's ROCm 5 to 7.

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

// On Windows, the math libraries' names have no version.
const ROCSOLVER: Optional = Optional::solver(
    File::new("rocSOLVER", &["rocsolver"], &[1, 0], "rocsolver.dll"),
    solver::load,
);
const ROCRAND: Optional = Optional::rand(File::new("rocRAND", &["rocrand"], &[1], "rocrand.dll"));
#[cfg(feature = "fft")]
const ROCFFT: Optional =
    Optional::fft(File::new("rocFFT", &["rocfft"], &[0], "rocfft.dll"), fft::load);
#[cfg(feature = "sparse")]
const ROCSPARSE: Optional = Optional::sparse(
    File::new("rocSPARSE", &["rocsparse"], &[1, 0], "rocsparse.dll"),
    sparse::load,
);

const fn hip(versions: &'static [u32], dll: &'static str) -> File {
    File::new("HIP runtime", &["amdhip64"], versions, dll)
}

const fn rocblas(versions: &'static [u32]) -> File {
    File::new("rocBLAS", &["rocblas"], versions, "rocblas.dll")
}

const fn hiprtc(
    versions: &'static [u32],
    dll: &'static str,
    builtins: &'static [&'static str],
) -> Optional {
    // Early releases of HIP 5 have the compiler inside the runtime.
    Optional::compiler(File::new("hipRTC", &["hiprtc", "amdhip64"], versions, dll).with(builtins))
}

/// The ROCm backend.
pub static ROCM: Vendor = Vendor {
    name: "rocm",
    places: Places {
        variables: &["ROCM_PATH", "HIP_PATH"],
        wheels: &["_rocm_sdk_*/lib", "_rocm_sdk_*/bin"],
        roots: &["/opt/rocm", "/opt/rocm-*"],
        ..Places::NONE
    },
    driver_places: None,
    generations: &[
        Generation {
            name: "ROCm 7",
            runtime: hip(&[7], "amdhip64_7.dll"),
            blas: rocblas(&[5]),
            optional: &[
                ROCSOLVER,
                hiprtc(&[7], "hiprtc07*.dll", &["hiprtc-builtins07*.dll"]),
                ROCRAND,
                #[cfg(feature = "fft")]
                ROCFFT,
                #[cfg(feature = "sparse")]
                ROCSPARSE,
            ],
            oldest_runtime: 0,
            supports: |_| true,
        },
        Generation {
            name: "ROCm 6",
            runtime: hip(&[6], "amdhip64_6.dll"),
            blas: rocblas(&[4]),
            optional: &[
                ROCSOLVER,
                hiprtc(&[6], "hiprtc06*.dll", &["hiprtc-builtins06*.dll"]),
                ROCRAND,
                #[cfg(feature = "fft")]
                ROCFFT,
                #[cfg(feature = "sparse")]
                ROCSPARSE,
            ],
            oldest_runtime: 0,
            supports: |_| true,
        },
        Generation {
            name: "ROCm 5",
            runtime: hip(&[5], "amdhip64.dll"),
            // The file of rocBLAS 2 has the version 0.
            blas: rocblas(&[3, 2, 0]),
            optional: &[
                ROCSOLVER,
                hiprtc(&[5], "hiprtc05*.dll", &["hiprtc-builtins05*.dll"]),
                ROCRAND,
                #[cfg(feature = "fft")]
                ROCFFT,
                #[cfg(feature = "sparse")]
                ROCSPARSE,
            ],
            oldest_runtime: 0,
            supports: |_| true,
        },
    ],
    install_driver: "install ROCm 5 to 7, on a machine with an AMD GPU; \
        mathmux's ROCm backend has not run on AMD hardware",
    install_libraries: "install rocBLAS and rocSOLVER of the runtime's release",
    caveat: Some("mathmux's ROCm backend has not run on AMD hardware; run `mathmux check` first"),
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
