//! Wrong arguments go to the program's own handlers, and other failures end it.

use crate::Stop;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::fmt::Display;
use std::io::Write;

pub(crate) fn say(message: &dyn Display) {
    // With standard error closed, there is nobody left to tell.
    let _ = writeln!(std::io::stderr(), "mathmux: {message}");
}

/// BLAS has no way to return an error, and going on would pass wrong numbers off as results.
pub(crate) fn stop(message: &dyn Display) -> ! {
    say(message);
    std::process::exit(1)
}

/// The definition that the system's loader prefers, which is the program's if it has one.
fn preferred(name: &CStr, own: *const c_void) -> *mut c_void {
    // SAFETY: the name is a C string.
    #[cfg(unix)]
    let found = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    #[cfg(not(unix))]
    let (found, _) = (std::ptr::null_mut::<c_void>(), name);
    if found.is_null() { own.cast_mut() } else { found }
}

/// Reports for the routine with this name. A handler may `longjmp`, so nothing here needs dropping.
#[cold]
#[inline(never)]
pub(crate) fn report(name: &'static str, why: Stop) {
    let position = match why {
        Stop::Argument(position) => position,
        Stop::Judged { .. } => unreachable!("a routine that is run has its queue"),
        Stop::Failed(error) => stop(&format_args!("{name}: {error}")),
    };
    let mut text = [0_u8; 24];
    text[..name.len()].copy_from_slice(name.as_bytes());
    // SAFETY: these are the handlers' signatures in the reference BLAS, and the flag is an `int`.
    unsafe {
        if name.starts_with("cblas_") {
            // While the flag is set, a handler takes the position for that of a transposed call.
            *preferred(c"RowMajorStrg", (&raw const RowMajorStrg).cast()).cast::<c_int>() = 0;
            let handler: unsafe extern "C" fn(c_int, *const u8, *const c_char, ...) =
                std::mem::transmute(preferred(c"cblas_xerbla", cblas_xerbla as _));
            handler(position, text.as_ptr(), c"".as_ptr());
        } else {
            const LEN: usize = 6;
            text.make_ascii_uppercase();
            text[name.len() - "_".len()..=LEN].fill(b' ');
            call_xerbla(&text[..LEN], position);
        }
    }
}

fn call_xerbla(name: &[u8], position: c_int) {
    // SAFETY: this is the handler's signature, with the string's hidden length.
    unsafe {
        let handler: unsafe extern "C" fn(*const u8, *const c_int, usize) =
            std::mem::transmute(preferred(c"xerbla_", xerbla_ as _));
        handler(name.as_ptr(), &position, name.len());
    }
}

fn refuse(name: &[u8], position: c_int) -> ! {
    stop(&format_args!(
        "argument {position} of {} has an illegal value",
        String::from_utf8_lossy(name).trim()
    ))
}

#[unsafe(no_mangle)]
static mut RowMajorStrg: c_int = 0;
#[unsafe(no_mangle)]
static mut CBLAS_CallFromC: c_int = 0;

#[unsafe(no_mangle)]
unsafe extern "C" fn xerbla_(name: *const u8, position: *const c_int, len: usize) {
    /// C callers often leave the length out, and end the name with a zero.
    const LONGEST: usize = 32;
    // SAFETY: the name has that length or ends before it.
    unsafe {
        let letters =
            (0..len.min(LONGEST)).map(|at| *name.add(at)).take_while(|&letter| letter != 0);
        refuse(&letters.collect::<Vec<_>>(), *position)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn xerbla_array_(name: *const u8, len: *const c_int, position: *const c_int) {
    // SAFETY: the name has that length.
    unsafe { call_xerbla(std::slice::from_raw_parts(name, (*len).max(0) as usize), *position) }
}

/// A format and its values follow, which are not used.
#[unsafe(no_mangle)]
unsafe extern "C" fn cblas_xerbla(position: c_int, name: *const c_char) {
    // SAFETY: the name is a C string.
    refuse(unsafe { CStr::from_ptr(name) }.to_bytes(), position)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lsame_(first: *const u8, second: *const u8) -> c_int {
    // SAFETY: each is a letter.
    unsafe { (*first).eq_ignore_ascii_case(&*second).into() }
}
