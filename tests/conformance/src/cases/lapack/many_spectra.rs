//! Batches of eigenproblems and SVDs. Each mixes every kind of matrix, and its second is not finite.

use super::many::{fails_second, rectangles, sizes, upload_all};
use super::matrices::*;
use super::spectra::{check_pairs, check_svd};
use crate::cases::prelude::*;
use crate::grid::same;
use mathmux::lapack::{self, EigenOptions};
use mathmux::{Batch, Query, Queue, Route, Routine};
use std::cell::OnceCell;

/// Puts NaN or an infinity at these places of the second matrix.
fn spoiled(mut all: Vec<Grid>, places: [(usize, usize); 2]) -> Vec<Grid> {
    if let Some(a) = all.get_mut(1) {
        let bad = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY][a.rows % 3];
        *a = a.map(|i, j, old| if places.contains(&(i, j)) { bad.into() } else { old });
    }
    all
}

/// Whether an error names the first of these places, going down the columns.
fn names_first(places: [(usize, usize); 2]) -> impl Fn(ErrorKind) -> bool {
    let first = places.into_iter().min_by_key(|&(i, j)| (j, i));
    move |kind| matches!(kind, ErrorKind::NotFinite { row, col, .. } if Some((row, col)) == first)
}

fn blanks<T: Number>(rows: usize, cols: usize, count: usize) -> crate::stored::Operand {
    outputs::<T>(rows, cols, &vec![blank(rows, cols); count])
}

pub fn heevd_batch<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (at, size @ [n, count]) in sizes(t).into_iter().enumerate() {
        let (uplo, range) = (UPLOS[at % 2], if at % 3 == 0 { n / 2..n } else { 0..n });
        let all = mixture::<T>(t, Family::Hermitian, [n, n, count], &EVERY_KIND);
        // One of these comes first down the columns, and the other along the rows.
        let places = [(n.saturating_sub(1), n / 4), (n / 2, n / 2)];
        let places = places.map(|(i, j)| if uplo == Uplo::Lower { (i, j) } else { (j, i) });
        // The imaginary parts of the diagonal do not count, whatever they are.
        let stored = |p: &Problem| {
            let stray = if T::TYPE.is_complex() { [5.0, f64::NAN][at / 2 % 2] } else { 0.0 };
            let triangle = p.given().stored_triangle(uplo, Diag::NonUnit);
            triangle.map(|i, j, value| if i == j { c64::new(value.re, stray) } else { value })
        };
        let given = spoiled(all.iter().map(stored).collect(), places);
        let (options, proven) = (EigenOptions::new().range(range.clone()), OnceCell::new());
        for (has_vectors, options) in [(true, options.clone()), (false, options.values_only())] {
            t.sweep_batches(
                format!("{count} of order {n}, {uplo:?}, {options:?}"),
                n * n * count * 10,
                [outputs::<T>(n, n, &given), blanks::<T::Real>(range.len(), 1, count)],
                |q, [a, w]| {
                    lapack::heevd_batch::<T>(q, uplo, a.batch_mut(), w.batch_mut(), &options)
                },
                |status, [a, w]| {
                    fails_second(&status, size, names_first(places))?;
                    let proven = proven.get_or_init(|| w.to_vec());
                    check_each(&all, &[1], |k, p| {
                        let values = p.unscaled(&w[k]);
                        if has_vectors {
                            return check_pairs::<T>(&p.a, &values, &a[k].corner(n, range.len()));
                        }
                        Expected::exactly(given[k].clone()).check::<T>(&a[k])?;
                        close::<T>("the values", &values, &p.unscaled(&proven[k]), n, p.a.norm())
                    })
                },
            )?;
        }
    }
    Ok(())
}

pub fn gesvd_batch<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for shape @ [m, n, count] in rectangles(t) {
        let (all, k) = (mixture::<T>(t, Family::Rectangular, shape, &EVERY_KIND), m.min(n));
        let places = [(m.saturating_sub(1), n / 4), (m / 4, n.saturating_sub(1))];
        let a = outputs::<T>(m, n, &spoiled(all.iter().map(Problem::given).collect(), places));
        let (s, proven) = (blanks::<T::Real>(k, 1, count), OnceCell::new());
        let work = m * n * count * 40;
        let check_status = |status| fails_second(&status, [k, count], names_first(places));
        for (left, right) in [(k, k)].into_iter().chain((m != n).then_some((m, n))) {
            t.sweep_batches(
                format!("{count} of {m}×{n}, with {left} left and {right} right vectors"),
                work,
                [a.clone(), s.clone(), blanks::<T>(m, left, count), blanks::<T>(right, n, count)],
                |q, [a, s, u, vh]| {
                    let (u, vh) = (u.batch_mut(), vh.batch_mut());
                    lapack::gesvd_batch::<T>(q, a.batch_mut(), s.batch_mut(), u, vh)
                },
                |status, [_, s, u, vh]| {
                    check_status(status)?;
                    proven.get_or_init(|| s.to_vec());
                    check_each(&all, &[1], |k, p| {
                        check_svd::<T>(&p.a, [&u[k], &p.unscaled(&s[k]), &vh[k]])
                    })
                },
            )?;
        }
        t.sweep_batches(
            format!("{count} of {m}×{n}, values only"),
            work,
            [a, s],
            |q, [a, s]| lapack::gesvd_values_batch::<T>(q, a.batch_mut(), s.batch_mut()),
            |status, [_, s]| {
                check_status(status)?;
                let proven = proven.get().expect("it has run");
                check_each(&all, &[1], |k, p| {
                    let [got, want] = [&s[k], &proven[k]].map(|values| p.unscaled(values));
                    close::<T>("the values", &got, &want, m.max(n), p.a.norm())
                })
            },
        )?;
    }
    let (q, batch) = (t.q, |count, rows, cols| Batch::<T>::zeros(t.q, count, rows, cols));
    let (mut a, mut s) = (batch(2, 4, 3)?, Batch::zeros(q, 2, 3, 1)?);
    let refusals = [
        kind(lapack::gesvd_batch(q, &mut a, &mut s, &mut batch(1, 4, 3)?, &mut batch(2, 3, 3)?)),
        kind(lapack::gesvd_batch(q, &mut a, &mut s, &mut batch(2, 4, 4)?, &mut batch(2, 2, 3)?)),
        kind(lapack::gesvd_values_batch(q, &mut a, &mut Batch::zeros(q, 3, 3, 1)?)),
    ];
    require!(refusals == [Some(ErrorKind::Shape); 3], "misfits give {refusals:?}");
    Ok(())
}

/// The elements of everything that a routine gives, for each matrix.
fn results_of<T: Field>(q: &Queue, routine: Routine, all: &[Grid]) -> Outcome<Vec<Vec<c64>>> {
    let (n, count) = (all[0].rows, all.len());
    let (mut a, mut values) = (upload_all::<T>(q, [n, n], all)?, Batch::zeros(q, count, n, 1)?);
    let [mut u, mut vh] = [a.try_clone()?, a.try_clone()?];
    if routine == Routine::HeevdBatch {
        lapack::heevd_batch(q, Uplo::Lower, &mut u, &mut values, &EigenOptions::new())?.check()?;
    } else {
        lapack::gesvd_batch(q, &mut a, &mut values, &mut u, &mut vh)?.check()?;
    }
    let (values, u, vh) = (values.to_vec()?, u.to_vec()?, vh.to_vec()?);
    let each = values.chunks(n).zip(u.chunks(n * n).zip(vh.chunks(n * n)));
    let elements = |(values, (u, vh)): (&[T::Real], (&[T], &[T]))| {
        let vectors = u.iter().chain(vh).map(|element| element.widen());
        values.iter().map(|value| value.widen()).chain(vectors).collect()
    };
    Ok(each.map(elements).collect())
}

/// mathmux's kernels iterate on several matrices at once, some of which converge before the others.
/// A matrix has to get the same bits in any company.
pub fn independent_neighbours<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (routine, n) in cross([Routine::HeevdBatch, Routine::GesvdBatch], [2, 3, 8]) {
        if t.q.route(Query::new(routine, T::TYPE).size(n).count(45))?.route != Route::Kernel {
            continue;
        }
        let family =
            if routine == Routine::HeevdBatch { Family::Hermitian } else { Family::Square };
        let all = mixture::<T>(t, family, [n, n, 45], &EVERY_KIND);
        let given: Vec<_> = all.iter().map(Problem::given).collect();
        let together = results_of::<T>(t.q, routine, &given)?;
        for (k, p) in all.iter().enumerate().skip(25) {
            let alone = results_of::<T>(t.q, routine, &given[k..=k])?;
            let is_same = alone[0].iter().zip(&together[k]).all(|(&x, &y)| same(x, y));
            require!(is_same, "{routine} of a {} matrix depends on its neighbours", p.label);
        }
        // These are enough for several threads, whose shares begin at any of the matrices.
        let many: Vec<_> = given.iter().cycle().take(20_000 / (n * n)).cloned().collect();
        let results = results_of::<T>(t.q, routine, &many)?;
        let mut pairs = results.iter().flatten().zip(together.iter().flatten().cycle());
        require!(pairs.all(|(&x, &y)| same(x, y)), "{routine} depends on a matrix's place");
    }
    Ok(())
}
