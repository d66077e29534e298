//! heevd and gesvd of batches: a reduction by reflectors, and then the QR iteration.

use super::batches::{InLanes, gather, packs, scatter_column, workspace};
use super::factoring::from;
use super::iteration::{Band, Basis};
use super::lanes::{Lanes, Reals};
use super::pack::{Grid, MOST_LANES, Pack};
use super::reflectors::{bidiagonalize, generate, generate_shifted, tridiagonalize};
use super::vectors::{Wide, WideReal};
use mathmux_api::calls::raw::{Gesvd, Heevd};
use mathmux_api::factors::Vectors;
use mathmux_api::{Part, RawOperand, Result, Scalar, Uplo};
use num_traits::Float;
use pulp::Simd;

impl<T: Wide> InLanes for Heevd<T> {
    const GRAIN: usize = 1 << 13;
    const UNROLLS: bool = false;

    #[inline(always)]
    unsafe fn run<S: Simd, const ORDER: usize>(&self, simd: S, count: usize) -> Result<()> {
        let (n, lower) = (self.a.rows(), Part::Triangle(Uplo::Lower));
        let (_memory, [a, tau, work, band]) =
            workspace::<S, T, _>(simd, [[n, n], [n, 1], [n, 1], [n, 2]])?;
        // With its rows and columns reversed, an upper triangle is a lower one. The vectors then
        // come out upside down.
        let (triangle, target) = match self.uplo {
            Uplo::Lower => (self.a, self.a),
            Uplo::Upper => {
                (self.a.map(|a| a.reversed(0).reversed(1)), self.a.map(|a| a.reversed(0)))
            }
        };
        for (k, len) in packs::<S, T>(count) {
            // SAFETY: the call is valid, and the grids have room for one pack of its matrices.
            unsafe {
                gather::<S, T, 0>(a, lower, [n, n], &from(triangle, k, len));
                for i in 0..if T::TYPE.is_complex() { n } else { 0 } {
                    a.set(i, i, Pack::from_reals(a.get(i, i).real_part()));
                }
                let scale = normalize(a, lower, [n, n]);
                tridiagonalize(a, n, tau, work);
                let mut band = band_of(a, n, band);
                if self.vectors {
                    generate_shifted(a, n, tau, a);
                }
                let failures = band.eigenvalues(basis(a, [if self.vectors { n } else { 0 }, n]));
                let (given, info) = (from(self.a, k, len), from(self.info, k, len));
                report(scale, failures, Part::Hermitian(self.uplo), &given, &info);
                for j in 0..n {
                    let places = places(band.diagonal, j, true);
                    scatter_value(band.diagonal[j] * scale, places, &from(self.w, k, len));
                    if self.vectors {
                        scatter_column::<S, T, 0>(a.corner(0, j), n, places, &from(target, k, len));
                    }
                }
            }
        }
        Ok(())
    }
}

impl<T: Wide> InLanes for Gesvd<T> {
    const GRAIN: usize = 1 << 12;
    const UNROLLS: bool = false;

    #[inline(always)]
    unsafe fn run<S: Simd, const ORDER: usize>(&self, simd: S, count: usize) -> Result<()> {
        let ([m, n, _], has_vectors) = (self.a.shape, self.vectors != Vectors::None);
        let width = if has_vectors { self.u.cols() } else { n };
        // `U` takes the place of the matrix, and `v` is the transpose of `vh`.
        let (_memory, [a, v, taus, band]) =
            workspace::<S, T, _>(simd, [[m, width], [n, n], [n, 2], [n, 2]])?;
        for (k, len) in packs::<S, T>(count) {
            // SAFETY: the call is valid, and the grids have room for one pack of its matrices.
            unsafe {
                let given = from(self.a, k, len);
                gather::<S, T, 0>(a, Part::All, [m, n], &given);
                let scale = normalize(a, Part::All, [m, n]);
                bidiagonalize(a, [m, n], taus);
                let mut band = band_of(a.t(), n, band);
                if has_vectors {
                    generate_shifted(a.t(), n, taus.corner(0, 1), v);
                    generate(a, [m, width], taus, n);
                }
                let [left, right] = if has_vectors { [m, n] } else { [0, 0] };
                let failures = band.singular_values([basis(a, [left, n]), basis(v, [right, n])]);
                report(scale, failures, Part::All, &given, &from(self.info, k, len));
                for j in 0..width {
                    let mut columns = [j; MOST_LANES];
                    if j < n {
                        columns = places(band.diagonal, j, false);
                        scatter_value(band.diagonal[j] * scale, columns, &from(self.s, k, len));
                        scatter_column::<S, T, 0>(
                            v.corner(0, j),
                            right,
                            columns,
                            &from(self.vh, k, len).t(),
                        );
                    }
                    scatter_column::<S, T, 0>(a.corner(0, j), left, columns, &from(self.u, k, len));
                }
            }
        }
        Ok(())
    }
}

/// Divides each matrix by a power of two that brings it near to 1, and gives that. One that is not
/// finite becomes zeros, and gives NaN.
///
/// # Safety
/// The grid holds that part of a matrix of this shape.
#[inline(always)]
unsafe fn normalize<S: Simd, T: Wide>(
    a: Grid<S, T>,
    part: Part,
    [m, n]: [usize; 2],
) -> Reals<S, T> {
    let (zero, one) = (Lanes::of(a.simd, 0.0), Lanes::of(a.simd, 1.0));
    let least = Lanes::splat(a.simd, T::Real::min_positive_value());
    // `taint` stays zero, unless an element is not finite.
    let (mut largest, mut taint) = (least, zero);
    for j in 0..n {
        let (mut column_largest, mut column_taint) = (zero, zero);
        for i in part.rows(j, m) {
            // SAFETY: the element is in that part.
            let element = unsafe { a.get(i, j) };
            for &x in &[element.real_part(), element.imaginary_part()][..T::TYPE.parts()] {
                column_largest = column_largest.max(x.abs());
                column_taint = column_taint.plus_product(x, zero);
            }
        }
        (largest, taint) = (largest.max(column_largest), taint + column_taint);
    }
    let (scale, is_finite) = (largest.binade().min(one / least), one.exceeds(taint));
    let (factor, nothing) = (one / scale, Pack::from_reals(zero));
    for j in 0..n {
        for i in part.rows(j, m) {
            // SAFETY: as above.
            unsafe { a.set(i, j, is_finite.select_pack(a.get(i, j).times_reals(factor), nothing)) }
        }
    }
    scale + taint
}

/// Copies the real diagonal and subdiagonal of `a` to `room`.
///
/// # Safety
/// `a` is of order `n` or more. `room` has two such columns, and nothing else uses it while the
/// result lives.
#[inline(always)]
unsafe fn band_of<'a, S: Simd, T: Wide>(
    a: Grid<S, T>,
    n: usize,
    room: Grid<S, T>,
) -> Band<'a, S, T::Real> {
    // SAFETY: the room holds `2·n` packs, and the elements lie within `a`.
    unsafe {
        let (diagonal, beside) = room.as_reals(2 * n - 1).split_at_mut(n);
        for (i, element) in diagonal.iter_mut().enumerate() {
            *element = a.get(i, i).real_part();
        }
        for (i, element) in beside.iter_mut().enumerate() {
            *element = a.get(i + 1, i).real_part();
        }
        Band { diagonal, beside }
    }
}

/// The leading columns of a grid, or with no rows, vectors that are not wanted.
///
/// # Safety
/// The grid has those columns, with no gaps, and nothing else uses it while the result lives.
#[inline(always)]
unsafe fn basis<'a, S: Simd, T: Wide>(
    grid: Grid<S, T>,
    [rows, cols]: [usize; 2],
) -> Basis<'a, S, T::Real> {
    let height = rows * T::TYPE.parts();
    // SAFETY: these are all the parts of those columns.
    Basis { elements: unsafe { grid.as_reals(height * cols) }, height }
}

/// Where value `j` of each lane goes when they are sorted. Equal values keep their order.
#[inline(always)]
fn places<S: Simd, R: WideReal>(
    values: &[Lanes<S, R>],
    j: usize,
    ascends: bool,
) -> [usize; MOST_LANES] {
    let (simd, sign) = (values[j].simd, if ascends { 1.0 } else { -1.0 });
    let [zero, one, sign] = [Lanes::of(simd, 0.0), Lanes::of(simd, 1.0), Lanes::of(simd, sign)];
    let (value, mut place) = (values[j] * sign, zero);
    for &earlier in &values[..j] {
        place = place + (earlier * sign).exceeds(value).select(zero, one);
    }
    for &later in &values[j + 1..] {
        place = place + value.exceeds(later * sign).select(one, zero);
    }
    place.to_indices()
}

/// Writes each lane's value to its place in that lane's column.
///
/// # Safety
/// The columns are writable, and have those places.
#[inline(always)]
unsafe fn scatter_value<S: Simd, R: WideReal>(
    value: Lanes<S, R>,
    places: [usize; MOST_LANES],
    columns: &RawOperand<R>,
) {
    let values = value.to_array();
    for lane in 0..columns.count().min(Lanes::<S, R>::COUNT) {
        // SAFETY: this is the lane's own column.
        unsafe { *from(*columns, lane, 1).at(places[lane], 0) = values[lane] }
    }
}

/// Sets each matrix's `info`, from the `scale` that [`normalize`] gave and the iteration's failures.
///
/// # Safety
/// The part of the `given` matrices is readable, and `info` is writable and dense.
#[inline(always)]
unsafe fn report<S: Simd, T: Wide>(
    scale: Reals<S, T>,
    failures: Reals<S, T>,
    part: Part,
    given: &RawOperand<T>,
    info: &RawOperand<i32>,
) {
    let (scales, failures) = (scale.to_array(), failures.to_indices());
    for lane in 0..given.count().min(Pack::<S, T>::LANES) {
        // SAFETY: these are the lane's own matrix and `info`.
        unsafe {
            *info.ptr().add(lane) = match scales[lane].is_nan() {
                true => -1 - first_not_finite(part, from(*given, lane, 1)) as i32,
                false => failures[lane] as i32,
            }
        }
    }
}

/// The place of the first element of a part of `a` that is not finite, going down the columns.
///
/// # Safety
/// That part is readable.
#[cold]
unsafe fn first_not_finite<T: Scalar>(part: Part, a: RawOperand<T>) -> usize {
    let is_finite = |&(i, j): &(usize, usize)| {
        // SAFETY: the element is in that part.
        let element = unsafe { *a.at(i, j) };
        element.real().is_finite() && (element.imag().is_finite() || i == j && part != Part::All)
    };
    let mut all = (0..a.cols()).flat_map(|j| part.rows(j, a.rows()).map(move |i| (i, j)));
    all.find(|place| !is_finite(place)).map_or(0, |(i, j)| i + j * a.rows())
}
