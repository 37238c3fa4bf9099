//! Telling a profile's format from its first bytes, and handing it to its reader.

use std::io::{BufRead, BufReader, Cursor, Read, Seek};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::problem::{Problem, Result};
use super::recorded::Profile;
use super::{callgrind, gpgpu_sim, nsight, perf, rocprof};

const HEAD_BYTES: u64 = 64 << 10;
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// `path` is where the profile lies.
pub(super) fn read(input: impl Read + Seek, path: &Path) -> Result<Profile> {
    let mut input = BufReader::with_capacity(HEAD_BYTES as usize, input);
    match input.fill_buf()? {
        [] => Err(Problem::NoCounts),
        start if perf::data::is_start_of(start) => perf::data::read(input, path),
        // GPGPU-Sim's log has a gzip member for each sample.
        start if start.starts_with(GZIP_MAGIC) => read_text(&mut MultiGzDecoder::new(input), path),
        _ => read_text(&mut input, path),
    }
}

fn read_text(input: &mut dyn Read, path: &Path) -> Result<Profile> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    let mut input = decoder.utf8_passthru(true).strip_bom(true).build(input);
    let mut bytes = Vec::new();
    input.by_ref().take(HEAD_BYTES).read_to_end(&mut bytes)?;
    let head = String::from_utf8_lossy(&bytes).into_owned();
    let input = BufReader::new(Cursor::new(bytes).chain(input));
    match head.as_str() {
        head if gpgpu_sim::is_start_of_statistics(head) => gpgpu_sim::read_statistics(input),
        head if rocprof::csv::is_start_of(head) => rocprof::csv::read(input),
        head if rocprof::json::is_start_of(head) => rocprof::json::read(input),
        head if perf::annotate::is_start_of(head) => perf::annotate::read(input, path),
        head if perf::report::is_start_of(head) => perf::report::read(input),
        head if nsight::is_start_of(head) => nsight::read(input),
        head if callgrind::is_start_of(head) => callgrind::read(input),
        head if gpgpu_sim::is_start_of_log(head) => gpgpu_sim::read_log(input),
        _ => Err(Problem::UnknownFormat),
    }
}
