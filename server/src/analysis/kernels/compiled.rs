//! The result of one compile, in the lines of the text that was compiled.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use super::headers::{Scan, Version, stamp};
use super::input::{Input, Request};
use super::placement::{self, Placed};
use crate::build::{Program, normal};
use crate::gpu::{Build, Details, Row, Wanted};
use crate::source::c::Token;
use crate::source::{Code, Diagnostic, Disk, Files, Severity};
use crate::toolchain::{Cancel, Run, RunError};

pub(super) struct Compiled {
    pub request: Request,
    pub build: Arc<Build>,
    pub kernels: Vec<Placed>,
    pub diagnostics: Vec<Diagnostic>,
    /// The tool failed, so the same input may do better another time.
    pub is_transient: bool,
    /// Headers that only the compiler found, as it spelled them. `None`: changed while it ran.
    pub learned: Vec<(PathBuf, Option<Version>)>,
    pub details: OnceLock<Details>,
    /// Roughly what keeping it costs.
    pub bytes: usize,
}

impl Compiled {
    /// Runs the compiler. Gives `None` only when cancelled.
    pub fn new(request: Request, program: &Program, cancel: &Cancel) -> Option<Compiled> {
        let started = SystemTime::now();
        let result =
            Run::new(cancel).and_then(|mut run| request.backend.compile(program, &mut run));
        let (build, failure) = match result {
            Ok(build) => (build, None),
            Err(RunError::Cancelled) => return None,
            Err(RunError::Limit(text)) => (Build::default(), Some((Code::Limit, text))),
            Err(RunError::Failed(text)) => (Build::default(), Some((Code::Toolchain, text))),
        };
        let input = &request.input;
        let kernels = placement::kernels(&build, input);
        let messages = build.messages.iter();
        let mut diagnostics: Vec<_> = messages
            .map(|message| placement::diagnostic(message, input))
            .collect();
        diagnostics.extend(failure.iter().map(|(code, text)| {
            Diagnostic::new(
                placement::file_start(&input.source),
                Severity::Error,
                *code,
                text,
            )
        }));
        Some(Compiled {
            learned: learned_headers(&build, input, started),
            bytes: bytes_held(&build, input),
            is_transient: failure.is_some(),
            build: Arc::new(build),
            details: OnceLock::new(),
            request,
            kernels,
            diagnostics,
        })
    }

    pub fn has_figures(&self) -> bool {
        self.build.kernels.is_some()
    }

    /// Whether the code, the options and every header's code are the same as they were.
    fn answers(&self, request: &Request) -> bool {
        let (then, now) = (&self.request.input.included, &request.input.included);
        let is_unchanged =
            |path: &Path, version: Option<Version>| match (version, now.version(path)) {
                (Some(old), Some(new)) => {
                    old == new || old.code == new.code && !self.points_into(path)
                }
                _ => false,
            };
        let learned = || {
            self.learned
                .iter()
                .map(|(path, version)| (normal(path), *version))
        };
        // A header that only the compiler found may have failed for want of one that is here now.
        let was_known = |path: &PathBuf| {
            then.files.contains_key(path) || learned().any(|(known, _)| known == *path)
        };
        let mut present = now.files.iter().filter(|(_, file)| file.scan.is_some());
        self.request.key == request.key
            && then
                .files
                .keys()
                .all(|path| is_unchanged(path, then.version(path)))
            && learned().all(|(path, version)| is_unchanged(&path, version))
            && (self.has_figures() || present.all(|(path, _)| was_known(path)))
    }

    /// Whether it was made for this request, or would come out the same for it.
    pub fn is_result_of(&self, request: &Request) -> bool {
        self.request.job_key(()) == request.job_key(()) || self.answers(request)
    }

    /// What is still to be found out. `lines` asks for live registers even without spills.
    pub fn wanted_details(&self, lines: bool) -> Option<Wanted> {
        let resources = || self.kernels.iter().map(|placed| &placed.kernel.resources);
        let spills = |spills: Option<u32>| spills > Some(0);
        let wanted = Wanted {
            live_vgprs: resources()
                .any(|has| lines && has.vgprs.is_some() || spills(has.vgpr_spills)),
            private_variables: resources()
                .any(|has| has.scratch_bytes > Some(0) && !spills(has.vgpr_spills)),
        };
        let is_open = self.details.get().is_none() && self.request.backend.can_inspect();
        (is_open && wanted != Wanted::default()).then_some(wanted)
    }

    /// Runs the compiler again. A failure costs only the details.
    pub fn inspect(&self, wanted: Wanted, cancel: &Cancel) -> Option<Details> {
        let program = self.request.input.program([]);
        let backend = &self.request.backend;
        match Run::new(cancel).and_then(|mut run| backend.inspect(&program, wanted, &mut run)) {
            Ok(details) => Some(details),
            Err(RunError::Cancelled) => None,
            Err(RunError::Limit(text) | RunError::Failed(text)) => {
                tracing::warn!("no live registers or private variables: {text}");
                Some(Details::default())
            }
        }
    }

    /// Whether a diagnostic names a line of this header, which a comment there would move.
    fn points_into(&self, header: &Path) -> bool {
        let notes = self
            .diagnostics
            .iter()
            .flat_map(|diagnostic| &diagnostic.notes);
        notes.flat_map(|note| &note.path).any(|path| path == header)
    }
}

fn learned_headers(
    build: &Build,
    input: &Input,
    started: SystemTime,
) -> Vec<(PathBuf, Option<Version>)> {
    let version = |path: &Path| {
        let mut buffers = input.included.other_buffers.iter();
        let text = match buffers.find(|buffer| buffer.path == normal(path)) {
            Some(buffer) => buffer.text.clone(),
            None => Disk
                .read(path)
                .ok()
                .filter(|_| stamp(path).is_some_and(|at| at.0 < started))?,
        };
        Some(Scan::new(text, None).version)
    };
    let is_new = |path: &&PathBuf| {
        let path = normal(path);
        path != input.path && !input.included.files.contains_key(&path)
    };
    let mut paths: Vec<&PathBuf> = build.headers.iter().filter(is_new).collect();
    paths.sort();
    paths.dedup();
    paths
        .into_iter()
        .map(|path| (path.clone(), version(path)))
        .collect()
}

fn bytes_held(build: &Build, input: &Input) -> usize {
    let rows = build.listings.values().flat_map(|listing| &listing.rows);
    let code: usize = rows.map(|row| size_of::<Row>() + row.text.len()).sum();
    code + input.source.text.len() + input.source.tokens.len() * size_of::<Token>()
}
