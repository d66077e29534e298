//! Devices that lack features or fail, which `layer.c` makes of the CPU's.

use crate::common::{program, program_is_right};
use crate::support::{passes, sycl, sycl_alone, test, wheels};
use mathmux::elementwise::InPlace;
use mathmux::{ElementType, ErrorKind, Matrix, Query, Queue, Route, Routine, Uplo, Vector};
use mathmux::{blas, elementwise, linalg, rng};
use mathmux_support::{Env, Test, folder, var};
use std::ffi::{CStr, CString};
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};

fn with_layer(folder: &Path) -> Env {
    let (source, layer) = (folder.join("layer.c"), folder.join("layer.so"));
    std::fs::write(&source, include_str!("layer.c")).unwrap();
    let mut command = Command::new("cc");
    command.args(["-shared", "-fPIC", "-I"]).arg(wheels().join("include"));
    assert!(command.arg(source).arg("-o").arg(&layer).status().unwrap().success());
    vec![var("OPENCL_LAYERS", layer)]
}

/// One of the layer's variables.
fn layer(name: &CStr) -> &'static AtomicI64 {
    let file = CString::new(folder().join("layer.so").to_str().unwrap()).unwrap();
    // SAFETY: the layer is never closed, and each of its variables is an atomic of this size.
    unsafe {
        let address = libc::dlsym(libc::dlopen(file.as_ptr(), libc::RTLD_NOW), name.as_ptr());
        address.cast::<AtomicI64>().as_ref().unwrap()
    }
}

fn route(q: &Queue, query: Query) -> Result<Route, ErrorKind> {
    q.route(query).map(|plan| plan.route).map_err(|error| error.kind())
}

fn without_double(body: fn()) -> impl FnOnce() {
    move || {
        layer(c"hides_double").store(1, SeqCst);
        body()
    }
}

fn single_precision_stays() {
    let q = sycl_alone();
    assert!(q.device().notes.iter().any(|note| note.contains("lacks f64")));
    let names = [
        "copy",
        "full",
        "scale",
        "iamax",
        "nrm2",
        "gemv",
        "gemm",
        "gemm_batch",
        "potrf",
        "getrf",
        "getrs",
        "hetrf",
        "geqrf",
        "heevd",
        "gesvd",
        "potrf_batch",
        "getrf_batch",
        "heevd_batch",
    ];
    passes(&q, &names, &["f32", "c32"]);

    let a = Matrix::from_fn(&q, 2, 2, |i, j| [[2e20_f32, 1e20], [1e-20, 3e-20]][i][j]).unwrap();
    let x = linalg::solve(&q, &a, &[4e20, 7e-20]).unwrap().to_vec().unwrap();
    assert!((x[0] - 1.0).abs() < 1e-6 && (x[1] - 2.0).abs() < 1e-6, "{x:?}");
    assert_eq!(elementwise::largest(&q, &a).unwrap(), 2e20);
    let (x, status) = linalg::solve_batch(&q, &a, &[4e20, 7e-20]).unwrap();
    let x = status.check().and_then(|()| x.to_vec()).unwrap();
    assert!((x[0] - 1.0).abs() < 1e-6 && (x[1] - 2.0).abs() < 1e-6, "{x:?}");
}

fn double_precision_leaves() {
    let (q, alone, cpu) = (sycl(), sycl_alone(), Queue::open("native").unwrap());
    let defined_through_double = [Routine::Dsdot, Routine::Sum].map(|of| (of, ElementType::F32));
    let in_double = [Routine::Gemm, Routine::Potrf, Routine::Arithmetic, Routine::Random];
    for (routine, ty) in
        in_double.map(|of| (of, ElementType::F64)).into_iter().chain(defined_through_double)
    {
        let routes = [&q, &alone].map(|q| route(q, Query::new(routine, ty)));
        assert_eq!(routes, [Ok(Route::Host), Err(ErrorKind::Unsupported)], "{routine} of {ty}");
    }
    program_is_right(&q);
    passes(&q, &["copy", "gemm", "getrf", "dsdot", "sum"], &["f32", "f64"]);

    // Gamma computes in `f64` whatever its values are, and the normal distribution does not.
    fn draw(q: &Queue, from: &impl rng::Distribution<f32>) -> Result<Vec<f32>, ErrorKind> {
        let mut x = Vector::zeros(q, 1000).unwrap();
        let filled = rng::fill(q, &mut rng::Philox4x32::new(1), from, &mut x);
        filled.and_then(|()| x.to_vec()).map_err(|error| error.kind())
    }
    let (gamma, normal) = (rng::Gamma::new(2.0, 1.0).unwrap(), rng::Normal::new(0.0, 1.0).unwrap());
    assert_eq!(draw(&q, &gamma).unwrap(), draw(&cpu, &gamma).unwrap());
    assert_eq!(draw(&alone, &gamma), Err(ErrorKind::Unsupported));
    assert_eq!(draw(&alone, &normal).unwrap(), draw(&cpu, &normal).unwrap());
}

/// This is also where oneMKL's own batches meet small matrices.
fn little_local_memory() {
    layer(c"local_memory").store(16 << 10, SeqCst);
    let q = sycl_alone();
    let batch = |routine| route(&q, Query::new(routine, ElementType::F64).size(8).count(1000));
    assert_eq!(batch(Routine::GemmBatch), Ok(Route::Vendor));
    assert_eq!(batch(Routine::GetrfBatch), Ok(Route::Composed));
    let names = [
        "gemm_batch",
        "trsm_batch",
        "syrk_batch",
        "potrf_batch",
        "potrs_batch",
        "getrf_batch",
        "getrs_batch",
        "getri_batch",
        "geqrf_batch",
        "ungqr_batch",
        "heevd_batch",
        "gesvd_batch",
    ];
    passes(&q, &names, &["f64", "c32"]);
}

fn small_allocations() {
    // The pool would round this size up.
    const LARGEST: usize = 1_000_001;
    layer(c"largest_allocation").store(LARGEST as i64, SeqCst);
    let q = sycl();
    assert_eq!(Vector::full(&q, LARGEST, 7_u8).unwrap().to_vec().unwrap(), [7; LARGEST]);
    let error = Vector::<u8>::zeros(&q, LARGEST + 1).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OutOfMemory);
    assert!(error.to_string().contains("largest allocation has 1000001"), "{error}");
}

fn out_of_memory() {
    let (allowance, mut failures) = (layer(c"allowed_allocations"), 0);
    for allowed in 0.. {
        let (q, mut x) = (sycl(), [7.0; 2]);
        allowance.store(allowed, SeqCst);
        let outcome = program(&q, &mut x);
        allowance.store(-1, SeqCst);
        program_is_right(&q);
        drop(q);
        assert_eq!(layer(c"live_blocks").load(SeqCst), 0, "a leak after {allowed} allocations");
        let Err(error) = outcome else { break };
        assert_eq!((error.kind(), x), (ErrorKind::OutOfMemory, [7.0; 2]), "{error}");
        failures += 1;
    }
    assert!(failures >= 5, "only {failures} allocations were tried");
}

fn lost_device() {
    let q = sycl();
    let mut x = Vector::full(&q, 4, 1.0).unwrap();
    let event = q.event().unwrap();
    layer(c"allowed_launches").store(0, SeqCst);
    let outcomes = [
        Vector::full(&q, 4, 2.0).map(drop),
        q.sync(),
        x.to_vec().map(drop),
        event.wait(),
        blas::scal(&q, 2.0, &mut x),
    ];
    for outcome in outcomes {
        let error = outcome.unwrap_err();
        assert!(error.kind() == ErrorKind::Backend && error.is_device_lost(), "{error}");
    }
    assert!(Queue::open("sycl:cpu").is_err());
    program_is_right(&Queue::open("cpu").unwrap());
}

fn kernels_give_way() {
    layer(c"refuses_modules").store(1, SeqCst);
    let q = sycl();
    assert_eq!(route(&q, Query::new(Routine::Random, ElementType::F64)), Ok(Route::Host));
    assert_eq!(route(&q, Query::new(Routine::Gemm, ElementType::F64)), Ok(Route::Vendor));
    passes(&q, &["copy", "full", "gemv", "getrf"], &["c32"]);
    program_is_right(&q);
}

/// oneMKL's calls are host tasks here, and our kernels are not. Each round adds a half to `x`.
fn kernels_and_routines_keep_their_order() {
    const ROUNDS: usize = 10_000;
    let q = sycl_alone();
    let [mut x, mut y] = [0.0; 2].map(|value| Vector::full(&q, 64, value).unwrap());
    for _ in 0..ROUNDS {
        elementwise::add(&q, &x, 1.0, &mut y).unwrap();
        blas::axpy(&q, 1.0, &y, &mut x).unwrap();
        blas::scal(&q, 0.5, &mut x).unwrap();
    }
    assert_eq!(x.to_vec().unwrap(), [ROUNDS as f64 / 2.0; 64]);
}

/// Each routine reads what a kernel has just written, and a kernel adds up what it writes. All numbers
/// are whole, so the CPU's totals are the same.
fn each_routine_keeps_its_place() {
    type Step = fn(&Queue, &Matrix<f64>, &mut Matrix<f64>) -> mathmux::Result<()>;
    let steps: [(&str, Step); 7] = [
        ("dot", |q, x, y| blas::dot_into(q, x.col(0)?, x.col(1)?, y.col_mut(0)?.slice_mut(..1)?)),
        ("asum", |q, x, y| blas::asum_into(q, x.col(0)?, y.col_mut(0)?.slice_mut(..1)?)),
        ("axpy", |q, x, y| blas::axpy(q, 2.0, x.col(0)?, y.col_mut(0)?)),
        ("gemv", |q, x, y| blas::gemv(q, 1.0, x, x.col(0)?, 0.0, y.col_mut(0)?)),
        ("gemm", |q, x, y| blas::gemm(q, 1.0, x, x, 0.0, y)),
        ("syrk", |q, x, y| blas::syrk(q, Uplo::Lower, 1.0, x, 0.0, y)),
        ("omatcopy", |q, x, y| blas::omatcopy(q, 2.0, x.t(), y)),
    ];
    let total = |q: &Queue, step: Step| {
        let [mut x, mut y, mut total] = [(); 3].map(|()| Matrix::zeros(q, 40, 40).unwrap());
        for _ in 0..500 {
            elementwise::add(q, InPlace, 1.0, &mut x).unwrap();
            step(q, &x, &mut y).unwrap();
            elementwise::add(q, &y, InPlace, &mut total).unwrap();
        }
        total.to_vec().unwrap()
    };
    let (q, cpu) = (sycl_alone(), Queue::open("native").unwrap());
    for (name, step) in steps {
        assert!(total(&q, step) == total(&cpu, step), "{name} ran out of order");
    }
}

fn after_fork() {
    let q = sycl();
    let (mut x, event) = (Vector::full(&q, 4, 1.0).unwrap(), q.event().unwrap());
    q.sync().unwrap();
    let mut status = -1;
    // SAFETY: the only other threads are idle, and the child leaves without unwinding.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            let outcomes =
                [blas::scal(&q, 2.0, &mut x), q.sync(), event.wait(), x.try_clone().map(drop)];
            let refuses =
                outcomes.into_iter().all(|o| o.is_err_and(|e| e.kind() == ErrorKind::Forked));
            drop((x, event, q));
            libc::_exit(i32::from(!(refuses && Queue::open("sycl:cpu").is_err())));
        }
        libc::waitpid(child, &mut status, 0);
    }
    assert_eq!((status, x.to_vec().unwrap()), (0, vec![1.0; 4]));
}

pub fn tests() -> Vec<Test> {
    vec![
        test(
            "without_f64_single_precision_stays",
            with_layer,
            without_double(single_precision_stays),
        ),
        test(
            "without_f64_double_precision_leaves",
            with_layer,
            without_double(double_precision_leaves),
        ),
        test("little_local_memory", with_layer, little_local_memory),
        test("a_small_largest_allocation", with_layer, small_allocations),
        test("out_of_memory_at_each_allocation", with_layer, out_of_memory),
        test("a_lost_device", with_layer, lost_device),
        test("a_driver_that_refuses_our_kernels", with_layer, kernels_give_way),
        test(
            "a_long_run_that_nobody_waits_for",
            |_| Env::new(),
            kernels_and_routines_keep_their_order,
        ),
        test("each_routine_keeps_its_place", |_| Env::new(), each_routine_keeps_its_place),
        test("an_inherited_queue_after_fork", |_| Env::new(), after_fork),
    ]
}
