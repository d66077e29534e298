//! Householder's reflectors, a block at a time, and the QR factorization.
//!
//! faer's own passes over dependent columns, which LAPACK's format has no room for.

use super::room;
use crate::arch::vectorized;
use crate::each::{run, sum};
use crate::level1::norm;
use crate::level3::multiply;
use crate::memory::copy;
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::{Geqrf, Ungqr, Unmqr};
use mathmux_api::factors::{narrow, widen};
use mathmux_api::{Op, RawOperand, Result, Scalar, Side, c64};
use mathmux_faer::Faer;
use num_traits::Float;

/// The most reflectors in a block.
const WIDEST: usize = 64;

pub(super) fn register<T: Scalar + Faer>(kernels: &mut Kernels) {
    kernels.try_add(geqrf::<T>);
    kernels.try_add(ungqr::<T>);
    kernels.try_add(unmqr::<T>);
}

/// Overwrites `x` with the real number that a reflector's adjoint makes of it, and below that the
/// reflector's vector. Gives its `tau`.
///
/// # Safety
/// `x` is a writable host vector that is not empty.
pub(super) unsafe fn reflect<T: Scalar>(x: RawOperand<T>) -> T {
    let rest = x.block(1, 0, x.rows() - 1, 1);
    // SAFETY: every access is to one of the elements of `x`, which is writable.
    unsafe {
        let scale = |x: RawOperand<T>, factor: T| {
            vectorized!(run([x.ptr()], [x.inc()], x.rows(), |[x]| *x *= factor))
        };
        let (alpha, below) = (widen(*x.ptr()), norm(rest));
        if below == 0.0 && alpha.im == 0.0 {
            return T::zero();
        }
        let beta = -alpha.norm().hypot(below).copysign(alpha.re);
        // So small a number has lost digits, and its reciprocal may overflow.
        let tiny = T::Real::min_positive_value() / T::Real::epsilon();
        if beta.abs() < tiny.into() {
            scale(x, T::from_real(tiny.recip()));
            let tau = reflect(x);
            *x.ptr() *= T::from_real(tiny);
            return tau;
        }
        let tau = c64::from(1.0) - alpha / beta;
        scale(rest, narrow(-tau.inv() / beta));
        *x.ptr() = narrow(beta.into());
        narrow(tau)
    }
}

/// The product `I − V·T·Vᴴ` of some reflectors, with the room to apply it.
pub(super) struct Block<'a, T> {
    pool: &'a Pool,
    v: RawOperand<T>,
    t: RawOperand<T>,
    sums: [RawOperand<T>; 2],
    _memory: Vec<T>,
}

impl<'a, T: Scalar + Faer> Block<'a, T> {
    /// Room for up to `width` reflectors of `len` elements, that act on up to `vectors` at once.
    pub fn new(pool: &'a Pool, len: usize, width: usize, vectors: usize) -> Result<Self> {
        let sums = (width, vectors.max(width));
        let (_memory, [v, t, first, second]) = room([(len, width), (width, width), sums, sums])?;
        Ok(Block { pool, v, t, sums: [first, second], _memory })
    }

    /// Takes the reflectors that are stored below the diagonal.
    ///
    /// # Safety
    /// Both are readable host memory, and within the block's room.
    pub unsafe fn load(&mut self, stored: RawOperand<T>, tau: RawOperand<T>) {
        let width = stored.cols();
        (self.v.shape, self.t.shape) = (stored.shape, [width, width, 1]);
        let (v, t, gram) = (self.v, self.t, self.sums[0].block(0, 0, width, width));
        // SAFETY: the caller vouches for its operands, and the room is written before it is read.
        unsafe {
            copy(*stored, *v);
            for j in 0..width {
                (0..=j).for_each(|i| *v.at(i, j) = if i == j { T::one() } else { T::zero() });
            }
            if width > 1 {
                multiply(self.pool, T::one(), v.after(Op::Adjoint), v, T::zero(), gram);
            }
            for j in 0..width {
                let tau = *tau.at(j, 0);
                (0..width).for_each(|i| *t.at(i, j) = if i == j { tau } else { T::zero() });
                for l in 0..j {
                    let factor = -tau * *gram.at(l, j);
                    (0..=l).for_each(|i| *t.at(i, j) += *t.at(i, l) * factor);
                }
            }
        }
    }

    /// Multiplies `c` by the product or by its adjoint.
    ///
    /// # Safety
    /// `c` is a writable host matrix that fits the loaded reflectors, and is within the block's room.
    pub unsafe fn apply(&self, side: Side, is_adjoint: bool, c: RawOperand<T>) {
        let t = if is_adjoint { self.t.after(Op::Adjoint) } else { self.t };
        let (v, t, c) =
            if side == Side::Left { (self.v, t, c) } else { (self.v.conjugate(), t.t(), c.t()) };
        let dense = |sums: RawOperand<T>| {
            sums.map(|view| {
                mathmux_api::RawView::dense(view.origin, view.ty, [v.cols(), c.cols(), 1], false)
            })
        };
        let [first, second] = self.sums.map(dense);
        if !c.is_empty() {
            // SAFETY: the caller vouches for `c`, and the sums are written before they are read.
            unsafe {
                multiply(self.pool, T::one(), v.after(Op::Adjoint), c, T::zero(), first);
                multiply(self.pool, T::one(), t, first, T::zero(), second);
                multiply(self.pool, -T::one(), v, second, T::one(), c);
            }
        }
    }

    /// # Safety
    /// `a` is a writable host matrix within the block's room, and `tau` is as long as its diagonal.
    unsafe fn factor(&mut self, a: RawOperand<T>, tau: RawOperand<T>) {
        let ([m, n, _], steps, mut j) = (a.shape, tau.rows(), 0);
        if is_small(&a) {
            // SAFETY: `a` is writable, and `tau` has an element for each step.
            return unsafe { factor_by_columns(a, tau) };
        }
        while j < steps {
            let width = ((steps - j).next_power_of_two() / 2).clamp(1, WIDEST);
            let (panel, tau) = (a.block(j, j, m - j, width), tau.block(j, 0, width, 1));
            // SAFETY: the blocks are disjoint parts of the caller's operands.
            unsafe {
                self.factor(panel, tau);
                if j + width < n {
                    self.load(panel, tau);
                    self.apply(Side::Left, true, a.block(j, j + width, m - j, n - j - width));
                }
            }
            j += width;
        }
    }
}

/// Whether forming blocks would take longer than the factorization.
fn is_small(a: &mathmux_api::RawView) -> bool {
    a.cols() <= 4 || a.len() <= 24 * 24
}

/// QR by one reflector at a time.
///
/// # Safety
/// `a` is a writable host matrix, and `tau` is as long as its diagonal.
unsafe fn factor_by_columns<T: Scalar>(a: RawOperand<T>, tau: RawOperand<T>) {
    let step = [a.inc(); 2];
    // SAFETY: the indices lie within the caller's operands.
    vectorized!(unsafe {
        for j in 0..tau.rows() {
            let (factor, below) = (reflect(a.block(j, j, a.rows() - j, 1)), a.rows() - j - 1);
            *tau.at(j, 0) = factor;
            for column in j + 1..a.cols() {
                let pair = [a.at(j + 1, j), a.at(j + 1, column)];
                let along =
                    *a.at(j, column) + sum(pair, step, below, |[v, x]: [T; 2]| v.conjugate() * x);
                let along = factor.conjugate() * along;
                *a.at(j, column) -= along;
                run(pair, step, below, |[v, x]| *x -= along * *v);
            }
        }
    })
}

pub(super) unsafe fn geqrf<T: Scalar + Faer>(
    pool: &Pool,
    &Geqrf { a, tau }: &Geqrf<T>,
) -> Result<()> {
    if is_small(&a) {
        // SAFETY: the call is valid.
        unsafe { factor_by_columns(a, tau) };
        return Ok(());
    }
    // SAFETY: the call is valid.
    Block::new(pool, a.rows(), WIDEST.min(tau.rows()), a.cols())
        .map(|mut block| unsafe { block.factor(a, tau) })
}

unsafe fn ungqr<T: Scalar + Faer>(pool: &Pool, &Ungqr { a, tau }: &Ungqr<T>) -> Result<()> {
    let ([m, n, _], steps) = (a.shape, tau.rows());
    let mut block = Block::new(pool, m, WIDEST.min(steps), n)?;
    // SAFETY: the call is valid, and a block is loaded before its columns are overwritten.
    unsafe {
        let clear =
            |j: usize| (0..m).for_each(|i| *a.at(i, j) = if i == j { T::one() } else { T::zero() });
        (steps..n).for_each(clear);
        for j in (0..steps).step_by(WIDEST).rev() {
            let width = WIDEST.min(steps - j);
            block.load(a.block(j, j, m - j, width), tau.block(j, 0, width, 1));
            (j..j + width).for_each(clear);
            block.apply(Side::Left, false, a.block(j, j, m - j, n - j));
        }
    }
    Ok(())
}

pub(super) unsafe fn unmqr<T: Scalar + Faer>(
    pool: &Pool,
    &Unmqr { side, op, a, tau, c }: &Unmqr<T>,
) -> Result<()> {
    let (m, steps, axis) = (a.rows(), tau.rows(), usize::from(side == Side::Right));
    // Forming a wide block does not pay for a few vectors.
    let widest = (2 * c.shape[1 - axis]).clamp(4, WIDEST).min(steps);
    let (mut block, blocks) =
        (Block::new(pool, m, widest, c.shape[1 - axis])?, steps.div_ceil(widest));
    for turn in 0..blocks {
        let j = widest
            * if (side == Side::Left) == (op == Op::None) { blocks - 1 - turn } else { turn };
        let width = widest.min(steps - j);
        // SAFETY: the call is valid, and these are parts of its operands.
        unsafe {
            block.load(a.block(j, j, m - j, width), tau.block(j, 0, width, 1));
            block.apply(side, op != Op::None, c.map(|view| view.narrowed(axis, j, m - j)));
        }
    }
    Ok(())
}
