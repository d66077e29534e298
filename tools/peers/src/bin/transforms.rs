//! Everyday transforms beside PyTorch on a GPU, or beside SciPy on one thread of a CPU: `transforms SELECTOR [CALL...]`.

use mathmux::fft::{self, Mode, Norm, Type};
use mathmux::{Complex, DeviceKind, Matrix, Queue, Real, elementwise as ew, rng};
use mathmux_peers::{Outcome, Peer};

/// Each call, with the rows of a column. Zero stands for one column of all elements.
const CASES: [(&str, &[usize]); 9] = [
    ("fft", &[16, 1000, 1009, 4096, 0]),
    ("rows", &[1024]),
    ("rfft", &[16, 1000, 4096, 0]),
    ("irfft", &[1000, 4096]),
    ("fft2", &[1024]),
    ("rfft2", &[1024]),
    ("irfft2", &[1024]),
    ("dct", &[8, 1024]),
    ("convolve", &[1000, 0]),
];

const TAPS: usize = 201;

fn measure<R: Real + rng::Bound>(q: &Queue, peer: &mut Peer, call: &str, rows: usize) -> Outcome {
    let len = if q.device().kind == DeviceKind::Gpu { 1 << 25 } else { 1 << 20 };
    let (rows, cols) = if rows == 0 { (len, 1) } else { (rows, len / rows) };
    let (mut x, mut z) =
        (Matrix::<R>::zeros(q, rows, cols)?, Matrix::<Complex<R>>::zeros(q, rows, cols)?);
    rng::fill(q, &mut rng::Philox4x32::new(1), &rng::Uniform::new(R::zero(), R::one())?, &mut x)?;
    ew::cast(q, &x, &mut z)?;
    let (mut y, mut spectra) = (x.try_clone()?, z.try_clone()?);
    let mut half = Matrix::from_view(q, z.block(..=rows / 2, ..)?)?;
    let mut ours = || -> Outcome {
        Ok(match call {
            "fft" => fft::fft(q, &z, &mut spectra),
            "rows" => fft::fft(q, z.t(), spectra.t_mut()),
            "rfft" => fft::rfft(q, &x, &mut half),
            "irfft" => fft::irfft(q, &half, &mut y),
            "fft2" => fft::fft2(q, &z, &mut spectra),
            "rfft2" => fft::rfft2(q, &x, &mut half),
            "irfft2" => fft::irfft2(q, &half, &mut y),
            "dct" => fft::dct(q, Type::II, Norm::Backward, &x, &mut y),
            _ => fft::convolve(q, Mode::Same, &x, x.block(..TAPS, ..1)?, &mut y),
        }?)
    };
    let case = format!("{call} {} {rows} {cols}", R::TYPE);
    let [time, theirs] = peer.race(q, &case, &mut ours)?;
    println!("| {case} | {:.3} | {:.3} | {:.2} |", time * 1e3, theirs * 1e3, theirs / time);
    Ok(())
}

fn main() -> Outcome {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (selector, calls) =
        arguments.split_first().ok_or("usage: transforms SELECTOR [CALL...]")?;
    let q = Queue::open(selector)?;
    q.set_threads(1)?;
    let mut peer = Peer::start(include_str!("transforms.py"), q.device().kind)?;
    println!("{}\n\n| case | ms | the peer's ms | speed |\n|---|---|---|---|", q.device());
    for (call, heights) in CASES
        .into_iter()
        .filter(|(call, _)| calls.is_empty() || calls.iter().any(|chosen| chosen == call))
    {
        for &rows in heights {
            measure::<f32>(&q, &mut peer, call, rows)?;
            measure::<f64>(&q, &mut peer, call, rows)?;
        }
    }
    Ok(())
}
