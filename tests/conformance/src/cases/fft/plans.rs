//! Plans of any rank.

use super::*;
use crate::grid::same;
use fft::{Norm, Plan};
use mathmux::MatRef;

/// An array in a vector of NaN, with strides that leave gaps and partly run backwards, or with none.
struct Strided {
    strides: Vec<isize>,
    /// The index of each element.
    places: Vec<usize>,
    span: usize,
}

impl Strided {
    /// `order` has the axes from the fastest to the slowest.
    fn new(shape: &[usize], order: impl Iterator<Item = usize>, has_gaps: bool) -> Strided {
        let (mut strides, mut span) = (vec![0; shape.len()], 1 + usize::from(has_gaps));
        for axis in order {
            strides[axis] = span as isize * if has_gaps && axis % 3 == 1 { -1 } else { 1 };
            span = span * shape[axis] + usize::from(has_gaps);
        }
        let place = |mut at: usize| {
            let offset = |(&len, &stride): (&usize, &isize)| {
                let index = at % len;
                at /= len;
                stride.unsigned_abs() * if stride < 0 { len - 1 - index } else { index }
            };
            shape.iter().zip(&strides).map(offset).sum()
        };
        Strided { places: (0..shape.iter().product()).map(place).collect(), strides, span }
    }

    fn store<T: Number>(&self, q: &Queue, values: &[c64]) -> Outcome<Vector<T>> {
        let mut all = vec![T::narrow(POISON); self.span];
        self.places.iter().zip(values).for_each(|(&place, &value)| all[place] = T::narrow(value));
        Ok(Vector::from_view(q, &all)?)
    }

    /// The elements, once the gaps are seen to be as before.
    fn load<T: Number>(&self, data: &Vector<T>) -> Outcome<Vec<c64>> {
        let (mut all, gap) = (widened(data.to_vec()?), T::narrow(POISON).widen());
        let values =
            self.places.iter().map(|&place| std::mem::replace(&mut all[place], gap)).collect();
        require!(all.iter().all(|&value| same(value, gap)), "a gap was written");
        Ok(values)
    }
}

pub fn plans<T: Field>(t: &mut Trial<'_>) -> Outcome
where
    Complex<T::Real>: Number,
{
    const PROBLEMS: [(&[usize], &[usize]); 13] = [
        (&[12], &[0]),
        (&[5, 0, 3], &[0, 2]),
        (&[3, 0], &[0, 1]),
        (&[4, 1, 3], &[2, 1]),
        (&[3, 8, 5], &[1]),
        (&[3, 8, 5], &[2, 0]),
        (&[3, 6, 5, 2], &[1, 2]),
        (&[4, 3, 2, 5], &[3, 2, 1, 0]),
        (&[2, 3, 4, 3, 5], &[0, 1, 2, 3, 4]),
        (&[3, 2, 5, 2, 3, 4], &[4, 0, 2]),
        (&[2, 3, 2, 2, 3, 2, 2, 3], &[7, 6, 5, 4, 3, 2, 1, 0]),
        (&[1100, 16, 2], &[1]),
        (&[], &[]),
    ];
    let (q, is_real) = (t.q, !T::TYPE.is_complex());
    let problems = PROBLEMS.into_iter().filter(|(_, axes)| !is_real || !axes.is_empty());
    for (index, ((shape, axes), way)) in cross(problems, 0..4).into_iter().enumerate() {
        let (rank, norm) = (shape.len(), [Norm::Backward, Norm::Ortho, Norm::Forward][index % 3]);
        t.context = format!("\n  along {axes:?} of {shape:?} with {norm:?}, in layout {way}");
        let (mut half, halved) =
            (shape.to_vec(), axes.last().filter(|_| is_real).map(|&axis| shape[axis]));
        halved.zip(axes.last()).inspect(|&(n, &axis)| half[axis] = n / 2 + 1);
        let by_rows = |shape, has_gaps| Strided::new(shape, (0..rank).rev(), has_gaps);
        let by_columns = |shape, has_gaps| Strided::new(shape, 0..rank, has_gaps);
        let (builder, signal, spectrum) = match way {
            0 => (Plan::<T>::col_major(shape), by_columns(shape, false), by_columns(&half, false)),
            1 => (Plan::row_major(shape), by_rows(shape, false), by_rows(&half, false)),
            _ => {
                let (signal, spectrum) = (by_columns(shape, way == 2), by_rows(&half, way == 3));
                (
                    Plan::row_major(shape)
                        .signal_strides(&signal.strides)
                        .spectrum_strides(&spectrum.strides),
                    signal,
                    spectrum,
                )
            }
        };
        let plan = builder.axes(axes).norm(norm).build(q)?;
        require!(
            plan.spectrum_shape() == half,
            "the spectrum's shape is {:?}",
            plan.spectrum_shape()
        );

        let n: usize = axes.iter().map(|&axis| shape[axis]).product();
        let factors = [1.0, (n.max(1) as f64).sqrt().recip(), (n.max(1) as f64).recip()];
        let (x, y) = (random_array::<T>(t, shape), random_array::<Complex<T::Real>>(t, &half));
        let (from, mut to) = (signal.store::<T>(q, &x.values)?, spectrum.store(q, &[])?);
        plan.forward(&from, &mut to)?;
        is_near::<T>(
            &spectrum.load(&to)?,
            &x.expected(axes, halved, true, factors[norm as usize]).values,
            n,
        )?;
        require!(signal.load(&from)? == x.values, "the signal was written");

        let (from, mut to) = (spectrum.store(q, &y.values)?, signal.store::<T>(q, &[])?);
        plan.inverse(&from, &mut to)?;
        is_near::<T>(
            &signal.load(&to)?,
            &y.expected(axes, halved, false, factors[2 - norm as usize]).values,
            n,
        )?;
        require!(spectrum.load(&from)? == y.values, "the spectrum was written");

        if let Some(plan) = (&plan as &dyn std::any::Any).downcast_ref::<Plan<Complex<T::Real>>>() {
            let mut data = signal.store(q, &x.values)?;
            plan.forward_in_place(&mut data)?;
            is_near::<T>(
                &signal.load(&data)?,
                &x.expected(axes, None, true, factors[norm as usize]).values,
                n,
            )?;
            plan.inverse_in_place(&mut data)?;
            is_near::<T>(&signal.load(&data)?, &x.values, n)?;
        }
    }
    Ok(())
}

/// Threads that share a plan, or the cache, get the bits that one alone gets.
pub fn shared_plans<R: Precision>(t: &mut Trial<'_>) -> Outcome {
    const SHAPE: [usize; 2] = [4099, 6];
    let (q, plan) = (t.q, Plan::<R>::col_major(&SHAPE).axes(&[0]).build(t.q)?);
    let signals = [(); 4].map(|()| {
        Vec::from_iter(t.random::<R>(SHAPE[0], SHAPE[1]).values.into_iter().map(R::narrow))
    });
    let transform = |signal: &Vec<R>, uses_plan: bool| {
        let mut spectra = Matrix::zeros(q, SHAPE[0] / 2 + 1, SHAPE[1])?;
        match uses_plan {
            true => plan.forward(signal, spectra.flat_mut()?)?,
            false => fft::rfft(q, MatRef::col_major(signal, SHAPE[0], SHAPE[1])?, &mut spectra)?,
        }
        spectra.to_vec()
    };
    let alone = signals
        .iter()
        .map(|signal| transform(signal, true))
        .collect::<mathmux::Result<Vec<_>>>()?;
    let agrees = |at: usize| {
        (0..6).all(|round| {
            transform(&signals[at], round % 2 == 0).is_ok_and(|found| found == alone[at])
        })
    };
    let all_agree = std::thread::scope(|scope| {
        [0, 1, 2, 3]
            .map(|at| scope.spawn(move || agrees(at)))
            .into_iter()
            .all(|thread| thread.join().unwrap_or(false))
    });
    require!(all_agree, "threads get other results");
    Ok(())
}

pub fn plan_limits<R: Precision>(t: &mut Trial<'_>) -> Outcome
where
    Complex<R>: Number,
{
    use ErrorKind::{InvalidArgument, Overlap, Shape, TooLarge};
    let (q, plan) = (t.q, Plan::<R>::row_major);
    // Three frames of four samples, each of which starts two after the last.
    let frames = plan(&[3, 4]).axes(&[1]).signal_strides(&[2, 1]).build(q)?;
    let (mut signal, mut spectra) =
        (values::<R, 8>([1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 9.0]), [Complex::default(); 9]);
    frames.forward(&signal, &mut spectra)?;
    is_near::<R>(
        &[0, 3, 6, 8].map(|at| spectra[at].widen()),
        &[10.0, 18.0, 27.0, -3.0].map(c64::from),
        4,
    )?;

    let before = spectra;
    let refusals = [
        (kind(frames.inverse(&spectra, &mut signal)), Overlap),
        (kind(frames.forward(&signal[1..], &mut spectra)), Shape),
        (kind(frames.forward(&signal, &mut spectra[1..])), Shape),
        (kind(plan(&[3, 4]).axes(&[2]).build(q)), InvalidArgument),
        (kind(plan(&[3, 4]).axes(&[1, 1]).build(q)), InvalidArgument),
        (kind(plan(&[3, 4]).axes(&[]).build(q)), InvalidArgument),
        (kind(plan(&[3, 4]).signal_strides(&[1]).build(q)), InvalidArgument),
        (kind(plan(&[3, 4]).signal_strides(&[isize::MIN, 1]).build(q)), TooLarge),
        (kind(plan(&[1 << 40]).build(q)), TooLarge),
        (kind(plan(&[usize::MAX]).build(q)), TooLarge),
        (kind(plan(&[1 << 22; 3]).build(q)), TooLarge),
        (kind(fft::rfft(q, &signal, &mut spectra)), Shape),
        (kind(fft::irfft(q, &spectra, &mut signal)), Shape),
        (kind(fft::fft(q, &before[..1], &mut spectra)), Shape),
        (kind(fft::fft(q, before[..1].conjugate(), &mut spectra)), Shape),
    ];
    let wrong = refusals.iter().position(|&(found, wanted)| found != Some(wanted));
    require!(wrong.is_none(), "refusal {wrong:?} is wrong: {refusals:?}");
    require!(spectra == before, "a refused call wrote its output");
    Ok(())
}
