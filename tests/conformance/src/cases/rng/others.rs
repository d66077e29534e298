//! Quasi-random points, correlated normals, and the vendors' generators.

use super::super::prelude::*;
use super::golden::{Golden, float_bits};
use super::{SEED, draw, joined, parts};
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
    let count = if has("MKL") || has("oneMKL RNG") {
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

/// The words of MT19937 for a key, by Matsumoto and Nishimura's seeding of 2002.
fn twister_words(key: &[u32], len: usize) -> Vec<u32> {
    const N: usize = 624;
    let stirred = |before: u32, factor: u32| (before ^ before >> 30).wrapping_mul(factor);
    let mut x = vec![19_650_218];
    (1..N).for_each(|i| x.push(stirred(x[i - 1], 1_812_433_253).wrapping_add(i as u32)));
    for step in 0..2 * N - 1 {
        let (i, j) = (1 + step % (N - 1), step % key.len());
        x[i] = match step < N {
            true => {
                (x[i] ^ stirred(x[i - 1], 1_664_525)).wrapping_add(key[j]).wrapping_add(j as u32)
            }
            false => (x[i] ^ stirred(x[i - 1], 1_566_083_941)).wrapping_sub(i as u32),
        };
        if i == N - 1 {
            x[0] = x[i];
        }
    }
    x[0] = 1 << 31;
    for k in 0..len {
        let joined = x[k] & 1 << 31 | x[k + 1] & !(1 << 31);
        x.push(x[k + 397] ^ joined >> 1 ^ ((joined & 1) * 0x9908_B0DF));
    }
    let tempered = |&word: &u32| {
        let y = word ^ word >> 11;
        let y = y ^ y << 7 & 0x9D2C_5680;
        let y = y ^ y << 15 & 0xEFC6_0000;
        y ^ y >> 18
    };
    x[N..].iter().map(tempered).collect()
}

/// The words of one of mathmux's engines, which the case `bits` holds to their definitions.
fn own_words(t: &Trial<'_>, engine: impl Engine, len: usize) -> Outcome<Vec<u32>> {
    draw(t, engine, &Bits, len)
}

/// Holds each vendor's engine to the promises of a stream. Where the queue has none, the engines
/// that serve in their place are held to them.
pub fn vendor_bits<T: Number + Count + Into<i128>>(t: &mut Trial<'_>) -> Outcome
where
    Bits: Distribution<T>,
{
    let (q, algorithms, mut streams) = (t.q, algorithms(t)?, Vec::new());
    for &algorithm in &algorithms {
        t.context = format!("\n  in {algorithm:?}");
        let engine = |seed| VendorEngine::new(q, algorithm, seed);
        streams.push(check_stream::<T, _>(t, engine, VendorEngine::skip)?);
    }
    if algorithms.is_empty() {
        let philox = |engine: &mut Philox4x32, words: u64| {
            engine.skip(words.into());
            Ok(())
        };
        streams.push(check_stream::<T, _>(t, |seed| Ok(Philox4x32::new(seed)), philox)?);
        let mrg = |engine: &mut Mrg32k3a, words: u64| {
            engine.skip(words.into());
            Ok(())
        };
        streams.push(check_stream::<T, _>(t, |seed| Ok(Mrg32k3a::new(seed)), mrg)?);
    }
    t.context.clear();
    let is_new = |k: usize| !streams[..k].contains(&streams[k]);
    require!((0..streams.len()).all(is_new), "two algorithms give the same words");

    if q.device().name.starts_with("MKL") {
        // The start of the authors' own test output.
        let published = [1_067_595_299, 955_945_823, 477_289_528, 4_107_218_783, 4_228_976_476];
        let ours = twister_words(&[0x123, 0x234, 0x345, 0x456], published.len());
        require!(ours == published, "the reference MT19937 starts with {ours:?}");
        let (len, bytes) = (streams[0].len(), size_of::<T>());
        let known = [
            own_words(t, Philox4x32::new(SEED), len * bytes / 4)?,
            own_words(t, Mrg32k3a::new(SEED), len * bytes / 4)?,
            twister_words(&[SEED as u32, (SEED >> 32) as u32], len * bytes / 4),
        ];
        for ((algorithm, stream), words) in algorithms.iter().zip(&streams).zip(known) {
            let is_same = stream.iter().map(|&value| value.into() as u64).eq(joined(&words, bytes));
            require!(is_same, "MKL's words are not those of {algorithm:?}");
        }
    }
    Ok(())
}

/// Checks an engine's seeds, bits, skips and counts, and gives the start of its stream.
fn check_stream<T: Number + Count + Into<i128>, E: Engine>(
    t: &Trial<'_>,
    engine: impl Fn(u64) -> mathmux::Result<E>,
    skip: impl Fn(&mut E, u64) -> mathmux::Result<()>,
) -> Outcome<Vec<T>>
where
    Bits: Distribution<T>,
{
    let (q, words) = (t.q, size_of::<T>() as u64 / 4);
    let all = draw::<T>(t, engine(SEED)?, &Bits, 300_001)?;
    let other = draw(t, engine(SEED ^ 1 << 40)?, &Bits, all.len())?;
    require!(all != other, "the seed's high half is lost");
    for bit in 0..32 * words {
        let values = all.iter().map(|&value| (value.into() >> bit & 1) as f64);
        check_moments(&format!("Bit {bit}"), values, 0.5, 0.25)?;
    }
    let (mut skipping, mut few) = (engine(SEED)?, [T::default(); 3]);
    for (skipped, from) in [(5, 5), (0, 8), (270_000, 270_011)] {
        skip(&mut skipping, skipped * words)?;
        rng::fill::<T>(q, &mut skipping, &Bits, &mut few)?;
        require!(few == all[from..from + 3], "skipping {skipped} does not lead to {from}");
    }
    // After a distribution that takes an unknown number of words, a skip is still relative.
    let (mut drawing, mut skipping) = (engine(SEED)?, engine(SEED)?);
    let (poisson, mut counts) = (Poisson::<T>::new(7.5)?, Vector::<T>::zeros(q, 100_001)?);
    rng::fill(q, &mut drawing, &poisson, &mut counts)?;
    rng::fill(q, &mut skipping, &poisson, &mut counts)?;
    skip(&mut skipping, 1001 * words)?;
    rng::fill::<T>(q, &mut drawing, &Bits, &mut vec![T::default(); 1001])?;
    require!(
        draw::<T>(t, drawing, &Bits, 9)? == draw::<T>(t, skipping, &Bits, 9)?,
        "a skip after counts differs from drawing"
    );
    let counts = counts.to_vec()?.into_iter().map(|count| count.into() as f64);
    check_moments("Poisson", counts, 7.5, 7.5)?;
    let zeros = draw::<T>(t, engine(SEED)?, &Poisson::<T>::new(0.0)?, 5)?;
    require!(zeros == [T::default(); 5], "a mean of zero gave {zeros:?}");
    Ok(all)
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
