//! Conversions between any two element types, by way of `f64`.

use super::chunks::{CHUNK, each_chunk};
use crate::arch::vectorized;
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::Convert;
use mathmux_api::{
    Complex, Element, ElementType, RawView, Real, bf16, f16, for_types, with_element,
};

pub(super) fn register(kernels: &mut Kernels) {
    for_types!(T in element => register_from::<T>(kernels));
}

fn register_from<T: Element>(kernels: &mut Kernels) {
    for_types!(U in element => kernels.add(|pool, call: &Convert<T, U>| {
        // SAFETY: a kernel is only run with a valid call.
        unsafe { convert(pool, call.shift, call.rounds, *call.x, *call.y) }
    }));
}

trait Number: Element {
    /// The real and the imaginary part.
    fn widen(self) -> [f64; 2];
    fn narrow(parts: [f64; 2]) -> Self;
}

macro_rules! numbers {
    ($($($T:ty),* => $widen:expr, $narrow:expr;)*) => {$($(
        impl Number for $T {
            #[inline(always)]
            fn widen(self) -> [f64; 2] {
                #[allow(clippy::unnecessary_cast, reason = "one of the types is `f64`")]
                [$widen(self), 0.0]
            }

            #[inline(always)]
            fn narrow([re, _]: [f64; 2]) -> Self {
                $narrow(re)
            }
        }
    )*)*};
}

numbers! {
    f32, f64, i8, i16, i32, i64, u8, u16, u32, u64 => |value| value as f64, |value| value as Self;
    f16, bf16 => Self::to_f64, |value| Self::from_f32(value as f32);
}

impl<R: Real> Number for Complex<R> {
    #[inline(always)]
    fn widen(self) -> [f64; 2] {
        [self.re.into(), self.im.into()]
    }

    #[inline(always)]
    fn narrow([re, im]: [f64; 2]) -> Self {
        Complex::new(R::nearest(re), R::nearest(im))
    }
}

/// # Safety
/// `from` has an element for each of the parts.
#[inline(never)]
unsafe fn widen<T: Number>(from: *const u8, re: &mut [f64], im: &mut [f64]) {
    vectorized!(for (i, (re, im)) in re.iter_mut().zip(im).enumerate() {
        // SAFETY: the caller vouches for it.
        [*re, *im] = unsafe { *from.cast::<T>().add(i) }.widen();
    })
}

/// # Safety
/// `to` has room for an element for each of the parts.
#[inline(never)]
unsafe fn narrow<T: Number>(to: *mut u8, re: &[f64], im: &[f64]) {
    vectorized!(for (i, (&re, &im)) in re.iter().zip(im).enumerate() {
        // SAFETY: the caller vouches for it.
        unsafe { to.cast::<T>().add(i).write(T::narrow([re, im])) };
    })
}

/// # Safety
/// Each run has `len` elements of its type.
unsafe fn resize<T: Number, U: Number>(len: usize, from: *const u8, to: *mut u8) {
    let (from, to) = (from.cast::<T>(), to.cast::<U>());
    vectorized!(for i in 0..len {
        // SAFETY: the index is within both runs.
        unsafe { to.add(i).write(U::narrow((*from.add(i)).widen())) };
    })
}

/// # Safety
/// They are the operands of a valid call.
#[inline(never)]
unsafe fn convert(pool: &Pool, shift: f64, rounds: bool, x: RawView, y: RawView) {
    // SAFETY: each run has that many elements of its view's type.
    unsafe {
        each_chunk(pool, &mut [y, x], 0, &|len, to, from, _| {
            convert_run(shift, rounds, len, (x.ty, from[0]), (y.ty, to))
        })
    }
}

/// # Safety
/// Each run has `len` elements of its type, and they do not overlap.
pub(super) unsafe fn convert_run(
    shift: f64,
    rounds: bool,
    len: usize,
    (from_type, from): (ElementType, *const u8),
    (to_type, to): (ElementType, *mut u8),
) {
    // Mixed precision is common enough to skip the buffers.
    // SAFETY: the runs have these types.
    unsafe {
        match (from_type, to_type, shift != 0.0 || rounds) {
            (ElementType::F32, ElementType::F64, false) => {
                return resize::<f32, f64>(len, from, to);
            }
            (ElementType::F64, ElementType::F32, false) => {
                return resize::<f64, f32>(len, from, to);
            }
            _ => {}
        }
    }
    let [re, im] = &mut [[0.0; CHUNK]; 2];
    for first in (0..len).step_by(CHUNK) {
        let len = CHUNK.min(len - first);
        let (re, im) = (&mut re[..len], &mut im[..len]);
        // SAFETY: these elements are within the run.
        with_element!(from_type, T => unsafe { widen::<T>(from.add(first * size_of::<T>()), re, im) });
        if shift != 0.0 {
            re.iter_mut().for_each(|value| *value += shift);
        }
        if rounds {
            vectorized!(re.iter_mut().for_each(|value| *value = value.round_ties_even()));
        }
        // SAFETY: these elements are within the run.
        with_element!(to_type, T => unsafe { narrow::<T>(to.add(first * size_of::<T>()), re, im) });
    }
}
