//! Norms.

use super::survey::{self, Lines, larger};
use super::svdvals;
use crate::matrix::Op;
use crate::{DistMatrix, DistRef};
use mathmux::linalg::Norm;
use mathmux::{Real, Result, Scalar};
use mathmux_api::error;
use mathmux_api::factors::{ldexp, logb, widen};

/// A norm of `a`, which is zero if that is empty.
///
/// Sums are carried in double precision, and the result overflows only if its true value does.
///
/// # Errors
/// For `Two` and `Nuclear`, those of [`svd`](super::svd). The others are NaN if an element is.
pub fn norm<'a, T: Scalar>(norm: Norm, a: impl Into<DistRef<'a, T>>) -> Result<T::Real> {
    let a = a.into();
    let (team, stored) = (a.grid().team(), a.matrix);
    let measure = || {
        Ok(Real::nearest(match norm {
            Norm::Frobenius => frobenius(stored),
            Norm::One | Norm::Infinity => {
                let lines = if (norm == Norm::One) == (a.op == Op::Plain) {
                    Lines::Cols
                } else {
                    Lines::Rows
                };
                survey::sums(stored, lines)?.into_iter().fold(0.0, larger)
            }
            Norm::Max => team.largest(
                stored
                    .columns()
                    .flat_map(|(_, column)| column)
                    .map(|&value| survey::modulus(value))
                    .fold(0.0, larger),
            ),
            Norm::Two => svdvals(a)?.first().map_or(0.0, |&value| value.into()),
            Norm::Nuclear => svdvals(a)?.into_iter().map(Into::<f64>::into).sum(),
            _ => return Err(error!(Unsupported, "{norm:?} is not a norm of distributed matrices")),
        }))
    };
    a.grid().routine("norm", (norm, a), || Ok(()), measure)
}

fn frobenius<T: Scalar>(a: &DistMatrix<T>) -> f64 {
    let peak = survey::peak(a);
    let Some(exponent) = logb(peak.into()).map(|exponent| exponent.clamp(-1000, 1000)) else {
        return peak;
    };
    let factor = ldexp(1.0, -exponent);
    let of_column = |(_, column): (usize, &[T])| {
        column.iter().map(|&value| (widen(value) * factor).norm_sqr()).sum::<f64>()
    };
    let mut squares = [a.columns().map(of_column).sum()];
    a.grid().team().sum(&mut squares);
    ldexp(a.grid().team().largest(squares[0]).sqrt(), exponent)
}
