//! Compiling and launching mathmux's kernels through the vendor's runtime.

use crate::Stream;
use crate::vendor::Handle;
use mathmux_api::{BoundEntry, Key, Result, Size, error};
use mathmux_kernels::{KernelHandle, Launch, Launcher, ModuleHandle, Modules, Source, cache};
use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::ptr::null_mut;

// SAFETY: kernels go to the stream that the copies go to. A module is loaded into the device's
// primary context, which all streams of a `Gpu` use.
unsafe impl Launcher for Stream {
    fn modules(&self) -> Result<&Modules> {
        self.gpu.runtime.check_process().map(|()| &self.gpu.modules)
    }

    fn entry(&self, key: Key, size: Size) -> Option<BoundEntry<'_>> {
        self.gpu.table.find(self, key, size)
    }

    fn compile(&self, source: &Source) -> Result<ModuleHandle> {
        let (gpu, architecture) = (self.gpu, &self.gpu.hardware.architecture);
        let compiler =
            gpu.compiler.as_ref().ok_or_else(|| error!(Unsupported, "there is no compiler"))?;
        // hipRTC reports one version for many releases, so the libraries' versions count too.
        let versions = format!("{:?}", gpu.device.libraries);
        let options = compiler.options(architecture).join(" ");
        let code = cache::read_or_compile(&[&versions, &options, &source.text], || {
            tracing::debug!(kernels = source.family, ty = %source.ty, architecture, "compiling");
            let code = compiler.compile(&source.text, architecture);
            code.map_err(|complaint| error!(Unsupported, "{complaint}"))
        })?;
        let mut module = null_mut();
        // SAFETY: the code is the compiler's, whole, and the runtime copies it.
        gpu.call(|api| unsafe { (api.module_load)(&mut module, code.as_ptr().cast()) })?;
        Ok(ModuleHandle(module as usize))
    }

    unsafe fn kernel(&self, module: ModuleHandle, name: &CStr) -> Result<KernelHandle> {
        let (mut kernel, module) = (null_mut(), module.0 as Handle);
        self.gpu.call(|api| {
            // SAFETY: the module is loaded, and the call only writes the handle.
            unsafe { (api.module_function)(&mut kernel, module, name.as_ptr()) }
        })?;
        Ok(KernelHandle(kernel as usize))
    }

    unsafe fn unload(&self, module: ModuleHandle, _: &[KernelHandle]) -> Result<()> {
        // SAFETY: the wait covers every stream of the context, so nothing runs the module's code after it.
        unsafe {
            self.gpu.call(|api| (api.device_sync)())?;
            self.gpu.call(|api| (api.module_unload)(module.0 as Handle))
        }
    }

    unsafe fn launch(
        &self,
        kernel: KernelHandle,
        launch: Launch,
        parameter: &[MaybeUninit<u8>],
    ) -> Result<()> {
        let Launch { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes } = launch;
        let (kernel, shared, stream) =
            (kernel.0 as Handle, shared_bytes as u32, self.pool.stream());
        let mut list = [parameter.as_ptr().cast::<c_void>().cast_mut()];
        let list = list.as_mut_ptr();
        // SAFETY: the list has the kernel's one parameter, which the runtime only reads, and copies
        // before it returns.
        self.gpu.call(|api| unsafe {
            (api.launch)(kernel, gx, gy, gz, bx, by, bz, shared, stream, list, null_mut())
        })
    }
}
