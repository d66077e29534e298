//! Iterative solvers. Their residuals are measured again here, on the dense matrix.

use super::*;
use mathmux::sparse::{Ic0, Ilu0, Iterative, Jacobi, Operator, Progress, Which};
use std::ops::ControlFlow;

const SIDE: usize = 12;
const N: usize = SIDE * SIDE;

/// Runs the solver with this name from a guess, and gives what it has left in `x`.
fn run<T: Field>(
    q: &Queue,
    name: &str,
    mut options: Iterative<'_, T>,
    a: impl Operator<T>,
    [b, guess]: [&Grid; 2],
) -> Outcome<(mathmux::Result<Progress>, Grid)> {
    let (b, mut x) = (upload::<T>(q, b)?.into_vector(), upload::<T>(q, guess)?);
    let outcome = match name {
        "cg" => options.cg(q, a, &b, x.flat_mut()?),
        "minres" => options.minres(q, a, &b, x.flat_mut()?),
        "gmres" => options.gmres(q, a, &b, x.flat_mut()?),
        "bicgstab" => options.bicgstab(q, a, &b, x.flat_mut()?),
        _ => options.lsmr(q, a, &b, x.flat_mut()?),
    };
    Ok((outcome, grid_of(&x)?))
}

/// What is left of a residual that the solver measured in `T`, and not as here.
fn rounding<T: Field>(a: &Grid, x: &Grid) -> f64 {
    8.0 * T::EPSILON
        * a.map(|_, _, value| value.norm().into())
            .times(&x.map(|_, _, value| value.norm().into()))
            .norm()
}

/// Diffusion with a wind, which is not symmetric.
fn convection<T: Field>() -> Grid {
    laplacian::<T>(SIDE, false).map(|i, j, value| {
        value
            * if j == i + 1 {
                0.5
            } else if i == j + 1 {
                1.5
            } else {
                1.0
            }
    })
}

pub fn cg<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, definite, rtol) = (t.q, laplacian::<T>(SIDE, false), T::EPSILON.sqrt());
    let indefinite = definite.map(|i, j, value| if i == j { value - 0.4375 } else { value });
    let extreme = 2_f64.powi(if T::EPSILON > 1e-10 { 70 } else { 600 });
    // A solver, its matrix, and the most iterations that it may take alone.
    let problems = [
        ("cg", definite.clone(), 70),
        ("cg", definite.scaled(-ONE), 70),
        ("minres", definite.clone(), 70),
        ("minres", indefinite, 130),
        ("gmres", convection::<T>(), 110),
        ("bicgstab", convection::<T>(), 50),
    ];
    for (index, (name, grid, most)) in problems.into_iter().enumerate() {
        t.context = format!("\n  by {name}, on matrix {index}");
        let (a, b, zeros) =
            (compressed::<T>(q, &grid, index == 1)?, t.random::<T>(N, 1), Grid::full(N, 1, ZERO));
        let converges = |options: Iterative<'_, T>, b: &Grid, guess: &Grid, tolerance: f64| {
            let (outcome, x) = run(q, name, options, &a, [b, guess])?;
            let (progress, residual) = (outcome?, distance(&grid.times(&x), b));
            let is_true = progress.residual <= tolerance * 1.001
                && (progress.residual - residual).abs() <= rounding::<T>(&grid, &x);
            require!(
                is_true,
                "it reports {progress:?}, and the residual is {residual:.2e} of {tolerance:.2e}"
            );
            Ok((progress.iterations, x))
        };
        let mut heard = Vec::new();
        let listen = |progress: Progress| {
            heard.push(progress.iterations);
            ControlFlow::Continue(())
        };
        let (alone, x) =
            converges(Iterative::new().on_progress(listen), &b, &zeros, rtol * b.norm())?;
        require!(
            alone <= most && heard == Vec::from_iter(1..=alone),
            "it takes {alone} iterations, and tells of {heard:?}"
        );
        require!(
            converges(Iterative::new(), &b, &x, rtol * b.norm())?.0 == 0,
            "a solution is not taken as one"
        );
        require!(
            converges(Iterative::new().rtol(0.0).atol(0.1), &b, &b, 0.1)?.0 < alone,
            "`atol` is not heeded"
        );
        require!(
            converges(Iterative::new(), &zeros, &b, 0.0)?.1.norm() == 0.0,
            "zero is not solved by zero"
        );
        converges(
            Iterative::new().rtol(500.0 * T::EPSILON),
            &b,
            &zeros,
            500.0 * T::EPSILON * b.norm(),
        )?;
        for scale in [extreme, extreme.recip()] {
            let (outcome, scaled) =
                run(q, name, Iterative::new(), &a, [&b.scaled(scale.into()), &zeros])?;
            require!(
                outcome?.iterations == alone
                    && distance(&scaled.scaled(scale.recip().into()), &x) < rtol * x.norm(),
                "the units of `b` matter"
            );
        }
        if index == 1 {
            continue;
        }
        let (ic, ilu) = (Ic0::new(q, &compressed::<T>(q, &definite, false)?)?, Ilu0::new(q, &a)?);
        let incomplete: &dyn Operator<T> = if index < 4 { &ic } else { &ilu };
        let (helped, _) =
            converges(Iterative::new().preconditioner(incomplete), &b, &zeros, rtol * b.norm())?;
        require!(3 * helped < 2 * alone, "the preconditioner takes {alone} iterations to {helped}");
        converges(
            Iterative::new().restart(5).preconditioner(&Jacobi::new(q, &a)?),
            &b,
            &zeros,
            rtol * b.norm(),
        )?;
    }
    Ok(())
}

/// On a tridiagonal matrix, an incomplete factorization is the whole one.
pub fn preconditioners<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, x) = (t.q, t.random::<T>(30, 2));
    let general = t
        .random::<T>(30, 30)
        .map(|i, j, value| if i == j { value + 4.0 } else { value * f64::from(i.abs_diff(j) == 1) })
        .rounded::<T>();
    let (hermitian, diagonal) =
        (general.hermitian(), general.map(|i, j, value| value * f64::from(i == j)));
    let (ilu, jacobi) = (
        Ilu0::new(q, &compressed::<T>(q, &general, false)?)?,
        Jacobi::new(q, &compressed::<T>(q, &general, false)?)?,
    );
    let ic = Ic0::new(q, &compressed::<T>(q, &hermitian, true)?)?;
    for (m, grid) in [(&ilu as &dyn Operator<T>, &general), (&ic, &hermitian), (&jacobi, &diagonal)]
    {
        let (mut y, mut z) = (Matrix::zeros(q, 30, 2)?, Matrix::zeros(q, 30, 2)?);
        m.apply(q, (&upload::<T>(q, &grid.times(&x))?).into(), (&mut y).into())?;
        m.apply_adjoint(q, (&upload::<T>(q, &grid.h().times(&x))?).into(), (&mut z).into())?;
        let error = distance(&grid_of(&y)?, &x).max(distance(&grid_of(&z)?, &x)) / x.norm();
        require!(error < 16.0 * T::EPSILON, "a preconditioner is off by {error:.1e}");
    }

    // Kershaw's matrix is positive definite, and IC(0) breaks down on it.
    let kershaw = Grid::of(&[
        [3.0, -2.0, 0.0, 2.0],
        [-2.0, 3.0, -2.0, 0.0],
        [0.0, -2.0, 3.0, -2.0],
        [2.0, 0.0, -2.0, 3.0],
    ]);
    let a = compressed::<T>(q, &kershaw, false)?;
    let shifted = Ic0::new(q, &a)?;
    require!(
        ic.shift() == 0.0 && shifted.shift() == 0.25,
        "the shifts are {} and {}",
        ic.shift(),
        shifted.shift()
    );
    Iterative::new().preconditioner(&shifted).cg(q, &a, &[T::one(); 4], &mut [T::zero(); 4])?;

    let swap = compressed::<T>(q, &Grid::of(&[[1.0, 1.0], [1.0, 0.0]]), false)?;
    let refusals =
        [kind(Jacobi::new(q, &swap)), kind(Ilu0::new(q, &swap)), kind(Ic0::new(q, &swap))];
    let are_named = matches!(
        refusals,
        [
            Some(ErrorKind::Singular { index: 1, .. }),
            Some(ErrorKind::Singular { index: 1, .. }),
            Some(ErrorKind::NotPositiveDefinite { index: 1, .. })
        ]
    );
    require!(are_named, "a missing diagonal gives {refusals:?}");
    Ok(())
}

pub fn failing_iterations<T: Field>(t: &mut Trial<'_>) -> Outcome {
    outlives_breakdown::<T>(t)?;
    let (q, grid, b, zeros) =
        (t.q, laplacian::<T>(SIDE, false), t.random::<T>(N, 1), Grid::full(N, 1, ZERO));
    let (a, free) = (compressed::<T>(q, &grid, false)?, laplacian::<T>(SIDE, true));
    for name in ["cg", "minres", "gmres", "bicgstab", "lsmr"] {
        t.context = format!("\n  by {name}");
        let stop = |progress: Progress| {
            if progress.iterations == 12 {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        for options in [Iterative::new().max_iterations(12), Iterative::new().on_progress(stop)] {
            let (outcome, x) = run(q, name, options, &a, [&b, &zeros])?;
            let (why, share) = (kind(outcome), distance(&grid.times(&x), &b) / b.norm());
            require!(
                matches!(why, Some(ErrorKind::NotConverged { index: 12, .. })) && share < 0.5,
                "it stops with {why:?} at {share:.1e}"
            );
        }
        let (outcome, x) =
            run(q, name, Iterative::new().rtol(T::EPSILON / 100.0), &a, [&b, &zeros])?;
        let (why, share) = (kind(outcome), distance(&grid.times(&x), &b) / b.norm());
        require!(
            matches!(why, Some(ErrorKind::NotConverged { .. })) && share < 300.0 * T::EPSILON,
            "beyond rounding it gives {why:?} at {share:.1e}"
        );

        let (outcome, x) = run(
            q,
            name,
            Iterative::new().max_iterations(200),
            &compressed::<T>(q, &free, false)?,
            [&b, &zeros],
        )?;
        let share = distance(&free.times(&x), &b) / b.norm();
        require!(
            outcome.is_ok() == (name == "lsmr") && share <= 1.0,
            "a system with no solution gives {outcome:?} at {share:.1e}"
        );

        let spoiled =
            |grid: &Grid| grid.map(|i, j, value| if (i, j) == (5, 0) { POISON } else { value });
        let (spoiled_a, spoiled_b) = (compressed::<T>(q, &spoiled(&grid), false)?, spoiled(&b));
        for (a, operands) in
            [(&a, [&spoiled_b, &zeros]), (&a, [&b, &spoiled_b]), (&spoiled_a, [&b, &b])]
        {
            let why = kind(run(q, name, Iterative::new(), a, operands)?.0);
            require!(
                matches!(why, Some(ErrorKind::NotFinite { row: 5, .. })),
                "a NaN gives {why:?}"
            );
        }
        let misfits = [
            run(q, name, Iterative::new(), &a, [&b.corner(5, 1), &b])?,
            run(q, name, Iterative::new().rtol(f64::NAN), &a, [&b, &b])?,
        ];
        let misfits = misfits.map(|(outcome, x)| kind(outcome).filter(|_| x.values == b.values));
        require!(
            misfits == [Some(ErrorKind::Shape), Some(ErrorKind::InvalidArgument)],
            "wrong arguments give {misfits:?}"
        );
        let (empty, none) = (Grid::full(0, 0, ZERO), Grid::full(0, 1, ZERO));
        run(q, name, Iterative::new(), &compressed::<T>(q, &empty, false)?, [&none, &none])?.0?;
    }
    let indefinite = compressed::<T>(
        q,
        &grid.map(|i, j, value| if i == j { value - 3.0 } else { value }),
        false,
    )?;
    let signs = compressed::<T>(
        q,
        &Grid::from_fn(N, N, |i, j| {
            (f64::from(i == j) * if i % 3 == 0 { -1.0 } else { 1.0 }).into()
        }),
        false,
    )?;
    let whys = [
        kind(run(q, "cg", Iterative::new(), &indefinite, [&b, &zeros])?.0),
        kind(run(q, "minres", Iterative::new().preconditioner(&signs), &a, [&b, &zeros])?.0),
    ];
    require!(
        whys.iter().all(|why| matches!(why, Some(ErrorKind::NotPositiveDefinite { .. }))),
        "what is not definite gives {whys:?}"
    );
    Ok(())
}

/// Tall, wide and of low rank, beside the dense `lstsq`.
pub fn lsmr<T: Field>(t: &mut Trial<'_>) -> Outcome {
    fits_in_any_units::<T>(t)?;
    let (q, rtol) = (t.q, 300.0 * T::EPSILON);
    let tall =
        scattered::<T>(t, 200, 30, 4).map(|i, j, value| if i == 5 * j { ONE } else { value });
    let repeated = tall.map(|i, j, value| if j == 8 { tall[(i, 2)] } else { value });
    for (index, grid) in [&tall, &tall.h(), &repeated].into_iter().enumerate() {
        let (b, zeros, dense) =
            (t.random::<T>(grid.rows, 1), Grid::full(grid.cols, 1, ZERO), upload::<T>(q, grid)?);
        let (a, exact) = (
            compressed::<T>(q, grid, index == 1)?,
            grid_of(&mathmux::linalg::lstsq(q, &dense, &upload::<T>(q, &b)?)?.x)?,
        );
        let weights = Grid::from_fn(grid.cols, grid.cols, |i, j| {
            c64::new(1.0, 0.5) * f64::from(i == j) * (1 + i % 2) as f64
        });
        let weights = compressed::<T>(q, &weights, false)?;
        let mut outcomes = vec![
            run(q, "lsmr", Iterative::new().rtol(rtol), &a, [&b, &zeros])?,
            run(q, "lsmr", Iterative::new().rtol(rtol), &dense, [&b, &zeros])?,
        ];
        if index == 0 {
            outcomes.push(run(
                q,
                "lsmr",
                Iterative::new().rtol(rtol).preconditioner(&weights),
                &a,
                [&b, &exact.scaled(2.0.into())],
            )?);
        }
        for (outcome, x) in outcomes {
            let (progress, error) = (outcome?, distance(&x, &exact) / exact.norm());
            require!(
                progress.residual <= 1.001 * rtol * grid.h().times(&b).norm()
                    && error < 30.0 * rtol,
                "matrix {index} gives {progress:?}, off by {error:.1e}"
            );
        }
    }
    Ok(())
}

/// The Laplacian's eigenvalues are known, and come in pairs.
pub fn lobpcg<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, rtol) = (t.q, T::EPSILON.sqrt());
    for (side, k, which, is_free, is_helped) in [
        (10, 3, Which::Smallest, false, false),
        (10, 3, Which::Smallest, false, true),
        (8, 1, Which::Largest, false, false),
        (7, 3, Which::Smallest, true, false),
        (2, 3, Which::Largest, false, false),
        (2, 4, Which::Smallest, false, false),
        (3, 0, Which::Smallest, false, false),
    ] {
        t.context = format!("\n  for the {k} {which:?} on a side of {side}");
        let (grid, n) = (laplacian::<T>(side, is_free), side * side);
        let angle = |m: usize| {
            std::f64::consts::PI
                * if is_free { m as f64 / side as f64 } else { (m + 1) as f64 / (side + 1) as f64 }
        };
        let mut exact = Vec::from_iter(
            (0..n).map(|at| 4.0 - 2.0 * angle(at % side).cos() - 2.0 * angle(at / side).cos()),
        );
        exact
            .sort_by(|a, b| if which == Which::Smallest { a.total_cmp(b) } else { b.total_cmp(a) });
        let (a, mut x) = (compressed::<T>(q, &grid, false)?, Matrix::zeros(q, n, k)?);
        let ic = is_helped.then(|| Ic0::new(q, &a)).transpose()?;
        let found = ic
            .iter()
            .fold(Iterative::new(), |options, ic| options.preconditioner(ic))
            .lobpcg(q, which, &a, &mut x)?;
        let (vectors, values) =
            (grid_of(&x)?, Vec::from_iter(found.values.iter().map(|value| value.widen().re)));
        let residual =
            distance(&grid.times(&vectors), &vectors.map(|_, j, value| value * values[j]));
        let skew = distance(
            &vectors.h().times(&vectors),
            &Grid::from_fn(k, k, |i, j| f64::from(i == j).into()),
        );
        require!(
            residual <= 8.0 * rtol * (k as f64).sqrt() && skew < 1000.0 * T::EPSILON,
            "the residual is {residual:.1e}, and the vectors are skew by {skew:.1e}"
        );
        require!(
            values.len() == k
                && values
                    .iter()
                    .zip(&exact)
                    .all(|(found, exact)| (found - exact).abs() < 1000.0 * T::EPSILON),
            "the values are {values:?}"
        );
        require!(
            found.progress.iterations <= if is_helped { 32 } else { 120 },
            "it takes {:?}",
            found.progress
        );
        let again =
            Iterative::new().rtol(2.0 * rtol).lobpcg(q, which, &a, &mut x)?.progress.iterations;
        require!(again <= 8, "from the answer it takes {again} iterations");
    }
    let (a, mut x) =
        (compressed::<T>(q, &laplacian::<T>(10, false), false)?, Matrix::zeros(q, 100, 2)?);
    let why = kind(Iterative::new().max_iterations(3).lobpcg(q, Which::Smallest, &a, &mut x));
    require!(
        matches!(why, Some(ErrorKind::NotConverged { index: 3, .. }))
            && (grid_of(&x)?.norm().powi(2) - 2.0).abs() < 1e-4,
        "three steps give {why:?}"
    );
    Ok(())
}

/// After one step, BiCGStab's residual is larger than the first one, and orthogonal to it.
fn outlives_breakdown<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let chain = Grid::of(&[[1.0, 0.0, 0.0], [-2.0, 1.0, 0.0], [0.0, -2.0, 1.0]]);
    let (a, mut x) = (compressed::<T>(t.q, &chain, false)?, [T::zero(); 3]);
    sparse::bicgstab(t.q, &a, &[T::one(), T::zero(), T::zero()], &mut x)?;
    let errors = x.iter().zip([1.0, 2.0, 4.0]).map(|(x, want)| (x.widen() - want).norm());
    require!(errors.sum::<f64>() <= 16.0 * T::EPSILON.sqrt(), "the solution is {x:?}");
    Ok(())
}

/// `A` and `b` are in range, and `Aᴴ·b` is not.
fn fits_in_any_units<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let large = if T::EPSILON > 1e-10 { 1e25 } else { 1e170 };
    for unit in [large, 1.0 / large] {
        let line = Grid::of(&[[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]).map(|_, _, value| value * unit);
        let (a, mut x) = (compressed::<T>(t.q, &line, false)?, [T::zero(); 2]);
        sparse::lsmr(
            t.q,
            &a,
            &[1.0, 3.0, 5.0].map(|value| T::narrow((value * unit).into())),
            &mut x,
        )?;
        let errors = x.iter().zip([1.0, 2.0]).map(|(x, want)| (x.widen() - want).norm());
        require!(
            errors.sum::<f64>() <= 16.0 * T::EPSILON.sqrt(),
            "the fit in units of {unit:e} is {x:?}"
        );
    }
    Ok(())
}
