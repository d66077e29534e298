//! oneMKL's Fourier transforms.

use crate::shim::{Handle, Shim, Status};
use crate::stream::Stream;
use mathmux_api::fft::{Dft, DftPlan};
use mathmux_api::{Accelerator, RawView, Result, Route, Table, ensure};
use mathmux_kernels::Scratch;
use mathmux_loader::functions;
use std::ptr::null_mut;
use std::sync::Arc;

functions! {
    struct Functions {
        transform_create(Handle, *const Shape, *mut Handle, *mut i64) -> Status;
        transform_destroy(Handle) -> ();
        transform_compute(Handle, Handle, *mut u8, *mut u8, *mut u8) -> Status;
    }
}

/// Laid out as in `transforms.cpp`.
#[repr(C)]
struct Shape {
    rank: i64,
    lengths: [i64; 3],
    strides: [[i64; 3]; 2],
    distances: [i64; 2],
    batch: i64,
    factor: f64,
    is_double: bool,
    is_real: bool,
    is_forward: bool,
    is_in_place: bool,
}

impl Shape {
    fn new(dft: Dft) -> Shape {
        let list = |values| {
            let values = dft.slowest_first(values);
            std::array::from_fn(|axis| values.get(axis).copied().unwrap_or(0))
        };
        Shape {
            rank: dft.rank() as i64,
            lengths: list(dft.lengths),
            strides: dft.domains().map(|side| list(side.strides)),
            distances: dft.domains().map(|side| side.distance as i64),
            batch: dft.batch as i64,
            factor: dft.scaling.factor(),
            is_double: dft.is_double,
            is_real: dft.kind.is_real(),
            is_forward: dft.kind.is_forward(),
            is_in_place: dft.is_in_place,
        }
    }
}

/// Adds the entry that prepares a transform, if the shim was built with that library.
pub fn register(table: &mut Table<Stream>, shim: &Shim) {
    let Ok(api) = Functions::load(&shim.symbols()) else { return };
    table.add_prepared(Route::Vendor, None, move |stream, &dft: &Dft| {
        Ok(dft.prepared(Route::Vendor, Plan::new(api, stream.clone(), dft)?))
    });
}

/// A committed descriptor. The shim's lock on the queue also guards it.
struct Plan {
    api: Functions,
    stream: Arc<Stream>,
    handle: usize,
    work_bytes: usize,
}

impl Plan {
    fn new(api: Functions, stream: Arc<Stream>, dft: Dft) -> Result<Plan> {
        ensure!(
            stream.gpu.hardware.has_double || !dft.is_double,
            Unsupported,
            "the device lacks f64"
        );
        let (mut handle, mut work_bytes, shape) = (null_mut(), 0, Shape::new(dft));
        // SAFETY: the queue is live, and the call reads the shape and writes the other two.
        stream.gpu.call(|_| unsafe {
            (api.transform_create)(stream.queue.handle(), &shape, &mut handle, &mut work_bytes)
        })?;
        Ok(Plan { api, stream, handle: handle as usize, work_bytes: work_bytes as usize })
    }
}

impl DftPlan for Plan {
    unsafe fn run(&self, x: RawView, y: RawView, _: bool) -> Result<()> {
        let (queue, work) =
            (self.stream.queue.handle(), Scratch::new(&*self.stream, self.work_bytes)?);
        // SAFETY: both handles are live, and the descriptor was committed for these arrays and to spare its input.
        self.stream.gpu.call(|_| unsafe {
            (self.api.transform_compute)(
                queue,
                self.handle as Handle,
                x.origin,
                y.origin,
                work.ptr(),
            )
        })
    }
}

impl Drop for Plan {
    fn drop(&mut self) {
        // Work on the queue may still use the descriptor.
        let _ = self.stream.sync();
        if self.stream.gpu.check_alive().is_ok() {
            // SAFETY: this is its last use.
            unsafe { (self.api.transform_destroy)(self.handle as Handle) }
        }
    }
}
