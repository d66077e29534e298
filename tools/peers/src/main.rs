//! Benchmarks of mathmux beside its peers, interleaved in one run: `peers NAME`.

mod cublas;
mod random;

use std::error::Error;
use std::time::Instant;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// The median seconds of each contender, over rounds in which they take turns.
fn race<const N: usize>(
    rounds: usize,
    mut contenders: [&mut dyn FnMut() -> Outcome; N],
) -> Outcome<[f64; N]> {
    const WARM_UP: usize = 3;
    let mut times = [(); N].map(|()| Vec::new());
    for round in 0..WARM_UP + rounds {
        for (contender, times) in contenders.iter_mut().zip(&mut times) {
            let start = Instant::now();
            contender()?;
            times.extend((round >= WARM_UP).then(|| start.elapsed().as_secs_f64()));
        }
    }
    Ok(times.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[rounds / 2]
    }))
}

fn main() -> Outcome {
    match std::env::args().nth(1).as_deref() {
        Some("cublas") => cublas::run(),
        Some("random-cpu") => random::cpu(),
        Some("random-cuda") => random::cuda(),
        _ => Err("usage: peers cublas | random-cpu | random-cuda".into()),
    }
}
