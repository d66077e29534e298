//! Threads and memory: when they are contended, when they come and go, and when there are none left.

use mathmux::{ElementType, ErrorKind, MatMut, MatRef, Query, Queue, Routine, blas};
use mathmux_support::{Env, Test, find, var};
use rayon::prelude::*;
use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;

const OPENMP_OPENBLAS: &str = "openblas-openmp/usr/lib/*/openblas-openmp";

/// Multiplies matrices of small integers, which is exact in any order of summation.
fn product_is_exact(q: &Queue, n: usize, seed: usize) -> bool {
    let (row, col) = (|i: usize| ((i + seed) % 7) as f64, |j: usize| ((j + seed) % 5) as f64);
    let a: Vec<f64> = (0..n * n).map(|at| row(at % n)).collect();
    let b: Vec<f64> = (0..n * n).map(|at| col(at / n)).collect();
    let mut c = vec![0.0; n * n];
    let [a, b] = [&a, &b].map(|data| MatRef::col_major(data, n, n).unwrap());
    blas::gemm(q, 1.0, a, b, 0.0, MatMut::col_major(&mut c, n, n).unwrap()).unwrap();
    c.iter().enumerate().all(|(at, &value)| value == n as f64 * row(at % n) * col(at / n))
}

fn the_thread_count_changes_under_calls(q: &Queue, rounds: usize) {
    let is_done = AtomicBool::new(false);
    let count_wrong = |first: usize| {
        (first..first + rounds).filter(|&seed| !product_is_exact(q, 300, seed)).count()
    };
    let wrong = thread::scope(|scope| {
        scope.spawn(|| {
            for count in [1, 2, 3].into_iter().cycle().take_while(|_| !is_done.load(Relaxed)) {
                q.set_threads(count).unwrap();
                // A new thread starts out with OpenMP's default count, and even a small call acts on it.
                let small_call = || {
                    let (x, mut a) = ([1.0], [1.0]);
                    blas::her(q, mathmux::Uplo::Lower, 1.0, &x, &mut a[..]).unwrap();
                    blas::trmv(q, mathmux::Uplo::Lower, mathmux::Diag::Unit, &x[..], &mut a)
                        .unwrap();
                };
                thread::scope(|scope| drop(scope.spawn(small_call)));
            }
        });
        let callers = [0, 1].map(|first| scope.spawn(move || count_wrong(first)));
        let wrong = callers.map(|caller| caller.join().ok());
        is_done.store(true, Relaxed);
        wrong
    });
    assert_eq!(wrong, [Some(0); 2]);
}

fn tasks_end_while_rayon_waits_for_them() {
    static EXACT: AtomicUsize = AtomicUsize::new(0);
    let (q, jobs) = (Queue::open("native").unwrap(), rayon::current_num_threads());
    let job = || {
        let own = q.clone();
        q.host_task(move || _ = EXACT.fetch_add(product_is_exact(&own, 400, 0).into(), Relaxed))
            .unwrap();
        assert_eq!(blas::dot(&q, &[2.0], &[3.0]).unwrap(), 6.0);
    };
    // No thread of the pool is free by the time that the first task starts.
    let all_busy = Barrier::new(jobs);
    rayon::broadcast(|_| (all_busy.wait(), job()));
    (0..4 * jobs).into_par_iter().for_each(|_| job());
    assert_eq!(EXACT.load(Relaxed), 5 * jobs);
    assert_eq!(q.threads(), jobs);
}

/// A thread that does not get to run, as on a busy machine, must not hold up a call.
fn batches_do_not_wait_for_rayon_to_be_free() {
    let (q, threads) = (Queue::open("native").unwrap(), rayon::current_num_threads());
    let meeting = std::sync::Arc::new(Barrier::new(threads + 1));
    let theirs = meeting.clone();
    rayon::spawn_broadcast(move |_| _ = (theirs.wait(), theirs.wait()));
    meeting.wait();
    let a = mathmux::Batch::from_fn(&q, 100_000, 2, 2, |_, _, _| 3.0).unwrap();
    let mut c = a.try_clone().unwrap();
    blas::gemm_batch(&q, 1.0, &a, &a, 0.0, &mut c).unwrap();
    meeting.wait();
    assert!(c.to_vec().unwrap().iter().all(|&element| element == 18.0));
}

fn native_works_when_rayon_cannot_start() {
    assert!(thread::Builder::new().spawn(|| ()).is_err());
    let q = Queue::open("native").unwrap();
    assert!(product_is_exact(&q, 400, 0));
    assert_eq!(q.threads(), 1);
    assert_eq!(q.host_task(|| ()).unwrap_err().kind(), ErrorKind::OutOfMemory);
}

/// More problems than MKL gets in one call.
fn long_groups_are_right(q: &Queue) {
    let columns: Vec<[f64; 16]> = (0..5003).map(|k| [f64::from(k); 16]).collect();
    let (mut doubled, mut squares) = (columns.clone(), columns.clone());
    let pairs = columns.iter().zip(&mut doubled);
    blas::omatcopy_group(q, pairs.map(|(a, b)| (2.0, &a[..], &mut b[..]))).unwrap();
    let pairs = columns.iter().zip(&mut squares);
    blas::gemm_group(q, pairs.map(|(a, c)| (1.0, &a[..], &a[..1], 0.0, &mut c[..]))).unwrap();
    for (k, a) in columns.iter().enumerate() {
        assert_eq!((doubled[k], squares[k]), (a.map(|a| 2.0 * a), a.map(|a| a * a)));
    }
}

/// rocBLAS takes 32-bit sizes, so without the host route nothing takes this one.
fn a_size_that_no_route_takes_is_too_large() {
    let q = Queue::builder().selector("rocm:1").host_route(false).open().unwrap();
    let (len, mut c) = (1 << 31, [7.0]);
    let row = MatRef::strided(&[1.0], 1, len, 0, 0).unwrap();
    let called = blas::gemm(&q, 1.0, row, row.t(), 0.0, &mut c[..]).unwrap_err();
    let asked = q.route(Query::new(Routine::Gemm, ElementType::F64).size(len)).unwrap_err();
    for error in [called, asked] {
        assert_eq!(error.kind(), ErrorKind::TooLarge);
        let message = error.to_string();
        assert!(message.contains("is 2147483648, and the library takes 2147483647"), "{message}");
    }
    assert_eq!(c, [7.0]);
}

#[cfg(target_os = "linux")]
mod linux {
    use super::*;
    use mathmux::{BatchMut, Result, Uplo, lapack};

    /// A number from the kernel's report on this process.
    fn status(field: &str) -> u64 {
        let report = std::fs::read_to_string("/proc/self/status").unwrap();
        let line = report.lines().find_map(|line| line.strip_prefix(field)).unwrap();
        line.split_whitespace().next().unwrap().parse().unwrap()
    }

    pub fn callers_that_end_leave_nothing(q: &Queue) {
        q.set_threads(2).unwrap();
        let after_callers = |count: usize| {
            for seed in 0..count {
                let call = || product_is_exact(q, 300, seed);
                assert!(thread::scope(|scope| scope.spawn(call).join().unwrap()));
            }
            (status("Threads:"), status("VmSize:") >> 10)
        };
        let ((threads, mebibytes), later) = (after_callers(50), after_callers(150));
        // The last few workers may still be ending, and each may have had an arena of 64 MiB.
        assert!(later.0 < threads + 10, "{threads} threads became {}", later.0);
        assert!(later.1 < mebibytes + 500, "{mebibytes} MiB became {}", later.1);
    }

    pub fn a_forked_child_can_call(q: &Queue) {
        q.set_threads(2).unwrap();
        assert!(product_is_exact(q, 300, 0));
        let mut outcome = -1;
        // SAFETY: no other thread is at work, and the child ends without returning.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                libc::alarm(120);
                libc::_exit(i32::from(!product_is_exact(q, 300, 1)));
            }
            libc::waitpid(child, &mut outcome, 0);
        }
        assert_eq!(outcome, 0);
        assert!(product_is_exact(q, 300, 2));
    }

    /// The kind of a call's error, if it fails when only so much address space is left.
    fn with_room(mebibytes: u64, call: &mut dyn FnMut() -> Result<()>) -> Option<ErrorKind> {
        let set_limit = |bytes: libc::rlim_t| {
            let mut limits = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
            // SAFETY: both take this struct, and only the soft limit changes.
            let status = unsafe {
                libc::getrlimit(libc::RLIMIT_AS, &mut limits);
                limits.rlim_cur = bytes.min(limits.rlim_max);
                libc::setrlimit(libc::RLIMIT_AS, &limits)
            };
            assert_eq!(status, 0);
        };
        set_limit(((status("VmSize:") << 10) + (mebibytes << 20)) as libc::rlim_t);
        let outcome = call();
        set_limit(libc::RLIM_INFINITY);
        outcome.err().map(|error| error.kind())
    }

    /// A call on the 2 × 2 matrices that lie in a slice.
    type OnMany = fn(&Queue, &mut [f64]) -> Result<()>;

    /// With more and more room, a call runs out at one allocation after another, until it succeeds.
    pub fn runs_out_of_memory(q: &Queue, call: OnMany) {
        q.set_threads(1).unwrap();
        // A library takes its own buffers at the first call.
        call(q, &mut [0.0; 400]).unwrap();
        let mut zeros = vec![0.0; 4 * 300_000];
        let enough = (0..16).map(|step| 1.6_f64.powi(step) as u64).find(|&room| {
            let kind = with_room(room, &mut || call(q, &mut zeros));
            assert!(matches!(kind, None | Some(ErrorKind::OutOfMemory)), "{kind:?}");
            kind.is_none()
        });
        assert!(matches!(enough, Some(2..)), "it needs {enough:?} MiB");
    }

    fn each(data: &mut [f64]) -> impl Iterator<Item = MatMut<'_, f64>> {
        data.chunks_mut(4).map(|one| MatMut::col_major(one, 2, 2).unwrap())
    }

    fn batch(data: &mut [f64]) -> BatchMut<'_, f64> {
        let count = data.len() / 4;
        BatchMut::col_major(data, count, 2, 2).unwrap()
    }

    pub const ON_MANY: [(&str, OnMany); 7] = [
        ("gemm_group", |q, all| {
            let ones = MatRef::col_major(&[1.0; 4], 2, 2)?;
            blas::gemm_group(q, each(all).map(|c| (1.0, ones, ones, 0.0, c)))
        }),
        // This list does not tell its length, and each problem needs copies.
        ("staged_gemm_group", |q, all| {
            let ones = MatRef::strided(&[1.0], 2, 2, 0, 0)?;
            blas::gemm_group(q, each(all).map(|c| (1.0, ones, ones, 0.0, c)).filter(|_| true))
        }),
        ("imatcopy_group", |q, all| {
            let problems = each(all).map(|a| (blas::Transform::Transpose, 2.0, a));
            blas::imatcopy_group(q, problems).map(drop)
        }),
        ("getrf_group", |q, all| lapack::getrf_group(q, each(all)).map(drop)),
        ("potrf_group", |q, all| {
            let status = lapack::potrf_group(q, each(all).map(|a| (Uplo::Lower, a)))?;
            status.clone().failures().map(drop)
        }),
        ("batch_pivots", |q, all| lapack::getrf_batch(q, batch(all))?.to_vec().map(drop)),
        ("batch_failures", |q, all| {
            let failures = lapack::getrf_batch(q, batch(all))?.status().failures()?;
            assert_eq!(failures.len(), all.len() / 4);
            Ok(())
        }),
    ];
}

/// A test on one library, named as the matrix names its row.
fn on(library: &'static str, name: &str, body: impl FnOnce(&Queue) + 'static) -> Test {
    let selector = library.trim_end_matches("-openmp");
    let pin = move || -> Option<Env> {
        match library == selector {
            true => Some(Env::new()),
            false => Some(vec![var("MATHMUX_OPENBLAS_PATH", find(OPENMP_OPENBLAS)?)]),
        }
    };
    Test::new(format!("{library}::{name}"), move || body(&Queue::open(selector).unwrap()))
        .needs(library, move || pin().is_some() && Queue::open(selector).is_ok())
        .setup(move |_| pin().unwrap())
}

fn main() {
    let mut tests = vec![
        Test::new(
            "batches_do_not_wait_for_rayon_to_be_free",
            batches_do_not_wait_for_rayon_to_be_free,
        )
        .setup(|_| vec![var("RAYON_NUM_THREADS", "3")]),
        Test::new("tasks_end_while_rayon_waits_for_them", tasks_end_while_rayon_waits_for_them)
            .setup(|_| vec![var("RAYON_NUM_THREADS", "3")]),
        // No system has room for a thread with such a stack.
        Test::new("native_works_when_rayon_cannot_start", native_works_when_rayon_cannot_start)
            .needs("Linux", || cfg!(target_os = "linux"))
            .setup(|_| vec![var("RUST_MIN_STACK", (1_u64 << 60).to_string())]),
        Test::new("a_size_that_no_route_takes", a_size_that_no_route_takes_is_too_large)
            .needs("Linux", || cfg!(target_os = "linux"))
            .setup(|folder| mathmux_sim::install(folder, 6)),
        on("mkl", "long_groups_are_right", long_groups_are_right),
    ];
    for (library, rounds) in
        [("openblas-openmp", 700), ("openblas", 100), ("mkl", 100), ("blis", 100)]
    {
        let body = move |q: &Queue| the_thread_count_changes_under_calls(q, rounds);
        tests.push(on(library, "the_thread_count_changes_under_calls", body));
    }
    #[cfg(target_os = "linux")]
    {
        for library in ["mkl", "openblas-openmp"] {
            let leave_nothing = linux::callers_that_end_leave_nothing;
            tests.push(on(library, "callers_that_end_leave_nothing", leave_nothing));
            tests.push(on(library, "a_forked_child_can_call", linux::a_forked_child_can_call));
        }
        for library in ["native", "mkl"] {
            for (name, call) in linux::ON_MANY {
                let body = move |q: &Queue| linux::runs_out_of_memory(q, call);
                tests.push(on(library, &format!("{name}_runs_out_of_memory"), body));
            }
        }
    }
    mathmux_support::main(tests, Vec::new())
}
