//! A core's rules, and finding those for one instruction among the thousands of an import.

use std::sync::Arc;

use dashmap::DashMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::pattern::Pattern;
use crate::asm::forms::Parts;
use crate::asm::instruction::Traits;
use crate::cpu::sorted::SortedRules;

#[derive(Clone, Copy)]
pub(in crate::cpu) struct Rule<'a> {
    pub(super) pattern: Pattern<'a>,
    pub fields: &'a str,
    pub file: &'a str,
    pub line: usize,
    pub source: &'a str,
}

pub(in crate::cpu) struct RuleList<'a> {
    /// In the order that they apply. The other fields hold places in this list.
    all: Vec<Rule<'a>>,
    by_mnemonic: FxHashMap<&'a str, Vec<usize>>,
    /// The rules for more than one mnemonic.
    families: Vec<usize>,
    /// Those of both kinds for each mnemonic that was asked for, in order.
    found: DashMap<&'static str, Arc<[usize]>, FxBuildHasher>,
    /// A layer of measurements, and the number of rules that apply before it.
    sorted: Option<(&'static SortedRules, usize)>,
}

impl Default for RuleList<'_> {
    fn default() -> Self {
        RuleList {
            all: Vec::new(),
            by_mnemonic: FxHashMap::default(),
            families: Vec::new(),
            found: DashMap::with_hasher_and_shard_amount(FxBuildHasher, 4),
            sorted: None,
        }
    }
}

impl<'a> RuleList<'a> {
    /// All rules must be added before the first is looked for.
    pub(super) fn push(&mut self, rule: Rule<'a>) {
        let places = match rule.pattern.only_mnemonic() {
            Some(mnemonic) => self.by_mnemonic.entry(mnemonic).or_default(),
            None => &mut self.families,
        };
        places.push(self.all.len());
        self.all.push(rule);
    }

    pub fn push_sorted(&mut self, layer: &'static SortedRules) {
        self.sorted = Some((layer, self.all.len()));
    }

    /// In the order that they apply.
    pub fn matching(&self, form: Parts, traits: Traits) -> Vec<Rule<'a>> {
        let mut places = self.of_mnemonic(form.0).to_vec();
        places.retain(|&place| self.all[place].pattern.fits_the_rest(form, traits));
        let mut rules = Vec::from_iter(places.iter().map(|&place| self.all[place]));
        if let Some((layer, earlier)) = self.sorted {
            let rule = |(line, text): (usize, &'static str)| {
                let (pattern, fields) = text.split_once(" : ")?;
                Some(Rule {
                    pattern: Pattern::new(pattern).ok()?,
                    fields,
                    file: layer.file,
                    line,
                    source: layer.source,
                })
            };
            let measured = layer.of_mnemonic(form.0).filter_map(rule);
            let turn = places.partition_point(|&place| place < earlier);
            rules.splice(
                turn..turn,
                measured.filter(|it| it.pattern.fits_the_rest(form, traits)),
            );
        }
        rules
    }

    fn of_mnemonic(&self, mnemonic: &'static str) -> Arc<[usize]> {
        if let Some(places) = self.found.get(mnemonic) {
            return places.clone();
        }
        let own = self.by_mnemonic.get(mnemonic).into_iter().flatten();
        let families = (self.families.iter()).filter(|&&it| self.all[it].pattern.names(mnemonic));
        let mut places = Vec::from_iter(own.chain(families).copied());
        places.sort_unstable();
        self.found.entry(mnemonic).or_insert(places.into()).clone()
    }

    #[cfg(test)]
    pub fn iter(&self) -> impl Iterator<Item = &Rule<'a>> {
        self.all.iter()
    }
}
