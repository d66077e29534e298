//! Solving by factorization.

use super::CsrRef;
use super::factored::Factored;
use super::host::HostCsr;
use crate::memory::read;
use crate::{ErrorKind, MatRef, Matrix, Queue, Result, Scalar, Uplo};
use mathmux_api::sparse::{Method, Pattern};
use mathmux_api::{Shape, ensure};
use std::fmt::{self, Debug};
use std::sync::Arc;

/// The `X` with `A·X = B`, for a square `A`: by [`Cholesky`] if that is exactly Hermitian and positive definite, and
/// otherwise by [`Lu`].
///
/// Rows and columns may be in any units: they are scaled by powers of two, and the solution is refined. A GPU takes the
/// host route. The factors usually have many times the entries of `A`, and far more for a problem in three dimensions.
///
/// ```
/// use mathmux::{Queue, sparse};
///
/// let q = Queue::new()?;
/// let a = sparse::Csr::from_triplets(&q, 2, 2, [(0, 1, 2.0), (1, 0, 4.0), (1, 1, 1.0)])?;
/// assert_eq!(sparse::solve(&q, &a, &[6.0, 11.0])?.to_vec()?, [2.0, 3.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `A` is square and `B` has its rows.
/// [`NotFinite`](crate::ErrorKind::NotFinite) for NaN or infinity in `A`.
/// [`Singular`](crate::ErrorKind::Singular) if `A` is singular to working precision, which is when a step of refinement,
/// or the rounding of its entries, would change a solution by an eighth.
#[doc(alias = "spsolve")]
pub fn solve<'a, T: Scalar>(
    q: &Queue,
    a: impl Into<CsrRef<'a, T>>,
    b: impl Into<MatRef<'a, T>>,
) -> Result<Matrix<T>> {
    let (a, b) = (a.into(), b.into());
    q.entry_point("solve", || {
        a.on(q, "a")?.check_square("a")?;
        check_rows(a.rows(), q.accept("b", b.input()).map(|_| b)?)?;
        let host = a.download()?;
        let is_hermitian = host.triplets().all(|(i, j, value)| host.get(j, i) == value.conjugate());
        drop(host);
        let factors = match is_hermitian.then(|| Factors::new(q, Kind::Cholesky(Uplo::Upper), a)) {
            Some(Err(error)) if matches!(error.kind(), ErrorKind::NotPositiveDefinite { .. }) => {
                None
            }
            outcome => outcome,
        };
        factors.unwrap_or_else(|| Factors::new(q, Kind::Lu, a))?.solve(b)
    })
}

fn check_rows<T: Scalar>(rows: usize, b: MatRef<T>) -> Result<()> {
    ensure!(b.rows() == rows, Shape, "`a` has {rows} rows, and `b` is {}", Shape(b.input().shape));
    Ok(())
}

#[derive(Clone, Copy)]
enum Kind {
    Lu,
    Cholesky(Uplo),
    Qr,
}

struct Factors<T> {
    kind: Kind,
    pattern: Arc<Pattern>,
    factored: Factored<T>,
}

/// The matrix that a kind of factorization sees in `a`.
fn matrix_of<T: Scalar>(kind: Kind, a: CsrRef<T>) -> Result<HostCsr<T>> {
    let a = a.download()?;
    let Kind::Cholesky(uplo) = kind else { return a.check_finite("a").map(|()| a) };
    let given = a.triangle(uplo, |i| T::from_real(a.get(i, i).real()))?;
    given.check_finite("a")?;
    let other = given.adjoint()?;
    let [lower, upper] = if uplo == Uplo::Lower { [&given, &other] } else { [&other, &given] };
    a.with_rows(|i| lower.row(i).chain(upper.row(i).skip(1)))
}

impl<T: Scalar> Factors<T> {
    fn new(q: &Queue, kind: Kind, a: CsrRef<T>) -> Result<Self> {
        let (a, rows, cols) = (a.on(q, "a")?, a.rows(), a.cols());
        ensure!(
            rows >= cols || !matches!(kind, Kind::Qr),
            Shape,
            "`a` is {rows}×{cols}, and may not be wide; `sparse::lsmr` takes any shape"
        );
        let method = match kind {
            Kind::Lu => a.check_square("a").map(|()| Method::Lu)?,
            Kind::Cholesky(_) => a.check_square("a").map(|()| Method::Cholesky)?,
            Kind::Qr => Method::Qr,
        };
        Ok(Factors {
            kind,
            pattern: a.pattern()?.clone(),
            factored: Factored::new(q, method, matrix_of(kind, a)?)?,
        })
    }

    fn refactor(&mut self, a: CsrRef<T>) -> Result<()> {
        let pattern = a.on(self.factored.queue(), "a")?.pattern()?;
        let is_same = Arc::ptr_eq(pattern, &self.pattern)
            || [pattern.rows(), pattern.cols()] == [self.pattern.rows(), self.pattern.cols()]
                && pattern.places().eq(self.pattern.places());
        ensure!(is_same, Shape, "`a` has another pattern than the matrix that was factored");
        self.factored.refactor(matrix_of(self.kind, a)?)
    }

    fn solve(&self, b: MatRef<T>) -> Result<Matrix<T>> {
        let (q, cols) = (self.factored.queue(), self.pattern.cols());
        check_rows(self.pattern.rows(), b)?;
        let values = read(q, q.accept("b", b.input())?)?;
        let x = if values.is_empty() { values } else { self.factored.solve(values)? };
        Matrix::from_view(q, MatRef::col_major(&x, cols, b.cols())?)
    }
}

macro_rules! factorizations {
    ($($(#[$doc:meta])* $Name:ident, $(#[$solve_doc:meta])* $solve:ident;)*) => {$(
        $(#[$doc])*
        pub struct $Name<T>(Factors<T>);

        impl<T: Scalar> $Name<T> {
            /// Factors another matrix of the same pattern, with the ordering that was found for the first.
            ///
            /// # Errors
            /// [`Shape`](crate::ErrorKind::Shape) for another pattern, and [`NotFinite`](crate::ErrorKind::NotFinite), which
            /// leave the factors as they were. After any other error of [`new`](Self::new), solves give that error until
            /// this succeeds.
            pub fn refactor<'a>(&mut self, a: impl Into<CsrRef<'a, T>>) -> Result<()> {
                let (q, a) = (self.0.factored.queue().clone(), a.into());
                q.entry_point(concat!(stringify!($Name), "::refactor"), || self.0.refactor(a))
            }

            $(#[$solve_doc])*
            ///
            /// # Errors
            /// [`Shape`](crate::ErrorKind::Shape) unless `b` has as many rows as `A`.
            pub fn $solve<'a>(&self, b: impl Into<MatRef<'a, T>>) -> Result<Matrix<T>> {
                let b = b.into();
                self.0.factored.queue().entry_point(concat!(stringify!($Name), "::solve"), || self.0.solve(b))
            }
        }

        impl<T: Scalar> Debug for $Name<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({}×{} of {})", stringify!($Name), self.0.pattern.rows(), self.0.pattern.cols(), T::TYPE)
            }
        }
    )*};
}

factorizations! {
    /// The LU factors of a square sparse matrix, which lie on the host.
    ///
    /// With MKL they are PARDISO's, unless that would perturb a pivot or lose digits. Otherwise they are faer's, with
    /// partial pivoting.
    #[doc(alias = "splu")]
    Lu,
    /// The `X` with `A·X = B`.
    solve;

    /// Cholesky's factors of a Hermitian positive definite sparse matrix, which lie on the host. With MKL they are
    /// PARDISO's, and otherwise faer's.
    Cholesky,
    /// The `X` with `A·X = B`.
    solve;

    /// faer's QR factors of a sparse matrix of full column rank, which lie on the host.
    Qr,
    /// The `X` for which `‖A·X − B‖` is least.
    solve;
}

impl<T: Scalar> Lu<T> {
    /// Factors a matrix.
    ///
    /// # Errors
    /// As for [`solve`].
    pub fn new<'a>(q: &Queue, a: impl Into<CsrRef<'a, T>>) -> Result<Self> {
        let a = a.into();
        q.entry_point("Lu::new", || Factors::new(q, Kind::Lu, a).map(Lu))
    }
}

impl<T: Scalar> Cholesky<T> {
    /// Factors the matrix of which `a` has the `uplo` triangle. Its other entries are not read.
    ///
    /// # Errors
    /// As for [`solve`], and [`NotPositiveDefinite`](crate::ErrorKind::NotPositiveDefinite), whose index counts the steps
    /// of the elimination.
    pub fn new<'a>(q: &Queue, uplo: Uplo, a: impl Into<CsrRef<'a, T>>) -> Result<Self> {
        let a = a.into();
        q.entry_point("Cholesky::new", || Factors::new(q, Kind::Cholesky(uplo), a).map(Cholesky))
    }
}

impl<T: Scalar> Qr<T> {
    /// Factors a matrix that is square or tall.
    ///
    /// # Errors
    /// As for [`solve`]. A matrix whose columns depend on each other is [`Singular`](crate::ErrorKind::Singular).
    pub fn new<'a>(q: &Queue, a: impl Into<CsrRef<'a, T>>) -> Result<Self> {
        let a = a.into();
        q.entry_point("Qr::new", || Factors::new(q, Kind::Qr, a).map(Qr))
    }
}
