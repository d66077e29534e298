//! NVRTC or hipRTC.

use crate::Vendor;
use crate::status::Status;
use crate::vendor::Handle;
use mathmux_loader::{Renamed, Symbols, functions, text};
use std::ffi::{CString, c_char, c_int};
use std::ptr::{null, null_mut};

/// How one vendor's compiler is called.
pub(crate) struct Toolchain {
    /// Its name for each function of the shared table.
    pub symbol: fn(&str) -> String,
    /// The options for exact IEEE arithmetic, on which the random streams rest.
    pub options: &'static [&'static str],
    /// Its way to code that the driver finishes, if it has one.
    pub portable: fn(&dyn Symbols) -> Option<Portable>,
}

/// Writes a size or some bytes of a compiled program.
type Get<T> = unsafe extern "C" fn(Handle, *mut T) -> Status;

/// Gives the target to compile for instead, if the compiler has no machine code for an architecture.
type Substitute = Box<dyn Fn(&str) -> Option<String> + Send + Sync>;

/// How a compiler makes code for a GPU that is newer than itself.
#[cfg_attr(not(feature = "cuda"), allow(dead_code))]
pub(crate) struct Portable {
    pub target: Substitute,
    pub code_size: Get<usize>,
    pub code: Get<c_char>,
}

functions! {
    struct Functions {
        Version(*mut c_int, *mut c_int) -> Status;
        CreateProgram(
            *mut Handle, *const c_char, *const c_char, c_int, *const *const c_char, *const *const c_char
        ) -> Status;
        DestroyProgram(*mut Handle) -> Status;
        CompileProgram(Handle, c_int, *const *const c_char) -> Status;
        GetProgramLogSize(Handle, *mut usize) -> Status;
        GetProgramLog(Handle, *mut c_char) -> Status;
        GetCodeSize(Handle, *mut usize) -> Status;
        GetCode(Handle, *mut c_char) -> Status;
    }
}

/// A vendor's run-time compiler.
pub struct Compiler {
    api: Functions,
    toolchain: &'static Toolchain,
    portable: Option<Portable>,
}

impl Compiler {
    /// Looks up the compiler's functions.
    pub fn load(vendor: &'static Vendor, symbols: &dyn Symbols) -> Result<Compiler, String> {
        let toolchain = &vendor.toolchain;
        let api = Functions::load(&Renamed(symbols, toolchain.symbol))?;
        Ok(Compiler { api, toolchain, portable: (toolchain.portable)(symbols) })
    }

    pub(crate) fn version(&self) -> Option<String> {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: the call only writes the two integers.
        (unsafe { (self.api.Version)(&mut major, &mut minor) } == 0)
            .then(|| format!("{major}.{minor}"))
    }

    /// The command line for an architecture.
    pub fn options(&self, architecture: &str) -> Vec<String> {
        let shared = [format!("--gpu-architecture={architecture}"), "-std=c++17".to_owned()];
        shared.into_iter().chain(self.toolchain.options.iter().map(|&o| o.to_owned())).collect()
    }

    /// Code that a GPU of this architecture loads, or the compiler's complaint.
    pub fn compile(&self, source: &str, architecture: &str) -> Result<Vec<u8>, String> {
        let api = &self.api;
        let c_string = |text: &str| CString::new(text).map_err(|error| error.to_string());
        let source = c_string(source)?;
        let portable = self.portable.as_ref().and_then(|portable| {
            Some(((portable.target)(architecture)?, portable.code_size, portable.code))
        });
        let (target, code_size, code) =
            portable.unwrap_or_else(|| (architecture.to_owned(), api.GetCodeSize, api.GetCode));
        let options = self.options(&target);
        let options = options.iter().map(|o| c_string(o)).collect::<Result<Vec<_>, _>>()?;
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let mut program = null_mut();
        // SAFETY: the strings outlive the program, which is used only between its making and its
        // end. Each buffer has the size that the compiler names, and the log one zero more.
        unsafe {
            let name = c"mathmux.cu".as_ptr();
            let status =
                (api.CreateProgram)(&mut program, source.as_ptr(), name, 0, null(), null());
            if status != 0 {
                return Err(format!("the compiler does not start: status {status}"));
            }
            let fetch = |size_of: Get<usize>, get: Get<c_char>, spare: usize| {
                let mut size = 0;
                let mut bytes =
                    (size_of(program, &mut size) == 0).then(|| vec![0_u8; size + spare])?;
                (size > 0 && get(program, bytes.as_mut_ptr().cast()) == 0).then_some(bytes)
            };
            let status = (api.CompileProgram)(program, options.len() as c_int, options.as_ptr());
            let code = (status == 0).then(|| fetch(code_size, code, 0)).flatten();
            let outcome = code.ok_or_else(|| {
                let log = fetch(api.GetProgramLogSize, api.GetProgramLog, 1);
                let log = log.and_then(|log| text(log.as_ptr().cast())).unwrap_or_default();
                format!("compiling for {target} gave status {status}: {log}")
            });
            (api.DestroyProgram)(&mut program);
            outcome
        }
    }
}
