//! potrf and getrf, from their calls to the algorithms on packs.

use super::factor::{cholesky, lu};
use super::pack::{Grid, Pack, Room};
use super::vectors::{Wide, compiled_for};
use super::{Interleaved, LARGEST_ORDER, Small, unrolled};
use mathmux_api::calls::raw::{Getrf, Potrf};
use mathmux_api::{Part, RawOperand, Uplo};

use super::Vectors;
use pulp::Simd;

/// `len` problems of a batch, from problem `k` on.
#[inline(always)]
pub(super) fn from<T: mathmux_api::Element>(
    batch: RawOperand<T>,
    k: usize,
    len: usize,
) -> RawOperand<T> {
    batch.map(|view| view.narrowed(2, k, len))
}

// In all that follows, the grids are the valid call's matrices or copies of them.
// The transpose of Uᴴ·U is L·Lᴴ for L = Uᵀ.

impl<T: Wide> Small for Potrf<T> {
    fn largest_alone(_: Vectors) -> usize {
        20
    }

    unsafe fn one(&self, vectors: Vectors) {
        vectors.with_fma(
            #[inline(always)]
            || {
                let (a, n) = (Grid::in_place(&self.a), self.a.rows());
                let (lower, info) =
                    (if self.uplo == Uplo::Lower { a } else { a.t() }, self.info.ptr());
                // SAFETY: see above.
                unsafe {
                    unrolled!(T, n as N in [2 3 4 5 6 7 8] => cholesky::<_, T, N>(lower, n, info))
                }
            },
        )
    }

    unsafe fn many(&self, vectors: Vectors, count: usize) {
        // SAFETY: the call is valid, small enough, and has so many problems.
        unsafe { self.interleaved(vectors, count) }
    }
}

impl<T: Wide> Interleaved<T> for Potrf<T> {
    unsafe fn packs<S: Simd>(&self, simd: S, packs: usize) {
        let (batch, part) = (
            if self.uplo == Uplo::Lower { self.a } else { self.a.t() },
            Part::Triangle(Uplo::Lower),
        );
        compiled_for(
            simd,
            #[inline(always)]
            || {
                let (mut room, n) = (Room::<LARGEST_ORDER>::new(), batch.rows());
                unrolled!(T, n as N in [2 3 4 5 6] => for pack in 0..packs {
                    let (a, k) = (Grid::new(simd, &mut room, n), pack * Pack::<S, T>::LANES);
                    // SAFETY: see above.
                    unsafe {
                        a.gather(part, [n, n], &from(batch, k, Pack::<S, T>::LANES));
                        cholesky::<S, T, N>(a, n, self.info.ptr().add(k));
                        a.scatter(part, [n, n], &from(batch, k, Pack::<S, T>::LANES));
                    }
                })
            },
        )
    }
}

impl<T: Wide> Small for Getrf<T> {
    unsafe fn one(&self, vectors: Vectors) {
        vectors.with_fma(
            #[inline(always)]
            || {
                let (a, [m, n, _]) = (Grid::in_place(&self.a), self.a.shape);
                let (order, pivots, info) =
                    (if m == n { n } else { 0 }, self.pivots.ptr(), self.info.ptr());
                // SAFETY: see above.
                unsafe {
                    unrolled!(T, order as N in [2 3 4 5 6 7 8] => {
                        lu::<_, T, N>(a, if N == 0 { [m, n] } else { [order; 2] }, pivots, info)
                    })
                }
            },
        )
    }

    unsafe fn many(&self, vectors: Vectors, count: usize) {
        // SAFETY: the call is valid, small enough, and has so many problems.
        unsafe { self.interleaved(vectors, count) }
    }
}

impl<T: Wide> Interleaved<T> for Getrf<T> {
    unsafe fn packs<S: Simd>(&self, simd: S, packs: usize) {
        compiled_for(
            simd,
            #[inline(always)]
            || {
                let (mut room, batch, n) = (Room::<LARGEST_ORDER>::new(), self.a, self.a.rows());
                unrolled!(T, n as N in [2 3 4 5 6] => for pack in 0..packs {
                    let (a, k) = (Grid::new(simd, &mut room, n), pack * Pack::<S, T>::LANES);
                    // SAFETY: see above.
                    unsafe {
                        a.gather(Part::All, [n, n], &from(batch, k, Pack::<S, T>::LANES));
                        lu::<S, T, N>(a, [n, n], self.pivots.ptr().add(k * n), self.info.ptr().add(k));
                        a.scatter(Part::All, [n, n], &from(batch, k, Pack::<S, T>::LANES));
                    }
                })
            },
        )
    }
}
