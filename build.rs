//! Emits the link line of the feature `linked`. No other build needs anything from the machine.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_LINKED").is_none() {
        return;
    }
    println!("cargo::rerun-if-env-changed=MATHMUX_LINK");
    println!("cargo::rerun-if-env-changed=MATHMUX_LINKED_PATH");
    let folders = env::var_os("MATHMUX_LINKED_PATH").unwrap_or_default();
    for folder in env::split_paths(&folders).filter(|folder| !folder.as_os_str().is_empty()) {
        println!("cargo::rustc-link-search=native={}", folder.display());
    }
    let libraries = env::var_os("MATHMUX_LINK").unwrap_or("openblas,lapacke".into());
    for library in libraries.to_string_lossy().split([',', ' ']).filter(|name| !name.is_empty()) {
        // An archive goes to the final link. Bundling it would put it before the crate that uses it.
        println!("cargo::rustc-link-lib={}", library.replace("static=", "static:-bundle="));
    }
}
