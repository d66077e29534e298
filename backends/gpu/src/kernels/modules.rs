//! The modules that are loaded on one device.

use super::{Compiler, Family, cache};
use crate::Stream;
use crate::vendor::Handle;
use mathmux_api::{ElementType, ErrorKind, Result, ensure, error};
use std::collections::HashMap;
use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError, RwLock};

type Key = (&'static str, ElementType, u32);

/// Each family, type and variant that has been tried, with its module or the reason that there is none.
pub(crate) struct Modules {
    compiler: Option<Compiler>,
    tried: RwLock<HashMap<Key, Result<&'static Module>>>,
    /// Held while one is built, so that threads do not compile the same source side by side.
    building: Mutex<()>,
}

/// One family's kernels for one type. It stays loaded.
pub(crate) struct Module {
    pub ty: ElementType,
    pub variant: u32,
    handle: usize,
    functions: RwLock<Vec<(&'static CStr, usize)>>,
}

/// The shape of a launch.
#[derive(Clone, Copy)]
pub(crate) struct Launch {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: usize,
}

impl Modules {
    pub fn new(compiler: Option<Compiler>) -> Modules {
        Modules { compiler, tried: RwLock::default(), building: Mutex::default() }
    }

    /// Whether the family should be chosen. A passing fault is no reason to take another route:
    /// the call itself reports it.
    pub fn is_usable(
        &self,
        stream: &Stream,
        family: &Family,
        ty: ElementType,
        variant: u32,
    ) -> bool {
        !self
            .get(stream, family, ty, variant)
            .is_err_and(|error| error.kind() == ErrorKind::Unsupported)
    }

    pub fn get(
        &self,
        stream: &Stream,
        family: &Family,
        ty: ElementType,
        variant: u32,
    ) -> Result<&'static Module> {
        stream.gpu.runtime.check_process()?;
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
            self.build(stream, family, ty, variant).map(|module| &*Box::leak(Box::new(module)));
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

    fn build(
        &self,
        stream: &Stream,
        family: &Family,
        ty: ElementType,
        variant: u32,
    ) -> Result<Module> {
        let compiler =
            self.compiler.as_ref().ok_or_else(|| error!(Unsupported, "there is no compiler"))?;
        let (gpu, source) = (stream.gpu, family.text(ty, variant));
        let architecture = &gpu.hardware.architecture;
        // hipRTC reports one version for many releases, so the libraries' versions count too.
        let versions = format!("{:?}", gpu.device.libraries);
        let entry =
            cache::Entry::new(&[&versions, &compiler.options(architecture).join(" "), &source]);
        let code = match entry.as_ref().and_then(cache::Entry::read) {
            Some(code) => code,
            None => {
                tracing::debug!(kernels = family.name, %ty, architecture, "compiling");
                let code = compiler.compile(&source, architecture);
                let code = code.map_err(|complaint| error!(Unsupported, "{complaint}"))?;
                if let Some(Err(error)) = entry.map(|entry| entry.write(&code)) {
                    tracing::debug!(%error, "the kernel cache cannot be written");
                }
                code
            }
        };
        let mut handle = null_mut();
        // SAFETY: the code is the compiler's, whole, and the runtime copies it.
        let loaded =
            gpu.call(|api| unsafe { (api.module_load)(&mut handle, code.as_ptr().cast()) });
        let module = Module { ty, variant, handle: handle as usize, functions: RwLock::default() };
        match loaded.and_then(|()| (family.prove)(stream, &module)) {
            // If the device itself still works, the fault is the module's.
            Err(error) if error.kind() == ErrorKind::Backend && stream.pool.sync().is_ok() => {
                Err(error!(Unsupported, "{error}"))
            }
            proven => {
                ensure!(proven?, Unsupported, "they give wrong answers on this device");
                Ok(module)
            }
        }
    }
}

impl Module {
    /// Submits a kernel.
    ///
    /// # Safety
    /// `A` is laid out as the kernel's one parameter is, and all that it points to is valid.
    pub unsafe fn launch<A>(
        &self,
        stream: &Stream,
        name: &'static CStr,
        launch: Launch,
        mut arguments: A,
    ) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe { self.submit(stream, name, launch, (&raw mut arguments).cast()) }
    }

    #[inline(never)]
    unsafe fn submit(
        &self,
        stream: &Stream,
        name: &'static CStr,
        Launch { grid: [gx, gy, gz], block: [bx, by, bz], shared_bytes }: Launch,
        arguments: *mut c_void,
    ) -> Result<()> {
        let (function, mut parameters) = (self.function(stream, name)?, [arguments]);
        let (on, parameters) = (stream.pool.stream(), parameters.as_mut_ptr());
        // SAFETY: the caller vouches for the arguments, which the runtime copies.
        stream.gpu.call(|api| unsafe {
            (api.launch)(
                function,
                gx,
                gy,
                gz,
                bx,
                by,
                bz,
                shared_bytes as u32,
                on,
                parameters,
                null_mut(),
            )
        })
    }

    fn function(&self, stream: &Stream, name: &'static CStr) -> Result<Handle> {
        let known = self.functions.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(&(_, function)) = known.iter().find(|(known, _)| *known == name) {
            return Ok(function as Handle);
        }
        drop(known);
        let (mut function, module) = (null_mut(), self.handle as Handle);
        stream.gpu.call(|api| {
            // SAFETY: the module is live, and the call only writes the handle.
            unsafe { (api.module_function)(&mut function, module, name.as_ptr()) }
        })?;
        self.functions
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .push((name, function as usize));
        Ok(function)
    }
}
