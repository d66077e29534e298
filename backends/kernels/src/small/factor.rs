//! The host's side of `factor.cu`. A module's variant is its order.

use super::lines::{Job, Layout};
use super::tiles::Stack;
use super::{SCALARS, proof, whole_number};
use crate::proof::on_device;
use crate::{Family, Launcher, Module};
use mathmux_api::calls::raw::{Getrf, Potrf};
use mathmux_api::{
    Diag, Element, ElementType, RawOperand, RawView, Result, Scalar, Uplo, for_types,
};

const SOURCE: &str =
    concat!(include_str!("tiles.cu"), include_str!("lines.cu"), include_str!("factor.cu"));

pub(crate) static CHOLESKY: Family = Family {
    name: "cholesky",
    shared_bytes: super::tiles::MOST_SHARED_BYTES,
    source: SOURCE,
    definitions: |ty, order| Layout::new(Job::Cholesky, ty, order as usize).definitions(),
    samples,
    prove: |stream, module| proof!(stream, module, prove_cholesky),
};

pub(crate) static LU: Family = Family {
    name: "lu",
    shared_bytes: super::tiles::MOST_SHARED_BYTES,
    source: SOURCE,
    definitions: |ty, order| Layout::new(Job::Lu, ty, order as usize).definitions(),
    samples,
    prove: |stream, module| proof!(stream, module, prove_lu),
};

fn samples() -> Vec<(ElementType, u32)> {
    SCALARS.into_iter().zip([2, 13, 1, 7]).collect()
}

/// The largest order of `potrf`. Beyond it, a complex row is too long for a thread's registers.
pub(super) fn largest_cholesky(ty: ElementType) -> usize {
    if ty.is_complex() { 48 } else { 64 }
}

#[repr(C)]
struct Factoring {
    a: Stack,
    outputs: [*mut i32; 2],
    sizes: [u32; 2],
}

/// Factors the `uplo` triangle by Cholesky, or without one the whole by LU.
///
/// # Safety
/// The operands are those of a valid call, and the module is the one for it.
unsafe fn launch(
    on: (&dyn Launcher, &Module),
    uplo: Option<Uplo>,
    a: &RawView,
    outputs: [*mut i32; 2],
) -> Result<()> {
    let layout = Layout::new(if uplo.is_some() { Job::Cholesky } else { Job::Lu }, a.ty, a.rows());
    let (by_columns, tiling) = (layout.by_columns(), layout.tiling(a.count()));
    let bytes = by_columns.pitch * a.ty.size();
    // The transpose of Uᴴ·U is L·Lᴴ for L = Uᵀ.
    let place = if uplo == Some(Uplo::Lower) { by_columns } else { by_columns.transposed() };
    let whole = Stack::new(a, place, tiling);
    let a = uplo.map_or(whole, |uplo| whole.triangle(uplo, Diag::NonUnit));
    let arguments = Factoring { a, outputs, sizes: [tiling.total, tiling.tile] };
    // SAFETY: the caller vouches for the operands, and the module has this layout.
    unsafe { tiling.launch(on, c"small_factor", tiling.room(bytes), arguments) }
}

pub(super) unsafe fn potrf<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    call: &Potrf<T>,
) -> Result<()> {
    // SAFETY: the call is valid.
    unsafe { launch((stream, module), Some(call.uplo), &call.a, [call.info.ptr(); 2]) }
}

pub(super) unsafe fn getrf<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    call: &Getrf<T>,
) -> Result<()> {
    // SAFETY: the call is valid.
    unsafe { launch((stream, module), None, &call.a, [call.pivots.ptr(), call.info.ptr()]) }
}

/// Factors the matrix `1 + min(i, j)`, whose triangular factors hold only ones. Gives the result,
/// and `info` with the pivots behind it.
fn factor_sample<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    uplo: Option<Uplo>,
) -> Result<(Vec<T>, Vec<i32>)> {
    let n = module.variant as usize;
    let (sample, mut integers) =
        ((0..n * n).map(|at| whole_number(1 + (at % n).min(at / n))), Vec::new());
    let factors = on_device(stream, sample.collect(), |a| {
        let a = RawView::dense(a.origin, T::TYPE, [n, n, 1], true);
        integers = on_device(stream, vec![-1; n + 1], |all| {
            let outputs = [1, 0].map(|i| RawOperand::<i32>::new(all).at(i, 0));
            // SAFETY: these are the device's copies, of the module's order.
            unsafe { launch((stream, module), uplo, &a, outputs) }
        })?;
        Ok(())
    })?;
    Ok((factors, integers))
}

fn prove_cholesky<T: Scalar>(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    let (factor, integers) = factor_sample::<T>(stream, module, Some(Uplo::Lower))?;
    let mut columns = factor.chunks(module.variant as usize).enumerate();
    Ok(integers[0] == 0 && columns.all(|(j, column)| column[j..].iter().all(T::is_one)))
}

fn prove_lu<T: Scalar>(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    let (factors, integers) = factor_sample::<T>(stream, module, None)?;
    Ok(factors.iter().all(T::is_one) && integers.into_iter().eq(0..=module.variant as i32))
}
