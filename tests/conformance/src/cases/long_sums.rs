//! Sums of very many terms in single precision, and products that are far longer than they are wide.
//!
//! Terms have one sign, so that a sum which is rounded at each step drifts or stalls.

use super::prelude::*;
use mathmux::blas::Transform;
use mathmux::linalg::{self, Norm};
use mathmux::{BandRef, MatMut, MatRef, Matrix, PackedRef, VecRef, Vector};
use mathmux::{Query, Route, Routine, lapack};

/// Whether mathmux's own kernel runs a routine, where no vendor's does.
fn has_kernel<T: Field>(t: &Trial<'_>, routine: Routine) -> Outcome<bool> {
    Ok(t.q.route(Query::new(routine, T::TYPE))?.route == Route::Kernel)
}

fn within(what: &str, got: c64, want: c64, tolerance: f64) -> Outcome {
    let error = (got - want).norm() / want.norm();
    require!(error <= tolerance, "{what} is {got}, not {want}: off by {error:.1e}");
    Ok(())
}

/// 0.7, or 0.7 + 0.1i, as `T` holds it.
fn term<T: Field>() -> c64 {
    T::narrow(c64::new(0.7, 0.1)).widen()
}

fn positive<T: Field>(t: &mut Trial<'_>, rows: usize, cols: usize) -> Grid {
    t.random::<T>(rows, cols).map(|_, _, value| value / 4.0 + 0.7).rounded::<T>()
}

pub fn long_reductions<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, value) = (t.q, term::<T>());
    let len = if t.effort == Effort::Full { 100_000_000 } else { 2_000_003 };
    let all = Vector::full(q, len, T::narrow(value))?;
    let (mut real, mut scalar) = (Vector::<T::Real>::zeros(q, 1)?, Vector::<T>::zeros(q, 1)?);
    for inc in [1, -2] {
        let x = VecRef::strided(&all, len / isize::unsigned_abs(inc), inc)?;
        let n = x.len() as f64;
        t.context = format!("\n  in {n} elements with the increment {inc}");
        let check = |routine: Routine, results: [c64; 2], want: c64| {
            let tolerance = if has_kernel::<T>(t, routine)? { 2.0 * T::EPSILON } else { 1e-3 };
            results.iter().try_for_each(|&got| within(&routine.to_string(), got, want, tolerance))
        };
        blas::asum_into(q, x, &mut real)?;
        let results = [blas::asum(q, x)?.widen(), real.to_vec()?[0].widen()];
        check(Routine::Asum, results, (n * value.l1_norm()).into())?;
        blas::nrm2_into(q, x, &mut real)?;
        let results = [blas::nrm2(q, x)?.widen(), real.to_vec()?[0].widen()];
        check(Routine::Nrm2, results, (n.sqrt() * value.norm()).into())?;
        for (y, other) in [(x, value), (x.conj(), value.conj())] {
            blas::dot_into(q, x, y, &mut scalar)?;
            let results = [blas::dot(q, x, y)?.widen(), scalar.to_vec()?[0].widen()];
            check(Routine::Dot, results, n * value * other)?;
            blas::dotc_into(q, x, y, &mut scalar)?;
            let results = [blas::dotc(q, x, y)?.widen(), scalar.to_vec()?[0].widen()];
            check(Routine::Dotc, results, n * value.conj() * other)?;
        }
    }
    Ok(())
}

pub fn long_norms<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, size) = (t.q, term::<T>().norm());
    let len = if t.effort == Effort::Full { 50_000_000 } else { 1_000_002 };
    let all = Vector::full(q, len, T::narrow(term::<T>()))?;
    for [rows, cols] in [[len, 1], [1, len], [len / 2, 2], [2, len / 2]] {
        for a in [MatRef::col_major(&all, rows, cols)?, MatRef::row_major(&all, rows, cols)?] {
            let counts = [rows as f64, cols as f64, (len as f64).sqrt()];
            for (norm, count) in
                [Norm::One, Norm::Infinity, Norm::Frobenius].into_iter().zip(counts)
            {
                let (what, got) = (format!("{norm:?} of {rows}×{cols}"), linalg::norm(q, norm, a)?);
                within(&what, got.widen(), (count * size).into(), 2.0 * T::EPSILON)?;
            }
        }
    }
    Ok(())
}

/// `alpha·a·b + beta·c`, which mathmux's kernel has to give within two roundings.
fn long_product<T: Field>(
    t: &Trial<'_>,
    routine: Routine,
    [a, b, c]: [&Grid; 3],
) -> Outcome<Expected> {
    let want = product(ALPHA, a, b, BETA, c);
    let largest = want.grid.values.iter().map(|value| value.norm()).fold(0.0, f64::max);
    Ok(if has_kernel::<T>(t, routine)? { Expected::within(want.grid, 2.0 * largest) } else { want })
}
const ALPHA: c64 = c64::new(0.75, 0.0);
const BETA: c64 = c64::new(-300.0, 0.0);

pub fn long_products<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (alpha, beta) = (T::narrow(ALPHA), T::narrow(BETA));
    for [m, n, k] in [[2, 2, 70_001], [3, 1, 70_001], [5, 67, 16_500], [270, 1, 4200]] {
        let (a, b, c) = (positive::<T>(t, m, k), positive::<T>(t, k, n), t.random::<T>(m, n));
        let operands = || [input::<T>(&a), input::<T>(&b), output::<T>(&c)];
        let want = long_product::<T>(t, Routine::Gemm, [&a, &b, &c])?;
        t.sweep(
            format!("gemm of {m}×{n}×{k}"),
            m * n * k,
            operands(),
            |q, [a, b, c]| blas::gemm(q, alpha, a.mat(), b.mat(), beta, c.mat_mut()),
            |(), [.., c]| want.check::<T>(c),
        )?;
        if n == 1 {
            let want = long_product::<T>(t, Routine::Gemv, [&a, &b, &c])?;
            t.sweep(
                format!("gemv of {m}×{k}"),
                m * k,
                operands(),
                |q, [a, x, y]| blas::gemv(q, alpha, a.mat(), x.vec(), beta, y.vec_mut()),
                |(), [.., y]| want.check::<T>(y),
            )?;
        }
    }
    let (a, c) = (positive::<T>(t, 3, 70_001), t.random::<T>(3, 3).hermitian());
    let want = long_product::<T>(t, Routine::Herk, [&a, &a.h(), &c])?.on_triangle(Uplo::Upper);
    t.sweep(
        "herk of 3×70001".into(),
        a.values.len(),
        [input::<T>(&a), output::<T>(&c.with_unnamed(Uplo::Upper))],
        |q, [a, c]| {
            blas::herk::<T>(q, Uplo::Upper, alpha.real(), a.mat(), beta.real(), c.mat_mut())
        },
        |(), [_, c]| want.check::<T>(c),
    )?;
    if has_kernel::<T>(t, Routine::Gemv)? {
        long_rows::<T>(t)?;
        past_the_last_integer::<T>(t)?;
    }
    Ok(())
}

/// With `--full`, more terms than the 2²⁴ that `f32` can count.
fn past_the_last_integer<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, one, zero, lower) = (t.q, T::one(), T::zero(), Uplo::Lower);
    let k = if t.effort == Effort::Full { 20_000_000 } else { 300_000 };
    for value in [ONE, term::<T>()] {
        let (all, sum) = (vec![T::narrow(value); 2 * k], k as f64 * value * value);
        for a in [MatRef::col_major(&all, 2, k)?, MatRef::row_major(&all, 2, k)?] {
            let mut results = [[zero; 4]; 5];
            let [gemv, gemm, gemmt, syrk, herk] = &mut results;
            blas::gemv(q, one, a, &all[..k], zero, &mut gemv[..2])?;
            blas::gemm(q, one, a, a.t(), zero, MatMut::col_major(gemm, 2, 2)?)?;
            blas::gemmt(q, lower, one, a, a.t(), zero, MatMut::col_major(gemmt, 2, 2)?)?;
            blas::syrk(q, lower, one, a, zero, MatMut::col_major(syrk, 2, 2)?)?;
            blas::herk(q, lower, one.real(), a, zero.real(), MatMut::col_major(herk, 2, 2)?)?;
            let names = ["gemv", "gemm", "gemmt", "syrk", "herk"];
            for (name, result) in names.into_iter().zip(results) {
                let want = if name == "herk" { sum.norm().into() } else { sum };
                within(name, result[1].widen(), want, 2.0 * T::EPSILON)?;
            }
        }
    }
    Ok(())
}

/// Band, Hermitian and triangular matrices with rows of over 4096 elements, all in one array.
fn long_rows<T: Field>(t: &mut Trial<'_>) -> Outcome {
    const N: usize = 4200;
    let (q, one, zero) = (t.q, T::one(), T::zero());
    let samples = positive::<T>(t, 1009, 1).scaled(2_f64.powi(-13).into());
    let element =
        |at: usize| if at.is_multiple_of(N + 1) { ONE * 1.25 } else { samples.values[at % 1009] };
    let data: Vec<T> = (0..N * N).map(|at| T::narrow(element(at))).collect();
    let x: Vec<T> = positive::<T>(t, N, 1).values.into_iter().map(T::narrow).collect();
    // Checks that `a·x = y`, in some rows of each strip.
    let check = |name: &str, a: &dyn Fn(usize, usize) -> c64, x: &[T], y: &[T]| {
        (0..N).step_by(31).chain([4095, 4096, N - 1]).try_for_each(|i| {
            let want = (0..N).map(|j| a(i, j) * x[j].widen()).sum();
            within(&format!("row {i} of {name}"), y[i].widen(), want, 4.0 * T::EPSILON)
        })
    };
    let (full, mut y) = (MatRef::col_major(&data, N, N)?, vec![zero; N]);

    let (lower, upper) = (100, 4050);
    blas::gbmv(
        q,
        one,
        BandRef::col_major(&data[..(lower + upper + 1) * N], N, N, lower, upper)?,
        &x,
        zero,
        &mut y,
    )?;
    let band = |i: usize, j: usize| match i <= j + lower && j <= i + upper {
        true => element(upper + i - j + j * (lower + upper + 1)),
        false => ZERO,
    };
    check("gbmv", &band, &x, &y)?;

    blas::hpmv(
        q,
        one,
        PackedRef::col_major(&data[..N * (N + 1) / 2], N, Uplo::Upper)?,
        &x,
        zero,
        &mut y,
    )?;
    let packed = |i: usize, j: usize| element(i.min(j) + i.max(j) * (i.max(j) + 1) / 2);
    let mirrored = |stored: c64, is_stored: bool, is_diagonal: bool| match is_stored {
        _ if is_diagonal => stored.re.into(),
        true => stored,
        false => stored.conj(),
    };
    check("hpmv", &|i, j| mirrored(packed(i, j), i < j, i == j), &x, &y)?;

    for (uplo, diag) in [(Uplo::Lower, Diag::NonUnit), (Uplo::Upper, Diag::Unit)] {
        let is_stored = |i, j| crate::grid::in_triangle(uplo, i, j);
        let stored = |i, j| element(if is_stored(i, j) { i + j * N } else { j + i * N });
        blas::hemv(q, uplo, one, full, &x, zero, &mut y)?;
        check("hemv", &|i, j| mirrored(stored(i, j), is_stored(i, j), i == j), &x, &y)?;
        let triangle = |i, j| match is_stored(i, j) {
            true if i == j && diag == Diag::Unit => ONE,
            true => stored(i, j),
            false => ZERO,
        };
        y.copy_from_slice(&x);
        blas::trmv(q, uplo, diag, full, &mut y)?;
        check("trmv", &triangle, &x, &y)?;
        y.copy_from_slice(&x);
        blas::trsv(q, uplo, diag, full, &mut y)?;
        check("trsv", &triangle, &y, &x)?;
    }
    Ok(())
}

/// Products that `native` shares among its threads in strips. It gives the same bits with one.
pub fn skinny_products<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (one, zero) = (T::one(), T::zero());
    for [m, n, k] in [[4, 4, 70_000], [5003, 3, 80], [3, 5003, 80], [73, 50, 600], [2017, 1, 600]] {
        let (a, b) = (t.random::<T>(m, k), t.random::<T>(k, n));
        let want = times(&a, &b);
        t.sweep(
            format!("{m}×{n}×{k}"),
            m * n * k,
            [input::<T>(&a), input::<T>(&b), output::<T>(&Grid::full(m, n, POISON))],
            |q, [a, b, c]| blas::gemm(q, one, a.mat(), b.mat(), zero, c.mat_mut()),
            |(), [.., c]| want.check::<T>(c),
        )?;
        if has_kernel::<T>(t, Routine::Gemm)? {
            let [a, b] =
                [a, b].map(|grid| grid.values.into_iter().map(T::narrow).collect::<Vec<_>>());
            let (b, alone) = (MatRef::col_major(&b, k, n)?, t.sibling()?);
            alone.set_threads(1)?;
            for a in [MatRef::col_major(&a, m, k)?, MatRef::row_major(&a, m, k)?] {
                let by = |q| {
                    let mut c = Matrix::zeros(q, m, n)?;
                    blas::gemm(q, one, a, b, zero, &mut c).and_then(|()| c.to_vec())
                };
                require!(by(t.q)? == by(&alone)?, "one thread gives other bits for {m}×{n}×{k}");
            }
        }
    }
    Ok(())
}

/// `geqrf`, `unmqr` and `gesvd` keep the columns' inner products, however long those are.
pub fn long_columns<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, is_ours) = (t.q, has_kernel::<T>(t, Routine::Geqrf)?);
    let long = if t.effort == Effort::Full { 10_000_000 } else { 200_003 };
    // A vendor's sums are its own affair: it gets short columns, and the bound for any order.
    let m = if is_ours { long } else { 503 };
    let tolerance = if is_ours { 8.0 } else { m as f64 } * T::EPSILON;
    for n in [2, 6] {
        t.context = format!("\n  in {m}×{n}");
        let element = |i: usize, j: usize| T::narrow(term::<T>() * (20 + i % (1 + 17 * j)) as f64);
        let inner = |j: usize, l: usize| -> c64 {
            (0..m).map(|i| element(i, j).widen().conj() * element(i, l).widen()).sum()
        };
        let a = Matrix::from_fn(q, m, n, element)?;
        let (mut factors, mut turned) = (a.try_clone()?, a.try_clone()?);
        let mut tau = Vector::zeros(q, n)?;
        lapack::geqrf(q, &mut factors, &mut tau)?;
        lapack::unmqr(q, Side::Left, Transform::Adjoint, &factors, &tau, &mut turned)?;
        for (name, result) in [("geqrf", &factors), ("unmqr", &turned)] {
            let top = Matrix::from_view(q, result.block(0..n, 0..n)?)?.to_vec()?;
            let r = Grid::from_fn(n, n, |i, j| top[i + j * n].widen());
            let r = r.triangle(Uplo::Upper, Diag::NonUnit);
            let gram = r.h().times(&r);
            for (j, l) in [(0, 0), (0, n - 1), (n - 1, n - 1)] {
                within(&format!("RᴴR by {name}"), gram[(j, l)], inner(j, l), tolerance)?;
            }
        }
        let values = linalg::svdvals(q, &a)?.to_vec()?;
        let squares = values.into_iter().map(|value| value.widen().powi(2)).sum();
        within("Σσ²", squares, (0..n).map(|j| inner(j, j)).sum(), 2.0 * tolerance)?;
    }
    // Enough rows for `native` to reduce the matrix to a triangle first.
    let (m, n) = (1030, 3);
    let a = t.random::<T>(m, n);
    for cols in [n, m] {
        let mut given = Matrix::from_fn(q, m, n, |i, j| T::narrow(a[(i, j)]))?;
        let (mut u, mut vh) = (Matrix::zeros(q, m, cols)?, Matrix::zeros(q, n, n)?);
        let mut s = Vector::zeros(q, n)?;
        lapack::gesvd(q, &mut given, &mut s, &mut u, &mut vh)?;
        let (u, s, vh) = (u.to_vec()?, s.to_vec()?, vh.to_vec()?);
        let u = Grid::from_fn(m, cols, |i, j| u[i + j * m].widen());
        let right =
            Grid::from_fn(
                cols,
                n,
                |i, j| if i < n { s[i].widen() * vh[i + j * n].widen() } else { ZERO },
            );
        let slack = (m as f64).sqrt() * 8.0;
        Expected::within(a.clone(), slack).check::<T>(&u.times(&right))?;
        let last = Grid::from_fn(cols, 1, |i, _| f64::from(i + 1 == cols).into());
        Expected::within(last.clone(), slack).check::<T>(&u.h().times(&u.times(&last)))?;
    }
    Ok(())
}
