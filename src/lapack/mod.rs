//! LAPACK, in place and in its storage formats, on the matrix as the view shows it.
//!
//! Indices and pivots count from zero. A factor made on one backend works on any other. A matrix
//! may have at most 2³¹ − 1 rows.
//!
//! The [errors that every routine has](crate#errors) are not repeated here.

mod cholesky;
pub(crate) mod lu;

use crate::memory::read;
use crate::view::Shape;
use crate::{Queue, Result, Scalar};
use mathmux_api::{Operand, View, ensure, error};

pub use cholesky::{potrf, potrs};
pub use lu::{Pivots, getrf, getrs};

/// Checks that `a` is square, and that `b` has as many rows.
pub(crate) fn check_system(name: &str, a: &View, b: Option<&View>) -> Result<()> {
    ensure!(a.rows() == a.cols(), Shape, "`{name}` is {}, and must be square", Shape(a.shape));
    if let Some(b) = b {
        ensure!(
            b.rows() == a.rows(),
            Shape,
            "`{name}` is {} and `b` is {}",
            Shape(a.shape),
            Shape(b.shape)
        );
    }
    Ok(())
}

/// The index that a routine's `info` names, if any.
fn reported_index(info: i32, order: usize) -> Result<Option<usize>> {
    match usize::try_from(info) {
        Ok(info) if info <= order => Ok(info.checked_sub(1)),
        _ => Err(error!(Backend, "the library set `info` to {info} for a matrix of order {order}")),
    }
}

/// The first of the leading `len` diagonal elements for which `test` holds.
///
/// # Safety
/// `a` is readable, and in host memory or the queue's.
unsafe fn find_on_diagonal<T: Scalar>(
    q: &Queue,
    a: Operand<T>,
    len: usize,
    test: impl Fn(T) -> bool,
) -> Result<Option<usize>> {
    let diagonal = a.map(|view| view.diagonal().narrowed(0, 0, len));
    // SAFETY: passed on from the caller.
    unsafe {
        Ok(match a.on_device {
            true => read(q, diagonal)?.into_iter().position(test),
            false => (0..len).position(|i| test(*diagonal.at(i, 0))),
        })
    }
}
