//! The calls of [transforms and convolvers](crate::fft), which are prepared objects. A transform takes its arrays as
//! vectors of real and imaginary parts.

use super::declare::calls;
use super::shapes::is_vector;
use crate::fft::Blocks;
use crate::{Input, Output, Real, Scalar, Shape};

calls! {
    /// `y` = the transform of `x`.
    DftKeeping<T: Real> {}
        { x: Input<T> as Dense, y: Output<T> as Dense }
        where is_vector(x, x.len()) && is_vector(y, y.len());

    /// `y` = the transform of `x`, which may be left with any values.
    DftSpending<T: Real> {}
        { x: Output<T> as Dense, y: Output<T> as Dense }
        where is_vector(x, x.len()) && is_vector(y, y.len());

    /// `y` = its transform.
    DftInPlace<T: Real> {}
        { y: Output<T> as Dense }
        where is_vector(y, y.len());

    /// Each column of `y` = a part of the convolution of those of `x` and `h`. The filters `h` are repeated along
    /// an axis of extent 1.
    Convolve<T: Scalar> { blocks: Blocks }
        { x: Input<T> as Any, h: Input<T> as Any, y: Output<T> as Any }
        where !x.is_empty() && !h.is_empty() && blocks.hold(h.rows()) && x.shape[1..] == y.shape[1..]
            && Shape([1, h.cols(), h.count()]).broadcasts_to(y.shape);
}
