//! The arguments of the kernels that follow `columns.cu`.

use crate::map::cover;
use crate::{Launch, Launcher, Scratch};
use mathmux_api::{ElementType, RawView, Result};

/// The threads of a block that works on a tile, and the elements of each.
pub(crate) const THREADS: usize = 256;
pub(crate) const ITEMS: usize = 8;
pub(crate) const TILE: usize = THREADS * ITEMS;
/// The slots of a tile in shared memory, with its gaps and room for reads a little past its end.
pub(crate) const PADDED_TILE: usize = TILE + THREADS + 4 * ITEMS;

/// The constants of a source with tiles.
pub(crate) fn tile_definitions(_: ElementType, _: u32) -> String {
    format!(
        "#define TILE_THREADS {THREADS}\n#define TILE_ITEMS {ITEMS}\nconstexpr u32 PADDED_TILE = {PADDED_TILE};\n"
    )
}

/// A view as a kernel takes it.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Columns {
    origin: *mut u8,
    strides: [isize; 3],
}

impl Columns {
    pub const NONE: Columns = Columns { origin: std::ptr::null_mut(), strides: [0; 3] };

    pub fn new(view: RawView) -> Columns {
        Columns {
            origin: view.origin,
            strides: view.strides.map(|stride| stride.wrapping_mul(view.ty.size() as isize)),
        }
    }
}

/// Room for elements of a type, and their view, which lies by rows if it `is_across`.
pub(crate) fn room(
    stream: &dyn Launcher,
    ty: ElementType,
    [rows, cols, count]: [usize; 3],
    is_across: bool,
) -> Result<(Scratch<'_>, RawView)> {
    let room = Scratch::new(
        stream,
        [rows, cols, count].into_iter().fold(ty.size(), usize::saturating_mul),
    )?;
    let view = match is_across {
        true => RawView::dense(room.ptr(), ty, [cols, rows, count], true).transposed(),
        false => RawView::dense(room.ptr(), ty, [rows, cols, count], true),
    };
    Ok((room, view))
}

/// Views with as many columns and matrices, with those as one long axis of columns if the strides allow that.
pub(crate) fn side_by_side<const N: usize>(views: [RawView; N]) -> [RawView; N] {
    let wide = views.map(|view| view.renumbered([view.rows(), view.cols() * view.count(), 1]));
    if wide.iter().all(Option::is_some) {
        std::array::from_fn(|at| wide[at].unwrap_or(views[at]))
    } else {
        views
    }
}

/// The places that a kernel visits.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Sweep {
    shape: [usize; 3],
    is_across: u64,
}

impl Sweep {
    pub fn new(shape: [usize; 3], is_across: bool) -> Sweep {
        Sweep { shape, is_across: is_across.into() }
    }

    /// The launch with a thread for each place.
    pub fn launch(&self) -> Launch {
        let [rows, cols, count] = self.shape;
        let shape = if self.is_across == 0 { self.shape } else { [cols, rows, count] };
        cover(&[RawView::dense(std::ptr::null_mut(), ElementType::U8, shape, true)])
    }
}

/// The rows and columns of a block's tile.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct TileShape {
    log2_rows: u32,
    is_across: u32,
}

impl TileShape {
    /// The shortest tile that has this many rows, if one has.
    pub fn new(rows: usize, is_across: bool) -> TileShape {
        TileShape {
            log2_rows: rows.clamp(ITEMS, TILE).next_power_of_two().ilog2(),
            is_across: is_across.into(),
        }
    }

    pub fn rows(self) -> usize {
        1 << self.log2_rows
    }

    pub fn cols(self) -> usize {
        TILE >> self.log2_rows
    }
}

/// The launch with a block for each task of each matrix.
pub(crate) fn blocks(tasks: usize, count: usize, shared_bytes: usize) -> Launch {
    let grid = [tasks.min(1 << 22) as u32, count.min(65_535) as u32, 1];
    Launch { grid, block: [THREADS as u32, 1, 1], shared_bytes }
}
