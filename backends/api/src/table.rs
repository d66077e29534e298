//! The list of calls that a backend can run.

use crate::{Call, Key, Result, Types};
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

type Erased = *const ();

/// One way to run one call.
pub struct Entry {
    /// What kind of way it is.
    pub route: Route,
    /// The largest size, leading dimension or vector span that it takes.
    pub limit: usize,
    /// The vendor's function behind it.
    pub origin: Option<Origin>,
    types: Types,
    usable: Option<Box<dyn Fn(Erased, usize) -> bool + Send + Sync>>,
    run: Box<dyn Fn(Erased, Erased) -> Result<()> + Send + Sync>,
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
    /// Adds a way to run `C`. `run` may rely on all that [`Provider::run`] demands.
    pub fn add<C: Call>(
        &mut self,
        route: Route,
        run: impl Fn(&X, &C) -> Result<()> + Send + Sync + 'static,
    ) -> &mut Entry {
        self.push(
            C::KEY,
            Entry {
                route,
                limit: usize::MAX,
                origin: None,
                types: C::KEY.types,
                usable: None,
                // SAFETY: a provider passes this table's `X`, and a call with this entry's key.
                run: Box::new(move |context, call| unsafe { run(&*context.cast(), &*call.cast()) }),
            },
        )
    }

    /// Adds a way that serves only where `usable` says so, which is asked with the size before each call.
    pub fn add_if<C: Call>(
        &mut self,
        route: Route,
        usable: impl Fn(&X, usize) -> bool + Send + Sync + 'static,
        run: impl Fn(&X, &C) -> Result<()> + Send + Sync + 'static,
    ) -> &mut Entry {
        let entry = self.add(route, run);
        // SAFETY: a provider passes this table's `X`.
        entry.usable =
            Some(Box::new(move |context, size| usable(unsafe { &*context.cast() }, size)));
        entry
    }

    fn push(&mut self, key: Key, entry: Entry) -> &mut Entry {
        let slot = &mut self.slots[key.slot()];
        slot.push(entry);
        slot.last_mut().expect("an entry was just pushed")
    }

    /// The table joined to a context that it only borrows.
    pub fn with<'a>(&'static self, context: &'a X) -> Provider<&'a X> {
        Provider {
            slots: &self.slots,
            context: std::ptr::from_ref(context).cast(),
            _owner: context,
        }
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
pub struct Provider<Owner = Arc<dyn Send + Sync>> {
    slots: &'static [Vec<Entry>],
    context: Erased,
    _owner: Owner,
}

// SAFETY: `context` points into `_owner`, and is used only as a shared reference.
unsafe impl<Owner: Send + Sync> Send for Provider<Owner> {}
// SAFETY: as for `Send`.
unsafe impl<Owner: Sync> Sync for Provider<Owner> {}

impl<Owner> Provider<Owner> {
    /// The first entry that takes a call of this size. No operand is touched.
    #[inline]
    pub fn find(&self, key: Key, size: usize) -> Option<&'static Entry> {
        self.slots[key.slot()].iter().find(|entry| {
            entry.types.output == key.types.output
                && size <= entry.limit
                && entry.usable.as_ref().is_none_or(|test| test(self.context, size))
        })
    }

    /// Runs a call.
    ///
    /// # Safety
    /// `entry` is what [`find`](Self::find) gave for the key and size of `call`, which points to
    /// such a struct. The call keeps the promises of [`calls`](crate::calls). Its operands are
    /// valid for their access, lie in this backend's memory, have their declared forms within
    /// the entry's limit, and those that are written overlap no other.
    #[inline]
    pub unsafe fn run(&self, entry: &Entry, call: *const ()) -> Result<()> {
        (entry.run)(self.context, call)
    }
}
