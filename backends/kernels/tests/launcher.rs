//! What the kernels make of a launcher that fails, with host memory for its device. Launchers that
//! work are in the test matrix.

use mathmux_api::calls::raw::{OneNorms, Scale};
use mathmux_api::fft::Convolver;
use mathmux_api::sparse::{Pattern, SparseOperator};
use mathmux_api::{
    Accelerator, BoundEntry, ElementType, ErrorKind, Fence, Key, RawCall, Result, Routine,
};
use mathmux_api::{Providers, Size, Table, Transfer, error};
use mathmux_kernels::{KernelHandle, Launch, Launcher, ModuleHandle, Modules, Source};
use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::collections::BTreeSet;
use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex};

/// A device whose kernels do nothing.
#[derive(Default)]
struct Idle {
    modules: Modules,
    /// How each compilation fails, if it does.
    failure: Option<ErrorKind>,
    /// The family of each source that it was given.
    compiled: Mutex<Vec<&'static str>>,
    allocated_bytes: AtomicUsize,
}

static TABLE: LazyLock<Table<Idle>> = LazyLock::new(|| {
    let mut table = Table::default();
    mathmux_kernels::register(&mut table);
    mathmux_kernels::small::register(&mut table);
    table
});

impl Idle {
    fn failing(kind: ErrorKind) -> Idle {
        Idle { failure: Some(kind), ..Idle::default() }
    }

    fn serves(&self, key: Key) -> bool {
        TABLE.find(self, key, Size::of_one(3)).is_some()
    }

    fn compiled(&self) -> Vec<&'static str> {
        self.compiled.lock().unwrap().clone()
    }
}

fn layout(bytes: usize) -> Layout {
    Layout::from_size_align(bytes.max(1), 16).unwrap()
}

// SAFETY: blocks come from the global allocator, and all work is done before it returns.
unsafe impl Accelerator for Idle {
    fn allocate(&self, bytes: usize) -> Result<*mut u8> {
        self.allocated_bytes.fetch_add(bytes, Relaxed);
        // SAFETY: the layout is not empty.
        Ok(unsafe { alloc_zeroed(layout(bytes)) })
    }

    unsafe fn free(&self, memory: *mut u8, bytes: usize) {
        self.allocated_bytes.fetch_sub(bytes, Relaxed);
        // SAFETY: `allocate` gave the block, with this layout.
        unsafe { dealloc(memory, layout(bytes)) }
    }

    unsafe fn zero(&self, _: *mut u8, _: usize) -> Result<()> {
        unreachable!("no proof zeroes memory")
    }

    unsafe fn transfer(
        &self,
        Transfer { source, target, width, height, .. }: Transfer,
    ) -> Result<()> {
        assert_eq!(height, 1, "proofs copy dense vectors");
        // SAFETY: both sides are host memory here, of that width.
        unsafe { target.copy_from(source, width) };
        Ok(())
    }

    fn sync(&self) -> Result<()> {
        Ok(())
    }

    fn fence(&self) -> Result<Arc<dyn Fence>> {
        unreachable!("kernels need no fences")
    }

    fn wait_for(&self, _: &dyn Fence) -> Result<()> {
        unreachable!("kernels need no fences")
    }

    fn shares_memory_with(&self, _: &dyn Accelerator) -> bool {
        false
    }

    fn raw_stream(&self) -> *mut c_void {
        unreachable!("kernels know no vendor's stream")
    }
}

// SAFETY: its kernels touch no memory, and nothing but the proofs reads what they should have written.
unsafe impl Launcher for Idle {
    fn modules(&self) -> Result<&Modules> {
        Ok(&self.modules)
    }

    fn entry(&self, key: Key, size: Size) -> Option<BoundEntry<'_>> {
        TABLE.find(self, key, size)
    }

    fn compile(&self, source: &Source) -> Result<ModuleHandle> {
        self.compiled.lock().unwrap().push(source.family);
        self.failure
            .map_or(Ok(ModuleHandle(0)), |kind| Err(error::new(kind, "as planned".to_owned())))
    }

    unsafe fn kernel(&self, _: ModuleHandle, _: &CStr) -> Result<KernelHandle> {
        Ok(KernelHandle(0))
    }

    unsafe fn unload(&self, _: ModuleHandle, _: &[KernelHandle]) -> Result<()> {
        Ok(())
    }

    unsafe fn launch(&self, _: KernelHandle, _: Launch, _: &[MaybeUninit<u8>]) -> Result<()> {
        Ok(())
    }
}

#[test]
fn kernels_that_do_nothing_pass_no_proof() {
    let device = Arc::new(Idle::default());
    for key in Routine::all().flat_map(Key::all_of) {
        assert!(!device.serves(key), "{key:?}");
    }
    // No public function names these two.
    assert!(!device.serves(OneNorms::<f64>::KEY));
    assert!(!mathmux_kernels::panel::is_usable(&*device, ElementType::F64));
    let providers = Providers::new(vec![TABLE.provider(device.clone())]);
    assert!(providers.prepare(&Convolver { ty: ElementType::C32, len: 64 }).unwrap().is_err());
    let pattern = Arc::new(Pattern::new(1, &[0, 1], &[0], false).unwrap());
    assert!(providers.prepare(&SparseOperator::<f64>::product(pattern)).unwrap().is_err());

    let sources = mathmux_kernels::sources();
    let families: BTreeSet<_> = sources.keys().filter_map(|name| name.split('_').next()).collect();
    assert_eq!(BTreeSet::from_iter(device.compiled()), families);
    assert_eq!(device.allocated_bytes.load(Relaxed), 0);
}

#[test]
fn a_refused_module_gives_way_and_is_not_tried_again() {
    for kind in [ErrorKind::Unsupported, ErrorKind::Backend] {
        let device = Idle::failing(kind);
        assert_eq!([(); 2].map(|()| device.serves(Scale::<f32>::KEY)), [false; 2]);
        assert_eq!(device.compiled(), ["map"]);
    }
}

#[test]
fn a_passing_fault_keeps_the_route_and_is_tried_again() {
    let device = Idle::failing(ErrorKind::OutOfMemory);
    assert_eq!([(); 2].map(|()| device.serves(Scale::<f32>::KEY)), [true; 2]);
    assert_eq!(device.compiled(), ["map"; 2]);
}
