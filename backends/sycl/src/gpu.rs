//! One device, and what all its queues share.

use crate::binder::Functions;
use crate::shim::{Hardware, Shim, Status};
use crate::stream::{RawQueue, Stream};
use crate::{NAME, blas, generators, lapack, sparse, transforms};
use mathmux_api::device::{self, Device, DeviceKind, Library};
use mathmux_api::{Error, Result, Table, for_types};
use mathmux_kernels::Modules;
use mathmux_kernels::pool::Pools;
use std::sync::OnceLock;

/// A GPU, or the CPU in its place.
pub struct Gpu {
    pub shim: &'static Shim,
    pub hardware: Hardware,
    pub device: Device,
    pub modules: Modules,
    pub pools: Pools<RawQueue>,
    pub table: Table<Stream>,
    /// The error with which it was lost, after which it is not called again.
    loss: OnceLock<Error>,
}

impl Gpu {
    pub fn new(
        shim: &'static Shim,
        hardware: Hardware,
        index: usize,
        libraries: &[Library],
        notes: &[String],
    ) -> Gpu {
        let (selector, name) = match hardware.is_gpu {
            true => (format!("{NAME}:{index}"), hardware.name()),
            false => (format!("{NAME}:cpu"), format!("{} through OpenCL", hardware.name())),
        };
        // The CPU's runtime also has memory of its own, and works while the caller goes on.
        let mut device = device::new(selector, DeviceKind::Gpu, name);
        device.libraries = libraries.to_vec();
        device.notes.push(
            "mathmux's SYCL backend has not run on an Intel GPU; run `mathmux check` first".into(),
        );
        device.notes.push(format!("its driver is {}", hardware.driver()));
        device.notes.extend_from_slice(notes);
        if !hardware.has_double {
            device.notes.push("it lacks f64, so what computes in f64 takes the host route".into());
        }

        let mut table = Table::default();
        let file_of = |name| libraries.iter().find(|library| library.name == name);
        if let Some(library) = file_of("oneMKL") {
            blas::bind(&mut Functions::new(&mut table, shim, &hardware, &library.path));
        }
        // Its complex QR of a small matrix gives NaN for a subnormal column, and its SVD starts with that.
        for_types!(T in complex => mathmux_kernels::small::add_geqrf_and_single_gesvd::<T>(&mut table));
        match file_of("oneMKL LAPACK") {
            Some(_) if lapack::may_round() => device.notes.push(lapack::WHY_NOT_USED.into()),
            Some(library) => {
                lapack::bind(&mut Functions::new(&mut table, shim, &hardware, &library.path))
            }
            None => {}
        }
        generators::register(&mut table, shim);
        transforms::register(&mut table, shim);
        sparse::register(&mut table, shim);
        mathmux_kernels::register(&mut table);
        // These also serve a named queue, where oneMKL has no batch.
        mathmux_kernels::small::register(&mut table);
        let (modules, pools, loss) = Default::default();
        Gpu { shim, hardware, device, modules, pools, table, loss }
    }

    /// Fails where a call into SYCL may hang: in a forked child, and once the device is lost.
    #[inline]
    pub fn check_alive(&self) -> Result<()> {
        self.shim.check_process()?;
        self.loss.get().map_or(Ok(()), |error| Err(error.clone()))
    }

    /// Runs a function of the shim's that works on this device.
    #[inline]
    pub fn call(&self, call: impl FnOnce(&Shim) -> Status) -> Result<()> {
        self.check_alive()?;
        self.shim.check(call(self.shim)).inspect_err(|error| {
            if error.is_device_lost() {
                self.loss.get_or_init(|| error.clone());
            }
        })
    }
}
