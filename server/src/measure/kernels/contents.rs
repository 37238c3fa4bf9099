//! The bytes that a buffer starts with.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use super::launch::{Buffer, Fill};
use super::outcome::Fault;

/// The same seed gives the same values in every type, as far as its digits go, and a longer buffer
/// starts as a shorter one does. So builds for `float` and `float4`, or with more padding, agree.
pub(super) fn contents(buffer: &Buffer) -> Result<Vec<u8>, Fault> {
    let (number, length) = (buffer.number, buffer.bytes() as usize);
    let mut bytes = Vec::with_capacity(length);
    match buffer.fill {
        Fill::Constant(value) => {
            number.append(value, &mut bytes);
            bytes = bytes.repeat(buffer.count as usize);
        }
        Fill::Ascending => (0..buffer.count).for_each(|at| number.append(at as f64, &mut bytes)),
        Fill::Random { least, end, seed } => {
            let mut random = fastrand::Rng::with_seed(seed);
            for _ in 0..buffer.count {
                number.append(least + random.f64() * (end - least), &mut bytes);
            }
        }
        Fill::File { ref path, offset } => {
            bytes.resize(length, 0);
            File::open(path)
                .and_then(|mut file| {
                    file.seek(SeekFrom::Start(offset))?;
                    file.read_exact(&mut bytes)
                })
                .map_err(|error| Fault::Driver(format!("{}: {error}", path.display())))?;
        }
    }
    Ok(bytes)
}

impl Buffer {
    /// Its bytes, as a struct that is passed by value.
    pub fn as_value(&self) -> Result<Vec<u8>, String> {
        const MOST_BYTES: u64 = 32 << 10;
        if self.bytes() > MOST_BYTES {
            return Err(format!(
                "its {} bytes are too many to pass by value",
                self.bytes()
            ));
        }
        contents(self).map_err(|_| "its file cannot be read".into())
    }
}
