//! What can go wrong around SYCL, on Intel's OpenCL runtime for CPUs.

#[path = "../common/mod.rs"]
mod common;
#[cfg(target_os = "linux")]
mod device;
#[cfg(target_os = "linux")]
mod installation;
mod support;

fn main() {
    let mut tests = Vec::new();
    #[cfg(target_os = "linux")]
    tests.extend(device::tests().into_iter().chain(installation::tests()));
    mathmux_support::main(tests, support::helpers())
}
