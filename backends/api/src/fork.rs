//! Noticing `fork`, after which a process has no driver state and no threads but one.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static FORKS: AtomicUsize = AtomicUsize::new(0);

/// The process in which something was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process(usize);

impl Process {
    /// This process. Forks are counted from the first call on.
    pub fn current() -> Process {
        #[cfg(unix)]
        {
            extern "C" fn in_child() {
                FORKS.fetch_add(1, Relaxed);
            }
            static WATCH: std::sync::Once = std::sync::Once::new();
            // SAFETY: the handler only changes an atomic, which a forked child may do.
            WATCH.call_once(|| unsafe {
                libc::pthread_atfork(None, None, Some(in_child));
            });
        }
        Process(FORKS.load(Relaxed))
    }

    /// Whether the caller is still that process, and not a forked copy.
    #[inline]
    pub fn is_current(self) -> bool {
        self.0 == FORKS.load(Relaxed)
    }
}
