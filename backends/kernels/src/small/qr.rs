//! The host's side of `qr.cu`.

use super::teams::{Demand, Teams};
use super::tiles::{Place, Stack};
use super::{all_near, one_matrix, proof, two_samples, whole_number};
use crate::proof::on_device;
use crate::{Family, Launcher, Module};
use mathmux_api::calls::raw::{Geqrf, Ungqr};
use mathmux_api::{Element, RawView, Result, Scalar, for_types};
use std::ffi::CStr;

pub(crate) static QR: Family = Family {
    name: "qr",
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
    // SAFETY: the call is valid.
    unsafe { launch((stream, module), c"small_geqrf", &call.a, &call.tau) }
}

pub(super) unsafe fn ungqr<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    call: &Ungqr<T>,
) -> Result<()> {
    // SAFETY: the call is valid.
    unsafe { launch((stream, module), c"small_ungqr", &call.a, &call.tau) }
}

/// Makes two columns orthonormal.
fn prove<T: Scalar>(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    let given = [3, 4, 0, 3, 4, 2, 0, 0].map(whole_number::<T>);
    let result = on_device(stream, given.to_vec(), |all| {
        let (a, tau) = (one_matrix::<T>(all, 3, 2), one_matrix::<T>(all.narrowed(0, 6, 2), 2, 1));
        // SAFETY: the operands are two parts of the device's copy.
        unsafe {
            geqrf(stream, module, &Geqrf { a, tau })?;
            ungqr(stream, module, &Ungqr { a, tau })
        }
    })?;
    Ok(all_near(&result[..6], &[0.6, 0.8, 0.0, 0.0, 0.0, 1.0]))
}
