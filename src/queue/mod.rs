//! A backend, and an order of work on it.

mod builder;
mod event;
mod open;
mod preference;
mod registry;
mod selector;
mod tasks;

use crate::{Device, Element, Result};
use mathmux_api::{Accelerator, Backend, BorrowKind, Operand, Owner, Providers, error};
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::fmt::{self, Debug};
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};
use tasks::Tasks;

pub use builder::QueueBuilder;
pub use event::Event;
pub use open::{Devices, devices};
pub(crate) use registry::host_kernels;

/// A backend, and an order of work on it.
///
/// Clones are one queue. One thread's calls run in order, and different threads' may overlap.
/// On a GPU, a call on device memory returns before its work is done, unless it returns a number
/// or can fail numerically. A call that touches host memory is done with it when it returns.
#[derive(Clone)]
pub struct Queue(pub(crate) Arc<Inner>);

pub(crate) struct Inner {
    id: Owner,
    pub backend: Backend,
    /// The backend's, which are taken out of it.
    pub providers: Providers,
    /// Whether a call with only host operands stays on the CPU.
    pub prefers_host: bool,
    pub allows_host_route: bool,
    pub allows_tf32: bool,
    /// The CPU beside a GPU, opened when first needed.
    host: OnceLock<Queue>,
    tasks: Arc<Tasks>,
    #[cfg(feature = "fft")]
    pub plans: crate::dispatch::PlanCache,
}

/// The queues of GPUs, by which a view of their memory is read.
static GPU_QUEUES: Mutex<BTreeMap<Owner, Weak<Inner>>> = Mutex::new(BTreeMap::new());

impl Queue {
    /// Opens the queue that `MATHMUX_DEVICE` selects, or `auto` if it is unset or empty.
    ///
    /// # Errors
    /// As for [`open`](Self::open).
    pub fn new() -> Result<Queue> {
        Queue::builder().open()
    }

    /// Opens the first usable device that a selector names.
    ///
    /// | selector | meaning |
    /// |---|---|
    /// | `native` `mkl` `openblas` `blis` `netlib` `system` `linked` `cuda[:i]` `rocm[:i]` `sycl[:i]` | that backend |
    /// | `sycl:cpu` | the SYCL backend on the CPU, for trying it without an Intel GPU |
    /// | `cpu` `gpu[:i]` | the fastest of that kind |
    /// | `auto` | `gpu` unless that is Intel's and integrated or without `f64`, else `cpu`; a call with only host operands stays on the CPU |
    ///
    /// Letter case and spaces do not matter, and a comma list is an order of preference.
    ///
    /// ```
    /// let q = mathmux::Queue::open("MKL, openblas, cpu")?;
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`InvalidSelector`](crate::ErrorKind::InvalidSelector) for an unknown word, and
    /// [`Unavailable`](crate::ErrorKind::Unavailable), with each candidate's reason, if nothing
    /// that it names can be used.
    pub fn open(selector: &str) -> Result<Queue> {
        Queue::builder().selector(selector).open()
    }

    /// Starts a queue with options.
    pub fn builder() -> QueueBuilder {
        QueueBuilder::default()
    }

    fn from_backend(
        mut backend: Backend,
        prefers_host: bool,
        allows_host_route: bool,
        allows_tf32: bool,
    ) -> Queue {
        let q = Queue(Arc::new(Inner {
            id: Owner::unique(),
            providers: Providers::new(std::mem::take(&mut backend.providers)),
            backend,
            prefers_host,
            allows_host_route,
            allows_tf32,
            host: OnceLock::new(),
            tasks: Arc::new(Tasks::new()),
            #[cfg(feature = "fft")]
            plans: Default::default(),
        }));
        if q.accelerator().is_some() {
            let mut all = GPU_QUEUES.lock().unwrap_or_else(PoisonError::into_inner);
            all.retain(|_, queue| queue.strong_count() > 0);
            all.insert(q.id(), Arc::downgrade(&q.0));
        }
        q
    }

    /// The GPU's queue that owns some memory, unless that is gone.
    pub(crate) fn of(owner: Owner) -> Option<Queue> {
        GPU_QUEUES.lock().unwrap_or_else(PoisonError::into_inner).get(&owner)?.upgrade().map(Queue)
    }

    /// The device that this queue runs on.
    pub fn device(&self) -> &Device {
        &self.0.backend.device
    }

    /// How many CPU threads a large call may use. On a GPU, this is about work that the CPU does.
    pub fn threads(&self) -> usize {
        self.host().0.backend.threads[0].get()
    }

    /// Asks for this many CPU threads. [`threads`](Self::threads) says how many were granted.
    ///
    /// A vendor's library has one count for the whole process, so this reaches all its queues.
    /// mathmux's own routines use that many threads of the current rayon pool, for this queue only.
    /// Other threads may be calling meanwhile. On an OpenBLAS built with OpenMP, this waits for
    /// the calls that are under way.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for zero.
    pub fn set_threads(&self, count: usize) -> Result<()> {
        self.entry_point("set_threads", || {
            let count = NonZeroUsize::new(count);
            let count = count
                .ok_or_else(|| error!(InvalidArgument, "`count` is 0, and must be 1 or more"))?;
            self.host().0.backend.threads.iter().for_each(|pool| pool.set(count));
            // MKL plans a transform for the threads that it has then.
            #[cfg(feature = "fft")]
            self.host().0.plans.clear();
            Ok(())
        })
    }

    /// Waits for all work and host tasks that any thread has submitted so far.
    ///
    /// # Errors
    /// A failure of the device, or the first panic of a host task since the last `sync`.
    pub fn sync(&self) -> Result<()> {
        self.entry_point("sync", || {
            self.0.tasks.wait_until(self.0.tasks.last_ticket()?)?;
            self.accelerator().map_or(Ok(()), |device| device.sync())?;
            self.0.tasks.take_failure()
        })
    }

    /// Runs `task` on a thread of mathmux's once the work submitted so far is done, and returns
    /// at once.
    ///
    /// A queue's tasks run one after another. The calling thread's next call on this queue waits
    /// for the task. The task may use this queue or any other. If it panics,
    /// [`sync`](Self::sync) reports that.
    ///
    /// A task must not wait for anything that is waiting for it: a later task of its queue, a task
    /// of another queue that waits for this one, or a rayon pool whose threads submit tasks. For
    /// that reason, mathmux's own CPU routines use one thread inside a task.
    ///
    /// ```
    /// use mathmux::{Queue, Vector};
    ///
    /// let q = Queue::new()?;
    /// let x = Vector::full(&q, 2, 1.5)?;
    /// let (sender, receiver) = std::sync::mpsc::channel();
    /// q.host_task(move || sender.send(x.to_vec()).unwrap())?;
    /// assert_eq!(receiver.recv().unwrap()?, [1.5, 1.5]);
    /// # Ok::<(), mathmux::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the device has failed, or memory or a thread cannot be had. The task is then dropped.
    pub fn host_task(&self, task: impl FnOnce() + Send + 'static) -> Result<()> {
        let submitted = self.0.tasks.submit(self.accelerator().cloned(), Box::new(task));
        submitted.map_err(|error| self.with_routine("host_task", error))
    }

    /// The `CUstream`, `hipStream_t` or `sycl::queue*` of a GPU queue, for launching your own kernels
    /// in order with mathmux's work. It belongs to the device's primary context, or in SYCL to the
    /// platform's default one, and lives as long as the queue.
    pub fn raw_stream(&self) -> Option<*mut c_void> {
        self.accelerator().map(|device| device.raw_stream())
    }

    /// What marks memory as this queue's.
    #[inline]
    pub(crate) fn id(&self) -> Owner {
        self.0.id
    }

    #[inline]
    pub(crate) fn accelerator(&self) -> Option<&Arc<dyn Accelerator>> {
        self.0.backend.accelerator.as_ref()
    }

    /// Whether the selector named a vendor, who then keeps the routines that mathmux's would outrun.
    pub(crate) fn is_named_vendor(&self) -> bool {
        self.0.backend.shortcuts.is_some()
    }

    /// This queue if it is a CPU's, and otherwise the CPU beside it.
    pub(crate) fn host(&self) -> &Queue {
        match self.accelerator() {
            None => self,
            Some(_) => self.0.host.get_or_init(|| {
                Queue::from_backend(open::best_cpu(&mut Vec::new()), false, true, false)
            }),
        }
    }

    /// Runs the body of a public routine, after the calling thread's host tasks, and puts the
    /// routine's name and the backend's on its error.
    #[inline]
    pub(crate) fn entry_point<R>(
        &self,
        name: &'static str,
        body: impl FnOnce() -> Result<R>,
    ) -> Result<R> {
        let outcome = match self.0.tasks.wait_for_own() {
            Ok(()) => body(),
            Err(error) => Err(error),
        };
        outcome.map_err(|error| self.with_routine(name, error))
    }

    #[cold]
    pub(crate) fn with_routine(&self, routine: &str, error: crate::Error) -> crate::Error {
        error::with_routine(routine, &self.device().selector, error)
    }

    /// Accepts an argument, unless it is another queue's memory.
    #[inline]
    pub(crate) fn accept<T: Element, B: BorrowKind>(
        &self,
        name: &str,
        operand: Operand<T, B>,
    ) -> Result<Operand<T, B>> {
        match operand.belongs_to(self.id()) {
            true => Ok(operand),
            false => Err(refusal(name, operand.owner())),
        }
    }
}

#[cold]
fn refusal(name: &str, owner: Owner) -> crate::Error {
    match owner {
        Owner::OVERSIZED => error!(TooLarge, "the size of `{name}` overflows"),
        _ => error!(
            WrongQueue,
            "`{name}` is memory of another queue; use that queue, or `move_to` this one"
        ),
    }
}

impl Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Queue({})", self.device())
    }
}
