//! BLAS level 3, on faer's kernels.

mod long;

use crate::level1::larger_part;
use crate::level2::triangular;
use crate::memory::apply_beta;
use crate::storage::Columns;
use crate::triangles::half;
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::{BlockProducts, Gemm, Trsm};
use mathmux_api::{Diag, Op, RawOperand, Scalar, Side, Uplo, for_types};
use mathmux_faer::{Accum, Conj, Factor, Faer, MatMut, MatRef, Par, Structure};
use num_traits::Float;
use std::ops::Range;

pub(crate) fn register(kernels: &mut Kernels) {
    for_types!(T in scalar => {
        kernels.add(gemm::<T>);
        kernels.add(trsm::<T>);
        kernels.add(block_products::<T>);
    });
}

/// Below this many multiply-adds a thread, waking the pool costs more than it gains.
const GRAIN: usize = 1 << 19;

/// faer's parallelism for a product of these three sizes.
#[inline]
pub(crate) fn par(pool: &Pool, sizes: [usize; 3]) -> Par {
    match pool.threads_for(sizes.into_iter().fold(1, usize::saturating_mul), GRAIN) {
        1 => Par::Seq,
        threads => Par::rayon(threads),
    }
}

/// Cuts `len` rows or columns, of `work` multiply-adds each, into a strip for each thread.
///
/// Strips start where faer's register tiles do, and the last takes the remainder. Each element is
/// thus computed in the same way for any number of threads.
fn in_strips(pool: &Pool, len: usize, work: usize, strip: impl Fn(Range<usize>) + Sync) {
    const UNIT: usize = 24;
    let units = (len / UNIT).max(1);
    pool.split(units, GRAIN.div_ceil(work.saturating_mul(UNIT).max(1)), |share| {
        strip(share.start * UNIT..if share.end == units { len } else { share.end * UNIT })
    })
}

/// The strides of a matrix, with those that mean nothing set as for column-major storage.
#[inline]
fn strides<T: Scalar>(a: RawOperand<T>) -> (isize, isize) {
    (a.inc(), if a.cols() > 1 { a.strides[1] } else { a.rows() as isize })
}

/// # Safety
/// `a` is host memory that stays readable and unchanged while the result lives.
#[inline]
unsafe fn factor<'a, T: Scalar>(a: RawOperand<T>, structure: Structure) -> Factor<'a, T> {
    let (down, across) = strides(a);
    Factor {
        // SAFETY: the caller vouches for `a`.
        matrix: unsafe { MatRef::from_raw_parts(a.ptr(), a.rows(), a.cols(), down, across) },
        conj: if a.conj { Conj::Yes } else { Conj::No },
        structure,
    }
}

/// # Safety
/// `a` is writable host memory that nothing else uses while the result lives.
#[inline]
pub(crate) unsafe fn output<'a, T: Scalar>(a: RawOperand<T>) -> MatMut<'a, T> {
    let (down, across) = strides(a);
    // SAFETY: the caller vouches for `a`.
    unsafe { MatMut::from_raw_parts_mut(a.ptr(), a.rows(), a.cols(), down, across) }
}

fn triangle(uplo: Uplo, diag: Diag) -> Structure {
    match (uplo, diag) {
        (Uplo::Lower, Diag::NonUnit) => Structure::TriangularLower,
        (Uplo::Upper, Diag::NonUnit) => Structure::TriangularUpper,
        (Uplo::Lower, Diag::Unit) => Structure::UnitTriangularLower,
        (Uplo::Upper, Diag::Unit) => Structure::UnitTriangularUpper,
    }
}

/// `c = alpha·a·b + beta·c`
///
/// # Safety
/// They are host matrices of matching shapes, and `c` is writable and overlaps neither input.
pub(crate) unsafe fn multiply<T: Scalar + Faer>(
    pool: &Pool,
    alpha: T,
    a: RawOperand<T>,
    b: RawOperand<T>,
    beta: T,
    c: RawOperand<T>,
) {
    let (m, n, k) = (c.rows(), c.cols(), a.cols());
    // SAFETY: the caller vouches for all three, and each thread has its own strip of `c`.
    unsafe {
        if long::is_long::<T>([m, n, k]) {
            return long::multiply(pool, alpha, a, b, beta, c);
        }
        let accum = if beta.is_zero() {
            Accum::Replace
        } else {
            apply_beta(beta, c);
            Accum::Add
        };
        match par(pool, [m, n, k]) {
            Par::Rayon(_) if is_skinny([m, n, k]) && m >= n => in_strips(pool, m, n * k, |rows| {
                let [a, c] = [a, c].map(|all| all.block(rows.start, 0, rows.len(), all.cols()));
                product(accum, alpha, a, b, c, Par::Seq)
            }),
            Par::Rayon(_) if is_skinny([m, n, k]) => in_strips(pool, n, m * k, |cols| {
                let [b, c] = [b, c].map(|all| all.block(0, cols.start, all.rows(), cols.len()));
                product(accum, alpha, a, b, c, Par::Seq)
            }),
            par => product(accum, alpha, a, b, c, par),
        }
    }
}

/// Whether a product of `m`, `n` and `k` is far longer one way than its result is narrow.
///
/// faer's threads would meet after each slab of it, with little to do in between, and on a busy
/// machine each meeting waits for the scheduler.
fn is_skinny([m, n, k]: [usize; 3]) -> bool {
    m.min(n) <= 512 && m.max(n).max(k) >= 4 * m.min(n)
}

/// `c = alpha·a·b`, or `c +=` that, in one call of faer.
///
/// # Safety
/// As for [`multiply`].
unsafe fn product<T: Scalar + Faer>(
    accum: Accum,
    alpha: T,
    a: RawOperand<T>,
    b: RawOperand<T>,
    c: RawOperand<T>,
    par: Par,
) {
    let whole = Structure::Rectangular;
    // SAFETY: the inputs stay unchanged, because `c` overlaps neither.
    unsafe { T::multiply(output(c), whole, accum, alpha, factor(a, whole), factor(b, whole), par) }
}

/// `b = a⁻¹·b`
///
/// # Safety
/// They are host matrices of matching shapes that do not overlap, and `b` is writable.
pub(crate) unsafe fn solve<T: Scalar + Faer>(
    pool: &Pool,
    uplo: Uplo,
    diag: Diag,
    a: RawOperand<T>,
    b: RawOperand<T>,
) {
    /// A larger triangle is halved here, so that [`multiply`] decides on its products' threads.
    const LARGEST_WHOLE: usize = 128;
    let (n, cols) = (a.rows(), b.cols());
    // SAFETY: the blocks lie within the caller's matrices, and each thread has its own columns.
    unsafe {
        if n > LARGEST_WHOLE {
            let (top, bottom) = ((0, half(n)), (half(n), n - half(n)));
            let ((i, known), (j, rest)) =
                if uplo == Uplo::Lower { (top, bottom) } else { (bottom, top) };
            let (first, second) = (b.block(i, 0, known, cols), b.block(j, 0, rest, cols));
            solve(pool, uplo, diag, a.block(i, i, known, known), first);
            multiply(pool, -T::one(), a.block(j, i, rest, known), first, T::one(), second);
            return solve(pool, uplo, diag, a.block(j, j, rest, rest), second);
        }
        // faer multiplies by the diagonal's reciprocals, and by its ratios to the other elements.
        let small = T::Real::min_positive_value().sqrt();
        let is_extreme = |i| !(small..small.recip()).contains(&larger_part(*a.at(i, i)));
        if diag == Diag::NonUnit && (0..n).any(is_extreme) {
            return (0..cols).for_each(|j| substitute(uplo, a, b.col(j)));
        }
        in_strips(pool, cols, n * n / 2, |cols| {
            let b = b.block(0, cols.start, n, cols.len());
            T::solve_triangular(factor(a, triangle(uplo, diag)), output(b), Par::Seq)
        })
    }
}

/// [`solve`] for one column, by dividing by the diagonal.
///
/// # Safety
/// As there.
unsafe fn substitute<T: Scalar>(uplo: Uplo, a: RawOperand<T>, x: RawOperand<T>) {
    let op = if a.conj { Op::Adjoint } else { Op::None };
    let uplo = if a.conj { uplo.opposite() } else { uplo };
    let stored = Columns::triangle(uplo, a.rows(), a.after(op));
    // SAFETY: `stored` is the same triangle of `a`, as `op` reads it.
    unsafe { triangular(true, uplo, op, Diag::NonUnit, stored, x) }
}

/// A triangular call as one with no operation and the triangle on the left.
pub(crate) fn on_the_left<T: Scalar>(
    side: Side,
    uplo: Uplo,
    op: Op,
    a: RawOperand<T>,
    b: RawOperand<T>,
) -> (Uplo, RawOperand<T>, RawOperand<T>) {
    let uplo = if op == Op::None { uplo } else { uplo.opposite() };
    match side {
        Side::Left => (uplo, a.after(op), b),
        Side::Right => (uplo.opposite(), a.after(op).t(), b.t()),
    }
}

unsafe fn gemm<T: Scalar + Faer>(pool: &Pool, call: &Gemm<T>) {
    let (a, b) = (call.a.after(call.op_a), call.b.after(call.op_b));
    // SAFETY: the call is valid.
    unsafe { multiply(pool, call.alpha, a, b, call.beta, call.c) }
}

unsafe fn trsm<T: Scalar + Faer>(pool: &Pool, call: &Trsm<T>) {
    let (uplo, a, b) = on_the_left(call.side, call.uplo, call.op, call.a, call.b);
    // SAFETY: the call is valid.
    unsafe {
        apply_beta(call.alpha, b);
        solve(pool, uplo, call.diag, a, b);
    }
}

unsafe fn block_products<T: Scalar + Faer>(
    pool: &Pool,
    &BlockProducts { a, b, c }: &BlockProducts<T>,
) {
    let [a, b] = [a, b].map(|matrix| matrix.map(|view| view.row_blocks(c.count())));
    let work = a.rows().saturating_mul(c.rows() * c.cols());
    pool.split(c.count(), GRAIN.div_ceil(work), |blocks| {
        for k in blocks {
            let [a, b, c] = [a, b, c].map(|all| all.map(|view| view.narrowed(2, k, 1)));
            // SAFETY: these are blocks of a valid call, and each thread has its own results.
            unsafe { product(Accum::Replace, T::one(), a.after(Op::Adjoint), b, c, Par::Seq) }
        }
    })
}
