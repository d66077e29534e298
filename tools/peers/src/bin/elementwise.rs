//! Each element-wise function's bytes a second, as a share of a plain copy's in the same run:
//! `elementwise [SELECTOR]`.

use mathmux::elementwise::{self as ew, InPlace};
use mathmux::{DeviceKind, MatMut, MatRef, Queue, Scalar, Vector, c32, c64, copy, f16, rng};
use mathmux_peers::{Outcome, race};

fn measure<T: Scalar>(q: &Queue) -> Outcome {
    let bytes: usize = if q.device().kind == DeviceKind::Gpu { 1 << 30 } else { 1 << 27 };
    let len = bytes / size_of::<T>();
    let mut random = Vector::<f32>::zeros(q, len)?;
    let mut draw = |seed| -> mathmux::Result<Vector<T>> {
        let mut values = Vector::zeros(q, len)?;
        rng::fill(q, &mut rng::Philox4x32::new(seed), &rng::Uniform::new(0.1, 4.0)?, &mut random)?;
        ew::cast(q, &random, &mut values)?;
        // This gives complex values an imaginary part.
        let turn = T::from_parts(mathmux::Real::nearest(0.8), mathmux::Real::nearest(0.6));
        ew::mul(q, InPlace, &[turn], &mut values).map(|()| values)
    };
    let (x, y, w, mut z, mut spare) = (draw(1)?, draw(2)?, draw(3)?, draw(4)?, draw(5)?);
    let (mut reals, mut wide) = (Vector::<T::Real>::zeros(q, len)?, Vector::<c64>::zeros(q, len)?);
    print!("{}:", T::TYPE);
    // `passes` is the memory that the work has to move, in lengths of `x`.
    let mut time =
        |name: &str, passes: f64, work: &mut dyn FnMut() -> mathmux::Result<()>| -> Outcome {
            let mut plain = || Ok(copy(q, &x, &mut spare).and(q.sync())?);
            let [ours, copy] = race(9, [&mut || Ok(work().and(q.sync())?), &mut plain])?;
            print!(" {name} {:.0}%", 100.0 * (passes / ours) / (2.0 / copy));
            Ok(())
        };
    time("add", 3.0, &mut || ew::add(q, &x, &y, &mut z))?;
    time("mul", 3.0, &mut || ew::mul(q, &x, &y, &mut z))?;
    time("div", 3.0, &mut || ew::div(q, &x, &y, &mut z))?;
    time("mul_add", 4.0, &mut || ew::mul_add(q, &x, &y, &w, &mut z))?;
    time("select", 4.0, &mut || ew::select(q, &x, &y, &w, &mut z))?;
    time("in-place", 2.0, &mut || ew::add(q, InPlace, y.slice(..1)?, &mut z))?;
    time("conj", 2.0, &mut || ew::conj(q, &x, &mut z))?;
    time("sqrt", 2.0, &mut || ew::sqrt(q, &x, &mut z))?;
    time("exp", 2.0, &mut || ew::exp(q, &x, &mut z))?;
    time("log", 2.0, &mut || ew::log(q, &x, &mut z))?;
    let share = |size: usize| size as f64 / size_of::<T>() as f64;
    time("abs", 1.0 + share(size_of::<T::Real>()), &mut || ew::abs(q, &x, &mut reals))?;
    time("cast", 1.0 + share(16), &mut || ew::cast(q, &x, &mut wide))?;
    time("sum", 1.0, &mut || ew::sum_into(q, &x, z.slice_mut(..1)?))?;
    time("squares", 1.0, &mut || ew::sum_of_squares_into(q, &x, reals.slice_mut(..1)?))?;
    time("largest", share(size_of::<T::Real>()), &mut || {
        ew::largest_into(q, &reals, &mut Vector::zeros(q, 1)?)
    })?;
    for rows in [2, 3, 4, 6, 10, 16, 24, 32, 50, 100, 200, 512, 8192] {
        let cols = len / rows;
        let a = MatRef::col_major(x.slice(..rows * cols)?, rows, cols)?;
        time(&format!("broadcast/{rows}"), 2.0, &mut || {
            ew::sub(
                q,
                a,
                y.slice(..rows)?,
                MatMut::col_major(z.slice_mut(..rows * cols)?, rows, cols)?,
            )
        })?;
        time(&format!("rows/{rows}"), 1.0, &mut || ew::sum_into(q, a, z.slice_mut(..rows)?))?;
        time(&format!("columns/{rows}"), 1.0 + 1.0 / rows as f64, &mut || {
            ew::sum_into(q, a, z.slice_mut(..cols)?.t_mut())
        })?;
    }
    let n = len.isqrt() / 64 * 64;
    let [a, b] = [&x, &y].map(|all| MatRef::col_major(all.slice(..n * n)?, n, n));
    let (a, b, part) = (a?, b?, (n * n) as f64 / len as f64);
    time("crossed", 3.0 * part, &mut || {
        ew::add(q, a, b.t(), MatMut::col_major(z.slice_mut(..n * n)?, n, n)?)
    })?;
    let (mut words, mut octets, mut halves) = (
        Vector::<i32>::zeros(q, len)?,
        Vector::<u8>::zeros(q, len)?,
        Vector::<f16>::zeros(q, len)?,
    );
    let real = share(size_of::<T::Real>());
    time("to-i32", real + share(4), &mut || ew::cast(q, &reals, &mut words))?;
    time("to-f16", real + share(2), &mut || ew::cast(q, &reals, &mut halves))?;
    time("to-u8", real + share(1), &mut || ew::cast(q, &reals, &mut octets))?;
    time("from-u8", 1.0 + share(1), &mut || ew::cast(q, &octets, &mut z))?;
    time("from-f16", 1.0 + share(2), &mut || ew::cast(q, &halves, &mut z))?;
    let [seconds] = race(9, [&mut || Ok(copy(q, &x, &mut z).and(q.sync())?)])?;
    println!("; the copy moves {:.0} GB/s", 2e-9 * bytes as f64 / seconds);
    Ok(())
}

fn main() -> Outcome {
    let q = Queue::open(&std::env::args().nth(1).unwrap_or("auto".into()))?;
    println!("{}", q.device());
    [measure::<f32>, measure::<f64>, measure::<c32>, measure::<c64>]
        .iter()
        .try_for_each(|one| one(&q))
}
