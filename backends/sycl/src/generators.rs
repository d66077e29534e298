//! oneMKL's random number generators.

use crate::shim::{Handle, Shim, Status};
use crate::stream::Stream;
use mathmux_api::calls::raw::{VendorDraw, VendorSkip};
use mathmux_api::random::vendor::{Algorithm, VendorDistribution, VendorGenerator};
use mathmux_api::{
    Accelerator, ElementType, RawView, Result, Route, Table, ensure, error, for_types,
};
use mathmux_loader::functions;
use mathmux_streams::{Mrg, Philox};
use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::{Arc, LazyLock};

functions! {
    struct Functions {
        generator_create(Handle, c_int, *const u32, *mut Handle) -> Status;
        generator_destroy(Handle) -> ();
        generator_skip(Handle, Handle, u64) -> Status;
        generator_draw(Handle, Handle, c_int, bool, f64, f64, *mut u8, i64) -> Status;
    }
}

/// Adds the entry that prepares a generator, if the shim was built with that library.
pub fn register(table: &mut Table<Stream>, shim: &Shim) {
    let Ok(api) = Functions::load(&shim.symbols()) else { return };
    table.add_prepared(Route::Vendor, None, move |stream, &descriptor| {
        Ok(CALLS.provider(Arc::new(Generator::new(api, stream.clone(), descriptor)?)))
    });
}

/// The calls that a generator runs.
static CALLS: LazyLock<Table<Generator>> = LazyLock::new(|| {
    let mut table = Table::<Generator>::default();
    for_types!(T in [f32, f64, u32] => table.add(Route::Vendor, |generator, call: &VendorDraw<T>| {
        // SAFETY: a valid call's `out` is a dense, writable vector on the device, of a type that suits.
        unsafe { generator.draw(call.distribution, *call.out) }
    }));
    table.add(Route::Vendor, |generator, call: &VendorSkip<u64>| {
        // SAFETY: a valid call's `words` is one element in host memory.
        generator.skip(unsafe { *call.words.ptr() })
    });
    table
});

/// One of oneMKL's engines. The shim's lock on the queue also guards it.
struct Generator {
    api: Functions,
    stream: Arc<Stream>,
    handle: usize,
}

impl Generator {
    fn new(
        api: Functions,
        stream: Arc<Stream>,
        VendorGenerator { algorithm, seed }: VendorGenerator,
    ) -> Result<Self> {
        let [low, high] = Philox::new(seed).key;
        let halves = [[low, high, 0], [0; 3]];
        // The codes are those of `generators.cpp`.
        let (code, words) = match algorithm {
            Algorithm::Philox4x32 => (0, halves),
            // From one word, its second output would be the same for every seed.
            Algorithm::Mrg32k3a => (1, Mrg::new(seed).0),
            Algorithm::Mt19937 => (2, halves),
            _ => return Err(error!(Unsupported, "oneMKL has no {algorithm:?}")),
        };
        let (mut handle, words) = (null_mut(), words.as_flattened().as_ptr());
        // SAFETY: the queue is live, and the call reads six words and writes the handle.
        stream.gpu.call(|_| unsafe {
            (api.generator_create)(stream.queue.handle(), code, words, &mut handle)
        })?;
        Ok(Generator { api, stream, handle: handle as usize })
    }

    /// # Safety
    /// `out` is a dense, writable vector in the device's memory, of a type that the distribution draws.
    unsafe fn draw(&self, distribution: VendorDistribution, out: RawView) -> Result<()> {
        let (gpu, is_double) = (self.stream.gpu, out.ty == ElementType::F64);
        ensure!(gpu.hardware.has_double || !is_double, Unsupported, "the device lacks f64");
        let (code, mean, sd) = match distribution {
            VendorDistribution::Bits => (0, 0.0, 0.0),
            VendorDistribution::Unit => (1, 0.0, 0.0),
            VendorDistribution::Normal { mean, sd } => (2, mean, sd),
            VendorDistribution::LogNormal { mean, sd } => (3, mean, sd),
            VendorDistribution::Poisson { mean } => (4, mean, 0.0),
        };
        let (queue, handle, len) =
            (self.stream.queue.handle(), self.handle as Handle, out.len() as i64);
        // SAFETY: both handles are live, and the function writes `len` values of the vector's type.
        gpu.call(|_| unsafe {
            (self.api.generator_draw)(queue, handle, code, is_double, mean, sd, out.origin, len)
        })
    }

    fn skip(&self, words: u64) -> Result<()> {
        let (queue, handle) = (self.stream.queue.handle(), self.handle as Handle);
        // SAFETY: both handles are live.
        self.stream.gpu.call(|_| unsafe { (self.api.generator_skip)(queue, handle, words) })
    }
}

impl Drop for Generator {
    fn drop(&mut self) {
        // Work on the queue may still use the engine's state.
        let _ = self.stream.sync();
        if self.stream.gpu.check_alive().is_ok() {
            // SAFETY: this is its last use.
            unsafe { (self.api.generator_destroy)(self.handle as Handle) }
        }
    }
}
