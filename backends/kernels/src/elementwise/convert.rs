//! Conversions. One module serves every pair of types.

use super::strips::Strips;
use crate::proof::on_device;
use crate::{Family, Launcher, Module, only_variant};
use mathmux_api::calls::raw::Convert;
use mathmux_api::{Element, ElementType, RawView, Result, Route, Table, f16, for_types};

const STRIP: usize = 8;
/// The type under which the one module is kept.
const WIDE: ElementType = ElementType::F64;

pub(crate) static CONVERT: Family = Family {
    name: "convert",
    shared_bytes: 0,
    source: concat!(
        include_str!("strips.cu"),
        include_str!("conversions.cu"),
        include_str!("convert.cu")
    ),
    definitions: |_, _| {
        let cases = |is_wanted: fn(ElementType) -> bool| -> String {
            let types = ElementType::ALL.iter().filter(|&&ty| is_wanted(ty));
            types.map(|&ty| format!(" CASE({}, {ty})", ty as u32)).collect()
        };
        format!(
            "constexpr u32 STRIP = {STRIP};\n#define EACH_TYPE(CASE){}\n#define EACH_COMPLEX_TYPE(CASE){}\n",
            cases(|_| true),
            cases(ElementType::is_complex),
        )
    },
    samples: || vec![(WIDE, 0)],
    prove,
};

pub(super) fn register<L: Launcher>(table: &mut Table<L>) {
    for_types!(T in element => register_from::<L, T>(table));
}

fn register_from<L: Launcher, T: Element>(table: &mut Table<L>) {
    for_types!(U in element => {
        let works = CONVERT.works(WIDE, only_variant);
        table.add_if(Route::Kernel, works, |stream: &L, call: &Convert<T, U>| {
            // SAFETY: an entry is only run with a valid call.
            unsafe { convert(stream, call.shift, call.rounds, [&call.x, &call.y]) }
        })
    });
}

/// # Safety
/// They are the operands of a valid call.
unsafe fn convert(
    stream: &dyn Launcher,
    shift: f64,
    rounds: bool,
    [&x, &y]: [&RawView; 2],
) -> Result<()> {
    // SAFETY: the operands are a valid call's, and the module is this device's.
    unsafe { launch(stream, CONVERT.module(stream, WIDE, 0)?, shift, rounds, [x, y]) }
}

/// # Safety
/// They are the operands of a valid call, and the module is of this family and device.
unsafe fn launch(
    stream: &dyn Launcher,
    module: &Module,
    shift: f64,
    rounds: bool,
    [x, y]: [RawView; 2],
) -> Result<()> {
    #[repr(C)]
    struct Arguments(Strips, f64, u64);
    let name = if x.ty.is_complex() && y.ty.is_complex() { c"convert_complex" } else { c"convert" };
    let (strips, launch) = Strips::new(y, &[x], STRIP);
    // SAFETY: `Arguments` mirrors the kernel's struct. A valid call's views have one shape and do not
    // overlap, and the module has every type.
    unsafe { module.launch(stream, name, launch, Arguments(strips, shift, rounds.into())) }
}

fn prove(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    let mut converted = Vec::new();
    on_device(stream, [0.75, -100.0, 300.0].map(f16::from_f32).to_vec(), |x| {
        // SAFETY: these are the device's copies.
        converted = on_device(stream, vec![0_i8; 3], |y| unsafe {
            launch(stream, module, 2.0, true, [x, y])
        })?;
        Ok(())
    })?;
    Ok(converted == [3, -98, 127])
}
