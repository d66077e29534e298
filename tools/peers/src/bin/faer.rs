//! The `native` backend beside faer, called directly with its workspace made ahead.

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::lu::partial_pivoting::factor as lu;
use faer::linalg::qr::no_pivoting::factor as qr;
use faer::{Accum, Mat, Par};
use mathmux::lapack::{self, EigenOptions};
use mathmux::{MatMut, MatRef, Queue, Uplo, blas, rng};
use mathmux_peers::{Outcome, race};

/// Races two routines that each work on a fresh copy of `input`, and compares what they return.
fn compare(
    name: &str,
    input: &[f64],
    mut ours: impl FnMut(&mut [f64]) -> Outcome<f64>,
    mut theirs: impl FnMut(&mut [f64]) -> f64,
) -> Outcome {
    let (n, [mut a, mut b]) = (input.len().isqrt(), [(); 2].map(|()| input.to_vec()));
    let (calls, mut results) = (((1 << 18) / n.pow(3)).max(1), (0.0, 0.0));
    let [our_time, their_time] = race(
        if n < 1000 { 101 } else { 9 },
        [
            &mut || {
                (0..calls).try_for_each(|_| {
                    a.copy_from_slice(input);
                    ours(&mut a).map(|result| results.0 = result)
                })
            },
            &mut || {
                for _ in 0..calls {
                    b.copy_from_slice(input);
                    results.1 = theirs(&mut b);
                }
                Ok(())
            },
        ],
    )?;
    if (results.0.abs() / results.1.abs() - 1.0).abs() > 1e-9 {
        return Err(format!("{name} of order {n} gives {results:?}").into());
    }
    print!("  {name} {:.2}×", their_time / our_time);
    Ok(())
}

fn order(q: &Queue, par: Par, n: usize) -> Outcome {
    let (mut random, mut definite, last) = (vec![0.0; n * n], vec![0.0; n * n], n * n - 1);
    rng::fill(q, &mut rng::Philox4x32::new(1), &rng::Normal::new(0.0, 1.0)?, &mut random)?;
    let g = MatRef::col_major(&random, n, n)?;
    blas::gemm(q, 1.0, g, g.t(), 0.0, MatMut::col_major(&mut definite, n, n)?)?;
    definite.iter_mut().step_by(n + 1).for_each(|pivot| *pivot += 1.0);

    let (block, yes) = (qr::recommended_block_size::<f64>(n, n), ComputeEigenvectors::Yes);
    let mut memory = MemBuffer::new(StackReq::any_of(&[
        llt::cholesky_in_place_scratch::<f64>(n, par, Default::default()),
        lu::lu_in_place_scratch::<usize, f64>(n, n, par, Default::default()),
        qr::qr_in_place_scratch::<f64>(n, n, block, par, Default::default()),
        evd::self_adjoint_evd_scratch::<f64>(n, yes, par, Default::default()),
    ]));
    let (stack, other) =
        (MemStack::new(&mut memory), faer::MatRef::from_column_major_slice(&random, n, n));
    let (mut column, mut rows) = (vec![0.0; n], [vec![0_usize; n], vec![0; n]]);
    let (mut factors, mut vectors, mut values) =
        (Mat::zeros(block, n), Mat::zeros(n, n), faer::diag::Diag::zeros(n));
    // Each side runs its routine on the matrix `$a`, and then gives one number of the result.
    macro_rules! row {
        ($name:literal, $input:expr, |$a:ident| $ours:expr, $theirs:expr $(, $results:expr)?) => {
            compare(
                $name,
                $input,
                |data| {
                    let $a = MatMut::col_major(&mut *data, n, n)?;
                    $ours?;
                    Ok([$($results[0],)? data[last]][0])
                },
                |data| {
                    let $a = faer::MatMut::from_column_major_slice_mut(data, n, n);
                    let result: Option<f64> = $theirs;
                    result.unwrap_or(data[last])
                },
            )?
        };
    }
    row!("gemm", &random, |c| blas::gemm(q, 1.0, g, g, 0.0, c), {
        faer::linalg::matmul::matmul(c, Accum::Replace, other, other, 1.0, par);
        None
    });
    row!("potrf", &definite, |a| lapack::potrf(q, Uplo::Lower, a), {
        llt::cholesky_in_place(a, Default::default(), par, stack, Default::default())
            .err()
            .map(|_| 0.0)
    });
    row!("getrf", &random, |a| lapack::getrf(q, a), {
        let [forward, inverse] = &mut rows;
        lu::lu_in_place(a, forward, inverse, par, stack, Default::default());
        None
    });
    row!("geqrf", &random, |a| lapack::geqrf(q, a, &mut column), {
        qr::qr_in_place(a, factors.as_mut(), par, stack, Default::default());
        None
    });
    row!(
        "heevd",
        &definite,
        |a| lapack::heevd(q, Uplo::Lower, a, &mut column, &EigenOptions::new()),
        {
            let outcome = evd::self_adjoint_evd(
                a.as_ref(),
                values.as_mut(),
                Some(vectors.as_mut()),
                par,
                stack,
                Default::default(),
            );
            Some(outcome.map_or(0.0, |()| values[0]))
        },
        column
    );
    Ok(())
}

fn main() -> Outcome {
    let q = Queue::open("native")?;
    for (threads, orders) in [(1, &[4, 16, 32, 64, 256, 1024][..]), (q.threads(), &[256, 1024])] {
        q.set_threads(threads)?;
        for &n in orders {
            print!("{threads} threads, n = {n}:");
            order(&q, if threads == 1 { Par::Seq } else { Par::rayon(threads) }, n)?;
            println!();
        }
    }
    Ok(())
}
