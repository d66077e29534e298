//! What users compile: programs with common slips, and kernels on the published random source.

use mathmux::rng::{self, Distribution, Philox4x32};
use mathmux::{Element, Queue};
use mathmux_support::{Test, has_program};
use std::process::Command;

/// A statement, and what the compiler has to say about it.
const SLIPS: [(&str, &str); 10] = [
    ("blas::scal(&q, 2, &mut [1, 2])", "`2.0` and not `2`"),
    ("ew::mul(&q, &x, 2, &mut y)", "`2.0` and not `2`"),
    ("ew::eval(&q, &x * 2, &mut y)", "`2.0` and not `2`"),
    ("ew::eval(&q, &x + &[1_f32], &mut y)", "`cast`"),
    ("blas::nrm2(&q, &a)", "`col(j)?`"),
    ("blas::nrm2(&q, a.t())", "`col(j)?`"),
    ("blas::axpy(&q, 1.0, &x, &y)", "pass `&mut x`"),
    ("ew::exp(&q, &x, y.t())", "pass `&mut x`"),
    ("blas::nrm2(&q, x)", "pass `&x`"),
    ("ew::take(&q, &x, &[0_usize], &mut y)", "`u64`"),
];

fn slips_are_explained() {
    let deps = std::env::current_exe().unwrap().parent().unwrap().to_owned();
    let files = deps.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let is_ours = |name: &str| name.starts_with("libmathmux-") && name.ends_with(".rlib");
    let libraries = files.filter(|file| is_ours(&file.file_name().unwrap().to_string_lossy()));
    let library =
        libraries.max_by_key(|file| file.metadata().unwrap().modified().unwrap()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    for (statement, advice) in SLIPS {
        let program = format!(
            "use mathmux::{{elementwise as ew, *}};\n\
             pub fn slip(q: Queue, a: Matrix<f64>, x: Vector<f64>, mut y: Vector<f64>) {{ {statement}; }}"
        );
        std::fs::write(folder.path().join("slip.rs"), program).unwrap();
        let mut rustc = Command::new("rustc");
        rustc
            .args([
                "--edition=2024",
                "--crate-type=lib",
                "--emit=metadata",
                "-Awarnings",
                "--out-dir",
            ])
            .arg(folder.path());
        rustc
            .arg(folder.path().join("slip.rs"))
            .arg("-L")
            .arg(&deps)
            .arg(format!("--extern=mathmux={}", library.display()));
        let complaint = String::from_utf8(rustc.output().unwrap().stderr).unwrap();
        assert!(complaint.contains(advice), "`{statement}` gives:\n{complaint}");
    }
}

/// The published source, compiled for the host, has the bits of `fill`.
fn the_published_source_has_the_bits_of_fills() -> mathmux::Result<()> {
    const LEN: usize = 3000;
    let (q, mut engine) = (
        Queue::open("cpu")?,
        Philox4x32::from_state([1, 2], u128::from(u64::MAX) - 9).substream(5),
    );
    engine.skip(3);
    let (mut calls, mut wanted) = (String::new(), Vec::new());
    let start = engine.kernel_arguments().map(|number| format!("{number}ull")).join(", ");
    fn drawn<T: Element>(
        q: &Queue,
        engine: &mut Philox4x32,
        distribution: impl Distribution<T>,
    ) -> mathmux::Result<Vec<T>> {
        let mut values = vec![T::default(); LEN];
        rng::fill(q, engine, &distribution, &mut values).map(|()| values)
    }
    macro_rules! both {
        ($T:ty: $($name:ident $Name:ident($($argument:expr),+);)*) => {$(
            let suffix = if stringify!($T) == "f32" { "f" } else { "" };
            let arguments = [$(format!("{:?}{suffix}", $argument)),+].join(", ");
            calls += &format!("for (int i = 0; i < {LEN}; i++) printf(\"%.17g\\n\", (double)mathmux::{}(engine, {arguments}));\n", stringify!($name));
            let values = drawn::<$T>(&q, &mut engine, rng::$Name::new($($argument),+)?)?;
            wanted.extend(values.into_iter().map(|value| (stringify!($name), value as f64)));
        )*};
    }
    macro_rules! floats {
        ($($R:ty),*) => {$(both! { $R:
            uniform Uniform(-2.0, 0.25); normal Normal(1.0, 0.5); log_normal LogNormal(1.0, 0.5); exponential Exponential(3.0);
            gamma Gamma(0.5, 3.0); beta Beta(0.75, 2.5); chi_square ChiSquare(5.0); student_t StudentT(1.5);
            cauchy Cauchy(1.0, 3.0); laplace Laplace(1.0, 3.0); gumbel Gumbel(1.0, 3.0); weibull Weibull(1.5, 3.0);
            rayleigh Rayleigh(3.0);
        })*};
    }
    floats!(f32, f64);
    both! { i64:
        uniform_integer Uniform(-5, 1000); bernoulli Bernoulli(0.3); poisson Poisson(3.5); poisson Poisson(70.5);
        geometric Geometric(0.1); binomial Binomial(30, 0.9); binomial Binomial(3000, 0.3);
        negative_binomial NegativeBinomial(0.5, 0.1); hypergeometric Hypergeometric(30, 12, 25);
        hypergeometric Hypergeometric(500, 300, 700);
    }
    let program = format!(
        "#include <math.h>\n#include <stdio.h>\n#define __device__\n#define __constant__ static\n\
         static unsigned __umulhi(unsigned a, unsigned b) {{ return (unsigned long long)a * b >> 32; }}\n\
         {}\nint main() {{ mathmux::Philox engine({start});\n{calls} }}",
        rng::kernel_source()
    );
    let folder = tempfile::tempdir().unwrap();
    let (source, binary) = (folder.path().join("draw.cpp"), folder.path().join("draw"));
    std::fs::write(&source, program).unwrap();
    let built = Command::new("c++")
        .args(["-std=c++17", "-ffp-contract=off", "-w", "-o"])
        .args([&binary, &source])
        .output()
        .unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let printed = String::from_utf8(Command::new(binary).output().unwrap().stdout).unwrap();
    assert_eq!(printed.lines().count(), wanted.len());
    for (line, (name, want)) in printed.lines().zip(wanted) {
        assert_eq!(line.parse(), Ok(want), "{name}");
    }
    Ok(())
}

fn main() {
    let published = || the_published_source_has_the_bits_of_fills().unwrap();
    let tests = vec![
        Test::new("slips_are_explained", slips_are_explained),
        Test::new("the_published_source_has_the_bits_of_fills", published)
            .needs("a C++ compiler", || has_program("c++")),
    ];
    mathmux_support::main(tests, Vec::new())
}
