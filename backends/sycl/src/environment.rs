//! Naming a driver to OpenCL's loader, which takes one that is not registered only from the environment.

use std::path::Path;

/// Runs `body` while the environment names this driver, unless the user names others.
#[cfg(target_os = "linux")]
pub fn with_opencl_driver<R>(driver: Option<&Path>, body: impl FnOnce() -> R) -> R {
    use std::ffi::CString;
    use std::os::unix::ffi::OsStrExt;
    const VARIABLE: &str = "OCL_ICD_FILENAMES";

    let setting = driver.filter(|_| std::env::var_os(VARIABLE).is_none()).and_then(|driver| {
        CString::new([VARIABLE.as_bytes(), b"=", driver.as_os_str().as_bytes()].concat()).ok()
    });
    let Some(setting) = setting.map(CString::into_raw) else { return body() };
    replace_list(|settings| settings.push(setting));
    let result = body();
    replace_list(|settings| settings.retain(|&other| other != setting));
    result
}

/// No other system gets as far as this.
#[cfg(not(target_os = "linux"))]
pub fn with_opencl_driver<R>(_: Option<&Path>, body: impl FnOnce() -> R) -> R {
    body()
}

/// Makes a changed copy of the list of settings the process's environment. `setenv` could free the list
/// while another thread reads it, so here neither the old list nor the new is ever freed.
#[cfg(target_os = "linux")]
fn replace_list(change: impl FnOnce(&mut Vec<*mut std::ffi::c_char>)) {
    use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};
    unsafe extern "C" {
        static environ: AtomicPtr<*mut std::ffi::c_char>;
    }
    // SAFETY: `environ` is null or a list that ends with a null. Only `set_var` and its like change it,
    // whose callers promise that no other thread uses the environment.
    unsafe {
        let (old, mut new) = (environ.load(SeqCst), Vec::new());
        if !old.is_null() {
            new.extend((0..).map(|at| *old.add(at)).take_while(|setting| !setting.is_null()));
        }
        change(&mut new);
        new.push(std::ptr::null_mut());
        environ.store(new.leak().as_mut_ptr(), SeqCst);
    }
}
