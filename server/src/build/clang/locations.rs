//! Places in the source, as clang's messages and line tables spell them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::gpu::Location;
use crate::project::Language;
use crate::source::{Line, Position, normal_path};

#[derive(Clone, Debug)]
pub(in crate::build) struct Locator {
    /// The program's file as the compiler names it.
    main: PathBuf,
    language: Language,
    /// An OpenCL kernel is a stub with the body inlined into it, as it is from clang 21 on.
    stubs: bool,
}

/// A file, and a line and column that count from 1, with 0 for none.
#[derive(Clone, Copy, Debug)]
pub(in crate::build) struct Frame<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
}

impl Locator {
    pub fn new(main: &Path, language: Language) -> Locator {
        Locator {
            main: main.to_owned(),
            language,
            stubs: false,
        }
    }

    /// A locator for the line tables of this version of clang.
    pub fn for_compiler(&self, compiler: &str) -> Locator {
        let major = (compiler.split([' ', '.'])).find_map(|word| word.parse::<u32>().ok());
        Locator {
            stubs: self.language == Language::OpenCl && major.is_none_or(|major| major >= 21),
            ..self.clone()
        }
    }

    /// `None` for line 0, which is no line.
    pub fn location(&self, file: &str, line: u32, column: u32) -> Option<Location> {
        Some(Location {
            file: (!self.is_main(file)).then(|| file.into()),
            position: Position {
                line: Line::from_number(line)?,
                column: column.saturating_sub(1),
            },
        })
    }

    /// The place in the function's own text, which is the outermost.
    pub fn outermost(&self, frames: &[Frame]) -> Option<Location> {
        let frame = frames.last()?;
        self.location(frame.file, frame.line, frame.column)
    }

    /// The line of the program's file that code counts for: inlined code counts for its call.
    pub fn fold(&self, frames: &[Frame], in_kernel: bool) -> Option<Line> {
        let frame = self.own_frame(frames, in_kernel)?;
        Line::from_number(frame.line).filter(|_| self.is_main(frame.file))
    }

    /// The places within inlined functions, innermost first. Of those in headers, only the one in
    /// the directly called function is kept, as libraries nest deeply.
    pub fn inlined(&self, frames: &[Frame], in_kernel: bool) -> Arc<[Location]> {
        let own = 1 + usize::from(self.stubs && in_kernel);
        let inner = &frames[..frames.len().saturating_sub(own)];
        let is_kept =
            |(index, it): &(usize, &Frame)| index + 1 == inner.len() || self.is_main(it.file);
        let kept = inner.iter().enumerate().filter(is_kept);
        kept.filter_map(|(_, it)| self.location(it.file, it.line, it.column))
            .collect()
    }

    /// Of a chain of inlined calls, innermost first, the frame in the function's own text.
    pub fn own_frame<'a, T>(&self, frames: &'a [T], in_kernel: bool) -> Option<&'a T> {
        let stub = usize::from(self.stubs && in_kernel && frames.len() > 1);
        frames.iter().rev().nth(stub)
    }

    fn is_main(&self, file: &str) -> bool {
        Path::new(file) == self.main || normal_path(Path::new(file)) == normal_path(&self.main)
    }
}

/// Reads `inner.h:2:5 @[ k.cl:9:3 @[ k.cl:7:1 ] ]`, as in the comment of a `.loc` directive. Older
/// versions of clang give only the first frame.
pub(in crate::build) fn chain(text: &str) -> Vec<Frame<'_>> {
    let text = text.trim_end_matches([' ', ']']);
    text.split(" @[ ").filter_map(frame).collect()
}

fn frame(text: &str) -> Option<Frame<'_>> {
    let (file, last) = text.trim().rsplit_once(':')?;
    let last = last.parse().ok()?;
    let with_column = file.rsplit_once(':').and_then(|(file, line)| {
        Some(Frame {
            file,
            line: line.parse().ok()?,
            column: last,
        })
    });
    with_column.or(Some(Frame {
        file,
        line: last,
        column: 0,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inlined_code_counts_for_its_call_and_not_for_the_stub() {
        let locator = Locator::new(Path::new("/a b/k.cl"), Language::OpenCl);
        let frames = chain("/h.h:0 @[ /a b/k.cl:5:16 @[ /a b/k.cl:2:82 ] ]");
        let fold = |version| locator.for_compiler(version).fold(&frames, true);
        assert_eq!(fold("clang 22.1.0"), Line::from_number(5));
        assert_eq!(fold("AMD clang 20.0.0git"), Line::from_number(2));
    }
}
