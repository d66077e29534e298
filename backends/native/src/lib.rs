//! mathmux's own CPU code. Not a public interface.
//!
//! Copies, vector routines and random numbers are always here, because every other backend
//! leans on them. The `faer` feature adds level 3 and LAPACK, which makes this a whole backend.

mod arch;
mod banded;
mod batch_loops;
mod combine;
mod each;
mod elementwise;
#[cfg(feature = "fft")]
mod fft;
#[cfg(feature = "faer")]
mod lapack;
mod level1;
mod level2;
#[cfg(feature = "faer")]
mod level3;
mod memory;
mod pool;
mod random;
mod rotations;
mod scaling;
#[cfg(feature = "faer")]
mod small;
#[cfg(feature = "sparse")]
mod sparse;
mod storage;
mod survey;
#[cfg(feature = "faer")]
mod triangles;

use mathmux_api::device::{self, DeviceKind};
use mathmux_api::{Backend, RawCall, Result, Route, Table};
use pool::Pool;
use std::sync::{Arc, LazyLock};

pub use arch::{Arch, is_intel_cpu};
pub use pool::keep_work_on_this_thread;
pub use random::{Source, fill_with};

static TABLE: LazyLock<Table<Pool>> = LazyLock::new(|| {
    let mut kernels = Kernels(Table::default());
    memory::register(&mut kernels);
    combine::register(&mut kernels);
    elementwise::register(&mut kernels);
    survey::register(&mut kernels);
    scaling::register(&mut kernels);
    banded::register(&mut kernels);
    level1::register(&mut kernels);
    rotations::register(&mut kernels);
    level2::register(&mut kernels);
    #[cfg(feature = "faer")]
    {
        level3::register(&mut kernels);
        triangles::register(&mut kernels);
        lapack::register(&mut kernels);
    }
    random::register(&mut kernels);
    #[cfg(feature = "fft")]
    fft::register(&mut kernels.0);
    #[cfg(feature = "sparse")]
    sparse::register(&mut kernels.0);
    kernels.0
});

/// Opens the backend. No thread is started until a call is large enough to need one.
pub fn open() -> Backend {
    let pool = Arc::new(Pool::default());
    #[cfg(feature = "faer")]
    let shortcuts = {
        static SMALL: LazyLock<Option<Table<Pool>>> =
            LazyLock::new(|| small::Vectors::widest().map(small::table));
        SMALL.as_ref().map(|table| table.provider(pool.clone()))
    };
    #[cfg(not(feature = "faer"))]
    let shortcuts = None;
    let name = concat!("pure Rust, mathmux ", env!("CARGO_PKG_VERSION"));
    Backend {
        device: device::new("native", DeviceKind::Cpu, name),
        providers: vec![TABLE.provider(pool.clone())],
        shortcuts,
        batch_loops: Some(batch_loops::TABLE.provider(pool.clone())),
        threads: vec![pool],
        accelerator: None,
    }
}

/// The table, while the modules add their kernels to it.
///
/// Each kernel is `unsafe` for the one reason that it trusts its call to be as
/// [`BoundEntry::run`](mathmux_api::BoundEntry::run) demands.
struct Kernels(Table<Pool>);

impl Kernels {
    /// Adds a kernel that cannot fail.
    fn add<C: RawCall>(&mut self, kernel: unsafe fn(&Pool, &C)) {
        self.0.add(Route::Kernel, move |pool, call| {
            // SAFETY: an entry is only run with a valid call.
            unsafe { kernel(pool, call) };
            Ok(())
        });
    }

    /// Adds a kernel that needs a workspace, and so may run out of memory.
    fn try_add<C: RawCall>(&mut self, kernel: unsafe fn(&Pool, &C) -> Result<()>) {
        // SAFETY: an entry is only run with a valid call.
        self.0.add(Route::Kernel, move |pool, call| unsafe { kernel(pool, call) });
    }
}
