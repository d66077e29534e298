//! The `elementwise` module.

mod expressions;
mod functions;
mod indexing;
mod order;

pub use {expressions::*, functions::*, indexing::*, order::*};

use super::prelude::*;
use crate::stored::{Operand, Stored};
use crate::trial::SMALL;
use mathmux::elementwise::{self as ew, InPlace};
use mathmux::{BatchMut, BatchRef, Queue, Real, Scalar, Vector, bf16, c32, f16};
use std::f64::consts::PI;

type Shape = [usize; 3];
type Function<T> = fn(&Queue, [BatchRef<'_, T>; 3], BatchMut<'_, T>) -> mathmux::Result<()>;

/// A function, its value, and whether that is correctly rounded for real types.
type Row<T> = (&'static str, Function<T>, fn([c64; 3]) -> c64, bool);

macro_rules! rows {
    ($($name:ident($($input:ident),+) $is_exact:literal => $value:expr;)*) => {
        [$((
            stringify!($name),
            (|q, [$($input,)+ ..], z| ew::$name(q, $($input,)+ z)) as Function<T>,
            (|[$($input,)+ ..]| $value) as fn([c64; 3]) -> c64,
            $is_exact,
        )),*]
    };
}

const SHAPES: [Shape; 9] = [
    [0, 3, 1],
    [2, 2, 0],
    [1, 1, 1],
    [5, 1, 1],
    [4, 3, 2],
    [3, 70, 5],
    [130, 37, 2],
    [2, 3, 600],
    [4099, 1, 1],
];

/// The shape with extent 1 on the axes whose bits are set.
fn narrowed(shape: Shape, axes: usize) -> Shape {
    std::array::from_fn(|axis| if axes >> axis & 1 == 1 { 1 } else { shape[axis] })
}

fn places([rows, cols, count]: Shape) -> impl Iterator<Item = Shape> {
    (0..rows * cols * count).map(move |at| [at % rows, at / rows % cols, at / rows / cols])
}

/// An element of a batch that is repeated along its axes of extent 1.
fn at(batch: &[Grid], [i, j, k]: Shape) -> c64 {
    let grid = &batch[k % batch.len()];
    grid[(i % grid.rows, j % grid.cols)]
}

fn draw<T: Number>(t: &mut Trial<'_>, [rows, cols, count]: Shape) -> (Vec<Grid>, Operand) {
    let batch: Vec<Grid> = (0..count).map(|_| t.random::<T>(rows, cols)).collect();
    let operand = inputs::<T>(rows, cols, &batch);
    (batch, operand)
}

fn unread<T: Number>([rows, cols, count]: Shape) -> Operand {
    outputs::<T>(rows, cols, &vec![Grid::full(rows, cols, POISON); count])
}

/// Whether two values are equal, both NaN, or within a distance.
fn agree(got: c64, want: c64, bound: f64) -> bool {
    got == want || got.is_nan() && want.is_nan() || (got - want).norm() <= bound && want.is_finite()
}

/// Runs a call in many layouts, and holds each element of its last operand to a value and a bound.
fn check<const N: usize>(
    t: &mut Trial<'_>,
    (name, shape): (&str, Shape),
    operands: [Operand; N],
    call: &dyn Fn(&Queue, &mut [Stored; N]) -> mathmux::Result<()>,
    want: &dyn Fn(Shape) -> (c64, f64),
) -> Outcome {
    let wanted: Vec<_> = places(shape).map(want).collect();
    let work = if N == 2 { wanted.len() } else { SMALL + 1 };
    t.sweep_batches(format!("{name} into {shape:?}"), work, operands, call, |(), all| {
        for (place, &(want, bound)) in places(shape).zip(&wanted) {
            let got = at(all[N - 1], place);
            require!(agree(got, want, bound), "element {place:?} is {got:e}, not {want:e}");
        }
        Ok(())
    })
}

/// A function's value in `T`, and how far a result may lie from it.
fn expected<T: Number>(&(name, _, value, is_exact): &Row<T>, given: [c64; 3]) -> (c64, f64) {
    let want = T::narrow(value(given)).widen();
    let size = match name {
        _ if !T::TYPE.is_complex() => want.norm() * f64::from(!is_exact),
        "log" => want.norm().max(1.0),
        "mul_add" => (given[0] * given[1]).norm() + given[2].norm(),
        _ => want.norm(),
    };
    (want, 4.0 * T::EPSILON * size)
}

fn functions<T: Number>(t: &mut Trial<'_>, rows: &[Row<T>]) -> Outcome {
    for (turn, (row, shape)) in cross(rows, SHAPES).into_iter().enumerate() {
        // Every fourth call broadcasts nothing, and the others go through the ways to do so.
        let [(x, a), (y, b), (w, c)] = [1, 3, 5].map(|step| {
            draw::<T>(t, narrowed(shape, if turn % 4 == 0 { 0 } else { (turn / 4 + step) % 8 }))
        });
        let call = |q: &Queue, [x, y, w, z]: &mut [Stored; 4]| {
            row.1(q, [x.batch(), y.batch(), w.batch()], z.batch_mut())
        };
        let want = |place| expected(row, [&x, &y, &w].map(|input| at(input, place)));
        check(t, (row.0, shape), [a, b, c, unread::<T>(shape)], &call, &want)?;
    }
    if T::TYPE.is_complex() {
        return Ok(());
    }
    // Every pair of special values, and then the whole range of exponents.
    let special = [
        0.0,
        1.0,
        -1.0,
        1e-40,
        5e-324,
        88.7,
        709.7,
        -100.0,
        -740.0,
        1e38,
        1e308,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::NAN,
    ];
    let range = (-1070..1024)
        .map(|n| (1.37 * 2_f64.powf(n.into()), 0.7))
        .chain((-760..720).map(|n| (f64::from(n) + 0.3, -3.0)));
    let pairs: Vec<(f64, f64)> = cross(special, special).into_iter().chain(range).collect();
    let (x, y): (Vec<T>, Vec<T>) =
        pairs.iter().map(|&(x, y)| (T::narrow(x.into()), T::narrow(y.into()))).unzip();
    rows.iter().try_for_each(|row| on_values(t.q, row, &x, &y))
}

/// Holds a function to its value on each pair.
fn on_values<T: Number>(q: &Queue, row: &Row<T>, x: &[T], y: &[T]) -> Outcome {
    let &(name, function, _, is_exact) = row;
    let least = if T::EPSILON > 1e-10 { f32::from_bits(1).into() } else { f64::from_bits(1) };
    let mut z = Vector::<T>::zeros(q, x.len())?;
    function(q, [x.into(), y.into(), x.into()], (&mut z).into())?;
    for ((got, x), y) in z.to_vec()?.into_iter().zip(x).zip(y) {
        let (want, bound) = expected(row, [x, y, x].map(|value| value.widen()));
        let bound = if is_exact { 0.0 } else { bound.max(least) };
        require!(
            agree(got.widen(), want, bound),
            "{name} of {x:?} and {y:?} is {got:?}, not {want:e}"
        );
    }
    Ok(())
}

/// Complex arithmetic would spoil a real infinity.
fn by_type<T: Number>(real: f64, complex: c64) -> c64 {
    if T::TYPE.is_complex() { complex } else { real.into() }
}

/// One rounding, to the precision of `T`.
fn fused<T: Number>(x: f64, y: f64, w: f64) -> f64 {
    if T::EPSILON > 1e-10 { (x as f32).mul_add(y as f32, w as f32).into() } else { x.mul_add(y, w) }
}

/// The root of a number off the negative axis, to a rounding or two, by one step of Newton's method.
fn root(x: c64) -> c64 {
    (x.sqrt() + x / x.sqrt()) / 2.0
}

pub fn add<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let rows = rows! {
        add(x, y) true => x + y;
        sub(x, y) true => x - y;
        mul(x, y) true => by_type::<T>(x.re * y.re, x * y);
        div(x, y) true => by_type::<T>(x.re / y.re, x / y);
        div_or_zero(x, y) true => if y == ZERO { ZERO } else { by_type::<T>(x.re / y.re, x / y) };
        mul_add(x, y, w) true => by_type::<T>(fused::<T>(x.re, y.re, w.re), x * y + w);
        select(condition, x, y) true => if condition.re > 0.0 { x } else { y };
        conj(x) true => x.conj();
        sqrt(x) true => by_type::<T>(x.re.sqrt(), root(x));
        exp(x) false => by_type::<T>(x.re.exp(), x.exp());
        log(x) false => by_type::<T>(x.re.ln(), x.ln());
    };
    functions(t, &rows)?;
    if T::TYPE.is_complex() {
        // Squares of these overflow and underflow, and the last lies on the cut of the root.
        let (size, mut z) =
            (if T::EPSILON > 1e-10 { 2_f64.powi(100) } else { 2_f64.powi(900) }, [T::zero(); 3]);
        let x = [c64::new(size, -size), c64::new(1.0 / size, 1.0 / size), c64::new(-4.0, -0.0)]
            .map(T::narrow);
        ew::div(t.q, &x, &x, &mut z)?;
        require!(z == [T::one(); 3], "x / x is {z:?}");
        ew::sqrt(t.q, &[T::zero(), x[2], x[2].conjugate()], &mut z)?;
        require!(
            z.map(T::widen) == [ZERO, c64::new(0.0, -2.0), c64::new(0.0, 2.0)],
            "the roots are {z:?}"
        );
        angles(t.q, &rows)?;
    }
    Ok(())
}

/// Complex `exp` and `log` all round the circle, on the axes with either zero, and after any number of turns.
fn angles<T: Number>(q: &Queue, rows: &[Row<T>]) -> Outcome {
    let circle = (-2000..2000).map(|step| c64::from_polar(1.7, f64::from(step) * PI / 2000.0));
    let parts = [0.0, -0.0, 2.0, -2.0, 1e-30, -1e-30, f64::NAN];
    let axes = cross(parts, parts).into_iter().map(|(re, im)| c64::new(re, im));
    let turns = (-40..1024).flat_map(|n| {
        [1.0, -1.37, PI / 2.0, -0.6 * PI].map(|angle| c64::new(0.3, angle * 2_f64.powi(n)))
    });
    let mut x: Vec<T> = circle.chain(axes).chain(turns).map(T::narrow).collect();
    x.retain(|x| !x.widen().is_infinite());
    let mut turning = rows.iter().filter(|row| ["exp", "log"].contains(&row.0));
    turning.try_for_each(|row| on_values(q, row, &x, &x))
}

pub fn min<T: Number + Real>(t: &mut Trial<'_>) -> Outcome {
    let rows = rows! {
        min(x, y) true => if x.is_nan() || y.is_nan() { POISON } else { x.re.min(y.re).into() };
        max(x, y) true => if x.is_nan() || y.is_nan() { POISON } else { x.re.max(y.re).into() };
    };
    functions::<T>(t, &rows)
}

/// Matrices whose columns go several to a run or a vector, with some left over.
const SHORT_COLUMNS: [Shape; 7] =
    [[2, 1100, 1], [7, 150, 1], [8, 67, 1], [24, 45, 2], [47, 23, 1], [256, 19, 1], [300, 3, 1]];

/// A column and a row that are both repeated.
pub fn broadcasts<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for shape in SHORT_COLUMNS {
        for axes in [[0, 1], [0, 2], [2, 1]] {
            let [(x, a), (y, b)] = axes.map(|axes| draw::<T>(t, narrowed(shape, axes)));
            let call = |q: &Queue, [x, y, z]: &mut [Stored; 3]| {
                ew::sub(q, x.batch::<T>(), y.batch(), z.batch_mut())
            };
            let want = |place| (T::narrow(at(&x, place) - at(&y, place)).widen(), 0.0);
            check(t, ("sub", shape), [a, b, unread::<T>(shape)], &call, &want)?;
        }
    }
    Ok(())
}

/// `InPlace`, beside other inputs and on enough elements for several threads.
pub fn in_place<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for shape @ [rows, cols, count] in SHAPES.into_iter().chain([[700, 390, 1]]) {
        let ((z, _), (y, operand)) = (draw::<T>(t, shape), draw::<T>(t, narrowed(shape, 1)));
        let call = |q: &Queue, [y, z]: &mut [Stored; 2]| {
            ew::add(q, InPlace, InPlace, z.batch_mut::<T>())?;
            ew::sub(q, y.batch(), InPlace, z.batch_mut::<T>())?;
            ew::mul(q, &[-T::one()], InPlace, z.batch_mut())
        };
        let want = |place| (T::narrow(2.0 * at(&z, place) - at(&y, place)).widen(), 0.0);
        check(
            t,
            ("2z − y", shape),
            [operand, outputs::<T>(rows, cols, &z[..count])],
            &call,
            &want,
        )?;
    }
    Ok(())
}

pub fn abs<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (turn, shape) in SHAPES.into_iter().enumerate() {
        let (x, operand) = draw::<T>(t, narrowed(shape, turn % 3));
        let bound = if T::TYPE.is_complex() { 4.0 * T::EPSILON } else { 0.0 };
        let want = |place| (at(&x, place).norm().into(), bound * at(&x, place).norm());
        let call = |q: &Queue, [x, z]: &mut [Stored; 2]| ew::abs(q, x.batch::<T>(), z.batch_mut());
        check(t, ("abs", shape), [operand, unread::<T::Real>(shape)], &call, &want)?;
    }
    let (size, mut z) = (
        if T::EPSILON > 1e-10 { 2_f64.powi(100) } else { 2_f64.powi(900) },
        [T::Real::default(); 4],
    );
    let x = [
        c64::new(-3.0, 4.0) * size,
        c64::new(3.0, 4.0) / size,
        ZERO,
        c64::new(f64::NAN, f64::INFINITY),
    ]
    .map(T::narrow);
    ew::abs(t.q, &x, &mut z)?;
    let length = if T::TYPE.is_complex() { 5.0 } else { 3.0 };
    let want = [length * size, length / size, 0.0, f64::NAN];
    require!(
        z.iter().zip(want).all(|(got, want)| agree(got.widen(), want.into(), 0.0)),
        "the moduli are {z:?}"
    );
    Ok(())
}

/// What `cast` promises of a value.
fn cast_value<U: Number>(value: c64) -> c64 {
    match size_of::<U>() {
        _ if U::EPSILON == 0.0 => {
            U::narrow(if value.re.is_nan() { ZERO } else { value.re.trunc().into() })
        }
        2 => U::narrow(f64::from(value.re as f32).into()),
        _ => U::narrow(value),
    }
    .widen()
}

fn cast_to<T: Number, U: Number>(q: &Queue, x: &[T]) -> Outcome {
    let mut z = Vector::<U>::zeros(q, x.len())?;
    ew::cast(q, x, &mut z)?;
    let pairs = z
        .to_vec()?
        .into_iter()
        .zip(x)
        .map(|(got, x)| (x.widen(), got.widen(), cast_value::<U>(x.widen())));
    let wrong = pairs.into_iter().find(|&(_, got, want)| !agree(got, want, 0.0));
    require!(wrong.is_none(), "to {}, a value, its cast and the right one are {wrong:?}", U::TYPE);
    Ok(())
}

/// From `T` to every type and back.
pub fn cast<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let powers = (-150..130)
        .map(|n| 2_f64.powi(n))
        .flat_map(|x| [x, x - 1.0, 1.5 * x, 1.0004 * x, -x, -x - 1.0, -1.99 * x]);
    let values: Vec<c64> = powers
        .chain([f64::NAN, f64::INFINITY, 65_519.0, 65_520.0])
        .map(|x| c64::new(x, 0.3))
        .collect();
    let x: Vec<T> = values.iter().map(|&value| T::narrow(value)).collect();
    macro_rules! both_ways {
        ($($U:ty),*) => {$(
            cast_to::<T, $U>(t.q, &x)?;
            cast_to::<$U, T>(t.q, &values.iter().map(|&value| <$U>::narrow(value)).collect::<Vec<_>>())?;
        )*};
    }
    both_ways!(f32, f64, c32, c64, f16, bf16, i8, i16, i32, i64, u8, u16, u32, u64);
    cast_to::<i64, u8>(t.q, &[-7, 7, 700])?;
    for (turn, shape) in SHAPES.into_iter().enumerate() {
        let (x, operand) = draw::<T>(t, narrowed(shape, turn % 3));
        let call =
            |q: &Queue, [x, z]: &mut [Stored; 2]| ew::cast(q, x.batch::<T>(), z.batch_mut::<c32>());
        check(t, ("cast", shape), [operand, unread::<c32>(shape)], &call, &|place| {
            (cast_value::<c32>(at(&x, place)), 0.0)
        })?;
    }
    Ok(())
}

/// Every choice of axes, against `value` of each result's terms and its bound.
fn reductions<T: Number, U: Number>(
    t: &mut Trial<'_>,
    name: &str,
    function: fn(&Queue, BatchRef<'_, T>, BatchMut<'_, U>) -> mathmux::Result<()>,
    value: fn(&[c64]) -> (c64, f64),
) -> Outcome {
    let long = [([70_001, 2, 1], 1), ([3, 2100, 1], 2), ([520, 520, 1], 3)];
    let short = cross(SHORT_COLUMNS, [1, 2]);
    for (shape, axes) in cross(SHAPES, 0..8).into_iter().chain(long).chain(short) {
        let ((x, operand), kept) = (draw::<T>(t, shape), narrowed(shape, axes));
        let want = |[i, j, k]: Shape| {
            let terms =
                places(narrowed(shape, !axes)).map(|[p, q, r]| at(&x, [i + p, j + q, k + r]));
            value(&terms.collect::<Vec<_>>())
        };
        let call = |q: &Queue, [x, z]: &mut [Stored; 2]| function(q, x.batch(), z.batch_mut());
        check(
            t,
            (&format!("{name} of {shape:?}"), kept),
            [operand, unread::<U>(kept)],
            &call,
            &want,
        )?;
    }
    Ok(())
}

/// A compensated sum, and the bound for one that is carried in `f64` and then rounded to `T`.
fn total<T: Number>(terms: &[c64]) -> (c64, f64) {
    let (sum, _) = terms.iter().fold((ZERO, ZERO), |(sum, lost), term| {
        let next = sum + (term + lost);
        (next, (term + lost) - (next - sum))
    });
    let magnitudes: f64 = terms.iter().map(|term| term.l1_norm()).sum();
    (
        sum,
        T::EPSILON * sum.norm()
            + (8.0 + 2.0 * (terms.len() as f64).sqrt()) * f64::EPSILON * magnitudes,
    )
}

pub fn sum<T: Field>(t: &mut Trial<'_>) -> Outcome {
    reductions::<T, T>(t, "sum", |q, x, z| ew::sum_into(q, x, z), total::<T>)?;
    let values: Vec<T> = t.random::<T>(700_001, 1).values.into_iter().map(T::narrow).collect();
    let (x, threads) = (Vector::from_view(t.q, &values)?, t.q.threads());
    let first = ew::sum(t.q, &x)?;
    t.q.set_threads(1)?;
    let second = ew::sum(t.q, &x);
    t.q.set_threads(threads)?;
    require!(second? == first, "a sum does not repeat");
    Ok(())
}

pub fn sum_of_squares<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let value = |terms: &[c64]| {
        total::<T>(&terms.iter().map(|term| term.norm_sqr().into()).collect::<Vec<_>>())
    };
    reductions::<T, <T as Scalar>::Real>(
        t,
        "sum_of_squares",
        |q, x, z| ew::sum_of_squares_into(q, x, z),
        value,
    )?;
    require!(
        ew::sum_of_squares(t.q, &values::<T, 2>([3.0, -4.0]))?.widen() == 25.0.into(),
        "3² + 4² is wrong"
    );
    Ok(())
}

pub fn smallest<T: Number + Real>(t: &mut Trial<'_>) -> Outcome {
    let least = |terms: &[c64]| {
        (terms.iter().fold(f64::INFINITY, |least, term| least.min(term.re)).into(), 0.0)
    };
    let most = |terms: &[c64]| {
        (terms.iter().fold(f64::NEG_INFINITY, |most, term| most.max(term.re)).into(), 0.0)
    };
    reductions::<T, T>(t, "smallest", |q, x, z| ew::smallest_into(q, x, z), least)?;
    reductions::<T, T>(t, "largest", |q, x, z| ew::largest_into(q, x, z), most)?;
    for place in [0, 77, 69_999] {
        let x = Vector::from_fn(t.q, 70_000, |i| T::narrow(if i == place { POISON } else { ONE }))?;
        require!(
            ew::smallest(t.q, &x)?.is_nan() && ew::largest(t.q, &x)?.is_nan(),
            "NaN at {place} is lost"
        );
    }
    // Each row and each column has its NaN in another place.
    let term = |i, j| T::narrow(if i == j { POISON } else { ONE });
    let (a, mut extremes) = (mathmux::Matrix::from_fn(t.q, 45, 45, term)?, [T::zero(); 45]);
    for a in [a.t(), a.t().t()] {
        ew::largest_into(t.q, a, &mut extremes)?;
        require!(extremes.iter().all(|x| x.is_nan()), "a NaN is lost in {extremes:?}");
    }
    Ok(())
}

/// Numbers as inputs, and what is refused.
#[allow(clippy::extra_unused_type_parameters, reason = "every case takes a type")]
pub fn arguments<T>(t: &mut Trial<'_>) -> Outcome {
    let (q, mut z) = (t.q, Vector::from_view(t.q, &[-1.0_f32, 4.0])?);
    ew::mul_add(q, InPlace, 3.0, -0.5, &mut z)?;
    ew::abs(q, InPlace, &mut z)?;
    let foreign = Vector::<f32>::zeros(&t.sibling()?, 2)?;
    let errors = [
        kind(ew::add(q, &[1.0; 3], 1.0, &mut z)),
        kind(ew::exp(q, foreign.t(), &mut z)),
        kind(ew::cast(q, &[1_u8; 0], &mut z)),
        kind(ew::sum_into(q, &[1.0], &mut z)),
    ];
    let wanted = [ErrorKind::Shape, ErrorKind::WrongQueue, ErrorKind::Shape, ErrorKind::Shape];
    require!(errors == wanted.map(Some), "the errors are {errors:?}");
    require!(z.to_vec()? == [3.5, 11.5], "|3z − ½| is {z}");
    Ok(())
}
