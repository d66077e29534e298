//! From a file to a backend.

use crate::interface::{probe_blas, probe_lapack};
use crate::vendor::dfti::Dfti;
use crate::vendor::vsl::Vsl;
use crate::vendor::{Started, Vendor, pardiso, spblas};
use crate::{Interface, Naming, Profile, Session, routines};
use mathmux_api::device::{self, Device, DeviceKind};
use mathmux_api::{Backend, Table};
use mathmux_loader::{Binding, Library, Search, Symbols, Width, locate};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

/// One library's state, which all its queues share, under whichever selector they opened it.
pub(crate) struct Loaded {
    pub blas: Library,
    pub vendor: Vendor,
    pub naming: Naming,
    pub width: Width,
    device: Device,
    table: Table<Session>,
    pub session: Arc<Session>,
}

static LOADED: Mutex<Vec<&'static Loaded>> = Mutex::new(Vec::new());

/// The library at this path, if a backend was opened on it.
pub(crate) fn loaded(path: &Path) -> Option<&'static Loaded> {
    let all = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    all.iter().copied().find(|loaded| loaded.blas.path() == path)
}

pub(crate) fn load(profile: &Profile, search: &Search, path: &Path) -> Result<Backend, String> {
    let mut all = LOADED.lock().unwrap_or_else(PoisonError::into_inner);

    let blas = search.open(path, Binding::Isolated)?;
    let (vendor, naming) = Vendor::identify(&blas)?;
    if let Some(wanted) = profile.vendor.filter(|&wanted| wanted != vendor) {
        return Err(format!("it is {vendor}, not {wanted}"));
    }
    let loaded = match all.iter().find(|loaded| loaded.blas.path() == blas.path()) {
        Some(&loaded) => loaded,
        None => {
            let loaded = &*Box::leak(Box::new(start(vendor, naming, search, &blas)?));
            all.push(loaded);
            loaded
        }
    };
    let mut device = loaded.device.clone();
    device.selector = profile.name.to_owned();
    Ok(Backend {
        device,
        providers: vec![loaded.table.provider(loaded.session.clone())],
        shortcuts: None,
        batch_loops: None,
        threads: vec![loaded.session.clone()],
        accelerator: None,
    })
}

fn start(
    vendor: Vendor,
    naming: Naming,
    search: &Search,
    blas: &Library,
) -> Result<Loaded, String> {
    let mut device = device::new("", DeviceKind::Cpu, vendor);
    let Started { version, session, guards, defects } =
        vendor.start(blas, naming, &mut device.notes)?;
    if let Some(version) = &version {
        device.name = format!("{vendor} {version}");
    }
    device.libraries.push(device::library(&vendor.to_string(), blas.path(), version));
    let width = probe_blas(blas, naming)?;
    if width == Width::Wide && vendor != Vendor::Mkl {
        device.name += ", 64-bit integers";
    }

    let has_lapack = blas.symbol(&naming.fortran_name("dgetrf")).is_some();
    let lapack = match vendor {
        _ if has_lapack => Some(blas.clone()),
        Vendor::Netlib | Vendor::Other => separate_lapack(search, blas, naming, width, &mut device),
        _ => None,
    };
    if lapack.is_none() {
        device.notes.push("it has no LAPACK, so mathmux's own routines serve".into());
    }
    let interface = Interface {
        blas: &routines::WithoutDefects(blas, defects),
        lapack: lapack.as_ref().map(|lapack| lapack as &dyn Symbols),
        vendor,
        naming,
        width,
    };
    let mut table = routines::guarded_table(interface, &guards);
    if vendor == Vendor::Mkl {
        add_mkls_other_domains(&mut table, blas);
    }
    Ok(Loaded {
        blas: blas.clone(),
        vendor,
        naming,
        width,
        device,
        table,
        session: Arc::new(session),
    })
}

fn add_mkls_other_domains(table: &mut Table<Session>, mkl: &Library) {
    // The interface layer decides what the names without `_64` take.
    let are_narrow = probe_blas(mkl, Naming::PLAIN) == Ok(Width::Narrow);
    if let Ok(vsl) = Vsl::load(mkl) {
        vsl.register(table);
    }
    // On Windows, C's `long` has 32 bits.
    if let Some(dfti) = Dfti::load(mkl).ok().filter(|_| are_narrow || !cfg!(windows)) {
        dfti.register(table);
    }
    spblas::register(table, mkl, are_narrow);
    pardiso::register(table, mkl);
}

/// The first LAPACK that runs on this very BLAS and has its integers.
fn separate_lapack(
    search: &Search,
    blas: &Library,
    naming: Naming,
    width: Width,
    device: &mut Device,
) -> Option<Library> {
    let attempt = |path: &Path| {
        let lapack = search.open(path, Binding::Isolated)?;
        // The first library loaded under a name wins it, so this LAPACK may have got another BLAS.
        let gemm = lapack.symbol(&naming.fortran_name("dgemm")).and_then(locate);
        if let Some(other) = gemm.filter(|file| file != blas.path()) {
            return Err(format!("it runs on {}", other.display()));
        }
        match probe_lapack(&lapack, naming)? {
            (version, its) if its == width => Ok((lapack, version)),
            _ => Err("its integers have another width".to_owned()),
        }
    };
    let stem = if width == Width::Wide { "lapack64" } else { "lapack" };
    for path in search.find(&[stem, "lapack"], &[]) {
        match attempt(&path) {
            Ok((lapack, version)) => {
                device.libraries.push(device::library("LAPACK", lapack.path(), Some(version)));
                return Some(lapack);
            }
            Err(reason) => device.notes.push(format!("{} is not used: {reason}", path.display())),
        }
    }
    None
}
