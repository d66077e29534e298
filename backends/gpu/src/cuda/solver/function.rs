//! Calling one of cuSOLVER's functions, with the stream's handle and a workspace.

use super::CODES;
use crate::Stream;
use crate::blas::convention::WithHandle;
use crate::cuda::blas::BLAS;
use crate::status::Status;
use crate::vendor::Handle;
use mathmux_api::{Accelerator, Result, ensure, memory};
use mathmux_kernels::Scratch;
use mathmux_loader::{Callee, Caller, Plain, Width, functions};
use std::any::Any;
use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::ptr::null_mut;
use std::sync::Arc;

functions! {
    pub(super) struct Dense {
        Create(*mut Handle) -> Status;
        Destroy(Handle) -> Status;
        SetStream(Handle, Handle) -> Status;
        CreateParams(*mut Handle) -> Status;
        DestroyParams(Handle) -> Status;
    }
}

/// One stream's handle and parameters. Dropped with the device current.
struct Session {
    api: Dense,
    handle: Handle,
    params: Handle,
}

// SAFETY: cuSOLVER's handles may move between threads, and the stream's lock guards their use.
unsafe impl Send for Session {}

impl Session {
    /// The session has to be kept in that stream's handles.
    fn new(api: Dense, stream: &Stream) -> Result<Session> {
        let mut handle = null_mut();
        // SAFETY: each handle is used only once it has been made, and the stream outlives them.
        unsafe {
            CODES.check((api.Create)(&mut handle))?;
            let mut session = Session { api, handle, params: null_mut() };
            CODES.check((api.SetStream)(handle, stream.raw_stream()))?;
            CODES.check((api.CreateParams)(&mut session.params))?;
            Ok(session)
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: this is their last use.
        unsafe {
            if !self.params.is_null() {
                (self.api.DestroyParams)(self.params);
            }
            (self.api.Destroy)(self.handle);
        }
    }
}

/// What a line may use beside its call.
pub(super) struct Workspace {
    params: Handle,
    /// Where a query answers: with bytes on the device and on the host, or with elements.
    pub answers: (*mut usize, *mut usize, *mut c_int),
    pub device: (*mut c_void, usize),
    pub host: (*mut c_void, usize),
    /// For a function whose `info` only reports wrong arguments.
    info: *mut c_int,
}

impl Workspace {
    pub fn params(&self) -> Plain<Handle> {
        Plain(self.params)
    }

    pub fn no_info(&self) -> Plain<*mut c_int> {
        Plain(self.info)
    }
}

/// A function's address, and the caller for its arguments.
pub(super) type Bound = (usize, Caller<WithHandle, Workspace>);

/// One function with its workspace.
pub(super) struct Function {
    pub api: Dense,
    pub width: Width,
    /// The bytes in which the query counts.
    pub unit: usize,
    pub query: Option<Bound>,
    pub routine: Bound,
}

impl Function {
    /// Calls the query, and then the function with the workspace that it asked for.
    ///
    /// # Safety
    /// The operands are valid, and what the callers were made for.
    pub unsafe fn run(&self, stream: &Stream, operands: &dyn Any) -> Result<()> {
        let Function { api, unit, ref query, ref routine, .. } = *self;
        // SAFETY: the lines give the functions' arguments, and the workspace is as the query asks.
        let call = |&(address, ref caller): &Bound, handle, work: &Workspace| unsafe {
            caller.call(&Callee { address, handle, dialect: &BLAS.flags }, operands, work)
        };
        stream.with_handles(|handles| {
            let session = match &mut handles.solver {
                Some(session) => session,
                empty => empty.insert(Box::new(Session::new(api, stream)?)),
            };
            let &Session { handle, params, .. } =
                session.downcast_ref().expect("a CUDA stream has a cuSOLVER session");
            let (mut device_len, mut host_len, mut elements, none) = (0, 0, 0, (null_mut(), 0));
            let answers = (&raw mut device_len, &raw mut host_len, &raw mut elements);
            let asking = Workspace { params, answers, device: none, host: none, info: null_mut() };
            CODES.check(query.as_ref().map_or(0, |query| call(query, handle, &asking)))?;
            ensure!(
                elements >= 0,
                TooLarge,
                "the workspace is more than cuSOLVER's 32-bit integers reach"
            );
            let device_len = device_len.max(elements as usize);
            let (device, info) = (
                Scratch::new(stream, device_len.saturating_mul(unit))?,
                Scratch::new(stream, size_of::<c_int>())?,
            );
            let mut host = memory::filled(host_len.div_ceil(size_of::<u128>()), 0_u128)?;
            let (device, info) = ((device.ptr().cast(), device_len), info.ptr().cast());
            let status = call(
                routine,
                handle,
                &Workspace { device, host: (host.as_mut_ptr().cast(), host_len), info, ..asking },
            );
            let done = if host.is_empty() { Ok(()) } else { stream.sync() };
            CODES.check(status).and(done)
        })
    }
}

/// A [`Function`] whose arguments are made from a `C`.
pub(super) struct SolverFn<C>(pub Arc<Function>, PhantomData<fn(&C)>);

impl<C> Clone for SolverFn<C> {
    fn clone(&self) -> Self {
        SolverFn(self.0.clone(), PhantomData)
    }
}

impl<C: Any> SolverFn<C> {
    pub fn new(function: Arc<Function>) -> Self {
        SolverFn(function, PhantomData)
    }

    /// # Safety
    /// The operands are valid, and in the device's memory unless the function takes them on the host.
    pub unsafe fn run(&self, stream: &Stream, operands: &C) -> Result<()> {
        // SAFETY: the operands are valid, and of the type that the lines were written for.
        unsafe { self.0.run(stream, operands) }
    }
}
