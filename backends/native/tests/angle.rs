//! The vectorized sine, cosine and arctangent against the system's.

#[path = "../src/elementwise/angle.rs"]
mod angle;

use angle::{is_huge, phase, sin_cos};
use mathmux_streams::math::Precision;
use std::f64::consts::FRAC_PI_2;

/// The system's `f64` functions are the reference, and may themselves be off by an ε.
fn each_part_is_accurate<R: Precision>() {
    let assert_near = |got: R, want: f64, at: f64| {
        let bound = 2.0 * R::epsilon().into() * want.abs();
        assert!((got.into() - want).abs() <= bound, "{got:e} is not {want:e} at {at:e}");
    };
    for step in -200_000..200_000 {
        let step = f64::from(step);
        let far = 1.000_17_f64.powf(step);
        for angle in [step / 20_000.0, step * FRAC_PI_2, far, -far].map(R::nearest) {
            let (at, (sin, cos)) = (angle.into(), sin_cos(angle));
            if !is_huge(angle) {
                assert_near(sin, at.sin(), at);
                assert_near(cos, at.cos(), at);
            }
            for x in [1.3, -1.3] {
                assert_near(phase(R::nearest(x), angle), at.atan2(R::nearest(x).into()), at);
            }
        }
    }
}

#[test]
fn the_functions_agree_with_the_systems() {
    each_part_is_accurate::<f32>();
    each_part_is_accurate::<f64>();
}
