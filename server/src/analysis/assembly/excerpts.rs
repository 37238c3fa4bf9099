//! Reports on the few functions that are in view, for the time between a key and the next report
//! on the whole file. They give the same hints as that will.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::blanks::with_plain_blanks;
use super::code::CostedCode;
use super::costs::Costs;
use super::units::UnitBuilder;
use crate::analysis::report::{Report, UnitKind};
use crate::analysis::snapshot::Snapshot;
use crate::asm::markers::comment_markers;
use crate::asm::reader::{self, Excerpt, Pieces, Source};
use crate::config::Settings;
use crate::project::Language;
use crate::source::Line;

/// What is kept of the last report on the whole file.
pub(crate) struct Excerpts {
    pieces: Pieces,
    settings: Arc<Settings>,
    code: Arc<CostedCode>,
    costs: Arc<Costs>,
    /// The first instruction of each loop, in order.
    loop_starts: Vec<usize>,
    unrecognised: usize,
}

impl Excerpts {
    pub(super) fn new(
        pieces: Pieces,
        snapshot: &Snapshot,
        report: &Report,
        (code, costs): (Arc<CostedCode>, Arc<Costs>),
    ) -> Option<Excerpts> {
        let loops = report.loops().filter(|found| found.kind == UnitKind::Loop);
        let mut loop_starts = Vec::from_iter(loops.map(|found| found.body[0]));
        loop_starts.sort_unstable();
        let instructions = code.instructions.iter();
        let unrecognised = instructions.filter(|it| !it.costed.is_recognised).count();
        let is_possible = !code.format.is_isa_unsure && code.marked.is_empty();
        is_possible.then(|| Excerpts {
            settings: snapshot.settings.clone(),
            pieces,
            code,
            costs,
            loop_starts,
            unrecognised,
        })
    }

    /// Gives a report that holds all that hints on these lines need, and no findings. It gives
    /// `None` where only a report on the whole file can tell.
    pub fn report(&mut self, snapshot: &Snapshot, wanted: &RangeInclusive<Line>) -> Option<Report> {
        if snapshot.language != Language::Assembly || snapshot.settings != self.settings {
            return None;
        }
        let (text, format) = (with_plain_blanks(&snapshot.text), self.code.format);
        let source = Source {
            path: &snapshot.path,
            text: &text,
            format,
            settings: &snapshot.settings,
            files: &*snapshot.files,
        };
        self.pieces.follow(&source)?;
        let detected = reader::detect(source.path, &text, source.settings, || format.isa());
        if detected != Ok(format) || !comment_markers(&text).is_empty() || !self.is_settled() {
            return None;
        }
        let Excerpt { program, original } = self.pieces.excerpt(&source, wanted)?;
        let program = Arc::new(program);
        let mut costs = Costs::of_excerpt(program.clone(), self.costs.clone(), original);
        let code = Arc::new(CostedCode {
            instructions: costs.instructions.clone(),
            program,
            ..CostedCode::clone(&self.code)
        });
        let mut builder = UnitBuilder {
            code: &code,
            text: &text,
            costs: &mut costs,
        };
        let mut report = Report::default();
        let units = builder.of_excerpt();
        // The file has loops, so these instructions are outside them, though the excerpt shows none.
        if units.len() > 1 || snapshot.settings.hints.outside_loops {
            report.units = units;
        }
        Some(report)
    }

    /// A file without loops is costed as a whole, and one of mostly unknown words gets no figures.
    /// This says whether the pieces that were not edited rule out both.
    fn is_settled(&self) -> bool {
        let unedited = || (self.pieces.unedited()).map(|it| it.start.index()..it.end.index());
        let has_loop = unedited().any(|piece| {
            let next = self.loop_starts.partition_point(|&it| it < piece.start);
            self.loop_starts
                .get(next)
                .is_some_and(|it| piece.contains(it))
        });
        let instructions: usize = unedited().map(|piece| piece.len()).sum();
        let recognised = instructions.saturating_sub(self.unrecognised);
        has_loop && 3 * recognised >= self.pieces.statement_count()
    }
}
