//! Instructions that are written as data: `.byte`, `db`, `.inst`.

use crate::asm::adapter::{Adapter, NameOf};
use crate::asm::program::Origin;

/// A message shows this many of the bytes that are no instruction.
const SHOWN_BYTES: usize = 15;

/// The bytes since the last label or instruction, which may yet turn out to be code.
#[derive(Default)]
pub(super) struct PendingBytes {
    bytes: Vec<u8>,
    /// Where each byte is written.
    origins: Vec<Origin>,
}

pub(super) struct Decoded {
    pub text: String,
    pub first_byte: Origin,
    pub last_byte: Origin,
}

impl PendingBytes {
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Adds a little-endian value of `width` bytes.
    pub fn push(&mut self, value: i64, width: usize, origin: Origin) {
        self.bytes.extend(&value.to_le_bytes()[..width]);
        self.origins.resize(self.bytes.len(), origin);
    }

    /// Prefixes at the end only pad the instruction that follows, and are dropped.
    pub fn decode(&self, adapter: &Adapter) -> impl Iterator<Item = Decoded> {
        let mut at = 0;
        std::iter::from_fn(move || {
            let rest = &self.bytes[at..];
            if rest.is_empty() || (adapter.is_only_prefix_bytes)(rest) {
                return None;
            }
            let (text, length) = match disassemble(rest, 0, None, adapter) {
                Some(decoded) => decoded,
                None => {
                    let length =
                        (adapter.instruction_bytes).map_or(rest.len(), |it| it.min(rest.len()));
                    (as_data(&rest[..length]), length)
                }
            };
            let first_byte = self.origins[at];
            at += length;
            Some(Decoded {
                text,
                first_byte,
                last_byte: self.origins[at - 1],
            })
        })
    }
}

/// Gives the text and the length of the first instruction, with a marker's bytes spelled one way.
pub(in crate::asm::reader) fn disassemble(
    bytes: &[u8],
    address: u64,
    name_of: Option<NameOf>,
    adapter: &Adapter,
) -> Option<(String, usize)> {
    let marker = &adapter.marker;
    match marker.signature_texts.first() {
        Some(&text) if bytes.starts_with(marker.signature) => {
            Some((text.into(), marker.signature.len()))
        }
        _ => (adapter.disassemble)(bytes, address, name_of),
    }
}

/// Gives the text of the unknown instruction that stands for bytes which do not decode.
pub(in crate::asm::reader) fn as_data(bytes: &[u8]) -> String {
    let shown = bytes.iter().take(SHOWN_BYTES);
    let shown: Vec<String> = shown.map(|byte| format!("{byte:#04x}")).collect();
    format!(".byte {}", shown.join(", "))
}
