//! cuRAND and rocRAND, which differ only in their names and codes.

use crate::status::Status;
use crate::vendor::{Handle, Rand};
use crate::{Stream, Vendor};
use mathmux_api::random::vendor::{Algorithm, Generators, VendorDistribution, VendorGenerator};
use mathmux_api::{Accelerator, Direction, ElementType, Result, Transfer, View, ensure};
use mathmux_kernels::Scratch;
use mathmux_loader::{Renamed, Symbols, functions};
use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::Arc;

/// The status for an algorithm that the library lacks, which is the same in both.
pub(crate) const TYPE_ERROR: Status = 103;

functions! {
    pub(crate) struct Functions {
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

pub(crate) fn load(vendor: &Vendor, symbols: &dyn Symbols) -> Result<Functions, String> {
    Functions::load(&Renamed(symbols, vendor.rand.symbol))
}

/// The library, on one stream.
#[derive(Clone)]
pub(crate) struct Library {
    pub api: Functions,
    pub stream: Arc<Stream>,
}

impl Library {
    fn rand(&self) -> &'static Rand {
        &self.stream.gpu.vendor.rand
    }

    fn call(&self, call: impl FnOnce(&Functions) -> Status) -> Result<()> {
        self.stream.with_handles(|_| self.rand().codes.check(call(&self.api)))
    }
}

impl Generators for Library {
    fn create(&self, algorithm: Algorithm, seed: u64) -> Result<Box<dyn VendorGenerator>> {
        let (mut handle, mut is_known) = (null_mut(), false);
        if let Some(&(.., code)) = self.rand().algorithms.iter().find(|known| known.0 == algorithm)
        {
            self.call(|api| {
                // SAFETY: the call only writes the handle.
                let status = unsafe { (api.create)(&mut handle, code) };
                is_known = status != TYPE_ERROR;
                if is_known { status } else { 0 }
            })?;
        }
        ensure!(is_known, Unsupported, "this {} has no {algorithm:?}", self.rand().codes.library);
        let offset = (algorithm != Algorithm::Mt19937).then_some(0);
        let generator = Generator { library: self.clone(), handle: handle as usize, offset };
        // cuRAND's Mersenne Twister reads only the low half of its seed.
        let seed = if algorithm == Algorithm::Mt19937 {
            seed ^ (seed >> 32).wrapping_mul(0x9E37_79B9)
        } else {
            seed
        };
        // SAFETY: the generator is live, and keeps the stream so.
        unsafe {
            self.call(|api| (api.set_stream)(handle, self.stream.raw_stream()))?;
            self.call(|api| (api.set_seed)(handle, seed))?;
        }
        Ok(Box::new(generator))
    }
}

struct Generator {
    library: Library,
    handle: usize,
    /// The words drawn so far, if the library can be set to an offset. It does not say where it
    /// is, and what most distributions take depends on the algorithm and on the count.
    offset: Option<u64>,
}

impl Generator {
    /// # Safety
    /// `out` has room for `len` values of `ty`, in the device's memory.
    unsafe fn draw(
        &self,
        spec: VendorDistribution,
        ty: ElementType,
        out: *mut u8,
        len: usize,
    ) -> Result<()> {
        let (handle, is_single) = (self.handle as Handle, ty == ElementType::F32);
        // SAFETY: the generator is live, and the caller vouches for the memory.
        self.library.call(|api| unsafe {
            let (single, double, mean, sd) = match spec {
                VendorDistribution::Bits => return (api.bits)(handle, out.cast(), len),
                VendorDistribution::Poisson { mean } => {
                    return (api.poisson)(handle, out.cast(), len, mean);
                }
                VendorDistribution::Unit if is_single => {
                    return (api.uniform)(handle, out.cast(), len);
                }
                VendorDistribution::Unit => return (api.uniform_double)(handle, out.cast(), len),
                VendorDistribution::Normal { mean, sd } => {
                    (api.normal, api.normal_double, mean, sd)
                }
                VendorDistribution::LogNormal { mean, sd } => {
                    (api.log_normal, api.log_normal_double, mean, sd)
                }
            };
            match is_single {
                true => single(handle, out.cast(), len, mean as f32, sd as f32),
                false => double(handle, out.cast(), len, mean, sd),
            }
        })
    }
}

impl VendorGenerator for Generator {
    unsafe fn fill(&mut self, spec: VendorDistribution, out: View) -> Result<()> {
        let (len, size, rand) = (out.len(), out.ty.size(), self.library.rand());
        if let VendorDistribution::Poisson { mean } = spec {
            let (library, most) = (rand.codes.library, rand.largest_poisson_mean);
            ensure!(mean <= most, Unsupported, "{library} takes a mean up to {most}, not {mean}");
        }
        let takes_one_word =
            matches!(spec, VendorDistribution::Bits | VendorDistribution::Unit) && size == 4;
        let before = self.offset.take().filter(|_| takes_one_word);
        let comes_in_pairs = matches!(
            spec,
            VendorDistribution::Normal { .. } | VendorDistribution::LogNormal { .. }
        );
        let drawn = if comes_in_pairs { len.next_multiple_of(2) } else { len };
        let stream = &*self.library.stream;
        // SAFETY: the caller vouches for `out`, and the scratch memory has room for all it gets.
        unsafe {
            // The libraries store several values at once.
            if drawn == len && out.origin.addr().is_multiple_of(16) {
                self.draw(spec, out.ty, out.origin, len)?;
            } else {
                let scratch = Scratch::new(stream, drawn * size)?;
                self.draw(spec, out.ty, scratch.ptr(), drawn)?;
                stream.transfer(Transfer::run(
                    Direction::Within,
                    scratch.ptr(),
                    out.origin,
                    len * size,
                ))?;
            }
        }
        self.offset = before.and_then(|offset| offset.checked_add(len as u64));
        Ok(())
    }

    fn skip(&mut self, words: u64) -> Result<()> {
        /// Drawing this many takes seconds.
        const MOST_DISCARDED: u64 = 1 << 40;
        const AT_ONCE: u64 = 1 << 24;
        if let Some(offset) = self.offset.and_then(|offset| offset.checked_add(words)) {
            // SAFETY: the generator is live.
            self.library.call(|api| unsafe { (api.set_offset)(self.handle as Handle, offset) })?;
            self.offset = Some(offset);
            return Ok(());
        }
        ensure!(
            words <= MOST_DISCARDED,
            TooLarge,
            "from here {} can skip only by drawing, which is done for up to 2^40 words, not {words}",
            self.library.rand().codes.library
        );
        self.offset = None;
        let scratch = Scratch::new(&*self.library.stream, 4 * words.min(AT_ONCE) as usize)?;
        (0..words).step_by(AT_ONCE as usize).try_for_each(|done| {
            let len = AT_ONCE.min(words - done) as usize;
            // SAFETY: the scratch memory has room.
            unsafe { self.draw(VendorDistribution::Bits, ElementType::U32, scratch.ptr(), len) }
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
