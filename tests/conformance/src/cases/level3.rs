//! Level 3.

use super::prelude::*;
use crate::stored::Operand;
use mathmux::{Batch, MatRef, Matrix, Queue, Vector};

/// One problem. Each routine heeds the fields that it has.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub m: usize,
    pub n: usize,
    pub k: usize,
    side: Side,
    uplo: Uplo,
    diag: Diag,
    pub alpha: c64,
    pub beta: c64,
}

impl Setting {
    pub fn with_factors(self, alpha: c64, beta: c64) -> Setting {
        Setting { alpha, beta, ..self }
    }

    pub fn sized(self, m: usize, n: usize, k: usize) -> Setting {
        Setting { m, n, k, ..self }
    }
}

const PLAIN: Setting = Setting {
    m: 0,
    n: 0,
    k: 0,
    side: Side::Left,
    uplo: Uplo::Lower,
    diag: Diag::NonUnit,
    alpha: ONE,
    beta: ZERO,
};

/// Each setting with factors of types `A` and `B`. One small size gets every kind of them.
fn with_factors<A: Number, B: Number>(
    t: &mut Trial<'_>,
    settings: impl IntoIterator<Item = Setting>,
) -> Vec<(usize, Setting)> {
    let mut list = Vec::new();
    for (index, s) in settings.into_iter().enumerate() {
        let (work, alphas, betas) = (s.m * s.n * s.k, t.factors::<A>(0), t.factors::<B>(0));
        let kinds = if (10..100).contains(&work) || s.k == 0 {
            0..alphas.len()
        } else {
            index % 2..index % 2 + 1
        };
        list.extend(
            kinds.map(|kind| (work, Setting { alpha: alphas[kind].0, beta: betas[kind].1, ..s })),
        );
    }
    list
}

/// General products, with factors of type `F`.
pub fn general_settings<F: Number>(t: &mut Trial<'_>) -> Vec<(usize, Setting)> {
    let settings = t.products().into_iter().map(|[m, n, k]| Setting { m, n, k, ..PLAIN });
    with_factors::<F, F>(t, settings)
}

/// A square matrix of order `k` on each side of an `m × n` one.
fn sided_settings<T: Field>(t: &mut Trial<'_>, diags: &[Diag]) -> Vec<(usize, Setting)> {
    let all = cross(cross(SIDES, UPLOS), cross(diags.iter().copied(), t.panels()));
    let setting = |((side, uplo), (diag, [m, n])): (_, (_, [usize; 2]))| Setting {
        m,
        n,
        k: if side == Side::Left { m } else { n },
        side,
        uplo,
        diag,
        ..PLAIN
    };
    with_factors::<T, T>(t, all.into_iter().map(setting))
}

/// One triangle of an `n × n` result, from `k` terms.
fn triangle_settings<A: Number, B: Number>(t: &mut Trial<'_>) -> Vec<(usize, Setting)> {
    let all = cross(UPLOS, t.panels().into_iter().chain([[270, 3]]));
    with_factors::<A, B>(
        t,
        all.into_iter().map(|(uplo, [n, k])| Setting { m: n, n, k, uplo, ..PLAIN }),
    )
}

/// Two inputs and an output, with poison in what the factors leave unread.
pub fn operands<T: Number, U: Number>(s: Setting, [a, b, c]: [&Grid; 3]) -> [Operand; 3] {
    let [a, b] = [a, b].map(|grid| input::<T>(&grid.poisoned_if(s.alpha == ZERO)));
    [a, b, output::<U>(&c.poisoned_if(s.beta == ZERO))]
}

fn products<T: Field>(t: &mut Trial<'_>) -> Problems<Setting, 3> {
    let make = |t: &mut Trial<'_>, s: Setting| {
        let (a, b, c) =
            (t.leading::<T>(s.m, s.k), t.random::<T>(s.k, s.n), t.random::<T>(s.m, s.n));
        (
            operands::<T, T>(s, [&a, &b, &c]),
            expect_last::<T, 3>(product(s.alpha, &a, &b, s.beta, &c)),
        )
    };
    Problems { list: general_settings::<T>(t), make }
}

forms! {
    products::<T>; gemm gemm_batch gemm_group;
    |s, [a, b, c]| (T::narrow(s.alpha), m(a), m(b), T::narrow(s.beta), m_mut(c))
}

/// The 256 × 256 identity times a number.
fn diagonal(value: f64) -> Grid {
    Grid::from_fn(256, 256, |i, j| if i == j { value.into() } else { ZERO })
}
/// 1 + 2⁻¹², which TF32 rounds to 1.
const FINE: f64 = 1.000244140625;

pub fn known_products<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (a, b) = (Grid::of(&[[1.0, 2.0], [3.0, 4.0]]), Grid::of(&[[5.0, 6.0], [7.0, 8.0]]));
    let empty = Grid::full(2, 0, ZERO);
    let known = [
        (0.0, [a.clone(), b, a.clone()], Grid::of(&[[19.0, 22.0], [43.0, 50.0]])),
        (2.0, [empty.clone(), empty.t(), a], Grid::of(&[[2.0, 4.0], [6.0, 8.0]])),
        (0.0, [diagonal(FINE), diagonal(1.0), diagonal(0.0)], diagonal(FINE)),
    ];
    for (beta, given, want) in known {
        let (work, want) = (want.values.len(), Expected::exactly(want));
        t.sweep(
            format!("a known product of {work} elements"),
            work,
            operands::<T, T>(Setting { beta: beta.into(), ..PLAIN }, given.each_ref()),
            |q, [a, b, c]| {
                blas::gemm(q, T::one(), a.mat(), b.mat(), T::narrow(beta.into()), c.mat_mut())
            },
            |(), [.., c]| want.check::<T>(c),
        )?;
    }
    Ok(())
}

/// A queue that allows TF32 rounds to its 11 bits on the GPUs that are known to have it. Queues
/// that do not allow it, and devices that are not NVIDIA's, stay exact.
pub fn tf32<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (allowing, device) =
        (Queue::builder().selector(t.selector).tf32(true).open()?, t.q.device());
    let allowed: &[f64] = match device.libraries.iter().any(|library| library.name == "cuBLAS") {
        true if ["A100", "H100", "H200"].iter().any(|name| device.name.contains(name)) => &[1.0],
        true => &[1.0, FINE],
        false => &[FINE],
    };
    for (q, allowed) in [(&allowing, allowed), (t.q, &[FINE])] {
        let fine = Matrix::from_fn(q, 256, 256, |i, j| {
            T::narrow(if i == j { FINE.into() } else { ZERO })
        })?;
        let mut c = Matrix::zeros(q, 256, 256)?;
        blas::gemm(q, T::one(), &fine, &Matrix::identity(q, 256)?, T::zero(), &mut c)?;
        let got = Grid { values: c.to_vec()?.into_iter().map(T::widen).collect(), ..diagonal(0.0) };
        require!(
            allowed.iter().any(|&value| got == diagonal(value)),
            "the product starts with {}, and is not the identity times one of {allowed:?}",
            got.values[0]
        );
    }
    Ok(())
}

/// More problems than one axis of a GPU's grid holds.
pub fn long_batches<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, count, [zero, one, two]) = (t.q, 70_001, values::<T, 3>([0.0, 1.0, 2.0]));
    let (twos, mut c) = (Batch::full(q, count, 1, 1, two)?, Batch::zeros(q, count, 1, 1)?);
    blas::gemm_batch(q, one, &twos, &twos, zero, &mut c)?;
    blas::gemv_batch(q, one, &twos, &twos, one, &mut c)?;
    blas::syrk_batch(q, Uplo::Lower, one, &twos, one, &mut c)?;
    blas::axpy_batch(q, two, &twos, &mut c)?;
    blas::trsm_batch(q, Side::Left, Uplo::Lower, Diag::NonUnit, one, &twos, &mut c)?;
    require!(c.to_vec()?.iter().all(|value| value.widen().re == 8.0), "a problem was left out");
    Ok(())
}

pub fn bad_shapes<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, one, real, lower) = (t.q, T::one(), T::one().real(), Uplo::Lower);
    let (wide, mut c) = (Matrix::full(q, 2, 3, one)?, Matrix::full(q, 2, 2, one)?);
    let (square, mut y, mut batch) =
        (c.try_clone()?, Vector::full(q, 2, one)?, Batch::full(q, 3, 2, 2, one)?);
    let (three, mut other) = ([one; 3], c.try_clone()?);
    let (packed, band) = (
        mathmux::PackedRef::col_major(&three, 2, lower)?,
        mathmux::BandRef::from_storage(&wide, 2, 1)?,
    );
    let group = [
        (one, MatRef::from(&square), &square, one, &mut c),
        (one, wide.t(), &square, one, &mut other),
    ];
    let refused = [
        kind(blas::gemm_group(q, group)),
        kind(blas::gemm_batch(q, one, &Batch::full(q, 2, 2, 2, one)?, &square, one, &mut batch)),
        kind(blas::axpy_batch(q, one, &square, &mut batch)),
        kind(blas::dot_into(q, &three, &three, &mut y)),
        kind(blas::swap(q, &mut y, &mut [one; 3])),
        kind(blas::gbmv(q, one, band, &[one; 2], one, &mut y)),
        kind(blas::hbmv(q, lower, one, band, &three, one, &mut y)),
        kind(blas::hemv(q, lower, one, &wide, &three, one, &mut y)),
        kind(blas::hpmv(q, one, packed, &three, one, &mut y)),
        kind(blas::tpsv(q, Diag::Unit, packed, &mut [one; 3])),
        kind(blas::ger(q, one, &three, &y, &mut c)),
        kind(blas::her2(q, lower, one, &y, &three, &mut c)),
        kind(blas::gemmt(q, lower, one, &square, &wide, one, &mut wide.try_clone()?)),
        kind(blas::symm(q, Side::Left, lower, one, &square, &wide, one, &mut c)),
        kind(blas::herk(q, lower, real, wide.t(), real, &mut c)),
        kind(blas::syr2k(q, lower, one, &wide, &square, one, &mut c)),
        kind(blas::dgmm(q, Side::Right, &square, &three, &mut c)),
        kind(blas::omatadd(q, one, &square, one, &wide, &mut c)),
        kind(blas::imatcopy(
            q,
            blas::Transform::Transpose,
            one,
            Matrix::full(q, 4, 2, one)?.block_mut(..3, ..)?,
        )),
        kind(mathmux::PackedRef::col_major(&three, usize::MAX, lower)),
        kind(mathmux::BandRef::col_major(&three, 3, 3, 1, 0)),
    ];
    require!(refused == [Some(ErrorKind::Shape); 21], "the bad calls give {refused:?}");
    let untouched = [c.to_vec()?, y.to_vec()?, batch.to_vec()?].concat();
    require!(untouched.iter().all(|&value| value == one), "a refused call wrote its output");
    Ok(())
}

/// The operands and the check of a routine that writes one triangle.
fn on_triangle<T: Field>(
    s: Setting,
    [a, b, c]: [&Grid; 3],
    want: Expected,
) -> ([Operand; 3], Check<3>) {
    let [a, b, _] = operands::<T, T>(s, [a, b, c]);
    (
        [a, b, output::<T>(&c.poisoned_if(s.beta == ZERO).with_unnamed(s.uplo))],
        expect_last::<T, 3>(want.on_triangle(s.uplo)),
    )
}

pub fn gemmt<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let make = |t: &mut Trial<'_>, s: Setting| {
        let (mut a, mut b, c) =
            (t.random::<T>(s.n, s.k), t.random::<T>(s.k, s.n), t.random::<T>(s.n, s.n));
        let mut want = product(s.alpha, &a, &b, s.beta, &c);
        if (s.n, s.k) == (2, 2) {
            let (i, two) = (c64::i(), ONE + ONE);
            (a, b) = (Grid::of(&[[ONE, i], [two, ONE]]), Grid::of(&[[i, two], [ONE, ONE - i]]).h());
            want = Expected::exactly(Grid::of(&[[ZERO + i, i], [ZERO, 3.0 + i]]));
        }
        on_triangle::<T>(s, [&a, &b, &c], want)
    };
    let mut list = triangle_settings::<T, T>(t);
    list.extend(
        T::TYPE
            .is_complex()
            .then_some((8, Setting { m: 2, n: 2, k: 2, uplo: Uplo::Upper, ..PLAIN })),
    );
    Problems { list, make }.singly(t, &|q, s, [a, b, c]| {
        blas::gemmt(q, s.uplo, T::narrow(s.alpha), a.mat(), b.mat(), T::narrow(s.beta), c.mat_mut())
    })
}

/// Updates of rank `k` or `2k`, with factors of types `A` and `B`.
fn updates<T: Field, A: Number, B: Number, const HERMITIAN: bool, const TWICE: bool>(
    t: &mut Trial<'_>,
) -> Problems<Setting, 3> {
    let make = |t: &mut Trial<'_>, s: Setting| {
        let (a, b, c) =
            (t.leading::<T>(s.n, s.k), t.random::<T>(s.n, s.k), t.random::<T>(s.n, s.n));
        let (mirror, other): (fn(&Grid) -> Grid, _) =
            if HERMITIAN { (Grid::h, s.alpha.conj()) } else { (Grid::t, s.alpha) };
        let c = if HERMITIAN { c.hermitian() } else { c };
        let want = match TWICE {
            true => product(
                ONE,
                &a.scaled(s.alpha).beside(&b.scaled(other)),
                &mirror(&b.beside(&a)),
                s.beta,
                &c,
            ),
            false => product(s.alpha, &a, &mirror(&a), s.beta, &c),
        };
        on_triangle::<T>(
            s,
            [&a, &b, &if HERMITIAN && s.beta != ONE { c.with_stray_diagonal::<T>() } else { c }],
            want,
        )
    };
    Problems { list: triangle_settings::<A, B>(t), make }
}

forms! {
    updates::<T, T, T, false, false>; syrk syrk_batch syrk_group;
    |s, [a, _, c]| (s.uplo, T::narrow(s.alpha), m(a), T::narrow(s.beta), m_mut(c))
}
forms! {
    updates::<T, T::Real, T::Real, true, false>; herk;
    |s, [a, _, c]| (s.uplo, Number::narrow(s.alpha), m(a), Number::narrow(s.beta), m_mut(c))
}
forms! {
    updates::<T, T, T, false, true>; syr2k;
    |s, [a, b, c]| (s.uplo, T::narrow(s.alpha), m(a), m(b), T::narrow(s.beta), m_mut(c))
}
forms! {
    updates::<T, T, T::Real, true, true>; her2k;
    |s, [a, b, c]| (s.uplo, T::narrow(s.alpha), m(a), m(b), Number::narrow(s.beta), m_mut(c))
}

fn sided(s: Setting, a: &Grid, b: &Grid, beta: c64, c: &Grid) -> Expected {
    if s.side == Side::Left {
        product(s.alpha, a, b, beta, c)
    } else {
        product(s.alpha, b, a, beta, c)
    }
}

fn mirrored<T: Field, const HERMITIAN: bool>(t: &mut Trial<'_>) -> Problems<Setting, 3> {
    let make = |t: &mut Trial<'_>, s: Setting| {
        let (a, b, c) = (t.random::<T>(s.k, s.k), t.random::<T>(s.m, s.n), t.random::<T>(s.m, s.n));
        let (a, given) = if HERMITIAN {
            (a.hermitian(), a.hermitian().with_stray_diagonal::<T>())
        } else {
            (a.symmetric(), a.symmetric())
        };
        let given = given.stored_triangle(s.uplo, Diag::NonUnit);
        (operands::<T, T>(s, [&given, &b, &c]), expect_last::<T, 3>(sided(s, &a, &b, s.beta, &c)))
    };
    Problems { list: sided_settings::<T>(t, &[Diag::NonUnit]), make }
}

forms! { mirrored::<T, false>; symm; |s, [a, b, c]| (s.side, s.uplo, T::narrow(s.alpha), m(a), m(b), T::narrow(s.beta), m_mut(c)) }
forms! { mirrored::<T, true>; hemm; |s, [a, b, c]| (s.side, s.uplo, T::narrow(s.alpha), m(a), m(b), T::narrow(s.beta), m_mut(c)) }

fn triangular<T: Field, const SOLVES: bool>(t: &mut Trial<'_>) -> Problems<Setting, 2> {
    let make = |t: &mut Trial<'_>, s: Setting| {
        let (a, b) = (t.leading::<T>(s.k, s.k).dominant::<T>(), t.random::<T>(s.m, s.n));
        let given = [a.stored_triangle(s.uplo, s.diag), b.clone()]
            .map(|grid| grid.poisoned_if(s.alpha == ZERO));
        let (a, scaled) = (a.triangle(s.uplo, s.diag), b.scaled(s.alpha));
        let check: Check<2> = match (SOLVES, s.side) {
            (false, _) => expect_last::<T, 2>(sided(s, &a, &b, ZERO, &b)),
            (true, Side::Left) => Box::new(move |[_, x]| check_solution::<T>(&a, x, &scaled)),
            (true, Side::Right) => {
                Box::new(move |[_, x]| check_solution::<T>(&a.t(), &x.t(), &scaled.t()))
            }
        };
        ([input::<T>(&given[0]), output::<T>(&given[1])], check)
    };
    Problems { list: sided_settings::<T>(t, &[Diag::NonUnit, Diag::Unit]), make }
}

forms! { triangular::<T, false>; trmm; |s, [a, b]| (s.side, s.uplo, s.diag, T::narrow(s.alpha), m(a), m_mut(b)) }
forms! {
    triangular::<T, true>; trsm trsm_batch trsm_group;
    |s, [a, b]| (s.side, s.uplo, s.diag, T::narrow(s.alpha), m(a), m_mut(b))
}
