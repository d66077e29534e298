//! Reductions that the vendors lack or get wrong.

use crate::proof::on_device;
use crate::{Family, Launch, Launcher, Module, Scratch};
use mathmux_api::calls::raw::{Dsdot, Iamax, Iamin, Largest, Nrm2, Sdsdot};
use mathmux_api::{Element, Part, RawView, Real, Result, Routine, Scalar, Table, for_types};
use std::ffi::CStr;

pub(super) static FAMILY: Family = Family {
    name: "reduce",
    shared_bytes: 0,
    source: include_str!("reduce.cu"),
    definitions: |_, _| String::new(),
    samples: || Routine::Iamax.types().iter().map(|types| (types.input, 0)).collect(),
    prove,
};

pub(super) fn register(table: &mut Table<impl Launcher>) {
    // SAFETY: each call is valid, and its result has the kernel's type.
    unsafe {
        for_types!(T in scalar => {
            FAMILY.add(table, |stream, module, &Iamax::<T> { x, result }| {
                reduce(stream, module, c"reduce_largest", (0.0, Part::All), [*x, *x], *result)
            });
            FAMILY.add(table, |stream, module, call| largest::<T>(stream, module, call));
            FAMILY.add(table, |stream, module, &Iamin::<T> { x, result }| {
                reduce(stream, module, c"reduce_smallest", (0.0, Part::All), [*x, *x], *result)
            });
            FAMILY.add(table, |stream, module, &Nrm2::<T> { x, result }| {
                reduce(stream, module, c"reduce_norm", (0.0, Part::All), [*x, *x], *result)
            });
        });
        FAMILY.add_in_double(table, |stream, module, &Dsdot::<f32> { x, y, result }| {
            reduce(stream, module, c"reduce_dsdot", (0.0, Part::All), [*x, *y], *result)
        });
        FAMILY.add_in_double(table, |stream, module, &Sdsdot::<f32> { offset, x, y, result }| {
            reduce(stream, module, c"reduce_sdsdot", (offset.into(), Part::All), [*x, *y], *result)
        });
    }
}

/// # Safety
/// The call is valid, and the module is that of `T`.
pub(super) unsafe fn largest<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    &Largest { part, x, findings }: &Largest<T>,
) -> Result<()> {
    // SAFETY: a valid call's `findings` have room for the survey of each matrix.
    unsafe { reduce(stream, module, c"reduce_survey", (0.0, part), [*x, *x], *findings) }
}

#[repr(C)]
struct Reduce {
    vectors: [*mut u8; 2],
    incs: [isize; 2],
    from: *mut u8,
    len: usize,
    to: *mut u8,
    to_len: usize,
    offset: f64,
    count: usize,
    rows: usize,
    strides: [isize; 2],
    part: [i32; 2],
}

/// # Safety
/// The vectors are device memory of one shape and of the module's type, and `result` has room for
/// the kernel's result for each matrix.
unsafe fn reduce(
    stream: &dyn Launcher,
    module: &Module,
    name: &'static CStr,
    (offset, part): (f64, Part),
    vectors: [RawView; 2],
    result: RawView,
) -> Result<()> {
    const THREADS: usize = 256;
    /// How many values a thread folds, unless that would take more threads than fill a device.
    const SHARE: usize = 64;
    const MOST: usize = 1 << 18;
    const PARTIAL_BYTES: usize = 16;
    let shares = |len: usize| len.div_ceil(SHARE).min(MOST);
    let RawView { shape: [rows, cols, count], strides: [_, across, onward], .. } = vectors[0];
    let (mut len, strides, part) = (rows * cols, [across, onward], super::map::part_codes(part));
    // Each launch writes its partial results behind those of the launch before.
    let partials = Scratch::new(
        stream,
        if shares(len) == 1 { 0 } else { 2 * shares(len) * count * PARTIAL_BYTES },
    )?;
    let (mut from, mut free) = (std::ptr::null_mut(), partials.ptr());
    loop {
        let to_len = shares(len);
        let to = if to_len == 1 { result.origin } else { free };
        let (vectors, incs) = (vectors.map(|view| view.origin), vectors.map(|view| view.inc()));
        let launch = Launch {
            shared_bytes: 0,
            grid: [(to_len * count).min(MOST).div_ceil(THREADS) as u32, 1, 1],
            block: [THREADS as u32, 1, 1],
        };
        // SAFETY: `Reduce` mirrors the kernel's struct, and all that it points to is large enough.
        unsafe {
            module.launch(
                stream,
                name,
                launch,
                Reduce { vectors, incs, from, len, to, to_len, offset, count, rows, strides, part },
            )?
        };
        if to_len == 1 {
            return Ok(());
        }
        (from, free, len) = (to, free.wrapping_add(to_len * count * PARTIAL_BYTES), to_len);
    }
}

fn prove(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    let mut right = true;
    for_types!(T in scalar => if module.ty == T::TYPE {
        right = answer::<T, i64>(stream, module, c"reduce_largest")? == 98
            && answer::<T, i64>(stream, module, c"reduce_smallest")? == 99
            && answer::<T, <T as Scalar>::Real>(stream, module, c"reduce_norm")?
                == Real::nearest(985_050_f64.sqrt());
    });
    if module.ty == f32::TYPE && stream.has_double() {
        right &= answer::<f32, f64>(stream, module, c"reduce_dsdot")? == 985_050.0
            && answer::<f32, f32>(stream, module, c"reduce_sdsdot")? == 985_050.0;
    }
    Ok(right)
}

/// A kernel's result for 1, 2, …, 99, 0, three times over.
fn answer<T: Scalar, R: Element>(
    stream: &dyn Launcher,
    module: &Module,
    name: &'static CStr,
) -> Result<R> {
    let values = (1..=300).map(|i| T::from_real(Real::nearest(f64::from(i % 100)))).collect();
    let mut result = Vec::new();
    on_device(stream, values, |x| {
        // SAFETY: these are the device's copies.
        result = on_device(stream, vec![R::default()], |out| unsafe {
            reduce(stream, module, name, (0.0, Part::All), [x, x], out)
        })?;
        Ok(())
    })?;
    Ok(result[0])
}
