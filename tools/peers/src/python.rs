//! Peers in Python, which `python3` has to have.

use crate::{Outcome, median};
use mathmux::{DeviceKind, Queue};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

/// A Python process that times one call for each line that it is sent.
pub struct Peer(Child, BufReader<ChildStdout>);

impl Peer {
    /// Runs a script, with `gpu` or `cpu` as its argument.
    pub fn start(script: &str, kind: DeviceKind) -> Outcome<Peer> {
        let mut python = Command::new("python3");
        python.args([
            "-W",
            "ignore",
            "-c",
            script,
            if kind == DeviceKind::Gpu { "gpu" } else { "cpu" },
        ]);
        let mut child = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let answers = BufReader::new(child.stdout.take().ok_or("Python has no output")?);
        Ok(Peer(child, answers))
    }

    fn seconds(&mut self, case: &str) -> Outcome<f64> {
        writeln!(self.0.stdin.as_ref().ok_or("Python has no input")?, "{case}")?;
        let mut answer = String::new();
        self.1.read_line(&mut answer)?;
        Ok(answer.trim().parse().map_err(|_| format!("Python failed on `{case}`"))?)
    }

    /// The median seconds of mathmux and of the peer, which take turns.
    pub fn race(
        &mut self,
        q: &Queue,
        case: &str,
        ours: &mut dyn FnMut() -> Outcome,
    ) -> Outcome<[f64; 2]> {
        const ROUNDS: usize = 5;
        // A library's threads spin for a while after a call, and would slow the other process.
        let has_threads = q.device().kind == DeviceKind::Cpu && q.threads() > 1;
        let rest = || std::thread::sleep(Duration::from_millis(if has_threads { 120 } else { 0 }));
        let mut times = [Vec::new(), Vec::new()];
        ours().and(Ok(q.sync()?))?;
        for _ in 0..ROUNDS {
            rest();
            times[1].push(self.seconds(case)?);
            rest();
            let start = Instant::now();
            ours().and(Ok(q.sync()?))?;
            times[0].push(start.elapsed().as_secs_f64());
        }
        Ok(times.map(median))
    }
}
