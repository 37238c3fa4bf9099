//! Instructions that are written as data: `.byte`, `db`, `.inst`.

use crate::asm::adapter::Adapter;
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
            let (text, length) = first_instruction(rest, adapter);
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

/// Gives a text and a length. Bytes that are no instruction stand as an unknown one.
fn first_instruction(bytes: &[u8], adapter: &Adapter) -> (String, usize) {
    let marker = &adapter.marker;
    if bytes.starts_with(marker.signature) {
        return (marker.signature_texts[0].into(), marker.signature.len());
    }
    (adapter.disassemble)(bytes).unwrap_or_else(|| {
        let length = adapter
            .instruction_bytes
            .map_or(bytes.len(), |it| it.min(bytes.len()));
        let shown = bytes[..length.min(SHOWN_BYTES)].iter();
        let shown: Vec<String> = shown.map(|byte| format!("{byte:#04x}")).collect();
        (format!(".byte {}", shown.join(", ")), length)
    })
}
