//! Reductions along any axes.

use super::strips::{Strips, strip_len};
use crate::proof::{on_device, proof};
use crate::{Family, Launch, Launcher, Module, Scratch};
use mathmux_api::calls::raw::{Extreme, Sum, SumOfSquares};
use mathmux_api::elementwise::{self, Pass, Reduction};
use mathmux_api::{Element, ElementType, RawView, Real, Result, Scalar, Table, for_types};

pub(super) const THREADS: usize = 256;
pub(super) const SHARED_BYTES: usize = THREADS * ElementType::C64.size();

pub(crate) static REDUCTION: Family = Family {
    name: "reduction",
    shared_bytes: SHARED_BYTES,
    source: concat!(
        include_str!("strips.cu"),
        include_str!("passes.cu"),
        include_str!("reduction.cu")
    ),
    definitions: |ty, _| format!("constexpr u32 THREADS = {THREADS}, STRIP = {};\n", strip_len(ty)),
    samples: || vec![(ElementType::F32, 0), (ElementType::C64, 0)],
    prove: |stream, module| proof!(stream, module, prove),
};

pub(super) fn register(table: &mut Table<impl Launcher>) {
    // SAFETY: each call is valid, and the module is that of its type.
    unsafe {
        for_types!(T in scalar => {
            REDUCTION.add_in_double(table, |stream, module, &Sum::<T> { x, result }| reduce(stream, module, Reduction::Sum, *x, None, *result));
            REDUCTION.add_in_double(table, |stream, module, &SumOfSquares::<T> { x, result }| {
                reduce(stream, module, Reduction::SumOfSquares, *x, None, *result)
            });
        });
        for_types!(T in real => REDUCTION.add(table, |stream, module, &Extreme::<T> { reduction, x, result }| {
            reduce(stream, module, reduction, *x, None, *result)
        }));
    }
}

/// Launches a first pass whose terms are computed, and not read.
pub(super) type FirstPass<'a> = dyn Fn(Arguments, Launch) -> Result<()> + 'a;

/// A kernel's `Pass`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Arguments {
    origins: [*mut u8; 2],
    strides: [[isize; 3]; 2],
    step: isize,
    shape: [usize; 3],
    len: usize,
    shares: usize,
    axis: u32,
    lanes: [u32; 2],
    flags: [u32; 3],
}

/// The threads that share a line. Only the first axis needs several, to read whole memory sectors.
fn lanes(axis: usize, len: usize, ty: ElementType) -> usize {
    const LANE_BYTES: usize = 64;
    let for_sectors = (len / (LANE_BYTES / ty.size()) + 1).next_power_of_two();
    // One lane joins the others' results, which should not take much longer than its own terms.
    let for_joining = 1 << (4 * len).isqrt().ilog2();
    if axis == 0 { for_sectors.min(for_joining).min(32) } else { 1 }
}

/// The terms that one thread takes, of so many in all. A small pass would only wait for more.
fn share(terms: usize) -> usize {
    (terms >> 19).clamp(16, 128)
}

/// # Safety
/// They are the operands of a valid call, and the module is that of its type. With a `first_pass`, `x`
/// only stands in for the terms.
pub(super) unsafe fn reduce(
    stream: &dyn Launcher,
    module: &Module,
    reduction: Reduction,
    x: RawView,
    first_pass: Option<&FirstPass<'_>>,
    result: RawView,
) -> Result<()> {
    /// Further work goes to the same threads.
    const MOST_BLOCKS: usize = 1 << 16;
    let (name, few_name) = match reduction {
        Reduction::Sum => (c"reduce_sum", c"reduce_few_sum"),
        Reduction::SumOfSquares => (c"reduce_sum_of_squares", c"reduce_few_sum_of_squares"),
        Reduction::Smallest => (c"reduce_smallest", c"reduce_few_smallest"),
        Reduction::Largest => (c"reduce_largest", c"reduce_few_largest"),
    };
    let shares = |from: &RawView, axis: usize| {
        from.shape[axis].div_ceil(share(from.len()) * lanes(axis, from.shape[axis], from.ty))
    };
    let allocate = |bytes| Scratch::new(stream, bytes).map(|scratch| (scratch.ptr(), scratch));
    elementwise::reduce(x, result, shares, allocate, |pass| {
        let (Pass { from, to, axis, is_first, is_last }, (len, step, shares)) = (pass, pass.line());
        // So few terms would leave a thread too little to load, so it takes a strip of results.
        if is_first && is_last && len <= 3 && first_pass.is_none() {
            let terms =
                [0, 1, 2].map(|at| axis.map_or(from, |axis| from.narrowed(axis, at % len, 1)));
            let (strips, launch) = Strips::new(to, &terms[..len], strip_len(from.ty));
            // SAFETY: each term has the result's shape, and lies apart from it.
            return unsafe { module.launch(stream, few_name, launch, strips) };
        }
        let lanes = axis.map_or(1, |axis| lanes(axis, len, from.ty));
        let mut strides = [from, to]
            .map(|view| view.strides.map(|stride| stride.wrapping_mul(view.ty.size() as isize)));
        strides[0][0] = strides[0][0].wrapping_mul(lanes as isize);
        let arguments = Arguments {
            origins: [from.origin, to.origin],
            strides,
            step: step * from.ty.size() as isize,
            shape: to.shape,
            len,
            shares,
            axis: axis.map_or(u32::MAX, |axis| axis as u32),
            lanes: [lanes as u32, lanes.ilog2()],
            flags: [is_first, is_last, from.conj].map(u32::from),
        };
        let launch = Launch {
            grid: [to.len().div_ceil(THREADS / lanes).min(MOST_BLOCKS) as u32, 1, 1],
            block: [THREADS as u32, 1, 1],
            shared_bytes: SHARED_BYTES,
        };
        match first_pass.filter(|_| is_first) {
            Some(first_pass) => first_pass(arguments, launch),
            // SAFETY: `Arguments` mirrors the kernel's struct, and the pass lies within valid views.
            None => unsafe { module.launch(stream, name, launch, arguments) },
        }
    })
}

/// Sums 1 to 5000 in two passes. A module without double precision has no sums, and finds the largest.
fn prove<T: Scalar>(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    let number = |n: u32| T::from_real(Real::nearest(n.into()));
    let (reduction, expected) = match stream.has_double() {
        true => (Reduction::Sum, 5000 * 5001 / 2),
        false => (Reduction::Largest, 5000),
    };
    // SAFETY: these are disjoint parts of the device's copy.
    let result = on_device(stream, (0..=5000).map(number).collect(), |all| unsafe {
        reduce(stream, module, reduction, all.narrowed(0, 1, 5000), None, all.narrowed(0, 0, 1))
    })?;
    Ok(result[0] == number(expected))
}
