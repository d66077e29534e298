//! Convolution and correlation through the transform.

use super::stages::vetted_bytes;
use super::{fft, ifft, irfft, rfft};
use crate::dispatch::{PlanKey, Prepared};
use crate::elementwise::{self as ew, InPlace};
use crate::memory::Buffer;
use crate::{BatchMut, BatchRef, Element, ElementType, ErrorKind, Queue, Result, Scalar};
use mathmux_api::calls::Convolve;
use mathmux_api::factors::is_double;
use mathmux_api::fft::{Blocks, Convolver};
use mathmux_api::{Complex, Input, Output, Shape, ensure, error};

/// Which part of the convolution of `n` and `m` elements is wanted, as in SciPy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mode {
    /// All `n + m − 1` elements.
    #[default]
    Full,
    /// The middle `n`, from index `(m − 1)/2`.
    Same,
    /// The `|n − m| + 1` that need no zeros beyond the ends.
    Valid,
}

impl Mode {
    /// The length of the result for inputs of these lengths. If one is empty, so is the result, or in
    /// [`Same`](Mode::Same) it is `n` zeros.
    pub fn output_len(self, n: usize, m: usize) -> usize {
        match self {
            Mode::Same => n,
            _ if n == 0 || m == 0 => 0,
            Mode::Full => n.saturating_add(m - 1),
            Mode::Valid => n.abs_diff(m) + 1,
        }
    }
}

/// Each column of `y` = the convolution of those of `x` and `h`: `y[i] = Σ h[j]·x[i − j]`.
///
/// An input with one column or one matrix serves all of the other's. A long signal is cut into blocks, so time and
/// memory grow with its length as `n·log m` and `m`. A GPU runs each block in one kernel if the shorter input has up to
/// 3072 rows, and otherwise transforms whole columns.
///
/// Errors are relative to the largest values in a block, and a NaN spreads through its block. Neither reaches
/// another column.
///
/// ```
/// use mathmux::fft::{Mode, convolve};
///
/// let mut y = [0.0_f64; 4];
/// convolve(&mathmux::Queue::new()?, Mode::Full, &[1.0, 2.0, 3.0], &[1.0, 10.0], &mut y)?;
/// assert_eq!(y.map(f64::round), [1.0, 12.0, 23.0, 30.0]);
/// # Ok::<(), mathmux::Error>(())
/// ```
///
/// # Errors
/// [`Shape`](crate::ErrorKind::Shape) unless `y` has [`Mode::output_len`] rows.
#[doc(alias("fftconvolve", "oaconvolve", "filter"))]
pub fn convolve<'a, T: Scalar>(
    q: &Queue,
    mode: Mode,
    x: impl Into<BatchRef<'a, T>>,
    h: impl Into<BatchRef<'a, T>>,
    y: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    let (x, h, y) = (x.into().input(), h.into().input(), y.into().output());
    q.entry_point("convolve", || run(q, mode, x, h, y))
}

/// [`convolve`] with `h` reversed and conjugated, which is `scipy.signal.correlate`.
///
/// In [`Mode::Valid`] with a shorter `h`, that is `y[i] = Σ x[i + j]·conj(h[j])`.
pub fn correlate<'a, T: Scalar>(
    q: &Queue,
    mode: Mode,
    x: impl Into<BatchRef<'a, T>>,
    h: impl Into<BatchRef<'a, T>>,
    y: impl Into<BatchMut<'a, T>>,
) -> Result<()> {
    let (x, h, y) = (x.into().input(), h.into().input(), y.into().output());
    q.entry_point("correlate", || run(q, mode, x, h.reversed(0).conjugate(), y))
}

fn run<T: Scalar>(q: &Queue, mode: Mode, x: Input<T>, h: Input<T>, y: Output<T>) -> Result<()> {
    let (x, h, y) = (q.accept("x", x)?, q.accept("h", h)?, q.accept("y", y)?);
    let (n, m, rows) = (x.rows(), h.rows(), mode.output_len(x.rows(), h.rows()));
    let fits = |input: Input<T>| Shape([rows, input.cols(), input.count()]).broadcasts_to(y.shape);
    ensure!(
        y.rows() == rows && fits(x) && fits(h),
        Shape,
        "`x` is {}, `h` is {} and `y` is {}; in mode {mode:?}, `y` has {rows} rows, and an input has its columns or one",
        Shape(x.shape),
        Shape(h.shape),
        Shape(y.shape)
    );
    if y.is_empty() || m == 0 {
        return q.fill(T::zero(), y);
    }
    let start = match mode {
        Mode::Full => 0,
        Mode::Same => (m - 1) / 2,
        Mode::Valid => n.min(m) - 1,
    };
    let q = q.serving(![*x, *h, *y].iter().any(|view| view.on_device));
    let (x, h) = if n < m { (h, x) } else { (x, h) };
    let (x, h, y) = (x.unowned_if_on_host(), h.unowned_if_on_host(), y.unowned_if_on_host());

    if let Some(blocks) = best_blocks(q, T::TYPE, [x.rows(), h.rows()], start, rows)
        && let Some(convolver) = convolver(q, T::TYPE, blocks.len)?
    {
        let x = x.broadcast([x.rows(), y.cols(), y.count()])?;
        return convolver.run(Convolve { blocks, x, h, y: y.write_only() });
    }
    let whole = Blocks::single([x.rows(), h.rows()], start, rows, &[2, 3, 5]);
    by_whole_columns(
        q,
        whole.ok_or_else(|| error!(TooLarge, "the length of the convolution overflows"))?,
        x,
        h,
        y,
    )
}

/// The cheapest way to cut a column into blocks that the device's kernel takes, if there is one.
fn best_blocks(
    q: &Queue,
    ty: ElementType,
    lens: [usize; 2],
    start: usize,
    outputs: usize,
) -> Option<Blocks> {
    let (is_fused, filter) = (q.accelerator().is_some(), lens[1]);
    let single = Blocks::single(lens, start, outputs, if is_fused { &[2] } else { &[2, 3, 5] });
    // Blocks that give less than a quarter of their length are not worth a kernel.
    let lengths = (Blocks::FUSED.start().ilog2()..32)
        .map(|log| 1 << log)
        .filter(|&len| filter <= len - len / 4);
    let all = single.into_iter().chain(lengths.map(|len| Blocks::overlapping(len, filter, start)));
    let cost = |blocks: &Blocks| {
        // A GPU takes two real blocks as a complex one. The constants stand for memory traffic and for a call.
        let count =
            blocks.count(outputs).div_ceil(if is_fused && !ty.is_complex() { 2 } else { 1 });
        let len = blocks.len as f64;
        (count as f64 + 0.5) * (len * (len.log2() + 4.0) + if is_fused { 0.0 } else { 600.0 })
    };
    all.filter(|blocks| !is_fused || Blocks::FUSED.contains(&blocks.len))
        .min_by(|a, b| cost(a).total_cmp(&cost(b)))
}

/// The device's kernel for blocks of this length, if it has one.
fn convolver(q: &Queue, ty: ElementType, len: usize) -> Result<Option<Prepared>> {
    let bytes = || vetted_bytes(q, &[len; 2], is_double(ty));
    match q.prepare_cached(PlanKey::Convolver(Convolver { ty, len }), bytes) {
        Err(error) if error.kind() == ErrorKind::Unsupported => Ok(None),
        outcome => outcome,
    }
}

pub(super) fn has_kernel(q: &Queue, ty: ElementType) -> Result<bool> {
    Ok(convolver(q, ty, *Blocks::FUSED.start())?.is_some())
}

/// Convolves with one block, by the device's own transforms.
fn by_whole_columns<T: Scalar>(
    q: &Queue,
    block: Blocks,
    x: Input<T>,
    h: Input<T>,
    y: Output<T>,
) -> Result<()> {
    let frequencies = if T::TYPE.is_complex() { block.len } else { block.len / 2 + 1 };
    let spectrum = |input: Input<T>| {
        let [rows, cols, count] = input.shape;
        let mut padded = Buffer::<T>::zeros(q, [block.len, cols, count])?;
        q.copy(input, padded.output().subrows(0, rows))?;
        let mut spectrum = Buffer::<Complex<T::Real>>::new(q, [frequencies, cols, count])?;
        let target = BatchMut::new(spectrum.output());
        match T::TYPE.is_complex() {
            true => fft(q, retyped::<_, Complex<T::Real>>(padded.input()), target),
            false => rfft(q, retyped::<_, T::Real>(padded.input()), target),
        }
        .map(|()| spectrum)
    };
    let mut product = spectrum(x.broadcast([x.rows(), y.cols(), y.count()])?)?;
    ew::mul(q, InPlace, BatchRef::new(spectrum(h)?.input()), BatchMut::new(product.output()))?;
    let (product, mut result) =
        (BatchRef::new(product.input()), Buffer::<T>::new(q, [block.len, y.cols(), y.count()])?);
    match T::TYPE.is_complex() {
        true => {
            ifft(q, product, BatchMut::new(result.output().reinterpreted::<Complex<T::Real>>()))?
        }
        false => irfft(q, product, BatchMut::new(result.output().reinterpreted::<T::Real>()))?,
    }
    q.copy(result.input().subrows(block.lead, y.rows()), y)
}

/// A view of `T` under the name `U` that the same type also has.
fn retyped<T: Element, U: Element>(x: Input<T>) -> BatchRef<U> {
    BatchRef::new(x.reinterpreted())
}
