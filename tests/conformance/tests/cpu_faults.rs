//! Broken, odd and hostile set-ups of CPU libraries, and the hazards of the real ones.

use mathmux::{ErrorKind, MatMut, Queue, blas, lapack};
use mathmux_conformance::{Defect, Effort, Verdict, cases};
use mathmux_support::{Env, Test, find, folder, has_program, shared_library, var};
use std::path::{Path, PathBuf};

/// A BLAS of three functions. `ANSWER` spoils its dot product, and `name` marks its symbols.
const TINY_BLAS: &str = "
    #ifndef name
    #define name(x) x
    #define Int int
    #endif
    #ifndef ANSWER
    #define ANSWER sum
    #endif
    void name(dgemm_)(void) {}
    Int name(idamax_)(Int* n, double* x, Int* inc) { return *n < 1 ? 0 : 2; }
    double cblas_ddot(int n, double* x, int incx, double* y, int incy) {
        double sum = 0;
        x -= incx < 0 ? (n - 1) * incx : 0, y -= incy < 0 ? (n - 1) * incy : 0;
        for (int i = 0; i < n; i++) sum += x[i * incx] * y[i * incy];
        return ANSWER;
    }";

fn with_c(test: Test) -> Test {
    test.needs("a C compiler", || has_program("cc"))
}

fn needing(selector: &'static str, test: Test) -> Test {
    test.needs(selector, move || Queue::open(selector).is_ok())
}

/// `system` is turned down for this reason, and the next choice serves.
fn turned_down(name: &str, reason: &'static str, make: fn(&Path) -> PathBuf) -> Test {
    let body = move || {
        let error = Queue::open("system").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
        assert!(error.to_string().contains(reason), "{error}");
        assert_eq!(Queue::open("system, native").unwrap().device().selector, "native");
    };
    with_c(
        Test::new(name, body).setup(move |folder| vec![var("MATHMUX_SYSTEM_PATH", make(folder))]),
    )
}

fn tiny_blas(folder: &Path, definitions: &str) -> PathBuf {
    shared_library(folder, "libblas.so.3", &format!("{definitions}\n{TINY_BLAS}"), &[])
}

fn cut(file: PathBuf, keep: fn(usize) -> usize) -> PathBuf {
    let bytes = std::fs::read(&file).unwrap();
    std::fs::write(&file, &bytes[..keep(bytes.len())]).unwrap();
    file
}

fn verdict(selector: &str, name: &str, defects: &[Defect]) -> Verdict {
    let case = cases().into_iter().find(|case| case.name == name && case.types == "f64").unwrap();
    case.run(&Queue::open(selector).unwrap(), selector, Effort::Usual, defects)
}

fn passes(selector: &str, names: &[&str]) {
    for name in names {
        assert_eq!(verdict(selector, name, &[]), Verdict::Passed, "{name} on {selector}");
    }
}

fn files() -> Vec<Test> {
    vec![
        turned_down("an_empty_file", "0 bytes", |folder| cut(tiny_blas(folder, ""), |_| 0)),
        turned_down("a_truncated_file", "not a whole", |folder| {
            cut(tiny_blas(folder, ""), |len| len / 2)
        }),
        turned_down("a_path_that_does_not_exist", "does not exist", |folder| {
            folder.join("nothing")
        }),
        turned_down(
            "a_folder_without_the_library",
            "not where MATHMUX_SYSTEM_PATH",
            Path::to_owned,
        ),
        turned_down("a_missing_symbol", "lacks `dgemm`", |folder| {
            tiny_blas(folder, "#define dgemm_ other")
        }),
        turned_down("an_undefined_symbol", "undefined symbol: gone", |folder| {
            tiny_blas(folder, "double gone();\n#define ANSWER gone()")
        }),
        turned_down("a_missing_dependency", "libgone.so.1", |folder| {
            let gone = shared_library(&folder.join("elsewhere"), "libgone.so.1", "", &[]);
            shared_library(folder, "libblas.so.3", TINY_BLAS, &[&gone])
        }),
        with_c(Test::new("another_vendor_does_not_pass_for_mkl", || {
            assert!(Queue::open("mkl").unwrap_err().to_string().contains("not MKL"));
        }))
        .setup(|folder| vec![var("MATHMUX_MKL_PATH", tiny_blas(folder, ""))]),
        with_c(Test::new("what_a_library_lacks_is_supplied", || {
            passes("system", &["dot", "axpy", "getrs"])
        }))
        .setup(|folder| vec![var("MATHMUX_SYSTEM_PATH", tiny_blas(folder, ""))]),
        with_c(Test::new("a_suffix_and_wide_integers_are_probed", || {
            assert!(Queue::open("system").unwrap().device().name.contains("64-bit"));
        }))
        .setup(|folder| {
            tiny_blas(folder, "#define name(x) x##64_\n#define Int long");
            vec![var("MATHMUX_SYSTEM_PATH", folder)]
        }),
        with_c(Test::new("the_current_folder_is_never_searched", || {
            std::env::set_current_dir(folder()).unwrap();
            let found = mathmux::devices();
            let used = found
                .usable
                .iter()
                .flat_map(|device| &device.libraries)
                .map(|library| &library.path);
            for path in
                used.chain(found.rejected.iter().filter_map(|rejection| rejection.path.as_ref()))
            {
                assert!(path.is_absolute() && !path.starts_with(folder()), "{}", path.display());
            }
        }))
        .setup(|folder| {
            shared_library(folder, "libmkl_rt.so.3", TINY_BLAS, &[]);
            vec![var("LD_LIBRARY_PATH", ":."), var("MKLROOT", "."), var("CONDA_PREFIX", "")]
        }),
        with_c(Test::new("environments_are_searched", || {
            let rejected = mathmux::devices().rejected;
            for backend in ["mkl", "openblas", "blis"] {
                let is_ours = |path: &PathBuf| path.starts_with(folder());
                assert!(
                    rejected
                        .iter()
                        .any(|r| r.backend == backend && r.path.as_ref().is_some_and(is_ours)),
                    "{backend}"
                );
            }
        }))
        .setup(|folder| {
            let wheel = "venv/lib/python3.12/site-packages/scipy_openblas32/lib";
            for (place, name) in [
                ("mkl/lib/intel64", "libmkl_rt.so.2"),
                (wheel, "libscipy_openblas.so"),
                ("conda/lib", "libblis.so.4"),
            ] {
                shared_library(&folder.join(place), name, "", &[]);
            }
            vec![
                var("MKLROOT", folder.join("mkl")),
                var("VIRTUAL_ENV", folder.join("venv")),
                var("CONDA_PREFIX", folder.join("conda")),
            ]
        }),
    ]
}

fn wrong_libraries() -> Vec<Test> {
    const EXCUSE: Defect = Defect {
        library: "Netlib BLAS",
        version: "",
        case: "dot",
        types: &["f64"],
        fault: "wrong",
    };
    let pinned = |definitions: &'static str| {
        move |folder: &Path| vec![var("MATHMUX_SYSTEM_PATH", tiny_blas(folder, definitions))]
    };
    let caught = |name: &str, definitions, complaint: &'static str| {
        let body = move || {
            let outcome = verdict("system", "dot", &[]);
            assert!(
                matches!(&outcome, Verdict::Failed(why) if why.contains(complaint)),
                "{outcome:?}"
            );
            assert!(matches!(verdict("system", "dot", &[EXCUSE]), Verdict::Skipped(_)));
        };
        with_c(Test::new(name, body).setup(pinned(definitions)))
    };
    vec![
        caught("the_suite_catches_lost_precision", "#define ANSWER (float)sum", "within"),
        caught("the_suite_catches_a_written_input", "#define ANSWER (n > 3 && (x[0] = 0), sum)", "was written"),
        with_c(Test::new("an_unexpected_pass_fails", || {
            assert!(matches!(verdict("system", "dot", &[EXCUSE]), Verdict::Failed(why) if why.contains("passes")));
        }))
        .setup(pinned("")),
    ]
}

/// MKL's files, linked into a folder without the parts whose names hold `left_out`.
fn mkl_without(left_out: &'static str) -> impl Fn(&Path) -> Env {
    move |folder| {
        let front = Queue::open("mkl").unwrap().device().libraries[0].path.clone();
        for entry in front.parent().unwrap().read_dir().unwrap().flatten() {
            let name = entry.file_name().into_string().unwrap();
            if entry.path() == front {
                std::fs::copy(&front, folder.join(name)).unwrap();
            } else if (name.starts_with("libmkl") || name.starts_with("libiomp5"))
                && !name.contains(left_out)
            {
                #[cfg(unix)]
                std::os::unix::fs::symlink(entry.path(), folder.join(name)).unwrap();
            }
        }
        let hidden = ["VIRTUAL_ENV", "CONDA_PREFIX", "LD_LIBRARY_PATH"].map(|name| var(name, ""));
        [var("MATHMUX_MKL_PATH", folder)].into_iter().chain(hidden).collect()
    }
}

/// Solves `(I + 0.001)·x = 1` at n = 512, where MKL goes parallel.
fn large_lu_is_right(q: &Queue) {
    let n = 512;
    let mut a: Vec<f64> = (0..n * n).map(|at| f64::from(at % (n + 1) == 0) + 0.001).collect();
    let (mut a, mut x) = (MatMut::col_major(&mut a, n, n).unwrap(), vec![1.0; n]);
    let pivots = lapack::getrf(q, &mut a).unwrap();
    lapack::getrs(q, &a, &pivots, &mut x).unwrap();
    assert!(x.iter().all(|x| (x - 1.0 / 1.512).abs() < 1e-12));
}

/// The system's loader logs each binding. None may lead from one vendor's file into another's.
fn vendors_stay_apart(order: [&str; 5]) {
    let queues = order.map(|selector| {
        let q = Queue::open(selector).unwrap();
        large_lu_is_right(&q);
        q
    });
    let netlib = queues.iter().find(|q| q.device().selector == "netlib").unwrap();
    assert_eq!(netlib.device().libraries.len(), 2, "{:?}", netlib.device());
    let log =
        std::fs::read_to_string(folder().join(format!("bindings.{}", std::process::id()))).unwrap();
    let vendor = |file: &str| {
        ["mkl", "openblas", "blis", "/lib"].into_iter().find(|mark| file.contains(mark))
    };
    let mut seen = 0;
    for line in log.lines().filter(|line| {
        ["`dgemm_'", "`lsame_'", "`xerbla_'", "`dtrsm_'"].iter().any(|s| line.contains(s))
    }) {
        let (from, to) = line.split_once(" to ").unwrap();
        assert_eq!(vendor(from), vendor(to), "{line}");
        seen += 1;
    }
    assert!(seen > 4, "the log shows {seen} bindings");
}

fn hazards() -> Vec<Test> {
    let apart = |name: &str, order: [&'static str; 5]| {
        let test = Test::new(name, move || vendors_stay_apart(order));
        let test = test.setup(|folder| {
            vec![var("LD_DEBUG", "bindings"), var("LD_DEBUG_OUTPUT", folder.join("bindings"))]
        });
        order
            .into_iter()
            .fold(test, |test, selector| needing(selector, test))
            .needs("Linux", || cfg!(target_os = "linux"))
    };
    let mkl = |name: &str, body: fn()| needing("mkl", Test::new(name, body));
    let mut tests = vec![
        apart("vendors_stay_apart_after_mkl", ["mkl", "openblas", "blis", "netlib", "system"]),
        apart(
            "netlib_keeps_its_blas_after_system",
            ["system", "netlib", "blis", "openblas", "mkl"],
        ),
        mkl("mkl_under_the_ilp64_layer", || passes("mkl", &["dot", "gemv", "getrf", "getrs"]))
            .setup(|_| vec![var("MKL_INTERFACE_LAYER", "ILP64")]),
        mkl("mkl_without_libiomp5", || large_lu_is_right(&Queue::open("mkl").unwrap())).setup(
            |folder| {
                [mkl_without("iomp5")(folder), vec![var("MKL_THREADING_LAYER", "INTEL")]].concat()
            },
        ),
        mkl("mkl_without_its_gnu_layer", || {
            let q = Queue::open("mkl").unwrap();
            assert!(q.device().notes.is_empty(), "{:?}", q.device().notes);
            large_lu_is_right(&q);
        })
        .setup(mkl_without("gnu_thread")),
        mkl("mkl_without_its_threading_layer", || {
            let q = Queue::open("mkl").unwrap();
            assert!(q.device().notes[0].contains("one thread") && q.threads() == 1);
            large_lu_is_right(&q);
        })
        .setup(mkl_without("_thread")),
        mkl("mkl_without_its_core", || {
            assert!(Queue::open("mkl").unwrap_err().to_string().contains("libmkl_core"))
        })
        .setup(mkl_without("core")),
        mkl("mkl_finds_libm", || {
            Queue::open("mkl").unwrap();
            let log =
                std::fs::read_to_string(folder().join(format!("scopes.{}", std::process::id())))
                    .unwrap();
            assert!(log.lines().any(|line| line.contains("libm.so.6")
                && (line.contains("global scope") || line.contains("scope 0"))));
        })
        .setup(|folder| {
            vec![var("LD_DEBUG", "scopes"), var("LD_DEBUG_OUTPUT", folder.join("scopes"))]
        }),
        Test::new("a_vector_too_long_for_32_bit_integers", || {
            let case = cases().into_iter().find(|case| case.name == "past_32_bits").unwrap();
            let q = Queue::open("openblas").unwrap();
            assert!(!q.device().name.contains("64-bit"));
            assert_eq!(case.run(&q, "openblas", Effort::Full, &[]), Verdict::Passed);
        })
        .needs("CI's libraries, and with them its 9 GB of memory", || {
            find("scipy/scipy_openblas32/lib").is_some()
        })
        .setup(|_| vec![var("MATHMUX_OPENBLAS_PATH", find("scipy/scipy_openblas32/lib").unwrap())]),
        // Its answer to the workspace query is one short here, and it prints if given that.
        needing(
            "openblas",
            Test::new("single_precision_eigenvectors_of_order_3000", || {
                let (q, n) = (Queue::open("openblas").unwrap(), 3000);
                let a =
                    mathmux::Matrix::from_fn(
                        &q,
                        n,
                        n,
                        |i, j| if i == j { (n - i) as f32 } else { 0.0 },
                    )
                    .unwrap();
                let found = mathmux::linalg::eigh(&q, mathmux::Uplo::Lower, &a).unwrap();
                assert!(
                    found
                        .values
                        .to_vec()
                        .unwrap()
                        .into_iter()
                        .eq((1..=n).map(|value| value as f32))
                );
                assert_eq!(found.vectors.to_vec().unwrap()[n - 1].abs(), 1.0);
            }),
        ),
        Test::new("scipys_wide_openblas", || {
            passes("openblas", &["dotc", "gemv", "potrs", "getrs"])
        })
        .needs("scipy-openblas64", || find("scipy/scipy_openblas64/lib").is_some())
        .setup(|_| vec![var("MATHMUX_OPENBLAS_PATH", find("scipy/scipy_openblas64/lib").unwrap())]),
    ];
    for (selector, has_threads) in
        [("native", true), ("mkl", true), ("openblas", true), ("blis", true), ("netlib", false)]
    {
        let body = move || {
            let q = Queue::open(selector).unwrap();
            let most = if has_threads {
                std::thread::available_parallelism().unwrap().get().min(2)
            } else {
                1
            };
            for count in [1, most, 1] {
                q.set_threads(count).unwrap();
                assert_eq!(
                    std::thread::scope(|scope| scope.spawn(|| q.threads()).join().unwrap()),
                    count
                );
                large_lu_is_right(&q);
            }
            assert_eq!(q.set_threads(0).unwrap_err().kind(), ErrorKind::InvalidArgument);
            q.set_threads(usize::MAX).unwrap();
            assert_eq!(blas::dot(&q, &vec![1.0; 1 << 16], &vec![2.0; 1 << 16]).unwrap(), 131_072.0);
        };
        tests.push(needing(selector, Test::new(format!("thread_counts_of_{selector}"), body)));
    }
    tests
}

fn main() {
    mathmux_support::main(
        [files(), wrong_libraries(), hazards()].into_iter().flatten().collect(),
        Vec::new(),
    )
}
