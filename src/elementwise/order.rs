//! Sorting, selecting and searching.

use super::Input;
use super::functions::broadcast_to;
use super::indexing::{check_sortable, write_indices};
use super::input::Stored;
use super::nodes::Node;
use super::reductions::check_reduced;
use crate::memory::Temporary;
use crate::{BatchMut, Index, Ordered, Queue, Result};
use mathmux_api::calls::{Searchsorted, Sort, TopK};
use mathmux_api::elementwise::Order;
use mathmux_api::{Output, Shape, ensure};

/// `z = x`, with each column in ascending order. NaN comes last, and equal elements keep their order.
///
/// ```
/// use mathmux::elementwise::{self as ew, InPlace};
///
/// let (q, mut x, mut order) = (mathmux::Queue::new()?, [3.0, 1.0, 2.0, 1.0], [0_u32; 4]);
/// ew::argsort(&q, &x, &mut order)?;
/// ew::sort(&q, InPlace, &mut x)?;
/// assert_eq!((x, order), ([1.0, 1.0, 2.0, 3.0], [1, 3, 2, 0]));
/// # Ok::<(), mathmux::Error>(())
/// ```
pub fn sort<'a, T: Ordered>(
    q: &Queue,
    x: impl Input<'a, T>,
    z: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    let (x, mut z) = (x.input_node(), z.into().output());
    q.entry_point("sort", || {
        check_sortable("z", z.rows())?;
        let x = Stored::beside(q, "x", &x, z.reborrow())?;
        q.run(Sort { x: x.input().broadcast(z.shape)?, values: z.write_only() })
    })
}

/// Writes the places of each column's first elements in an order, and their values if those are wanted.
fn select<T: Ordered, I: Index>(
    q: &Queue,
    order: Order,
    x: mathmux_api::Input<'_, T>,
    values: Option<Output<'_, T>>,
    indices: Output<'_, I>,
) -> Result<()> {
    check_sortable("x", x.rows())?;
    let mut unwanted;
    let values = match values {
        Some(values) => values.write_only(),
        None => {
            unwanted = Temporary::new(q, x.on_device || indices.on_device, indices.shape)?;
            unwanted.output()
        }
    };
    write_indices(q, x.on_device, indices, |indices| q.run(TopK { order, x, values, indices }))
}

/// The `indices` with which [`take`](super::take) gives what [`sort`] does.
pub fn argsort<'a, T: Ordered, I: Index>(
    q: &Queue,
    x: impl Input<'a, T>,
    indices: impl Into<BatchMut<'a, I>>,
) -> Result<()> {
    let (x, indices) = (x.input_node(), indices.into().output());
    q.entry_point("argsort", || {
        let (x, indices) =
            (Stored::<T>::new(q, "x", &x, indices.on_device)?, q.accept("indices", indices)?);
        select(q, Order::Ascending, broadcast_to(q, "x", x.input(), indices.shape)?, None, indices)
    })
}

fn first_few<T: Ordered, I: Index>(
    q: &Queue,
    order: Order,
    x: &dyn Node,
    values: Output<'_, T>,
    indices: Output<'_, I>,
) -> Result<()> {
    let x = Stored::new(q, "x", x, values.on_device)?;
    let (x, values, indices) =
        (x.input(), q.accept("values", values)?, q.accept("indices", indices)?);
    ensure!(
        values.rows() <= x.rows()
            && values.shape[1..] == x.shape[1..]
            && indices.shape == values.shape,
        Shape,
        "`x` is {}, `values` is {} and `indices` is {}; both results need its columns, and at most its rows",
        Shape(x.shape),
        Shape(values.shape),
        Shape(indices.shape)
    );
    select(q, order, x, Some(values), indices)
}

macro_rules! selections {
    ($($(#[$doc:meta])* $name:ident $Order:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name<'a, T: Ordered, I: Index>(
            q: &Queue,
            x: impl Input<'a, T>,
            values: impl Into<BatchMut<'a, T>>,
            indices: impl Into<BatchMut<'a, I>>,
        ) -> Result<()> {
            let (x, values, indices) = (x.input_node(), values.into().output(), indices.into().output());
            q.entry_point(stringify!($name), || first_few(q, Order::$Order, &x, values, indices))
        }
    )*};
}

selections! {
    /// The largest `values` of each column, from the largest down, and their `indices`. There are as many as the
    /// results have rows. NaN counts as larger than any number, and equal elements keep their order.
    ///
    /// ```
    /// let (mut values, mut indices) = ([0.0; 2], [0_i64; 2]);
    /// mathmux::elementwise::top_k(&mathmux::Queue::new()?, &[5.0, 9.0, 1.0, 7.0], &mut values, &mut indices)?;
    /// assert_eq!((values, indices), ([9.0, 7.0], [1, 3]));
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    #[doc(alias = "topk")]
    top_k Descending;
    /// [`top_k`] for the smallest, which are the first that [`sort`] gives.
    #[doc(alias = "argpartition")]
    bottom_k Ascending;
}

/// Writes the place of the first element in an order, along the axes on which `result` has extent 1.
fn locate<T: Ordered, I: Index>(
    q: &Queue,
    order: Order,
    x: &dyn Node,
    result: Output<'_, I>,
) -> Result<()> {
    let stored = Stored::<T>::new(q, "x", x, result.on_device)?;
    let (mut x, mut result) = (stored.input(), q.accept("result", result)?);
    check_reduced(["x", "result"], x.shape, result.shape)?;
    if result.is_empty() {
        return Ok(());
    }
    ensure!(!x.is_empty(), Shape, "`x` is {}, and has no element to name", Shape(x.shape));
    // The axes that are reduced come first, and become one.
    for (low, high) in [(0, 1), (1, 2), (0, 1)] {
        if result.shape[low] > 1 && result.shape[high] == 1 {
            (x, result) = (x.swapped(low, high), result.swapped(low, high));
        }
    }
    let shape = match result.rows() {
        1 => [x.len() / result.len(), result.cols(), result.count()],
        _ => return q.fill(I::default(), result),
    };
    if let Some(x) = x.try_reshaped(shape) {
        return select(q, order, x, None, result);
    }
    let mut dense = Temporary::new(q, x.on_device, x.shape)?;
    q.copy(x, dense.output())?;
    select(q, order, dense.input().reshaped(shape), None, result)
}

macro_rules! locations {
    ($($(#[$doc:meta])* $name:ident $name_into:ident $Order:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// [`Shape`](crate::ErrorKind::Shape) if there are no elements.
        pub fn $name<'a, T: Ordered>(q: &Queue, x: impl Input<'a, T>) -> Result<usize> {
            let (x, mut place) = (x.input_node(), [0_u64]);
            let result = Output::from_slice(&mut place);
            q.entry_point(stringify!($name), || locate::<T, _>(q, Order::$Order, &x, result)).map(|()| place[0] as usize)
        }

        #[doc = concat!("[`", stringify!($name), "`] along each axis on which `result` has extent 1, without waiting.")]
        pub fn $name_into<'a, T: Ordered, I: Index>(q: &Queue, x: impl Input<'a, T>, result: impl Into<BatchMut<'a, I>>) -> Result<()> {
            let (x, result) = (x.input_node(), result.into().output());
            q.entry_point(stringify!($name_into), || locate::<T, I>(q, Order::$Order, &x, result))
        }
    )*};
}

locations! {
    /// The place of the first NaN, or else of the first smallest element, counted down the columns.
    argmin argmin_into AscendingFromNan;
    /// The place of the first NaN, or else of the first largest element, counted down the columns.
    argmax argmax_into Descending;
}

fn search<T: Ordered, I: Index>(
    q: &Queue,
    counts_equal: bool,
    [sorted, x]: [&dyn Node; 2],
    indices: Output<'_, I>,
) -> Result<()> {
    let (sorted, x) = (
        Stored::<T>::new(q, "sorted", sorted, indices.on_device)?,
        Stored::new(q, "x", x, indices.on_device)?,
    );
    let (sorted, indices) = (sorted.input(), q.accept("indices", indices)?);
    let sorted =
        broadcast_to(q, "sorted", sorted, [sorted.rows(), indices.cols(), indices.count()])?;
    let x = broadcast_to(q, "x", x.input(), indices.shape)?;
    check_sortable("sorted", sorted.rows())?;
    if sorted.is_empty() {
        return q.fill(I::default(), indices);
    }
    write_indices(q, sorted.on_device || x.on_device, indices, |indices| {
        q.run(Searchsorted { counts_equal, sorted, x, indices })
    })
}

macro_rules! searches {
    ($($(#[$doc:meta])* $name:ident $counts_equal:literal;)*) => {$(
        $(#[$doc])*
        pub fn $name<'a, T: Ordered, I: Index>(
            q: &Queue,
            sorted: impl Input<'a, T>,
            x: impl Input<'a, T>,
            indices: impl Into<BatchMut<'a, I>>,
        ) -> Result<()> {
            let (sorted, x, indices) = (sorted.input_node(), x.input_node(), indices.into().output());
            q.entry_point(stringify!($name), || search::<T, I>(q, $counts_equal, [&sorted, &x], indices))
        }
    )*};
}

searches! {
    /// `indices` = how many elements of `sorted` come before each `x`, which is where that could be inserted.
    ///
    /// `sorted` has one column for all, or one for each, in the order of [`sort`]. Any other order gives some
    /// index from 0 to its length.
    ///
    /// ```
    /// let mut bins = [0_i32; 3];
    /// mathmux::elementwise::searchsorted(&mathmux::Queue::new()?, &[1.0, 2.0], &[0.5, 2.0, 9.0], &mut bins)?;
    /// assert_eq!(bins, [0, 1, 2]);
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    searchsorted false;
    /// [`searchsorted`] that also counts equal elements, as NumPy's does with `side="right"`.
    #[doc(alias = "digitize")]
    searchsorted_right true;
}
