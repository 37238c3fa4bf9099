//! The source lines that `objdump --line-numbers --inlines` prints between instructions.

use crate::asm::reader::statements::{Locations, SourcePlace};
use crate::source::Line;

/// Takes note of `/src/a.c:12 (discriminator 3)` and of `inlined by /src/a.c:40 (main)`.
#[derive(Default)]
pub(super) struct SourceLines<'a> {
    /// The line that was named last, and then the calls that it was inlined at.
    stack: Vec<SourcePlace<'a>>,
    /// objdump names a line once, but repeats its calls before each of its instructions.
    has_instruction_passed: bool,
}

impl<'a> SourceLines<'a> {
    pub fn read(&mut self, line: &'a str) {
        if let Some(call) = line.strip_prefix("inlined by ") {
            if std::mem::take(&mut self.has_instruction_passed) {
                self.stack.truncate(1);
            }
            let call = call.split_once(" (").map_or(call, |(call, _)| call);
            self.stack
                .extend(place(call).filter(|_| !self.stack.is_empty()));
        } else if line == "??:0" || line == "??:?" {
            self.forget();
        } else if let Some(place) = place(line.strip_prefix("; ").unwrap_or(line)) {
            self.stack = vec![place];
            self.has_instruction_passed = false;
        }
    }

    /// The lines of one function say nothing of the next.
    pub fn forget(&mut self) {
        self.stack.clear();
    }

    pub fn apply_to_next_instruction(&mut self, locations: &mut Locations) {
        if !std::mem::replace(&mut self.has_instruction_passed, true) || self.stack.is_empty() {
            locations.set_inline_stack(&self.stack);
        }
    }
}

fn place(text: &str) -> Option<SourcePlace<'_>> {
    let (text, discriminator) = match text.split_once(" (discriminator ") {
        Some((text, rest)) => (text, rest.strip_suffix(')')?.parse().ok()?),
        None => (text, 0),
    };
    let (path, number) = text.rsplit_once(':')?;
    // Source code, which `objdump --source` prints, is indented or has no file name's shape.
    let is_path = path.contains(['/', '\\', '.']) && !path.starts_with([' ', '\t']);
    let line = Line::from_number(number.parse().ok()?).filter(|_| is_path)?;
    Some(SourcePlace {
        path,
        line,
        column: 0,
        discriminator,
    })
}
