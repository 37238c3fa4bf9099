//! The report on an assembly file.

mod costs;
mod figures;
pub(crate) mod markers;
mod regions;
mod report;
#[cfg(test)]
mod tests;
mod tools;
mod unknown;
mod warnings;

use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};

pub(crate) use report::*;
pub(crate) use tools::Outcome;
pub(super) use warnings::loop_warnings;

use super::{Job, Report, Snapshot};
use crate::asm::Isa;
use crate::asm::limits::Limit;
use crate::asm::program::Program;
use crate::asm::reader::{self, Source};
use crate::cpu::{self, Core};
use crate::source::{Code, Diagnostic, Line, MAX_FILE_BYTES, Range, Severity, Text};
use costs::Costs;
use figures::Figures;
use tools::Progress;

/// Of the reader's own diagnostics, a file shows this many.
const MAX_READER_DIAGNOSTICS: usize = 100;
/// And this many of the bad lines in the user's model files.
const MAX_MODEL_PROBLEMS: usize = 8;

#[derive(Default)]
pub(super) struct Analyzer {
    costs: Option<Costs>,
    tools: tools::Results,
}

impl Analyzer {
    pub fn analyze(&mut self, snapshot: &Snapshot, report: &mut Report) -> Vec<Job> {
        if snapshot.text.len() as u64 > MAX_FILE_BYTES {
            report
                .diagnostics
                .push(Limit::FileSize.diagnostic(Range::default()));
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
        let format = match reader::detect(&snapshot.path, &text, settings, likely) {
            Ok(format) => format,
            Err(isa) => {
                report.diagnostics.push(other_isa(isa, &text));
                return Vec::new();
            }
        };
        let source = Source {
            path: &snapshot.path,
            text: &text,

            format,
            settings,
            files: &*snapshot.files,
        };
        let own = reader::read(&source);
        report.includes.clone_from(&own.includes);
        let Progress {
            program,
            stale,
            jobs,
        } = self.tools.progress(snapshot, &source, own, report);
        report.includes.sort();
        report.includes.dedup();
        let (core, note) = core_for(format.isa(), chosen, &source);
        let assembly = self.figures(snapshot, &source, program, core, stale);
        if settings.isa.is_none()
            && unknown::is_mostly_unrecognised(&assembly.program, &assembly.instructions)
        {
            report.diagnostics = vec![other_isa(reader::OTHER_ISA, &text)];
            return Vec::new();
        }
        report.diagnostics.extend(note);
        add_diagnostics(&assembly, &source, &mut report.diagnostics);
        report.targets = vec![assembly.core.name.into()];
        report.assembly = Some(assembly);
        jobs
    }

    pub fn accept(&mut self, key: u64, outcome: Outcome) {
        self.tools.accept(key, outcome);
    }

    fn figures(
        &mut self,
        snapshot: &Snapshot,
        source: &Source,
        program: Arc<Program>,
        core: Arc<Core>,
        stale: bool,
    ) -> AssemblyReport {
        let (spread, earlier) = (snapshot.options.spread, self.costs.take());
        let costs = Costs::new(program.clone(), core.clone(), spread, earlier);
        let costs = self.costs.insert(costs);
        let marked = regions::marked(&program, source.text);
        let mut figures = Figures {
            program: &program,
            costs,
        };
        let loops = figures.loops(&marked, &snapshot.options.lines);
        AssemblyReport {
            core,
            instructions: costs.instructions.clone(),
            loops,
            functions: figures::functions(&program),
            stale,
            program,
            format: source.format,
            marked,
        }
    }
}

fn add_diagnostics(assembly: &AssemblyReport, source: &Source, diagnostics: &mut Vec<Diagnostic>) {
    let from_reader = assembly
        .program
        .diagnostics
        .iter()
        .take(MAX_READER_DIAGNOSTICS);
    // Where a tool has spoken of a line, our own word on the same fault adds nothing.
    let from_tools = diagnostics.len();
    for diagnostic in from_reader.cloned() {
        let repeats = |it: &Diagnostic| (it.range, it.code) == (diagnostic.range, diagnostic.code);
        if !diagnostics[..from_tools].iter().any(repeats) {
            diagnostics.push(diagnostic);
        }
    }
    diagnostics.extend(unknown::diagnostics(assembly));
    let model_problems = assembly.core.problems.iter().take(MAX_MODEL_PROBLEMS);
    diagnostics.extend(model_problems.map(|problem| {
        let range = source.text.trimmed_range(Line::FIRST);
        Diagnostic::new(range, Severity::Warning, Code::Config, problem)
    }));
    diagnostics.extend(markers::diagnostics(assembly, source.text));
}

/// Text from a web page has no-break spaces, text from a terminal has colour codes, and an editor
/// may pass a byte-order mark on. As many plain spaces as they have bytes keep every column.
fn with_plain_blanks(text: &Text) -> Text {
    static INVISIBLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\u{a0}|\u{feff}|\x1b\[[0-9;]*m").expect("the pattern is valid")
    });
    if text.is_ascii() && !text.contains('\x1b') {
        return text.clone();
    }
    Text::new(INVISIBLE.replace_all(text, |found: &Captures| " ".repeat(found[0].len())))
}

/// The configured core if it runs the ISA, else the default and a note that says so.
fn core_for(
    isa: Isa,
    chosen: Option<Result<Arc<Core>, String>>,
    source: &Source,
) -> (Arc<Core>, Option<Diagnostic>) {
    let (severity, problem) = match chosen {
        None => return (cpu::default_for(isa), None),
        Some(Ok(core)) if core.isa == isa => return (core, None),
        Some(Ok(core)) => {
            let name = match isa {
                Isa::X86 => "x86-64",
                Isa::Aarch64 => "AArch64",
            };
            let problem = format!("This file is {name}, which {} does not run", core.name);
            (Severity::Info, problem)
        }
        Some(Err(problem)) => (Severity::Warning, unknown::capitalised(&problem)),
    };
    let core = cpu::default_for(isa);
    let setting = source.text.find("kernel-lens:");
    let line = setting.map_or(Line::FIRST, |at| source.text.position(at).line);
    let message = format!("{problem}. The figures are for {}.", core.name);
    let note = Diagnostic::new(
        source.text.trimmed_range(line),
        severity,
        Code::Config,
        message,
    );
    (core, Some(note))
}

fn other_isa(name: &str, lines: &Text) -> Diagnostic {
    let message = format!(
        "This looks like code for {name}, so it has no figures. If it is x86-64 or AArch64, say \
         so with the `isa` setting."
    );
    Diagnostic::new(
        lines.trimmed_range(Line::FIRST),
        Severity::Info,
        Code::Config,
        message,
    )
}
