//! Which of an assembly file's outside tools are to run, and what is shown of their results.

use std::sync::Arc;

use crate::analysis::job::{Job, Urgency};
use crate::analysis::report::{Finding, Report};
use crate::analysis::snapshot::Snapshot;
use crate::analysis::{job, messages};
use crate::asm;
use crate::asm::problem::{Problem, ProblemKind};
use crate::asm::program::Program;
use crate::asm::reader::{Format, Source};
use crate::build::assembler::{self, Expansion, Setup, Step};
use crate::build::{Alignment, Cache, Input, Request, Shown, Surroundings};
use crate::project::{conventions, includers_of};
use crate::source::{Code, Diagnostic, Line, Severity};
use crate::toolchain::Cancel;

#[derive(Default)]
pub(in crate::analysis) struct Tools {
    pub cache: Cache<Expansion>,
    preprocessed: Shown<Expansion>,
    assembled: Shown<Expansion>,
}

/// The program to put figures on, and the jobs that are still wanted.
pub(in crate::analysis) struct Progress {
    pub program: Arc<Program>,
    pub format: Format,
    setup: Setup,
    pub stale: bool,
    /// The program is our reader's own, and no other file includes it.
    pub is_read_alone: bool,
    pub jobs: Vec<Job>,
}

impl Tools {
    pub fn shown(&self) -> [&Shown<Expansion>; 2] {
        [&self.preprocessed, &self.assembled]
    }

    /// Takes what the reader made of the text by itself, and adds the tools' findings to the report.
    pub(in crate::analysis) fn progress(
        &mut self,
        snapshot: &Snapshot,
        surroundings: &Arc<Surroundings>,
        source: &Source,
        own: Program,
        report: &mut Report,
    ) -> Progress {
        let is_wanted = (source.settings.assemble).unwrap_or(snapshot.options.interactive);
        let input = Input::new(snapshot.recipe(), source.text.clone(), None);
        let includers = match source.format.is_listing {
            true => Vec::new(),
            false => includers_of(source.path),
        };
        // What a fragment lacks may be in its includer, even below the include.
        let includer = includers.first().map(|it| it.path.clone());
        let stands_alone = includer.is_none();
        let lacks_include = |it: &Problem| matches!(it.kind, ProblemKind::MissingInclude { .. });
        let expands = own.needs_preprocessor
            || own.problems.iter().any(lacks_include)
            || !stands_alone && has_unread_statement(&own)
            || source.format.has_c_preprocessor && conventions::prelude(source.path).is_some();
        let mut progress = Progress {
            program: Arc::new(own),
            format: source.format,
            setup: Setup::default(),
            stale: false,
            is_read_alone: stands_alone && !expands,
            jobs: Vec::new(),
        };
        let mut look_up = |step, shown: &mut Shown<Expansion>, progress: &mut Progress| {
            let request = assembler::request(&input, surroundings, &step, progress.format);
            shown.update(self.cache.find(&request));
            if !shown.is_current {
                progress
                    .jobs
                    .push(job(request, step, progress.format, snapshot));
            }
        };
        if expands {
            look_up(
                Step::Preprocess { includers },
                &mut self.preprocessed,
                &mut progress,
            );
            progress.take_expansion(&self.preprocessed, &input);
        } else {
            self.preprocessed = Shown::default();
        }
        if let Some(includer) = includer.filter(|_| source.settings.assemble == Some(true))
            && progress.setup.is_complete()
        {
            let (range, kind) = (
                input.line_range(Line::FIRST),
                ProblemKind::NotAssembledAlone { includer },
            );
            report.findings.push(Problem { range, kind }.into());
        }
        let assembles =
            is_wanted && stands_alone && assembler::can_assemble(source, &progress.program);
        // The assembler waits for the preprocessor, whose errors it would only repeat.
        let is_expanded = !progress.stale && !progress.program.needs_preprocessor;
        let has_failed = !is_expanded && progress.jobs.is_empty();
        let is_past_limit = |problem: &Problem| {
            matches!(
                problem.kind,
                ProblemKind::PastLimit(_) | ProblemKind::UnreadableInclude { .. }
            )
        };
        if !assembles || has_failed || progress.program.problems.iter().any(is_past_limit) {
            self.assembled = Shown::default();
        } else if is_expanded {
            let setup = progress.setup.clone();
            look_up(Step::Assemble { setup }, &mut self.assembled, &mut progress);
        } else {
            self.assembled.update(None);
        }
        self.cache.trim(self.shown().len());
        for (is_assembler, shown) in [false, true].into_iter().zip(self.shown()) {
            let found = diagnostics(is_assembler, shown, &input);
            report.findings.extend(found.into_iter().map(Finding::from));
        }
        progress
    }
}

impl Progress {
    fn take_expansion(&mut self, shown: &Shown<Expansion>, present: &Input) {
        self.stale = !shown.is_current;
        let Some((built, expansion)) = shown.product() else {
            return;
        };
        self.stale = shown.is_stale();
        Expansion {
            program: self.program,
            format: self.format,
            setup: self.setup,
        } = expansion.clone();
        if built.request.input.text != present.text {
            let alignment = Alignment::new(&built.request.input, present);
            Arc::make_mut(&mut self.program).move_lines(|line| alignment.nearest_line(line));
        }
    }
}

fn has_unread_statement(program: &Program) -> bool {
    (program.statements.iter()).any(|it| asm::parse(program.text(it.text), it.syntax).is_err())
}

fn job(request: Request, step: Step, format: Format, snapshot: &Snapshot) -> Job {
    let (title, urgency) = match step {
        Step::Preprocess { .. } => ("Expanding macros", Urgency::Hints),
        Step::Assemble { .. } => ("Assembling", Urgency::Background),
    };
    let (key, files) = (request.job_key(()), snapshot.files.clone());
    Job::new(key, title.into(), urgency, move |cancel: &Cancel| {
        let built = assembler::run(&request, &step, format, &*files, cancel)?;
        Some(job::Outcome::Assembly(built.into()))
    })
}

/// Assembly has figures without its tools, so their failure is an error only where the user asked
/// for the assembler.
fn diagnostics(is_assembler: bool, shown: &Shown<Expansion>, present: &Input) -> Vec<Diagnostic> {
    let Some(built) = &shown.latest else {
        return Vec::new();
    };
    let Some(failure) = &built.failure else {
        let found = messages::diagnostics(built, present).into_iter();
        return found.map(|(diagnostic, _)| diagnostic).collect();
    };
    let (lost, severity) = match is_assembler {
        false => ("Macros are expanded only in part", Severity::Warning),
        true if present.recipe.settings.assemble.is_some() => {
            ("The file was not assembled", Severity::Error)
        }
        true => ("Assembler errors are not shown", Severity::Info),
    };
    let mut diagnostic = messages::of_failure(failure, present);
    diagnostic.message = format!("{lost}: {}.", diagnostic.message);
    diagnostic.severity = match diagnostic.code {
        Code::Limit => Severity::Warning,
        _ => severity,
    };
    vec![diagnostic]
}
