//! The `mathmux` tool: what this machine has, whether it is right, what runs where, and how fast.

mod bench;
mod check;
mod coverage;
mod info;
mod shim;
mod table;

use clap::{Parser, Subcommand};
use mathmux::Queue;
use std::error::Error;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

#[derive(Parser)]
#[command(name = "mathmux", version, about)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Only the device that this selects, such as `mkl` or `cuda:0` [default: every device, and for
    /// `bench` the best CPU and GPU]
    #[arg(long, global = true, value_name = "SELECTOR")]
    device: Option<String>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// List the devices and their libraries
    Info {
        /// Add paths, and each candidate that was turned down, with what to do about it
        #[arg(long, short)]
        verbose: bool,
    },
    /// Check every routine against a reference; the exit status is 1 on any failure
    Check {
        /// Add large sizes, which take minutes and up to 9 GB
        #[arg(long)]
        full: bool,
        /// Only these domains or functions, such as `lapack` or `gemm`
        names: Vec<String>,
    },
    /// Show the route of every routine on every device
    Coverage,
    /// Time routines in turns with the vendors' raw calls, and compare their results
    Bench {
        /// Only the cases whose names hold all these words, such as "gemm_batch f32 n=8"; without a
        /// type, that is f64
        #[arg(default_value = "f64")]
        cases: Vec<String>,
    },
    /// Compile the SYCL backend's shim into the cache, for machines that have no C++ compiler
    BuildShim,
}

/// What a command found, in both forms.
struct Report {
    text: String,
    json: serde_json::Value,
    is_success: bool,
}

/// A queue, and the selector that opened it.
struct Target {
    selector: String,
    queue: Queue,
}

/// The selected device, or all of them.
fn targets(selector: Option<&str>) -> mathmux::Result<Vec<Target>> {
    let selectors = match selector {
        Some(selector) => vec![selector.to_owned()],
        None => mathmux::devices().usable.into_iter().map(|device| device.selector).collect(),
    };
    selectors
        .into_iter()
        .map(|selector| Ok(Target { queue: Queue::open(&selector)?, selector }))
        .collect()
}

/// The selected device, or the best of each kind.
fn fastest_targets(selector: Option<&str>) -> mathmux::Result<Vec<Target>> {
    let mut best = targets(selector.or(Some("cpu")))?;
    if selector.is_none() {
        best.extend(targets(Some("gpu")).unwrap_or_default());
    }
    Ok(best)
}

fn run(arguments: &Arguments) -> Result<bool, Box<dyn Error>> {
    let selector = arguments.device.as_deref();
    let report = match arguments.command {
        Command::Info { verbose } => info::report(selector, verbose)?,
        Command::Check { full, ref names } => check::report(&targets(selector)?, full, names)?,
        Command::Bench { ref cases } => bench::report(&fastest_targets(selector)?, cases)?,
        Command::BuildShim => shim::report()?,
        Command::Coverage => coverage::report(&targets(selector)?),
    };
    let output = if arguments.json { format!("{:#}\n", report.json) } else { report.text };
    match std::io::stdout().write_all(output.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(report.is_success),
    }
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("mathmux: {error}");
            ExitCode::FAILURE
        }
    }
}
