//! A file of kernels with the files that it includes, as tokens.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::analysis::Snapshot;
use crate::build::Included;
use crate::source::c::{Source, hash};
use crate::source::normal_path;

pub(crate) struct Code {
    pub own: Source,
    pub(super) headers: Vec<(PathBuf, Source)>,
    /// The indexes of the headers that are read before the file itself.
    pub(super) in_front: Vec<usize>,
    /// The macros of the settings, as names and values.
    pub(super) defines: Vec<(String, String)>,
    words: HashSet<String>,
    has_unread_headers: bool,
}

impl Code {
    pub fn read(snapshot: &Snapshot) -> Code {
        let recipe = snapshot.recipe();
        let included = Included::scan(&recipe, &snapshot.text, &snapshot.surroundings());
        let headers: Vec<_> = (included.files.into_iter())
            .map(|(path, file)| (path, Source::new(file.text)))
            .collect();
        let place = |path: &Path| {
            headers
                .iter()
                .position(|(own, _)| *own == normal_path(path))
        };
        let define = |define: &String| {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            (name.to_owned(), value.to_owned())
        };
        let mut code = Code {
            own: Source::new(snapshot.text.clone()),
            in_front: recipe.files_in_front().filter_map(place).collect(),
            headers,
            defines: snapshot.settings.defines.iter().map(define).collect(),
            words: HashSet::new(),
            has_unread_headers: included.has_computed_names,
        };
        let values = code
            .defines
            .iter()
            .map(|(_, value)| Source::new(value.as_str().into()));
        let values: Vec<Source> = values.collect();
        code.words = code.sources().chain(&values).flat_map(used_words).collect();
        code
    }

    /// Whether anything but its own definition mentions the name.
    pub fn uses(&self, name: &str) -> bool {
        self.has_unread_headers || self.words.contains(name)
    }

    /// It changes with the code of any of the files.
    pub fn fingerprint(&self) -> u64 {
        hash(&Vec::from_iter(
            self.sources().map(|source| source.fingerprint),
        ))
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = &Source> {
        [&self.own]
            .into_iter()
            .chain(self.headers.iter().map(|(_, source)| source))
    }

    /// The index of the header that an `#include` of this name leads to.
    pub(super) fn header_named(&self, name: &str) -> Option<usize> {
        let tail = name.rsplit("./").next().unwrap_or(name);
        self.headers
            .iter()
            .position(|(path, _)| path.ends_with(tail))
    }
}

/// Neither `#define X` nor the `#ifndef X` right above it is a use of `X`.
fn used_words(source: &Source) -> impl Iterator<Item = String> {
    let is_defined_at = |index: usize| {
        index >= 2
            && source
                .tokens
                .get(index - 2)
                .is_some_and(|token| token.starts_directive)
            && source.word(index - 1) == "define"
    };
    let only_guards = move |index: usize| {
        source.word(index.wrapping_sub(1)) == "ifndef"
            && is_defined_at(index + 3)
            && source.word(index + 3) == source.word(index)
    };
    (0..source.tokens.len())
        .filter(move |&index| {
            source.is_identifier(index) && !is_defined_at(index) && !only_guards(index)
        })
        .map(|index| source.word(index).to_owned())
}
