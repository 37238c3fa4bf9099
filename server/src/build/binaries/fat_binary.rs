//! NVIDIA's fat binaries, which hold a CUDA file's cubins, its PTX, and its code for link-time
//! optimisation. NVIDIA does not document the layout.

use std::borrow::Cow;

use super::compression::Compression;
use super::fields::{number, rest, slice};
use super::image::Flaw;

/// A magic number, the version 1, and the 16 bytes that the header has.
pub(super) const MAGIC: &[u8] = b"\x50\xed\x55\xba\x01\x00\x10\x00";
const HEADER_BYTES: u64 = 16;
const LEAST_ENTRY_HEADER_BYTES: u64 = 64;

/// The bit of an entry's flags that stands for each compression.
const COMPRESSIONS: [(u64, Compression); 3] = [
    (0x1000, Compression::Zlib),
    (0x2000, Compression::Lz4),
    (0x8000, Compression::Zstd),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Ptx,
    Cubin,
    Other,
}

pub(super) struct Entry<'a> {
    pub kind: Kind,
    header: &'a [u8],
    payload: &'a [u8],
}

/// The entries of the fat binary that `bytes` start with, and its length.
pub(super) fn entries(bytes: &[u8]) -> Result<(Vec<Entry<'_>>, u64), Flaw> {
    let mut left = slice(bytes, HEADER_BYTES, number(bytes, 8, 8)?)?;
    let (mut entries, length) = (Vec::new(), HEADER_BYTES + left.len() as u64);
    while !left.is_empty() {
        let header_bytes = number(left, 4, 4)?;
        if header_bytes < LEAST_ENTRY_HEADER_BYTES {
            return Err(Flaw::damaged("an entry of a fat binary has no header"));
        }
        let payload = slice(left, header_bytes, number(left, 8, 8)?)?;
        entries.push(Entry {
            kind: match number(left, 0, 2)? {
                1 => Kind::Ptx,
                2 => Kind::Cubin,
                _ => Kind::Other,
            },
            header: slice(left, 0, header_bytes)?,
            payload,
        });
        left = rest(left, header_bytes + payload.len() as u64)?;
    }
    Ok((entries, length))
}

impl Entry<'_> {
    pub fn code(&self) -> Result<Cow<'_, [u8]>, Flaw> {
        let flags = number(self.header, 40, 8)?;
        let (packed_size, size) = (number(self.header, 16, 4)?, number(self.header, 56, 8)?);
        match COMPRESSIONS.iter().find(|(bit, _)| flags & bit != 0) {
            Some((_, compression)) => {
                let packed = slice(self.payload, 0, packed_size)?;
                compression.unpack(packed, size).map(Cow::Owned)
            }
            None if packed_size != 0 => Err(Flaw::NewerFormat),
            None => Ok(self.payload.into()),
        }
    }
}
