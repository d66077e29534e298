//! Compiling the shim for one installation, and keeping it beside the compiled kernels.

use crate::NAME;
use crate::installation::Installation;
use mathmux_api::device::{Rejection, rejection};
use mathmux_kernels::cache::{self, Entry};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

const SOURCE: &str = concat!(
    include_str!("calls.cpp"),
    include_str!("runtime.cpp"),
    include_str!("kernels.cpp"),
    include_str!("routines.cpp"),
    include_str!("generators.cpp"),
    include_str!("transforms.cpp"),
    include_str!("sparse.cpp"),
);

/// The shim only passes arguments on, so optimizing it would gain nothing for twice the wait. Its
/// run path has to outrank `LD_LIBRARY_PATH`, which may lead to another release.
const OPTIONS: [&str; 6] =
    ["-std=c++17", "-O0", "-w", "-shared", "-fPIC", "-Wl,--no-as-needed,--disable-new-dtags"];

const WITHOUT_COMPILER: &str = "install g++ or clang++, or name a C++17 compiler in CXX; or run \
    `mathmux build-shim` on a machine that has one, and share its cache folder";

/// All that the shim's code depends on.
pub struct Recipe<'a> {
    installation: &'a Installation,
    /// The compiler's arguments, apart from its files and headers.
    arguments: Vec<OsString>,
    /// The same as text, with the size of each library, which tells releases apart. The compiler and the
    /// headers are not in it, so that a machine without them finds the shim that another has built.
    key: String,
}

impl<'a> Recipe<'a> {
    /// The recipe for a shim that is linked with these libraries of an installation.
    pub fn new(installation: &'a Installation, libraries: &[PathBuf]) -> Self {
        let mut arguments = Vec::from(OPTIONS.map(OsString::from));
        arguments.extend(installation.lapack.as_ref().map(|_| "-DHAS_LAPACK".into()));
        arguments.extend(installation.rng.as_ref().map(|_| "-DHAS_RNG".into()));
        arguments.extend(installation.dft.as_ref().map(|_| "-DHAS_DFT".into()));
        arguments.extend(installation.sparse.as_ref().map(|_| "-DHAS_SPARSE".into()));
        for library in libraries {
            let folder = library.parent().unwrap_or(library);
            let words =
                ["-Xlinker".as_ref(), "-rpath".as_ref(), "-Xlinker".as_ref(), folder, library];
            arguments.extend(words.map(OsString::from));
        }
        let size = |library: &PathBuf| library.metadata().map_or(0, |metadata| metadata.len());
        let key = format!("{arguments:?} {:?}", Vec::from_iter(libraries.iter().map(size)));
        Recipe { installation, arguments, key }
    }

    /// The shim's code, from the cache or else from the compiler.
    pub fn code(&self) -> Result<Vec<u8>, Rejection> {
        cache::read_or_compile(&[&self.key, SOURCE], || self.compile())
    }

    /// The file in the cache that holds the shim, if there is one.
    pub fn cached(&self) -> Option<PathBuf> {
        let entry = Entry::new(&[&self.key, SOURCE])?;
        entry.read().map(|_| entry.path().to_owned())
    }

    /// What [`code`](Self::code) would lack, found without compiling.
    pub fn lacks(&self) -> Vec<Rejection> {
        if self.cached().is_some() {
            return Vec::new();
        }
        let headers = self.installation.include_folders().err();
        headers.into_iter().chain(run(compiler().arg("--version")).err()).collect()
    }

    fn compile(&self) -> Result<Vec<u8>, Rejection> {
        let includes = self.installation.include_folders()?;
        let no_room = |error| {
            let reason = format!("the shim cannot be built in the temporary folder: {error}");
            rejection(NAME, None, reason, "set TMPDIR to a folder that can be written")
        };
        let folder = tempfile::tempdir().map_err(no_room)?;
        let [source, shim] = ["shim.cpp", "shim.so"].map(|name| folder.path().join(name));
        std::fs::write(&source, SOURCE).map_err(no_room)?;

        tracing::info!(library = %self.installation.blas.display(), "compiling the SYCL shim");
        let mut command = compiler();
        for include in &includes {
            // Releases before 2025.1 keep OpenCL's headers among SYCL's.
            command.arg("-isystem").arg(include).arg("-idirafter").arg(include.join("sycl"));
        }
        let output = run(command.arg(source).args(&self.arguments).arg("-o").arg(&shim))?;
        if !output.status.success() {
            let log = String::from_utf8_lossy(&output.stderr);
            tracing::debug!(%log, "the compiler's complaints");
            let first = log.lines().find(|line| line.contains("error")).or(log.lines().next());
            let (status, first) = (output.status, first.unwrap_or_default());
            let reason = format!("the shim does not compile ({status}): {first}");
            let advice = "name a C++17 compiler in CXX, and install the headers of the libraries' own release";
            return Err(rejection(NAME, Some(Path::new(command.get_program())), reason, advice));
        }
        std::fs::read(shim).map_err(no_room)
    }
}

/// The command in `CXX`, which may have arguments as in `ccache g++`, or else the system's compiler.
fn compiler() -> Command {
    let named = std::env::var("CXX").unwrap_or_default();
    let mut words = named.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or("c++"));
    command.args(words).stdin(Stdio::null());
    command
}

fn run(compiler: &mut Command) -> Result<Output, Rejection> {
    compiler.output().map_err(|error| {
        let reason = format!(
            "the C++ compiler `{}` does not run: {error}",
            compiler.get_program().display()
        );
        rejection(NAME, None, reason, WITHOUT_COMPILER)
    })
}
