//! The order of the layers, from the user's config file to the flags.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde_json::Value;

use super::command::CompileCommand;
use super::flags::{self, Refusal};
use super::layer::{Entry, Layer, Source};
use super::machine::user_folder;
use super::resolved::Resolved;
use super::table::Settings;
use super::{comment, editor, file};
use crate::source::Text;

pub(super) const PROJECT_FILE: &str = "kernel-lens.toml";

/// The layers that do not depend on the file: the user's config, the editor's settings and flags.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layers {
    pub(super) user_file: Option<PathBuf>,
    initialization_options: Vec<Entry>,
    editor_section: Vec<Entry>,
    picked_gpus: BTreeMap<String, Vec<String>>,
    workspace_folders: Vec<PathBuf>,
    /// Each with the file that it was saved in, if any.
    flags: Vec<(Option<PathBuf>, Entry)>,
    working_folder: PathBuf,
}

impl Layers {
    /// The defaults and the user's config file.
    pub fn load() -> Layers {
        Layers {
            user_file: user_folder().map(|folder| folder.join("config.toml")),
            working_folder: std::env::current_dir().unwrap_or_default(),
            ..Layers::default()
        }
    }

    /// `initializationOptions`, which may name programs.
    pub fn set_initialization_options(&mut self, options: &Value) {
        self.initialization_options = editor::entries(options);
    }

    /// The editor's `kernelLens` section, which may not.
    pub fn set_editor_section(&mut self, section: &Value) {
        self.editor_section = editor::entries(section);
        self.picked_gpus = editor::picked_gpus(section);
    }

    /// Relative paths in the editor's settings start at the folder that holds the analysed file.
    pub fn set_workspace_folders(&mut self, folders: Vec<PathBuf>) {
        self.workspace_folders = folders;
    }

    /// A command-line flag, by its key in `kernel-lens.toml`. A bad one is a usage error.
    pub fn set_flag(&mut self, key: &str, value: Value) -> Result<(), String> {
        self.add_flag(None, Entry::new(key, value))
    }

    /// A flag that was saved in a file, which is trusted no more than the project's settings.
    pub fn set_from_file(&mut self, file: &Path, key: &str, value: Value) -> Result<(), String> {
        self.add_flag(Some(self.working_folder.join(file)), Entry::new(key, value))
    }

    fn add_flag(&mut self, file: Option<PathBuf>, entry: Entry) -> Result<(), String> {
        let mut trial = Resolved::default();
        self.flag_layer(file.as_deref()).apply([&entry], &mut trial);
        if let Some(problem) = trial.problems.into_iter().next() {
            return Err(problem.message);
        }
        self.flags.push((file, entry));
        Ok(())
    }

    /// The settings for one file, whose path is absolute. It runs on every edit.
    pub fn resolve(&self, path: &Path, text: &Text) -> Resolved {
        self.resolve_with(path, text, None)
    }

    /// Like `resolve`, with the file's entry in a compile database.
    pub fn resolve_with(
        &self,
        path: &Path,
        text: &Text,
        command: Option<CompileCommand>,
    ) -> Resolved {
        let path = &without_parent_steps(path);
        let folder = path.parent().unwrap_or(path);
        let mut resolved = Resolved::default();
        if let Some(user_file) = &self.user_file {
            file::apply(user_file, Source::UserFile(user_file), path, &mut resolved);
        }
        self.apply_editor(folder, &mut resolved);
        let users_gpus = resolved.settings.gpu.clone();
        resolved.settings.command =
            command.map(|command| apply_command(command, &mut resolved.settings));
        resolved.settings.workspace = self.workspace_of(path).map(Path::to_owned);
        for project_file in folder.ancestors().map(|folder| folder.join(PROJECT_FILE)) {
            if file::apply(
                &project_file,
                Source::ProjectFile(&project_file),
                path,
                &mut resolved,
            ) {
                break;
            }
        }
        comment::apply(text, folder, &mut resolved);
        for (file, entry) in &self.flags {
            self.flag_layer(file.as_deref())
                .apply([entry], &mut resolved);
        }
        // A pick ranks as the editor's settings do, so a project's own choice overrules it.
        if resolved.settings.gpu == users_gpus {
            resolved.picked_gpus.clone_from(&self.picked_gpus);
        }
        resolved
    }

    /// The editor's workspace folder or the terminal's working folder, if it holds the file.
    pub fn workspace_of(&self, path: &Path) -> Option<&Path> {
        let roots = self.workspace_folders.iter().chain([&self.working_folder]);
        (roots.map(PathBuf::as_path)).find(|root| root.is_absolute() && path.starts_with(root))
    }

    /// The settings that hold outside any project.
    pub fn resolve_without_file(&self) -> Resolved {
        self.resolve(Path::new("/"), &Text::default())
    }

    fn flag_layer<'a>(&'a self, file: Option<&'a Path>) -> Layer<'a> {
        Layer {
            source: file.map_or(Source::Flags, Source::ProjectFile),
            folder: file.and_then(Path::parent).unwrap_or(&self.working_folder),
        }
    }

    pub(super) fn apply_editor(&self, file_folder: &Path, resolved: &mut Resolved) {
        let holding = self
            .workspace_folders
            .iter()
            .filter(|root| file_folder.starts_with(root));
        let root = holding.max().or(self.workspace_folders.first());
        let folder = root.map_or(file_folder, PathBuf::as_path);
        // Editors tend to send the same settings both ways.
        let is_new = |entry: &&Entry| !self.initialization_options.contains(entry);
        Layer {
            source: Source::InitializationOptions,
            folder,
        }
        .apply(&self.initialization_options, resolved);
        Layer {
            source: Source::EditorSection,
            folder,
        }
        .apply(self.editor_section.iter().filter(is_new), resolved);
    }
}

/// A build has many flags that do not concern us, so those that are refused are only listed.
fn apply_command(mut command: CompileCommand, settings: &mut Settings) -> CompileCommand {
    let layer = Layer {
        source: Source::ProjectFile(&command.database),
        folder: &command.folder,
    };
    // A warning of our compiler need not be one of the project's, so it must not cost the figures.
    let (errors, others): (Vec<_>, Vec<_>) =
        (command.flags.iter().cloned()).partition(|flag| flag.starts_with("-Werror"));
    let refused = flags::apply(&others, layer, settings).into_iter();
    let dropped = refused.filter_map(|refusal| match refusal {
        Refusal::NotAllowed(flag) => Some(flag),
        Refusal::Malformed(_) => None,
    });
    command.dropped_flags.extend(dropped.chain(errors));
    command
}

/// The folders above `a/../b/k.cl` do not include `a`.
fn without_parent_steps(path: &Path) -> PathBuf {
    let has_steps = path.components().any(|part| part == Component::ParentDir);
    let real_folder = path
        .parent()
        .filter(|_| has_steps)
        .and_then(|folder| folder.canonicalize().ok());
    match (real_folder, path.file_name()) {
        (Some(folder), Some(name)) => folder.join(name),
        _ => path.to_owned(),
    }
}
