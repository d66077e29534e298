//! The host's side of `scaling.cu`.

use super::teams::{self, Demand, Teams};
use super::tiles::{Place, Stack, Tiling};
use super::{Kernel, add_as, all_near, one_matrix, proof, two_samples, whole_number};
use crate::proof::on_device;
use crate::{Family, Launch, Launcher, Module, only_variant};
use mathmux_api::calls::raw::{Equilibrate, LuDeterminants, NormalizeColumns, OneNorms};
use mathmux_api::factors::BEYOND_ANY_SHIFT;
use mathmux_api::{Element, RawCall, Result, Scalar, Table, for_types};

pub(crate) static SCALING: Family = Family {
    name: "scaling",
    shared_bytes: super::tiles::MOST_SHARED_BYTES,
    source: concat!(
        include_str!("../powers.cu"),
        include_str!("tiles.cu"),
        include_str!("teams.cu"),
        include_str!("scaling.cu")
    ),
    definitions: |_, _| format!("constexpr i32 BEYOND_ANY_SHIFT = {BEYOND_ANY_SHIFT};\n"),
    samples: two_samples,
    prove: |stream, module| proof!(stream, module, prove),
};

pub(crate) fn register(table: &mut Table<impl Launcher>) {
    fn add<C: RawCall, L: Launcher>(table: &mut Table<L>, kernel: Kernel<C>, largest_order: usize) {
        add_as::<C, C, L>(table, &SCALING, only_variant, kernel).largest_order = largest_order;
    }
    for_types!(T in scalar => {
        add(table, equilibrate::<T>, teams::largest_order(T::TYPE));
        add(table, one_norms::<T>, teams::largest_order(T::TYPE));
        add(table, normalize_columns::<T>, i32::MAX as usize);
        add(table, determinants::<T>, usize::MAX);
    });
}

#[repr(C)]
struct Norms<R> {
    a: Stack,
    teams: Teams,
    norms: *mut R,
}

/// Lays out tiles whose matrices each have their sums and so many shifts. Gives the shared memory too.
fn lay_out<T: Scalar>(
    OneNorms { a, norms }: &OneNorms<T>,
    shifts: usize,
) -> (Norms<T::Real>, Tiling, usize) {
    let (place, n) = (Place::by_columns(a, true), a.rows());
    let bytes =
        place.pitch * size_of::<T>() + (n | 1) * size_of::<T::Real>() + shifts * size_of::<i32>();
    let (tiling, teams) = Demand { bytes, rows: n, cols: n, widest_step: n }.share(a.count());
    (
        Norms { a: Stack::new(a, place, tiling), teams, norms: norms.ptr() },
        tiling,
        tiling.room(bytes),
    )
}

unsafe fn one_norms<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    call: &OneNorms<T>,
) -> Result<()> {
    let (arguments, tiling, shared_bytes) = lay_out(call, 0);
    // SAFETY: the call is valid, and the kernel keeps to this layout.
    unsafe { tiling.launch((stream, module), c"small_one_norms", shared_bytes, arguments) }
}

#[repr(C)]
struct Equilibration<R> {
    given: Norms<R>,
    scaled: Stack,
    shifts: [*mut i32; 2],
    places: *mut i64,
}

unsafe fn equilibrate<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    &Equilibrate { a, scaled, rows, cols, norms, places }: &Equilibrate<T>,
) -> Result<()> {
    let (given, tiling, shared_bytes) = lay_out(&OneNorms { a, norms }, 4 * a.rows() + 1);
    let arguments = Equilibration {
        given,
        scaled: Stack::new(&scaled, Place::by_columns(&a, true), tiling),
        shifts: [rows.ptr(), cols.ptr()],
        places: places.ptr(),
    };
    // SAFETY: the call is valid, and the kernel keeps to this layout.
    unsafe { tiling.launch((stream, module), c"small_equilibrate", shared_bytes, arguments) }
}

/// A thread for each of so many items, or enough to fill any device.
fn threads_for(items: usize) -> Launch {
    const THREADS: usize = 128;
    let blocks = items.div_ceil(THREADS).min(1 << 16);
    Launch { grid: [blocks as u32, 1, 1], block: [THREADS as u32, 1, 1], shared_bytes: 0 }
}

#[repr(C)]
struct Normalization<T> {
    matrices: [*mut T; 2],
    exponents: [*mut i32; 2],
    strides: [i64; 2],
    shape: [usize; 3],
}

unsafe fn normalize_columns<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    NormalizeColumns { x, rows, y, sizes }: &NormalizeColumns<T>,
) -> Result<()> {
    let arguments = Normalization {
        matrices: [x.ptr(), y.ptr()],
        exponents: [rows.ptr(), sizes.ptr()],
        strides: [x.ld() as i64, x.batch_stride() as i64],
        shape: x.shape,
    };
    // SAFETY: the call is valid, and the struct mirrors the kernel's.
    unsafe {
        module.launch(stream, c"small_normalize_columns", threads_for(sizes.len()), arguments)
    }
}

#[repr(C)]
struct Determinants<T> {
    numbers: [*mut T; 2],
    lists: [*mut i32; 3],
    order: usize,
    count: usize,
}

unsafe fn determinants<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    LuDeterminants { lu, pivots, rows, cols, y }: &LuDeterminants<T>,
) -> Result<()> {
    let arguments = Determinants {
        numbers: [lu.ptr(), y.ptr()],
        lists: [pivots.ptr(), rows.ptr(), cols.ptr()],
        order: lu.rows(),
        count: lu.count(),
    };
    // SAFETY: the call is valid, and the struct mirrors the kernel's.
    unsafe { module.launch(stream, c"small_determinants", threads_for(lu.count()), arguments) }
}

/// Scales a matrix whose rows both have the exponent 3.
fn prove<T: Scalar>(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    let mut given = [4, 12, 8, 0].map(whole_number::<T>).to_vec();
    given.resize(16, T::zero());
    let result = on_device(stream, given, |all| {
        // The other outputs have two elements each, from an even index, which is room for any of them.
        let from = |first: usize| all.narrowed(0, first, 2);
        let call = Equilibrate::<T> {
            a: one_matrix(from(0), 2, 2),
            scaled: one_matrix(from(4), 2, 2),
            rows: one_matrix(from(8), 2, 1),
            cols: one_matrix(from(10), 1, 2),
            norms: one_matrix(from(12), 1, 1),
            places: one_matrix(from(14), 1, 1),
        };
        // SAFETY: the operands are disjoint parts of the device's copy.
        unsafe { equilibrate(stream, module, &call) }
    })?;
    Ok(all_near(&result[4..8], &[0.5, 1.5, 1.0, 0.0]))
}
