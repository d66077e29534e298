//! Installations that are incomplete or laid out otherwise, and the rest of the process.

use crate::common::program_is_right;
use crate::support::{SELECTOR, passes, sycl, test, wheels};
use mathmux::{ElementType, ErrorKind, Query, Queue, Route, Routine, rng};
use mathmux_support::{Env, Test, folder, kernel_cache, var};
use std::os::unix::fs::symlink;
use std::path::Path;

/// Both the error and the list of devices give this reason, with this remedy.
fn turned_down(reason: &str, remedy: &str) {
    let error = Queue::open(SELECTOR).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unavailable);
    assert!(error.to_string().contains(reason) && error.to_string().contains(remedy), "{error}");
    let all = mathmux::devices().rejected;
    let is_it = |r: &mathmux::Rejection| r.reason.contains(reason) && r.advice.contains(remedy);
    assert!(all.iter().any(|r| r.backend == "sycl" && is_it(r)), "{all:#?}");
}

fn cold_cache(folder: &Path) -> Env {
    vec![var("MATHMUX_CACHE_DIR", folder.join("cache"))]
}

/// Fills `target` with the files of the wheels' folder that are `wanted`. Libraries get hard links or
/// copies, because mathmux follows a symbolic link to the file's own folder.
fn mirror(part: &str, target: &Path, wanted: impl Fn(&str) -> bool) {
    std::fs::create_dir_all(target).unwrap();
    for entry in wheels().join(part).read_dir().unwrap().flatten() {
        let (name, source) = (entry.file_name().into_string().unwrap(), entry.path());
        let is_located =
            ["libmkl_sycl", "libmkl_rt", "libsycl.so"].iter().any(|start| name.starts_with(start));
        let link = target.join(&name);
        match (wanted(&name), is_located) {
            (false, _) => {}
            (true, false) => symlink(source, link).unwrap(),
            (true, true) => std::fs::hard_link(&source, &link)
                .or_else(|_| std::fs::copy(&source, &link).map(drop))
                .unwrap(),
        }
    }
}

/// The wheels, less the files and folders whose names start in one of these ways.
fn without(left_out: &'static [&str]) -> impl Fn(&Path) -> Env {
    move |folder| {
        for part in ["lib", "include"] {
            mirror(part, &folder.join(part), |name| {
                !left_out.iter().any(|start| name.starts_with(start))
            });
        }
        [cold_cache(folder), vec![var("MATHMUX_SYCL_PATH", folder)]].concat()
    }
}

/// The layout of Intel's installer, with a folder for each component.
fn as_toolkit(folder: &Path) -> Env {
    for part in ["lib", "include"] {
        let is_mkls = |name: &str| name.contains("mkl") || name == "oneapi";
        mirror(part, &folder.join("mkl/2026.2").join(part), is_mkls);
        mirror(part, &folder.join("compiler/2026.2").join(part), |name| !is_mkls(name));
    }
    [cold_cache(folder), vec![var("MATHMUX_SYCL_PATH", folder)]].concat()
}

fn is_loaded(name: &str) -> bool {
    std::fs::read_to_string("/proc/self/maps").unwrap().contains(name)
}

/// This holds on a machine with no Intel GPU, such as any that runs CI.
fn nothing_happens_unasked() {
    let found = mathmux::devices();
    if found.rejected.iter().any(|r| r.reason == "the machine has no Intel GPU") {
        assert!(Queue::open("sycl").is_err());
        for selector in ["auto", "gpu, cpu", "gpu:0, cpu"] {
            assert!(!Queue::open(selector).unwrap().device().selector.starts_with("sycl"));
        }
        assert!(!is_loaded("libsycl") && !folder().join("cache").exists());
    }
    assert!(found.usable.iter().all(|device| device.selector != SELECTOR));
    assert!(found.rejected.iter().any(|r| r.reason.contains("`/nowhere/c++` does not run")));
}

fn publishes_no_blas() {
    program_is_right(&sycl());
    for name in [c"dgemm_", c"cblas_dgemm", c"dgetrf_", c"xerbla_"] {
        // SAFETY: the name is a C string, and the result is only compared.
        assert!(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }.is_null(), "{name:?}");
    }
    assert!(std::env::var_os("OCL_ICD_FILENAMES").is_none());
}

fn beside_other_libraries(order: [&str; 3]) {
    let queues = order.map(|selector| Queue::open(selector).unwrap());
    // These cases also see that each vendor's routines lie in its own files.
    queues.iter().for_each(|q| passes(q, &["dot", "rotg", "syrk", "getrf"], &["f32", "c32"]));
}

fn only_blas() {
    let q = sycl();
    let plan = q.route(Query::new(Routine::Heevd, ElementType::F64)).unwrap();
    assert_eq!(plan.route, Route::Host);
    let refusal = rng::VendorEngine::new(&q, rng::Algorithm::Philox4x32, 1).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Unsupported);
    assert!(q.device().notes.iter().any(|note| note.contains("there is no oneMKL LAPACK")));
    program_is_right(&q);
}

fn keeps_its_precision() {
    let q = sycl();
    let potrf = q.route(Query::new(Routine::Potrf, ElementType::F32)).unwrap();
    assert_eq!(potrf.route, Route::Composed);
    passes(&q, &["gemm", "potrf"], &["f32", "c32"]);
}

pub fn tests() -> Vec<Test> {
    let setting = |name, value| move |_: &Path| vec![var(name, value)];
    let cold_with =
        |name, value| move |folder: &Path| [cold_cache(folder), vec![var(name, value)]].concat();
    let (cxx, nowhere) = ("CXX", "/nowhere/c++");
    let damaged_cache = move |folder: &Path| {
        let (_, warm) = kernel_cache();
        std::fs::create_dir(folder.join("cache")).unwrap();
        for entry in Path::new(&warm).read_dir().unwrap().flatten() {
            std::fs::write(folder.join("cache").join(entry.file_name()), [0x7f; 4096]).unwrap();
        }
        cold_with(cxx, nowhere)(folder)
    };
    let truncated = |folder: &Path| {
        let env = without(&["libmkl_sycl_blas"])(folder);
        let whole = std::fs::read(wheels().join("lib/libmkl_sycl_blas.so.6")).unwrap();
        std::fs::write(folder.join("lib/libmkl_sycl_blas.so.6"), &whole[..1 << 20]).unwrap();
        env
    };
    vec![
        test(
            "nothing_is_compiled_or_loaded_unasked",
            cold_with(cxx, nowhere),
            nothing_happens_unasked,
        ),
        test("no_libraries", setting("MATHMUX_SYCL_PATH", "/usr/share"), || {
            turned_down("is not where MATHMUX_SYCL_PATH points", "pip install onemkl-sycl-blas")
        }),
        test("no_compiler", cold_with(cxx, nowhere), || turned_down("does not run", "build-shim")),
        test("a_compiler_that_fails", cold_with(cxx, "false"), || {
            turned_down("does not compile", "CXX")
        }),
        test(
            "a_cached_shim_needs_no_compiler",
            setting(cxx, nowhere),
            || program_is_right(&sycl()),
        ),
        test("a_damaged_shim_is_not_loaded", damaged_cache, || {
            turned_down("does not run", "build-shim")
        }),
        test("no_headers", without(&["oneapi"]), || turned_down("blas.hpp", "onemkl-sycl-include")),
        test("no_core", without(&["libmkl_core"]), || turned_down("libmkl_core", "install oneAPI")),
        test("a_truncated_library", truncated, || turned_down("not a whole", "install oneAPI")),
        test("no_driver", setting("OCL_ICD_FILENAMES", "/nowhere"), || {
            turned_down("libintelocl", "intel-opencl-rt")
        }),
        test(
            "only_the_blas_library",
            without(&["libmkl_sycl_lapack", "libmkl_sycl_rng"]),
            only_blas,
        )
        .repetition(true),
        test("the_toolkits_layout", as_toolkit, || program_is_right(&sycl())).repetition(true),
        test("it_publishes_no_blas", |_| Env::new(), publishes_no_blas),
        test(
            "before_other_libraries",
            |_| Env::new(),
            || beside_other_libraries([SELECTOR, "openblas", "mkl"]),
        ),
        test(
            "after_other_libraries",
            |_| Env::new(),
            || beside_other_libraries(["openblas", "mkl", SELECTOR]),
        ),
        test(
            "a_compute_mode_that_rounds",
            setting("MKL_BLAS_COMPUTE_MODE", "FLOAT_TO_BF16"),
            keeps_its_precision,
        ),
        test(
            "build_options_that_round",
            setting("SYCL_PROGRAM_COMPILE_OPTIONS", "-g -cl-fast-relaxed-math"),
            || turned_down("`-cl-fast-relaxed-math`", "take that option out"),
        ),
    ]
}
