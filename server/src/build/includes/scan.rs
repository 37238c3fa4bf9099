//! Following a text's includes through the folders that its tool would try.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use super::surroundings::{Surroundings, bytes_on_disk};
use crate::project::{Language, Recipe, unwrapped};
use crate::source::{Line, MentionKind as Kind, Text, mentions, normal_path, real_path};

/// Further files than this are left to the tool.
const MOST_FILES: usize = 4000;

/// The files that a text may include, as far as that shows without expanding macros.
#[derive(Clone, Default)]
pub(crate) struct Included {
    /// The keys are normal paths.
    pub files: BTreeMap<PathBuf, IncludedFile>,
    /// A tool that opened one of these might wait for ever.
    pub pipes_and_devices: BTreeSet<PathBuf>,
    /// Every name that was looked for, found or not.
    pub names: BTreeSet<PathBuf>,
    /// Whether a macro names a file, so that the tool may read files that are not listed here.
    pub has_computed_names: bool,
    pub lines: IncludeLines,
}

#[derive(Clone)]
pub(crate) struct IncludedFile {
    /// After a link, `..` leads elsewhere than in the normal path.
    pub spelled: PathBuf,
    pub text: Text,
    /// It is unsaved, or it is saved in a form that tools misread, such as UTF-16.
    differs_from_disk: bool,
    /// It is there if the file is wrapped in a raw string of C++.
    code: Option<Text>,
}

impl IncludedFile {
    pub fn code(&self) -> &Text {
        self.code.as_ref().unwrap_or(&self.text)
    }

    /// Whether a tool must be given `code` in place of the file.
    pub fn needs_substitute(&self) -> bool {
        self.differs_from_disk || self.code.is_some()
    }
}

/// Which line of a text leads to each file that it includes.
#[derive(Clone, Default)]
pub(crate) struct IncludeLines {
    /// A prelude, and what it includes, has no line.
    by_path: BTreeMap<PathBuf, Option<Line>>,
    first_computed: Option<Line>,
    /// Files that the scan did not find are then mostly the includer's.
    has_includer: bool,
}

impl IncludeLines {
    pub fn line_of(&self, path: &Path) -> Option<Line> {
        let known = self.by_path.get(&normal_path(path)).copied();
        known.unwrap_or(
            self.first_computed
                .or((!self.has_includer).then_some(Line::FIRST)),
        )
    }
}

/// A name that is still to be looked for.
struct Lookup {
    kind: Kind,
    name: PathBuf,
    /// The folder of the file that names it.
    beside: PathBuf,
    line: Option<Line>,
}

struct Scan<'a> {
    own_path: PathBuf,
    is_opencl: bool,
    folders: Vec<PathBuf>,
    surroundings: &'a Surroundings,
    waiting: VecDeque<Lookup>,
    /// These count only once a macro turns out to name a file.
    macro_values: Vec<Lookup>,
    included: Included,
}

impl Included {
    pub fn scan(recipe: &Recipe, text: &Text, surroundings: &Surroundings) -> Included {
        let from_settings = |kind, name: &Path| Lookup {
            kind,
            name: name.to_owned(),
            beside: recipe.folder().to_owned(),
            line: None,
        };
        let defines = recipe.settings.defines.iter();
        let values = defines.filter_map(|define| Some(define.split_once('=')?.1));
        let mut scan = Scan {
            own_path: normal_path(&recipe.path),
            is_opencl: recipe.language == Language::OpenCl,
            folders: recipe.search_folders(),
            surroundings,
            waiting: (recipe.files_in_front())
                .map(|path| from_settings(Kind::Quoted, path))
                .collect(),
            macro_values: values
                .map(|value| value.trim_matches(['"', '<', '>']).as_ref())
                .map(|name| from_settings(Kind::MacroValue, name))
                .collect(),
            included: Included::default(),
        };
        scan.follow_waiting();
        scan.queue(text, recipe.folder(), Some);
        scan.follow_waiting();
        if let Some(includer) = &recipe.includer {
            scan.included.lines.has_includer = true;
            scan.waiting
                .push_back(from_settings(Kind::Quoted, includer));
            scan.follow_waiting();
        }
        scan.included
    }
}

impl Scan<'_> {
    fn queue(&mut self, text: &Text, folder: &Path, line_of: impl Fn(Line) -> Option<Line>) {
        for mention in mentions(text) {
            let lookup = Lookup {
                kind: mention.kind,
                name: mention.name.into(),
                beside: folder.to_owned(),
                line: line_of(mention.line),
            };
            match mention.kind {
                Kind::MacroValue => self.macro_values.push(lookup),
                _ => self.waiting.push_back(lookup),
            }
        }
    }

    fn follow_waiting(&mut self) {
        while let Some(mut lookup) = self.next_lookup() {
            let first_computed = &mut self.included.lines.first_computed;
            if lookup.kind == Kind::Bare {
                self.included.has_computed_names = true;
                *first_computed = first_computed.or(lookup.line);
            } else if lookup.kind == Kind::MacroValue {
                lookup.line = first_computed.or(lookup.line);
            }
            let beside = Some(&lookup.beside).filter(|_| lookup.kind != Kind::Angled);
            let found = (beside.into_iter().chain(&self.folders))
                .map(|folder| folder.join(&lookup.name))
                .find(|path| self.surroundings.has_file(path));
            if let Some(path) = found {
                self.visit(&path, &lookup);
            }
            self.included.names.insert(lookup.name);
        }
    }

    fn next_lookup(&mut self) -> Option<Lookup> {
        if self.included.has_computed_names {
            self.waiting.extend(self.macro_values.drain(..));
        }
        let has_room = self.included.files.len() < MOST_FILES;
        self.waiting.pop_front().filter(|_| has_room)
    }

    fn visit(&mut self, spelled: &Path, lookup: &Lookup) {
        let path = normal_path(spelled);
        if path == self.own_path || self.included.lines.by_path.contains_key(&path) {
            return;
        }
        (self.included.lines.by_path).insert(path.clone(), lookup.line);
        if is_pipe_or_device(spelled) {
            self.included.pipes_and_devices.insert(path);
        } else if lookup.kind != Kind::Binary
            && let Some(mut file) = self.read(spelled)
        {
            file.code = self.is_opencl.then(|| unwrapped(&file.text)).flatten();
            let folder = spelled.parent().unwrap_or(spelled);
            self.queue(file.code(), folder, |_| lookup.line);
            self.included.files.insert(path, file);
        }
    }

    fn read(&self, path: &Path) -> Option<IncludedFile> {
        if let Some(text) = self.surroundings.unsaved_text(&real_path(path)) {
            return Some(IncludedFile {
                spelled: path.to_owned(),
                code: None,
                text: text.clone(),
                differs_from_disk: true,
            });
        }
        let bytes = bytes_on_disk(path)?;
        let text = Text::decode(&bytes);
        Some(IncludedFile {
            spelled: path.to_owned(),
            code: None,
            differs_from_disk: text.as_bytes() != bytes,
            text,
        })
    }
}

/// The null device is as good as an empty file.
fn is_pipe_or_device(path: &Path) -> bool {
    let is_plain = |found: std::fs::Metadata| found.is_file() || found.is_dir();
    !path.metadata().map_or(true, is_plain) && path != Path::new(crate::toolchain::NULL_DEVICE)
}
