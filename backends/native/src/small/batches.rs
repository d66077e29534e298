//! The routines that only batches have kernels for, from their calls to the algorithms on packs.
//!
//! Every matrix goes through a pack, so its result does not depend on where it is in its batch.

use super::factoring::from;
use super::lanes::{Lanes, Reals};
use super::pack::{Grid, MOST_LANES, Pack, in_blocks};
use super::reflectors::{generate, qr};
use super::solve::inverse_column;
use super::vectors::{Wide, compiled_for, with_widest};
use super::{LARGEST_ORDER, Vectors};
use mathmux_api::calls::{Geqrf, Getri, Syrk, Ungqr};
use mathmux_api::{Call, Op, Part, Result, Uplo, memory};
use pulp::Simd;

/// A routine that gives each problem of a batch a lane.
pub(super) trait InLanes: Call {
    /// The order up to which it outruns a loop of the libraries' calls.
    const LARGEST_ORDER: usize = LARGEST_ORDER;

    /// The elements that make a thread worth waking.
    const GRAIN: usize = 1 << 15;

    /// Runs the first `count` problems of a batch. It has to be inlined into code for these vectors.
    ///
    /// # Safety
    /// They are those of a valid call, whose order is at most [`LARGEST_ORDER`] if it has pivots.
    unsafe fn run<S: Simd>(&self, simd: S, count: usize) -> Result<()>;

    /// [`run`](Self::run) on the widest vectors.
    ///
    /// # Safety
    /// As there.
    #[inline(never)]
    unsafe fn run_widest(&self, vectors: Vectors, count: usize) -> Result<()> {
        with_widest!(vectors, simd => compiled_for(
            simd,
            #[inline(always)]
            // SAFETY: both methods ask the same.
            || unsafe { self.run(simd, count) },
        ))
    }
}

/// The first problem of each pack of a batch, and the number in it.
#[inline(always)]
pub(super) fn packs<S: Simd, T: Wide>(count: usize) -> impl Iterator<Item = (usize, usize)> {
    let lanes = Pack::<S, T>::LANES;
    (0..count.div_ceil(lanes)).map(move |pack| (pack * lanes, lanes.min(count - pack * lanes)))
}

/// Grids of zeros of these shapes, with no gaps. They are valid while the first result lives.
#[inline(always)]
pub(super) fn workspace<S: Simd, T: Wide, const N: usize>(
    simd: S,
    shapes: [[usize; 2]; N],
) -> Result<(Vec<Reals<S, T>>, [Grid<S, T>; N])> {
    let len = |[rows, cols]: [usize; 2]| rows * cols * T::TYPE.parts();
    let total = shapes.into_iter().map(len).sum();
    let mut memory = memory::with_capacity(total)?;
    memory.resize(total, Lanes::of(simd, 0.0));
    let mut next = memory.as_mut_ptr();
    let grids = shapes.map(|shape| {
        let first = next;
        next = next.wrapping_add(len(shape));
        Grid::over(simd, first, shape[0])
    });
    Ok((memory, grids))
}

impl<T: Wide> InLanes for Geqrf<T> {
    #[inline(always)]
    unsafe fn run<S: Simd>(&self, simd: S, count: usize) -> Result<()> {
        let (shape, column) = ([self.a.rows(), self.a.cols()], [self.tau.rows(), 1]);
        let (_memory, [a, tau]) = workspace::<S, T, _>(simd, [shape, column])?;
        for (k, len) in packs::<S, T>(count) {
            // SAFETY: the call is valid, and the grids have the shapes of its operands.
            unsafe {
                a.gather(Part::All, shape, &from(self.a, k, len));
                qr(a, shape, tau);
                a.scatter(Part::All, shape, &from(self.a, k, len));
                tau.scatter(Part::All, column, &from(self.tau, k, len));
            }
        }
        Ok(())
    }
}

impl<T: Wide> InLanes for Ungqr<T> {
    #[inline(always)]
    unsafe fn run<S: Simd>(&self, simd: S, count: usize) -> Result<()> {
        let ([m, n, _], reflectors) = (self.a.shape, self.tau.rows());
        let (_memory, [a, tau]) = workspace::<S, T, _>(simd, [[m, n], [reflectors, 1]])?;
        for (k, len) in packs::<S, T>(count) {
            // SAFETY: the call is valid, and the grids have the shapes of its operands.
            unsafe {
                let below = from(self.a, k, len).block(1, 0, m - 1, reflectors);
                a.corner(1, 0).gather(Part::Triangle(Uplo::Lower), [m - 1, reflectors], &below);
                tau.gather(Part::All, [reflectors, 1], &from(self.tau, k, len));
                generate(a, [m, n], tau, reflectors);
                a.scatter(Part::All, [m, n], &from(self.a, k, len));
            }
        }
        Ok(())
    }
}

impl<T: Wide> InLanes for Getri<T> {
    #[inline(always)]
    unsafe fn run<S: Simd>(&self, simd: S, count: usize) -> Result<()> {
        let n = self.a.rows();
        let (_memory, [lu, x]) = workspace::<S, T, _>(simd, [[n, n], [n, 1]])?;
        // Column `j` of the factors' inverse is this column of each matrix's.
        let mut places = [[0; LARGEST_ORDER]; MOST_LANES];
        let in_order: [u8; LARGEST_ORDER] = std::array::from_fn(|j| j as u8);
        let places = &mut places[..Pack::<S, T>::LANES];
        for (k, len) in packs::<S, T>(count) {
            // SAFETY: the call is valid, so its pivots name rows, and the grids have `n` of those.
            unsafe {
                lu.gather(Part::All, [n, n], &from(self.a, k, len));
                for j in 0..n {
                    lu.set(j, j, lu.get(j, j).reciprocal());
                }
                for (lane, places) in places.iter_mut().enumerate() {
                    *places = in_order;
                    let pivots = self.pivots.ptr().add((k + lane.min(len - 1)) * n);
                    for j in 0..n - 1 {
                        places.swap(j, *pivots.add(j) as usize - 1);
                    }
                }
                for j in 0..n {
                    let mut columns = [0; MOST_LANES];
                    for (column, places) in columns.iter_mut().zip(&*places) {
                        *column = usize::from(places[j]);
                    }
                    inverse_column(lu, n, j, x);
                    x.scatter_column(n, columns, &from(self.a, k, len));
                }
            }
        }
        Ok(())
    }
}

impl<T: Wide> InLanes for Syrk<T> {
    const GRAIN: usize = 1 << 16;

    #[inline(always)]
    unsafe fn run<S: Simd>(&self, simd: S, count: usize) -> Result<()> {
        // The matrix is symmetric, so its upper triangle is the lower one of its transpose.
        let target = if self.uplo == Uplo::Lower { self.c } else { self.c.t() };
        let source = if self.op == Op::None { self.a } else { self.a.t() };
        let ([n, depth, _], lower) = (source.shape, Part::Triangle(Uplo::Lower));
        let (_memory, [a, c]) = workspace::<S, T, _>(simd, [[n, depth], [n, n]])?;
        let (zero, reads_c) = (Pack::splat(simd, T::zero()), !self.beta.is_zero());
        let (minus_alpha, minus_beta) =
            (Pack::splat(simd, -self.alpha), Pack::splat(simd, -self.beta));
        for (k, len) in packs::<S, T>(count) {
            // SAFETY: the call is valid, and the grids have the shapes of its operands.
            unsafe {
                a.gather(Part::All, [n, depth], &from(source, k, len));
                if reads_c {
                    c.gather(lower, [n, n], &from(target, k, len));
                }
                for j in 0..n {
                    in_blocks!(j..n, first, LEN => {
                        let mut negated_sums = [zero; LEN];
                        for term in 0..depth {
                            for (i, sum) in negated_sums.iter_mut().enumerate() {
                                *sum = sum.less_product(a.get(first + i, term), a.get(j, term));
                            }
                        }
                        for (i, sum) in negated_sums.into_iter().enumerate() {
                            let mut value = sum.times(minus_alpha);
                            if reads_c {
                                value = value.less_product(minus_beta, c.get(first + i, j));
                            }
                            c.set(first + i, j, value);
                        }
                    })
                }
                c.scatter(lower, [n, n], &from(target, k, len));
            }
        }
        Ok(())
    }
}
