//! What random numbers promise apart from any backend. The matrix holds each to the same bits.

mod engines;
mod fit;
mod parameters;

use mathmux::rng::{self, Distribution, Engine};
use mathmux::{Element, Queue};

fn draw<T: Element>(
    engine: &mut impl Engine,
    distribution: &impl Distribution<T>,
    len: usize,
) -> Vec<T> {
    let mut values = vec![T::default(); len];
    rng::fill(&Queue::open("native").unwrap(), engine, distribution, &mut values).unwrap();
    values
}
