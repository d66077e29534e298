//! Owned memory, copies, and what is refused.

use super::prelude::*;
use mathmux::lapack::{BatchPivots, Pivots};
use mathmux::{Batch, BatchMut, BatchRef, MatMut, MatRef, Matrix, VecMut, VecRef, Vector, lapack};

pub fn copy<T: Number>(t: &mut Trial<'_>) -> Outcome {
    for [rows, cols, count] in [
        [0, 3, 1],
        [2, 2, 0],
        [1, 1, 1],
        [5, 1, 1],
        [4, 3, 1],
        [3, 5, 7],
        [70, 130, 2],
        [5000, 1, 1],
    ] {
        let source: Vec<Grid> = (0..count).map(|_| t.random::<T>(rows, cols)).collect();
        let target = vec![Grid::full(rows, cols, POISON); count];
        // Copies have more paths than any routine, so they get more of the odd layouts.
        for _ in 0..4 {
            t.sweep_batches(
                format!("{count} of {rows}×{cols}"),
                rows * cols * count,
                [inputs::<T>(rows, cols, &source), outputs::<T>(rows, cols, &target)],
                |q, [source, target]| mathmux::copy::<T>(q, source.batch(), target.batch_mut()),
                |(), [_, target]| {
                    require!(target == source, "the copy differs");
                    Ok(())
                },
            )?;
        }
    }
    Ok(())
}

pub fn full<T: Number>(t: &mut Trial<'_>) -> Outcome {
    let (q, number) = (t.q, |n: usize| T::narrow((n as f64).into()));
    for n in [0, 1, 7, 300] {
        require!(
            Matrix::full(q, n, 3, number(5))?.to_vec()? == vec![number(5); 3 * n],
            "`full` is wrong"
        );
        // This takes the memory that was just freed.
        require!(
            Matrix::<T>::zeros(q, n, 3)?.to_vec()? == vec![number(0); 3 * n],
            "`zeros` is wrong"
        );
    }
    let batch = Batch::from_fn(q, 2, 3, 4, |k, i, j| number(i + 3 * j + 12 * k))?;
    require!(
        batch.try_clone()?.to_vec()? == (0..24).map(number).collect::<Vec<_>>(),
        "`from_fn` is wrong"
    );
    Ok(())
}

/// What is left of a routine whose `alpha` is zero.
pub fn scale<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for [m, n] in t.shapes() {
        let (beta, c) = (t.scalar::<T>(), t.random::<T>(m, n));
        let want = combination(ZERO, &c, beta, &c);
        let (a, b) = (MatRef::<T>::col_major(&[], m, 0)?, MatRef::<T>::col_major(&[], 0, n)?);
        t.sweep(
            format!("{m}×{n}"),
            m * n,
            [output::<T>(&c)],
            |q, [c]| blas::gemm(q, T::one(), a, b, T::narrow(beta), c.mat_mut()),
            |(), [c]| want.check::<T>(c),
        )?;
    }
    let identity = Matrix::<T>::identity(t.q, 2)?.to_vec()?;
    require!(identity == [T::one(), T::zero(), T::zero(), T::one()], "`identity` is wrong");
    Ok(())
}

/// Read-only views that repeat or overlap their elements.
pub fn broadcasts<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, n) = (t.q, 9);
    let values = t.random::<T>(2 * n, 1).values;
    let host: Vec<T> = values.iter().map(|&value| T::narrow(value)).collect();
    let owned = Vector::from_view(q, &host)?;
    let widened = |cols, all: Vec<T>| Grid::from_fn(n, cols, |i, j| all[i + n * j].widen());
    for data in [VecRef::from(&host), VecRef::from(&owned)] {
        for (down, across) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
            t.context = format!("\n  with strides {down} and {across} over {data:?}");
            let a = Grid::from_fn(n, n, |i, j| values[i * down + j * across]);
            let view = MatRef::strided(data, n, n, down as isize, across as isize)?;
            let mut on_host = vec![T::zero(); n * n];
            mathmux::copy(q, view, MatMut::col_major(&mut on_host, n, n)?)?;
            require!(widened(n, on_host) == a, "a copy to the host differs");
            let twice = Batch::from_view(q, BatchRef::broadcast(view.conj(), 2)?)?.to_vec()?;
            require!(widened(n, twice[n * n..].to_vec()) == a.conj(), "a broadcast batch differs");

            let mut c = Matrix::zeros(q, n, n)?;
            blas::gemm(q, T::one(), view, view.h(), T::zero(), &mut c)?;
            times(&a, &a.h()).check::<T>(&widened(n, c.to_vec()?))?;
            let mut y = vec![T::zero(); n];
            blas::gemv(q, T::one(), view, view.col(0)?, T::zero(), &mut y)?;
            times(&a, &a.corner(n, 1)).check::<T>(&widened(1, y))?;
        }
    }
    Ok(())
}

pub fn bad_input<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, one) = (t.q, T::one());
    let (a, mut c) = (Matrix::full(q, 2, 3, one)?, Matrix::full(q, 2, 2, one)?);
    let mut y = Vector::full(q, 2, one)?;
    // Staging this would take 2⁵⁹ bytes.
    let vast = MatRef::strided(&y, 2, 1 << 55, 1, 0)?;
    let outcome = kind(blas::gemm(q, one, vast, vast.t(), one, &mut c));
    require!(
        matches!(outcome, Some(ErrorKind::OutOfMemory | ErrorKind::TooLarge)),
        "a vast operand gives {outcome:?}"
    );

    let refused = [
        (ErrorKind::Shape, kind(blas::gemm(q, one, &a, &a, one, &mut c))),
        (ErrorKind::Shape, kind(blas::gemv(q, one, &a, &[one; 2], one, &mut y))),
        (ErrorKind::Shape, kind(blas::axpy(q, one, &[one; 3], &mut y))),
        (ErrorKind::Shape, kind(blas::dot(q, &[one; 3], &y))),
        (
            ErrorKind::Shape,
            kind(blas::trsm(q, Side::Left, Uplo::Lower, Diag::Unit, one, &a, &mut c)),
        ),
        (ErrorKind::Shape, kind(lapack::potrf(q, Uplo::Lower, &mut y))),
        (ErrorKind::Shape, kind(lapack::potrs(q, Uplo::Lower, &a, &mut y))),
        (ErrorKind::Shape, kind(mathmux::linalg::solve(q, &a, &y))),
        (ErrorKind::Shape, kind(mathmux::copy(q, &a, &mut c))),
        (ErrorKind::Overlap, kind(VecMut::strided(&mut y, 2, 0))),
        (ErrorKind::TooLarge, kind(Matrix::<T>::zeros(q, usize::MAX, 2))),
        (ErrorKind::TooLarge, kind(Batch::<T>::zeros(q, 1 << 21, 1 << 21, 1 << 21))),
        (ErrorKind::OutOfMemory, kind(Vector::<T>::zeros(q, 1 << 55))),
        (ErrorKind::OutOfMemory, kind(Vector::from_fn(q, 1 << 55, |_| one))),
    ];
    for (index, (want, got)) in refused.into_iter().enumerate() {
        require!(got == Some(want), "bad call {index} gives {got:?}, not {want:?}");
    }
    require!(c.to_vec()? == [one; 4] && y.to_vec()? == [one; 2], "a refused call wrote its output");
    require!(
        Batch::<T>::from_fn(q, usize::MAX, 0, usize::MAX, |_, _, _| one)?.to_vec()?.is_empty(),
        "nothing is something"
    );
    singular_factors_from_elsewhere::<T>(t)
}

/// Pivots that were made elsewhere do not know of a zero, so the factor has to be looked at.
fn singular_factors_from_elsewhere<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let q = t.q;
    let (regular, singular) = ([1.0, 0.5, 2.0, 1.0], [1.0, 0.5, 2.0, 0.0]);
    let factors = [regular, singular, regular, singular].map(values::<T, 4>).concat();
    let foreign = Pivots::from_swaps(&[0, 1])?;
    let [sound, zero] = [[1.0, 0.5, 2.0, 2.0], [1.0, 0.5, 2.0, 1.0]]
        .map(|a| lapack::getrf(q, MatMut::col_major(&mut values::<T, 4>(a), 2, 2)?));
    let list = [foreign.clone(), foreign, sound?, zero?];
    let pivots = BatchPivots::from_pivots(q, &list)?;
    require!(pivots.to_vec()? == list, "pivots change on their way through a batch");

    let mut on_host = factors.clone();
    let mut on_host = BatchMut::col_major(&mut on_host, 4, 2, 2)?;
    let (mut owned, mut b) = (Batch::from_view(q, &on_host)?, Batch::full(q, 4, 2, 1, T::one())?);
    let statuses = [
        lapack::getrs_batch(q, &owned, &pivots, &mut b)?,
        lapack::getrs_batch(q, &on_host, &pivots, &mut Batch::<T>::zeros(q, 4, 2, 0)?)?,
        lapack::getri_batch(q, &mut owned, &pivots)?,
        lapack::getri_batch(q, &mut on_host, &pivots)?,
    ];
    for status in statuses {
        let failures: Vec<_> = status.failures()?.iter().map(|(k, e)| (*k, e.kind())).collect();
        let at_last_pivot = |kind| matches!(kind, ErrorKind::Singular { index: 1, .. });
        require!(
            matches!(failures[..], [(1, a), (3, b)] if at_last_pivot(a) && at_last_pivot(b)),
            "{status:?} has the failures {failures:?}"
        );
    }
    require!(b.to_vec()?[..2] == values::<T, 2>([0.0, 0.5]), "the regular system was not solved");
    Ok(())
}

/// The gaps of one view are another thread's elements.
pub fn shared_gaps<T: Field>(t: &mut Trial<'_>) -> Outcome {
    const ROUNDS: usize = 100;
    let (q, n) = (t.q, 24);
    let mut data = vec![T::zero(); 2 * n * n];
    let (top, bottom) = MatMut::col_major(&mut data, 2 * n, n)?.split_at_row_mut(n)?;
    let (identity, ones) = (Matrix::identity(q, n)?, Matrix::full(q, n, n, T::one())?);
    let count_up = |mut half: MatMut<'_, T>| {
        (0..ROUNDS).try_for_each(|_| blas::gemm(q, T::one(), &identity, &ones, T::one(), &mut half))
    };
    std::thread::scope(|scope| {
        let other = scope.spawn(|| count_up(top));
        count_up(bottom).and(other.join().expect("it does not panic"))
    })?;
    require!(data.iter().all(|value| value.widen().re == ROUNDS as f64), "an update was lost");
    Ok(())
}

/// Copies that are large enough for a GPU to pipeline: one run, wide runs, and runs wider than a buffer.
pub fn large_copies<T: Number>(t: &mut Trial<'_>) -> Outcome {
    for (rows, cols, ld) in [(2_300_003, 1, 2_300_003), (1001, 2300, 1004), (300_001, 8, 300_002)] {
        let value = |at: usize| T::narrow((at as f64).into());
        let source: Vec<T> = (0..ld * cols).map(value).collect();
        let on_device = mathmux::Matrix::from_view(
            t.q,
            mathmux::MatRef::strided(&source, rows, cols, 1, ld as isize)?,
        )?;
        let mut back = vec![value(0); ld * cols];
        mathmux::copy(
            t.q,
            &on_device,
            mathmux::MatMut::strided(&mut back, rows, cols, 1, ld as isize)?,
        )?;
        let wrong =
            (0..back.len()).find(|&at| back[at] != value(if at % ld < rows { at } else { 0 }));
        require!(wrong.is_none(), "element {wrong:?} of {rows}×{cols} did not come back");
    }
    Ok(())
}

/// Any view of a queue's memory can be read, and seen in another shape.
#[allow(clippy::extra_unused_type_parameters, reason = "every case takes a type")]
pub fn views<T>(t: &mut Trial<'_>) -> Outcome {
    let mut a = mathmux::Matrix::from_fn(t.q, 4, 6, |i, j| (i + 10 * j) as i32)?;
    let alternate = mathmux::MatRef::strided(a.flat()?, 2, 6, 2, 4)?;
    require!(
        alternate.flat()?.slice(..5)?.to_vec()? == [0, 2, 10, 12, 20],
        "every other element is wrong"
    );
    require!(
        a.block(..2, ..)?.reshape_batch(3, 2, 2)?.get(2, 1, 0)? == 41,
        "a block does not split into a batch"
    );
    require!(
        a.cols_as_batch().slice(4..)?.matrices_as_cols()?.row(3)?.to_vec()? == [43, 53],
        "columns do not come back"
    );
    let errors = [
        kind(a.t().flat()),
        kind(a.block(..2, ..)?.reshape(4, 3)),
        kind(a.reshape(5, 5)),
        kind(a.get(4, 0)),
    ];
    require!(errors == [Some(ErrorKind::Shape); 4], "the errors are {errors:?}");
    mathmux::elementwise::fill(t.q, -1, a.reshape_mut(12, 2)?.row_mut(5)?)?;
    require!(
        a.as_slice().is_some() != a.is_on_device() && a.t().as_slice().is_none(),
        "only dense host memory is a slice"
    );
    let flat = a.into_vector();
    require!([flat.get(5)?, flat.get(17)?, flat.get(23)?] == [-1, -1, 53], "the vector is {flat}");
    Ok(())
}
