//! Sparse products and solves beside CuPy on a GPU, or beside SciPy on one thread of a CPU: `sparse SELECTOR [FILE.mtx...]`.
//!
//! The matrices are seven-point Laplacians on cubes, and the files, which have to be real and positive definite.

use mathmux::sparse::{self, Csr, Iterative};
use mathmux::{DeviceKind, ErrorKind, Queue, Vector};
use mathmux_peers::{Outcome, Peer};

/// The products of one sample, and the iterations of one solve.
const STEPS: usize = 96;

fn laplacian(q: &Queue, side: usize) -> Outcome<Csr<f64>> {
    let springs = |i: usize| {
        let ahead =
            [1, side, side * side].into_iter().filter(move |step| i / step % side + 1 < side);
        ahead.flat_map(move |step| [(i, i + step, -1.0), (i + step, i, -1.0)]).chain([(i, i, 6.0)])
    };
    Ok(Csr::from_triplets(q, side.pow(3), side.pow(3), (0..side.pow(3)).flat_map(springs))?)
}

fn measure(q: &Queue, peer: &mut Peer, call: &str, source: &str, a: &Csr<f64>) -> Outcome {
    let (b, mut x) = (Vector::full(q, a.rows(), 1.0)?, Vector::zeros(q, a.rows())?);
    let mut ours = || -> Outcome {
        match call {
            "spmv" => (0..STEPS).try_for_each(|_| sparse::spmv(q, 1.0, a, &b, 0.0, &mut x))?,
            "solve" => drop(sparse::solve(q, a, &b)?),
            _ => match Iterative::new().rtol(0.0).max_iterations(STEPS).cg(
                q,
                a,
                &b,
                &mut Vector::zeros(q, a.rows())?,
            ) {
                Err(error)
                    if matches!(error.kind(), ErrorKind::NotConverged { index: STEPS, .. }) => {}
                outcome => return Err(format!("CG did not take all its steps: {outcome:?}").into()),
            },
        }
        Ok(())
    };
    let [time, theirs] = peer.race(q, &format!("{call} {STEPS} {source}"), &mut ours)?;
    let unit = 1e3 / if call == "solve" { 1.0 } else { STEPS as f64 };
    println!(
        "| {call} {source} | {:.4} | {:.4} | {:.2} |",
        time * unit,
        theirs * unit,
        theirs / time
    );
    Ok(())
}

fn main() -> Outcome {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (selector, files) =
        arguments.split_first().ok_or("usage: sparse SELECTOR [FILE.mtx...]")?;
    let q = Queue::open(selector)?;
    q.set_threads(1)?;
    let (mut peer, is_gpu) = (
        Peer::start(include_str!("sparse.py"), q.device().kind)?,
        q.device().kind == DeviceKind::Gpu,
    );
    println!("{}\n\n| case | ms | the peer's ms | speed |\n|---|---|---|---|", q.device());
    let sides = if is_gpu { ["40", "160"] } else { ["24", "80"] };
    for source in sides.into_iter().chain(files.iter().map(String::as_str)) {
        let a = match source.parse() {
            Ok(side) => laplacian(&q, side)?,
            Err(_) => sparse::read_matrix_market(&q, source)?,
        };
        for call in ["spmv", "cg", "solve"]
            .into_iter()
            .filter(|&call| call != "solve" || !is_gpu && a.rows() < 20_000)
        {
            measure(&q, &mut peer, call, source, &a)?;
        }
    }
    Ok(())
}
