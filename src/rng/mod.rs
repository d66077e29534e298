//! Random numbers that are the same, bit for bit, on every CPU and GPU.
//!
//! An engine is a plain value: a position in a stream of 32-bit words. A distribution turns a
//! fixed number of words into each element. A fill therefore gives the same numbers however it is
//! split, and whichever backend runs it.

mod distributions;
mod engines;

use crate::{BatchMut, Element, Queue, Result};
use mathmux_api::Access;

pub use distributions::{Bits, Distribution, Normal, Uniform};
pub use engines::{Engine, Philox4x32};

/// Fills a vector, matrix or batch with the engine's next values of a distribution.
///
/// Elements are numbered down the columns of the view, whatever its strides, and a batch goes
/// matrix by matrix. If the call fails, the engine stays where it was.
///
/// ```
/// use mathmux::{Queue, rng};
///
/// let q = Queue::new()?;
/// let mut words = [0_u32; 2];
/// rng::fill(&q, &mut rng::Philox4x32::new(42), &rng::Bits, &mut words)?;
/// assert_eq!(words, [0x9cea_f053, 0x77f5_493b]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// Only [those that every routine has](crate#errors).
pub fn fill<'a, T: Element>(
    q: &Queue,
    engine: &mut impl Engine,
    distribution: &impl Distribution<T>,
    out: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    let out = out.into().raw;
    q.routine("fill", || {
        let out = q.accept("out", out)?.with_access(Access::Write);
        if out.is_empty() {
            return Ok(());
        }
        // SAFETY: the operand is accepted, and the distribution is one for its type.
        unsafe { engine.fill(q, distribution.law(), out) }
    })
}
