//! Finds the line of the source that each instruction of an `asm` statement is written on.
//!
//! A compiler gives all of them the statement's first line. So the instructions in its output are
//! paired with those in the statement's strings, after macros have been expanded line by line.

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffTag};

use crate::asm::program::StatementId;
use crate::asm::text::{split_name, split_word};
use crate::build::native::MachineCode;
use crate::source::{Line, Position, Text};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct WrittenAt {
    pub line: Line,
    /// The line of the label just before it, or its own.
    pub label_line: Line,
}

/// `expanded` is the file's text with every line in its place.
pub(super) fn lines(code: &MachineCode, expanded: &Text) -> FxHashMap<StatementId, WrittenAt> {
    let start_of = |id: StatementId| {
        let is_wanted = code.is_inline_assembly[id] && code.is_written_in_own_file(id);
        code.own_places(id).next().filter(|_| is_wanted)
    };
    let statements = Vec::from_iter(
        code.program
            .statements
            .indices()
            .map(|it| (it, start_of(it))),
    );
    let mut lines = FxHashMap::default();
    for block in statements.chunk_by(|a, b| a.1 == b.1) {
        let Some(Position { line, .. }) = block[0].1 else {
            continue;
        };
        let written = instructions_in_strings(expanded, line);
        let emitted = block
            .iter()
            .map(|it| split_word(code.program.statement_text(it.0)).0);
        let pairs = pair(&Vec::from_iter(emitted), &written);
        lines.extend(block.iter().map(|it| it.0).zip(pairs));
    }
    lines
}

/// What an assembler's own macro or repeat gives stands on the line of the instruction before it.
fn pair(emitted: &[&str], written: &[(String, WrittenAt)]) -> Vec<WrittenAt> {
    let Some(&(_, mut last)) = written.first() else {
        return Vec::new();
    };
    // rustc spells the instructions anew, so equal counts say more than the mnemonics.
    if emitted.len() == written.len() {
        return written.iter().map(|it| it.1).collect();
    }
    let mnemonics = Vec::from_iter(written.iter().map(|it| it.0.as_str()));
    let mut places = Vec::new();
    for step in similar::capture_diff_slices(Algorithm::Myers, emitted, &mnemonics) {
        let mut partners = step.new_range().filter(|_| step.tag() != DiffTag::Delete);
        for _ in step.old_range() {
            last = partners.next().map_or(last, |it| written[it].1);
            places.push(last);
        }
    }
    places
}

/// Gives the mnemonics of the first `asm` statement from a line on.
fn instructions_in_strings(text: &Text, first: Line) -> Vec<(String, WrittenAt)> {
    let mut instructions = Vec::new();
    let mut label_line = None;
    for (line, statement) in statements_in_strings(text, first) {
        let mut rest = statement.trim();
        while let Some((name, after)) = rest
            .split_once(':')
            .filter(|it| !it.0.trim().contains([' ', '\t']))
        {
            (label_line, rest) = (
                label_line.or((!name.is_empty()).then_some(line)),
                after.trim(),
            );
        }
        let mnemonic = split_name(rest).0;
        if mnemonic.starts_with(|first: char| first.is_ascii_alphabetic()) {
            let label_line = label_line.take().unwrap_or(line);
            instructions.push((mnemonic.into(), WrittenAt { line, label_line }));
        }
    }
    instructions
}

/// The strings of C are joined, and end at the first colon. Those of Rust are a line each.
fn statements_in_strings(text: &Text, first: Line) -> Vec<(Line, String)> {
    let start = text.offset(Position {
        line: first,
        column: 0,
    });
    let start = start + text[start..].find("asm").unwrap_or(0);
    let mut statements = vec![(first, String::new())];
    let mut is_in_string = false;
    let mut characters = text[start..].char_indices().peekable();
    while let Some((offset, mut character)) = characters.next() {
        if is_in_string && character == '\\' {
            character = match characters.next() {
                Some((_, 'n')) => '\n',
                _ => ' ',
            };
        }
        match (character, is_in_string) {
            ('"', _) => is_in_string = !is_in_string,
            ('\n' | ';', true) | (',', false) => statements.push((first, String::new())),
            (':' | ';' | ')', false) => break,
            ('/', false) => while characters.next_if(|it| it.1 != '\n').is_some() {},
            (_, false) => {}
            (_, true) => {
                let last = statements.len() - 1;
                let (line, statement) = &mut statements[last];
                if statement.trim().is_empty() {
                    *line = text.position(start + offset).line;
                }
                statement.push(character);
            }
        }
    }
    statements
}

#[test]
fn instructions_keep_the_lines_of_their_strings() {
    let text = "x; asm volatile(\n\"1:\\n\\t\"\n\"add\" \" $1, %0; dec %1\\n\"\n\".p2align 4\\n\"\n\
                \"jnz 1b\" : \"+r\"(x));";
    let seen: Vec<_> = (instructions_in_strings(&text.into(), Line::FIRST).into_iter())
        .map(|(name, at)| format!("{name} {} {}", at.line, at.label_line))
        .collect();
    assert_eq!(seen, ["add 3 2", "dec 3 3", "jnz 5 5"]);
}
