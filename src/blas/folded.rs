//! What is left to do once a routine's arguments are checked, and folded to column-major.
//!
//! One function, `fold_NAME`, serves a routine's single, batched and grouped forms.

use crate::dispatch::Group;
use crate::memory::list;
use crate::{BatchMut, BatchRef, Queue, Result, Scalar, Side, elementwise};
use mathmux_api::calls::{Combine, Dgmm, Scale};
use mathmux_api::{Batched, Call, Output, Part, Term, error};

#[must_use]
#[allow(clippy::large_enum_variant, reason = "a box would allocate in every tiny call")]
pub(super) enum Folded<'a, C, T: Scalar> {
    Call(C),
    Instead(Elementwise<'a, T>),
}

/// What stands in for a routine that has no product to form, or no form for these strides.
pub(super) enum Elementwise<'a, T: Scalar> {
    Nothing,
    /// See [`apply_beta`].
    Beta(T, Output<'a, T>),
    Combine(Combine<'a, T>),
    Multiply(Dgmm<'a, T>),
}

impl<'a, C: Call, T: Scalar> Folded<'a, C, T> {
    /// `y = beta·y`
    #[inline]
    pub fn beta(beta: T, y: Output<'a, T>) -> Self {
        Folded::Instead(Elementwise::Beta(beta, y))
    }

    /// `c = beta·c` on a triangle.
    pub fn beta_on(part: Part, beta: T, c: Output<'a, T>) -> Self {
        let call = Combine { part, ..Combine::sum(T::zero(), Term::Output, beta, Term::Output, c) };
        Folded::Instead(if beta.is_one() {
            Elementwise::Nothing
        } else {
            Elementwise::Combine(call)
        })
    }

    /// An element-wise call on the whole of its output.
    pub fn combine(call: Combine<'a, T>) -> Self {
        Folded::Instead(Elementwise::Combine(Combine { z: call.z.write_only(), ..call }))
    }

    #[inline]
    pub fn run(self, q: &Queue) -> Result<()> {
        match self {
            Folded::Call(call) => q.run(call),
            Folded::Instead(other) => other.run(q),
        }
    }

    #[inline]
    pub fn run_batch(self, q: &Queue) -> Result<()> {
        match self {
            Folded::Call(call) => q.run(Batched(call)),
            Folded::Instead(other) => other.run(q),
        }
    }
}

/// Folds every problem, and only then runs them.
pub(super) fn run_group<'a, P, C: Call, T: Scalar>(
    q: &Queue,
    problems: impl IntoIterator<Item = P>,
    mut fold: impl FnMut(P) -> Result<Folded<'a, C, T>>,
) -> Result<()> {
    let problems = problems.into_iter();
    let (mut calls, mut others) = (Group::with_capacity(q, problems.size_hint().0)?, Vec::new());
    for (index, problem) in problems.enumerate() {
        match fold(problem)
            .map_err(|cause| error::within(format_args!("problem {index}"), cause))?
        {
            Folded::Call(call) => calls.push(call)?,
            Folded::Instead(other) => list::push(&mut others, other)?,
        }
    }
    calls.run()?;
    others.into_iter().try_for_each(|other| other.run(q))
}

impl<T: Scalar> Elementwise<'_, T> {
    fn run(self, q: &Queue) -> Result<()> {
        match self {
            Elementwise::Nothing => Ok(()),
            Elementwise::Beta(beta, y) => apply_beta(q, beta, y),
            Elementwise::Combine(call) => q.run(call),
            Elementwise::Multiply(call) => multiply(q, call),
        }
    }
}

/// `y = beta·y`, without reading `y` if `beta` is zero.
pub(super) fn apply_beta<T: Scalar>(q: &Queue, beta: T, y: Output<T>) -> Result<()> {
    match beta {
        _ if beta.is_one() => Ok(()),
        _ if beta.is_zero() => q.fill(beta, y),
        alpha => q.run(Scale { alpha, y }),
    }
}

/// A product with a diagonal matrix, or a batch of those, element by element.
pub(super) fn multiply<T: Scalar>(q: &Queue, Dgmm { side, a, x, c }: Dgmm<'_, T>) -> Result<()> {
    elementwise::mul(
        q,
        BatchRef::new(x.t_if(side == Side::Right)),
        BatchRef::new(a),
        BatchMut::new(c),
    )
}
