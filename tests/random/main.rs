//! What random numbers promise apart from any backend. The matrix holds each to the same bits.

mod engines;
mod fit;
mod parameters;

use mathmux::rng::{self, Distribution, Engine};
use mathmux::{Element, Queue};
use std::sync::LazyLock;

static QUEUE: LazyLock<Queue> = LazyLock::new(|| Queue::open("native").unwrap());

fn draw<T: Element>(
    engine: &mut impl Engine,
    distribution: &impl Distribution<T>,
    len: usize,
) -> Vec<T> {
    let mut values = vec![T::default(); len];
    rng::fill(&QUEUE, engine, distribution, &mut values).unwrap();
    values
}
