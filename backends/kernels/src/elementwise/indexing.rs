//! Moving elements by index, and running sums.
//!
//! What is written by index is first sorted by it, which gives each target one thread and a fixed order.

use super::sorting::{self, SORTING};
use crate::columns::{
    self, Columns, PADDED_TILE, Sweep, THREADS, TileShape, blocks, side_by_side, tile_definitions,
};
use crate::proof::on_device;
use crate::{Family, Launcher, Module};
use mathmux_api::calls::raw::{AddAt, Cumsum, Put, Take};
use mathmux_api::elementwise::Order;
use mathmux_api::{ElementType, RawView, Result, Table, for_types};

/// The terms of a group's sum, and enough levels of those for the longest column that is sorted.
const GROUP: usize = 32;
const MOST_LEVELS: usize = 7;
/// The sums that a scan keeps in shared memory.
const SCAN_SLOTS: usize = PADDED_TILE + THREADS + THREADS / 16;

pub(crate) static INDEXING: Family = Family {
    name: "indexing",
    shared_bytes: SCAN_SLOTS * ElementType::C64.size(),
    source: concat!(include_str!("../columns.cu"), include_str!("indexing.cu")),
    definitions: |ty, variant| {
        let groups = format!(
            "constexpr u32 GROUP = {GROUP}, LOG2_GROUP = {}, MOST_LEVELS = {MOST_LEVELS};\n",
            GROUP.ilog2()
        );
        tile_definitions(ty, variant) + &groups
    },
    samples: || vec![(ElementType::C32, 0), (ElementType::I16, 0), (ElementType::F16, 0)],
    prove,
};

pub(super) fn register(table: &mut Table<impl Launcher>) {
    // SAFETY: each call is valid, and the module is that of its type.
    unsafe {
        for_types!(T in element => {
            INDEXING.add(table, |stream, module, &Take::<T> { x, indices, y, stray }| take(stream, module, [*x, *y, *indices], stray.ptr()));
            INDEXING.add(table, |stream, module, &Put::<T> { indices, x, y, stray }| {
                scatter(stream, module, false, [*x, *y, *indices], stray.ptr())
            });
        });
        for_types!(T in numeric => {
            INDEXING.add(table, |stream, module, &AddAt::<T> { indices, x, y, stray }| {
                scatter(stream, module, true, [*x, *y, *indices], stray.ptr())
            });
            INDEXING.add(table, |stream, module, &Cumsum::<T> { x, y }| cumsum(stream, module, [*x, *y]));
        });
    }
}

/// A type with room for a sum of elements.
fn sum_type(ty: ElementType) -> ElementType {
    if ty.is_complex() { ElementType::C64 } else { ElementType::U64 }
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Arguments {
    x: Columns,
    y: Columns,
    indices: Columns,
    order: Columns,
    sums: Columns,
    levels: usize,
    level_starts: [usize; MOST_LEVELS],
    sweep: Sweep,
    rows: usize,
    stray: *mut u64,
}

impl Arguments {
    /// For a kernel that visits each place of `swept`, with indices of so many `rows`.
    fn new(views: [RawView; 3], swept: RawView, rows: usize, stray: *mut u64) -> Arguments {
        let ([x, y, indices], sweep) =
            (views.map(Columns::new), Sweep::new(swept.shape, swept.is_crossed()));
        let (order, sums, level_starts) = (Columns::NONE, Columns::NONE, [0; MOST_LEVELS]);
        Arguments { x, y, indices, order, sums, levels: 1, level_starts, sweep, rows, stray }
    }
}

/// # Safety
/// They are the operands of a valid [`Take`], and the module is that of its type.
unsafe fn take(
    stream: &dyn Launcher,
    module: &Module,
    views: [RawView; 3],
    stray: *mut u64,
) -> Result<()> {
    let views @ [x, y, _] = side_by_side(views);
    let arguments = Arguments::new(views, y, x.rows(), stray);
    // SAFETY: `Arguments` mirrors the kernel's struct, and the kernel follows only indices in range.
    unsafe { module.launch(stream, c"take", arguments.sweep.launch(), arguments) }
}

/// # Safety
/// They are the operands of a valid [`Put`], or of an [`AddAt`] if it `adds`, and the module is that of its type.
unsafe fn scatter(
    stream: &dyn Launcher,
    module: &Module,
    adds: bool,
    views: [RawView; 3],
    stray: *mut u64,
) -> Result<()> {
    let [x, y, indices] = side_by_side(views);
    // Columns that share their indices share the sort. As unsigned numbers, negative ones come last.
    let distinct = indices.without_repeats();
    let distinct = RawView {
        ty: ElementType::U64,
        shape: [x.rows(), distinct.cols(), distinct.count()],
        ..indices
    };
    let (_sorted_room, sorted) = columns::room(stream, ElementType::U64, distinct.shape, false)?;
    let (_order_room, order) = columns::room(stream, ElementType::I64, distinct.shape, false)?;
    // SAFETY: the results are new, and have the shape of what is sorted.
    unsafe {
        sorting::sort(
            stream,
            SORTING.module(stream, ElementType::U64, 0)?,
            Order::Ascending,
            distinct,
            sorted,
            Some(order),
        )?
    };
    let mut arguments = Arguments::new([x, y, sorted.broadcast(x.shape)], x, y.rows(), stray);
    arguments.order = Columns::new(order.broadcast(x.shape));
    let lens = || {
        (1..MOST_LEVELS as u32)
            .map(|level| x.rows() / GROUP.pow(level))
            .take_while(|&len| adds && len > 0)
    };
    let (_sums_room, sums) =
        columns::room(stream, sum_type(x.ty), [lens().sum(), x.cols(), x.count()], x.is_crossed())?;
    let mut start = 0;
    arguments.sums = Columns::new(sums);
    for len in lens() {
        let level = sums.narrowed(0, start, len);
        let sweep = Sweep::new(level.shape, x.is_crossed());
        // SAFETY: `Arguments` mirrors the kernel's struct, and the level before has a group for each sum.
        unsafe {
            module.launch(
                stream,
                c"sum_groups",
                sweep.launch(),
                Arguments { y: Columns::new(level), sweep, ..arguments },
            )?
        };
        arguments.level_starts[arguments.levels] = start;
        (arguments.levels, start) = (arguments.levels + 1, start + len);
    }
    // SAFETY: as above, and the kernels follow only indices in range.
    unsafe {
        module.launch(
            stream,
            if adds { c"add_at" } else { c"put" },
            arguments.sweep.launch(),
            arguments,
        )
    }
}

/// # Safety
/// They are the operands of a valid [`Cumsum`], and the module is that of its type.
unsafe fn cumsum(stream: &dyn Launcher, module: &Module, views: [RawView; 2]) -> Result<()> {
    /// Enough blocks to fill any device.
    const BLOCKS: usize = 1024;
    #[derive(Clone, Copy)]
    #[repr(C)]
    struct Scan {
        x: Columns,
        y: Columns,
        starts: Columns,
        totals: Columns,
        sweep: Sweep,
        tile: TileShape,
        len: usize,
        share: usize,
    }
    let [x, y] = side_by_side(views);
    let ([len, cols, count], is_across) = (y.shape, y.is_crossed());
    // Where rows are contiguous, a tile takes up to 32 of their elements.
    let tile = TileShape::new(
        if is_across { len.min(columns::TILE / cols.min(32).next_power_of_two()) } else { len },
        is_across,
    );
    let groups = cols.div_ceil(tile.cols());
    let share = len.div_ceil((BLOCKS / (groups * count)).max(1)).next_multiple_of(tile.rows());
    let shape @ [shares, ..] = [len.div_ceil(share), cols, count];
    let launch = blocks(shares * groups, count, SCAN_SLOTS * sum_type(x.ty).size());
    let [x, y, starts, totals] = [Columns::new(x), Columns::new(y), Columns::NONE, Columns::NONE];
    let scan = Scan { x, y, starts, totals, sweep: Sweep::new(shape, false), tile, len, share };
    // SAFETY: `Scan` mirrors the kernels' struct, and there is a total and a start for each share.
    unsafe {
        if shares == 1 {
            return module.launch(stream, c"scan", launch, scan);
        }
        let (_totals_room, totals) = columns::room(stream, sum_type(module.ty), shape, true)?;
        let (_starts_room, starts) = columns::room(stream, sum_type(module.ty), shape, true)?;
        let ([totals, starts], sweep) =
            ([totals, starts].map(Columns::new), Sweep::new([1, cols, count], true));
        module.launch(stream, c"scan", launch, Scan { y: Columns::NONE, totals, ..scan })?;
        module.launch(
            stream,
            c"scan_totals",
            sweep.launch(),
            Scan { starts, totals, sweep, len: shares, ..scan },
        )?;
        module.launch(stream, c"scan", launch, Scan { starts, ..scan })
    }
}

/// Takes three elements, of which one does not exist. Only their bytes matter.
fn prove(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    let (ty, mut taken) = (module.ty, Vec::new());
    let elements = |numbers: [u8; 5]| {
        numbers.into_iter().flat_map(|number| vec![number; ty.size()]).collect::<Vec<_>>()
    };
    let indices = on_device(stream, vec![1_i64, 7, 0, 0], |indices| {
        // SAFETY: these are disjoint parts of the device's copies, which are aligned for any element.
        taken = on_device(stream, elements([1, 2, 3, 4, 5]), |bytes| unsafe {
            let all = RawView::dense(bytes.origin, ty, [5, 1, 1], true);
            let views = [all.narrowed(0, 0, 2), all.narrowed(0, 2, 3), indices.narrowed(0, 0, 3)];
            take(stream, module, views, indices.address([3, 0, 0]).cast())
        })?;
        Ok(())
    })?;
    Ok(taken == elements([1, 2, 2, 0, 1]) && indices[3] == 7)
}
