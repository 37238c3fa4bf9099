//! Groups a build's machine loops by the source loops that they come from.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::elements::{Context, Shape, only};
use super::inline_assembly::WrittenAt;
use super::outline::{LoopId, Outline};
use super::roles;
use super::site::{self, Site, Step};
use super::twins::Twins;
use crate::analysis::function_filter::readable_name;
use crate::analysis::{Absence, Authorship, Role};
use crate::asm::flow::Flow;
use crate::asm::loops::{self, Cycle};
use crate::asm::program::{Origin, Program, StatementId};
use crate::asm::reader::Format;
use crate::build::native::{Family, MachineCode, Remark, RemarkKind};
use crate::project::NativeLanguage;
use crate::source::{Line, Range};

pub(super) struct Mapping {
    /// The origin of each statement is its line in the source.
    pub program: Arc<Program>,
    pub format: Format,
    /// They are in file order.
    pub groups: Vec<Group>,
    /// The innermost loops of the source that have no machine loop, by their first lines.
    pub absent: Vec<(Line, Absence)>,
}

/// The machine loops of one source loop in one function.
pub(super) struct Group {
    pub site: Site,
    pub symbol: String,
    pub function: String,
    pub lines: (Line, Line),
    pub authorship: Authorship,
    /// The compiler shared its statements out among several loops or calls.
    pub is_split: bool,
    /// Other loops are written inside it.
    pub is_outer: bool,
    /// The compiler's reason for not vectorising it.
    pub reason: Option<String>,
    /// A main loop is the first.
    pub loops: Vec<MachineLoop>,
}

pub(super) struct MachineLoop {
    pub cycle: Cycle,
    pub shape: Shape,
    pub role: Role,
    pub elements: Option<u32>,
    pub lanes: Option<u32>,
}

impl Group {
    /// Compilers give a loop of unknown strides a copy for the case that they are all 1.
    pub fn needs_unit_stride(&self, found: &MachineLoop) -> bool {
        let has_unknown_stride = |it: &MachineLoop| it.shape.motion.has_unknown_stride;
        !has_unknown_stride(found) && self.loops.iter().any(has_unknown_stride)
    }
}

pub(super) struct Mapper<'a> {
    pub outline: &'a Outline,
    pub twins: &'a Twins,
    pub assembly_lines: &'a FxHashMap<StatementId, WrittenAt>,
    pub language: NativeLanguage,
}

impl Mapper<'_> {
    pub fn map(&self, code: MachineCode) -> Mapping {
        let mut by_site: FxHashMap<Site, Vec<Cycle>> = FxHashMap::default();
        for cycle in loops::innermost(&code.program) {
            if let Some(site) = self.site_of(&code, &cycle) {
                by_site.entry(site).or_default().push(cycle);
            }
        }
        let mut groups =
            Vec::from_iter(by_site.into_iter().map(|it| self.group(&code, it.0, it.1)));
        groups.sort_by_key(|it| (it.lines.0, it.site.steps.len(), it.loops[0].cycle.path[0]));
        Mapping {
            absent: self.absent(&code, &groups),
            format: code.format,
            program: Arc::new(self.on_source_lines(code)),
            groups,
        }
    }

    fn site_of(&self, code: &MachineCode, cycle: &Cycle) -> Option<Site> {
        let mut candidates = site::candidates(code, self.outline, &cycle.path);
        let written = self.assembly_lines.get(&cycle.path[0]);
        if let Some(written) = written.filter(|_| is_inline_assembly(code, cycle)) {
            let mut site = candidates.into_iter().max_by_key(|it| it.steps.len())?;
            site.steps.pop_if(|it| matches!(it, Step::Line(_)));
            site.steps.push(Step::Line(written.label_line));
            return Some(site);
        }
        // The scalar build's line table is the truer one, as less code has been moved or made up.
        let known = candidates.iter().position(|it| self.twins.has(it));
        (!candidates.is_empty()).then(|| candidates.swap_remove(known.unwrap_or(0)))
    }

    fn group(&self, code: &MachineCode, site: Site, cycles: Vec<Cycle>) -> Group {
        let twins = self.twins.at(&site);
        let authorship = match is_inline_assembly(code, &cycles[0]) {
            true => Authorship::Assembly,
            false if twins.iter().any(|it| it.is_vector) => Authorship::Intrinsics,
            false => Authorship::Compiler,
        };
        let machine_loop = |cycle: Cycle| {
            let shape = Shape::of(&code.program, &cycle.path);
            let context = self.context(code, &site, &cycle);
            let elements = match authorship {
                Authorship::Assembly => None,
                _ if twins.is_empty() => self
                    .is_left_whole(code, &site, &cycle, &shape, context)
                    .then_some(1),
                _ => shape.elements(&twins, context),
            };
            let lanes = elements.filter(|_| authorship == Authorship::Compiler);
            MachineLoop {
                lanes: lanes
                    .and_then(|it| only(twins.iter().filter_map(|twin| shape.lanes(twin, it)))),
                role: Role::Main,
                elements,
                shape,
                cycle,
            }
        };
        let mut loops: Vec<MachineLoop> = cycles.into_iter().map(machine_loop).collect();
        assign_roles(&code.program, &mut loops);
        let is_split = code.remarks.iter().any(|it| {
            it.kind == RemarkKind::Split
                && site.is_subject_of(it, self.outline, code, &loops[0].cycle.path)
        });
        if is_split {
            promote_parts(code, site.lines(self.outline).0, &mut loops);
        }
        let main = &loops[0];
        let (first, last) = site.lines(self.outline);
        let written = main
            .cycle
            .path
            .iter()
            .filter_map(|it| self.assembly_lines.get(it));
        let symbol = code.symbol_of(main.cycle.path[0]);
        Group {
            symbol: symbol.into(),
            function: function_name(symbol, self.language),
            lines: (first, written.map(|it| it.line).fold(last, Line::max)),
            reason: (!main.shape.is_vector && authorship == Authorship::Compiler)
                .then(|| self.reason(code, &site, &main.cycle))
                .flatten(),
            is_outer: matches!(site.last(), Step::Loop(id) if !self.outline.is_innermost(id)),
            is_split,
            authorship,
            site,
            loops,
        }
    }

    /// An outer loop has no twin if its inner loops were unrolled fully once they were vectorised.
    /// This tells whether the compiler did nothing to the outer loop itself.
    fn is_left_whole(
        &self,
        code: &MachineCode,
        site: &Site,
        cycle: &Cycle,
        shape: &Shape,
        context: Context,
    ) -> bool {
        let (first, last) = site.lines(self.outline);
        let places = || {
            cycle
                .path
                .iter()
                .flat_map(|&it| code.program.inline_stack(it))
        };
        let copies_it = |remark: &Remark| match remark.kind {
            RemarkKind::Vectorised => site.is_subject_of(remark, self.outline, code, &cycle.path),
            // gcc puts these on any line of the body.
            RemarkKind::PartlyUnrolled | RemarkKind::Jammed(_) => {
                let line = remark.position.line;
                (first..=last).contains(&line) || places().any(|it| it.line == line)
            }
            _ => false,
        };
        let is_single = match code.family {
            Family::Clang => shape.copies == Some(1),
            Family::Gcc => !code.remarks.iter().any(copies_it),
            Family::Rustc | Family::Cargo => false,
        };
        is_single
            && self.twins.has_loop_inside(site)
            && context.jammed_by.is_none()
            && !context.is_outer_loop_vectorised
    }

    fn context(&self, code: &MachineCode, site: &Site, cycle: &Cycle) -> Context {
        let outer = || {
            code.remarks
                .iter()
                .filter(|it| site.is_inside(it, self.outline))
        };
        let is_vectorised_itself = code.remarks.iter().any(|it| {
            it.kind == RemarkKind::Vectorised
                && site.is_subject_of(it, self.outline, code, &cycle.path)
        });
        Context {
            counts_trips: code.family == Family::Gcc,
            counts_copies: code.family == Family::Clang,
            jammed_by: outer().find_map(|it| match it.kind {
                RemarkKind::Jammed(factor) => Some(factor),
                _ => None,
            }),
            is_outer_loop_vectorised: !is_vectorised_itself
                && outer().any(|it| it.kind == RemarkKind::Vectorised),
        }
    }

    /// Several loops may come through one line of a library, so reasons there must agree.
    fn reason(&self, code: &MachineCode, site: &Site, cycle: &Cycle) -> Option<String> {
        let reasons = |is_own: bool| {
            code.remarks
                .iter()
                .filter_map(move |remark| match &remark.kind {
                    RemarkKind::NotVectorised(reason) if remark.file.is_none() == is_own => (site
                        .is_subject_of(remark, self.outline, code, &cycle.path))
                    .then_some(reason),
                    _ => None,
                })
        };
        reasons(true)
            .next()
            .or_else(|| only(reasons(false)))
            .cloned()
    }

    fn absent(&self, code: &MachineCode, groups: &[Group]) -> Vec<(Line, Absence)> {
        let program = &code.program;
        let mut fates: FxHashMap<LoopId, Absence> = FxHashMap::default();
        for statement in program.statements.indices() {
            let leaves = matches!(
                program.statement(statement).flow,
                Flow::Call | Flow::Jump | Flow::IndirectJump
            );
            let text = program.statement_text(statement);
            let callee = ["memset", "memcpy", "memmove", "strlen"].into_iter();
            let callee = callee.filter(|_| leaves).find(|it| text.contains(it));
            for id in code
                .own_places(statement)
                .flat_map(|it| self.outline.around(it))
            {
                let fate = fates.entry(id).or_insert(Absence::Dissolved);
                *fate = callee.map_or(*fate, Absence::Call);
            }
        }
        let is_present = |id| {
            groups
                .iter()
                .any(|it| it.site.steps.contains(&Step::Loop(id)))
        };
        let written = self.outline.loops.iter_enumerated();
        (written.filter(|&(id, _)| self.outline.is_innermost(id) && !is_present(id)))
            .map(|(id, it)| (it.line, *fates.get(&id).unwrap_or(&Absence::NoCode)))
            .collect()
    }

    /// A statement from no line of the file takes the line of the one before it.
    fn on_source_lines(&self, code: MachineCode) -> Program {
        let mut last = Line::FIRST;
        let origin = |statement| {
            let written = self.assembly_lines.get(&statement).map(|it| it.line);
            let compiled = || Some(code.own_places(statement).next()?.line);
            last = written.or_else(compiled).unwrap_or(last);
            Origin {
                range: Range::in_line(last, 0, 0),
                frame: None,
            }
        };
        let origins: Vec<Origin> = code.program.statements.indices().map(origin).collect();
        let mut program = code.program;
        for label in &mut program.labels {
            label.origin = origins
                .get(label.position.index())
                .copied()
                .unwrap_or_default();
        }
        for (statement, origin) in program.statements.iter_mut().zip(origins) {
            statement.origin = origin;
        }
        program
    }
}

fn is_inline_assembly(code: &MachineCode, cycle: &Cycle) -> bool {
    cycle.path.iter().all(|&it| code.is_inline_assembly[it])
}

/// It also puts the loops in the order of their roles.
fn assign_roles(program: &Program, loops: &mut [MachineLoop]) {
    let are_counted = |is_vector: bool| {
        (loops.iter()).all(|it| it.shape.is_vector != is_vector || it.elements.is_some())
    };
    let rank = |it: &MachineLoop| {
        let size = match are_counted(it.shape.is_vector) {
            true => (it.elements.unwrap_or(0), 0),
            false => (it.shape.motion.moved_bytes(), it.shape.length),
        };
        (it.shape.is_vector, size)
    };
    let ranked = Vec::from_iter(loops.iter().map(|it| (&it.cycle.path[..], rank(it))));
    let roles = roles::assign(program, &ranked);
    for (found, role) in loops.iter_mut().zip(roles) {
        found.role = role;
    }
    loops.sort_by_key(|it| (it.role, std::cmp::Reverse(it.elements)));
}

/// Each part of a split loop does all the elements. It has statements that no loop before it has.
fn promote_parts(code: &MachineCode, head: Line, loops: &mut [MachineLoop]) {
    let mut seen = FxHashSet::default();
    for found in loops.iter_mut() {
        let places = (found.cycle.path.iter()).filter_map(|&it| code.own_places(it).next());
        let lines: FxHashSet<Line> = places.map(|it| it.line).filter(|&it| it != head).collect();
        if !lines.is_empty() && lines.is_disjoint(&seen) {
            found.role = Role::Main;
        }
        seen.extend(lines);
    }
    loops.sort_by_key(|it| it.role);
}

/// gcc adds a suffix to the copies that it makes. gfortran puts a module's name in front of a
/// procedure's, or else an underscore behind it.
fn function_name(symbol: &str, language: NativeLanguage) -> String {
    let plain = symbol.split('.').next().unwrap_or(symbol);
    match (language, plain.split_once("_MOD_")) {
        (NativeLanguage::Rust, _) => readable_name(symbol),
        (NativeLanguage::Fortran, Some((_, procedure))) => procedure.into(),
        (NativeLanguage::Fortran, None) => plain.trim_end_matches('_').into(),
        _ => readable_name(plain),
    }
}
