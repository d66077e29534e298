//! The OpenMP runtime that a library starts its threads with.

use mathmux_loader::Library;
use std::ffi::c_int;

type SetThreads = unsafe extern "C" fn(c_int);

/// `omp_set_num_threads`, which sets the count for the calling thread alone, if the library's
/// runtime can be reached through it.
pub(crate) fn thread_setter(library: &Library) -> Option<impl Fn(i32) + Send + Sync + use<>> {
    let address = library.symbol("omp_set_num_threads")?;
    // SAFETY: that is the standard's signature, and the function takes any positive count.
    Some(move |count| unsafe { std::mem::transmute::<usize, SetThreads>(address)(count) })
}

/// Has a thread that forks first give up its team of OpenMP threads, which starts again on demand.
///
/// GNU's runtime keeps a team for each calling thread. A forked child inherits the record of that
/// team but not its threads, and would wait for them for ever.
#[cfg(unix)]
pub(crate) fn release_before_fork(library: &Library) {
    use std::sync::{Mutex, PoisonError};
    const OMP_PAUSE_SOFT: c_int = 1;
    type Pause = unsafe extern "C" fn(c_int) -> c_int;
    static RUNTIMES: Mutex<Vec<Pause>> = Mutex::new(Vec::new());

    extern "C" fn before_fork() {
        for pause in RUNTIMES.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            // SAFETY: a soft pause keeps the runtime's settings. Inside a parallel region, GNU's
            // declines.
            unsafe { pause(OMP_PAUSE_SOFT) };
        }
    }

    let Some(address) = library.symbol("omp_pause_resource_all") else { return };
    let is_first = {
        let mut runtimes = RUNTIMES.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: that is the standard's signature.
        runtimes.push(unsafe { std::mem::transmute::<usize, Pause>(address) });
        runtimes.len() == 1
    };
    if is_first {
        // SAFETY: the handler runs in the parent, where it may do anything but fork.
        unsafe { libc::pthread_atfork(Some(before_fork), None, None) };
    }
}

/// Only Unix forks.
#[cfg(not(unix))]
pub(crate) fn release_before_fork(_: &Library) {}
