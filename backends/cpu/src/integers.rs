//! LAPACK's pivots and `info`, which a library takes in its own width.

use crate::convention::Fortran;
use crate::wrapper::{Inner, Wrapper};
use mathmux_api::{Access, Call, Domain, ElementType, Operand, Operands, Result, downcast, memory};
use mathmux_loader::{Argument, Int, Width};
use std::marker::PhantomData;
use std::sync::Arc;

/// Pivots or `info`. For a wide library, [`widening`] has pointed the operand at a wide copy.
#[derive(Clone, Copy)]
pub(crate) struct Integers(pub Operand<i32>);

impl Argument<Fortran> for Integers {
    type Stored = *mut Int;
    type Raw = *mut Int;

    #[inline]
    fn store(self, _: &Width) -> *mut Int {
        self.0.ptr().cast()
    }

    #[inline]
    fn raw(stored: &mut *mut Int) -> *mut Int {
        *stored
    }
}

/// The `info` of a function that can only report a wrong argument, which it never gets.
#[derive(Clone, Copy)]
pub(crate) struct NoInfo;

impl Argument<Fortran> for NoInfo {
    type Stored = Int;
    type Raw = *mut Int;

    #[inline]
    fn store(self, _: &Width) -> Int {
        Int::default()
    }

    #[inline]
    fn raw(stored: &mut Int) -> *mut Int {
        stored
    }
}

/// What gives a wide library copies of a call's [`Integers`], if such a call can have any.
pub(crate) fn widening<C: Call>() -> Option<Arc<dyn Wrapper>> {
    if const { matches!(C::KEY.routine.domain(), Domain::Lapack) } {
        Some(Arc::new(Widening::<C>(PhantomData)))
    } else {
        None
    }
}

struct Widening<C>(PhantomData<fn(&C)>);

impl<C: Call> Wrapper for Widening<C> {
    unsafe fn run(&self, call: &dyn Operands, inner: Inner<'_>) -> Result<()> {
        let [mut narrow, mut wide] = [*downcast::<C>(call); 2];
        // SAFETY: both are copies of a valid call.
        unsafe { with_wide_copies(&mut narrow, &mut wide, inner) }
    }
}

/// Runs `wide` on copies of its integers, and writes those that are outputs back to `narrow`'s.
///
/// # Safety
/// Both are the same valid call.
unsafe fn with_wide_copies(
    narrow: &mut dyn Operands,
    wide: &mut dyn Operands,
    inner: Inner<'_>,
) -> Result<()> {
    let mut len = 0;
    each_integer_operand(narrow, |operand| len += operand.len());
    let mut copies = memory::with_capacity::<Int>(len)?;
    each_integer_operand(wide, |operand| {
        // SAFETY: pivots and `info` are dense host memory.
        let values = unsafe { std::slice::from_raw_parts(operand.ptr(), operand.len()) };
        operand.origin = copies.as_mut_ptr().wrapping_add(copies.len()).cast();
        copies.extend(values.iter().map(|&value| Int(value as isize)));
    });
    inner(wide)?;
    let mut rest = copies.as_slice();
    each_integer_operand(narrow, |operand| {
        let values;
        (values, rest) = rest.split_at(operand.len());
        if operand.access != Access::Read {
            for (i, value) in values.iter().enumerate() {
                // SAFETY: the operand is writable, and as long as its copy.
                unsafe { *operand.ptr().add(i) = value.0 as i32 }
            }
        }
    });
    Ok(())
}

fn each_integer_operand(call: &mut dyn Operands, mut visit: impl FnMut(&mut Operand<i32>)) {
    call.for_each(&mut |view, _| {
        if view.ty == ElementType::I32 {
            let mut operand = Operand::new(*view);
            visit(&mut operand);
            *view = *operand;
        }
    });
}
