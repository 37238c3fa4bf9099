//! The one way from an input to a tool's result, and the test of whether that result still holds.

use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::includes::{Dependencies, IncludeLines, Reading, Surroundings, files_read};
use super::input::Input;
use super::message::{self, Message};
use super::mirror::Mirror;
use super::program::Program;
use crate::source::c::{Token, hash, mentions_line_numbers};
use crate::source::{normal_path, real_path};
use crate::toolchain::{Cancel, Missing, Run, RunError, Stamp};

/// An input on its way to one tool.
#[derive(Clone)]
pub(crate) struct Request {
    pub input: Arc<Input>,
    pub surroundings: Arc<Surroundings>,
    /// Results with the same key differ only by the files that their tools read.
    pub(super) key: u64,
}

/// What a tool gave. A text with errors gives messages and no product.
pub(crate) struct Outcome<T> {
    pub product: Option<T>,
    pub messages: Vec<Message>,
    /// Roughly how much memory the product takes.
    pub bytes: usize,
}

/// Why a tool gave no answer. It may do better another time.
#[derive(Clone, Debug)]
pub(crate) enum Failure {
    Missing(Missing),
    Run(RunError),
}

/// A tool's result, in the lines of the text that it was given.
pub(crate) struct Built<T> {
    pub request: Request,
    pub product: Option<T>,
    pub messages: Vec<Message>,
    pub failure: Option<Failure>,
    pub include_lines: IncludeLines,
    pub dependencies: Arc<Dependencies>,
    /// Code such as `__LINE__` makes the result depend on the lines that the tokens stand on.
    needs_same_lines: bool,
    pub(super) bytes: usize,
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Failure {
        Failure::Run(error)
    }
}

impl From<Missing> for Failure {
    fn from(missing: Missing) -> Failure {
        Failure::Missing(missing)
    }
}

impl Request {
    /// `step` stands for what is asked of the tools, such as the target. The tools count by their
    /// stamps, so that an upgrade in place is noticed.
    pub fn new(
        input: &Arc<Input>,
        surroundings: &Arc<Surroundings>,
        step: impl Hash,
        tools: &[&Path],
    ) -> Request {
        let stamps: Vec<_> = tools.iter().map(|tool| (tool, Stamp::of(tool))).collect();
        Request {
            key: hash(&(input.key(), step, stamps)),
            input: input.clone(),
            surroundings: surroundings.clone(),
        }
    }

    /// The key of a job for this request. `purpose` tells it from the request's other jobs.
    pub fn job_key(&self, purpose: impl Hash) -> u64 {
        hash(&(self.key, self.surroundings.unsaved(), purpose))
    }

    /// Whether the two have the same code, recipe and tools.
    pub fn is_like(&self, other: &Request) -> bool {
        self.key == other.key
    }

    pub fn program(&self) -> Program {
        Program::new(&self.input, &self.surroundings)
    }

    /// Runs a tool in a folder of its own, and records what the result depends on. It blocks, and
    /// gives `None` only when it is cancelled.
    pub fn run<T>(
        &self,
        cancel: &Cancel,
        tool: impl Fn(&Program, &mut Run) -> Result<Outcome<T>, Failure>,
    ) -> Option<Built<T>> {
        let started = SystemTime::now();
        let mut program = self.program();
        let (result, listed) = loop {
            let (result, listed) = run_once(&program, cancel, &tool);
            if !self.add_missed_buffers(&listed, &mut program) {
                break (result, listed);
            }
        };
        let (outcome, failure) = match result {
            Ok(outcome) => (outcome, None),
            Err(Failure::Run(RunError::Cancelled)) => return None,
            Err(failure) => (Outcome::of_messages(Vec::new()), Some(failure)),
        };
        let reading = Reading {
            recipe: &program.recipe,
            scanned: &program.included,
            listed: &listed,
            missing: outcome
                .messages
                .iter()
                .filter_map(Message::missing_file)
                .collect(),
            started,
        };
        let ignores_comments = self.input.has_tokens() && !self.needs_same_lines(&program);
        let ignores_comments =
            |header: &Path| ignores_comments && !message::points_into(&outcome.messages, header);
        let dependencies = Dependencies::record(&reading, ignores_comments, &self.surroundings);
        Some(Built {
            failure,
            ..self.built(&program, outcome, dependencies)
        })
    }

    /// The result for an outcome, which may be an earlier run's.
    pub fn built<T>(
        &self,
        program: &Program,
        outcome: Outcome<T>,
        dependencies: Dependencies,
    ) -> Built<T> {
        let tokens = if self.input.has_tokens() {
            self.input.source().tokens.len()
        } else {
            0
        };
        Built {
            dependencies: dependencies.into(),
            bytes: outcome.bytes + self.input.text.len() + tokens * size_of::<Token>(),
            request: self.clone(),
            product: outcome.product,
            messages: outcome.messages,
            include_lines: program.included.lines.clone(),
            failure: None,
            needs_same_lines: self.needs_same_lines(program),
        }
    }

    fn needs_same_lines(&self, program: &Program) -> bool {
        let defines = program.settings().defines.iter().map(String::as_str);
        let mut texts = program.texts().map(|text| text.as_str()).chain(defines);
        self.input.has_tokens() && texts.any(mentions_line_numbers)
    }

    /// The tool may have found an unsaved file by a way that the scan could not follow, and so
    /// have read the saved one. Says whether it must run again.
    fn add_missed_buffers(&self, listed: &[PathBuf], program: &mut Program) -> bool {
        let known = program.substitutes.len();
        for path in listed
            .iter()
            .filter(|_| !self.surroundings.unsaved().is_empty())
        {
            if let Some(text) = self.surroundings.unsaved_text(&real_path(path)) {
                program
                    .substitutes
                    .entry(normal_path(path))
                    .or_insert(text.clone());
            }
        }
        program.substitutes.len() > known
    }
}

/// Also gives the other files that the tool says it read.
fn run_once<T>(
    program: &Program,
    cancel: &Cancel,
    tool: impl Fn(&Program, &mut Run) -> Result<T, Failure>,
) -> (Result<T, Failure>, Vec<PathBuf>) {
    let mut run = match Run::new(cancel) {
        Ok(run) => run,
        Err(error) => return (Err(error.into()), Vec::new()),
    };
    let result = tool(program, &mut run);
    let own = normal_path(&program.recipe.path);
    let listed = files_read(run.folder());
    let files = listed
        .iter()
        .filter_map(|path| Mirror::real_file(path, &run));
    (
        result,
        files.filter(|path| normal_path(path) != own).collect(),
    )
}

impl<T> Outcome<T> {
    pub fn of_messages(messages: Vec<Message>) -> Outcome<T> {
        Outcome {
            product: None,
            messages,
            bytes: 0,
        }
    }
}

impl<T> Built<T> {
    /// Whether the tool would give the same for this request now.
    pub fn answers(&self, request: &Request) -> bool {
        let lines = |request: &Request| request.input.source().fingerprint_with_lines();
        // A run of the command line has one state of the files, and must end even if they change.
        let is_same_moment = Arc::ptr_eq(&self.request.surroundings, &request.surroundings);
        self.request.is_like(request)
            && (!self.needs_same_lines || lines(&self.request) == lines(request))
            && (is_same_moment || self.dependencies.hold(&request.surroundings))
    }
}
