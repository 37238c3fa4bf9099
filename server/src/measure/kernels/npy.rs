//! The header of a NumPy `.npy` file. The numbers after it are as a device wants them.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::element::Number;
use super::launch::{Buffer, Fill};

const MOST_HEADER_BYTES: u64 = 64 << 10;

#[derive(Debug, PartialEq)]
pub(crate) struct Array {
    number: Number,
    count: u64,
    offset: u64,
}

impl Array {
    /// A buffer with the file's numbers. The error starts with the path.
    pub fn buffer(path: &Path) -> Result<Buffer, String> {
        let named = |reason: &dyn std::fmt::Display| format!("{}: {reason}", path.display());
        let metadata = path.metadata().map_err(|error| named(&error))?;
        if !metadata.is_file() {
            return Err(named(&"not a regular file"));
        }
        let mut start = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MOST_HEADER_BYTES).read_to_end(&mut start))
            .map_err(|error| named(&error))?;
        let Array {
            number,
            count,
            offset,
        } = Array::parse(&start).map_err(|why| named(&why))?;
        let path = path.to_owned();
        let buffer = Buffer {
            number,
            count,
            fill: Fill::File { path, offset },
        };
        if buffer.bytes().saturating_add(offset) > metadata.len() {
            return Err(named(&format!(
                "it ends before the last of its {count} numbers"
            )));
        }
        Ok(buffer)
    }

    fn parse(start: &[u8]) -> Result<Array, String> {
        static FIELD: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"['"](\w+)['"]\s*:\s*['"(]?([^'")]*)"#).expect("a valid pattern")
        });
        let malformed = || "it is no .npy file; write one with numpy.save".to_owned();
        let (from, length) = match *start.strip_prefix(b"\x93NUMPY").ok_or_else(malformed)? {
            [1, _, low, high, ..] => (10, u32::from_le_bytes([low, high, 0, 0])),
            [2 | 3, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d])),
            _ => return Err(malformed()),
        };
        let offset = from + length as usize;
        let header = String::from_utf8_lossy(start.get(from..offset).ok_or_else(malformed)?);
        let field = |name: &str| {
            let key = header.find(name).ok_or_else(malformed)?.saturating_sub(1);
            let found = header.get(key..).and_then(|rest| FIELD.captures(rest));
            Ok::<_, String>(found.ok_or_else(malformed)?[2].to_owned())
        };
        let shape = field("shape")?;
        let sides = shape
            .split(',')
            .map(str::trim)
            .filter(|side| !side.is_empty());
        let sides: Result<Vec<u64>, _> = sides.map(str::parse).collect();
        let sides = sides.map_err(|_| malformed())?;
        let has_rows_and_columns = sides.iter().filter(|&&side| side > 1).count() > 1;
        if has_rows_and_columns && field("fortran_order")?.starts_with("True") {
            return Err("it is in Fortran's order; save numpy.ascontiguousarray of it".into());
        }
        let description = field("descr")?;
        let (number, parts) = number_of(&description).ok_or_else(|| {
            format!("its type `{description}` is no little-endian number; convert it with astype")
        })?;
        Ok(Array {
            number,
            count: sides.into_iter().fold(parts, u64::saturating_mul),
            offset: offset as u64,
        })
    }
}

/// The type that NumPy describes so, and how many numbers make one of its items.
fn number_of(description: &str) -> Option<(Number, u64)> {
    let (kind, bytes) = description
        .strip_prefix(['<', '|', '='])?
        .split_at_checked(1)?;
    Some(match (kind, bytes.parse().ok()?) {
        ("i", bytes @ (1 | 2 | 4 | 8)) => (Number::Signed(bytes), 1),
        ("u" | "b", bytes @ (1 | 2 | 4 | 8)) => (Number::Unsigned(bytes), 1),
        ("f", 2) => (Number::Half, 1),
        ("f", 4) => (Number::Float, 1),
        ("f", 8) => (Number::Double, 1),
        ("c", 8) => (Number::Float, 2),
        ("c", 16) => (Number::Double, 2),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = "{'descr': '<f4', 'fortran_order': False, 'shape': (3, 5), }";

    fn parse(header: &str) -> Result<Array, String> {
        let length = (header.len() as u16).to_le_bytes();
        Array::parse(&[b"\x93NUMPY\x01\x00", &length[..], header.as_bytes()].concat())
    }

    #[test]
    fn a_header_gives_the_type_and_the_count() {
        let (number, offset) = (Number::Float, 10 + HEADER.len() as u64);
        assert_eq!(
            parse(HEADER),
            Ok(Array {
                number,
                count: 15,
                offset
            })
        );
        assert_eq!(parse(&HEADER.replace("3, 5", "")).unwrap().count, 1);
        assert_eq!(parse(&HEADER.replace("<f4", "<c8")).unwrap().count, 30);
        for (old, new, reason) in [("<", ">", "little-endian"), ("False", "True", "Fortran")] {
            assert!(
                parse(&HEADER.replace(old, new))
                    .unwrap_err()
                    .contains(reason)
            );
        }
    }

    #[test]
    fn fuzz_npy_header() {
        crate::fuzzing::check(&[HEADER], |header| drop(parse(header)));
    }
}
