//! Systems with a few diagonals.

use crate::columns::{self, Columns, THREADS};
use crate::proof::{on_device, proof};
use crate::{Family, Launch, Launcher, Module, Scratch};
use mathmux_api::calls::raw::BandSolve;
use mathmux_api::factors::{BEYOND_ANY_SHIFT, is_single};
use mathmux_api::{
    Element, ElementType, RawOperand, RawView, Real, Result, Scalar, Table, for_types,
};

const SHARED_BYTES: usize = THREADS * size_of::<i64>();

pub(crate) static FAMILY: Family = Family {
    name: "banded",
    shared_bytes: SHARED_BYTES,
    source: concat!(
        include_str!("powers.cu"),
        include_str!("columns.cu"),
        include_str!("banded.cu")
    ),
    definitions: |ty, _| {
        // The root of the smallest normal number.
        let least_pivot = if is_single(ty) { "0x1p-63f" } else { "0x1p-511" };
        format!(
            "constexpr int BEYOND_ANY_SHIFT = {BEYOND_ANY_SHIFT};\n#define LEAST_PIVOT {least_pivot}\n"
        )
    },
    samples: || vec![(ElementType::F32, 0), (ElementType::C64, 0)],
    prove: |stream, module| proof!(stream, module, prove),
};

pub(super) fn register(table: &mut Table<impl Launcher>) {
    // SAFETY: each call is valid, and the module is that of its type.
    for_types!(T in scalar => FAMILY.add(table, |stream, module, &BandSolve::<T> { upper, a, b, rconds, places }| unsafe {
        solve(stream, module, upper, [*a, *b, *rconds, *places])
    }));
}

#[repr(C)]
struct Arguments {
    columns: [Columns; 5],
    findings: [*mut u8; 2],
    sizes: [usize; 6],
}

/// # Safety
/// They are the operands of a valid call, and the module is that of its type.
unsafe fn solve(
    stream: &dyn Launcher,
    module: &Module,
    upper: usize,
    [a, b, rconds, places]: [RawView; 4],
) -> Result<()> {
    /// Enough threads to fill any device.
    const FULL: usize = 1 << 17;
    let ([diagonals, n, count], lower) = (a.shape, a.rows() - 1 - upper);
    // A team has a thread for each update of a step, unless the systems alone fill the device.
    let updates = (diagonals - 1).saturating_mul(lower.max(b.cols()));
    let team = match updates {
        ..=4 => 1,
        _ => updates.min((FULL / count).max(updates / 16)).clamp(1, THREADS).next_power_of_two(),
    };
    // Threads that work alone keep the same element of their systems side by side.
    let room = |ty, rows, cols| match team {
        1 => columns::room(stream, ty, [count, rows, cols], false)
            .map(|(room, view)| (room, view.swapped(0, 1).swapped(1, 2))),
        _ => columns::room(stream, ty, [rows, cols, count], false),
    };
    let rooms: [(Scratch, RawView); 3] =
        [room(a.ty, diagonals + lower, n)?, room(a.ty, n, 1)?, room(ElementType::I32, n, 5)?];
    let arguments = Arguments {
        columns: [a, b, rooms[0].1, rooms[1].1, rooms[2].1].map(Columns::new),
        findings: [rconds.origin, places.origin],
        sizes: [n, lower, upper, b.cols(), count, team],
    };
    let threads = (team * count).min(team.max(64)).next_power_of_two();
    let grid = [count.div_ceil(threads / team).min(1 << 22) as u32, 1, 1];
    let launch = Launch { grid, block: [threads as u32, 1, 1], shared_bytes: SHARED_BYTES };
    // SAFETY: `Arguments` mirrors the kernel's struct, and the rooms have the shapes that it expects.
    unsafe { module.launch(stream, c"band_solve", launch, arguments) }
}

/// Solves `[[0, 2], [4, 1]]·x = [6, 11]`, which needs a swap.
fn prove<T: Scalar>(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    let number = |n: u8| T::from_real(Real::nearest(n.into()));
    let result = on_device(stream, [0, 0, 4, 2, 1, 0, 6, 11, 0].map(number).to_vec(), |all| {
        let a = RawView::dense(all.origin, T::TYPE, [3, 2, 1], true);
        let rcond = RawOperand::<T>::new(all.narrowed(0, 8, 1)).real_part();
        let (_room, place) = columns::room(stream, i64::TYPE, [1; 3], false)?;
        // SAFETY: these are disjoint parts of the device's memory, in the shapes of a valid call.
        unsafe { solve(stream, module, 1, [a, all.narrowed(0, 6, 2), *rcond, place]) }
    })?;
    Ok(result[6..8] == [2, 3].map(number) && !result[8].is_zero())
}
