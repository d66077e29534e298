//! Compiled kernels on disk. The cache only saves time: whatever goes wrong with it, the kernel
//! is compiled again.
//!
//! A file is named by the hash of all that went into it. It holds the hash of its code, which a
//! driver would trust blindly, and then the code.

use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};
use std::io::{self, Write};
use std::path::PathBuf;

/// The place of one module.
pub(super) struct Entry(PathBuf);

impl Entry {
    /// The entry for these inputs of a compilation, if the user has a cache folder.
    pub fn new(inputs: &[&str]) -> Option<Entry> {
        let folder = match std::env::var_os("MATHMUX_CACHE_DIR").filter(|path| !path.is_empty()) {
            Some(folder) => PathBuf::from(folder),
            None => etcetera::choose_base_strategy().ok()?.cache_dir().join("mathmux"),
        };
        let hash = Sha256::digest(inputs.join("\0"));
        let name: String = hash[..16].iter().map(|byte| format!("{byte:02x}")).collect();
        Some(Entry(folder.join(name + ".kernel")))
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        let file = std::fs::read(&self.0).ok()?;
        let (hash, code) = file.split_at_checked(Sha256::output_size())?;
        (Sha256::digest(code)[..] == *hash).then(|| code.to_vec())
    }

    /// Replaces the file in one step, so that other processes see all of it or none.
    pub fn write(&self, code: &[u8]) -> io::Result<()> {
        let folder = self.0.parent().ok_or(io::ErrorKind::NotFound)?;
        std::fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&Sha256::digest(code))?;
        file.write_all(code)?;
        file.persist(&self.0).map(drop).map_err(|failure| failure.error)
    }
}
