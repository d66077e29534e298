//! Eigenvalues and singular values.

use super::matrices::*;
use crate::cases::prelude::*;
use mathmux::lapack::{self, EigenOptions, Pencil};
use num_complex::Complex;

pub(super) fn check_pairs<T: Field>(a: &Grid, values: &Grid, vectors: &Grid) -> Outcome {
    require!(values.values.is_sorted_by_key(|value| value.re), "the values do not ascend");
    orthonormal::<T>("the vectors", vectors)?;
    close::<T>(
        "A·X",
        &a.times(vectors),
        &vectors.times(&diagonal(values.rows, values.rows, values)),
        a.rows,
        a.norm(),
    )
}

pub fn heevd<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (p, uplo) in with_triangles(&problems::<T>(t, Family::Hermitian)) {
        let (n, given) =
            (p.a.rows, p.given().stored_triangle(uplo, Diag::NonUnit).with_stray_diagonal::<T>());
        // The first run's values are proven by its vectors, and hold the others to their places.
        let all = std::cell::OnceCell::new();
        for (turn, range) in
            [0..n, 0..n, n / 3..n / 3 + n / 9, n / 2..n, n / 4..n / 2].into_iter().enumerate()
        {
            let (has_vectors, options) = (turn % 3 != 1, EigenOptions::new().range(range.clone()));
            let options = if has_vectors { options } else { options.values_only() };
            t.sweep(
                format!("{}, {uplo:?}, {options:?}", p.label),
                if turn == 0 || n < 6 { p.work } else { crate::trial::ONCE },
                [output::<T>(&given), output::<T::Real>(&blank(range.len(), 1))],
                |q, [a, values]| {
                    lapack::heevd::<T>(q, uplo, a.mat_mut(), values.vec_mut(), &options)
                },
                |(), [a, values]| {
                    let values = p.unscaled(values);
                    let want =
                        Grid::column(&all.get_or_init(|| values.clone()).values[range.clone()]);
                    close::<T>("the values", &values, &want, n, p.a.norm())?;
                    match has_vectors {
                        true => check_pairs::<T>(&p.a, &values, &a.corner(n, range.len())),
                        false => Expected::exactly(given.clone()).check::<T>(a),
                    }
                },
            )?;
        }
    }
    let (mut a, options) = (upload::<T>(t.q, &identity(3))?, EigenOptions::new().range(2..4));
    let outcome = kind(lapack::heevd(t.q, Uplo::Lower, &mut a, &mut zeros(t.q, 2)?, &options));
    require!(outcome == Some(ErrorKind::Shape), "a range past the end gives {outcome:?}");
    Ok(())
}

pub(super) fn check_generalized<T: Field>(
    pencil: Pencil,
    [a, b]: [&Grid; 2],
    values: &Grid,
    x: &Grid,
) -> Outcome {
    let stretched = x.times(&diagonal(values.rows, values.rows, values));
    let (left, right) = match pencil {
        Pencil::Quotient => (a.times(x), b.times(&stretched)),
        Pencil::Product => (a.times(&b.times(x)), stretched),
        _ => (b.times(&a.times(x)), stretched),
    };
    require!(values.values.is_sorted_by_key(|value| value.re), "the values do not ascend");
    // `b` is near three times the identity.
    close::<T>("the left side", &left, &right, a.rows, 10.0 * a.norm())?;
    match pencil {
        // This is Xᴴ·B⁻¹·X = I, times the values.
        Pencil::ReversedProduct => close::<T>(
            "Xᴴ·A·X",
            &x.h().times(&a.times(x)),
            &diagonal(x.cols, x.cols, values),
            a.rows,
            10.0 * a.norm(),
        ),
        _ => close::<T>(
            "Xᴴ·B·X",
            &x.h().times(&b.times(x)),
            &identity(x.cols),
            a.rows,
            (x.cols as f64).sqrt(),
        ),
    }
}

pub fn hegvd<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let all = problems::<T>(t, Family::Hermitian);
    for (at, (p, uplo)) in with_triangles(&all).enumerate() {
        let (n, pencil) =
            (p.a.rows, [Pencil::Quotient, Pencil::Product, Pencil::ReversedProduct][at % 3]);
        let (b, count) = (
            t.random::<T>(n, n).dominant::<T>().hermitian(),
            if at % 4 == 3 { n.div_ceil(10) } else { n },
        );
        let options = EigenOptions::new().range(0..count);
        t.sweep(
            format!("{}, {uplo:?}, {pencil:?}, {options:?}", p.label),
            p.work,
            [
                output::<T>(&p.given().stored_triangle(uplo, Diag::NonUnit)),
                output::<T>(&b.with_unnamed(uplo)),
                output::<T::Real>(&blank(count, 1)),
            ],
            |q, [a, b, values]| {
                lapack::hegvd::<T>(
                    q,
                    pencil,
                    uplo,
                    a.mat_mut(),
                    b.mat_mut(),
                    values.vec_mut(),
                    &options,
                )
            },
            |(), [x, factor, values]| {
                keeps_other_triangle(uplo, factor)?;
                check_generalized::<T>(pencil, [&p.a, &b], &p.unscaled(values), &x.corner(n, count))
            },
        )?;
    }
    let [mut a, mut b] =
        [upload::<T>(t.q, &identity(2))?, upload::<T>(t.q, &Grid::of(&[[1.0, 2.0], [2.0, 1.0]]))?];
    let outcome = kind(lapack::hegvd(
        t.q,
        Pencil::Quotient,
        Uplo::Lower,
        &mut a,
        &mut b,
        &mut zeros(t.q, 2)?,
        &EigenOptions::new(),
    ));
    require!(
        matches!(outcome, Some(ErrorKind::NotPositiveDefinite { index: 1, .. })),
        "an indefinite B gives {outcome:?}"
    );
    Ok(())
}

/// LAPACK's bidiagonal iteration drops elements of up to this many epsilons by design: see `TOLMUL`
/// in `dbdsqr`.
const DEFLATION: usize = 50;

pub(super) fn check_svd<T: Field>(a: &Grid, [u, s, vh]: [&Grid; 3]) -> Outcome {
    require!(
        s.values.is_sorted_by_key(|value| -value.re)
            && s.values.iter().all(|value| value.re >= 0.0),
        "the values do not descend to zero"
    );
    orthonormal::<T>("U", u).and(orthonormal::<T>("V", &vh.h()))?;
    let product = u.times(&diagonal(u.cols, vh.rows, s)).times(vh);
    close::<T>("U·S·Vᴴ", &product, a, a.rows.max(a.cols) + DEFLATION / 2, a.norm())
}

pub fn gesvd<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for p in problems::<T>(t, Family::Rectangular) {
        let (m, n, k) = (p.a.rows, p.a.cols, p.a.rows.min(p.a.cols));
        let (a, s, proven) =
            (output::<T>(&p.given()), output::<T::Real>(&blank(k, 1)), std::cell::OnceCell::new());
        for (left, right) in [(k, k), (m, n)] {
            t.sweep(
                format!("{}, with {left} left and {right} right vectors", p.label),
                p.work,
                [a.clone(), s.clone(), output::<T>(&blank(m, left)), output::<T>(&blank(right, n))],
                |q, [a, s, u, vh]| {
                    lapack::gesvd::<T>(q, a.mat_mut(), s.vec_mut(), u.mat_mut(), vh.mat_mut())
                },
                |(), [_, s, u, vh]| {
                    proven.get_or_init(|| p.unscaled(s));
                    check_svd::<T>(&p.a, [u, &p.unscaled(s), vh])
                },
            )?;
        }
        t.sweep(
            format!("{}, values only", p.label),
            p.work,
            [a, s],
            |q, [a, s]| lapack::gesvd_values::<T>(q, a.mat_mut(), s.vec_mut()),
            |(), [_, s]| {
                close::<T>(
                    "the values",
                    &p.unscaled(s),
                    proven.get().expect("it has run"),
                    m.max(n),
                    p.a.norm(),
                )
            },
        )?;
    }
    Ok(())
}

pub(super) fn check_eig<T: Field>(a: &Grid, values: &Grid, vectors: &Grid) -> Outcome {
    let n = a.rows;
    let lengths =
        Grid::from_fn(n, 1, |j, _| Grid::column(&vectors.values[j * n..][..n]).norm().into());
    matches::<T>("the vectors' lengths", &lengths, &Grid::full(n, 1, ONE))?;
    let trace = |values: &mut dyn Iterator<Item = c64>| Grid::column(&[values.sum::<c64>()]);
    close::<T>(
        "the trace",
        &trace(&mut values.values.iter().copied()),
        &trace(&mut (0..n).map(|i| a[(i, i)])),
        n,
        a.norm(),
    )?;
    close::<T>("A·X", &a.times(vectors), &vectors.times(&diagonal(n, n, values)), n, a.norm())
}

pub fn geev<T: Field>(t: &mut Trial<'_>) -> Outcome
where
    Complex<T::Real>: Number,
{
    let mut all = problems::<T>(t, Family::Square);
    let jordan = Grid::from_fn(30, 30, |i, j| f64::from(i == j || i + 1 == j).into());
    let cycle = Grid::from_fn(12, 12, |i, j| f64::from((i + 1) % 12 == j).into());
    for (a, label) in
        [(jordan, "a Jordan block"), (cycle, "a cycle"), (identity(5), "the identity")]
    {
        all.push(Problem {
            a,
            scale: 1.0,
            kind: Kind::Clustered,
            label: label.into(),
            work: crate::trial::ONCE,
        });
    }
    for p in all {
        let n = p.a.rows;
        let (a, values, proven) = (
            output::<T>(&p.given()),
            output::<Complex<T::Real>>(&blank(n, 1)),
            std::cell::OnceCell::new(),
        );
        t.sweep(
            p.label.clone(),
            p.work,
            [a.clone(), values.clone(), output::<Complex<T::Real>>(&blank(n, n))],
            |q, [a, values, vectors]| {
                lapack::geev::<T>(q, a.mat_mut(), values.vec_mut(), vectors.mat_mut())
            },
            |(), [_, values, vectors]| {
                proven.get_or_init(|| p.unscaled(values));
                check_eig::<T>(&p.a, &p.unscaled(values), vectors)
            },
        )?;
        if p.kind == Kind::Random && n < 100 {
            t.sweep(
                format!("{}, values only", p.label),
                p.work,
                [a, values],
                |q, [a, values]| lapack::geev_values::<T>(q, a.mat_mut(), values.vec_mut()),
                |(), [_, values]| {
                    let want = proven.get().expect("it has run");
                    let nearest = |to: c64| {
                        *values
                            .values
                            .iter()
                            .min_by(|x, y| (*x - to).norm().total_cmp(&(*y - to).norm()))
                            .expect("not empty")
                    };
                    close::<T>(
                        "the values",
                        &want.map(|_, _, value| nearest(value)),
                        want,
                        n,
                        10.0 * p.a.norm(),
                    )
                },
            )?;
        }
    }
    Ok(())
}
