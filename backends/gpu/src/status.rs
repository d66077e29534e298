//! Status codes. They stay integers, because a newer library may return any.

use mathmux_api::{ErrorKind, Result, error};
use std::ffi::c_int;

/// What a vendor's function returns.
pub(crate) type Status = c_int;

/// The meaning of one library's codes. Zero is success in all of them.
#[derive(Clone, Copy)]
pub(crate) struct Codes {
    pub library: &'static str,
    pub out_of_memory: Status,
    /// Codes other than zero that mean success.
    pub harmless: &'static [Status],
    pub meanings: &'static [(Status, &'static str)],
}

impl Codes {
    #[inline]
    pub fn check(&self, status: Status) -> Result<()> {
        if status == 0 || self.harmless.contains(&status) {
            return Ok(());
        }
        let known = self.meanings.iter().find(|(code, _)| *code == status);
        Err(self.failure(status, known.map(|(_, meaning)| *meaning)))
    }

    #[cold]
    pub fn failure(&self, status: Status, meaning: Option<&str>) -> mathmux_api::Error {
        let (kind, meaning) = match status == self.out_of_memory {
            true => (ErrorKind::OutOfMemory, "out of device memory"),
            false => (ErrorKind::Backend, meaning.unwrap_or("an unknown status")),
        };
        let message = format!("{} returned status {status}: {meaning}", self.library);
        error::with_vendor_status(status, error::new(kind, message))
    }
}

impl Codes {
    /// The named codes and these other constants, for the test against the headers.
    pub fn constants(&self, others: &[(&'static str, c_int)]) -> Vec<(&'static str, i64)> {
        let codes = self.meanings.iter().map(|&(code, name)| (name, code));
        codes.chain(others.iter().copied()).map(|(name, value)| (name, value.into())).collect()
    }
}

/// Defines constants under their names in the headers, and a function that lists them with those of `CODES`.
#[cfg(feature = "sparse")]
macro_rules! constants {
    ($($name:ident = $value:literal,)*) => {
        $(
            #[allow(non_upper_case_globals)]
            const $name: std::ffi::c_int = $value;
        )*

        pub(super) fn constants() -> Vec<(&'static str, i64)> {
            CODES.constants(&[$((stringify!($name), $name)),*])
        }
    };
}
#[cfg(feature = "sparse")]
pub(crate) use constants;
