//! The types of a kernel's scalars, and of the elements of its buffers.

use std::fmt;

use half::{bf16, f16};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Number {
    /// An integer of this many bytes.
    Signed(usize),
    Unsigned(usize),
    Half,
    BrainFloat,
    Float,
    Double,
}

/// A number, or a vector such as `float4`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Element {
    pub number: Number,
    pub lanes: usize,
}

/// The first name of each type is the one that messages use.
#[rustfmt::skip]
const NAMES: &[(Number, &[&str])] = &[
    (Number::Signed(1), &["char", "signed char", "int8_t"]),
    (Number::Unsigned(1), &["uchar", "unsigned char", "uint8_t", "bool"]),
    (Number::Signed(2), &["short", "signed short", "int16_t"]),
    (Number::Unsigned(2), &["ushort", "unsigned short", "uint16_t"]),
    (Number::Signed(4), &["int", "signed", "int32_t", "atomic_int"]),
    (Number::Unsigned(4), &["uint", "unsigned", "uint32_t", "atomic_uint"]),
    (Number::Signed(8), &["long", "long long", "longlong", "signed long", "int64_t", "ptrdiff_t", "atomic_long"]),
    (Number::Unsigned(8), &["ulong", "unsigned long", "unsigned long long", "ulonglong", "uint64_t", "size_t", "atomic_ulong"]),
    (Number::Half, &["half", "__half"]),
    (Number::BrainFloat, &["__nv_bfloat16", "nv_bfloat16"]),
    (Number::Float, &["float", "atomic_float"]),
    (Number::Double, &["double"]),
];

impl Element {
    /// The type of this name in OpenCL C or CUDA.
    pub fn named(name: &str) -> Option<Element> {
        let name = name.trim_start_matches("std::");
        let name = name.strip_suffix(" int").unwrap_or(name);
        ["", "1", "2", "3", "4", "8", "16"]
            .iter()
            .find_map(|lanes| {
                let stem = name.strip_suffix(lanes)?;
                let (number, _) = NAMES.iter().find(|(_, names)| names.contains(&stem))?;
                Some(Element {
                    number: *number,
                    lanes: lanes.parse().unwrap_or(1),
                })
            })
    }
}

impl Number {
    pub fn bytes(self) -> usize {
        match self {
            Number::Signed(bytes) | Number::Unsigned(bytes) => bytes,
            Number::Half | Number::BrainFloat => 2,
            Number::Float => 4,
            Number::Double => 8,
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Number::Signed(_) | Number::Unsigned(_))
    }

    /// Whether an integer type has this value.
    pub fn holds(self, value: i128) -> bool {
        let count = 1i128 << (8 * self.bytes());
        match self {
            Number::Signed(_) => (-count / 2..count / 2).contains(&value),
            _ => (0..count).contains(&value),
        }
    }

    /// Adds the value to `out`, as a device stores it. Integers wrap around.
    pub fn append(self, value: f64, out: &mut Vec<u8>) {
        match self {
            Number::Half => out.extend_from_slice(&f16::from_f64(value).to_le_bytes()),
            Number::BrainFloat => out.extend_from_slice(&bf16::from_f64(value).to_le_bytes()),
            Number::Float => out.extend_from_slice(&(value as f32).to_le_bytes()),
            Number::Double => out.extend_from_slice(&value.to_le_bytes()),
            _ => self.append_integer(value.floor() as i128, out),
        }
    }

    /// For an integer type. An `f64` lacks the digits for the largest values.
    pub fn append_integer(self, value: i128, out: &mut Vec<u8>) {
        out.extend_from_slice(&value.to_le_bytes()[..self.bytes()]);
    }

    /// The value of one number's bytes.
    pub fn read(self, bytes: &[u8]) -> f64 {
        match self {
            Number::Half => f16::from_bits(self.read_integer(bytes) as u16).to_f64(),
            Number::BrainFloat => bf16::from_bits(self.read_integer(bytes) as u16).to_f64(),
            Number::Float => f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
            Number::Double => f64::from_bits(self.read_integer(bytes) as u64),
            _ => self.read_integer(bytes) as f64,
        }
    }

    pub fn read_integer(self, bytes: &[u8]) -> i128 {
        let is_negative = matches!(self, Number::Signed(_)) && bytes.last() >= Some(&0x80);
        let mut wide = [if is_negative { 0xFF } else { 0 }; 16];
        wide[..bytes.len()].copy_from_slice(bytes);
        i128::from_le_bytes(wide)
    }

    /// The relative difference that adding in another order can make to a right result.
    pub fn default_tolerance(self) -> f64 {
        match self {
            Number::Signed(_) | Number::Unsigned(_) => 0.0,
            Number::Half => 1e-2,
            Number::BrainFloat => 5e-2,
            Number::Float => 1e-4,
            Number::Double => 1e-10,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let names = NAMES.iter().find(|(number, _)| number == self);
        out.write_str(names.map_or("?", |(_, names)| names[0]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_of_both_languages_are_known() {
        for (name, number, lanes) in [
            ("float16", Number::Float, 16),
            ("int8", Number::Signed(4), 8),
            ("std::int8_t", Number::Signed(1), 1),
            ("unsigned long long int", Number::Unsigned(8), 1),
            ("unsigned int", Number::Unsigned(4), 1),
            ("__nv_bfloat162", Number::BrainFloat, 2),
        ] {
            assert_eq!(Element::named(name), Some(Element { number, lanes }));
        }
        assert_eq!(Element::named("float5"), None);
    }

    #[test]
    fn every_type_reads_what_it_wrote() {
        for (number, _) in NAMES {
            let value = if matches!(number, Number::Unsigned(_)) {
                200.0
            } else {
                -3.0
            };
            let mut bytes = Vec::new();
            number.append(value, &mut bytes);
            assert_eq!((bytes.len(), number.read(&bytes)), (number.bytes(), value));
        }
    }
}
