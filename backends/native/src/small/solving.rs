//! trsm, potrs and getrs, from their calls to the algorithm on packs.

use super::Vectors;
use super::factoring::from;
use super::pack::{Grid, Pack, Room};
use super::solve::Sweep;
use super::vectors::{Wide, compiled_for, with_widest};
use super::{Interleaved, LARGEST_ORDER, Small, unrolled};
use mathmux_api::calls::raw::{Getrs, Potrs, Trsm};
use mathmux_api::{Diag, Op, Part, RawCall, RawOperand, Side, Uplo};
use pulp::Simd;

/// A routine that substitutes. Its `unsafe` methods trust the call to be valid.
trait System: RawCall {
    type T: Wide;

    /// The matrix, the part of it that counts, and the right-hand sides as columns.
    fn operands(&self) -> (RawOperand<Self::T>, Part, RawOperand<Self::T>);

    /// Solves for the first column of `x`.
    unsafe fn substitute<A: Simd, S: Simd>(
        &self,
        a: Grid<A, Self::T>,
        x: Grid<S, Self::T>,
        n: usize,
    );

    /// What is done to problem `k`'s right-hand sides before the substitution.
    #[inline(always)]
    unsafe fn prepare(&self, _k: usize, _n: usize) {}

    /// What is done to the first problem's after it.
    #[inline(always)]
    unsafe fn finish(&self) {}
}

impl<T: Wide> System for Trsm<T> {
    type T = T;

    #[inline(always)]
    fn operands(&self) -> (RawOperand<T>, Part, RawOperand<T>) {
        (
            self.a,
            Part::Triangle(self.uplo),
            if self.side == Side::Left { self.b } else { self.b.t() },
        )
    }

    #[inline(always)]
    unsafe fn substitute<A: Simd, S: Simd>(&self, a: Grid<A, T>, x: Grid<S, T>, n: usize) {
        let mut sweep = Sweep::new(self.uplo, self.diag, self.op);
        // A matrix on the right acts as its transpose on the left.
        sweep.is_transposed ^= self.side == Side::Right;
        // SAFETY: `a` has the order `n`, and `x` as many rows.
        unsafe {
            for i in 0..if self.alpha.is_one() { 0 } else { n } {
                x.set(i, 0, x.get(i, 0).times(Pack::splat(x.simd, self.alpha)));
            }
            sweep.run(a, x, n)
        }
    }
}

impl<T: Wide> System for Potrs<T> {
    type T = T;

    #[inline(always)]
    fn operands(&self) -> (RawOperand<T>, Part, RawOperand<T>) {
        (self.a, Part::Triangle(self.uplo), self.b)
    }

    #[inline(always)]
    unsafe fn substitute<A: Simd, S: Simd>(&self, a: Grid<A, T>, x: Grid<S, T>, n: usize) {
        // Uᴴ·U is L·Lᴴ for L = conj(Uᵀ).
        let conj = self.uplo == Uplo::Upper;
        let (a, sweep) =
            (if conj { a.t() } else { a }, Sweep::new(Uplo::Lower, Diag::NonUnit, Op::None));
        // SAFETY: `a` has the order `n`, and `x` as many rows.
        unsafe {
            Sweep { conj, ..sweep }.run(a, x, n);
            Sweep { conj: !conj, is_transposed: true, ..sweep }.run(a, x, n);
        }
    }
}

impl<T: Wide> System for Getrs<T> {
    type T = T;

    #[inline(always)]
    fn operands(&self) -> (RawOperand<T>, Part, RawOperand<T>) {
        (self.a, Part::All, self.b)
    }

    #[inline(always)]
    unsafe fn substitute<A: Simd, S: Simd>(&self, a: Grid<A, T>, x: Grid<S, T>, n: usize) {
        let (a, diagonals) = match self.op {
            Op::None => (a, [Diag::Unit, Diag::NonUnit]),
            _ => (a.t(), [Diag::NonUnit, Diag::Unit]),
        };
        let sweep = |uplo, diag| Sweep { is_transposed: false, ..Sweep::new(uplo, diag, self.op) };
        // SAFETY: `a` has the order `n`, and `x` as many rows.
        unsafe {
            sweep(Uplo::Lower, diagonals[0]).run(a, x, n);
            sweep(Uplo::Upper, diagonals[1]).run(a, x, n);
        }
    }

    #[inline(always)]
    unsafe fn prepare(&self, k: usize, n: usize) {
        if self.op == Op::None {
            // SAFETY: problem `k` of a valid call has `n` pivots, each of which names a row.
            unsafe { exchange(&self.b, k, self.pivots.ptr().add(k * n), 0..n) }
        }
    }

    #[inline(always)]
    unsafe fn finish(&self) {
        if self.op != Op::None {
            // SAFETY: the pivots of a valid call name rows of `b`.
            unsafe { exchange(&self.b, 0, self.pivots.ptr(), (0..self.b.rows()).rev()) }
        }
    }
}

/// # Safety
/// Matrix `k` of `b` is writable and column-major, and the pivots of these steps name rows of it.
#[inline(always)]
unsafe fn exchange<T: Wide>(
    b: &RawOperand<T>,
    k: usize,
    pivots: *const i32,
    steps: impl Iterator<Item = usize> + Clone,
) {
    for j in 0..b.cols() {
        let column = b.at(0, j).wrapping_offset(k as isize * b.strides[2]);
        for i in steps.clone() {
            // SAFETY: both the step and its pivot are rows of this column.
            unsafe { std::ptr::swap(column.add(i), column.add(*pivots.add(i) as usize - 1)) }
        }
    }
}

/// Solves the first problem, with a right-hand side in each lane.
///
/// # Safety
/// The call is valid.
#[inline(never)]
unsafe fn side_by_side<C: System, S: Simd>(call: &C, simd: S) {
    compiled_for(
        simd,
        #[inline(always)]
        || {
            let ((a, _, b), mut room) = (call.operands(), Room::<1>::new());
            let (n, lanes) = (a.rows(), Pack::<S, C::T>::LANES);
            let x = Grid::new(simd, &mut room, n);
            for first in (0..b.cols()).step_by(lanes) {
                // Spare lanes repeat the last column, and write the same values to it.
                let at = |i, lane: usize| b.at(i, (first + lane).min(b.cols() - 1));
                // SAFETY: the indices lie within the call's matrices.
                unsafe {
                    for i in 0..n {
                        x.set(i, 0, Pack::from_fn(simd, |lane| *at(i, lane)));
                    }
                    call.substitute(Grid::in_place(&a), x, n);
                    for i in 0..n {
                        x.get(i, 0).for_each(|lane, value| *at(i, lane) = value);
                    }
                }
            }
        },
    )
}

impl<C: System> Small for C {
    unsafe fn one(&self, vectors: Vectors) {
        let (a, _, b) = self.operands();
        let n = a.rows();
        // SAFETY: the grids are the valid call's matrices.
        unsafe {
            if b.cols() > 1 || b.inc() != 1 {
                self.prepare(0, n);
                with_widest!(vectors, simd => side_by_side(self, simd));
            } else {
                vectors.with_fma(
                    #[inline(always)]
                    || {
                        let (a, _, b) = self.operands();
                        let n = a.rows();
                        unrolled!(C::T, n as _N in [2 3 4 5 6 7 8] => {
                            self.prepare(0, n);
                            self.substitute(Grid::in_place(&a), Grid::in_place(&b), n)
                        })
                    },
                );
            }
            self.finish();
        }
    }

    unsafe fn many(&self, vectors: Vectors, count: usize) {
        // SAFETY: the call is valid, small enough, and has so many problems.
        unsafe { self.interleaved(vectors, count) }
    }
}

impl<C: System> Interleaved<C::T> for C {
    unsafe fn packs<S: Simd>(&self, simd: S, packs: usize) {
        compiled_for(
            simd,
            #[inline(always)]
            || {
                let ((a, part, b), mut rooms) =
                    (self.operands(), (Room::<LARGEST_ORDER>::new(), Room::<1>::new()));
                let (n, lanes) = (a.rows(), Pack::<S, C::T>::LANES);
                unrolled!(C::T, n as _N in [2 3 4 5 6] => for k in (0..packs).map(|pack| pack * lanes) {
                    let (matrix, x) = (Grid::new(simd, &mut rooms.0, n), Grid::new(simd, &mut rooms.1, n));
                    // SAFETY: the grids are copies of the valid call's matrices.
                    unsafe {
                        (k..k + lanes).for_each(|k| self.prepare(k, n));
                        matrix.gather(part, [n, n], &from(a, k, lanes));
                        for j in 0..b.cols() {
                            let side = from(b, k, lanes).col(j);
                            x.gather(Part::All, [n, 1], &side);
                            self.substitute(matrix, x, n);
                            x.scatter(Part::All, [n, 1], &side);
                        }
                    }
                })
            },
        )
    }
}
