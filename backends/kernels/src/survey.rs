//! Looking matrices over, and scaling them, around LAPACK's routines.

use crate::map::{FAMILY, Map};
use crate::{Family, Launcher, Module, Scratch, reduce, steps};
use mathmux_api::calls::raw::*;
use mathmux_api::factors::balancing_limit;
use mathmux_api::{
    Element, ElementType, Part, RawOperand, RawView, Result, Scalar, Table, Uplo, for_types,
};

pub(super) fn definitions(ty: ElementType, _: u32) -> String {
    format!("#define BALANCING_LIMIT {}\n", balancing_limit(ty))
}

pub(super) fn register(table: &mut Table<impl Launcher>) {
    // SAFETY: each call is valid, and each kernel gets views of one shape within its operands.
    unsafe {
        for_types!(T in scalar => {
            FAMILY.add(table, |stream, module, call| balance::<T>(stream, module, call));
            FAMILY.add(table, |stream, module, &Logb::<T> { x, shifts, y }| {
                Map::new(c"map_logb").launch(stream, module, &[*y, *x, *shifts])
            });
            FAMILY.add(table, |stream, module, &Ldexp::<T> { part, rows, cols, y }| {
                Map { part, ..Map::new(c"map_ldexp") }.launch(stream, module, &[*y, *rows, *cols])
            });
            FAMILY.add(table, |stream, module, &VetCholesky::<T> { diagonal, info }| {
                let views = [*info, *diagonal.element(0), *diagonal.element(1.min(diagonal.rows() - 1))];
                let map = Map { shift: diagonal.rows() as f64, ..Map::new(c"map_vet_cholesky") };
                map.launch(stream, module, &views)
            });
        });
        FAMILY.add(table, |stream, module, &VetPivots::<i32> { rows, pivots }| {
            Map::with(c"map_vet_pivots", [rows, pivots.rows() as i32]).launch(
                stream,
                module,
                &[*pivots],
            )
        });
    }
}

/// # Safety
/// The call is valid, and the module is that of `T`.
unsafe fn balance<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    &Balance { part, band, undoes, findings, y }: &Balance<T>,
) -> Result<()> {
    let map = Map {
        part,
        shift: band.into(),
        ..Map::new(if undoes { c"map_unbalance" } else { c"map_balance" })
    };
    // SAFETY: a valid call has findings for each matrix, which are broadcast to the shape of `y`.
    unsafe { map.launch(stream, module, &[*y, findings.element(0).broadcast(y.shape)]) }
}

/// A factorization whose norms or moduli a GPU library takes by plain sums of squares.
pub trait Factorization<T: Scalar> {
    /// What it reads.
    fn input(&self) -> (Part, RawOperand<T>);

    /// The results that grow with the input, with the real ones apart.
    fn results(&self) -> (Vec<(Part, RawOperand<T>)>, Vec<RawOperand<T::Real>>);
}

impl<T: Scalar> Factorization<T> for Geqrf<T> {
    fn input(&self) -> (Part, RawOperand<T>) {
        (Part::All, self.a)
    }

    fn results(&self) -> (Vec<(Part, RawOperand<T>)>, Vec<RawOperand<T::Real>>) {
        (vec![(Part::Triangle(Uplo::Upper), self.a)], Vec::new())
    }
}

impl<T: Scalar> Factorization<T> for Getrf<T> {
    fn input(&self) -> (Part, RawOperand<T>) {
        (Part::All, self.a)
    }

    fn results(&self) -> (Vec<(Part, RawOperand<T>)>, Vec<RawOperand<T::Real>>) {
        (vec![(Part::Triangle(Uplo::Upper), self.a)], Vec::new())
    }
}

impl<T: Scalar> Factorization<T> for Gerqf<T> {
    fn input(&self) -> (Part, RawOperand<T>) {
        (Part::All, self.a)
    }

    fn results(&self) -> (Vec<(Part, RawOperand<T>)>, Vec<RawOperand<T::Real>>) {
        (vec![(Part::Triangle(Uplo::Lower), self.a.map(|a| a.reversed(0).reversed(1)))], Vec::new())
    }
}

/// The diagonal and the one above it.
fn bidiagonal<T: Scalar>(a: RawOperand<T>) -> Vec<(Part, RawOperand<T>)> {
    [a, a.block(0, 1, a.rows(), a.cols() - 1)]
        .map(|a| (Part::All, a.map(RawView::diagonal)))
        .to_vec()
}

impl<T: Scalar> Factorization<T> for Hetrd<T> {
    fn input(&self) -> (Part, RawOperand<T>) {
        (Part::Hermitian(self.uplo), self.a)
    }

    fn results(&self) -> (Vec<(Part, RawOperand<T>)>, Vec<RawOperand<T::Real>>) {
        (
            bidiagonal(if self.uplo == Uplo::Upper { self.a } else { self.a.t() }),
            vec![self.d, self.e],
        )
    }
}

impl<T: Scalar> Factorization<T> for Gebrd<T> {
    fn input(&self) -> (Part, RawOperand<T>) {
        (Part::All, self.a)
    }

    fn results(&self) -> (Vec<(Part, RawOperand<T>)>, Vec<RawOperand<T::Real>>) {
        (bidiagonal(self.a), vec![self.d, self.e])
    }
}

/// Whether [`without_overflow`] works for a type.
pub fn can_balance<T: Scalar>(stream: &dyn Launcher) -> bool {
    let has = |family: &Family, ty| family.is_usable(stream, ty, 0);
    has(&FAMILY, T::TYPE) && has(&FAMILY, T::Real::TYPE) && has(&reduce::FAMILY, T::TYPE)
}

/// Whether a matrix holds no NaN or infinity. This waits, and works where [`can_balance`] says so.
///
/// # Safety
/// It is one matrix in the device's memory, and not empty.
pub unsafe fn is_finite<T: Scalar>(stream: &dyn Launcher, x: RawOperand<T>) -> Result<bool> {
    let (_memory, findings) = Scratch::matrices(stream, [2, 1, 1])?;
    // SAFETY: with the new findings, this is a valid call.
    unsafe {
        steps::run(stream, Largest { part: Part::All, x, findings })?;
        steps::read(stream, findings).map(f64::is_finite)
    }
}

/// Runs a factorization on matrices scaled to within two powers of two of 1, without a wait.
///
/// # Safety
/// The call is valid.
pub unsafe fn without_overflow<T: Scalar>(
    stream: &dyn Launcher,
    call: &dyn Factorization<T>,
    run: &dyn Fn() -> Result<()>,
) -> Result<()> {
    let ((part, a), (results, reals), band) = (call.input(), call.results(), 2);
    let module = |family: &Family, ty| family.module(stream, ty, 0);
    let (_memory, findings) = Scratch::matrices(stream, [2, 1, a.count()])?;
    // SAFETY: the caller vouches for the call, and the findings are new.
    unsafe {
        reduce::largest(
            stream,
            module(&reduce::FAMILY, T::TYPE)?,
            &Largest { part, x: a, findings },
        )?;
        balance(
            stream,
            module(&FAMILY, T::TYPE)?,
            &Balance { part, band, undoes: false, findings, y: a },
        )?;
        run()?;
        for (part, y) in results.into_iter().filter(|(_, y)| !y.is_empty()) {
            balance(
                stream,
                module(&FAMILY, T::TYPE)?,
                &Balance { part, band, undoes: true, findings, y },
            )?;
        }
        reals.into_iter().try_for_each(|y| {
            balance(
                stream,
                module(&FAMILY, T::Real::TYPE)?,
                &Balance { part: Part::All, band, undoes: true, findings, y },
            )
        })
    }
}
