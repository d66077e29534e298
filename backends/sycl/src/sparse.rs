//! oneMKL's sparse BLAS.

use crate::shim::{Handle, Shim, Status};
use crate::stream::Stream;
use mathmux_api::calls::raw::SparseApply;
use mathmux_api::factors::is_double;
use mathmux_api::sparse::{SparseOperator, SparsePlan};
use mathmux_api::{Element, Result, Route, Scalar, Table, Uplo, ensure, for_types};
use mathmux_kernels::Resident;
use mathmux_loader::functions;
use std::sync::Arc;

functions! {
    struct Functions {
        sparse_apply(Handle, *const Call) -> Status;
    }
}

/// Laid out as in `sparse.cpp`.
#[repr(C)]
struct Call {
    sizes: [usize; 5],
    arrays: [*mut u8; 5],
    factors: [*const u8; 2],
    flags: [bool; 5],
}

/// Adds the entries that prepare an operator, if the shim was built with that library.
pub fn register(table: &mut Table<Stream>, shim: &Shim) {
    let Ok(api) = Functions::load(&shim.symbols()) else { return };
    for_types!(T in scalar => table.add_prepared(Route::Vendor, None, move |stream, operator: &SparseOperator<T>| {
        ensure!(stream.gpu.hardware.has_double || !is_double(T::TYPE), Unsupported, "the device lacks f64");
        let indices = Resident::indices_of(stream.clone(), operator.pattern())?;
        Ok(operator.prepared(Route::Vendor, Plan { api, stream: stream.clone(), operator: operator.clone(), indices }))
    }));
}

struct Plan<T> {
    api: Functions,
    stream: Arc<Stream>,
    operator: SparseOperator<T>,
    indices: [Resident; 2],
}

impl<T: Scalar> SparsePlan<T> for Plan<T> {
    unsafe fn run(&self, SparseApply { alpha, beta, values, x, y }: &SparseApply<T>) -> Result<()> {
        let (pattern, triangle) = (self.operator.pattern(), self.operator.triangle());
        let call = Call {
            sizes: [pattern.rows(), pattern.cols(), y.cols(), x.ld(), y.ld()],
            arrays: [
                self.indices[0].ptr(),
                self.indices[1].ptr(),
                values.origin,
                x.origin,
                y.origin,
            ],
            factors: [alpha, beta].map(|factor| std::ptr::from_ref(factor).cast()),
            flags: [
                is_double(T::TYPE),
                T::TYPE.is_complex(),
                pattern.is_wide(),
                triangle.is_some(),
                triangle == Some(Uplo::Lower),
            ],
        };
        // SAFETY: the queue is live, and the call's memory suits the pattern.
        self.stream
            .gpu
            .call(|_| unsafe { (self.api.sparse_apply)(self.stream.queue.handle(), &call) })
    }
}
