//! Little-endian numbers and runs of bytes, at offsets that a damaged file may have wrong.

use super::image::Flaw;

pub(super) fn slice(bytes: &[u8], offset: u64, length: u64) -> Result<&[u8], Flaw> {
    let within = || rest(bytes, offset).ok()?.get(..length.try_into().ok()?);
    within().ok_or(Flaw::CutShort)
}

pub(super) fn rest(bytes: &[u8], offset: u64) -> Result<&[u8], Flaw> {
    let within = || bytes.get(usize::try_from(offset).ok()?..);
    within().ok_or(Flaw::CutShort)
}

/// `width` is in bytes, and at most 8.
pub(super) fn number(bytes: &[u8], offset: u64, width: u64) -> Result<u64, Flaw> {
    let digits = slice(bytes, offset, width)?.iter().rev();
    Ok(digits.fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
}
