//! Kernels that work element by element, over views with any strides.

use super::proof::on_device;
use super::{Family, Launch, Module};
use crate::Stream;
use mathmux_api::calls::{Assign, Full, Scale};
use mathmux_api::{Element, ElementType, Result, Scalar, Table, View, for_types, with_element};
use std::ffi::CStr;

pub(super) static FAMILY: Family = Family {
    name: "map",
    source: include_str!("map.cu"),
    definitions: |_| String::new(),
    types: |_| true,
    prove,
};

pub(super) fn register(table: &mut Table<Stream>) {
    // SAFETY: each call is valid, so its operands are device memory of one shape.
    unsafe {
        for &ty in ElementType::ALL {
            with_element!(ty, T => {
                FAMILY.add(table, |stream, module, &Assign::<T> { x, y }| {
                    map(stream, module, c"map_assign", T::default(), [*y, *x])
                });
                FAMILY.add(table, |stream, module, &Full::<T> { value, y }| {
                    map(stream, module, c"map_full", value, [*y, *y])
                });
            });
        }
        for_types!(T in scalar => FAMILY.add(table, |stream, module, &Scale::<T> { alpha, y }| {
            map(stream, module, c"map_scale", alpha, [*y, *y])
        }));
    }
}

#[repr(C, align(16))]
struct Aligned<T>(T);

#[repr(C)]
struct Strided {
    origin: *mut u8,
    strides: [isize; 3],
    conj: u64,
}

#[repr(C)]
struct Map<T> {
    alpha: Aligned<T>,
    shape: [usize; 3],
    operands: [Strided; 2],
}

/// Launches a kernel of `map.cu`. The first view is the output.
///
/// # Safety
/// The views are device memory of one shape and of the module's type, which is `T`.
unsafe fn map<T: Element>(
    stream: &Stream,
    module: &Module,
    name: &'static CStr,
    alpha: T,
    views: [View; 2],
) -> Result<()> {
    let views = View::simplify(views);
    let arguments = Map {
        alpha: Aligned(alpha),
        shape: views[0].shape,
        operands: views.map(|v| Strided {
            origin: v.origin,
            strides: v.strides,
            conj: v.conj.into(),
        }),
    };
    // SAFETY: `Map` mirrors the kernel's struct, and the caller vouches for the views.
    unsafe { module.launch(stream, name, cover(&views), arguments) }
}

/// A launch that covers the views, with neighbouring threads on neighbouring elements.
fn cover(views: &[View]) -> Launch {
    const THREADS: usize = 256;
    /// Enough blocks to fill any device. Further work goes to the same threads.
    const BLOCKS: usize = 1 << 14;
    let shape = views[0].shape;
    // A transposition gets narrow tiles, so that both sides use whole memory sectors.
    let crossed =
        |v: &View| v.cols() > 1 && v.inc().unsigned_abs() > v.strides[1].unsigned_abs().max(1);
    let widest = [if views.iter().any(crossed) { 8 } else { THREADS }, THREADS, 64];
    let (mut threads, mut blocks) = (THREADS, BLOCKS);
    let mut launch = Launch { grid: [1; 3], block: [1; 3] };
    for axis in 0..3 {
        let block = shape[axis].min(threads).min(widest[axis]).next_power_of_two();
        let grid = shape[axis].div_ceil(block).min(blocks);
        (threads, blocks) = (threads / block, blocks / grid);
        (launch.block[axis], launch.grid[axis]) = (block as u32, grid as u32);
    }
    launch
}

fn prove(stream: &Stream, module: &Module) -> Result<bool> {
    let moves = with_element!(module.ty, T => prove_moves::<T>(stream, module)?);
    let mut computes = true;
    for_types!(T in scalar => if module.ty == T::TYPE {
        computes = prove_arithmetic::<T>(stream, module)?;
    });
    Ok(moves && computes)
}

/// Copies three elements backwards, and overwrites one.
fn prove_moves<T: Element + std::str::FromStr>(stream: &Stream, module: &Module) -> Result<bool> {
    let list = |digits: [u8; 6]| digits.map(|d| d.to_string().parse::<T>().unwrap_or_default());
    let values = list([1, 2, 3, 4, 5, 6]);
    let result = on_device(stream, values.to_vec(), |all| {
        let (front, back) = (all.narrowed(0, 0, 3), all.narrowed(0, 3, 3));
        // SAFETY: these are disjoint parts of the device's copy.
        unsafe {
            map(stream, module, c"map_assign", values[0], [back, front.reversed(0)])?;
            map(stream, module, c"map_full", values[5], [front.narrowed(0, 1, 1); 2])
        }
    })?;
    Ok(result == list([1, 6, 3, 3, 2, 1]))
}

fn prove_arithmetic<T: Scalar>(stream: &Stream, module: &Module) -> Result<bool> {
    let number =
        |re, im| T::from_parts(mathmux_api::Real::nearest(re), mathmux_api::Real::nearest(im));
    let (alpha, x) = (number(2.0, -1.0), number(3.0, 5.0));
    // SAFETY: the view is the device's copy.
    let scale = |y: View| unsafe { map(stream, module, c"map_scale", alpha, [y, y.conjugated()]) };
    Ok(on_device(stream, vec![x], scale)? == [alpha * x.conjugate()])
}
