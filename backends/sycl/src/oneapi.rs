//! Loading oneAPI, once for the process.

use crate::NAME;
use crate::environment::with_opencl_driver;
use crate::gpu::Gpu;
use crate::installation::{self, Installation, unusable};
use crate::shim::{Recipe, Shim};
use mathmux_api::device::{self, Rejection, rejection};
use mathmux_loader::{Binding, Library, Search, mkl};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// Libraries that SYCL opens by name, and that may not find their own dependencies without help.
const COMPANIONS: [&str; 3] = ["OpenCL", "umf", "ur_loader"];

/// Variables that change how the driver builds every kernel, oneMKL's too.
const BUILD_OPTIONS: [&str; 4] = [
    "SYCL_PROGRAM_COMPILE_OPTIONS",
    "SYCL_PROGRAM_APPEND_COMPILE_OPTIONS",
    "SYCL_PROGRAM_LINK_OPTIONS",
    "SYCL_PROGRAM_APPEND_LINK_OPTIONS",
];
/// Parts of the names of the options that give up IEEE arithmetic.
const INEXACT: [&str; 4] = ["-math", "denorms-are-zero", "mad-enable", "no-signed-zeros"];

/// What came of loading: the devices, and each candidate that was turned down on the way.
pub struct OneApi {
    /// `None` if no installation could be loaded.
    pub devices: Option<Vec<Gpu>>,
    pub rejected: Vec<Rejection>,
}

static LOADED: OnceLock<OneApi> = OnceLock::new();

impl OneApi {
    /// Loads it, unless that has been tried. The first time on a machine, this compiles the shim.
    pub fn get() -> &'static OneApi {
        LOADED.get_or_init(|| {
            let (search, mut rejected) = (installation::search(), Vec::new());
            let devices = Installation::find(&search, &mut rejected).and_then(|installation| {
                load(&search, &installation).map_err(|rejection| rejected.push(rejection)).ok()
            });
            OneApi { devices, rejected }
        })
    }

    /// It, if loading has been tried.
    pub fn if_loaded() -> Option<&'static OneApi> {
        LOADED.get()
    }
}

/// The recipe for an installation's shim.
pub fn recipe<'a>(
    search: &Search,
    installation: &'a Installation,
) -> Result<Recipe<'a>, Rejection> {
    let libraries = installation.libraries();
    let libraries =
        libraries.map_err(|reason| unusable(search, Some(&installation.mkl), reason))?;
    Ok(Recipe::new(installation, &libraries))
}

/// The file of Intel's OpenCL runtime for CPUs.
pub fn cpu_runtime(search: &Search) -> Option<PathBuf> {
    search.find(&["intelocl"], &[]).into_iter().next()
}

fn load(search: &Search, installation: &Installation) -> Result<Vec<Gpu>, Rejection> {
    check_build_options()?;
    let code = recipe(search, installation)?.code()?;
    let broken = |reason| unusable(search, Some(&installation.blas), reason);
    let mut notes = Vec::new();
    publish_mkl(&installation.mkl, &mut notes).map_err(broken)?;
    search.open(&installation.sycl, Binding::Local).map_err(broken)?;
    for stem in COMPANIONS {
        let files = search.find(&[stem], &[]).into_iter();
        if let Some(file) = files.min_by_key(|file| file.parent() != installation.sycl.parent()) {
            open_companion(search, &file);
        }
    }
    let shim = Library::from_bytes(&code).and_then(Shim::new).map_err(broken)?;
    let shim = &*Box::leak(Box::new(shim));

    let runtime = cpu_runtime(search).filter(|file| open_companion(search, file));
    let all = with_opencl_driver(runtime.as_deref(), || shim.devices());
    let all = all.map_err(|error| broken(error.to_string()))?;

    let version = Some(shim.mkl_version());
    let mut libraries = vec![
        device::library("oneMKL", &installation.blas, version),
        device::library("SYCL", &installation.sycl, None),
    ];
    let optional = [
        ("oneMKL LAPACK", &installation.lapack, "most of LAPACK takes the host route"),
        ("oneMKL RNG", &installation.rng, "`VendorEngine` is not available"),
        ("oneMKL DFT", &installation.dft, "Fourier transforms take the host route"),
        (
            "oneMKL sparse BLAS",
            &installation.sparse,
            "sparse triangular solves take the host route",
        ),
    ];
    for (name, file, without) in optional {
        match file {
            Some(file) => libraries.push(device::library(name, file, None)),
            None => notes.push(format!("there is no {name}, so {without}")),
        }
    }
    // The GPUs come first, so a place in the list is also an index among them.
    let gpus = all.into_iter().enumerate();
    Ok(gpus.map(|(index, hardware)| Gpu::new(shim, hardware, index, &libraries, &notes)).collect())
}

fn check_build_options() -> Result<(), Rejection> {
    for variable in BUILD_OPTIONS {
        let options = std::env::var(variable).unwrap_or_default();
        if let Some(option) = options
            .split_whitespace()
            .find(|option| INEXACT.iter().any(|part| option.contains(part)))
        {
            let reason = format!("{variable} has `{option}`, which would make results inexact");
            return Err(rejection(NAME, None, reason, "take that option out"));
        }
    }
    Ok(())
}

/// oneMKL's SYCL libraries, and MKL's parts themselves, use these two without linking them. Unlike the
/// interface part, they have no function of a BLAS's or LAPACK's name.
fn publish_mkl(front: &Path, notes: &mut Vec<String>) -> Result<(), String> {
    let mut of_host = Vec::new();
    let threading = mkl::prepare(front, &mut of_host)?;
    notes.extend(of_host.iter().map(|note| format!("where oneMKL works on the host, {note}")));
    let parts = [mkl::part(front, "core")?, threading.part];
    parts.iter().try_for_each(|part| Library::open(part, Binding::GlobalLazy).map(drop))
}

/// Whether the file opens. If not, SYCL only goes without some devices.
fn open_companion(search: &Search, file: &Path) -> bool {
    let outcome = search.open(file, Binding::Local);
    outcome.map_err(|reason| tracing::debug!(path = %file.display(), reason, "not opened")).is_ok()
}
