//! Looking a matrix over before an iteration gets it. Libraries hang or crash on NaN and
//! infinity, and some overflow on numbers that are merely large.

use crate::memory::read;
use crate::route::Temporary;
use crate::{Error, MatRef, Queue, Result, Scalar};
use mathmux_api::calls::{Balance, Largest};
use mathmux_api::{Access, Operand, Part, error};

/// A matrix within two powers of two of 1 is left as it is.
const BAND: i32 = 2;

/// What [`Largest`] found in each matrix of a batch.
pub(crate) struct RangeScan {
    findings: Temporary<f64>,
    rows: usize,
}

/// Fails with the place of the first element of a part of `a` that is NaN or infinite.
pub(crate) fn check_finite<T: Scalar>(
    q: &Queue,
    name: &str,
    part: Part,
    a: MatRef<'_, T>,
) -> Result<()> {
    let a = q.accept(name, a.raw)?;
    if !a.is_empty() {
        // SAFETY: the view is borrowed, accepted and not empty.
        unsafe { RangeScan::of_finite(q, name, part, a)? };
    }
    Ok(())
}

impl RangeScan {
    /// # Safety
    /// `a` is readable and not empty, and in host memory or the queue's.
    pub unsafe fn of<T: Scalar>(q: &Queue, part: Part, a: Operand<T>) -> Result<RangeScan> {
        let findings = Temporary::new(q, [2, 1, a.count()])?;
        // SAFETY: the caller vouches for `a`, and the findings are new.
        unsafe { q.run(Largest { part, x: a.with_access(Access::Read), findings: *findings })? };
        Ok(RangeScan { findings, rows: a.rows() })
    }

    /// [`of`](Self::of) one matrix, which has to be finite.
    ///
    /// # Safety
    /// As there.
    pub unsafe fn of_finite<T: Scalar>(
        q: &Queue,
        name: &str,
        part: Part,
        a: Operand<T>,
    ) -> Result<RangeScan> {
        // SAFETY: passed on from the caller.
        let scan = unsafe { RangeScan::of(q, part, a)? };
        let failure = scan.failures(q, name)?.next().flatten();
        failure.map_or(Ok(scan), Err)
    }

    /// For each matrix, the error if it is not finite.
    pub fn failures<'a>(
        &self,
        q: &Queue,
        name: &'a str,
    ) -> Result<impl Iterator<Item = Option<Error>> + use<'a>> {
        // SAFETY: the findings have been written.
        let (findings, rows) = (unsafe { read(q, *self.findings)? }, self.rows);
        Ok((0..findings.len() / 2).map(move |k| {
            let at = findings[2 * k + 1] as usize;
            findings[2 * k].is_nan().then(|| error::not_finite(name, at % rows, at / rows))
        }))
    }

    /// For each matrix, the magnitude of its largest part, or NaN if it is not finite.
    pub fn largest(&self, q: &Queue) -> Result<impl ExactSizeIterator<Item = f64> + use<>> {
        // SAFETY: the findings have been written.
        Ok(unsafe { read(q, *self.findings)? }.into_iter().step_by(2))
    }

    /// Scales each matrix by a power of two to about 1, or clears it if it is not finite.
    ///
    /// # Safety
    /// `y` is writable and not empty, in host memory or the queue's, and has as many matrices as
    /// the scan, of its precision.
    pub unsafe fn balance<T: Scalar>(&self, q: &Queue, part: Part, y: Operand<T>) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe {
            q.run(Balance {
                part,
                band: BAND,
                undoes: false,
                findings: self.findings.with_access(Access::Read),
                y,
            })
        }
    }

    /// Scales results back to the size of their matrices.
    ///
    /// # Safety
    /// As for [`balance`](Self::balance).
    pub unsafe fn restore<T: Scalar>(&self, q: &Queue, part: Part, y: Operand<T>) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe {
            q.run(Balance {
                part,
                band: BAND,
                undoes: true,
                findings: self.findings.with_access(Access::Read),
                y,
            })
        }
    }
}
