//! The report on an assembly file.

pub(crate) mod binary;
mod blanks;
mod code;
mod core_choice;
mod costing;
mod costs;
mod excerpts;
mod kept_cost;
mod limit;
mod line_cost;
pub(crate) mod markers;

mod problems;
mod regions;
#[cfg(test)]
mod tests;
mod tools;
mod units;
mod unknown;
mod warnings;

use std::sync::Arc;

pub(super) use code::lead_in_costs;
pub(crate) use code::{BodyLine, Costed, CostedCode, Placed};
pub(crate) use excerpts::Excerpts;
pub(crate) use kept_cost::KeptCost;
pub(crate) use limit::{Peak, PortWork};
pub(crate) use line_cost::LineCost;
pub(super) use problems::add_reader_problems;
pub(super) use regions::regions_of;
pub(super) use tools::Tools;
pub(super) use units::{assumed_path, doubts_on_code};
pub(super) use unknown::MAX_WARNINGS as MAX_UNKNOWN_WARNINGS;
pub(super) use warnings::of_loops as loop_warnings;

use super::{AssemblyIssue, Finding, Issue, Job, Report, Snapshot, amdgpu};
use crate::asm::Isa;
use crate::asm::limits::Limit;
use crate::asm::problem::ProblemKind;
use crate::asm::program::Program;
use crate::asm::reader::{self, Foreign, Pieces, Source};
use crate::build::Surroundings;
use crate::cpu;
use crate::source::{Code, Diagnostic, Freshness, Line, MAX_FILE_BYTES, Range, Severity, Text};
use blanks::with_plain_blanks;
pub(super) use core_choice::core_for;
pub(super) use costing::Costing;
use costs::Costs;
use tools::Progress;
use units::UnitBuilder;

/// A file shows this many of the bad lines in the user's model files.
const MAX_MODEL_PROBLEMS: usize = 8;
/// In the terminal, a file with more instructions keeps only the main figures of its loops.
const MOST_WITH_DETAILS: usize = 20_000;

#[derive(Default)]
pub(super) struct Analyzer {
    costs: Option<Arc<Costs>>,
    /// They go with the last report.
    pub excerpts: Option<Excerpts>,
    pub tools: tools::Tools,
}

impl Analyzer {
    pub fn analyze(
        &mut self,
        snapshot: &Snapshot,
        surroundings: &Arc<Surroundings>,
        report: &mut Report,
    ) -> Vec<Job> {
        self.excerpts = None;
        if snapshot.text.len() as u64 > MAX_FILE_BYTES {
            let issue = Issue::Reading(ProblemKind::PastLimit(Limit::FileSize));
            (report.findings).push(Finding::warning(Range::default(), issue));
            return Vec::new();
        }
        let text = with_plain_blanks(&snapshot.text);

        let settings = &*snapshot.settings;
        let chosen = settings.cpu.as_deref().map(cpu::find);
        let likely = || {
            chosen
                .iter()
                .flatten()
                .next()
                .map_or(Isa::X86, |core| core.isa)
        };
        let read = reader::detect(&snapshot.path, &text, settings, likely).and_then(|format| {
            let source = Source {
                path: &snapshot.path,
                text: &text,
                format,
                settings,
                files: &*snapshot.files,
            };
            let wants_pieces = snapshot.options.interactive && format.isa() != Isa::Amdgpu;
            read(source, wants_pieces)
        });
        let (source, own, pieces) = match read {
            Ok(read) => read,
            Err(kind) => {
                report.findings.push(foreign(kind, &text));
                return Vec::new();
            }
        };
        report.includes.clone_from(&own.includes);
        if source.format.isa() == Isa::Amdgpu {
            return amdgpu::analyze(
                &mut self.tools,
                snapshot,
                surroundings,
                &source,
                own,
                report,
            );
        }
        let Progress {
            program,
            format,
            stale,
            is_read_alone,
            jobs,
            ..
        } = self
            .tools
            .progress(snapshot, surroundings, &source, own, report);
        let (core, note) = core_for(format.isa(), chosen, &text);
        let (spread, earlier) = (snapshot.options.spread, self.costs.take());
        let mut costs = Costs::new(program.clone(), core.clone(), spread, earlier);
        costs.keeps_details =
            snapshot.options.interactive || program.statements.len() <= MOST_WITH_DETAILS;
        let code = Arc::new(CostedCode {
            core,
            spread,
            instructions: costs.instructions.clone(),
            freshness: if stale {
                Freshness::Stale
            } else {
                Freshness::Current
            },
            marked: regions::marked(&program, &text),
            program,
            format,
        });
        // Until the preprocessor has run, the unknown words may be macros.
        if settings.isa.is_none() && !stale && unknown::is_mostly_unrecognised(&code) {
            report.findings = vec![foreign(Foreign::Isa(reader::OTHER_ISA), &text)];
            return Vec::new();
        }
        let mut units = UnitBuilder {
            code: &code,
            text: &text,
            costs: &mut costs,
        };
        report.units = units.all(&snapshot.options.lines);
        report.findings.extend(note);
        add_findings(&code, &text, &mut report.findings);
        report.targets = vec![code.core.name.into()];
        let costs = self.costs.insert(costs.finish()).clone();
        self.excerpts = (pieces.filter(|_| is_read_alone))
            .and_then(|pieces| Excerpts::new(pieces, snapshot, report, (code, costs)));
        jobs
    }
}

/// Reads a text, and reads it again if its includes and macros show another ISA.
fn read(
    mut source: Source,
    wants_pieces: bool,
) -> Result<(Source, Program, Option<Pieces>), Foreign> {
    let (program, pieces) = match wants_pieces {
        true => Pieces::read(&source),
        false => (reader::read(&source), None),
    };
    let Some(format) = reader::detect_after_expansion(&source, &program)? else {
        return Ok((source, program, pieces));
    };
    source.format = format;
    let program = reader::read(&source);
    Ok((source, program, None))
}

fn add_findings(code: &CostedCode, text: &Text, findings: &mut Vec<Finding>) {
    add_reader_problems(&code.program, findings);
    findings.extend(unknown::findings(code));
    let model_problems = code.core.problems.iter().take(MAX_MODEL_PROBLEMS);
    findings.extend(model_problems.map(|problem| {
        let range = text.trimmed_range(Line::FIRST);
        Diagnostic::new(range, Severity::Warning, Code::Config, problem).into()
    }));
    findings.extend(
        markers::diagnostics(code, text)
            .into_iter()
            .map(Finding::from),
    );
    findings.extend(warnings::of_regions(&code.marked));
}

fn foreign(kind: Foreign, text: &Text) -> Finding {
    let issue = Issue::Assembly(AssemblyIssue::Foreign(kind));
    Finding::note(text.trimmed_range(Line::FIRST), issue)
}
