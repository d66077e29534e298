//! Copying, filling and scaling views with any strides.

use crate::each::{each, each_plainly};
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::{Assign, Full, Scale};
use mathmux_api::{
    Element, ElementType, RawOperand, RawView, Scalar, c32, c64, for_types, with_element,
};

pub(crate) fn register(kernels: &mut Kernels) {
    for &ty in ElementType::ALL {
        with_element!(ty, T => {
            kernels.add(assign::<T>);
            kernels.add(full::<T>);
        });
    }
    for_types!(T in scalar => kernels.add(scale::<T>));
}

/// Copies between two host views of one shape and type, conjugating if the source says so.
///
/// # Safety
/// The source is readable and the target writable, and they do not overlap.
pub unsafe fn copy(source: RawView, target: RawView) {
    unsafe fn map<T: Copy>(source: RawView, target: RawView, change: impl Fn(T) -> T) {
        // SAFETY: the caller vouches for both views, and `T` has their elements' size.
        each_plainly([target, source], |[to, from]: [*mut T; 2]| unsafe { *to = change(*from) });
    }
    // SAFETY: the caller's guarantee is passed on. Byte arrays ask for no alignment.
    unsafe {
        match (source.conj, source.ty.size()) {
            (true, 8) => map(source, target, c32::conjugate),
            (true, _) => map(source, target, c64::conjugate),
            (false, 1) => map::<[u8; 1]>(source, target, |bytes| bytes),
            (false, 2) => map::<[u8; 2]>(source, target, |bytes| bytes),
            (false, 4) => map::<[u8; 4]>(source, target, |bytes| bytes),
            (false, 8) => map::<[u8; 8]>(source, target, |bytes| bytes),
            (false, _) => map::<[u8; 16]>(source, target, |bytes| bytes),
        }
    }
}

unsafe fn assign<T: Element>(_: &Pool, call: &Assign<T>) {
    // SAFETY: the call is valid.
    unsafe { copy(*call.x, *call.y) }
}

unsafe fn full<T: Element>(_: &Pool, call: &Full<T>) {
    let value = RawOperand::reading(std::slice::from_ref(&call.value));
    // SAFETY: the call is valid, and its value outlives the copy.
    unsafe { copy(value.broadcast(call.y.shape), *call.y) }
}

unsafe fn scale<T: Scalar>(_: &Pool, call: &Scale<T>) {
    // SAFETY: the call is valid.
    unsafe { multiply(call.alpha, call.y) }
}

/// `y = alpha·y`
///
/// # Safety
/// `y` is writable host memory.
unsafe fn multiply<T: Scalar>(alpha: T, y: RawOperand<T>) {
    // SAFETY: the caller vouches for `y`.
    each([*y], |[y]: [*mut T; 1]| unsafe { *y *= alpha });
}

/// `y = beta·y`, where a `beta` of zero does not read `y`.
///
/// # Safety
/// `y` is writable host memory.
#[inline(never)]
pub(crate) unsafe fn apply_beta<T: Scalar>(beta: T, y: RawOperand<T>) {
    if beta.is_zero() {
        // SAFETY: the caller vouches for `y`.
        each_plainly([*y], |[y]: [*mut T; 1]| unsafe { *y = T::zero() });
    } else if !beta.is_one() {
        // SAFETY: likewise.
        unsafe { multiply(beta, y) }
    }
}
