//! What the tests of both kinds share.

use mathmux::Queue;
use mathmux_conformance::{Effort, Verdict, cases};
use mathmux_support::{Env, Test, find, has_program, kernel_cache, run_child, var};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub const SELECTOR: &str = "sycl:cpu";

/// The Python environment that has oneAPI's wheels.
pub fn wheels() -> PathBuf {
    find("venv").unwrap_or_default()
}

fn usual_environment() -> Env {
    vec![var("MATHMUX_SYCL_PATH", wheels()), kernel_cache()]
}

/// A test on those wheels. `change` makes its files, and gives what differs in its environment.
pub fn test(
    name: &str,
    change: impl Fn(&Path) -> Env + Send + Sync + 'static,
    body: impl FnOnce() + 'static,
) -> Test {
    // This also compiles the shim, once for all tests.
    static OPENS: LazyLock<bool> =
        LazyLock::new(|| run_child("opens", &|_| usual_environment()).is_ok());
    Test::new(name, body)
        .setup(move |folder| [usual_environment(), change(folder)].concat())
        .needs("sycl:cpu", || has_program("cc") && *OPENS)
}

pub fn helpers() -> Vec<Test> {
    vec![Test::new("opens", || drop(sycl()))]
}

pub fn sycl() -> Queue {
    Queue::open(SELECTOR).unwrap()
}

/// The device, with the host route forbidden.
pub fn sycl_alone() -> Queue {
    Queue::builder().selector(SELECTOR).host_route(false).open().unwrap()
}

/// Runs these cases of the matrix, as far as they take these types.
pub fn passes(q: &Queue, names: &[&str], types: &[&str]) {
    let (all, mut failures) = (cases(), Vec::new());
    for name in names {
        let chosen = all.iter().filter(|case| case.name == *name && types.contains(&case.types));
        let verdicts: Vec<_> =
            chosen.map(|case| (case.types, case.run(q, SELECTOR, Effort::Usual, &[]))).collect();
        assert!(!verdicts.is_empty(), "{name} has no case of {types:?}");
        let failed = verdicts.into_iter().filter(|(_, verdict)| *verdict != Verdict::Passed);
        failures.extend(failed.map(|(types, verdict)| format!("{name} {types}: {verdict:?}")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
