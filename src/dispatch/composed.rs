//! The table of routines that are made of other routines, once for all backends.
//!
//! Each domain holds its own compositions, which are safe code, and registers them here.

use crate::{Queue, Result, Route, Routine, blas, elementwise, lapack, linalg};
use mathmux_api::{Batched, BoundEntry, Call, Grouped, Key, RawCall, Size, Table};
use std::collections::HashMap;
use std::sync::LazyLock;

static COMPOSITIONS: LazyLock<Compositions> = LazyLock::new(|| {
    let mut all = Compositions::default();
    blas::register(&mut all);
    lapack::register(&mut all);
    linalg::register(&mut all);
    elementwise::register(&mut all);
    #[cfg(feature = "fft")]
    crate::fft::register(&mut all);
    #[cfg(feature = "sparse")]
    crate::sparse::register(&mut all);
    all
});

#[derive(Default)]
pub(crate) struct Compositions {
    table: Table<Queue>,
    /// The calls that each makes on a CPU, and on a GPU. It serves only where they all have a route.
    steps: HashMap<Key, [Vec<Key>; 2]>,
    /// The routines of each function that has no call of its own.
    parts: HashMap<Routine, &'static [Routine]>,
}

/// Code that runs a call by other calls. It cannot keep the operands, whatever their lifetime.
type Composition<C> = for<'a> fn(&Queue, <C as Call>::For<'a>) -> Result<()>;

impl Compositions {
    /// Lets `routine` run `C` wherever the calls in `steps` run.
    pub fn add<C: Call + 'static>(&mut self, steps: &[Key], routine: Composition<C>) {
        self.add_per_device::<C>(steps, steps, routine);
    }

    /// [`add`](Self::add) for a routine that takes other steps on a GPU.
    pub fn add_per_device<C: Call + 'static>(
        &mut self,
        on_cpu: &[Key],
        on_gpu: &[Key],
        routine: Composition<C>,
    ) {
        self.table.add(Route::Composed, move |q, &call: &C::Raw| {
            // SAFETY: this queue is running the call, and holds its operands until that returns.
            routine(q, unsafe { C::from_raw(call, q.id()) })
        });
        self.steps.insert(C::KEY, [on_cpu.to_vec(), on_gpu.to_vec()]);
    }

    /// Lets a loop of single calls run batches of `C`.
    pub fn add_batch_loop<C: Call + 'static>(&mut self) {
        self.add::<Batched<C>>(&[C::KEY], |q, calls| q.run_each(calls));
    }

    /// Lets a loop of single calls run groups of `C`.
    pub fn add_group_loop<C: Call>(&mut self) {
        self.table.add(Route::Composed, |q, group: &Grouped<C::Raw>| {
            // SAFETY: this queue is running the group, whose calls are valid and not empty.
            group.calls().iter().try_for_each(|&call| unsafe { q.submit(&mut { call }) })
        });
        self.steps.insert(Grouped::<C::Raw>::KEY, [vec![C::KEY], vec![C::KEY]]);
    }

    /// Tells queries which routines a function runs, if it has no call of its own.
    pub fn add_function(&mut self, function: Routine, parts: &'static [Routine]) {
        self.parts.insert(function, parts);
    }
}

pub(super) fn find(q: &Queue, key: Key, size: Size) -> Option<BoundEntry<'_>> {
    COMPOSITIONS.table.find(q, key, size)
}

/// The calls that a composed one makes.
pub(super) fn steps(q: &Queue, key: Key) -> &'static [Key] {
    &COMPOSITIONS.steps[&key][usize::from(q.accelerator().is_some())]
}

/// The routines that a function runs, if it has no call of its own.
pub(super) fn parts(function: Routine) -> Option<&'static [Routine]> {
    COMPOSITIONS.parts.get(&function).copied()
}
