//! MKL takes time by the square of the problems in one call, so it gets a long group in pieces.

use mathmux_api::calls::Axpy;
use mathmux_api::{Call, Grouped, Operand, Size};
use mathmux_cpu::{Interface, Naming, Session, Vendor, table};
use mathmux_loader::{Signature, Symbols, Width};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static LONGEST_CALL: AtomicUsize = AtomicUsize::new(0);

/// `daxpy_batch` for groups of one problem, and for the first element of each vector.
unsafe extern "C" fn axpy_batch(
    _: *const i64,
    alpha: *const f64,
    x: *const *const f64,
    _: *const i64,
    y: *const *mut f64,
    _: *const i64,
    &groups: &i64,
) {
    LONGEST_CALL.fetch_max(groups as usize, Relaxed);
    for k in 0..groups as usize {
        // SAFETY: each array has an item for each group.
        unsafe { **y.add(k) += *alpha.add(k) * **x.add(k) };
    }
}

struct OnlyAxpyBatch;

impl Symbols for OnlyAxpyBatch {
    fn address(&self, name: &str, _: Signature) -> Option<usize> {
        (name == "daxpy_batch_64_").then_some(axpy_batch as *const () as usize)
    }
}

#[test]
fn a_long_group_goes_in_short_calls() {
    let (vendor, naming, width) = (Vendor::Mkl, Naming::WIDE, Width::Wide);
    let interface = Interface { blas: &OnlyAxpyBatch, lapack: None, vendor, naming, width };
    let (table, session) = (Box::leak(Box::new(table(interface))), Session::default());

    let mut sums = vec![[1.0; 16]; 100_003];
    let problem =
        |(k, y)| Axpy { alpha: k as f64, x: Operand::reading(&[2.0; 16]), y: Operand::writing(y) };
    let mut calls: Vec<_> = sums.iter_mut().map(|y| &mut y[..]).enumerate().map(problem).collect();
    // SAFETY: the calls are valid, their outputs are apart, and nothing else uses the list.
    unsafe {
        let group = Grouped::new(&mut calls);
        let bound = table.find(&session, Grouped::<Axpy<f64>>::KEY, group.size()).unwrap();
        bound.run(&group, group.size()).unwrap();
    }
    assert!(sums.iter().enumerate().all(|(k, &[sum, ..])| sum == 1.0 + 2.0 * k as f64));
    assert!(LONGEST_CALL.load(Relaxed) <= 4096, "one call had {LONGEST_CALL:?} problems");

    let tiny = Size { order: 2, count: 1_000_000 };
    assert!(table.find(&session, Grouped::<Axpy<f64>>::KEY, tiny).is_none());
}
