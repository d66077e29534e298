//! The matrix: every case on every row, each function in a process of its own.

use mathmux::{Queue, Routine};
use mathmux_conformance::coverage::{routes, summary};
use mathmux_conformance::{Effort, KNOWN_DEFECTS, Verdict, cases};
use mathmux_support::{Env, Test, find, has_program, kernel_cache, run_child, var};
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
    /// The cases in which it differs from the rows above it. The others are repetitions.
    differs_in: Cases,
}

/// A choice of cases, by domain and function.
type Cases = fn(&str, &str) -> bool;

const fn row(selector: &'static str, shows: &'static str, differs_in: Cases) -> Row {
    Row { name: selector, selector, shows, pin: None, differs_in }
}

const fn openblas(name: &'static str, pattern: &'static str, differs_in: Cases) -> Row {
    let pin = Some(("MATHMUX_OPENBLAS_PATH", pattern));
    Row { name, selector: "openblas", shows: "OpenBLAS", pin, differs_in }
}

const fn simulated(name: &'static str, selector: &'static str, differs_in: Cases) -> Row {
    Row { name, selector, shows: "Simulated", pin: None, differs_in }
}

const fn sycl(name: &'static str, pattern: &'static str, differs_in: Cases) -> Row {
    let pin = Some(("MATHMUX_SYCL_PATH", pattern));
    Row { name, selector: "sycl:cpu", shows: "OpenCL", pin, differs_in }
}

const ROWS: &[Row] = &[
    row("native", "pure Rust", everything),
    row("mkl", "MKL", what_calls_a_library),
    // It has no transforms, and nothing sparse.
    row("openblas", "OpenBLAS", |domain, name| {
        !["fft", "sparse"].contains(&domain) && what_calls_a_library(domain, name)
    }),
    // The width of integers matters most for LAPACK's pivots and workspaces.
    Row {
        shows: "64-bit",
        ..openblas("openblas-64", "/usr/lib/*/openblas64-*/libopenblas64.so.0", |domain, name| {
            domain == "lapack" || a_sample(domain, name)
        })
    },
    // The same routines behind a lock.
    openblas("openblas-openmp", "openblas-openmp/usr/lib/*/openblas-openmp", |domain, name| {
        domain == "queue" || a_sample(domain, name)
    }),
    // A later release, which gets fewer guards.
    openblas("openblas-scipy", "scipy/scipy_openblas32/lib", blas_and_lapack),
    // It has no LAPACK.
    row("blis", "BLIS", |domain, _| domain == "blas"),
    row("netlib", "Netlib", blas_and_lapack),
    #[cfg(feature = "linked")]
    row("linked", "linked", a_sample),
    // One of the libraries above, behind `native`'s kernels for small matrices.
    row("cpu", "", |domain, name| {
        name.starts_with("small_") || name == "tall_factors" || a_sample(domain, name)
    }),
    row("cuda", "", everything),
    row("rocm", "", everything),
    row("sycl", "", everything),
    row("gpu", "", everything),
    // Each process compiles its kernels for the CPU again, so the whole row takes a quarter of an hour.
    sycl("sycl-cpu", "venv", |domain, name| {
        ["memory", "queue"].contains(&domain) || a_sample(domain, name) || ON_SYCL.contains(&name)
    }),
    sycl("sycl-cpu-2025", "oneapi-2025", |_, _| false),
    simulated("rocm-simulated", "rocm:1", everything),
    // Here mathmux's kernels take the batches of small matrices.
    simulated("gpu-simulated", "gpu", |_, name| {
        ["small_", "tiled_", "tall_factors", "independent_", "spmv", "skewed_rows"]
            .iter()
            .any(|start| name.starts_with(start))
            || name.contains("batch")
    }),
];

fn everything(_: &str, _: &str) -> bool {
    true
}

/// The rest is `native`'s code on every CPU.
fn what_calls_a_library(domain: &str, name: &str) -> bool {
    !["elementwise", "rng"].contains(&domain) || name.starts_with("vendor_")
}

fn blas_and_lapack(domain: &str, _: &str) -> bool {
    ["blas", "lapack"].contains(&domain)
}

/// Between them, these pass each kind of flag, scalar, result, pivot and workspace to a library.
const SAMPLE: [&str; 12] = [
    "dotc", "nrm2", "axpy", "rot", "gemv", "gemm", "trsm", "potrf", "getrf", "getrs", "unmqr",
    "heevd",
];

fn a_sample(_: &str, name: &str) -> bool {
    SAMPLE.contains(&name)
}

/// The routines that have guards there, and one or two of each kind of mathmux's kernels.
const ON_SYCL: [&str; 25] = [
    "rotm",
    "syrk_batch",
    "long_reductions",
    "long_products",
    "trtri",
    "potri",
    "nan_in_lu",
    "unmtr",
    "subnormal_block",
    "subnormal_column",
    "small_products",
    "tiled_heevd",
    "det_batch",
    "operators",
    "sum",
    "stray_indices",
    "cumsum",
    "sort",
    "solve_banded",
    "fill",
    "vendor_floats",
    "plans",
    "separate_columns",
    "spmv",
    "spsv",
];

/// These run under valgrind too: owned memory, and a routine for each kind of operand that
/// staging copies.
const UNDER_VALGRIND: [&str; 12] = [
    "copy",
    "full",
    "scale",
    "broadcasts",
    "bad_input",
    "shared_gaps",
    "axpy",
    "gemv",
    "gemv_group",
    "omatcopy_batch",
    "tpmv",
    "getrs",
];

/// The only cases that may take the host route, because some vendor lacks a routine of theirs.
fn may_leave_a_gpu(domain: &str, name: &str) -> bool {
    match domain {
        "sparse" => ["solve", "singular_matrices", "multiply"].contains(&name),
        _ => ["geev", "eig", "not_finite"].contains(&name),
    }
}

/// Without these, a quarter of a row's time goes to the system: glibc gives large blocks back and
/// faults them in again, and OpenBLAS's idle threads spin.
const ECONOMIES: [(&str, &str); 3] = [
    ("MALLOC_MMAP_THRESHOLD_", "33554432"),
    ("MALLOC_TRIM_THRESHOLD_", "1073741824"),
    ("OPENBLAS_THREAD_TIMEOUT", "4"),
];

impl Row {
    fn is_hardware(&self) -> bool {
        ["cuda", "rocm", "sycl", "gpu"].contains(&self.name)
    }

    fn environment(&self, folder: &Path) -> Env {
        let mut env = Env::from(ECONOMIES.map(|(name, value)| var(name, value)));
        if self.shows == "Simulated" {
            env.extend(mathmux_sim::install(folder, 6));
        }
        if self.selector.starts_with("sycl") {
            env.push(kernel_cache());
        }
        if let Some((name, pattern)) = self.pin {
            env.push(var(name, find(pattern).unwrap_or(folder.join("missing"))));
        }
        env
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
        let column = table[0].iter().position(|heading| [backend, self.selector].contains(heading));
        assert_eq!(column.is_none(), ["cpu", "gpu", "linked", "sycl"].contains(&self.selector));
        for routine in Routine::all() {
            assert!(
                cases.iter().any(|case| case.routine() == Some(routine)),
                "{routine} has no case"
            );
            let routes = summary(&routes(&q, routine));
            assert!(!routes.contains("none"), "{routine} has a hole: {routes}");
            let may_leave = may_leave_a_gpu(&routine.domain().to_string(), routine.functions()[0]);
            assert!(may_leave || !routes.contains("host"), "{routine} leaves the device: {routes}");
            let heading = [routine.domain().to_string(), routine.functions().join(", ")];
            let documented =
                table.iter().find(|row| row[1..3] == heading).expect("docs/support.md lists it");
            assert_eq!(routes, column.map_or(&*routes, |column| documented[column]), "{routine}");
        }
    }

    /// rocSPARSE is not given 64-bit indices, which these cases force on triangles.
    fn lacks_wide_triangles(&self, domain: &str, name: &str) -> bool {
        let is_rocm = self.shows == "Simulated" || self.name == "rocm";
        is_rocm && domain == "sparse" && ["spsv", "preconditioners"].contains(&name)
    }

    fn check_function(&self, domain: &str, name: &str) {
        let q = self.open(may_leave_a_gpu(domain, name) || self.lacks_wide_triangles(domain, name));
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
    for chosen in SAMPLE.iter().chain(&ON_SYCL).chain(&UNDER_VALGRIND) {
        assert!(functions.iter().any(|(_, name)| name == chosen), "no case is called {chosen}");
    }
    let (mut tests, mut helpers) = (Vec::new(), Vec::new());
    for &row in ROWS {
        helpers.push(Test::new(format!("{} opens", row.name), move || drop(row.open(false))));
        let routes = Test::new(format!("{}::routes", row.name), move || row.check_routes());
        let is_all_repetition =
            !functions.iter().any(|(domain, name)| (row.differs_in)(domain, name));
        let mut each = vec![routes.repetition(is_all_repetition)];
        for &(domain, name) in &functions {
            let body = move || row.check_function(domain, name);
            let test = || Test::new(format!("{}::{domain}::{name}", row.name), body);
            each.push(test().repetition(!(row.differs_in)(domain, name)));
            if ["native", "rocm-simulated"].contains(&row.name) && UNDER_VALGRIND.contains(&name) {
                each.push(test().under_valgrind());
            }
        }
        let is_available = Rc::new(LazyCell::new(move || row.is_available()));
        for test in each {
            let is_available = is_available.clone();
            let test = test.needs(row.name, move || **is_available).optional(row.is_hardware());
            tests.push(test.setup(move |folder| row.environment(folder)));
        }
    }
    mathmux_support::main(tests, helpers)
}
