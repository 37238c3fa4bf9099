//! The `do` loops of Fortran, found line by line.

use std::sync::LazyLock;

use regex::Regex;

use super::written::WrittenLoop;
use crate::source::{Line, Range, Text};

static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"(?<start>(?:\w+\s*:\s*)?do(?:\s*(?<until>[0-9]+)[\s,]|\s+\w|\s*(?:$|!)))";
    Regex::new(&format!(
        r"(?i)^\s*(?<label>[0-9]+\s)?\s*(?:{start}|(?<end>end\s*do\b))?"
    ))
    .expect("the pattern is valid")
});

pub(super) fn loops(text: &Text, is_fixed_form: bool) -> Vec<WrittenLoop> {
    let mut loops = Vec::new();
    // Each open loop has its head, and the label of its last statement if it names one.
    let mut open: Vec<(Range, Option<u32>)> = Vec::new();
    for (line, content) in text.numbered_lines() {
        let is_comment = is_fixed_form && content.starts_with(['c', 'C', '*']);
        let Some(found) = STATEMENT.captures(content).filter(|_| !is_comment) else {
            continue;
        };
        let number = |name| found.name(name)?.as_str().trim().parse::<u32>().ok();
        // gfortran's columns point anywhere in a statement, and past its end.
        let whole = Range::in_line(line, 0, u32::MAX);
        let mut ended = Vec::new();
        while let Some(last) =
            open.pop_if(|(_, until)| until.is_some() && *until == number("label"))
        {
            ended.push(last);
        }
        if ended.is_empty() && found.name("end").is_some() {
            ended.extend(open.pop());
        }
        loops.extend(ended.into_iter().map(|(head, _)| WrittenLoop {
            range: Range {
                start: head.start,
                end: whole.end,
            },
            line: head.start.line,
            is_openmp: is_plain_openmp_loop(text, head.start.line, line),
            head,
        }));
        open.extend(found.name("start").map(|_| (whole, number("until"))));
    }
    loops
}

/// A statement on a section of an array is a loop of its own, so a body with a colon does not count.
fn is_plain_openmp_loop(text: &Text, first: Line, last: Line) -> bool {
    let line = |index| {
        text.line(Line::from_index(index))
            .trim_start()
            .to_ascii_lowercase()
    };
    let before = first.index().checked_sub(1).map(line).unwrap_or_default();
    before.get(1..5) == Some("$omp")
        && !before.contains(" end ")
        && !(first.index() + 1..last.index()).any(|it| line(it).contains(':'))
}
