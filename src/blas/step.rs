//! What is left to do once a routine's arguments are checked and folded.
//!
//! A routine makes its [`Step`] in one place, which serves its single, batched and grouped forms.

use crate::memory::{apply_beta, list};
use crate::view::Raw;
use crate::{Element, Queue, Result, Scalar};
use mathmux_api::calls::{Arithmetic, Combine, Scale};
use mathmux_api::{Access, Batched, Call, Grouped, Operand, Part, ensure, error, memory};

/// Returns a shape error that lists the operands, unless the condition holds.
macro_rules! fits {
    ($condition:expr; $($operand:ident),+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::blas::step::mismatch([$((stringify!($operand), $operand.shape)),+]));
        }
    };
}
pub(super) use fits;

#[cold]
#[inline(never)]
pub(super) fn mismatch<const N: usize>(operands: [(&str, [usize; 3]); N]) -> crate::Error {
    let described =
        operands.map(|(name, shape)| format!("`{name}` is {}", crate::view::Shape(shape)));
    match described.split_last() {
        Some((last, rest @ [_, ..])) => error!(Shape, "{} and {last}", rest.join(", ")),
        _ => error!(Shape, "{}", described.concat()),
    }
}

/// Accepts an input of a call on `count` problems, repeating it if it holds only one.
#[inline(always)]
pub(super) fn input<T: Element>(
    q: &Queue,
    name: &str,
    raw: Raw<T>,
    count: usize,
) -> Result<Operand<T>> {
    let operand = q.accept(name, raw)?;
    let given = operand.count();
    if given == count {
        return Ok(operand);
    }
    ensure!(given == 1, Shape, "`{name}` holds {given} matrices, and the output {count}");
    let shape = [operand.rows(), operand.cols(), count];
    crate::view::checked_len::<T>(shape)?;
    Ok(operand.map(|view| view.broadcast(shape)))
}

/// Only made from operands that a queue has accepted and whose shapes fit, and run on that queue
/// while they are still borrowed.
#[must_use]
#[allow(clippy::large_enum_variant, reason = "it is inlined away, and a box would allocate")]
pub(super) enum Step<C, T: Scalar> {
    Run(C),
    Instead(Elementwise<T>),
}

/// What stands in for a routine that has no product to form, or no form for these strides.
pub(super) enum Elementwise<T: Scalar> {
    Nothing,
    /// `y = beta·y`, without reading `y` if `beta` is zero.
    Beta(T, Operand<T>),
    Scale(Scale<T>),
    Combine(Combine<T>),
    Multiply(Arithmetic<T>),
}

impl<C: Call, T: Scalar> Step<C, T> {
    pub const NOTHING: Self = Step::Instead(Elementwise::Nothing);

    /// `y = beta·y`
    #[inline(always)]
    pub fn beta(beta: T, y: Operand<T>) -> Self {
        Step::Instead(Elementwise::Beta(beta, y))
    }

    /// `c = beta·c` on a triangle.
    pub fn beta_on(part: Part, beta: T, c: Operand<T>) -> Self {
        if beta.is_one() { Self::NOTHING } else { Self::combine(part, T::zero(), c, beta, c, c) }
    }

    /// `z = alpha·x + beta·y`, where an input may be `z` itself.
    pub fn combine(
        part: Part,
        alpha: T,
        x: Operand<T>,
        beta: T,
        y: Operand<T>,
        z: Operand<T>,
    ) -> Self {
        let [x, y] = [x, y].map(|input| input.with_access(Access::Read));
        let z = z.with_access(if part == Part::All { Access::Write } else { Access::ReadWrite });
        if z.is_empty() {
            Self::NOTHING
        } else {
            Step::Instead(Elementwise::Combine(Combine { part, alpha, beta, x, y, z }))
        }
    }

    #[inline(always)]
    fn run_as<D: Call>(self, q: &Queue, form: impl FnOnce(C) -> D) -> Result<()> {
        match self {
            // SAFETY: that is what a step stands for.
            Step::Run(call) => unsafe { q.run(form(call)) },
            Step::Instead(other) => other.run(q),
        }
    }

    #[inline(always)]
    pub fn run(self, q: &Queue) -> Result<()> {
        self.run_as(q, |call| call)
    }

    #[inline(always)]
    pub fn run_batch(self, q: &Queue) -> Result<()> {
        self.run_as(q, Batched)
    }

    /// Makes every step, and only then runs them.
    pub fn run_group<P>(
        q: &Queue,
        problems: impl IntoIterator<Item = P>,
        mut step: impl FnMut(P) -> Result<Self>,
    ) -> Result<()> {
        let problems = problems.into_iter();
        let (mut calls, mut others) = (memory::with_capacity(problems.size_hint().0)?, Vec::new());
        for (index, problem) in problems.enumerate() {
            match step(problem)
                .map_err(|cause| error::within(format_args!("problem {index}"), cause))?
            {
                Step::Run(call) => list::push(&mut calls, call)?,
                Step::Instead(other) => list::push(&mut others, other)?,
            }
        }
        if !calls.is_empty() {
            // SAFETY: that is what the steps stand for, and the list is this function's own.
            unsafe { q.step(Grouped::new(&mut calls))? };
        }
        others.into_iter().try_for_each(|other| other.run(q))
    }
}

impl<T: Scalar> Elementwise<T> {
    #[inline(never)]
    fn run(self, q: &Queue) -> Result<()> {
        // SAFETY: that is what a step stands for.
        unsafe {
            match self {
                Elementwise::Nothing => Ok(()),
                Elementwise::Beta(beta, y) => apply_beta(q, beta, y),
                Elementwise::Scale(call) => q.step(call),
                Elementwise::Combine(call) => q.step(call),
                Elementwise::Multiply(call) => q.step(call),
            }
        }
    }
}
