//! The names that are looked for on Windows and macOS, against those that the vendors ship.

use mathmux_gpu::{Vendor, cuda::CUDA, rocm::ROCM};
use mathmux_loader::System;
use mathmux_support::{Env, folder, shared_library, var};
use std::path::Path;

/// A folder, and its files. Those that have to be opened, and no others, are marked with `+`.
type Listing = (&'static str, &'static str);

/// The libraries in NVIDIA's wheels for `win_amd64`: cuBLAS 13.11, cuSOLVER 12.4 and NVRTC 13.0.
const CUDA_13_WHEELS: &[Listing] = &[(
    "Lib/site-packages/nvidia/cu13/bin/x86_64",
    "+cublas64_13.dll cublasLt64_13.dll nvblas64_13.dll +cusolver64_12.dll cusolverMg64_12.dll \
     +curand64_10.dll +cufft64_12.dll cufftw64_12.dll +cusparse64_12.dll nvJitLink_130_0.dll +nvrtc-builtins64_130.dll \
     nvrtc64_130_0.alt.dll +nvrtc64_130_0.dll",
)];

/// The same for CUDA 12.9.
const CUDA_12_WHEELS: &[Listing] = &[
    ("Lib/site-packages/nvidia/cublas/bin", "+cublas64_12.dll cublasLt64_12.dll nvblas64_12.dll"),
    ("Lib/site-packages/nvidia/cusolver/bin", "+cusolver64_11.dll cusolverMg64_11.dll"),
    ("Lib/site-packages/nvidia/curand/bin", "+curand64_10.dll"),
    ("Lib/site-packages/nvidia/cufft/bin", "+cufft64_11.dll cufftw64_11.dll"),
    ("Lib/site-packages/nvidia/cusparse/bin", "+cusparse64_12.dll"),
    ("Lib/site-packages/nvidia/nvjitlink/bin", "+nvJitLink_120_0.dll"),
    (
        "Lib/site-packages/nvidia/cuda_nvrtc/bin",
        "+nvrtc-builtins64_129.dll nvrtc64_120_0.alt.dll +nvrtc64_120_0.dll",
    ),
];

/// The driver and the toolkit, from the catalogue in NVIDIA's cuda-pathfinder 1.10.
const CUDA_13_TOOLKIT: &[Listing] = &[
    ("", "+nvcuda.dll"),
    ("bin/x64", "+cublas64_13.dll +cusolver64_12.dll +curand64_11.dll +nvrtc64_130_0.dll"),
];

/// AMD's files are in no package registry. These are the names by which programs load them from
/// the HIP SDK, beside a driver that brings the runtimes of several generations.
const HIP_SDK_5: &[Listing] = &[
    ("", "+amdhip64.dll amdhip64_6.dll"),
    ("bin", "+rocblas.dll +rocsolver.dll +rocrand.dll hipblas.dll +hiprtc0507.dll"),
];

const HIP_SDK_6: &[Listing] = &[
    ("", "amdhip64.dll +amdhip64_6.dll amdhip64_7.dll"),
    (
        "bin",
        "+rocblas.dll +rocsolver.dll +rocrand.dll hipblas.dll +hiprtc0604.dll \
         +hiprtc-builtins0604.dll amd_comgr0604.dll hiprt0200564.dll",
    ),
];

const ROCM_7_WHEELS: &[Listing] = &[
    ("Lib/site-packages/_rocm_sdk_core/bin", "+amdhip64_7.dll +hiprtc07013.dll amd_comgr.dll"),
    (
        "Lib/site-packages/_rocm_sdk_libraries/bin",
        "+rocblas.dll +rocsolver.dll +rocrand.dll hipblas.dll libhipblaslt.dll",
    ),
];

pub fn gpu_libraries_of_windows() {
    let installations: [(&Vendor, &str, &[Listing]); 6] = [
        (&CUDA, "CUDA 13", CUDA_13_WHEELS),
        (&CUDA, "CUDA 12", CUDA_12_WHEELS),
        (&CUDA, "CUDA 13", CUDA_13_TOOLKIT),
        (&ROCM, "ROCm 5", HIP_SDK_5),
        (&ROCM, "ROCm 6", HIP_SDK_6),
        (&ROCM, "ROCm 7", ROCM_7_WHEELS),
    ];
    for (index, (vendor, generation, listings)) in installations.into_iter().enumerate() {
        let (root, mut wanted) = (folder().join(index.to_string()), Vec::new());
        for (below, names) in listings {
            std::fs::create_dir_all(root.join(below)).unwrap();
            for name in names.split_whitespace() {
                let path = root.join(below).join(name.trim_start_matches('+'));
                std::fs::write(&path, "").unwrap();
                wanted.extend(name.starts_with('+').then_some(path));
            }
        }
        let mut found = vendor.files_within(generation, System::Windows, &root);
        found.sort();
        // cuSPARSE is also a companion of cuSOLVER.
        found.dedup();
        wanted.sort();
        assert_eq!(found, wanted, "{generation}");
    }
}

/// A library with both of Accelerate's sets of names, spelled as in Apple's `cblas_new.h`. The
/// deprecated set gives a wrong answer, for which the library would be turned down.
pub fn stand_in_for_accelerate(folder: &Path) -> Env {
    let source = "
        void dgemm_() {} int idamax_() { return 99; } void appleblas_dgeadd() {}
        void dgemm$NEWLAPACK() {} int idamax$NEWLAPACK() { return 2; } void appleblas_dgeadd$NEWLAPACK() {}
        void dgemm$NEWLAPACK$ILP64() {} void dgetrf$NEWLAPACK() {} void cblas_ddot$NEWLAPACK() {}
    ";
    vec![var("MATHMUX_SYSTEM_PATH", shared_library(folder, "Accelerate", source, &[]))]
}

pub fn accelerate() {
    let system = mathmux_cpu::PROFILES.iter().find(|profile| profile.name == "system").unwrap();
    let mut rejected = Vec::new();
    let backend = mathmux_cpu::open(system, &mut rejected);
    let device = backend.unwrap_or_else(|| panic!("{rejected:?}")).device;
    assert!(device.name == "BLAS" && device.notes.is_empty(), "{device:?}");
}
