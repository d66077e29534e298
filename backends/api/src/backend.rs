//! What an opened backend gives a queue.

use crate::device::Device;
use crate::{Provider, Result};
use std::any::Any;
use std::ffi::c_void;
use std::num::NonZeroUsize;
use std::sync::Arc;

/// A backend, opened for one queue.
pub struct Backend {
    /// What users are told about it.
    pub device: Device,
    /// Its routines and prepared objects, in order of preference.
    pub providers: Vec<Provider>,
    /// mathmux's kernels that outrun those routines. They go first unless a vendor was named.
    pub shortcuts: Option<Provider>,
    /// Loops that share a batch among the threads. They go last unless a vendor was named.
    pub batch_loops: Option<Provider>,
    /// The CPU thread pools behind those routines, the main one first.
    pub threads: Vec<Arc<dyn Threads>>,
    /// Its memory and stream, if it does not compute in host memory.
    pub accelerator: Option<Arc<dyn Accelerator>>,
}

/// The size of a CPU thread pool.
pub trait Threads: Send + Sync {
    /// How many threads a large call may use.
    fn get(&self) -> usize;

    /// Asks for this many. A library may grant fewer.
    fn set(&self, count: NonZeroUsize);
}

/// Which memories a [`Transfer`] joins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the host to the device.
    Upload,
    /// From the device to the host.
    Download,
    /// From the device to itself.
    Within,
}

/// A copy of `height` runs of `width` bytes. What lies between the runs is not touched.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    /// Which memories it joins.
    pub direction: Direction,
    /// The first run to read.
    pub source: *const u8,
    /// The first run to write.
    pub target: *mut u8,
    /// The bytes from one source run to the next.
    pub source_pitch: usize,
    /// The bytes from one target run to the next.
    pub target_pitch: usize,
    /// The length of a run.
    pub width: usize,
    /// The number of runs.
    pub height: usize,
}

impl Transfer {
    /// A copy of one run.
    pub fn run(direction: Direction, source: *const u8, target: *mut u8, width: usize) -> Transfer {
        Transfer { direction, source, target, source_pitch: 0, target_pitch: 0, width, height: 1 }
    }
}

/// A device with its own memory, and one in-order stream of work on it.
///
/// # Safety
/// Safe code reads and frees memory on the strength of these promises:
///
/// - A block from [`allocate`](Self::allocate) is as large as asked for, aligned for any element,
///   and apart from every other block until it is freed.
/// - Submitted work runs in order, and touches only the bytes that it was given.
/// - Once [`sync`](Self::sync) has returned, also with an error, no earlier work touches host memory.
/// - [`shares_memory_with`](Self::shares_memory_with) is true only if the other's blocks can be
///   used and freed here.
pub unsafe trait Accelerator: Any + Send + Sync {
    /// `bytes` of uninitialized memory, aligned for any element. Callers do not ask for zero bytes.
    fn allocate(&self, bytes: usize) -> Result<*mut u8>;

    /// Releases memory once the work submitted so far is done with it.
    ///
    /// # Safety
    /// The memory came from [`allocate`](Self::allocate) with this size, here or on an accelerator
    /// that [shares memory](Self::shares_memory_with) with this one, and no other stream uses it.
    unsafe fn free(&self, memory: *mut u8, bytes: usize);

    /// Submits the zeroing of device memory.
    ///
    /// # Safety
    /// The range is this device's, and writable.
    unsafe fn zero(&self, memory: *mut u8, bytes: usize) -> Result<()>;

    /// Submits a copy.
    ///
    /// # Safety
    /// Both sides are valid, and host memory stays so until [`sync`](Self::sync) returns.
    unsafe fn transfer(&self, transfer: Transfer) -> Result<()>;

    /// The largest pitch that a transfer of several runs may have. With zero, each has only one.
    fn largest_pitch(&self) -> usize {
        i32::MAX as usize
    }

    /// Waits for all submitted work, and reports its failure.
    fn sync(&self) -> Result<()>;

    /// Marks the work submitted so far.
    fn fence(&self) -> Result<Arc<dyn Fence>>;

    /// Makes later work wait for a fence, which may be another device's.
    fn wait_for(&self, fence: &dyn Fence) -> Result<()>;

    /// Whether the other's memory can be used here as it is.
    fn shares_memory_with(&self, other: &dyn Accelerator) -> bool;

    /// The vendor's handle of the stream.
    fn raw_stream(&self) -> *mut c_void;
}

/// A point in an accelerator's stream.
///
/// # Safety
/// It reports that it is passed, or ends a wait with `Ok`, only when the work before it is done. Others
/// then use that work's memory.
pub unsafe trait Fence: Any + Send + Sync {
    /// Blocks until the stream has passed it.
    fn wait(&self) -> Result<()>;

    /// Whether the stream has passed it.
    fn is_passed(&self) -> Result<bool>;
}
