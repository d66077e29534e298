//! Solving and inverting, from BLAS and from one another.

use super::Compositions;
use crate::memory::read;
use crate::route::{Temporary, as_input, as_output, assign, set_identity};
use crate::{Diag, Queue, Real, Result, Scalar, Side, Uplo, blas};
use mathmux_api::calls::*;
use mathmux_api::factors::{PivotBlock, inverse_of_block, narrow, pivot_blocks, widen};
use mathmux_api::{Access, Batched, Call, Op, Operand, Part, View, for_types};
use std::ops::Range;

pub(super) fn register(all: &mut Compositions) {
    // SAFETY: each call is valid.
    unsafe {
        for_types!(T in scalar => {
            all.add(|_| vec![Trsm::<T>::KEY], |q, &Trtrs::<T> { uplo, op, diag, a, b }| {
                q.step(Trsm { side: Side::Left, uplo, op, diag, alpha: T::from(1.0), a, b })
            });
            all.add(|_| vec![Batched::<Trsm<T>>::KEY], potrs_batch::<T>);
            all.add(|_| vec![Getrs::<T>::KEY], |q, call: &Getri<T>| invert(q, call, |solve| solve));
            all.add(|_| vec![Batched::<Getrs<T>>::KEY], |q, Batched::<Getri<T>>(call)| invert(q, call, Batched));
            all.add(|_| vec![Trsm::<T>::KEY, Combine::<T>::KEY], trtri::<T>);
            all.add(|_| vec![Trsm::<T>::KEY, Herk::<T>::KEY], potri::<T>);
            let parts = |_| vec![Gemm::<T>::KEY, Swap::<T>::KEY, Combine::<T>::KEY];
            all.add(parts, |q, &Sytrs::<T> { uplo, a, pivots, b }| solve_blocks(q, Op::Transpose, uplo, a, pivots, b));
            all.add(parts, |q, &Hetrs::<T> { uplo, a, pivots, b }| solve_blocks(q, Op::Adjoint, uplo, a, pivots, b));
        });
    }
}

unsafe fn potrs_batch<T: Scalar>(
    q: &Queue,
    &Batched(Potrs { uplo, a, b }): &Batched<Potrs<T>>,
) -> Result<()> {
    let adjoint = Op::adjoint(T::TYPE);
    let steps = if uplo == Uplo::Lower { [Op::None, adjoint] } else { [adjoint, Op::None] };
    // SAFETY: the call is valid.
    steps.into_iter().try_for_each(|op| unsafe {
        q.step(Batched(Trsm {
            side: Side::Left,
            uplo,
            op,
            diag: Diag::NonUnit,
            alpha: T::one(),
            a,
            b,
        }))
    })
}

unsafe fn invert<T: Scalar, C: Call>(
    q: &Queue,
    &Getri { a, pivots }: &Getri<T>,
    form: fn(Getrs<T>) -> C,
) -> Result<()> {
    // SAFETY: the call is valid, and the copy is new.
    unsafe {
        let factors = Temporary::copy_of(q, a)?;
        set_identity(q, a)?;
        q.step(form(Getrs { op: Op::None, a: factors.with_access(Access::Read), pivots, b: a }))
    }
}

/// The inverse of a triangular matrix, with zeros in the other triangle. Each block column of the
/// identity is solved only with the part of the triangle that reaches it.
unsafe fn inverse_of_triangle<T: Scalar>(
    q: &Queue,
    &Trtri { uplo, diag, a }: &Trtri<T>,
) -> Result<Temporary<T>> {
    let (n, inverse) = (a.rows(), Temporary::new(q, a.shape)?);
    // Eight block columns take a fifth more arithmetic than the least, and keep the solves large.
    let (width, side, op) = (n.div_ceil(8).next_multiple_of(128), Side::Left, Op::None);
    // SAFETY: the call is valid, the blocks lie within it, and the inverse is new.
    unsafe {
        set_identity(q, *inverse)?;
        for j in (0..n).step_by(width) {
            let cols = width.min(n - j);
            let (i, rows) = if uplo == Uplo::Lower { (j, n - j) } else { (0, j + cols) };
            let a = a.block(i, i, rows, rows).with_access(Access::Read);
            let b = inverse.block(i, j, rows, cols);
            q.step(Trsm { side, uplo, op, diag, alpha: T::one(), a, b })?;
        }
    }
    Ok(inverse)
}

unsafe fn trtri<T: Scalar>(q: &Queue, call: &Trtri<T>) -> Result<()> {
    let Trtri { uplo, diag, a } = *call;
    // A unit diagonal is not written, which leaves a triangle of one order less beside it.
    let skipped = usize::from(diag == Diag::Unit);
    let ((i, j), n) =
        (if uplo == Uplo::Lower { (skipped, 0) } else { (0, skipped) }, a.rows() - skipped);
    // SAFETY: the call is valid, and the inverse has its shape.
    unsafe {
        let inverse = inverse_of_triangle(q, call)?;
        assign(q, Part::Triangle(uplo), T::one(), inverse.block(i, j, n, n), a.block(i, j, n, n))
    }
}

/// The inverse of `L·Lᴴ` is `L⁻ᴴ·L⁻¹`, and that of `Uᴴ·U` is `U⁻¹·U⁻ᴴ`.
unsafe fn potri<T: Scalar>(q: &Queue, &Potri { uplo, a }: &Potri<T>) -> Result<()> {
    let op = if uplo == Uplo::Lower { Op::adjoint(T::TYPE) } else { Op::None };
    let (alpha, beta) = (Real::nearest(1.0), Real::nearest(0.0));
    // SAFETY: the call is valid, and the inverse is a new matrix of its shape.
    unsafe {
        let inverse = inverse_of_triangle(q, &Trtri { uplo, diag: Diag::NonUnit, a })?;
        q.step(Herk { uplo, op, alpha, beta, a: inverse.with_access(Access::Read), c: a })
    }
}

/// `c -= a·b`, with any strides, and perhaps empty.
#[inline(never)]
unsafe fn subtract_product<T: Scalar>(
    q: &Queue,
    a: Operand<T>,
    b: Operand<T>,
    c: Operand<T>,
) -> Result<()> {
    // SAFETY: they are parts of a valid call's operands, and `c` overlaps neither input.
    unsafe { blas::gemm(q, -T::one(), as_input(a), as_input(b), T::one(), as_output(c)) }
}

/// Takes back the steps of a factorization `L·D·mirror(L)` one by one.
unsafe fn solve_blocks<T: Scalar>(
    q: &Queue,
    mirror: Op,
    uplo: Uplo,
    a: Operand<T>,
    pivots: Operand<i32>,
    b: Operand<T>,
) -> Result<()> {
    let (n, one) = (a.rows(), T::one());
    let rows = |rows: &Range<usize>| b.block(rows.start, 0, rows.len(), b.cols());
    let row = |i: usize| rows(&(i..i + 1));
    // The rows that a step eliminates, and its multipliers.
    let multipliers = |PivotBlock { rows, .. }: &PivotBlock| {
        let rest = if uplo == Uplo::Lower { rows.end..n } else { 0..rows.start };
        (a.block(rest.start, rows.start, rest.len(), rows.len()), rest)
    };
    // SAFETY: the call is valid, and each step works on distinct rows of `b`.
    unsafe {
        let pivots = std::slice::from_raw_parts(pivots.ptr(), n);
        let blocks = pivot_blocks(uplo, pivots).expect("a call's pivots are valid");
        let exchange = |&PivotBlock { exchanged: (i, j), .. }: &PivotBlock| match i == j {
            true => Ok(()),
            false => q.step(Swap { x: row(i).t(), y: row(j).t() }),
        };
        let lower = if uplo == Uplo::Lower { a } else { a.t() };
        let beside = read(q, lower.block(1, 0, n - 1, n).map(View::diagonal))?;
        let mut diagonal = read(q, a.map(View::diagonal))?;
        if mirror == Op::Adjoint {
            diagonal.iter_mut().for_each(|d| *d = T::from_real(d.real()));
        }
        let spare = Temporary::new(q, [1, b.cols(), 1])?;
        for block in &blocks {
            let ((column, rest), k) = (multipliers(block), block.rows.start);
            exchange(block)?;
            subtract_product(q, column, rows(&block.rows), rows(&rest))?;
            if block.rows.len() == 1 {
                assign(q, Part::All, narrow(widen(diagonal[k]).finv()), row(k), row(k))?;
                continue;
            }
            let mirrored = if mirror == Op::Adjoint { beside[k].conjugate() } else { beside[k] };
            let (below, above) =
                if uplo == Uplo::Lower { (beside[k], mirrored) } else { (mirrored, beside[k]) };
            let inverse = inverse_of_block([[diagonal[k], above], [below, diagonal[k + 1]]]);
            for ([alpha, beta], z) in inverse.into_iter().zip([*spare, row(k + 1)]) {
                q.step(super::extensions::sum(alpha, row(k), beta, row(k + 1), z))?;
            }
            assign(q, Part::All, one, *spare, row(k))?;
        }
        for block in blocks.iter().rev() {
            let (column, rest) = multipliers(block);
            subtract_product(q, column.after(mirror), rows(&rest), rows(&block.rows))?;
            exchange(block)?;
        }
    }
    Ok(())
}
