//! The matrix: every case on every row, each function in a process of its own.

use mathmux::{Queue, Routine};
use mathmux_conformance::coverage::{routes, summary};
use mathmux_conformance::{Effort, KNOWN_DEFECTS, Verdict, cases};
use mathmux_support::{Env, Test, find, has_program, run_child, var};
use std::cell::LazyCell;
use std::path::Path;
use std::rc::Rc;

/// A backend, and the environment that finds it.
#[derive(Clone, Copy)]
struct Row {
    name: &'static str,
    selector: &'static str,
    /// What its name has to hold, so that no other library stands in unnoticed.
    shows: &'static str,
    /// The variable to set, and a pattern for the file that it should name.
    pin: Option<(&'static str, &'static str)>,
}

const fn row(selector: &'static str, shows: &'static str) -> Row {
    Row { name: selector, selector, shows, pin: None }
}

const fn openblas(name: &'static str, shows: &'static str, pattern: &'static str) -> Row {
    Row { name, selector: "openblas", shows, pin: Some(("MATHMUX_OPENBLAS_PATH", pattern)) }
}

/// The only cases that may take the host route, because some vendor lacks a routine of theirs.
const MAY_LEAVE_A_GPU: [&str; 3] = ["geev", "eig", "not_finite"];

const SIMULATED: &str = "rocm-simulated";

/// The simulator under `gpu`, which differs from the row above in these functions alone.
const SIMULATED_KERNELS: &str = "gpu-simulated";
const HAVE_SHORTCUTS: [&str; 23] = [
    "nan_in_a_batch",
    "gemm_batch",
    "trsm_batch",
    "potrf_batch",
    "potrs_batch",
    "getrf_batch",
    "getrs_batch",
    "syrk_batch",
    "long_batches",
    "small_products",
    "small_factors",
    "small_solves",
    "small_syrk_batch",
    "getri_batch",
    "geqrf_batch",
    "ungqr_batch",
    "heevd_batch",
    "gesvd_batch",
    "independent_neighbours",
    "tiled_heevd",
    "tiled_gesvd",
    "tiled_qr",
    "tiled_potrf",
];

const ROWS: &[Row] = &[
    row("native", "pure Rust"),
    row("mkl", "MKL"),
    row("openblas", "OpenBLAS"),
    openblas("openblas-64", "64-bit", "/usr/lib/*/openblas64-*/libopenblas64.so.0"),
    openblas("openblas-openmp", "OpenBLAS", "openblas-openmp/usr/lib/*/openblas-openmp"),
    openblas("openblas-scipy", "OpenBLAS", "scipy/scipy_openblas32/lib"),
    row("blis", "BLIS"),
    row("netlib", "Netlib"),
    #[cfg(feature = "linked")]
    row("linked", "linked"),
    row("cpu", ""),
    row("cuda", ""),
    row("rocm", ""),
    row("gpu", ""),
    Row { name: SIMULATED, selector: "rocm:1", shows: "Simulated", pin: None },
    Row { name: SIMULATED_KERNELS, selector: "gpu", shows: "Simulated", pin: None },
];

impl Row {
    fn is_hardware(&self) -> bool {
        ["cuda", "rocm", "gpu"].contains(&self.name)
    }

    fn environment(&self, folder: &Path) -> Env {
        if self.shows == "Simulated" {
            let shared = var("MATHMUX_SIM_SHARED", env!("CARGO_TARGET_TMPDIR"));
            return [mathmux_sim::install(folder, 6), vec![shared]].concat();
        }
        let pin = |(name, pattern)| var(name, find(pattern).unwrap_or(folder.join("missing")));
        self.pin.map(pin).into_iter().collect()
    }

    fn is_available(&self) -> bool {
        let can_simulate = self.shows != "Simulated" || has_program("c++");
        can_simulate
            && run_child(&format!("{} opens", self.name), &|folder| self.environment(folder))
                .is_ok()
    }

    fn open(&self, allows_host: bool) -> Queue {
        let q = Queue::builder().selector(self.selector).host_route(allows_host).open().unwrap();
        assert!(q.device().name.contains(self.shows), "the row opened {}", q.device());
        q
    }

    /// Every routine has a case and a route. On a named backend, it is the one in the manual.
    fn check_routes(&self) {
        let (q, cases, backend) =
            (self.open(true), cases(), self.selector.split(':').next().unwrap());
        let lines =
            include_str!("../../../docs/support.md").lines().filter(|line| line.starts_with('|'));
        let table: Vec<Vec<&str>> =
            lines.map(|line| line.split('|').map(str::trim).collect()).collect();
        let column = table[0].iter().position(|heading| heading.split(':').next() == Some(backend));
        assert_eq!(column.is_none(), ["cpu", "gpu", "linked"].contains(&backend));
        for routine in Routine::all() {
            assert!(
                cases.iter().any(|case| case.routine() == Some(routine)),
                "{routine} has no case"
            );
            let routes = summary(&routes(&q, routine));
            assert!(!routes.contains("none"), "{routine} has a hole: {routes}");
            let may_leave = MAY_LEAVE_A_GPU.contains(&routine.functions()[0]);
            assert!(may_leave || !routes.contains("host"), "{routine} leaves the device: {routes}");
            let heading = [routine.domain().to_string(), routine.functions().join(", ")];
            let documented =
                table.iter().find(|row| row[1..3] == heading).expect("docs/support.md lists it");
            assert_eq!(routes, column.map_or(&*routes, |column| documented[column]), "{routine}");
        }
    }

    fn check_function(&self, domain: &str, name: &str) {
        let q = self.open(MAY_LEAVE_A_GPU.contains(&name));
        for case in cases().iter().filter(|case| (case.domain, case.name) == (domain, name)) {
            match case.run(&q, self.selector, Effort::Usual, KNOWN_DEFECTS) {
                Verdict::Passed => {}
                Verdict::Failed(why) => panic!("{} on {}: {why}", case.types, q.device()),
                Verdict::Skipped(why) => {
                    panic!("{} on {} was skipped: {why}", case.types, q.device())
                }
            }
        }
    }
}

fn main() {
    let mut functions: Vec<_> = cases().iter().map(|case| (case.domain, case.name)).collect();
    functions.dedup();
    let (mut tests, mut helpers) = (Vec::new(), Vec::new());
    for &row in ROWS {
        helpers.push(Test::new(format!("{} opens", row.name), move || drop(row.open(false))));
        let routes = Test::new(format!("{}::routes", row.name), move || row.check_routes());
        let differs =
            |(_, name): &&(_, _)| row.name != SIMULATED_KERNELS || HAVE_SHORTCUTS.contains(name);
        let each = functions.iter().filter(differs).map(|&(domain, name)| {
            Test::new(format!("{}::{domain}::{name}", row.name), move || {
                row.check_function(domain, name)
            })
        });
        let is_available = Rc::new(LazyCell::new(move || row.is_available()));
        for test in [routes].into_iter().chain(each) {
            let is_available = is_available.clone();
            let test = test.needs(row.name, move || **is_available).optional(row.is_hardware());
            tests.push(test.setup(move |folder| row.environment(folder)));
        }
    }
    mathmux_support::main(tests, helpers)
}
