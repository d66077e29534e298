//! Sources of random words.

use crate::{Element, Queue, Result};
use mathmux_api::Operand;
use mathmux_api::calls::Random;
use mathmux_api::random::{Generator, Law, Philox};

/// A source of random numbers for [`fill`](super::fill).
///
/// The trait is sealed.
pub trait Engine: sealed::Sealed {}

mod sealed {
    use super::{Element, Law, Operand, Queue, Result};

    pub trait Sealed {
        /// # Safety
        /// `out` is writable, not empty, in host memory or the queue's, and of a type of the law.
        unsafe fn fill<T: Element>(&mut self, q: &Queue, law: Law, out: Operand<T>) -> Result<()>;
    }
}

/// Philox4x32-10, a counter-based engine.
///
/// The key is the low and the high half of the seed. Blocks are counted from zero, and each gives
/// its four words in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Philox4x32(Philox);

impl Philox4x32 {
    /// The start of a seed's stream.
    pub fn new(seed: u64) -> Self {
        Philox4x32(Philox::new(seed))
    }
}

impl Engine for Philox4x32 {}

impl sealed::Sealed for Philox4x32 {
    unsafe fn fill<T: Element>(&mut self, q: &Queue, law: Law, out: Operand<T>) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe { q.run(Random { generator: Generator::Philox(self.0), law, out })? };
        self.0 = self.0.skipped(out.len() as u128 * law.words(T::TYPE) as u128);
        Ok(())
    }
}
