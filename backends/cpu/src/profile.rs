//! Where each backend's library is found.

use crate::vendor::Vendor;
use mathmux_loader::{Places, Search};
use std::path::{Path, PathBuf};

/// One CPU backend.
pub struct Profile {
    /// Its selector.
    pub name: &'static str,
    /// What the file must turn out to be, unless any BLAS will do.
    pub(crate) vendor: Option<Vendor>,
    pub(crate) stems: &'static [&'static str],
    pub(crate) places: Places,
    pub(crate) install: &'static str,
}

/// Every CPU backend.
pub const PROFILES: &[Profile] = &[
    Profile {
        name: "mkl",
        vendor: Some(Vendor::Mkl),
        stems: &["mkl_rt"],
        places: Places {
            variables: &["MKLROOT"],
            roots: &["/opt/intel/oneapi/mkl/*", "/opt/intel/mkl"],
            ..Places::NONE
        },
        install: "install it with `pip install mkl` in an active environment",
    },
    Profile {
        name: "openblas",
        vendor: Some(Vendor::OpenBlas),
        // Fedora's `p` and `o` builds have threads, and its plain one has none.
        stems: &["openblas[po]", "openblas", "openblas*", "scipy_openblas*"],
        places: Places {
            wheels: &["scipy_openblas*/lib", "numpy.libs", "scipy.libs"],
            roots: &[
                "/usr/lib/{multiarch}/openblas*",
                "/opt/OpenBLAS",
                "/opt/homebrew/opt/openblas",
                "/usr/local/opt/openblas",
            ],
            ..Places::NONE
        },
        install: "install OpenBLAS (Debian: libopenblas0, Fedora: openblas-threads)",
    },
    Profile {
        name: "blis",
        vendor: Some(Vendor::Blis),
        stems: &["blis-mt", "blis[po]", "blis", "blis64*"],
        places: Places {
            roots: &["/usr/lib/{multiarch}/blis*", "/opt/AMD/aocl/aocl-linux-*/gcc"],
            ..Places::NONE
        },
        install: "install BLIS (Debian: libblis4, Fedora: blis)",
    },
    Profile {
        name: "netlib",
        vendor: Some(Vendor::Netlib),
        stems: &["blas", "blas64"],
        places: Places {
            preferred: &["/usr/lib/{multiarch}/blas*", "/usr/lib/{multiarch}/lapack*"],
            ..Places::NONE
        },
        install: "install Netlib's libraries (Debian: libblas3 liblapack3, Fedora: blas lapack)",
    },
    Profile {
        name: "system",
        vendor: None,
        stems: &["flexiblas", "blas", "blas64", "flexiblas64"],
        places: Places::NONE,
        install: "install any BLAS",
    },
];

const ACCELERATE: &str = "/System/Library/Frameworks/Accelerate.framework/Accelerate";

impl Profile {
    /// The files to try, in order.
    pub(crate) fn candidates(&self, search: &Search) -> Vec<PathBuf> {
        match search.pinned() {
            Some(file) if file.is_file() => vec![file.to_owned()],
            None if cfg!(target_os = "macos") && self.vendor.is_none() => vec![ACCELERATE.into()],
            _ => search.find(self.stems, &[]).into_iter().map(behind_front).collect(),
        }
    }
}

/// Debian's alternatives make `libblas.so.3` a front for the library beside it. Opening the front
/// would take that name for the whole process, and Netlib's LAPACK needs it for Netlib's BLAS.
fn behind_front(path: PathBuf) -> PathBuf {
    let real = path.canonicalize().unwrap_or_default();
    let folder = real.parent().and_then(Path::file_name).unwrap_or_default();
    let library = match folder.to_string_lossy().split_once('-') {
        Some(("openblas", _)) => "libopenblas.so.0",
        Some(("blis", _)) => "libblis.so.4",
        _ => return path,
    };
    Some(real.with_file_name(library)).filter(|file| file.exists()).unwrap_or(path)
}
