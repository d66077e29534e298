//! An opened shared library.

use crate::{Signature, Symbols, elf};
use std::error::Error as _;
use std::ffi::c_void;
use std::path::{Path, PathBuf};

/// How a library's symbols meet those of the rest of the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// It publishes none.
    Local,
    /// It publishes none, and prefers its own to published ones. MKL publishes its symbols on
    /// its first call, and any BLAS opened later would otherwise run MKL's code.
    Isolated,
    /// It publishes them, for a library that uses them without linking it.
    Global,
    /// [`Global`](Self::Global), for libraries that use each other's. A function is bound at its first call.
    GlobalLazy,
}

/// A library that stays loaded until the process ends: vendors' threads and exit handlers do not
/// survive unloading.
#[derive(Clone, Debug)]
pub struct Library {
    handle: &'static libloading::Library,
    path: PathBuf,
}

impl Library {
    /// Opens the file at an absolute path, or says why it cannot be opened.
    pub fn open(path: &Path, binding: Binding) -> Result<Library, String> {
        let path = match path.canonicalize() {
            Ok(path) => elf::needed(&path).map(|_| path)?,
            // macOS keeps its own libraries in a cache, with no file behind their paths.
            Err(_) if cfg!(target_os = "macos") => path.to_owned(),
            Err(error) => return Err(error.to_string()),
        };
        Library::load(path, binding)
    }

    /// Opens a library that is in memory, and so needs no folder from which code may be run.
    #[cfg(target_os = "linux")]
    pub fn from_bytes(code: &[u8]) -> Result<Library, String> {
        use std::io::Write;
        use std::os::fd::{FromRawFd, IntoRawFd};
        // SAFETY: the name is a C string.
        let descriptor = unsafe { libc::memfd_create(c"mathmux".as_ptr(), libc::MFD_CLOEXEC) };
        if descriptor < 0 {
            return Err(std::io::Error::last_os_error().to_string());
        }
        // SAFETY: the descriptor is new.
        let mut file = unsafe { std::fs::File::from_raw_fd(descriptor) };
        file.write_all(code).map_err(|error| error.to_string())?;
        // It stays open, because the system's loader would take a later file of its name for this one.
        Library::load(format!("/proc/self/fd/{}", file.into_raw_fd()).into(), Binding::Local)
    }

    /// Only Linux opens a library that is in memory.
    #[cfg(not(target_os = "linux"))]
    pub fn from_bytes(_: &[u8]) -> Result<Library, String> {
        Err("only Linux opens a library that is in memory".into())
    }

    fn load(path: PathBuf, binding: Binding) -> Result<Library, String> {
        let handle = load(&path, binding).map_err(|error| match error.source() {
            Some(reason) => reason.to_string(),
            None => error.to_string(),
        })?;
        tracing::debug!(path = %path.display(), "opened");
        let handle = Box::leak(Box::new(handle));
        Ok(Library { handle, path })
    }

    /// The file names of the libraries that the one at `path` needs, or why it is not whole.
    pub fn needed_by(path: &Path) -> Result<Vec<String>, String> {
        elf::needed(path)
    }

    /// Whether its file shows that it needs only the compilers' runtimes, and looks no function up by name.
    pub fn is_self_contained(&self) -> bool {
        const RUNTIMES: [&str; 6] =
            ["ld-linux", "libc.", "libm.", "libgcc_s.", "libgfortran.", "libquadmath."];
        let is_runtime = |name: &String| RUNTIMES.iter().any(|start| name.starts_with(start));
        let looks_up = |name: &String| ["dlsym", "dlvsym"].contains(&name.as_str());
        elf::needed(&self.path).is_ok_and(|needed| needed.iter().all(is_runtime))
            && elf::imports(&self.path).is_some_and(|imports| !imports.iter().any(looks_up))
    }

    /// Its file, with links resolved.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The address of a symbol of this library or of one that it needs.
    pub fn symbol(&self, name: &str) -> Option<usize> {
        // SAFETY: the symbol is taken as an address only.
        let symbol = unsafe { self.handle.get::<*mut c_void>(name) };
        symbol.ok().map(|address| *address as usize).filter(|&address| address != 0)
    }
}

impl Symbols for Library {
    fn address(&self, name: &str, _: Signature) -> Option<usize> {
        self.symbol(name)
    }
}

#[cfg(unix)]
fn load(path: &Path, binding: Binding) -> Result<libloading::Library, libloading::Error> {
    use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY, RTLD_LOCAL, RTLD_NOW};
    let flags = match binding {
        Binding::Global => RTLD_NOW | RTLD_GLOBAL,
        Binding::GlobalLazy => RTLD_LAZY | RTLD_GLOBAL,
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        Binding::Isolated if !is_sanitized() => RTLD_NOW | RTLD_LOCAL | libc::RTLD_DEEPBIND,
        _ => RTLD_NOW | RTLD_LOCAL,
    };
    // SAFETY: opening runs the library's initializers. It is an installed one or one that the
    // user named, and is trusted as the program itself is.
    unsafe { Library::open(Some(path), flags) }.map(Into::into)
}

#[cfg(windows)]
fn load(path: &Path, _: Binding) -> Result<libloading::Library, libloading::Error> {
    use libloading::os::windows::*;
    let flags = LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;
    // SAFETY: opening runs the library's initializers, which are trusted as the program itself is.
    unsafe { Library::load_with_flags(path, flags) }.map(Into::into)
}

/// Sanitizers end the process when they meet `RTLD_DEEPBIND`.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn is_sanitized() -> bool {
    // SAFETY: the name is a C string, and the result is only compared.
    !unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"__sanitizer_print_stack_trace".as_ptr()) }.is_null()
}

/// The file that has published a symbol for the whole process.
#[cfg(unix)]
pub fn publisher_of(symbol: &std::ffi::CStr) -> Option<PathBuf> {
    // SAFETY: the name is a C string, and the result is taken as an address only.
    locate(unsafe { libc::dlsym(libc::RTLD_DEFAULT, symbol.as_ptr()) } as usize)
}

/// Only Unix has such symbols.
#[cfg(not(unix))]
pub fn publisher_of(_: &std::ffi::CStr) -> Option<PathBuf> {
    None
}

/// The file that holds the code at an address.
#[cfg(unix)]
pub fn locate(address: usize) -> Option<PathBuf> {
    use std::ffi::{CStr, OsStr};
    use std::os::unix::ffi::OsStrExt;
    // SAFETY: `dladdr` takes any address, and on success names a file that stays loaded.
    let name = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(address as *const c_void, &mut info) == 0 || info.dli_fname.is_null() {
            return None;
        }
        CStr::from_ptr(info.dli_fname)
    };
    let path = Path::new(OsStr::from_bytes(name.to_bytes()));
    Some(path.canonicalize().unwrap_or_else(|_| path.to_owned()))
}

/// The file that holds the code at an address, which only Unix is asked for.
#[cfg(not(unix))]
pub fn locate(_: usize) -> Option<PathBuf> {
    None
}
