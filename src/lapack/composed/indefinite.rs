//! Solving with the factors `L·D·Lᵀ` or `L·D·Lᴴ`, by taking back their steps one by one.

use crate::dispatch::Compositions;
use crate::memory::{Buffer, read};
use crate::{MatMut, MatRef, Queue, Result, Scalar, Uplo, blas};
use mathmux_api::calls::{Combine, Gemm, Hetrs, Swap, Sytrs};
use mathmux_api::factors::{PivotBlock, inverse_of_block, narrow, widen};
use mathmux_api::{Call, Input, Op, Output, Part, Term};
use std::ops::Range;

pub(super) fn register<T: Scalar>(all: &mut Compositions) {
    let steps = &[Gemm::<T>::KEY, Swap::<T>::KEY, Combine::<T>::KEY];
    all.add::<Sytrs<T>>(steps, |q, Sytrs { uplo, a, pivots, b }| {
        solve(q, Op::Transpose, uplo, a, &pivots.blocks(), b)
    });
    all.add::<Hetrs<T>>(steps, |q, Hetrs { uplo, a, pivots, b }| {
        solve(q, Op::Adjoint, uplo, a, &pivots.blocks(), b)
    });
}

/// `mirror` turns `L` into the last factor.
fn solve<T: Scalar>(
    q: &Queue,
    mirror: Op,
    uplo: Uplo,
    a: Input<T>,
    blocks: &[PivotBlock],
    mut b: Output<T>,
) -> Result<()> {
    let n = a.rows();
    // A step's multipliers, and the rows that it eliminates.
    let multipliers = |PivotBlock { rows, .. }: &PivotBlock| {
        let rest = if uplo == Uplo::Lower { rows.end..n } else { 0..rows.start };
        (a.block(rest.start, rows.start, rest.len(), rows.len()), rest)
    };
    let beside = read(q, a.t_if(uplo == Uplo::Upper).subrows(1, n - 1).diagonal())?;
    let mut diagonal = read(q, a.diagonal())?;
    if mirror == Op::Adjoint {
        diagonal.iter_mut().for_each(|d| *d = T::from_real(d.real()));
    }
    let mut spare = Buffer::new(q, [1, b.cols(), 1])?;
    for block in blocks {
        exchange(q, block, b.reborrow())?;
        let ((column, rest), k) = (multipliers(block), block.rows.start);
        let (own, rest) = two_ranges(b.reborrow(), block.rows.clone(), rest);
        subtract_product(q, column, own.as_input(), rest)?;
        if block.rows.len() == 1 {
            q.run(Combine::scaled(narrow(widen(diagonal[k]).finv()), Term::Output, own))?;
            continue;
        }
        let mirrored = if mirror == Op::Adjoint { beside[k].conjugate() } else { beside[k] };
        let (below, above) =
            if uplo == Uplo::Lower { (beside[k], mirrored) } else { (mirrored, beside[k]) };
        let [top, bottom] = inverse_of_block([[diagonal[k], above], [below, diagonal[k + 1]]]);
        let (first, second) = own.split(0, 1);
        q.run(Combine::sum(
            top[0],
            first.as_input().into(),
            top[1],
            second.as_input().into(),
            spare.output(),
        ))?;
        q.run(Combine::sum(bottom[0], first.as_input().into(), bottom[1], Term::Output, second))?;
        q.run(Combine::copy(Part::All, spare.input(), first))?;
    }
    for block in blocks.iter().rev() {
        let (column, rest) = multipliers(block);
        let (own, rest) = two_ranges(b.reborrow(), block.rows.clone(), rest);
        subtract_product(q, column.after(mirror), rest.as_input(), own)?;
        exchange(q, block, b.reborrow())?;
    }
    Ok(())
}

fn exchange<T: Scalar>(q: &Queue, block: &PivotBlock, b: Output<T>) -> Result<()> {
    let (i, j) = block.exchanged;
    if i == j {
        return Ok(());
    }
    let (x, y) = two_ranges(b, i..i + 1, j..j + 1);
    q.run(Swap { x: x.t(), y: y.t() })
}

/// Two ranges of rows that do not overlap, in either order.
fn two_ranges<T: Scalar>(
    b: Output<'_, T>,
    first: Range<usize>,
    second: Range<usize>,
) -> (Output<'_, T>, Output<'_, T>) {
    let in_order = first.end <= second.start;
    let (upper, lower) = if in_order { (first, second) } else { (second, first) };
    let (top, bottom) = b.split(0, lower.start);
    let (upper, lower) = (top.subrows(upper.start, upper.len()), bottom.subrows(0, lower.len()));
    if in_order { (upper, lower) } else { (lower, upper) }
}

/// `c -= a·b`, with any strides, and perhaps empty.
fn subtract_product<T: Scalar>(q: &Queue, a: Input<T>, b: Input<T>, c: Output<T>) -> Result<()> {
    blas::gemm(q, -T::one(), MatRef::new(a), MatRef::new(b), T::one(), MatMut::new(c))
}
