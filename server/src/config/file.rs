//! Config files: the user's own, and a project's `kernel-lens.toml`.

use std::io;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use globset::{Glob, GlobBuilder, GlobSet};
use lru::LruCache;
use serde_json::Value;
use toml::de::{DeTable, DeValue};

use super::layer::{Entry, Layer, Source};
use super::{Resolved, keys};
use crate::source::{Line, Text};

pub(super) const VERSION: u64 = 1;
const MOST_BYTES: u64 = 64 << 10;
/// The compiler of globs recurses as deep as their braces nest.
const MOST_GLOB_BYTES: usize = 1000;
const MOST_BAD_LINES: usize = 10;

#[derive(Default)]
struct ConfigFile {
    entries: Vec<Entry>,
    overrides: Vec<Override>,

    complaints: Vec<(Line, String)>,
}

struct Override {
    files: GlobSet,
    entries: Vec<Entry>,
}

impl Override {
    /// A glob that names a folder takes all that it holds.
    fn covers(&self, path: &Path) -> bool {
        path.ancestors()
            .any(|path| self.files.is_match(path.strip_prefix("/").unwrap_or(path)))
    }
}

/// Lays the file's settings for `analysed` over `resolved`. Tells whether there is such a file.
pub(super) fn apply(path: &Path, source: Source, analysed: &Path, resolved: &mut Resolved) -> bool {
    resolved.files.push(path.to_owned());
    let layer = Layer {
        source,
        folder: path.parent().unwrap_or(path),
    };
    let Ok(metadata) = path.metadata() else {
        return false;
    };
    match read(path, &metadata) {
        Ok(text) => apply_text(text, layer, analysed, resolved),
        Err(error) => layer.complain(None, &format!("cannot read it: {error}"), resolved),
    }
    true
}

pub(super) fn apply_text(text: Text, layer: Layer, analysed: &Path, resolved: &mut Resolved) {
    let file = parsed(text);
    for (line, complaint) in &file.complaints {
        layer.complain(Some(*line), complaint, resolved);
    }
    layer.apply(&file.entries, resolved);
    let relative = analysed.strip_prefix(layer.folder).unwrap_or(analysed);
    for section in file.overrides.iter().filter(|it| it.covers(relative)) {
        layer.apply(&section.entries, resolved);
    }
}

fn read(path: &Path, metadata: &std::fs::Metadata) -> io::Result<Text> {
    if !metadata.is_file() || metadata.len() > MOST_BYTES {
        return Err(io::Error::other(
            "it must be a regular file of at most 64 KiB",
        ));
    }
    Ok(Text::decode(&std::fs::read(path)?))
}

/// Reading a file on each edit is cheap and never stale; compiling its globs is not cheap.
fn parsed(text: Text) -> Arc<ConfigFile> {
    const KEPT: NonZeroUsize = NonZeroUsize::new(16).unwrap();
    static CACHE: LazyLock<Mutex<LruCache<Text, Arc<ConfigFile>>>> =
        LazyLock::new(|| Mutex::new(LruCache::new(KEPT)));
    let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    cache
        .get_or_insert_ref(&text, || Arc::new(Parser::parse(&text)))
        .clone()
}

struct Parser<'a> {
    text: &'a Text,
    file: ConfigFile,
}

impl Parser<'_> {
    fn parse(text: &str) -> ConfigFile {
        let mut file = ConfigFile::default();
        let text = &Text::new(without_bad_lines(text, &mut file.complaints));
        let Ok(document) = DeTable::parse(text) else {
            return file;
        };
        let mut parser = Parser { text, file };
        for (key, value) in document.get_ref() {
            let at = key.span().start;
            match (key.get_ref().as_ref(), value.get_ref()) {
                ("version", version) => parser.check_version(at, &json(version)),
                ("overrides" | "override", DeValue::Array(sections)) => {
                    sections.iter().for_each(|section| {
                        parser.add_override(section.span().start, section.get_ref())
                    });
                }
                ("overrides" | "override", section) => parser.add_override(at, section),
                (key, value) => {
                    let entries = parser.entries(at, key, value);
                    parser.file.entries.extend(entries);
                }
            }
        }
        parser.file
    }

    fn line(&self, offset: usize) -> Line {
        self.text.position(offset).line
    }

    fn complain(&mut self, offset: usize, complaint: String) {
        self.file.complaints.push((self.line(offset), complaint));
    }

    fn check_version(&mut self, at: usize, version: &Value) {
        if version.as_u64() != Some(VERSION) {
            let complaint = format!(
                "this release reads `version = {VERSION}`, not {version}; a later kernel-lens may \
                 read it"
            );
            self.complain(at, complaint);
        }
    }

    fn entries(&self, at: usize, key: &str, value: &DeValue) -> Vec<Entry> {
        match value {
            DeValue::Table(group) if keys::is_group(key) => group
                .iter()
                .flat_map(|(name, member)| {
                    self.entries(
                        name.span().start,
                        &format!("{key}.{}", name.get_ref()),
                        member.get_ref(),
                    )
                })
                .collect(),
            _ => vec![Entry {
                line: Some(self.line(at)),
                ..Entry::new(key, json(value))
            }],
        }
    }

    fn add_override(&mut self, at: usize, section: &DeValue) {
        let patterns = match section.get("files").map(|files| json(files.get_ref())) {
            Some(Value::Array(patterns)) => patterns,
            Some(pattern) => vec![pattern],
            None => {
                return self.complain(
                    at,
                    r#"each [[overrides]] needs `files`, as in files = ["*.cl"]"#.into(),
                );
            }
        };
        let mut files = Vec::new();
        for pattern in patterns {
            match glob(&pattern) {
                Ok(glob) => files.push(glob),
                Err(reason) => self.complain(at, format!("{pattern} is no glob: {reason}")),
            }
        }
        let settings = section
            .as_table()
            .into_iter()
            .flatten()
            .filter(|(key, _)| key.get_ref() != "files");
        let entries = settings.flat_map(|(key, value)| {
            self.entries(key.span().start, key.get_ref(), value.get_ref())
        });
        let entries = entries.collect();
        match GlobSet::new(files) {
            Ok(files) => self.file.overrides.push(Override { files, entries }),
            Err(error) => self.complain(at, format!("cannot use these `files`: {}", error.kind())),
        }
    }
}

/// Empties the lines that are not TOML, so that the others apply.
fn without_bad_lines(text: &str, complaints: &mut Vec<(Line, String)>) -> String {
    let mut text = text.to_owned();
    for _ in 0..MOST_BAD_LINES {
        let Err(error) = DeTable::parse(&text) else {
            break;
        };
        let at = text.floor_char_boundary(error.span().unwrap_or_default().start);
        let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
        complaints.push((
            Text::new(&text[..start]).last_line(),
            format!("this is not valid TOML: {}", error.message()),
        ));
        // Without their header, the keys below would apply where they were not meant to.
        let is_header = text[start..].trim_start().starts_with('[');
        let end = text[at..]
            .find('\n')
            .filter(|_| !is_header)
            .map_or(text.len(), |length| at + length);
        if start == end {
            break;
        }
        text.replace_range(start..end, "");
    }
    text
}

/// As in `.gitignore`: a pattern with no slash matches at any depth.
fn glob(pattern: &Value) -> Result<Glob, String> {
    let pattern = pattern
        .as_str()
        .ok_or("give a string")?
        .trim_end_matches('/');
    if pattern.len() > MOST_GLOB_BYTES {
        return Err(format!("it is longer than {MOST_GLOB_BYTES} bytes"));
    }
    let anchored = match pattern.contains('/') {
        true => pattern
            .trim_start_matches("./")
            .trim_start_matches('/')
            .to_owned(),
        false => format!("**/{pattern}"),
    };
    let glob = GlobBuilder::new(&anchored).literal_separator(true).build();
    glob.map_err(|error| error.kind().to_string())
}

fn json(value: &DeValue) -> Value {
    match value {
        DeValue::String(text) => text.as_ref().into(),
        DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
            .ok()
            .into(),
        DeValue::Float(number) => number.as_str().parse::<f64>().ok().into(),
        DeValue::Boolean(switch) => (*switch).into(),
        DeValue::Datetime(time) => time.to_string().into(),
        DeValue::Array(items) => items.iter().map(|item| json(item.get_ref())).collect(),
        DeValue::Table(members) => members
            .iter()
            .map(|(key, member)| (key.get_ref().to_string(), json(member.get_ref())))
            .collect(),
    }
}
