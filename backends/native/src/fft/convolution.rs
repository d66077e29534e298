//! Overlap-save convolution, in which a block stays in the cache from its signal to its result.

use super::GRAIN;
use super::lines::{Lines, complex, complex_mut};
use crate::Pool;
use mathmux_api::calls::raw::Convolve;
use mathmux_api::fft::{Blocks, Convolver, DftKind};
use mathmux_api::{
    Complex, Provider, RawOperand, Real, Result, Route, Scalar, Table, ensure, error, for_types,
    memory,
};
use mathmux_rustfft::Precision;
use num_traits::zero;
use std::slice::{from_raw_parts, from_raw_parts_mut};
use std::sync::{Arc, LazyLock};

pub(super) fn prepare(pool: Arc<Pool>, Convolver { ty, len }: Convolver) -> Result<Provider> {
    for_types!(T in scalar => if ty == <T as mathmux_api::Element>::TYPE {
        static CALLS: LazyLock<Table<Plan<T>>> = LazyLock::new(|| {
            let mut table = Table::<Plan<T>>::default();
            // SAFETY: an entry is only run with a valid call.
            table.add(Route::Kernel, |plan, call| unsafe { plan.run(call) });
            table
        });
        return Ok(CALLS.provider(Arc::new(Plan::<T>::new(pool, len))));
    });
    Err(error!(Unsupported, "there is no convolution of {ty}"))
}

struct Plan<T: Scalar<Real: Precision>> {
    pool: Arc<Pool>,
    len: usize,
    forward: Lines<T::Real>,
    inverse: Lines<T::Real>,
}

/// One thread's memory.
struct Room<T: Scalar> {
    block: Vec<T>,
    /// The spectra of the block and of its filter.
    spectra: [Vec<T::Real>; 2],
    scratch: [Vec<Complex<T::Real>>; 2],
}

impl<T: Scalar<Real: Precision>> Plan<T> {
    fn new(pool: Arc<Pool>, len: usize) -> Self {
        let kinds = match T::TYPE.is_complex() {
            true => [DftKind::Forward, DftKind::Inverse],
            false => [DftKind::RealForward, DftKind::RealInverse],
        };
        let [forward, inverse] = kinds.map(|kind| Lines::new(kind, len));
        Plan { pool, len, forward, inverse }
    }

    fn room(&self) -> Result<Room<T>> {
        let spectrum = || memory::filled(self.forward.parts()[1], zero());
        Ok(Room {
            block: memory::filled(self.len, zero())?,
            spectra: [spectrum()?, spectrum()?],
            scratch: [self.forward.scratch(false)?, self.inverse.scratch(false)?],
        })
    }

    /// # Safety
    /// The call is valid.
    unsafe fn run(&self, &Convolve { blocks, x, h, y }: &Convolve<T>) -> Result<()> {
        let Blocks { len, first, step, lead } = blocks;
        ensure!(
            len == self.len,
            Shape,
            "a bug in mathmux gave a convolver blocks of another length"
        );
        let (per_column, h) =
            (blocks.count(y.rows()), h.map(|h| h.broadcast([h.rows(), y.cols(), y.count()])));
        self.pool.try_split(per_column * y.cols() * y.count(), GRAIN / len, &|jobs| {
            let Room {
                mut block,
                spectra: [mut spectrum, mut gains],
                scratch: [mut forth, mut back],
            } = self.room()?;
            let mut filter_in_use = None;
            for job in jobs {
                let (column, done) = (job / per_column, job % per_column * step);
                let [x, h, y] = [x, h, y]
                    .map(|z| z.col(column % y.cols()).map(|z| z.narrowed(2, column / y.cols(), 1)));
                if filter_in_use.replace(h.origin) != Some(h.origin) {
                    // SAFETY: it is a column of an input.
                    unsafe { read_padded(h, 0, &mut block) };
                    self.forward.run(parts(&mut block), &mut gains, &mut forth);
                    let factor = Real::nearest(1.0 / len as f64);
                    gains.iter_mut().for_each(|gain| *gain *= factor);
                }
                // SAFETY: as above.
                unsafe { read_padded(x, first + done as isize, &mut block) };
                self.forward.run(parts(&mut block), &mut spectrum, &mut forth);
                let pairs = complex_mut(&mut spectrum).iter_mut().zip(complex(&gains));
                pairs.for_each(|(value, gain)| *value *= gain);
                self.inverse.run(&spectrum, parts(&mut block), &mut back);
                let results = &block[lead..lead + step.min(y.rows() - done)];
                // SAFETY: these rows of the output belong to this job alone.
                results.iter().zip(done..).for_each(|(&value, i)| unsafe { *y.at(i, 0) = value });
            }
            Ok(())
        })
    }
}

fn parts<T: Scalar>(values: &mut [T]) -> &mut [T::Real] {
    // SAFETY: a scalar is laid out, and aligned, as an array of its parts.
    unsafe {
        from_raw_parts_mut(values.as_mut_ptr().cast(), size_of_val(values) / size_of::<T::Real>())
    }
}

/// Fills `block` with a column from index `first` on, and with zeros outside it.
///
/// # Safety
/// The column is readable.
unsafe fn read_padded<T: Scalar>(column: RawOperand<T>, first: isize, block: &mut [T]) {
    let (before, rest) = block.split_at_mut(first.min(0).unsigned_abs().min(block.len()));
    let start = first.max(0).unsigned_abs().min(column.rows());
    let (inside, after) = rest.split_at_mut(rest.len().min(column.rows() - start));
    before.fill(zero());
    after.fill(zero());
    // SAFETY: `inside` is no longer than the column is from `start` on.
    unsafe {
        match column.inc() {
            1 => inside.copy_from_slice(from_raw_parts(column.at(start, 0), inside.len())),
            _ => inside.iter_mut().zip(start..).for_each(|(value, i)| *value = *column.at(i, 0)),
        }
    }
    if column.conj {
        inside.iter_mut().for_each(|value| *value = value.conjugate());
    }
}
