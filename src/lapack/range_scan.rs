//! Looking a matrix over before an iteration gets it. Libraries hang or crash on NaN and
//! infinity, and some overflow on numbers that are merely large.

use crate::memory::{Buffer, read};
use crate::{Error, MatRef, Queue, Result, Scalar};
use mathmux_api::calls::{Balance, Largest};
use mathmux_api::{Input, Output, Part, error};

/// A matrix within two powers of two of 1 is left as it is.
const BAND: i32 = 2;

/// What [`Largest`] found in each matrix of a batch.
pub(crate) struct RangeScan {
    findings: Buffer<f64>,
    rows: usize,
}

/// Fails with the place of the first element of a part of `a` that is NaN or infinite.
pub(crate) fn check_finite<T: Scalar>(
    q: &Queue,
    name: &str,
    part: Part,
    a: MatRef<'_, T>,
) -> Result<()> {
    let a = q.accept(name, a.input())?;
    if a.is_empty() { Ok(()) } else { RangeScan::of_finite(q, name, part, a).map(drop) }
}

impl RangeScan {
    /// Scans matrices that are not empty.
    pub fn of<T: Scalar>(q: &Queue, part: Part, a: Input<T>) -> Result<RangeScan> {
        let mut findings = Buffer::new(q, [2, 1, a.count()])?;
        q.run(Largest { part, x: a, findings: findings.output() })?;
        Ok(RangeScan { findings, rows: a.rows() })
    }

    /// [`of`](Self::of) one matrix, which has to be finite.
    pub fn of_finite<T: Scalar>(
        q: &Queue,
        name: &str,
        part: Part,
        a: Input<T>,
    ) -> Result<RangeScan> {
        let scan = RangeScan::of(q, part, a)?;
        let failure = scan.failures(q, name)?.next().flatten();
        failure.map_or(Ok(scan), Err)
    }

    /// For each matrix, the error if it is not finite.
    pub fn failures<'a>(
        &self,
        q: &Queue,
        name: &'a str,
    ) -> Result<impl Iterator<Item = Option<Error>> + use<'a>> {
        let (findings, rows) = (read(q, self.findings.input())?, self.rows);
        Ok((0..findings.len() / 2).map(move |k| {
            let at = findings[2 * k + 1] as usize;
            findings[2 * k].is_nan().then(|| error::not_finite(name, at % rows, at / rows))
        }))
    }

    /// For each matrix, the magnitude of its largest part, or NaN if it is not finite.
    pub fn largest(&self, q: &Queue) -> Result<impl ExactSizeIterator<Item = f64> + use<>> {
        Ok(read(q, self.findings.input())?.into_iter().step_by(2))
    }

    /// Scales each matrix by a power of two to about 1, or clears it if it is not finite.
    pub fn balance<T: Scalar>(&self, q: &Queue, part: Part, y: Output<T>) -> Result<()> {
        q.run(Balance { part, band: BAND, undoes: false, findings: self.findings.input(), y })
    }

    /// Scales results back to the size of their matrices.
    pub fn restore<T: Scalar>(&self, q: &Queue, y: Output<T>) -> Result<()> {
        q.run(Balance {
            part: Part::All,
            band: BAND,
            undoes: true,
            findings: self.findings.input(),
            y,
        })
    }
}
