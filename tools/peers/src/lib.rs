//! What the benchmarks in `src/bin` share.

mod python;

use std::error::Error;
use std::time::Instant;

pub use python::Peer;

/// A value, or any error.
pub type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// The median seconds of each contender, over rounds in which they take turns.
pub fn race<const N: usize>(
    rounds: usize,
    contenders: [&mut dyn FnMut() -> Outcome; N],
) -> Outcome<[f64; N]> {
    Ok(laps(rounds, contenders)?.map(median))
}

/// The seconds of each contender in each of those rounds.
pub fn laps<const N: usize>(
    rounds: usize,
    mut contenders: [&mut dyn FnMut() -> Outcome; N],
) -> Outcome<[Vec<f64>; N]> {
    const WARM_UP: usize = 3;
    let mut times = [(); N].map(|()| Vec::new());
    for round in 0..WARM_UP + rounds {
        for (contender, times) in contenders.iter_mut().zip(&mut times) {
            let start = Instant::now();
            contender()?;
            times.extend((round >= WARM_UP).then(|| start.elapsed().as_secs_f64()));
        }
    }
    Ok(times)
}

/// The middle one of an odd number of values.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
