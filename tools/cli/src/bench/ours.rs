//! Each case, as a user of mathmux writes it.

use super::Outcome;
use super::cases::{Case, Routine::*};
use super::data::{Data, Run};
use mathmux::Uplo::Lower;
use mathmux::lapack::{self, EigenOptions};
use mathmux::{Batch, Complex, Diag, MatMut, Queue, Scalar, Side, blas, copy, fft, sparse};

/// Runs `$body` on each problem `$k`, with the named operands as its matrices.
macro_rules! each {
    ($case:ident, $k:pat_param, [$($operand:ident),*] => $body:expr) => {{
        let count = $case.count;
        Box::new(move |data: &mut Data<T>| {
            for index in 0..count {
                let $k = (index, &mut data.values);
                $(let $operand = matrix::<T, IS_ROW_MAJOR>(&mut data.$operand, index)?;)*
                $body?;
            }
            Ok(())
        })
    }};
}

#[inline(always)]
fn matrix<T: Scalar, const IS_ROW_MAJOR: bool>(
    batch: &mut Batch<T>,
    k: usize,
) -> mathmux::Result<MatMut<'_, T>> {
    let matrix = batch.matrix_mut(k)?;
    Ok(if IS_ROW_MAJOR && matrix.cols() > 1 { matrix.t_mut() } else { matrix })
}

/// Factors the matrices of a solve, and gives what is then timed.
pub fn prepare<T: Scalar>(q: &Queue, case: &Case, data: &mut Data<T>) -> Outcome<Run<T>> {
    let q = q.clone();
    if case.routine == Potrs {
        lapack::potrf_batch(&q, Lower, &mut data.a)?.check()?;
    }
    match (case.is_batch, case.is_row_major) {
        (true, _) => batch(q, case, data),
        (false, false) => singly::<T, false>(q, case, data),
        (false, true) => singly::<T, true>(q, case, data),
    }
}

fn singly<T: Scalar, const IS_ROW_MAJOR: bool>(
    q: Queue,
    case: &Case,
    data: &mut Data<T>,
) -> Outcome<Run<T>> {
    let (one, zero) = (T::one(), T::zero());
    Ok(match case.routine {
        Dot => {
            let (x, y, n) = (data.a.to_vec()?, data.b.to_vec()?, case.n);
            Box::new(move |data| {
                let results = data.c.as_mut_ptr();
                for (k, (x, y)) in x.chunks_exact(n).zip(y.chunks_exact(n)).enumerate() {
                    // SAFETY: this case is the CPU's, and `c` has a column for each problem.
                    unsafe { *results.add(k * n) = blas::dot(&q, x, y)? }
                }
                Ok(())
            })
        }
        Axpy => each!(case, _, [a, b] => blas::axpy(&q, one, a.col(0)?, b.col_mut(0)?)),
        Gemv | Gemvt => {
            let (x, is_transposed) = (data.b.to_vec()?, case.routine == Gemvt);
            Box::new(move |data| {
                let a = if is_transposed { data.a.matrix(0)?.t() } else { data.a.matrix(0)? };
                // SAFETY: this case is the CPU's, and `c` has room for the product.
                let y = unsafe { std::slice::from_raw_parts_mut(data.c.as_mut_ptr(), a.rows()) };
                Ok(blas::gemv(&q, one, a, &x[..a.cols()], zero, y)?)
            })
        }
        Gemm => each!(case, _, [a, b, c] => blas::gemm(&q, one, &a, &b, zero, c)),
        Trsm => {
            each!(case, _, [a, b] => blas::trsm(&q, Side::Left, Lower, Diag::NonUnit, one, &a, b))
        }
        Potrf => each!(case, _, [a] => lapack::potrf(&q, Lower, a)),
        Potrs => each!(case, _, [a, b] => lapack::potrs(&q, Lower, &a, b)),
        Getrf => {
            each!(case, _, [a] => lapack::getrf(&q, a).map(|pivots| drop(std::hint::black_box(pivots))))
        }
        Getrs => {
            let pivots = lapack::getrf_batch(&q, &mut data.a)?.to_vec()?;
            each!(case, (k, _), [a, b] => lapack::getrs(&q, &a, &pivots[k], b))
        }
        Geqrf => each!(case, _, [a, b] => lapack::geqrf(&q, a, b.col_mut(0)?)),
        Heevd => each!(case, (k, values), [a] => {
            lapack::heevd(&q, Lower, a, values.matrix_mut(k)?.col_mut(0)?, &EigenOptions::new())
        }),
        Gesvd => {
            each!(case, (k, values), [a, b, c] => lapack::gesvd(&q, a, values.matrix_mut(k)?.col_mut(0)?, b, c))
        }
        Spmv | SpmvSkewed => {
            let row = |i| {
                case.sparse_row(i)
                    .into_iter()
                    .map(move |j| (i, j, if i == j { one + one } else { -one }))
            };
            let matrix = sparse::Csr::from_triplets(&q, case.n, case.n, (0..case.n).flat_map(row))?;
            each!(case, _, [a, c] => sparse::spmv(&q, one, &matrix, a.col(0)?, zero, c.col_mut(0)?))
        }
        Upload => {
            let host = data.a.to_vec()?;
            each!(case, _, [b] => copy(&q, &host, b))
        }
        other => return Err(format!("there is no case of {other:?} but as a batch").into()),
    })
}

fn batch<T: Scalar>(q: Queue, case: &Case, data: &mut Data<T>) -> Outcome<Run<T>> {
    let (one, zero) = (T::one(), T::zero());
    Ok(match case.routine {
        Gemm => Box::new(move |d| Ok(blas::gemm_batch(&q, one, &d.a, &d.b, zero, &mut d.c)?)),
        Trsm => Box::new(move |d| {
            Ok(blas::trsm_batch(&q, Side::Left, Lower, Diag::NonUnit, one, &d.a, &mut d.b)?)
        }),
        Potrf => Box::new(move |d| Ok(lapack::potrf_batch(&q, Lower, &mut d.a).map(drop)?)),
        Potrs => Box::new(move |d| Ok(lapack::potrs_batch(&q, Lower, &d.a, &mut d.b)?)),
        Getrf => Box::new(move |d| Ok(lapack::getrf_batch(&q, &mut d.a).map(drop)?)),
        Getrs => {
            let pivots = lapack::getrf_batch(&q, &mut data.a)?;
            Box::new(move |d| Ok(lapack::getrs_batch(&q, &d.a, &pivots, &mut d.b).map(drop)?))
        }
        Syrk => Box::new(move |d| Ok(blas::syrk_batch(&q, Lower, one, &d.a, zero, &mut d.c)?)),
        Getri => {
            let pivots = lapack::getrf_batch(&q, &mut data.a)?;
            Box::new(move |d| Ok(lapack::getri_batch(&q, &mut d.a, &pivots).map(drop)?))
        }
        Geqrf => Box::new(move |d| Ok(lapack::geqrf_batch(&q, &mut d.a, &mut d.b)?)),
        Ungqr => {
            lapack::geqrf_batch(&q, &mut data.a, &mut data.b)?;
            Box::new(move |d| Ok(lapack::ungqr_batch(&q, &mut d.a, &d.b)?))
        }
        Heevd => Box::new(move |d| {
            Ok(lapack::heevd_batch(&q, Lower, &mut d.a, &mut d.values, &EigenOptions::new())
                .map(drop)?)
        }),
        Gesvd => Box::new(move |d| {
            Ok(lapack::gesvd_batch(&q, &mut d.a, &mut d.values, &mut d.b, &mut d.c).map(drop)?)
        }),
        Fft => {
            let plan = fft::Plan::<Complex<T::Real>>::col_major(&[case.n, case.count])
                .axes(&[0])
                .build(&q)?;
            Box::new(move |d| {
                let d = d.as_complex()?;
                Ok(plan.forward(d.a.flat()?, d.c.flat_mut()?)?)
            })
        }
        Convolve => {
            let taps = case.taps();
            Box::new(move |d| {
                let (h, y) = (d.b.matrix(0)?.block(..taps, ..)?, d.c.block_mut(taps - 1.., ..)?);
                Ok(fft::convolve(&q, fft::Mode::Valid, &d.a, h, y)?)
            })
        }
        other => return Err(format!("there is no case of {other:?} as a batch").into()),
    })
}
