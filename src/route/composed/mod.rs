//! Routines made of other routines, once for all backends.
//!
//! Each is `unsafe` for the one reason that it trusts its call to be valid, in the queue's memory.

mod block_reflectors;
mod extensions;
mod inverses;
pub(crate) mod many;
mod reflectors;
mod rotmg;
mod widened;

use crate::{Queue, Result, Route};
use mathmux_api::{BoundEntry, Call, Erased, Key, Size, Table, for_types};
use std::collections::HashMap;
use std::mem::transmute;
use std::sync::LazyLock;

pub(crate) use widened::multiply_widened;

/// The calls that a routine makes, on a GPU or on a CPU.
type Parts = fn(on_gpu: bool) -> Vec<Key>;

type Routine = unsafe fn(&Queue, Erased) -> Result<()>;

#[derive(Default)]
struct Compositions {
    table: Table<Queue>,
    /// For a CPU, and for a GPU.
    parts: HashMap<Key, [Vec<Key>; 2]>,
}

static COMPOSITIONS: LazyLock<Compositions> = LazyLock::new(|| {
    let mut all = Compositions::default();
    extensions::register(&mut all);
    many::register(&mut all);
    widened::register(&mut all);
    for_types!(T in real => all.add(|_| Vec::new(), rotmg::rotmg::<T>));
    inverses::register(&mut all);
    reflectors::register(&mut all);
    block_reflectors::register(&mut all);
    all
});

impl Compositions {
    #[inline(always)]
    fn add<C: Call>(&mut self, parts: Parts, routine: unsafe fn(&Queue, &C) -> Result<()>) {
        // SAFETY: a reference is passed as any other pointer is.
        self.serve(C::KEY, parts, unsafe {
            transmute::<unsafe fn(&Queue, &C) -> Result<()>, Routine>(routine)
        });
    }

    #[inline(never)]
    fn serve(&mut self, key: Key, parts: Parts, routine: Routine) {
        // SAFETY: the table's caller guarantees a valid call.
        self.table.add_erased(key, Route::Composed, move |q, call, _| unsafe { routine(q, call) });
        self.parts.insert(key, [false, true].map(parts));
    }
}

pub(super) fn find(q: &Queue, key: Key, size: Size) -> Option<BoundEntry<'_>> {
    COMPOSITIONS.table.find(q, key, size)
}

/// The calls that a composed one makes.
pub(super) fn parts(q: &Queue, key: Key) -> &'static [Key] {
    &COMPOSITIONS.parts[&key][usize::from(q.accelerator().is_some())]
}
