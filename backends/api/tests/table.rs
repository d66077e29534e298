//! Finding entries, the check of their types, and the life of a prepared object.

use mathmux_api::calls::raw::{Full, VendorSkip};
use mathmux_api::{Condition, Descriptor, ErrorKind, Provider, Providers, RawCall, RawOperand};
use mathmux_api::{Route, Size, Table, ensure};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

/// A queue's context, which adds up what it is given.
#[derive(Default)]
struct Total(AtomicU64);

/// Describes an object that adds this multiple of each count to its queue's total.
struct Multiple(u64);

impl Descriptor for Multiple {}

struct Multiplier {
    factor: u64,
    total: Arc<Total>,
}

static MULTIPLIER: LazyLock<Table<Multiplier>> = LazyLock::new(|| {
    let mut table = Table::<Multiplier>::default();
    table.add(Route::Kernel, |object, call: &VendorSkip<u64>| {
        // SAFETY: a valid call's `words` is one element in host memory.
        object.total.0.fetch_add(object.factor * unsafe { *call.words.ptr() }, Relaxed);
        Ok(())
    });
    table
});

/// A backend that "fills" small vectors by adding the value to its total.
static BACKEND: LazyLock<Table<Total>> = LazyLock::new(|| {
    let mut table = Table::<Total>::default();
    let entry = table.add(Route::Vendor, |total, call: &Full<u64>| {
        total.0.fetch_add(call.value, Relaxed);
        Ok(())
    });
    entry.largest_order = 4;
    table.add_prepared(Route::Kernel, None, |total, &Multiple(factor)| {
        ensure!(factor > 0, InvalidArgument, "the factor is zero");
        Ok(MULTIPLIER.provider(Arc::new(Multiplier { factor, total: total.clone() })))
    });
    table
});

/// A backend with another context, which takes the orders from the one that it holds.
static LARGE: LazyLock<Table<usize>> = LazyLock::new(|| {
    let mut table = Table::default();
    let is_large = Condition::new(|&least, size| size.max_dim >= least);
    table.add_if(Route::Composed, is_large, |_, _: &Full<u64>| Ok(()));
    table
});

fn large_from(order: usize) -> Provider {
    LARGE.provider(Arc::new(order))
}

#[test]
fn the_first_entry_that_takes_a_call_is_found() {
    let route = |providers: &Providers, order| {
        providers.find(Full::<u64>::KEY, Size::of_one(order)).map(|bound| bound.entry.route)
    };
    let providers = Providers::new(vec![BACKEND.provider(Arc::default()), large_from(9)]);
    let routes = [4, 5, 9].map(|order| route(&providers, order));
    assert_eq!(routes, [Some(Route::Vendor), None, Some(Route::Composed)]);
    assert!(providers.find(Full::<u32>::KEY, Size::of_one(1)).is_none());

    let providers = Providers::new(vec![large_from(3), BACKEND.provider(Arc::default())]);
    let routes = [2, 3].map(|order| route(&providers, order));
    assert_eq!(routes, [Some(Route::Vendor), Some(Route::Composed)]);
}

#[test]
fn an_entry_runs_with_the_context_of_its_own_provider() {
    let total = Arc::<Total>::default();
    let empty = Box::leak(Box::new(Table::<()>::default())).provider(Arc::new(()));
    let providers = Providers::new(vec![empty, BACKEND.provider(total.clone())]);
    let mut y = [0];
    let call = Full { value: 7_u64, y: RawOperand::writing(&mut y) };
    let bound = providers.find(Full::<u64>::KEY, call.size()).unwrap();
    // SAFETY: the entry is this call's, and `y` is writable.
    unsafe { bound.run(&call, call.size()) }.unwrap();
    assert_eq!(total.0.load(Relaxed), 7);
}

#[test]
#[should_panic = "the types that it was added for"]
fn a_call_of_another_type_is_not_read() {
    let (total, mut y) = (Total::default(), [0]);
    let call = Full { value: 7_i64, y: RawOperand::writing(&mut y) };
    let bound = BACKEND.find(&total, Full::<u64>::KEY, call.size()).unwrap();
    // SAFETY: the type is wrong, but this entry touches no operand.
    let _ = unsafe { bound.run(&call, call.size()) };
}

#[test]
fn a_prepared_object_runs_its_own_calls_and_keeps_its_context_alive() {
    let total = Arc::<Total>::default();
    let providers = Providers::new(vec![large_from(1), BACKEND.provider(total.clone())]);
    assert!(providers.find(VendorSkip::<u64>::KEY, Size::of_one(1)).is_none());
    let mathmux_api::Prepared { object, route, .. } =
        providers.prepare(&Multiple(3)).unwrap().unwrap();
    assert_eq!(route, Route::Kernel);
    drop(providers);

    let call = VendorSkip { words: RawOperand::reading(&[5_u64]) };
    let bound = object.find(VendorSkip::<u64>::KEY, call.size()).unwrap();
    // SAFETY: the entry is this call's, and the count is a constant in host memory.
    unsafe { bound.run(&call, call.size()) }.unwrap();
    assert_eq!(total.0.load(Relaxed), 15);
    assert!(object.find(Full::<u64>::KEY, call.size()).is_none());

    assert_eq!(Arc::strong_count(&total), 2);
    drop(object);
    assert_eq!(Arc::strong_count(&total), 1);
}

#[test]
fn a_missing_entry_is_told_apart_from_a_refusal() {
    let without = Providers::new(vec![large_from(1)]);
    assert!(without.prepare(&Multiple(3)).is_none());

    let with = Providers::new(vec![BACKEND.provider(Arc::default())]);
    let refusal = with.prepare(&Multiple(0)).unwrap().err().unwrap();
    assert_eq!(refusal.kind(), ErrorKind::InvalidArgument);
}
