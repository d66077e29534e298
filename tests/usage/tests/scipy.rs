//! SciPy's own tests of `scipy.fft`, run on mathmux through the backend in `scipy_backend.py`.
//!
//! That starts this program with `--serve`. A request is a line of words and then a row-major array, and the answer is
//! the bytes of the result.

use mathmux::fft::{self, Norm, Plan, Type};
use mathmux::{BatchMut, BatchRef, Complex, Element, Queue, Real, Scalar};
use mathmux_support::{Test, find};
use std::io::{BufRead, Read, Write, stdin, stdout};
use std::process::Command;

type Outcome = Result<(), Box<dyn std::error::Error>>;

struct Request<'a> {
    function: &'a str,
    norm: Norm,
    /// Of a cosine or sine transform.
    kind: Type,
    /// Of the signal.
    shape: Vec<usize>,
    axes: Vec<usize>,
}

/// Reads `X`s, lets `transform` make `Y`s of them, and writes those.
fn exchange<X: Element, Y: Element>(
    shapes: [&[usize]; 2],
    transform: impl FnOnce(&[X], &mut [Y]) -> mathmux::Result<()>,
) -> Outcome {
    fn bytes<T: Element>(values: &mut [T]) -> &mut [u8] {
        // SAFETY: an element has no padding, and any bytes are one.
        unsafe { std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), size_of_val(values)) }
    }
    let [x_len, y_len] = shapes.map(|shape| shape.iter().product());
    let (mut x, mut y) = (vec![X::default(); x_len], vec![Y::default(); y_len]);
    stdin().read_exact(bytes(&mut x))?;
    transform(&x, &mut y)?;
    Ok(stdout().write_all(bytes(&mut y)).and(stdout().flush())?)
}

fn by_plan<T: Scalar>(q: &Queue, request: &Request, is_forward: bool) -> Outcome {
    let plan =
        Plan::<T>::row_major(&request.shape).axes(&request.axes).norm(request.norm).build(q)?;
    match is_forward {
        true => exchange([plan.signal_shape(), plan.spectrum_shape()], |x, y| plan.forward(x, y)),
        false => exchange([plan.spectrum_shape(), plan.signal_shape()], |x, y| plan.inverse(x, y)),
    }
}

fn answer<R: Real>(q: &Queue, request: &Request) -> Outcome {
    let &Request { function, norm, kind, ref shape, ref axes } = request;
    match function {
        "fft" | "ifft" => by_plan::<Complex<R>>(q, request, function == "fft"),
        "rfft" | "irfft" => by_plan::<R>(q, request, function == "rfft"),
        _ => exchange::<R, R>([shape; 2], |x, y| {
            let (before, from_axis) = shape.split_at(axes[0]);
            let (count, rows, cols) =
                (before.iter().product(), from_axis[0], from_axis[1..].iter().product());
            let (x, y) = (
                BatchRef::row_major(x, count, rows, cols)?,
                BatchMut::row_major(y, count, rows, cols)?,
            );
            match function {
                "dct" => fft::dct(q, kind, norm, x, y),
                "idct" => fft::idct(q, kind, norm, x, y),
                "dst" => fft::dst(q, kind, norm, x, y),
                _ => fft::idst(q, kind, norm, x, y),
            }
        }),
    }
}

fn serve() -> Outcome {
    let (q, mut line) = (Queue::builder().host_route(false).open()?, String::new());
    while stdin().lock().read_line(&mut line)? > 0 {
        let [function, precision, norm, kind, shape, axes] =
            line.trim().split(';').collect::<Vec<_>>()[..]
        else {
            return Err(format!("`{line}` is not a request").into());
        };
        let numbers =
            |list: &str| list.split_whitespace().map(str::parse).collect::<Result<_, _>>();
        let norm = [Norm::Backward, Norm::Ortho, Norm::Forward][norm.parse::<usize>()?];
        let kind = [Type::I, Type::II, Type::III, Type::IV][kind.parse::<usize>()? - 1];
        let request =
            Request { function, norm, kind, shape: numbers(shape)?, axes: numbers(axes)? };
        if precision == "f32" { answer::<f32>(&q, &request) } else { answer::<f64>(&q, &request) }?;
        line.clear();
    }
    Ok(())
}

fn run_scipys_tests(selector: &str) {
    let mut python = Command::new(find("venv/bin/python").unwrap());
    python.args(["-B", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scipy_backend.py")]);
    python.arg(std::env::current_exe().unwrap()).env("MATHMUX_DEVICE", selector);
    python.env("PYTHONPATH", find("python").unwrap());
    let output = python.current_dir(mathmux_support::folder()).output().unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&[output.stderr, output.stdout].concat())
    );
}

fn main() {
    if std::env::args().any(|argument| argument == "--serve") {
        return serve().unwrap();
    }
    let test = |selector: &'static str| {
        Test::new(format!("{selector}::scipy_fft"), move || run_scipys_tests(selector))
            .needs("SciPy and pytest", || find("python/scipy").is_some())
            .needs(selector, move || Queue::open(selector).is_ok())
    };
    mathmux_support::main(
        vec![test("native"), test("mkl"), test("cuda").optional(true)],
        Vec::new(),
    )
}
