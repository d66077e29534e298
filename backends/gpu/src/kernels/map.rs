//! Kernels that work element by element, over views with any strides.

use super::proof::on_device;
use super::{Family, Launch, Module};
use crate::Stream;
use crate::memory::Scratch;
use mathmux_api::calls::{Assign, Combine, Full, Rescale, Scale};
use mathmux_api::{Element, ElementType, Operand, Part, Real, Result, Scalar, Table, Uplo, View};
use mathmux_api::{for_types, with_element};
use std::ffi::CStr;

pub(super) static FAMILY: Family = Family {
    name: "map",
    source: concat!(include_str!("map.cu"), include_str!("survey.cu")),
    definitions: super::survey::definitions,
    samples: || ElementType::ALL.iter().map(|&ty| (ty, 0)).collect(),
    prove,
};

pub(super) fn register(table: &mut Table<Stream>) {
    // SAFETY: each call is valid, so its operands are device memory of one shape.
    unsafe {
        for &ty in ElementType::ALL {
            with_element!(ty, T => {
                FAMILY.add(table, |stream, module, &Assign::<T> { x, y }| {
                    Map::<T>::new(c"map_assign").launch(stream, module, &[*y, *x])
                });
                FAMILY.add(table, |stream, module, &Full::<T> { value, y }| {
                    Map { alpha: value, ..Map::new(c"map_full") }.launch(stream, module, &[*y])
                });
            });
        }
        for_types!(T in scalar => {
            FAMILY.add(table, |stream, module, &Scale::<T> { alpha, y }| {
                Map { alpha, ..Map::new(c"map_scale") }.launch(stream, module, &[*y, *y])
            });
            FAMILY.add(table, |stream, module, &Combine::<T> { part, alpha, beta, x, y, z }| {
                Map { part, alpha, beta, ..Map::new(c"map_combine") }.launch(stream, module, &[*z, *x, *y])
            });
        });
        for_types!(T in real => FAMILY.add(table, |stream, module, &Rescale::<T> { scale, shift, limit, y }| {
            let (alpha, beta, shift) = (scale, shift, limit as _);
            Map { alpha, beta, shift, ..Map::new(c"map_rescale") }.launch(stream, module, &[*y, *y])
        }));
    }
}

/// Whether [`assign`] works for a type, and for `u64` [`addresses`] too.
#[cfg_attr(not(feature = "cuda"), allow(dead_code))]
pub(crate) fn is_usable(stream: &Stream, ty: ElementType) -> bool {
    stream.gpu.modules.is_usable(stream, &FAMILY, ty, 0)
}

/// Copies between views.
///
/// # Safety
/// They are device memory of one shape, of type `T`, and the target is writable.
#[cfg_attr(not(feature = "cuda"), allow(dead_code))]
pub(crate) unsafe fn assign<T: Element>(stream: &Stream, source: View, target: View) -> Result<()> {
    let module = stream.gpu.modules.get(stream, &FAMILY, T::TYPE, 0)?;
    // SAFETY: passed on from the caller.
    unsafe { Map::<T>::new(c"map_assign").launch(stream, module, &[target, source]) }
}

/// Copies one triangle of each matrix.
///
/// # Safety
/// As for [`assign`].
#[cfg_attr(not(feature = "cuda"), allow(dead_code))]
pub(crate) unsafe fn assign_triangle<T: Scalar>(
    stream: &Stream,
    uplo: Uplo,
    source: Operand<T>,
    target: Operand<T>,
) -> Result<()> {
    let module = stream.gpu.modules.get(stream, &FAMILY, T::TYPE, 0)?;
    let copy = Map { part: Part::Triangle(uplo), alpha: T::one(), ..Map::new(c"map_combine") };
    // SAFETY: passed on from the caller.
    unsafe { copy.launch(stream, module, &[*target, *source]) }
}

/// `y = alpha·x + beta·y` in `f32` or `i32`, where a `beta` of zero does not read `y`.
///
/// # Safety
/// As for [`assign`].
#[cfg_attr(not(feature = "cuda"), allow(dead_code))]
pub(crate) unsafe fn accumulate<T: Element>(
    stream: &Stream,
    alpha: f64,
    x: View,
    beta: f64,
    y: View,
) -> Result<()> {
    let (module, views) = (stream.gpu.modules.get(stream, &FAMILY, T::TYPE, 0)?, [y, x, y]);
    // SAFETY: passed on from the caller.
    unsafe {
        match T::TYPE {
            ElementType::I32 => {
                Map { alpha: alpha as i32, beta: beta as i32, ..Map::new(c"map_combine") }
                    .launch(stream, module, &views)
            }
            _ => Map { alpha: alpha as f32, beta: beta as f32, ..Map::new(c"map_combine") }
                .launch(stream, module, &views),
        }
    }
}

/// The address of each matrix of a batch, as a list in device memory.
#[cfg_attr(not(feature = "cuda"), allow(dead_code))]
pub(crate) fn addresses(stream: &Stream, batch: View) -> Result<Scratch<'_>> {
    let module = stream.gpu.modules.get(stream, &FAMILY, u64::TYPE, 0)?;
    let memory = stream.pool.scratch(batch.count() * size_of::<u64>())?;
    let list = View::dense(memory.memory, u64::TYPE, [batch.count(), 1, 1], true);
    let (alpha, beta) =
        (batch.origin.addr() as u64, batch.batch_stride() as u64 * batch.ty.size() as u64);
    // SAFETY: the list is new.
    unsafe { Map { alpha, beta, ..Map::new(c"map_sequence") }.launch(stream, module, &[list])? };
    Ok(memory)
}

/// A kernel of `map.cu`, with its scalars.
pub(super) struct Map<T> {
    pub name: &'static CStr,
    pub alpha: T,
    pub beta: T,
    pub shift: f64,
    pub part: Part,
}

/// An element in room for the largest. The rest is zeros, so no stale bytes go to the device.
#[repr(C, align(16))]
pub(super) struct Slot([u8; 16]);

impl Slot {
    pub fn new<T: Element>(value: T) -> Slot {
        let mut slot = Slot([0; 16]);
        // SAFETY: no element is larger than a slot, or more strictly aligned.
        unsafe { slot.0.as_mut_ptr().cast::<T>().write(value) };
        slot
    }
}

#[repr(C)]
struct Strided {
    origin: *mut u8,
    strides: [isize; 3],
    conj: u64,
}

#[repr(C)]
struct Arguments {
    factors: [Slot; 2],
    shift: f64,
    shape: [usize; 3],
    part: [i32; 2],
    operands: [Strided; 3],
}

impl<T: Element> Map<T> {
    pub fn new(name: &'static CStr) -> Self {
        Map { name, alpha: T::default(), beta: T::default(), shift: 0.0, part: Part::All }
    }

    /// # Safety
    /// The module is that of `T`. The views are the kernel's output and inputs, in device memory,
    /// of one shape.
    pub unsafe fn launch(self, stream: &Stream, module: &Module, views: &[View]) -> Result<()> {
        let views = [0, 1, 2].map(|index| views[index.min(views.len() - 1)]);
        let views = if self.part == Part::All { View::simplify(views) } else { views };
        let arguments = Arguments {
            factors: [self.alpha, self.beta].map(Slot::new),
            shift: self.shift,
            shape: views[0].shape,
            part: part_codes(self.part),
            operands: views.map(|v| Strided {
                origin: v.origin,
                strides: v.strides,
                conj: v.conj.into(),
            }),
        };
        // SAFETY: `Arguments` mirrors the kernel's struct, and the caller vouches for the views.
        unsafe { module.launch(stream, self.name, cover(&views), arguments) }
    }
}

/// A kernel's `triangle` and `real_diagonal`.
pub(super) fn part_codes(part: Part) -> [i32; 2] {
    let sign = |uplo| if uplo == Uplo::Lower { -1 } else { 1 };
    match part {
        Part::All => [0, 0],
        Part::Triangle(uplo) => [sign(uplo), 0],
        Part::Hermitian(uplo) => [sign(uplo), 1],
    }
}

/// The threads of a block along each axis, with neighbouring threads on neighbouring elements.
pub(super) fn block_for(views: &[View]) -> [usize; 3] {
    const THREADS: usize = 256;
    // A transposition gets narrow tiles, so that both sides use whole memory sectors.
    let widest = [if views.iter().any(View::is_crossed) { 8 } else { THREADS }, THREADS, 64];
    let mut threads = THREADS;
    [0, 1, 2].map(|axis| {
        let block = views[0].shape[axis].min(threads).min(widest[axis]).next_power_of_two();
        threads /= block;
        block
    })
}

/// A launch that covers the views.
fn cover(views: &[View]) -> Launch {
    /// Enough blocks to fill any device. Further work goes to the same threads.
    const BLOCKS: usize = 1 << 14;
    let (block, mut blocks) = (block_for(views), BLOCKS);
    let grid = [0, 1, 2].map(|axis| {
        let grid = views[0].shape[axis].div_ceil(block[axis]).min(blocks);
        blocks /= grid;
        grid as u32
    });
    Launch { grid, block: block.map(|threads| threads as u32), shared_bytes: 0 }
}

fn prove(stream: &Stream, module: &Module) -> Result<bool> {
    let mut right = with_element!(module.ty, T => prove_moves::<T>(stream, module)?);
    for_types!(T in scalar => right &= module.ty != T::TYPE || prove_arithmetic::<T>(stream, module)?);
    Ok(right)
}

/// Small whole numbers, which every type holds.
fn digits<T: Element + std::str::FromStr, const N: usize>(digits: [u8; N]) -> Vec<T> {
    digits.map(|digit| digit.to_string().parse().unwrap_or_default()).to_vec()
}

/// Copies three elements backwards, and overwrites one.
fn prove_moves<T: Element + std::str::FromStr>(stream: &Stream, module: &Module) -> Result<bool> {
    let values: Vec<T> = digits([1, 2, 3, 4, 5, 6]);
    let full = Map { alpha: values[5], ..Map::new(c"map_full") };
    // SAFETY: these are disjoint parts of the device's copy.
    let result = on_device(stream, values, |all| unsafe {
        let (front, back) = (all.narrowed(0, 0, 3), all.narrowed(0, 3, 3));
        Map::<T>::new(c"map_assign").launch(stream, module, &[back, front.reversed(0)])?;
        full.launch(stream, module, &[front.narrowed(0, 1, 1)])
    })?;
    Ok(result == digits::<T, 6>([1, 6, 3, 3, 2, 1]))
}

fn prove_arithmetic<T: Scalar>(stream: &Stream, module: &Module) -> Result<bool> {
    let number = |re, im| T::from_parts(Real::nearest(re), Real::nearest(im));
    let (alpha, beta, x, y) =
        (number(2.0, -1.0), number(0.5, 4.0), number(3.0, 5.0), number(-7.0, 1.0));
    // SAFETY: these are elements of the device's copy.
    let result = on_device(stream, vec![x, y, x, x], |all| unsafe {
        let [x, y, scaled, sum] = [0, 1, 2, 3].map(|index| all.narrowed(0, index, 1));
        Map { alpha, ..Map::new(c"map_scale") }.launch(
            stream,
            module,
            &[scaled, x.conjugated()],
        )?;

        Map { alpha, beta, ..Map::new(c"map_combine") }.launch(stream, module, &[sum, x, y])
    })?;
    Ok(result[2..] == [alpha * x.conjugate(), alpha * x + beta * y])
}
