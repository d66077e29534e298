//! Guarding against kernels that read past the end of an operand.
//!
//! They discard what they read there, so the only harm is a fault on a page that is not mapped. An
//! operand is passed as it is if the read stays within its last page, and is otherwise copied to
//! memory with room behind it. Each vendor lists its own overreads.

use crate::wrapper::{Guard, Inner, Wrapper};
use mathmux_api::{
    Access, Element, Operands, RawCall, RawOperand, RawView, Result, downcast, memory,
};
use std::mem::MaybeUninit;
use std::sync::Arc;

/// Every system's page size is a multiple of this.
const PAGE: usize = 4096;

/// The widest vector, in bytes. Kernels tell no larger alignments apart.
const ALIGNMENT: usize = 64;

/// How far past its last element an operand is read.
#[derive(Clone, Copy)]
pub(crate) enum Reach {
    /// To where a vector's next element would be: before the first in memory, if it runs backwards.
    Increment,
    /// To the end of one more column.
    Column,
    /// So many adjacent elements.
    Elements(usize),
}

/// The guard for one operand of one routine. `operand` picks it out of a call, unless the library
/// stays within it on such calls.
pub(crate) fn overread<C: RawCall, T: Element>(
    reach: Reach,
    operand: fn(&mut C) -> Option<&mut RawOperand<T>>,
) -> Guard {
    Guard { key: C::KEY, wrapper: Arc::new(Overread { reach, operand }) }
}

#[derive(Clone, Copy)]
struct Overread<C, T> {
    reach: Reach,
    operand: fn(&mut C) -> Option<&mut RawOperand<T>>,
}

impl<C: RawCall, T: Element> Wrapper for Overread<C, T> {
    unsafe fn run(&self, given: &dyn Operands, inner: Inner<'_>) -> Result<()> {
        let (Overread { reach, operand }, mut call) = (*self, *downcast::<C>(given));
        let Some(&mut exposed) = operand(&mut call).filter(|view| reach.leaves_page(view)) else {
            return inner(given);
        };
        let mut run_on = |copy| {
            if let Some(operand) = operand(&mut call) {
                **operand = copy;
            }
            inner(&call)
        };
        // SAFETY: the operands of a valid call are host memory, in BLAS's forms.
        unsafe { with_room_behind(*exposed, reach, &mut run_on) }
    }
}

/// A list of [`overread`]s. A line gives the types, the [`Reach`], and each call with its operand.
macro_rules! overreads {
    ($($types:tt $reach:expr => $($Call:ident.$operand:ident),+;)*) => {{
        let mut all = Vec::new();
        $(mathmux_api::for_types!(T in $types => all.extend([$($crate::overreads::overread(
            $reach,
            |call: &mut mathmux_api::calls::raw::$Call<T>| Some(&mut call.$operand),
        )),+]));)*
        all
    }};
}
pub(crate) use overreads;

/// Whether a version such as `0.3.23.dev` is known to be this release or a later one.
pub(crate) fn is_at_least(version: Option<&str>, release: &[u32]) -> bool {
    let parts = version.unwrap_or_default().split(['.', '-']);
    parts.map_while(|part| part.parse::<u32>().ok()).ge(release.iter().copied())
}

impl Reach {
    /// The elements from an operand's last one to the farthest that is read.
    fn elements(self, view: &RawView) -> isize {
        match self {
            Reach::Increment => view.inc(),
            Reach::Column => view.ld() as isize,
            Reach::Elements(count) => count as isize,
        }
    }

    /// Whether the read may touch another page than the operand's last element does.
    fn leaves_page(self, view: &RawView) -> bool {
        let size = view.ty.size();
        let last = view.address([view.rows() - 1, view.cols() - 1, 0]).addr();
        let farthest = last.wrapping_add_signed(self.elements(view).wrapping_mul(size as isize));
        last.min(farthest) / PAGE != last.max(farthest).saturating_add(size - 1) / PAGE
    }
}

/// Runs `body` on a copy of an operand that may be read as far as `reach`, and copies an output back.
///
/// Whether an operand is copied depends on its address, and the result's bits must not. So the copy
/// keeps all that kernels choose their path by: direction, alignment, and whether there are gaps.
///
/// # Safety
/// `original` is a vector or a column-major matrix in host memory, and valid for its access.
unsafe fn with_room_behind(
    original: RawView,
    reach: Reach,
    body: &mut dyn FnMut(RawView) -> Result<()>,
) -> Result<()> {
    let size = original.ty.size();
    let (rows, cols, inc) = (original.rows(), original.cols(), original.inc().clamp(-2, 2));
    let ld = match original.ld() - rows {
        0 => rows,
        gap => rows + (gap - 1) % (ALIGNMENT / size) + 1,
    };
    let mut copy = RawView { strides: [inc, ld as isize, 0], ..original };

    let to_last = (rows - 1) * inc.unsigned_abs() + (cols - 1) * ld;
    let to_farthest = to_last + reach.elements(&copy).unsigned_abs();
    let bytes = (to_farthest + 1).saturating_mul(size).saturating_add(ALIGNMENT);
    // Calls on short vectors allocate nothing.
    let mut on_stack = [MaybeUninit::<u8>::uninit(); 4096];
    let mut on_heap = memory::with_capacity(if bytes > on_stack.len() { bytes } else { 0 })?;
    let room = if bytes > on_stack.len() { on_heap.as_mut_ptr() } else { on_stack.as_mut_ptr() };
    let origin = room.cast::<u8>().wrapping_add(if inc < 0 { to_farthest * size } else { 0 });
    copy.origin =
        origin.wrapping_add(original.origin.addr().wrapping_sub(origin.addr()) % ALIGNMENT);

    // SAFETY: the original is readable, and the copy has its shape and lies within the new room.
    unsafe { copy_elements(original, copy) };
    body(copy)?;
    if original.access != Access::Read {
        // SAFETY: they are the same two views, and an output is writable.
        unsafe { copy_elements(copy, original) };
    }
    Ok(())
}

/// # Safety
/// They are separate vectors or matrices of one shape in host memory, and the target is writable.
unsafe fn copy_elements(source: RawView, target: RawView) {
    let run = if source.inc() == 1 && target.inc() == 1 { source.rows() } else { 1 };
    for j in 0..source.cols() {
        for i in (0..source.rows()).step_by(run) {
            let (from, to) = (source.address([i, j, 0]), target.address([i, j, 0]));
            // SAFETY: both views have `run` adjacent elements from here on.
            unsafe { to.copy_from_nonoverlapping(from, run * source.ty.size()) };
        }
    }
}
