//! Listing the devices, and opening one as a backend.

use crate::NAME;
use crate::gpu::Gpu;
use crate::installation::{self, Installation};
use crate::machine::{self, Kind};
use crate::oneapi::{self, OneApi};
use crate::shim::Hardware;
use crate::stream::Stream;
use mathmux_api::device::{Device, Rejection, rejection};
use mathmux_api::{Backend, Table};
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

/// The kernels that outrun the vendors' routines.
static SHORTCUTS: LazyLock<Table<Stream>> = LazyLock::new(|| {
    let mut table = Table::default();
    mathmux_kernels::small::register(&mut table);
    table
});

/// Which device to open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// The GPU with this index, or else the first usable one.
    Gpu(Option<usize>),
    /// The first GPU that is likely to outrun the CPU on any program: a discrete one with `f64`.
    StrongGpu,
    /// Intel's OpenCL runtime for CPUs.
    Cpu,
}

impl Wanted {
    fn takes(self, index: usize, hardware: &Hardware) -> bool {
        match self {
            Wanted::Gpu(wanted) => hardware.is_gpu && wanted.is_none_or(|wanted| wanted == index),
            Wanted::StrongGpu => hardware.is_gpu && !hardware.is_integrated && hardware.has_double,
            Wanted::Cpu => !hardware.is_gpu,
        }
    }

    /// Why none of this many GPUs, or no CPU, was taken.
    fn missing(self, gpus: usize) -> Rejection {
        let reject = |reason: &str, advice| rejection(NAME, None, reason, advice);
        match self {
            Wanted::Cpu => reject(
                "Intel's OpenCL runtime for CPUs (libintelocl) was not found",
                "`pip install intel-opencl-rt`; if OCL_ICD_FILENAMES is set, add it there",
            ),
            _ if gpus == 0 => reject(
                "the machine has an Intel GPU, but SYCL finds no driver for it",
                "install Intel's compute driver (Debian: intel-opencl-icd, or libze-intel-gpu1 and \
                 libze1), and join the group `render`",
            ),
            Wanted::StrongGpu => passed_over(),
            Wanted::Gpu(_) => {
                reject(&format!("there is no such device: it finds {gpus}"), "choose a lower index")
            }
        }
    }
}

fn passed_over() -> Rejection {
    let reason = "`auto` passes over a GPU that is integrated or lacks f64";
    rejection(NAME, None, reason, "ask for `sycl` or `gpu`")
}

/// The devices that are wanted. oneAPI is loaded only if the machine could have one.
fn candidates(wanted: Wanted, rejected: &mut Vec<Rejection>) -> Vec<&'static Gpu> {
    let refusal = match (wanted, machine::best_gpu()) {
        (Wanted::Cpu, _) => None,
        (Wanted::StrongGpu, Some(Kind::Integrated)) => Some(passed_over()),
        (_, Some(_)) => None,
        (_, None) => Some(rejection(
            NAME,
            None,
            "the machine has no Intel GPU",
            "`sycl:cpu` tries this backend on the CPU; it has not run on an Intel GPU",
        )),
    };
    if let Some(refusal) = refusal {
        rejected.push(refusal);
        return Vec::new();
    }
    let loaded = OneApi::get();
    rejected.extend(loaded.rejected.iter().cloned());
    let Some(all) = &loaded.devices else { return Vec::new() };
    let taken = all.iter().enumerate().filter(|(index, gpu)| wanted.takes(*index, &gpu.hardware));
    let taken: Vec<_> = taken.map(|(_, gpu)| gpu).collect();
    if taken.is_empty() {
        rejected.push(wanted.missing(all.iter().filter(|gpu| gpu.hardware.is_gpu).count()));
    }
    taken
}

/// The usable GPUs. Without any, this notes what `sycl:cpu` would lack, and compiles nothing.
pub fn describe(rejected: &mut Vec<Rejection>) -> Vec<Device> {
    let gpus = candidates(Wanted::Gpu(None), rejected);
    if machine::best_gpu().is_none() {
        match OneApi::if_loaded() {
            Some(_) => drop(candidates(Wanted::Cpu, rejected)),
            None => note_lacks(rejected),
        }
    }
    gpus.into_iter().map(|gpu| gpu.device.clone()).collect()
}

fn note_lacks(rejected: &mut Vec<Rejection>) {
    let search = installation::search();
    let Some(installation) = Installation::find(&search, rejected) else { return };
    match oneapi::recipe(&search, &installation) {
        Ok(recipe) => rejected.extend(recipe.lacks()),
        Err(rejection) => rejected.push(rejection),
    }
    if oneapi::cpu_runtime(&search).is_none() {
        rejected.push(Wanted::Cpu.missing(0));
    }
}

/// A new queue on the first device that is wanted and starts.
pub fn open(wanted: Wanted, rejected: &mut Vec<Rejection>) -> Option<Backend> {
    candidates(wanted, rejected).into_iter().find_map(|gpu| {
        let stream = Stream::new(gpu).map_err(|error| {
            let reason = format!("{} does not start: {error}", gpu.device.selector);
            rejected.push(rejection(
                NAME,
                None,
                reason,
                "check that it is free and has memory left",
            ));
        });
        let stream = Arc::new(stream.ok()?);
        Some(Backend {
            device: gpu.device.clone(),
            providers: vec![gpu.table.provider(stream.clone())],
            shortcuts: Some(SHORTCUTS.provider(stream.clone())),
            batch_loops: None,
            threads: Vec::new(),
            accelerator: Some(stream),
        })
    })
}

/// Builds the shim without loading it, so no GPU is needed, and gives its file in the cache.
///
/// # Errors
/// All that stood in the way.
pub fn build_shim() -> Result<PathBuf, Vec<Rejection>> {
    let (search, mut rejected) = (installation::search(), Vec::new());
    let installation = Installation::find(&search, &mut rejected).ok_or(rejected)?;
    let build = || {
        let recipe = oneapi::recipe(&search, &installation)?;
        recipe.code()?;
        recipe.cached().ok_or_else(|| {
            let advice = "set MATHMUX_CACHE_DIR to a folder that can be written";
            rejection(NAME, None, "the shim cannot be kept in the cache", advice)
        })
    };
    build().map_err(|rejection| vec![rejection])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_request_takes_its_own_devices() {
        // Whether each is a GPU, is integrated, and has `f64`.
        let machine = [[1, 1, 1], [1, 0, 0], [1, 0, 1], [0, 0, 1]].map(|features| {
            // SAFETY: it holds only numbers, bytes and flags.
            let mut hardware: Hardware = unsafe { std::mem::zeroed() };
            [hardware.is_gpu, hardware.is_integrated, hardware.has_double] =
                features.map(|has| has == 1);
            hardware
        });
        let taken =
            |wanted: Wanted| Vec::from_iter((0..4).filter(|&at| wanted.takes(at, &machine[at])));
        assert_eq!(taken(Wanted::Gpu(None)), [0, 1, 2]);
        assert_eq!(taken(Wanted::Gpu(Some(1))), [1]);
        assert_eq!(taken(Wanted::Gpu(Some(3))), []);
        assert_eq!(taken(Wanted::StrongGpu), [2]);
        assert_eq!(taken(Wanted::Cpu), [3]);
    }
}
