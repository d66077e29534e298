//! Descriptions of what was found and what was turned down.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

/// A CPU or a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// Computes in host memory.
    Cpu,
    /// Has its own memory. `sycl:cpu` does too, and so counts as one.
    Gpu,
}

impl Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            DeviceKind::Cpu => "cpu",
            DeviceKind::Gpu => "gpu",
        })
    }
}

/// A usable device. It prints as `[selector] name`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Device {
    /// The selector that names it, such as `openblas` or `cuda:0`.
    pub selector: String,
    /// Whether it is a CPU or a GPU.
    pub kind: DeviceKind,
    /// The name of the library or of the hardware.
    pub name: String,
    /// The shared libraries behind it.
    pub libraries: Vec<Library>,
    /// What a user should know about it: missing parts, and guards that are in force.
    pub notes: Vec<String>,
}

/// A device with no libraries or notes yet.
pub fn new(selector: impl Display, kind: DeviceKind, name: impl Display) -> Device {
    Device {
        selector: selector.to_string(),
        kind,
        name: name.to_string(),
        libraries: Vec::new(),
        notes: Vec::new(),
    }
}

impl Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("[{}] {}", self.selector, self.name))
    }
}

/// A loaded shared library.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Library {
    /// Its usual name, such as `cuBLAS`.
    pub name: String,
    /// Its file, with links resolved.
    pub path: PathBuf,
    /// The version that it reports, if it reports one.
    pub version: Option<String>,
}

/// Describes a loaded library.
pub fn library(name: &str, path: &Path, version: Option<String>) -> Library {
    Library { name: name.to_owned(), path: path.to_owned(), version }
}

/// A candidate that was turned down.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rejection {
    /// The backend that it was a candidate for.
    pub backend: String,
    /// The file, if one was found.
    pub path: Option<PathBuf>,
    /// Why it cannot be used.
    pub reason: String,
    /// What to do about it.
    pub advice: String,
}

/// Describes a candidate that was turned down.
pub fn rejection(
    backend: impl Display,
    path: Option<&Path>,
    reason: impl Display,
    advice: impl Display,
) -> Rejection {
    Rejection {
        backend: backend.to_string(),
        path: path.map(Path::to_owned),
        reason: reason.to_string(),
        advice: advice.to_string(),
    }
}

impl Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.backend)?;
        if let Some(path) = &self.path {
            write!(f, "{}: ", path.display())?;
        }
        write!(f, "{} ({})", self.reason, self.advice)
    }
}
