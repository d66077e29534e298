//! Ordering work across queues and with the host.

use super::Queue;
use super::tasks::{Tasks, Ticket};
use crate::Result;
use mathmux_api::Fence;
use std::fmt::{self, Debug};
use std::sync::Arc;

/// A point in a queue's work, from [`Queue::event`].
///
/// A panic of a host task is not reported here, but by [`sync`](Queue::sync) on its own queue.
///
/// ```
/// use mathmux::{Queue, Vector, blas};
///
/// let (producer, consumer) = (Queue::new()?, Queue::new()?);
/// let mut x = Vector::full(&producer, 1000, 1.0)?;
/// blas::scal(&producer, 2.0, &mut x)?;
/// let scaled = producer.event()?;
/// consumer.wait_for(&scaled)?;
/// consumer.sync()?;
/// assert!(scaled.is_done()?);
/// # Ok::<(), mathmux::Error>(())
/// ```
#[derive(Clone)]
pub struct Event {
    fence: Option<Arc<dyn Fence>>,
    tasks: Arc<Tasks>,
    ticket: Ticket,
}

impl Event {
    /// Blocks until the work before the event is done.
    ///
    /// # Errors
    /// If the device has failed.
    pub fn wait(&self) -> Result<()> {
        self.fence.as_ref().map_or(Ok(()), |fence| fence.wait())?;
        self.tasks.wait_until(self.ticket)
    }

    /// Whether the work before the event is done. This does not wait.
    ///
    /// # Errors
    /// If the device has failed.
    pub fn is_done(&self) -> Result<bool> {
        let passed = self.fence.as_ref().map_or(Ok(true), |fence| fence.is_passed())?;
        Ok(passed && self.tasks.has_reached(self.ticket)?)
    }
}

impl Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").finish_non_exhaustive()
    }
}

impl Queue {
    /// Marks the work and the host tasks submitted so far. This does not wait.
    ///
    /// # Errors
    /// If the device has failed.
    pub fn event(&self) -> Result<Event> {
        let mark = || {
            Ok(Event {
                fence: self.accelerator().map(|device| device.fence()).transpose()?,
                tasks: self.0.tasks.clone(),
                ticket: self.0.tasks.last_ticket()?,
            })
        };
        mark().map_err(|error| self.with_routine("event", error))
    }

    /// Makes this queue's later work wait for an event of any queue.
    ///
    /// Between GPUs of one vendor the device waits, and this returns at once. Otherwise, and for
    /// host tasks, the calling thread does.
    ///
    /// # Errors
    /// If either device has failed.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        self.entry_point("wait_for", || match (self.accelerator(), &event.fence) {
            (Some(device), Some(fence)) => {
                device.wait_for(&**fence)?;
                event.tasks.wait_until(event.ticket)
            }
            _ => event.wait(),
        })
    }
}
