//! cuRAND and rocRAND, which differ only in their names and codes.

use crate::Stream;
use crate::generation::Loaded;
use crate::status::Status;
use crate::vendor::{Handle, Rand};
use mathmux_api::calls::raw::{VendorDraw, VendorSkip};
use mathmux_api::random::vendor::{Algorithm, VendorDistribution, VendorGenerator};
use mathmux_api::{Accelerator, Direction, ElementType, RawView, Result, Route, Table, Transfer};
use mathmux_api::{ensure, for_types};
use mathmux_kernels::Scratch;
use mathmux_loader::{Renamed, Symbols, functions};
use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

/// The status for an algorithm that the library lacks, which is the same in both.
pub(crate) const TYPE_ERROR: Status = 103;

functions! {
    struct Functions {
        create(*mut Handle, c_int) -> Status;
        destroy(Handle) -> Status;
        set_stream(Handle, Handle) -> Status;
        set_seed(Handle, u64) -> Status;
        set_offset(Handle, u64) -> Status;
        bits(Handle, *mut u32, usize) -> Status;
        uniform(Handle, *mut f32, usize) -> Status;
        uniform_double(Handle, *mut f64, usize) -> Status;
        normal(Handle, *mut f32, usize, f32, f32) -> Status;
        normal_double(Handle, *mut f64, usize, f64, f64) -> Status;
        log_normal(Handle, *mut f32, usize, f32, f32) -> Status;
        log_normal_double(Handle, *mut f64, usize, f64, f64) -> Status;
        poisson(Handle, *mut u32, usize, f64) -> Status;
    }
}

/// Adds the entry that prepares a generator of this library, and gives the library's version.
pub(crate) fn load(loaded: &mut Loaded, symbols: &dyn Symbols) -> Result<Option<String>, String> {
    let rand = &loaded.vendor.rand;
    let api = Functions::load(&Renamed(symbols, rand.symbol))?;
    loaded.table.add_prepared(Route::Vendor, None, move |stream, &descriptor| {
        let library = Library { api, stream: stream.clone() };
        Ok(CALLS.provider(Arc::new(Generator::new(library, descriptor)?)))
    });
    Ok((rand.version)(symbols))
}

/// The calls that a generator runs.
static CALLS: LazyLock<Table<Generator>> = LazyLock::new(|| {
    let mut table = Table::<Generator>::default();
    for_types!(T in [f32, f64, u32] => table.add(Route::Vendor, |generator, call: &VendorDraw<T>| {
        // SAFETY: a valid call's `out` is a dense, writable vector on the device.
        unsafe { generator.draw(call.distribution, *call.out) }
    }));
    table.add(Route::Vendor, |generator, call: &VendorSkip<u64>| {
        // SAFETY: a valid call's `words` is one element in host memory.
        generator.skip(unsafe { *call.words.ptr() })
    });
    table
});

/// The library, on one stream.
struct Library {
    api: Functions,
    stream: Arc<Stream>,
}

impl Library {
    fn rand(&self) -> &'static Rand {
        &self.stream.gpu.vendor.rand
    }

    fn call(&self, call: impl FnOnce(&Functions) -> Status) -> Result<()> {
        self.stream.with_handles(|_| self.rand().codes.check(call(&self.api)))
    }
}

/// One of the library's generators.
struct Generator {
    library: Library,
    handle: usize,
    /// The words drawn so far, if the library can be set to an offset. It does not say where it
    /// is, and what most distributions take depends on the algorithm and on the count.
    offset: Mutex<Option<u64>>,
}

impl Generator {
    fn new(library: Library, VendorGenerator { algorithm, seed }: VendorGenerator) -> Result<Self> {
        let (rand, mut handle, mut is_known) = (library.rand(), null_mut(), false);
        if let Some(&(.., code)) = rand.algorithms.iter().find(|known| known.0 == algorithm) {
            library.call(|api| {
                // SAFETY: the call only writes the handle.
                let status = unsafe { (api.create)(&mut handle, code) };
                is_known = status != TYPE_ERROR;
                if is_known { status } else { 0 }
            })?;
        }
        ensure!(is_known, Unsupported, "this {} has no {algorithm:?}", rand.codes.library);
        let offset = Mutex::new((algorithm != Algorithm::Mt19937).then_some(0));
        let generator = Generator { library, handle: handle as usize, offset };
        // cuRAND's Mersenne Twister reads only the low half of its seed.
        let seed = if algorithm == Algorithm::Mt19937 {
            seed ^ (seed >> 32).wrapping_mul(0x9E37_79B9)
        } else {
            seed
        };
        let library = &generator.library;
        // SAFETY: the generator is live, and keeps the stream so.
        unsafe {
            library.call(|api| (api.set_stream)(handle, library.stream.raw_stream()))?;
            library.call(|api| (api.set_seed)(handle, seed))?;
        }
        Ok(generator)
    }

    /// # Safety
    /// `out` is a dense, writable vector in the device's memory.
    unsafe fn draw(&self, distribution: VendorDistribution, out: RawView) -> Result<()> {
        use VendorDistribution::{Bits, LogNormal, Normal, Poisson, Unit};
        let (len, size, rand) = (out.len(), out.ty.size(), self.library.rand());
        let is_integral = matches!(distribution, Bits | Poisson { .. });
        if is_integral != (out.ty == ElementType::U32) {
            return Err(distribution.wrong_type(out.ty));
        }
        if let Poisson { mean } = distribution {
            let (library, most) = (rand.codes.library, rand.largest_poisson_mean);
            ensure!(mean <= most, Unsupported, "{library} takes a mean up to {most}, not {mean}");
        }
        let takes_one_word = matches!(distribution, Bits | Unit) && size == 4;
        let mut offset = self.offset.lock().unwrap_or_else(PoisonError::into_inner);
        let before = offset.take().filter(|_| takes_one_word);
        let comes_in_pairs = matches!(distribution, Normal { .. } | LogNormal { .. });
        let drawn = if comes_in_pairs { len.next_multiple_of(2) } else { len };
        let stream = &*self.library.stream;
        // SAFETY: the type suits the distribution, `out` has room for `len` values, and the scratch
        // memory for `drawn`.
        unsafe {
            // The libraries store several values at once.
            if drawn == len && out.origin.addr().is_multiple_of(16) {
                self.generate(distribution, out.ty, out.origin, len)?;
            } else {
                let scratch = Scratch::new(stream, drawn * size)?;
                self.generate(distribution, out.ty, scratch.ptr(), drawn)?;
                let copy = Transfer::run(Direction::Within, scratch.ptr(), out.origin, len * size);
                stream.transfer(copy)?;
            }
        }
        *offset = before.and_then(|offset| offset.checked_add(len as u64));
        Ok(())
    }

    fn skip(&self, words: u64) -> Result<()> {
        /// Drawing this many takes seconds.
        const MOST_DISCARDED: u64 = 1 << 40;
        const AT_ONCE: u64 = 1 << 24;
        let mut offset = self.offset.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(after) = offset.and_then(|offset| offset.checked_add(words)) {
            // SAFETY: the generator is live.
            self.library.call(|api| unsafe { (api.set_offset)(self.handle as Handle, after) })?;
            *offset = Some(after);
            return Ok(());
        }
        ensure!(
            words <= MOST_DISCARDED,
            TooLarge,
            "from here {} can skip only by drawing, which is done for up to 2^40 words, not {words}",
            self.library.rand().codes.library
        );
        *offset = None;
        let scratch = Scratch::new(&*self.library.stream, 4 * words.min(AT_ONCE) as usize)?;
        (0..words).step_by(AT_ONCE as usize).try_for_each(|done| {
            let len = AT_ONCE.min(words - done) as usize;
            // SAFETY: the scratch memory has room.
            unsafe { self.generate(VendorDistribution::Bits, ElementType::U32, scratch.ptr(), len) }
        })
    }

    /// Calls the library's function for a distribution and a type.
    ///
    /// # Safety
    /// `ty` suits the distribution, and `out` has room for `len` such values in the device's memory.
    unsafe fn generate(
        &self,
        distribution: VendorDistribution,
        ty: ElementType,
        out: *mut u8,
        len: usize,
    ) -> Result<()> {
        use VendorDistribution::{Bits, LogNormal, Normal, Poisson, Unit};
        let (handle, is_single) = (self.handle as Handle, ty == ElementType::F32);
        // SAFETY: the generator is live, and each function writes `len` values of `ty`.
        self.library.call(|api| unsafe {
            let (single, double, mean, sd) = match distribution {
                Bits => return (api.bits)(handle, out.cast(), len),
                Poisson { mean } => return (api.poisson)(handle, out.cast(), len, mean),
                Unit if is_single => return (api.uniform)(handle, out.cast(), len),
                Unit => return (api.uniform_double)(handle, out.cast(), len),
                Normal { mean, sd } => (api.normal, api.normal_double, mean, sd),
                LogNormal { mean, sd } => (api.log_normal, api.log_normal_double, mean, sd),
            };
            match is_single {
                true => single(handle, out.cast(), len, mean as f32, sd as f32),
                false => double(handle, out.cast(), len, mean, sd),
            }
        })
    }
}

impl Drop for Generator {
    fn drop(&mut self) {
        // Work on the stream may still use the generator's state.
        let _ = self.library.stream.sync();
        // SAFETY: this is its last use.
        let _ = self.library.call(|api| unsafe { (api.destroy)(self.handle as Handle) });
    }
}
