//! Listing a vendor's devices, and opening one as a backend.

use crate::discover::Discovery;
use crate::{Stream, Vendor};
use mathmux_api::device::{Device, Rejection};
use mathmux_api::{Backend, Table};
use std::sync::{Arc, LazyLock};

/// The kernels that outrun the vendors' routines.
static SHORTCUTS: LazyLock<Table<Stream>> = LazyLock::new(|| {
    let mut table = Table::default();
    mathmux_kernels::small::register(&mut table);
    mathmux_kernels::sparse::register(&mut table);
    table
});

impl Vendor {
    /// The vendor's usable devices. No context is made, so this takes no device memory.
    pub fn describe(&'static self, rejected: &mut Vec<Rejection>) -> Vec<Device> {
        let mut discovery = Discovery::new(self, rejected);
        let gpus = (0..discovery.count()).filter_map(|index| discovery.gpu(index));
        gpus.map(|gpu| gpu.device.clone()).collect()
    }

    /// A new stream on the device with this index, or else on the first usable one. With `tf32`, its
    /// `f32` products may use that format.
    pub fn open(
        &'static self,
        index: Option<usize>,
        tf32: bool,
        rejected: &mut Vec<Rejection>,
    ) -> Option<Backend> {
        let mut discovery = Discovery::new(self, rejected);
        let indices = match index {
            Some(index) => index..=index,
            None => 0..=discovery.count().checked_sub(1)?,
        };
        for index in indices {
            let Some(gpu) = discovery.gpu(index) else { continue };
            match Stream::new(gpu, tf32).map(Arc::new) {
                Ok(stream) => {
                    return Some(Backend {
                        device: gpu.device.clone(),
                        providers: vec![gpu.table.provider(stream.clone())],
                        shortcuts: Some(SHORTCUTS.provider(stream.clone())),
                        batch_loops: None,
                        threads: Vec::new(),
                        accelerator: Some(stream),
                    });
                }
                Err(error) => {
                    let reason = format!("device {index} does not start: {error}");
                    discovery.reject(None, reason, "check that it is free and has memory left");
                }
            }
        }
        None
    }
}
