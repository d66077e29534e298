//! What is chosen when a selector leaves the choice to mathmux. The rules are fixed, not timed.

use super::registry::{self, Row};
use mathmux_api::Backend;

/// The CPU backends, the fastest first.
pub(super) fn cpus() -> impl Iterator<Item = &'static Row> {
    // A library that the program was linked with is the one that its author wants.
    let linked = cfg!(feature = "linked").then_some("linked");
    let tuned = if cfg!(target_os = "macos") {
        ["system", "openblas"]
    } else if mathmux_native::is_intel_cpu() {
        ["mkl", "openblas"]
    } else {
        // MKL runs generic kernels on other makers' processors.
        ["openblas", "mkl"]
    };
    let names = linked.into_iter().chain(tuned).chain(["native", "blis", "system", "netlib"]);
    names.map(|name| registry::named(name).expect("each of these has a row"))
}

/// The backend with our kernels ahead of the vendor's routines that they outrun, and our loops behind.
pub(super) fn with_small_kernels(mut backend: Backend) -> Backend {
    backend.providers.splice(..0, backend.shortcuts.take());
    backend.providers.extend(backend.batch_loops.take());
    backend
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DeviceKind;

    #[test]
    fn a_tuned_library_comes_before_our_code_and_the_reference_last() {
        assert!(cpus().all(|row| row.kind == DeviceKind::Cpu));
        let place = |name| cpus().position(|row| row.name == name).unwrap();
        assert!(place("openblas") < place("native"));
        assert_eq!(place("netlib"), cpus().count() - 1);
    }
}
