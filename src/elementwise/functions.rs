//! From elements to elements.

use super::Input;
use super::input::{Source, broadcast_to, hoist_constant};
use crate::{BatchMut, BatchRef, Element, Queue, Real, Result, Scalar};
use mathmux_api::calls::{Arithmetic, Convert, Extremum, Modulus};
use mathmux_api::elementwise::Operation;
use mathmux_api::{Output, Term};

/// Checks a function's named inputs against its output, and makes its call.
fn accept<'a, T: Scalar>(
    q: &Queue,
    operation: Operation,
    inputs: &'a [(&str, Source<'a, T>)],
    z: Output<'a, T>,
) -> Result<Arithmetic<'a, T>> {
    let z = q.accept("z", z)?.write_only();
    let (mut terms, mut constants) = ([Term::Absent; 3], [T::zero(); 3]);
    for (index, (name, source)) in inputs.iter().enumerate() {
        (terms[index], constants[index]) = hoist_constant(source.term(q, name, &z)?);
    }
    let [x, y, w] = terms;
    Ok(Arithmetic { operation, constants, x, y, w, z })
}

fn extremum<T: Real>(call: Arithmetic<'_, T>) -> Extremum<'_, T> {
    let Arithmetic { operation, constants, x, y, z, .. } = call;
    Extremum { operation, constants, x, y, z }
}

macro_rules! functions {
    ($Bound:ident, $form:expr; $($(#[$doc:meta])* $name:ident($($input:ident),+) $Operation:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name<'a, T: $Bound>(
            q: &Queue,
            $($input: impl Input<'a, T>,)+
            z: impl Into<BatchMut<'a, T>>,
        ) -> Result<()> {
            let (inputs, z) = ([$((stringify!($input), $input.source())),+], z.into().output());
            q.entry_point(stringify!($name), || q.run($form(accept(q, Operation::$Operation, &inputs, z)?)))
        }
    )*};
}

functions! { Scalar, std::convert::identity;
    /// `z = x + y`
    ///
    /// ```
    /// use mathmux::elementwise::{InPlace, add};
    ///
    /// let (q, mut z) = (mathmux::Queue::new()?, [0.0; 2]);
    /// add(&q, &[1.0, 2.0], &[10.0, 20.0], &mut z)?;
    /// add(&q, InPlace, 0.5, &mut z)?;
    /// assert_eq!(z, [11.5, 22.5]);
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    add(x, y) Add;
    /// `z = x − y`
    #[doc(alias = "subtract")]
    sub(x, y) Sub;
    /// `z = x·y`
    #[doc(alias("multiply", "hadamard"))]
    mul(x, y) Mul;
    /// `z = x / y`. A complex division by zero gives NaN.
    #[doc(alias = "divide")]
    div(x, y) Div;
    /// `z = x / y`, or zero where `y` is zero. An iteration that has converged can go on safely with it.
    div_or_zero(x, y) DivOrZero;
    /// `z = x·y + w`, rounded once if they are real.
    #[doc(alias = "fma")]
    mul_add(x, y, w) MulAdd;
    /// `z = x` where the real part of `condition` is above zero, and elsewhere `z = y`.
    ///
    /// To compare two views, take their difference as the condition.
    #[doc(alias = "where")]
    select(condition, x, y) Select;
    /// `z` = the complex conjugate of `x`.
    conj(x) Conj;
    /// `z = √x`. A negative real number gives NaN, and a complex one its principal root.
    sqrt(x) Sqrt;
    /// `z = eˣ`
    exp(x) Exp;
    /// `z = ln x`. A negative real number gives NaN, and a complex one its principal value.
    #[doc(alias = "ln")]
    log(x) Log;
}

functions! { Real, extremum;
    /// `z` = the smaller of `x` and `y`, or NaN if either is.
    min(x, y) Min;
    /// `z` = the larger of `x` and `y`, or NaN if either is.
    ///
    /// ```
    /// let mut z = [0.0; 3];
    /// mathmux::elementwise::max(&mathmux::Queue::new()?, &[-1.0, 0.5, 2.0], 0.0, &mut z)?;
    /// assert_eq!(z, [0.0, 0.5, 2.0]);
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    max(x, y) Max;
}

/// `z = |x|`, which is real.
pub fn abs<'a, T: Scalar<Real = R>, R: Real>(
    q: &Queue,
    x: impl Input<'a, T, R>,
    z: impl Into<BatchMut<'a, R>>,
) -> Result<()> {
    let (x, z) = (x.source(), z.into().output());
    q.entry_point("abs", || {
        let y = q.accept("z", z)?.write_only();
        q.run(Modulus { x: x.term(q, "x", &y)?, y })
    })
}

/// `z = x`, between any two element types.
///
/// A float becomes the nearest float, or the integer towards zero. An integer type saturates, and
/// takes NaN as zero. A real type takes the real part. Between different types, values pass through
/// `f64`, which rounds integers beyond 2⁵³, and on their way to `f16` and `bf16` also through `f32`.
///
/// ```
/// let mut bytes = [0_u8; 3];
/// mathmux::elementwise::cast(&mathmux::Queue::new()?, &[-1.0, 2.9, 300.0], &mut bytes)?;
/// assert_eq!(bytes, [0, 2, 255]);
/// # Ok::<(), mathmux::Error>(())
/// ```
pub fn cast<'a, T: Element, U: Element>(
    q: &Queue,
    x: impl Into<BatchRef<'a, T>>,
    z: impl Into<BatchMut<'a, U>>,
) -> Result<()> {
    let (x, z) = (x.into().input(), z.into().output());
    q.entry_point("cast", || {
        let y = q.accept("z", z)?.write_only();
        let x = broadcast_to(q, "x", x, &y)?;
        match T::TYPE == U::TYPE {
            true => q.copy(x.reinterpreted(), y),
            false => q.run(Convert { shift: 0.0, rounds: false, x, y }),
        }
    })
}
