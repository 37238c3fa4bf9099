//! The builds of a timed sweep. Combinations that differ only in their launch share one.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use lru::LruCache;

use crate::analysis::sweep::axes::REGISTER_CAP;
use crate::analysis::sweep::builds::Build;
use crate::analysis::sweep::plan::Plan;
use crate::analysis::sweep::space::Combination;
use crate::toolchain::Cancel;

const MOST_KEPT: NonZeroUsize = NonZeroUsize::new(256).unwrap();

/// It holds `None` for a build that was cancelled.
type Slot = Arc<OnceLock<Option<Arc<Build>>>>;

pub(super) struct Builder<'a> {
    plan: &'a Plan,
    cancel: &'a Cancel,
    slots: Mutex<LruCache<Combination, Slot>>,
}

impl<'a> Builder<'a> {
    pub fn new(plan: &'a Plan, cancel: &'a Cancel) -> Builder<'a> {
        Builder {
            plan,
            cancel,
            slots: Mutex::new(LruCache::new(MOST_KEPT)),
        }
    }

    /// Builds for the GPU `target`, or waits for the thread that already does.
    pub fn get(&self, combination: &Combination, target: &str) -> Option<Arc<Build>> {
        let plan = self.plan;
        let mut key = Combination {
            arguments: Vec::new(),
            target: target.into(),
            ..combination.clone()
        };
        key.defines.retain(|(name, _)| {
            plan.code.uses(name)
                || !plan.launch.mentions(name)
                || name == REGISTER_CAP
                || plan
                    .description
                    .kernel
                    .as_ref()
                    .is_some_and(|kernel| kernel.contains(name.as_str()))
        });
        let slots = self.slots.lock();
        let slot = slots
            .unwrap_or_else(PoisonError::into_inner)
            .get_or_insert(key.clone(), Slot::default)
            .clone();
        slot.get_or_init(|| Build::new(plan, &key, self.cancel).map(Arc::new))
            .clone()
    }
}
