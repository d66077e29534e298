//! The list of calls that a backend can run.

use crate::{Call, Key, Result, Size, Types};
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

/// A pointer to a call or a context, for code that is compiled once for all of them.
pub type Erased = *const ();

type Test = Box<dyn Fn(Erased, usize) -> bool + Send + Sync>;

/// Whether an entry serves. It is asked with the order before each call.
pub struct Condition<X>(Test, PhantomData<fn(&X)>);

impl<X> Condition<X> {
    /// The condition that this test gives.
    pub fn new(test: impl Fn(&X, usize) -> bool + Send + Sync + 'static) -> Self {
        // SAFETY: a provider passes the `X` of the table that takes this.
        Condition(
            Box::new(move |context, order| test(unsafe { &*context.cast() }, order)),
            PhantomData,
        )
    }
}

/// Takes an entry's state, the context, the call and its [largest size](Size::largest). A boxed closure
/// would be compiled twice, once more for its unused `FnOnce`.
type Run = unsafe fn(Erased, Erased, Erased, usize) -> Result<()>;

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
    usable: Option<Test>,
    run: Run,
    state: Box<dyn Send + Sync>,
}

/// The entries of one backend, in order of preference. They run with a context `X`, which holds
/// what belongs to one queue.
pub struct Table<X> {
    slots: Vec<Vec<Entry>>,
    context: PhantomData<fn(&X)>,
}

impl<X> Default for Table<X> {
    fn default() -> Self {
        Table { slots: (0..Key::SLOTS).map(|_| Vec::new()).collect(), context: PhantomData }
    }
}

impl<X: 'static> Table<X> {
    /// Adds an entry to run `C`. `run` may rely on all that [`BoundEntry::run`] demands.
    #[inline(always)]
    pub fn add<C: Call>(
        &mut self,
        route: Route,
        run: impl Fn(&X, &C) -> Result<()> + Send + Sync + 'static,
    ) -> &mut Entry {
        // SAFETY: the key is that of `C`.
        unsafe { self.add_as(C::KEY, route, run) }
    }

    /// Adds an entry that serves only under a condition.
    #[inline(always)]
    pub fn add_if<C: Call>(
        &mut self,
        route: Route,
        usable: Condition<X>,
        run: impl Fn(&X, &C) -> Result<()> + Send + Sync + 'static,
    ) -> &mut Entry {
        self.add(route, run);
        self.restrict(C::KEY, usable)
    }

    /// [`add`](Self::add) with one `run` for many keys.
    ///
    /// # Safety
    /// The key's struct can be read as a `C`.
    #[inline(always)]
    pub unsafe fn add_as<C, F>(&mut self, key: Key, route: Route, run: F) -> &mut Entry
    where
        F: Fn(&X, &C) -> Result<()> + Send + Sync + 'static,
    {
        // SAFETY: an entry passes this state, this table's `X`, and a call with this key.
        self.push(
            key,
            route,
            Box::new(run),
            #[inline(always)]
            |state, context, call, _| unsafe {
                (*state.cast::<F>())(&*context.cast(), &*call.cast())
            },
        )
    }

    /// [`add`](Self::add) for a `run` that takes the call by address, and its [largest size](Size::largest).
    pub fn add_erased<F>(&mut self, key: Key, route: Route, run: F) -> &mut Entry
    where
        F: Fn(&X, Erased, usize) -> Result<()> + Send + Sync + 'static,
    {
        // SAFETY: an entry passes this state and this table's `X`.
        self.push(
            key,
            route,
            Box::new(run),
            #[inline(always)]
            |state, context, call, largest| unsafe {
                (*state.cast::<F>())(&*context.cast(), call, largest)
            },
        )
    }

    /// Puts a condition on the entry that was just added for this key.
    #[inline(never)]
    pub fn restrict(&mut self, key: Key, usable: Condition<X>) -> &mut Entry {
        let entry = self.slots[key.slot()].last_mut().expect("an entry was just added");
        entry.usable = Some(usable.0);
        entry
    }

    #[inline(never)]
    fn push(
        &mut self,
        key: Key,
        route: Route,
        state: Box<dyn Send + Sync>,
        run: Run,
    ) -> &mut Entry {
        let (slot, types) = (&mut self.slots[key.slot()], key.types);
        let (limit, largest_order) = (usize::MAX, usize::MAX);
        slot.push(Entry {
            route,
            limit,
            largest_order,
            origin: None,
            types,
            usable: None,
            run,
            state,
        });
        slot.last_mut().expect("an entry was just pushed")
    }

    /// The first entry that takes a call of this size, in a context that it only borrows.
    pub fn find<'a>(&'static self, context: &'a X, key: Key, size: Size) -> Option<BoundEntry<'a>> {
        find(&self.slots, std::ptr::from_ref(context).cast(), key, size)
    }

    /// The table joined to a context that it keeps alive.
    pub fn provider(&'static self, context: Arc<X>) -> Provider
    where
        X: Send + Sync,
    {
        Provider { slots: &self.slots, context: Arc::as_ptr(&context).cast(), _owner: context }
    }
}

/// A [`Table`] and its context, with the context's type forgotten.
pub struct Provider {
    slots: &'static [Vec<Entry>],
    context: Erased,
    _owner: Arc<dyn Send + Sync>,
}

// SAFETY: `context` points into `_owner`, and is used only as a shared reference.
unsafe impl Send for Provider {}
// SAFETY: as for `Send`.
unsafe impl Sync for Provider {}

/// No operand is touched. The caller ties the lifetime to the context.
fn find<'a>(
    slots: &'static [Vec<Entry>],
    context: Erased,
    key: Key,
    size: Size,
) -> Option<BoundEntry<'a>> {
    let entry = slots[key.slot()].iter().find(|entry| {
        entry.takes(key, size) && entry.usable.as_ref().is_none_or(|test| test(context, size.order))
    });
    entry.map(|entry| BoundEntry { entry, context, _provider: PhantomData })
}

impl Entry {
    #[inline(always)]
    fn takes(&self, key: Key, size: Size) -> bool {
        self.types.output == key.types.output
            && size.largest() <= self.limit
            && size.order <= self.largest_order
    }
}

/// An entry, with the context of the provider that has it.
#[derive(Clone, Copy)]
pub struct BoundEntry<'a> {
    /// The entry.
    pub entry: &'static Entry,
    context: Erased,
    _provider: PhantomData<&'a ()>,
}

impl BoundEntry<'_> {
    /// Runs a call.
    ///
    /// # Safety
    /// This was found for the key and size of `call`, which points to such a struct. The call
    /// keeps the promises of [`calls`](crate::calls). Its operands are valid for their access, lie
    /// in this backend's memory, have their declared forms within the entry's limit, and those
    /// that are written overlap no other.
    #[inline(always)]
    pub unsafe fn run(self, call: Erased, size: Size) -> Result<()> {
        let state = (&raw const *self.entry.state).cast();
        // SAFETY: the state is this function's, and the caller vouches for the call.
        unsafe { (self.entry.run)(state, self.context, call, size.largest()) }
    }
}

/// Providers in order of preference.
pub struct Providers {
    all: Vec<Provider>,
    /// The very first entry in each slot, unless it has a condition. Most calls need no other.
    first: Box<[Option<BoundEntry<'static>>; Key::SLOTS]>,
}

// SAFETY: the entries only point into the providers, which may be sent and shared.
unsafe impl Send for Providers {}
// SAFETY: as for `Send`.
unsafe impl Sync for Providers {}

impl Providers {
    /// Puts them behind one look-up.
    pub fn new(all: Vec<Provider>) -> Providers {
        let first = Box::new(std::array::from_fn(|slot| {
            let (entry, context) =
                all.iter().find_map(|one| Some((one.slots[slot].first()?, one.context)))?;
            entry.usable.is_none().then_some(BoundEntry { entry, context, _provider: PhantomData })
        }));
        Providers { all, first }
    }

    /// The first entry that takes a call of this size.
    #[inline(always)]
    pub fn find(&self, key: Key, size: Size) -> Option<BoundEntry<'_>> {
        match self.first[key.slot()] {
            Some(bound) if bound.entry.takes(key, size) => Some(bound),
            _ => self.search(key, size),
        }
    }

    #[inline(never)]
    fn search(&self, key: Key, size: Size) -> Option<BoundEntry<'_>> {
        self.all.iter().find_map(|provider| find(provider.slots, provider.context, key, size))
    }
}
