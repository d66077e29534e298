//! The time to a first result, each in a new process: of `native`, and of `gpu` beside that of a
//! bare CUDA context.

use mathmux::{Queue, Vector};
use mathmux_peers::Outcome;
use std::process::Command;
use std::time::Instant;

const ROUNDS: usize = 5;

/// Starts one of them, and gives the milliseconds.
fn start(name: &str) -> Outcome<f64> {
    let begin = Instant::now();
    let elapsed = || Ok(begin.elapsed().as_secs_f64() * 1e3);
    if name == "driver" {
        return cudarc::driver::CudaContext::new(0)
            .map_err(Into::into)
            .and_then(|_context| elapsed());
    }
    let q = Queue::open(name)?;
    // On a GPU, this loads a kernel from the cache.
    let _ones = Vector::full(&q, 16, 1.0)?;
    q.sync()?;
    elapsed()
}

fn main() -> Outcome {
    if let Some(name) = std::env::args().nth(1) {
        println!("{}", start(&name)?);
        return Ok(());
    }
    let mut times = [("native", Vec::new()), ("driver", Vec::new()), ("gpu", Vec::new())];
    // The first round fills the caches.
    for round in 0..=ROUNDS {
        for (name, times) in &mut times {
            let output = Command::new(std::env::current_exe()?).arg(name).output()?;
            times.extend(
                String::from_utf8(output.stdout)?.trim().parse::<f64>().ok().filter(|_| round > 0),
            );
        }
    }
    for (name, mut times) in times {
        times.sort_by(f64::total_cmp);
        match times.get(ROUNDS / 2) {
            Some(time) => println!("{name}: {time:.2} ms"),
            None => println!("{name}: not available"),
        }
    }
    Ok(())
}
