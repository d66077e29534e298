//! The sizes at which cuSOLVER's functions fail, although their integers hold them.
//!
//! Most count a workspace in 32 bits, and then refuse the call or wrap around. The figures were
//! found by bisection on cuSOLVER 12.0, except the one for CUDA 12, which users have reported.

use mathmux_api::{Entry, RawOperand, Result, Routine, Scalar};

/// Up to this order, `3n²` elements of workspace can be counted. `unmtr` fails from 26,734 on.
pub(super) const LARGEST_ORDER: usize = 24_000;

/// The most right-hand sides of `getrs`, which puts them along an axis of a grid.
pub(super) const MOST_SIDES: usize = 65_535;

/// The same for `sytrs`, which gives each a thread of one block. With more, it reports success and
/// solves nothing.
pub(super) const MOST_INDEFINITE_SIDES: usize = 1024;

/// Leaves the calls that are too large for a routine's function to the next route.
pub(super) fn restrict(entry: &mut Entry, routine: Routine, is_of_cuda_12: bool) {
    match routine {
        // Compositions take over. `unmqr` also wants 256 elements of workspace for each row, so a
        // tall matrix runs out of memory long before it fails, at 1.7 to 8.3 million rows.
        Routine::Unmqr | Routine::Ungqr | Routine::Unmtr | Routine::Ungtr | Routine::Ungbr => {
            entry.largest_order = LARGEST_ORDER
        }
        // For the rest the host takes over, and a queue that forbids it names this limit.
        Routine::Heevd | Routine::Heevdx if is_of_cuda_12 => entry.limit = LARGEST_ORDER,
        Routine::Gebrd => entry.limit = 32_000_000,
        _ => {}
    }
}

/// Gives `run` the columns of `b`, at most so many at a time.
pub(super) fn by_columns<T: Scalar>(
    b: RawOperand<T>,
    most: usize,
    run: impl Fn(RawOperand<T>) -> Result<()>,
) -> Result<()> {
    let [rows, cols, _] = b.shape;
    (0..cols).step_by(most).try_for_each(|j| run(b.block(0, j, rows, most.min(cols - j))))
}
