//! What the drop-in BLAS adds to a call of order 4, on the backend that `MATHMUX_DEVICE` names:
//! `capi libmathmux_blas.so`.

use mathmux_loader::{Binding, Library, functions};
use mathmux_peers::{Outcome, race};
use std::hint::black_box;

type Int = *const i32;
type In = *const f64;

functions! {
    struct Blas {
        ddot_(Int, In, Int, In, Int) -> f64;
        daxpy_(Int, In, In, Int, *mut f64, Int) -> ();
        dgemv_(*const u8, Int, Int, In, In, Int, In, Int, In, *mut f64, Int, usize) -> ();
        dgemm_(*const u8, *const u8, Int, Int, Int, In, In, Int, In, Int, In, *mut f64, Int, usize, usize) -> ();
    }
}

const CALLS: usize = 2000;

fn repeat(blas: &Blas, routine: &str, c: &mut [f64; 16]) -> Outcome {
    let (values, plain, c) = ([0.25; 16], c"N".as_ptr().cast(), c.as_mut_ptr());
    let (a, n, one) = (values.as_ptr(), &4, &1);
    // SAFETY: every array has room for a matrix of that order.
    unsafe {
        match routine {
            "ddot" => (0..CALLS).for_each(|_| *c = black_box((blas.ddot_)(n, a, one, a, one))),
            "daxpy" => (0..CALLS).for_each(|_| (blas.daxpy_)(n, &0.5, a, one, c, one)),
            "dgemv" => (0..CALLS)
                .for_each(|_| (blas.dgemv_)(plain, n, n, &0.5, a, n, a, one, &0.0, c, one, 1)),
            _ => (0..CALLS).for_each(|_| {
                (blas.dgemm_)(plain, plain, n, n, n, &0.5, a, n, a, n, &0.0, c, n, 1, 1)
            }),
        }
    }
    Ok(())
}

fn main() -> Outcome {
    let path = std::env::args_os().nth(1).ok_or("usage: capi libmathmux_blas.so")?;
    let q = mathmux::Queue::new()?;
    let vendor = &q.device().libraries.first().ok_or("set MATHMUX_DEVICE to a CPU library")?.path;
    let ours = Blas::load(&Library::open(path.as_ref(), Binding::Local)?)?;
    let raw = Blas::load(&Library::open(vendor, Binding::Isolated)?)?;
    println!("{}", q.device());
    for routine in ["ddot", "daxpy", "dgemv", "dgemm"] {
        let [first, second] = &mut [[0.0; 16]; 2];
        let times = race(
            301,
            [&mut || repeat(&ours, routine, first), &mut || repeat(&raw, routine, second)],
        )?;
        let [ours, raw] = times.map(|seconds| 1e9 * seconds / CALLS as f64);
        assert_eq!(first, second, "the results of {routine} differ");
        println!("{routine}: {ours:.1} ns, against {raw:.1} raw: {:+.1}", ours - raw);
    }
    Ok(())
}
