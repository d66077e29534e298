//! Accepting arguments, and checking their shapes against one another.

use crate::{Element, Error, Queue, Result};
use mathmux_api::{BorrowKind, Input, Operand, RawView, Shape, ensure, error};

/// An argument's name and shape.
type Named = (&'static str, [usize; 3]);

/// Fails with the shapes of these arguments, unless they fit.
#[inline]
pub(super) fn check_shapes<const N: usize>(fit: bool, arguments: [Named; N]) -> Result<()> {
    if fit { Ok(()) } else { Err(mismatch(&arguments)) }
}

#[cold]
fn mismatch(arguments: &[Named]) -> Error {
    let describe = |&(name, shape): &Named| format!("`{name}` is {}", Shape(shape));
    let described: Vec<String> = arguments.iter().map(describe).collect();
    match described.split_last() {
        Some((last, rest @ [_, ..])) => error!(Shape, "{} and {last}", rest.join(", ")),
        _ => error!(Shape, "{}", described.concat()),
    }
}

/// Whether a view is square of order `n`.
#[inline]
pub(super) fn is_square(a: &RawView, n: usize) -> bool {
    a.rows() == n && a.cols() == n
}

/// Accepts an input of a call on `count` problems, repeating it if it holds only one.
#[inline]
pub(super) fn accept_input<'a, T: Element>(
    q: &Queue,
    name: &str,
    x: Input<'a, T>,
    count: usize,
) -> Result<Input<'a, T>> {
    let (x, given) = (q.accept(name, x)?, x.count());
    if given == count {
        return Ok(x);
    }
    ensure!(given == 1, Shape, "`{name}` holds {given} matrices, and the output {count}");
    x.broadcast([x.rows(), x.cols(), count])
}

/// Accepts two vectors of one length, or batches of them.
#[inline]
pub(super) fn accept_pair<T: Element, X: BorrowKind, Y: BorrowKind>(
    q: &Queue,
    x: Operand<T, X>,
    y: Operand<T, Y>,
) -> Result<(Operand<T, X>, Operand<T, Y>)> {
    let (y, x) = (q.accept("y", y)?, q.accept("x", x)?);
    let fit = x.rows() == y.rows() && x.cols() == 1 && y.cols() == 1;
    check_shapes(fit, [("x", x.shape), ("y", y.shape)]).map(|()| (x, y))
}
