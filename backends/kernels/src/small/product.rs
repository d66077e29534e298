//! The host's side of `product.cu`.

use super::tiles::{MOST_SHARED_BYTES, Place, Stack, Tiling, by};
use crate::{Launcher, Module};
use mathmux_api::calls::raw::{Gemm, Syrk};
use mathmux_api::{Diag, Op, Result, Scalar, Uplo};

/// The side of the square of results that a thread keeps in its registers.
pub(super) const PATCH: usize = 4;

#[repr(C, align(16))]
struct Product<T> {
    factors: [T; 2],
    stacks: [Stack; 3],
    lines: [[u32; 8]; 2],
    sizes: [u32; 4],
}

/// `Lines` for the rows of a matrix.
fn rows(place: Place, count: usize, op: Op) -> [u32; 8] {
    let (threads, conj) = (count.div_ceil(PATCH), usize::from(op == Op::Adjoint));
    [place.start, place.pitch, place.down, place.across, count, threads, by(threads) as usize, conj]
        .map(|number| number as u32)
}

/// Where a matrix seems to lie after an operation.
fn after(op: Op, place: Place) -> Place {
    if op == Op::None { place } else { place.transposed() }
}

pub(super) unsafe fn gemm<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    call: &Gemm<T>,
) -> Result<()> {
    let Gemm { op_a, op_b, alpha, beta, a, b, c } = *call;
    let layout = |is_padded| {
        let [a, b, c] = [a, b, c].map(|view| Place::by_columns(&view, is_padded));
        let factors = a.pitch + b.pitch;
        let elements = if beta.is_zero() { factors.max(c.pitch) } else { factors + c.pitch };
        ([a, b, c], elements * size_of::<T>())
    };
    let ([in_a, mut in_b, mut in_c], bytes) = layout(layout(true).1 <= MOST_SHARED_BYTES);
    let tiling = Tiling::new(c.count(), bytes, c.rows().div_ceil(PATCH) * c.cols().div_ceil(PATCH));
    in_b.start = tiling.room(in_a.pitch);
    in_c.start = if beta.is_zero() { 0 } else { tiling.room(in_a.pitch + in_b.pitch) };
    let arguments = Product {
        factors: [alpha, beta],
        stacks: [(a, in_a), (b, in_b), (c, in_c)].map(|(view, at)| Stack::new(&view, at, tiling)),
        lines: [
            rows(after(op_a, in_a), c.rows(), op_a),
            rows(after(op_b, in_b).transposed(), c.cols(), op_b),
        ],
        sizes: [a.shape_after(op_a).1 as u32, tiling.total, tiling.tile, in_c.across as u32],
    };
    // SAFETY: the call is valid, and the places lie within that room.
    unsafe { tiling.launch((stream, module), c"small_gemm", tiling.room(bytes), arguments) }
}

pub(super) unsafe fn syrk<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    &Syrk { uplo, op, alpha, beta, a, c }: &Syrk<T>,
) -> Result<()> {
    let [in_a, mut in_c] = [a, c].map(|view| Place::by_columns(&view, true));
    let elements =
        if beta.is_zero() { in_a.pitch.max(in_c.pitch) } else { in_a.pitch + in_c.pitch };
    let bytes = elements * size_of::<T>();
    let tiling = Tiling::new(c.count(), bytes, c.rows().div_ceil(PATCH).pow(2));
    in_c.start = if beta.is_zero() { 0 } else { tiling.room(in_a.pitch) };
    // The kernel computes a lower triangle, whose transpose is the upper one.
    let result = if uplo == Uplo::Lower { in_c } else { in_c.transposed() };
    let arguments = Product {
        factors: [alpha, beta],
        stacks: [
            Stack::new(&a, in_a, tiling),
            Stack::default(),
            Stack::new(&c, result, tiling).triangle(uplo, Diag::NonUnit),
        ],
        lines: [rows(after(op, in_a), c.rows(), op); 2],
        sizes: [a.shape_after(op).1 as u32, tiling.total, tiling.tile, in_c.across as u32],
    };
    // SAFETY: the call is valid, and the places lie within that room.
    unsafe { tiling.launch((stream, module), c"small_syrk", tiling.room(bytes), arguments) }
}
