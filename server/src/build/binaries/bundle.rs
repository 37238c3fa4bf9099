//! Clang's offload bundles, which hold a HIP file's code for each GPU.

use super::compression::Compression;
use super::fields::{number, rest, slice};
use super::image::Flaw;

pub(super) const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
pub(super) const COMPRESSED_MAGIC: &[u8] = b"CCOB";

/// The code for each GPU of the bundle that `bytes` start with, and the bundle's length.
pub(super) fn entries(bytes: &[u8]) -> Result<(Vec<&[u8]>, u64), Flaw> {
    let count = number(bytes, MAGIC.len() as u64, 8)?;
    let (mut entries, mut at, mut end) = (Vec::new(), MAGIC.len() as u64 + 8, 0);
    for _ in 0..count {
        let [offset, size, name_length] = [0, 8, 16].map(|field| number(bytes, at + field, 8));
        let (offset, name) = (offset?, slice(bytes, at + 24, name_length?)?);
        let code = slice(bytes, offset, size?)?;
        at += 24 + name.len() as u64;
        end = end.max(offset + code.len() as u64);
        if !name.starts_with(b"host-") && !code.is_empty() {
            entries.push(code);
        }
    }
    Ok((entries, end.max(at)))
}

/// The plain form of the compressed bundle that `bytes` start with, and the length that it has
/// there. Version 1 does not tell that, so only its header counts.
pub(super) fn unpack(bytes: &[u8]) -> Result<(Vec<u8>, u64), Flaw> {
    let compression = match number(bytes, 6, 2)? {
        0 => Compression::Zlib,
        1 => Compression::Zstd,
        _ => return Err(Flaw::NewerFormat),
    };
    // The sizes are followed by a hash of 8 bytes.
    let (length, size, start) = match number(bytes, 4, 2)? {
        1 => (None, number(bytes, 8, 4)?, 20),
        2 => (Some(number(bytes, 8, 4)?), number(bytes, 12, 4)?, 24),
        3 => (Some(number(bytes, 8, 8)?), number(bytes, 16, 8)?, 32),
        _ => return Err(Flaw::NewerFormat),
    };
    let whole = length.map_or(Ok(bytes), |length| slice(bytes, 0, length))?;
    let plain = compression.unpack(rest(whole, start)?, size)?;
    Ok((plain, length.unwrap_or(start)))
}
