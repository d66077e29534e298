//! MKL, OpenBLAS, BLIS, Netlib and any other BLAS and LAPACK. Not a public interface.
//!
//! All share one table of Fortran and CBLAS functions. A [`Profile`] says where to look, and
//! what a file turns out to be decides its guards.

mod binder;
mod convention;
mod direct;
mod extensions;
mod groups;
mod integers;
mod interface;
mod lapack;
#[cfg(feature = "linked")]
pub mod linked;
mod load;
mod openmp;
mod overreads;
mod profile;
mod routines;
mod session;
mod spectra;
mod stack;
mod vendor;
mod workspace;
mod wrapper;

use mathmux_api::Backend;
use mathmux_api::device::{Rejection, rejection};
use mathmux_loader::{Library, Search};

pub use direct::{Direct, Function};
pub use interface::{Interface, Naming};
pub use profile::{PROFILES, Profile};
pub use routines::table;
pub use session::Session;
pub use vendor::{Vendor, dfti, mkl, pardiso, spblas, vsl};

/// Opens the first usable library of a profile, and notes each one that is turned down.
pub fn open(profile: &Profile, rejected: &mut Vec<Rejection>) -> Option<Backend> {
    let search = Search::new(profile.name, &profile.places);
    let advice = format!("{}, or set {} to its file or folder", profile.install, search.variable());
    let candidates = profile.candidates(&search);
    if candidates.is_empty() {
        let reason = search.not_found(&profile.vendor.unwrap_or(Vendor::Other).to_string());
        rejected.push(rejection(profile.name, search.pinned(), reason, &advice));
    }
    for path in candidates {
        match load::load(profile, &search, &path) {
            Ok(backend) => return Some(backend),
            Err(reason) => rejected.push(rejection(profile.name, Some(&path), reason, &advice)),
        }
    }
    None
}

/// The address of a Fortran function, such as `dgemm`, under the name that this library gives it.
pub fn fortran_function(library: &Library, name: &str) -> Option<usize> {
    library.symbol(&Vendor::identify(library).ok()?.1.fortran_name(name))
}
