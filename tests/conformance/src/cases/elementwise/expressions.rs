//! Expressions against the separate functions, and the routines that are made of them.

use super::*;
use mathmux::elementwise::Expression;
use mathmux::{Batch, Matrix};

fn upload<T: Number>(
    q: &Queue,
    batch: &[Grid],
    [rows, cols, count]: Shape,
) -> mathmux::Result<Batch<T>> {
    Batch::from_fn(q, count, rows, cols, |k, i, j| T::narrow(batch[k][(i, j)]))
}

/// An expression, and the same ending in a reduction, has the bits of the separate calls.
pub fn eval<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let long = [[70_001, 2, 1], [1025, 600, 1], [4, 3, 700]];
    for (turn, shape @ [rows, cols, count]) in
        SHAPES.into_iter().chain(SHORT_COLUMNS).chain(long).enumerate()
    {
        let shapes = [shape, narrowed(shape, turn % 8), narrowed(shape, (turn + 3) % 8)];
        let ([(x, a), (y, b), (w, c)], (z, _), q) =
            (shapes.map(|shape| draw::<T>(t, shape)), draw::<T>(t, shape), t.q);
        let (x, y, w) = (
            upload::<T>(q, &x, shapes[0])?,
            upload::<T>(q, &y, shapes[1])?,
            upload::<T>(q, &w, shapes[2])?,
        );
        let (factor, mut terms, mut whole) =
            ([T::narrow(t.scalar::<T>())], x.try_clone()?, upload::<T>(q, &z, shape)?);
        ew::sub(q, InPlace, &y, &mut terms)?;
        ew::mul(q, InPlace, InPlace, &mut terms)?;
        ew::exp(q, InPlace, &mut terms)?;
        ew::div(q, &w, InPlace, &mut terms)?;
        ew::mul(q, InPlace, &factor, &mut whole)?;
        ew::add(q, &terms, InPlace, &mut whole)?;
        let whole = whole.to_vec()?;
        let call = |q: &Queue, [x, y, w, z]: &mut [Stored; 4]| {
            let difference = x.batch::<T>() - y.batch::<T>();
            ew::eval(
                q,
                w.batch::<T>() / (difference * difference).exp() + InPlace * &factor,
                z.batch_mut::<T>(),
            )
        };
        let want = |[i, j, k]: Shape| (whole[i + rows * (j + cols * k)].widen(), 0.0);
        let operands = [a, b, c, outputs::<T>(rows, cols, &z[..count])];
        check(t, ("an expression", shape), operands, &call, &want)?;

        for kept @ [rows, cols, count] in [1, 2, 7, turn % 8].map(|axes| narrowed(shape, axes)) {
            let (mut separate, mut fused) =
                (Batch::zeros(q, count, rows, cols)?, Batch::<T>::zeros(q, count, rows, cols)?);
            ew::sum_into(q, &terms, &mut separate)?;
            ew::eval(q, (&w / ((&x - &y) * (&x - &y)).exp()).sum(), &mut fused)?;
            require!(
                fused.to_vec()? == separate.to_vec()?,
                "the sums of {shape:?} into {kept:?} differ"
            );
        }
    }
    Ok(())
}

/// Numbers on either side, mixed types, the other reductions, and what is refused.
#[allow(clippy::extra_unused_type_parameters, reason = "every case takes a type")]
pub fn operators<T>(t: &mut Trial<'_>) -> Outcome {
    let (q, x) = (t.q, Vector::from_view(t.q, &[1.0_f32, -2.0])?);
    let (mut z, rate) = (Vector::full(q, 2, 4.0_f32)?, 0.25_f32);
    ew::eval(q, 2.0 * InPlace - (3.0 * &x).abs() + rate * InPlace * InPlace / 2.0 % 3.0, &mut z)?;
    ew::eval(q, -InPlace + x.greater(0.0).select(10.0, &[20.0, 30.0]), &mut z)?;
    require!(z.to_vec()? == [3.0, 26.0], "the real expressions give {z}");

    let mut complex = Vector::full(q, 2, c32::new(3.0, 4.0))?;
    ew::eval(q, InPlace * &x + c32::I * x.conj().square() - 1.0, &mut complex)?;
    ew::eval(q, (&complex * 2.0).imag() + (&x * complex.conj()).real(), &mut z)?;
    require!(z.to_vec()? == [12.0, 6.0], "the complex expressions give {complex} and {z}");

    let (mut labels, halves) =
        (Vector::from_view(q, &[7_i64, -7])?, [f16::from_f32(1.5), f16::from_f32(2.5)]);
    ew::eval(q, InPlace / 2 + 10 * (halves.cast::<f32>() * &x).cast::<i64>(), &mut labels)?;
    require!(labels.to_vec()? == [13, -53], "the integer expression gives {labels}");

    let outer = &x - x.t();
    ew::eval(q, outer.largest(), &mut z)?;
    let found = [
        ew::smallest(q, outer)?,
        ew::sum_of_squares(q, outer * c32::I)?,
        ew::mean(q, outer.abs())?,
    ];
    require!(
        z.to_vec()? == [3.0, 0.0] && found == [-3.0, 18.0, 1.5],
        "the reductions give {z} and {found:?}"
    );

    let views: Vec<_> = (0..17).map(|_| x.try_clone()).collect::<Result<_, _>>()?;
    let four = |at: usize| &views[at] + &views[at + 1] + &views[at + 2] + &views[at + 3];
    let sixteen = four(0) + four(4) + four(8) + four(12);
    let errors = [
        kind(ew::eval(q, sixteen + &views[16], &mut z)),
        kind(ew::eval(q, &x + &[1.0; 3], &mut z)),
        kind(ew::sum(q, &x * &[1.0; 3])),
        kind(ew::eval(q, InPlace * 0.5, &mut labels)),
        kind(ew::eval(q, InPlace.erf(), &mut complex)),
        kind(ew::eval(q, (InPlace * &x).sum(), &mut z)),
        kind(ew::exp(q, x.sum(), &mut z)),
    ];
    let (shape, invalid) = (ErrorKind::Shape, ErrorKind::InvalidArgument);
    require!(
        errors == [ErrorKind::TooLarge, shape, shape, invalid, invalid, invalid, invalid].map(Some),
        "the errors are {errors:?}"
    );
    require!(z.to_vec()? == [3.0, 0.0], "a refused call has written {z}");
    ew::eval(q, sixteen, &mut z)?;
    require!(z.to_vec()? == [16.0, -32.0], "16 views give {z}");
    Ok(())
}

/// Means and variances along each axis, of data that lie far from zero.
pub fn mean<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, offset) = (t.q, 0.01 / T::EPSILON);
    let a = Matrix::from_fn(q, 30_000, 3, |i, j| {
        T::narrow(c64::new(offset.round() + (i % 3 * j) as f64, (i % 2) as f64))
    })?;
    let (mut means, mut variances) = ([T::zero(); 3], [T::Real::default(); 3]);
    ew::mean_into(q, a.t(), &mut means)?;
    ew::variance_into(q, a.t(), &mut variances)?;
    for j in 0..3 {
        let (mean, spread) = (
            T::narrow(c64::new(offset.round() + j as f64, 0.5)).widen(),
            j as f64 * j as f64 * 2.0 / 3.0,
        );
        let variance = spread + if T::TYPE.is_complex() { 0.25 } else { 0.0 };
        require!(
            agree(means[j].widen(), mean, 64.0 * T::EPSILON * offset),
            "mean {j} is {}",
            means[j]
        );
        require!(
            agree(variances[j].widen(), variance.into(), 1e-2),
            "variance {j} is {}",
            variances[j]
        );
    }
    let few = values::<T, 4>([1.0, 2.0, 3.0, 6.0]);
    require!(
        ew::mean(q, &few)?.widen() == 3.0.into() && ew::variance(q, &few)?.widen() == 3.5.into(),
        "those of four are wrong"
    );
    require!(
        ew::mean(q, &few[..0])?.widen().is_nan() && ew::variance(q, &few[..0])?.widen().is_nan(),
        "nothing has a mean"
    );
    Ok(())
}

pub fn sequences<T: Number + Real>(t: &mut Trial<'_>) -> Outcome {
    let (q, mut a) = (t.q, Matrix::<T>::zeros(t.q, 700, 9)?);
    ew::arange(q, T::nearest(-5.0), T::nearest(0.5), a.t_mut())?;
    require!(
        a.t().to_vec()?.into_iter().eq((-10..6290).map(|n| T::nearest(f64::from(n) / 2.0))),
        "the range is {a}"
    );
    ew::linspace(q, T::nearest(0.1), T::nearest(0.7), a.col_mut(1)?)?;
    let spaced = a.col(1)?.to_vec()?;
    let is_even =
        |(n, &x): (usize, &T)| (x.into() - (0.1 + n as f64 * 0.6 / 699.0)).abs() <= T::EPSILON;
    require!(
        spaced.iter().enumerate().all(is_even) && spaced[699] == T::nearest(0.7),
        "the values are {spaced:?}"
    );
    let (mut ends, mut bytes, mut wide) = ([T::zero(); 3], [0_i8; 200], [0_u64; 2]);
    ew::linspace(q, T::min_value(), T::max_value(), &mut ends)?;
    ew::arange(q, -100, 1, &mut bytes)?;
    ew::arange(q, u64::MAX - 1, 1, &mut wide)?;
    require!(ends == [T::min_value(), T::zero(), T::max_value()], "the whole range gives {ends:?}");
    require!(
        bytes.into_iter().eq(-100..100) && wide == [u64::MAX - 1, u64::MAX],
        "integers give {bytes:?} and {wide:?}"
    );
    ew::fill(q, T::one(), a.diagonal_mut())?;
    require!(a.get(8, 8)? == T::one() && a.get(8, 7)? != T::one(), "the fill misses");
    Ok(())
}
