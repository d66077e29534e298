//! All that sets one GPU vendor apart from the other.

use crate::compiler::Toolchain;
use crate::generation::{File, Generation, Loaded};
use crate::runtime::{Driver, Runtime};
use crate::status::Codes;
use crate::{Stream, blas};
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
    pub(crate) rand: Rand,
    pub(crate) toolchain: Toolchain,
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

impl Vendor {
    /// Looks up every function that this vendor's tables hold. Only version queries are called.
    pub fn look_up_all(&'static self, symbols: &dyn Symbols) -> Result<(), String> {
        let mut loaded = Loaded::new(self);
        Runtime::load(self, symbols)?;
        blas::load(self, &mut loaded.table, symbols)?;
        (self.blas.version)(symbols);
        let mut optional = self.generations.iter().flat_map(|generation| generation.optional);
        optional.try_for_each(|library| (library.load)(&mut loaded, symbols).map(drop))
    }

    /// The files that a system would open for one generation, such as `CUDA 13`, in the installation
    /// or Python environment at `root`. Each library's companions come before it.
    pub fn files_within(&self, generation: &str, system: System, root: &Path) -> Vec<PathBuf> {
        let search = Search::within(system, root, &self.places);
        let named = self.generations.iter().filter(|known| known.name == generation);
        let libraries = named.flat_map(|generation| {
            let optional = generation.optional.iter().map(|library| library.file);
            [generation.runtime, generation.blas].into_iter().chain(optional)
        });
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
