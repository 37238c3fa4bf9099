//! What a C file offers to those that come after it, and what it needs of those before it.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use super::strings;
use crate::source::c::Source;
use crate::source::{Disk, Files};
use crate::toolchain::ByStamp;

const MOST_REMEMBERED: usize = 3000;

#[derive(Default)]
pub(super) struct Outline {
    functions_and_types: HashSet<String>,
    macros: HashSet<String>,
    pub words: HashSet<String>,
    has_kernels: bool,
    pub is_cpp: bool,
}

/// The code of a file on disk, out of its string if it is wrapped in one.
pub(super) fn source_of(path: &Path) -> Option<Source> {
    let text = Disk.read(path).ok()?;
    Some(Source::new(strings::unwrapped(&text).unwrap_or(text)))
}

/// The tokens that name a function, a type or a macro where it is defined.
pub(super) fn definitions(source: &Source) -> impl Iterator<Item = usize> {
    let functions = source.functions.iter().map(|function| function.name);
    functions
        .chain(type_names(source))
        .chain(macro_names(source))
}

fn macro_names(source: &Source) -> impl Iterator<Item = usize> {
    let defines = (source.directives()).filter(|it| source.word(it.start + 1) == "define");
    defines.map(|it| it.start + 2)
}

/// The name of a typedef is the last word before its semicolon.
fn type_names(source: &Source) -> Vec<usize> {
    let (mut names, mut depth, mut is_typedef) = (Vec::new(), 0, false);
    for at in (0..source.tokens.len()).filter(|&at| !source.tokens[at].in_directive) {
        match source.word(at) {
            "{" => depth += 1,
            "}" => depth -= 1,
            "typedef" if depth <= 0 => is_typedef = true,
            ";" if depth <= 0 && std::mem::take(&mut is_typedef) => names.push(at - 1),
            _ => {}
        }
    }
    names
}

impl Outline {
    pub fn of_file(path: &Path) -> Option<Arc<Outline>> {
        static OUTLINES: LazyLock<ByStamp<Option<Arc<Outline>>>> =
            LazyLock::new(|| ByStamp::new(MOST_REMEMBERED));
        let read = || Some(Arc::new(Outline::of(&source_of(path)?)));
        OUTLINES.get(path, read).flatten()
    }

    fn of(source: &Source) -> Outline {
        let word = |at: usize| source.word(at).to_owned();
        let identifiers = (0..source.tokens.len()).filter(|&at| source.is_identifier(at));
        let words: HashSet<String> = identifiers.map(word).collect();
        let functions = || source.functions.iter();
        let names = functions().map(|it| it.name).chain(type_names(source));
        Outline {
            functions_and_types: names.map(word).collect(),
            macros: macro_names(source).map(word).collect(),
            has_kernels: functions().any(|it| it.kernel_keyword(source).is_some()),
            is_cpp: ["namespace", "template", "class"]
                .iter()
                .any(|it| words.contains(*it)),
            words,
        }
    }

    pub fn defines(&self, name: &str) -> bool {
        self.functions_and_types.contains(name) || self.macros.contains(name)
    }

    /// A file with kernels of its own mostly defines its macros for itself.
    pub fn offers(&self, name: &str) -> bool {
        self.functions_and_types.contains(name) || self.macros.contains(name) && !self.has_kernels
    }
}
