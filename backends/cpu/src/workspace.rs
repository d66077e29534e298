//! LAPACK's workspaces.
//!
//! A library's answer to a query is a float, which may have been rounded down or have overflowed
//! on the way. It only ever enlarges the documented minimum, which is computed here in 128 bits.

use crate::bind::{Fortran, Functions, Prepare};
use mathmux_api::{Element, Erased, Key, Operand, Result, Scalar, View, ensure, memory};
use mathmux_loader::{Caller, Int, Plain};
use num_traits::Float;
use std::ptr::null_mut;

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

/// Runs `body` on a dense copy of an input that the library writes to and restores.
///
/// # Safety
/// `input` is a readable, column-major host matrix.
pub(crate) unsafe fn with_copy<T: Element>(
    input: Operand<T>,
    body: impl FnOnce(Operand<T>) -> Result<()>,
) -> Result<()> {
    let memory = Array::<T>::new(input.len(), input.rows())?;
    let copy = Operand::<T>::new(View::dense(memory.first.cast(), T::TYPE, input.shape, false));
    // SAFETY: the caller vouches for the input, and the copy has room.
    (0..input.cols()).for_each(|j| unsafe {
        copy.at(0, j).copy_from_nonoverlapping(input.at(0, j), input.rows())
    });
    body(copy)
}

/// A table line with a workspace. Its functions trust the call to be valid, and to have the line's key.
pub(crate) struct Working<T: Scalar> {
    pub prepare: Option<Prepare>,
    pub widen: Option<Prepare>,
    pub needs: unsafe fn(Erased) -> Needs,
    pub caller: &'static Caller<Fortran, Workspace<T>>,
}

impl Functions<'_, Fortran> {
    /// Binds a function that takes a workspace, and says what is best when its length is −1.
    #[inline(never)]
    pub fn bind_working<T: Scalar>(&mut self, name: &str, key: Key, line: Working<T>) {
        let (Working { prepare, widen, needs, caller }, width) = (line, self.width);
        let Some(function) = self.address(name, key, caller.signature) else { return };
        // SAFETY: the call is valid and has the line's key, the line gives the function's arguments,
        // and the workspace is as long as the library is told.
        self.try_add(key, function, widen, move |session, call, largest| unsafe {
            let routine = |call| {
                let run = |work: &Workspace<T>| {
                    session.run(largest, || caller.call(call, work, function, null_mut(), &width))
                };
                let (mut work, least) = for_query(needs(call), width.limit())?;
                run(&work)?;
                let answer = *work.scalars.first;
                work.scalars = Array::new(enlarged(least, answer.real(), width.limit()), largest)?;
                run(&work)
            };
            prepare.unwrap_or(|call, routine| routine(call))(call, &routine)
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
