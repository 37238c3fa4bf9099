//! Takes the DWARF out of a compiler's assembly, and assembles the sections that tell of inlining.
//!
//! Only DWARF says what gcc and rustc inlined where. No assembler runs for that: the *address* of a
//! label in the code is taken to be its line's index, so DWARF's ranges come out as ranges of lines.

use gimli::SectionId;
use gimli::leb128::write::Leb128;
use rustc_hash::FxHashMap;

use crate::asm::text::{split_word, string_end, unescaped_bytes};

const WANTED: [SectionId; 5] = [
    SectionId::DebugInfo,
    SectionId::DebugAbbrev,
    SectionId::DebugAddr,
    SectionId::DebugRanges,
    SectionId::DebugRngLists,
];

pub(super) type Sections = FxHashMap<SectionId, Vec<u8>>;

/// Gives the assembly without its DWARF, and the sections.
pub(super) fn split(assembly: &str) -> (String, Sections) {
    let mut code = String::new();
    let mut line_index = 0;
    let mut data: Vec<(SectionId, &str)> = Vec::new();
    let mut symbols = Symbols::default();
    let mut debug_section: Option<Option<SectionId>> = None;
    for line in assembly.lines() {
        let (word, operands) = split_word(line.trim_ascii());
        match word {
            ".section" => debug_section = debug_section_named(operands),
            ".text" | ".data" | ".bss" => debug_section = None,
            _ => {}
        }
        match debug_section.filter(|_| !matches!(word, ".file" | ".ident")) {
            Some(section) => data.extend(section.map(|it| (it, line.trim_ascii()))),
            None => {
                (symbols.0).extend(word.strip_suffix(':').map(|label| (label, line_index)));
                code.extend([line, "\n"]);
                line_index += 1;
            }
        }
    }
    // The first pass finds the offsets of the sections' own labels.
    assemble(&data, &mut symbols);
    (code, assemble(&data, &mut symbols))
}

/// The inner `None` is a section of DWARF that is not wanted. Mach-O writes `__DWARF,__debug_info`.
fn debug_section_named(operands: &str) -> Option<Option<SectionId>> {
    let name = (operands.strip_prefix("__DWARF,__")).or(operands.strip_prefix('.'))?;
    let name = name
        .split([',', ' ', '\t'])
        .next()
        .filter(|it| it.starts_with("debug_"))?;
    Some(WANTED.into_iter().find(|id| id.name()[1..] == *name))
}

#[derive(Default)]
struct Symbols<'a>(FxHashMap<&'a str, i64>);

impl Symbols<'_> {
    /// Compilers write a number, a label, or a difference. An unknown label counts as 0.
    fn value(&self, operands: &str) -> i64 {
        let term = |text: &str| match text.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).unwrap_or(0) as i64,
            None => (self.0.get(text).copied())
                .unwrap_or_else(|| text.parse::<u64>().unwrap_or(0) as i64),
        };
        let mut terms = split_word(operands).0.split('-');
        let first = terms.next().map_or(0, term);
        terms.map(term).fold(first, i64::wrapping_sub)
    }
}

fn assemble<'a>(data: &[(SectionId, &'a str)], symbols: &mut Symbols<'a>) -> Sections {
    let mut sections = Sections::default();
    for &(section, line) in data {
        let bytes = sections.entry(section).or_default();
        let (word, operands) = split_word(line);
        let value = || symbols.value(operands);
        match word {
            ".byte" => bytes.push(value() as u8),
            ".short" | ".value" | ".hword" | ".2byte" => {
                bytes.extend((value() as u16).to_le_bytes())
            }
            ".long" | ".word" | ".4byte" => bytes.extend((value() as u32).to_le_bytes()),
            ".quad" | ".xword" | ".8byte" => bytes.extend(value().to_le_bytes()),
            ".uleb128" => bytes.extend(Leb128::unsigned(value() as u64).bytes()),
            ".sleb128" => bytes.extend(Leb128::signed(value()).bytes()),
            ".ascii" | ".asciz" | ".string" if operands.starts_with('"') => {
                let end = string_end(operands.as_bytes(), 0);
                bytes.extend(unescaped_bytes(
                    operands.get(1..end - 1).unwrap_or_default(),
                ));
                bytes.extend((word != ".ascii").then_some(0));
            }
            _ => {
                let assigned = match word {
                    ".set" => operands.split_once(','),
                    _ => operands.strip_prefix('=').map(|value| (word, value)),
                };
                let assigned = assigned.map(|(name, value)| (name, symbols.value(value.trim())));
                let label = word.strip_suffix(':').map(|it| (it, bytes.len() as i64));
                symbols.0.extend(label.or(assigned));
            }
        }
    }
    sections
}
