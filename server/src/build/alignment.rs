//! Where the places of an older text are now. All stale results are moved by this.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use super::input::Input;
use crate::source::{Line, Position, Range};

/// Past this, what lies between the first and the last change counts as replaced.
const MOST_DIFF_TIME: Duration = Duration::from_millis(30);
/// Texts with fewer pieces than this between them never take that long, unless the machine stalls.
const LEAST_TIMED_PIECES: usize = 2000;

/// The default is the alignment of a text with itself.
#[derive(Debug, Default)]
pub(crate) struct Alignment(Option<Moves>);

#[derive(Debug)]
struct Moves {
    /// Where each piece of the older text starts.
    old: Vec<Position>,
    /// The old and the new place of each piece that is still there.
    kept: Vec<(Position, Position)>,
    last_line: Line,
}

impl Alignment {
    pub fn new(old: &Input, new: &Input) -> Alignment {
        if old.text == new.text {
            return Alignment(None);
        }
        let ((old_places, before), (new_places, after)) = (old.pieces(), new.pieces());
        let is_large = before.len() + after.len() >= LEAST_TIMED_PIECES;
        let deadline = is_large.then(|| Instant::now() + MOST_DIFF_TIME);
        let steps =
            similar::capture_diff_slices_deadline(Algorithm::Myers, &before, &after, deadline);
        let kept = (steps.iter().filter(|step| step.tag() == DiffTag::Equal))
            .flat_map(|step| step.old_range().zip(step.new_range()))
            .map(|(from, to)| (old_places[from], new_places[to]))
            .collect();
        Alignment(Some(Moves {
            old: old_places,
            kept,
            last_line: new.text.last_line(),
        }))
    }

    /// `None` when most of the line is gone.
    pub fn line(&self, line: Line) -> Option<Line> {
        let Some(moves) = &self.0 else {
            return Some(line);
        };
        let all = on_line(&moves.old, line, |place| place.line);
        let kept = on_line(&moves.kept, line, |(old, _)| old.line);
        // A line's first or last word may be matched with a like one on a line added beside it.
        let (_, middle) = kept.get(kept.len() / 2)?;
        (2 * kept.len() >= all.len()).then_some(middle.line)
    }

    /// The line itself, or the one that took its place.
    pub fn nearest_line(&self, line: Line) -> Line {
        let Some(moves) = &self.0 else {
            return line;
        };
        self.line(line).unwrap_or_else(|| {
            let next = moves.kept.partition_point(|(old, _)| old.line <= line);
            let limit = moves.kept.get(next).map(|(_, new)| new.line.up(1));
            let guess = self.position(Position { line, column: 0 }, true).line;
            guess.min(limit.unwrap_or(moves.last_line))
        })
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
        let Some(Moves { kept, .. }) = &self.0 else {
            return position;
        };
        let count = kept.partition_point(|&(old, _)| old < position || is_start && old == position);
        match kept[..count].last() {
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

fn on_line<T>(sorted: &[T], line: Line, line_of: impl Fn(&T) -> Line) -> &[T] {
    let start = sorted.partition_point(|item| line_of(item) < line);
    &sorted[start..sorted.partition_point(|item| line_of(item) <= line)]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::Language;

    fn align(language: Language, old: &str, new: &str) -> Alignment {
        Alignment::new(
            &Input::of_text(language, old),
            &Input::of_text(language, new),
        )
    }

    #[test]
    fn lines_follow_their_text() {
        let alignment = align(
            Language::OpenCl,
            "float x = a * b;\ngone(1, 2);\ny = x;",
            "// new\nfloat w = 0;\nfloat x = a * b;\n\n\ny = x + 1;",
        );
        let lines = [0, 1, 2].map(|index| alignment.line(Line::from_index(index)).map(Line::index));
        assert_eq!(lines, [Some(2), None, Some(5)]);
    }

    #[test]
    fn ranges_follow_their_tokens() {
        let alignment = align(Language::OpenCl, "a = bad;", "\n/* c */ a = bad;");
        assert_eq!(
            alignment.range(Range::in_line(Line::FIRST, 4, 7)),
            Range::in_line(Line::from_index(1), 12, 15)
        );
    }

    #[test]
    fn replaced_lines_of_assembly_stay_between_their_neighbours() {
        let alignment = align(Language::Assembly, "a\nb\nc\nd\ne", "new\na\nx\nd");
        let lines = [0, 1, 2, 3, 4].map(|index| alignment.nearest_line(Line::from_index(index)));
        assert_eq!(lines.map(Line::index), [1, 2, 2, 3, 3]);
    }

    #[test]
    fn fuzz_kernel_text() {
        const SEEDS: &[&str] = &[
            "#include <b/c.h>\n#define Q(x) #x // \\\né\n#line 9\n#if A\nkernel void k(global int *p) {\n\
             #else\nvoid k() {\r\n#endif\n/* c */ *p = '\\'' + 1'0.5f;\n}\n",
            "namespace n { extern \"C\" {\ntemplate <int N> __global__ void __launch_bounds__(N)\n\
             k<v<int>>() { f(R\"x(\n)x\", __LINE__); }\n} }\nstruct s { int a; } t[] = { 1 };\n",
        ];
        let other = Input::of_text(Language::Cuda, SEEDS[0]);
        crate::fuzzing::check(SEEDS, |text| {
            let input = Input::of_text(Language::Cuda, text);
            let (source, count) = (input.source(), input.source().tokens.len());
            assert!((source.tokens).is_sorted_by(|a, b| a.span().end <= b.span().start));
            assert_eq!(source.for_compiler(0..count).len(), input.text.len());
            for found in &source.functions {
                assert!([found.first, found.name, found.open, found.close, count - 1].is_sorted());
            }
            assert!(source.functions.is_sorted_by_key(|found| found.close));
            for (old, new) in [(&input, &other), (&other, &input)] {
                let alignment = Alignment::new(old, new);
                for token in &old.source().tokens {
                    let moved = alignment.range(token.range());
                    assert!(moved.start <= moved.end);
                    let line = alignment.line(token.line);
                    assert!(line.is_none_or(|line| new.source().line_range(line).is_some()));
                    assert!(alignment.nearest_line(token.line) <= new.text.last_line());
                }
            }
        });
    }
}
