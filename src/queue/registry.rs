//! The backends. This is the only file that names them to the selector, and that opens their crates.

use crate::{Device, DeviceKind, Rejection};
use mathmux_api::device::rejection;
use mathmux_api::{Backend, Providers};
use std::sync::LazyLock;

/// One backend, which this program may or may not have been compiled with.
pub(super) struct Row {
    /// Its word in a selector.
    pub name: &'static str,
    /// A GPU's word may have an index.
    pub kind: DeviceKind,
    /// The feature of mathmux that compiles it in.
    feature: &'static str,
    loader: Option<Loader>,
}

/// What a backend is asked to open.
#[derive(Clone, Copy, Default)]
#[cfg_attr(not(all(feature = "cuda", feature = "sycl")), allow(dead_code))]
pub(super) struct Request {
    /// The device with this index, or else the first usable one.
    pub index: Option<usize>,
    /// Whether `f32` products may use TF32.
    pub tf32: bool,
    /// Whether `auto` asks, which wants only a GPU that is likely to outrun the CPU.
    pub is_automatic: bool,
}

/// How to reach a backend's devices. Both functions note each candidate that they turn down.
struct Loader {
    open: fn(name: &str, Request, &mut Vec<Rejection>) -> Option<Backend>,
    /// Lists the devices without opening them. A backend without it has one, which is opened.
    describe: Option<fn(&mut Vec<Rejection>) -> Vec<Device>>,
}

/// A row gives the name, the kind, the feature, and a loader that is compiled only with that feature.
macro_rules! backends {
    ($($name:literal, $kind:ident, $feature:literal, $loader:expr;)*) => {
        &[$(Row {
            name: $name,
            kind: DeviceKind::$kind,
            feature: $feature,
            #[cfg(feature = $feature)]
            loader: Some($loader),
            #[cfg(not(feature = $feature))]
            loader: None,
        }),*]
    };
}

/// In the order in which devices are listed, and GPUs are tried.
pub(super) static BACKENDS: &[Row] = backends! {
    "native", Cpu, "native", Loader { open: open_native, describe: None };
    "mkl", Cpu, "cpu", Loader { open: open_library, describe: None };
    "openblas", Cpu, "cpu", Loader { open: open_library, describe: None };
    "blis", Cpu, "cpu", Loader { open: open_library, describe: None };
    "netlib", Cpu, "cpu", Loader { open: open_library, describe: None };
    "system", Cpu, "cpu", Loader { open: open_library, describe: None };
    "linked", Cpu, "linked", Loader { open: open_linked, describe: None };
    "cuda", Gpu, "cuda", Loader {
        open: |_, request, rejected| mathmux_gpu::cuda::CUDA.open(request.index, request.tf32, rejected),
        describe: Some(|rejected| mathmux_gpu::cuda::CUDA.describe(rejected)),
    };
    "rocm", Gpu, "rocm", Loader {
        open: |_, request, rejected| mathmux_gpu::rocm::ROCM.open(request.index, request.tf32, rejected),
        describe: Some(|rejected| mathmux_gpu::rocm::ROCM.describe(rejected)),
    };
    "sycl", Gpu, "sycl", Loader { open: open_sycl, describe: Some(mathmux_sycl::describe) };
};

/// Devices that stand in for a GPU. They are opened only by these whole names, and are not listed.
pub(super) static STAND_INS: &[Row] = backends! {
    "sycl:cpu", Gpu, "sycl", Loader { open: open_sycl_cpu, describe: None };
};

/// The backend with this name.
pub(super) fn named(name: &str) -> Option<&'static Row> {
    BACKENDS.iter().chain(STAND_INS).find(|row| row.name == name)
}

/// The backends of one kind, in order.
pub(super) fn of_kind(kind: DeviceKind) -> impl Iterator<Item = &'static Row> {
    BACKENDS.iter().filter(move |row| row.kind == kind)
}

impl Row {
    /// Opens one of its devices.
    pub fn open(&self, request: Request, rejected: &mut Vec<Rejection>) -> Option<Backend> {
        let Some(loader) = &self.loader else {
            let advice = format!("build with mathmux's feature `{}`", self.feature);
            rejected.push(rejection(
                self.name,
                None,
                "it is not compiled into this program",
                advice,
            ));
            return None;
        };
        (loader.open)(self.name, request, rejected)
    }

    /// Its usable devices.
    pub fn describe(&self, rejected: &mut Vec<Rejection>) -> Vec<Device> {
        match self.loader.as_ref().and_then(|loader| loader.describe) {
            Some(describe) => describe(rejected),
            None => Vec::from_iter(
                self.open(Request::default(), rejected).map(|backend| backend.device),
            ),
        }
    }
}

/// mathmux's own CPU code, of which every build has at least the vector routines.
pub(super) fn own_cpu_code() -> Backend {
    mathmux_native::open()
}

/// The same code, on one thread, for copies within host memory that no CPU's queue makes. A GPU's queue
/// must not have to open a CPU library for those.
pub(crate) fn host_kernels() -> &'static Providers {
    static KERNELS: LazyLock<Providers> = LazyLock::new(|| {
        let Backend { providers, threads, .. } = own_cpu_code();
        threads.iter().for_each(|pool| pool.set(std::num::NonZeroUsize::MIN));
        Providers::new(providers)
    });
    &KERNELS
}

#[cfg(feature = "native")]
fn open_native(_: &str, _: Request, _: &mut Vec<Rejection>) -> Option<Backend> {
    Some(super::preference::with_small_kernels(own_cpu_code()))
}

#[cfg(feature = "cpu")]
fn open_library(name: &str, _: Request, rejected: &mut Vec<Rejection>) -> Option<Backend> {
    let profile = mathmux_cpu::PROFILES.iter().find(|profile| profile.name == name)?;
    mathmux_cpu::open(profile, rejected).map(with_native_fallback)
}

#[cfg(feature = "linked")]
fn open_linked(name: &str, _: Request, rejected: &mut Vec<Rejection>) -> Option<Backend> {
    let reject = |reason| rejected.push(rejection(name, None, reason, "link another library"));
    mathmux_cpu::linked::open().map_err(reject).ok().map(with_native_fallback)
}

#[cfg(feature = "sycl")]
fn open_sycl(_: &str, request: Request, rejected: &mut Vec<Rejection>) -> Option<Backend> {
    use mathmux_sycl::Wanted;
    let wanted = if request.is_automatic { Wanted::StrongGpu } else { Wanted::Gpu(request.index) };
    mathmux_sycl::open(wanted, rejected)
}

/// It takes the routes of `gpu`, so that all of mathmux's GPU code can be tried on it.
#[cfg(feature = "sycl")]
fn open_sycl_cpu(_: &str, _: Request, rejected: &mut Vec<Rejection>) -> Option<Backend> {
    mathmux_sycl::open(mathmux_sycl::Wanted::Cpu, rejected)
        .map(super::preference::with_small_kernels)
}

/// A CPU library, with our own routines behind it for what it lacks.
#[cfg(any(feature = "cpu", feature = "linked"))]
fn with_native_fallback(mut backend: Backend) -> Backend {
    let ours = own_cpu_code();
    backend.providers.extend(ours.providers);
    (backend.shortcuts, backend.batch_loops) = (ours.shortcuts, ours.batch_loops);
    backend.threads.extend(ours.threads);
    backend
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backend_that_is_compiled_out_names_its_feature() {
        for row in BACKENDS.iter().chain(STAND_INS).filter(|row| row.loader.is_none()) {
            let message = crate::Queue::open(row.name).unwrap_err().to_string();
            assert!(message.contains("not compiled into this program"), "{message}");
            assert!(message.contains(&format!("feature `{}`", row.feature)), "{message}");
        }
    }

    #[test]
    #[cfg(feature = "cpu")]
    fn each_cpu_library_has_a_row_and_a_profile() {
        let rows = BACKENDS.iter().filter(|row| row.feature == "cpu").map(|row| row.name);
        let profiles = mathmux_cpu::PROFILES.iter().map(|profile| profile.name);
        assert_eq!(Vec::from_iter(rows), Vec::from_iter(profiles));
    }
}
