//! What `linalg`'s checks cost: its time over that of the plain LAPACK routine on copies of the same
//! operands. The arguments are selectors.

use mathmux::{Matrix, Queue, Real, elementwise, lapack, linalg, rng};
use mathmux_peers::{Outcome, race};

const ROUNDS: usize = 21;

fn random<T: Real>(q: &Queue, rows: usize, cols: usize) -> Outcome<Matrix<T>> {
    let (mut drawn, mut a) = (Matrix::<f64>::zeros(q, rows, cols)?, Matrix::zeros(q, rows, cols)?);
    let mut engine = rng::Philox4x32::new((rows + cols) as u64);
    rng::fill(q, &mut engine, &rng::Normal::new(0.0, 1.0)?, &mut drawn)?;
    elementwise::cast(q, &drawn, &mut a)?;
    Ok(a)
}

fn report(q: &Queue, case: String, [checked, plain]: [f64; 2]) {
    println!(
        "| {} | {case} | {:.1} µs | {:.2} |",
        q.device().selector,
        plain * 1e6,
        checked / plain
    );
}

fn solve<T: Real>(q: &Queue, n: usize, has_units: bool) -> Outcome {
    let (mut a, b) = (random::<T>(q, n, n)?, random::<T>(q, n, 1)?);
    if has_units {
        let units = Matrix::from_fn(q, n, 1, |i, _| T::nearest(10_f64.powi(i as i32 % 7)))?;
        elementwise::mul(q, elementwise::InPlace, &units, &mut a)?;
    }
    let mut checked = || Ok(linalg::solve(q, &a, &b).and_then(|_| q.sync())?);
    let mut plain = || {
        lapack::gesv(q, &mut a.try_clone()?, &mut b.try_clone()?)?;
        Ok(q.sync()?)
    };
    let case = format!("solve {} {n}{}", T::TYPE, if has_units { ", rows in units" } else { "" });
    report(q, case, race(ROUNDS, [&mut checked, &mut plain])?);
    Ok(())
}

fn lstsq<T: Real>(q: &Queue, rows: usize, cols: usize) -> Outcome {
    let (a, b) = (random::<T>(q, rows, cols)?, random::<T>(q, rows, 1)?);
    let mut checked = || Ok(linalg::lstsq(q, &a, &b).and_then(|_| q.sync())?);
    let mut plain = || {
        lapack::gels(q, &mut a.try_clone()?, &mut b.try_clone()?)?;
        Ok(q.sync()?)
    };
    report(
        q,
        format!("lstsq {} {rows}×{cols}", T::TYPE),
        race(ROUNDS, [&mut checked, &mut plain])?,
    );
    Ok(())
}

fn main() -> Outcome {
    println!("| device | case | `gesv` or `gels` | ratio |\n|---|---|---|---|");
    for selector in std::env::args().skip(1) {
        let q = Queue::open(&selector)?;
        for n in [4, 200, 500, 1000, 2000] {
            solve::<f64>(&q, n, false)?;
            solve::<f32>(&q, n, false)?;
        }
        solve::<f64>(&q, 1000, true)?;
        lstsq::<f64>(&q, 100_000, 16)?;
        lstsq::<f32>(&q, 100_000, 16)?;
    }
    Ok(())
}
