//! k-means, and then each of some points' ten nearest neighbours: `kmeans [POINTS]`.
//!
//! Points are columns. They are drawn around known centres, which is the check.

use mathmux::elementwise::{self as ew, Expression, InPlace};
use mathmux::{MatRef, Matrix, Queue, Vector, blas, rng};
use std::time::Instant;

const DIMENSIONS: usize = 16;
const CLUSTERS: usize = 32;
const ROUNDS: usize = 10;
const QUERIES: usize = 200;
const NEIGHBOURS: usize = 10;

/// The squared distance from each column of `a` to each of `b`, less the latter's squared length.
fn distances(
    q: &Queue,
    a: &Matrix<f32>,
    b: MatRef<f32>,
    out: &mut Matrix<f32>,
) -> mathmux::Result<()> {
    let mut squares = Vector::zeros(q, a.cols())?;
    ew::sum_of_squares_into(q, a, squares.t_mut())?;
    blas::gemm(q, -2.0, a.t(), b, 0.0, &mut *out)?;
    ew::add(q, InPlace, &squares, out)
}

/// The centres, and each point's label. No round waits for the device.
fn cluster(q: &Queue, points: &Matrix<f32>) -> mathmux::Result<(Matrix<f32>, Vector<i64>)> {
    let mut centres = Matrix::from_view(q, points.block(.., ..CLUSTERS)?)?;
    let (mut labels, mut counts) =
        (Vector::zeros(q, points.cols())?, Vector::<f32>::zeros(q, CLUSTERS)?);
    let (mut table, mut statuses) = (Matrix::zeros(q, CLUSTERS, points.cols())?, Vec::new());
    for _ in 0..ROUNDS {
        distances(q, &centres, points.into(), &mut table)?;
        ew::argmin_into(q, &table, labels.t_mut())?;
        let mut sums = Matrix::zeros(q, DIMENSIONS, CLUSTERS)?;
        statuses.push(ew::add_at(q, &labels, points.t(), sums.t_mut())?);
        statuses.push(ew::bincount(q, &labels, &mut counts)?);
        // A cluster with no points stays where it is.
        ew::eval(q, counts.t().select(&sums / counts.t(), InPlace), &mut centres)?;
    }
    statuses.iter().try_for_each(|status| status.check()).map(|()| (centres, labels))
}

fn nearest(q: &Queue, points: &Matrix<f32>, queries: MatRef<f32>) -> mathmux::Result<Matrix<i64>> {
    let mut table = Matrix::zeros(q, points.cols(), queries.cols())?;
    distances(q, points, queries, &mut table)?;
    let (mut gaps, mut found) = (
        Matrix::zeros(q, NEIGHBOURS, queries.cols())?,
        Matrix::zeros(q, NEIGHBOURS, queries.cols())?,
    );
    ew::bottom_k(q, &table, &mut gaps, &mut found).map(|()| found)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let n = std::env::args()
        .nth(1)
        .map_or(Ok(500_000), |n| n.parse::<usize>())?
        .max(CLUSTERS * NEIGHBOURS);
    let (q, mut engine) = (Queue::builder().host_route(false).open()?, rng::Philox4x32::new(7));
    let (mut homes, mut points) =
        (Matrix::<f32>::zeros(&q, DIMENSIONS, CLUSTERS)?, Matrix::zeros(&q, DIMENSIONS, n)?);
    let (truth, mut noise) =
        (Vector::from_fn(&q, n, |i| (i % CLUSTERS) as i64)?, points.try_clone()?);
    rng::fill(&q, &mut engine, &rng::Normal::new(0.0, 10.0)?, &mut homes)?;
    rng::fill(&q, &mut engine, &rng::Normal::new(0.0, 1.0)?, &mut noise)?;
    ew::take(&q, homes.t(), &truth, points.t_mut())?.check()?;
    ew::add(&q, InPlace, &noise, &mut points)?;

    let start = Instant::now();
    let (centres, labels) = cluster(&q, &points)?;
    let neighbours = nearest(&q, &points, points.block(.., ..QUERIES)?)?.to_vec()?;
    println!("{}\n{n} points take {:.1?}", q.device(), start.elapsed());

    let error = ew::largest(&q, (&centres - &homes).abs())?;
    println!("the centres are within {error:.3} of the true ones");
    assert!(error < 6.0 / ((n / CLUSTERS) as f32).sqrt() && labels.to_vec()? == truth.to_vec()?);
    for (query, found) in (0..).zip(neighbours.chunks(NEIGHBOURS)) {
        let is_at_home = |&point: &i64| (point - query) % CLUSTERS as i64 == 0;
        assert!(
            found[0] == query && found.iter().all(is_at_home),
            "point {query} is near {found:?}"
        );
    }
    Ok(())
}
