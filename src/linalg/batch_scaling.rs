//! [`Equilibrate`] and [`OneNorms`] from element-wise passes, for matrices beyond a GPU's shared memory.
//!
//! Exponents are kept as `f32`, which holds them exactly and has −∞ for the size of zero.

use crate::dispatch::Compositions;
use crate::elementwise::{self, InPlace};
use crate::memory::Buffer;
use crate::{Batch, BatchMut, BatchRef, Element, Queue, Result, Scalar};
use mathmux_api::calls::{Assign, Equilibrate, Extreme, Largest, Ldexp, Logb, OneNorms, Sum};
use mathmux_api::expression::Evaluate;
use mathmux_api::factors::BEYOND_ANY_SHIFT;
use mathmux_api::{Call, Input, Part, for_types};

pub fn register(all: &mut Compositions) {
    for_types!(T in scalar => {
        type R = <T as Scalar>::Real;
        all.add::<OneNorms<T>>(&[Evaluate::key(R::TYPE), Sum::<R>::KEY, Extreme::<R>::KEY], one_norms);
        let steps = [Largest::<T>::KEY, Logb::<T>::KEY, Sum::<f32>::KEY, Ldexp::<T>::KEY, OneNorms::<T>::KEY];
        all.add::<Equilibrate<T>>(&steps, equilibrate);
    });
}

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

fn one_norms<T: Scalar>(q: &Queue, OneNorms { a, norms }: OneNorms<T>) -> Result<()> {
    let (mut moduli, mut sums) = (blank(q, a.shape)?, blank(q, [1, a.cols(), a.count()])?);
    elementwise::abs(q, BatchRef::new(a), &mut moduli)?;
    elementwise::sum_into(q, &moduli, &mut sums)?;
    elementwise::largest_into(q, &sums, BatchMut::new(norms))
}

fn equilibrate<T: Scalar>(q: &Queue, call: Equilibrate<T>) -> Result<()> {
    let Equilibrate { a, mut scaled, mut rows, mut cols, norms, places } = call;
    let mut findings = blank(q, [2, 1, a.count()])?;
    q.run(Largest { part: Part::All, x: a, findings: findings.output() })?;
    elementwise::cast(q, findings.block(1.., ..)?, BatchMut::new(places))?;

    let shifts = Shifts::of(q, a)?;
    elementwise::cast(q, &shifts.rows, BatchMut::new(rows.reborrow()))?;
    elementwise::cast(q, &shifts.cols, BatchMut::new(cols.reborrow()))?;
    let (rows, cols) = (rows.as_input().broadcast(a.shape)?, cols.as_input().broadcast(a.shape)?);
    q.run(Assign { x: a, y: scaled.reborrow() })?;
    q.run(Ldexp { part: Part::All, rows, cols, y: scaled.reborrow() })?;
    q.run(OneNorms { a: scaled.as_input(), norms })
}

/// The exponents that take the units out of square matrices.
struct Shifts {
    /// A column for each matrix.
    rows: Batch<f32>,
    /// A row for each matrix.
    cols: Batch<f32>,
}

impl Shifts {
    fn of<T: Scalar>(q: &Queue, a: Input<T>) -> Result<Shifts> {
        let (mut sizes, zero) = (blank(q, a.shape)?, Buffer::zeros(q, [1; 3])?);
        q.run(Logb { x: a, shifts: zero.input().broadcast(a.shape)?, y: sizes.output() })?;
        let (column, row) = ([a.rows(), 1, a.count()], [1, a.cols(), a.count()]);
        let (rows, cols) = (normalizing(&sizes, column)?, normalizing(&sizes, row)?);
        let mut best = Shifts { cols: normalizing_after(&sizes, &rows, row)?, rows };
        let other = Shifts { rows: normalizing_after(&sizes, &cols, column)?, cols };
        let mut advantage = other.total()?;
        elementwise::sub(q, InPlace, &best.total()?, &mut advantage)?;
        elementwise::select(q, &advantage, &other.rows, InPlace, &mut best.rows)?;
        elementwise::select(q, &advantage, &other.cols, InPlace, &mut best.cols).map(|()| best)
    }

    /// The exponent by which they multiply each determinant.
    fn total(&self) -> Result<Batch<f32>> {
        let (q, shape) = (self.rows.queue(), [1, 1, self.rows.count()]);
        let (mut total, mut of_cols) = (blank(q, shape)?, blank(q, shape)?);
        elementwise::sum_into(q, &self.rows, &mut total)?;
        elementwise::sum_into(q, &self.cols, &mut of_cols)?;
        elementwise::add(q, &of_cols, InPlace, &mut total).map(|()| total)
    }
}

/// The exponents that bring the largest element to about 1, along each axis on which `shape` has extent 1.
fn normalizing(sizes: &Batch<f32>, shape: [usize; 3]) -> Result<Batch<f32>> {
    let (q, mut shifts) = (sizes.queue(), blank(sizes.queue(), shape)?);
    elementwise::largest_into(q, sizes, &mut shifts)?;
    elementwise::mul(q, InPlace, -1.0, &mut shifts)?;
    elementwise::min(q, InPlace, BEYOND_ANY_SHIFT as f32, &mut shifts).map(|()| shifts)
}

/// [`normalizing`] for elements that have been scaled by `first`.
fn normalizing_after(
    sizes: &Batch<f32>,
    first: &Batch<f32>,
    shape: [usize; 3],
) -> Result<Batch<f32>> {
    let (q, mut scaled) = (sizes.queue(), blank(sizes.queue(), sizes.input().shape)?);
    elementwise::add(q, sizes, first, &mut scaled)?;
    normalizing(&scaled, shape)
}
