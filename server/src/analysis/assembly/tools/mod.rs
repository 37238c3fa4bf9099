//! The outside tools of an assembly file: the preprocessor where it needs one, and the assembler.

mod assemble;
mod included;
mod input;
mod messages;
mod moved;
mod preprocess;

use std::sync::Arc;

use crate::analysis::{self, Finding, Job, Report, Snapshot, Urgency};
use crate::asm::problem::{Problem, ProblemKind};
use crate::asm::program::Program;
use crate::asm::reader::Source;
use crate::source::{Code, Diagnostic, Line, Text};
use crate::toolchain::Cancel;
use input::Input;
use moved::MovedLines;

/// What a job found in one text.
pub(crate) struct Outcome {
    step: Step,
    text: Text,
    diagnostics: Vec<Diagnostic>,
    /// From a preprocessor that succeeded.
    program: Option<Arc<Program>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    Preprocess,
    Assemble,
}

/// The latest results, which stay on show until newer ones come.
#[derive(Default)]
pub(super) struct Results {
    preprocessed: Option<(u64, Outcome)>,
    assembled: Option<(u64, Outcome)>,
    last_expansion: Option<(Text, Arc<Program>)>,
}

/// The program to put figures on, and the jobs that are still wanted.
pub(super) struct Progress {
    pub program: Arc<Program>,
    pub stale: bool,
    pub jobs: Vec<Job>,
}

impl Results {
    pub fn accept(&mut self, key: u64, outcome: Outcome) {
        if let Some(program) = &outcome.program {
            self.last_expansion = Some((outcome.text.clone(), program.clone()));
        }
        match outcome.step {
            Step::Preprocess => self.preprocessed = Some((key, outcome)),
            Step::Assemble => self.assembled = Some((key, outcome)),
        }
    }

    /// Takes what the reader made of the text by itself, and adds the tools' findings to the report.
    pub fn progress(
        &mut self,
        snapshot: &Snapshot,
        source: &Source,
        own: Program,
        report: &mut Report,
    ) -> Progress {
        let preprocesses = own.needs_preprocessor;
        let is_wanted = source
            .settings
            .assemble
            .unwrap_or(snapshot.options.interactive);
        let assembles = is_wanted && assemble::is_possible(source, &own);
        if !preprocesses {
            (self.preprocessed, self.last_expansion) = (None, None);
        }
        let mut progress = Progress {
            program: Arc::new(own),
            stale: false,
            jobs: Vec::new(),
        };
        if !preprocesses && !assembles {
            return progress;
        }
        let input = Arc::new(Input::new(snapshot, source));
        report.includes.extend(input.included.paths());
        if let Some(refusal) = &input.included.refusal {
            report.findings.push(refusal.clone().into());
            return progress;
        }
        if preprocesses {
            self.preprocess(&input, source.text, &mut progress, report);
        }
        if assembles {
            self.assemble(&input, source.text, &mut progress, report);
        }
        progress
    }

    /// The assembler waits for the preprocessor, whose errors it would only repeat.
    fn assemble(
        &self,
        input: &Arc<Input>,
        lines: &Text,
        progress: &mut Progress,
        report: &mut Report,
    ) {
        let is_past_limit = |problem: &Problem| {
            matches!(
                problem.kind,
                ProblemKind::PastLimit(_) | ProblemKind::UnreadableInclude { .. }
            )
        };
        let is_expanded = !progress.stale && !progress.program.needs_preprocessor;
        let has_failed = !is_expanded && progress.jobs.is_empty();
        if has_failed || progress.program.problems.iter().any(is_past_limit) {
            return;
        }
        let last_key = self.assembled.as_ref().map(|(key, _)| *key);
        if is_expanded && last_key != Some(input.key(Step::Assemble)) {
            progress.jobs.push(job(input, Step::Assemble));
        }
        report.findings.extend(
            diagnostics(&self.assembled, input, lines)
                .into_iter()
                .map(Finding::from),
        );
    }

    fn preprocess(
        &self,
        input: &Arc<Input>,
        lines: &Text,
        progress: &mut Progress,
        report: &mut Report,
    ) {
        report.findings.extend(
            diagnostics(&self.preprocessed, input, lines)
                .into_iter()
                .map(Finding::from),
        );
        let current = self
            .preprocessed
            .as_ref()
            .filter(|it| it.0 == input.key(Step::Preprocess));
        if let Some(program) = current.and_then(|(_, outcome)| outcome.program.clone()) {
            progress.program = program;
            return;
        }
        if current.is_none() {
            progress.jobs.push(job(input, Step::Preprocess));
            progress.stale = true;
        }
        if let Some((text, program)) = &self.last_expansion {
            let moved = MovedLines::new(text, lines);
            let mut program = Program::clone(program);
            program.move_lines(|line| moved.nearest(line));
            progress.program = Arc::new(program);
            progress.stale = true;
        }
    }
}

fn job(input: &Arc<Input>, step: Step) -> Job {
    let (title, urgency) = match step {
        Step::Preprocess => ("Expanding macros", Urgency::Hints),
        Step::Assemble => ("Assembling", Urgency::Background),
    };
    let key = input.key(step);
    let input = input.clone();
    let work = move |cancel: &Cancel| {
        let result = match step {
            Step::Preprocess => preprocess::run(&input, cancel),
            Step::Assemble => assemble::run(&input, cancel).map(|found| (None, found)),
        };
        let (program, diagnostics) = match result {
            Ok(found) => found,
            Err(failure) => (None, vec![input.explain(failure, step)?]),
        };
        Some(analysis::Outcome::Assembly(Outcome {
            step,
            text: input.text.clone(),
            diagnostics,
            program: program.map(Arc::new),
        }))
    };
    Job {
        key,
        title: title.into(),
        urgency,
        work: Box::new(work),
    }
}

/// A result's diagnostics on today's lines. Those whose line was edited since are gone.
fn diagnostics(result: &Option<(u64, Outcome)>, input: &Input, lines: &Text) -> Vec<Diagnostic> {
    let Some((_, outcome)) = result else {
        return Vec::new();
    };
    if outcome.diagnostics.is_empty() || outcome.text == input.text {
        return outcome.diagnostics.clone();
    }
    let moved = MovedLines::new(&outcome.text, lines);
    let follow = |diagnostic: &Diagnostic| {
        let is_about_tools = diagnostic.code == Code::Toolchain;
        let line = moved
            .unchanged(diagnostic.range.start.line)
            .or(is_about_tools.then_some(Line::FIRST))?;
        let mut diagnostic = diagnostic.clone();
        (diagnostic.range.start.line, diagnostic.range.end.line) = (line, line);
        Some(diagnostic)
    };
    outcome.diagnostics.iter().filter_map(follow).collect()
}
