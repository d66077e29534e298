//! A queue's cache of plans, which is bounded in bytes.

use crate::Result;
use mathmux_api::Prepared;
use mathmux_api::fft::{Convolver, Dft};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const MOST_BYTES: usize = 512 << 20;
/// What any plan counts as, because a vendor's may hold compiled kernels. It keeps them to 256.
const LEAST_BYTES: usize = 2 << 20;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum PlanKey {
    Dft(Dft),
    Convolver(Convolver),
}

#[derive(Default)]
pub(crate) struct PlanCache(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    plans: HashMap<PlanKey, Entry>,
    clock: u64,
}

struct Entry {
    plan: Arc<Prepared>,
    bytes: usize,
    last_use: u64,
}

impl PlanCache {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The plan for a key. Other threads go on while `make` gives a new one with its size.
    pub fn find_or_make(
        &self,
        key: PlanKey,
        make: impl FnOnce() -> Result<Option<(Prepared, usize)>>,
    ) -> Result<Option<Arc<Prepared>>> {
        if let found @ Some(_) = self.entries().find(key) {
            return Ok(found);
        }
        let Some((plan, bytes)) = make()? else { return Ok(None) };
        let plan = Arc::new(plan);
        if bytes <= MOST_BYTES {
            // Freeing a GPU's plan waits for its stream, so the lock is released first.
            let evicted = self.entries().insert(key, plan.clone(), bytes.max(LEAST_BYTES));
            drop(evicted);
        }
        Ok(Some(plan))
    }

    pub fn clear(&self) {
        let evicted = std::mem::take(&mut self.entries().plans);
        drop(evicted);
    }
}

impl Entries {
    fn find(&mut self, key: PlanKey) -> Option<Arc<Prepared>> {
        self.clock += 1;
        let entry = self.plans.get_mut(&key)?;
        entry.last_use = self.clock;
        Some(entry.plan.clone())
    }

    /// Gives the entries that had to go, which are those that have waited longest.
    fn insert(&mut self, key: PlanKey, plan: Arc<Prepared>, bytes: usize) -> Vec<Entry> {
        let mut evicted = Vec::from_iter(self.plans.remove(&key));
        while self.plans.values().map(|entry| entry.bytes).sum::<usize>() + bytes > MOST_BYTES {
            let oldest =
                self.plans.iter().min_by_key(|(_, entry)| entry.last_use).map(|(&key, _)| key);
            evicted.extend(oldest.and_then(|key| self.plans.remove(&key)));
        }
        self.plans.insert(key, Entry { plan, bytes, last_use: self.clock });
        evicted
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use mathmux_api::{ElementType, Route, Table};
    use std::sync::LazyLock;

    #[test]
    fn the_plans_that_were_used_last_stay_within_the_bound() {
        static TABLE: LazyLock<Table<()>> = LazyLock::new(Table::default);
        let (cache, live) = (PlanCache::default(), Arc::new(()));
        let is_made = |len, bytes| {
            let mut is_made = false;
            let key = PlanKey::Convolver(Convolver { ty: ElementType::F32, len });
            let make = || {
                Ok(Some((
                    Prepared {
                        object: TABLE.provider(live.clone()),
                        route: Route::Kernel,
                        origin: None,
                    },
                    bytes,
                )))
                .inspect(|_| is_made = true)
            };
            assert!(cache.find_or_make(key, make).unwrap().is_some());
            is_made
        };
        let third = MOST_BYTES / 3;
        let made = [1, 2, 3, 1, 4, 1, 3, 2].map(|len| is_made(len, third));
        assert_eq!(made, [true, true, true, false, true, false, false, true]);
        assert!(is_made(5, MOST_BYTES + 1) && is_made(5, MOST_BYTES + 1));
        assert_eq!(Arc::strong_count(&live), 1 + 3);
        assert!((10..1000).all(|len| is_made(len, 0)));
        assert_eq!(Arc::strong_count(&live), 1 + MOST_BYTES / LEAST_BYTES);
    }
}
