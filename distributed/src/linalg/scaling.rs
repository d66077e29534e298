//! Taking the units out of a matrix by powers of two, which is exact.

use super::survey::{self, Lines};
use crate::{DistMatrix, Grid};
use mathmux::{Result, Scalar};
use mathmux_api::factors::{logb, narrow, times_power_of_two, widen};

/// Rows or columns within this many powers of two of each other are left alone, much as in LAPACK.
const TOLERANCE: i32 = 4;

/// Sizes within this many powers of two of 1 leave a factorization far from overflow and underflow in every type.
const MODERATE: i32 = 32;

/// The exponent of a power of two for each row or column. They are zero unless listed.
#[derive(Clone, Debug, Default)]
pub struct Powers(Vec<i32>);

impl Powers {
    pub const NONE: &Powers = &Powers(Vec::new());

    /// The `exponent` of each of these sizes, unless they are even and moderate already.
    pub fn of(grid: &Grid, sizes: &[f64], exponent: impl Fn(i32) -> i32) -> Result<Powers> {
        Powers::from_exponents(grid, sizes.iter().map(|&size| logb(size.into())), exponent)
    }

    fn from_exponents(
        grid: &Grid,
        sizes: impl ExactSizeIterator<Item = Option<i32>> + Clone,
        exponent: impl Fn(i32) -> i32,
    ) -> Result<Powers> {
        let (least, most) = (
            sizes.clone().flatten().min().unwrap_or(0),
            sizes.clone().flatten().max().unwrap_or(0),
        );
        if most - least <= TOLERANCE && most.abs() <= MODERATE {
            return Ok(Powers::default());
        }
        let mut exponents = survey::zeros(grid, sizes.len())?;
        exponents.iter_mut().zip(sizes).for_each(|(own, size)| *own = size.map_or(0, &exponent));
        Ok(Powers(exponents))
    }

    /// What brings the largest finite element of each of the `lines` near 1, once those `across` them are scaled.
    pub fn equalizing<T: Scalar>(
        a: &DistMatrix<T>,
        lines: Lines,
        across: &Powers,
    ) -> Result<Powers> {
        /// The ranks compare only positive numbers.
        const OFFSET: i32 = 1 << 16;
        let mut peaks =
            survey::zeros::<f64>(a.grid(), if lines == Lines::Rows { a.rows() } else { a.cols() })?;
        a.for_each(|i, j, value| {
            let (line, other) = if lines == Lines::Rows { (i, j) } else { (j, i) };
            if let Some(size) = logb(widen(value)) {
                peaks[line] = peaks[line].max(f64::from(size + across.exponent(other) + OFFSET));
            }
        });
        a.grid().team().max(&mut peaks);
        Powers::from_exponents(
            a.grid(),
            peaks.iter().map(|&peak| (peak > 0.0).then_some(peak as i32 - OFFSET)),
            |size| -size,
        )
    }

    pub fn exponent(&self, line: usize) -> i32 {
        self.0.get(line).copied().unwrap_or(0)
    }

    pub fn is_none(&self) -> bool {
        self.0.is_empty()
    }

    /// The binary logarithm of their product.
    pub fn total(&self) -> i64 {
        self.0.iter().copied().map(i64::from).sum()
    }
}

/// Multiplies element `(i, j)` by 2 to the power `exponent(i, j)`.
pub fn scale_by<T: Scalar>(a: &mut DistMatrix<T>, exponent: impl Fn(usize, usize) -> i32) {
    a.update(|i, j, value| narrow(times_power_of_two(widen(value), exponent(i, j).into())));
}

/// The scaled matrix is `rows·A·cols`.
#[derive(Clone, Debug, Default)]
pub struct Scaling {
    pub rows: Powers,
    pub cols: Powers,
}

impl Scaling {
    /// What brings the largest element of each row and column of a square matrix near 1. Many scalings do that to a matrix
    /// with zeros; of three usual ones, this takes the one that leaves the largest determinant.
    pub fn equilibrating<T: Scalar>(a: &DistMatrix<T>) -> Result<Scaling> {
        let after_cols =
            Powers::equalizing(a, Lines::Rows, &Powers::equalizing(a, Lines::Cols, Powers::NONE)?)?;
        let symmetric = Powers::of(a.grid(), &survey::diagonal(a, survey::modulus)?, |size| {
            -size.div_euclid(2)
        })?;
        let mut all = Vec::new();
        for rows in [Powers::equalizing(a, Lines::Rows, Powers::NONE)?, symmetric, after_cols] {
            all.push(Scaling::with_rows(a, rows)?);
        }
        Ok(all
            .into_iter()
            .max_by_key(|scaling| scaling.rows.total() + scaling.cols.total())
            .unwrap_or_default())
    }

    /// These `rows`, and what then brings the largest element of each column near 1.
    pub fn with_rows<T: Scalar>(a: &DistMatrix<T>, rows: Powers) -> Result<Scaling> {
        Ok(Scaling { cols: Powers::equalizing(a, Lines::Cols, &rows)?, rows })
    }

    /// By how many powers of two the rows differ, and the columns, together.
    pub fn spread(&self) -> i32 {
        let spread = |powers: &Powers| Some(powers.0.iter().max()? - powers.0.iter().min()?);
        [&self.rows, &self.cols].into_iter().filter_map(spread).sum()
    }

    /// The units of the columns in which the unknowns of these solutions of the scaled system have like sizes.
    pub fn units_of<T: Scalar>(&self, solutions: &DistMatrix<T>) -> Result<Powers> {
        let evening = Powers::equalizing(solutions, Lines::Rows, Powers::NONE)?;
        // Scaling without a limit would make any triangular matrix look well conditioned.
        let (least, limit) = (evening.0.iter().copied().min().unwrap_or(0), self.spread());
        let mut units = survey::zeros(solutions.grid(), solutions.rows())?;
        for (j, unit) in units.iter_mut().enumerate() {
            *unit = self.cols.exponent(j) - (evening.exponent(j) - least).min(limit);
        }
        Ok(Powers(units))
    }

    pub fn applied<T: Scalar>(&self, mut a: DistMatrix<T>) -> DistMatrix<T> {
        if !(self.rows.is_none() && self.cols.is_none()) {
            scale_by(&mut a, |i, j| self.rows.exponent(i) + self.cols.exponent(j));
        }
        a
    }

    /// The `X` of `A·X = B`, from a `solve` with the scaled matrix. The columns of `B` are brought into range for it.
    pub fn solve<T: Scalar>(
        &self,
        mut b: DistMatrix<T>,
        solve: impl FnOnce(DistMatrix<T>) -> Result<DistMatrix<T>>,
    ) -> Result<DistMatrix<T>> {
        let sizes = Powers::equalizing(&b, Lines::Cols, &self.rows)?;
        scale_by(&mut b, |i, j| self.rows.exponent(i) + sizes.exponent(j));
        let mut x = solve(b)?;
        scale_by(&mut x, |i, j| self.cols.exponent(i) - sizes.exponent(j));
        Ok(x)
    }
}

/// Brings a finite matrix into range as a whole. Gives the exponent that undoes that.
pub fn normalize<T: Scalar>(a: &mut DistMatrix<T>) -> i32 {
    let size = logb(survey::peak(a).into()).filter(|size| size.abs() > MODERATE / 2);
    size.inspect(|size| scale_by(a, |_, _| -size)).unwrap_or(0)
}
