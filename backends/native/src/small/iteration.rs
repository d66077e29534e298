//! The implicit QR iteration on real tridiagonal and bidiagonal matrices, one in each lane.
//!
//! All lanes work on the last row that any of them has not yet split off. A sweep runs from the top,
//! and its rotations are the identity in a lane until that lane's unreduced block begins. So the
//! others change nothing in a lane but the signs of its zeros.

use super::lanes::{Lanes, Mask, least_safe_square, rescue_factor};
use super::vectors::{WideReal, compiled_for};
use pulp::Simd;

/// After so many sweeps for one value, a matrix settles for an error that is small beside its norm,
/// and no longer beside the values next to it.
const PATIENCE: usize = 30;
/// The sweeps for one value, after which a matrix has failed.
const MOST_SWEEPS: usize = 300;

/// A matrix of two diagonals whose norm is about 1, or is zero.
pub(super) struct Band<'a, S: Simd, R: WideReal> {
    pub diagonal: &'a mut [Lanes<S, R>],
    /// Element `i` joins rows `i` and `i + 1`.
    pub beside: &'a mut [Lanes<S, R>],
}

/// Columns that follow the rotations. A complex one is a real one of twice the height, and those that
/// are not wanted have none.
pub(super) struct Basis<'a, S: Simd, R: WideReal> {
    pub elements: &'a mut [Lanes<S, R>],
    pub height: usize,
}

impl<S: Simd, R: WideReal> Basis<'_, S, R> {
    /// Multiplies column `j` by ±1. Its zeros all become positive, whatever other lanes have done.
    #[inline(always)]
    fn finish(&mut self, j: usize, sign: Lanes<S, R>) {
        for x in &mut self.elements[j * self.height..(j + 1) * self.height] {
            *x = Lanes::of(sign.simd, 0.0).plus_product(*x, sign);
        }
    }

    /// Rotates columns `j` and `j + 1`.
    #[inline(always)]
    fn rotate(&mut self, j: usize, rotation: Rotation<S, R>) {
        let pair = &mut self.elements[j * self.height..(j + 2) * self.height];
        let (left, right) = pair.split_at_mut(self.height);
        for (x, y) in left.iter_mut().zip(right) {
            (*x, *y) = rotation.of(*x, *y);
        }
    }
}

#[derive(Clone, Copy)]
struct Rotation<S: Simd, R: WideReal> {
    cos: Lanes<S, R>,
    sin: Lanes<S, R>,
}

impl<S: Simd, R: WideReal> Rotation<S, R> {
    #[inline(always)]
    fn identity(simd: S) -> Self {
        Rotation { cos: Lanes::of(simd, 1.0), sin: Lanes::of(simd, 0.0) }
    }

    /// The rotation that takes `(x, y)` to `(r, 0)`, and `r`. In idle lanes, the identity and `x`.
    #[inline(always)]
    fn clearing(x: Lanes<S, R>, y: Lanes<S, R>, is_idle: Mask<S, R>) -> (Self, Lanes<S, R>) {
        let Rotation { cos: one, sin: zero } = Self::identity(x.simd);
        let (mut f, mut g) = (is_idle.select(one, x), is_idle.select(zero, y));
        let square = (f * f).plus_product(g, g);
        let is_small = Lanes::splat(x.simd, least_safe_square::<R>()).exceeds(square);
        let mut length = square.sqrt();
        let mut r = length;
        if is_small.any() {
            let lift = is_small.select(Lanes::splat(x.simd, rescue_factor::<R>()), one);
            (f, g) = (f * lift, g * lift);
            length = (f * f).plus_product(g, g).sqrt();
            r = length / lift;
            let is_nonzero = length.exceeds(zero);
            (f, length) = (is_nonzero.select(f, one), is_nonzero.select(length, one));
        }
        (Rotation { cos: f / length, sin: g / length }, is_idle.select(x, r))
    }

    #[inline(always)]
    fn of(self, x: Lanes<S, R>, y: Lanes<S, R>) -> (Lanes<S, R>, Lanes<S, R>) {
        ((self.cos * x).plus_product(self.sin, y), (self.cos * y).less_product(self.sin, x))
    }
}

/// The rows that a sweep works on. A lane whose `first` is `last` has nothing to do.
#[derive(Clone, Copy)]
struct Block<S: Simd, R: WideReal> {
    first: Lanes<S, R>,
    last: usize,
}

impl<S: Simd, R: WideReal> Block<S, R> {
    #[inline(always)]
    fn row(self, i: usize) -> Lanes<S, R> {
        Lanes::of(self.first.simd, f64::from(i as i32))
    }

    /// The lanes whose block begins below row `i`.
    #[inline(always)]
    fn begins_after(self, i: usize) -> Mask<S, R> {
        self.first.exceeds(self.row(i))
    }

    /// The lanes whose block begins above row `i`.
    #[inline(always)]
    fn begins_before(self, i: usize) -> Mask<S, R> {
        self.row(i).exceeds(self.first)
    }

    /// The lanes that have something to do.
    #[inline(always)]
    fn is_unreduced(self) -> Mask<S, R> {
        self.begins_before(self.last)
    }
}

impl<S: Simd, R: WideReal> Band<'_, S, R> {
    /// `steqr`: leaves the eigenvalues of a symmetric tridiagonal matrix on its diagonal, in no
    /// order. Gives each lane's `info`.
    #[inline(never)]
    pub fn eigenvalues(&mut self, mut vectors: Basis<'_, S, R>) -> Lanes<S, R> {
        compiled_for(
            self.diagonal[0].simd,
            #[inline(always)]
            move || {
                let info = self.converge(
                    R::epsilon(),
                    #[inline(always)]
                    |band, block| band.symmetric_sweep(block, &mut vectors),
                );
                for (j, value) in self.diagonal.iter_mut().enumerate() {
                    *value = *value + Lanes::of(info.simd, 0.0);
                    vectors.finish(j, Lanes::of(info.simd, 1.0));
                }
                info
            },
        )
    }

    /// `bdsqr`: leaves the singular values of an upper bidiagonal matrix on its diagonal, in no
    /// order. Gives each lane's `info`.
    #[inline(never)]
    pub fn singular_values(&mut self, mut vectors: [Basis<'_, S, R>; 2]) -> Lanes<S, R> {
        compiled_for(
            self.diagonal[0].simd,
            #[inline(always)]
            move || {
                let info = self.converge(
                    R::epsilon() + R::epsilon(),
                    #[inline(always)]
                    |band, block| {
                        let (is_steep, none) = (band.is_steep(block), block.row(block.last));
                        let steep = Block { first: is_steep.select(block.first, none), ..block };
                        let others = Block { first: is_steep.select(none, block.first), ..block };
                        if steep.is_unreduced().any() {
                            band.zero_shift_sweep(steep, &mut vectors);
                        }
                        if others.is_unreduced().any() {
                            band.shifted_sweep(others, &mut vectors);
                        }
                    },
                );
                let one = Lanes::of(info.simd, 1.0);
                for (j, value) in self.diagonal.iter_mut().enumerate() {
                    vectors[0].finish(j, one);
                    vectors[1].finish(j, one.times_sign_of(*value));
                    *value = value.abs();
                }
                info
            },
        )
    }

    /// Sweeps until all beside the diagonal is negligible. Gives zero, or one more than a row that
    /// did not split off.
    #[inline(always)]
    fn converge(
        &mut self,
        tolerance: R,
        mut sweep: impl FnMut(&mut Self, Block<S, R>),
    ) -> Lanes<S, R> {
        let simd = self.diagonal[0].simd;
        let (mut info, mut floor) =
            (Lanes::of(simd, 0.0), Lanes::splat(simd, R::min_positive_value()));
        for last in (1..self.diagonal.len()).rev() {
            for sweeps in 0.. {
                let block = self.deflate(last, tolerance, floor);
                if !block.is_unreduced().any() {
                    break;
                }
                if sweeps == MOST_SWEEPS {
                    info = block.is_unreduced().select(block.row(last + 1), info);
                    break;
                }
                if sweeps == PATIENCE {
                    let error = self.largest() * Lanes::splat(simd, tolerance + tolerance);
                    floor = block.is_unreduced().select(floor.max(error * error), floor);
                }
                sweep(self, block);
            }
        }
        info
    }

    #[inline(always)]
    fn largest(&self) -> Lanes<S, R> {
        let mut largest = self.diagonal[0].abs();
        for (d, e) in self.diagonal[1..].iter().zip(&*self.beside) {
            largest = largest.max(d.abs()).max(e.abs());
        }
        largest
    }

    /// Clears each element that is negligible beside its two neighbours on the diagonal, or whose
    /// square is under `floor`. Gives the unreduced block that then ends in row `last`.
    #[inline(always)]
    fn deflate(&mut self, last: usize, tolerance: R, floor: Lanes<S, R>) -> Block<S, R> {
        let (d, e) = (&self.diagonal[..=last], &mut self.beside[..last]);
        let (zero, tolerance) = (Lanes::of(floor.simd, 0.0), Lanes::splat(floor.simd, tolerance));
        let mut block = Block { first: zero, last };
        for i in 0..last {
            let bound = floor.plus_product(tolerance * tolerance, (d[i] * d[i + 1]).abs());
            let is_negligible = bound.exceeds(e[i] * e[i]);
            e[i] = is_negligible.select(zero, e[i]);
            block.first = is_negligible.select(block.row(i + 1), block.first);
        }
        block
    }

    /// One QR step on a symmetric tridiagonal matrix, with Wilkinson's shift.
    #[inline(always)]
    fn symmetric_sweep(&mut self, block: Block<S, R>, vectors: &mut Basis<'_, S, R>) {
        let (simd, last) = (block.first.simd, block.last);
        let (d, e) = (&mut self.diagonal[..=last], &mut self.beside[..last]);
        let (gap, square) =
            ((d[last - 1] - d[last]) * Lanes::of(simd, 0.5), e[last - 1] * e[last - 1]);
        let shift =
            d[last] - square / (gap + square.plus_product(gap, gap).sqrt().times_sign_of(gap));

        // `moved` is what the last rotation has taken from the next diagonal element.
        let (mut rotation, mut moved, mut x) =
            (Rotation::identity(simd), Lanes::of(simd, 0.0), e[0]);
        for i in 0..last {
            let (is_under_way, coupling) = (block.begins_before(i), rotation.cos * e[i]);
            let bulge = is_under_way.select(rotation.sin * e[i], e[i]);
            let r;
            (rotation, r) = Rotation::clearing(
                is_under_way.select(x, d[i] - shift),
                bulge,
                block.begins_after(i),
            );
            if i > 0 {
                e[i - 1] = is_under_way.select(r, e[i - 1]);
            }
            let upper = d[i] - moved;
            let mixed =
                ((d[i + 1] - upper) * rotation.sin).plus_product(rotation.cos, coupling + coupling);
            moved = rotation.sin * mixed;
            d[i] = upper + moved;
            x = (-coupling).plus_product(rotation.cos, mixed);
            vectors.rotate(i, rotation);
        }
        (d[last], e[last - 1]) = (d[last] - moved, x);
    }

    /// The lanes whose block is so nearly singular that a shift would drown its small values.
    #[inline(always)]
    fn is_steep(&self, block: Block<S, R>) -> Mask<S, R> {
        let (d, e) = (&self.diagonal[..=block.last], &self.beside[..block.last]);
        let (mut least, mut most) = (d[block.last].abs(), d[block.last].abs());
        for i in 0..block.last {
            let is_outside = block.begins_after(i);
            least = is_outside.select(least, least.min(d[i].abs()));
            most = is_outside.select(most, most.max(d[i].abs().max(e[i].abs())));
        }
        (most * Lanes::splat(most.simd, R::epsilon().sqrt())).exceeds(least)
    }

    /// One step of Golub and Kahan's, shifted by the smaller singular value of the last two rows.
    #[inline(always)]
    fn shifted_sweep(&mut self, block: Block<S, R>, [left, right]: &mut [Basis<'_, S, R>; 2]) {
        let last = block.last;
        let (d, e) = (&mut self.diagonal[..=last], &mut self.beside[..last]);
        let (upper, lower, square) = (d[last - 1].abs(), d[last].abs(), e[last - 1] * e[last - 1]);
        let (sum, gap) = (upper + lower, upper - lower);
        let twice_larger =
            square.plus_product(sum, sum).sqrt() + square.plus_product(gap, gap).sqrt();
        let shift = (upper + upper) * lower / twice_larger;

        let mut top = d[0];
        for (i, &element) in d[..last].iter().enumerate().skip(1) {
            top = block.begins_after(i - 1).select(element, top);
        }
        let start = (top.abs() - shift) * ((top.abs() + shift) / top);
        let mut bulge = e[0];
        for i in 0..last {
            let (is_under_way, is_idle) = (block.begins_before(i), block.begins_after(i));
            let above = i.saturating_sub(1);
            let (x, y) = (is_under_way.select(e[above], start), is_under_way.select(bulge, e[i]));
            let (rotation, r) = Rotation::clearing(x, y, is_idle);
            e[above] = is_under_way.select(r, e[above]);
            let (upper, coupling) = rotation.of(d[i], e[i]);
            let (below, lower) = (rotation.sin * d[i + 1], rotation.cos * d[i + 1]);
            right.rotate(i, rotation);

            let (rotation, r) = Rotation::clearing(upper, below, is_idle);
            d[i] = r;
            (e[i], d[i + 1]) = rotation.of(coupling, lower);
            if i + 1 < last {
                (bulge, e[i + 1]) = (rotation.sin * e[i + 1], rotation.cos * e[i + 1]);
            }
            left.rotate(i, rotation);
        }
    }

    /// One step of Demmel and Kahan's, which subtracts nothing. It splits off a zero at once.
    #[inline(always)]
    fn zero_shift_sweep(&mut self, block: Block<S, R>, [left, right]: &mut [Basis<'_, S, R>; 2]) {
        let last = block.last;
        let (d, e) = (&mut self.diagonal[..=last], &mut self.beside[..last]);
        let [mut of_rows, mut of_columns] = [Rotation::identity(block.first.simd); 2];
        for i in 0..last {
            let is_idle = block.begins_after(i);
            let r;
            (of_columns, r) = Rotation::clearing(d[i] * of_columns.cos, e[i], is_idle);
            if i > 0 {
                e[i - 1] = block.begins_before(i).select(of_rows.sin * r, e[i - 1]);
            }
            (of_rows, d[i]) =
                Rotation::clearing(of_rows.cos * r, d[i + 1] * of_columns.sin, is_idle);
            right.rotate(i, of_columns);
            left.rotate(i, of_rows);
        }
        let rest = d[last] * of_columns.cos;
        d[last] = rest * of_rows.cos;
        e[last - 1] = block.is_unreduced().select(rest * of_rows.sin, e[last - 1]);
    }
}
