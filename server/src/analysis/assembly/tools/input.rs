//! All that a job needs, and its copy in the tool's temporary folder.

use std::ffi::OsString;
use std::hash::{Hash, Hasher};
use std::path::{Component, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHasher;

use super::Step;
use super::included::Included;
use crate::analysis::Snapshot;
use crate::asm::Isa;
use crate::asm::reader::{Format, Object, Source, expanded, includes};
use crate::config::Settings;
use crate::source::{Code, Diagnostic, Files, Line, Severity, Text};
use crate::toolchain::{self, Missing, Run, RunError, Tool};

/// The source's name in the temporary folder, and so in the tools' messages.
pub(super) const SOURCE: &str = "kernel-lens-source";

pub(super) struct Input {
    pub path: PathBuf,
    pub text: Text,
    pub format: Format,
    pub settings: Arc<Settings>,
    pub files: Arc<dyn Files>,
    pub included: Included,
    folders: Vec<PathBuf>,
    hash: u64,
}

/// Why a tool gave no answer.
pub(super) enum Failure {
    Missing(Missing),
    Run(RunError),
}

impl From<RunError> for Failure {
    fn from(error: RunError) -> Failure {
        Failure::Run(error)
    }
}

impl Input {
    pub fn new(snapshot: &Snapshot, source: &Source) -> Input {
        let settings = snapshot.settings.clone();
        let folders = includes::folders(source.path, &settings);
        let included = Included::scan(source, &folders);
        let mut hasher = FxHasher::default();
        (source.text, source.format, &folders).hash(&mut hasher);
        settings.key_for_tools().hash(&mut hasher);
        // A run of the command line must end even if an include changes with every read.
        for file in included
            .files
            .iter()
            .filter(|_| snapshot.options.interactive)
        {
            (&file.path, &file.text).hash(&mut hasher);
        }
        Input {
            path: snapshot.path.clone(),
            text: source.text.clone(),
            format: source.format,
            settings,
            files: snapshot.files.clone(),
            included,
            folders,
            hash: hasher.finish(),
        }
    }

    pub fn key(&self, step: Step) -> u64 {
        self.hash.wrapping_add(step as u64)
    }

    pub fn source(&self) -> Source<'_> {
        Source {
            path: &self.path,
            text: &self.text,
            format: self.format,
            settings: &self.settings,
            files: &*self.files,
        }
    }

    pub fn tool(&self, tool: Tool) -> Result<PathBuf, Failure> {
        toolchain::find(tool, &self.settings.tools).map_err(Failure::Missing)
    }

    /// Writes the source with the line ends that every tool counts as we do.
    pub fn write_source(&self, run: &Run) -> Result<(), Failure> {
        let text: String = self.text.lines().flat_map(|line| [line, "\n"]).collect();
        run.write(SOURCE, text)?;
        Ok(())
    }

    /// `option FOLDER` for each include folder. A copy with the unsaved files goes ahead of it.
    pub fn include_arguments(&self, run: &Run, option: &str) -> Result<Vec<OsString>, Failure> {
        let mut unsaved = self.files.unsaved();
        unsaved.retain(|(path, _)| self.included.files.iter().any(|file| file.path == *path));
        let mut arguments = Vec::new();
        for (index, folder) in self.folders.iter().enumerate() {
            let copy = run.folder().join(format!("unsaved-{index}"));
            for (path, text) in &unsaved {
                let Ok(within) = path.strip_prefix(folder) else {
                    continue;
                };
                if within
                    .components()
                    .all(|it| matches!(it, Component::Normal(_)))
                {
                    let path = copy.join(within);
                    let failed = |error: std::io::Error| RunError::Failed(error.to_string());
                    std::fs::create_dir_all(path.parent().unwrap_or(&copy)).map_err(failed)?;
                    std::fs::write(path, text.as_bytes()).map_err(failed)?;
                }
            }
            for folder in [&copy, folder].into_iter().filter(|it| it.is_dir()) {
                // nasm joins a folder and a name with nothing between them.
                arguments.extend([option.into(), folder.join("").into()]);
            }
        }
        Ok(arguments)
    }

    pub fn define_arguments(&self) -> impl Iterator<Item = OsString> {
        self.settings
            .defines
            .iter()
            .map(|it| format!("-D{it}").into())
    }

    /// The arguments that make clang preprocess the source.
    pub fn c_preprocessor_arguments(&self, run: &Run) -> Result<Vec<OsString>, Failure> {
        let mut arguments = self.clang_arguments("assembler-with-cpp");
        arguments.extend(self.include_arguments(run, "-iquote")?);
        for folder in &self.settings.includes {
            arguments.extend(["-I".into(), folder.into()]);
        }
        arguments.extend(self.define_arguments());
        arguments.extend(expanded::c_flags(&self.settings).map(OsString::from));
        arguments.extend(["-w", "-E", SOURCE].map(OsString::from));
        Ok(arguments)
    }

    /// For the file's own ISA and platform: real files sit inside `#if defined(__aarch64__)`.
    pub fn clang_arguments(&self, language: &str) -> Vec<OsString> {
        let architecture = match self.format.isa() {
            Isa::X86 => "x86_64",
            Isa::Aarch64 => "aarch64",
        };
        let platform = match self.format.object {
            Object::Elf => "linux-gnu",
            Object::MachO => "apple-darwin",
            Object::Coff => "windows-gnu",
        };
        let target = format!("--target={architecture}-{platform}");
        let fixed = [
            "-fno-crash-diagnostics",
            "-Qunused-arguments",
            &target,
            "-x",
            language,
        ];
        fixed.map(OsString::from).into()
    }

    /// The arguments of every run of nasm. Under its default format, `[map all PATH]` in a source
    /// would write a file.
    pub fn nasm_arguments(&self, run: &Run) -> Result<Vec<OsString>, Failure> {
        let mut arguments = self.include_arguments(run, "-I")?;
        arguments.extend(self.define_arguments());
        let format = if self.format.object == Object::Coff {
            "win64"
        } else {
            "elf64"
        };
        let limits = [
            "--limit-rep",
            "250000",
            "--limit-macro-levels",
            "1000",
            "--limit-lines",
            "50000000",
        ];
        arguments.extend(
            ["-f", format, SOURCE]
                .into_iter()
                .chain(limits)
                .map(OsString::from),
        );
        Ok(arguments)
    }

    /// The one diagnostic for a failure; none if the job was cancelled.
    pub fn explain(&self, failure: Failure, step: Step) -> Option<Diagnostic> {
        let (lost, severity) = match step {
            Step::Preprocess => ("Macros are expanded only in part", Severity::Warning),
            Step::Assemble if self.settings.assemble.is_some() => {
                ("The file was not assembled", Severity::Error)
            }
            Step::Assemble => ("Assembler errors are not shown", Severity::Info),
        };
        let remedy = match &failure {
            Failure::Missing(missing) => missing.remedy(),
            Failure::Run(_) => None,
        };
        let (severity, code, cause) = match failure {
            Failure::Run(RunError::Cancelled) => return None,
            Failure::Run(RunError::Limit(cause)) => (Severity::Warning, Code::Limit, cause),
            Failure::Run(RunError::Failed(cause))
            | Failure::Missing(Missing { reason: cause, .. }) => (severity, Code::Toolchain, cause),
        };
        let range = self.text.trimmed_range(Line::FIRST);
        Some(Diagnostic {
            remedy,
            ..Diagnostic::new(range, severity, code, format!("{lost}: {cause}."))
        })
    }
}
