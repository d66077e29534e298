//! From a line of a table to an entry that calls the shim's function for one of oneMKL's.

use crate::shim::{Handle, Hardware, NEEDS_SCRATCH, Shim, Status};
use crate::stream::Stream;
use mathmux_api::factors::is_double;
use mathmux_api::{Accelerator, Condition, Direction, Key, Origin, RawCall, RawOperand, Result};
use mathmux_api::{Route, Table, Transfer};
use mathmux_kernels::Scratch;
use mathmux_loader::{Arguments, Binder, Callee, Caller, Convention, Flags, Signature, Symbols};
use mathmux_loader::{Width, typed_name};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;

/// A [`Work`] first, and sizes and flags by value.
pub struct WithWork;

/// The values of oneMKL's enums, whose type is `char`.
const FLAGS: Flags = Flags { op: [0, 1, 3], uplo: [1, 0], side: [0, 1], diag: [0, 1] };

impl Convention for WithWork {
    type Status = Status;
    type Dialect = ();
    type Flag = i8;
    type Passed<V: Copy> = V;
    const TAKES_HANDLE: bool = true;

    fn flags((): &()) -> &Flags {
        &FLAGS
    }

    fn flag(code: i32) -> i8 {
        code as i8
    }

    fn pass<V: Copy>(value: &V) -> V {
        *value
    }
}

/// What each routine takes first, laid out as in `routines.cpp`.
#[repr(C)]
struct Work {
    queue: Handle,
    scratch: *mut u8,
    scratch_bytes: usize,
    info: *mut i64,
}

/// Has `invoke` call the function at an address, a second time if that asks for scratch memory. With
/// an `info`, the function waits and writes it.
fn call(
    stream: &Stream,
    address: usize,
    info: Option<&mut i64>,
    invoke: &dyn Fn(&Callee<'_, WithWork>) -> Status,
) -> Result<()> {
    let info = info.map_or(null_mut(), std::ptr::from_mut);
    let mut work =
        Work { queue: stream.queue.handle(), scratch: null_mut(), scratch_bytes: 0, info };
    let attempt = |work: &mut Work| {
        invoke(&Callee { address, handle: (&raw mut *work).cast(), dialect: &() })
    };
    stream.gpu.check_alive()?;
    let status = attempt(&mut work);
    if status != NEEDS_SCRATCH {
        return stream.gpu.call(|_| status);
    }
    let scratch = Scratch::new(stream, work.scratch_bytes)?;
    work.scratch = scratch.ptr();
    stream.gpu.call(|_| attempt(&mut work))
}

/// A function that takes the arguments `A`, on one stream.
pub struct Function<'a, A> {
    address: usize,
    stream: &'a Stream,
    arguments: PhantomData<fn(A)>,
}

impl<A: Arguments<WithWork>> Function<'_, A> {
    /// Submits it.
    ///
    /// # Safety
    /// The function takes these arguments, and they are valid for it.
    pub unsafe fn run(&self, arguments: A) -> Result<()> {
        // SAFETY: the arguments are valid, and `call` supplies the work.
        call(self.stream, self.address, None, &|callee| unsafe { callee.invoke(arguments) })
    }

    /// Runs it, and writes LAPACK's `info`. This waits, because oneMKL gives that only as an exception.
    ///
    /// # Safety
    /// As for [`run`](Self::run), and `info` is a writable element in the device's memory.
    pub unsafe fn run_for_info(&self, arguments: A, info: RawOperand<i32>) -> Result<()> {
        let (stream, mut reported) = (self.stream, 0);
        // SAFETY: the arguments are valid, `info` has room for the number, and that outlives the wait.
        unsafe {
            call(stream, self.address, Some(&mut reported), &|callee| callee.invoke(arguments))?;
            let (number, len) = (i32::try_from(reported).unwrap_or(i32::MAX), size_of::<i32>());
            if number == 0 {
                return stream.zero(info.origin, len);
            }
            let upload =
                Transfer::run(Direction::Upload, (&raw const number).cast(), info.origin, len);
            stream.transfer(upload).and(stream.sync())
        }
    }
}

/// Binds table lines to the functions of one of oneMKL's libraries.
pub struct Functions<'a> {
    table: &'a mut Table<Stream>,
    shim: &'a Shim,
    suffix: &'static str,
    has_double: bool,
    origin: Origin,
}

impl<'a> Functions<'a> {
    pub fn new(
        table: &'a mut Table<Stream>,
        shim: &'a Shim,
        hardware: &Hardware,
        file: &Path,
    ) -> Self {
        // The shim's functions lie in no file, so an entry's origin is the path of the library behind them.
        let address = std::ptr::from_ref::<PathBuf>(Box::leak(Box::new(file.to_owned()))) as usize;
        // SAFETY: the function is only given that address, of a path that is never freed.
        let locate = |address| Some(unsafe { &*(address as *const PathBuf) }.clone());
        Functions {
            table,
            shim,
            suffix: "",
            has_double: hardware.has_double,
            origin: Origin { address, locate },
        }
    }

    /// These, for lines that name a strided batch by its single routine.
    pub fn batches(&mut self) -> Functions<'_> {
        Functions { table: self.table, suffix: "_batch", ..*self }
    }

    /// The function for a key, if the device can run it.
    fn find(&self, name: &str, key: Key, signature: Signature) -> Option<usize> {
        let name = typed_name(name, key.types.input) + self.suffix;
        let address = self.shim.address(&name, signature.at(Width::Wide));
        address.filter(|_| self.has_double || !is_double(key.types.input))
    }

    /// Binds a function that needs other work on the stream around it, where that work is `usable`.
    /// `run` gets a valid call, and the function to call.
    pub fn bind_with<C: RawCall, A: Arguments<WithWork>>(
        &mut self,
        name: &str,
        usable: fn(&Stream) -> bool,
        run: impl Fn(&Stream, &C, &Function<'_, A>) -> Result<()> + Send + Sync + 'static,
    ) {
        let Some(address) = self.find(name, C::KEY, A::signature::<Status>()) else { return };
        let usable = Condition::new(move |stream: &Stream, _| usable(stream));
        let entry = self.table.add_if(Route::Vendor, usable, move |stream, call: &C| {
            run(stream, call, &Function { address, stream, arguments: PhantomData })
        });
        entry.origin = Some(self.origin);
    }

    /// # Safety
    /// For a valid call, `caller` passes valid arguments of the types that the function takes.
    unsafe fn add_line(&mut self, name: &str, key: Key, caller: Caller<WithWork>) {
        let Some(address) = self.find(name, key, caller.signature) else { return };
        let entry = self.table.add_dyn(key, Route::Vendor, move |stream, operands, _| {
            // SAFETY: the line gives the function's arguments, and an entry's call is valid.
            call(stream, address, None, &|callee| unsafe { caller.call(callee, operands, &()) })
        });
        entry.origin = Some(self.origin);
    }
}

impl Binder for Functions<'_> {
    type Convention = WithWork;

    unsafe fn bind<C: RawCall, A: Arguments<WithWork>>(
        &mut self,
        name: &str,
        arguments: impl Fn(&C, &()) -> A + Send + Sync + 'static,
    ) {
        // SAFETY: `arguments` gives this function's arguments, and is for the key's struct.
        unsafe { self.add_line(name, C::KEY, Caller::new(arguments)) }
    }
}
