//! Programs that we did not write, and the reference's rules, on the shared library.

use mathmux_support::{Env, Test, cached, find, folder, has_program, shared_library};
use std::convert::Infallible;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

const BLAS: &str = "/usr/lib/*/blas";
const LAPACK: &str = "/usr/lib/*/lapack";
const PYTHON: &str = "/usr/bin/python3";
const BACKENDS: [&str; 3] = ["native", "openblas", "mkl"];
const WIDE_OPENBLAS: &str = "/usr/lib/*/openblas64-pthread/libopenblas64.so.0";

/// A selector, and after a slash what makes its calls take another way to the library.
const ROWS: [&str; 9] = [
    "native",
    "openblas",
    "mkl",
    "netlib",
    "blis",
    "openblas/wide",
    "mkl/wide",
    "openblas/unforwarded",
    "mkl/unforwarded",
];

fn selector_of(row: &str) -> &str {
    row.split('/').next().unwrap()
}

fn library() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("libmathmux_blas.so")
}

fn file(folder: &str, name: &str) -> Option<PathBuf> {
    find(&format!("{folder}/{name}"))
}

/// Makes the library the `libblas.so.3` of the test's folder, beside Netlib's LAPACK.
fn install(folder: &Path) -> Env {
    fs::copy(library(), folder.join("libblas.so.3")).unwrap();
    if let Some(lapack) = file(LAPACK, "liblapack.so.3") {
        fs::copy(lapack, folder.join("liblapack.so.3")).unwrap();
    }
    Env::new()
}

fn command(program: impl AsRef<Path>, row: &str) -> Command {
    let mut command = Command::new(program.as_ref());
    command
        .current_dir(folder())
        .env("LD_LIBRARY_PATH", folder())
        .env("MATHMUX_DEVICE", selector_of(row));
    match row.split_once('/') {
        Some(("openblas", "wide")) => {
            command.env("MATHMUX_OPENBLAS_PATH", find(WIDE_OPENBLAS).unwrap())
        }
        Some((_, "wide")) => command.env("MKL_INTERFACE_LAYER", "ILP64"),
        Some(_) => command.env("MATHMUX_BLAS_FORWARD", "0"),
        None => &mut command,
    };
    command
}

fn has_row(row: &str) -> bool {
    mathmux::Queue::open(selector_of(row)).is_ok()
        && (row != "openblas/wide" || find(WIDE_OPENBLAS).is_some())
}

fn texts(output: &Output) -> [String; 2] {
    [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned())
}

/// What a program prints, once it has succeeded with no complaint.
fn report(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [report, complaints] = texts(&output);
    // Fortran lists the floating-point flags that were raised.
    assert!(
        output.status.success() && complaints.lines().all(|line| line.starts_with("Note:")),
        "{report}{complaints}"
    );
    report
}

/// A tester exits with 0 whatever it finds, so its report is held to the number of passes on Netlib's own BLAS.
fn tester(program: &Path, input: Option<&Path>, selector: &str) {
    let open = || input.map_or(Stdio::null(), |path| fs::File::open(path).unwrap().into());
    let run = |command: &mut Command| {
        let mut text = report(command.stdin(open()));
        for path in folder().read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.extension().is_some_and(|extension| extension == "out") {
                text += &fs::read_to_string(&path).unwrap();
                fs::remove_file(path).unwrap();
            }
        }
        text.to_uppercase()
    };
    let refused = command(program, "no-such-device").stdin(open()).output().unwrap();
    assert!(texts(&refused)[1].contains("MATHMUX_DEVICE"), "the tester runs on another BLAS");
    let ours = run(&mut command(program, selector));
    let libraries = [file(BLAS, "libblas.so.3"), file(LAPACK, "liblapack.so.3")];
    let files = [Some(program), input, libraries[0].as_deref(), libraries[1].as_deref()];
    let versions = files.map(|file| Some((file?, file?.metadata().ok()?.modified().ok()?)));
    let Ok(baseline) = cached("baselines", versions, || {
        let netlib = std::env::join_paths([find(BLAS).unwrap(), folder()]).unwrap();
        Ok::<_, Infallible>(run(command(program, "").env("LD_LIBRARY_PATH", netlib)).into_bytes())
    });
    let passes = String::from_utf8_lossy(&baseline).matches("PASS").count();
    let is_clean = !["FAIL", "FATAL", "SUSPECT", "*****"].iter().any(|word| ours.contains(word));
    assert!(is_clean && passes > 0 && ours.matches("PASS").count() == passes, "{ours}");
}

/// One of Netlib's testers, which lie in `place` with their input files, on one row.
fn tester_on(row: &'static str, place: &str, name: &str, input: Option<&str>) -> Test {
    let (program, input) = (file(place, name), input.and_then(|input| file(place, input)));
    let is_there = program.is_some();
    Test::new(format!("{row}::{name}"), move || tester(&program.unwrap(), input.as_deref(), row))
        .needs("Netlib's tester", move || is_there)
        .needs(row, move || has_row(row))
        .optional(row == "cuda")
}

fn testers() -> Vec<Test> {
    let mut tests = vec![tester_on("native", LAPACK, "xlintstd", Some("dtest.in"))];
    for row in ROWS.into_iter().chain(["cuda"]) {
        for letter in ["s", "d", "c", "z"] {
            for level in 1..=3 {
                // Libraries differ in how level 1 returns its results. Above it, one type shows a
                // library's names and integers, once each function has been run and forwarded.
                let is_distinct =
                    level == 1 || letter == "z" || ["native", "openblas", "cuda"].contains(&row);
                let fortran = (format!("xblat{level}{letter}"), format!("{letter}blat{level}.in"));
                let c = (format!("x{letter}cblat{level}"), format!("{letter}in{level}"));
                for (name, input) in [fortran, c] {
                    let input = (level > 1).then_some(&*input);
                    tests.push(tester_on(row, BLAS, &name, input).repetition(!is_distinct));
                }
            }
        }
    }
    tests
}

/// Compiles `rules.c` against a library.
fn rules(library: &Path, flags: &[&str]) -> PathBuf {
    let (source, program) =
        (concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rules.c"), folder().join("rules"));
    report(
        Command::new("cc")
            .args(["-std=gnu11", "-w", source, "-o"])
            .arg(&program)
            .args(flags)
            .arg(library),
    );
    program
}

fn on_netlib(flags: &[&str], selector: &str) -> Command {
    let mut command = command(rules(&file(BLAS, "libblas.so.3").unwrap(), flags), selector);
    command.env("LD_LIBRARY_PATH", find(BLAS).unwrap());
    command
}

fn the_references_rules_hold_in_all_three_uses() {
    assert_eq!(report(&mut on_netlib(&["-DON_NETLIB"], "")), "done\n");
    // With Netlib's library in the process, its CBLAS calls back into the preloaded Fortran functions.
    for selector in ROWS.into_iter().chain(["system", "cpu", "auto", ""]) {
        assert_eq!(
            report(on_netlib(&[], selector).env("LD_PRELOAD", library())),
            "done\n",
            "preloaded, on {selector}"
        );
        assert_eq!(
            report(on_netlib(&[], selector).env("LD_LIBRARY_PATH", folder())),
            "done\n",
            "renamed, on {selector}"
        );
        assert_eq!(
            report(&mut command(rules(&library(), &[]), selector)),
            "done\n",
            "linked, on {selector}"
        );
    }
}

fn run(flags: &[&str], selector: &str, pins: &[&str]) -> (bool, [String; 2]) {
    let mut command = command(rules(&library(), flags), selector);
    let output = command
        .envs(pins.iter().map(|name| (format!("MATHMUX_{name}_PATH"), folder())))
        .output()
        .unwrap();
    (output.status.success(), texts(&output))
}

fn a_missing_backend_is_explained() {
    let nothing = ["MKL", "OPENBLAS", "CUDA", "ROCM"];
    for selector in ["", "GPU"] {
        let (is_success, [text, complaint]) = run(&[], selector, &nothing);
        assert!(is_success && text == "done\n", "{text}{complaint}");
        assert!(
            complaint.matches("`native` serves").count() == 1 && complaint.contains("_PATH"),
            "{complaint}"
        );
    }
    for (selector, reason) in [("mkl", "MATHMUX_MKL_PATH"), ("tpu", "known ones")] {
        let (is_success, [text, complaint]) = run(&[], selector, &nothing);
        assert!(!is_success && text.is_empty() && complaint.contains(reason), "{text}{complaint}");
    }
}

fn it_never_takes_itself_for_a_backend() {
    for (selector, pin) in [("system", "SYSTEM"), ("netlib", "NETLIB")] {
        let (is_success, [_, complaint]) = run(&[], selector, &[pin]);
        assert!(!is_success && complaint.contains("mathmux's own BLAS"), "{complaint}");
    }
}

/// A BLAS whose functions all call the process's first definition, also while it is being probed.
fn a_library_that_calls_back_does_not_recurse() {
    let look_up = r#"
        void* dlopen(char*, int), *dlsym(void*, char*);
        void* first(char* name) { return dlsym(dlopen(0, 2), name); }
    "#;
    let source = r#"
        void* first(char*);
        #define BACK(name) int name(void* a, void* b, void* c, void* d, void* e, void* f) { \
            return ((int (*)())first(#name))(a, b, c, d, e, f); }
        BACK(idamax_) BACK(daxpy_) BACK(dcopy_)
        void dgemm_(void) { __builtin_trap(); }
    "#;
    let helper = shared_library(&folder().join("helped"), "libhelper.so", look_up, &[]);
    let fronts = [
        shared_library(&folder().join("alone"), "libblas.so.3", &[look_up, source].concat(), &[]),
        shared_library(&folder().join("helped"), "libblas.so.3", source, &[&helper]),
    ];
    let caller = "void daxpy_(); int main() { double x = 2, y = 1; int n = 1; daxpy_(&n, &x, &x, &n, &y, &n); return y != 5; }";
    fs::write(folder().join("caller.c"), caller).unwrap();
    report(command("cc", "").args(["-std=gnu11", "caller.c", "-o", "caller"]).arg(library()));
    let path = std::env::join_paths([folder(), folder().join("helped")]).unwrap();
    for front in fronts {
        let mut caller = command(folder().join("caller"), "system");
        report(caller.env("MATHMUX_SYSTEM_PATH", front).env("LD_LIBRARY_PATH", &path));
    }
}

fn the_reference_needs_no_guard() {
    let q = mathmux::Queue::open("netlib").unwrap();
    let netlib = mathmux_cpu::Direct::new(&q.device().libraries[0].path).unwrap();
    assert!(!netlib.function("dgemm_", None).unwrap().may_call_back);
}

/// The crate calls `daxpy_` and `cblas_sdot`, so the other two show what is forwarded.
fn only_plain_calls_are_forwarded() {
    let source = r#"
        int idamax_(void) { return 2; }
        void dgemm_(void) {}
        void daxpy_(int* n, double* alpha, double* x, int* incx, double* y) { *y = 1; }
        void cblas_daxpy(int n, double alpha, double* x, int incx, double* y) { *y = 2; }
        float cblas_sdot(void) { return 1; }
        RESULT sdot_(void) { return 2; }
        RESULT sasum_(int* n, float* x) { return *x; }
    "#;
    let caller = r#"
        #include <stdio.h>
        void cblas_daxpy(int, double, double*, int, double*, int);
        float sdot_();
        void show(int n, double alpha, int incx, int from) {
            double v[8] = {0};
            cblas_daxpy(n, alpha, v + from, incx, v, 2);
            printf("%g ", *v);
        }
        int main() {
            int one = 1;
            show(2, 1, 1, 4), show(2, 1, -2, 1), show(0, 1, 1, 4), show(2, 0, 1, 4), show(2, 1, 0, 4), show(2, 1, 2, 2);
            printf("%g", sdot_(&one, &(float){5}, &one, &(float){5}, &one));
        }
    "#;
    fs::write(folder().join("caller.c"), caller).unwrap();
    report(command("cc", "").args(["-std=gnu11", "caller.c", "-o", "caller"]).arg(library()));
    for (row, result, expected) in [
        ("system", "float", "2 2 0 0 1 0 2"),
        // What f2c has made returns doubles.
        ("system", "double", "2 2 0 0 1 0 1"),
        ("system/unforwarded", "float", "1 1 0 0 1 0 1"),
    ] {
        let blas = shared_library(
            &folder().join(result),
            "libblas.so.3",
            &source.replace("RESULT", result),
            &[],
        );
        assert_eq!(
            report(command(folder().join("caller"), row).env("MATHMUX_SYSTEM_PATH", blas)),
            expected,
            "{row}, {result}"
        );
    }
}

fn the_default_handler_names_the_argument_and_stops() {
    let (is_success, [text, complaint]) = run(&["-DDEFAULT_HANDLER"], "native", &[]);
    assert!(
        !is_success && text.is_empty() && complaint.contains("argument 6 of DGEMV"),
        "{text}{complaint}"
    );
}

fn every_standard_function_is_exported() {
    let names = |library: &Path| -> Vec<String> {
        let symbols = report(Command::new("nm").args(["-D", "--defined-only"]).arg(library));
        symbols.lines().filter_map(|line| Some(line.split(' ').nth(2)?.to_owned())).collect()
    };
    let (ours, mut missing) = (names(&library()), names(&file(BLAS, "libblas.so.3").unwrap()));
    assert!(missing.len() > 300);
    // Those are the reference CBLAS's private ways to call Fortran functions.
    missing.retain(|name| !ours.contains(name) && !name.ends_with("sub_"));
    assert!(missing.is_empty(), "{missing:?}");
}

fn numpy_multiplies_and_solves(selector: &str) {
    let script = "
import numpy as np
rng = np.random.default_rng(1)
for kind in 'fdFD':
    a, x = ((rng.random(shape) + (1j if kind in 'FD' else 1) * rng.random(shape)).astype(kind) for shape in [(150, 150), (150, 7)])
    a, bound = a + 50 * np.eye(150, dtype=kind), 500 * np.finfo(kind).eps
    for left, right in [(a, x), (a.T, x), (a, a.T), (a, x[:, 0]), (x[:, 0], x[:, 1])]:
        assert np.allclose(left @ right, np.tensordot(left.astype('G'), right.astype('G'), 1), rtol=bound, atol=0)
    assert np.allclose(np.linalg.solve(a, a @ x), x, rtol=0, atol=bound)
print(*{line.split()[-1] for line in open('/proc/self/maps') if '/libblas.so' in line})
";
    let used = report(command(PYTHON, selector).args(["-c", script]));
    assert_eq!(Path::new(used.trim()), folder().canonicalize().unwrap().join("libblas.so.3"));
}

fn main() {
    let own: [(&str, fn()); 8] = [
        ("only_plain_calls_are_forwarded", only_plain_calls_are_forwarded),
        (
            "the_references_rules_hold_in_all_three_uses",
            the_references_rules_hold_in_all_three_uses,
        ),
        ("a_missing_backend_is_explained", a_missing_backend_is_explained),
        ("it_never_takes_itself_for_a_backend", it_never_takes_itself_for_a_backend),
        ("a_library_that_calls_back_does_not_recurse", a_library_that_calls_back_does_not_recurse),
        (
            "the_default_handler_names_the_argument_and_stops",
            the_default_handler_names_the_argument_and_stops,
        ),
        ("the_reference_needs_no_guard", the_reference_needs_no_guard),
        ("every_standard_function_is_exported", every_standard_function_is_exported),
    ];
    let has_all = || file(BLAS, "libblas.so.3").is_some() && ROWS.into_iter().all(has_row);
    let own = own.map(|(name, body)| {
        Test::new(name, body)
            .needs("a C compiler", || has_program("cc"))
            .needs("the CPU libraries", has_all)
    });
    let numpy = BACKENDS.map(|selector| {
        Test::new(format!("{selector}::numpy"), move || numpy_multiplies_and_solves(selector))
            .needs("Debian's NumPy", || find("/usr/lib/python3/dist-packages/numpy").is_some())
            .needs(selector, move || mathmux::Queue::open(selector).is_ok())
    });
    let tests = testers().into_iter().chain(own).chain(numpy);
    mathmux_support::main(tests.map(|test| test.setup(install)).collect(), Vec::new())
}
