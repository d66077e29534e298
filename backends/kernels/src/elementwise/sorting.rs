//! Sorting, selecting and searching.

use crate::columns::{
    self, Columns, PADDED_TILE, Sweep, TILE, TileShape, blocks, side_by_side, tile_definitions,
};
use crate::proof::on_device;
use crate::{Family, Launcher, Module, Scratch};
use mathmux_api::calls::raw::{Searchsorted, Sort, TopK};
use mathmux_api::elementwise::Order;
use mathmux_api::{ElementType, RawView, Result, Table, for_types};

pub(crate) static SORTING: Family = Family {
    name: "sorting",
    shared_bytes: PADDED_TILE * 12,
    source: concat!(include_str!("../columns.cu"), include_str!("sorting.cu")),
    definitions: tile_definitions,
    samples: || vec![(ElementType::F64, 0), (ElementType::I16, 0)],
    prove,
};

pub(super) fn register(table: &mut Table<impl Launcher>) {
    // SAFETY: each call is valid, and the module is that of its type.
    unsafe {
        for_types!(T in ordered => {
            SORTING.add(table, |stream, module, &Sort::<T> { x, values }| sort(stream, module, Order::Ascending, *x, *values, None));
            SORTING.add(table, |stream, module, &TopK::<T> { order, x, values, indices }| {
                sort(stream, module, order, *x, *values, Some(*indices))
            });
            SORTING.add(table, |stream, module, &Searchsorted::<T> { counts_equal, sorted, x, indices }| {
                search(stream, module, counts_equal, [*sorted, *x, *indices])
            });
        });
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Arguments {
    operands: [Columns; 3],
    from: [Columns; 2],
    to: [Columns; 2],
    splits: Columns,
    sweep: Sweep,
    tile: TileShape,
    order: u64,
    len: usize,
    kept: usize,
    run: usize,
    tiles: usize,
}

/// Keys and places between two passes.
struct Items<'a> {
    columns: [Columns; 2],
    _memory: [Scratch<'a>; 2],
}

impl<'a> Items<'a> {
    fn new(
        stream: &'a dyn Launcher,
        ty: ElementType,
        shape: [usize; 3],
        is_across: bool,
    ) -> Result<Self> {
        let (key_room, keys) = columns::room(stream, key_type(ty), shape, is_across)?;
        let (place_room, places) = columns::room(stream, ElementType::U32, shape, is_across)?;
        Ok(Items { columns: [keys, places].map(Columns::new), _memory: [key_room, place_room] })
    }
}

fn key_type(ty: ElementType) -> ElementType {
    if ty.size() == 8 { ElementType::U64 } else { ElementType::U32 }
}

/// # Safety
/// They are the operands of a valid [`TopK`], and the module is that of its type.
pub(super) unsafe fn sort(
    stream: &dyn Launcher,
    module: &Module,
    order: Order,
    x: RawView,
    values: RawView,
    indices: Option<RawView>,
) -> Result<()> {
    let [x, values, places] = side_by_side([x, values, indices.unwrap_or(values)]);
    let arguments = Arguments {
        operands: [
            Columns::new(x),
            Columns::new(values),
            indices.map_or(Columns::NONE, |_| Columns::new(places)),
        ],
        from: [Columns::NONE; 2],
        to: [Columns::NONE; 2],
        splits: Columns::NONE,
        sweep: Sweep::new(x.shape, x.is_crossed()),
        tile: TileShape::new(x.rows(), x.is_crossed()),
        order: order as u64,
        len: x.rows(),
        kept: values.rows(),
        run: 0,
        tiles: 0,
    };
    // SAFETY: the arguments are those of the call.
    unsafe {
        match values.rows() {
            few if few == 1 || few <= 16 && 4 * few <= x.rows() => {
                select(stream, module, x, arguments)
            }
            _ => merge_sort(stream, module, x, arguments),
        }
    }
}

/// Shortens the columns pass by pass, each time to the first few of each thread's share.
///
/// # Safety
/// The arguments are those that [`sort`] makes for `x`, and keep at most 16.
unsafe fn select(
    stream: &dyn Launcher,
    module: &Module,
    x: RawView,
    mut arguments: Arguments,
) -> Result<()> {
    /// Enough threads to fill any device.
    const THREADS: usize = 1 << 18;
    let (name, few) = match arguments.kept {
        1 => (c"select_1", 1),
        2..=4 => (c"select_4", 4),
        _ => (c"select_16", 16),
    };
    let (columns, mut _source) = (x.cols() * x.count(), None);
    loop {
        // A long share has few insertions for its length, and a short one makes more threads.
        let share = (arguments.len * columns / THREADS).clamp((8 * few).max(32), 64 * few);
        let shares = arguments.len.div_ceil(share);
        let target = (shares > 1)
            .then(|| Items::new(stream, x.ty, [shares * few, x.cols(), x.count()], x.is_crossed()))
            .transpose()?;
        arguments.to = target.as_ref().map_or([Columns::NONE; 2], |items| items.columns);
        arguments.sweep = Sweep::new([shares, x.cols(), x.count()], x.is_crossed());
        // SAFETY: `Arguments` mirrors the kernel's struct, and the target has room for each share's items.
        unsafe { module.launch(stream, name, arguments.sweep.launch(), arguments)? };
        if shares == 1 {
            return Ok(());
        }
        (arguments.from, arguments.len, _source) = (arguments.to, shares * few, target);
    }
}

/// Sorts tiles, and then merges runs of twice the length until one is left.
///
/// # Safety
/// The arguments are those that [`sort`] makes for `x`.
unsafe fn merge_sort(
    stream: &dyn Launcher,
    module: &Module,
    x: RawView,
    mut arguments: Arguments,
) -> Result<()> {
    let ([len, cols, count], tile) = (x.shape, arguments.tile);
    let shared_bytes = PADDED_TILE * (key_type(x.ty).size() + 4);
    let merges = len.div_ceil(TILE).next_power_of_two().ilog2() as usize;
    let rooms = (0..merges.min(2))
        .map(|_| Items::new(stream, x.ty, x.shape, false))
        .collect::<Result<Vec<_>>>()?;
    let target =
        |pass: usize| if pass == merges { [Columns::NONE; 2] } else { rooms[pass % 2].columns };
    arguments.to = target(0);
    let launch =
        blocks(len.div_ceil(tile.rows()) * cols.div_ceil(tile.cols()), count, shared_bytes);
    // SAFETY: `Arguments` mirrors the kernel's struct, and each room has the shape of `x`.
    unsafe { module.launch(stream, c"sort_tiles", launch, arguments)? };
    for pass in 1..=merges {
        let run = TILE << (pass - 1);
        let (pairs, tiles) = (len.div_ceil(2 * run), arguments.kept.min(2 * run).div_ceil(TILE));
        let (_room, splits) =
            columns::room(stream, ElementType::U32, [pairs * (tiles + 1), cols, count], false)?;
        let (from, to, sweep) = (target(pass - 1), target(pass), Sweep::new(splits.shape, false));
        arguments =
            Arguments { from, to, splits: Columns::new(splits), sweep, run, tiles, ..arguments };
        // SAFETY: as above, and there is a split for each end of each tile.
        unsafe {
            module.launch(stream, c"find_splits", sweep.launch(), arguments)?;
            module.launch(
                stream,
                c"merge_runs",
                blocks(pairs * tiles * cols, count, shared_bytes),
                arguments,
            )?;
        }
    }
    Ok(())
}

/// # Safety
/// They are the operands of a valid [`Searchsorted`], and the module is that of its type.
unsafe fn search(
    stream: &dyn Launcher,
    module: &Module,
    counts_equal: bool,
    views: [RawView; 3],
) -> Result<()> {
    #[repr(C)]
    struct Arguments([Columns; 3], Sweep, usize, u64);
    let views @ [sorted, _, indices] = side_by_side(views);
    let sweep = Sweep::new(indices.shape, indices.is_crossed());
    let arguments = Arguments(views.map(Columns::new), sweep, sorted.rows(), counts_equal.into());
    // SAFETY: `Arguments` mirrors the kernel's struct, and a search stays within its column.
    unsafe { module.launch(stream, c"search_sorted", sweep.launch(), arguments) }
}

/// Sorts two tiles of elements whose lowest byte alone is set, which have that byte's order in any type.
fn prove(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    const LEN: usize = TILE + 99;
    let (ty, number) = (module.ty, |at: usize| (at * 37 % 101) as u8);
    let bytes = (0..2 * LEN * ty.size())
        .map(|at| if at % ty.size() == 0 { number(at / ty.size()) } else { 0 });
    let mut expected: Vec<_> = (0..LEN as i64).collect();
    expected.sort_by_key(|&at| number(at as usize));
    let mut found = Vec::new();
    on_device(stream, bytes.collect(), |bytes| {
        let both = RawView::dense(bytes.origin, ty, [LEN, 2, 1], true);
        // SAFETY: these are disjoint parts of the device's copies.
        found = on_device(stream, vec![0_i64; LEN], |indices| unsafe {
            sort(
                stream,
                module,
                Order::Ascending,
                both.narrowed(1, 0, 1),
                both.narrowed(1, 1, 1),
                Some(indices),
            )
        })?;
        Ok(())
    })?;
    Ok(found == expected)
}
