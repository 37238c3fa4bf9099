//! Where the places of an older text are now.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp};

use crate::source::c::Source;
use crate::source::{Line, Position, Range};

/// Past this, what lies between the first and the last change counts as replaced.
const MOST_DIFF_TIME: Duration = Duration::from_millis(50);
/// Texts with fewer tokens than this between them never take that long, unless the machine stalls.
const LEAST_TIMED_TOKENS: usize = 2000;

/// Each token of the older text, and where it went. `None` is the same text.
#[derive(Debug, Default)]
pub(crate) struct Alignment(Option<Vec<(Position, Option<Position>)>>);

impl Alignment {
    pub fn new(old: &Source, new: &Source) -> Alignment {
        if old.text == new.text {
            return Alignment(None);
        }
        let start = |source: &Source, index: usize| source.tokens[index].range().start;
        let mut places: Vec<_> = (0..old.tokens.len())
            .map(|at| (start(old, at), None))
            .collect();
        let is_large = old.tokens.len() + new.tokens.len() >= LEAST_TIMED_TOKENS;
        let deadline = is_large.then(|| Instant::now() + MOST_DIFF_TIME);
        let (before, after) = (words(old), words(new));
        for step in
            similar::capture_diff_slices_deadline(Algorithm::Myers, &before, &after, deadline)
        {
            if let DiffOp::Equal { .. } = step {
                for (from, to) in step.old_range().zip(step.new_range()) {
                    places[from].1 = Some(start(new, to));
                }
            }
        }
        Alignment(Some(places))
    }

    /// `None` when most of the line is gone.
    pub fn line(&self, line: Line) -> Option<Line> {
        let Some(places) = &self.0 else {
            return Some(line);
        };
        let later = &places[places.partition_point(|(old, _)| old.line < line)..];
        let on_line = || later.iter().take_while(|(old, _)| old.line == line);
        let kept = || on_line().filter_map(|(_, new)| *new);
        // A line's first or last word may be matched with a like one on a line added beside it.
        let middle = kept().nth(kept().count() / 2)?;
        (2 * kept().count() >= on_line().count()).then_some(middle.line)
    }

    /// A range whose text is gone ends up beside the text before it.
    pub fn range(&self, range: Range) -> Range {
        let start = self.position(range.start, true);
        Range {
            start,
            end: self.position(range.end, false).max(start),
        }
    }

    fn position(&self, position: Position, is_start: bool) -> Position {
        let Some(places) = &self.0 else {
            return position;
        };
        let count =
            places.partition_point(|&(old, _)| old < position || is_start && old == position);
        let mut earlier = places[..count].iter().rev();
        match earlier.find_map(|&(old, new)| Some((old, new?))) {
            Some((old, new)) if old.line == position.line => Position {
                line: new.line,
                column: new.column + (position.column - old.column),
            },
            Some((old, new)) => Position {
                line: new.line.down(position.line.lines_below(old.line)),
                ..position
            },
            None => position,
        }
    }
}

fn words(source: &Source) -> Vec<&str> {
    (0..source.tokens.len()).map(|at| source.word(at)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn align(old: &str, new: &str) -> Alignment {
        Alignment::new(&Source::new(old.into()), &Source::new(new.into()))
    }

    #[test]
    fn lines_follow_their_text() {
        let alignment = align(
            "float x = a * b;\ngone(1, 2);\ny = x;",
            "// new\nfloat w = 0;\nfloat x = a * b;\n\n\ny = x + 1;",
        );
        let lines: Vec<_> = (0..3)
            .map(|index| alignment.line(Line::from_index(index)).map(Line::index))
            .collect();
        assert_eq!(lines, [Some(2), None, Some(5)]);
    }

    #[test]
    fn ranges_follow_their_tokens() {
        let alignment = align("a = bad;", "\n/* c */ a = bad;");
        assert_eq!(
            alignment.range(Range::in_line(Line::FIRST, 4, 7)),
            Range::in_line(Line::from_index(1), 12, 15)
        );
    }
}
