//! The host code that compiles a kernel file at run time, and so knows its macros and preludes.

use std::path::Path;

use regex::Regex;

use super::index::Project;
use super::language::{Language, extension, is_header};
use crate::source::{Disk, Files, Text};

/// Only this many of the nearest files are read.
const MOST_READ: usize = 400;
const MOST_HOSTS: usize = 4;
const EXTENSIONS: [&str; 7] = ["c", "cc", "cpp", "cxx", "py", "rs", "java"];

pub(super) struct Hosts(Vec<Text>);

impl Hosts {
    /// The nearest host files that have the document's name, or mention a file of that name.
    pub fn of(document: &Path, project: &Project) -> Hosts {
        let may_be_host = |path: &Path| {
            Language::of_path(path).is_none()
                && (is_header(path) || EXTENSIONS.contains(&&*extension(path)))
        };
        let (namesakes, others): (Vec<&Path>, _) = (project.files(may_be_host).into_iter())
            .partition(|path| path.file_stem() == document.file_stem());
        let read = |path| Disk.read(path).ok();
        let others = others.into_iter().take(MOST_READ).filter_map(read);
        let hosts = (namesakes.into_iter().filter_map(read))
            .chain(others.filter(|text| names_file(text, document)));
        Hosts(hosts.take(MOST_HOSTS).collect())
    }

    pub fn name_file(&self, path: &Path) -> bool {
        self.0.iter().any(|text| names_file(text, path))
    }

    pub fn mention(&self, name: &str) -> bool {
        self.find(&format!(r"(?:\b|-D)({})\b", regex::escape(name)))
            .is_some()
    }

    /// The number that is assigned to a name, or passed for it with `-D`.
    pub fn value_of(&self, name: &str) -> Option<&str> {
        self.find(&format!(
            r"(?:\b|-D){}\s*=\s*([0-9]+)\b",
            regex::escape(name)
        ))
    }

    fn find(&self, pattern: &str) -> Option<&str> {
        let pattern = Regex::new(pattern).ok()?;
        let mut texts = self.0.iter();
        texts.find_map(|text| Some(pattern.captures(text)?.get(1)?.as_str()))
    }
}

/// Any extension counts, as builds wrap kernel files in headers.
fn names_file(text: &str, file: &Path) -> bool {
    let name = format!("{}.", file.file_stem().unwrap_or_default().display());
    let mut places = text.match_indices(&name);
    places.any(|(at, _)| text[..at].ends_with(['/', '"', '\'', '<']))
}
