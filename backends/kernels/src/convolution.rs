//! Convolution with a transform, a product and an inverse in one kernel.

use crate::columns::{self, Columns, THREADS};
use crate::proof::{on_device, proof};
use crate::{Family, Launch, Launcher, Module, Resident};
use mathmux_api::calls::raw::Convolve;
use mathmux_api::factors::is_double;
use mathmux_api::fft::{Blocks, Convolver};
use mathmux_api::{
    Complex, Element, ElementType, RawOperand, RawView, Real, Result, Route, Scalar, Table, c64,
    ensure, for_types,
};
use std::f64::consts::TAU;
use std::sync::{Arc, LazyLock};

/// The elements that a thread holds.
const ITEMS: usize = 16;
/// A slot of 8 bytes for each element, and a gap after each thread's.
const SHARED_BYTES: usize = THREADS * (ITEMS + 1) * 8;

/// A variant is the logarithm of the blocks' length.
pub(crate) static FAMILY: Family = Family {
    name: "convolution",
    shared_bytes: SHARED_BYTES,
    source: concat!(include_str!("columns.cu"), include_str!("convolution.cu")),
    definitions: |_, variant| format!("#define LOG2_LEN {variant}\n"),
    samples: || vec![(ElementType::F32, 5), (ElementType::C64, 12)],
    prove: |stream, module| proof!(stream, module, prove),
};

pub(super) fn register<L: Launcher>(table: &mut Table<L>) {
    table.add_prepared(Route::Kernel, None, |stream: &Arc<L>, &Convolver { ty, len }| {
        let is_fused = len.is_power_of_two() && Blocks::FUSED.contains(&len);
        ensure!(is_fused, Unsupported, "no kernel convolves blocks of {len}");
        let module = FAMILY.module(&**stream, ty, len.ilog2())?;
        Ok(CALLS.provider(Arc::new(Plan::new(stream.clone(), module)?)))
    });
}

/// The calls that a plan runs.
static CALLS: LazyLock<Table<Plan>> = LazyLock::new(|| {
    let mut table = Table::<Plan>::default();
    for_types!(T in scalar => table.add(Route::Kernel, |plan, &Convolve::<T> { blocks, x, h, y }| {
        let fits = (T::TYPE, blocks.len) == (plan.module.ty, 1 << plan.module.variant);
        ensure!(fits, Shape, "a bug in mathmux gave a convolver blocks that it was not made for");
        // SAFETY: the call is valid and the module's, and the plan holds its roots.
        unsafe { convolve(&*plan.stream, plan.module, plan.roots.ptr(), blocks, [*x, *h, *y]) }
    }));
    table
});

/// A module, with its roots of unity on the device.
struct Plan {
    stream: Arc<dyn Launcher>,
    module: &'static Module,
    roots: Resident,
}

impl Plan {
    fn new(stream: Arc<dyn Launcher>, module: &'static Module) -> Result<Plan> {
        let roots = match is_double(module.ty) {
            true => Resident::copy_of(stream.clone(), &roots::<f64>(module))?,
            false => Resident::copy_of(stream.clone(), &roots::<f32>(module))?,
        };
        Ok(Plan { stream, module, roots })
    }
}

/// `exp(−2πi·k/n)` for the first half of the circle, from angles of at most an eighth of it.
fn roots<R: Real>(module: &Module) -> Vec<Complex<R>> {
    let len = 1_usize << module.variant;
    let root = |k: usize| {
        let quarters = (4 * k + len / 2) / len;
        let rest = c64::cis(-TAU * (k as f64 / len as f64 - quarters as f64 / 4.0));
        let root = rest * (-c64::I).powu(quarters as u32);
        Complex::new(R::nearest(root.re), R::nearest(root.im))
    };
    (0..len / 2).map(root).collect()
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Arguments {
    columns: [Columns; 3],
    roots: *mut u8,
    sizes: [usize; 8],
    first: isize,
}

/// # Safety
/// They are the operands of a valid call of the module's type and length, and `roots` are the module's.
unsafe fn convolve(
    stream: &dyn Launcher,
    module: &Module,
    roots: *mut u8,
    blocks: Blocks,
    [x, h, y]: [RawView; 3],
) -> Result<()> {
    let h =
        RawView { shape: [h.rows(), h.without_repeats().cols(), h.without_repeats().count()], ..h };
    let pair = if is_double(y.ty) { ElementType::C64 } else { ElementType::C32 };
    let (_room, spectra) = columns::room(stream, pair, [blocks.len, h.cols(), h.count()], false)?;
    let launch = |name, x: RawView, Blocks { len, first, step, lead }, jobs_per_column: usize| {
        let jobs = jobs_per_column * x.cols() * x.count();
        let arguments = Arguments {
            columns: [x, spectra.broadcast([len, x.cols(), x.count()]), y].map(Columns::new),
            roots,
            sizes: [x.rows(), y.rows(), x.cols(), jobs_per_column, jobs, step, lead, x.conj.into()],
            first,
        };
        let grid = [jobs.div_ceil(THREADS * ITEMS / len).min(1 << 22) as u32, 1, 1];
        let launch = Launch { grid, block: [THREADS as u32, 1, 1], shared_bytes: SHARED_BYTES };
        // SAFETY: `Arguments` mirrors the kernels' struct, and the spectra have a column for each filter.
        unsafe { module.launch(stream, name, launch, arguments) }
    };
    launch(c"filter_spectra", h, Blocks { first: 0, ..blocks }, 1)?;
    let blocks_per_job = if y.ty.is_complex() { 1 } else { 2 };
    launch(c"convolve", x, blocks, blocks.count(y.rows()).div_ceil(blocks_per_job))
}

/// Convolves `[1, 2, 3]` with `[1, 10]`.
fn prove<T: Scalar>(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    let number = |n: u8| T::from_real(Real::nearest(n.into()));
    let blocks = Blocks { len: 1 << module.variant, first: -1, step: 2, lead: 1 };
    let mut result = Vec::new();
    on_device(stream, roots::<T::Real>(module), |roots| {
        result = on_device(stream, [1, 2, 3, 1, 10, 0, 0, 0, 0].map(number).to_vec(), |all| {
            let views = [(0, 3), (3, 2), (5, 4)]
                .map(|(i, len)| *RawOperand::<T>::new(all).block(i, 0, len, 1));
            // SAFETY: these are disjoint parts of the device's memory, in the shapes of a valid call.
            unsafe { convolve(stream, module, roots.origin, blocks, views) }
        })?;
        Ok(())
    })?;
    let is_near = |(&found, wanted): (&T, u8)| (found - number(wanted)).modulus().into() < 1e-3_f64;
    Ok(result[5..].iter().zip([1, 12, 23, 30]).all(is_near))
}
