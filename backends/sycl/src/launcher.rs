//! Compiling and launching mathmux's kernels through SYCL's run-time compiler.

use crate::shim::Handle;
use crate::stream::Stream;
use mathmux_api::{BoundEntry, Key, Result, Size, ensure};
use mathmux_kernels::{KernelHandle, Launch, Launcher, ModuleHandle, Modules, Source, cache};
use std::ffi::{CStr, CString};
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};

/// The most threads that a launch has in a block.
const THREADS: usize = 256;
/// What `dialect.cu` and the shim take of a block's local memory, beside the kernel's own.
const LOCAL_OVERHEAD: usize = 64;

impl Stream {
    /// The SPIR-V of a source.
    fn spirv(&self, text: &str) -> Result<Vec<u8>> {
        let text = CString::new(text).expect("the kernels' sources hold no NUL");
        let (mut code, mut len) = (null(), 0);
        // SAFETY: the source is a C string, and the code stays until this thread compiles again.
        unsafe {
            self.gpu.call(|shim| {
                (shim.api.compile)(self.queue.handle(), text.as_ptr(), &mut code, &mut len)
            })?;
            Ok(std::slice::from_raw_parts(code, len).to_vec())
        }
    }
}

/// Whether a SPIR-V module declares the capability `Float64`. Capabilities come first, behind the header.
fn uses_double(spirv: &[u8]) -> bool {
    const HEADER_BYTES: usize = 20;
    const OP_CAPABILITY: u32 = 2 << 16 | 17;
    const FLOAT64: u32 = 10;
    let pairs = spirv.get(HEADER_BYTES..).unwrap_or_default().chunks_exact(8);
    pairs
        .map_while(|pair| pair.strip_prefix(&OP_CAPABILITY.to_ne_bytes()))
        .any(|capability| capability == FLOAT64.to_ne_bytes())
}

// SAFETY: kernels go to the in-order queue that the copies go to. A module is built in the context
// that all queues of the device share.
unsafe impl Launcher for Stream {
    fn modules(&self) -> Result<&Modules> {
        self.gpu.check_alive().map(|()| &self.gpu.modules)
    }

    fn entry(&self, key: Key, size: Size) -> Option<BoundEntry<'_>> {
        self.gpu.table.find(self, key, size)
    }

    fn has_double(&self) -> bool {
        self.gpu.hardware.has_double
    }

    fn compile(&self, source: &Source) -> Result<ModuleHandle> {
        let (gpu, hardware) = (self.gpu, &self.gpu.hardware);
        let (local, threads) = (hardware.local_memory, hardware.largest_work_group);
        ensure!(
            source.shared_bytes + LOCAL_OVERHEAD <= local && THREADS <= threads,
            Unsupported,
            "a work-group has only {local} bytes of local memory and {threads} threads"
        );
        let kind = format!("#define IS_CPU {}\n", u8::from(!hardware.is_gpu));
        let text = [include_str!("dialect.cu"), &kind, &source.text].concat();
        let code =
            cache::read_or_compile(&[&format!("{:?}", gpu.device.libraries), &text], || {
                tracing::debug!(kernels = source.family, ty = %source.ty, "compiling");
                self.spirv(&text)
            })?;
        ensure!(
            hardware.has_double || !uses_double(&code),
            Unsupported,
            "the kernel computes in f64, which the device lacks"
        );
        // A GPU would otherwise divide and take roots only to within a few units of the last place.
        let options = match hardware.has_exact_division {
            true => c"-cl-fp32-correctly-rounded-divide-sqrt",
            false => c"",
        };
        let mut module = null_mut();
        // SAFETY: the code is the compiler's, whole, and the shim copies it.
        gpu.call(|shim| unsafe {
            (shim.api.module_load)(
                self.queue.handle(),
                code.as_ptr(),
                code.len(),
                options.as_ptr(),
                &mut module,
            )
        })?;
        Ok(ModuleHandle(module as usize))
    }

    unsafe fn kernel(&self, module: ModuleHandle, name: &CStr) -> Result<KernelHandle> {
        let (mut kernel, module) = (null_mut(), module.0 as Handle);
        let (gpu, name) = (self.gpu, name.as_ptr());
        // SAFETY: the module is loaded, and the call only writes the handle.
        gpu.call(|shim| unsafe { (shim.api.module_kernel)(module, name, &mut kernel) })?;
        Ok(KernelHandle(kernel as usize))
    }

    unsafe fn unload(&self, module: ModuleHandle, kernels: &[KernelHandle]) -> Result<()> {
        let kernels: Vec<_> = kernels.iter().map(|kernel| kernel.0 as Handle).collect();
        // SAFETY: nothing uses the handles again. SYCL itself keeps the code of the kernels that are under way.
        self.gpu.call(|shim| unsafe {
            (shim.api.module_unload)(module.0 as Handle, kernels.as_ptr(), kernels.len())
        })
    }

    unsafe fn launch(
        &self,
        kernel: KernelHandle,
        Launch { grid, block, shared_bytes }: Launch,
        parameter: &[MaybeUninit<u8>],
    ) -> Result<()> {
        let (queue, kernel) = (self.queue.handle(), kernel.0 as Handle);
        let (bytes, len) = (parameter.as_ptr().cast(), parameter.len());
        // SAFETY: the caller vouches for the launch, and SYCL copies the parameter before it returns.
        self.gpu.call(|shim| unsafe {
            (shim.api.launch)(
                queue,
                kernel,
                grid.as_ptr(),
                block.as_ptr(),
                shared_bytes,
                bytes,
                len,
            )
        })
    }
}
