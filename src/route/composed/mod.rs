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
use mathmux_api::{BoundEntry, Call, Key, Size, Table, for_types};
use std::collections::HashMap;
use std::sync::LazyLock;

pub(crate) use widened::multiply_widened;

/// The calls that a routine makes, on a GPU or on a CPU.
type Parts = fn(on_gpu: bool) -> Vec<Key>;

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
    fn add<C: Call>(&mut self, parts: Parts, routine: unsafe fn(&Queue, &C) -> Result<()>) {
        // SAFETY: an entry is only run with a valid call.
        self.table.add(Route::Composed, move |q, call| unsafe { routine(q, call) });
        self.parts.insert(C::KEY, [false, true].map(parts));
    }
}

pub(super) fn find(q: &Queue, key: Key, size: Size) -> Option<BoundEntry<'_>> {
    COMPOSITIONS.table.find(q, key, size)
}

/// The calls that a composed one makes.
pub(super) fn parts(q: &Queue, key: Key) -> &'static [Key] {
    &COMPOSITIONS.parts[&key][usize::from(q.accelerator().is_some())]
}
