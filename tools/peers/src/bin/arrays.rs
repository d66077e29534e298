//! Expressions, order and indices beside PyTorch on a GPU, or beside NumPy on one thread of a CPU:
//! `arrays SELECTOR [CALL...]`.

use mathmux::elementwise::{self as ew, Expression};
use mathmux::{DeviceKind, Matrix, Queue, Real, rng};
use mathmux_peers::{Outcome, Peer, race};

/// Each call, with the rows of a column. Zero stands for one column of all elements.
const CASES: [(&str, usize); 19] = [
    ("expression", 0),
    ("fused_sum", 0),
    ("product", 1000),
    ("sin", 0),
    ("tanh", 0),
    ("sort", 0),
    ("sort", 1000),
    ("argsort", 0),
    ("top_10", 0),
    ("top_10", 10_000),
    ("top_500", 10_000),
    ("argmin", 32),
    ("cumsum", 0),
    ("cumsum", 1000),
    ("take", 0),
    ("take_columns", 64),
    ("add_at", 0),
    ("searchsorted", 0),
    ("variance", 1000),
];

fn measure<T: Real + rng::Bound>(q: &Queue, peer: &mut Peer, call: &str, rows: usize) -> Outcome {
    let len = if q.device().kind == DeviceKind::Gpu { 1 << 26 } else { 1 << 22 };
    let [rows, cols] = match call {
        "product" => [rows, 1],
        _ if rows == 0 => [len, 1],
        _ => [rows, len / rows],
    };
    let (mut engine, number) = (rng::Philox4x32::new(1), |value| [T::nearest(value)]);
    let mut random = || -> Outcome<Matrix<T>> {
        let mut a = Matrix::zeros(q, rows, cols)?;
        Ok(rng::fill(q, &mut engine, &rng::Uniform::new(T::one(), T::nearest(2.0))?, &mut a)
            .map(|()| a)?)
    };
    let (x, mut y, w, mut z) = (random()?, random()?, random()?, random()?);
    let (mut places, mut picks) =
        (Matrix::<i64>::zeros(q, rows, cols)?, Matrix::<i64>::zeros(q, rows.max(cols), 1)?);
    let range = if call == "add_at" { 1000 } else { picks.rows() as i64 };
    rng::fill(q, &mut engine, &rng::Uniform::new(0, range)?, &mut picks)?;
    if call == "searchsorted" {
        ew::sort(q, ew::InPlace, &mut y)?;
    }
    let (a, b, few) =
        (number(2.0), number(0.5), call.strip_prefix("top_").map_or(Ok(1), str::parse::<usize>)?);
    let mut ours = || -> Outcome {
        match call {
            "expression" => {
                ew::eval(q, (&x * &a + &y) * (&x - &w) / (&y + &b) + &w * &w - &x * &b, &mut z)?
            }
            "fused_sum" => _ = ew::sum(q, (&x - &y).square())?,
            "product" => (0..1000).try_for_each(|_| ew::mul(q, &x, &y, &mut z))?,
            "sin" => ew::sin(q, &x, &mut z)?,
            "tanh" => ew::tanh(q, &x, &mut z)?,
            "sort" => ew::sort(q, &x, &mut z)?,
            "argsort" => ew::argsort(q, &x, &mut places)?,
            "argmin" => ew::argmin_into(q, &x, picks.t_mut())?,
            "cumsum" => ew::cumsum(q, &x, &mut z)?,
            "take" => drop(ew::take(q, &x, &picks, &mut z)?),
            "take_columns" => drop(ew::take(q, x.t(), &picks, z.t_mut())?),
            "add_at" => drop(ew::add_at(q, &picks, &x, z.block_mut(..1000, ..)?)?),
            "searchsorted" => ew::searchsorted(q, &y, &x, &mut places)?,
            "variance" => ew::variance_into(q, &x, z.block_mut(..1, ..)?)?,
            _ => ew::top_k(q, &x, z.block_mut(..few, ..)?, places.block_mut(..few, ..)?)?,
        }
        Ok(())
    };
    let case = format!("{call} {} {rows} {cols}", T::TYPE);
    let [time, theirs] = peer.race(q, &case, &mut ours)?;
    println!("| {case} | {:.3} | {:.3} | {:.2} |", time * 1e3, theirs * 1e3, theirs / time);
    if call == "expression" {
        let mut copy = w.try_clone()?;
        let [time, plain] = race(
            9,
            [&mut || ours().and(Ok(q.sync()?)), &mut || {
                Ok(mathmux::copy(q, &x, &mut copy).and(q.sync())?)
            }],
        )?;
        // The expression moves four operands, and the copy two.
        println!("| its share of a copy's bandwidth | | | {:.2} |", 2.0 * plain / time);
    }
    Ok(())
}

fn main() -> Outcome {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (selector, calls) = arguments.split_first().ok_or("usage: arrays SELECTOR [CALL...]")?;
    let q = Queue::open(selector)?;
    q.set_threads(1)?;
    let mut peer = Peer::start(include_str!("arrays.py"), q.device().kind)?;
    println!("{}\n\n| case | ms | the peer's ms | speed |\n|---|---|---|---|", q.device());
    for (call, rows) in CASES
        .into_iter()
        .filter(|(call, _)| calls.is_empty() || calls.iter().any(|chosen| chosen == call))
    {
        measure::<f32>(&q, &mut peer, call, rows)?;
        measure::<f64>(&q, &mut peer, call, rows)?;
    }
    Ok(())
}
