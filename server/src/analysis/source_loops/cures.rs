//! Finds out what flags and `restrict` would gain, by compiling the file with them.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::compile::{Compiled, Order};
use super::edits::restrict_parameters;
use super::mapping::{Group, Mapper};
use super::site::Site;
use super::twins::Twins;
use super::units;
use crate::analysis::assembly::Costing;
use crate::analysis::{Authorship, Loop, Pace, SourceCure, Trial};
use crate::build::native::{Family, Session, Variant};
use crate::build::{Built, Failure, Outcome, Program, Request};
use crate::cpu::{Bound, Spread};
use crate::source::Text;
use crate::source::c::Source;
use crate::toolchain::{Cancel, Run, RunError};

/// A cure is named if it takes a loop to this share of its cycles, or less.
const WORTHWHILE: f64 = 0.87;

/// What each source loop would cost under each set of cures that was compiled.
#[derive(Default)]
pub(crate) struct Trials(FxHashMap<Site, Vec<Trial>>);

pub(super) struct Plan {
    pub order: Order,
    pub base: Arc<Built<Compiled>>,
    pub cures: Vec<SourceCure>,
    pub spread: Spread,
}

/// Gives the cures that might help a source loop, whose main loop is `main`.
pub(super) fn candidates(
    order: &Order,
    compiled: &Compiled,
    group: &Group,
    main: Loop,
) -> Vec<SourceCure> {
    let (flags, shape) = (&compiled.build.flags, &group.loops[0].shape);
    let has = |flag: &str| flags.words.iter().any(|it| it == flag);
    let may_reorder = shape.float_lanes > 0
        && matches!(order.compiler.family, Family::Clang | Family::Gcc)
        && !has("-ffast-math")
        && !has("-Ofast");
    let is_for_core = flags
        .processor()
        .is_some_and(|it| it == "native" || it == order.core.name);
    let source = order.language.is_c().then(|| order.request.input.source());
    let has_pointers =
        || source.is_some_and(|it| !restrict_parameters(it, main.first_line()).is_empty());
    let mut costs = (0..main.body.len()).flat_map(|place| &main.instruction(place).costed.cost);
    let stores = costs.any(|it| it.instruction.stores());
    let cures = [
        (
            SourceCure::Level,
            !matches!(flags.level(), Some("3" | "fast")),
        ),
        (SourceCure::Restrict, stores && has_pointers()),
        (
            SourceCure::Reassociation,
            may_reorder && main.cost.bottleneck == Bound::Latency && !has("-fassociative-math"),
        ),
        (SourceCure::FastMath, may_reorder && !shape.is_vector),
        (
            SourceCure::Processor,
            !is_for_core && group.authorship == Authorship::Compiler,
        ),
    ];
    let is_comparable = group.loops[0].elements.is_some();
    cures
        .into_iter()
        .filter_map(|(cure, fits)| (fits && is_comparable).then_some(cure))
        .collect()
}

impl Trials {
    /// Gives the trials that gain on the loop, and on every trial that asks for less. The fastest
    /// is the first.
    pub(super) fn worthwhile(&self, site: &Site, present: Pace) -> Vec<Trial> {
        let all = self.0.get(site).map_or(&[][..], Vec::as_slice);
        let gains = |trial: &&Trial| {
            let others = all.iter().filter(|other| other.asks_less_than(trial));
            let mut paces = others.map(|it| it.pace).chain([present]);
            paces.all(|it| trial.pace.cycles <= WORTHWHILE * it.cycles)
        };
        let mut trials: Vec<Trial> = all.iter().filter(gains).cloned().collect();
        trials.sort_by(|a, b| a.pace.cycles.total_cmp(&b.pace.cycles));
        trials
    }
}

impl Plan {
    pub fn request(&self) -> Request {
        let base = &self.order.request;
        let step = (
            &self.order.compiler,
            self.order.core.name,
            &self.cures,
            self.spread,
        );
        // The sites of the trials must be those of the base, which has the lines of its own text.
        let step = (step, &self.base.request.input.text);
        let input = &self.base.request.input;
        Request::new(
            input,
            &base.surroundings,
            step,
            &[&self.order.compiler.path],
        )
    }

    pub fn run(&self, cancel: &Cancel) -> Option<Built<Trials>> {
        self.request().run(cancel, |program, run| {
            Ok::<_, Failure>(Outcome {
                product: (self
                    .base
                    .product
                    .as_ref()
                    .map(|it| self.try_all(it, program, run)))
                .transpose()?,
                messages: Vec::new(),
                bytes: 0,
            })
        })
    }

    /// Each cure is tried alone, and then with a wider processor. `-O3` goes with all of them, as
    /// gcc vectorises little below it.
    fn sets(&self) -> Vec<Vec<SourceCure>> {
        let wanted = |cure| self.cures.contains(&cure).then_some(cure);
        let others = [
            SourceCure::Restrict,
            SourceCure::Reassociation,
            SourceCure::FastMath,
        ];
        let mut sets = Vec::new();
        for other in [None]
            .into_iter()
            .chain(others.into_iter().filter_map(wanted).map(Some))
        {
            for processor in [None, wanted(SourceCure::Processor)] {
                sets.push(
                    [wanted(SourceCure::Level), other, processor]
                        .into_iter()
                        .flatten()
                        .collect(),
                );
            }
        }
        sets.dedup();
        sets.retain(|set: &Vec<SourceCure>| !set.is_empty());
        sets
    }

    fn try_all(&self, base: &Compiled, program: &Program, run: &Run) -> Result<Trials, RunError> {
        let order = &self.order;
        let mut session = Session::new(&order.compiler, program, run)?;
        session.resume(&base.build.flags, &base.aids)?;
        let plain = order.prepared(&program.text);
        // At another level, loops are interchanged and split in other ways.
        let own_twins = (self.cures.contains(&SourceCure::Level))
            .then(|| order.twins(&session, &plain, &SourceCure::Level.flags()));
        let own_twins = own_twins.transpose()?;
        let mut tester = Tester {
            plan: self,
            session,
            twins: own_twins.as_ref().unwrap_or(&base.twins),
            processor_flags: order.processor_flags(),
            trials: Trials::default(),
        };
        for set in self.sets() {
            match set.contains(&SourceCure::Restrict) {
                true => tester.try_set(&set, &order.prepared(&restricted(&program.text, base)))?,
                false => tester.try_set(&set, &plain)?,
            }
        }
        Ok(tester.trials)
    }
}

fn restricted(text: &Text, base: &Compiled) -> Text {
    let source = Source::new(text.clone());
    let mut edits = Vec::from_iter(
        base.mapping
            .groups
            .iter()
            .flat_map(|it| restrict_parameters(&source, it.lines.0)),
    );
    edits.sort_by_key(|edit| edit.range.start);
    edits.dedup();
    text.apply(&edits)
}

struct Tester<'a> {
    plan: &'a Plan,
    session: Session<'a>,
    twins: &'a Twins,
    /// Those that the compiler has refused are taken out.
    processor_flags: Vec<String>,
    trials: Trials,
}

impl Tester<'_> {
    fn try_set(&mut self, cures: &[SourceCure], text: &Text) -> Result<(), RunError> {
        let order = &self.plan.order;
        let names_processor = cures.contains(&SourceCure::Processor);
        let mut flags = Vec::from_iter(cures.iter().flat_map(|cure| cure.flags()));
        match self.processor_flags.first() {
            None if names_processor => return Ok(()),
            flag => flags.extend(flag.filter(|_| names_processor).cloned()),
        }
        let code = match self.session.compile(Variant::with_flags(text, &flags))? {
            Ok(code) => code,
            Err(errors) if names_processor && errors.iter().all(|it| it.location.is_none()) => {
                self.processor_flags.remove(0);
                return self.try_set(cures, text);
            }
            Err(_) => return Ok(()),
        };
        let mapper = Mapper {
            outline: &order.outline(text),
            twins: self.twins,
            assembly_lines: &FxHashMap::default(),
            language: order.language,
        };
        let mapping = mapper.map(code);
        let mut costing = Costing::default();
        for (group, pace) in units::paces(&mapping, &order.core, self.plan.spread, &mut costing) {
            let trial = pace.is_per_element.then(|| Trial {
                cures: cures.into(),
                flags: flags.clone(),
                pace,
            });
            self.trials
                .0
                .entry(group.site.clone())
                .or_default()
                .extend(trial);
        }
        Ok(())
    }
}
