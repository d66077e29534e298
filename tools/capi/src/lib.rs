//! Fortran BLAS and CBLAS with 32-bit integers, over mathmux. Its interface is its exported symbols.
//!
//! Every `unsafe fn` here trusts what the reference BLAS trusts: that each pointer leads to as many
//! elements as the other arguments say. A panic cannot leave an `extern "C"` function; it aborts.

mod array;
mod exports;
mod level1;
mod level2;
mod level3;
mod parameters;
mod queue;
mod report;

use mathmux::Queue;

/// Why a routine stopped.
enum Stop {
    /// The argument at this position, counted from one, is not allowed.
    Argument(i32),
    Failed(mathmux::Error),
}

impl From<mathmux::Error> for Stop {
    #[inline]
    fn from(error: mathmux::Error) -> Stop {
        Stop::Failed(error)
    }
}

type Outcome<T = ()> = Result<T, Stop>;

/// What every routine is given.
#[derive(Clone, Copy)]
struct Call {
    q: &'static Queue,
    is_row_major: bool,
}
