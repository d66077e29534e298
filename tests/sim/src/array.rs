//! Operands in device memory, checked by rocBLAS's rules.

use crate::dense::{C, Dense, ZERO};
use crate::device::{Outcome, rule};
use crate::handle::{Context, INVALID_POINTER, INVALID_SIZE};
use half::{bf16, f16};
use num_complex::Complex;
use std::ffi::c_int;

pub type C32 = Complex<f32>;

pub trait Element: Copy + 'static {
    type Real: Element;

    fn widen(self) -> C;
    fn narrow(value: C) -> Self;
}

macro_rules! elements {
    ($($T:ty, $Real:ty, $widen:expr, $narrow:expr;)*) => {$(
        impl Element for $T {
            type Real = $Real;

            fn widen(self) -> C {
                $widen(self)
            }

            fn narrow(value: C) -> Self {
                $narrow(value)
            }
        }
    )*};
}

elements! {
    i8, i8, |v| C::from(f64::from(v)), |v: C| v.re as i8;
    f16, f16, |v| C::from(f64::from(v)), |v: C| f16::from_f64(v.re);
    bf16, bf16, |v| C::from(f64::from(v)), |v: C| bf16::from_f64(v.re);
    i32, i32, |v| C::from(f64::from(v)), |v: C| v.re as i32;
    f32, f32, |v| C::from(f64::from(v)), |v: C| v.re as f32;
    f64, f64, C::from, |v: C| v.re;
    C32, f32, |v: C32| C::new(v.re.into(), v.im.into()), |v: C| C32::new(v.re as f32, v.im as f32);
    C, f64, |v| v, |v| v;
}

/// The real type of `T`.
pub type Real<T> = <T as Element>::Real;

/// Where element `(i, j)` is, if it is stored.
type Position = Box<dyn Fn(usize, usize) -> Option<usize> + Send>;

pub struct Array {
    rows: usize,
    cols: usize,
    real: usize,
    position: Position,
    read: fn(usize, usize) -> C,
    write: fn(usize, usize, C),
}

/// Sizes that mathmux never leaves at zero.
pub fn sizes<const N: usize>(sizes: [c_int; N]) -> Outcome<[usize; N]> {
    rule(sizes.iter().all(|&size| size > 0), INVALID_SIZE, "a size that is not positive")?;
    Ok(sizes.map(|size| size as usize))
}

impl Context<'_> {
    fn array<T: Element>(
        &mut self,
        pointer: usize,
        [rows, cols]: [usize; 2],
        span: usize,
        position: Position,
    ) -> Outcome<Array> {
        let real = self
            .machine
            .resolve(pointer, span * size_of::<T>())
            .filter(|_| pointer.is_multiple_of(size_of::<T>()));
        rule(
            real.is_some(),
            INVALID_POINTER,
            "an operand that is not wholly in the device's memory",
        )?;
        Ok(Array {
            rows,
            cols,
            real: real.unwrap_or(0),
            position,
            read: |real, at| unsafe { *(real as *const T).add(at) }.widen(),
            write: |real, at, value| unsafe { *(real as *mut T).add(at) = T::narrow(value) },
        })
    }

    pub fn matrix<T: Element>(
        &mut self,
        pointer: usize,
        (rows, cols): (c_int, c_int),
        ld: c_int,
    ) -> Outcome<Array> {
        rule(ld >= rows, INVALID_SIZE, "a leading dimension under the number of rows")?;
        let [rows, cols, ld] = sizes([rows, cols, ld])?;
        self.array::<T>(
            pointer,
            [rows, cols],
            (cols - 1) * ld + rows,
            Box::new(move |i, j| Some(i + j * ld)),
        )
    }

    pub fn band<T: Element>(
        &mut self,
        pointer: usize,
        (rows, cols): (c_int, c_int),
        (below, above): (c_int, c_int),
        ld: c_int,
    ) -> Outcome<Array> {
        rule(
            below >= 0 && above >= 0 && ld > below + above,
            INVALID_SIZE,
            "diagonals that do not fit",
        )?;
        let ([rows, cols, ld], below, above) =
            (sizes([rows, cols, ld])?, below as usize, above as usize);
        let position =
            move |i, j| (i <= j + below && j <= i + above).then(|| above + i - j + j * ld);
        self.array::<T>(
            pointer,
            [rows, cols],
            (cols - 1) * ld + below + above + 1,
            Box::new(position),
        )
    }

    /// One triangle of order `n`: in full storage, with `k` diagonals in band storage, or packed.
    pub fn triangle<T: Element>(
        &mut self,
        lower: bool,
        n: c_int,
        pointer: usize,
        k: Option<c_int>,
        ld: Option<c_int>,
    ) -> Outcome<Array> {
        let whole = match (k, ld) {
            (Some(k), Some(ld)) => {
                self.band::<T>(pointer, (n, n), if lower { (k, 0) } else { (0, k) }, ld)?
            }
            (None, Some(ld)) => self.matrix::<T>(pointer, (n, n), ld)?,
            (_, None) => {
                let [n] = sizes([n])?;
                let start =
                    move |j: usize| if lower { j * n - j * (j + 1) / 2 } else { j * (j + 1) / 2 };
                self.array::<T>(
                    pointer,
                    [n, n],
                    n * (n + 1) / 2,
                    Box::new(move |i, j| Some(start(j) + i)),
                )?
            }
        };
        Ok(whole.triangle(lower))
    }

    pub fn vector<T: Element>(&mut self, pointer: usize, len: c_int, inc: c_int) -> Outcome<Array> {
        let [len, step] = sizes([len, inc.abs()])?;
        let position = move |i, _| Some(if inc > 0 { i } else { len - 1 - i } * step);
        self.array::<T>(pointer, [len, 1], (len - 1) * step + 1, Box::new(position))
    }

    /// A vector of a routine that does nothing unless the increment is positive.
    pub fn forward<T: Element>(
        &mut self,
        pointer: usize,
        len: c_int,
        inc: c_int,
    ) -> Outcome<Array> {
        sizes([inc])?;
        self.vector::<T>(pointer, len, inc)
    }

    /// The result of a reduction.
    pub fn result<T: Element>(&mut self, pointer: usize) -> Outcome<Array> {
        rule(
            self.scalars_on_device,
            INVALID_POINTER,
            "a device result in the host's pointer mode",
        )?;
        self.vector::<T>(pointer, 1, 1)
    }
}

impl Array {
    /// Only one triangle.
    pub fn triangle(self, lower: bool) -> Array {
        let Array { position, .. } = self;
        Array {
            position: Box::new(move |i, j| position(i, j).filter(|_| i == j || (i > j) == lower)),
            ..self
        }
    }

    /// The elements, with zeros for those that are not stored.
    pub fn load(&self) -> Dense {
        Dense::new(self.rows, self.cols, |i, j| {
            (self.position)(i, j).map_or(ZERO, |at| (self.read)(self.real, at))
        })
    }

    /// `self = alpha·new + beta·self`, where a `beta` of zero reads nothing.
    pub fn update(&self, alpha: C, new: &Dense, beta: C) {
        for (i, j) in (0..self.cols).flat_map(|j| (0..self.rows).map(move |i| (i, j))) {
            if let Some(at) = (self.position)(i, j) {
                let kept = if beta == ZERO { ZERO } else { beta * (self.read)(self.real, at) };
                let scaled = if alpha == 1.0.into() { new[(i, j)] } else { alpha * new[(i, j)] };
                (self.write)(self.real, at, scaled + kept);
            }
        }
    }

    /// Drops the imaginary parts of the diagonal, if `is_hermitian`.
    pub fn settle(&self, is_hermitian: bool) {
        for at in (0..self.rows).filter(|_| is_hermitian).filter_map(|i| (self.position)(i, i)) {
            (self.write)(self.real, at, (self.read)(self.real, at).re.into());
        }
    }

    pub fn store(&self, new: &Dense) {
        self.update(1.0.into(), new, ZERO);
    }
}
