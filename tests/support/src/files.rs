//! Finding the vendors' files, and making stand-ins for broken ones.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The first path that a pattern matches. A relative pattern starts in `MATHMUX_TEST_PREFIX`,
/// which is where `.ci/install` puts what is not a system package.
pub fn find(pattern: &str) -> Option<PathBuf> {
    let pattern = match pattern.starts_with('/') {
        true => pattern.to_owned(),
        false => format!(
            "{}/{pattern}",
            glob::Pattern::escape(&std::env::var("MATHMUX_TEST_PREFIX").ok()?)
        ),
    };
    glob::glob(&pattern).ok()?.flatten().next()
}

/// Whether a program runs. The tests that need one are written for Linux.
pub fn has_program(name: &str) -> bool {
    let mut command = Command::new(name);
    command.arg("--version").stdout(Stdio::null()).stderr(Stdio::null());
    cfg!(target_os = "linux") && command.status().is_ok_and(|status| status.success())
}

/// Compiles C into a shared library with this file name, linked to the libraries in `links`.
pub fn shared_library(folder: &Path, name: &str, source: &str, links: &[&Path]) -> PathBuf {
    let (file, library) = (folder.join(format!("{name}.c")), folder.join(name));
    std::fs::create_dir_all(folder)
        .and_then(|()| std::fs::write(&file, source))
        .expect("the folder is writable");
    let mut command = Command::new("cc");
    command.args([
        "-shared",
        "-fPIC",
        "-w",
        "-Wl,--no-as-needed",
        &format!("-Wl,-soname,{name}"),
        "-o",
    ]);
    let status = command.arg(&library).arg(file).args(links).status();
    assert!(status.expect("cc runs").success(), "{name} does not compile");
    library
}
