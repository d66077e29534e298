//! Putting a device together from the libraries of one generation.

use crate::generation::{File, Generation, Loaded, Optional};
use crate::gpu::Gpu;
use crate::runtime::{Hardware, Runtime};
use crate::{Vendor, blas};
use mathmux_api::device::{self, Device, DeviceKind};
use mathmux_loader::{Binding, Library, Search};
use std::path::{Path, PathBuf};

/// A runtime that has started.
pub(crate) struct Started {
    pub runtime: &'static Runtime,
    pub path: PathBuf,
    pub version: i32,
    pub devices: usize,
}

/// The generation whose libraries are wanted, and where to look for them.
pub(crate) struct Assembly<'a> {
    pub vendor: &'static Vendor,
    pub generation: &'a Generation,
    pub search: &'a Search,
}

impl Assembly<'_> {
    /// Joins a BLAS with the other libraries of its generation.
    pub fn gpu(&self, started: &Started, index: usize, blas_path: &Path) -> Result<Gpu, String> {
        let (vendor, generation, runtime) = (self.vendor, self.generation, started.runtime);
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

        let mut loaded = Loaded::new(vendor);
        let library = self.open_member(blas_path)?;
        device.notes.extend((vendor.blas.check)(library.path(), &hardware.architecture)?);
        let blas = blas::load(vendor, &mut loaded.table, &library)?;
        let version = (vendor.blas.version)(&library);
        check_release(generation, version.as_deref())?;
        device.libraries.push(device::library(generation.blas.name, library.path(), version));

        for library in generation.optional {
            self.load_optional(library, blas_path.parent(), &mut loaded, &mut device);
        }
        let Loaded { mut table, compiler, .. } = loaded;
        mathmux_kernels::register(&mut table);
        Ok(Gpu::new(vendor, runtime, hardware, device, blas, compiler, table))
    }

    /// Opens a library, unless it was built for another generation's libraries.
    fn open_member(&self, path: &Path) -> Result<Library, String> {
        let generation = self.generation;
        for needed in Library::needed_by(path)? {
            for File { stems, versions, .. } in [generation.runtime, generation.blas] {
                let version = needed.strip_prefix(&format!("lib{}.so.", stems[0]));
                if version.and_then(|v| v.parse().ok()).is_some_and(|v| !versions.contains(&v)) {
                    return Err(format!("it needs {needed}, which is not of {}", generation.name));
                }
            }
        }
        open_file(self.search, path)
    }

    /// Loads a library that the device can do without, from the BLAS's folder if possible.
    fn load_optional(
        &self,
        &Optional { file: wanted, without, load }: &Optional,
        beside: Option<&Path>,
        loaded: &mut Loaded,
        device: &mut Device,
    ) {
        let (name, files) = (wanted.name, wanted.find(self.search));
        let is_beside = |file: &&PathBuf| file.parent() == beside;
        for path in
            files.iter().filter(is_beside).chain(files.iter().filter(|file| !is_beside(file)))
        {
            for companion in wanted.find_companions(self.search, path) {
                // The library may still find a copy by itself.
                if let Err(reason) = open_file(self.search, &companion) {
                    tracing::debug!(path = %companion.display(), reason, "not opened");
                }
            }
            let library = self.open_member(path);
            match library.and_then(|library| Ok((load(loaded, &library)?, library))) {
                Ok((version, library)) => {
                    device.libraries.push(device::library(name, library.path(), version));
                    return;
                }
                Err(reason) => {
                    device.notes.push(format!("{} is not used: {reason}", path.display()))
                }
            }
        }
        device.notes.push(format!("there is no {name} of {}, so {without}", self.generation.name));
    }
}

/// Opens any of a vendor's libraries.
pub(crate) fn open_file(search: &Search, path: &Path) -> Result<Library, String> {
    if path.parent().is_some_and(|folder| folder.ends_with("stubs")) {
        return Err("it is one of the toolkit's stubs, which load and do nothing".into());
    }
    search.open(path, Binding::Local)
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
