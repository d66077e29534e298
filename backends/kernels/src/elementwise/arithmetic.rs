//! Functions of one element.

use super::strips::{Strips, strip_len};
use crate::map::Slot;
use crate::proof::{on_device, proof};
use crate::{Family, Launcher, Module};
use mathmux_api::calls::raw::{Arithmetic, Extremum, Modulus};
use mathmux_api::elementwise::{Operation, absent};
use mathmux_api::{Element, ElementType, RawOperand, Real, Result, Scalar, Table, for_types};
use std::ffi::CStr;

pub(crate) static ARITHMETIC: Family = Family {
    name: "arithmetic",
    shared_bytes: 0,
    source: concat!(include_str!("strips.cu"), include_str!("arithmetic.cu")),
    definitions: |ty, _| format!("constexpr u32 STRIP = {};\n", strip_len(ty)),
    samples: || vec![(ElementType::F32, 0), (ElementType::C64, 0)],
    prove: |stream, module| proof!(stream, module, prove),
};

pub(super) fn register(table: &mut Table<impl Launcher>) {
    // SAFETY: each call is valid, and the module is that of its type.
    unsafe {
        for_types!(T in scalar => {
            ARITHMETIC.add(table, |stream, module, call| arithmetic::<T>(stream, module, call));
            ARITHMETIC.add(table, |stream, module, &Modulus::<T> { x, y }| {
                kernel(c"arithmetic_abs", [T::default(); 3]).launch(stream, module, *y, &[*x])
            });
        });
        for_types!(T in real => ARITHMETIC.add(table, |stream, module, &call: &Extremum<T>| {
            arithmetic(stream, module, &call.into())
        }));
    }
}

fn kernel<T: Element>(name: &'static CStr, constants: [T; 3]) -> Strips {
    Strips { name, len: strip_len(T::TYPE), constants: constants.map(Slot::new), rounds: false }
}

/// # Safety
/// The call is valid, and the module is that of `T`.
unsafe fn arithmetic<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    call: &Arithmetic<T>,
) -> Result<()> {
    let name = match call.operation {
        Operation::Add => c"arithmetic_add",
        Operation::Sub => c"arithmetic_sub",
        Operation::Mul => c"arithmetic_mul",
        Operation::Div => c"arithmetic_div",
        Operation::DivOrZero => c"arithmetic_div_or_zero",
        Operation::MulAdd => c"arithmetic_mul_add",
        Operation::Min => c"arithmetic_min",
        Operation::Max => c"arithmetic_max",
        Operation::Select => c"arithmetic_select",
        Operation::Conj => c"arithmetic_conj",
        Operation::Sqrt => c"arithmetic_sqrt",
        Operation::Exp => c"arithmetic_exp",
        Operation::Log => c"arithmetic_log",
    };
    // SAFETY: a valid call's inputs are empty or have the shape of `z`, and are `z` or apart from it.
    unsafe {
        kernel(name, call.constants).launch(stream, module, *call.z, &[*call.x, *call.y, *call.w])
    }
}

/// Multiplies many elements in place by one conjugated other, and adds a constant.
fn prove<T: Scalar>(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    let number = |n: usize| T::from_parts(Real::nearest(n as f64), Real::nearest(2.0));
    let result = on_device(stream, (3..600).map(number).collect(), |all| {
        let z = RawOperand::new(all.narrowed(0, 1, all.rows() - 1));
        let y = RawOperand::new(all.narrowed(0, 0, 1).broadcast(z.shape).conjugated());
        let (operation, constants) = (Operation::MulAdd, [0, 0, 7].map(number));
        // SAFETY: these are parts of the device's copy.
        unsafe {
            arithmetic(
                stream,
                module,
                &Arithmetic { operation, constants, x: z, y, w: absent(&z), z },
            )
        }
    })?;
    Ok(result[1..]
        .iter()
        .copied()
        .eq((4..600).map(|n| number(n) * number(3).conjugate() + number(7))))
}
