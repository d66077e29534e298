//! Changing vectors.

use super::prelude::*;
use mathmux::{VecRef, Vector};

/// `y = alpha·x + beta·y`, for the pairs of factors that `choose` leaves.
fn sums<T: Field>(
    t: &mut Trial<'_>,
    choose: fn(c64, c64) -> (c64, c64),
) -> Problems<(usize, (c64, c64)), 2> {
    let mut list = Vec::new();
    for n in t.lengths() {
        let mut factors: Vec<_> =
            t.factors::<T>(n).into_iter().map(|(alpha, beta)| choose(alpha, beta)).collect();
        factors.dedup();
        list.extend(factors.into_iter().map(|factors| (n, (n, factors))));
    }
    let make = |t: &mut Trial<'_>, (n, (alpha, beta))| {
        let (x, y) = (t.leading::<T>(n, 1), t.random::<T>(n, 1));
        let operands =
            [input::<T>(&x.poisoned_if(alpha == ZERO)), output::<T>(&y.poisoned_if(beta == ZERO))];
        (operands, expect_last::<T, 2>(combination(alpha, &x, beta, &y)))
    };
    Problems { list, make }
}

forms! {
    |t: &mut Trial<'_>| sums::<T>(t, |alpha, _| (alpha, ONE)); axpy axpy_batch axpy_group;
    |(_, (alpha, _)), [x, y]| (T::narrow(alpha), v(x), v_mut(y))
}

forms! {
    |t: &mut Trial<'_>| sums::<T>(t, |alpha, beta| (alpha, beta)); axpby;
    |(_, (alpha, beta)), [x, y]| (T::narrow(alpha), v(x), T::narrow(beta), v_mut(y))
}

fn copies<T: Field>(t: &mut Trial<'_>) -> Problems<usize, 2> {
    let make = |t: &mut Trial<'_>, n| {
        let x = t.leading::<T>(n, 1);
        (
            [input::<T>(&x), output::<T>(&x.poisoned_if(true))],
            expect_last::<T, 2>(Expected::exactly(x)),
        )
    };
    Problems { list: t.lengths().into_iter().map(|n| (n, n)).collect(), make }
}

forms! { copies::<T>; copy copy_batch copy_group; |_, [x, y]| (v(x), v_mut(y)) }

pub fn swap<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for n in t.lengths() {
        let (x, y) = (t.random::<T>(n, 1), t.random::<T>(n, 1));
        t.sweep(
            format!("n = {n}"),
            n,
            [output::<T>(&x), output::<T>(&y)],
            |q, [x, y]| blas::swap::<T>(q, x.vec_mut(), y.vec_mut()),
            |(), got| {
                require!(got == [&y, &x], "they were not exchanged");
                Ok(())
            },
        )?;
    }
    Ok(())
}

/// Scalings by factors of type `F`.
fn scalings<T: Field, F: Number>(t: &mut Trial<'_>) -> Problems<(Option<usize>, c64), 1> {
    let mut list: Vec<_> =
        t.lengths().into_iter().map(|n| (n, (Some(n), t.scalar::<F>()))).collect();
    list.extend([ZERO, f64::NAN.into()].map(|alpha| (3, (None, alpha))));
    let make = |t: &mut Trial<'_>, (n, alpha): (Option<usize>, c64)| {
        let x = n.map_or(Grid::column(&[f64::NAN, f64::INFINITY, 1.0]), |n| t.random::<T>(n, 1));
        let special = || Expected::exactly(Grid::column(&[f64::NAN, f64::NAN, alpha.re]));
        (
            [output::<T>(&x)],
            expect_last::<T, 1>(n.map_or_else(special, |_| combination(alpha, &x, ZERO, &x))),
        )
    };
    Problems { list, make }
}

forms! { scalings::<T, T>; scal; |(_, alpha), [x]| (T::narrow(alpha), v_mut(x)) }
forms! { scalings::<T, T::Real>; scal_real; |(_, alpha), [x]| (Number::narrow(alpha), v_mut(x)) }

/// Increments and lengths that a 32-bit integer cannot hold.
pub fn past_32_bits<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let ([two, three], far) = (values::<T, 2>([2.0, 3.0]), 1 << 32);
    let sum = blas::dot(t.q, VecRef::strided(&[two], 1, far)?, VecRef::strided(&[three], 1, far)?)?;
    require!(sum == two * three, "an increment of 2³² gives {sum}");
    if t.effort == Effort::Full {
        let n = (1 << 31) + 1;
        let mut x = match Vector::full(t.q, n, two) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                return Err(Stop::Skipped(error.to_string()));
            }
            other => other?,
        };
        blas::scal(t.q, three, &mut x)?;
        for start in (0..n).step_by(1 << 26) {
            let part =
                Vector::from_view(t.q, x.slice(start..n.min(start + (1 << 26)))?)?.to_vec()?;
            require!(
                part.iter().all(|&value| value == sum),
                "elements from {start} on are not all scaled"
            );
        }
        let ends = VecRef::strided(&x, 2, 1 << 31)?;
        require!(
            blas::dot(t.q, ends, &[two, three])? == sum * (two + three),
            "an increment of 2³¹ goes wrong"
        );
    }
    Ok(())
}
