//! Which line of which source file each statement was made from.
//!
//! A statement's *origin* is its place in the text that was read. Its *location* is the place that
//! this text says it came from: by `.loc`, by a line marker, by an include, or in a listing.

use std::path::{Path, PathBuf};

use index_vec::{IndexVec, define_index_type};
use rustc_hash::FxHashMap;

use crate::source::Line;

define_index_type! { pub(crate) struct FileId = u32; }
define_index_type! { pub(crate) struct LocationId = u32; }

#[derive(Clone, Default)]
pub(crate) struct SourceMap {
    /// A path is relative only where the text does not say which folder it was compiled in.
    pub files: IndexVec<FileId, PathBuf>,
    /// These are the numbers that `.file` gives, by which DWARF in the same text names files.
    pub numbered_files: FxHashMap<u32, FileId>,
    pub locations: IndexVec<LocationId, Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Location {
    pub file: FileId,
    pub line: Line,
    /// It counts from 1, and is 0 where it is not known.
    pub column: u32,
    /// DWARF's number for one of several copies of a line's code, or 0. LLVM encodes in it how
    /// many iterations of a source loop one machine iteration does.
    pub discriminator: u32,
    /// The call that this code was inlined at. That location always has a lower index.
    pub inlined_at: Option<LocationId>,
}

impl Location {
    pub fn new(file: FileId, line: Line) -> Location {
        Location {
            file,
            line,
            column: 0,
            discriminator: 0,
            inlined_at: None,
        }
    }
}

impl SourceMap {
    pub fn path(&self, location: &Location) -> &Path {
        &self.files[location.file]
    }

    /// Gives a location and then the calls that it was inlined at, the innermost first.
    pub fn inline_stack(&self, start: Option<LocationId>) -> impl Iterator<Item = &Location> {
        let location = |id: Option<LocationId>| Some(&self.locations[id?]);
        std::iter::successors(location(start), move |inner| location(inner.inlined_at))
    }
}
