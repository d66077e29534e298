//! Faults of particular library versions that mathmux cannot guard against.

use crate::Case;
use mathmux::Device;
use std::fmt::{self, Display};

/// A case that is expected to fail. If it passes, the entry is wrong, and that is a failure.
#[derive(Clone, Copy, Debug)]
pub struct Defect {
    /// The library's name, as `mathmux info` gives it.
    pub library: &'static str,
    /// Its version, exactly. Empty for a library that reports none.
    pub version: &'static str,
    /// The function.
    pub case: &'static str,
    /// The element types.
    pub types: &'static [&'static str],
    /// What goes wrong.
    pub fault: &'static str,
}

/// Every defect met so far is guarded against, so none has to be excused.
pub const KNOWN_DEFECTS: &[Defect] = &[];

impl Defect {
    pub(crate) fn applies(&self, case: &Case, device: &Device) -> bool {
        let is_it = |library: &mathmux::Library| {
            library.name == self.library && library.version.as_deref().unwrap_or("") == self.version
        };
        case.name == self.case
            && self.types.contains(&case.types)
            && device.libraries.iter().any(is_it)
    }
}

impl Display for Defect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} is known for this: {}", self.library, self.version, self.fault)
    }
}
