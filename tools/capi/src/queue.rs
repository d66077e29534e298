//! The process's one queue, and the guard against a vendor that calls back.

use crate::report::{say, stop};
use mathmux::{ErrorKind, Queue};
use std::cell::Cell;
use std::sync::LazyLock;

static CHOSEN: LazyLock<Queue> = LazyLock::new(open);
/// It calls no library, so nothing that it serves can come back here.
static NATIVE: LazyLock<Queue> =
    LazyLock::new(|| Queue::open("native").unwrap_or_else(|error| stop(&error)));

/// By this symbol, mathmux's loader knows not to take this library for a backend.
#[unsafe(export_name = "mathmux_blas_mark")]
static MARK: u8 = 0;

fn open() -> Queue {
    let variable = std::env::var_os("MATHMUX_DEVICE").unwrap_or_default();
    let variable = variable.to_string_lossy().split_whitespace().collect::<String>().to_lowercase();
    let selector = if variable.is_empty() { "cpu" } else { &variable };
    let is_kind = |word: &str| ["", "cpu", "gpu", "auto"].contains(&word);
    let reason = match Queue::open(selector) {
        // `cpu` comes to rest on `native` without a word, so the libraries before it are asked again.
        Ok(q) if q.device().selector == "native" && !selector.contains("native") => {
            match Queue::open("mkl, openblas") {
                Ok(_) => return q,
                Err(reason) => reason,
            }
        }
        Ok(q) => return q,
        Err(reason)
            if reason.kind() == ErrorKind::Unavailable && selector.split(',').all(is_kind) =>
        {
            reason
        }
        Err(reason) => stop(&format_args!("MATHMUX_DEVICE: {reason}")),
    };
    say(&format_args!("`native` serves, because {reason}"));
    NATIVE.clone()
}

thread_local!(static IS_INSIDE: Cell<bool> = const { Cell::new(false) });

/// Whether this thread is already inside a routine.
pub(crate) fn is_inside() -> bool {
    IS_INSIDE.get()
}

/// Runs `body`. If it may call back, it runs as a routine, and is told whether this thread was inside one already.
#[inline(always)]
pub(crate) fn inside_if<R>(may_call_back: bool, body: impl FnOnce(bool) -> R) -> R {
    let unseen = Cell::new(false);
    let flag = match may_call_back {
        // SAFETY: it has no destructor, so it lives as long as this thread. One look-up saves a second.
        true => unsafe { &*IS_INSIDE.with(std::ptr::from_ref) },
        false => &unseen,
    };
    let was_inside = flag.replace(true);
    let result = body(was_inside);
    flag.set(was_inside);
    result
}

/// Runs `body` on the chosen queue, or on `native` if this thread is already inside a routine.
#[inline(always)]
pub(crate) fn with_queue<R>(body: impl FnOnce(&'static Queue) -> R) -> R {
    inside_if(
        true,
        #[inline(always)]
        |was_inside| body(if was_inside { &NATIVE } else { &CHOSEN }),
    )
}
