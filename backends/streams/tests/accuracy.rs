//! The functions behind the random streams, against 256-bit arithmetic.

use astro_float_num::{BigFloat, Consts, RoundingMode};
use mathmux_streams::math::{self, Precision};
use mathmux_streams::{Philox, Word};

const DIGITS: usize = 256;
const NEAREST: RoundingMode = RoundingMode::ToEven;

/// In two halves, because the conversion of a subnormal number is not exact.
fn big(value: impl Into<f64>) -> BigFloat {
    let value: f64 = value.into();
    let factor = if value.abs() < 1.0 { 2_f64.powi(100) } else { 1.0 };
    BigFloat::from_f64(value * factor, DIGITS).div(
        &BigFloat::from_f64(factor, DIGITS),
        DIGITS,
        NEAREST,
    )
}

fn times(a: &BigFloat, b: &BigFloat) -> BigFloat {
    a.mul(b, DIGITS, NEAREST)
}

fn over(a: &BigFloat, b: &BigFloat) -> BigFloat {
    a.div(b, DIGITS, NEAREST)
}

fn minus(a: &BigFloat, b: &BigFloat) -> BigFloat {
    a.sub(b, DIGITS, NEAREST)
}

/// Asserts that an error is at most `units·ε·scale`.
fn assert_within<R: Precision>(
    what: impl std::fmt::Debug,
    error: BigFloat,
    units: f64,
    scale: &BigFloat,
) {
    let seen = over(&error, &times(scale, &big(R::epsilon()))).abs();
    assert!(seen <= big(units), "{what:?} is off by {seen} ε in {}", R::TYPE);
}

/// Fractions of 2⁶⁴ at every distance from 0, ½ and 1, with the extreme ones.
fn fractions() -> Vec<u64> {
    let mut philox = Philox::new(1);
    let random = |at: u32| {
        u64::join(&[philox.next_word(), philox.next_word()]) >> (at % 64).min(at % 3 * 32)
    };
    let edges = (0..64).flat_map(|bit| [1 << bit, (1 << bit) - 1]);
    let near_zero = (0..1500).map(random).chain(edges);
    near_zero.flat_map(|near| [near, !near, near ^ 1 << 63]).collect()
}

/// `(word + ½) / 2^bits`, for the leading bits of a fraction.
fn midpoint<R: Precision>(fraction: u64) -> BigFloat {
    let bits = 8 * size_of::<R>() as i32;
    let word = BigFloat::from_u64(fraction >> (64 - bits), DIGITS);
    over(&minus(&word, &big(-0.5)), &big(2_f64.powi(bits)))
}

fn check_log<R: Precision>(constants: &mut Consts) {
    let range = -R::min_positive_value().ln().into();
    for fraction in fractions() {
        let x = R::nearest(((fraction as f64 / 2_f64.powi(63) - 1.0) * (range - 0.001)).exp());
        let want = big(x).ln(DIGITS, NEAREST, constants);
        match want.is_zero() {
            true => assert!(math::log(x).is_zero()),
            false => assert_within::<R>(("log", x), minus(&big(math::log(x)), &want), 3.0, &want),
        }
    }
}

fn check_exp<R: Precision>(constants: &mut Consts) {
    let (lowest, highest) = (R::EXP_FLOOR.into() - 5.0, R::max_value().ln().into() - 0.001);
    for fraction in fractions() {
        let centred = fraction as f64 / 2_f64.powi(63) - 1.0;
        let x = R::nearest(if centred < 0.0 { -centred * lowest } else { centred * highest });
        let want = big(x).exp(DIGITS, NEAREST, constants);
        let scale = want.max(&big(R::min_positive_value()));
        assert_within::<R>(("exp", x), minus(&big(math::exp(x)), &want), 1.0, &scale);
    }
    assert!(math::exp(R::min_value()).is_zero());
}

fn check_exponential<R: Precision>(constants: &mut Consts) {
    for fraction in fractions() {
        let want = minus(&big(1.0), &midpoint::<R>(fraction)).ln(DIGITS, NEAREST, constants).neg();
        let value: R = math::exponential(Word::leading(fraction));
        assert_within::<R>(("exponential", fraction), minus(&big(value), &want), 3.0, &want);
    }
}

fn check_normal<R: Precision>(constants: &mut Consts) {
    let root = times(&constants.pi(DIGITS, NEAREST), &big(2.0)).sqrt(DIGITS, NEAREST);
    for fraction in fractions() {
        let z = big(math::normal::<R>(Word::leading(fraction)));
        let square = times(&z, &z);
        let density = over(&times(&square, &big(-0.5)).exp(DIGITS, NEAREST, constants), &root);
        // Φ(z) = ½ + φ(z)·(z + z³/3 + z⁵/(3·5) + …)
        let (mut term, mut sum) = (z.clone(), z.clone());
        for odd in (3..500).step_by(2) {
            term = over(&times(&term, &square), &BigFloat::from_u32(odd, DIGITS));
            sum = sum.add(&term, DIGITS, NEAREST);
        }
        let excess = minus(&times(&density, &sum), &minus(&midpoint::<R>(fraction), &big(0.5)));
        assert_within::<R>(
            ("normal", fraction),
            over(&excess, &density),
            3.0,
            &z.abs().max(&big(1.0)),
        );
    }
}

macro_rules! both_precisions {
    ($($test:ident: $check:ident;)*) => {$(
        #[test]
        fn $test() {
            let constants = &mut Consts::new().unwrap();
            $check::<f32>(constants);
            $check::<f64>(constants);
        }
    )*};
}

both_precisions! {
    log: check_log;
    exp: check_exp;
    exponential_quantile: check_exponential;
    normal_quantile: check_normal;
}

#[test]
fn the_tails_reach_as_far_as_documented() {
    let close =
        |value: f64, documented: f64| assert!((value - documented).abs() < 0.005, "{value}");
    close(math::normal::<f32>(u32::MAX).into(), 6.34);
    close(math::normal::<f64>(0), -9.16);
    close(math::exponential::<f32>(u32::MAX).into(), 22.87);
    close(math::exponential::<f64>(u64::MAX), 45.05);
}
