//! Routines made of other routines, once for all backends.

use crate::lapack::lu;
use crate::{Queue, Result, Route, Routine, Scalar};
use mathmux_api::calls::Solve;
use mathmux_api::{Call, Key, Provider, Table, for_types};
use std::sync::LazyLock;

struct Compositions {
    table: Table<Queue>,
    parts: Vec<(Routine, &'static [Routine])>,
}

static COMPOSITIONS: LazyLock<Compositions> = LazyLock::new(|| {
    let mut all = Compositions { table: Table::default(), parts: Vec::new() };
    for_types!(T in scalar => all.add(&[Routine::Getrf, Routine::Getrs], solve::<T>));
    all
});

impl Compositions {
    /// Adds a routine, with those that it calls. Each is `unsafe` for the one reason that it
    /// trusts its call to be valid.
    fn add<C: Call>(
        &mut self,
        parts: &'static [Routine],
        routine: unsafe fn(&Queue, &C) -> Result<()>,
    ) {
        // SAFETY: the table's caller guarantees a valid call.
        self.table.add(Route::Composed, move |q, call| unsafe { routine(q, call) });
        self.parts.push((C::KEY.routine, parts));
    }
}

pub(super) fn provider(q: &Queue) -> Provider<&Queue> {
    COMPOSITIONS.table.with(q)
}

/// The calls that a composed one makes.
pub(super) fn parts(key: Key) -> impl Iterator<Item = Key> {
    let found = COMPOSITIONS.parts.iter().find(|(routine, _)| *routine == key.routine);
    found.into_iter().flat_map(|(_, parts)| *parts).map(move |&routine| Key { routine, ..key })
}

unsafe fn solve<T: Scalar>(q: &Queue, &Solve { a, b }: &Solve<T>) -> Result<()> {
    // SAFETY: the call is valid.
    unsafe { lu::solve(q, a, &lu::factor(q, a)?, b) }
}
