//! Holds every function and constant of the tables against the vendors' own headers, and
//! compiles the kernels with the vendors' own compilers.

mod cudarc;
mod headers;
mod names;
mod recorder;

use mathmux_gpu::{Compiler, Vendor, cuda, rocm};
use mathmux_kernels::sources;
use mathmux_loader::{Binding, Library, Width};
use mathmux_support::{Test, cached, find, has_program};
use recorder::{Declarations, Recorder, compare};

const CUDA_HEADERS: &str = "venv/lib/python*/site-packages/nvidia/cu13/include";
/// Older releases take less C++: up to 13.0, for one, no lambda with an `auto` parameter.
const OLD_NVRTC: &str = "nvrtc-12/nvidia/cuda_nvrtc/lib/libnvrtc.so.12";
const NVRTC: &str = "venv/lib/python*/site-packages/nvidia/cu13/lib/libnvrtc.so.13";
const MKL_HEADERS: &str = "venv/include/mkl.h";
const HIP: &str = "/usr/lib/*/libamdhip64.so.5";

/// A module that is quick to compile.
const SAMPLE: &str = "map_f32_0";

/// The shared tables also ask for these, which cuBLAS has never had.
fn cublas_lacks(name: &str) -> bool {
    let is_strided = name.contains("StridedBatched")
        && !name.contains("gemm")
        && !name.contains("Gemm")
        && !name.contains("gemv");
    is_strided || name.contains("gemmt") || name.contains("_outofplace")
}

fn gpu_functions(vendor: &'static Vendor, lacks: fn(&str) -> bool) -> Declarations {
    let all = Recorder::new(lacks);
    vendor.look_up_all(&all).unwrap();
    all.finish()
}

fn cuda_headers() {
    let includes =
        ["cuda.h", "cublas_v2.h", "cusolverDn.h", "curand.h", "cufftXt.h", "cusparse.h", "nvrtc.h"];
    let headers =
        headers::Headers::new(&includes, &[format!("-I{}", find(CUDA_HEADERS).unwrap().display())]);
    let ours = gpu_functions(&cuda::CUDA, cublas_lacks);
    compare(&ours, &headers.functions(&ours));
    headers.check_constants(&cuda::constants());
}

fn rocm_headers(release: &str, lacks: fn(&str) -> bool) {
    let includes = [
        "hip/hip_runtime_api.h",
        "hip/hiprtc.h",
        "rocblas/rocblas.h",
        "rocsolver/rocsolver.h",
        "rocrand/rocrand.h",
        "rocfft/rocfft.h",
        "rocsparse/rocsparse.h",
    ];
    let sparse = if release == "rocm5" { "rocsparse5" } else { "rocsparse" };
    let folder = find(&format!("{release}/usr/include")).unwrap();
    let headers = headers::Headers::new(
        &includes,
        &[
            format!("-I{}", folder.display()),
            format!("-I{}", find("rocrand/usr/include").unwrap().display()),
            format!("-I{}", find("rocfft/usr/include").unwrap().display()),
            format!("-I{}", find(&format!("{sparse}/usr/include")).unwrap().display()),
            "-D__HIP_PLATFORM_AMD__".into(),
            "-D__HIP_DISABLE_CPP_FUNCTIONS__".into(),
        ],
    );
    let ours = gpu_functions(&rocm::ROCM, lacks);
    compare(&ours, &headers.functions(&ours));
    headers.check_constants(&rocm::constants());
}

fn mkl_headers() {
    use mathmux_cpu::{Interface, Naming, dfti, mkl, pardiso, spblas, vsl};
    let all = Recorder::new(|_| false);
    mkl::Service::load(&all).unwrap();
    vsl::Vsl::load(&all).unwrap();
    dfti::Dfti::load(&all).unwrap();
    spblas::register(&mut Default::default(), &all, true);
    pardiso::register(&mut Default::default(), &all);
    // The headers leave out the underscore that the library's Fortran names also have.
    for (naming, width) in [(Naming::PLAIN, Width::Narrow), (Naming::WIDE, Width::Wide)] {
        let naming = Naming { fortran: naming.fortran.strip_suffix('_').unwrap(), ..naming };
        mathmux_cpu::table(Interface {
            blas: &all,
            lapack: Some(&all),
            vendor: mathmux_cpu::Vendor::Mkl,
            naming,
            width,
        });
    }
    let folder = find(MKL_HEADERS).unwrap().with_file_name("");
    let (headers, ours) =
        (headers::Headers::new(&["mkl.h"], &[format!("-I{}", folder.display())]), all.finish());
    compare(&ours, &headers.functions(&ours));
    headers.check_constants(&[
        ("MKL_THREADING_SEQUENTIAL", mkl::MKL_THREADING_SEQUENTIAL.into()),
        ("MKL_THREADING_GNU", mkl::MKL_THREADING_GNU.into()),
    ]);
    headers.check_constants(vsl::CONSTANTS);
    headers.check_constants(dfti::CONSTANTS);
    headers.check_constants(spblas::CONSTANTS);
    let is_declared_so = dfti::VARIADIC
        .map(|(name, parameters)| format!("std::is_same_v<decltype({name}), long({parameters})>"));
    headers.check_constants(&is_declared_so.each_ref().map(|test| (test.as_str(), 1)));
}

fn compile_kernels(vendor: &'static Vendor, library: &str, architecture: &str) {
    let file = find(library).unwrap();
    let library = Library::open(&file, Binding::Local).unwrap();
    let compiler = Compiler::load(vendor, &library).unwrap();
    let compile = |source: &str| compiler.compile(source, architecture);
    // One module is always compiled. Its code names the compiler's version, which for hipRTC is
    // that of another library, so it stands for the compiler among the cache's inputs.
    let sample = compile(&sources()[SAMPLE]).unwrap();
    for (name, source) in sources() {
        let inputs = (&file, &sample, compiler.options(architecture), &source);
        let code = cached("gpu-code", inputs, || compile(&source));
        let code = code.unwrap_or_else(|log| panic!("{name}: {log}"));
        assert!(code.windows(4).any(|bytes| bytes == b"\x7fELF"), "{name} is not machine code");
    }
}

fn nvrtc_serves_a_newer_gpu() {
    let library = Library::open(&find(NVRTC).unwrap(), Binding::Local).unwrap();
    let source = sources().remove(SAMPLE).unwrap();
    let code = Compiler::load(&cuda::CUDA, &library).unwrap().compile(&source, "sm_990").unwrap();
    // The driver takes PTX as a C string.
    let ptx = std::ffi::CStr::from_bytes_with_nul(&code).unwrap().to_str().unwrap();
    assert!(ptx.contains(".target sm_1") && ptx.contains(".entry map_assign"), "{ptx}");
}

fn main() {
    let needing = |name: &str, pattern: &'static str, body: fn()| {
        Test::new(name, body)
            .needs(pattern, move || find(pattern).is_some())
            .needs("c++", || has_program("c++"))
    };
    let tests = vec![
        needing("cuda_headers", CUDA_HEADERS, cuda_headers),
        needing("mkl_headers", MKL_HEADERS, mkl_headers),
        needing("rocm_5_headers", "rocm5/usr/include", || {
            rocm_headers("rocm5", |name| name.ends_with("_64") || name.contains("gemmt"))
        }),
        needing("rocm_recent_headers", "rocm-recent/usr/include", || {
            rocm_headers("rocm-recent", |name| name.contains("_outofplace"))
        }),
        needing("rocm_7_headers", "rocm7/usr/include", || {
            rocm_headers("rocm7", |name| name.contains("_outofplace"))
        }),
        Test::new("the_gpu_libraries_of_windows", names::gpu_libraries_of_windows),
        Test::new("the_new_names_of_accelerate", names::accelerate)
            .setup(names::stand_in_for_accelerate)
            .needs("cc", || has_program("cc")),
        needing("nvrtc_serves_a_newer_gpu", NVRTC, nvrtc_serves_a_newer_gpu),
        Test::new("cudarc", || {
            let mut ours = gpu_functions(&cuda::CUDA, cublas_lacks);
            let mut constants = cuda::constants();
            // cudarc binds neither `cufftXt.h` nor macros, so these have only the headers' test.
            ours.remove("cufftXtExec");
            constants.retain(|(name, _)| !["CUFFT_FORWARD", "CUFFT_INVERSE"].contains(name));
            cudarc::check(&ours, &constants)
        }),
        Test::new("a_wrong_signature_is_caught", recorder::check_itself),
        needing("nvrtc_compiles_the_kernels", NVRTC, || {
            compile_kernels(&cuda::CUDA, NVRTC, "sm_90")
        }),
        needing("nvrtc_12_compiles_the_kernels", OLD_NVRTC, || {
            let built_ins = find(&OLD_NVRTC.replace("nvrtc.so.12", "nvrtc-builtins.so.*")).unwrap();
            Library::open(&built_ins, Binding::Local).unwrap();
            compile_kernels(&cuda::CUDA, OLD_NVRTC, "sm_80")
        }),
        needing("hiprtc_compiles_the_kernels_64_wide", HIP, || {
            compile_kernels(&rocm::ROCM, HIP, "gfx90a")
        }),
        needing("hiprtc_compiles_the_kernels_32_wide", HIP, || {
            compile_kernels(&rocm::ROCM, HIP, "gfx1030")
        }),
    ];
    mathmux_support::main(tests, Vec::new())
}
