//! The host's side of `inverse.cu`. A module's variant is its order.

use super::lines::{Job, Layout};
use super::tiles::{Place, Stack};
use super::{SCALARS, proof, whole_number};
use crate::proof::on_device;
use crate::{Family, Launcher, Module};
use mathmux_api::calls::raw::Getri;
use mathmux_api::{Element, RawOperand, Result, Scalar, for_types};

pub(crate) static INVERSE: Family = Family {
    name: "inverse",
    shared_bytes: super::tiles::MOST_SHARED_BYTES,
    source: concat!(include_str!("tiles.cu"), include_str!("lines.cu"), include_str!("inverse.cu")),
    definitions: |ty, order| Layout::new(Job::Inverse, ty, order as usize).definitions(),
    samples: || SCALARS[1..3].iter().copied().zip([5, 2]).collect(),
    prove: |stream, module| proof!(stream, module, prove),
};

#[repr(C)]
struct Inversion {
    stacks: [Stack; 2],
    sizes: [u32; 2],
}

pub(super) unsafe fn getri<T: Scalar>(
    stream: &dyn Launcher,
    module: &Module,
    &Getri { a, pivots }: &Getri<T>,
) -> Result<()> {
    let layout = Layout::new(Job::Inverse, T::TYPE, a.rows());
    let (in_a, tiling) = (layout.by_columns(), layout.tiling(a.count()));
    let integers = size_of::<T>() / size_of::<i32>();
    let in_pivots =
        Place { start: a.rows() * in_a.across * integers, pitch: in_a.pitch * integers, ..in_a };
    let arguments = Inversion {
        stacks: [Stack::new(&a, in_a, tiling), Stack::new(&pivots, in_pivots, tiling)],
        sizes: [tiling.total, tiling.tile],
    };
    let shared_bytes = tiling.room(in_a.pitch * size_of::<T>());
    // SAFETY: the call is valid, and the module has this layout.
    unsafe { tiling.launch((stream, module), c"small_getri", shared_bytes, arguments) }
}

/// Factors of ones are those of `1 + min(i, j)`, whose inverse takes second differences.
fn prove<T: Scalar>(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    let n = module.variant as usize;
    let inverse = on_device(stream, vec![T::one(); n * n], |a| {
        let pivots = on_device(stream, (1..=n as i32).collect(), |pivots| {
            let call =
                Getri { a: super::one_matrix::<T>(a, n, n), pivots: RawOperand::new(pivots) };
            // SAFETY: these are the device's copies, of the module's order.
            unsafe { getri(stream, module, &call) }
        });
        pivots.map(drop)
    })?;
    let wanted = |at: usize| match (at % n).abs_diff(at / n) {
        0 => whole_number(if at + 1 == n * n { 1 } else { 2 }),
        1 => -T::one(),
        _ => T::zero(),
    };
    Ok(inverse.into_iter().eq((0..n * n).map(wanted)))
}
