//! All that is compiled for one table line at one element type.
//!
//! There are a thousand of them, so each only passes arguments. Locks, workspaces and errors are left to
//! code that does not know the call's type, and is compiled once.

use crate::{Arguments, Convention, Signature};
use mathmux_api::{Element, Operand, downcast};
use std::any::Any;
use std::ffi::c_void;
use std::marker::PhantomData;

/// Passes a call to a foreign function. Its arguments may also come from an `X`, such as a workspace.
pub struct Caller<V: Convention, X = ()> {
    /// That of the function.
    pub signature: Signature,
    line: Box<dyn Line<V, X>>,
}

/// The function that a [`Caller`] is to call.
pub struct Callee<'a, V: Convention> {
    /// Its address.
    pub address: usize,
    /// Its library's handle, if the convention has one.
    pub handle: *mut c_void,
    /// Its library's dialect of the convention.
    pub dialect: &'a V::Dialect,
}

impl<V: Convention> Callee<'_, V> {
    /// Calls it.
    ///
    /// # Safety
    /// It has the signature that the arguments, `V` and `R` make, and they are valid for it.
    #[inline]
    pub unsafe fn invoke<R>(&self, arguments: impl Arguments<V>) -> R {
        // SAFETY: the function has this signature, and the handle and dialect are its library's.
        unsafe { arguments.call(self.address, self.handle, self.dialect) }
    }
}

impl<V: Convention, X> Caller<V, X> {
    /// The caller that makes its arguments from a `C` in this way.
    pub fn new<C: Any, A: Arguments<V>>(
        arguments: impl Fn(&C, &X) -> A + Send + Sync + 'static,
    ) -> Self {
        let line = Box::new(ForStatus(arguments, PhantomData));
        Caller { signature: A::signature::<V::Status>(), line }
    }

    /// Calls the function with the arguments for `call`.
    ///
    /// # Safety
    /// The function has this caller's signature, and the arguments that come out are valid for it.
    /// An operand that gets its result is writable host memory.
    ///
    /// # Panics
    /// If `call` is not of the type that this was made for.
    #[inline]
    pub unsafe fn call(&self, callee: &Callee<'_, V>, call: &dyn Any, beside: &X) -> V::Status {
        // SAFETY: `signature` was made from this line's arguments, so the function takes them.
        unsafe { self.line.call(callee, call, beside) }
    }
}

impl<V: Convention<Status = ()>> Caller<V> {
    /// [`new`](Self::new) for a function that returns a value, with the operand that gets it.
    pub fn returning<C: Any, A: Arguments<V>, R: Element>(
        arguments: impl Fn(&C) -> (A, Operand<R>) + Send + Sync + 'static,
    ) -> Self {
        Caller { signature: A::signature::<R>(), line: Box::new(ForValue(arguments, PhantomData)) }
    }
}

/// A table line, whatever its call and its arguments.
trait Line<V: Convention, X>: Send + Sync {
    /// # Safety
    /// As for [`Caller::call`].
    unsafe fn call(&self, callee: &Callee<'_, V>, call: &dyn Any, beside: &X) -> V::Status;
}

/// The line of a function that returns its convention's status.
struct ForStatus<C, F>(F, PhantomData<fn(&C)>);

impl<V: Convention, X, C: Any, A: Arguments<V>, F> Line<V, X> for ForStatus<C, F>
where
    F: Fn(&C, &X) -> A + Send + Sync,
{
    unsafe fn call(&self, callee: &Callee<'_, V>, call: &dyn Any, beside: &X) -> V::Status {
        // SAFETY: the function takes an `A`, and this one is valid for it.
        unsafe { callee.invoke(self.0(downcast(call), beside)) }
    }
}

/// The line of a function that returns the call's result.
struct ForValue<C, F>(F, PhantomData<fn(&C)>);

impl<V: Convention<Status = ()>, C: Any, A: Arguments<V>, R: Element, F> Line<V, ()>
    for ForValue<C, F>
where
    F: Fn(&C) -> (A, Operand<R>) + Send + Sync,
{
    unsafe fn call(&self, callee: &Callee<'_, V>, call: &dyn Any, (): &()) {
        let (arguments, result) = self.0(downcast(call));
        // SAFETY: the function takes these arguments and returns an `R`, and `result` is writable.
        unsafe { *result.ptr() = callee.invoke(arguments) }
    }
}
