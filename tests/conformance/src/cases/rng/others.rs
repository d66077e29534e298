//! Quasi-random points, correlated normals, and the vendors' generators.

use super::super::prelude::*;
use super::golden::{Golden, float_bits};
use super::{SEED, draw, parts};
use mathmux::rng::{self, *};
use mathmux::{MatRef, Matrix, Real, Scalar, VecMut, Vector};

pub fn sobol<R: Field + Real + Scalar<Real = R>>(t: &mut Trial<'_>) -> Outcome {
    let (r, q) = (R::nearest, t.q);
    let unit = Uniform::new(r(0.0), r(1.0))?;
    // The first points in three dimensions, in eighths, as Joe and Kuo's program prints them.
    let known = [0, 0, 0, 4, 4, 4, 6, 2, 2, 2, 6, 6, 3, 3, 5, 7, 7, 1, 5, 1, 7, 1, 5, 3];
    let first = draw::<R>(t, Sobol::new(3)?, &unit, 24)?;
    require!(first == known.map(|x| r(f64::from(x) / 8.0)), "it starts with {first:?}");

    let (mut engine, mut points) = (Sobol::shifted(7, SEED)?, Matrix::<R>::zeros(q, 7, 256)?);
    engine.skip_points(5 << 40);
    rng::fill(q, &mut engine, &unit, &mut points)?;
    let points = parts(points.to_vec()?);
    for dimension in 0..7 {
        let mut cells: Vec<_> =
            (0..256).map(|j| (points[dimension + 7 * j] * 256.0) as usize).collect();
        cells.sort_unstable();
        require!(cells.into_iter().eq(0..256), "dimension {dimension} has a cell without a point");
    }
    let (before, mut turned) = (engine.clone(), Matrix::<R>::zeros(q, 256, 7)?);
    let refusals = [
        kind(rng::fill(q, &mut engine, &unit, &mut turned)),
        kind(rng::fill(q, &mut engine, &Gamma::new(r(2.0), r(1.0))?, turned.t_mut())),
    ];
    require!(refusals == [ErrorKind::Shape, ErrorKind::InvalidArgument].map(Some), "{refusals:?}");
    require!(engine == before, "a fill that failed moved the engine");

    Golden::run(t, float_bits::<R>, |golden| {
        golden.engine("Sobol(37) Uniform(0, 1)", Sobol::new(37)?, &unit)?;
        golden.engine(
            "Sobol(37, shifted) Normal(0, 1)",
            Sobol::shifted(37, SEED)?,
            &Normal::new(r(0.0), r(1.0))?,
        )
    })
}

pub fn multivariate<R: Field + Real + Scalar<Real = R>>(t: &mut Trial<'_>) -> Outcome {
    let (q, standard) = (t.q, Normal::new(R::nearest(0.0), R::nearest(1.0))?);
    let mean = values::<R, 3>([10.0, -20.0, 0.5]);
    let factor = values::<R, 9>([2.0, 0.0, 0.0, 1.0, 3.0, 0.0, -1.0, 0.5, 0.25]);
    let nan = f64::NAN;
    let upper = values::<R, 9>([4.0, 2.0, -2.0, nan, 10.0, 0.5, nan, nan, 1.3125]);
    let normals = [
        MultivariateNormal::new(q, &mean, Uplo::Upper, MatRef::row_major(&upper, 3, 3)?)?,
        MultivariateNormal::from_factor(q, &mean, MatRef::row_major(&factor, 3, 3)?)?,
    ];
    let z = parts(draw::<R>(t, Philox4x32::new(SEED), &standard, 3 * 50 * 2)?);
    let (mean, factor) = (parts(mean.to_vec()), parts(factor.to_vec()));
    for normal in &normals {
        t.sweep_batches(
            "2 of 3×50".into(),
            150,
            [outputs::<R>(3, 50, &vec![Grid::full(3, 50, POISON); 2])],
            |q, [out]| rng::fill(q, &mut Philox4x32::new(SEED), normal, out.batch_mut::<R>()),
            |(), [out]| {
                for (at, got) in out.iter().flat_map(|grid| &grid.values).enumerate() {
                    let (i, z) = (at % 3, &z[at / 3 * 3..]);
                    let want = mean[i] + (0..3).map(|j| factor[3 * i + j] * z[j]).sum::<f64>();
                    require!(
                        (got.re - want).abs() <= 100.0 * R::EPSILON,
                        "value {at} is {got}, not {want}"
                    );
                }
                Ok(())
            },
        )?;
    }
    let misfit = rng::fill(q, &mut Philox4x32::new(1), &normals[0], &mut [R::default(); 4]);
    require!(kind(misfit) == Some(ErrorKind::Shape), "four rows were filled from three");
    Ok(())
}

const ALGORITHMS: [Algorithm; 4] =
    [Algorithm::Philox4x32, Algorithm::Mrg32k3a, Algorithm::Mt19937, Algorithm::Xorwow];

/// The algorithms that this queue's libraries have, after seeing that it refuses the others.
fn algorithms(t: &Trial<'_>) -> Outcome<Vec<Algorithm>> {
    let has = |name: &str| t.q.device().libraries.iter().any(|library| library.name == name);
    let count = if has("MKL") {
        3
    } else if has("cuRAND") || has("rocRAND") {
        4
    } else {
        0
    };
    for &lacking in &ALGORITHMS[count..] {
        let refusal = kind(VendorEngine::new(t.q, lacking, SEED));
        require!(refusal == Some(ErrorKind::Unsupported), "{lacking:?} gave {refusal:?}");
    }
    Ok(ALGORITHMS[..count].to_vec())
}

pub fn vendor_bits<T: Number + Count + Into<i128>>(t: &mut Trial<'_>) -> Outcome
where
    Bits: Distribution<T>,
{
    let q = t.q;
    for algorithm in algorithms(t)? {
        t.context = format!("\n  in {algorithm:?}");
        let engine = || VendorEngine::new(q, algorithm, SEED);
        let (all, words) = (draw::<T>(t, engine()?, &Bits, 300_001)?, size_of::<T>() as u64 / 4);
        require!(
            all != draw(t, VendorEngine::new(q, algorithm, SEED ^ 1 << 40)?, &Bits, 300_001)?,
            "the seed's high half is lost"
        );
        if q.device().name.starts_with("MKL") {
            let ours = match algorithm {
                Algorithm::Philox4x32 => draw(t, Philox4x32::new(SEED), &Bits, all.len())?,
                Algorithm::Mrg32k3a => draw(t, Mrg32k3a::new(SEED), &Bits, all.len())?,
                _ => all.clone(),
            };
            require!(ours == all, "MKL's words are not ours");
        }
        let (mut skipping, mut few) = (engine()?, [T::default(); 3]);
        for (skipped, from) in [(5, 5), (0, 8), (270_000, 270_011)] {
            skipping.skip(skipped * words)?;
            rng::fill::<T>(q, &mut skipping, &Bits, &mut few)?;
            require!(few == all[from..from + 3], "skipping {skipped} does not lead to {from}");
        }
        // After a law that takes an unknown number of words, a skip is still relative.
        let (mut drawing, poisson) = (engine()?, Poisson::<T>::new(7.5)?);
        let mut skipping = engine()?;
        let mut counts = Vector::<T>::zeros(q, 100_001)?;
        rng::fill(q, &mut drawing, &poisson, &mut counts)?;
        rng::fill(q, &mut skipping, &poisson, &mut counts)?;
        skipping.skip(1001 * words)?;
        rng::fill::<T>(q, &mut drawing, &Bits, &mut vec![T::default(); 1001])?;
        require!(
            draw::<T>(t, drawing, &Bits, 9)? == draw::<T>(t, skipping, &Bits, 9)?,
            "a skip after counts differs from drawing"
        );
        check_moments(
            "Poisson",
            counts.to_vec()?.into_iter().map(|count| count.into() as f64),
            7.5,
            7.5,
        )?;
        let zeros = draw::<T>(t, engine()?, &Poisson::<T>::new(0.0)?, 5)?;
        require!(zeros == [T::default(); 5], "a mean of zero gave {zeros:?}");
    }
    Ok(())
}

/// Sees that the mean is within five standard errors, and the variance within 5%.
fn check_moments(
    name: &str,
    values: impl Iterator<Item = f64>,
    mean: f64,
    variance: f64,
) -> Outcome {
    let offsets: Vec<f64> = values.map(|value| value - mean).collect();
    let n = offsets.len() as f64;
    let (bias, spread) =
        (offsets.iter().sum::<f64>() / n, offsets.iter().map(|x| x * x).sum::<f64>() / n);
    require!(
        bias.abs() < 5.0 * (variance / n).sqrt() && (spread / variance - 1.0).abs() < 0.05,
        "{name}'s mean is off by {bias}, and its variance is {spread}, not {variance}"
    );
    Ok(())
}

pub fn vendor_floats<R: Field + Real + Scalar<Real = R>>(t: &mut Trial<'_>) -> Outcome {
    let (r, q) = (R::nearest, t.q);
    for algorithm in algorithms(t)? {
        t.context = format!("\n  in {algorithm:?}");
        let mut engine = VendorEngine::new(q, algorithm, SEED)?;
        let mut memory = Vector::<R>::zeros(q, 400_001)?;
        macro_rules! next {
            ($distribution:expr) => {{
                rng::fill(q, &mut engine, &$distribution?, &mut memory)?;
                parts(memory.to_vec()?).into_iter()
            }};
        }
        let uniforms: Vec<_> = next!(Uniform::new(r(-2.0), r(4.0))).collect();
        require!(uniforms.iter().all(|x| (-2.0..4.0).contains(x)), "a uniform is out of range");
        check_moments("Uniform", uniforms.into_iter(), 1.0, 3.0)?;
        require!(
            next!(Uniform::new(r(1.0), r(1.0 + R::EPSILON))).all(|x| x == 1.0),
            "a uniform reaches its upper end"
        );
        check_moments("Normal", next!(Normal::new(r(5.0), r(2.0))), 5.0, 4.0)?;
        require!(
            next!(Normal::new(r(5.0), r(0.0))).all(|x| x == 5.0),
            "a normal with no spread varies"
        );
        let logs = next!(LogNormal::displaced(r(1.0), r(0.5), r(-3.0), r(2.0)))
            .map(|x| ((x + 3.0) / 2.0).ln());
        check_moments("LogNormal", logs, 1.0, 0.25)?;

        let normal = Normal::new(r(0.0), r(1.0))?;
        let fresh = || VendorEngine::new(q, algorithm, SEED);
        let want = draw::<R>(t, fresh()?, &normal, 3)?;
        let (mut inside, mut strided) = (Vector::full(q, 5, r(9.0))?, [r(9.0); 5]);
        rng::fill(q, &mut fresh()?, &normal, inside.slice_mut(1..4)?)?;
        rng::fill(q, &mut fresh()?, &normal, VecMut::strided(&mut strided, 3, -2)?)?;
        require!(
            inside.to_vec()? == [r(9.0), want[0], want[1], want[2], r(9.0)],
            "an odd count at an odd place went wrong"
        );
        require!(
            strided == [want[2], r(9.0), want[1], r(9.0), want[0]],
            "a strided fill went wrong"
        );

        let refusals = [
            kind(rng::fill(q, &mut engine, &Exponential::new(r(1.0))?, &mut strided)),
            kind(rng::fill(&t.sibling()?, &mut engine, &normal, &mut strided)),
        ];
        require!(
            refusals == [ErrorKind::Unsupported, ErrorKind::WrongQueue].map(Some),
            "{refusals:?}"
        );
    }
    Ok(())
}
