//! Positions, edits and diagnostics between the protocol's units and ours.

use tower_lsp_server::ls_types as lsp;

use super::document::Analysis;
use crate::source::{Diagnostic, Line, Note, Position, Range, Severity, Text, TextEdit};

pub(super) const BYTE_ORDER_MARK: char = '\u{feff}';

/// What the editor counts columns in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Encoding {
    Utf8,
    Utf16,
    Utf32,
}

impl Encoding {
    /// The first that the editor offers. Every editor has UTF-16.
    pub fn negotiate(offered: &[lsp::PositionEncodingKind]) -> Encoding {
        let known = |kind: &lsp::PositionEncodingKind| {
            [Encoding::Utf8, Encoding::Utf16, Encoding::Utf32]
                .into_iter()
                .find(|encoding| encoding.kind() == *kind)
        };
        offered.iter().find_map(known).unwrap_or(Encoding::Utf16)
    }

    pub fn kind(self) -> lsp::PositionEncodingKind {
        match self {
            Encoding::Utf8 => lsp::PositionEncodingKind::UTF8,
            Encoding::Utf16 => lsp::PositionEncodingKind::UTF16,
            Encoding::Utf32 => lsp::PositionEncodingKind::UTF32,
        }
    }

    fn units(self, character: char) -> u32 {
        match self {
            Encoding::Utf8 => character.len_utf8() as u32,
            Encoding::Utf16 => character.len_utf16() as u32,
            Encoding::Utf32 => 1,
        }
    }

    /// The characters of a line that lie wholly before a column.
    pub fn before(
        self,
        line: impl Iterator<Item = char>,
        column: u32,
    ) -> impl Iterator<Item = char> {
        let mut units = 0;
        line.take_while(move |&character| {
            units += self.units(character);
            units <= column && character != '\n' && character != '\r'
        })
    }
}

/// Converts places in one analysed text.
pub(super) struct Converter<'a> {
    uri: &'a lsp::Uri,
    lines: &'a Text,
    encoding: Encoding,
    /// The units of a byte-order mark that the editor sent, which the analysis does not see.
    mark: u32,
}

impl<'a> Converter<'a> {
    pub fn new(analysis: &'a Analysis, encoding: Encoding) -> Converter<'a> {
        Converter {
            uri: &analysis.uri,
            lines: &analysis.snapshot.text,
            encoding,
            mark: u32::from(analysis.has_byte_order_mark) * encoding.units(BYTE_ORDER_MARK),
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
        let text = self.lines.line(position.line);
        let before = text[..text.floor_char_boundary(position.column as usize)].chars();
        let units: u32 = before.map(|character| self.encoding.units(character)).sum();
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
        let notes = diagnostic.notes.iter().filter_map(|note| self.note(note));
        let notes: Vec<_> = notes.collect();
        lsp::Diagnostic {
            range: self.range(diagnostic.range),
            severity: Some(match diagnostic.severity {
                Severity::Error => lsp::DiagnosticSeverity::ERROR,
                Severity::Warning => lsp::DiagnosticSeverity::WARNING,
                Severity::Info => lsp::DiagnosticSeverity::INFORMATION,
            }),
            code: Some(lsp::NumberOrString::String(diagnostic.code.name().into())),
            source: Some(env!("CARGO_PKG_NAME").into()),
            message: diagnostic.message.clone(),
            related_information: (!notes.is_empty()).then_some(notes),
            ..lsp::Diagnostic::default()
        }
    }

    fn note(&self, note: &Note) -> Option<lsp::DiagnosticRelatedInformation> {
        let location = match &note.path {
            None => lsp::Location::new(self.uri.clone(), self.range(note.range)),
            // Bytes stand in for columns: reading the other file would gain only on non-ASCII lines.
            Some(path) => {
                let place = |place: Position| lsp::Position::new(place.line.index(), place.column);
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
