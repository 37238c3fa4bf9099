//! The places of the loops that are written in a text.

use index_vec::{IndexVec, define_index_type};

use crate::source::{Line, Position, Range};

define_index_type! { pub(crate) struct LoopId = u32; }

#[derive(Clone, Copy, Debug)]
pub(crate) struct WrittenLoop {
    /// The line of its keyword.
    pub line: Line,
    pub range: Range,
    /// The part that steps and tests, such as `for (i = 0; i < n; i++)`.
    pub head: Range,
    pub is_openmp: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Outline {
    /// They are in the order of their starts, so an outer loop comes before its inner ones.
    pub loops: IndexVec<LoopId, WrittenLoop>,
}

impl Outline {
    pub(super) fn new(mut loops: Vec<WrittenLoop>) -> Outline {
        loops.sort_by_key(|it| it.range.start);
        Outline {
            loops: loops.into(),
        }
    }

    /// Gives the loops that hold a position, the outermost first.
    pub fn around(&self, position: Position) -> impl DoubleEndedIterator<Item = LoopId> {
        let loops = self.loops.iter_enumerated();
        loops.filter_map(move |(id, it)| holds(it.range, position).then_some(id))
    }

    pub fn is_in_head(&self, id: LoopId, position: Position) -> bool {
        holds(self.loops[id].head, position)
    }

    pub fn is_innermost(&self, id: LoopId) -> bool {
        (self.loops.get(id + 1)).is_none_or(|next| !holds(self.loops[id].range, next.range.start))
    }
}

fn holds(range: Range, position: Position) -> bool {
    (range.start..range.end).contains(&position)
}
