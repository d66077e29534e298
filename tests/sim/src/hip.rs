//! The HIP runtime.

use crate::device::*;
use crate::release;
use std::ffi::{c_char, c_int, c_uint};

/// Exports functions that return a status. Their bodies return an [`Outcome`].
macro_rules! entry_points {
    ($(fn $name:ident($($parameter:ident: $Type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe, clippy::redundant_closure_call)]
        unsafe extern "C" fn $name($($parameter: $Type),*) -> std::ffi::c_int {
            let outcome = (|| -> $crate::device::Outcome { unsafe { $body } })();
            $crate::hip::noted(stringify!($name), outcome.err().unwrap_or(0))
        }
    )*};
}
pub(crate) use entry_points;

/// A function's status, which becomes the thread's last error if the function is the runtime's.
pub fn noted(function: &str, status: c_int) -> c_int {
    let is_runtime = function.starts_with("hip") && !function.starts_with("hiprtc");
    let has_failed = status != 0 && status != NOT_READY;
    if is_runtime && (has_failed || LAST_ERROR.get() != 0 && !release::keeps_last_error()) {
        LAST_ERROR.set(status);
    }
    status
}

#[unsafe(no_mangle)]
extern "C" fn hipGetLastError() -> c_int {
    LAST_ERROR.take()
}

/// A library's object, which counts as alive until it is destroyed.
pub fn boxed<T>(value: T) -> *mut T {
    machine().library_objects += 1;
    Box::into_raw(Box::new(value))
}

pub unsafe fn destroy<T>(object: *mut T) -> Outcome {
    machine().library_objects -= 1;
    drop(unsafe { Box::from_raw(object) });
    Ok(())
}

/// Writes a result through a pointer.
pub unsafe fn give<T>(out: *mut T, value: T) -> Outcome {
    rule(!out.is_null(), INVALID_VALUE, "a null pointer for a result")?;
    unsafe { out.write(value) };
    Ok(())
}

/// Writes a C string into a buffer of `len` bytes.
pub unsafe fn give_text(out: *mut c_char, len: usize, text: &str) -> Outcome {
    rule(text.len() < len, INVALID_VALUE, "a buffer that is too short")?;
    unsafe { out.copy_from(format!("{text}\0").as_ptr().cast(), text.len() + 1) };
    Ok(())
}

pub fn architecture() -> String {
    std::env::var("MATHMUX_SIM_ARCH").unwrap_or("gfx90a:sramecc+:xnack-".into())
}

fn check_device(device: c_int) -> Outcome {
    rule((0..DEVICES).contains(&device), 101, "not a device")
}

fn copy(
    target: (usize, usize),
    source: (usize, usize),
    width: usize,
    height: usize,
    kind: c_int,
    stream: usize,
) -> Outcome {
    rule(
        (1..=3).contains(&kind) && width > 0 && height > 0,
        INVALID_VALUE,
        "an empty copy, or of no kind",
    )?;
    let m = &mut machine();
    let mut locate = |(address, pitch): (usize, usize), on_device: bool| {
        rule(
            width <= pitch && pitch <= i32::MAX as usize || height == 1,
            12,
            "a pitch out of range",
        )?;
        let real = match on_device {
            true => m.resolve(address, (height - 1) * pitch + width),
            false => Some(address).filter(|&address| !Machine::is_device_address(address)),
        };
        rule(real.is_some(), INVALID_VALUE, "a copy out of bounds, or in the wrong memory")?;
        Outcome::Ok((real.unwrap_or(0), pitch))
    };
    let ((to, to_pitch), (from, from_pitch)) =
        (locate(target, kind != 2)?, locate(source, kind != 1)?);
    m.defer(stream, move || {
        for row in 0..height {
            unsafe {
                ((to + row * to_pitch) as *mut u8)
                    .copy_from_nonoverlapping((from + row * from_pitch) as _, width)
            }
        }
    })
}

fn recorded(m: &Machine, event: usize) -> Outcome<Mark> {
    let mark = m.events.get(&event).copied().flatten();
    rule(mark.is_some(), INVALID_HANDLE, "an event that was not recorded")?;
    Ok(mark.unwrap_or_default())
}

entry_points! {
    fn hipInit(flags: c_uint) { rule(flags == 0, INVALID_VALUE, "flags for hipInit") }
    fn hipRuntimeGetVersion(out: *mut c_int) {
        let [major, minor] = release::current().0;
        give(out, (major * 10_000_000 + minor * 100_000) as c_int)
    }
    fn hipGetDeviceCount(out: *mut c_int) { give(out, DEVICES) }
    fn hipDeviceGet(out: *mut c_int, index: c_int) { check_device(index).and(give(out, index)) }
    fn hipGetDevice(out: *mut c_int) { give(out, CURRENT.get()) }
    fn hipSetDevice(device: c_int) { check_device(device).map(|()| CURRENT.set(device)) }
    fn hipDeviceTotalMem(out: *mut usize, device: c_int) { check_device(device).and(give(out, MEMORY)) }
    fn hipDeviceGetName(out: *mut c_char, len: c_int, device: c_int) {
        check_device(device).and(give_text(out, len as usize, "Simulated AMD GPU"))
    }
    fn hipGetDeviceProperties(out: *mut c_char, device: c_int) {
        check_device(device)?;
        out.write_bytes(1, 792);
        give_text(out, 256, "Simulated gfx000").and(give_text(out.add(396), 256, &architecture()))
    }

    fn hipMalloc(out: *mut usize, bytes: usize) { give(out, machine().allocate(bytes)?) }
    fn hipHostMalloc(out: *mut *mut u8, bytes: usize, flags: c_uint) {
        rule(flags == 0, INVALID_VALUE, "flags for pinned memory")?;
        give(out, vec![0xff; bytes].leak().as_mut_ptr())
    }
    fn hipFree(address: usize) { machine().free(address) }
    fn hipMemsetD8Async(address: usize, value: u8, bytes: usize, stream: usize) {
        let m = &mut machine();
        let real = m.resolve(address, bytes);
        rule(real.is_some(), INVALID_VALUE, "a memset out of bounds")?;
        m.defer(stream, move || (real.unwrap_or(0) as *mut u8).write_bytes(value, bytes))
    }
    fn hipMemcpyHtoDAsync(to: usize, from: usize, bytes: usize, stream: usize) { copy((to, 0), (from, 0), bytes, 1, 1, stream) }
    fn hipMemcpyDtoHAsync(to: usize, from: usize, bytes: usize, stream: usize) { copy((to, 0), (from, 0), bytes, 1, 2, stream) }
    fn hipMemcpyDtoDAsync(to: usize, from: usize, bytes: usize, stream: usize) { copy((to, 0), (from, 0), bytes, 1, 3, stream) }
    fn hipMemcpy2DAsync(to: usize, to_pitch: usize, from: usize, from_pitch: usize, width: usize, height: usize, kind: c_int, stream: usize) {
        copy((to, to_pitch), (from, from_pitch), width, height, kind, stream)
    }

    fn hipStreamCreateWithFlags(out: *mut usize, flags: c_uint) {
        rule(flags <= 1, INVALID_VALUE, "flags for a stream")?;
        give(out, machine().create_stream())
    }
    fn hipStreamDestroy(stream: usize) { machine().destroy_stream(stream) }
    fn hipStreamSynchronize(stream: usize) { machine().sync(stream) }
    fn hipDeviceSynchronize() { machine().sync_all() }
    fn hipStreamWaitEvent(stream: usize, event: usize, flags: c_uint) {
        rule(flags == 0, INVALID_VALUE, "flags for a wait")?;
        let m = &mut machine();
        let mark = recorded(m, event)?;
        m.defer_wait(stream, mark)
    }

    fn hipEventCreateWithFlags(out: *mut usize, flags: c_uint) {
        rule(flags < 8, INVALID_VALUE, "flags for an event")?;
        let m = &mut machine();
        let id = m.new_id();
        m.events.insert(id, None);
        give(out, id)
    }
    fn hipEventDestroy(event: usize) { rule(machine().events.remove(&event).is_some(), INVALID_HANDLE, "not an event") }
    fn hipEventRecord(event: usize, stream: usize) {
        let m = &mut machine();
        m.check_alive()?;
        let mark = m.mark(stream)?;
        rule(m.events.insert(event, Some(mark)).is_some(), INVALID_HANDLE, "not an event")
    }
    fn hipEventSynchronize(event: usize) {
        let m = &mut machine();
        let mark = recorded(m, event)?;
        m.run_to(mark)
    }
    fn hipEventQuery(event: usize) {
        let m = machine();
        m.check_alive()?;
        if m.is_passed(recorded(&m, event)?) { Ok(()) } else { Err(NOT_READY) }
    }
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorString(status: c_int) -> *const c_char {
    match status {
        INVALID_VALUE => c"invalid argument".as_ptr(),
        LAUNCH_FAILURE => c"unspecified launch failure".as_ptr(),
        _ => c"unknown error".as_ptr(),
    }
}
