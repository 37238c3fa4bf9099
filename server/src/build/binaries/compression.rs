//! Unpacking the code in a container. A size that a file claims never decides what is allocated.

use std::io::Read;

use ruzstd::decoding::StreamingDecoder;

use super::image::Flaw;

/// The largest of ROCm's libraries has bundles of a few hundred megabytes.
const MOST_BYTES: u64 = 4 << 30;
/// LZ4 cannot pack more bytes than this into one.
const BEST_LZ4_RATIO: u64 = 255;

#[derive(Clone, Copy)]
pub(super) enum Compression {
    Zlib,
    Zstd,
    Lz4,
}

impl Compression {
    /// `size` is what the container says that the result has.
    pub fn unpack(self, packed: &[u8], size: u64) -> Result<Vec<u8>, Flaw> {
        let wrong_size = || Flaw::damaged("compressed code has another size than its header says");
        if size > MOST_BYTES {
            return Err(wrong_size());
        }
        let mut bytes = Vec::new();
        let mut fill = |input: &mut dyn Read| input.take(size).read_to_end(&mut bytes).map(drop);
        match self {
            Compression::Zlib => fill(&mut flate2::bufread::ZlibDecoder::new(packed)),
            // Clang's window is the whole bundle, so that the code for each GPU can refer to another's.
            Compression::Zstd => fill(
                &mut StreamingDecoder::new_with_max_window_size(packed, 2 * size + (8 << 20))
                    .map_err(Flaw::damaged)?,
            ),
            Compression::Lz4 => {
                let most = size.min(BEST_LZ4_RATIO * packed.len() as u64);
                bytes =
                    lz4_flex::block::decompress(packed, most as usize).map_err(Flaw::damaged)?;
                Ok(())
            }
        }
        .map_err(Flaw::damaged)?;
        (bytes.len() as u64 == size)
            .then_some(bytes)
            .ok_or_else(wrong_size)
    }
}
