//! Positions, edits and diagnostics between the protocol's units and ours.

use tower_lsp_server::ls_types as lsp;

use super::capabilities::Capabilities;
use super::encoding::{BYTE_ORDER_MARK, Encoding};
use crate::analysis::Snapshot;
use crate::source::{Diagnostic, Files, Line, Note, Position, Range, Severity, Text, TextEdit};

/// Converts places in one analysed text.
pub(super) struct Converter<'a> {
    uri: &'a lsp::Uri,
    lines: &'a Text,
    files: &'a dyn Files,
    encoding: Encoding,
    shows_related_places: bool,
    /// The units of a byte-order mark that the editor sent, which the analysis does not see.
    mark: u32,
}

impl<'a> Converter<'a> {
    pub fn new(
        uri: &'a lsp::Uri,
        snapshot: &'a Snapshot,
        has_byte_order_mark: bool,
        capabilities: Capabilities,
    ) -> Converter<'a> {
        let encoding = capabilities.encoding;
        Converter {
            uri,
            lines: &snapshot.text,
            files: &*snapshot.files,
            encoding,
            shows_related_places: capabilities.shows_related_places,
            mark: u32::from(has_byte_order_mark) * encoding.units(BYTE_ORDER_MARK),
        }
    }

    pub fn uri(&self) -> &lsp::Uri {
        self.uri
    }

    pub fn our_position(&self, position: lsp::Position) -> Position {
        let line = Line::from_index(position.line);
        let column = position.character.saturating_sub(self.margin(line));
        let before = self.encoding.before(self.lines.line(line).chars(), column);
        Position {
            line,
            column: before.map(|character| character.len_utf8() as u32).sum(),
        }
    }

    pub fn our_range(&self, range: lsp::Range) -> Range {
        Range {
            start: self.our_position(range.start.min(range.end)),
            end: self.our_position(range.start.max(range.end)),
        }
    }

    pub fn position(&self, position: Position) -> lsp::Position {
        let units = (self.encoding).column(self.lines.line(position.line), position.column);
        lsp::Position::new(position.line.index(), self.margin(position.line) + units)
    }

    /// `None` for a line past the end, which a stale figure can have.
    pub fn line_end(&self, line: Line) -> Option<lsp::Position> {
        let column = u32::MAX;
        (line <= self.lines.last_line()).then(|| self.position(Position { line, column }))
    }

    pub fn range(&self, range: Range) -> lsp::Range {
        lsp::Range::new(self.position(range.start), self.position(range.end))
    }

    pub fn edit(&self, edits: Vec<TextEdit>) -> lsp::WorkspaceEdit {
        let edit = |edit: TextEdit| lsp::TextEdit::new(self.range(edit.range), edit.text);
        let edits = edits.into_iter().map(edit).collect();
        lsp::WorkspaceEdit::new([(self.uri.clone(), edits)].into())
    }

    pub fn diagnostic(&self, diagnostic: &Diagnostic) -> lsp::Diagnostic {
        let (mut message, mut notes) = (diagnostic.message.clone(), Vec::new());
        for note in &diagnostic.notes {
            if self.shows_related_places {
                notes.extend(self.note(note));
            } else {
                let file = note
                    .path
                    .as_ref()
                    .map(|path| format!(" of {}", path.display()));
                let (line, file) = (note.range.start.line, file.unwrap_or_default());
                message += &format!("\nLine {line}{file}: {}", note.message);
            }
        }
        lsp::Diagnostic {
            range: self.range(diagnostic.range),
            severity: Some(match diagnostic.severity {
                Severity::Error => lsp::DiagnosticSeverity::ERROR,
                Severity::Warning => lsp::DiagnosticSeverity::WARNING,
                Severity::Info => lsp::DiagnosticSeverity::INFORMATION,
            }),
            code: Some(lsp::NumberOrString::String(diagnostic.code.name().into())),
            source: Some(env!("CARGO_PKG_NAME").into()),
            message,
            related_information: (!notes.is_empty()).then_some(notes),
            ..lsp::Diagnostic::default()
        }
    }

    fn note(&self, note: &Note) -> Option<lsp::DiagnosticRelatedInformation> {
        let location = match &note.path {
            None => lsp::Location::new(self.uri.clone(), self.range(note.range)),
            Some(path) => {
                let text = self.files.read(path).unwrap_or_default();
                let place = |Position { line, column }| {
                    lsp::Position::new(line.index(), self.encoding.column(text.line(line), column))
                };
                let range = lsp::Range::new(place(note.range.start), place(note.range.end));
                lsp::Location::new(lsp::Uri::from_file_path(path)?, range)
            }
        };
        Some(lsp::DiagnosticRelatedInformation {
            location,
            message: note.message.clone(),
        })
    }

    fn margin(&self, line: Line) -> u32 {
        if line == Line::FIRST { self.mark } else { 0 }
    }
}
