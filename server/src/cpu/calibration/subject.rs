//! The form that is being fitted, and what the model predicts for its probes.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::probes::{PERIOD, Probe};
use super::timings::Timings;
use crate::asm::instruction::FormId;
use crate::asm::{self, Instruction, Syntax};
use crate::cpu::model::Model;
use crate::cpu::timing::Timing;
use crate::cpu::{Cycles, InstructionCost};

/// A model, with the forms that were fitted so far.
pub(super) struct Fitted<'a> {
    pub model: &'a Model<'a>,
    timings: FxHashMap<FormId, Arc<Timing>>,
}

pub(super) struct Subject<'a> {
    pub fitted: &'a Fitted<'a>,
    /// As its probes have it.
    pub instruction: Instruction,
    /// The model's timing, and the one that the fit has come to.
    pub base: Arc<Timing>,
    pub timing: Timing,
    /// The same operation was timed on registers and without a mask, which is the surer timing.
    pub has_timed_twin: bool,
    measured: Option<&'a BTreeMap<Probe, Cycles>>,
}

impl<'a> Fitted<'a> {
    pub fn new(model: &'a Model<'a>) -> Fitted<'a> {
        Fitted {
            model,
            timings: FxHashMap::default(),
        }
    }

    pub fn insert(&mut self, form: FormId, timing: Timing) {
        self.timings.insert(form, timing.into());
    }

    pub fn has(&self, form: FormId) -> bool {
        self.timings.contains_key(&form)
    }

    fn timing(&self, instruction: &Instruction) -> Option<Arc<Timing>> {
        let fitted = self.timings.get(&instruction.form).cloned();
        fitted.or_else(|| self.model.timing(instruction).ok())
    }
}

impl<'a> Subject<'a> {
    /// `None` for a form that its probe's text does not read as.
    pub fn new(form: FormId, timings: &'a Timings, fitted: &'a Fitted<'a>) -> Option<Subject<'a>> {
        let instruction =
            parse(Probe::Throughput.lines(form)?.last()?).filter(|it| it.form == form)?;
        Some(Subject {
            fitted,
            base: fitted.model.timing(&instruction).ok()?,
            timing: Timing::clone(&*fitted.timing(&instruction)?),
            has_timed_twin: false,
            measured: timings.0.get(&form),
            instruction,
        })
    }

    pub fn finish(self) -> (Instruction, Arc<Timing>, Timing) {
        (self.instruction, self.base, self.timing)
    }

    pub fn measured(&self, probe: Probe) -> Option<Cycles> {
        self.measured?.get(&probe).copied()
    }

    /// Takes over the twin's new figures, where the model had the same old ones for both.
    pub fn inherit(&mut self, twin: &Subject) {
        self.has_timed_twin = twin.measured.is_some();
        if self.base.latency == twin.base.latency {
            self.timing.latency = twin.timing.latency;
        }
        if self.base.ports == twin.base.ports && self.base.slots >= twin.base.slots {
            self.timing.ports.clone_from(&twin.timing.ports);
            self.timing.slots = self.base.slots - twin.base.slots + twin.timing.slots;
        }
    }

    /// The costs of a probe's first copies, with all that is fitted so far.
    pub fn costs(&self, probe: Probe, copies: usize) -> Option<Vec<InstructionCost>> {
        let lines = probe.lines(self.instruction.form)?;
        let own = Arc::new(self.timing.clone());
        let cost = |line: &String| {
            let instruction = parse(line)?;
            let timing = match instruction.form == self.instruction.form {
                true => own.clone(),
                false => self.fitted.timing(&instruction)?,
            };
            Some(self.fitted.model.cost_with(&instruction, timing))
        };
        lines[..lines.len() / PERIOD * copies]
            .iter()
            .map(cost)
            .collect()
    }

    /// The cycles per copy that a probe's chains take, and those that its ports and slots allow.
    pub fn predicted(&self, probe: Probe) -> Option<(Cycles, Cycles)> {
        let costs = self.costs(probe, PERIOD)?;
        let bounds = self
            .fitted
            .model
            .simple_bounds(&Vec::from_iter(costs.iter().map(Some)));
        Some((
            bounds.latency / PERIOD as f64,
            bounds.ports.max(bounds.front_end) / PERIOD as f64,
        ))
    }
}

fn parse(line: &str) -> Option<Instruction> {
    asm::parse(line, Syntax::Intel).ok()
}
