//! The polynomials behind the random streams, lowest power first.
//!
//! Each is the Chebyshev interpolant of its function on the stated interval, computed in 60 digits
//! and rounded. With `x` in (−1, 1) and `w = −log₂(1 − x²)`, the normal ones give
//! `√2·erfinv(x) / x`, a form due to Giles (2010).

/// The polynomials of one precision.
pub trait Coefficients: Sized + 'static {
    /// For `m` in [√½, √2]. In `f32`: `log₂(m) / f` in `f = m − 1`. In `f64`: `log₂(m) / s` in
    /// `s²`, where `s = (m − 1) / (m + 1)`.
    const LOG2: &'static [Self];
    /// In `w − CENTRAL_SHIFT`, for `w` up to 8.01 (`f32`) or 9.01 (`f64`).
    const CENTRAL: &'static [Self];
    /// The origin of [`CENTRAL`](Self::CENTRAL).
    const CENTRAL_SHIFT: Self;
    /// The `w − CENTRAL_SHIFT` from which [`TAIL`](Self::TAIL) serves.
    const TAIL_START: Self;
    /// In `√w − TAIL_SHIFT`, for `√w` in [2.82, 5.57] (`f32`) or [2.99, 7.94] (`f64`).
    const TAIL: &'static [Self];
    /// The origin of [`TAIL`](Self::TAIL).
    const TAIL_SHIFT: Self;
    /// `(eʳ − 1 − r) / r²`, for `|r|` up to `ln √2`.
    const EXP: &'static [Self];
    /// An argument at which `exp` has underflowed to zero.
    const EXP_FLOOR: Self;
    /// What is left of `ln 2` after the nearest number of this type.
    const LN_2_REST: Self;
}

#[allow(clippy::approx_constant, reason = "a fitted value, not the constant")]
impl Coefficients for f32 {
    const LOG2: &'static [f32] = &[
        1.442695,
        -7.2135293e-1,
        4.809167e-1,
        -3.6022517e-1,
        2.8728887e-1,
        -2.4927182e-1,
        2.3265257e-1,
        -1.4275974e-1,
    ];
    const CENTRAL: &'static [f32] = &[
        2.2179198,
        2.3928216e-1,
        -3.4693119e-3,
        -4.8027598e-4,
        6.797771e-5,
        -2.2191919e-6,
        -4.063703e-7,
        5.153512e-8,
        4.7652693e-10,
        -3.7034367e-10,
    ];
    const CENTRAL_SHIFT: f32 = 4.0;
    const TAIL_START: f32 = 4.0;
    const TAIL: &'static [f32] = &[
        4.475362,
        1.1845369,
        4.4676913e-3,
        -2.490246e-3,
        1.2833403e-3,
        -7.201661e-4,
        3.73036e-4,
        -1.3328197e-4,
        7.745403e-6,
        1.5277683e-5,
        -4.339818e-6,
    ];
    const TAIL_SHIFT: f32 = 4.0;
    const EXP: &'static [f32] = &[0.5, 1.6666576e-1, 4.1666556e-2, 8.363233e-3, 1.3926251e-3];
    const EXP_FLOOR: f32 = -105.0;
    const LN_2_REST: f32 = -1.9046543e-9;
}

impl Coefficients for f64 {
    const LOG2: &'static [f64] = &[
        2.8853900817779268,
        9.617966939259898e-1,
        5.770780163455203e-1,
        4.121985858409005e-1,
        3.2059853491395984e-1,
        2.62334352504183e-1,
        2.209130842311768e-1,
        2.136589569431927e-1,
    ];
    const CENTRAL: &'static [f64] = &[
        2.217919810404922,
        2.392821561114985e-1,
        -3.4691469974183617e-3,
        -4.802652402072226e-4,
        6.789359971388449e-5,
        -2.2240962023800827e-6,
        -3.9094849342042404e-7,
        5.2326834398448086e-8,
        -7.443712872629418e-10,
        -4.1957084550633547e-10,
        4.05970723924777e-11,
        6.653743537728271e-13,
        -4.3430217274616726e-13,
        2.8369273499664846e-14,
        1.862122888819506e-15,
        -4.1963849003489953e-16,
        1.537463252860997e-17,
        2.85901781070217e-18,
        -3.6225320940541493e-19,
        -1.5123094259984487e-21,
        3.2095870086208997e-21,
        -1.5434517293726856e-22,
        -1.2254113267509743e-23,
        1.0068361525421557e-24,
    ];
    const CENTRAL_SHIFT: f64 = 4.0;
    const TAIL_START: f64 = 5.0;
    const TAIL: &'static [f64] = &[
        6.257350426047948,
        1.1895100019876068,
        2.2620459506961745e-4,
        -3.1495870973478874e-4,
        9.017148197367595e-5,
        -2.0471547083032533e-5,
        4.406101963048325e-6,
        -1.0750238107381272e-6,
        3.635520267205106e-7,
        -1.6093362551295846e-7,
        7.334299327141601e-8,
        -2.951016010561144e-8,
        9.609790459825676e-9,
        -2.221658373793043e-9,
        1.7673438290776421e-10,
        1.3276100865418016e-10,
        -7.945381740008424e-11,
        2.4086967661881105e-11,
        -3.939976242315242e-12,
        -2.745784508838684e-13,
        4.742566369519781e-13,
        -1.6089212857086032e-13,
        9.487937395585684e-15,
        7.749865291050057e-15,
        -6.573062934581636e-16,
        -3.53981803086498e-16,
        -9.581744381975813e-17,
        4.980069220951811e-17,
        5.688099638014891e-18,
        -3.0164186787368115e-18,
        -6.396011856643387e-20,
        6.019780533139022e-20,
    ];
    const TAIL_SHIFT: f64 = 5.5;
    const EXP: &'static [f64] = &[
        5.000000000000001e-1,
        1.6666666666666669e-1,
        4.1666666666623824e-2,
        8.333333333330039e-3,
        1.3888888917367081e-3,
        1.9841269863171557e-4,
        2.4801521057868204e-5,
        2.7557268276905696e-6,
        2.7620201591031547e-7,
        2.5100472505694996e-8,
    ];
    const EXP_FLOOR: f64 = -746.0;
    const LN_2_REST: f64 = 2.3190468138462996e-17;
}
