//! The orders of a sort, and the passes of a reduction.

use crate::{ElementType, RawView, Result};

/// An order of numbers, in which the two zeros are equal and so are all NaNs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The smallest first, and NaN last.
    Ascending,
    /// NaN first, and then the largest.
    Descending,
    /// NaN first, and then the smallest.
    AscendingFromNan,
}

/// The most elements of a column that is sorted. Their places travel as 32 bits.
pub const LONGEST_SORTED: usize = i32::MAX as usize;

/// How a reduction joins its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Reduction {
    Sum,
    SumOfSquares,
    Smallest,
    Largest,
}

impl Reduction {
    /// The type of its result, if it takes elements of this type.
    pub fn result_type(self, ty: ElementType) -> Option<ElementType> {
        match self {
            Reduction::Sum => ty.part().is_real().then_some(ty),
            Reduction::SumOfSquares => ty.part().is_real().then_some(ty.part()),
            Reduction::Smallest | Reduction::Largest => ty.is_real().then_some(ty),
        }
    }
}

/// One step of a reduction, which shortens one axis to a few shares of it.
#[derive(Clone, Copy, Debug)]
pub struct Pass {
    /// The call's input, or the partial results of the pass before.
    pub from: RawView,
    /// The call's result, or partial results in double precision.
    pub to: RawView,
    /// The axis that is shortened, unless each result has only one term.
    pub axis: Option<usize>,
    /// Whether it reads the call's input.
    pub is_first: bool,
    /// Whether it writes the call's result.
    pub is_last: bool,
}

impl Pass {
    /// The number of terms along the axis, the step between them, and the number of shares.
    pub fn line(&self) -> (usize, isize, usize) {
        let line =
            |axis: usize| (self.from.shape[axis], self.from.strides[axis], self.to.shape[axis]);
        self.axis.map_or((1, 0, 1), line)
    }
}

/// Reduces `x` along the axes on which `result` has extent 1, in an order fixed by their layouts.
///
/// `shares` gives the number of pieces to cut an axis of a view into. `allocate` gives memory
/// of so many bytes, which is kept until the pass that reads it has been run.
pub fn reduce<M>(
    x: RawView,
    result: RawView,
    shares: impl Fn(&RawView, usize) -> usize,
    mut allocate: impl FnMut(usize) -> Result<(*mut u8, M)>,
    mut run: impl FnMut(Pass) -> Result<()>,
) -> Result<()> {
    let [mut from, result] = RawView::simplify([x, result.broadcast(x.shape)]);
    let result = result.without_repeats();
    let wide = if result.ty.is_complex() { ElementType::C64 } else { ElementType::F64 };
    let mut partials = None;
    loop {
        // The longest axis goes first, which leaves the fewest partial results.
        let reduced = (0..3).rev().filter(|&axis| from.shape[axis] != result.shape[axis]);
        let (axis, mut shape) = (reduced.max_by_key(|&axis| from.shape[axis]), from.shape);
        if let Some(axis) = axis {
            shape[axis] = shares(&from, axis);
        }
        let pass = Pass { from, to: result, axis, is_first: partials.is_none(), is_last: true };
        if shape == result.shape {
            return run(pass);
        }
        let (origin, memory) =
            allocate(shape.into_iter().fold(wide.size(), usize::saturating_mul))?;
        from = RawView::dense(origin, wide, shape, x.on_device);
        run(Pass { to: from, is_last: false, ..pass })?;
        partials = Some(memory);
    }
}
