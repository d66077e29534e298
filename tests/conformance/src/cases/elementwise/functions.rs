//! The vector functions against the system's C library, and integer arithmetic against 128 bits.

use super::*;
use mathmux::Ordered;

unsafe extern "C" {
    safe fn asinh(x: f64) -> f64;
    safe fn acosh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
    safe fn erf(x: f64) -> f64;
    safe fn erfc(x: f64) -> f64;
    safe fn lgamma(x: f64) -> f64;
    safe fn csin(z: c64) -> c64;
    safe fn ccos(z: c64) -> c64;
    safe fn ctan(z: c64) -> c64;
    safe fn casin(z: c64) -> c64;
    safe fn cacos(z: c64) -> c64;
    safe fn catan(z: c64) -> c64;
    safe fn csinh(z: c64) -> c64;
    safe fn ccosh(z: c64) -> c64;
    safe fn ctanh(z: c64) -> c64;
    safe fn casinh(z: c64) -> c64;
    safe fn cacosh(z: c64) -> c64;
    safe fn catanh(z: c64) -> c64;
}

/// A function of up to two vectors, its value, and its documented error in ε.
type Entry<T, V> = (
    &'static str,
    fn(&Queue, &Vector<T>, &Vector<T>, &mut Vector<T>) -> mathmux::Result<()>,
    fn(V, V) -> V,
    f64,
);

macro_rules! entries {
    ($x:ident, $y:ident; $($name:ident($($argument:ident),+) $error:literal => $value:expr;)*) => {
        [$((
            stringify!($name),
            (|q, $x, $y, z| { let _ = $y; ew::$name(q, $($argument,)+ z) }) as fn(&Queue, &Vector<T>, &Vector<T>, &mut Vector<T>) -> _,
            (|$x, $y| { let _ = $y; $value }) as fn(V, V) -> V,
            f64::from($error),
        )),*]
    };
}

fn apply<T: Number, V>(q: &Queue, entry: &Entry<T, V>, pairs: &[(T, T)]) -> Outcome<Vec<T>> {
    let [x, y] =
        [0, 1].map(|side| Vector::from_fn(q, pairs.len(), |i| [pairs[i].0, pairs[i].1][side]));
    let mut z = Vector::zeros(q, pairs.len())?;
    entry.1(q, &x?, &y?, &mut z)?;
    Ok(z.to_vec()?)
}

fn smallest_normal<T: Number>() -> f64 {
    if T::EPSILON > 1e-10 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE }
}

/// By Newton's method on the function that keeps its digits there.
fn erfinv(x: f64) -> f64 {
    if x.abs() >= 1.0 || x == 0.0 || x.is_nan() {
        return if x.abs() > 1.0 { f64::NAN } else { x / (1.0 - x.abs()) };
    }
    let step = |w: f64, _| {
        let excess = if x.abs() < 0.5 { erf(w) - x.abs() } else { 1.0 - x.abs() - erfc(w) };
        w - excess * (w * w).exp() * PI.sqrt() / 2.0
    };
    (0..60).fold(0.0, step).copysign(x)
}

/// Python's `%`.
fn remainder(x: f64, y: f64) -> f64 {
    match x % y {
        0.0 => 0_f64.copysign(y),
        rest if (rest < 0.0) != (y < 0.0) => rest + y,
        rest => rest,
    }
}

/// Special values, every exponent, both sides of 1, and a fine grid of ordinary numbers.
fn arguments_of_all_sizes() -> Vec<f64> {
    let special = [
        0.0,
        1.0,
        0.5,
        1.5,
        2.0,
        2.5,
        3.0,
        10.0,
        1000.0,
        88.7,
        709.7,
        1e-40,
        5e-324,
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
    ];
    let exponents = (-1074..1024).map(|n| 1.37 * 2_f64.powf(n.into()));
    let near_one = (1..54).flat_map(|n| [1.0 - 0.5_f64.powi(n), 1.0 + 0.5_f64.powi(n)]);
    let grid = (1..3000).flat_map(|n| [f64::from(n) / 3001.0, f64::from(n) / 97.0]);
    special.into_iter().chain(exponents).chain(near_one).chain(grid).flat_map(|x| [x, -x]).collect()
}

pub fn real_functions<T: Number + Real>(t: &mut Trial<'_>) -> Outcome {
    type V = f64;
    let entries: &[Entry<T, V>] = &entries! { x, y;
        negative(x) 0 => -x;
        square(x) 0 => x * x;
        sign(x) 0 => if x == 0.0 { 0.0 } else { x.signum() };
        copysign(x, y) 0 => x.copysign(y);
        floor(x) 0 => x.floor();
        ceil(x) 0 => x.ceil();
        trunc(x) 0 => x.trunc();
        round(x) 0 => x.round_ties_even();
        fmod(x, y) 0 => x % y;
        remainder(x, y) 0 => remainder(x, y);
        equal(x, y) 0 => (x == y).into();
        not_equal(x, y) 0 => (x != y).into();
        less(x, y) 0 => (x < y).into();
        less_equal(x, y) 0 => (x <= y).into();
        greater(x, y) 0 => (x > y).into();
        greater_equal(x, y) 0 => (x >= y).into();
        is_finite(x) 0 => x.is_finite().into();
        is_nan(x) 0 => x.is_nan().into();
        cbrt(x) 8 => x.cbrt();
        hypot(x, y) 8 => x.hypot(y);
        pow(x, y) 16 => x.powf(y);
        expm1(x) 8 => x.exp_m1();
        log1p(x) 8 => x.ln_1p();
        log2(x) 8 => x.log2();
        log10(x) 8 => x.log10();
        sin(x) 8 => x.sin();
        cos(x) 8 => x.cos();
        tan(x) 8 => x.tan();
        asin(x) 8 => x.asin();
        acos(x) 8 => x.acos();
        atan(x) 8 => x.atan();
        atan2(x, y) 8 => x.atan2(y);
        sinh(x) 8 => x.sinh();
        cosh(x) 8 => x.cosh();
        tanh(x) 8 => x.tanh();
        asinh(x) 8 => asinh(x);
        acosh(x) 8 => acosh(x);
        atanh(x) 8 => atanh(x);
        erf(x) 16 => erf(x);
        erfc(x) 16 => erfc(x);
        erfinv(x) 8 => erfinv(x);
        lgamma(x) 16 => lgamma(x);
    };
    let all: Vec<T> = arguments_of_all_sizes().into_iter().map(T::nearest).collect();
    let shuffled = all.iter().enumerate().map(|(at, &x)| (x, all[at * 7919 % all.len()]));
    let pairs: Vec<(T, T)> =
        cross(all[..32].to_vec(), all[..32].to_vec()).into_iter().chain(shuffled).collect();
    for entry @ &(name, _, value, error) in entries {
        for (got, &(x, y)) in apply(t.q, entry, &pairs)?.into_iter().zip(&pairs) {
            let (got, want): (f64, f64) =
                (got.into(), T::nearest(value(x.into(), y.into())).into());
            let size = want.abs().max(if name == "lgamma" { 1.0 } else { smallest_normal::<T>() });
            let has_sign_of_zero =
                got != 0.0 || want != 0.0 || name == "lgamma" || got.to_bits() == want.to_bits();
            let is_right =
                agree(got.into(), want.into(), error * T::EPSILON * size) && has_sign_of_zero;
            require!(is_right, "{name} of {x:e} and {y:e} is {got:e}, not {want:e}");
        }
    }
    let (x, y, mut z) = (
        values::<T, 5>([7.0, -7.0, 1.0, -1.0, 0.0]),
        values::<T, 5>([2.0, 2.0, 0.1, 0.0, -3.0]),
        [T::zero(); 5],
    );
    ew::floor_divide(t.q, &x, &y, &mut z)?;
    require!(z == values([3.0, -4.0, 9.0, f64::NEG_INFINITY, 0.0]), "the quotients are {z:?}");
    ew::clip(t.q, &x, &[T::zero()], &y, &mut z)?;
    require!(z == values([2.0, 0.0, 0.1, 0.0, -3.0]), "the clipped values are {z:?}");
    Ok(())
}

pub fn complex_functions<T: Field>(t: &mut Trial<'_>) -> Outcome {
    type V = c64;
    let entries: &[Entry<T, V>] = &entries! { x, y;
        negative(x) 0 => -x;
        equal(x, y) 0 => f64::from(x == y).into();
        sign(x) 16 => if x == ZERO { x } else { x.unscale(x.norm()) };
        sin(x) 16 => csin(x);
        cos(x) 16 => ccos(x);
        tan(x) 16 => ctan(x);
        asin(x) 16 => casin(x);
        acos(x) 16 => cacos(x);
        atan(x) 16 => catan(x);
        sinh(x) 16 => csinh(x);
        cosh(x) 16 => ccosh(x);
        tanh(x) 16 => ctanh(x);
        asinh(x) 16 => casinh(x);
        acosh(x) 16 => cacosh(x);
        atanh(x) 16 => catanh(x);
        pow(x, y) 16 => if y == ZERO { ONE } else if x == ZERO && y.re > 0.0 { ZERO } else { (y * x.ln()).exp() };
    };
    // Both zeros put a point on each side of each cut.
    let sizes = [
        0.0,
        1e-30,
        1e-9,
        0.003,
        0.3,
        0.7,
        0.999,
        1.0,
        1.001,
        PI / 2.0,
        2.0,
        PI,
        7.0,
        19.0,
        50.0,
        1e4,
        1e9,
        1e30,
    ];
    let parts: Vec<f64> = sizes.into_iter().flat_map(|size| [size, -size]).collect();
    let all: Vec<T> = cross(parts.clone(), parts)
        .into_iter()
        .map(|(re, im)| T::narrow(c64::new(re, im)))
        .collect();
    let pairs: Vec<_> =
        all.iter().enumerate().map(|(at, &x)| (x, all[at * 7919 % all.len()])).collect();
    for entry @ &(name, _, value, error) in entries {
        for (got, &(x, y)) in apply(t.q, entry, &pairs)?.into_iter().zip(&pairs) {
            let (want, exponent) = (
                T::narrow(value(x.widen(), y.widen())).widen(),
                (x.widen().ln() * y.widen()).norm(),
            );
            let growth = if name == "pow" && x.widen() != ZERO {
                1.0 + y.widen().norm() + exponent
            } else {
                1.0
            };
            let bound = error * T::EPSILON * growth;
            let is_right = match want.is_finite() {
                true => {
                    bound > 0.1
                        || agree(got.widen(), want, bound * want.norm().max(smallest_normal::<T>()))
                }
                false => bound > 0.1 || !got.widen().is_finite(),
            };
            require!(is_right, "{name} of {x:e} and {y:e} is {got:e}, not {want:e}");
        }
    }
    let (x, mut parts) =
        ([c64::new(-3.0, 0.0), c64::new(0.0, -2.0)].map(T::narrow), [[T::Real::default(); 2]; 3]);
    ew::real(t.q, &x, &mut parts[0])?;
    ew::imag(t.q, &x, &mut parts[1])?;
    ew::arg(t.q, &x, &mut parts[2])?;
    require!(
        parts == [[-3.0, 0.0], [0.0, -2.0], [PI, -PI / 2.0]].map(values),
        "the parts and angles are {parts:?}"
    );
    Ok(())
}

pub fn integer_functions<T: Number + Ordered + Into<i128> + TryFrom<i128>>(
    t: &mut Trial<'_>,
) -> Outcome {
    type V = i128;
    fn down(x: i128, y: i128) -> i128 {
        if y == 0 { 0 } else { (x * y.signum()).div_euclid(y.abs()) }
    }
    let entries: &[Entry<T, V>] = &entries! { x, y;
        add(x, y) 0 => x + y;
        sub(x, y) 0 => x - y;
        mul(x, y) 0 => x.wrapping_mul(y);
        div(x, y) 0 => x.checked_div(y).unwrap_or(0);
        fmod(x, y) 0 => x.checked_rem(y).unwrap_or(0);
        floor_divide(x, y) 0 => down(x, y);
        remainder(x, y) 0 => if y == 0 { 0 } else { x - y * down(x, y) };
        mul_add(x, y, x) 0 => x.wrapping_mul(y).wrapping_add(x);
        negative(x) 0 => -x;
        abs(x) 0 => x.abs();
        sign(x) 0 => x.signum();
        min(x, y) 0 => x.min(y);
        max(x, y) 0 => x.max(y);
        less(x, y) 0 => (x < y).into();
        equal(x, y) 0 => (x == y).into();
        select(x, y, x) 0 => if x > 0 { y } else { x };
        pow(x, y) 0 => match y {
            0.. => (0..64).rev().fold(1_i128, |power, bit| power.wrapping_mul(power).wrapping_mul(if y >> bit & 1 == 1 { x } else { 1 })),
            _ if x.abs() == 1 => x.pow((y & 1) as u32),
            _ => 0,
        };
    };
    let span = 1_i128 << (8 * size_of::<T>());
    let near = [0, span / 2, -span / 2, span, span / 7].into_iter().flat_map(|at| at - 3..=at + 3);
    let all: Vec<T> = near.filter_map(|value| T::try_from(value).ok()).collect();
    let pairs = cross(all.clone(), all);
    for entry @ &(name, _, value, _) in entries {
        for (got, &(x, y)) in apply(t.q, entry, &pairs)?.into_iter().zip(&pairs) {
            let want = value(x.into(), y.into());
            require!(
                want.wrapping_sub(got.into()) % span == 0,
                "{name} of {x} and {y} is {got}, not {want}"
            );
        }
    }
    Ok(())
}
