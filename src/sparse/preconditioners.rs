//! Approximate inverses of a sparse matrix.

use super::host::{HostCsr, is_finite};
use super::products::check_fit;
use super::stored::{Triangle, cached};
use super::{CsrRef, Operator};
use crate::memory::Buffer;
use crate::{MatMut, MatRef, Queue, Real, Result, Scalar, Uplo, Vector, elementwise as ew};
use mathmux_api::sparse::Pattern;
use mathmux_api::{ensure, error, memory};
use std::fmt::{self, Debug};
use std::ops::Range;
use std::sync::OnceLock;

/// A square matrix on the host.
fn download<T: Scalar>(q: &Queue, a: CsrRef<T>) -> Result<HostCsr<T>> {
    a.on(q, "a")?.check_square("a")?;
    a.download()
}

/// Division by the diagonal.
#[derive(Debug)]
pub struct Jacobi<T: Scalar>(Vector<T>);

impl<T: Scalar> Jacobi<T> {
    /// The preconditioner of a square matrix.
    ///
    /// # Errors
    /// [`Singular`](crate::ErrorKind::Singular) for a zero on the diagonal, and
    /// [`NotFinite`](crate::ErrorKind::NotFinite).
    pub fn new<'a>(q: &Queue, a: impl Into<CsrRef<'a, T>>) -> Result<Self> {
        let a = a.into();
        q.entry_point("Jacobi::new", || {
            let a = download(q, a)?;
            a.check_finite("a")?;
            match (0..a.pattern.rows()).find(|&i| a.get(i, i).is_zero()) {
                Some(i) => Err(no_pivot(i)),
                None => Vector::from_fn(q, a.pattern.rows(), |i| a.get(i, i)).map(Jacobi),
            }
        })
    }
}

fn no_pivot(index: usize) -> crate::Error {
    let message = format_args!(
        "the preconditioner has no pivot in row {index}; `sparse::solve` exchanges rows"
    );
    error::new(error::singular(index).kind(), message)
}

impl<T: Scalar> Operator<T> for Jacobi<T> {
    fn shape(&self) -> (usize, usize) {
        (self.0.len(), self.0.len())
    }

    fn apply(&self, q: &Queue, x: MatRef<'_, T>, mut y: MatMut<'_, T>) -> Result<()> {
        check_fit([self.0.len(); 2], ["x", "y"], &x.input(), &y.input())?;
        ew::div(q, x, &self.0, &mut y)
    }

    fn apply_adjoint(&self, q: &Queue, x: MatRef<'_, T>, mut y: MatMut<'_, T>) -> Result<()> {
        check_fit([self.0.len(); 2], ["x", "y"], &x.input(), &y.input())?;
        ew::div(q, x, self.0.conj(), &mut y)
    }
}

/// A lower and an upper triangle, whose product stands for the matrix.
struct Pair<T> {
    queue: Queue,
    order: usize,
    triangles: [Triangle<T>; 2],
}

impl<T: Scalar> Pair<T> {
    fn new(q: &Queue, lower: &HostCsr<T>, upper: &HostCsr<T>) -> Result<Self> {
        let triangles =
            [Triangle::new(q, Uplo::Lower, lower)?, Triangle::new(q, Uplo::Upper, upper)?];
        Ok(Pair { queue: q.clone(), order: lower.pattern.rows(), triangles })
    }

    fn solve(&self, q: &Queue, x: MatRef<T>, y: MatMut<T>) -> Result<()> {
        q.entry_point("apply", || {
            ensure!(
                q.id() == self.queue.id(),
                WrongQueue,
                "the preconditioner was made for another queue"
            );
            let (x, y) = (q.accept("x", x.input())?, q.accept("y", y.output())?);
            check_fit([self.order; 2], ["x", "y"], &x, &y)?;
            let mut between = Buffer::new(q, x.shape)?;
            self.triangles[0].solve(x, between.output())?;
            self.triangles[1].solve(between.input(), y)
        })
    }
}

/// The incomplete LU factorization that keeps the matrix's own pattern, for [`gmres`](super::gmres) and
/// [`bicgstab`](super::bicgstab).
pub struct Ilu0<T> {
    /// Both factors in one matrix, as LAPACK has them.
    factors: HostCsr<T>,
    pair: Pair<T>,
    adjoint: OnceLock<Pair<T>>,
}

impl<T: Scalar> Ilu0<T> {
    /// The preconditioner of a square matrix. It does not pivot.
    ///
    /// # Errors
    /// [`Singular`](crate::ErrorKind::Singular) if a pivot is missing, zero or too small to divide by, and
    /// [`NotFinite`](crate::ErrorKind::NotFinite).
    pub fn new<'a>(q: &Queue, a: impl Into<CsrRef<'a, T>>) -> Result<Self> {
        let a = a.into();
        q.entry_point("Ilu0::new", || {
            let mut factors = download(q, a)?;
            factors.check_finite("a")?;
            eliminate(&mut factors)?;
            let [lower, upper] = Self::split(&factors)?;
            Ok(Ilu0 { pair: Pair::new(q, &lower, &upper)?, factors, adjoint: OnceLock::new() })
        })
    }

    fn split(factors: &HostCsr<T>) -> Result<[HostCsr<T>; 2]> {
        Ok([
            factors.triangle(Uplo::Lower, |_| T::one())?,
            factors.triangle(Uplo::Upper, |i| factors.get(i, i))?,
        ])
    }
}

/// Gaussian elimination row by row, which drops all that falls outside the pattern.
fn eliminate<T: Scalar>(HostCsr { pattern, values }: &mut HostCsr<T>) -> Result<()> {
    let mut pivots: Vec<usize> = memory::with_capacity(pattern.rows())?;
    for i in 0..pattern.rows() {
        let (row, pivot) = (pattern.row(i), pattern.find(i, i).ok_or_else(|| no_pivot(i))?);
        for entry in row.start..pivot {
            let k = pattern.column(entry);
            // Through the modulus, so that a complex pivot's square stays in range.
            let (divisor, size): (T, _) = (values[pivots[k]], values[pivots[k]].modulus());
            let shrunk = |z: T| T::from_parts(z.real() / size, z.imag() / size);
            let multiplier = shrunk(values[entry]) * shrunk(divisor).conjugate();
            values[entry] = multiplier;
            each_shared(
                pattern,
                [(i, entry + 1..row.end), (k, pivots[k] + 1..pattern.row(k).end)],
                |own, above| {
                    let term = multiplier * values[above];
                    values[own] -= term;
                },
            );
        }
        if values[pivot].is_zero() || !values[row].iter().all(|&value| is_finite(value)) {
            return Err(no_pivot(i));
        }
        pivots.push(pivot);
    }
    Ok(())
}

/// Visits the pairs of entries that runs of two rows have in the same column. It looks
/// the shorter run up in the longer, so that one dense row does not make the work quadratic.
fn each_shared(
    pattern: &Pattern,
    [first, second]: [(usize, Range<usize>); 2],
    mut visit: impl FnMut(usize, usize),
) {
    let twin = |entry, (i, run): &(usize, Range<usize>)| {
        pattern.find(*i, pattern.column(entry)).filter(|twin| run.contains(twin))
    };
    match first.1.len() <= second.1.len() {
        true => first
            .1
            .filter_map(|entry| Some((entry, twin(entry, &second)?)))
            .for_each(|(a, b)| visit(a, b)),
        false => second
            .1
            .filter_map(|entry| Some((twin(entry, &first)?, entry)))
            .for_each(|(a, b)| visit(a, b)),
    }
}

impl<T: Scalar> Operator<T> for Ilu0<T> {
    fn shape(&self) -> (usize, usize) {
        (self.pair.order, self.pair.order)
    }

    fn apply(&self, q: &Queue, x: MatRef<'_, T>, y: MatMut<'_, T>) -> Result<()> {
        self.pair.solve(q, x, y)
    }

    fn apply_adjoint(&self, q: &Queue, x: MatRef<'_, T>, y: MatMut<'_, T>) -> Result<()> {
        let make = || {
            let [lower, upper] = Self::split(&self.factors)?;
            Pair::new(&self.pair.queue, &upper.adjoint()?, &lower.adjoint()?)
        };
        cached(&self.adjoint, make)?.solve(q, x, y)
    }
}

/// The incomplete Cholesky factorization that keeps the matrix's own pattern, for [`cg`](super::cg),
/// [`minres`](super::minres) and [`lobpcg`](super::lobpcg).
///
/// It can break down on a positive definite matrix. The diagonal is then multiplied by `1 + shift`, with a shift that
/// doubles from 1/1024 until that is enough.
pub struct Ic0<T> {
    pair: Pair<T>,
    shift: f64,
}

impl<T: Scalar> Ic0<T> {
    /// The preconditioner of the Hermitian matrix of which `a` has the lower triangle. Its other entries are not read.
    ///
    /// # Errors
    /// [`NotPositiveDefinite`](crate::ErrorKind::NotPositiveDefinite) if the diagonal is not positive, or no shift up to
    /// the matrix's order helps, and [`NotFinite`](crate::ErrorKind::NotFinite).
    pub fn new<'a>(q: &Queue, a: impl Into<CsrRef<'a, T>>) -> Result<Self> {
        let a = a.into();
        q.entry_point("Ic0::new", || {
            let a = download(q, a)?;
            let (n, mut shift) = (a.pattern.rows(), 0.0);
            if let Some(index) = (0..n).find(|&i| a.get(i, i).real().into() <= 0.0) {
                return Err(error::not_positive_definite(index));
            }
            loop {
                let mut lower = a.triangle(Uplo::Lower, |i| T::from_real(a.get(i, i).real()))?;
                lower.check_finite("a")?;
                match factor_incompletely(&mut lower, shift) {
                    None => {
                        return Ok(Ic0 { pair: Pair::new(q, &lower, &lower.adjoint()?)?, shift });
                    }
                    // By then a positive definite matrix would be diagonally dominant.
                    Some(index) if shift > n as f64 => {
                        return Err(error::not_positive_definite(index));
                    }
                    Some(_) => shift = f64::max(2.0 * shift, 1.0 / 1024.0),
                }
            }
        })
    }

    /// The shift that it needed, which is usually zero.
    pub fn shift(&self) -> f64 {
        self.shift
    }
}

/// Overwrites a lower triangle with its factor, or gives the row whose pivot is not clearly positive.
fn factor_incompletely<T: Scalar>(
    HostCsr { pattern, values }: &mut HostCsr<T>,
    shift: f64,
) -> Option<usize> {
    let least = 64.0 * <T::Real as num_traits::Float>::epsilon().into();
    (0..pattern.rows()).find(|&i| {
        let row = pattern.row(i);
        let diagonal = (1.0 + shift) * values[row.end - 1].real().into();
        let mut pivot = diagonal;
        for entry in row.start..row.end - 1 {
            let (k, mut rest) = (pattern.column(entry), values[entry]);
            let above = pattern.row(k);
            each_shared(
                pattern,
                [(i, row.start..entry), (k, above.start..above.end - 1)],
                |own, other| rest -= values[own] * values[other].conjugate(),
            );
            let root = values[above.end - 1].real();
            values[entry] = T::from_parts(rest.real() / root, rest.imag() / root);
            pivot -= values[entry].modulus().into().powi(2);
        }
        values[row.end - 1] = T::from_real(Real::nearest(pivot.sqrt()));
        pivot.is_nan() || pivot <= least * diagonal
    })
}

impl<T: Scalar> Operator<T> for Ic0<T> {
    fn shape(&self) -> (usize, usize) {
        (self.pair.order, self.pair.order)
    }

    fn apply(&self, q: &Queue, x: MatRef<'_, T>, y: MatMut<'_, T>) -> Result<()> {
        self.pair.solve(q, x, y)
    }

    fn apply_adjoint(&self, q: &Queue, x: MatRef<'_, T>, y: MatMut<'_, T>) -> Result<()> {
        self.pair.solve(q, x, y)
    }
}

impl<T> Debug for Ilu0<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ilu0(of order {})", self.pair.order)
    }
}

impl<T> Debug for Ic0<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ic0(of order {}, with a shift of {})", self.pair.order, self.shift)
    }
}
