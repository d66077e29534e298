//! Eigenvalues and singular values.

use crate::{MatMut, MatRef, Par};
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::svd::{self, ComputeSvdVectors};

/// Why there is no result.
#[derive(Clone, Copy, Debug)]
pub enum Failure {
    /// A workspace of this many bytes could not be had.
    OutOfMemory(usize),
    /// The iteration gave up.
    NotConverged,
}

/// The decompositions of one scalar type. `values` is a column.
pub trait Spectra: Sized {
    /// The ascending eigenvalues of the matrix of this lower triangle.
    fn hermitian_eigen(
        a: MatRef<'_, Self>,
        values: MatMut<'_, Self>,
        vectors: Option<MatMut<'_, Self>>,
        par: Par,
    ) -> Result<(), Failure>;

    /// The descending singular values of a matrix that is not wide, with `U`, thin or full, and `V`.
    fn svd(
        a: MatRef<'_, Self>,
        values: MatMut<'_, Self>,
        factors: Option<(MatMut<'_, Self>, MatMut<'_, Self>)>,
        par: Par,
    ) -> Result<(), Failure>;

    /// The eigenvalues and right eigenvectors, of any length. For a real type they are as LAPACK's,
    /// and `values` has a second column for the imaginary parts.
    fn eigen(
        a: MatRef<'_, Self>,
        values: MatMut<'_, Self>,
        vectors: Option<MatMut<'_, Self>>,
        par: Par,
    ) -> Result<(), Failure>;
}

fn with_stack<E>(
    needed: StackReq,
    run: impl FnOnce(&mut MemStack) -> Result<(), E>,
) -> Result<(), Failure> {
    let mut memory =
        MemBuffer::try_new(needed).map_err(|_| Failure::OutOfMemory(needed.size_bytes()))?;
    run(MemStack::new(&mut memory)).map_err(|_| Failure::NotConverged)
}

fn wanted<T>(vectors: &Option<T>) -> ComputeEigenvectors {
    if vectors.is_some() { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No }
}

macro_rules! instantiate {
    ($($($T:ty),*: |$a:ident, $values:ident, $vectors:ident, $par:ident, $stack:ident| $eigen:expr;)*) => {$($(
        impl Spectra for $T {
            #[inline(never)]
            fn hermitian_eigen(a: MatRef<'_, Self>, values: MatMut<'_, Self>, vectors: Option<MatMut<'_, Self>>, par: Par) -> Result<(), Failure> {
                let needed = evd::self_adjoint_evd_scratch::<Self>(a.nrows(), wanted(&vectors), par, Default::default());
                let values = values.col_mut(0).as_diagonal_mut();
                with_stack(needed, |stack| evd::self_adjoint_evd(a, values, vectors, par, stack, Default::default()))
            }

            #[inline(never)]
            fn svd(a: MatRef<'_, Self>, values: MatMut<'_, Self>, factors: Option<(MatMut<'_, Self>, MatMut<'_, Self>)>, par: Par) -> Result<(), Failure> {
                let wanted = match &factors {
                    None => ComputeSvdVectors::No,
                    Some((u, _)) if u.ncols() == a.ncols() => ComputeSvdVectors::Thin,
                    Some(_) => ComputeSvdVectors::Full,
                };
                let needed = svd::svd_scratch::<Self>(a.nrows(), a.ncols(), wanted, wanted, par, Default::default());
                let (values, (u, v)) = (values.col_mut(0).as_diagonal_mut(), factors.unzip());
                with_stack(needed, |stack| svd::svd(a, values, u, v, par, stack, Default::default()))
            }

            #[inline(never)]
            fn eigen($a: MatRef<'_, Self>, $values: MatMut<'_, Self>, $vectors: Option<MatMut<'_, Self>>, $par: Par) -> Result<(), Failure> {
                let needed = evd::evd_scratch::<Self>($a.nrows(), ComputeEigenvectors::No, wanted(&$vectors), $par, Default::default());
                with_stack(needed, |$stack| $eigen)
            }
        }
    )*)*};
}

instantiate! {
    f32, f64: |a, values, vectors, par, stack| {
        let (re, im) = values.two_cols_mut(0, 1);
        evd::evd_real(a, re.as_diagonal_mut(), im.as_diagonal_mut(), None, vectors, par, stack, Default::default())
    };
    faer::c32, faer::c64: |a, values, vectors, par, stack| {
        evd::evd_cplx(a, values.col_mut(0).as_diagonal_mut(), None, vectors, par, stack, Default::default())
    };
}
