//! hipRTC and modules. A code object is a length, and then a shared library for the host.

use crate::device::*;
use crate::hip::{architecture, entry_points, give};
use mathmux_support::cached;
use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::io;
use std::process::Command;
use std::sync::LazyLock;

const COMPILATION_FAILED: c_int = 6;
const OPTIONS: [&str; 6] =
    ["-std=c++17", "-O1", "-ffp-contract=off", "-fno-strict-aliasing", "-shared", "-fPIC"];

#[derive(Default)]
struct Program {
    source: String,
    log: Vec<u8>,
    code: Vec<u8>,
}

type Kernel = unsafe extern "C" fn(*const u128, *const [c_uint; 3]) -> usize;

unsafe fn string(text: *const c_char) -> String {
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

/// Builds a shared library with the host's compiler, or gives its complaint.
fn build(text: &str) -> io::Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let (source, library) = (folder.path().join("kernel.cpp"), folder.path().join("kernel.so"));
    std::fs::write(&source, text)?;
    let output = Command::new("c++").args(OPTIONS).arg(source).arg("-o").arg(&library).output()?;
    match output.status.success() {
        true => std::fs::read(library),
        false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr))),
    }
}

impl Program {
    fn compile(&mut self) -> Outcome {
        static VERSION: LazyLock<Option<Vec<u8>>> =
            LazyLock::new(|| Some(Command::new("c++").arg("--version").output().ok()?.stdout));
        let mut text = format!("{}{}", include_str!("shim.h"), self.source);
        if std::env::var_os("MATHMUX_SIM_WRONG_KERNELS").is_some() {
            text = text
                .replace("+ threadIdx.axis", "+ threadIdx.axis + 1")
                .replace("*far = *near", "");
        }
        match cached("kernels", (&*VERSION, OPTIONS, &text), || build(&text)) {
            Ok(library) => {
                self.code = [&library.len().to_ne_bytes()[..], &library].concat();
                Ok(())
            }
            Err(complaint) => {
                self.log = format!("{complaint}\0").into_bytes();
                Err(COMPILATION_FAILED)
            }
        }
    }
}

unsafe fn give_bytes(out: *mut u8, bytes: &[u8]) -> Outcome {
    unsafe { out.copy_from(bytes.as_ptr(), bytes.len()) };
    Ok(())
}

entry_points! {
    fn hiprtcVersion(major: *mut c_int, minor: *mut c_int) { give(major, 9).and(give(minor, 0)) }
    fn hiprtcCreateProgram(out: *mut *mut Program, source: *const c_char, _name: usize, headers: c_int, _texts: usize, _names: usize) {
        rule(headers == 0, 3, "headers, which the simulator does not take")?;
        give(out, Box::into_raw(Box::new(Program { source: string(source), ..Program::default() })))
    }
    fn hiprtcDestroyProgram(program: *mut *mut Program) {
        drop(Box::from_raw(*program));
        Ok(())
    }
    fn hiprtcCompileProgram(program: *mut Program, count: c_int, options: *const *const c_char) {
        let options: Vec<String> = (0..count as usize).map(|i| string(*options.add(i))).collect();
        rule(options.contains(&format!("--gpu-architecture={}", architecture())), 5, "another architecture")?;
        machine().compilations += 1;
        (*program).compile()
    }
    fn hiprtcGetProgramLogSize(program: &Program, out: *mut usize) { give(out, program.log.len()) }
    fn hiprtcGetProgramLog(program: &Program, out: *mut u8) { give_bytes(out, &program.log) }
    fn hiprtcGetCodeSize(program: &Program, out: *mut usize) { give(out, program.code.len()) }
    fn hiprtcGetCode(program: &Program, out: *mut u8) { give_bytes(out, &program.code) }

    fn hipModuleLoadData(out: *mut *mut c_void, image: *const u8) {
        let code = std::slice::from_raw_parts(image.add(size_of::<usize>()), image.cast::<usize>().read_unaligned());
        let file = tempfile::NamedTempFile::new().map_err(|_| OUT_OF_MEMORY)?;
        std::fs::write(&file, code).map_err(|_| OUT_OF_MEMORY)?;
        let path = CString::new(file.path().as_os_str().as_encoded_bytes()).map_err(|_| INVALID_VALUE)?;
        let module = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
        rule(!module.is_null(), 200, "a damaged code object").and(give(out, module))
    }
    // A launch that is still pending would run code that is gone.
    fn hipModuleUnload(module: *mut c_void) {
        machine().unloads += 1;
        rule(libc::dlclose(module) == 0, INVALID_VALUE, "unloading what is not a module")
    }
    fn hipModuleGetFunction(out: *mut *mut c_void, module: *mut c_void, name: *const c_char) {
        let function = libc::dlsym(module, name);
        rule(!function.is_null(), 500, "no such kernel").and(give(out, function))
    }
    fn hipModuleLaunchKernel(
        kernel: Kernel, gx: c_uint, gy: c_uint, gz: c_uint, bx: c_uint, by: c_uint, bz: c_uint,
        shared: c_uint, stream: usize, parameters: *const *const u8, extra: usize
    ) {
        let fits = (1..=256).contains(&(bx * by * bz)) && bz <= 64 && gx * gy * gz > 0 && gy.max(gz) < 1 << 16;
        rule(fits && shared <= 48 << 10 && extra == 0, INVALID_VALUE, "a launch out of bounds")?;
        let size = kernel(std::ptr::null(), std::ptr::null());
        let mut arguments = vec![0_u128; size.div_ceil(16)];
        arguments.as_mut_ptr().cast::<u8>().copy_from(*parameters, size);
        let m = &mut machine();
        // Whatever word of the arguments points into a block is taken for a pointer.
        for word in std::slice::from_raw_parts_mut(arguments.as_mut_ptr().cast::<usize>(), size / 8) {
            *word = m.resolve(*word, 0).unwrap_or(*word);
        }
        m.defer(stream, move || {
            kernel(arguments.as_ptr(), [[gx, gy, gz], [bx, by, bz], [shared; 3]].as_ptr());
        })
    }
}
