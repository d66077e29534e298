//! Products with a sparse matrix.

use crate::columns::THREADS;
use crate::proof::{on_device, proof};
use crate::{Family, Launch, Launcher, Module, Resident, Scratch};
use mathmux_api::calls::raw::SparseApply;
use mathmux_api::sparse::{Pattern, SparseOperator, SparsePlan};
use mathmux_api::{
    Element, ElementType, RawOperand, Real, Result, Route, Scalar, Table, ensure, for_types, memory,
};
use std::sync::Arc;

/// The most entries, and the most rows, that a block takes.
const TILE: usize = 8 * THREADS;
/// A row with more entries than this is summed in runs.
const LONG_ROW: usize = 48;
const SLOTS: usize = TILE + TILE / 16 + THREADS;

/// Variant 1 has 64-bit indices.
pub(crate) static FAMILY: Family = Family {
    name: "sparse",
    shared_bytes: SLOTS * 16,
    source: concat!(include_str!("columns.cu"), include_str!("sparse.cu")),
    definitions: |_, variant| {
        format!(
            "constexpr u32 TILE = {TILE}, LONG_ROW = {LONG_ROW};\ntypedef i{} Offset;\n",
            32 << variant
        )
    },
    samples: || vec![(ElementType::F32, 0), (ElementType::C64, 1)],
    prove: |stream, module| proof!(stream, module, prove),
};

/// Adds the entries that prepare a product.
pub fn register<L: Launcher>(table: &mut Table<L>) {
    for_types!(T in scalar => table.add_prepared(Route::Kernel, None, |stream: &Arc<L>, operator: &SparseOperator<T>| {
        ensure!(operator.triangle().is_none(), Unsupported, "the device has no sparse triangular solve");
        let pattern = operator.pattern();
        let module = FAMILY.module(&**stream, T::TYPE, pattern.is_wide().into())?;
        let (tiles, pieces) = cut(pattern)?;
        let [offsets, columns] = Resident::indices_of(stream.clone(), pattern)?;
        let memory = [Resident::copy_of(stream.clone(), &tiles)?, offsets, columns];
        Ok(operator.prepared(Route::Kernel, Plan { stream: stream.clone(), module, memory, counts: [tiles.len(), pieces] }))
    }));
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Tile {
    first_row: usize,
    first_entry: usize,
    partial: u32,
    pieces: u32,
    rows: u16,
    entries: u16,
    has_long_rows: u32,
}

/// A pattern's tiles, and how many of the first of them are pieces of long rows.
fn cut(pattern: &Pattern) -> Result<(Vec<Tile>, usize)> {
    let (mut pieces, mut runs, mut continues) = (Vec::new(), Vec::<Tile>::new(), false);
    for first_row in 0..pattern.rows() {
        let row = pattern.row(first_row);
        let tile = |first_entry: usize| Tile {
            first_row,
            first_entry,
            partial: u32::MAX,
            pieces: 0,
            rows: 1,
            entries: TILE.min(row.end - first_entry) as u16,
            has_long_rows: (row.len() > LONG_ROW).into(),
        };
        let has_room = |run: &&mut Tile| {
            continues
                && usize::from(run.entries) + row.len() <= TILE
                && usize::from(run.rows) < TILE
        };
        if let Some(run) = runs.last_mut().filter(has_room) {
            (run.rows, run.entries) = (run.rows + 1, run.entries + row.len() as u16);
            run.has_long_rows |= u32::from(row.len() > LONG_ROW);
        } else if row.len() <= TILE {
            memory::push(&mut runs, tile(row.start))?;
        } else {
            for first in row.clone().step_by(TILE) {
                let count = if first == row.start { row.len().div_ceil(TILE) as u32 } else { 0 };
                let piece = Tile { partial: pieces.len() as u32, pieces: count, ..tile(first) };
                memory::push(&mut pieces, piece)?;
            }
        }
        continues = row.len() <= TILE;
    }
    let count = pieces.len();
    memory::reserve(&mut pieces, runs.len())?;
    pieces.extend(runs);
    Ok((pieces, count))
}

struct Plan {
    stream: Arc<dyn Launcher>,
    module: &'static Module,
    /// The tiles, the offsets and the columns.
    memory: [Resident; 3],
    /// The tiles, and the pieces among them.
    counts: [usize; 2],
}

impl<T: Scalar> SparsePlan<T> for Plan {
    unsafe fn run(&self, call: &SparseApply<T>) -> Result<()> {
        // SAFETY: the module and the memory were made for the call's type and pattern.
        unsafe {
            multiply(
                &*self.stream,
                self.module,
                self.memory.each_ref().map(Resident::ptr),
                self.counts,
                call,
            )
        }
    }
}

/// # Safety
/// The call is valid, and the rest is as in a [`Plan`] for its type and pattern.
unsafe fn multiply<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    pattern: [*mut u8; 3],
    [tiles, pieces]: [usize; 2],
    &SparseApply { alpha, beta, values, x, y }: &SparseApply<T>,
) -> Result<()> {
    #[derive(Clone, Copy)]
    #[repr(C, align(16))]
    struct Product<T> {
        factors: [T; 2],
        pattern: [*mut u8; 3],
        arrays: [*mut u8; 4],
        sizes: [usize; 5],
    }
    let partials = Scratch::new(stream, pieces.saturating_mul(y.cols() * size_of::<T>()))?;
    let arguments = Product {
        factors: [alpha, beta],
        pattern,
        arrays: [values.origin, x.origin, y.origin, partials.ptr()],
        sizes: [tiles, pieces, y.cols(), x.ld(), y.ld()],
    };
    let launch = |blocks: usize, shared_bytes| {
        let grid = [blocks.min(1 << 22) as u32, y.cols().min(65_535) as u32, 1];
        Launch { grid, block: [THREADS as u32, 1, 1], shared_bytes }
    };
    // SAFETY: `Product` mirrors the kernels' struct, and there is a partial sum for each piece and column.
    unsafe {
        module.launch(
            stream,
            c"sparse_product",
            launch(tiles, SLOTS * size_of::<T>()),
            arguments,
        )?;
        if pieces > 0 {
            module.launch(
                stream,
                c"sparse_long_rows",
                launch(pieces.div_ceil(THREADS), 0),
                arguments,
            )?;
        }
    }
    Ok(())
}

/// Multiplies `[[1, 2], [0, 3]]` by `[4, 5]`.
fn prove<T: Scalar>(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    let number = |n: u8| T::from_real(Real::nearest(n.into()));
    let (tile, mut result) =
        (cut(&Pattern::new(2, &[0, 2, 3], &[0, 1, 1], false)?)?.0[0], Vec::new());
    // SAFETY: a tile has no padding, and is as large and as aligned as four such words.
    let mut words = unsafe { std::mem::transmute::<Tile, [u64; 4]>(tile) }.to_vec();
    // The offsets and the columns, of which narrow ones lie in pairs.
    words.extend(if module.variant == 1 {
        [0, 2, 3, 0, 1, 1]
    } else {
        [2 << 32, 3, 0, 1 << 32, 1, 0]
    });
    on_device(stream, words, |words| {
        result = on_device(stream, [1, 2, 3, 4, 5, 0, 0].map(number).to_vec(), |all| {
            let [values, x, y] = [(0, 3), (3, 2), (5, 2)]
                .map(|(i, len)| RawOperand::<T>::new(all).block(i, 0, len, 1));
            let call = SparseApply { alpha: T::one(), beta: T::zero(), values, x, y };
            // SAFETY: these are disjoint parts of the device's memory, in the shapes of a valid call.
            unsafe {
                multiply(
                    stream,
                    module,
                    [0, 4, 7].map(|word| words.address([word, 0, 0])),
                    [1, 0],
                    &call,
                )
            }
        })?;
        Ok(())
    })?;
    Ok(result[5..] == [14, 15].map(number))
}
