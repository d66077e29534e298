//! What cuSPARSE and rocSPARSE share: a handle for each stream, and descriptors that are freed after its work.

use crate::Stream;
use crate::status::{Codes, Status};
use crate::vendor::Handle;
use mathmux_api::{Accelerator, Result};
use std::ptr::null_mut;
use std::sync::Arc;

type Destroy = unsafe extern "C" fn(Handle) -> Status;

/// One of a library's objects. It is dropped with the device current.
struct Object(usize, Destroy);

impl Object {
    /// # Safety
    /// `create` makes an object that `destroy` frees.
    unsafe fn new(
        codes: &Codes,
        destroy: Destroy,
        create: impl FnOnce(*mut Handle) -> Status,
    ) -> Result<Object> {
        let mut handle = null_mut();
        codes.check(create(&mut handle)).map(|()| Object(handle as usize, destroy))
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        // SAFETY: this is its last use.
        unsafe { self.1(self.0 as Handle) };
    }
}

/// The stream's handle of the sparse library, which lives as long as the stream.
///
/// # Safety
/// The functions are that library's.
pub(crate) unsafe fn library_handle(
    stream: &Stream,
    codes: &Codes,
    create: unsafe extern "C" fn(*mut Handle) -> Status,
    set_stream: unsafe extern "C" fn(Handle, Handle) -> Status,
    destroy: Destroy,
) -> Result<Handle> {
    stream.with_handles(|handles| {
        if let Some(Object(handle, _)) =
            handles.sparse.as_ref().and_then(|handle| handle.downcast_ref())
        {
            return Ok(*handle as Handle);
        }
        // SAFETY: the functions belong together, and the stream outlives its handles.
        let object = unsafe { Object::new(codes, destroy, |out| create(out))? };
        let handle = object.0 as Handle;
        // SAFETY: as above.
        codes.check(unsafe { set_stream(handle, stream.raw_stream()) })?;
        handles.sparse = Some(Box::new(object));
        Ok(handle)
    })
}

/// The objects of one plan. It may not be dropped while the queue's lock is held.
pub(crate) struct Objects {
    stream: Arc<Stream>,
    all: Vec<Object>,
}

impl Objects {
    pub fn new(stream: Arc<Stream>) -> Objects {
        Objects { stream, all: Vec::new() }
    }

    /// Makes the next object.
    ///
    /// # Safety
    /// `create` makes an object that `destroy` frees.
    pub unsafe fn create(
        &mut self,
        codes: &Codes,
        destroy: Destroy,
        create: impl FnOnce(*mut Handle) -> Status,
    ) -> Result<Handle> {
        // SAFETY: this function demands the same.
        self.all.push(unsafe { Object::new(codes, destroy, create)? });
        Ok(self.get(self.all.len() - 1))
    }

    /// An object, by the order in which they were made.
    pub fn get(&self, index: usize) -> Handle {
        self.all[index].0 as Handle
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        let _ = self.stream.sync();
        let _ = self.stream.with_handles(|_| {
            self.all.drain(..).rev().for_each(drop);
            Ok(())
        });
        // Any that are left belong to a device that cannot be entered, as after a `fork`.
        self.all.drain(..).for_each(std::mem::forget);
    }
}
