//! All that sets one GPU vendor apart from the other.

use crate::kernels::{Compiler, Toolchain};
use crate::runtime::{Driver, Runtime};
use crate::status::Codes;
use crate::{Stream, blas, generators};
use mathmux_api::Table;
use mathmux_api::random::vendor::Algorithm;
use mathmux_loader::{Flags, Places, Symbols};
use std::ffi::{c_int, c_void};
use std::path::Path;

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

/// A library's usual name, the stems of the files that may hold it, and their major versions.
#[derive(Clone, Copy)]
pub(crate) struct File(pub &'static str, pub &'static [&'static str], pub &'static [u32]);

/// Asks a library for its version.
pub(crate) type Version = fn(&dyn Symbols) -> Option<String>;

/// A vendor's BLAS.
pub(crate) struct Blas {
    pub codes: Codes,
    pub flags: Flags,
    pub version: Version,
    /// The vendor's name for each function that manages a handle.
    pub handle_symbol: fn(&str) -> String,
    /// The vendor's name for a routine such as `dgemm`, with 32-bit integers.
    pub routine_symbol: fn(&str) -> String,
    /// Its name for that routine's strided batch.
    pub batch_symbol: fn(&str) -> String,
    /// The name under which this library has the `trmm` that takes a separate output.
    pub trmm_symbol: fn(&dyn Symbols) -> fn(&str) -> String,
    /// Binds the routines whose arguments are the vendor's own.
    pub bind_own: fn(&mut Table<Stream>, &dyn Symbols),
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
        generators::load(self, libraries.rand)?;
        (self.rand.version)(libraries.rand);
        Compiler::load(self, libraries.compiler).map(drop)
    }
}

/// Looks a name up in a list of pairs.
pub(crate) fn renamed(names: &[(&str, &str)], name: &str) -> String {
    let pair = names.iter().find(|(ours, _)| *ours == name);
    pair.map_or(name, |(_, theirs)| theirs).to_owned()
}
