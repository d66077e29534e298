//! What the kernels need from a vendor's runtime.

use crate::Modules;
use mathmux_api::{Accelerator, BoundEntry, ElementType, Key, Result, Size};
use std::ffi::CStr;
use std::mem::MaybeUninit;

/// An in-order stream that compiles and launches kernels, such as a CUDA stream or a SYCL queue.
/// Its [`Accelerator`] gives them their [scratch memory](crate::Scratch), copies and waits.
///
/// Sources are in CUDA's dialect of C++, and include no header. For a compiler with another, a
/// launcher puts definitions in front: CUDA's built-ins, and the three that `prelude.cu` leaves out
/// if `KERNEL` is defined.
///
/// # Safety
/// A launch runs the kernel as its source says, in order with the accelerator's other work and in
/// its memory. Launchers that share their [`modules`](Self::modules) accept each other's handles.
pub unsafe trait Launcher: Accelerator {
    /// The modules of this device, which all its streams share.
    ///
    /// # Errors
    /// After a `fork`, which may have left their locks held.
    fn modules(&self) -> Result<&Modules>;

    /// The device's entry for a call, with which a longer routine runs its [steps](crate::steps).
    fn entry(&self, key: Key, size: Size) -> Option<BoundEntry<'_>>;

    /// Whether the device computes in double precision. Without it, only the kernels serve that can
    /// do with single precision.
    fn has_double(&self) -> bool {
        true
    }

    /// Compiles a source for this device and loads it. Arithmetic has to be exact IEEE,
    /// without contraction or flushing to zero, because the random streams rest on that.
    ///
    /// # Errors
    /// `Unsupported` if there is no compiler or it refuses the source, and `Backend` if the device
    /// refuses the code. The next route then serves. Any other failure is tried again.
    fn compile(&self, source: &Source) -> Result<ModuleHandle>;

    /// Looks a kernel up by its name in the source.
    ///
    /// # Safety
    /// The module is from [`compile`](Self::compile) on this device.
    unsafe fn kernel(&self, module: ModuleHandle, name: &CStr) -> Result<KernelHandle>;

    /// Frees a module and its kernels, once all streams of the device are done with them.
    ///
    /// # Safety
    /// The handles are this device's, the kernels are all that were looked up in the module, and none of
    /// them is used again.
    unsafe fn unload(&self, module: ModuleHandle, kernels: &[KernelHandle]) -> Result<()>;

    /// Submits a kernel, with a copy of the bytes of its one parameter.
    ///
    /// # Safety
    /// The kernel is from [`kernel`](Self::kernel) on this device. The bytes are laid out and aligned
    /// as its parameter is, and with them and this shape it touches only valid memory.
    unsafe fn launch(
        &self,
        kernel: KernelHandle,
        launch: Launch,
        parameter: &[MaybeUninit<u8>],
    ) -> Result<()>;
}

/// A module to compile.
pub struct Source {
    /// The name of its family, for diagnostics.
    pub family: &'static str,
    /// Its element type, for diagnostics.
    pub ty: ElementType,
    /// The most shared memory that a launch of its kernels asks for.
    pub shared_bytes: usize,
    /// The whole C++ text.
    pub text: String,
}

/// A launcher's own name for a loaded module.
#[derive(Clone, Copy)]
pub struct ModuleHandle(pub usize);

/// A launcher's own name for one kernel of a module.
#[derive(Clone, Copy)]
pub struct KernelHandle(pub usize);

/// The shape of a launch.
#[derive(Clone, Copy)]
pub struct Launch {
    /// The blocks along each axis, which SYCL calls work-groups.
    pub grid: [u32; 3],
    /// The threads of a block along each axis, 256 at most in all.
    pub block: [u32; 3],
    /// The shared memory of a block, 48 KiB at most.
    pub shared_bytes: usize,
}
