//! The `cuda` backend beside cudarc's safe calls: gemm, launched back to back.

use cudarc::cublas::sys::cublasOperation_t::CUBLAS_OP_N;
use cudarc::cublas::{CudaBlas, Gemm, GemmConfig};
use cudarc::driver::CudaContext;
use mathmux::{Matrix, Queue, blas, rng};
use mathmux_peers::{Outcome, race};

fn main() -> Outcome {
    let q = Queue::open("cuda:0")?;
    let stream = CudaContext::new(0)?.new_stream()?;
    let cublas = CudaBlas::new(stream.clone())?;
    for (order, calls) in [(16, 1000), (4096, 1)] {
        let (mut a, mut c) = (Matrix::zeros(&q, order, order)?, Matrix::zeros(&q, order, order)?);
        rng::fill(&q, &mut rng::Philox4x32::new(1), &rng::Normal::new(0.0, 1.0)?, &mut a)?;
        let (their_a, mut their_c) =
            (stream.clone_htod(&a.to_vec()?)?, stream.alloc_zeros::<f64>(order * order)?);
        let (n, op) = (order as i32, CUBLAS_OP_N);
        let config = GemmConfig {
            transa: op,
            transb: op,
            m: n,
            n,
            k: n,
            alpha: 1.0,
            lda: n,
            ldb: n,
            beta: 0.0,
            ldc: n,
        };
        let [ours, theirs] = race(
            31,
            [
                &mut || {
                    (0..calls).try_for_each(|_| blas::gemm(&q, 1.0, &a, &a, 0.0, &mut c))?;
                    Ok(q.sync()?)
                },
                &mut || {
                    // SAFETY: all three are matrices of that order.
                    (0..calls).try_for_each(|_| unsafe {
                        cublas.gemm(config, &their_a, &their_a, &mut their_c)
                    })?;
                    Ok(stream.synchronize()?)
                },
            ],
        )?;
        if c.to_vec()? != stream.clone_dtoh(&their_c)? {
            return Err("the results differ".into());
        }
        let each = |time: f64| 1e6 * time / f64::from(calls);
        println!(
            "gemm f64 n={order}: {:.1} µs, cudarc {:.1} µs, {:.2}×",
            each(ours),
            each(theirs),
            theirs / ours
        );
    }
    Ok(())
}
