//! The normals of a point cloud, and Kabsch's alignment of a moved copy: `point_cloud [POINTS]`.
//!
//! Points are columns. They lie on a sphere, whose normals are the points themselves, and the motion is known.

use mathmux::elementwise::{self as ew, Expression, InPlace};
use mathmux::{Batch, MatRef, Matrix, Queue, Uplo, Vector, blas, linalg, rng};
use std::time::Instant;

const NEIGHBOURS: usize = 16;
/// The points whose distances to all others are held at once.
const BLOCK: usize = 1024;

/// The direction in which each point's neighbours spread least.
fn normals(q: &Queue, points: &Matrix<f64>) -> mathmux::Result<Matrix<f64>> {
    let n = points.cols();
    let (mut squares, mut table) = (Vector::zeros(q, n)?, Matrix::zeros(q, n, BLOCK.min(n))?);
    let (mut gaps, mut nearest) =
        (Matrix::zeros(q, NEIGHBOURS, n)?, Matrix::<i64>::zeros(q, NEIGHBOURS, n)?);
    ew::sum_of_squares_into(q, points, squares.t_mut())?;
    for block in (0..n).step_by(BLOCK).map(|first| first..n.min(first + BLOCK)) {
        let mut table = table.block_mut(.., ..block.len())?;
        ew::eval(q, &squares, &mut table)?;
        blas::gemm(q, -2.0, points.t(), points.block(.., block.clone())?, 1.0, &mut table)?;
        ew::bottom_k(q, &table, gaps.block_mut(.., block.clone())?, nearest.block_mut(.., block)?)?;
    }

    let (mut patches, mut centres) =
        (Batch::zeros(q, n, 3, NEIGHBOURS)?, Batch::zeros(q, n, 3, 1)?);
    ew::take(q, points.t(), nearest.cols_as_batch(), patches.t_mut())?.check()?;
    ew::mean_into(q, &patches, &mut centres)?;
    ew::sub(q, InPlace, &centres, &mut patches)?;
    let mut scatter = Batch::zeros(q, n, 3, 3)?;
    blas::gemm_batch(q, 1.0, &patches, patches.t(), 0.0, &mut scatter)?;
    let (axes, status) = linalg::eigh_batch(q, Uplo::Lower, &scatter)?;
    status.check()?;
    Matrix::from_view(q, axes.vectors.col(0)?.matrices_as_cols()?)
}

/// The rotation that brings the first cloud closest to the second, about their centres.
fn rotation(q: &Queue, clouds: [&Matrix<f64>; 2]) -> mathmux::Result<Matrix<f64>> {
    let centred = |cloud: &Matrix<f64>| {
        let (mut centre, mut copy) = (Vector::zeros(q, 3)?, cloud.try_clone()?);
        ew::mean_into(q, cloud, &mut centre)?;
        ew::sub(q, InPlace, &centre, &mut copy).map(|()| copy)
    };
    let mut product = Matrix::zeros(q, 3, 3)?;
    blas::gemm(q, 1.0, &centred(clouds[1])?, centred(clouds[0])?.t(), 0.0, &mut product)?;
    let linalg::Svd { mut u, vh, .. } = linalg::svd(q, &product)?;
    // A reflection is not a rotation.
    let handedness = linalg::det(q, &u)? * linalg::det(q, &vh)?;
    blas::scal(q, handedness.signum(), u.col_mut(2)?)?;
    blas::gemm(q, 1.0, &u, &vh, 0.0, &mut product).map(|()| product)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let n =
        std::env::args().nth(1).map_or(Ok(20_000), |n| n.parse::<usize>())?.max(20 * NEIGHBOURS);
    let q = Queue::builder().host_route(false).open()?;
    let (mut points, mut of_point) =
        (Matrix::<f64>::zeros(&q, 3, n)?, Matrix::<f64>::zeros(&q, 1, n)?);
    rng::fill(&q, &mut rng::Philox4x32::new(7), &rng::Normal::new(0.0, 1.0)?, &mut points)?;
    ew::sum_of_squares_into(&q, &points, &mut of_point)?;
    ew::div(&q, InPlace, of_point.sqrt(), &mut points)?;
    let turn = linalg::expm(
        &q,
        MatRef::row_major(&[0.0, -0.3, 1.1, 0.3, 0.0, -0.7, -1.1, 0.7, 0.0], 3, 3)?,
    )?;
    let mut moved = Matrix::full(&q, 3, n, 5.0)?;
    blas::gemm(&q, 1.0, &turn, &points, 1.0, &mut moved)?;

    let start = Instant::now();
    let (normals, found) = (normals(&q, &points)?, rotation(&q, [&points, &moved])?);
    println!("{}\n{n} points take {:.1?}\nrotation =\n{found:.4}", q.device(), start.elapsed());

    ew::eval(&q, (&normals * &points).sum(), &mut of_point)?;
    let (cosine, error) =
        (ew::smallest(&q, of_point.abs())?, ew::largest(&q, (&found - &turn).abs())?);
    assert!(cosine > 1.0 - 60.0 / n as f64, "a normal is off by {} radians", cosine.acos());
    assert!(error < 1e-12, "the rotation is off by {error}");
    Ok(())
}
