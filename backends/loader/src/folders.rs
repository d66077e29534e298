//! The folders in which libraries are looked for. Relative ones are always left out, so the
//! current folder is never searched.

use crate::System;
use std::env;
use std::path::{Path, PathBuf};

const SYSTEM: &[&str] = &["/usr/local/lib", "/usr/local/lib64", "/usr/lib64", "/usr/lib"];

/// The existing folders that a pattern matches, the highest version first.
pub(crate) fn matching(pattern: &str) -> Vec<PathBuf> {
    let pattern = pattern.replace("{multiarch}", &format!("{}-linux-gnu*", env::consts::ARCH));
    let found = glob::glob(&pattern).into_iter().flatten().flatten();
    let mut folders: Vec<PathBuf> = found.filter(|path| path.is_dir()).collect();
    folders.sort_by_cached_key(|path| std::cmp::Reverse(numbers(path)));
    folders
}

/// The runs of digits in a path, which order its versions.
pub(crate) fn numbers(path: &Path) -> Vec<u64> {
    let text = path.to_string_lossy();
    let runs = text.split(|c: char| !c.is_ascii_digit());
    runs.filter_map(|run| run.parse().ok()).collect()
}

/// The folders under `root` that a pattern names.
pub(crate) fn below(root: &Path, pattern: &str) -> Vec<PathBuf> {
    if pattern.contains('*') {
        let root = glob::Pattern::escape(&root.to_string_lossy());
        matching(&format!("{root}/{pattern}"))
    } else {
        vec![root.join(pattern)]
    }
}

/// The library folders of an installation.
pub(crate) fn under(system: System, root: &Path) -> Vec<PathBuf> {
    system.library_folders().iter().flat_map(|pattern| below(root, pattern)).collect()
}

/// The folder that an environment variable names.
pub(crate) fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

/// The library folders of the active Python environments, and of these wheels in them.
pub(crate) fn environments(wheels: &[&str]) -> Vec<PathBuf> {
    let roots = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(variable);
    roots.flat_map(|root| environment(System::HOST, &root, wheels)).collect()
}

/// The library folders of one Python environment, and of these wheels in it.
pub(crate) fn environment(system: System, root: &Path, wheels: &[&str]) -> Vec<PathBuf> {
    let packages = system.site_packages();
    let of_wheels = wheels.iter().flat_map(|wheel| below(root, &format!("{packages}/{wheel}")));
    under(system, root).into_iter().chain(of_wheels).collect()
}

/// The folders that the user has given the system's loader.
pub(crate) fn library_path() -> Vec<PathBuf> {
    env::split_paths(&env::var_os(System::HOST.path_variable()).unwrap_or_default()).collect()
}

/// The folders that the system's loader searches by itself.
pub(crate) fn loader_defaults() -> Vec<PathBuf> {
    if System::HOST == System::Windows {
        // The GPUs' drivers are here.
        return variable("SystemRoot").map(|root| root.join("System32")).into_iter().collect();
    }
    let mut folders = program_search_path();
    let includes = glob::glob("/etc/ld.so.conf.d/*.conf").into_iter().flatten().flatten();
    for file in includes.chain([PathBuf::from("/etc/ld.so.conf")]) {
        let text = std::fs::read_to_string(file).unwrap_or_default();
        // Comments and `include` lines are not absolute paths, and drop out as such.
        folders.extend(text.lines().map(|line| PathBuf::from(line.trim())));
    }
    folders.extend(matching("/usr/lib/{multiarch}"));
    folders.extend(SYSTEM.iter().map(PathBuf::from));
    folders
}

/// The program's run path and the loader's built-in folders.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn program_search_path() -> Vec<PathBuf> {
    use std::ffi::{CStr, OsStr, c_char, c_uint};
    use std::os::unix::ffi::OsStrExt;

    /// `Dl_serinfo` of `<dlfcn.h>`. The entries run on past the struct.
    #[repr(C)]
    #[derive(Clone, Copy)]
    struct Info {
        size: usize,
        count: c_uint,
        entries: [Entry; 0],
    }
    #[repr(C)]
    #[derive(Clone, Copy)]
    struct Entry(*const c_char, c_uint);

    let program = libloading::os::unix::Library::this().into_raw();
    let mut info = Info { size: 0, count: 0, entries: [] };
    // SAFETY: the first query fills in the header, and the second gets a buffer of the size that
    // it names, starting with that header. The strings lie within the buffer.
    unsafe {
        if libc::dlinfo(program, libc::RTLD_DI_SERINFOSIZE, (&raw mut info).cast()) != 0 {
            return Vec::new();
        }
        let mut buffer = vec![info; info.size / size_of::<Info>() + 1];
        if libc::dlinfo(program, libc::RTLD_DI_SERINFO, buffer.as_mut_ptr().cast()) != 0 {
            return Vec::new();
        }
        let first = (&raw const (*buffer.as_ptr()).entries).cast::<Entry>();
        let name = |entry: &Entry| OsStr::from_bytes(CStr::from_ptr(entry.0).to_bytes()).into();
        std::slice::from_raw_parts(first, info.count as usize).iter().map(name).collect()
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn program_search_path() -> Vec<PathBuf> {
    Vec::new()
}
