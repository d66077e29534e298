//! cuSOLVER, through its 64-bit interface, whose workspace sizes cannot overflow.

use super::batches::data_type;
use super::blas::{BLAS, version};
use crate::Stream;
use crate::status::{Codes, Status};
use crate::vendor::{Handle, Solver};
use mathmux_api::calls::{Getrf, Getrs, Potrf, Potrs};
use mathmux_api::{Accelerator, Call, Direction, Op, Result, Route, Scalar};
use mathmux_api::{Table, Transfer, for_types};
use mathmux_loader::{Renamed, Symbols, functions, origin};
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

pub(super) const SOLVER: Solver = Solver { version: |symbols| version(symbols, "cusolver"), bind };

const CODES: Codes = Codes {
    library: "cuSOLVER",
    out_of_memory: 2,
    harmless: &[],
    meanings: &[
        (1, "CUSOLVER_STATUS_NOT_INITIALIZED"),
        (3, "CUSOLVER_STATUS_INVALID_VALUE"),
        (4, "CUSOLVER_STATUS_ARCH_MISMATCH"),
        (6, "CUSOLVER_STATUS_EXECUTION_FAILED"),
        (7, "CUSOLVER_STATUS_INTERNAL_ERROR"),
        (9, "CUSOLVER_STATUS_NOT_SUPPORTED"),
    ],
};

type Data = *mut c_void;
type Type = c_int;

functions! {
    struct Dense {
        Create(*mut Handle) -> Status;
        Destroy(Handle) -> Status;
        SetStream(Handle, Handle) -> Status;
        CreateParams(*mut Handle) -> Status;
        DestroyParams(Handle) -> Status;
        Xpotrf_bufferSize(Handle, Handle, c_int, i64, Type, Data, i64, Type, *mut usize, *mut usize) -> Status;
        Xpotrf(Handle, Handle, c_int, i64, Type, Data, i64, Type, Data, usize, Data, usize, *mut c_int) -> Status;
        Xpotrs(Handle, Handle, c_int, i64, i64, Type, Data, i64, Type, Data, i64, *mut c_int) -> Status;
        Xgetrf_bufferSize(Handle, Handle, i64, i64, Type, Data, i64, Type, *mut usize, *mut usize) -> Status;
        Xgetrf(Handle, Handle, i64, i64, Type, Data, i64, *mut i64, Type, Data, usize, Data, usize, *mut c_int) -> Status;
        Xgetrs(Handle, Handle, c_int, i64, i64, Type, Data, i64, *const i64, Type, Data, i64, *mut c_int) -> Status;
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
    fn new(api: Dense, stream: Handle) -> Result<Session> {
        let mut handle = null_mut();
        // SAFETY: each handle is used only once it has been made, and the stream outlives them.
        unsafe {
            CODES.check((api.Create)(&mut handle))?;
            let mut session = Session { api, handle, params: null_mut() };
            CODES.check((api.SetStream)(handle, stream))?;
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

fn bind(table: &mut Table<Stream>, symbols: &dyn Symbols) -> Result<(), String> {
    let api = Dense::load(&Renamed(symbols, |name: &str| format!("cusolverDn{name}")))?;
    for_types!(T in scalar => {
        add(table, api, api.Xpotrf as usize, potrf::<T>);
        add(table, api, api.Xpotrs as usize, potrs::<T>);
        add(table, api, api.Xgetrf as usize, getrf::<T>);
        add(table, api, api.Xgetrs as usize, getrs::<T>);
    });
    Ok(())
}

/// Adds a routine. Each is `unsafe` for the one reason that it trusts its call to be valid.
fn add<C: Call>(
    table: &mut Table<Stream>,
    api: Dense,
    function: usize,
    routine: unsafe fn(&Stream, &Session, &C) -> Result<()>,
) {
    let entry = table.add(Route::Vendor, move |stream: &Stream, call: &C| {
        stream.with_handles(|handles| {
            let session = match &mut handles.solver {
                Some(session) => session,
                empty => empty.insert(Box::new(Session::new(api, stream.raw_stream())?)),
            };
            let session = session.downcast_ref().expect("a CUDA stream has a cuSOLVER session");
            // SAFETY: the table's caller guarantees a valid call.
            unsafe { routine(stream, session, call) }
        })
    });
    entry.origin = origin(function);
}

/// Runs `routine` with the device and host workspaces that `query` asks for.
fn with_workspace(
    stream: &Stream,
    query: impl FnOnce(*mut usize, *mut usize) -> Status,
    routine: impl FnOnce(Data, usize, Data, usize) -> Status,
) -> Result<()> {
    let (mut device_bytes, mut host_bytes) = (0, 0);
    CODES.check(query(&mut device_bytes, &mut host_bytes))?;
    let device = stream.pool.scratch(device_bytes)?;
    let mut host = vec![0_u128; host_bytes.div_ceil(size_of::<u128>())];
    let status = routine(device.memory.cast(), device_bytes, host.as_mut_ptr().cast(), host_bytes);
    let done = if host.is_empty() { Ok(()) } else { stream.sync() };
    CODES.check(status).and(done)
}

/// Copies positive integers between widths, by moving their low halves.
///
/// # Safety
/// Both sides are `len` integers of the given sizes in device memory.
unsafe fn copy_low_halves(
    stream: &Stream,
    (source, source_pitch): (*mut u8, usize),
    (target, target_pitch): (*mut u8, usize),
    len: usize,
) -> Result<()> {
    let direction = Direction::Within;
    let transfer =
        Transfer { direction, source, target, source_pitch, target_pitch, width: 4, height: len };
    // SAFETY: passed on from the caller.
    unsafe { stream.transfer(transfer) }
}

unsafe fn potrf<T: Scalar>(stream: &Stream, s: &Session, call: &Potrf<T>) -> Result<()> {
    let (ty, uplo) = (data_type(T::TYPE), BLAS.flags.uplo[call.uplo as usize]);
    let (n, a, lda) = (call.a.rows() as i64, call.a.ptr().cast(), call.a.ld() as i64);
    with_workspace(
        stream,
        // SAFETY: the call is valid.
        |device, host| unsafe {
            (s.api.Xpotrf_bufferSize)(s.handle, s.params, uplo, n, ty, a, lda, ty, device, host)
        },
        // SAFETY: the call is valid, and the workspaces are as asked for.
        |device, device_bytes, host, host_bytes| unsafe {
            (s.api.Xpotrf)(
                s.handle,
                s.params,
                uplo,
                n,
                ty,
                a,
                lda,
                ty,
                device,
                device_bytes,
                host,
                host_bytes,
                call.info.ptr(),
            )
        },
    )
}

unsafe fn potrs<T: Scalar>(
    stream: &Stream,
    s: &Session,
    &Potrs { uplo, a, b }: &Potrs<T>,
) -> Result<()> {
    let (ty, uplo) = (data_type(T::TYPE), BLAS.flags.uplo[uplo as usize]);
    let (n, nrhs, lda, ldb) = (a.rows() as i64, b.cols() as i64, a.ld() as i64, b.ld() as i64);
    let info = stream.pool.scratch(size_of::<c_int>())?;
    let (a, b, info) = (a.ptr().cast(), b.ptr().cast(), info.memory.cast());
    // SAFETY: the call is valid.
    CODES.check(unsafe {
        (s.api.Xpotrs)(s.handle, s.params, uplo, n, nrhs, ty, a, lda, ty, b, ldb, info)
    })
}

unsafe fn getrf<T: Scalar>(stream: &Stream, s: &Session, call: &Getrf<T>) -> Result<()> {
    let ty = data_type(T::TYPE);
    let (m, n) = (call.a.rows() as i64, call.a.cols() as i64);
    let (a, lda) = (call.a.ptr().cast(), call.a.ld() as i64);
    let wide = stream.pool.scratch(call.pivots.rows() * size_of::<i64>())?;
    with_workspace(
        stream,
        // SAFETY: the call is valid.
        |device, host| unsafe {
            (s.api.Xgetrf_bufferSize)(s.handle, s.params, m, n, ty, a, lda, ty, device, host)
        },
        // SAFETY: the call is valid, and the workspaces are as asked for.
        |device, device_bytes, host, host_bytes| unsafe {
            (s.api.Xgetrf)(
                s.handle,
                s.params,
                m,
                n,
                ty,
                a,
                lda,
                wide.memory.cast(),
                ty,
                device,
                device_bytes,
                host,
                host_bytes,
                call.info.ptr(),
            )
        },
    )?;
    // SAFETY: both hold one integer for each pivot.
    unsafe {
        copy_low_halves(stream, (wide.memory, 8), (call.pivots.origin, 4), call.pivots.rows())
    }
}

unsafe fn getrs<T: Scalar>(
    stream: &Stream,
    s: &Session,
    &Getrs { a, pivots, b }: &Getrs<T>,
) -> Result<()> {
    let (ty, op) = (data_type(T::TYPE), BLAS.flags.op[Op::None as usize]);
    let (n, nrhs, lda, ldb) = (a.rows() as i64, b.cols() as i64, a.ld() as i64, b.ld() as i64);
    let wide_bytes = pivots.rows() * size_of::<i64>();
    let (wide, info) = (stream.pool.scratch(wide_bytes)?, stream.pool.scratch(size_of::<c_int>())?);
    let (a, b, info) = (a.ptr().cast(), b.ptr().cast(), info.memory.cast());
    // SAFETY: the call is valid, and `wide` holds one integer for each pivot.
    unsafe {
        stream.zero(wide.memory, wide_bytes)?;
        copy_low_halves(stream, (pivots.origin, 4), (wide.memory, 8), pivots.rows())?;
        let wide = wide.memory.cast();
        CODES.check((s.api.Xgetrs)(
            s.handle, s.params, op, n, nrhs, ty, a, lda, wide, ty, b, ldb, info,
        ))
    }
}

pub(super) fn constants() -> Vec<(&'static str, i64)> {
    CODES.constants(&[("CUSOLVER_STATUS_ALLOC_FAILED", CODES.out_of_memory)])
}
