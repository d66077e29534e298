//! The sum and the product of two sparse matrices.

use super::host::{HostCsr, RowBuilder};
use super::{Csr, CsrRef};
use crate::elementwise::{self as ew, InPlace};
use crate::{Queue, Result, Scalar, Vector};
use mathmux_api::sparse::Pattern;
use mathmux_api::{ensure, memory};
use std::sync::Arc;

/// `alpha·A + beta·B`, with an entry wherever either has one.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) if their shapes differ.
pub fn add<'a, T: Scalar>(
    q: &Queue,
    alpha: T,
    a: impl Into<CsrRef<'a, T>>,
    beta: T,
    b: impl Into<CsrRef<'a, T>>,
) -> Result<Csr<T>> {
    let (a, b) = (a.into(), b.into());
    q.entry_point("add", || {
        let (a, b) = (a.on(q, "a")?, b.on(q, "b")?);
        let [a_shape, b_shape] = [a, b].map(|matrix| (matrix.rows(), matrix.cols()));
        ensure!(a_shape == b_shape, Shape, "`a` is {a_shape:?} and `b` is {b_shape:?}");
        let (pattern, places) = union([a.pattern()?, b.pattern()?])?;
        let mut sum = Vector::zeros(q, pattern.nnz())?;
        for ((factor, term), places) in [(alpha, a), (beta, b)]
            .into_iter()
            .zip(&places)
            .filter(|((factor, _), _)| !factor.is_zero())
        {
            let mut spread = Vector::zeros(q, pattern.nnz())?;
            ew::put(q, places, term.values()? * &[factor], &mut spread)?.check()?;
            ew::add(q, InPlace, &spread, &mut sum)?;
        }
        Ok(Csr::new(Arc::new(pattern), sum))
    })
}

/// The pattern with the entries of two, and where each of theirs is in it.
fn union(patterns: [&Pattern; 2]) -> Result<(Pattern, [Vec<i64>; 2])> {
    let (mut offsets, mut columns) =
        (memory::filled(1, 0)?, memory::with_capacity(patterns[0].nnz() + patterns[1].nnz())?);
    let mut places =
        [memory::with_capacity(patterns[0].nnz())?, memory::with_capacity(patterns[1].nnz())?];
    for i in 0..patterns[0].rows() {
        let mut rows = patterns
            .map(|pattern| pattern.row(i).map(move |entry| pattern.column(entry)).peekable());
        while let Some(j) = rows.iter_mut().filter_map(|row| row.peek().copied()).min() {
            for (row, places) in rows.iter_mut().zip(&mut places) {
                places.extend(row.next_if_eq(&j).map(|_| columns.len() as i64));
            }
            columns.push(j);
        }
        memory::push(&mut offsets, columns.len())?;
    }
    Ok((
        Pattern::new(
            patterns[0].cols(),
            &offsets,
            &columns,
            patterns.iter().any(|pattern| pattern.is_wide()),
        )?,
        places,
    ))
}

/// The matrix product `A·B`, with an entry wherever a term falls. A GPU takes the host route for it.
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `A` has as many columns as `B` has rows.
#[doc(alias("spgemm", "matmul"))]
pub fn multiply<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<CsrRef<'a, T>>,
    b: impl Into<CsrRef<'a, T>>,
) -> Result<Csr<T>> {
    let (a, b) = (a.into(), b.into());
    q.entry_point("multiply", || {
        let (a, b) = (a.on(q, "a")?, b.on(q, "b")?);
        ensure!(
            a.cols() == b.rows(),
            Shape,
            "`a` is {}×{} and `b` is {}×{}",
            a.rows(),
            a.cols(),
            b.rows(),
            b.cols()
        );
        check_host_route(q)?;
        Csr::upload(q, &gustavson(&a.download()?, &b.download()?)?)
    })
}

pub(super) fn check_host_route(q: &Queue) -> Result<()> {
    let is_allowed = q.accelerator().is_none() || q.may_leave_to_host();
    ensure!(
        is_allowed,
        Unsupported,
        "a product of sparse matrices would take the host route, which this queue forbids"
    );
    Ok(())
}

/// Each row of the product is a sum of rows of `b`, which is gathered in a dense one.
fn gustavson<T: Scalar>(a: &HostCsr<T>, b: &HostCsr<T>) -> Result<HostCsr<T>> {
    let (cols, mut builder) = (b.pattern.cols(), RowBuilder::new());
    let (mut sums, mut touched) =
        (memory::filled(cols, None::<T>)?, memory::with_capacity(cols.min(b.pattern.nnz()))?);
    for i in 0..a.pattern.rows() {
        for (k, left) in a.row(i) {
            for (j, right) in b.row(k) {
                touched.extend(sums[j].is_none().then_some(j));
                *sums[j].get_or_insert_default() += left * right;
            }
        }
        touched.sort_unstable();
        builder.push_row(touched.drain(..).map(|j| (j, sums[j].take().unwrap_or_default())))?;
    }
    builder.finish(cols, a.pattern.is_wide() || b.pattern.is_wide())
}
