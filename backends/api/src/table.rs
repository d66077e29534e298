//! The calls that a backend can run, and the objects that it can prepare.
//!
//! One table holds entries for many call structs, and one queue holds tables with different
//! contexts. This file alone forgets those types, and [`downcast`] checks them when they come back.

use crate::{Descriptor, ErrorKind, Key, Operands, RawCall, Result, Size, Types};
use std::any::{Any, TypeId};
use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::Arc;

/// The way in which a routine is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Route {
    /// By the vendor's library.
    Vendor,
    /// By mathmux's own code, on the same device.
    Kernel,
    /// By other routines, on the same device.
    Composed,
    /// On the CPU, with a GPU's operands copied there and back.
    Host,
}

impl Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Route::Vendor => "vendor",
            Route::Kernel => "kernel",
            Route::Composed => "composed",
            Route::Host => "host",
        })
    }
}

/// Where a vendor's function is. The file is looked up only when somebody asks.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    /// The function's address.
    pub address: usize,
    /// Finds the file that holds an address.
    pub locate: fn(usize) -> Option<PathBuf>,
}

/// A call, a context or a descriptor, as the type that its entry was added for.
///
/// # Panics
/// If it has another type, which takes an entry that is run with a call of another key.
#[inline]
pub fn downcast<T: Any>(value: &dyn Any) -> &T {
    value.downcast_ref().expect("an entry is given the types that it was added for")
}

type SharedContext = Arc<dyn Any + Send + Sync>;
type RunFn = dyn Fn(&dyn Any, &dyn Operands, Size) -> Result<()> + Send + Sync;
type TestFn = dyn Fn(&dyn Any, Size) -> bool + Send + Sync;
type PrepareFn = dyn Fn(SharedContext, &dyn Any) -> Result<Provider> + Send + Sync;

/// Whether an entry can be used. It is asked before each call, with the call's [`Size`].
pub struct Condition<X>(Box<TestFn>, PhantomData<fn(&X)>);

impl<X: Any> Condition<X> {
    /// The condition that this test gives.
    pub fn new(test: impl Fn(&X, Size) -> bool + Send + Sync + 'static) -> Self {
        Condition(Box::new(move |context, size| test(downcast(context), size)), PhantomData)
    }
}

/// Code that runs one call.
pub struct Entry {
    /// Whose code it is.
    pub route: Route,
    /// The largest size, leading dimension or vector span that it takes.
    pub limit: usize,
    /// The most rows or columns that it takes, if it is only for small problems.
    pub largest_order: usize,
    /// The vendor's function behind it.
    pub origin: Option<Origin>,
    types: Types,
    condition: Option<Box<TestFn>>,
    run: Box<RunFn>,
}

impl Entry {
    /// Whether it is for the key's output type, and this size is within its limits.
    #[inline]
    fn takes(&self, key: Key, size: Size) -> bool {
        self.types.output == key.types.output
            && size.largest() <= self.limit
            && size.max_dim <= self.largest_order
    }
}

/// Code that makes a prepared object from one type of descriptor.
struct PreparedEntry {
    descriptor: TypeId,
    route: Route,
    origin: Option<Origin>,
    prepare: Box<PrepareFn>,
}

/// A table's entries, which do not show the type of their context.
struct Entries {
    /// A list for each of [`Key::SLOTS`].
    calls: Vec<Vec<Entry>>,
    prepared: Vec<PreparedEntry>,
}

impl Entries {
    fn push(&mut self, key: Key, route: Route, run: Box<RunFn>) -> &mut Entry {
        let slot = &mut self.calls[key.slot()];
        slot.push(Entry {
            route,
            limit: usize::MAX,
            largest_order: usize::MAX,
            origin: None,
            types: key.types,
            condition: None,
            run,
        });
        slot.last_mut().expect("an entry was just pushed")
    }

    fn find<'a>(
        &'static self,
        context: &'a dyn Any,
        key: Key,
        size: Size,
    ) -> Option<BoundEntry<'a>> {
        let entry = self.calls[key.slot()].iter().find(|entry| {
            entry.takes(key, size)
                && entry.condition.as_ref().is_none_or(|holds| holds(context, size))
        });
        entry.map(|entry| BoundEntry { entry, context })
    }
}

/// The entries of one backend or one kind of prepared object, in order of preference. They run
/// with a context `X`, which holds what belongs to one queue or one object.
pub struct Table<X> {
    entries: Entries,
    context: PhantomData<fn(&X)>,
}

impl<X> Default for Table<X> {
    fn default() -> Self {
        let calls = (0..Key::SLOTS).map(|_| Vec::new()).collect();
        Table { entries: Entries { calls, prepared: Vec::new() }, context: PhantomData }
    }
}

impl<X: Any> Table<X> {
    /// Adds an entry to run `C`. `run` may rely on all that [`BoundEntry::run`] demands.
    pub fn add<C: RawCall>(
        &mut self,
        route: Route,
        run: impl Fn(&X, &C) -> Result<()> + Send + Sync + 'static,
    ) -> &mut Entry {
        self.entries.push(
            C::KEY,
            route,
            Box::new(move |context, call, _| run(downcast(context), downcast(call))),
        )
    }

    /// Adds an entry that is used only under a condition.
    pub fn add_if<C: RawCall>(
        &mut self,
        route: Route,
        condition: Condition<X>,
        run: impl Fn(&X, &C) -> Result<()> + Send + Sync + 'static,
    ) -> &mut Entry {
        self.add(route, run);
        self.restrict(C::KEY, condition)
    }

    /// [`add`](Self::add) for a `run` that is compiled once for many keys. It also gets the call's size.
    pub fn add_dyn(
        &mut self,
        key: Key,
        route: Route,
        run: impl Fn(&X, &dyn Operands, Size) -> Result<()> + Send + Sync + 'static,
    ) -> &mut Entry {
        let run = Box::new(move |context: &dyn Any, call: &dyn Operands, size| {
            run(downcast(context), call, size)
        });
        self.entries.push(key, route, run)
    }

    /// Puts a condition on the entry that was just added for this key.
    pub fn restrict(&mut self, key: Key, condition: Condition<X>) -> &mut Entry {
        let entry = self.entries.calls[key.slot()].last_mut().expect("an entry was just added");
        entry.condition = Some(condition.0);
        entry
    }

    /// The first entry that takes a call of this size, in a context that it only borrows.
    pub fn find<'a>(&'static self, context: &'a X, key: Key, size: Size) -> Option<BoundEntry<'a>> {
        self.entries.find(context, key, size)
    }
}

impl<X: Any + Send + Sync> Table<X> {
    /// Adds an entry that makes the [prepared object](crate::prepared) for a `D`. The object may
    /// keep the context alive. `origin` is that of a vendor's function behind it.
    pub fn add_prepared<D: Descriptor>(
        &mut self,
        route: Route,
        origin: Option<Origin>,
        prepare: impl Fn(&Arc<X>, &D) -> Result<Provider> + Send + Sync + 'static,
    ) {
        let prepare = Box::new(move |context: SharedContext, descriptor: &dyn Any| {
            let context = context.downcast().expect("a provider has the context of its table");
            prepare(&context, downcast(descriptor))
        });
        self.entries.prepared.push(PreparedEntry {
            descriptor: TypeId::of::<D>(),
            route,
            origin,
            prepare,
        });
    }

    /// The table joined to a context that it keeps alive.
    pub fn provider(&'static self, context: Arc<X>) -> Provider {
        Provider { entries: &self.entries, context }
    }
}

/// A [`Table`] with its context: a backend on one queue, or a prepared object.
pub struct Provider {
    entries: &'static Entries,
    context: SharedContext,
}

impl Provider {
    /// The first entry that takes a call of this size.
    pub fn find(&self, key: Key, size: Size) -> Option<BoundEntry<'_>> {
        self.entries.find(&*self.context, key, size)
    }
}

/// An entry, with the context of the provider that has it.
#[derive(Clone, Copy)]
pub struct BoundEntry<'a> {
    /// The entry.
    pub entry: &'static Entry,
    context: &'a dyn Any,
}

impl BoundEntry<'_> {
    /// Runs a call.
    ///
    /// # Safety
    /// This was found for the key and size of `call`, and the call keeps the promises of
    /// [`calls`](crate::calls). Its operands are valid for their access, lie in this backend's
    /// memory, have their declared forms within the entry's limit, and those that are written
    /// overlap no other.
    #[inline]
    pub unsafe fn run(self, call: &dyn Operands, size: Size) -> Result<()> {
        (self.entry.run)(self.context, call, size)
    }
}

/// Providers in order of preference.
pub struct Providers {
    all: Vec<Provider>,
    /// The very first entry in each slot with the index of its provider, unless it has a condition.
    /// Most calls need no other.
    first: Vec<Option<(&'static Entry, usize)>>,
}

impl Providers {
    /// Puts them behind one look-up.
    pub fn new(all: Vec<Provider>) -> Providers {
        let first_in = |slot: usize| {
            let firsts = all.iter().map(|provider| provider.entries.calls[slot].first());
            let first = firsts.zip(0..).find_map(|(entry, index)| Some((entry?, index)));
            first.filter(|(entry, _)| entry.condition.is_none())
        };
        Providers { first: (0..Key::SLOTS).map(first_in).collect(), all }
    }

    /// The first entry that takes a call of this size.
    #[inline]
    pub fn find(&self, key: Key, size: Size) -> Option<BoundEntry<'_>> {
        match self.first[key.slot()] {
            Some((entry, index)) if entry.takes(key, size) => {
                Some(BoundEntry { entry, context: &*self.all[index].context })
            }
            _ => self.search(key, size),
        }
    }

    fn search(&self, key: Key, size: Size) -> Option<BoundEntry<'_>> {
        self.all.iter().find_map(|provider| provider.find(key, size))
    }

    /// Makes a [prepared object](crate::prepared) by the first entry for `D` that does not refuse it as `Unsupported`.
    /// If all do, it gives the last refusal, and if there is no entry nothing.
    pub fn prepare<D: Descriptor>(&self, descriptor: &D) -> Option<Result<Prepared>> {
        let mut outcome = None;
        for Provider { entries, context } in &self.all {
            for entry in
                entries.prepared.iter().filter(|entry| entry.descriptor == TypeId::of::<D>())
            {
                let PreparedEntry { route, origin, .. } = *entry;
                let made = (entry.prepare)(context.clone(), descriptor).map(|object| Prepared {
                    object,
                    route,
                    origin,
                });
                if !made.as_ref().is_err_and(|error| error.kind() == ErrorKind::Unsupported) {
                    return Some(made);
                }
                outcome = Some(made);
            }
        }
        outcome
    }
}

/// A prepared object, and whose code it is.
#[allow(missing_docs)]
pub struct Prepared {
    pub object: Provider,
    pub route: Route,
    pub origin: Option<Origin>,
}
