//! One layer of settings: how far it is trusted, and where its paths start.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{FilePlace, Problem, Resolved};
use crate::source::Line;

/// More than this from one file would only bury the first.
pub(super) const MOST_PROBLEMS: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Entry {
    /// With dots between groups.
    pub key: String,
    pub value: Value,
    /// In the layer's own file.
    pub line: Option<Line>,
}

impl Entry {
    pub fn new(key: &str, value: impl Into<Value>) -> Entry {
        Entry {
            key: key.into(),
            value: value.into(),
            line: None,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source<'a> {
    UserFile(&'a Path),
    InitializationOptions,
    EditorSection,
    ProjectFile(&'a Path),
    Comment,
    Flags,
}

impl Source<'_> {
    pub fn may_name_programs(self) -> bool {
        self.may_pass_any_flag() || self == Source::InitializationOptions
    }

    /// An editor's settings may come from the repository's own `.vscode` folder.
    pub fn may_pass_any_flag(self) -> bool {
        matches!(self, Source::UserFile(_) | Source::Flags)
    }

    pub fn may_choose_driver(self) -> bool {
        !matches!(self, Source::ProjectFile(_) | Source::Comment)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Layer<'a> {
    pub source: Source<'a>,
    /// Where relative paths start.
    pub folder: &'a Path,
}

impl Layer<'_> {
    pub fn complain(self, line: Option<Line>, complaint: &str, resolved: &mut Resolved) {
        let message = match (self.source, line) {
            (Source::UserFile(file) | Source::ProjectFile(file), line) => {
                let line = line.map(|line| format!(":{line}")).unwrap_or_default();
                format!("{}{line}: {complaint}", file.display())
            }
            (Source::InitializationOptions | Source::EditorSection, _) => {
                format!("editor settings: {complaint}")
            }
            (Source::Comment | Source::Flags, _) => complaint.to_owned(),
        };
        if resolved.problems.len() < MOST_PROBLEMS {
            let in_file = match self.source {
                Source::UserFile(file) | Source::ProjectFile(file) => Some(FilePlace {
                    path: file.to_owned(),
                    line: line.unwrap_or(Line::FIRST),
                    complaint: complaint.to_owned(),
                }),
                _ => None,
            };
            let line = line.filter(|_| self.source == Source::Comment);
            resolved.problems.push(Problem {
                line,
                message,
                in_file,
            });
        }
    }

    /// An absolute path, which no tool can take for an option.
    pub fn path(self, text: &str) -> PathBuf {
        let at_home = text
            .strip_prefix("~/")
            .and_then(|rest| Some(dirs::home_dir()?.join(rest)));
        let path =
            at_home.unwrap_or_else(|| self.folder.join(text.replace("${workspaceFolder}", ".")));
        path.components().collect()
    }
}
