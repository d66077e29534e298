//! Inverses, drivers, and triangular and indefinite systems.

use super::matrices::*;
use crate::cases::prelude::*;
use crate::stored::Stored;
use mathmux::lapack::{self, BlockPivots};
use mathmux::{Matrix, Queue};

fn is_singular_at(outcome: Option<ErrorKind>, at: usize) -> Outcome {
    require!(
        matches!(outcome, Some(ErrorKind::Singular { index, .. }) if index == at),
        "a zero at {at} gives {outcome:?}"
    );
    Ok(())
}

/// The identity of order 3, with a zero in the middle.
fn gapped<T: Field>(q: &Queue) -> mathmux::Result<Matrix<T>> {
    upload(q, &diagonal(3, 3, &Grid::column(&[1.0, 0.0, 1.0])))
}

fn regular<T: Field>(t: &mut Trial<'_>, family: Family) -> Vec<Problem> {
    problems::<T>(t, family).into_iter().filter(|problem| !problem.is_singular()).collect()
}

pub fn getri<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for p in regular::<T>(t, Family::Square) {
        let call = |q: &Queue, [a]: &mut [Stored; 1]| {
            let pivots = lapack::getrf::<T>(q, a.mat_mut())?;
            lapack::getri::<T>(q, a.mat_mut(), &pivots)
        };
        t.sweep(p.label.clone(), p.work, [output::<T>(&p.given())], call, |(), [x]| {
            inverts::<T>(&p.a, &x.scaled(p.scale.into()))
        })?;
    }
    let mut a = gapped::<T>(t.q)?;
    let pivots = lapack::getrf(t.q, &mut a)?;
    is_singular_at(kind(lapack::getri(t.q, &mut a, &pivots)), 1)
}

pub fn potri<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (p, uplo) in with_triangles(&problems::<T>(t, Family::Definite)) {
        t.sweep(
            format!("{}, {uplo:?}", p.label),
            p.work,
            [output::<T>(&p.given().with_unnamed(uplo))],
            |q, [a]| {
                lapack::potrf::<T>(q, uplo, a.mat_mut())
                    .and_then(|()| lapack::potri::<T>(q, uplo, a.mat_mut()))
            },
            |(), [x]| {
                keeps_other_triangle(uplo, x)
                    .and_then(|()| inverts::<T>(&p.a, &mirrored(uplo, x).scaled(p.scale.into())))
            },
        )?;
    }
    // A library's workspace may still hold what the call before left there.
    let mut stale = Matrix::full(t.q, 40, 40, T::narrow(POISON))?;
    require!(lapack::potrf(t.q, Uplo::Lower, &mut stale).is_err(), "NaN has a factor");
    let mut s = upload::<T>(t.q, &Grid::of(&[[4.0, 2.0], [2.0, 3.0]]))?;
    lapack::potrf(t.q, Uplo::Lower, &mut s)?;
    lapack::potri(t.q, Uplo::Lower, &mut s)?;
    let want = Grid::of(&[[0.375, -0.25], [-0.25, 0.5]]);
    matches::<T>("the inverse", &mirrored(Uplo::Lower, &download(t.q, &s)?), &want)?;
    is_singular_at(kind(lapack::potri(t.q, Uplo::Upper, &mut gapped::<T>(t.q)?)), 1)
}

pub fn gesv<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for p in regular::<T>(t, Family::Square) {
        let b = t.random::<T>(p.a.rows, 3);
        t.sweep(
            p.label.clone(),
            p.work,
            [output::<T>(&p.given()), output::<T>(&b.scaled(p.scale.into()))],
            |q, [a, b]| lapack::gesv::<T>(q, a.mat_mut(), b.mat_mut()),
            |_, [_, x]| solves::<T>(&p.a, x, &b),
        )?;
    }
    let (a, b) = (t.random::<T>(9, 9), t.random::<T>(9, 2));
    let mut lu = upload::<T>(t.q, &a)?;
    let pivots = lapack::getrf(t.q, &mut lu)?;
    for (transform, a) in transforms(&a) {
        let mut x = upload::<T>(t.q, &b)?;
        lapack::getrs_transformed(t.q, transform, &lu, &pivots, &mut x)?;
        solves::<T>(&a, &download(t.q, &x)?, &b)?;
    }
    let mut b = [T::one(); 3];
    is_singular_at(kind(lapack::gesv(t.q, &mut gapped::<T>(t.q)?, &mut b)), 1)?;
    require!(b == [T::one(); 3], "a refused call wrote its output");
    Ok(())
}

pub(super) fn transforms(a: &Grid) -> [(blas::Transform, Grid); 4] {
    use blas::Transform::*;
    [(Identity, a.clone()), (Adjoint, a.h()), (Transpose, a.t()), (Conjugate, a.conj())]
}

pub fn posv<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (p, uplo) in with_triangles(&problems::<T>(t, Family::Definite)) {
        let b = t.random::<T>(p.a.rows, 3);
        t.sweep(
            format!("{}, {uplo:?}", p.label),
            p.work,
            [output::<T>(&p.given().with_unnamed(uplo)), output::<T>(&b.scaled(p.scale.into()))],
            |q, [a, b]| lapack::posv::<T>(q, uplo, a.mat_mut(), b.mat_mut()),
            |(), [factor, x]| {
                keeps_other_triangle(uplo, factor).and_then(|()| solves::<T>(&p.a, x, &b))
            },
        )?;
    }
    let outcome = kind(lapack::posv(t.q, Uplo::Lower, &mut gapped::<T>(t.q)?, &mut [T::one(); 3]));
    require!(
        matches!(outcome, Some(ErrorKind::NotPositiveDefinite { index: 1, .. })),
        "{outcome:?}"
    );
    Ok(())
}

fn triangles<T: Field>(t: &mut Trial<'_>) -> Vec<(Grid, Uplo, Diag, String)> {
    let all = cross(t.orders(), cross(UPLOS, [Diag::NonUnit, Diag::Unit]));
    let each = |(n, (uplo, diag))| {
        (t.random::<T>(n, n).dominant::<T>(), uplo, diag, format!("n = {n}, {uplo:?}, {diag:?}"))
    };
    all.into_iter().map(each).collect()
}

pub fn trtrs<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (a, uplo, diag, label) in triangles::<T>(t) {
        let b = t.random::<T>(a.rows, 2);
        t.sweep(
            label,
            a.rows.pow(3),
            [input::<T>(&a.stored_triangle(uplo, diag)), output::<T>(&b)],
            |q, [a, b]| lapack::trtrs::<T>(q, uplo, diag, a.mat(), b.mat_mut()),
            |(), [_, x]| solves::<T>(&a.triangle(uplo, diag), x, &b),
        )?;
    }
    is_singular_at(
        kind(lapack::trtrs(
            t.q,
            Uplo::Lower,
            Diag::NonUnit,
            &gapped::<T>(t.q)?,
            &mut [T::one(); 3],
        )),
        1,
    )
}

pub fn trtri<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (a, uplo, diag, label) in triangles::<T>(t) {
        t.sweep(
            label,
            if a.rows > 100 { crate::trial::ONCE } else { a.rows.pow(3) },
            [output::<T>(&a.with_unnamed(uplo))],
            |q, [a]| lapack::trtri::<T>(q, uplo, diag, a.mat_mut()),
            |(), [x]| {
                keeps_other_triangle(uplo, x)?;
                require!(
                    diag == Diag::NonUnit || (0..a.rows).all(|i| x[(i, i)] == a[(i, i)]),
                    "a unit diagonal was written"
                );
                inverts::<T>(&a.triangle(uplo, diag), &x.triangle(uplo, diag))
            },
        )?;
    }
    is_singular_at(kind(lapack::trtri(t.q, Uplo::Lower, Diag::NonUnit, &mut gapped::<T>(t.q)?)), 1)
}

/// The matrix that factors in LAPACK's format stand for, built up from the last step to the first.
fn rebuilt(is_hermitian: bool, uplo: Uplo, factors: &Grid, pivots: &BlockPivots) -> Grid {
    let mirror = |grid: &Grid| if is_hermitian { grid.h() } else { grid.t() };
    let (n, other) = (factors.rows, mirror(factors));
    let mut a = Grid::full(n, n, ZERO);
    for block in pivots.blocks().iter().rev() {
        let (first, width, (x, y)) = (block.rows.start, block.rows.len(), block.exchanged);
        let stored = |i, j| {
            if crate::grid::in_triangle(uplo, i, j) { factors[(i, j)] } else { other[(i, j)] }
        };
        let d = Grid::from_fn(width, width, |i, j| stored(first + i, first + j));
        let l = Grid::from_fn(n, width, |i, j| match i {
            _ if block.rows.contains(&i) => f64::from(i == first + j).into(),
            _ if (i > first) == (uplo == Uplo::Lower) => factors[(i, first + j)],
            _ => ZERO,
        });
        let (sum, swap) = (l.times(&d).times(&mirror(&l)), |i| {
            if i == x {
                y
            } else if i == y {
                x
            } else {
                i
            }
        });
        a = a.map(|i, j, _| a[(swap(i), swap(j))] + sum[(swap(i), swap(j))]);
    }
    a
}

fn indefinite<T: Field>(t: &mut Trial<'_>, is_hermitian: bool, also_solves: bool) -> Outcome {
    let factor = |q: &Queue, uplo, a: mathmux::MatMut<'_, T>| {
        if is_hermitian { lapack::hetrf(q, uplo, a) } else { lapack::sytrf(q, uplo, a) }
    };
    let solve = |q: &Queue,
                 uplo,
                 a: mathmux::MatRef<'_, T>,
                 pivots: &BlockPivots,
                 b: mathmux::MatMut<'_, T>| {
        if is_hermitian {
            lapack::hetrs(q, uplo, a, pivots, b)
        } else {
            lapack::sytrs(q, uplo, a, pivots, b)
        }
    };
    let mut all = problems::<T>(t, Family::Hermitian);
    // With nothing on the diagonal, the first pivot has to be a block.
    for n in [2, 7, 101] {
        let full = problem::<T>(t, Family::Hermitian, [n, n], Kind::Random);
        all.push(Problem {
            a: full.a.map(|i, j, value| if i == j { ZERO } else { value }),
            ..full
        });
    }
    all.retain(|p| !(also_solves && p.is_singular()));
    all.iter_mut().filter(|_| !is_hermitian).for_each(|p| p.a = p.a.symmetric());
    for (p, uplo) in with_triangles(&all) {
        let (label, given) = (format!("{}, {uplo:?}", p.label), p.given().with_unnamed(uplo));
        if also_solves {
            let (b, mut factors) = (t.random::<T>(p.a.rows, 3), upload::<T>(t.q, &given)?);
            let pivots = factor(t.q, uplo, (&mut factors).into())?;
            let factors = download(t.q, &factors)?.stored_triangle(uplo, Diag::NonUnit);
            let operands = [input::<T>(&factors), output::<T>(&b.scaled(p.scale.into()))];
            t.sweep(
                label,
                p.work,
                operands,
                |q, [a, b]| solve(q, uplo, a.mat(), &pivots, b.mat_mut()),
                |(), [_, x]| solves::<T>(&p.a, x, &b),
            )?;
            continue;
        }
        let given = if is_hermitian { given.with_stray_diagonal::<T>() } else { given };
        t.sweep(
            label,
            p.work,
            [output::<T>(&given)],
            |q, [a]| factor(q, uplo, a.mat_mut()),
            |pivots, [factors]| {
                keeps_other_triangle(uplo, factors)?;
                require!(
                    p.kind != Kind::Zero || pivots.first_zero().is_some(),
                    "a zero matrix has no zero pivot"
                );
                let factors =
                    factors.map(
                        |i, j, value| if is_hermitian && i == j { value.re.into() } else { value },
                    );
                matches::<T>(
                    "the product",
                    &p.unscaled(&rebuilt(is_hermitian, uplo, &factors, &pivots)),
                    &p.a,
                )
            },
        )?;
    }
    let (mut a, mut b) = (gapped::<T>(t.q)?, [T::one(); 3]);
    let pivots = factor(t.q, Uplo::Lower, (&mut a).into())?;
    is_singular_at(kind(solve(t.q, Uplo::Lower, (&a).into(), &pivots, (&mut b).into())), 1)?;
    let outcome = kind(solve(t.q, Uplo::Upper, (&a).into(), &pivots, (&mut b).into()));
    require!(
        outcome == Some(ErrorKind::InvalidArgument),
        "the other triangle's pivots give {outcome:?}"
    );
    Ok(())
}

pub fn sytrf<T: Field>(t: &mut Trial<'_>) -> Outcome {
    indefinite::<T>(t, false, false)
}

pub fn sytrs<T: Field>(t: &mut Trial<'_>) -> Outcome {
    indefinite::<T>(t, false, true)
}

pub fn hetrf<T: Field>(t: &mut Trial<'_>) -> Outcome {
    indefinite::<T>(t, true, false)
}

pub fn hetrs<T: Field>(t: &mut Trial<'_>) -> Outcome {
    indefinite::<T>(t, true, true)
}
