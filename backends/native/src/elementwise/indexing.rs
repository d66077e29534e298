//! Moving elements to and from the rows that indices name.

use crate::each::{Tile, share_tiles};
use crate::{Kernels, Pool};
use mathmux_api::calls::raw::{Put, Take};
use mathmux_api::{Part, RawOperand, RawView, for_types};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub(super) fn register(kernels: &mut Kernels) {
    // SAFETY: each call is valid, and its elements have the size of these arrays.
    unsafe {
        for_types!(T in element => {
            kernels.add(|pool, &Take::<T> { x, indices, y, stray }| {
                take::<{ size_of::<T>() }>(pool, *x, *indices, *y, stray)
            });
            kernels.add(|_, &Put::<T> { indices, x, y, stray }| put::<{ size_of::<T>() }>(*indices, *x, *y, stray));
        });
    }
}

/// The first row, repeated until it has this shape. An index then only adds its steps.
pub(super) fn first_row(x: RawView, shape: [usize; 3]) -> RawView {
    x.narrowed(0, 0, 1).broadcast(shape)
}

/// # Safety
/// They are the operands of a valid call, whose elements have `SIZE` bytes.
unsafe fn take<const SIZE: usize>(
    pool: &Pool,
    x: RawView,
    indices: RawView,
    y: RawView,
    stray: RawOperand<u64>,
) {
    let largest = AtomicU64::new(0);
    let visit = |&Tile { starts, down, across, rows: len, cols }: &Tile<3>| {
        let (rows, step) = (x.rows() as u64, x.inc());
        for j in 0..cols as isize {
            let to = starts[0].cast::<[u8; SIZE]>().wrapping_offset(j * across[0]);
            let indices = starts[1].cast::<u64>().wrapping_offset(j * across[1]);
            let from = starts[2].cast::<[u8; SIZE]>().wrapping_offset(j * across[2]);
            // SAFETY: these are elements of the tile, and `x` is read only in the rows that it has.
            unsafe {
                if down == [1, 0, 1] && *indices < rows {
                    to.copy_from_nonoverlapping(from.offset(*indices as isize * step), len);
                    continue;
                }
                let gather = |down: [isize; 3], step: isize| {
                    for i in 0..len as isize {
                        let index = *indices.offset(i * down[1]);
                        *to.offset(i * down[0]) = if index < rows {
                            *from.offset(i * down[2] + index as isize * step)
                        } else {
                            largest.fetch_max(index, Relaxed);
                            [0; SIZE]
                        };
                    }
                };
                // With fewer instructions an element, more of the far reads overlap.
                match (down, step) {
                    ([1, 1, 0], 1) => gather([1, 1, 0], 1),
                    _ => gather(down, step),
                }
            }
        }
    };
    share_tiles(pool, Part::All, [y, indices, first_row(x, y.shape)], &visit);
    // SAFETY: it has one element.
    unsafe { *stray.ptr() = largest.into_inner().max(*stray.ptr()) }
}

/// # Safety
/// As for [`take`].
unsafe fn put<const SIZE: usize>(indices: RawView, x: RawView, y: RawView, stray: RawOperand<u64>) {
    // SAFETY: it is shown an element of each.
    unsafe {
        each_target(indices, x, y, stray, |from: *mut [u8; SIZE], to: *mut [u8; SIZE]| *to = *from)
    }
}

/// Shows `visit` each element of `x`, with the one of `y` that its index names. It goes down each column
/// in order.
///
/// # Safety
/// They are as the operands of a valid [`Put`], and `x` and `y` have elements of the sizes of `X` and `Y`.
#[inline(always)]
pub(super) unsafe fn each_target<X, Y>(
    indices: RawView,
    x: RawView,
    y: RawView,
    stray: RawOperand<u64>,
    mut visit: impl FnMut(*mut X, *mut Y),
) {
    let (rows, step) = (y.rows() as u64, y.inc());
    let mut views = [indices, x, first_row(y, x.shape)];
    if y.is_crossed() {
        views = views.map(RawView::transposed);
    }
    let ([len, cols, count], down) = (views[0].shape, views.map(|view| view.inc()));
    for (j, k) in (0..count).flat_map(|k| (0..cols).map(move |j| (j, k))) {
        let [indices, from, to] = views.map(|view| view.address([0, j, k]));
        for i in 0..len as isize {
            // SAFETY: these are elements of the views, and `y` is reached only in the rows that it has.
            unsafe {
                match *indices.cast::<u64>().offset(i * down[0]) {
                    index if index < rows => visit(
                        from.cast::<X>().offset(i * down[1]),
                        to.cast::<Y>().offset(i * down[2] + index as isize * step),
                    ),
                    index => *stray.ptr() = index.max(*stray.ptr()),
                }
            }
        }
    }
}
