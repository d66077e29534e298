//! The routines that only batches have kernels for, from their calls to the algorithms on packs.
//!
//! Every matrix goes through a pack, so its result does not depend on where it is in its batch.

use super::factoring::from;
use super::lanes::{Lanes, Reals};
use super::pack::{Grid, MOST_LANES, Pack, in_blocks};
use super::reflectors::{generate, generate_inline, qr};
use super::solve::inverse_column;
use super::vectors::{Wide, compiled_for, with_widest};
use super::{LARGEST_ORDER, Small, Vectors, steps};
use mathmux_api::calls::raw::{Gemm, Geqrf, Getri, Syrk, Ungqr};
use mathmux_api::{Form, Op, Part, RawCall, RawOperand, RawView, Result, Uplo, memory};
use pulp::Simd;

/// A routine that gives each problem of a batch a lane.
pub(super) trait InLanes: RawCall {
    /// The order up to which it outruns a loop of the libraries' calls.
    const LARGEST_ORDER: usize = LARGEST_ORDER;

    /// The elements that make a thread worth waking.
    const GRAIN: usize = 1 << 15;

    /// Whether the least orders get code of their own, in which no loop is left.
    const UNROLLS: bool = !Self::KEY.types.input.is_complex();

    /// Runs the first `count` problems of a batch. It has to be inlined into code for these vectors.
    ///
    /// # Safety
    /// They are those of a valid call, whose order is at most [`LARGEST_ORDER`] if it has pivots. An
    /// `ORDER` that is not zero is that of all its matrices, which are square.
    unsafe fn run<S: Simd, const ORDER: usize>(&self, simd: S, count: usize) -> Result<()>;

    /// Runs them in the quickest way.
    ///
    /// # Safety
    /// As for [`run`](Self::run).
    unsafe fn run_best(&self, vectors: Vectors, count: usize) -> Result<()> {
        // SAFETY: both ask the same.
        unsafe { run_widest(self, vectors, count) }
    }
}

/// [`InLanes::run`] on the widest vectors.
///
/// # Safety
/// As there.
#[inline(never)]
unsafe fn run_widest<C: InLanes>(call: &C, vectors: Vectors, count: usize) -> Result<()> {
    macro_rules! of_order {
        ($ORDER:literal) => {
            with_widest!(vectors, simd => compiled_for(
                simd,
                #[inline(always)]
                // SAFETY: the order is the call's, or zero.
                || unsafe { call.run::<_, $ORDER>(simd, count) },
            ))
        };
    }
    // The dense operands are columns of pivots or of reflectors' factors.
    let order = call.max_dim();
    let is_square = call
        .all(|view, form| view.rows() == order && (view.cols() == order || form == Form::Dense));
    match if is_square { order } else { 0 } {
        2 if const { C::UNROLLS } => of_order!(2),
        3 if const { C::UNROLLS } => of_order!(3),
        4 if const { C::UNROLLS } => of_order!(4),
        _ => of_order!(0),
    }
}

/// A size of a call, as a constant if it has an `ORDER`.
#[inline(always)]
fn fixed<const ORDER: usize>(len: usize) -> usize {
    if ORDER > 0 { ORDER } else { len }
}

/// A line names a method of [`Grid`] that moves elements, and its arguments but the last. The function
/// of that name inlines it for an `ORDER`, and otherwise shares one copy, which is quicker to compile.
macro_rules! shared {
    ($($name:ident($($argument:ident: $Argument:ty),*);)*) => {$(
        #[inline(always)]
        pub(super) unsafe fn $name<S: Simd, T: Wide, const ORDER: usize>(
            grid: Grid<S, T>,
            $($argument: $Argument,)*
            batch: &RawOperand<T>,
        ) {
            #[inline(never)]
            unsafe fn apart<S: Simd, T: Wide>(grid: Grid<S, T>, $($argument: $Argument,)* batch: &RawOperand<T>) {
                // SAFETY: the caller promises what the method asks.
                compiled_for(grid.simd, #[inline(always)] move || unsafe { grid.$name($($argument,)* batch) })
            }
            // SAFETY: as above.
            unsafe {
                if const { ORDER > 0 } { grid.$name($($argument,)* batch) } else { apart(grid, $($argument,)* batch) }
            }
        }
    )*};
}

shared! {
    gather(part: Part, shape: [usize; 2]);
    scatter(part: Part, shape: [usize; 2]);
    scatter_column(rows: usize, places: [usize; MOST_LANES]);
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
    unsafe fn run<S: Simd, const ORDER: usize>(&self, simd: S, count: usize) -> Result<()> {
        let shape = [fixed::<ORDER>(self.a.rows()), fixed::<ORDER>(self.a.cols())];
        let column = [fixed::<ORDER>(self.tau.rows()), 1];
        let (_memory, [a, tau]) = workspace::<S, T, _>(simd, [shape, column])?;
        for (k, len) in packs::<S, T>(count) {
            // SAFETY: the call is valid, and the grids have the shapes of its operands.
            unsafe {
                gather::<S, T, ORDER>(a, Part::All, shape, &from(self.a, k, len));
                qr::<S, T, ORDER>(a, shape, tau);
                scatter::<S, T, ORDER>(a, Part::All, shape, &from(self.a, k, len));
                scatter::<S, T, ORDER>(tau, Part::All, column, &from(self.tau, k, len));
            }
        }
        Ok(())
    }
}

impl<T: Wide> InLanes for Ungqr<T> {
    #[inline(always)]
    unsafe fn run<S: Simd, const ORDER: usize>(&self, simd: S, count: usize) -> Result<()> {
        let (m, n) = (fixed::<ORDER>(self.a.rows()), fixed::<ORDER>(self.a.cols()));
        let reflectors = fixed::<ORDER>(self.tau.rows());
        let (_memory, [a, tau]) = workspace::<S, T, _>(simd, [[m, n], [reflectors, 1]])?;
        for (k, len) in packs::<S, T>(count) {
            // SAFETY: the call is valid, and the grids have the shapes of its operands.
            unsafe {
                let below = from(self.a, k, len).block(1, 0, m - 1, reflectors);
                gather::<S, T, ORDER>(
                    a.corner(1, 0),
                    Part::Triangle(Uplo::Lower),
                    [m - 1, reflectors],
                    &below,
                );
                gather::<S, T, ORDER>(tau, Part::All, [reflectors, 1], &from(self.tau, k, len));
                if const { ORDER > 0 } {
                    generate_inline::<S, T, ORDER>(a, [m, n], tau, reflectors)
                } else {
                    generate(a, [m, n], tau, reflectors)
                }
                scatter::<S, T, ORDER>(a, Part::All, [m, n], &from(self.a, k, len));
            }
        }
        Ok(())
    }
}

impl<T: Wide> InLanes for Getri<T> {
    #[inline(always)]
    unsafe fn run<S: Simd, const ORDER: usize>(&self, simd: S, count: usize) -> Result<()> {
        let n = fixed::<ORDER>(self.a.rows());
        let (_memory, [lu, x]) = workspace::<S, T, _>(simd, [[n, n], [n, 1]])?;
        // Column `j` of the factors' inverse is this column of each matrix's.
        let mut places = [[0; LARGEST_ORDER]; MOST_LANES];
        let in_order: [u8; LARGEST_ORDER] = std::array::from_fn(|j| j as u8);
        let places = &mut places[..Pack::<S, T>::LANES];
        for (k, len) in packs::<S, T>(count) {
            // SAFETY: the call is valid, so its pivots name rows, and the grids have `n` of those.
            unsafe {
                gather::<S, T, ORDER>(lu, Part::All, [n, n], &from(self.a, k, len));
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
                steps!(ORDER, j in n => {
                    let mut columns = [0; MOST_LANES];
                    for (column, places) in columns.iter_mut().zip(&*places) {
                        *column = usize::from(places[j]);
                    }
                    inverse_column(lu, n, j, x);
                    scatter_column::<S, T, ORDER>(x, n, columns, &from(self.a, k, len));
                })
            }
        }
        Ok(())
    }
}

impl<T: Wide> InLanes for Syrk<T> {
    const LARGEST_ORDER: usize = if T::TYPE.is_complex() { 16 } else { LARGEST_ORDER };
    const GRAIN: usize = 1 << 16;

    unsafe fn run_best(&self, vectors: Vectors, count: usize) -> Result<()> {
        // SAFETY: the problems are those of a valid call, within the largest order.
        unsafe {
            // Filling packs costs more than a real matrix of this size wastes of its own vectors.
            if const { T::TYPE.is_complex() } || self.c.rows() <= 8 {
                return run_widest(self, vectors, count);
            }
            syrk_by_products(vectors, self, count)
        }
        Ok(())
    }

    #[inline(always)]
    unsafe fn run<S: Simd, const ORDER: usize>(&self, simd: S, count: usize) -> Result<()> {
        let ([source, target], lower) = (as_lower(self), Part::Triangle(Uplo::Lower));
        let (n, depth) = (fixed::<ORDER>(source.rows()), fixed::<ORDER>(source.cols()));
        let (_memory, [a, c]) = workspace::<S, T, _>(simd, [[n, depth], [n, n]])?;
        let (zero, reads_c) = (Pack::splat(simd, T::zero()), !self.beta.is_zero());
        let (minus_alpha, minus_beta) =
            (Pack::splat(simd, -self.alpha), Pack::splat(simd, -self.beta));
        for (k, len) in packs::<S, T>(count) {
            // SAFETY: the call is valid, and the grids have the shapes of its operands.
            unsafe {
                gather::<S, T, ORDER>(a, Part::All, [n, depth], &from(source, k, len));
                if reads_c {
                    gather::<S, T, ORDER>(c, lower, [n, n], &from(target, k, len));
                }
                steps!(ORDER, j in n => {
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
                });
                scatter::<S, T, ORDER>(c, lower, [n, n], &from(target, k, len));
            }
        }
        Ok(())
    }
}

/// The operands of a syrk that transposes nothing and writes a lower triangle. The result is symmetric,
/// so its upper triangle is the lower one of its transpose.
#[inline(always)]
fn as_lower<T: Wide>(call: &Syrk<T>) -> [RawOperand<T>; 2] {
    [call.a.after(call.op), if call.uplo == Uplo::Lower { call.c } else { call.c.t() }]
}

/// A real syrk of one matrix at a time, as a product for each few columns, from the diagonal down.
///
/// # Safety
/// The call is valid, and within [`LARGEST_ORDER`].
unsafe fn syrk_by_products<T: Wide>(vectors: Vectors, call: &Syrk<T>, count: usize) {
    const WIDTH: usize = 4;
    let (Syrk { alpha, beta, .. }, [source, target]) = (*call, as_lower(call));
    let ([n, depth, _], mut rooms) =
        (source.shape, [[T::zero(); LARGEST_ORDER * LARGEST_ORDER]; 2]);
    let matrix = |room: &mut [T], shape| {
        RawOperand::<T>::new(RawView::dense(room.as_mut_ptr().cast(), T::TYPE, shape, false))
    };
    let (copy, whole) = (matrix(&mut rooms[0], [n, depth, 1]), matrix(&mut rooms[1], [n, n, 1]));
    // Rows above the diagonal cost less than a vector that is not full.
    let unit = 32 / size_of::<T>();
    for k in 0..count {
        let (mut a, c) = (from(source, k, 1), from(target, k, 1));
        // SAFETY: the blocks lie within the problem's matrices and the rooms, and only the triangle
        // of `c` is touched.
        unsafe {
            if call.op != Op::None {
                for i in 0..n {
                    (0..depth).for_each(|j| *copy.at(i, j) = *a.at(i, j));
                }
                a = copy;
            }
            for j in (0..n).step_by(WIDTH) {
                let (rows, cols) = ((n - j).next_multiple_of(unit).min(n), WIDTH.min(n - j));
                let (op_a, op_b, beta) = (Op::None, Op::Transpose, T::zero());
                let (a, b) = (a.block(n - rows, 0, rows, depth), a.block(j, 0, cols, depth));
                let c = whole.block(n - rows, j, rows, cols);
                Gemm { op_a, op_b, alpha, beta, a, b, c }.many(vectors, 1);
            }
            for j in 0..n {
                for i in j..n {
                    let (new, old) = (*whole.at(i, j), c.at(i, j));
                    *old = if beta.is_zero() { new } else { new + beta * *old };
                }
            }
        }
    }
}
