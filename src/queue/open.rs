//! From a choice to a backend. This is the only place that names the backends' crates.

use super::selector::Choice;
use crate::{Device, Rejection};
use mathmux_api::Backend;
use mathmux_api::device::rejection;

const CPUS: [&str; 7] = ["native", "mkl", "openblas", "blis", "netlib", "system", "linked"];
const GPUS: [&str; 2] = ["cuda", "rocm"];

/// What [`devices`] found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Devices {
    /// The devices that a queue can be opened on.
    pub usable: Vec<Device>,
    /// The candidates that were turned down, with the reason for each.
    pub rejected: Vec<Rejection>,
}

/// Looks for every backend. This loads all the libraries that it finds.
pub fn devices() -> Devices {
    let Devices { mut usable, mut rejected } = Devices::default();
    usable.extend(CPUS.iter().filter_map(|name| cpu(name, &mut rejected)).map(|cpu| cpu.device));
    usable.extend(GPUS.iter().flat_map(|name| gpu::describe(name, &mut rejected)));
    Devices { usable, rejected }
}

pub(super) fn open(
    Choice { word, index }: Choice,
    tf32: bool,
    rejected: &mut Vec<Rejection>,
) -> Option<Backend> {
    match word {
        "auto" => any_gpu(None, tf32, rejected)
            .map(with_small_kernels)
            .or_else(|| Some(best_cpu(rejected))),
        "cpu" => Some(best_cpu(rejected)),
        "gpu" => any_gpu(index, tf32, rejected).map(with_small_kernels),
        _ if GPUS.contains(&word) => gpu::open(word, index, tf32, rejected),
        _ => cpu(word, rejected),
    }
}

/// The backend with our kernels ahead of the vendor's routines that they outrun.
fn with_small_kernels(mut backend: Backend) -> Backend {
    backend.providers.splice(..0, backend.shortcuts.take());
    backend
}

fn compiled_out<T>(name: &str, feature: &str, rejected: &mut Vec<Rejection>) -> Option<T> {
    let advice = format!("build with mathmux's feature `{feature}`");
    rejected.push(rejection(name, None, "it is not compiled into this program", advice));
    None
}

/// A CPU library, with our own routines behind it for what it lacks.
#[cfg(any(feature = "cpu", feature = "linked"))]
fn with_native_fallback(mut backend: Backend) -> Backend {
    let ours = mathmux_native::open();
    backend.providers.extend(ours.providers);
    backend.shortcuts = ours.shortcuts;
    backend.threads.extend(ours.threads);
    backend
}

fn cpu(name: &str, rejected: &mut Vec<Rejection>) -> Option<Backend> {
    match name {
        "native" if mathmux_native::IS_COMPLETE => Some(with_small_kernels(mathmux_native::open())),
        "native" => compiled_out(name, "native", rejected),
        #[cfg(feature = "linked")]
        "linked" => {
            let refuse =
                |reason| rejected.push(rejection(name, None, reason, "link another library"));
            mathmux_cpu::linked::open().map_err(refuse).ok().map(with_native_fallback)
        }
        #[cfg(not(feature = "linked"))]
        "linked" => compiled_out(name, "linked", rejected),
        #[cfg(feature = "cpu")]
        _ => {
            let profile = mathmux_cpu::PROFILES.iter().find(|profile| profile.name == name)?;
            mathmux_cpu::open(profile, rejected).map(with_native_fallback)
        }
        #[cfg(not(feature = "cpu"))]
        _ => compiled_out(name, "cpu", rejected),
    }
}

/// The fastest CPU backend, by a fixed order. At the least, it has our vector routines.
pub(super) fn best_cpu(rejected: &mut Vec<Rejection>) -> Backend {
    // MKL runs generic kernels on other makers' processors.
    let tuned: &[&str] = match () {
        _ if cfg!(target_os = "macos") => &["system", "openblas"],
        _ if is_intel() => &["mkl", "openblas"],
        _ => &["openblas", "mkl"],
    };
    let linked = cfg!(feature = "linked").then_some(&"linked");
    let mut order = linked.into_iter().chain(tuned).chain(&["native", "blis", "system", "netlib"]);
    with_small_kernels(
        order.find_map(|name| cpu(name, rejected)).unwrap_or_else(mathmux_native::open),
    )
}

fn is_intel() -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        #[allow(unused_unsafe, reason = "older compilers call it unsafe")]
        // SAFETY: every x86-64 processor has this instruction and this leaf.
        let maker = unsafe { std::arch::x86_64::__cpuid(0) };
        [maker.ebx, maker.edx, maker.ecx].map(u32::to_le_bytes).as_flattened() == b"GenuineIntel"
    }
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// The first usable GPU, or the one at this place among all that are usable.
fn any_gpu(index: Option<usize>, tf32: bool, rejected: &mut Vec<Rejection>) -> Option<Backend> {
    let Some(index) = index else {
        return GPUS.iter().find_map(|name| gpu::open(name, None, tf32, rejected));
    };
    let usable: Vec<_> = GPUS.iter().flat_map(|name| gpu::describe(name, rejected)).collect();
    let Some(device) = usable.get(index) else {
        let reason = format!("there is no GPU {index}: {} are usable", usable.len());
        rejected.push(rejection("gpu", None, reason, "`mathmux info` lists them"));
        return None;
    };
    open(*super::selector::parse(&device.selector).ok()?.first()?, tf32, rejected)
}

#[cfg(any(feature = "cuda", feature = "rocm"))]
mod gpu {
    use super::{Backend, Device, Rejection, compiled_out};
    use mathmux_gpu::{VENDORS, Vendor};

    fn vendor(name: &str, rejected: &mut Vec<Rejection>) -> Option<&'static Vendor> {
        let vendor = VENDORS.iter().copied().find(|vendor| vendor.name == name);
        vendor.or_else(|| compiled_out(name, name, rejected))
    }

    pub fn describe(name: &str, rejected: &mut Vec<Rejection>) -> Vec<Device> {
        vendor(name, rejected).map_or(Vec::new(), |vendor| mathmux_gpu::describe(vendor, rejected))
    }

    pub fn open(
        name: &str,
        index: Option<usize>,
        tf32: bool,
        rejected: &mut Vec<Rejection>,
    ) -> Option<Backend> {
        mathmux_gpu::open(vendor(name, rejected)?, index, tf32, rejected)
    }
}

#[cfg(not(any(feature = "cuda", feature = "rocm")))]
mod gpu {
    use super::{Backend, Device, Rejection, compiled_out};

    pub fn describe(name: &str, rejected: &mut Vec<Rejection>) -> Vec<Device> {
        compiled_out(name, name, rejected).unwrap_or_default()
    }

    pub fn open(
        name: &str,
        _: Option<usize>,
        _: bool,
        rejected: &mut Vec<Rejection>,
    ) -> Option<Backend> {
        compiled_out(name, name, rejected)
    }
}

#[cfg(all(test, not(feature = "linked")))]
mod tests {
    #[test]
    fn a_backend_that_is_compiled_out_names_its_feature() {
        let message = crate::Queue::open("linked").unwrap_err().to_string();
        assert!(
            message.contains("not compiled into this program")
                && message.contains("feature `linked`"),
            "{message}"
        );
    }
}
