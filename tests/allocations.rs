//! A CPU call on views that the library takes as they are allocates nothing.

use mathmux::{BandRef, Diag, MatMut, MatRef, PackedRef, Queue, Side, Uplo, blas, c64};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the system's allocator has the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the memory came from the system's allocator, with this layout.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const N: usize = 40;

fn calls(
    q: &Queue,
    a: MatRef<'_, c64>,
    mut c: MatMut<'_, c64>,
    data: &[c64],
) -> mathmux::Result<()> {
    let (one, x, mut y, lower) = (c64::from(1.0), &data[..N], [c64::from(0.5); N], Uplo::Lower);
    blas::dotc(q, x, a.row(1)?)?;
    blas::iamax(q, x)?;
    blas::nrm2(q, a.diagonal().reversed())?;
    blas::axpy(q, one, x, &mut y)?;
    blas::axpby(q, one, x, one, &mut y)?;
    blas::rotg(q, one, one)?;
    blas::rotmg(q, 1.0, 2.0, 3.0, 4.0)?;
    blas::gemv(q, one, a, x, one, &mut y)?;
    blas::gbmv(q, one, BandRef::row_major(&data[..3 * N], N, N, 1, 1)?, x, one, &mut y)?;
    blas::tpmv(q, Diag::Unit, PackedRef::row_major(&data[..N * (N + 1) / 2], N, lower)?, &mut y)?;
    blas::ger(q, one, x, x, &mut c)?;
    blas::gemm(q, one, a, a.h(), one, &mut c)?;
    blas::gemm_batch(q, one, a, a.t(), one, &mut c)?;
    blas::gemmt(q, lower, one, a, a.t(), one, &mut c)?;
    blas::hemm(q, Side::Right, lower, one, a, a, one, &mut c)?;
    blas::herk(q, lower, 1.0, a, 1.0, &mut c)?;
    blas::syr2k(q, lower, one, a, a, one, &mut c)?;
    blas::trmm(q, Side::Left, lower, Diag::Unit, one, a, &mut c)?;
    blas::trsm(q, Side::Left, lower, Diag::Unit, one, a, &mut c)?;
    blas::dgmm(q, Side::Left, a, x, &mut c)?;
    blas::omatadd(q, one, a, one, a.t(), &mut c)?;
    blas::omatcopy(q, one, a.h(), &mut c)
}

#[test]
fn calls_in_either_layout_allocate_nothing() -> mathmux::Result<()> {
    let (data, mut out) = (vec![c64::new(0.01, 0.02); N * N], vec![c64::default(); N * N]);
    for device in
        mathmux::devices().usable.iter().filter(|device| device.kind == mathmux::DeviceKind::Cpu)
    {
        let q = Queue::open(&device.selector)?;
        let mut both_layouts = || {
            calls(&q, MatRef::col_major(&data, N, N)?, MatMut::col_major(&mut out, N, N)?, &data)?;
            calls(&q, MatRef::row_major(&data, N, N)?, MatMut::row_major(&mut out, N, N)?, &data)
        };
        // Tables and per-thread buffers are made on first use.
        both_layouts()?;
        let before = ALLOCATIONS.get();
        both_layouts()?;
        assert_eq!(ALLOCATIONS.get() - before, 0, "on {device}");
    }
    Ok(())
}
