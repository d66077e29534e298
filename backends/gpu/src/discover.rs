//! From a vendor and an index to a set of libraries that belong together.

use crate::compiler::Compiler;
use crate::gpu::Gpu;
use crate::runtime::{Hardware, Runtime};
use crate::vendor::{File, Generation};
use crate::{Stream, Vendor, blas, factorizations, generators};
use mathmux_api::device::{self, Device, DeviceKind, Rejection, rejection};
use mathmux_api::{Backend, Table};
use mathmux_loader::{Binding, Library, Search};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

/// The kernels that outrun the vendors' routines.
static SHORTCUTS: LazyLock<Table<Stream>> = LazyLock::new(|| {
    let mut table = Table::default();
    mathmux_kernels::small::register(&mut table);
    table
});

/// Everything that has been loaded. Nothing is ever unloaded.
struct Loaded {
    runtimes: Vec<(PathBuf, &'static Runtime)>,
    gpus: Vec<&'static Gpu>,
}

/// One look for a vendor's devices.
struct Discovery<'a> {
    vendor: &'static Vendor,
    search: Search,
    driver_search: Option<Search>,
    loaded: MutexGuard<'static, Loaded>,
    rejected: &'a mut Vec<Rejection>,
}

/// A runtime that has started.
struct Started {
    runtime: &'static Runtime,
    path: PathBuf,
    version: i32,
    devices: usize,
}

/// The vendor's usable devices. No context is made, so this takes no device memory.
pub fn describe(vendor: &'static Vendor, rejected: &mut Vec<Rejection>) -> Vec<Device> {
    let mut discovery = Discovery::new(vendor, rejected);
    let gpus = (0..discovery.count()).filter_map(|index| discovery.gpu(index));
    gpus.map(|gpu| gpu.device.clone()).collect()
}

/// A new stream on the device with this index, or else on the first usable one. With `tf32`, its
/// `f32` products may use that format.
pub fn open(
    vendor: &'static Vendor,
    index: Option<usize>,
    tf32: bool,
    rejected: &mut Vec<Rejection>,
) -> Option<Backend> {
    let mut discovery = Discovery::new(vendor, rejected);
    let indices = match index {
        Some(index) => index..=index,
        None => 0..=discovery.count().checked_sub(1)?,
    };
    for index in indices {
        let Some(gpu) = discovery.gpu(index) else { continue };
        match Stream::new(gpu, tf32).map(Arc::new) {
            Ok(stream) => {
                return Some(Backend {
                    device: gpu.device.clone(),
                    providers: vec![gpu.table.provider(stream.clone())],
                    shortcuts: Some(SHORTCUTS.provider(stream.clone())),
                    threads: Vec::new(),
                    generators: gpu.generators.map(|api| {
                        Arc::new(generators::Library { api, stream: stream.clone() }) as _
                    }),
                    accelerator: Some(stream),
                });
            }
            Err(error) => {
                let reason = format!("device {index} does not start: {error}");
                discovery.reject(None, reason, "check that it is free and has memory left");
            }
        }
    }
    None
}

impl<'a> Discovery<'a> {
    fn new(vendor: &'static Vendor, rejected: &'a mut Vec<Rejection>) -> Self {
        static LOADED: Mutex<Loaded> =
            Mutex::new(Loaded { runtimes: Vec::new(), gpus: Vec::new() });
        Discovery {
            vendor,
            search: Search::new(vendor.name, &vendor.places),
            driver_search: vendor.driver_places.as_ref().map(Search::unpinned),
            loaded: LOADED.lock().unwrap_or_else(PoisonError::into_inner),
            rejected,
        }
    }

    fn reject(&mut self, path: Option<&Path>, reason: impl std::fmt::Display, advice: &str) {
        let rejection = rejection(self.vendor.name, path, reason, advice);
        if !self.rejected.contains(&rejection) {
            self.rejected.push(rejection);
        }
    }

    fn advice(&self) -> String {
        let (install, variable) = (self.vendor.install_libraries, self.search.variable());
        format!("{install}, or set {variable} to their folder")
    }

    fn runtime_files(&self, generation: &Generation) -> Vec<PathBuf> {
        let with_toolkit = generation.runtime.find(&self.search);
        match (&self.driver_search, self.search.pinned()) {
            (None, _) => with_toolkit,
            (Some(_), Some(_)) if !with_toolkit.is_empty() => with_toolkit,
            (Some(machine), _) => generation.runtime.find(machine),
        }
    }

    /// The generations that have a runtime here.
    fn generations(&mut self) -> Vec<&'static Generation> {
        let all = self.vendor.generations;
        let present: Vec<_> = all.iter().filter(|g| !self.runtime_files(g).is_empty()).collect();
        if present.is_empty() {
            let File { name, stems, .. } = all[0].runtime;
            let search = self.driver_search.as_ref().unwrap_or(&self.search);
            let reason = search.not_found(&format!("the {name} (lib{})", stems[0]));
            self.reject(None, reason, self.vendor.install_driver);
        }
        present
    }

    /// The first runtime of a generation that starts.
    fn start(&mut self, generation: &Generation) -> Option<Started> {
        self.runtime_files(generation).into_iter().find_map(|path| {
            let started = self.start_file(&path);
            started
                .map_err(|reason| self.reject(Some(&path), reason, self.vendor.install_driver))
                .ok()
        })
    }

    fn start_file(&mut self, path: &Path) -> Result<Started, String> {
        let library = self.open_file(path)?;
        let path = library.path().to_owned();
        let runtime = match self.loaded.runtimes.iter().find(|(known, _)| *known == path) {
            Some(&(_, runtime)) => runtime,
            None => {
                let runtime = &*Box::leak(Box::new(Runtime::load(self.vendor, &library)?));
                self.loaded.runtimes.push((path.clone(), runtime));
                runtime
            }
        };
        match runtime.start().map_err(|error| error.to_string())? {
            (_, 0) => Err("it finds no device".into()),
            (version, devices) => Ok(Started { runtime, path, version, devices }),
        }
    }

    fn open_file(&self, path: &Path) -> Result<Library, String> {
        if path.parent().is_some_and(|folder| folder.ends_with("stubs")) {
            return Err("it is one of the toolkit's stubs, which load and do nothing".into());
        }
        self.search.open(path, Binding::Local)
    }

    fn count(&mut self) -> usize {
        let started = self.generations().into_iter().find_map(|generation| self.start(generation));
        started.map_or(0, |started| started.devices)
    }

    fn gpu(&mut self, index: usize) -> Option<&'static Gpu> {
        let selector = format!("{}:{index}", self.vendor.name);
        let mut sought = Vec::new();
        for generation in self.generations() {
            let Some(started) = self.start(generation) else { continue };
            if index >= started.devices {
                let reason = format!("there is no device {index}: it finds {}", started.devices);
                self.reject(Some(&started.path), reason, "choose a lower index");
                return None;
            }
            if let Some(&gpu) = self.loaded.gpus.iter().find(|gpu| gpu.device.selector == selector)
            {
                return Some(gpu);
            }
            let files = generation.blas.find(&self.search);
            sought.push((generation.blas.name, files.len()));
            for path in files {
                match self.assemble(generation, &started, index, &path) {
                    Ok(gpu) => {
                        let gpu = &*Box::leak(Box::new(gpu));
                        self.loaded.gpus.push(gpu);
                        return Some(gpu);
                    }
                    Err(reason) => self.reject(Some(&path), reason, &self.advice()),
                }
            }
        }
        if let [(name, _), ..] = sought[..]
            && sought.iter().all(|&(_, files)| files == 0)
        {
            let reason = self.search.not_found(&format!("a {name} that suits the runtime"));
            self.reject(None, reason, &self.advice());
        }
        None
    }

    /// Joins a BLAS with the other libraries of its generation.
    fn assemble(
        &self,
        generation: &Generation,
        started: &Started,
        index: usize,
        blas_path: &Path,
    ) -> Result<Gpu, String> {
        let (vendor, runtime) = (self.vendor, started.runtime);
        let hardware = runtime.hardware(index).map_err(|error| error.to_string())?;
        check_fit(generation, started, &hardware)?;
        let selector = format!("{}:{index}", vendor.name);
        let mut device = device::new(selector, DeviceKind::Gpu, &hardware.name);
        device.notes.extend(vendor.caveat.map(str::to_owned));
        let version = runtime.driver.version_text(started.version);
        device.libraries.push(device::library(
            generation.runtime.name,
            &started.path,
            Some(version),
        ));

        let mut table = Table::default();
        let library = self.open_member(generation, blas_path)?;
        device.notes.extend((vendor.blas.check)(library.path(), &hardware.architecture)?);
        let blas = blas::load(vendor, &mut table, &library)?;
        let version = (vendor.blas.version)(&library);
        check_release(generation, version.as_deref())?;
        device.libraries.push(device::library(generation.blas.name, library.path(), version));

        let beside = blas_path.parent();
        let without = "LAPACK takes the host route";
        self.optional(generation, generation.solver, beside, &mut device, without, |library| {
            (vendor.solver.bind)(&mut table, library)?;
            Ok(((), (vendor.solver.version)(library)))
        });
        let without = "mathmux's own kernels give way to the host route";
        let compiler = self.optional(
            generation,
            generation.compiler,
            beside,
            &mut device,
            without,
            |library| {
                let compiler = Compiler::load(vendor, library)?;
                let version = compiler.version();
                Ok((compiler, version))
            },
        );
        let without = "there is no `VendorEngine`";
        let generators =
            self.optional(generation, generation.rand, beside, &mut device, without, |library| {
                Ok((generators::load(vendor, library)?, (vendor.rand.version)(library)))
            });
        mathmux_kernels::register(&mut table);
        factorizations::register(&mut table);
        let mut gpu = Gpu::new(vendor, runtime, hardware, device, blas, compiler, table);
        gpu.generators = generators;
        Ok(gpu)
    }

    /// Opens a library, unless it was built for another generation's libraries.
    fn open_member(&self, generation: &Generation, path: &Path) -> Result<Library, String> {
        for needed in Library::needed_by(path)? {
            for File { stems, versions, .. } in [generation.runtime, generation.blas] {
                let version = needed.strip_prefix(&format!("lib{}.so.", stems[0]));
                if version.and_then(|v| v.parse().ok()).is_some_and(|v| !versions.contains(&v)) {
                    return Err(format!("it needs {needed}, which is not of {}", generation.name));
                }
            }
        }
        self.open_file(path)
    }

    /// Loads a library that the device can do without, from the BLAS's folder if possible.
    fn optional<T>(
        &self,
        generation: &Generation,
        wanted: File,
        beside: Option<&Path>,
        device: &mut Device,
        consequence: &str,
        mut load: impl FnMut(&Library) -> Result<(T, Option<String>), String>,
    ) -> Option<T> {
        let (name, files) = (wanted.name, wanted.find(&self.search));
        let is_beside = |file: &&PathBuf| file.parent() == beside;
        for path in
            files.iter().filter(is_beside).chain(files.iter().filter(|file| !is_beside(file)))
        {
            for companion in wanted.find_companions(&self.search, path) {
                // The library may still find a copy by itself.
                if let Err(reason) = self.open_file(&companion) {
                    tracing::debug!(path = %companion.display(), reason, "not opened");
                }
            }
            let library = self.open_member(generation, path);
            match library.and_then(|library| Ok((load(&library)?, library))) {
                Ok(((loaded, version), library)) => {
                    device.libraries.push(device::library(name, library.path(), version));
                    return Some(loaded);
                }
                Err(reason) => {
                    device.notes.push(format!("{} is not used: {reason}", path.display()))
                }
            }
        }
        device.notes.push(format!("there is no {name} of {}, so {consequence}", generation.name));
        None
    }
}

/// Turns down a BLAS of another generation, which its file's name does not show on Windows.
fn check_release(generation: &Generation, blas_version: Option<&str>) -> Result<(), String> {
    let major = blas_version.and_then(|version| version.split('.').next()?.parse().ok());
    match major {
        Some(major) if !generation.blas.versions.contains(&major) => Err(format!(
            "it is {} {major}, which is not of {}",
            generation.blas.name, generation.name
        )),
        _ => Ok(()),
    }
}

fn check_fit(
    generation: &Generation,
    started: &Started,
    hardware: &Hardware,
) -> Result<(), String> {
    let (name, architecture) = (generation.name, &hardware.architecture);
    if started.version < generation.oldest_runtime {
        let version = started.runtime.driver.version_text(started.version);
        return Err(format!("the driver is too old: it supports {version}, and this is {name}"));
    }
    if !(generation.supports)(architecture) {
        return Err(format!("{name} has no code for {architecture}"));
    }
    Ok(())
}
