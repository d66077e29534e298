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
    // SAFETY: it asks the same of the views.
    unsafe { copy_shared(&Pool::alone(), source, target) }
}

/// [`copy`] on as many threads as that is worth.
///
/// # Safety
/// As for that.
unsafe fn copy_shared(pool: &Pool, source: RawView, target: RawView) {
    unsafe fn map<T: Copy>(pool: &Pool, views: [RawView; 2], change: impl Fn(T) -> T + Sync) {
        // SAFETY: the caller vouches for both views, and `T` has their elements' size.
        each_plainly(pool, views, |[to, from]: [*mut T; 2]| unsafe { *to = change(*from) });
    }
    let views = [target, source];
    // SAFETY: each type has the size of the views' elements. Byte arrays ask for no alignment.
    unsafe {
        match (source.conj, source.ty.size()) {
            (true, 8) => map(pool, views, c32::conjugate),
            (true, _) => map(pool, views, c64::conjugate),
            (false, 1) => map::<[u8; 1]>(pool, views, |bytes| bytes),
            (false, 2) => map::<[u8; 2]>(pool, views, |bytes| bytes),
            (false, 4) => map::<[u8; 4]>(pool, views, |bytes| bytes),
            (false, 8) => map::<[u8; 8]>(pool, views, |bytes| bytes),
            (false, _) => map::<[u8; 16]>(pool, views, |bytes| bytes),
        }
    }
}

unsafe fn assign<T: Element>(pool: &Pool, call: &Assign<T>) {
    // SAFETY: the call is valid.
    unsafe { copy_shared(pool, *call.x, *call.y) }
}

unsafe fn full<T: Element>(pool: &Pool, call: &Full<T>) {
    let value = RawOperand::reading(std::slice::from_ref(&call.value));
    // SAFETY: the call is valid, and its value outlives the copy.
    unsafe { copy_shared(pool, value.broadcast(call.y.shape), *call.y) }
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
        each_plainly(&Pool::alone(), [*y], |[y]: [*mut T; 1]| unsafe { *y = T::zero() });
    } else if !beta.is_one() {
        // SAFETY: likewise.
        unsafe { multiply(beta, y) }
    }
}
