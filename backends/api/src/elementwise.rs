//! What the element-wise calls compute, and the passes of a reduction.

use crate::calls::raw::{Arithmetic, Extremum};
use crate::{Access, Element, ElementType, RawOperand, RawView, Real, Result};

/// A function of the inputs `x`, `y` and `w`. The `elementwise` module defines each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Operation {
    Add,
    Sub,
    Mul,
    Div,
    DivOrZero,
    MulAdd,
    Min,
    Max,
    Select,
    Conj,
    Sqrt,
    Exp,
    Log,
}

impl Operation {
    /// How many of the inputs it reads.
    pub fn inputs(self) -> usize {
        match self {
            Operation::Conj | Operation::Sqrt | Operation::Exp | Operation::Log => 1,
            Operation::MulAdd | Operation::Select => 3,
            _ => 2,
        }
    }

    /// Whether it needs an order, which complex numbers lack.
    pub fn compares(self) -> bool {
        matches!(self, Operation::Min | Operation::Max)
    }
}

/// The input that stands for a constant, or for nothing, in a call with this output.
pub fn absent<T: Element>(output: &RawView) -> RawOperand<T> {
    let nothing = RawView::dense(std::ptr::null_mut(), T::TYPE, [0; 3], output.on_device);
    RawOperand::new(nothing).with_access(Access::Read)
}

impl<T: Real> From<Extremum<T>> for Arithmetic<T> {
    fn from(Extremum { operation, constants, x, y, z }: Extremum<T>) -> Self {
        Arithmetic { operation, constants, x, y, w: absent(&z), z }
    }
}

/// How a reduction joins its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Reduction {
    Sum,
    SumOfSquares,
    Smallest,
    Largest,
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
