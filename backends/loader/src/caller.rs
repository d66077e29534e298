//! All that is compiled for one table line at one element type.
//!
//! There are a thousand of them, so each only passes arguments. Locks, workspaces and errors are left to
//! code that takes the call by address, and is compiled once.

use crate::{Arguments, Convention, Signature, TypeName};
use mathmux_api::{Element, Erased, Operand};
use std::any::type_name;
use std::ffi::c_void;

/// Passes a call, and an `X` beside it, to a function.
pub struct Caller<V: Convention, X = ()> {
    /// That of the function.
    pub signature: Signature,
    call: Pass<V, X>,
}

type Pass<V, X> = unsafe fn(
    Erased,
    &X,
    usize,
    *mut c_void,
    &<V as Convention>::Dialect,
) -> <V as Convention>::Status;

/// The one value of a closure that captures nothing.
///
/// # Safety
/// Somebody has had that value.
#[inline(always)]
unsafe fn closure<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "a table line captures nothing") };
    // SAFETY: it has no bytes, and this is only a copy.
    unsafe { std::mem::zeroed() }
}

impl<V: Convention, X: 'static> Caller<V, X> {
    /// The caller that makes its arguments in this way.
    #[inline(always)]
    pub fn of<C, A: Arguments<V>, F: Fn(&C, &X) -> A + Copy>(_arguments: F) -> &'static Self {
        const {
            &Caller::new(
                A::TYPES,
                type_name::<V::Status>,
                // SAFETY: the closure was given, and `call` is promised the rest.
                #[inline(always)]
                |call, beside, function, handle, dialect| unsafe {
                    closure::<F>()(&*call.cast(), beside).call(function, handle, dialect)
                },
            )
        }
    }

    const fn new(parameters: &'static [TypeName], result: TypeName, call: Pass<V, X>) -> Self {
        Caller { signature: Signature::new(V::TAKES_HANDLE, parameters, result), call }
    }

    /// Calls the function at an address.
    ///
    /// # Safety
    /// `call` points to what this was made for, and the rest is as for [`invoke`](crate::invoke).
    #[inline(always)]
    pub unsafe fn call(
        &self,
        call: Erased,
        beside: &X,
        function: usize,
        handle: *mut c_void,
        dialect: &V::Dialect,
    ) -> V::Status {
        // SAFETY: passed on from the caller.
        unsafe { (self.call)(call, beside, function, handle, dialect) }
    }
}

impl<V: Convention<Status = ()>> Caller<V> {
    /// [`of`](Self::of) for a function that returns the value of the operand after its arguments.
    #[inline(always)]
    pub fn returning<C, A: Arguments<V>, R: Element, F>(_arguments: F) -> &'static Self
    where
        F: Fn(&C) -> (A, Operand<R>) + Copy,
    {
        const {
            &Caller::new(
                A::TYPES,
                type_name::<R>,
                // SAFETY: as in `of`, and a valid call's result is writable.
                #[inline(always)]
                |call, _, function, handle, dialect| unsafe {
                    let (arguments, result) = closure::<F>()(&*call.cast());
                    *result.ptr() = arguments.call(function, handle, dialect)
                },
            )
        }
    }
}
