//! From a selector's choice to a backend.

use super::preference::{self, with_small_kernels};
use super::registry::{self, BACKENDS, Request};
use super::selector::{self, Choice};
use crate::{Device, DeviceKind, Rejection};
use mathmux_api::Backend;
use mathmux_api::device::rejection;

/// What [`devices`] found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Devices {
    /// The devices that a queue can be opened on.
    pub usable: Vec<Device>,
    /// The candidates that were turned down, with the reason for each.
    pub rejected: Vec<Rejection>,
}

/// Looks for every backend. This loads all the libraries that it finds, but SYCL's only where there
/// is an Intel GPU. `sycl:cpu` is not listed.
pub fn devices() -> Devices {
    let mut rejected = Vec::new();
    let usable = BACKENDS.iter().flat_map(|row| row.describe(&mut rejected)).collect();
    Devices { usable, rejected }
}

/// Opens what a choice names, and notes each candidate that is turned down.
pub(super) fn open(
    Choice { word, index }: Choice,
    tf32: bool,
    rejected: &mut Vec<Rejection>,
) -> Option<Backend> {
    let request = Request { index, tf32, is_automatic: word == "auto" };
    match word {
        "auto" => any_gpu(request, rejected).or_else(|| Some(best_cpu(rejected))),
        "cpu" => Some(best_cpu(rejected)),
        "gpu" => any_gpu(request, rejected),
        _ => registry::named(word)?.open(request, rejected),
    }
}

/// The fastest CPU backend. At the least, it has our vector routines.
pub(super) fn best_cpu(rejected: &mut Vec<Rejection>) -> Backend {
    let backend = preference::cpus().find_map(|row| row.open(Request::default(), rejected));
    with_small_kernels(backend.unwrap_or_else(registry::own_cpu_code))
}

/// The first usable GPU, or the one at this place among all that are usable.
fn any_gpu(request: Request, rejected: &mut Vec<Rejection>) -> Option<Backend> {
    let backend = match request.index {
        None => registry::of_kind(DeviceKind::Gpu).find_map(|row| row.open(request, rejected)),
        Some(index) => open(nth_gpu(index, rejected)?, request.tf32, rejected),
    };
    backend.map(with_small_kernels)
}

/// The backend and the index there of the GPU at this place among all that are usable.
fn nth_gpu(index: usize, rejected: &mut Vec<Rejection>) -> Option<Choice> {
    // The backends behind that GPU's are not loaded.
    let gpus = registry::of_kind(DeviceKind::Gpu).flat_map(|row| row.describe(rejected));
    let usable: Vec<_> = gpus.take(index.saturating_add(1)).collect();
    let Some(device) = usable.get(index) else {
        let reason = format!("there is no GPU {index}: {} are usable", usable.len());
        rejected.push(rejection("gpu", None, reason, "`mathmux info` lists them"));
        return None;
    };
    selector::parse(&device.selector).ok()?.pop()
}
