//! Compiled kernels on disk. The cache only saves time: whatever goes wrong with it, the kernel
//! is compiled again.
//!
//! A file is named by the hash of all that went into it. It holds the hash of its code, which a
//! driver would trust blindly, and then the code.

use etcetera::BaseStrategy;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io;
use std::path::{Path, PathBuf};

/// Code from its file, or else from `compile`, and then kept there. It may depend only on `inputs`.
pub fn read_or_compile<E>(
    inputs: &[&str],
    compile: impl FnOnce() -> Result<Vec<u8>, E>,
) -> Result<Vec<u8>, E> {
    let entry = Entry::new(inputs);
    if let Some(code) = entry.as_ref().and_then(Entry::read) {
        return Ok(code);
    }
    let code = compile()?;
    if let Some(Err(error)) = entry.map(|entry| entry.write(&code)) {
        tracing::debug!(%error, "the kernel cache cannot be written");
    }
    Ok(code)
}

/// Another release of Rust may hash otherwise, which only gives its programs files of their own.
fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}

/// The place of one module.
pub struct Entry(PathBuf);

impl Entry {
    /// The entry for these inputs of a compilation, if the user has a cache folder.
    pub fn new(inputs: &[&str]) -> Option<Entry> {
        let folder = match std::env::var_os("MATHMUX_CACHE_DIR").filter(|path| !path.is_empty()) {
            Some(folder) => PathBuf::from(folder),
            None => etcetera::choose_base_strategy().ok()?.cache_dir().join("mathmux"),
        };
        Some(Entry(folder.join(format!("{:016x}.kernel", hash(inputs)))))
    }

    /// Its file.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The code, if the file is there and whole.
    pub fn read(&self) -> Option<Vec<u8>> {
        let file = std::fs::read(&self.0).ok()?;
        let (stored, code) = file.split_first_chunk()?;
        (hash(code).to_le_bytes() == *stored).then(|| code.to_vec())
    }

    /// Stores the code. A process that reads meanwhile finds a wrong hash, and compiles for itself.
    pub fn write(&self, code: &[u8]) -> io::Result<()> {
        std::fs::create_dir_all(self.0.parent().ok_or(io::ErrorKind::NotFound)?)?;
        std::fs::write(&self.0, [&hash(code).to_le_bytes(), code].concat())
    }
}
