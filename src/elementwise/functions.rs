//! From elements to elements.

use super::Input;
use super::input::{Source, hoist_constant};
use crate::view::Raw;
use crate::{BatchMut, BatchRef, Element, Queue, Real, Result, Scalar};
use mathmux_api::calls::{Arithmetic, Convert, Extremum, Modulus};
use mathmux_api::elementwise::{Operation, absent};
use mathmux_api::{Access, Call};

/// Checks a function's operands, and runs the call that `form` makes of them.
fn apply<T: Scalar, C: Call>(
    q: &Queue,
    operation: Operation,
    inputs: &[(&str, Source<'_, T>)],
    z: Raw<T>,
    form: fn(Arithmetic<T>) -> C,
) -> Result<()> {
    let z = q.accept("z", z)?.with_access(Access::Write);
    let (mut operands, mut constants) = ([absent(&z); 3], [T::zero(); 3]);
    for (index, (name, source)) in inputs.iter().enumerate() {
        let input = source.operand(q, name, &z)?;
        if !z.is_empty() {
            // SAFETY: the input is accepted, and has the output's shape.
            (operands[index], constants[index]) = unsafe { hoist_constant(input, &z) };
        }
    }
    if z.is_empty() {
        return Ok(());
    }
    let [x, y, w] = operands;
    // SAFETY: the operands are accepted and of one shape. The borrows keep an input apart from the
    // output, unless it is the output.
    unsafe { q.run(form(Arithmetic { operation, constants, x, y, w, z })) }
}

fn extremum<T: Real>(
    Arithmetic { operation, constants, x, y, z, .. }: Arithmetic<T>,
) -> Extremum<T> {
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
            let (inputs, z) = ([$((stringify!($input), $input.source())),+], z.into().raw);
            q.entry_point(stringify!($name), || apply(q, Operation::$Operation, &inputs, z, $form))
        }
    )*};
}

functions! { Scalar, std::convert::identity;
    /// `z = x + y`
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
    max(x, y) Max;
}

/// `z = |x|`, which is real.
pub fn abs<'a, T: Scalar<Real = R>, R: Real>(
    q: &Queue,
    x: impl Input<'a, T, R>,
    z: impl Into<BatchMut<'a, R>>,
) -> Result<()> {
    let (x, z) = (x.source(), z.into().raw);
    q.entry_point("abs", || {
        let y = q.accept("z", z)?.with_access(Access::Write);
        let x = x.operand(q, "x", &y)?;
        // SAFETY: as in `apply`.
        if y.is_empty() { Ok(()) } else { unsafe { q.run(Modulus { x, y }) } }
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
    let (x, z) = (Source::View(x.into()), z.into().raw);
    q.entry_point("cast", || {
        let y = q.accept("z", z)?.with_access(Access::Write);
        let x = x.operand(q, "x", &y)?;
        // SAFETY: the operands are accepted and of one shape, and the borrows keep them apart.
        unsafe {
            match T::TYPE == U::TYPE {
                _ if y.is_empty() => Ok(()),
                true => q.transfer(*x, *y),
                false => q.run(Convert { shift: 0.0, rounds: false, x, y }),
            }
        }
    })
}
