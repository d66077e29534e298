//! Finding and judging a GPU's libraries, on stand-ins for their files.

use super::*;

/// A driver that describes one device and does nothing else.
const DRIVER: &str = r#"
    int cuInit() { return INIT; }
    int cuDriverGetVersion(int* version) { *version = VERSION; return 0; }
    int cuDeviceGetCount(int* count) { *count = 1; return 0; }
    int cuDeviceGetName(char* name) { __builtin_strcpy(name, "Stand-in"); return 0; }
    int cuDeviceGetAttribute(int* value, int which) { *value = which == 75 ? MAJOR : 0; return 0; }
    int cuGetErrorString() { return 1; }
    int cuDeviceTotalMem_v2(long* bytes) { *bytes = 1 << 30; return 0; }
    int cuMemAlloc_v2(long* address) { *address = 1 << 20; return 0; }
    int sticky_status;
    int cuStreamSynchronize() { return sticky_status; }
"#;
const DRIVER_REST: &str = "cuDeviceGet cuMemHostAlloc cuMemFree_v2 \
    cuMemsetD8Async \
    cuMemcpyHtoDAsync_v2 cuMemcpyDtoHAsync_v2 cuMemcpyDtoDAsync_v2 cuMemcpy2DAsync_v2 cuStreamCreate \
    cuStreamDestroy_v2 cuStreamWaitEvent cuEventCreate cuEventDestroy_v2 cuEventRecord \
    cuEventSynchronize cuEventQuery cuCtxSynchronize cuModuleLoadData cuModuleUnload \
    cuModuleGetFunction cuLaunchKernel \
    cuDevicePrimaryCtxRetain cuCtxGetCurrent cuCtxSetCurrent";
const BLAS: &str =
    "cublasCreate_v2 cublasDestroy_v2 cublasSetStream_v2 cublasSetPointerMode_v2 cublasSetMathMode";

fn succeeding(names: &str) -> String {
    names.split_whitespace().map(|name| format!("int {name}() {{ return 0; }}\n")).collect()
}

/// What the stand-in driver answers.
#[derive(Clone, Copy)]
struct Driver {
    init: i32,
    version: i32,
    major: i32,
}

const GOOD: Driver = Driver { init: 0, version: 13_000, major: 9 };

/// A folder with a driver, and a cuBLAS of each of these generations.
fn cuda(
    name: &str,
    driver: Driver,
    generations: &'static [u32],
    more: fn(&Path),
    body: fn(),
) -> Test {
    let setup = move |folder: &Path| {
        let Driver { init, version, major } = driver;
        let defines =
            format!("#define INIT {init}\n#define VERSION {version}\n#define MAJOR {major}\n");
        shared_library(folder, "libcuda.so.1", &(defines + DRIVER + &succeeding(DRIVER_REST)), &[]);
        for generation in generations {
            shared_library(folder, &format!("libcublas.so.{generation}"), &succeeding(BLAS), &[]);
        }
        more(folder);
        vec![var("MATHMUX_CUDA_PATH", folder), var("MATHMUX_ROCM_PATH", folder)]
    };
    Test::new(name, body).setup(setup).needs("a C compiler", || has_program("cc"))
}

/// The backend is turned down for this reason, and `auto` computes on the CPU.
pub(super) fn turned_down(backend: &str, reason: &str) {
    let error = Queue::open(backend).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Unavailable && error.to_string().contains(reason),
        "{error}"
    );
    let rejected = mathmux::devices().rejected;
    assert!(
        rejected.iter().any(|r| r.backend == backend && r.reason.contains(reason)),
        "{rejected:?}"
    );
    let q = Queue::open(&format!("{backend}, cpu")).unwrap();
    assert_eq!(blas::dot(&q, &Vector::full(&q, 3, 2.0).unwrap(), &[1.0; 3]).unwrap(), 6.0);
}

fn cublas_is(file: &str) {
    assert!(Queue::open("cuda").unwrap().device().libraries[1].path.ends_with(file));
}

pub(super) fn discovery() -> Vec<Test> {
    let nothing: fn(&Path) = |_| ();
    vec![
        cuda("cublas_13_alone_is_found", GOOD, &[13], nothing, || cublas_is("libcublas.so.13")),
        cuda("cublas_12_alone_is_found", GOOD, &[12], nothing, || cublas_is("libcublas.so.12")),
        cuda("no_cublas", GOOD, &[], nothing, || turned_down("cuda", "cuBLAS")),
        cuda("the_stub_driver", Driver { init: 34, ..GOOD }, &[13], nothing, || {
            turned_down("cuda", "status 34: it is the toolkit's stub");
            assert_eq!(Queue::open("auto").unwrap().device().kind, mathmux::DeviceKind::Cpu);
        }),
        cuda("an_unknown_driver_status", Driver { init: 4242, ..GOOD }, &[13], nothing, || {
            turned_down("cuda", "status 4242: an unknown status")
        }),
        cuda("a_driver_too_old", Driver { version: 12_040, ..GOOD }, &[13], nothing, || {
            turned_down("cuda", "too old: it supports 12.4")
        }),
        cuda(
            "an_old_driver_takes_the_older_generation",
            Driver { version: 12_040, ..GOOD },
            &[12, 13],
            nothing,
            || cublas_is("libcublas.so.12"),
        ),
        cuda(
            "an_old_gpu_takes_the_older_generation",
            Driver { major: 7, ..GOOD },
            &[12, 13],
            nothing,
            || cublas_is("libcublas.so.12"),
        ),
        cuda("an_index_out_of_range", GOOD, &[13], nothing, || {
            assert!(Queue::open("cuda:1").unwrap_err().to_string().contains("no device 1"));
            assert!(Queue::open("gpu:1").unwrap_err().to_string().contains("no GPU 1"));
            assert_eq!(Queue::open("gpu:0").unwrap().device().selector, "cuda:0");
        }),
        cuda("generations_are_not_mixed", GOOD, &[13], older_solvers, || {
            let q = Queue::open("cuda").unwrap();
            let notes = q.device().notes.join("\n");
            assert!(notes.contains("needs libcublas.so.12, which is not of CUDA 13"), "{notes}");
            assert!(
                notes.contains("no cuSOLVER of CUDA 13") && notes.contains("no NVRTC"),
                "{notes}"
            );
            assert_eq!(route(&q, Routine::Potrf), Route::Host);
        }),
        cuda("a_dependency_in_another_wheel", GOOD, &[], split_wheels, || {
            cublas_is("libcublas.so.12")
        }),
        cuda("curand_11_is_found", GOOD, &[13], newer_curand, || {
            let q = Queue::open("cuda").unwrap();
            assert!(q.device().libraries.iter().any(|l| l.path.ends_with("libcurand.so.11")));
        }),
        cuda("nvrtc_without_a_path_to_its_builtins", GOOD, &[13], nvrtc_of_a_wheel, || {
            let q = Queue::open("cuda").unwrap();
            let nvrtc = q.device().libraries.iter().find(|l| l.path.ends_with("libnvrtc.so.13"));
            assert_eq!(nvrtc.unwrap().version.as_deref(), Some("13.0"));
        }),
        cuda("no_bf16_on_pascal", Driver { major: 6, ..GOOD }, &[], mixed_products, || {
            assert_eq!([ElementType::F16, ElementType::Bf16].map(cublas_multiplies), [true, false])
        }),
        cuda("bf16_on_hopper", GOOD, &[], mixed_products, || {
            assert!(cublas_multiplies(ElementType::Bf16))
        }),
        cuda("the_eigensolver_of_cuda_12_has_a_limit", GOOD, &[12], limited_solver, || {
            let q = Queue::builder().selector("cuda").host_route(false).open().unwrap();
            let query = |routine, size| Query::new(routine, ElementType::F64).size(size);
            let route = |q: &Queue, routine, size| q.route(query(routine, size)).map(|p| p.route);
            for (routine, most) in [(Routine::Heevd, 24_000), (Routine::Gebrd, 32_000_000)] {
                assert_eq!(route(&q, routine, most).unwrap(), Route::Vendor);
                let error = route(&q, routine, most + 1).unwrap_err();
                assert!(
                    error.kind() == ErrorKind::TooLarge
                        && error.to_string().contains(&most.to_string()),
                    "{error}"
                );
                assert_eq!(
                    route(&Queue::open("cuda").unwrap(), routine, most + 1).unwrap(),
                    Route::Host
                );
            }
        }),
        cuda("a_library_call_on_a_dead_context", GOOD, &[], dead_context, || {
            let q = Queue::open("cuda").unwrap();
            let error = blas::scal(&q, 2.0, &mut Vector::zeros(&q, 4).unwrap()).unwrap_err();
            assert!(error.is_device_lost() && error.vendor_status() == Some(13), "{error}");
            let error = q.sync().unwrap_err();
            assert!(error.is_device_lost() && error.vendor_status() == Some(700), "{error}");
        }),
        cuda("tf32_reaches_cublas_only_if_allowed", GOOD, &[], noting_math_modes, || {
            // `CUBLAS_DEFAULT_MATH` is 0 and `CUBLAS_TF32_TENSOR_OP_MATH` is 3. Both get the flag
            // `CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION`, which is 16.
            let builder = || Queue::builder().selector("cuda");
            for (builder, mode) in [(builder(), "16"), (builder().tf32(true), "19")] {
                builder.open().unwrap();
                assert_eq!(std::fs::read_to_string(folder().join("mode")).unwrap(), mode);
            }
        }),
        Test::new("real_hip_without_a_gpu", || {
            turned_down("rocm", "the HIP runtime returned status 10")
        })
        .needs("Debian's HIP, and no AMD GPU", || {
            find(DEBIAN_HIP).is_some() && !Path::new("/dev/kfd").exists()
        })
        .setup(|_| vec![var("MATHMUX_ROCM_PATH", find(DEBIAN_HIP).unwrap())]),
    ]
}

const DEBIAN_HIP: &str = "/usr/lib/*/libamdhip64.so.5";

/// CUDA 12's cuSOLVER, and one of CUDA 13's name that was built against CUDA 12's cuBLAS.
fn older_solvers(folder: &Path) {
    let blas = shared_library(&folder.join("elsewhere"), "libcublas.so.12", "", &[]);
    for name in ["libcusolver.so.11", "libcusolver.so.12"] {
        shared_library(folder, name, "", &[&blas]);
    }
}

fn split_wheels(folder: &Path) {
    let helper = shared_library(&folder.join("lib64"), "libcublasLt.so.12", "", &[]);
    shared_library(&folder.join("lib"), "libcublas.so.12", &succeeding(BLAS), &[&helper]);
}

fn newer_curand(folder: &Path) {
    let names = "curandCreateGenerator curandDestroyGenerator curandSetStream curandGenerate \
        curandSetPseudoRandomGeneratorSeed curandSetGeneratorOffset curandGeneratePoisson \
        curandGenerateUniform curandGenerateNormal curandGenerateLogNormal \
        curandGenerateUniformDouble curandGenerateNormalDouble curandGenerateLogNormalDouble";
    shared_library(folder, "libcurand.so.11", &succeeding(names), &[]);
}

const NVRTC_REST: &str = "nvrtcCreateProgram nvrtcDestroyProgram nvrtcCompileProgram \
    nvrtcGetProgramLogSize nvrtcGetProgramLog nvrtcGetCUBINSize nvrtcGetCUBIN";

/// It opens its built-ins by name, and has no run path. It gives its version only if that works.
fn nvrtc_of_a_wheel(folder: &Path) {
    let version = r#"
        void* dlopen(const char*, int);
        int nvrtcVersion(int* major) { *major = 13; return dlopen("libnvrtc-builtins.so.13.0", 2) ? 0 : 7; }
    "#;
    shared_library(folder, "libnvrtc-builtins.so.13.0", "", &[]);
    shared_library(folder, "libnvrtc.so.13", &(succeeding(NVRTC_REST) + version), &[]);
}

fn mixed_products(folder: &Path) {
    let source = succeeding(BLAS) + &succeeding("cublasGemmStridedBatchedEx");
    shared_library(folder, "libcublas.so.12", &source, &[]);
}

fn cublas_multiplies(input: ElementType) -> bool {
    let is_wanted = |types: &&Types| (types.input, types.output) == (input, ElementType::F32);
    let types = *Routine::GemmMixed.types().iter().find(is_wanted).unwrap();
    let plan = Queue::open("cuda").unwrap().route(Query::new(Routine::GemmMixed, types));
    plan.unwrap().route == Route::Vendor
}

fn limited_solver(folder: &Path) {
    let names = "Create Destroy SetStream CreateParams DestroyParams Xsyevd Xsyevd_bufferSize \
        Dgebrd Dgebrd_bufferSize";
    let source = succeeding(names).replace("int ", "int cusolverDn")
        + "int cusolverGetProperty(int which, int* value) { *value = which ? 0 : 11; return 0; }";
    shared_library(folder, "libcusolver.so.11", &source, &[]);
}

/// A cuBLAS that writes the math mode that it is given into the file `mode`.
fn noting_math_modes(folder: &Path) {
    let set_mode = r#"
        #include <stdio.h>
        int cublasSetMathMode(void* handle, int mode) {
            FILE* file = fopen(FILE_NAME, "w");
            fprintf(file, "%d", mode);
            return fclose(file);
        }
    "#;
    let set_mode = set_mode.replace("FILE_NAME", &format!("{:?}", folder.join("mode")));
    let others = succeeding(&BLAS.replace("cublasSetMathMode", ""));
    shared_library(folder, "libcublas.so.13", &(others + &set_mode), &[]);
}

/// A cuBLAS whose routine faults, and then only says that execution failed.
fn dead_context(folder: &Path) {
    let scal = "extern int sticky_status; int cublasDscal_v2() { sticky_status = 700; return 13; }";
    let driver = folder.join("libcuda.so.1");
    shared_library(folder, "libcublas.so.13", &(succeeding(BLAS) + scal), &[&driver]);
}
