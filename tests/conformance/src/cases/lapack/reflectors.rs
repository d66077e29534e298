//! Factorizations by reflectors. The references read them as LAPACK's manual says, and the routines
//! that take them get some that no backend made.

use super::inverses::transforms;
use super::matrices::*;
use crate::cases::prelude::*;
use crate::stored::Stored;
use mathmux::blas::Transform;
use mathmux::{Queue, lapack};

/// Where a factorization keeps its reflectors.
#[derive(Clone, Copy)]
pub(super) enum Format {
    /// Below the diagonal that is this far down.
    Columns(usize),
    /// Conjugated, right of the diagonal that is this far along.
    Rows(usize),
    /// Above the first superdiagonal, the last first.
    UpperTridiagonal,
    /// Conjugated, left of the diagonal that ends in the last element. `Q` is of their adjoints.
    Rq,
}

impl Format {
    fn tridiagonal(uplo: Uplo) -> Format {
        if uplo == Uplo::Lower { Format::Columns(1) } else { Format::UpperTridiagonal }
    }

    /// Those of `Q` and of `P`.
    fn bidiagonal(a: &Grid) -> [Format; 2] {
        let is_wide = usize::from(a.rows < a.cols);
        [Format::Columns(is_wide), Format::Rows(1 - is_wide)]
    }

    fn order(self, a: &Grid) -> usize {
        if matches!(self, Format::Rows(_) | Format::Rq) { a.cols } else { a.rows }
    }

    fn vector(self, a: &Grid, j: usize) -> Vec<c64> {
        let k = a.rows.min(a.cols);
        let (one, is_after, stored): (usize, bool, &dyn Fn(usize) -> c64) = match self {
            Format::Columns(shift) => (j + shift, true, &|i| a[(i, j)]),
            Format::Rows(shift) => (j + shift, true, &|i| a[(j, i)].conj()),
            Format::UpperTridiagonal => (j, false, &|i| a[(i, j + 1)]),
            Format::Rq => (a.cols - k + j, false, &|i| a[(a.rows - k + j, i)].conj()),
        };
        (0..self.order(a))
            .map(|i| {
                if i == one {
                    ONE
                } else if (i > one) == is_after {
                    stored(i)
                } else {
                    ZERO
                }
            })
            .collect()
    }

    pub fn product(self, a: &Grid, tau: &Grid) -> Grid {
        let all = tau.values.iter().enumerate().map(|(j, &tau)| (self.vector(a, j), tau));
        match self {
            Format::UpperTridiagonal => product_of(self.order(a), all.rev()),
            Format::Rq => product_of(self.order(a), all.map(|(v, tau)| (v, tau.conj()))),
            _ => product_of(self.order(a), all),
        }
    }

    /// `tau` for the first `count` vectors of any matrix.
    pub fn taus<T: Field>(self, a: &Grid, count: usize) -> Grid {
        let tau = |v: Vec<c64>| if v.contains(&ONE) { unitary_tau::<T>(&v) } else { ZERO };
        Grid::from_fn(count, 1, |j, _| tau(self.vector(a, j))).rounded::<T>()
    }
}

pub(super) fn check_qr<T: Field>(p: &Problem, factors: &Grid, tau: &Grid) -> Outcome {
    let q = Format::Columns(0).product(factors, tau);
    orthonormal::<T>("Q", &q)?;
    matches::<T>("Q·R", &q.times(&p.unscaled(&factors.triangle(Uplo::Upper, Diag::NonUnit))), &p.a)
}

pub fn geqrf<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for p in problems::<T>(t, Family::Rectangular) {
        t.sweep(
            p.label.clone(),
            p.work,
            [output::<T>(&p.given()), output::<T>(&blank(p.a.rows.min(p.a.cols), 1))],
            |q, [a, tau]| lapack::geqrf::<T>(q, a.mat_mut(), tau.vec_mut()),
            |(), [factors, tau]| check_qr::<T>(&p, factors, tau),
        )?;
    }
    Ok(())
}

pub fn gerqf<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for p in problems::<T>(t, Family::Rectangular) {
        let (m, n) = (p.a.rows, p.a.cols);
        t.sweep(
            p.label.clone(),
            p.work,
            [output::<T>(&p.given()), output::<T>(&blank(m.min(n), 1))],
            |q, [a, tau]| lapack::gerqf::<T>(q, a.mat_mut(), tau.vec_mut()),
            |(), [factors, tau]| {
                let (q, r) = (
                    Format::Rq.product(factors, tau),
                    factors.map(|i, j, value| if j + m >= i + n { value } else { ZERO }),
                );
                orthonormal::<T>("Q", &q)?;
                matches::<T>("R·Q", &p.unscaled(&r).times(&q), &p.a)
            },
        )?;
    }
    Ok(())
}

pub fn hetrd<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let mut all = problems::<T>(t, Family::Hermitian);
    // What is left of these shrinks during the reduction, until its squares underflow.
    for (n, kind) in cross([12, 70], [Kind::Graded, Kind::GradedUpward, Kind::Ones]) {
        all.push(problem::<T>(t, Family::Hermitian, [n, n], kind));
    }
    for (p, uplo) in with_triangles(&all) {
        let (n, beside) = (p.a.rows, blank(p.a.rows.saturating_sub(1), 1));
        t.sweep(
            format!("{}, {uplo:?}", p.label),
            p.work,
            [
                output::<T>(&p.given().with_unnamed(uplo)),
                output::<T::Real>(&blank(n, 1)),
                output::<T::Real>(&beside),
                output::<T>(&beside),
            ],
            |q, [a, d, e, tau]| {
                lapack::hetrd::<T>(q, uplo, a.mat_mut(), d.vec_mut(), e.vec_mut(), tau.vec_mut())
            },
            |(), [factors, d, e, tau]| {
                let q = Format::tridiagonal(uplo).product(factors, tau);
                let middle = diagonal(n, n, d)
                    .map(|i, j, value| if i.abs_diff(j) == 1 { e.values[i.min(j)] } else { value });
                keeps_other_triangle(uplo, factors)?;
                orthonormal::<T>("Q", &q)?;
                matches::<T>("Q·T·Qᴴ", &q.times(&p.unscaled(&middle)).times(&q.h()), &p.a)
            },
        )?;
    }
    Ok(())
}

pub fn gebrd<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for p in problems::<T>(t, Family::Rectangular) {
        let (m, n, along) = (p.a.rows, p.a.cols, blank(p.a.rows.min(p.a.cols), 1));
        let beside = blank(along.rows.saturating_sub(1), 1);
        t.sweep(
            p.label.clone(),
            p.work.saturating_mul(2),
            [
                output::<T>(&p.given()),
                output::<T::Real>(&along),
                output::<T::Real>(&beside),
                output::<T>(&along),
                output::<T>(&along),
            ],
            |q, [a, d, e, left, right]| {
                lapack::gebrd::<T>(
                    q,
                    a.mat_mut(),
                    d.vec_mut(),
                    e.vec_mut(),
                    left.vec_mut(),
                    right.vec_mut(),
                )
            },
            |(), [factors, d, e, tau_q, tau_p]| {
                let [left, right] = Format::bidiagonal(factors);
                let (left, right) = (left.product(factors, tau_q), right.product(factors, tau_p));
                let is_beside = |i: usize, j: usize| {
                    i.min(j) < e.rows && if m < n { i == j + 1 } else { j == i + 1 }
                };
                let middle = diagonal(m, n, d)
                    .map(|i, j, value| if is_beside(i, j) { e.values[i.min(j)] } else { value });
                orthonormal::<T>("Q", &left).and(orthonormal::<T>("P", &right))?;
                matches::<T>("Q·B·Pᴴ", &left.times(&p.unscaled(&middle)).times(&right.h()), &p.a)
            },
        )?;
    }
    Ok(())
}

const SHAPES: [[usize; 2]; 9] =
    [[0, 0], [3, 0], [0, 3], [1, 1], [4, 4], [5, 3], [3, 5], [140, 75], [40, 90]];
const ORDERS: [usize; 6] = [0, 1, 2, 5, 33, 100];

fn work(a: &Grid) -> usize {
    if a.values.len() > 4000 { crate::trial::ONCE } else { 12 * a.values.len() }
}

/// Sees that a routine turns `a` and `tau` into `want`.
fn generates<T: Field>(
    t: &mut Trial<'_>,
    label: String,
    [a, tau, want]: [&Grid; 3],
    call: impl Fn(&Queue, &mut [Stored; 2]) -> mathmux::Result<()>,
) -> Outcome {
    t.sweep(label, work(a), [output::<T>(a), input::<T>(tau)], call, |(), [q, _]| {
        matches::<T>("Q", q, want)
    })
}

pub fn ungqr<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for [m, n] in SHAPES.into_iter().filter(|[m, n]| m >= n) {
        for k in [n, n / 2, 0] {
            let a = t.random::<T>(m, n);
            let tau = Format::Columns(0).taus::<T>(&a, k);
            let want = Format::Columns(0).product(&a, &tau).corner(m, n);
            generates::<T>(t, format!("{m}×{n} from {k}"), [&a, &tau, &want], |q, [a, tau]| {
                lapack::ungqr::<T>(q, a.mat_mut(), tau.vec())
            })?;
        }
    }
    Ok(())
}

pub fn ungtr<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for (n, uplo) in cross(ORDERS, UPLOS) {
        let (a, format) =
            (t.random::<T>(n, n).stored_triangle(uplo, Diag::NonUnit), Format::tridiagonal(uplo));
        let tau = format.taus::<T>(&a, n.saturating_sub(1));
        generates::<T>(
            t,
            format!("n = {n}, {uplo:?}"),
            [&a, &tau, &format.product(&a, &tau)],
            |q, [a, tau]| lapack::ungtr::<T>(q, uplo, a.mat_mut(), tau.vec()),
        )?;
    }
    Ok(())
}

pub fn ungbr<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for ([m, n], (side, is_whole)) in cross(SHAPES, cross(SIDES, [false, true])) {
        let (reduced, k) = (t.random::<T>(m, n), m.min(n));
        let format = Format::bidiagonal(&reduced)[usize::from(side == Side::Right)];
        let (tau, order) = (format.taus::<T>(&reduced, k), format.order(&reduced));
        let want = format.product(&reduced, &tau).corner(order, if is_whole { order } else { k });
        let want = if side == Side::Left { want } else { want.h() };
        let a = want.map(|i, j, _| if i < m && j < n { reduced[(i, j)] } else { ONE });
        generates::<T>(
            t,
            format!("{side:?} of {m}×{n}, as {}×{}", a.rows, a.cols),
            [&a, &tau, &want],
            |q, [a, tau]| lapack::ungbr::<T>(q, side, (m, n), a.mat_mut(), tau.vec()),
        )?;
    }
    Ok(())
}

/// Sees that a routine multiplies by the product of the reflectors, in every way.
fn applies<T: Field>(
    t: &mut Trial<'_>,
    (format, a, count): (Format, Grid, usize),
    call: impl Fn(&Queue, Side, Transform, &mut [Stored; 3]) -> mathmux::Result<()>,
) -> Outcome {
    let tau = format.taus::<T>(&a, count);
    let all = transforms(&format.product(&a, &tau));
    for (at, (side, (transform, q))) in cross(SIDES, &all).into_iter().enumerate() {
        let c = t.random::<T>(q.rows, [3, 40, 1][at % 3].min(q.rows + 2));
        let (want, c) = if side == Side::Left { (q.times(&c), c) } else { (c.t().times(q), c.t()) };
        t.sweep(
            format!("{}×{}, {side:?}, {transform:?}", a.rows, a.cols),
            if at % 3 == 0 { 2 * a.values.len().pow(2) } else { crate::trial::ONCE },
            [input::<T>(&a), input::<T>(&tau), output::<T>(&c)],
            |queue, stored| call(queue, side, *transform, stored),
            |(), [_, _, c]| matches::<T>("the product", c, &want),
        )?;
    }
    Ok(())
}

pub fn unmqr<T: Field>(t: &mut Trial<'_>) -> Outcome {
    SHAPES.into_iter().try_for_each(|[m, n]| {
        let reflectors = (Format::Columns(0), t.random::<T>(m, n), m.min(n));
        applies::<T>(t, reflectors, |q, side, transform, [a, tau, c]| {
            lapack::unmqr::<T>(q, side, transform, a.mat(), tau.vec(), c.mat_mut())
        })
    })
}

pub fn unmrq<T: Field>(t: &mut Trial<'_>) -> Outcome {
    SHAPES.into_iter().try_for_each(|[n, m]| {
        let reflectors = (Format::Rq, t.random::<T>(m, n), m.min(n));
        applies::<T>(t, reflectors, |q, side, transform, [a, tau, c]| {
            lapack::unmrq::<T>(q, side, transform, a.mat(), tau.vec(), c.mat_mut())
        })
    })
}

pub fn unmtr<T: Field>(t: &mut Trial<'_>) -> Outcome {
    cross(ORDERS, UPLOS).into_iter().try_for_each(|(n, uplo)| {
        let a = t.random::<T>(n, n).stored_triangle(uplo, Diag::NonUnit);
        applies::<T>(
            t,
            (Format::tridiagonal(uplo), a, n.saturating_sub(1)),
            |q, side, transform, [a, tau, c]| {
                lapack::unmtr::<T>(q, side, uplo, transform, a.mat(), tau.vec(), c.mat_mut())
            },
        )
    })
}

/// Checks that the residual is orthogonal to the columns of `a`, as far as a stable method makes it.
pub(super) fn fits<T: Field>(a: &Grid, x: &Grid, b: &Grid) -> Outcome {
    let size = a.norm() * (a.norm() * x.norm() + b.norm());
    close::<T>("Aᴴ·A·X", &a.h().times(&a.times(x)), &a.h().times(b), a.rows.max(a.cols), size)
}

pub fn gels<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for p in problems::<T>(t, Family::Rectangular).into_iter().filter(|p| !p.is_singular()) {
        let (m, n) = (p.a.rows, p.a.cols);
        // Of the solutions of a wide system, the shortest is the one that the rows span.
        let shortest = p.a.h().times(&t.random::<T>(m, 2));
        let b = if m < n { p.a.times(&shortest).rounded::<T>() } else { t.random::<T>(m, 2) };
        let given =
            Grid::from_fn(m.max(n), 2, |i, j| if i < m { b[(i, j)] * p.scale } else { POISON });
        t.sweep(
            p.label.clone(),
            p.work,
            [output::<T>(&p.given()), output::<T>(&given)],
            |q, [a, b]| lapack::gels::<T>(q, a.mat_mut(), b.mat_mut()),
            |(), [_, all]| {
                let x = all.corner(n, 2);
                if m < n && p.kind != Kind::IllConditioned {
                    close::<T>("X", &x, &shortest, n, 10.0 * shortest.norm())?;
                }
                fits::<T>(&p.a, &x, &b)
            },
        )?;
    }
    let outcome = kind(lapack::gels(
        t.q,
        &mut upload::<T>(t.q, &Grid::of(&[[1.0, 0.0], [0.0, 0.0], [0.0, 0.0]]))?,
        &mut [T::one(); 3],
    ));
    require!(
        matches!(outcome, Some(ErrorKind::Singular { index: 1, .. })),
        "a zero column gives {outcome:?}"
    );
    Ok(())
}
