//! Finding the libraries and headers of oneAPI.

use crate::NAME;
use mathmux_api::device::{Rejection, rejection};
use mathmux_loader::{Library, Places, Search, System, mkl};
use std::fmt::Display;
use std::path::{Path, PathBuf};

const PLACES: Places = Places {
    variables: &["ONEAPI_ROOT", "MKLROOT", "CMPLR_ROOT"],
    roots: &["/opt/intel/oneapi", "/opt/intel"],
    components: &["mkl/*", "compiler/*", "tbb/*", "umf/*", "tcm/*"],
    ..Places::NONE
};

/// The file versions of oneMKL's SYCL libraries in oneAPI 2026 and 2025.
const VERSIONS: [u32; 2] = [6, 5];

/// The SYCL libraries of one oneMKL, which are whole, and the SYCL runtime that they need.
pub struct Installation {
    pub blas: PathBuf,
    pub lapack: Option<PathBuf>,
    pub rng: Option<PathBuf>,
    pub dft: Option<PathBuf>,
    pub sparse: Option<PathBuf>,
    /// The front of the MKL on which they stand.
    pub mkl: PathBuf,
    pub sycl: PathBuf,
}

/// The files that could be oneAPI's.
pub fn search() -> Search {
    Search::new(NAME, &PLACES)
}

/// A library that is missing or broken.
pub fn unusable(search: &Search, path: Option<&Path>, reason: impl Display) -> Rejection {
    let advice = format!(
        "install oneAPI 2025 or 2026, or `pip install onemkl-sycl-blas onemkl-sycl-lapack \
         onemkl-sycl-rng onemkl-sycl-dft onemkl-sycl-sparse onemkl-sycl-include mkl-include` in an \
         active environment, or set {} to its folder",
        search.variable()
    );
    rejection(NAME, path, reason, advice)
}

impl Installation {
    /// The first that is complete. Those before it are noted as turned down.
    pub fn find(search: &Search, rejected: &mut Vec<Rejection>) -> Option<Installation> {
        if System::HOST != System::Linux {
            rejected.push(rejection(
                NAME,
                None,
                "this backend is only for Linux",
                "use Linux or WSL",
            ));
            return None;
        }
        let files = search.find(&["mkl_sycl_blas"], &VERSIONS);
        if files.is_empty() {
            let reason = search.not_found("oneMKL's SYCL BLAS (libmkl_sycl_blas)");
            rejected.push(unusable(search, None, reason));
        }
        files.into_iter().find_map(|blas| {
            let reject = |reason| rejected.push(unusable(search, Some(&blas), reason));
            Installation::around(search, &blas).map_err(reject).ok()
        })
    }

    fn around(search: &Search, blas: &Path) -> Result<Installation, String> {
        let blas = blas.canonicalize().map_err(|error| error.to_string())?;
        let needed = Library::needed_by(&blas)?;
        let sycl = needed.iter().find(|name| name.starts_with("libsycl.so"));
        let sycl = sycl.ok_or("it is not built on SYCL")?;
        let is_beside =
            |file: &Path| file.canonicalize().is_ok_and(|file| file.parent() == blas.parent());
        let sycl = (search.find_named(&[sycl]).into_iter().min_by_key(|file| !is_beside(file)))
            .ok_or_else(|| search.not_found(sycl))?;
        let mkl = search.find(&["mkl_rt"], &[]).into_iter().find(|file| is_beside(file));
        let mkl = mkl.and_then(|file| file.canonicalize().ok());
        let mkl = mkl.ok_or("MKL's own libraries are not beside it")?;
        let sibling = |domain: &str| {
            let name = blas.file_name()?.to_string_lossy().replace("blas", domain);
            Some(blas.with_file_name(name)).filter(|file| Library::needed_by(file).is_ok())
        };
        Library::needed_by(&sycl).map_err(|reason| format!("{}: {reason}", sycl.display()))?;
        let [lapack, rng, dft, sparse] = ["lapack", "rng", "dft", "sparse"].map(sibling);
        Ok(Installation { lapack, rng, dft, sparse, blas, mkl, sycl })
    }

    /// The libraries that the shim is linked with.
    ///
    /// MKL's interface part is among them, in place of `mkl_rt`. That would publish the part's
    /// `dgemm_` and the like, and every other BLAS of the process could then come to call them.
    pub fn libraries(&self) -> Result<Vec<PathBuf>, String> {
        let parts = [mkl::part(&self.mkl, "intel_ilp64")?, mkl::part(&self.mkl, "core")?];
        let optional = [&self.lapack, &self.rng, &self.dft, &self.sparse].into_iter().flatten();
        let own = [&self.blas].into_iter().chain(optional).chain([&self.sycl]);
        Ok(own.cloned().chain(parts).collect())
    }

    /// The folders of the headers that belong to the libraries.
    pub fn include_folders(&self) -> Result<Vec<PathBuf>, Rejection> {
        let headers = [
            (&self.sycl, "sycl/sycl.hpp", "intel-sycl-rt"),
            (&self.blas, "oneapi/mkl/blas.hpp", "onemkl-sycl-include"),
            (&self.blas, "mkl_types.h", "mkl-include"),
        ];
        let folder_of = |(library, header, wheel): (&PathBuf, &str, &str)| {
            let mut folders = library.ancestors().skip(2).take(2).map(|root| root.join("include"));
            folders.find(|folder| folder.join(header).is_file()).ok_or_else(|| {
                let advice = format!(
                    "install oneAPI's development packages, or `pip install {wheel}` of this release"
                );
                rejection(NAME, Some(library), format!("its header {header} was not found"), advice)
            })
        };
        headers.into_iter().map(folder_of).collect()
    }
}
