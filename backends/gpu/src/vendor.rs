//! All that sets one GPU vendor apart from the other.

use crate::compiler::{Compiler, Toolchain};
use crate::runtime::{Driver, Runtime};
use crate::status::Codes;
use crate::{Stream, blas, generators};
use mathmux_api::Table;
use mathmux_api::random::vendor::Algorithm;
use mathmux_loader::{Flags, Places, Search, Symbols, System};
use std::ffi::{c_int, c_void};
use std::path::{Path, PathBuf};

/// A library's opaque handle.
pub(crate) type Handle = *mut c_void;

/// A GPU vendor, as data.
pub struct Vendor {
    /// Its selector.
    pub name: &'static str,
    pub(crate) places: Places,
    /// Where the runtime is, if it comes with the machine's driver and not with the toolkit.
    pub(crate) driver_places: Option<Places>,
    /// The releases that are known, the newest first. Libraries of different ones do not mix.
    pub(crate) generations: &'static [Generation],
    pub(crate) install_driver: &'static str,
    pub(crate) install_libraries: &'static str,
    /// What every user of this backend should know.
    pub(crate) caveat: Option<&'static str>,

    /// The vendor's name for each function of the shared runtime table.
    pub(crate) runtime_symbol: fn(&str) -> String,
    pub(crate) driver: fn(&dyn Symbols) -> Result<Box<dyn Driver>, String>,
    pub(crate) blas: Blas,
    pub(crate) solver: Solver,
    pub(crate) rand: Rand,
    pub(crate) toolchain: Toolchain,
}

/// One major release of a vendor's libraries.
pub(crate) struct Generation {
    pub name: &'static str,
    pub runtime: File,
    pub blas: File,
    pub solver: File,
    pub rand: File,
    pub compiler: File,
    /// The oldest runtime that its libraries work with, as the runtime counts.
    pub oldest_runtime: c_int,
    /// Whether its libraries have code for an architecture.
    pub supports: fn(architecture: &str) -> bool,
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

/// Asks a library for its version.
pub(crate) type Version = fn(&dyn Symbols) -> Option<String>;

/// A vendor's BLAS.
pub(crate) struct Blas {
    pub codes: Codes,
    pub flags: Flags,
    pub version: Version,
    /// The vendor's name for each function that manages a handle.
    pub handle_symbol: fn(&str) -> String,
    /// This library's name for a routine such as `dgemm`, with 32-bit integers.
    pub routine_symbol: fn(&dyn Symbols, &str) -> String,
    /// Its name for that routine's strided batch.
    pub batch_symbol: fn(&str) -> String,
    /// Binds the routines whose arguments are the vendor's own.
    pub bind_own: fn(&mut Table<Stream>, &dyn Symbols),
    /// The most problems that one call of a batched function may get, the solver's included.
    pub largest_batch: usize,
    /// The mode that the handle is set to, to be repeatable and IEEE.
    pub mode: c_int,
    /// The mode in which `f32` products may use TF32.
    pub tf32_mode: c_int,
    /// Whether the library at this path can run on an architecture, perhaps with a note.
    pub check: fn(&Path, architecture: &str) -> Result<Option<String>, String>,
}

/// A vendor's LAPACK.
pub(crate) struct Solver {
    pub version: Version,
    pub bind: fn(&mut Table<Stream>, &dyn Symbols) -> Result<(), String>,
}

/// A vendor's random number generators.
pub(crate) struct Rand {
    pub codes: Codes,
    pub version: Version,
    /// The vendor's name for each function of the shared table.
    pub symbol: fn(&str) -> String,
    /// Each algorithm, with the name and the value of its code.
    pub algorithms: &'static [(Algorithm, &'static str, c_int)],
    pub largest_poisson_mean: f64,
}

impl Rand {
    /// Its constants, by their names in the headers.
    pub fn constants(&self) -> Vec<(&'static str, i64)> {
        let algorithms: Vec<_> =
            self.algorithms.iter().map(|&(_, name, code)| (name, code)).collect();
        self.codes.constants(&algorithms)
    }
}

/// The symbols of one generation's libraries.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Libraries<'a> {
    pub runtime: &'a dyn Symbols,
    pub blas: &'a dyn Symbols,
    pub solver: &'a dyn Symbols,
    pub rand: &'a dyn Symbols,
    pub compiler: &'a dyn Symbols,
}

impl Vendor {
    /// Looks up every function that this vendor's tables hold. Only version queries are called.
    pub fn look_up_all(&'static self, libraries: Libraries<'_>) -> Result<(), String> {
        Runtime::load(self, libraries.runtime)?;
        blas::load(self, &mut Table::default(), libraries.blas)?;
        (self.solver.bind)(&mut Table::default(), libraries.solver)?;
        (self.blas.version)(libraries.blas);
        (self.solver.version)(libraries.solver);
        generators::bind(self, &mut Table::default(), libraries.rand)?;
        (self.rand.version)(libraries.rand);
        Compiler::load(self, libraries.compiler).map(drop)
    }

    /// The files that a system would open for one generation, such as `CUDA 13`, in the installation
    /// or Python environment at `root`. Each library's companions come before it.
    pub fn files_within(&self, generation: &str, system: System, root: &Path) -> Vec<PathBuf> {
        let search = Search::within(system, root, &self.places);
        let named = self.generations.iter().filter(|known| known.name == generation);
        let libraries = named.flat_map(|g| [g.runtime, g.blas, g.solver, g.rand, g.compiler]);
        let with_companions = |file: File| {
            let path = file.find(&search).into_iter().next()?;
            Some([file.find_companions(&search, &path), vec![path]].concat())
        };
        libraries.filter_map(with_companions).flatten().collect()
    }
}

/// Looks a name up in a list of pairs.
pub(crate) fn renamed(names: &[(&str, &str)], name: &str) -> String {
    let pair = names.iter().find(|(ours, _)| *ours == name);
    pair.map_or(name, |(_, theirs)| theirs).to_owned()
}
