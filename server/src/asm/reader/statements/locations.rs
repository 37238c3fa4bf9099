//! Builds the source map, from `.file` and `.loc`, from line markers and from listings.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::asm::source_map::{FileId, Location, LocationId, SourceMap};
use crate::asm::text::{split_word, string_end, unescaped};
use crate::source::Line;

#[derive(Default)]
pub(in crate::asm::reader) struct Locations {
    map: SourceMap,
    file_ids: FxHashMap<PathBuf, FileId>,
    /// The files by their names in the text, which spares most names from being joined to a folder.
    named_files: FxHashMap<Box<str>, FileId>,
    /// A call has one index, so that the code inlined at it can be told by that index.
    calls: FxHashMap<Location, LocationId>,
    /// The folder that the compiler ran in, which relative names start from.
    compiler_folder: PathBuf,
    /// What the compiler said of the coming instructions. It ranks above `written_at`.
    compiled_from: Option<Location>,
    pub written_at: Option<WrittenAt>,
}

/// The place in another file at which the coming instructions are written.
#[derive(Clone, Copy)]
pub(in crate::asm::reader) struct WrittenAt {
    pub file: FileId,
    pub line: Line,
    /// The line of the analysed text that `line` stands for, if the two count on together.
    pub counts_from: Option<Line>,
}

/// A location as a text spells it.
#[derive(Clone, Copy)]
pub(crate) struct SourcePlace<'a> {
    pub path: &'a str,
    pub line: Line,
    pub column: u32,
    pub discriminator: u32,
}

impl Locations {
    pub fn finish(self) -> SourceMap {
        self.map
    }

    /// Gives the location of an instruction that stands on this line of the analysed text.
    pub fn current(&mut self, text_line: Line) -> Option<LocationId> {
        let location = self.compiled_from.or_else(|| {
            let WrittenAt {
                file,
                line,
                counts_from,
            } = self.written_at?;
            let passed = counts_from.map_or(0, |first| text_line.lines_below(first));
            Some(Location::new(file, line.down(passed)))
        })?;
        Some(match self.map.locations.last() {
            Some(last) if *last == location => self.map.locations.last_idx(),
            _ => self.map.locations.push(location),
        })
    }

    pub fn file(&mut self, path: &Path) -> FileId {
        let path: PathBuf = self.compiler_folder.join(path).components().collect();
        let entry = self.file_ids.entry(path);
        *entry.or_insert_with_key(|path| self.map.files.push(path.clone()))
    }

    pub fn named_file(&mut self, name: &str) -> FileId {
        self.named_files.get(name).copied().unwrap_or_else(|| {
            let file = self.file(name.as_ref());
            self.named_files.insert(name.into(), file);
            file
        })
    }

    /// Reads the operands of `.file 2 "folder" "name" md5 0x12`, in which the folder is optional.
    pub fn file_directive(&mut self, operands: &str) {
        let (number, mut rest) = split_word(operands);
        let mut strings = Vec::new();
        while rest.starts_with('"') && strings.len() < 2 {
            let (string, after) = rest.split_at(string_end(rest.as_bytes(), 0));
            strings.push(PathBuf::from(unescaped(string.trim_matches('"'))));
            rest = after.trim_ascii_start();
        }
        let (Ok(number), [first, ..]) = (number.parse(), &strings[..]) else {
            return;
        };
        // DWARF 5 numbers the main file 0. Before that, it is the first to be named.
        let is_main = number == 0 || self.map.numbered_files.is_empty();
        if is_main && strings.len() == 2 && first.has_root() {
            self.compiler_folder.clone_from(first);
        }
        let file = self.file(&PathBuf::from_iter(&strings));
        self.map.numbered_files.insert(number, file);
    }

    /// Reads the operands of `.loc 2 14 5 is_stmt 0 discriminator 3`. Line 0 means no line.
    pub fn loc_directive(&mut self, operands: &str) {
        let mut words = operands.split_ascii_whitespace().peekable();
        let mut number = || {
            words
                .next_if(|it| it.parse::<u32>().is_ok())?
                .parse::<u32>()
                .ok()
        };
        let (file, line, column) = (number(), number(), number());
        let discriminator = words.skip_while(|&word| word != "discriminator").nth(1);
        let file = file.and_then(|number| self.map.numbered_files.get(&number));
        let place = file.zip(line.and_then(Line::from_number));
        self.compiled_from = place.map(|(&file, line)| Location {
            column: column.unwrap_or(0),
            discriminator: discriminator.and_then(|it| it.parse().ok()).unwrap_or(0),
            ..Location::new(file, line)
        });
    }

    /// Reads the comment that LLVM puts after a `.loc`: `a.h:7:5 @[ a.c:12:15 @[ a.c:30:3 ] ]`.
    pub fn loc_comment(&mut self, comment: &str) {
        let calls = comment.split("@[").skip(1);
        let calls: Vec<SourcePlace> = calls.filter_map(call_site).collect();
        let inlined_at = self.chain(&calls);
        if let Some(location) = &mut self.compiled_from {
            location.inlined_at = inlined_at;
        }
    }

    /// Takes a line and then the calls that it was inlined at. An empty stack means no line.
    pub fn set_inline_stack(&mut self, stack: &[SourcePlace]) {
        self.compiled_from = stack.split_first().map(|(innermost, calls)| {
            let inlined_at = self.chain(calls);
            self.location(innermost, inlined_at)
        });
    }

    fn chain(&mut self, calls: &[SourcePlace]) -> Option<LocationId> {
        calls.iter().rev().fold(None, |outer, call| {
            let location = self.location(call, outer);
            let call = self.calls.entry(location);
            Some(*call.or_insert_with(|| self.map.locations.push(location)))
        })
    }

    fn location(&mut self, place: &SourcePlace, inlined_at: Option<LocationId>) -> Location {
        let SourcePlace {
            path,
            line,
            column,
            discriminator,
        } = *place;
        Location {
            file: self.named_file(path),
            line,
            column,
            discriminator,
            inlined_at,
        }
    }
}

/// Reads `a.c:12:15 ] ]`. LLVM leaves a column of 0 out.
fn call_site(text: &str) -> Option<SourcePlace<'_>> {
    let text = text.trim_matches([' ', ']']);
    let (before, last) = text.rsplit_once(':')?;
    let last = last.parse().ok()?;
    let with_column = before
        .rsplit_once(':')
        .and_then(|(path, line)| Some((path, line.parse().ok()?, last)));
    let (path, line, column) = with_column.unwrap_or((before, last, 0));
    Some(SourcePlace {
        path,
        line: Line::from_number(line)?,
        column,
        discriminator: 0,
    })
}
