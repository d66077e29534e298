//! Each case, as raw calls into a CPU library.
//!
//! Every integer is a little-endian `i64` that starts with a zero high half, which libraries of
//! both widths can read and write.

use super::cases::{Case, Routine::*};
use super::data::{Data, Run};
use super::{Outcome, call};
use mathmux::{Queue, Real, Scalar};
use mathmux_loader::{Binding, Library, typed_name};
use std::ptr::null_mut;

const NO: &u8 = &b'N';
const LOWER: &u8 = &b'L';
/// The hidden length of a flag.
const ONE: usize = 1;
/// The columns of a workspace that leaves room for LAPACK's blocks.
const BLOCK: usize = 64;

/// Finds a function of the queue's libraries.
fn function<T: Scalar>(q: &Queue, pattern: &str) -> Outcome<usize> {
    let name = typed_name(pattern, T::TYPE);
    let mut libraries = q
        .device()
        .libraries
        .iter()
        .filter_map(|library| Library::open(&library.path, Binding::Isolated).ok());
    libraries
        .find_map(|library| mathmux_cpu::fortran_function(&library, &name))
        .ok_or_else(|| format!("no {name}").into())
}

/// Runs `$body` on each problem `$k`, with the named operands as pointers to its matrices.
macro_rules! each {
    ($count:expr, $k:ident, [$($operand:ident),*] => $body:expr) => {
        Box::new(move |data: &mut Data<T>| {
            $(let $operand = (data.$operand.as_mut_ptr(), data.$operand.rows() * data.$operand.cols());)*
            for $k in 0..$count {
                $(let $operand = $operand.0.wrapping_add($k * $operand.1);)*
                // SAFETY: the arguments are the function's, for matrices of the case's shapes.
                unsafe { $body };
            }
            Ok(())
        })
    };
}

/// Overwrites each matrix with the library's LU factors, and gives their pivots.
fn factor<T: Scalar>(q: &Queue, case: &Case, data: &mut Data<T>) -> Outcome<Vec<i64>> {
    let (f, n, count, mut info) = (function::<T>(q, "?getrf")?, case.n as i64, case.count, 0_i64);
    let (mut pivots, order) = (vec![0_i64; case.n * count], case.n);
    let all = pivots.as_mut_ptr();
    let mut run: Run<T> =
        each!(count, k, [a] => call!(f => (); &n, &n, a, &n, all.add(k * order), &mut info));
    run(data).map(|()| pivots)
}

/// A loop of single calls. It fails if the library lacks the function.
pub fn looped<T: Scalar>(q: &Queue, case: &Case, data: &mut Data<T>) -> Outcome<Run<T>> {
    let (n, order, count, one, zero) = (case.n as i64, case.n, case.count, T::one(), T::zero());
    let (find, mut info) = (|pattern| function::<T>(q, pattern), 0_i64);
    let mut pivots = vec![0_i64; order * count];
    Ok(match case.routine {
        Dot => {
            let f = find("ddot")?;
            each!(count, k, [a, b, c] => *c.cast::<f64>() = call!(f; &n, a, &1_i64, b, &1_i64))
        }
        Gemv | Gemvt => {
            let (f, width) = (find("?gemv")?, case.width() as i64);
            let op = if case.routine == Gemv { NO } else { &b'T' };
            each!(count, k, [a, b, c] => call!(f => (); op, &n, &width, &one, a, &n, b, &1_i64, &zero, c, &1_i64, ONE))
        }
        Gemm => {
            let f = find("?gemm")?;
            each!(count, k, [a, b, c] => call!(f => (); NO, NO, &n, &n, &n, &one, a, &n, b, &n, &zero, c, &n, ONE, ONE))
        }
        Syrk => {
            let f = find("?syrk")?;
            each!(count, k, [a, c] => call!(f => (); LOWER, NO, &n, &n, &one, a, &n, &zero, c, &n, ONE, ONE))
        }
        Potrf => {
            let f = find("?potrf")?;
            each!(count, k, [a] => call!(f => (); LOWER, &n, a, &n, &mut info, ONE))
        }
        Potrs => {
            looped(q, &Case { routine: Potrf, ..*case }, data)?(data)?;
            let f = find("?potrs")?;
            each!(count, k, [a, b] => call!(f => (); LOWER, &n, &1_i64, a, &n, b, &n, &mut info, ONE))
        }
        Getrf => {
            let f = find("?getrf")?;
            each!(count, k, [a] => call!(f => (); &n, &n, a, &n, pivots.as_mut_ptr().add(k * order), &mut info))
        }
        Getrs => {
            let (f, pivots) = (find("?getrs")?, factor(q, case, data)?);
            each!(count, k, [a, b] => call!(f => (); NO, &n, &1_i64, a, &n, pivots.as_ptr().add(k * order), b, &n, &mut info, ONE))
        }
        Getri => {
            let (f, pivots) = (find("?getri")?, factor(q, case, data)?);
            let (mut work, len) = (vec![zero; BLOCK * order], BLOCK as i64 * n);
            each!(count, k, [a] => call!(f => (); &n, a, &n, pivots.as_ptr().add(k * order), work.as_mut_ptr(), &len, &mut info))
        }
        Ungqr => {
            looped(q, &Case { routine: Geqrf, ..*case }, data)?(data)?;
            let (f, mut work, len) =
                (find("?{or|un}gqr")?, vec![zero; BLOCK * order], BLOCK as i64 * n);
            each!(count, k, [a, b] => call!(f => (); &n, &n, &n, a, &n, b, work.as_mut_ptr(), &len, &mut info))
        }
        Gesvd => {
            // The least that the manual asks for, with room for wide blocks.
            let (f, len) = (find("?gesdd")?, 5 * order * order + (3 * BLOCK + 7) * order + 8192);
            let (mut work, mut reals) =
                (vec![zero; len], vec![<T::Real as Real>::nearest(0.0); len]);
            let (mut integers, len, thin) = (vec![0_i64; 8 * order], len as i64, &b'S');
            each!(count, k, [a, b, c, values] => {
                let (work, reals, integers) = (work.as_mut_ptr(), reals.as_mut_ptr(), integers.as_mut_ptr());
                match T::TYPE.is_complex() {
                    true => call!(f => (); thin, &n, &n, a, &n, values, b, &n, c, &n, work, &len, reals, integers, &mut info, ONE),
                    false => call!(f => (); thin, &n, &n, a, &n, values, b, &n, c, &n, work, &len, integers, &mut info, ONE),
                }
            })
        }
        Geqrf => {
            let f = find("?geqrf")?;
            let mut work = vec![zero];
            // SAFETY: a query only writes the workspace's first element.
            unsafe {
                call!(f => (); &n, &n, null_mut::<T>(), &n, null_mut::<T>(), work.as_mut_ptr(), &-1_i64, &mut info)
            };
            work.resize(Into::<f64>::into(work[0].real()) as usize + order, zero);
            let len = work.len() as i64;
            each!(count, k, [a, b] => call!(f => (); &n, &n, a, &n, b, work.as_mut_ptr(), &len, &mut info))
        }
        Heevd => {
            // The least that the manual asks for, with room for wide blocks.
            let (f, len) = (find("?{sy|he}evd")?, 2 * order * order + 512 * order + 8192);
            let (mut work, mut reals) =
                (vec![zero; len], vec![<T::Real as Real>::nearest(0.0); len]);
            let (mut integers, len, vectors) = (vec![0_i64; 5 * order + 3], len as i64, &b'V');
            each!(count, k, [a, values] => {
                let (work, reals, integers) = (work.as_mut_ptr(), reals.as_mut_ptr(), (integers.as_mut_ptr(), &(5 * n + 3)));
                match T::TYPE.is_complex() {
                    true => call!(f => (); vectors, LOWER, &n, a, &n, values, work, &len, reals, &len, integers.0, integers.1, &mut info, ONE, ONE),
                    false => call!(f => (); vectors, LOWER, &n, a, &n, values, work, &len, integers.0, integers.1, &mut info, ONE, ONE),
                }
            })
        }
        other => return Err(format!("there is no case of {other:?} on a CPU").into()),
    })
}

/// One call of a strided batch, as MKL declares them. It fails if the library lacks the function.
pub fn batched<T: Scalar>(q: &Queue, case: &Case, data: &mut Data<T>) -> Outcome<Run<T>> {
    let (n, count, one, zero) = (case.n as i64, case.count as i64, T::one(), T::zero());
    let (find, area) = (|pattern| function::<T>(q, pattern), n * n);
    let (mut pivots, mut info) = (vec![0_i64; case.n * case.count], vec![0_i64; case.count]);
    Ok(match case.routine {
        Gemm => {
            let f = find("?gemm_batch_strided")?;
            each!(1, k, [a, b, c] => {
                call!(f => (); NO, NO, &n, &n, &n, &one, a, &n, &area, b, &n, &area, &zero, c, &n, &area, &count, ONE, ONE)
            })
        }
        Getrf => {
            let f = find("?getrf_batch_strided")?;
            each!(1, k, [a] => call!(f => (); &n, &n, a, &n, &area, pivots.as_mut_ptr(), &n, &count, info.as_mut_ptr()))
        }
        Getrs => {
            let (factor, f, a) =
                (find("?getrf_batch_strided")?, find("?getrs_batch_strided")?, data.a.as_mut_ptr());
            // SAFETY: as in `each`.
            unsafe {
                call!(factor => (); &n, &n, a, &n, &area, pivots.as_mut_ptr(), &n, &count, info.as_mut_ptr())
            };
            each!(1, k, [a, b] => {
                call!(f => (); NO, &n, &1_i64, a, &n, &area, pivots.as_ptr(), &n, b, &n, &n, &count, info.as_mut_ptr(), ONE)
            })
        }
        Fft => super::dfti::forward(q, case)?,
        other => return Err(format!("no library has {other:?} as a batch").into()),
    })
}
