//! Elements by index.

use super::Input;
use super::functions::broadcast_to;
use super::input::Stored;
use super::nodes::{Cast, Constant, Node};
use crate::memory::{Buffer, Temporary, read};
use crate::{
    BatchMut, BatchRef, Element, ElementType, Error, Index, Numeric, Queue, Result, Vector,
};
use mathmux_api::calls::{AddAt, Put, Take};
use mathmux_api::elementwise::LONGEST_SORTED;
use mathmux_api::{Output, Shape, ensure, error, memory};

type Wide<'a> = mathmux_api::Input<'a, i64>;

/// Whether indices in a GPU's memory were all in range. It stays on the device until it is asked.
///
/// Indices in host memory are checked at once, so their status is always good.
#[derive(Debug)]
#[must_use = "an index may have been out of range; `check` says"]
pub struct IndexStatus {
    routine: &'static str,
    range: Range,
    /// The largest index that is out of range, or zero.
    stray: Option<Vector<u64>>,
}

/// The rows that indices of a type may name.
#[derive(Clone, Copy, Debug)]
struct Range {
    rows: usize,
    ty: ElementType,
}

impl Range {
    fn refusal(self, index: u64) -> Error {
        let index =
            if self.ty == ElementType::U64 { index.into() } else { i128::from(index as i64) };
        error!(Shape, "the index {index} is out of range for {} rows", self.rows)
    }
}

impl IndexStatus {
    /// Waits for the work, and succeeds if every index was in range.
    ///
    /// # Errors
    /// [`Shape`](crate::ErrorKind::Shape), naming one that was not, or a failure of the device.
    pub fn check(&self) -> Result<()> {
        let Some(stray) = &self.stray else { return Ok(()) };
        stray.queue().entry_point(self.routine, || match read(stray.queue(), stray.input())?[0] {
            0 => Ok(()),
            index => Err(self.range.refusal(index)),
        })
    }
}

/// Runs a call that follows indices of so many rows. It gets them as `i64` in this shape, and the place for a stray one.
fn follow<I: Index>(
    q: &Queue,
    routine: &'static str,
    (indices, shape, rows): (mathmux_api::Input<'_, I>, [usize; 3], usize),
    call: impl FnOnce(Wide<'_>, Output<'_, u64>) -> Result<()>,
) -> Result<IndexStatus> {
    let (indices, range) =
        (broadcast_to(q, "indices", indices, shape)?, Range { rows, ty: I::TYPE });
    let (distinct, mut stray) = (indices.without_repeats(), None);
    if indices.is_empty() {
        call(Wide::from_slice(&[]).reshaped(shape), Output::from_slice(&mut [0]))?
    } else if indices.on_device {
        ensure!(rows > 0, Shape, "there are no rows, so every index is out of range");
        let stray = stray.insert(Vector::from_buffer(q, Buffer::zeros(q, [1; 3])?)).output();
        match size_of::<I>() {
            8 => call(indices.reinterpreted(), stray)?,
            _ => {
                let mut wide = Buffer::new(q, distinct.shape)?;
                super::cast(q, BatchRef::new(distinct), BatchMut::new(wide.output()))?;
                call(wide.input().broadcast(shape)?, stray)?
            }
        }
    } else {
        let copy = distinct.into_slice().is_none().then(|| read(q, distinct)).transpose()?;
        let all = copy
            .as_deref()
            .or(distinct.into_slice())
            .unwrap_or_default()
            .iter()
            .map(|&index| index.into() as i64);
        // As unsigned numbers, negative ones are the largest.
        let largest = all.clone().fold(0, |largest, index| largest.max(index as u64));
        if largest >= rows as u64 {
            return Err(range.refusal(largest));
        }
        let unused = &mut [0];
        let unused = Output::from_slice(unused);
        match size_of::<I>() {
            8 => call(indices.reinterpreted(), unused)?,
            _ => call(
                Wide::from_slice(&memory::collect(all)?)
                    .reshaped(distinct.shape)
                    .broadcast(shape)?,
                unused,
            )?,
        }
    }
    Ok(IndexStatus { routine, range, stray })
}

/// Runs a call that writes `i64` indices, for an output of any type of index.
pub(super) fn write_indices<I: Index>(
    q: &Queue,
    uses_device: bool,
    indices: Output<'_, I>,
    call: impl FnOnce(Output<'_, i64>) -> Result<()>,
) -> Result<()> {
    if size_of::<I>() == 8 {
        return call(indices.reinterpreted().write_only());
    }
    let mut wide = Temporary::new(q, uses_device || indices.on_device, indices.shape)?;
    call(wide.output().write_only())?;
    super::cast(q, BatchRef::new(wide.input()), BatchMut::new(indices))
}

pub(super) fn check_sortable(name: &str, rows: usize) -> Result<()> {
    ensure!(
        rows <= LONGEST_SORTED,
        TooLarge,
        "`{name}` has columns of {rows}, and may have {LONGEST_SORTED}"
    );
    Ok(())
}

/// `z[i, j] = x[indices[i, j], j]`
///
/// A vector of indices thus picks whole rows, as NumPy's `take` does on axis 0, and a matrix picks within each
/// column, as `take_along_axis` does. One column `x` is a table for all. To pick columns, pass `x.t()` and `z.t_mut()`.
///
/// ```
/// use mathmux::{MatRef, Matrix, Queue, elementwise};
///
/// let (q, x) = (Queue::new()?, MatRef::row_major(&[1.0, 2.0, 3.0, 4.0], 2, 2)?);
/// let mut z = Matrix::zeros(&q, 2, 3)?;
/// elementwise::take(&q, x.t(), &[1, 1, 0], z.t_mut())?.check()?;
/// assert_eq!(z.to_vec()?, [2.0, 4.0, 2.0, 4.0, 1.0, 3.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// Those of [indices](super#indices). On a GPU, an index that is out of range gives zero.
#[doc(alias("gather", "take_along_axis"))]
pub fn take<'a, T: Element, I: Index>(
    q: &Queue,
    x: impl Input<'a, T>,
    indices: impl Into<BatchRef<'a, I>>,
    z: impl Into<BatchMut<'a, T>>,
) -> Result<IndexStatus> {
    let (x, indices, z) = (x.input_node(), indices.into().input(), z.into().output());
    q.entry_point("take", || {
        let x = Stored::new(q, "x", &x, z.on_device)?;
        let y = q.accept("z", z)?.write_only();
        let x = broadcast_to(q, "x", x.input(), [x.input().rows(), y.cols(), y.count()])?;
        follow(q, "take", (indices, y.shape, x.rows()), |indices, stray| {
            q.run(Take { x, indices, y, stray })
        })
    })
}

/// Checks the operands of a routine that writes by index, and runs its call.
fn scatter<T: Element, I: Index>(
    q: &Queue,
    routine: &'static str,
    (indices, x, z): (mathmux_api::Input<'_, I>, &dyn Node, Output<'_, T>),
    call: impl FnOnce(Wide<'_>, mathmux_api::Input<'_, T>, Output<'_, T>, Output<'_, u64>) -> Result<()>,
) -> Result<IndexStatus> {
    let (x, z) = (Stored::new(q, "x", x, z.on_device)?, q.accept("z", z)?);
    let shape = [indices.rows(), z.cols(), z.count()];
    Shape(shape).checked_len(ElementType::I64)?;
    check_sortable("indices", indices.rows())?;
    let x = broadcast_to(q, "x", x.input(), shape)?;
    follow(q, routine, (indices, shape, z.rows()), |indices, stray| call(indices, x, z, stray))
}

/// `z[indices[i, j], j] = x[i, j]`, which undoes [`take`]. Of equal indices the last one counts, and rows that no
/// index names keep their values.
///
/// # Errors
/// Those of [indices](super#indices). On a GPU, an index that is out of range writes nothing.
#[doc(alias("scatter", "put_along_axis"))]
pub fn put<'a, T: Element, I: Index>(
    q: &Queue,
    indices: impl Into<BatchRef<'a, I>>,
    x: impl Input<'a, T>,
    z: impl Into<BatchMut<'a, T>>,
) -> Result<IndexStatus> {
    let (indices, x, z) = (indices.into().input(), x.input_node(), z.into().output());
    q.entry_point("put", || {
        scatter(q, "put", (indices, &x, z), |indices, x, y, stray| {
            if x.is_empty() { Ok(()) } else { q.run(Put { indices, x, y, stray }) }
        })
    })
}

/// `z[indices[i, j], j] += x[i, j]`, also where indices are equal. Floats are summed in `f64`, and a device gives
/// the same bits each time.
///
/// ```
/// let mut totals = [0.0, 100.0];
/// let q = mathmux::Queue::new()?;
/// mathmux::elementwise::add_at(&q, &[1, 0, 1], &[1.0, 2.0, 4.0], &mut totals)?.check()?;
/// assert_eq!(totals, [2.0, 105.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// As for [`put`].
#[doc(alias("scatter_add", "index_add"))]
pub fn add_at<'a, T: Numeric, I: Index>(
    q: &Queue,
    indices: impl Into<BatchRef<'a, I>>,
    x: impl Input<'a, T>,
    z: impl Into<BatchMut<'a, T>>,
) -> Result<IndexStatus> {
    let (indices, x, z) = (indices.into().input(), x.input_node(), z.into().output());
    q.entry_point("add_at", || {
        scatter(q, "add_at", (indices, &x, z), |indices, x, y, stray| {
            add_each(q, AddAt { indices, x, y, stray })
        })
    })
}

/// `counts[i, j]` = how often `i` is in column `j` of `indices`. For weights, use [`add_at`].
///
/// # Errors
/// As for [`put`].
#[doc(alias = "histogram")]
pub fn bincount<'a, T: Numeric, I: Index>(
    q: &Queue,
    indices: impl Into<BatchRef<'a, I>>,
    counts: impl Into<BatchMut<'a, T>>,
) -> Result<IndexStatus> {
    let (indices, counts) = (indices.into().input(), counts.into().output());
    q.entry_point("bincount", || {
        let one = Cast(T::TYPE, Constant(1_u8));
        scatter(q, "bincount", (indices, &one, counts), |indices, x, mut y, stray| {
            q.fill(T::default(), y.reborrow())?;
            add_each(q, AddAt { indices, x, y, stray })
        })
    })
}

fn add_each<T: Numeric>(q: &Queue, call: AddAt<'_, T>) -> Result<()> {
    if call.x.is_empty() { Ok(()) } else { q.run(call) }
}
