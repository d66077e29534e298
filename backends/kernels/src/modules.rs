//! The modules that are loaded on one device.

use crate::elementwise::Structure;
use crate::{Family, KernelHandle, Launch, Launcher, ModuleHandle, Source};
use mathmux_api::factors::is_double;
use mathmux_api::{ElementType, ErrorKind, Result, ensure, error};
use std::collections::HashMap;
use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

type Key = (&'static str, ElementType, u32);

/// The most expressions whose modules stay loaded.
const MOST_EXPRESSIONS: usize = 256;

/// Each family, type and variant that has been tried, with its module or the reason that there is none.
#[derive(Default)]
pub struct Modules {
    tried: RwLock<HashMap<Key, Result<&'static Module>>>,
    /// Held while one is built, so that threads do not compile the same source side by side.
    building: Mutex<()>,
    expressions: Mutex<Expressions>,
}

/// The modules of the expressions that were evaluated last, each with the time of that.
#[derive(Default)]
struct Expressions {
    loaded: HashMap<Structure, (Result<Arc<Module>>, u64)>,
    clock: u64,
}

impl Expressions {
    fn find(&mut self, structure: &Structure) -> Option<Result<Arc<Module>>> {
        let (module, last_use) = self.loaded.get_mut(structure)?;
        self.clock += 1;
        *last_use = self.clock;
        Some(module.clone())
    }

    /// Takes out the entry that has waited longest, of those that no thread is launching.
    fn take_oldest(&mut self) -> Option<Module> {
        let is_idle = |module: &Result<Arc<Module>>| {
            module.as_ref().map_or(true, |module| Arc::strong_count(module) == 1)
        };
        let idle = self.loaded.iter().filter(|(_, (module, _))| is_idle(module));
        let oldest = idle.min_by_key(|(_, (_, last_use))| *last_use)?.0.clone();
        Arc::into_inner(self.loaded.remove(&oldest)?.0.ok()?)
    }
}

/// One family's kernels for one type, or an expression's.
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

    /// The module of an expression. It is not proven, but that of a sample of its family is.
    pub(crate) fn of_expression(
        &self,
        stream: &dyn Launcher,
        structure: &Structure,
        source: impl FnOnce() -> Source,
    ) -> Result<Arc<Module>> {
        let expressions = || self.expressions.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(outcome) = expressions().find(structure) {
            return outcome;
        }
        let _building = self.building.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(outcome) = expressions().find(structure) {
            return outcome;
        }
        let is_full = expressions().loaded.len() >= MOST_EXPRESSIONS;
        if let Some(oldest) = is_full.then(|| expressions().take_oldest()).flatten() {
            let kernels = oldest.kernels.into_inner().unwrap_or_else(PoisonError::into_inner);
            let kernels: Vec<_> = kernels.into_iter().map(|(_, kernel)| kernel).collect();
            // SAFETY: the module was this device's, and nobody else had it.
            unsafe { stream.unload(oldest.handle, &kernels)? };
        }
        let outcome = Module::compile(stream, &source(), 0, |_, _| Ok(true)).map(Arc::new);
        if outcome.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::Unsupported) {
            let mut all = expressions();
            let now = all.clock;
            all.loaded.insert(structure.clone(), (outcome.clone(), now));
        }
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
        let (shared_bytes, text) =
            (family.shared_bytes, family.text(ty, variant, stream.has_double()));
        Module::compile(
            stream,
            &Source { family: family.name, ty, shared_bytes, text },
            variant,
            family.prove,
        )
    }

    fn compile(
        stream: &dyn Launcher,
        source: &Source,
        variant: u32,
        prove: fn(&dyn Launcher, &Module) -> Result<bool>,
    ) -> Result<Module> {
        ensure!(
            stream.has_double() || !is_double(source.ty),
            Unsupported,
            "the device has no double precision"
        );
        let proven = stream.compile(source).and_then(|handle| {
            let module = Module { ty: source.ty, variant, handle, kernels: RwLock::default() };
            let is_right = prove(stream, &module)?;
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
        // SAFETY: the slice is all of `arguments`, whose padding need not be initialized.
        unsafe {
            let bytes = std::slice::from_raw_parts((&raw const arguments).cast(), size_of::<A>());
            self.launch_with_bytes(stream, name, launch, bytes)
        }
    }

    /// [`launch`](Self::launch) for a parameter whose size depends on the module.
    ///
    /// # Safety
    /// As there.
    pub unsafe fn launch_with_bytes(
        &self,
        stream: &dyn Launcher,
        name: &'static CStr,
        launch: Launch,
        bytes: &[MaybeUninit<u8>],
    ) -> Result<()> {
        // SAFETY: the module is this device's, and so is its kernel.
        unsafe { stream.launch(self.kernel(stream, name)?, launch, bytes) }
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
