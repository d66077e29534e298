//! The modules that are loaded on one device.

use crate::{Family, KernelHandle, Launch, Launcher, ModuleHandle, Source};
use mathmux_api::factors::is_double;
use mathmux_api::{ElementType, ErrorKind, Result, ensure, error};
use std::collections::HashMap;
use std::ffi::CStr;
use std::sync::{Mutex, PoisonError, RwLock};

type Key = (&'static str, ElementType, u32);

/// Each family, type and variant that has been tried, with its module or the reason that there is none.
#[derive(Default)]
pub struct Modules {
    tried: RwLock<HashMap<Key, Result<&'static Module>>>,
    /// Held while one is built, so that threads do not compile the same source side by side.
    building: Mutex<()>,
}

/// One family's kernels for one type. It stays loaded.
pub(crate) struct Module {
    pub ty: ElementType,
    pub variant: u32,
    handle: ModuleHandle,
    kernels: RwLock<Vec<(&'static CStr, KernelHandle)>>,
}

impl Modules {
    pub(crate) fn get(
        &self,
        stream: &dyn Launcher,
        family: &Family,
        ty: ElementType,
        variant: u32,
    ) -> Result<&'static Module> {
        let key = (family.name, ty, variant);
        let known = || self.tried.read().unwrap_or_else(PoisonError::into_inner).get(&key).cloned();
        if let Some(outcome) = known() {
            return outcome;
        }
        let _building = self.building.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(outcome) = known() {
            return outcome;
        }
        let outcome =
            Module::build(stream, family, ty, variant).map(|module| &*Box::leak(Box::new(module)));
        match &outcome {
            Err(error) if error.kind() != ErrorKind::Unsupported => return outcome,
            Err(error) => {
                tracing::warn!(kernels = family.name, %ty, %error, "the next route serves")
            }
            Ok(_) => {}
        }
        self.tried.write().unwrap_or_else(PoisonError::into_inner).insert(key, outcome.clone());
        outcome
    }
}

impl Module {
    /// Compiles a module, and has it prove itself.
    fn build(
        stream: &dyn Launcher,
        family: &Family,
        ty: ElementType,
        variant: u32,
    ) -> Result<Module> {
        let has_double = stream.has_double();
        ensure!(has_double || !is_double(ty), Unsupported, "the device has no double precision");
        let (shared_bytes, text) = (family.shared_bytes, family.text(ty, variant, has_double));
        let source = Source { family: family.name, ty, shared_bytes, text };
        let proven = stream.compile(&source).and_then(|handle| {
            let module = Module { ty, variant, handle, kernels: RwLock::default() };
            let is_right = (family.prove)(stream, &module)?;
            ensure!(is_right, Unsupported, "they give wrong answers on this device");
            Ok(module)
        });
        match proven {
            // If the device itself still works, the fault is the module's.
            Err(error) if error.kind() == ErrorKind::Backend && stream.sync().is_ok() => {
                Err(error!(Unsupported, "{error}"))
            }
            proven => proven,
        }
    }

    /// Submits a kernel.
    ///
    /// # Safety
    /// The stream is on this module's device. `A` is laid out as the kernel's one parameter is, and
    /// all that it points to is valid.
    pub unsafe fn launch<A>(
        &self,
        stream: &dyn Launcher,
        name: &'static CStr,
        launch: Launch,
        arguments: A,
    ) -> Result<()> {
        // SAFETY: the slice is all of `arguments`, whose padding need not be initialized. The module
        // is this device's, and so is its kernel.
        unsafe {
            let bytes = std::slice::from_raw_parts((&raw const arguments).cast(), size_of::<A>());
            stream.launch(self.kernel(stream, name)?, launch, bytes)
        }
    }

    /// # Safety
    /// The stream is on this module's device.
    unsafe fn kernel(&self, stream: &dyn Launcher, name: &'static CStr) -> Result<KernelHandle> {
        let known = self.kernels.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(&(_, kernel)) = known.iter().find(|(known, _)| *known == name) {
            return Ok(kernel);
        }
        drop(known);
        // SAFETY: the handle is from `compile` on that device.
        let kernel = unsafe { stream.kernel(self.handle, name) }?;
        self.kernels.write().unwrap_or_else(PoisonError::into_inner).push((name, kernel));
        Ok(kernel)
    }
}
