//! The backends. This is the only file that names them to the selector, and that opens their crates.

use super::selector::Choice;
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

/// How to reach a backend's devices. Both functions note each candidate that they turn down.
struct Loader {
    open: fn(Choice, tf32: bool, &mut Vec<Rejection>) -> Option<Backend>,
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
        open: |choice, tf32, rejected| mathmux_gpu::cuda::CUDA.open(choice.index, tf32, rejected),
        describe: Some(|rejected| mathmux_gpu::cuda::CUDA.describe(rejected)),
    };
    "rocm", Gpu, "rocm", Loader {
        open: |choice, tf32, rejected| mathmux_gpu::rocm::ROCM.open(choice.index, tf32, rejected),
        describe: Some(|rejected| mathmux_gpu::rocm::ROCM.describe(rejected)),
    };
};

/// The backend with this name.
pub(super) fn named(name: &str) -> Option<&'static Row> {
    BACKENDS.iter().find(|row| row.name == name)
}

/// The backends of one kind, in order.
pub(super) fn of_kind(kind: DeviceKind) -> impl Iterator<Item = &'static Row> {
    BACKENDS.iter().filter(move |row| row.kind == kind)
}

impl Row {
    /// Opens its device with this index, or else its first usable one.
    pub fn open(
        &self,
        index: Option<usize>,
        tf32: bool,
        rejected: &mut Vec<Rejection>,
    ) -> Option<Backend> {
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
        (loader.open)(Choice { word: self.name, index }, tf32, rejected)
    }

    /// Its usable devices.
    pub fn describe(&self, rejected: &mut Vec<Rejection>) -> Vec<Device> {
        match self.loader.as_ref().and_then(|loader| loader.describe) {
            Some(describe) => describe(rejected),
            None => Vec::from_iter(self.open(None, false, rejected).map(|backend| backend.device)),
        }
    }
}

/// mathmux's own CPU code, of which every build has at least the vector routines.
pub(super) fn own_cpu_code() -> Backend {
    mathmux_native::open()
}

/// The same code for copies within host memory, which need no queue.
pub(crate) fn host_kernels() -> &'static Providers {
    static KERNELS: LazyLock<Providers> =
        LazyLock::new(|| Providers::new(own_cpu_code().providers));
    &KERNELS
}

#[cfg(feature = "native")]
fn open_native(_: Choice, _: bool, _: &mut Vec<Rejection>) -> Option<Backend> {
    Some(super::preference::with_small_kernels(own_cpu_code()))
}

#[cfg(feature = "cpu")]
fn open_library(choice: Choice, _: bool, rejected: &mut Vec<Rejection>) -> Option<Backend> {
    let profile = mathmux_cpu::PROFILES.iter().find(|profile| profile.name == choice.word)?;
    mathmux_cpu::open(profile, rejected).map(with_native_fallback)
}

#[cfg(feature = "linked")]
fn open_linked(choice: Choice, _: bool, rejected: &mut Vec<Rejection>) -> Option<Backend> {
    let reject =
        |reason| rejected.push(rejection(choice.word, None, reason, "link another library"));
    mathmux_cpu::linked::open().map_err(reject).ok().map(with_native_fallback)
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
        for row in BACKENDS.iter().filter(|row| row.loader.is_none()) {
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
