//! What a sweep can write into the file itself: its description, and its winner.

use super::code::{Code, Declarations};
use super::comment::TAG;
use super::defines::{near_define, value_edits};
use crate::analysis::Snapshot;
use crate::source::c::Source;
use crate::source::{Line, Range, TextEdit};

const MOST_COLUMNS: usize = 100;
/// Each has about five values, so more would make a first try take minutes.
const MOST_SUGGESTED_MACROS: usize = 3;

/// The edits that make these values the file's own, and the values that have no place in it.
pub(crate) fn winner_edits(
    snapshot: &Snapshot,
    values: &[(String, String)],
) -> (Vec<TextEdit>, Vec<(String, String)>) {
    let code = Code::read(snapshot);
    let declarations = Declarations::read(&code, values, &[]);
    let (mut edits, mut left) = (Vec::new(), Vec::new());
    let mut new_lines = String::new();
    for pair @ (name, value) in values {
        let own = value_edits(&code.own, std::slice::from_ref(pair));
        let is_parameter = declarations.is_template_parameter(name);
        let is_set_outside = snapshot
            .settings
            .defines
            .iter()
            .any(|it| it.split('=').next() == Some(name));
        if is_set_outside || own.is_empty() && (is_parameter || !code.uses(name)) {
            left.push(pair.clone());
        } else if own.is_empty() {
            new_lines += &format!("#define {name} {value}\n");
        }
        edits.extend(own);
    }
    edits.extend((!new_lines.is_empty()).then(|| insertion(Line::FIRST, new_lines)));
    edits.sort_by_key(|edit| edit.range.start);
    (edits, left)
}

/// Flags that sweep the file's first numeric macros around their present values.
pub(crate) fn suggested_flags(snapshot: &Snapshot) -> Vec<String> {
    let (code, text) = (Code::read(snapshot), &snapshot.text);
    let near = text
        .numbered_lines()
        .filter_map(|(line, _)| near_define(text, line));
    let mut flags: Vec<(String, String)> = Vec::new();
    for define in near.filter(|define| code.uses(&define.name)) {
        if flags.len() < MOST_SUGGESTED_MACROS && flags.iter().all(|(name, _)| *name != define.name)
        {
            flags.push((define.name, define.values.join(",")));
        }
    }
    flags
        .into_iter()
        .map(|(name, values)| format!("-D {name}={values}"))
        .collect()
}

/// Comments with these flags, above the kernel whose name is on this line.
pub(crate) fn comment_edit(source: &Source, line: Line, flags: &[String]) -> TextEdit {
    let mut comments: Vec<String> = Vec::new();
    for flag in flags {
        match comments
            .last_mut()
            .filter(|last| last.len() + flag.len() < MOST_COLUMNS)
        {
            Some(last) => *last += &format!(" {flag}"),
            None => comments.push(format!("// {TAG} {flag}")),
        }
    }
    let first = source
        .functions_on(line)
        .next()
        .map(|function| source.tokens[function.first].line);
    insertion(first.unwrap_or(line), comments.join("\n") + "\n")
}

fn insertion(line: Line, text: String) -> TextEdit {
    TextEdit {
        range: Range::in_line(line, 0, 0),
        text,
    }
}
