//! Prices a call on a basket of correlated assets: `monte_carlo [PATHS]`.
//!
//! Each block of paths skips to its own place in one random stream, so the price does not depend on
//! the number of threads. A call on the geometric mean, which has a formula, is the check.

use mathmux::elementwise::{self as ew, Expression};
use mathmux::rng::{self, MultivariateNormal, Philox4x32};
use mathmux::{Matrix, Queue, Uplo, Vector};
use rayon::prelude::*;
use statrs::distribution::ContinuousCDF;

const ASSETS: usize = 8;
const BLOCK: usize = 1 << 16;
/// Every asset starts at 1, and the option ends in a year.
const STRIKE: f64 = 1.05;
const RATE: f64 = 0.03;

fn covariance(i: usize, j: usize) -> f64 {
    let volatility = |asset: usize| 0.15 + 0.02 * asset as f64;
    volatility(i) * volatility(j) * if i == j { 1.0 } else { 0.4 }
}

fn drift(i: usize) -> f64 {
    RATE - covariance(i, i) / 2.0
}

/// One block's total payoffs, on the arithmetic and on the geometric mean.
fn payoffs(
    q: &Queue,
    returns: &MultivariateNormal<f64>,
    block: usize,
) -> mathmux::Result<[f64; 2]> {
    let mut engine = Philox4x32::new(2024);
    engine.skip_elements(returns, (block * BLOCK * ASSETS) as u64);
    let mut paths = Matrix::<f64>::zeros(q, ASSETS, BLOCK)?;
    rng::fill(q, &mut engine, returns, &mut paths)?;

    let mut means = Matrix::<f64>::zeros(q, 1, BLOCK)?;
    ew::mean_into(q, paths.exp(), &mut means)?;
    let arithmetic = ew::sum(q, (&means - STRIKE).maximum(0.0))?;
    ew::mean_into(q, &paths, &mut means)?;
    Ok([arithmetic, ew::sum(q, (means.exp() - STRIKE).maximum(0.0))?])
}

fn prices(q: &Queue, blocks: usize) -> mathmux::Result<[f64; 2]> {
    let (mean, covariance) =
        (Vector::from_fn(q, ASSETS, drift)?, Matrix::from_fn(q, ASSETS, ASSETS, covariance)?);
    let returns = MultivariateNormal::new(q, &mean, Uplo::Lower, &covariance)?;
    // Collecting keeps the blocks in order, and so the rounding of their sum.
    let totals = (0..blocks).into_par_iter().map(|block| payoffs(q, &returns, block));
    let totals = totals.collect::<mathmux::Result<Vec<_>>>()?;
    let discounted = |sum: f64| (-RATE).exp() * sum / (blocks * BLOCK) as f64;
    Ok([0, 1].map(|kind| discounted(totals.iter().map(|both| both[kind]).sum())))
}

/// The price of the geometric call, and how much more the arithmetic one can be worth.
fn formulas() -> (f64, f64) {
    let (n, cdf) = (ASSETS as f64, |x| statrs::distribution::Normal::standard().cdf(x));
    let mean = (0..ASSETS).map(drift).sum::<f64>() / n;
    let sd =
        (0..ASSETS * ASSETS).map(|at| covariance(at / ASSETS, at % ASSETS)).sum::<f64>().sqrt() / n;
    let (forward, margin) = ((mean + sd * sd / 2.0).exp(), (mean - STRIKE.ln()) / sd);
    let discount = (-RATE).exp();
    (discount * (forward * cdf(margin + sd) - STRIKE * cdf(margin)), 1.0 - discount * forward)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let blocks =
        std::env::args().nth(1).map_or(Ok(1 << 24), |n| n.parse::<usize>())?.div_ceil(BLOCK).max(1);
    let q = Queue::builder().host_route(false).open()?;
    // The threads are rayon's here, so the library need not start its own.
    q.set_threads(1)?;

    let [basket, geometric] = prices(&q, blocks)?;
    println!("{}\nprice = {basket:.6}, from {} paths", q.device(), blocks * BLOCK);

    for threads in [1, 3] {
        let again = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()?
            .install(|| prices(&q, blocks))?;
        assert_eq!(again, [basket, geometric], "with {threads} threads");
    }
    // A payoff's standard deviation is under 0.12.
    let ((exact, gap), error) = (formulas(), 4.0 * 0.12 / ((blocks * BLOCK) as f64).sqrt());
    assert!((geometric - exact).abs() < error, "the geometric call is {geometric}, not {exact}");
    assert!((geometric..geometric + gap).contains(&basket), "the price is out of its bounds");
    Ok(())
}
