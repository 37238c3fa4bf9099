//! Weighs the evidence on a text's ISA, dialect and object format.

use std::path::Path;

use super::evidence::Evidence;
use crate::asm::reader::format::{Format, Object};
use crate::asm::reader::grammar::directives::{self, Action};
use crate::asm::text::split_word;
use crate::asm::{Isa, Syntax};
use crate::config::{Dialect, Settings};
use crate::source::Text;

/// Gives the format, or the name of the other ISA that the text is in. The settings' `isa` and `dialect`
/// override the text, and `likely` stands in when the text tells nothing.
pub(crate) fn detect(
    path: &Path,
    lines: &Text,
    settings: &Settings,
    likely: impl FnOnce() -> Isa,
) -> Result<Format, &'static str> {
    let evidence = Evidence::gather(lines);
    let extension = path.extension().and_then(|it| it.to_str()).unwrap_or("");
    let dialect = settings
        .dialect
        .or_else(|| stated_dialect(&evidence, extension));
    let isa = match (settings.isa, dialect) {
        (Some(isa), _) => isa,
        (None, Some(Dialect::Nasm | Dialect::Intel)) => Isa::X86,
        (None, _) => evidence.isa()?.unwrap_or_else(likely),
    };
    let is_intel = evidence.intel > evidence.att && evidence.syntax_directives == 0;
    let is_for_gas = evidence.gas > 0 || matches!(extension, "s" | "S" | "sx");
    let dialect = dialect.unwrap_or(match isa {
        _ if evidence.mach_o > 0 && (isa == Isa::Aarch64 || !is_intel) => Dialect::Apple,
        Isa::X86 if !is_intel && (evidence.att > 0 || is_for_gas) => Dialect::Gas,
        Isa::X86 if is_for_gas && evidence.sizes_without_ptr == 0 => Dialect::Intel,
        Isa::X86 if evidence.gas > 0 || evidence.ptr > 0 => Dialect::Intel,
        Isa::X86 => Dialect::Nasm,
        Isa::Aarch64 => Dialect::Gas,
    });
    let syntax = match (isa, dialect) {
        (Isa::Aarch64, _) => Syntax::Aarch64,
        (_, Dialect::Nasm) => Syntax::Nasm,
        (_, Dialect::Intel | Dialect::Masm) => Syntax::Intel,
        (_, Dialect::Listing) if is_intel => Syntax::Intel,
        _ => Syntax::Att,
    };
    let is_bare = evidence.gas == 0 && settings.dialect.is_none();
    let is_of_unknown_origin = is_bare && dialect == Dialect::Intel && !is_for_gas;
    let format = Format {
        dialect,
        syntax,
        object: match dialect {
            Dialect::Apple => Object::MachO,
            Dialect::Nasm if has_unwind_section(lines) => Object::Coff,
            Dialect::Nasm => Object::Elf,
            _ if evidence.mach_o > 0 => Object::MachO,
            _ if evidence.coff > 0 => Object::Coff,
            _ => Object::Elf,
        },
        has_c_preprocessor: false,
        is_bare,
        is_listing: dialect == Dialect::Listing || evidence.printed > 0 || is_of_unknown_origin,
        is_32_bit: evidence.narrow > 0,
    };
    Ok(Format {
        has_c_preprocessor: format.is_gas()
            && (matches!(extension, "S" | "sx") || evidence.c_directives > 0),
        ..format
    })
}

/// The dialects that a text shows whatever its instructions are.
fn stated_dialect(evidence: &Evidence, extension: &str) -> Option<Dialect> {
    let strongest = evidence.gas.max(evidence.nasm).max(evidence.masm);
    let is_listing = evidence.listing_headers > 0 && strongest == 0 && evidence.addressed > 0
        || evidence.unaddressed_symbols > 0
        || evidence.decorated > evidence.unaddressed / 2
        || evidence.addressed >= 3 && evidence.unaddressed == 0 && strongest == 0;
    if extension.eq_ignore_ascii_case("cod") || strongest > 0 && evidence.masm == strongest {
        Some(Dialect::Masm)
    } else if is_listing {
        Some(Dialect::Listing)
    } else if extension == "nasm" || strongest > evidence.gas {
        Some(Dialect::Nasm)
    } else {
        None
    }
}

/// Only COFF has the section `.pdata`. NASM files declare it last, far beyond their first lines.
fn has_unwind_section(text: &Text) -> bool {
    memchr::memmem::find_iter(text.as_bytes(), ".pdata").any(|at| {
        let line = text.line(text.position(at).line);
        let code = line.split(';').next().unwrap_or(line).trim_ascii();
        directives::classify(code, Dialect::Nasm, Isa::X86).is_some_and(|directive| {
            let (name, _) = split_word(directive.operands);
            directive.action == Action::Section && name.split('$').next() == Some(".pdata")
        })
    })
}
