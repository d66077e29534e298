//! Cholesky and LU factorizations and their solvers.

use crate::cases::prelude::*;
use crate::grid::in_triangle;
use mathmux::lapack::{self, Pivots};
use mathmux::{MatMut, Matrix, linalg};

const RIGHT_HAND_SIDES: [usize; 3] = [0, 1, 5];

/// The two factors that a stored triangle stands for, multiplied.
pub(super) fn cholesky_product(uplo: Uplo, factor: &Grid) -> Expected {
    let factor = factor.triangle(uplo, Diag::NonUnit);
    if uplo == Uplo::Lower { times(&factor, &factor.h()) } else { times(&factor.h(), &factor) }
}

pub fn potrf<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for uplo in UPLOS {
        let (nan, infinity) = (f64::NAN, f64::INFINITY);
        let mut bad = vec![
            (Grid::of(&[[4.0, 2.0], [2.0, nan]]), 1),
            (Grid::of(&[[1.0, 2.0], [2.0, 1.0]]), 1),
            (Grid::of(&[[4.0, nan], [nan, 3.0]]), 1),
            (Grid::of(&[[infinity, 0.0], [0.0, 1.0]]), 0),
            (Grid::of(&[[0.0]]), 0),
        ];
        for value in [-1.0, nan] {
            let a = t.random::<T>(150, 150).dominant::<T>().hermitian();
            bad.push((
                a.map(|i, j, old| if (i, j) == (101, 101) { value.into() } else { old }),
                101,
            ));
        }
        // The failures come first, so that what they leave in a workspace would show below.
        for (a, at) in bad {
            t.sweep(
                format!("a failure at {at} of {}, {uplo:?}", a.rows),
                a.rows.pow(3),
                [output::<T>(&a.stored_triangle(uplo, Diag::NonUnit))],
                |q, [a]| Ok(kind(lapack::potrf::<T>(q, uplo, a.mat_mut()))),
                |kind, _| {
                    let is_right = matches!(kind, Some(ErrorKind::NotPositiveDefinite { index, .. }) if index == at);
                    require!(is_right, "the outcome is {kind:?}");
                    Ok(())
                },
            )?;
        }
        for n in t.orders() {
            let a = t.random::<T>(n, n).dominant::<T>().hermitian();
            let given = a.with_unnamed(uplo);
            t.sweep(
                format!("n = {n}, {uplo:?}"),
                n.pow(3),
                [output::<T>(&given)],
                |q, [a]| lapack::potrf::<T>(q, uplo, a.mat_mut()),
                |(), [factor]| {
                    let rest =
                        factor.map(
                            |i, j, value| {
                                if in_triangle(uplo, i, j) { given[(i, j)] } else { value }
                            },
                        );
                    require!(rest == given, "the other triangle was written");
                    require!(
                        (0..n).all(|i| factor[(i, i)].re > 0.0 && factor[(i, i)].im == 0.0),
                        "the diagonal is not positive"
                    );
                    cholesky_product(uplo, factor).check::<T>(&a)
                },
            )?;
        }
    }
    Ok(())
}

pub fn potrs<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (uplo, n) in UPLOS
        .into_iter()
        .flat_map(|uplo| t.orders().into_iter().map(move |n| (uplo, n)))
        .collect::<Vec<_>>()
    {
        let factor = t.random::<T>(n, n).dominant::<T>().hermitian();
        let a = cholesky_product(uplo, &factor).grid;
        for columns in RIGHT_HAND_SIDES {
            let b = t.random::<T>(n, columns);
            t.sweep(
                format!("n = {n}, {columns} right-hand sides, {uplo:?}"),
                n * n * columns.max(1),
                [input::<T>(&factor.stored_triangle(uplo, Diag::NonUnit)), output::<T>(&b)],
                |q, [factor, b]| lapack::potrs::<T>(q, uplo, factor.mat(), b.mat_mut()),
                |(), [_, x]| check_solution::<T>(&a, x, &b),
            )?;
        }
    }

    let _ = lapack::getrf(t.q, &mut Matrix::full(t.q, 40, 40, T::narrow(POISON))?);
    let s = Grid::of(&[[4.0, 2.0], [2.0, 3.0]]);
    let inverse = Expected::within(Grid::of(&[[0.375, -0.25], [-0.25, 0.5]]), 4.0);
    t.sweep(
        "an inverse after a factorization of NaN".into(),
        8,
        [output::<T>(&s), output::<T>(&Grid::of(&[[1.0, 0.0], [0.0, 1.0]]))],
        |q, [a, b]| {
            lapack::potrf::<T>(q, Uplo::Lower, a.mat_mut())?;
            lapack::potrs::<T>(q, Uplo::Lower, a.mat(), b.mat_mut())
        },
        |(), [_, x]| inverse.check::<T>(x),
    )
}

/// The rows of `a` in the order that these exchanges leave them.
fn exchanged(a: &Grid, swaps: impl Iterator<Item = usize>) -> Grid {
    let mut order: Vec<usize> = (0..a.rows).collect();
    swaps.enumerate().for_each(|(i, row)| order.swap(i, row));
    a.map(|i, j, _| a[(order[i], j)])
}

fn lu_factors(lu: &Grid) -> (Grid, Grid) {
    let steps = lu.rows.min(lu.cols);
    let lower = lu.corner(lu.rows, steps).triangle(Uplo::Lower, Diag::Unit);
    (lower, lu.corner(steps, lu.cols).triangle(Uplo::Upper, Diag::NonUnit))
}

/// Checks that the factors and their exchanges multiply to `a`.
pub(super) fn check_lu<T: Field>(a: &Grid, lu: &Grid, pivots: &Pivots) -> Outcome {
    let (lower, upper) = lu_factors(lu);
    // Pivots are chosen by |re| + |im|, which is within √2 of the modulus.
    require!(lower.values.iter().all(|value| value.norm() < 1.415), "a pivot was not the largest");
    times(&lower, &upper).check::<T>(&exchanged(a, pivots.swaps()))
}

pub fn getrf<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for n in [8, 130] {
        t.sweep(
            format!("all NaN, n = {n}"),
            n * n * n,
            [output::<T>(&Grid::full(n, n, POISON))],
            |q, [a]| Ok(lapack::getrf::<T>(q, a.mat_mut()).ok()),
            |pivots, _| {
                let is_valid = |pivots: Pivots| {
                    pivots.swaps().enumerate().all(|(i, row)| (i..n).contains(&row))
                };
                require!(pivots.is_none_or(is_valid), "a pivot is out of range");
                Ok(())
            },
        )?;
    }
    let shapes = t.shapes().into_iter().chain(t.orders().into_iter().map(|n| [n, n]));
    let singular = [([1, 1], Some(0)), ([6, 6], Some(2)), ([140, 140], Some(77))];
    for ([m, n], zero) in shapes.map(|shape| (shape, None)).chain(singular) {
        let a = t.random::<T>(m, n).map(|_, j, value| if Some(j) == zero { ZERO } else { value });
        t.sweep(
            format!("{m}×{n}, zero column {zero:?}"),
            m * n * n,
            [output::<T>(&a)],
            |q, [a]| lapack::getrf::<T>(q, a.mat_mut()),
            |pivots, [lu]| {
                require!(
                    pivots.swaps().len() == m.min(n),
                    "there are {} pivots",
                    pivots.swaps().len()
                );
                require!(
                    pivots.first_zero() == zero,
                    "the first zero is {:?}",
                    pivots.first_zero()
                );
                check_lu::<T>(&a, lu, &pivots)
            },
        )?;
    }
    Ok(())
}

pub fn getrs<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for n in t.orders() {
        // Factors that no backend made show that the format is LAPACK's.
        let lu = t.random::<T>(n, n).dominant::<T>();
        let swaps: Vec<usize> = (0..n).map(|i| i + (7 * i + 3) % (n - i)).collect();
        let (pivots, (lower, upper)) = (Pivots::from_swaps(&swaps)?, lu_factors(&lu));
        let a = times(&lower, &upper).grid;
        for columns in RIGHT_HAND_SIDES {
            let b = t.random::<T>(n, columns);
            let b_exchanged = exchanged(&b, swaps.iter().copied());
            t.sweep(
                format!("n = {n}, {columns} right-hand sides"),
                n * n * columns.max(1),
                [input::<T>(&lu), output::<T>(&b)],
                |q, [lu, b]| lapack::getrs::<T>(q, lu.mat(), &pivots, b.mat_mut()),
                |(), [_, x]| check_solution::<T>(&a, x, &b_exchanged),
            )?;
        }
    }

    require!(
        kind(Pivots::from_swaps(&[0, 1, 9])) == Some(ErrorKind::InvalidArgument),
        "a wild pivot is taken"
    );
    let mut a =
        Matrix::from_fn(t.q, 3, 3, |i, j| if i == j && i != 1 { T::one() } else { T::zero() })?;
    let mut b = [T::one(); 3];
    for pivots in [lapack::getrf(t.q, &mut a)?, Pivots::from_swaps(&[0, 1, 2])?] {
        let outcome = kind(lapack::getrs(t.q, &a, &pivots, &mut b));
        require!(
            matches!(outcome, Some(ErrorKind::Singular { index: 1, .. })),
            "a singular factor gives {outcome:?}"
        );
    }
    let outcome = kind(lapack::getrs(t.q, &a, &Pivots::from_swaps(&[0, 1])?, &mut b));
    require!(outcome == Some(ErrorKind::Shape), "another matrix's pivots give {outcome:?}");
    require!(b == [T::one(); 3], "a refused call wrote its output");
    Ok(())
}

pub fn solve<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for n in t.orders() {
        for columns in RIGHT_HAND_SIDES {
            let (a, b) = (t.random::<T>(n, n), t.random::<T>(n, columns));
            t.sweep(
                format!("n = {n}, {columns} right-hand sides"),
                n.pow(3),
                [input::<T>(&a), input::<T>(&b)],
                |q, [a, b]| linalg::solve::<T>(q, a.mat(), b.mat())?.to_vec(),
                |x, _| {
                    check_solution::<T>(
                        &a,
                        &Grid::from_fn(n, columns, |i, j| x[i + n * j].widen()),
                        &b,
                    )
                },
            )?;
        }
    }
    let outcome = kind(linalg::solve(t.q, &Matrix::full(t.q, 2, 2, T::one())?, &[T::one(); 2]));
    require!(
        matches!(outcome, Some(ErrorKind::Singular { index: 1, .. })),
        "a singular matrix gives {outcome:?}"
    );
    Ok(())
}

/// A threaded LU on a spawned thread, with Rust's usual stack and with a much smaller one.
pub fn small_stacks<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (n, stack) in [(128, 2 << 20), (300, 512 << 10)] {
        let a = Grid::from_fn(n, n, |i, j| (f64::from(i == j) + 0.001).into());
        let mut lu: Vec<T> = a.values.iter().map(|&value| T::narrow(value)).collect();
        let factor = || lapack::getrf(t.q, MatMut::col_major(&mut lu, n, n)?);
        let pivots = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(stack).spawn_scoped(scope, factor);
            thread.expect("a thread starts").join().expect("it does not panic")
        })?;
        let (lower, upper) = lu_factors(&Grid::from_fn(n, n, |i, j| lu[i + n * j].widen()));
        times(&lower, &upper).check::<T>(&exchanged(&a, pivots.swaps()))?;
    }
    Ok(())
}
