//! The files that a tool will open, found before it runs: its result depends on them, and a pipe
//! among them would make it wait for ever.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use memchr::memmem;

use crate::asm::reader::Source;
use crate::asm::reader::includes;
use crate::asm::text::{lowered, split_while, unquote};
use crate::source::{Code, Diagnostic, Line, Severity, Text};

/// More files than this are not followed.
const MAX_FILES: usize = 500;

#[derive(Default)]
pub(super) struct Included {
    pub files: Vec<File>,
    /// Where a file was looked for in vain. One may appear there.
    absent: Vec<PathBuf>,
    /// Why no tool may run.
    pub refusal: Option<Diagnostic>,
}

pub(super) struct File {
    pub path: PathBuf,
    pub text: Text,
    /// The line of the analysed file that leads to it.
    pub line: Line,
}

impl Included {
    pub fn scan(source: &Source, folders: &[PathBuf]) -> Included {
        let mut included = Included::default();
        for (line, keyword, operand) in directives(source.text) {
            let mut next = included.files.len();
            included.add(source, folders, (source.path, line), (keyword, operand));
            while let Some(file) = included.files.get(next).filter(|_| next < MAX_FILES) {
                let (path, text) = (file.path.clone(), file.text.clone());
                for (_, keyword, operand) in directives(&text) {
                    included.add(source, folders, (&path, line), (keyword, operand));
                }
                next += 1;
            }
        }
        included
    }

    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        let found = self.files.iter().map(|file| &file.path);
        found.chain(&self.absent).cloned()
    }

    fn add(
        &mut self,
        source: &Source,
        folders: &[PathBuf],
        from: (&Path, Line),
        directive: (Keyword, &str),
    ) {
        let ((includer, line), (keyword, operand)) = (from, directive);
        let error = match keyword {
            _ if self.files.len() + self.absent.len() >= 10 * MAX_FILES => return,
            Keyword::Binary => {
                let mut paths = folders.iter().map(|folder| folder.join(unquote(operand)));
                let is_special = paths.any(|path| path.exists() && !path.is_file());
                is_special.then(|| io::Error::other("not a regular file"))
            }
            Keyword::Text => {
                let mut lookup = includes::find(operand, includer, folders, source.files);
                let path = lookup.tried.pop_if(|_| lookup.found.is_ok());
                self.absent.append(&mut lookup.tried);
                if let (Some(path), Ok(text)) = (path, &lookup.found)
                    && self.files.iter().all(|file| file.path != path)
                {
                    let text = text.clone();
                    self.files.push(File { path, text, line });
                }
                lookup
                    .found
                    .err()
                    .filter(|error| error.kind() != ErrorKind::NotFound)
            }
        };
        if let Some(error) = error {
            let (range, message) = (
                source.text.trimmed_range(line),
                includes::unreadable(operand, &error),
            );
            self.refusal.get_or_insert(Diagnostic::new(
                range,
                Severity::Warning,
                Code::Limit,
                message,
            ));
        }
    }
}

#[derive(Clone, Copy)]
enum Keyword {
    Text,
    Binary,
}

/// The includes of any dialect, whatever conditional they are in: line, kind and operand.
fn directives(text: &Text) -> Vec<(Line, Keyword, &str)> {
    let mut found = Vec::new();
    for needle in ["nclude", "NCLUDE", "ncbin", "NCBIN"] {
        for at in memmem::find_iter(text.as_bytes(), needle) {
            let position = text.position(at);
            let line = text.line(position.line);
            let Some((before, rest)) =
                line.split_at_checked((position.column as usize).wrapping_sub(1))
            else {
                continue;
            };
            let (word, operand) = split_while(rest, |byte| byte.is_ascii_alphabetic());
            let keyword = match &*lowered(word) {
                "include" => Keyword::Text,
                "incbin" => Keyword::Binary,
                _ => continue,
            };
            let before = before.trim_ascii_end();
            let lead = before.trim_end_matches(['#', '%', '.']).trim_ascii_end();
            let operand = file_operand(operand.trim_ascii_start());
            if (lead.is_empty() || lead.ends_with(':')) && !operand.is_empty() {
                found.push((position.line, keyword, operand));
            }
        }
    }
    found.sort_by_key(|&(line, ..)| line);
    found
}

fn file_operand(text: &str) -> &str {
    let end = match text.as_bytes().first() {
        Some(b'<') => text.find('>').map(|at| at + 1),
        Some(&quote @ (b'"' | b'\'')) => text[1..].find(char::from(quote)).map(|at| at + 2),
        _ => text.find([' ', '\t', ';']),
    };
    &text[..end.unwrap_or(text.len())]
}
