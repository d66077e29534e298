//! Sorting, selecting and searching, against the standard library's stable sort.

use super::*;
use crate::grid::same;
use mathmux::Ordered;
use std::cmp::Ordering;

/// Columns of each length at which a method changes.
const LENGTHS: [Shape; 10] = [
    [0, 3, 1],
    [3, 0, 1],
    [1, 2, 1],
    [5, 1, 1],
    [8, 3, 2],
    [9, 300, 1],
    [70, 33, 2],
    [2048, 1, 1],
    [2049, 2, 1],
    [13_000, 1, 1],
];

fn ascending(x: f64, y: f64) -> Ordering {
    x.partial_cmp(&y).unwrap_or(x.is_nan().cmp(&y.is_nan()))
}

/// Data with many ties, and for floats with both zeros, infinities and NaNs.
fn unsorted<T: Number>(t: &mut Trial<'_>, [rows, cols, count]: Shape) -> (Vec<Grid>, Operand) {
    let special = [0.0, -0.0, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
    let value = |_, j: usize, x: c64| match ((x.im + 1.0) * 20.0) as usize {
        at if at < special.len() && j % 3 != 1 => special[at].into(),
        at => (x.re * if at % 2 == 0 { 1e4 } else { 4.0 }).round().into(),
    };
    let batch: Vec<Grid> =
        (0..count).map(|_| t.random::<f64>(rows, cols).map(value).rounded::<T>()).collect();
    let operand = inputs::<T>(rows, cols, &batch);
    (batch, operand)
}

/// Each column's places, in an order.
fn ranked(batch: &[Grid], compare: fn(f64, f64) -> Ordering) -> Vec<Vec<Vec<usize>>> {
    let column = |grid: &Grid, j| {
        let mut places: Vec<_> = (0..grid.rows).collect();
        places.sort_by(|&a, &b| compare(grid[(a, j)].re, grid[(b, j)].re));
        places
    };
    batch.iter().map(|grid| (0..grid.cols).map(|j| column(grid, j)).collect()).collect()
}

pub fn sort<T: Number + Ordered>(t: &mut Trial<'_>) -> Outcome {
    for shape in LENGTHS {
        let (x, operand) = unsorted::<T>(t, shape);
        let order = ranked(&x, ascending);
        let call = |q: &Queue, [x, z, places]: &mut [Stored; 3]| {
            ew::argsort(q, x.batch::<T>(), places.batch_mut::<u32>())?;
            ew::sort(q, x.batch::<T>(), z.batch_mut())
        };
        let operands = [operand, unread::<T>(shape), unread::<u32>(shape)];
        t.sweep_batches(
            format!("sort of {shape:?}"),
            SMALL + 1,
            operands,
            call,
            |(), [_, z, found]| check_order(&x, &order, shape, [z, found]),
        )?;
    }
    // Long enough for a CPU's threads to share one column.
    let len = if t.q.device().name.contains("Simulated") { 20_000 } else { 600_000 };
    let mut x = Vector::from_fn(t.q, len, |i| T::narrow(((i * 7919 % 65_521) as f64).into()))?;
    let mut want = x.to_vec()?;
    want.sort_by(|a, b| ascending(a.widen().re, b.widen().re));
    ew::sort(t.q, InPlace, &mut x)?;
    require!(x.to_vec()? == want, "a long column is not sorted");
    Ok(())
}

/// Each column of `z` has the elements of `x` in this `order` of rows, and `found` has those rows.
fn check_order(
    x: &[Grid],
    order: &[Vec<Vec<usize>>],
    shape: Shape,
    [z, found]: [&[Grid]; 2],
) -> Outcome {
    for place @ [i, j, k] in places(shape) {
        let (row, got) = (order[k][j][i], (at(z, place), at(found, place).re));
        require!(
            same(got.0, x[k][(row, j)]) && got.1 == row as f64,
            "{place:?} has {got:?}, and not row {row}"
        );
    }
    Ok(())
}

pub fn top_k<T: Number + Ordered>(t: &mut Trial<'_>) -> Outcome {
    for (turn, (whole @ [rows, cols, count], k)) in
        cross(LENGTHS, [1, 3, 10, 40, 2500]).into_iter().enumerate()
    {
        let ((x, operand), shape, is_top) =
            (unsorted::<T>(t, whole), [k.min(rows), cols, count], turn % 2 == 0);
        let order = ranked(&x, if is_top { |x, y| ascending(y, x) } else { ascending });
        let call = |q: &Queue, [x, z, places]: &mut [Stored; 3]| match is_top {
            true => ew::top_k(q, x.batch::<T>(), z.batch_mut(), places.batch_mut::<i64>()),
            false => ew::bottom_k(q, x.batch::<T>(), z.batch_mut(), places.batch_mut::<i64>()),
        };
        let operands = [operand, unread::<T>(shape), unread::<i64>(shape)];
        t.sweep_batches(
            format!("{k} of {whole:?}"),
            crate::trial::ONCE,
            operands,
            call,
            |(), [_, z, found]| check_order(&x, &order, shape, [z, found]),
        )?;
    }
    let shapes = [[1, 1, 1], [5, 4, 3], [40, 200, 1], [5000, 2, 1]];
    for (turn, (whole, axes)) in cross(shapes, 0..8).into_iter().enumerate() {
        let ((x, operand), kept, sign) = (
            unsorted::<T>(t, whole),
            narrowed(whole, axes),
            if turn % 3 == 0 { 1.0 } else { -1.0 },
        );
        let want = |[i, j, k]: Shape| {
            let terms = places(narrowed(whole, !axes))
                .map(|[p, q, r]| sign * at(&x, [i + p, j + q, k + r]).re);
            let first =
                terms.enumerate().min_by(|a, b| ascending(b.1, a.1)).map_or(0, |(place, _)| place);
            ((first as f64).into(), 0.0)
        };
        let call = |q: &Queue, [x, z]: &mut [Stored; 2]| match sign > 0.0 {
            true => ew::argmax_into(q, x.batch::<T>(), z.batch_mut::<i32>()),
            false => ew::argmin_into(q, x.batch::<T>(), z.batch_mut::<i32>()),
        };
        check(
            t,
            (&format!("the extreme of {whole:?}"), kept),
            [operand, unread::<i32>(kept)],
            &call,
            &want,
        )?;
    }
    let x = values::<T, 4>([2.0, 9.0, 1.0, 9.0]);
    require!(
        [ew::argmin(t.q, &x)?, ew::argmax(t.q, &x)?] == [2, 1],
        "the places in {x:?} are wrong"
    );
    let errors = [
        kind(ew::argmin(t.q, &x[..0])),
        kind(ew::top_k(t.q, &x[..1], &mut x.clone(), &mut [0; 4])),
    ];
    require!(errors == [Some(ErrorKind::Shape); 2], "the errors are {errors:?}");
    Ok(())
}

pub fn searchsorted<T: Number + Ordered>(t: &mut Trial<'_>) -> Outcome {
    for ((rows, shape @ [_, cols, count]), is_right) in cross(
        [(0, [3, 1, 1]), (1, [9, 2, 1]), (20, [11, 3, 2]), (3000, [700, 1, 1])],
        [false, true],
    ) {
        let [_, cols, count] = narrowed([rows, cols, count], if is_right { 6 } else { 0 });
        let (mut sorted, (x, operand)) =
            (unsorted::<T>(t, [rows, cols, count]).0, unsorted::<T>(t, shape));
        sorted
            .iter_mut()
            .flat_map(|grid| grid.values.chunks_mut(rows.max(1)))
            .for_each(|column| column.sort_by(|a, b| ascending(a.re, b.re)));
        let want = |place @ [_, j, k]: Shape| {
            let order = (0..rows).map(|i| ascending(at(&sorted, [i, j, k]).re, at(&x, place).re));
            (
                (order.filter(|order| order.is_lt() || is_right && order.is_eq()).count() as f64)
                    .into(),
                0.0,
            )
        };
        let call = |q: &Queue, [sorted, x, z]: &mut [Stored; 3]| match is_right {
            true => ew::searchsorted_right(q, sorted.batch::<T>(), x.batch(), z.batch_mut::<u64>()),
            false => ew::searchsorted(q, sorted.batch::<T>(), x.batch(), z.batch_mut::<u64>()),
        };
        check(
            t,
            ("a search", shape),
            [inputs::<T>(rows, cols, &sorted), operand, unread::<u64>(shape)],
            &call,
            &want,
        )?;
    }
    Ok(())
}
