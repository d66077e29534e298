//! The host's side of `solve.cu`.

use super::tiles::{Place, Stack, Tiling, by};
use crate::{Launcher, Module};
use mathmux_api::calls::raw::{Getrs, Potrs, Trsm};
use mathmux_api::{Diag, Op, RawOperand, Result, Scalar, Side, Uplo};

#[repr(C, align(16))]
struct Solve<T> {
    alpha: [T; 2],
    stacks: [Stack; 3],
    sweeps: [[i32; 8]; 2],
    sizes: [u32; 8],
}

/// A solve with one stored triangle, after an operation.
type Sweep = (Uplo, Diag, Op);

pub(super) unsafe fn trsm<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    call: &Trsm<T>,
) -> Result<()> {
    let Trsm { side, uplo, op, diag, alpha, a, b } = *call;
    let system = System { side, alpha, a, b, pivots: None };
    // SAFETY: the call is valid.
    unsafe { system.solve(stream, module, &[(uplo, diag, op)]) }
}

pub(super) unsafe fn potrs<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    call: &Potrs<T>,
) -> Result<()> {
    let Potrs { uplo, a, b } = *call;
    let ops = if uplo == Uplo::Lower { [Op::None, Op::Adjoint] } else { [Op::Adjoint, Op::None] };
    let system = System { side: Side::Left, alpha: T::one(), a, b, pivots: None };
    // SAFETY: the call is valid.
    unsafe { system.solve(stream, module, &ops.map(|op| (uplo, Diag::NonUnit, op))) }
}

pub(super) unsafe fn getrs<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    call: &Getrs<T>,
) -> Result<()> {
    let Getrs { a, pivots, b, .. } = *call;
    let sweeps = [(Uplo::Lower, Diag::Unit, Op::None), (Uplo::Upper, Diag::NonUnit, Op::None)];
    let system = System { side: Side::Left, alpha: T::one(), a, b, pivots: Some(pivots) };
    // SAFETY: the call is valid.
    unsafe { system.solve(stream, module, &sweeps) }
}

struct System<T> {
    side: Side,
    /// The factor of each sweep.
    alpha: T,
    a: RawOperand<T>,
    b: RawOperand<T>,
    pivots: Option<RawOperand<i32>>,
}

impl<T: Scalar> System<T> {
    /// # Safety
    /// The operands are those of a valid call, and there are one or two sweeps.
    unsafe fn solve(self, stream: &dyn Launcher, module: &Module, sweeps: &[Sweep]) -> Result<()> {
        let System { side, alpha, a, b, pivots } = self;
        let (n, is_left) = (a.rows(), side == Side::Left);
        let (sides, side_pitch) = (if is_left { b.cols() } else { b.rows() }, n | 1);
        let in_a = Place { start: 0, down: 1, across: n, pitch: (n * n) | 1 };
        let value_bytes = (in_a.pitch + sides * side_pitch) * size_of::<T>();
        let bytes = value_bytes + pivots.map_or(0, |_| side_pitch * size_of::<i32>());
        let tiling = Tiling::new(b.count(), bytes, sides);
        let column = |start, pitch| Place { start, down: 1, across: side_pitch, pitch };
        let in_b = column(tiling.room(in_a.pitch), sides * side_pitch);
        let in_pivots = column(tiling.room(value_bytes) / size_of::<i32>(), side_pitch);

        let forward = |&(uplo, diag, op): &Sweep| {
            // A matrix on the right acts as its transpose on the left.
            let is_turned = (op == Op::None) != is_left;
            let Place { down, across, .. } = if is_turned { in_a.transposed() } else { in_a };
            let (step, first) =
                if (uplo == Uplo::Lower) != is_turned { (1, 0) } else { (-1, n - 1) };
            let [start, down, across, first] =
                [first * (n + 1), down, across, first].map(|at| at as i32);
            let (is_unit, conj) = (i32::from(diag == Diag::Unit), i32::from(op == Op::Adjoint));
            [start, step * down, step * across, first, step, is_unit, conj, 0]
        };
        let ((uplo, _, _), last @ (_, diag, _)) = (sweeps[0], sweeps[sweeps.len() - 1]);
        let whole = Stack::new(&a, in_a, tiling);
        let arguments = Solve {
            alpha: [alpha; 2],
            stacks: [
                if pivots.is_some() { whole } else { whole.triangle(uplo, diag) },
                Stack::new(&b, if is_left { in_b } else { in_b.transposed() }, tiling),
                pivots.map(|pivots| Stack::new(&pivots, in_pivots, tiling)).unwrap_or_default(),
            ],
            sweeps: [forward(&sweeps[0]), forward(&last)],
            sizes: [
                sweeps.len() as u32,
                u32::from(diag == Diag::NonUnit),
                by(sides),
                side_pitch as u32,
                tiling.total,
                tiling.tile,
                0,
                0,
            ],
        };
        // SAFETY: the caller vouches for the operands, and the places lie within that room.
        unsafe { tiling.launch((stream, module), c"small_solve", tiling.room(bytes), arguments) }
    }
}
