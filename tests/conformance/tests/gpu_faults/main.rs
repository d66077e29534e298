//! What can go wrong around a GPU: on stand-ins for CUDA's files, and on simulated ROCm.

#[path = "../common/mod.rs"]
mod common;
mod discovery;
mod kernel_cache;

use common::*;
use discovery::*;
use kernel_cache::*;
use mathmux::lapack::EigenOptions;
use mathmux::{
    Batch, BatchRef, ElementType, ErrorKind, Matrix, Query, Queue, Route, Routine, Types, Uplo,
    Vector,
};
use mathmux::{blas, lapack, linalg, rng};
use mathmux_conformance::{Effort, Verdict, cases};
use mathmux_sim::{Control, hide_symbols};
use mathmux_support::{Env, Test, find, folder, has_program, run_child, shared_library, var};
use std::path::{Path, PathBuf};

fn route(q: &Queue, routine: Routine) -> Route {
    q.route(Query::new(routine, ElementType::F64)).unwrap().route
}

/// A test on the simulator, after `change` has had its way with the installation.
fn simulated(name: &str, change: fn(&Path) -> Env, body: impl FnOnce(Control) + 'static) -> Test {
    Test::new(name, || body(Control::open(&folder())))
        .setup(move |folder| [mathmux_sim::install(folder, 6), change(folder)].concat())
        .needs("a C++ compiler", || has_program("c++"))
}

/// [`simulated`] as a release of ROCm 7.
fn on_rocm_7(
    name: &str,
    release: &'static str,
    change: fn(&Path) -> Env,
    body: impl FnOnce(Control) + 'static,
) -> Test {
    simulated(name, change, body).setup(move |folder| {
        let chosen = vec![var("MATHMUX_SIM_ROCM", release)];
        [mathmux_sim::install(folder, 7), chosen, change(folder)].concat()
    })
}

fn unchanged(_: &Path) -> Env {
    Env::new()
}

fn rocm() -> Queue {
    Queue::open("rocm").unwrap()
}

fn small_batch(routine: Routine) -> Query {
    Query::new(routine, ElementType::F64).size(8).count(100_000)
}

fn passes(names: &[&str]) {
    let q = rocm();
    let cases = cases();
    for name in names {
        let case = cases.iter().find(|case| (case.name, case.types) == (*name, "c32"));
        let case = case.unwrap_or_else(|| panic!("{name} has no case of c32"));
        assert_eq!(case.run(&q, "rocm", Effort::Usual, &[]), Verdict::Passed, "{}", case.name);
    }
}

fn out_of_memory(sim: Control) {
    let mut failures = 0;
    for allowed in 0.. {
        let (q, mut x) = (rocm(), [7.0; 2]);
        sim.allow_allocations(Some(allowed));
        let outcome = program(&q, &mut x);
        sim.allow_allocations(None);
        program_is_right(&q);
        drop(q);
        assert_eq!(sim.live_objects(), 0, "a leak after {allowed} allocations");
        let Err(error) = outcome else { break };
        assert_eq!((error.kind(), x), (ErrorKind::OutOfMemory, [7.0; 2]), "{error}");
        failures += 1;
    }
    assert!(failures >= 5, "only {failures} allocations were tried");
}

fn lost_device(sim: Control) {
    let (q, cpu) = (rocm(), Queue::open("native").unwrap());
    let mut x = Vector::full(&q, 4, 1.0).unwrap();
    sim.lose_device_after(3);
    (0..5).for_each(|_| blas::scal(&q, 2.0, &mut x).unwrap());
    let event = q.event().unwrap();
    q.host_task(|| unreachable!("the work before it failed")).unwrap();
    for outcome in
        [q.sync(), x.to_vec().map(drop), cpu.wait_for(&event), blas::scal(&q, 2.0, &mut x)]
    {
        let error = outcome.unwrap_err();
        assert!(error.kind() == ErrorKind::Backend && error.is_device_lost(), "{error}");
    }
    // rocBLAS reports only an internal error.
    assert_eq!(blas::scal(&q, 2.0, &mut x).unwrap_err().vendor_status(), Some(6));
    assert_eq!(q.sync().unwrap_err().vendor_status(), Some(719));
    assert!(
        q.sync()
            .unwrap_err()
            .to_string()
            .contains("sync on rocm:0: the HIP runtime returned status 719")
    );
    cpu.sync().unwrap();
}

fn kernels_give_way() {
    assert_eq!(
        [Routine::Assign, Routine::Random].map(|routine| route(&rocm(), routine)),
        [Route::Host; 2]
    );
    passes(&["copy", "full", "scale", "broadcasts", "gemv", "fill"]);
    let strict = Queue::builder().selector("rocm").host_route(false).open().unwrap();
    let error = Vector::full(&strict, 3, 1.0).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Unsupported && error.to_string().contains("host route"),
        "{error}"
    );
}

fn after_fork(_: Control) {
    unsafe extern "C" {
        fn fork() -> i32;
        fn waitpid(child: i32, status: &mut i32, options: i32) -> i32;
        fn _exit(status: i32) -> !;
    }
    let (q, cpu) = (rocm(), Queue::open("native").unwrap());
    let big = || Matrix::full(&cpu, 300, 300, 1.0).unwrap();
    let multiply = || blas::gemm(&cpu, 1.0, &big(), &big(), 0.0, &mut big());
    multiply().unwrap();
    let mut x = Vector::full(&q, 4, 1.0).unwrap();
    let mut status = -1;
    // SAFETY: the only other threads are idle, and the child leaves without unwinding.
    unsafe {
        let child = fork();
        if child == 0 {
            let outcomes = [blas::scal(&q, 2.0, &mut x), q.sync(), x.try_clone().map(drop)];
            let refuses =
                outcomes.into_iter().all(|o| o.is_err_and(|e| e.kind() == ErrorKind::Forked));
            drop((x, q));
            _exit(i32::from(!(refuses && Queue::open("rocm").is_err() && multiply().is_ok())));
        }
        waitpid(child, &mut status, 0);
    }
    assert_eq!((status, x.to_vec().unwrap()), (0, vec![1.0; 4]));
}

fn simulations() -> Vec<Test> {
    vec![
        simulated("out_of_memory_at_each_allocation", unchanged, out_of_memory),
        simulated("a_device_lost_mid_queue", unchanged, lost_device),
        simulated("an_inherited_queue_after_fork", unchanged, after_fork),
        simulated(
            "no_run_time_compiler",
            |folder| hiding(folder, "hiprtc"),
            |_| kernels_give_way(),
        ),
        simulated(
            "kernels_that_fail_their_proof",
            |_| vec![var("MATHMUX_SIM_WRONG_KERNELS", "1")],
            |sim| {
                kernels_give_way();
                assert!(sim.compilations() > 0);
                let q = Queue::open("gpu").unwrap();
                // This release's own factorizations race, so only the host is left for those.
                let routines = [Routine::GemmBatch, Routine::PotrfBatch, Routine::GetrfBatch];
                let routes = routines.map(|routine| q.route(small_batch(routine)).unwrap().route);
                assert_eq!(routes, [Route::Vendor, Route::Host, Route::Host]);
            },
        ),
        simulated("only_a_selector_by_kind_takes_the_shortcuts", unchanged, |_| {
            for (selector, size, route) in [
                ("rocm", 8, Route::Vendor),
                ("gpu", 8, Route::Kernel),
                ("auto", 32, Route::Kernel),
                ("gpu", 33, Route::Vendor),
            ] {
                let plan = Queue::open(selector)
                    .unwrap()
                    .route(small_batch(Routine::GemmBatch).size(size));
                assert_eq!(plan.unwrap().route, route, "{selector} at {size}");
            }
            use Routine::{GeqrfBatch, GesvdBatch, GetriBatch, HeevdBatch, SyrkBatch, UngqrBatch};
            for routine in [GeqrfBatch, GesvdBatch, GetriBatch, HeevdBatch, SyrkBatch, UngqrBatch] {
                let is_kernel = ["gpu", "rocm"].map(|selector| {
                    let plan = Queue::open(selector).unwrap().route(small_batch(routine).size(8));
                    plan.unwrap().route == Route::Kernel
                });
                assert_eq!(is_kernel, [true, false], "{routine}");
            }
        }),
        simulated(
            "no_solver",
            |folder| hiding(folder, "rocsolver_"),
            |_| {
                assert_eq!(
                    [Routine::Getrs, Routine::Solve].map(|routine| route(&rocm(), routine)),
                    [Route::Host; 2]
                );
                passes(&["potrs", "getrf", "solve"]);
            },
        ),
        simulated(
            "a_runtime_without_a_function",
            |folder| hiding(folder, "hipEventQuery"),
            |_| turned_down("rocm", "lacks the function `hipEventQuery`"),
        ),
        simulated(
            "rocblas_without_kernels_for_the_gpu",
            |_| vec![var("MATHMUX_SIM_ARCH", "gfx90c")],
            |_| turned_down("rocm", "no kernels for gfx90c"),
        ),
        simulated("statuses_of_rocblas", unchanged, |sim| {
            let q = rocm();
            let mut x = Vector::full(&q, 1, 1.0).unwrap();
            sim.next_blas_status(4242);
            let error = blas::scal(&q, 2.0, &mut x).unwrap_err();
            assert_eq!(
                error.to_string(),
                "scal on rocm:0: rocBLAS returned status 4242: an unknown status"
            );
            assert_eq!((error.vendor_status(), error.is_device_lost()), (Some(4242), false));
            // `perf_degraded` means success.
            sim.next_blas_status(7);
            blas::scal(&q, 3.0, &mut x).unwrap();
            assert_eq!(x.to_vec().unwrap(), [3.0]);
        }),
        simulated("calls_on_device_memory_do_not_wait", unchanged, |sim| {
            let q = rocm();
            let (a, mut c) =
                (Matrix::full(&q, 4, 4, 1.0).unwrap(), Matrix::zeros(&q, 4, 4).unwrap());
            q.sync().unwrap();
            blas::gemm(&q, 1.0, &a, a.t(), 0.0, &mut c).unwrap();
            drop((format!("{c:?}"), a.try_clone().unwrap(), q.event().unwrap()));
            mathmux::copy(&q, &a, c.t_mut()).unwrap();
            assert_eq!(sim.pending(), 3);
        }),
        simulated("memory_is_reused_and_given_up_on_demand", unchanged, |sim| {
            let (q, other) = (rocm(), rocm());
            program_is_right(&q);
            let before = sim.allocations();
            program_is_right(&q);
            assert_eq!(sim.allocations(), before);
            drop(Vector::<u8>::zeros(&q, 100 << 20).unwrap());
            Vector::<u8>::zeros(&other, 950 << 20).unwrap();
        }),
        simulated("lapack_reuses_its_workspaces_and_batches_do_not_wait", unchanged, |sim| {
            let q = rocm();
            let a =
                Matrix::from_fn(&q, 40, 40, |i, j| f64::from(i == j) + 1.0 / (1 + i + j) as f64)
                    .unwrap();
            let run = || {
                linalg::lstsq(&q, &a, &a).unwrap();
                linalg::Eigh::builder(Uplo::Lower, &a)
                    .generalized(&a)
                    .range(0..2)
                    .solve(&q)
                    .unwrap();
                linalg::inv(&q, &a).unwrap();
                let mut batch = Batch::from_view(&q, BatchRef::broadcast(&a, 3).unwrap()).unwrap();
                let (mut values, all) = (Batch::zeros(&q, 3, 40, 1).unwrap(), EigenOptions::new());
                let before = sim.pending();
                let definite = lapack::potrf_batch(&q, Uplo::Lower, &mut batch).unwrap();
                let between = sim.pending();
                let pivots = lapack::getrf_batch(&q, &mut batch).unwrap();
                let regular = lapack::getri_batch(&q, &mut batch, &pivots).unwrap();
                let converged =
                    lapack::heevd_batch(&q, Uplo::Lower, &mut batch, &mut values, &all).unwrap();
                let pending = [before, between, sim.pending()];
                [definite, regular, converged].iter().for_each(|status| status.check().unwrap());
                pending
            };
            // The first run also proves the kernels, which waits.
            run();
            let before = sim.allocations();
            let [start, between, end] = run();
            assert_eq!((sim.allocations(), between - start, end - between), (before, 6, 26));
        }),
        simulated("everyday_batches_do_not_wait", unchanged, |sim| {
            let q = Queue::open("gpu").unwrap();
            let a =
                Batch::from_fn(&q, 5, 3, 3, |k, i, j| f64::from(i == j) * (k + 1) as f64).unwrap();
            let calls: [&dyn Fn() -> mathmux::Result<lapack::BatchStatus>; 6] = [
                &|| Ok(linalg::solve_batch(&q, &a, &a)?.1),
                &|| Ok(linalg::inv_batch(&q, &a)?.1),
                &|| Ok(linalg::det_batch(&q, &a)?.1),
                &|| Ok(linalg::cholesky_batch(&q, Uplo::Lower, &a)?.1),
                &|| Ok(linalg::eigh_batch(&q, Uplo::Lower, &a)?.1),
                &|| Ok(linalg::svd_batch(&q, &a)?.1),
            ];
            for call in calls {
                // The first run also proves the kernels, which waits.
                call().unwrap().check().unwrap();
                // A wait would run all that is pending, so two calls would leave no more than one.
                let (first, after_one) = (call().unwrap(), sim.pending());
                let (second, after_two) = (call().unwrap(), sim.pending());
                assert!(after_one > 0 && after_two == 2 * after_one, "{after_one} and {after_two}");
                first.check().and(second.check()).unwrap();
            }
        }),
        simulated("elementwise_calls_on_device_memory_do_not_wait", unchanged, |sim| {
            use mathmux::elementwise::{self as ew, InPlace};
            let q = Queue::open("gpu").unwrap();
            let [mut x, mut step] = [5000, 1].map(|len| Vector::full(&q, len, 1.0).unwrap());
            let mut run = || {
                let before = sim.pending();
                blas::dot_into(&q, &x, &x, &mut step).unwrap();
                ew::div_or_zero(&q, &[1.0], InPlace, &mut step).unwrap();
                ew::mul_add(&q, &step, InPlace, 2.0, &mut x).unwrap();
                ew::sum_into(&q, &x, &mut step).unwrap();
                sim.pending() - before
            };
            // The first run also proves the kernels, which waits. The sum takes two passes.
            run();
            let before = sim.allocations();
            assert_eq!((run(), sim.allocations()), (5, before));
        }),
        simulated("auto_keeps_host_calls_on_the_cpu", unchanged, |sim| {
            let q = Queue::open("auto").unwrap();
            assert_eq!(blas::dot(&q, &[1.0, 2.0], &[3.0, 4.0]).unwrap(), 11.0);
            assert_eq!((q.device().selector.as_str(), sim.allocations()), ("rocm:0", 0));
            let plan = |host| {
                q.route(Query::new(Routine::Dot, ElementType::F64).only_host_operands(host))
                    .unwrap()
            };
            assert!(plan(true).device != "rocm:0" && plan(false).device == "rocm:0");
            program_is_right(&q);
        }),
        simulated("memory_moves_between_gpus", unchanged, |_| {
            let mut x = Vector::full(&rocm(), 3, 2.0).unwrap();
            x.move_to(&Queue::open("gpu:1").unwrap()).unwrap();
            assert_eq!(blas::dot(x.queue(), &x, &x).unwrap(), 12.0);
        }),
    ]
}

/// Each routine is rocSOLVER's only in the releases where it does not race, and is right in all.
fn races(release: &'static str, vendors: &'static [Routine]) -> Test {
    on_rocm_7(&format!("the_races_of_rocm_{release}"), release, unchanged, move |_| {
        let q = rocm();
        let singles = [Routine::Potrf, Routine::Getrf, Routine::Sytrf, Routine::Trtri];
        let bound = singles.into_iter().filter(|&routine| route(&q, routine) == Route::Vendor);
        assert_eq!(bound.collect::<Vec<_>>(), vendors);
        passes(&["potrf", "getrf", "sytrf", "trtri"]);
    })
}

fn dropping_nan(_: &Path) -> Env {
    vec![var("MATHMUX_SIM_DROPS_NAN", "1")]
}

fn lu_keeps_nan(_: Control) {
    let q = rocm();
    assert_eq!(
        [Routine::Getrf, Routine::GetrfBatch].map(|routine| route(&q, routine)),
        [Route::Vendor; 2]
    );
    for place in 0..9 {
        let element = |i, j| if i + 3 * j == place { f64::NAN } else { f64::from(i == j) };
        let (mut a, mut x) = (Matrix::from_fn(&q, 3, 3, element).unwrap(), [1.0, 2.0, 3.0]);
        let outcome = lapack::gesv(&q, &mut a, &mut x);
        assert!(outcome.is_err() || x.iter().any(|x| x.is_nan()), "NaN at {place} gives {x:?}");
    }
    passes(&["nan_in_a_batch"]);
}

fn a_failed_allocation_is_forgotten(sim: Control) {
    let q = rocm();
    let mut engine = rng::VendorEngine::new(&q, rng::Algorithm::Philox4x32, 1).unwrap();
    sim.fail_allocations(1);
    let mut x = Vector::<f32>::zeros(&q, 1000).unwrap();
    rng::fill(&q, &mut engine, &rng::Uniform::new(0.0, 1.0).unwrap(), &mut x).unwrap();
    assert!(x.to_vec().unwrap().iter().any(|&x| x > 0.0));
}

/// What depends on the release. The matrix runs on ROCm 6.4.
fn releases() -> Vec<Test> {
    use Routine::{Getrf, Potrf, Sytrf, Trtri};
    vec![
        races("7.2", &[]),
        races("7.12", &[Getrf]),
        races("7.13", &[Potrf, Getrf, Sytrf]),
        races("7.14", &[Potrf, Getrf, Sytrf, Trtri]),
        simulated(
            "potrf_before_its_race",
            |_| vec![var("MATHMUX_SIM_ROCM", "6.1")],
            |_| {
                assert_eq!(route(&rocm(), Potrf), Route::Vendor);
                passes(&["potrf"]);
            },
        ),
        on_rocm_7("the_batches_of_a_mended_rocsolver", "7.14", unchanged, |_| {
            passes(&["potrf_batch", "getrf_batch", "potri", "getri"])
        }),
        on_rocm_7("an_lu_that_drops_nan", "7.14", dropping_nan, lu_keeps_nan),
        on_rocm_7(
            "the_guards_without_a_compiler",
            "7.14",
            |folder| [dropping_nan(folder), hiding(folder, "hiprtc")].concat(),
            |sim| {
                lu_keeps_nan(sim);
                passes(&["negligible_elements"]);
            },
        ),
        on_rocm_7("the_last_error_of_hip_7", "7.2", unchanged, a_failed_allocation_is_forgotten),
        simulated(
            "a_rocblas_of_another_generation",
            |_| vec![var("MATHMUX_SIM_ROCM", "7.2")],
            |_| turned_down("rocm", "it is rocBLAS 5, which is not of ROCm 6"),
        ),
        // These are the compositions that take over from cuSOLVER on very large operands.
        simulated(
            "reflectors_by_products",
            |folder| ["rocsolver_cunm", "rocsolver_cung"].map(|name| hiding(folder, name)).concat(),
            |_| {
                let plan = rocm().route(Query::new(Routine::Unmqr, ElementType::C32));
                assert_eq!(plan.unwrap().route, Route::Composed);
                passes(&["unmqr", "ungqr", "unmtr", "ungtr", "ungbr", "gels"]);
            },
        ),
    ]
}

fn hiding(folder: &Path, prefix: &str) -> Env {
    hide_symbols(folder, prefix);
    Env::new()
}

fn main() {
    let helper = |name: &str, compiles: Option<bool>| {
        simulated(name, unchanged, move |sim| {
            program_is_right(&Queue::builder().selector("rocm").host_route(false).open().unwrap());
            assert!(compiles.is_none_or(|compiles| compiles == (sim.compilations() > 0)));
        })
    };
    let helpers = vec![
        helper("compiles", Some(true)),
        helper("finds the cache warm", Some(false)),
        helper("runs", None),
    ];
    let file_names = [5, 7].map(|release| {
        let test = simulated(&format!("the_file_names_of_rocm_{release}"), unchanged, |_| {
            program_is_right(&rocm())
        });
        test.setup(move |folder| mathmux_sim::install(folder, release))
    });
    let tests = [discovery(), simulations(), releases(), kernel_cache(), file_names.into()];
    mathmux_support::main(tests.into_iter().flatten().collect(), helpers)
}
