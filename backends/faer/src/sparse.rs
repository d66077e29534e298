//! faer's sparse factorizations, each with the threads that its caller chooses.

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::sparse::linalg::LuError;
use faer::sparse::linalg::cholesky::{LltRef, SymbolicCholesky, factorize_symbolic_cholesky};
use faer::sparse::linalg::lu::{LuRef, NumericLu, SymbolicLu, factorize_symbolic_lu};
use faer::sparse::linalg::qr::{QrRef, SymbolicQr, factorize_symbolic_qr};
use faer::sparse::{FaerError, SparseColMatRef, SymbolicSparseColMat};
use faer::traits::ComplexField;
use faer::{Conj, MatMut, Par, Side};

/// Why there are no factors.
#[derive(Clone, Copy, Debug)]
pub enum Failure {
    /// Memory is short.
    OutOfMemory,
    /// LU has no pivot at this step, or Cholesky none that is positive.
    Pivot(usize),
}

impl From<FaerError> for Failure {
    fn from(_: FaerError) -> Failure {
        Failure::OutOfMemory
    }
}

/// A matrix's pattern with its ordering, and the factors of its latest values.
pub trait Factors<T>: Send {
    /// Factors the matrix with these values, which go down its columns.
    fn factor(&mut self, values: &[T], par: Par) -> Result<(), Failure>;

    /// Overwrites the first rows of `b` with the solution, in the sense of least squares.
    ///
    /// # Panics
    /// Unless the last [`factor`](Self::factor) succeeded.
    fn solve(&self, b: MatMut<'_, T>, par: Par) -> Result<(), Failure>;
}

/// The rows of each column's entries, which are sorted, and where each column starts among them.
pub struct Columns {
    /// The matrix's rows.
    pub rows: usize,
    /// One more than the matrix has columns.
    pub starts: Vec<usize>,
    /// The row of each entry.
    pub indices: Vec<usize>,
}

/// The sparse kernels of one scalar type. Each orders a pattern.
pub trait SparseFaer: Sized {
    /// LU with partial pivoting.
    fn lu(columns: Columns) -> Result<Box<dyn Factors<Self>>, Failure>;

    /// Cholesky's factorization of the matrix of which this is the upper triangle.
    fn cholesky(columns: Columns) -> Result<Box<dyn Factors<Self>>, Failure>;

    /// QR, of a matrix that is not wide.
    fn qr(columns: Columns) -> Result<Box<dyn Factors<Self>>, Failure>;
}

struct Analyzed<S, N> {
    pattern: SymbolicSparseColMat<usize>,
    symbolic: S,
    numeric: N,
    is_factored: bool,
}

impl<S, N: Default> Analyzed<S, N> {
    fn new(
        Columns { rows, starts, indices }: Columns,
        analyze: impl FnOnce(&SymbolicSparseColMat<usize>) -> Result<S, FaerError>,
    ) -> Result<Box<Self>, Failure> {
        let pattern =
            SymbolicSparseColMat::new_checked(rows, starts.len() - 1, starts, None, indices);
        Ok(Box::new(Analyzed {
            symbolic: analyze(&pattern)?,
            pattern,
            numeric: N::default(),
            is_factored: false,
        }))
    }
}

fn with_stack<R>(size: StackReq, body: impl FnOnce(&mut MemStack) -> R) -> Result<R, Failure> {
    Ok(body(MemStack::new(&mut MemBuffer::try_new(size).map_err(|_| Failure::OutOfMemory)?)))
}

fn resize<E: Clone>(values: &mut Vec<E>, len: usize, zero: E) -> Result<(), Failure> {
    values.clear();
    values.try_reserve_exact(len).map_err(|_| Failure::OutOfMemory)?;
    values.resize(len, zero);
    Ok(())
}

impl<T: ComplexField> Factors<T> for Analyzed<SymbolicLu<usize>, NumericLu<usize, T>> {
    fn factor(&mut self, values: &[T], par: Par) -> Result<(), Failure> {
        let (a, symbolic) = (SparseColMatRef::new(self.pattern.as_ref(), values), &self.symbolic);
        self.is_factored = false;
        with_stack(symbolic.factorize_numeric_lu_scratch::<T>(par, Default::default()), |stack| {
            symbolic
                .factorize_numeric_lu(&mut self.numeric, a, par, stack, Default::default())
                .map(drop)
        })?
        .map_err(|error| match error {
            LuError::SymbolicSingular { index } => Failure::Pivot(index),
            LuError::Generic(error) => error.into(),
        })?;
        self.is_factored = true;
        Ok(())
    }

    fn solve(&self, b: MatMut<'_, T>, par: Par) -> Result<(), Failure> {
        assert!(self.is_factored);
        with_stack(self.symbolic.solve_in_place_scratch::<T>(b.ncols(), par), |stack| {
            LuRef::new_unchecked(&self.symbolic, &self.numeric).solve_in_place_with_conj(
                Conj::No,
                b,
                par,
                stack,
            )
        })
    }
}

impl<T: ComplexField> Factors<T> for Analyzed<SymbolicCholesky<usize>, Vec<T>> {
    fn factor(&mut self, values: &[T], par: Par) -> Result<(), Failure> {
        use faer::linalg::cholesky::llt::factor::LltError::NonPositivePivot;
        let (a, symbolic) = (SparseColMatRef::new(self.pattern.as_ref(), values), &self.symbolic);
        self.is_factored = false;
        resize(&mut self.numeric, symbolic.len_val(), T::zero_impl())?;
        with_stack(
            symbolic.factorize_numeric_llt_scratch::<T>(par, Default::default()),
            |stack| {
                let factors = &mut self.numeric;
                symbolic
                    .factorize_numeric_llt(
                        factors,
                        a,
                        Side::Upper,
                        Default::default(),
                        par,
                        stack,
                        Default::default(),
                    )
                    .map(drop)
            },
        )?
        .map_err(|NonPositivePivot { index }| Failure::Pivot(index))?;
        self.is_factored = true;
        Ok(())
    }

    fn solve(&self, b: MatMut<'_, T>, par: Par) -> Result<(), Failure> {
        assert!(self.is_factored);
        with_stack(self.symbolic.solve_in_place_scratch::<T>(b.ncols(), par), |stack| {
            LltRef::new(&self.symbolic, &self.numeric).solve_in_place_with_conj(
                Conj::No,
                b,
                par,
                stack,
            )
        })
    }
}

impl<T: ComplexField> Factors<T> for Analyzed<SymbolicQr<usize>, (Vec<usize>, Vec<T>)> {
    fn factor(&mut self, values: &[T], par: Par) -> Result<(), Failure> {
        let (a, symbolic) = (SparseColMatRef::new(self.pattern.as_ref(), values), &self.symbolic);
        let (indices, factors) = &mut self.numeric;
        self.is_factored = false;
        resize(indices, symbolic.len_idx(), 0)?;
        resize(factors, symbolic.len_val(), T::zero_impl())?;
        with_stack(symbolic.factorize_numeric_qr_scratch::<T>(par, Default::default()), |stack| {
            symbolic.factorize_numeric_qr(indices, factors, a, par, stack, Default::default());
        })?;
        self.is_factored = true;
        Ok(())
    }

    fn solve(&self, b: MatMut<'_, T>, par: Par) -> Result<(), Failure> {
        assert!(self.is_factored);
        // SAFETY: these are what the factorization has written for this analysis.
        let factors =
            unsafe { QrRef::new_unchecked(&self.symbolic, &self.numeric.0, &self.numeric.1) };
        with_stack(self.symbolic.solve_in_place_scratch::<T>(b.ncols(), par), |stack| {
            factors.solve_in_place_with_conj(Conj::No, b, par, stack)
        })
    }
}

macro_rules! instantiate {
    ($($T:ty),*) => {$(
        impl SparseFaer for $T {
            #[inline(never)]
            fn lu(columns: Columns) -> Result<Box<dyn Factors<$T>>, Failure> {
                Ok(Analyzed::<_, NumericLu<usize, $T>>::new(columns, |a| factorize_symbolic_lu(a.as_ref(), Default::default()))?)
            }

            #[inline(never)]
            fn cholesky(columns: Columns) -> Result<Box<dyn Factors<$T>>, Failure> {
                Ok(Analyzed::<_, Vec<$T>>::new(columns, |a| {
                    factorize_symbolic_cholesky(a.as_ref(), Side::Upper, Default::default(), Default::default())
                })?)
            }

            #[inline(never)]
            fn qr(columns: Columns) -> Result<Box<dyn Factors<$T>>, Failure> {
                Ok(Analyzed::<_, (Vec<usize>, Vec<$T>)>::new(columns, |a| factorize_symbolic_qr(a.as_ref(), Default::default()))?)
            }
        }
    )*};
}

instantiate!(f32, f64, faer::c32, faer::c64);
