//! The host's side of `factor.cu`. A module's variant is its order.

use super::tiles::{MOST_SHARED_BYTES, Place, Stack, Tiling};
use super::{LARGEST_ORDER, SCALARS, proof, whole_number};
use crate::proof::on_device;
use crate::{Family, Launcher, Module};
use mathmux_api::calls::raw::{Getrf, Potrf};
use mathmux_api::{
    Diag, Element, ElementType, RawOperand, RawView, Result, Scalar, Uplo, for_types,
};

const SOURCE: &str = concat!(include_str!("tiles.cu"), include_str!("factor.cu"));

pub(crate) static CHOLESKY: Family = Family {
    name: "cholesky",
    source: SOURCE,
    definitions: |ty, order| Layout::new(true, ty, order as usize).definitions(),
    samples,
    prove: |stream, module| proof!(stream, module, prove_cholesky),
};

pub(crate) static LU: Family = Family {
    name: "lu",
    source: SOURCE,
    definitions: |ty, order| Layout::new(false, ty, order as usize).definitions(),
    samples,
    prove: |stream, module| proof!(stream, module, prove_lu),
};

fn samples() -> Vec<(ElementType, u32)> {
    SCALARS.into_iter().zip([2, 13, 1, 7]).collect()
}

/// How a matrix is spread over threads and shared memory.
struct Layout {
    is_cholesky: bool,
    n: usize,
    /// The threads of a matrix, and the rows of each.
    lanes: usize,
    rows: usize,
    lines: usize,
    line_length: usize,
    /// The matrices of a block.
    tile: usize,
}

impl Layout {
    fn new(is_cholesky: bool, ty: ElementType, n: usize) -> Layout {
        // More rows to a thread mean fewer exchanges for each, until the registers run out.
        let bytes = n * ty.size();
        let rows = match is_cholesky {
            true => 1 + usize::from(n <= 4 || bytes > 128),
            false if n <= 16 => 2,
            // The compiler would give up unrolling so much complex arithmetic.
            false if ty.is_complex() => 1,
            false => (640 / bytes).min(4),
        };

        let lanes = n.div_ceil(rows);
        // Odd numbers of 16 bytes keep wide accesses aligned, and on different banks.
        let line_length = ((n * ty.size()).div_ceil(16) | 1) * 16 / ty.size();
        let lines = (n + usize::from(!is_cholesky)) | 1;
        // Barriers cost more in a larger block, which pays only while the matrices are small.
        let threads = if n <= 14 || lanes == n && n <= 16 { 128 } else { 64 };
        let tile = (threads / lanes).min(MOST_SHARED_BYTES / (lines * line_length * ty.size()));
        Layout { is_cholesky, n, lanes, rows: n.div_ceil(lanes), lines, line_length, tile }
    }

    fn definitions(&self) -> String {
        let Layout { is_cholesky, n, lanes, rows, lines, line_length, .. } = *self;
        format!(
            "#define IS_CHOLESKY {}\nconstexpr i32 N = {n}, LANES = {lanes}, ROWS = {rows}, \
             LINES = {lines}, LINE_LENGTH = {line_length}, LARGEST_ORDER = {LARGEST_ORDER};\n",
            u8::from(is_cholesky)
        )
    }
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
    let Layout { lanes, lines, line_length, tile, .. } =
        Layout::new(uplo.is_some(), a.ty, a.rows());
    let by_columns = Place { start: 0, down: 1, across: line_length, pitch: lines * line_length };
    let bytes = by_columns.pitch * a.ty.size();
    let tiling =
        Tiling { total: a.count() as u32, tile: tile as u32, threads: (tile * lanes) as u32 };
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Tiles are moved with a thread for each row, and LU's keys have one line.
    #[test]
    fn every_layout_fits_a_block() {
        for (ty, n) in SCALARS.into_iter().flat_map(|ty| (1..=LARGEST_ORDER).map(move |n| (ty, n)))
        {
            for Layout { lanes, rows, line_length, tile, .. } in
                [true, false].map(|kind| Layout::new(kind, ty, n))
            {
                assert!(
                    (n..=256).contains(&(tile * lanes)) && lanes * rows >= n,
                    "{ty} of order {n}"
                );
                assert!(
                    line_length >= n && line_length * ty.size() >= lanes * 4,
                    "{ty} of order {n}"
                );
            }
        }
    }
}
