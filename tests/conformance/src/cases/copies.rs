//! The extensions that scale, transpose and add matrices.

use super::level2::scaled_shapes;
use super::prelude::*;
use mathmux::blas::Transform;
use mathmux::{Batch, BatchMut, BatchRef, Queue, Vector};

type Scaled = ([usize; 2], (c64, c64));

fn sums<T: Field, const HAS_SECOND: bool>(t: &mut Trial<'_>) -> Problems<Scaled, 3> {
    let make = |t: &mut Trial<'_>, ([m, n], (alpha, beta)): Scaled| {
        let (a, b, beta) =
            (t.leading::<T>(m, n), t.random::<T>(m, n), if HAS_SECOND { beta } else { ZERO });
        let given = [
            input::<T>(&a.poisoned_if(alpha == ZERO)),
            input::<T>(&b.poisoned_if(beta == ZERO)),
            output::<T>(&a.poisoned_if(true)),
        ];
        (given, expect_last::<T, 3>(combination(alpha, &a, beta, &b)))
    };
    Problems { list: scaled_shapes::<T>(t, t.panels()), make }
}

forms! {
    sums::<T, true>; omatadd omatadd_batch;
    |(_, (alpha, beta)), [a, b, c]| (T::narrow(alpha), m(a), T::narrow(beta), m(b), m_mut(c))
}
forms! {
    sums::<T, false>; omatcopy omatcopy_batch omatcopy_group;
    |(_, (alpha, _)), [a, _, b]| (T::narrow(alpha), m(a), m_mut(b))
}

fn scalings<T: Field>(t: &mut Trial<'_>) -> Problems<(Side, [usize; 2]), 3> {
    let make = |t: &mut Trial<'_>, (side, [m, n]): (Side, [usize; 2])| {
        let (a, x) =
            (t.leading::<T>(m, n), t.random::<T>(if side == Side::Left { m } else { n }, 1));
        let want = a.map(|i, j, value| value * x.values[if side == Side::Left { i } else { j }]);
        (
            [input::<T>(&a), input::<T>(&x), output::<T>(&a.poisoned_if(true))],
            expect_last::<T, 3>(Expected::within(want, 4.0)),
        )
    };
    Problems {
        list: cross(SIDES, t.shapes()).into_iter().map(|p @ (_, [m, n])| (m * n, p)).collect(),
        make,
    }
}

forms! { scalings::<T>; dgmm dgmm_batch dgmm_group; |(side, _), [a, x, c]| (side, m(a), v(x), m_mut(c)) }

/// Runs one form of `imatcopy` on a batch, and reads the views that it returns.
type InPlace<T> = fn(&Queue, Transform, T, BatchMut<'_, T>) -> mathmux::Result<Vec<T>>;

fn in_place<T: Field>(t: &mut Trial<'_>, count: usize, call: InPlace<T>) -> Outcome {
    let transforms =
        [Transform::Identity, Transform::Conjugate, Transform::Transpose, Transform::Adjoint];
    for (([m, n], transform), alpha) in cross(
        cross(t.panels().into_iter().chain([[4, 4], [70, 70]]), transforms),
        [t.scalar::<T>(), ZERO],
    ) {
        let batch: Vec<Grid> = (0..count).map(|_| t.random::<T>(m, n)).collect();
        let transformed = batch.iter().flat_map(|a| match transform {
            Transform::Identity => a.values.clone(),
            Transform::Conjugate => a.conj().values,
            Transform::Transpose => a.t().values,
            _ => a.h().values,
        });
        let transformed = Grid::column(&transformed.collect::<Vec<_>>());
        let want = combination(alpha, &transformed, ZERO, &transformed);
        let check = |got: Vec<T>| {
            want.check::<T>(&Grid::column(&got.into_iter().map(T::widen).collect::<Vec<_>>()))
        };
        let (label, given) = (
            format!("{m}×{n}, {transform:?}, alpha = {alpha}"),
            batch.iter().map(|a| a.poisoned_if(alpha == ZERO)),
        );
        let given: Vec<Grid> = given.collect();
        if m == n
            || m.min(n) <= 1
            || matches!(transform, Transform::Identity | Transform::Conjugate)
        {
            let run = |q: &Queue, [a]: &mut [crate::stored::Stored; 1]| {
                call(q, transform, T::narrow(alpha), a.batch_mut())
            };
            t.sweep_batches(label, m * n, [outputs::<T>(m, n, &given)], run, |got, _| check(got))?;
            continue;
        }
        // Only gapless storage can change its shape.
        for (by_rows, owned) in cross([false, true], [false, true]) {
            t.context = format!("\n  in {label}, by rows: {by_rows}, owned: {owned}");
            let stored =
                given.iter().flat_map(|a| if by_rows { a.t().values } else { a.values.clone() });
            let mut host: Vec<T> = stored.map(T::narrow).collect();
            let mut device = Vector::from_view(t.q, &host)?;
            let data: mathmux::VecMut<'_, T> =
                if owned { (&mut device).into() } else { (&mut host).into() };
            let a = if by_rows {
                BatchMut::row_major(data, count, m, n)
            } else {
                BatchMut::col_major(data, count, m, n)
            };
            check(call(t.q, transform, T::narrow(alpha), a?)?)?;
        }
        t.context.clear();
    }
    Ok(())
}

fn read<'a, T: Field>(q: &Queue, view: impl Into<BatchRef<'a, T>>) -> mathmux::Result<Vec<T>> {
    Batch::from_view(q, view)?.to_vec()
}

pub fn imatcopy<T: Field>(t: &mut Trial<'_>) -> Outcome {
    in_place::<T>(t, 1, |q, transform, alpha, a| {
        read(q, blas::imatcopy(q, transform, alpha, a.matrix_mut(0)?)?)
    })
}

pub fn imatcopy_batch<T: Field>(t: &mut Trial<'_>) -> Outcome {
    in_place::<T>(t, 3, |q, transform, alpha, a| {
        read(q, blas::imatcopy_batch(q, transform, alpha, a)?)
    })
}

pub fn imatcopy_group<T: Field>(t: &mut Trial<'_>) -> Outcome {
    in_place::<T>(t, 2, |q, transform, alpha, a| {
        let (first, second) = a.split_at_mut(1)?;
        let results = blas::imatcopy_group(
            q,
            [(transform, alpha, first.matrix_mut(0)?), (transform, alpha, second.matrix_mut(0)?)],
        )?;
        Ok([read(q, &results[0])?, read(q, &results[1])?].concat())
    })
}
