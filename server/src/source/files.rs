//! Reading files as text.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::text::Text;

pub(crate) const MAX_FILE_BYTES: u64 = 64 << 20;

/// Where includes come from. The server's provider prefers open buffers.
pub(crate) trait Files: Send + Sync {
    fn read(&self, path: &Path) -> io::Result<Text>;

    /// The open buffers that may differ from the disk, which outside tools must be handed.
    fn unsaved(&self) -> Vec<(PathBuf, Text)> {
        Vec::new()
    }
}

pub(crate) struct Disk;

impl Disk {
    /// The bytes of a regular file. A pipe or a device is refused, as reading one may never end.
    pub fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                "not a regular file",
            ));
        }
        let mut bytes = Vec::with_capacity(metadata.len().min(MAX_FILE_BYTES) as usize);
        std::fs::File::open(path)?
            .take(MAX_FILE_BYTES + 1)
            .read_to_end(&mut bytes)?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            let message = format!("larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        Ok(bytes)
    }
}

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Text> {
        Ok(Text::decode(&Disk::read_bytes(path)?))
    }
}
