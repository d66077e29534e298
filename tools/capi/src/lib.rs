//! Fortran BLAS and CBLAS with 32-bit integers, over mathmux. Its interface is its exported symbols.
//!
//! Every `unsafe fn` here trusts what the reference BLAS trusts: that each pointer leads to as many
//! elements as the other arguments say. A panic cannot leave an `extern "C"` function; it aborts.

mod array;
mod define;
mod exports;
mod forward;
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
    /// It was only asked whether the call is [plain](Call::queue).
    Judged {
        is_plain: bool,
    },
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
    /// There is none while the call is only being judged.
    q: Option<&'static Queue>,
    is_row_major: bool,
}

impl Call {
    /// The queue, which a routine takes once its arguments are checked, and before it writes anything.
    ///
    /// A call is plain if the crate would give it to a library's function as it is, so that a library
    /// may as well [get it directly](forward).
    #[inline(always)]
    fn queue(self, is_plain: bool) -> Outcome<&'static Queue> {
        self.q.ok_or(Stop::Judged { is_plain })
    }
}
