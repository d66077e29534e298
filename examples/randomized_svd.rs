//! The principal components of a tall, row-major ndarray, by a randomized SVD: `randomized_svd [ROWS]`.
//!
//! The data is made from known components, which the result is checked against.

use mathmux::elementwise::{self as ew, InPlace};
use mathmux::linalg::{self, Qr};
use mathmux::{Matrix, Queue, Vector, blas, rng};
use ndarray::{Array1, Array2, ArrayView2, s};
use std::f64::consts::PI;

const FEATURES: usize = 200;
const COMPONENTS: usize = 10;

/// The largest singular values of the centred data, and their directions as rows.
fn pca(q: &Queue, data: ArrayView2<'_, f64>) -> mathmux::Result<(Array1<f64>, Array2<f64>)> {
    const WIDTH: usize = COMPONENTS + 10;
    let (rows, cols) = data.dim();
    // The transpose of a row-major array is column-major, so this copy rearranges nothing.
    let mut samples = Matrix::from_view(q, data.t())?;
    let mut sums = Vector::zeros(q, cols)?;
    ew::sum_into(q, &samples, &mut sums)?;
    ew::mul_add(q, &sums, -1.0 / rows as f64, InPlace, &mut samples)?;
    let x = samples.t();

    let (mut probe, mut image) = (Matrix::zeros(q, cols, WIDTH)?, Matrix::zeros(q, rows, WIDTH)?);
    rng::fill(q, &mut rng::Philox4x32::new(1), &rng::Normal::new(0.0, 1.0)?, &mut probe)?;
    for _ in 0..3 {
        blas::gemm(q, 1.0, x, &Qr::new(q, &probe)?.q()?, 0.0, &mut image)?;
        blas::gemm(q, 1.0, x.t(), &Qr::new(q, &image)?.q()?, 0.0, &mut probe)?;
    }
    let svd = linalg::svd(q, probe.t())?;
    let (values, directions) = (Array1::try_from(&svd.s)?, Array2::try_from(&svd.vh)?);
    Ok((values.slice_move(s![..COMPONENTS]), directions.slice_move(s![..COMPONENTS, ..])))
}

/// Orthonormal columns that each sum to zero.
fn cosines(len: usize, count: usize) -> Array2<f64> {
    let angle = |i: usize, k: usize| PI * (i as f64 + 0.5) * (k + 1) as f64 / len as f64;
    Array2::from_shape_fn((len, count), |(i, k)| (2.0 / len as f64).sqrt() * angle(i, k).cos())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    const RANK: usize = 60;
    let rows = std::env::args().nth(1).map_or(Ok(100_000), |n| n.parse::<usize>())?.max(FEATURES);
    let q = Queue::builder().host_route(false).open()?;
    let strengths = Array1::from_shape_fn(RANK, |k| 1000.0 * 0.7_f64.powi(k as i32));
    let (axes, means) = (cosines(FEATURES, RANK), Array1::linspace(-5.0, 5.0, FEATURES));
    let data = (cosines(rows, RANK) * &strengths).dot(&axes.t()) + means;
    assert!(data.is_standard_layout());

    let (values, directions) = pca(&q, data.view())?;
    println!("{}\nsingular values = {values:.3}", q.device());

    for k in 0..COMPONENTS {
        let cosine = blas::dot(&q, directions.row(k), axes.column(k))?;
        assert!((values[k] / strengths[k] - 1.0).abs() < 1e-9, "value {k} is not {}", strengths[k]);
        assert!(
            (cosine.abs() - 1.0).abs() < 1e-9,
            "direction {k} has cosine {cosine} with the true one"
        );
    }
    Ok(())
}
