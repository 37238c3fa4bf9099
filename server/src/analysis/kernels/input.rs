//! All that a compile depends on, and the keys that stand for it.

use std::path::PathBuf;
use std::sync::Arc;

use super::headers::{Included, stamp};
use crate::analysis::Snapshot;
use crate::build::{Backend, Program, ProgramOptions};
use crate::gpu::Target;
use crate::source::c::{Source, hash};

/// One state of a document, its headers and its settings.
pub(super) struct Input {
    pub source: Arc<Source>,
    pub included: Included,
    pub options: ProgramOptions,
    pub path: PathBuf,
    /// Of the code and the options, without the headers.
    code_key: u64,
    /// Of the exact texts of the headers.
    headers_key: u64,
}

/// An input on its way to one compiler.
#[derive(Clone)]
pub(super) struct Request {
    pub input: Arc<Input>,
    pub target: Target,
    pub backend: Arc<dyn Backend>,
    /// Results with the same key differ only by their headers.
    pub key: u64,
}

impl Input {
    pub fn new(snapshot: &Snapshot, source: Arc<Source>, included: Included) -> Input {
        let options = options(snapshot);
        let mut scans = included.files.values().flat_map(|file| &file.scan);
        let lines_matter = source.uses_line_numbers
            || scans.any(|scan| scan.uses_line_numbers)
            || options
                .defines
                .iter()
                .any(|define| define.contains("__LINE__"));
        let code = if lines_matter {
            source.fingerprint_with_lines()
        } else {
            source.fingerprint
        };
        let paths = included.files.keys();
        let versions: Vec<_> = paths.map(|path| (path, included.version(path))).collect();
        Input {
            code_key: hash(&(code, &options, &snapshot.path)),
            headers_key: hash(&versions),
            path: snapshot.path.clone(),
            source,
            included,
            options,
        }
    }

    /// Changes with any edit, also of a comment.
    pub fn exact_key(&self) -> u64 {
        hash(&(self.code_key, self.headers_key, &self.source.text))
    }

    /// The program without the `dropped` tokens.
    pub fn program(&self, dropped: impl IntoIterator<Item = usize>) -> Program {
        Program {
            path: self.path.clone(),
            text: self.source.for_compiler(dropped),
            headers: self.included.for_compiler(),
            options: self.options.clone(),
        }
    }
}

impl Request {
    pub fn new(input: &Arc<Input>, target: &Target, backend: &Arc<dyn Backend>) -> Request {
        let tools: Vec<_> = (backend.tools().into_iter())
            .map(|path| (path, stamp(path)))
            .collect();
        Request {
            key: hash(&(input.code_key, target, tools)),
            input: input.clone(),
            target: target.clone(),
            backend: backend.clone(),
        }
    }

    /// The key of a job for this request, told from its other jobs by `purpose`.
    pub fn job_key(&self, purpose: impl std::hash::Hash) -> u64 {
        hash(&(self.key, self.input.headers_key, purpose))
    }
}

fn options(snapshot: &Snapshot) -> ProgramOptions {
    let settings = &snapshot.settings;
    ProgramOptions {
        language: snapshot.language,
        defines: settings.defines.clone(),
        includes: settings.includes.clone(),
        flags: settings.flags.clone(),
        preludes: settings.preludes.clone(),
        opencl_version: settings.opencl_version.clone(),
        work_group_size: settings.work_group_size,
        wave_size: settings.wave_size,
        keeps_executable: snapshot.options.keeps_executable,
    }
}
