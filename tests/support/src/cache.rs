//! Results that are slow to make and seldom change, kept on disk for other tests and later runs.

use std::ffi::OsString;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// The variable through which a child, and the programs that it starts, find the cache.
pub(crate) const VARIABLE: &str = "MATHMUX_TEST_CACHE";

/// `target/test-cache`, for a test program in `target/PROFILE/deps`.
pub(crate) fn folder_for(program: &Path) -> PathBuf {
    program.with_file_name("../../test-cache")
}

/// The setting with which mathmux keeps what it compiles in this cache.
pub fn kernel_cache() -> (&'static str, OsString) {
    let program = std::env::current_exe().expect("a test knows its program");
    ("MATHMUX_CACHE_DIR", folder_for(&program).join("mathmux").into())
}

/// What `make` gives, or what it gave earlier for the same `inputs`.
///
/// The inputs have to be all that the result depends on. An error is never kept.
pub fn cached<E>(
    kind: &str,
    inputs: impl Hash,
    make: impl FnOnce() -> Result<Vec<u8>, E>,
) -> Result<Vec<u8>, E> {
    match std::env::var_os(VARIABLE) {
        Some(cache) => cached_in(&Path::new(&cache).join(kind), inputs, make),
        None => make(),
    }
}

fn cached_in<E>(
    folder: &Path,
    inputs: impl Hash,
    make: impl FnOnce() -> Result<Vec<u8>, E>,
) -> Result<Vec<u8>, E> {
    let name = format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(inputs));
    if let Ok(bytes) = std::fs::read(folder.join(&name)) {
        return Ok(bytes);
    }
    let bytes = make()?;
    store(folder, &name, &bytes).expect("the tests' cache is writable");
    Ok(bytes)
}

/// Other processes see the file whole or not at all.
fn store(folder: &Path, name: &str, bytes: &[u8]) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(folder.join(name))?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_success_with_the_same_inputs_is_reused() {
        let folder = tempfile::tempdir().unwrap();
        let get =
            |inputs: &str, made: Result<Vec<u8>, ()>| cached_in(folder.path(), inputs, || made);
        assert_eq!(get("a", Err(())), Err(()));
        assert_eq!(get("a", Ok(vec![1])), Ok(vec![1]));
        assert_eq!(get("a", Ok(vec![2])), Ok(vec![1]));
        assert_eq!(get("b", Err(())), Err(()));
    }
}
