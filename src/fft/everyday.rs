//! Transforms along the axes of a view.

use super::Norm;
use super::arrays::Source;
use super::schedule::{Axis, Problem, Schedule};
use crate::dispatch::Evaluation;
use crate::elementwise::Input;
use crate::elementwise::input::Stored;
use crate::elementwise::nodes::Node;
use crate::{BatchMut, BatchRef, Element, Queue, Real, Result};
use mathmux_api::fft::DftKind;
use mathmux_api::{BorrowKind, Complex, Operand, Output, RawView, Shape, ensure};

macro_rules! complex_transforms {
    ($($(#[$doc:meta])* $name:ident $kind:ident $rank:literal;)*) => {$(
        $(#[$doc])*
        pub fn $name<'a, R: Real, X: Input<'a, Complex<R>>>(
            q: &Queue,
            x: X,
            y: impl Into<BatchMut<'a, Complex<R>>>,
        ) -> Result<()> {
            let (x, y) = (x.input_node(), y.into().output());
            let x = match X::as_view(&x) {
                Some(view) => Given::View(view),
                None if X::is_in_place() => Given::InPlace,
                None => Given::Expression(&x),
            };
            q.entry_point(stringify!($name), || complex(q, DftKind::$kind, $rank, x, y))
        }
    )*};
}

complex_transforms! {
    /// `y` = the transform of each column of `x`.
    ///
    /// ```
    /// use mathmux::elementwise::InPlace;
    /// use mathmux::{MatMut, Queue, c64, fft};
    ///
    /// let mut values = [1.0, 2.0, 3.0, 5.0].map(c64::from);
    /// // The rows of a matrix, in place.
    /// fft::fft(&Queue::new()?, InPlace, MatMut::row_major(&mut values, 2, 2)?.t_mut())?;
    /// assert_eq!(values, [3.0, -1.0, 8.0, -2.0].map(c64::from));
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    fft Forward 1;
    /// The inverse of [`fft`].
    ifft Inverse 1;
    /// `y` = the two-dimensional transform of each matrix of `x`.
    fft2 Forward 2;
    /// The inverse of [`fft2`].
    ifft2 Inverse 2;
    /// `y` = the transform of `x` along all its axes. For more than three, see [`Plan`](super::Plan).
    fftn Forward 3;
    /// The inverse of [`fftn`].
    ifftn Inverse 3;
}

macro_rules! real_transforms {
    ($($(#[$doc:meta])* $name:ident $run:ident $rank:literal: $X:ty => $Y:ty;)*) => {$(
        $(#[$doc])*
        pub fn $name<'a, R: Real>(q: &Queue, x: impl Input<'a, $X, $Y>, y: impl Into<BatchMut<'a, $Y>>) -> Result<()> {
            let (x, y) = (x.input_node(), y.into().output());
            q.entry_point(stringify!($name), || {
                let y = q.accept("y", y)?;
                $run(q, $rank, Stored::new(q, "x", &x, y.on_device)?.input(), y)
            })
        }
    )*};
}

real_transforms! {
    /// `y` = the frequencies from zero up of each real column of `x`. For `n` rows, `y` has `n/2 + 1`.
    rfft from_real 1: R => Complex<R>;
    /// The inverse of [`rfft`]. The rows of `y` say whether the signal's length is odd.
    ///
    /// As in NumPy, the imaginary parts at frequency zero and at Nyquist's are ignored.
    irfft to_real 1: Complex<R> => R;
    /// `y` = half of the two-dimensional transform of each real matrix of `x`.
    ///
    /// The shape of `y` says which axis is halved to `n/2 + 1`. NumPy's choice is the columns. The quickest is the
    /// axis that is contiguous in memory, which in a [`Matrix`](crate::Matrix) is the rows.
    rfft2 from_real 2: R => Complex<R>;
    /// The inverse of [`rfft2`]. It ends with an [`irfft`] along the halved axis.
    irfft2 to_real 2: Complex<R> => R;
    /// [`rfft2`] along all the axes of `x`, any one of which is halved.
    rfftn from_real 3: R => Complex<R>;
    /// The inverse of [`rfftn`].
    irfftn to_real 3: Complex<R> => R;
}

/// The input of a complex transform.
enum Given<'a, T> {
    View(BatchRef<'a, T>),
    InPlace,
    Expression(&'a dyn Node),
}

/// The order of axes in which a view lies in memory, with a halved axis first.
#[derive(Clone, Copy)]
struct Order([usize; 3]);

impl Order {
    fn of(view: &RawView, halved: Option<usize>) -> Order {
        let mut axes = [0, 1, 2];
        axes.sort_by_key(|&axis| {
            (Some(axis) != halved, view.shape[axis] == 1, view.strides[axis].unsigned_abs())
        });
        Order(axes)
    }

    fn apply<T: Element, B: BorrowKind>(self, operand: Operand<T, B>) -> Operand<T, B> {
        let [first, second, _] = self.0;
        operand.swapped(0, first).swapped(1, if second == 0 { first } else { second })
    }

    /// The axes of a signal whose first `rank` are transformed.
    fn axes(self, signal: &RawView, rank: usize) -> [Axis; 3] {
        self.0.map(|axis| Axis { len: signal.shape[axis], is_transformed: axis < rank })
    }
}

fn schedule<R: Real>(
    q: &Queue,
    kind: DftKind,
    axes: [Axis; 3],
    x: Option<&RawView>,
    y: &RawView,
) -> Result<Schedule<R>> {
    let q = q.serving(!y.on_device && x.is_none_or(|x| !x.on_device));
    let reads_input =
        x.is_some_and(|x| x.is_dense() && !x.conj && x.on_device == q.accelerator().is_some());
    Schedule::new(q, Problem { kind, axes: &axes, norm: Norm::Backward, reads_input })
}

fn complex<R: Real>(
    q: &Queue,
    kind: DftKind,
    rank: usize,
    x: Given<Complex<R>>,
    y: Output<Complex<R>>,
) -> Result<()> {
    let mut y = q.accept("y", y)?.unowned_if_on_host();
    let y_shape = y.shape;
    let check = |shape| {
        ensure!(shape == y_shape, Shape, "`x` is {} and `y` is {}", Shape(shape), Shape(y_shape));
        Ok(())
    };
    let x = match x {
        Given::View(x) => check(x.input().shape).and(q.accept("x", x.input()).map(Some))?,
        Given::InPlace => None,
        Given::Expression(x) => {
            let mut evaluation = Evaluation::with_target(q, y.reborrow())?;
            let value = evaluation.value_of("x", x, <Complex<R>>::TYPE)?;
            check(evaluation.shape())?;
            evaluation.run(value).map(|()| None)?
        }
    };
    if y.is_empty() {
        return Ok(());
    }
    let order = Order::of(&y, None);
    let (axes, x, mut y) =
        (order.axes(&y, rank), x.map(|x| order.apply(x.unowned_if_on_host())), order.apply(y));
    let schedule = schedule(q, kind, axes, x.as_deref(), &y)?;
    schedule.run_complex(x.as_ref().map(|x| x as &dyn Source<_>), &mut y)
}

/// The one of the first `rank` axes on which a spectrum has half of a real signal's frequencies.
fn halved_axis(
    rank: usize,
    names: [&str; 2],
    signal: &RawView,
    spectrum: &RawView,
) -> Result<usize> {
    let is_halved = |&axis: &usize| {
        let mut shape = signal.shape;
        shape[axis] = shape[axis] / 2 + 1;
        // An empty signal's spectrum may be empty too.
        shape == spectrum.shape || signal.shape[axis] == 0 && signal.shape == spectrum.shape
    };
    let rule = if rank == 1 { "rows" } else { "along one transformed axis" };
    (0..rank).find(is_halved).ok_or_else(|| {
        let ([x, y], [signal, spectrum]) =
            (names, [signal, spectrum].map(|view| Shape(view.shape)));
        mathmux_api::error!(
            Shape,
            "`{x}` is {signal} and `{y}` is {spectrum}; for n {rule}, a spectrum has n/2 + 1"
        )
    })
}

fn from_real<R: Real>(
    q: &Queue,
    rank: usize,
    x: mathmux_api::Input<R>,
    y: Output<Complex<R>>,
) -> Result<()> {
    let order = Order::of(&y, Some(halved_axis(rank, ["x", "y"], &x, &y)?));
    if x.is_empty() {
        return q.fill(Complex::default(), y);
    }
    let axes = order.axes(&x, rank);
    let (x, mut y) = (order.apply(x.unowned_if_on_host()), order.apply(y.unowned_if_on_host()));
    schedule(q, DftKind::RealForward, axes, Some(&x), &y)?.run_from_real(&x, &mut y)
}

fn to_real<R: Real>(
    q: &Queue,
    rank: usize,
    x: mathmux_api::Input<Complex<R>>,
    y: Output<R>,
) -> Result<()> {
    let order = Order::of(&y, Some(halved_axis(rank, ["y", "x"], &y, &x)?));
    if y.is_empty() {
        return Ok(());
    }
    let axes = order.axes(&y, rank);
    let (x, mut y) = (order.apply(x.unowned_if_on_host()), order.apply(y.unowned_if_on_host()));
    schedule(q, DftKind::RealInverse, axes, Some(&x), &y)?.run_to_real(&x, &mut y)
}
