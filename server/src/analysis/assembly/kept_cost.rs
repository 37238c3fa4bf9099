//! The cost of a loop as a report keeps it.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::code::{Costed, Placed, lead_in_costs};
use crate::cpu::{Assumption, Bound, Bounds, Core, Cycles, LoopCost, Spread};

/// All that a loop's cost on a core depends on. Two are equal if they share their `Costed`.
#[derive(Clone)]
pub(super) struct LoopKey {
    /// The known instructions that run just before the loop, and then its body.
    instructions: Arc<[Arc<Costed>]>,
    lead_in: usize,
}

/// It reads as a `LoopCost`. The fields here are the main figures of that, and are always at hand.
/// The details take ten times the memory of the loop's text, so those of a very large file are
/// dropped, and worked out again for whoever asks.
pub(crate) struct KeptCost {
    pub cycles: Cycles,
    pub bottleneck: Bound,
    pub bounds: Bounds,
    pub micro_ops: u32,
    pub assumptions: Vec<Assumption>,
    pub is_least: bool,
    pub estimated: bool,
    whole: OnceLock<Box<LoopCost>>,
    key: LoopKey,
    core: Arc<Core>,
    spread: Spread,
}

impl LoopKey {
    /// `lead_in` and `body` index the instructions.
    pub fn new(instructions: &[Placed], lead_in: &[usize], body: &[usize]) -> LoopKey {
        let known = lead_in_costs(instructions, lead_in).len();
        let indexes = lead_in[lead_in.len() - known..].iter().chain(body);
        LoopKey {
            instructions: indexes.map(|&it| instructions[it].costed.clone()).collect(),
            lead_in: known,
        }
    }

    pub fn unknown_instructions(&self) -> u32 {
        let unknown = self.instructions.iter().filter(|it| it.cost.is_err());
        unknown.count() as u32
    }

    fn cost(&self, core: &Core, spread: Spread, known: Option<Bounds>) -> LoopCost {
        let (lead_in, body) = self.instructions.split_at(self.lead_in);
        let lead_in = Vec::from_iter(lead_in.iter().flat_map(|it| &it.cost));
        let body = Vec::from_iter(body.iter().map(|it| it.cost.as_ref().ok()));
        core.loop_cost_with(&lead_in, &body, spread, known)
    }

    fn addresses(&self) -> impl Iterator<Item = usize> {
        self.instructions.iter().map(|it| Arc::as_ptr(it).addr())
    }
}

impl PartialEq for LoopKey {
    fn eq(&self, other: &LoopKey) -> bool {
        self.lead_in == other.lead_in && self.addresses().eq(other.addresses())
    }
}

impl Eq for LoopKey {}

impl Hash for LoopKey {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.addresses().for_each(|it| hasher.write_usize(it));
    }
}

impl KeptCost {
    pub(super) fn new(key: LoopKey, core: Arc<Core>, spread: Spread, keeps_details: bool) -> Self {
        let cost = key.cost(&core, spread, None);
        KeptCost {
            cycles: cost.cycles,
            bottleneck: cost.bottleneck,
            bounds: cost.bounds,
            micro_ops: cost.micro_ops,
            assumptions: cost.assumptions.clone(),
            is_least: cost.is_least,
            estimated: cost.estimated,
            whole: match keeps_details {
                true => Box::new(cost).into(),
                false => OnceLock::new(),
            },
            key,
            core,
            spread,
        }
    }

    /// If the details were dropped, this gives a copy to work them out in, so that they go with it.
    pub(in crate::analysis) fn scratch_copy(&self) -> Option<KeptCost> {
        self.whole.get().is_none().then(|| KeptCost {
            assumptions: self.assumptions.clone(),
            whole: OnceLock::new(),
            key: self.key.clone(),
            core: self.core.clone(),
            ..*self
        })
    }
}

impl Deref for KeptCost {
    type Target = LoopCost;

    fn deref(&self) -> &LoopCost {
        let again = || self.key.cost(&self.core, self.spread, Some(self.bounds));
        self.whole.get_or_init(|| Box::new(again()))
    }
}
