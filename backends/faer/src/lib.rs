//! faer's kernels behind non-generic entry points.
//!
//! Instantiating them takes minutes. This crate depends on no other part of mathmux, so that
//! happens once, and neither a change to the contract nor a user's program repeats it.

#[cfg(feature = "sparse")]
pub mod sparse;
mod spectra;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::{matmul, triangular_solve};

pub use faer::linalg::matmul::triangular::BlockStructure as Structure;
pub use faer::{Accum, Conj, MatMut, MatRef, Par};
pub use spectra::{Failure, Spectra};

/// A read-only matrix, with the part of it that counts.
#[derive(Clone, Copy)]
pub struct Factor<'a, T> {
    /// The stored elements.
    pub matrix: MatRef<'a, T>,
    /// Whether they are read conjugated.
    pub conj: Conj,
    /// Which of them are read.
    pub structure: Structure,
}

/// The kernels of one scalar type.
pub trait Faer: Sized {
    /// `c = alpha · a · b`, or `c +=` that, on the `part` of `c`.
    fn multiply(
        c: MatMut<'_, Self>,
        part: Structure,
        accum: Accum,
        alpha: Self,
        a: Factor<'_, Self>,
        b: Factor<'_, Self>,
        par: Par,
    );

    /// `b = a⁻¹ · b` for a triangular `a`.
    fn solve_triangular(a: Factor<'_, Self>, b: MatMut<'_, Self>, par: Par);

    /// The Cholesky factor of the lower triangle, in place, or the pivot that is not positive.
    fn cholesky(a: MatMut<'_, Self>, par: Par) -> Result<(), usize>;
}

macro_rules! instantiate {
    ($($T:ty),*) => {$(
        impl Faer for $T {
            #[inline(never)]
            fn multiply(
                c: MatMut<'_, Self>,
                part: Structure,
                accum: Accum,
                alpha: Self,
                a: Factor<'_, Self>,
                b: Factor<'_, Self>,
                par: Par,
            ) {
                if part.is_dense() && a.structure.is_dense() && b.structure.is_dense() {
                    matmul::matmul_with_conj(c, accum, a.matrix, a.conj, b.matrix, b.conj, alpha, par);
                } else {
                    matmul::triangular::matmul_with_conj(
                        c, part, accum, a.matrix, a.structure, a.conj, b.matrix, b.structure,
                        b.conj, alpha, par,
                    );
                }
            }

            #[inline(never)]
            fn solve_triangular(a: Factor<'_, Self>, b: MatMut<'_, Self>, par: Par) {
                use triangular_solve::*;
                let solve = match a.structure {
                    Structure::TriangularLower => solve_lower_triangular_in_place_with_conj,
                    Structure::TriangularUpper => solve_upper_triangular_in_place_with_conj,
                    Structure::UnitTriangularLower => solve_unit_lower_triangular_in_place_with_conj,
                    Structure::UnitTriangularUpper => solve_unit_upper_triangular_in_place_with_conj,
                    other => unreachable!("{other:?} is not an invertible triangle"),
                };
                solve(a.matrix, a.conj, b, par);
            }

            #[inline(never)]
            fn cholesky(a: MatMut<'_, Self>, par: Par) -> Result<(), usize> {
                let needed = llt::cholesky_in_place_scratch::<Self>(a.nrows(), par, Default::default());
                let mut small = [std::mem::MaybeUninit::uninit(); 4096];
                let mut large;
                let mut stack = MemStack::new(&mut small);
                if !stack.can_hold(needed) {
                    large = MemBuffer::new(needed);
                    stack = MemStack::new(&mut large);
                }
                match llt::cholesky_in_place(a, Default::default(), par, stack, Default::default()) {
                    Ok(_) => Ok(()),
                    Err(llt::LltError::NonPositivePivot { index }) => Err(index),
                }
            }
        }
    )*};
}

instantiate!(f32, f64, faer::c32, faer::c64);
