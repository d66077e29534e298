//! Factorizations, in LAPACK's storage formats.

mod cholesky;
mod indefinite;
mod lu;
mod reductions;
mod reflectors;
mod spectra;

use crate::Kernels;
use mathmux_api::{Element, RawOperand, RawView, Result, for_types, memory};

pub(crate) fn register(kernels: &mut Kernels) {
    for_types!(T in scalar => {
        cholesky::register::<T>(kernels);
        lu::register::<T>(kernels);
        indefinite::register::<T>(kernels);
        reflectors::register::<T>(kernels);
        reductions::register::<T>(kernels);
        spectra::register::<T>(kernels);
    });
}

/// Uninitialized matrices of these shapes, which are valid while the first result lives.
fn room<T: Element, const N: usize>(
    shapes: [(usize, usize); N],
) -> Result<(Vec<T>, [RawOperand<T>; N])> {
    let len = shapes
        .iter()
        .fold(0_usize, |len, (rows, cols)| len.saturating_add(rows.saturating_mul(*cols)));
    let mut memory = memory::with_capacity::<T>(len)?;
    let mut next = memory.as_mut_ptr();
    let matrices = shapes.map(|(rows, cols)| {
        let matrix = RawOperand::new(RawView::dense(next.cast(), T::TYPE, [rows, cols, 1], false));
        next = next.wrapping_add(rows * cols);
        matrix
    });
    Ok((memory, matrices))
}
