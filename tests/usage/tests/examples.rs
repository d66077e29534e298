//! The examples, at a small size. Each checks its own answer, and fails if that is wrong.

use mathmux_support::{Test, find, has_program, kernel_cache, var};
use std::path::PathBuf;
use std::process::Command;

const SIZES: [(&str, &str); 13] = [
    ("gaussian_process", "300"),
    ("randomized_svd", "700"),
    ("monte_carlo", "200000"),
    ("kalman", "150"),
    ("eigenproblem", "90"),
    ("conjugate_gradient", "200"),
    ("kmeans", "3000"),
    ("softmax_regression", "5000"),
    ("particle_filter", "3000"),
    ("point_cloud", "1100"),
    ("spectral_pde", "24"),
    ("welch", "60000"),
    ("solve", concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/springs.mtx")),
];

/// `cargo test --workspace` builds them beside the folder of this program.
fn program(name: &str) -> PathBuf {
    let tests = std::env::current_exe().unwrap();
    tests.ancestors().nth(2).unwrap().join("examples").join(name)
}

fn run(name: &str, size: &str, selector: &str, shows: &str) {
    let output =
        Command::new(program(name)).arg(size).env("MATHMUX_DEVICE", selector).output().unwrap();
    let (text, complaint) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success() && text.contains(shows), "{text}{complaint}");
    // Its `x` is (2.5, 4, 4.5, 4, 2.5).
    assert!(name != "solve" || text.contains("norm(x) = 8.04673846972e0"), "{text}");
}

fn main() {
    let mut tests = Vec::new();
    for (name, size) in SIZES {
        let test = |row: &str, selector: &'static str, shows: &'static str| {
            let test =
                Test::new(format!("{row}::{name}"), move || run(name, size, selector, shows));
            test.needs("the example's program", move || program(name).exists())
        };
        tests.extend([test("native", "native", "pure Rust"), test("cpu", "cpu", "[")]);
        tests.push(
            test("gpu-simulated", "gpu", "Simulated")
                .setup(|folder| mathmux_sim::install(folder, 6))
                .needs("a C++ compiler", || has_program("c++")),
        );
        tests.push(
            test("sycl-cpu", "sycl:cpu", "OpenCL")
                .setup(|_| vec![kernel_cache(), var("MATHMUX_SYCL_PATH", find("venv").unwrap())])
                .needs("oneMKL for SYCL", || find("venv/lib/libmkl_sycl_blas.so.*").is_some()),
        );
    }
    let own_kernel = Test::new("cuda::own_kernel", || run("own_kernel", "", "cuda", "sum = "));
    tests.push(
        own_kernel.needs("an NVIDIA GPU", || mathmux::Queue::open("cuda").is_ok()).optional(true),
    );
    mathmux_support::main(tests, Vec::new())
}
