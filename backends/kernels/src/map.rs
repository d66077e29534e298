//! Kernels that work element by element, over views with any strides.

use crate::proof::on_device;
use crate::{Family, Launch, Launcher, Module, Scratch};
use mathmux_api::calls::raw::{Assign, Combine, Full, Rescale, Scale};
use mathmux_api::{
    Element, ElementType, Part, RawOperand, RawView, Real, Result, Scalar, Slot, Table, Uplo,
};
use mathmux_api::{for_types, with_element};
use std::ffi::CStr;

pub(super) static FAMILY: Family = Family {
    name: "map",
    shared_bytes: 0,
    source: concat!(
        include_str!("powers.cu"),
        include_str!("map.cu"),
        include_str!("survey.cu"),
        include_str!("guards.cu")
    ),
    definitions: super::survey::definitions,
    samples: || ElementType::ALL.iter().map(|&ty| (ty, 0)).collect(),
    prove,
};

pub(super) fn register(table: &mut Table<impl Launcher>) {
    // SAFETY: each call is valid, so its operands are device memory of one shape.
    unsafe {
        for &ty in ElementType::ALL {
            with_element!(ty, T => FAMILY.add(table, |stream, module, &Assign::<T> { x, y }| {
                Map::new(c"map_assign").launch(stream, module, &[*y, *x])
            }));
            with_element!(ty, T => FAMILY.add(table, |stream, module, &Full::<T> { value, y }| {
                Map::with(c"map_full", [value]).launch(stream, module, &[*y])
            }));
        }
        for_types!(T in scalar => {
            FAMILY.add(table, |stream, module, &Scale::<T> { alpha, y }| {
                Map::with(c"map_scale", [alpha]).launch(stream, module, &[*y, *y])
            });
            FAMILY.add(table, |stream, module, &Combine::<T> { part, alpha, beta, x, y, z }| {
                Map { part, ..Map::with(c"map_combine", [alpha, beta]) }.launch(stream, module, &[*z, *x, *y])
            });
        });
        for_types!(T in real => FAMILY.add(table, |stream, module, &Rescale::<T> { scale, shift, limit, y }| {
            Map { shift: limit as _, ..Map::with(c"map_rescale", [scale, shift]) }.launch(stream, module, &[*y, *y])
        }));
    }
}

/// Whether [`assign`] works for a type, and for `u64` [`addresses`] too.
pub fn is_usable(stream: &dyn Launcher, ty: ElementType) -> bool {
    FAMILY.is_usable(stream, ty, 0)
}

/// Copies between views.
///
/// # Safety
/// They are device memory of one shape and type, and the target is writable.
pub unsafe fn assign(stream: &dyn Launcher, source: RawView, target: RawView) -> Result<()> {
    let module = FAMILY.module(stream, target.ty, 0)?;
    // SAFETY: the module is that of the views' type, and the kernel takes the target first.
    unsafe { Map::new(c"map_assign").launch(stream, module, &[target, source]) }
}

/// Copies one triangle of each matrix.
///
/// # Safety
/// As for [`assign`].
pub unsafe fn assign_triangle<T: Scalar>(
    stream: &dyn Launcher,
    uplo: Uplo,
    source: RawOperand<T>,
    target: RawOperand<T>,
) -> Result<()> {
    let module = FAMILY.module(stream, T::TYPE, 0)?;
    let copy = Map { part: Part::Triangle(uplo), ..Map::with(c"map_combine", [T::one()]) };
    // SAFETY: the module and the factor are of `T`, and a `beta` of zero reads no second input.
    unsafe { copy.launch(stream, module, &[*target, *source]) }
}

/// `y = alpha·x + beta·y` in `f32` or `i32`, where a `beta` of zero does not read `y`.
///
/// # Safety
/// As for [`assign`].
pub unsafe fn accumulate(
    stream: &dyn Launcher,
    alpha: f64,
    x: RawView,
    beta: f64,
    y: RawView,
) -> Result<()> {
    let (module, views) = (FAMILY.module(stream, y.ty, 0)?, [y, x, y]);
    let map = match y.ty {
        ElementType::I32 => Map::with(c"map_combine", [alpha as i32, beta as i32]),
        _ => Map::with(c"map_combine", [alpha as f32, beta as f32]),
    };
    // SAFETY: the factors have the module's type, and each thread reads only the `y` that it writes.
    unsafe { map.launch(stream, module, &views) }
}

/// The address of each matrix of a batch, as a list in device memory.
pub fn addresses(stream: &dyn Launcher, batch: RawView) -> Result<Scratch<'_>> {
    let module = FAMILY.module(stream, u64::TYPE, 0)?;
    let memory = Scratch::new(stream, batch.count() * size_of::<u64>())?;
    let list = RawView::dense(memory.ptr(), u64::TYPE, [batch.count(), 1, 1], true);
    let (alpha, beta) =
        (batch.origin.addr() as u64, batch.batch_stride() as u64 * batch.ty.size() as u64);
    // SAFETY: the list is new.
    unsafe { Map::with(c"map_sequence", [alpha, beta]).launch(stream, module, &[list])? };
    Ok(memory)
}

/// A kernel of `map.cu`, with its scalars.
#[derive(Clone, Copy)]
pub(super) struct Map {
    pub name: &'static CStr,
    /// Its `alpha` and `beta`.
    pub factors: [Slot; 2],
    pub shift: f64,
    pub part: Part,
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

impl Map {
    pub fn new(name: &'static CStr) -> Self {
        Map { name, factors: Default::default(), shift: 0.0, part: Part::All }
    }

    /// The kernel with its `alpha`, and perhaps its `beta`. The rest is zero.
    pub fn with<T: Element, const N: usize>(name: &'static CStr, factors: [T; N]) -> Self {
        let factor =
            |index: usize| factors.get(index).map_or(Slot::default(), |&value| Slot::new(value));
        Map { factors: [factor(0), factor(1)], ..Map::new(name) }
    }

    /// # Safety
    /// The module is that of the factors' type. The views are the kernel's output and inputs, in device
    /// memory, of one shape.
    pub unsafe fn launch(
        self,
        stream: &dyn Launcher,
        module: &Module,
        views: &[RawView],
    ) -> Result<()> {
        let views = [0, 1, 2].map(|index| views[index.min(views.len() - 1)]);
        let views = if self.part == Part::All { RawView::simplify(views) } else { views };
        let arguments = Arguments {
            factors: self.factors,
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
pub(super) fn block_for(views: &[RawView]) -> [usize; 3] {
    const THREADS: usize = 256;
    // A transposition gets narrow tiles, so that both sides use whole memory sectors.
    let widest = [if views.iter().any(RawView::is_crossed) { 8 } else { THREADS }, THREADS, 64];
    let mut threads = THREADS;
    [0, 1, 2].map(|axis| {
        let block = views[0].shape[axis].min(threads).min(widest[axis]).next_power_of_two();
        threads /= block;
        block
    })
}

/// A launch that covers the views.
pub(super) fn cover(views: &[RawView]) -> Launch {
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

fn prove(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    let mut right = prove_moves(stream, module)?;
    for_types!(T in scalar => right &= module.ty != T::TYPE || prove_arithmetic::<T>(stream, module)?);
    Ok(right)
}

/// Copies three elements backwards, and overwrites one. Only their bytes matter.
fn prove_moves(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    let (ty, size) = (module.ty, module.ty.size());
    let elements = |numbers: [u8; 6]| -> Vec<u8> {
        (0..6 * size).map(|at| 16 * numbers[at / size] + (at % size) as u8).collect()
    };
    let mut full = Map::new(c"map_full");
    full.factors[0].0[..size].copy_from_slice(&elements([6; 6])[..size]);
    // SAFETY: these are disjoint parts of the device's copy, which is aligned for any element.
    let result = on_device(stream, elements([1, 2, 3, 4, 5, 6]), |bytes| unsafe {
        let all = RawView::dense(bytes.origin, ty, [6, 1, 1], true);
        let (front, back) = (all.narrowed(0, 0, 3), all.narrowed(0, 3, 3));
        Map::new(c"map_assign").launch(stream, module, &[back, front.reversed(0)])?;
        full.launch(stream, module, &[front.narrowed(0, 1, 1)])
    })?;
    Ok(result == elements([1, 6, 3, 3, 2, 1]))
}

fn prove_arithmetic<T: Scalar>(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    let number = |re, im| T::from_parts(Real::nearest(re), Real::nearest(im));
    let (alpha, beta, x, y) =
        (number(2.0, -1.0), number(0.5, 4.0), number(3.0, 5.0), number(-7.0, 1.0));
    // SAFETY: these are elements of the device's copy.
    let result = on_device(stream, vec![x, y, x, x], |all| unsafe {
        let [x, y, scaled, sum] = [0, 1, 2, 3].map(|index| all.narrowed(0, index, 1));
        Map::with(c"map_scale", [alpha]).launch(stream, module, &[scaled, x.conjugated()])?;

        Map::with(c"map_combine", [alpha, beta]).launch(stream, module, &[sum, x, y])
    })?;
    Ok(result[2..] == [alpha * x.conjugate(), alpha * x + beta * y])
}
