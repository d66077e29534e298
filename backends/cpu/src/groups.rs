//! MKL's functions that take a list of problems, as one array for each argument.

use crate::Session;
use crate::binder::Functions;
use crate::convention::{Fortran, callee};
use mathmux_api::{Call, Grouped, Result, Size, memory};
use mathmux_loader::{Arguments, Binder, Int, Plain, Signature, Width};
use std::ffi::c_void;

/// The most problems that one call into MKL gets. Its time grows with the square of their number.
pub(crate) const MOST_PROBLEMS: usize = 2048;

/// Smaller problems go one by one, which is as fast. A call's worth of them is done before MKL's
/// threads could meet on a busy machine.
pub(crate) const LEAST_ORDER: usize = 16;

/// `gemm`'s arguments, and the two that count.
const MOST_ARRAYS: usize = 15;

/// Binds the lines of single routines to a wide library's functions that take a whole group of them.
pub(crate) struct Groups<'a>(pub Functions<'a, Fortran>);

impl Binder for Groups<'_> {
    type Convention = Fortran;

    fn bind<C: Call, A: Arguments<Fortran>>(
        &mut self,
        name: &str,
        arguments: impl Fn(&C, &()) -> A + Send + Sync + 'static,
    ) {
        const { assert!(A::GROUP_TYPES.len() <= MOST_ARRAYS) };
        let signature = Signature::new(false, A::GROUP_TYPES, std::any::type_name::<()>);
        let Some(address) = self.0.address(name, C::KEY, signature) else { return };
        let function = GroupFunction { address, arrays: A::TYPES.len() };
        // SAFETY: the call is a valid group of `C`, and the line gives each problem's arguments.
        self.0.add(address, move |session, group: &Grouped<C>, size| unsafe {
            let calls = group.calls();
            function.call(session, size, calls.len(), &|problem, arrays, index| {
                arguments(&calls[problem], &()).scatter(arrays, index, &Width::Wide)
            })
        });
        self.0.only_from_order(Grouped::<C>::KEY, LEAST_ORDER);
    }
}

/// Writes a problem's arguments to the arrays, at an index.
type Scatter<'a> = &'a dyn Fn(usize, &[*mut c_void], usize);

/// Room for one argument of any type.
#[repr(align(16))]
struct Slot(#[allow(dead_code, reason = "it is room")] [u8; 16]);

struct GroupFunction {
    address: usize,
    /// How many it takes, before the number of groups and the size of each.
    arrays: usize,
}

impl GroupFunction {
    /// Runs `count` problems, each as a group of its own.
    ///
    /// # Safety
    /// `scatter` writes valid arguments for this function.
    unsafe fn call(
        &self,
        session: &Session,
        size: Size,
        count: usize,
        scatter: Scatter<'_>,
    ) -> Result<()> {
        static ONES: [Int; MOST_PROBLEMS] = [Int(1); MOST_PROBLEMS];
        let at_once = count.min(MOST_PROBLEMS);
        let mut room = memory::with_capacity::<Slot>(self.arrays * at_once)?;
        let arrays: [*mut c_void; MOST_ARRAYS] =
            std::array::from_fn(|array| room.as_mut_ptr().wrapping_add(array * at_once).cast());
        let run_from = |first: usize| {
            let len = at_once.min(count - first);
            (0..len).for_each(|index| scatter(first + index, &arrays, index));
            let (groups, mut all) = (Int(len as isize), arrays.map(<*mut c_void>::cast_const));
            all[self.arrays] = (&raw const groups).cast();
            all[self.arrays + 1] = ONES.as_ptr().cast();
            let [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o] = all.map(Plain);
            let arguments = (a, b, c, d, e, f, g, h, i, j, k, l, m, n, o);
            // SAFETY: the arrays are filled, and C callers may pass more than a function takes.
            unsafe { callee::<Fortran>(self.address, &Width::Wide).invoke::<()>(arguments) }
        };
        session.run(size, || (0..count).step_by(at_once).for_each(run_from))
    }
}
