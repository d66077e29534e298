//! Values that follow from their places.

use super::Input;
use super::expression::assign;
use super::input::Stored;
use super::nodes::{Apply, Cast, Constant, Node};
use crate::memory::Temporary;
use crate::{BatchMut, BatchRef, Element, ElementType, Numeric, Ordered, Queue, Real, Result};
use mathmux_api::Output;
use mathmux_api::calls::Cumsum;
use mathmux_api::expression::{Literal, Operation};

/// `z = value`, everywhere.
pub fn fill<'a, T: Element>(q: &Queue, value: T, z: impl Into<BatchMut<'a, T>>) -> Result<()> {
    let z = z.into().output();
    q.entry_point("fill", || q.fill(value, q.accept("z", z)?))
}

/// `z[i] = x[0] + … + x[i]`, down each column.
///
/// Floats are summed in `f64`, and a device gives the same bits each time. Rounding never makes a sum fall where
/// `x` is not negative, so [`searchsorted`](super::searchsorted) can take it.
///
/// ```
/// let mut z = [0; 3];
/// mathmux::elementwise::cumsum(&mathmux::Queue::new()?, &[1, 2, 3], &mut z)?;
/// assert_eq!(z, [1, 3, 6]);
/// # Ok::<(), mathmux::Error>(())
/// ```
#[doc(alias("scan", "cumulative_sum"))]
pub fn cumsum<'a, T: Numeric>(
    q: &Queue,
    x: impl Input<'a, T>,
    z: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    let (x, z) = (x.input_node(), z.into().output());
    q.entry_point("cumsum", || running_sum(q, &x, z))
}

fn running_sum<T: Numeric>(q: &Queue, x: &dyn Node, mut z: Output<'_, T>) -> Result<()> {
    let x = Stored::beside(q, "x", x, z.reborrow())?;
    q.run(Cumsum { x: x.input().broadcast(z.shape)?, y: z.write_only() })
}

/// `z[n] = start + n·step`, with `n` counted down the columns, and computed in the type `S`.
fn progression<S: Element, T: Element>(
    q: &Queue,
    [start, step]: [&dyn Node; 2],
    z: Output<'_, T>,
) -> Result<()> {
    let mut counts = Temporary::<i64>::new(q, z.on_device, [z.len(), 1, 1])?;
    running_sum(q, &Constant(1_i64), counts.output())?;
    let place = Apply(
        Operation::Sub,
        (BatchRef::new(counts.input().reshaped(z.shape)), Literal::Integer(1)),
    );
    let distance = Apply(Operation::Mul, (Cast(S::TYPE, place), Cast(S::TYPE, step)));
    assign(q, "z", &Cast(T::TYPE, Apply(Operation::Add, (distance, Cast(S::TYPE, start)))), z)
}

/// `z[n] = start + n·step`, with `n` counted down the columns. The length is that of `z`.
///
/// ```
/// let mut z = [0; 4];
/// mathmux::elementwise::arange(&mathmux::Queue::new()?, 10, -3, &mut z)?;
/// assert_eq!(z, [10, 7, 4, 1]);
/// # Ok::<(), mathmux::Error>(())
/// ```
#[doc(alias = "iota")]
pub fn arange<'a, T: Ordered>(
    q: &Queue,
    start: T,
    step: T,
    z: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    let (z, numbers): (_, [&dyn Node; 2]) =
        (z.into().output(), [&Constant(start), &Constant(step)]);
    q.entry_point("arange", || match T::TYPE {
        ElementType::I64 | ElementType::U64 => progression::<T, T>(q, numbers, q.accept("z", z)?),
        _ => progression::<f64, T>(q, numbers, q.accept("z", z)?),
    })
}

/// `z` = evenly spaced values from `start` to exactly `stop`, counted down the columns. One element is `start`.
pub fn linspace<'a, T: Real>(
    q: &Queue,
    start: T,
    stop: T,
    z: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    let z = z.into().output();
    q.entry_point("linspace", || {
        let mut z = q.accept("z", z)?;
        if z.len() <= 1 {
            return q.fill(start, z);
        }
        let (first, last, steps): (f64, f64, f64) =
            (start.into(), stop.into(), (z.len() - 1) as f64);
        // Halving is exact where the distance would overflow.
        let scale = if (last - first).is_infinite() { 2.0 } else { 1.0 };
        let step = (last / scale - first / scale) / steps;
        progression::<f64, T>(q, [&Constant(first / scale), &Constant(step)], z.reborrow())?;
        if scale != 1.0 {
            assign(
                q,
                "z",
                &Apply(Operation::Mul, (super::InPlace, Literal::Float(scale))),
                z.reborrow(),
            )?;
        }
        let corner = z.shape.map(|extent| extent - 1);
        q.fill(stop, z.block(corner[0], corner[1], 1, 1).narrowed(2, corner[2], 1))
    })
}
