//! Binary searches of sorted columns.

use super::indexing::first_row;
use super::keys::Keyed;
use crate::each::{Tile, share_tiles};
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::Searchsorted;
use mathmux_api::{Part, for_types};

pub(super) fn register(kernels: &mut Kernels) {
    for_types!(T in ordered => kernels.add(searchsorted::<T>));
}

unsafe fn searchsorted<T: Keyed>(
    pool: &Pool,
    &Searchsorted { counts_equal, sorted, x, indices }: &Searchsorted<T>,
) {
    /// The searches that advance together, so that their reads overlap.
    const TOGETHER: usize = 8;
    let (len, step) = (sorted.rows() as isize, sorted.inc());
    let visit = |&Tile { starts, down, across, rows, cols }: &Tile<3>| {
        for (j, first) in
            (0..cols).flat_map(|j| (0..rows).step_by(TOGETHER).map(move |first| (j, first)))
        {
            let offset = |view: usize, n: usize| {
                (first + n).min(rows - 1) as isize * down[view] + j as isize * across[view]
            };
            // SAFETY: these are elements of the tile, and each search stays within its column of `sorted`.
            unsafe {
                let searches: [_; TOGETHER] = std::array::from_fn(|n| {
                    (
                        (*starts[1].cast::<T>().offset(offset(1, n))).ascending_key(),
                        starts[2].cast::<T>().offset(offset(2, n)),
                    )
                });
                let is_counted = |n: usize, at: isize| {
                    let (key, other) =
                        (searches[n].0, (*searches[n].1.offset(at * step)).ascending_key());
                    isize::from((other < key) | counts_equal & (other == key))
                };
                let (mut found, mut left) = ([0; TOGETHER], len);
                while left > 1 {
                    let half = left / 2;
                    (0..TOGETHER).for_each(|n| found[n] += half * is_counted(n, found[n] + half));
                    left -= half;
                }
                for (n, &at) in found.iter().enumerate() {
                    *starts[0].cast::<i64>().offset(offset(0, n)) = (at + is_counted(n, at)) as i64;
                }
            }
        }
    };
    share_tiles(pool, Part::All, [*indices, *x, first_row(*sorted, x.shape)], &visit)
}
