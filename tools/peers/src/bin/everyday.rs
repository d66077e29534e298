//! Everyday `linalg` calls beside PyTorch on a GPU, or NumPy and SciPy on a CPU, which `python3` has to have.
//!
//! `everyday SELECTOR SEED` draws square, tall and batched shapes from the seed. `everyday SELECTOR CASE...` times
//! cases such as `"qr f64 1000000 16"`, or with a count `"svd f64 3 3 100000"`.

use mathmux::{Batch, DeviceKind, Queue, Real, Scalar, Uplo, blas, c32, c64, linalg, rng};
use mathmux_peers::{Outcome, Peer};
use rand::RngExt;

const SQUARE: [&str; 7] = ["solve", "lu_solve", "inv", "det", "cholesky", "eigh", "svd"];
const BATCHED: [&str; 6] = ["solve", "inv", "det", "cholesky", "eigh", "svd"];
const TALL: [&str; 4] = ["qr", "lstsq", "svd", "pinv"];

/// One shape for each square and batched call and two for each tall one, evenly in the logarithm of each side.
fn drawn_cases(kind: DeviceKind, seed: u64) -> Vec<String> {
    let mut engine = rng::Philox4x32::new(seed);
    let mut between =
        |least: f64, most: f64| engine.random_range(least.ln()..most.ln()).exp() as usize;
    let (most_order, most_elements) =
        if kind == DeviceKind::Gpu { (4000.0, 1e8) } else { (1500.0, 1e7) };
    let mut cases = Vec::new();
    for call in SQUARE {
        let n = between(most_order / 20.0, most_order);
        cases.push(format!("{call} f64 {n} {n}"));
    }
    for call in [TALL, TALL].concat() {
        let n = between(2.0, 257.0);
        let m = between(most_elements / 10.0, most_elements) / n.max(10);
        cases.push(format!("{call} f64 {m} {n}"));
    }
    for call in BATCHED {
        let n = between(2.0, 33.0);
        let count = between(most_elements / 100.0, most_elements / 10.0) / (n * n);
        cases.push(format!("{call} f64 {n} {n} {count}"));
    }
    cases
}

fn random<T: Scalar>(q: &Queue, count: usize, rows: usize, cols: usize) -> Outcome<Batch<T>> {
    let mut drawn = Batch::<c64>::zeros(q, count, rows, cols)?;
    let normal = rng::ComplexNormal::new(c64::ZERO, 1.0)?;
    rng::fill(q, &mut rng::Philox4x32::new(cols as u64), &normal, &mut drawn)?;
    let mut a = Batch::zeros(q, count, rows, cols)?;
    mathmux::elementwise::cast(q, &drawn, &mut a)?;
    Ok(a)
}

/// It asks for the status, as the peers look at theirs.
fn run_batch<T: Scalar>(q: &Queue, call: &str, a: &Batch<T>, b: &Batch<T>) -> Outcome {
    let status = match call {
        "solve" => linalg::solve_batch(q, a, b)?.1,
        "inv" => linalg::inv_batch(q, a)?.1,
        "det" => linalg::det_batch(q, a)?.1,
        "cholesky" => linalg::cholesky_batch(q, Uplo::Lower, a)?.1,
        "eigh" => linalg::eigh_batch(q, Uplo::Lower, a)?.1,
        "svd" => linalg::svd_batch(q, a)?.1,
        _ => return Err(format!("there is no batched call `{call}`").into()),
    };
    Ok(status.failures().map(drop)?)
}

/// The median seconds of mathmux and of the peer, which take turns.
fn measure<T: Scalar>(
    q: &Queue,
    peer: &mut Peer,
    call: &str,
    [m, n, count]: [usize; 3],
) -> Outcome<[f64; 2]> {
    let (mut all_a, all_b) = (random::<T>(q, count, m, n)?, random::<T>(q, count, m, 1)?);
    if matches!(call, "cholesky" | "eigh") {
        let order = T::from_real(Real::nearest(n as f64));
        let mut definite =
            Batch::from_fn(q, count, n, n, |_, i, j| if i == j { order } else { T::zero() })?;
        blas::gemm_batch(q, T::one(), all_a.h(), &all_a, T::one(), &mut definite)?;
        all_a = definite;
    }
    let (a, b) = (all_a.matrix(0)?, all_b.matrix(0)?);
    let lu = (call == "lu_solve").then(|| linalg::Lu::new(q, a)).transpose()?;
    let ours = || -> Outcome {
        match (call, &lu) {
            _ if count > 1 => run_batch(q, call, &all_a, &all_b)?,
            (_, Some(lu)) => drop(lu.solve(b)?),
            ("solve", _) => drop(linalg::solve(q, a, b)?),
            ("inv", _) => drop(linalg::inv(q, a)?),
            ("det", _) => _ = linalg::det(q, a)?,
            ("cholesky", _) => drop(linalg::Cholesky::new(q, Uplo::Lower, a)?),
            ("eigh", _) => drop(linalg::eigh(q, Uplo::Lower, a)?),
            ("qr", _) => drop(linalg::Qr::new(q, a).and_then(|qr| Ok((qr.q()?, qr.r()?)))?),
            ("lstsq", _) => drop(linalg::lstsq(q, a, b)?),
            ("svd", _) => drop(linalg::svd(q, a)?),
            ("pinv", _) => drop(linalg::pinv(q, a)?),
            _ => return Err(format!("there is no call `{call}`").into()),
        }
        Ok(())
    };
    peer.race(q, &format!("{call} {} {m} {n} {count}", T::TYPE), &mut { ours })
}

fn main() -> Outcome {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [selector, first, ..] = &arguments[..] else {
        return Err("usage: everyday SELECTOR (SEED | CASE...)".into());
    };
    let q = Queue::open(selector)?;
    let kind = q.device().kind;
    let cases =
        first.parse().map_or_else(|_| arguments[1..].to_vec(), |seed| drawn_cases(kind, seed));
    let (mut peer, mut ratios) = (Peer::start(include_str!("everyday.py"), kind)?, Vec::new());
    println!("{}\n\n| case | ms | the peer's ms | speed |\n|---|---|---|---|", q.device());
    for case in &cases {
        let [call, ty, m, n, count, ..] = case.split(' ').chain(["1"]).collect::<Vec<_>>()[..]
        else {
            return Err(format!("`{case}` is not a call, a type, rows and columns").into());
        };
        let measure = match ty {
            "f32" => measure::<f32>,
            "f64" => measure::<f64>,
            "c32" => measure::<c32>,
            "c64" => measure::<c64>,
            _ => return Err(format!("there is no type `{ty}`").into()),
        };
        let [ours, theirs] =
            measure(&q, &mut peer, call, [m.parse()?, n.parse()?, count.parse()?])?;
        println!("| {case} | {:.2} | {:.2} | {:.2} |", ours * 1e3, theirs * 1e3, theirs / ours);
        ratios.push(theirs / ours);
    }
    let mean = ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64;
    let least = ratios.iter().copied().fold(f64::INFINITY, f64::min);
    println!("\nThe geometric mean is {:.2}, and the least is {least:.2}.", mean.exp());
    Ok(())
}
