//! The order and the values of a spectrum's frequencies, and the lengths that are quick.

use crate::elementwise::{self as ew, InPlace};
use crate::{BatchMut, BatchRef, Element, Queue, Real, Result, VecMut};
use mathmux_api::fft::next_smooth;
use mathmux_api::{Input, Output, Shape, ensure};

/// The smallest length from `len` up whose prime factors are at most 11. Zero-padding to it makes a transform quick.
///
/// It gives `len` itself if that is zero, or if the next would overflow.
///
/// ```
/// assert_eq!(mathmux::fft::next_fast_len(1009), 1024);
/// ```
pub fn next_fast_len(len: usize) -> usize {
    next_smooth(len, &[2, 3, 5, 7, 11]).filter(|_| len > 0).unwrap_or(len)
}

/// `y` = the frequency of each element of an [`fft`](super::fft) of its length, in cycles per unit of the samples'
/// `spacing`. Those of the second half are negative.
///
/// ```
/// let mut y = [0.0; 4];
/// mathmux::fft::fftfreq(&mathmux::Queue::new()?, 0.5, &mut y)?;
/// assert_eq!(y, [0.0, 0.5, -1.0, -0.5]);
/// # Ok::<(), mathmux::Error>(())
/// ```
pub fn fftfreq<'a, R: Real>(q: &Queue, spacing: R, y: impl Into<VecMut<'a, R>>) -> Result<()> {
    let y = y.into().output();
    q.entry_point("fftfreq", || {
        let n = y.rows();
        let (positive, negative) = q.accept("y", y)?.split(0, n.div_ceil(2));
        frequencies(q, 0.0, n, spacing, positive)?;
        frequencies(q, -((n / 2) as f64), n, spacing, negative)
    })
}

/// [`fftfreq`] for the [`rfft`](super::rfft) of `n` samples, so `y` has `n/2 + 1` elements.
pub fn rfftfreq<'a, R: Real>(
    q: &Queue,
    n: usize,
    spacing: R,
    y: impl Into<VecMut<'a, R>>,
) -> Result<()> {
    let y = y.into().output();
    q.entry_point("rfftfreq", || {
        let len = y.rows();
        ensure!(
            len == n / 2 + 1,
            Shape,
            "`y` has {len} elements, and {n} samples have {} frequencies",
            n / 2 + 1
        );
        frequencies(q, 0.0, n.max(1), spacing, q.accept("y", y)?)
    })
}

fn frequencies<R: Real>(
    q: &Queue,
    first: f64,
    n: usize,
    spacing: R,
    mut y: Output<R>,
) -> Result<()> {
    ew::arange(q, R::nearest(first), R::one(), BatchMut::new(y.reborrow()))?;
    ew::mul(q, InPlace, &[R::nearest(1.0 / (n as f64 * spacing.into()))], BatchMut::new(y))
}

macro_rules! shifts {
    ($($(#[$doc:meta])* $name:ident $rank:literal $is_inverse:literal;)*) => {$(
        $(#[$doc])*
        pub fn $name<'a, T: Element>(q: &Queue, x: impl Into<BatchRef<'a, T>>, y: impl Into<BatchMut<'a, T>>) -> Result<()> {
            let (x, y) = (x.into().input(), y.into().output());
            q.entry_point(stringify!($name), || {
                ensure!(x.shape == y.shape, Shape, "`x` is {} and `y` is {}", Shape(x.shape), Shape(y.shape));
                shift(q, $rank, $is_inverse, q.accept("x", x)?, q.accept("y", y)?)
            })
        }
    )*};
}

shifts! {
    /// `y` = each column of `x`, rolled until frequency zero is in its middle, at row `n/2`.
    fftshift 1 false;
    /// The inverse of [`fftshift`].
    ifftshift 1 true;
    /// [`fftshift`] along both the columns and the rows of each matrix.
    fftshift2 2 false;
    /// The inverse of [`fftshift2`].
    ifftshift2 2 true;
}

/// Exchanges the halves of the first `rank` axes.
fn shift<T: Element>(
    q: &Queue,
    rank: usize,
    is_inverse: bool,
    x: Input<T>,
    y: Output<T>,
) -> Result<()> {
    let Some(axis) = rank.checked_sub(1) else { return q.copy(x, y) };
    let n = x.shape[axis];
    let cut = if is_inverse { n / 2 } else { n.div_ceil(2) };
    let ((x_front, x_back), (y_front, y_back)) = (x.split(axis, cut), y.split(axis, n - cut));
    shift(q, axis, is_inverse, x_back, y_front)?;
    shift(q, axis, is_inverse, x_front, y_back)
}
