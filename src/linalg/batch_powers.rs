//! Powers of two for each matrix of a batch, which are found and applied on its device.
//!
//! Exponents are kept as `f32`, which holds them exactly and has −∞ for the size of zero.

use crate::elementwise::{self, InPlace};
use crate::memory::Buffer;
use crate::{Batch, BatchMut, BatchRef, Element, Queue, Result, Scalar};
use mathmux_api::Part;
use mathmux_api::calls::{Ldexp, Logb};

/// A batch of this shape that holds anything.
pub fn blank<T: Element>(q: &Queue, shape: [usize; 3]) -> Result<Batch<T>> {
    Ok(Batch::from_buffer(q, Buffer::new(q, shape)?))
}

/// A copy in another type.
pub fn cast<'a, T: Element, U: Element>(
    q: &Queue,
    x: impl Into<BatchRef<'a, T>>,
) -> Result<Batch<U>> {
    let x = x.into();
    let mut copy = blank(q, x.input().shape)?;
    elementwise::cast(q, x, &mut copy).map(|()| copy)
}

/// The sum of each matrix's elements.
pub fn totals<T: Scalar>(x: &Batch<T>) -> Result<Batch<T>> {
    let mut totals = blank(x.queue(), [1, 1, x.count()])?;
    elementwise::sum_into(x.queue(), x, &mut totals).map(|()| totals)
}

/// The exponent of each element.
pub fn exponents<T: Scalar>(q: &Queue, x: BatchRef<'_, T>) -> Result<Batch<f32>> {
    let (x, zero) = (x.input(), Buffer::zeros(q, [1; 3])?);
    let mut exponents = blank(q, x.shape)?;
    q.run(Logb { x, shifts: zero.input().broadcast(x.shape)?, y: exponents.output() })
        .map(|()| exponents)
}

/// The exponents that bring the largest element to about 1, along each axis on which `shape` has extent 1.
pub fn normalizing(sizes: &Batch<f32>, shape: [usize; 3]) -> Result<Batch<f32>> {
    /// It stands in for the infinite exponent of a line of zeros.
    const BEYOND_ANY: f32 = 8192.0;
    let (q, mut shifts) = (sizes.queue(), blank(sizes.queue(), shape)?);
    elementwise::largest_into(q, sizes, &mut shifts)?;
    elementwise::mul(q, InPlace, -1.0, &mut shifts)?;
    elementwise::min(q, InPlace, BEYOND_ANY, &mut shifts).map(|()| shifts)
}

/// [`normalizing`] for elements that have been scaled by `first`.
pub fn normalizing_after(
    sizes: &Batch<f32>,
    first: &Batch<f32>,
    shape: [usize; 3],
) -> Result<Batch<f32>> {
    let (q, mut scaled) = (sizes.queue(), blank(sizes.queue(), sizes.input().shape)?);
    elementwise::add(q, sizes, first, &mut scaled)?;
    normalizing(&scaled, shape)
}

/// Multiplies `y` by two to the sum of both exponents, which are broadcast to its shape.
pub fn scale<T: Scalar>(
    q: &Queue,
    first: BatchRef<'_, f32>,
    second: Option<BatchRef<'_, f32>>,
    y: BatchMut<'_, T>,
) -> Result<()> {
    let second: Batch<i32> =
        second.map_or_else(|| Batch::zeros(q, 1, 1, 1), |second| cast(q, second))?;
    let (first, y) = (cast::<_, i32>(q, first)?, y.output());
    let (rows, cols) = (first.input().broadcast(y.shape)?, second.input().broadcast(y.shape)?);
    q.run(Ldexp { part: Part::All, rows, cols, y })
}

/// The exponents that take the units out of square matrices.
pub struct Scaling {
    /// A column for each matrix.
    pub rows: Batch<f32>,
    /// A row for each matrix.
    pub cols: Batch<f32>,
}

impl Scaling {
    /// Scales the rows first or the columns first, whichever leaves a matrix the larger determinant.
    /// The two differ much for a sparse matrix, and the one that suits its units wins.
    pub fn of<T: Scalar>(q: &Queue, a: BatchRef<'_, T>) -> Result<Scaling> {
        let (sizes, [n, _, count]) = (exponents(q, a)?, a.input().shape);
        let (column, row) = ([n, 1, count], [1, n, count]);
        let (rows, cols) = (normalizing(&sizes, column)?, normalizing(&sizes, row)?);
        let mut best = Scaling { cols: normalizing_after(&sizes, &rows, row)?, rows };
        let other = Scaling { rows: normalizing_after(&sizes, &cols, column)?, cols };
        let mut advantage = other.total()?;
        elementwise::sub(q, InPlace, &best.total()?, &mut advantage)?;
        elementwise::select(q, &advantage, &other.rows, InPlace, &mut best.rows)?;
        elementwise::select(q, &advantage, &other.cols, InPlace, &mut best.cols).map(|()| best)
    }

    /// The exponent by which it multiplies each determinant.
    pub fn total(&self) -> Result<Batch<f32>> {
        let mut total = totals(&self.rows)?;
        elementwise::add(self.rows.queue(), &totals(&self.cols)?, InPlace, &mut total)
            .map(|()| total)
    }
}
