//! The libraries of one major release, and their files.

use crate::compiler::Compiler;
use crate::{Stream, Vendor, generators};
use mathmux_api::Table;
use mathmux_loader::{Search, Symbols, System};
use std::ffi::c_int;
use std::path::{Path, PathBuf};

/// One major release of a vendor's libraries.
pub(crate) struct Generation {
    pub name: &'static str,
    pub runtime: File,
    pub blas: File,
    /// The libraries that a device can do without, in the order in which they are loaded.
    pub optional: &'static [Optional],
    /// The oldest runtime that its libraries work with, as the runtime counts.
    pub oldest_runtime: c_int,
    /// Whether its libraries have code for an architecture.
    pub supports: fn(architecture: &str) -> bool,
}

/// A library that a device can do without.
pub(crate) struct Optional {
    pub file: File,
    /// What a user is told follows from its absence.
    pub without: &'static str,
    pub load: Load,
}

/// Adds a library's functions to a device's. It gives the library's version, or why it is unusable.
pub(crate) type Load = fn(&mut Loaded, &dyn Symbols) -> Result<Option<String>, String>;

/// What a device has got from its libraries so far.
pub(crate) struct Loaded {
    pub vendor: &'static Vendor,
    pub table: Table<Stream>,
    pub compiler: Option<Compiler>,
}

impl Loaded {
    pub fn new(vendor: &'static Vendor) -> Loaded {
        Loaded { vendor, table: Table::default(), compiler: None }
    }
}

impl Optional {
    /// The vendor's LAPACK.
    pub const fn solver(file: File, load: Load) -> Optional {
        Optional { file, without: "LAPACK takes the host route", load }
    }

    /// The vendor's run-time compiler.
    pub const fn compiler(file: File) -> Optional {
        let load: Load = |loaded, symbols| {
            Ok(loaded.compiler.insert(Compiler::load(loaded.vendor, symbols)?).version())
        };
        Optional { file, without: "mathmux's own kernels give way to the host route", load }
    }

    /// The vendor's Fourier transforms.
    #[cfg(feature = "fft")]
    pub const fn fft(file: File, load: Load) -> Optional {
        Optional { file, without: "Fourier transforms take the host route", load }
    }

    /// The vendor's sparse BLAS.
    #[cfg(feature = "sparse")]
    pub const fn sparse(file: File, load: Load) -> Optional {
        Optional { file, without: "sparse triangular solves take the host route", load }
    }

    /// The vendor's random number generators.
    pub const fn rand(file: File) -> Optional {
        Optional { file, without: "there is no `VendorEngine`", load: generators::load }
    }
}

/// The files that may hold one of a generation's libraries.
#[derive(Clone, Copy)]
pub(crate) struct File {
    /// The library's usual name.
    pub name: &'static str,
    /// On Linux: the stems of the files, and their major versions.
    pub stems: &'static [&'static str],
    pub versions: &'static [u32],
    /// On Windows, where names follow no one rule: a pattern for the file.
    pub dll: &'static str,
    /// Patterns for files to open first, because it asks for them by name and the system would
    /// not find them.
    pub companions: &'static [&'static str],
}

impl File {
    pub const fn new(
        name: &'static str,
        stems: &'static [&'static str],
        versions: &'static [u32],
        dll: &'static str,
    ) -> File {
        File { name, stems, versions, dll, companions: &[] }
    }

    pub const fn with(self, companions: &'static [&'static str]) -> File {
        File { companions, ..self }
    }

    /// The candidates, in order of preference.
    pub fn find(&self, search: &Search) -> Vec<PathBuf> {
        match search.system() {
            System::Windows => search.find_named(&[self.dll]),
            _ => search.find(self.stems, self.versions),
        }
    }

    /// The companions of the candidate at `path`: those beside it, or else the first elsewhere.
    pub fn find_companions(&self, search: &Search, path: &Path) -> Vec<PathBuf> {
        let nearest = |pattern: &&str| {
            let (beside, mut elsewhere): (Vec<_>, Vec<_>) = search
                .find_named(&[pattern])
                .into_iter()
                .partition(|file| file.parent() == path.parent());
            elsewhere.truncate(1);
            if beside.is_empty() { elsewhere } else { beside }
        };
        self.companions.iter().flat_map(nearest).collect()
    }
}
