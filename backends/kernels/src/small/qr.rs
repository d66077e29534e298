//! The host's side of `qr.cu`.

use super::teams::{self, Demand, Teams};
use super::tiles::{Place, Stack, Tiling};
use super::{all_near, one_matrix, proof, two_samples, whole_number};
use crate::proof::on_device;
use crate::{Family, Launcher, Module};
use mathmux_api::calls::raw::{Geqrf, Ungqr};
use mathmux_api::{Element, RawView, Result, Scalar, for_types};
use std::ffi::CStr;

/// The most threads of a block that works in place.
const MOST_THREADS: usize = 256;

/// The most rows or columns of `geqrf`. With so many rows, all of those threads share one column.
pub(super) const LARGEST_GEQRF: usize = MOST_THREADS * MOST_THREADS;

pub(crate) static QR: Family = Family {
    name: "qr",
    shared_bytes: super::tiles::MOST_SHARED_BYTES,
    source: concat!(
        include_str!("tiles.cu"),
        include_str!("teams.cu"),
        include_str!("reflectors.cu"),
        include_str!("qr.cu")
    ),
    definitions: |_, _| String::new(),
    samples: two_samples,
    prove: |stream, module| proof!(stream, module, prove),
};

#[repr(C)]
struct Reflectors {
    stacks: [Stack; 2],
    teams: Teams,
}

/// `InPlace` in the kernels.
#[repr(C)]
struct InPlace<T> {
    origins: [*mut T; 2],
    strides: [i64; 3],
    shape: [i32; 2],
    lanes: i32,
}

/// # Safety
/// The operands are those of a valid call of the named kernel, whose order it takes.
unsafe fn launch(
    on: (&dyn Launcher, &Module),
    name: &'static CStr,
    a: &RawView,
    tau: &RawView,
) -> Result<()> {
    let [in_a, mut in_tau] = [a, tau].map(|view| Place::by_columns(view, true));
    let bytes = (in_a.pitch + in_tau.pitch) * a.ty.size();
    let demand = Demand { bytes, rows: a.rows(), cols: a.cols(), widest_step: a.cols() };
    let (tiling, teams) = demand.share(a.count());
    in_tau.start = tiling.room(in_a.pitch);
    let stacks = [Stack::new(a, in_a, tiling), Stack::new(tau, in_tau, tiling)];
    // SAFETY: the caller vouches for the operands, and the places lie within that room.
    unsafe { tiling.launch(on, name, tiling.room(bytes), Reflectors { stacks, teams }) }
}

pub(super) unsafe fn geqrf<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    call: &Geqrf<T>,
) -> Result<()> {
    let fits = call.a.rows().max(call.a.cols()) <= teams::largest_order(T::TYPE);
    // SAFETY: the call is valid.
    unsafe {
        match fits {
            true => launch((stream, module), c"small_geqrf", &call.a, &call.tau),
            false => geqrf_in_place(stream, module, call),
        }
    }
}

/// # Safety
/// The call is valid, and within [`LARGEST_GEQRF`].
unsafe fn geqrf_in_place<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    Geqrf { a, tau }: &Geqrf<T>,
) -> Result<()> {
    // A thread adds up its share of a column and then all the shares, so the two are kept alike.
    let lanes = 1 << (a.rows().ilog2() / 2);
    let threads = lanes * (MOST_THREADS / lanes).min(a.cols());
    let arguments = InPlace {
        origins: [a.ptr(), tau.ptr()],
        strides: [a.ld() as i64, a.batch_stride() as i64, tau.batch_stride() as i64],
        shape: [a.rows() as i32, a.cols() as i32],
        lanes: lanes as i32,
    };
    let tiling = Tiling { total: a.count() as u32, tile: 1, threads: threads as u32 };
    let shared_bytes = threads * size_of::<T>();
    // SAFETY: the call is valid, and each thread has its element of shared memory.
    unsafe { tiling.launch((stream, module), c"small_geqrf_in_place", shared_bytes, arguments) }
}

pub(super) unsafe fn ungqr<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    call: &Ungqr<T>,
) -> Result<()> {
    // SAFETY: the call is valid.
    unsafe { launch((stream, module), c"small_ungqr", &call.a, &call.tau) }
}

/// Makes two columns orthonormal, by each way of factoring.
fn prove<T: Scalar>(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    let given = [3, 4, 0, 0, 3, 4, 0, 2, 0, 0].map(whole_number::<T>);
    let mut is_right = true;
    for factor in [geqrf::<T>, geqrf_in_place::<T>] {
        let result = on_device(stream, given.to_vec(), |all| {
            let (a, tau) =
                (one_matrix::<T>(all, 4, 2), one_matrix::<T>(all.narrowed(0, 8, 2), 2, 1));
            // SAFETY: the operands are two parts of the device's copy.
            unsafe {
                factor(stream, module, &Geqrf { a, tau })?;
                ungqr(stream, module, &Ungqr { a, tau })
            }
        })?;
        is_right &= all_near(&result[..8], &[0.6, 0.8, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]);
    }
    Ok(is_right)
}
