//! What a document is, and how its project builds it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::database::Databases;
use super::includer;
use super::index::Project;
use super::language::{Language, NativeLanguage, extension, is_header, is_hip};
use super::recent::Recent;
use super::strings;
use crate::config::{Layers, Problem, Resolved, Settings};
use crate::source::c::Source;
use crate::source::{Disk, Files, Text};

pub(crate) struct Document {
    pub language: Language,
    pub resolved: Resolved,
    /// The file through which it is compiled, if it is a header or a fragment.
    pub includer: Option<PathBuf>,
    pub has_kernels_in_strings: bool,
    pub host: Option<Host>,
}

/// The program for a CPU that keeps the document's kernels in its strings.
#[derive(Clone)]
pub(crate) struct Host {
    pub language: NativeLanguage,
    pub settings: Arc<Settings>,
}

impl Document {
    /// `editor_id` is the editor's name for the language, and empty in the terminal.
    pub fn read(path: &Path, text: &Text, editor_id: &str, layers: &Layers) -> Document {
        let (mut language, has_kernels_in_strings) = language_of(path, text, editor_id);
        let databases = Databases::around(path);
        let own_command = databases.command_for(path);
        let may_be_included = (language.is_gpu_source() || may_have_loops(path, text, language))
            && own_command.is_none()
            && !has_kernels_in_strings;
        let includer = may_be_included
            .then(|| includer_of(path, text, language, layers))
            .flatten();
        let command = own_command.or_else(|| databases.command_for(includer.as_deref()?));
        let built_as = command.as_ref().and_then(|it| it.language.as_deref());
        language = match (built_as, &includer) {
            (Some("c++"), _) if language == Language::Native(NativeLanguage::C) => {
                Language::Native(NativeLanguage::Cpp)
            }
            (_, Some(includer)) if language.is_for_cpu() => {
                NativeLanguage::of_path(includer).map_or(language, Language::Native)
            }
            _ if !language.is_gpu_source()
                || language == Language::OpenCl
                || has_kernels_in_strings =>
            {
                language
            }
            (Some("hip"), _) => Language::Hip,
            (Some("cu" | "cuda"), _) => Language::Cuda,
            (_, Some(includer)) => language_of_includer(includer).unwrap_or(language),
            _ => language,
        };
        let host = NativeLanguage::detect(path, text).filter(|_| has_kernels_in_strings);
        let host = host.map(|language| Host {
            language,
            settings: Arc::new(layers.resolve_with(path, text, command.clone()).settings),
        });
        // A host program's flags are not those of the strings that it compiles at run time.
        let mut resolved =
            layers.resolve_with(path, text, command.filter(|_| !has_kernels_in_strings));
        let problem = |message| Problem {
            line: None,
            in_file: None,
            message,
        };
        resolved
            .problems
            .extend(databases.problems.into_iter().map(problem));
        resolved.files.extend(databases.tried);
        let picked = resolved.picked_gpus.remove(language.name());
        resolved
            .settings
            .gpu
            .splice(..0, picked.unwrap_or_default());
        Document {
            language,
            resolved,
            includer,
            has_kernels_in_strings,
            host,
        }
    }
}

/// Whether a document is a header of C or C++ that is worth the search for an includer.
fn may_have_loops(path: &Path, text: &Text, language: Language) -> bool {
    let keywords = ["for (", "for(", "while (", "while("];
    matches!(language, Language::Native(_))
        && is_header(path)
        && keywords.iter().any(|it| text.contains(it))
}

/// Also tells whether the kernels are in strings.
fn language_of(path: &Path, text: &Text, editor_id: &str) -> (Language, bool) {
    let language = Language::detect(path, text, editor_id);
    let is_named = Language::of_path(path).is_some();
    if matches!(language, Language::Assembly | Language::Ptx)
        || !is_named && language.is_gpu_source() && has_own_kernels(path, text)
    {
        return (language, false);
    }
    match strings::programs_in(path, text).first() {
        Some(_) if is_named => (language, true),
        Some(first) => (Language::of_string(first), true),
        // What looked like kernels stands in comments, or in strings that are only templates.
        None if !is_named && language.is_gpu_source() => {
            match Language::detect(path, "", if is_header(path) { "" } else { editor_id }) {
                Language::Native(by_name) => {
                    let language = NativeLanguage::detect(path, text).unwrap_or(by_name);
                    (Language::Native(language), false)
                }
                language => (language, false),
            }
        }
        None => (language, false),
    }
}

/// Whether a keyword of kernels stands outside comments and strings.
fn has_own_kernels(path: &Path, text: &Text) -> bool {
    if matches!(&*extension(path), "py" | "pyx" | "rs") {
        return false;
    }
    let source = Source::new(text.clone());
    (0..source.tokens.len()).any(|at| match source.word(at) {
        "kernel" => source.word(at + 1) == "void",
        word => matches!(word, "__global__" | "__kernel"),
    })
}

fn language_of_includer(includer: &Path) -> Option<Language> {
    let text = Disk.read(includer).ok()?;
    let language = Language::of_path(includer).or(is_hip(&text).then_some(Language::Hip));
    language.filter(|language| language.is_gpu_source())
}

/// Few CUDA files are included by others, so only headers and OpenCL files are looked for.
fn includer_of(path: &Path, text: &Text, language: Language, layers: &Layers) -> Option<PathBuf> {
    // The search reads much of a project, so it is not repeated at every key.
    static FOUND: Recent<Option<PathBuf>> = Recent::new(20, 64);
    if language != Language::OpenCl && !is_header(path) {
        return None;
    }
    let search = |path: &Path| {
        // A file with kernels is mostly a program by itself, which must not wait for a walk.
        let project = match !is_header(path) && has_own_kernels(path, text) {
            true => Project::beside(path, layers.workspace_of(path)),
            false => Project::around(path, layers.workspace_of(path)),
        };
        includer::find(path, language, &project)
    };
    FOUND.get(path, search).filter(|includer| includer.exists())
}
