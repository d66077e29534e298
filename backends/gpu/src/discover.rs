//! Looking for a vendor's runtime, and for a BLAS that goes with it.

use crate::Vendor;
use crate::assemble::{Assembly, Started, open_file};
use crate::generation::{File, Generation};
use crate::gpu::Gpu;
use crate::runtime::Runtime;
use mathmux_api::device::{Rejection, rejection};
use mathmux_loader::Search;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Everything that has been loaded. Nothing is ever unloaded.
struct Cache {
    runtimes: Vec<(PathBuf, &'static Runtime)>,
    gpus: Vec<&'static Gpu>,
}

/// One look for a vendor's devices.
pub(crate) struct Discovery<'a> {
    vendor: &'static Vendor,
    search: Search,
    driver_search: Option<Search>,
    cache: MutexGuard<'static, Cache>,
    rejected: &'a mut Vec<Rejection>,
}

impl<'a> Discovery<'a> {
    pub fn new(vendor: &'static Vendor, rejected: &'a mut Vec<Rejection>) -> Self {
        static CACHE: Mutex<Cache> = Mutex::new(Cache { runtimes: Vec::new(), gpus: Vec::new() });
        Discovery {
            vendor,
            search: Search::new(vendor.name, &vendor.places),
            driver_search: vendor.driver_places.as_ref().map(Search::unpinned),
            cache: CACHE.lock().unwrap_or_else(PoisonError::into_inner),
            rejected,
        }
    }

    pub fn reject(&mut self, path: Option<&Path>, reason: impl std::fmt::Display, advice: &str) {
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
        let library = open_file(&self.search, path)?;
        let path = library.path().to_owned();
        let runtime = match self.cache.runtimes.iter().find(|(known, _)| *known == path) {
            Some(&(_, runtime)) => runtime,
            None => {
                let runtime = &*Box::leak(Box::new(Runtime::load(self.vendor, &library)?));
                self.cache.runtimes.push((path.clone(), runtime));
                runtime
            }
        };
        match runtime.start().map_err(|error| error.to_string())? {
            (_, 0) => Err("it finds no device".into()),
            (version, devices) => Ok(Started { runtime, path, version, devices }),
        }
    }

    /// The number of devices that the first runtime to start finds.
    pub fn count(&mut self) -> usize {
        let started = self.generations().into_iter().find_map(|generation| self.start(generation));
        started.map_or(0, |started| started.devices)
    }

    /// The device with this index, on the first libraries that suit it.
    pub fn gpu(&mut self, index: usize) -> Option<&'static Gpu> {
        let selector = format!("{}:{index}", self.vendor.name);
        let mut sought = Vec::new();
        for generation in self.generations() {
            let Some(started) = self.start(generation) else { continue };
            if index >= started.devices {
                let reason = format!("there is no device {index}: it finds {}", started.devices);
                self.reject(Some(&started.path), reason, "choose a lower index");
                return None;
            }
            if let Some(&gpu) = self.cache.gpus.iter().find(|gpu| gpu.device.selector == selector) {
                return Some(gpu);
            }
            let files = generation.blas.find(&self.search);
            sought.push((generation.blas.name, files.len()));
            for path in files {
                let assembly = Assembly { vendor: self.vendor, generation, search: &self.search };
                match assembly.gpu(&started, index, &path) {
                    Ok(gpu) => {
                        let gpu = &*Box::leak(Box::new(gpu));
                        self.cache.gpus.push(gpu);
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
}
