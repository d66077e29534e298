//! Laying the simulator out as a ROCm installation, and steering it from a test.

use std::ffi::OsString;
use std::ffi::{CStr, CString, c_char};
use std::path::{Path, PathBuf};

fn runtime_in(folder: &Path) -> PathBuf {
    let is_runtime = |path: &PathBuf| path.to_string_lossy().contains("libamdhip64");
    let mut entries =
        folder.read_dir().expect("it is a folder").flatten().map(|entry| entry.path());
    entries.find(is_runtime).expect("the simulator is installed there")
}

/// Installs the simulator in a folder, under the file names of ROCm 5, 6 or 7.
/// Returns the environment in which it is the only GPU.
pub fn install(folder: &Path, release: u32) -> Vec<(&'static str, OsString)> {
    let built =
        std::env::current_exe().expect("tests have a path").with_file_name("libmathmux_sim.so");
    let runtime = folder.join(format!("libamdhip64.so.{release}"));
    let kernels = folder.join("rocblas/library");
    let blas = if release == 5 { 0 } else { release - 2 };
    let attempt = || {
        std::fs::copy(built, &runtime)?;
        #[cfg(unix)]
        for name in [
            format!("librocblas.so.{blas}"),
            "librocsolver.so.0".into(),
            "librocrand.so.1".into(),
            "librocfft.so.0".into(),
            "librocsparse.so.1".into(),
            format!("libhiprtc.so.{release}"),
        ] {
            std::os::unix::fs::symlink(&runtime, folder.join(name))?;
        }
        std::fs::create_dir_all(&kernels)?;
        std::fs::write(kernels.join("TensileLibrary_lazy_gfx90a.dat"), "")
    };
    attempt().expect("the simulator is built and the folder is writable");
    let simulated = match release {
        5 => "5.5",
        6 => "6.4",
        _ => "7.2",
    };
    vec![
        ("MATHMUX_SIM_ROCM", simulated.into()),
        ("MATHMUX_ROCM_PATH", folder.into()),
        ("MATHMUX_CUDA_PATH", folder.into()),
        ("MATHMUX_CACHE_DIR", folder.join("cache").into()),
    ]
}

/// Makes the installed simulator lack every symbol that starts with `prefix`.
pub fn hide_symbols(folder: &Path, prefix: &str) {
    let file = runtime_in(folder);
    let mut bytes = std::fs::read(&file).expect("it is readable");
    let needle = format!("\0{prefix}");
    for at in 0..bytes.len() {
        if bytes[at] == 0 && bytes[at..].starts_with(needle.as_bytes()) {
            bytes[at + 1] = b'~';
        }
    }
    std::fs::write(file, bytes).expect("it is writable");
}

/// The loaded simulator's faults and counters.
pub struct Control(unsafe extern "C" fn(*const c_char, i64) -> i64);

impl Control {
    /// Reaches the simulator that is installed in a folder.
    pub fn open(folder: &Path) -> Control {
        let file =
            CString::new(runtime_in(folder).as_os_str().as_encoded_bytes()).expect("it has no NUL");
        unsafe {
            let function =
                libc::dlsym(libc::dlopen(file.as_ptr(), libc::RTLD_NOW), c"sim_control".as_ptr());
            assert!(!function.is_null(), "the simulator loads");
            Control(std::mem::transmute::<
                *mut libc::c_void,
                unsafe extern "C" fn(*const c_char, i64) -> i64,
            >(function))
        }
    }

    fn call(&self, name: &CStr, value: i64) -> i64 {
        unsafe { self.0(name.as_ptr(), value) }
    }

    /// Lets this many more allocations succeed, and no others. `None` lifts the limit.
    pub fn allow_allocations(&self, count: Option<u32>) {
        self.call(c"allow_allocations", count.map_or(-1, i64::from));
    }

    /// Loses the device when this many more pieces of work have run.
    pub fn lose_device_after(&self, pieces: u32) {
        self.call(c"lose_device_after", pieces.into());
    }

    /// Makes the next BLAS routine return this status. It still runs if that means success.
    pub fn next_blas_status(&self, status: i32) {
        self.call(c"next_blas_status", status.into());
    }

    /// Lets this many allocations fail, and then others succeed again.
    pub fn fail_allocations(&self, count: u32) {
        self.call(c"fail_allocations", count.into());
    }

    /// The blocks, streams, events and handles that are alive.
    pub fn live_objects(&self) -> i64 {
        self.call(c"live_objects", 0)
    }

    /// The allocations that have succeeded.
    pub fn allocations(&self) -> i64 {
        self.call(c"allocations", 0)
    }

    /// The pieces of work that nobody has waited for yet.
    pub fn pending(&self) -> i64 {
        self.call(c"pending", 0)
    }

    /// The kernels that have been compiled.
    pub fn compilations(&self) -> i64 {
        self.call(c"compilations", 0)
    }

    /// The modules that have been unloaded.
    pub fn unloads(&self) -> i64 {
        self.call(c"unloads", 0)
    }
}
