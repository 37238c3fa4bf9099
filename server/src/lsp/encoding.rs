//! The units in which the editor counts columns.

use tower_lsp_server::ls_types as lsp;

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

    pub fn units(self, character: char) -> u32 {
        match self {
            Encoding::Utf8 => character.len_utf8() as u32,
            Encoding::Utf16 => character.len_utf16() as u32,
            Encoding::Utf32 => 1,
        }
    }

    /// The column, in these units, of the place that is `bytes` into a line.
    pub fn column(self, line: &str, bytes: u32) -> u32 {
        let before = line[..line.floor_char_boundary(bytes as usize)].chars();
        before.map(|character| self.units(character)).sum()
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
