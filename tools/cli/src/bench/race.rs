//! Timing contenders in turns.

use super::Outcome;
use super::cases::Case;
use super::data::{Data, Run};
use mathmux::{Queue, Scalar, copy};
use std::time::{Duration, Instant};

/// A contender takes samples for this long before the next has its turn.
const TURN: Duration = Duration::from_millis(2);
/// A case goes on for this long, and for this many rounds at least.
const BUDGET: Duration = Duration::from_millis(100);
const ROUNDS: usize = 7;
/// Longer than any library's idle threads spin, which would slow another's.
const QUIET: Duration = Duration::from_millis(250);

pub struct Contender<T: Scalar> {
    pub name: String,
    pub data: Data<T>,
    pub run: Run<T>,
}

fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e9
}

/// The time of some work on an idle queue.
fn time(q: &Queue, work: impl FnOnce() -> Outcome) -> Outcome<Duration> {
    q.sync()?;
    let start = Instant::now();
    work()?;
    if q.raw_stream().is_some() {
        q.sync()?;
    }
    Ok(start.elapsed())
}

/// The median nanoseconds of some work alone.
pub fn alone(q: &Queue, mut work: impl FnMut() -> mathmux::Result<()>) -> Outcome<f64> {
    Ok(median((0..ROUNDS).map(|_| time(q, || Ok(work()?))).collect::<Outcome<_>>()?))
}

/// Each contender's median nanoseconds for one call. The first round only warms up.
pub fn race<T: Scalar>(case: &Case, contenders: &mut [Contender<T>]) -> Outcome<Vec<f64>> {
    let (mut times, mut start) = (vec![Vec::new(); contenders.len()], Instant::now());
    let needs_quiet = case.is_threaded && contenders.len() > 2;
    let kept = contenders
        .iter_mut()
        .map(|one| one.data.overwritten(case).map(|input| input.try_clone()).transpose());
    let kept = kept.collect::<Result<Vec<_>, _>>()?;
    for round in 0.. {
        for ((Contender { data, run, .. }, times), kept) in
            contenders.iter_mut().zip(&mut times).zip(&kept)
        {
            let q = &data.a.queue().clone();
            std::thread::sleep(if needs_quiet { QUIET } else { Duration::ZERO });
            let turn = Instant::now();
            while {
                if let (Some(kept), Some(input)) = (kept, data.overwritten(case)) {
                    copy(q, kept, input)?;
                }
                let sample = time(q, || run(data))?;
                times.extend((round > 0).then_some(sample));
                turn.elapsed() < if needs_quiet { 10 * TURN } else { TURN }
            } {}
        }
        match round {
            0 => start = Instant::now(),
            ROUNDS.. if start.elapsed() > BUDGET => break,
            _ => {}
        }
    }
    Ok(times.into_iter().map(|times| median(times) / case.calls() as f64).collect())
}
