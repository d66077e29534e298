//! Host tasks.
//!
//! They run on a thread of ours, and later calls wait for them on the host. Holding the device's
//! stream up instead would deadlock as soon as a task, or the driver itself, synchronized.

use crate::memory::list::check_headroom;
use crate::{Error, Result};
use mathmux_api::fork::Process;
use mathmux_api::{Accelerator, Fence, ensure, error};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

/// The number of tasks that a queue had been given at some moment.
pub(super) type Ticket = u64;

struct Task {
    after: Option<Arc<dyn Fence>>,
    body: Box<dyn FnOnce() + Send>,
}

/// One queue's tasks.
pub(super) struct Tasks {
    /// Whether any is unfinished, so that calls need not take the lock to learn that none is.
    busy: AtomicBool,
    state: Mutex<State>,
    progress: Condvar,
    process: Process,
}

#[derive(Default)]
struct State {
    finished: Ticket,
    /// Who submitted each unfinished task, the running one first.
    submitters: VecDeque<ThreadId>,
    waiting: VecDeque<Task>,
    /// The thread that runs them. It ends when they are done.
    worker: Option<ThreadId>,
    failure: Option<Error>,
}

impl State {
    /// Makes sure that one more task can be kept.
    fn make_room(&mut self) -> Result<()> {
        let count = self.submitters.len() + 1;
        let reserved = self.submitters.try_reserve(1).and_then(|()| self.waiting.try_reserve(1));
        ensure!(reserved.is_ok(), OutOfMemory, "{count} waiting tasks do not fit in host memory");
        check_headroom(count)
    }
}

impl Tasks {
    pub fn new() -> Tasks {
        Tasks {
            busy: AtomicBool::new(false),
            state: Mutex::default(),
            progress: Condvar::new(),
            process: Process::current(),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The state, unless a fork has left its tasks without their thread.
    fn live_state(&self) -> Result<MutexGuard<'_, State>> {
        let is_orphaned = !self.process.is_current() && self.busy.load(Ordering::Acquire);
        ensure!(!is_orphaned, Forked, "host tasks are not supported on a queue from before a fork");
        Ok(self.state())
    }

    pub fn submit(
        self: &Arc<Self>,
        device: Option<Arc<dyn Accelerator>>,
        body: Box<dyn FnOnce() + Send>,
    ) -> Result<()> {
        let after = device.as_ref().map(|device| device.fence()).transpose()?;
        ensure!(
            self.process.is_current(),
            Forked,
            "the queue was opened before this process forked"
        );
        let mut state = self.state();
        state.make_room()?;
        if state.worker.is_none() {
            let tasks = self.clone();
            let builder = thread::Builder::new().name("mathmux host task".into());
            let worker = builder.spawn(move || tasks.work(device.as_deref()));
            let worker =
                worker.map_err(|cause| error!(OutOfMemory, "no thread can be started: {cause}"))?;
            state.worker = Some(worker.thread().id());
        }
        state.submitters.push_back(thread::current().id());
        state.waiting.push_back(Task { after, body });
        self.busy.store(true, Ordering::Release);
        Ok(())
    }

    fn work(&self, device: Option<&dyn Accelerator>) {
        // All of rayon's threads may be waiting for a task, which therefore must not wait for them.
        mathmux_native::keep_work_on_this_thread();
        let mut state = self.state();
        while let Some(task) = state.waiting.pop_front() {
            drop(state);
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                task.after.map_or(Ok(()), |fence| fence.wait())?;
                (task.body)();
                // What the task submitted to its own queue is part of it.
                device.map_or(Ok(()), |device| device.sync())
            }));
            let outcome = outcome.unwrap_or_else(|panic| {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
                Err(error!(TaskPanicked, "a host task panicked: {text}"))
            });
            state = self.state();
            state.failure = state.failure.take().or(outcome.err());
            state.submitters.pop_front();
            state.finished += 1;
            self.progress.notify_all();
        }
        state.worker = None;
        self.busy.store(false, Ordering::Release);
    }

    /// The ticket that stands for all tasks submitted so far.
    pub fn last_ticket(&self) -> Result<Ticket> {
        let state = self.live_state()?;
        Ok(state.finished + state.submitters.len() as Ticket)
    }

    pub fn has_reached(&self, ticket: Ticket) -> Result<bool> {
        Ok(self.live_state()?.finished >= ticket)
    }

    /// Waits for the tasks up to a ticket. A task does not wait, as it would wait for itself.
    pub fn wait_until(&self, ticket: Ticket) -> Result<()> {
        let me = Some(thread::current().id());
        let is_early = |state: &mut State| state.finished < ticket && state.worker != me;
        drop(self.progress.wait_while(self.live_state()?, is_early));
        Ok(())
    }

    /// Waits for the tasks that this thread submitted.
    #[inline]
    pub fn wait_for_own(&self) -> Result<()> {
        if self.busy.load(Ordering::Acquire) { self.wait_for_own_slowly() } else { Ok(()) }
    }

    #[cold]
    fn wait_for_own_slowly(&self) -> Result<()> {
        let state = self.live_state()?;
        let me = thread::current().id();
        let own = state.submitters.iter().rposition(|&submitter| submitter == me);
        let ticket = own.map_or(0, |index| state.finished + index as Ticket + 1);
        drop(state);
        self.wait_until(ticket)
    }

    /// The first failure since this was last asked. A task cannot take it from its submitter.
    pub fn take_failure(&self) -> Result<()> {
        let mut state = self.live_state()?;
        let is_outside = state.worker != Some(thread::current().id());
        state.failure.take_if(|_| is_outside).map_or(Ok(()), Err)
    }
}
