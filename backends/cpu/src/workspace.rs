//! LAPACK's workspaces.
//!
//! A library's answer to a query is a float, which may have been rounded down or have overflowed
//! on the way. It only ever enlarges the documented minimum, which is computed here in 128 bits.

use crate::binder::Functions;
use crate::convention::{Fortran, callee};
use crate::wrapper::{Inner, Wrapper};
use mathmux_api::{Call, Element, Key, Operand, Operands, Result, Scalar, View};
use mathmux_api::{downcast, ensure, memory};
use mathmux_loader::{Caller, Int, Plain};
use num_traits::Float;
use std::sync::Arc;

/// The least number of scalars, of real numbers and of integers that a call needs.
pub(crate) type Needs = [u128; 3];

/// One array of a workspace, with the length that the library is told.
pub(crate) struct Array<T> {
    first: *mut T,
    pub len: isize,
    _memory: Vec<T>,
}

impl<T> Array<T> {
    /// OpenBLAS and BLIS read a few elements past an array, and a whole column past a matrix that
    /// LAPACK keeps in it. So there is room behind it for a column of `rows`, which is never written.
    fn new(len: usize, rows: usize) -> Result<Self> {
        const SLACK: usize = 64;
        let mut memory = memory::with_capacity(len.saturating_add(rows.min(len) + SLACK))?;
        Ok(Array { first: memory.as_mut_ptr(), len: len.max(1) as isize, _memory: memory })
    }

    /// The array from this element on.
    pub fn from(&self, start: usize) -> Plain<*mut T> {
        Plain(self.first.wrapping_add(start))
    }

    pub fn all(&self) -> Plain<*mut T> {
        self.from(0)
    }
}

/// What a table line may use beside its call.
pub(crate) struct Workspace<T: Scalar> {
    pub scalars: Array<T>,
    pub reals: Array<T::Real>,
    pub integers: Array<Int>,
}

/// Gives the library a dense copy of an input that it writes to and restores. The function picks that
/// input out of a call, and it is a column-major matrix.
pub(crate) struct InputCopy<C, T>(pub fn(&mut C) -> &mut Operand<T>);

impl<C: Call, T: Element> Wrapper for InputCopy<C, T> {
    unsafe fn run(&self, call: &dyn Operands, inner: Inner<'_>) -> Result<()> {
        let mut call = *downcast::<C>(call);
        let input = self.0(&mut call);
        let memory = Array::<T>::new(input.len(), input.rows())?;
        let copy = Operand::<T>::new(View::dense(memory.first.cast(), T::TYPE, input.shape, false));
        for j in 0..input.cols() {
            // SAFETY: a valid call's input is readable, and the copy is new and has its shape.
            unsafe { copy.at(0, j).copy_from_nonoverlapping(input.at(0, j), input.rows()) };
        }
        *input = copy;
        inner(&call)
    }
}

/// The table line of a function that takes a workspace.
pub(crate) struct WorkspaceLine<T: Scalar> {
    pub key: Key,
    pub input_copy: Option<Box<dyn Wrapper>>,
    pub widening: Option<Arc<dyn Wrapper>>,
    pub needs: fn(&dyn Operands) -> Needs,
    pub caller: Caller<Fortran, Workspace<T>>,
}

impl Functions<'_, Fortran> {
    /// Adds an entry for a function that says which workspace is best when its length is −1.
    pub fn add_with_workspace<T: Scalar>(&mut self, name: &str, line: WorkspaceLine<T>) {
        let (WorkspaceLine { key, input_copy, widening, needs, caller }, width) =
            (line, self.width);
        let Some(function) = self.address(name, key, caller.signature) else { return };
        self.add_dyn(key, function, widening, move |session, call, size| {
            let query_and_run = |call: &dyn Operands| {
                // SAFETY: the call is valid, the line gives the function's arguments, and the
                // workspace is as long as the library is told.
                let run = |work: &Workspace<T>| unsafe {
                    session.run(size, || caller.call(&callee(function, &width), call, work))
                };
                let (mut work, least) = for_query(needs(call), width.limit())?;
                run(&work)?;
                // SAFETY: `for_query` has initialized this element.
                let answer = unsafe { *work.scalars.first };
                let len = enlarged(least, answer.real(), width.limit());
                work.scalars = Array::new(len, size.largest())?;
                run(&work)
            };
            match &input_copy {
                // SAFETY: an entry is only run with a valid call.
                Some(copy) => unsafe { copy.run(call, &query_and_run) },
                None => query_and_run(call),
            }
        });
    }
}

/// A workspace that asks for the best number of scalars, and the least.
fn for_query<T: Scalar>(needs: Needs, limit: usize) -> Result<(Workspace<T>, usize)> {
    let most = needs.into_iter().max().unwrap_or(0);
    ensure!(
        most <= limit as u128,
        TooLarge,
        "it needs a workspace of {most} elements, and the library's integers reach {limit}"
    );
    let [least, reals, integers] = needs.map(|len| len as usize);
    let scalars = Array { len: -1, ..Array::<T>::new(1, 0)? };
    // SAFETY: it has room for one.
    unsafe { scalars.first.write(T::zero()) };
    Ok((
        Workspace { scalars, reals: Array::new(reals, 0)?, integers: Array::new(integers, 0)? },
        least,
    ))
}

fn enlarged<R: mathmux_api::Real>(least: usize, answer: R, limit: usize) -> usize {
    let best: f64 = (answer * (R::one() + <R as Float>::epsilon())).into();
    (best as usize).clamp(least, limit)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lapack::hermitian_needs;
    use mathmux_api::ErrorKind;
    use mathmux_loader::Width;

    /// OpenBLAS 0.3.21 gives these answers for eigenvectors.
    #[test]
    fn a_short_answer_is_not_trusted() {
        let least = |n| hermitian_needs::<f32>(n, true)[0] as usize;
        assert_eq!(least(3000), 18_018_001);
        assert!(enlarged(least(3000), 18_018_000_f32, Width::Narrow.limit()) >= 18_018_001);
        assert_eq!(enlarged(least(32_767), 1_114_078_f64, Width::Wide.limit()), 2_147_549_181);
        assert_eq!([-5.0, f64::NAN, 1e300].map(|answer| enlarged(7, answer, 99)), [7, 7, 99]);
    }

    #[test]
    fn a_workspace_past_the_librarys_integers_is_refused() {
        let refusal =
            for_query::<f64>(hermitian_needs::<f64>(32_767, true), Width::Narrow.limit()).err();
        assert_eq!(refusal.map(|error| error.kind()), Some(ErrorKind::TooLarge));
    }
}
