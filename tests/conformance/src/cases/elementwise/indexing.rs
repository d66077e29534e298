//! Elements by index, and running sums.

use super::*;
use mathmux::{Matrix, Numeric};

/// The shape of what is indexed, and the number of indices.
const PROBLEMS: [(Shape, usize); 8] = [
    ([3, 2, 1], 0),
    ([3, 0, 2], 4),
    ([1, 1, 1], 1),
    ([5, 1, 1], 9),
    ([4, 3, 2], 6),
    ([70, 40, 1], 33),
    ([9, 2, 2], 2500),
    ([5000, 1, 1], 4100),
];

/// Random indices of so many rows, in a shape.
fn indices(t: &mut Trial<'_>, rows: usize, [len, cols, count]: Shape) -> (Vec<Grid>, Operand) {
    let row = |_, _, x: c64| ((x.re + 1.0) / 2.0 * rows as f64).floor().into();
    let batch: Vec<Grid> = (0..count).map(|_| t.random::<f64>(len, cols).map(row)).collect();
    let operand = inputs::<i64>(len, cols, &batch);
    (batch, operand)
}

pub fn take<T: Number>(t: &mut Trial<'_>) -> Outcome {
    for ((whole @ [rows, cols, count], len), [of_x, of_indices]) in
        cross(PROBLEMS, [[0, 6], [0, 0], [6, 0]])
    {
        let shape = [len, cols, count];
        let ((x, a), (chosen, b)) =
            (draw::<T>(t, narrowed(whole, of_x)), indices(t, rows, narrowed(shape, of_indices)));
        let call = |q: &Queue, [x, chosen, z]: &mut [Stored; 3]| {
            ew::take(q, x.batch::<T>(), chosen.batch::<i64>(), z.batch_mut())?.check()
        };
        let want = |place @ [_, j, k]: Shape| (at(&x, [at(&chosen, place).re as usize, j, k]), 0.0);
        check(t, ("take", shape), [a, b, unread::<T>(shape)], &call, &want)?;
    }
    Ok(())
}

/// Holds a routine that writes by index to `join` of each target with its elements, in order.
fn scatter<T: Number>(
    t: &mut Trial<'_>,
    call: &dyn Fn(&Queue, &mut [Stored; 3]) -> mathmux::Result<()>,
    join: fn(c64, c64) -> c64,
) -> Outcome {
    for ((shape @ [rows, cols, count], len), of_indices) in cross(PROBLEMS, [6, 0]) {
        // Small whole numbers have exact sums, in a byte too once they are narrowed.
        let whole = |batch: Vec<Grid>| {
            batch
                .iter()
                .map(|grid| {
                    grid.map(|_, _, x| {
                        c64::new((x.re * 4.0 % 4.0).round().abs(), (x.im * 4.0).round())
                    })
                    .rounded::<T>()
                })
                .collect::<Vec<_>>()
        };
        let (x, mut z) =
            (whole(draw::<f64>(t, [len, cols, count]).0), whole(draw::<f64>(t, shape).0));
        let (chosen, a) = indices(t, rows, narrowed([len, cols, count], of_indices));
        let operands = [a, inputs::<T>(len, cols, &x), outputs::<T>(rows, cols, &z)];
        for place @ [_, j, k] in places([len, cols, count]) {
            let target = &mut z[k].values[at(&chosen, place).re as usize + j * rows];
            *target = join(*target, at(&x, place));
        }
        check(t, ("a write by index", shape), operands, call, &|place| (at(&z, place), 0.0))?;
    }
    Ok(())
}

pub fn put<T: Number>(t: &mut Trial<'_>) -> Outcome {
    scatter::<T>(
        t,
        &|q, [chosen, x, z]| {
            ew::put(q, chosen.batch::<i64>(), x.batch::<T>(), z.batch_mut())?.check()
        },
        |_, x| x,
    )
}

pub fn add_at<T: Number + Numeric>(t: &mut Trial<'_>) -> Outcome {
    scatter::<T>(
        t,
        &|q, [chosen, x, z]| {
            ew::add_at(q, chosen.batch::<i64>(), x.batch::<T>(), z.batch_mut())?.check()
        },
        |z, x| z + x,
    )?;
    // Long runs, whose sums would drift in single precision.
    const LEN: usize = 120_000;
    let (q, term) = (t.q, T::narrow((if T::EPSILON > 0.0 { 0.1 } else { 3.0 }).into()));
    let labels = Vector::from_fn(q, LEN, |i| (i % 6 / 4 * 2) as u32)?;
    let mut sums = [[T::default(); 3]; 3];
    ew::add_at(q, &labels, &[term], &mut sums[0])?.check()?;
    ew::add_at(q, &labels, &[term], &mut sums[1])?.check()?;
    ew::bincount(q, &labels, &mut sums[2])?.check()?;
    require!(sums[0] == sums[1], "the sums do not repeat");
    for (row, count) in [80_000.0, 0.0, 40_000.0].into_iter().enumerate() {
        let (want, bound) =
            (term.widen() * count, (T::EPSILON + count * f64::EPSILON) * count * 0.1);
        require!(
            agree(sums[0][row].widen(), want, bound) && sums[2][row].widen() == count.into(),
            "the sums and counts are {sums:?}"
        );
    }
    Ok(())
}

/// An index out of range is named, wherever it is, and does no harm.
pub fn stray_indices<I: Number + mathmux::Index>(t: &mut Trial<'_>) -> Outcome {
    for stray in [3.0, -1.0, 2e9, 9e18]
        .map(|stray: f64| I::narrow(stray.into()))
        .into_iter()
        .filter(|&stray| stray != I::default())
    {
        let (q, given) = (t.q, [I::narrow(ONE), stray]);
        let owned = Vector::from_view(q, &given)?;
        for indices in [BatchRef::from(&given), BatchRef::from(&owned)] {
            let mut z = Matrix::full(q, 3, 3, 5.0)?;
            let outcomes = [
                ew::take(q, &[1.0, 2.0, 3.0], indices, z.block_mut(..2, ..1)?),
                ew::put(q, indices, 7.0, z.col_mut(1)?),
                ew::add_at(q, indices, 2.0, z.col_mut(2)?),
            ];
            for outcome in outcomes {
                let error = outcome.and_then(|status| status.check()).err();
                let names_it = |error: &mathmux::Error| {
                    error.kind() == ErrorKind::Shape
                        && error.to_string().contains(&format!("index {stray} "))
                };
                require!(error.as_ref().is_some_and(names_it), "the index {stray} gives {error:?}");
            }
            let want = if indices.is_on_device() {
                [2.0, 0.0, 5.0, 5.0, 7.0, 5.0, 5.0, 7.0, 5.0]
            } else {
                [5.0; 9]
            };
            require!(z.to_vec()? == want, "the index {stray} leaves {z}");
        }
        require!(
            kind(ew::take(q, &[0.0; 0], &owned, &mut [0.0; 2])) == Some(ErrorKind::Shape),
            "nothing was indexed"
        );
        require!(
            kind(ew::put(q, &owned, 1.0, &mut [0.0; 0])) == Some(ErrorKind::Shape),
            "nothing was written"
        );
    }
    Ok(())
}

pub fn cumsum<T: Number + Numeric>(t: &mut Trial<'_>) -> Outcome {
    for shape @ [rows, ..] in SHAPES.into_iter().chain([[70, 70, 1], [20_011, 2, 1]]) {
        let (x, operand) = draw::<T>(t, shape);
        let mut sums = x.clone();
        for column in sums.iter_mut().flat_map(|grid| grid.values.chunks_mut(rows.max(1))) {
            (1..column.len()).for_each(|i| column[i] += column[i - 1]);
        }
        let call =
            |q: &Queue, [x, z]: &mut [Stored; 2]| ew::cumsum(q, x.batch::<T>(), z.batch_mut());
        let want = |place: Shape| {
            (
                at(&sums, place),
                T::EPSILON * at(&sums, place).norm() + place[0] as f64 * 64.0 * f64::EPSILON,
            )
        };
        check(t, ("cumsum", shape), [operand, unread::<T>(shape)], &call, &want)?;
    }
    // Weights of all sizes, with runs of zeros, where a careless order of additions would fall.
    let weight = |i: usize| {
        if (i / 5).is_multiple_of(3) { 0.0 } else { 1.37_f64.powi((i * 7919 % 97) as i32 - 96) }
    };
    let x = Vector::from_fn(t.q, 50_000, |i| T::narrow(weight(i).into()))?;
    let (mut first, mut second) = (x.try_clone()?, x.try_clone()?);
    ew::cumsum(t.q, InPlace, &mut first)?;
    ew::cumsum(t.q, &x, &mut second)?;
    let sums = first.to_vec()?;
    require!(sums == second.to_vec()?, "a running sum does not repeat");
    require!(sums.is_sorted_by_key(|sum| sum.widen().re), "a running sum falls");
    Ok(())
}
