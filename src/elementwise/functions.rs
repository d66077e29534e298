//! From elements to elements. Each function is an expression of one node.

use super::Input;
use super::nodes::Node;
use crate::dispatch::Evaluation;
use crate::{
    BatchMut, BatchRef, Element, ElementType, Numeric, Ordered, Queue, Real, Result, Scalar,
};
use mathmux_api::calls::Convert;
use mathmux_api::expression::{Argument, Literal, Operation};
use mathmux_api::{Output, Shape, elementwise_functions, ensure};

/// Runs a function of named arguments of this type.
fn apply<U: Element>(
    q: &Queue,
    operation: Operation,
    ty: ElementType,
    inputs: &[(&str, &dyn Node)],
    z: Output<'_, U>,
) -> Result<()> {
    let mut evaluation = Evaluation::with_target(q, z)?;
    let mut arguments = [Argument::Literal(Literal::Integer(0)); 3];
    for (argument, &(name, node)) in arguments.iter_mut().zip(inputs) {
        *argument = Argument::Value(evaluation.value_of(name, node, ty)?);
    }
    let value = evaluation.apply(operation, &arguments[..inputs.len()])?;
    evaluation.run(value)
}

/// Gives each row of the table of functions its function.
macro_rules! functions {
    ($($(#[$doc:meta])* $Name:ident $name:ident $arguments:tt $Bound:ident $(-> $Part:ident)?, $method:tt;)*) => {
        $(functions!(@ [$(#[$doc])*] $Name $name $arguments $Bound $($Part)?);)*
    };
    (@ $docs:tt $Name:ident $name:ident $arguments:tt $Bound:ident) => {
        functions!(@define $docs $Name $name $arguments [T: $Bound] T);
    };
    (@ $docs:tt $Name:ident $name:ident $arguments:tt Numeric Part) => {
        functions!(@define $docs $Name $name $arguments [T: Numeric<Part = R>, R: Element] R);
    };
    (@ $docs:tt $Name:ident $name:ident $arguments:tt Scalar Part) => {
        functions!(@define $docs $Name $name $arguments [T: Scalar<Real = R>, R: Real] R);
    };
    (@define [$($docs:tt)*] $Name:ident $name:ident($($x:ident),+) [$($generics:tt)*] $U:ident) => {
        $($docs)*
        pub fn $name<'a, $($generics)*>(q: &Queue, $($x: impl Input<'a, T, $U>,)+ z: impl Into<BatchMut<'a, $U>>) -> Result<()> {
            let ($($x,)+ z) = ($($x.input_node(),)+ z.into().output());
            q.entry_point(stringify!($name), || apply(q, Operation::$Name, T::TYPE, &[$((stringify!($x), &$x)),+], z))
        }
    };
}

elementwise_functions!(functions);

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
        let x = broadcast_to(q, "x", x, y.shape)?;
        match T::TYPE == U::TYPE {
            true => q.copy(x.reinterpreted(), y),
            false => q.run(Convert { shift: 0.0, rounds: false, x, y }),
        }
    })
}

/// Accepts an input, and repeats it until it has the shape of the output `z`.
pub(super) fn broadcast_to<'a, T: Element>(
    q: &Queue,
    name: &str,
    input: mathmux_api::Input<'a, T>,
    z: [usize; 3],
) -> Result<mathmux_api::Input<'a, T>> {
    let input = q.accept(name, input)?;
    ensure!(
        Shape(input.shape).broadcasts_to(z),
        Shape,
        "`{name}` is {} and the output needs {}; each extent of an input is that or 1",
        Shape(input.shape),
        Shape(z)
    );
    input.broadcast(z)
}
