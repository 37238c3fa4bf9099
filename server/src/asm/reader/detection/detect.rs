//! Weighs the evidence on a text's ISA, dialect and object format.

use std::path::Path;

use super::evidence::Evidence;
use super::folders::{is_named_32_bit, isa_around};
use crate::asm::program::Program;
use crate::asm::reader::format::{Foreign, Format, Object};
use crate::asm::reader::grammar::directives::{self, Action};
use crate::asm::reader::source::Source;
use crate::asm::text::split_word;
use crate::asm::{Isa, Syntax};
use crate::config::{Dialect, Settings};
use crate::source::Text;

/// The settings' `isa` and `dialect` override the text. Where the text tells nothing, the name of
/// its folder decides, and then `likely`.
pub(crate) fn detect(
    path: &Path,
    lines: &Text,
    settings: &Settings,
    likely: impl FnOnce() -> Isa,
) -> Result<Format, Foreign> {
    let of_folder = isa_around(path);
    let evidence = Evidence::gather(lines, of_folder.is_some());
    if let Some(foreign) = evidence
        .foreign_dialect
        .filter(|_| settings.dialect.is_none())
    {
        return Err(foreign);
    }
    let extension = path.extension().and_then(|it| it.to_str()).unwrap_or("");
    let has_c_preprocessor = matches!(extension, "S" | "sx") || evidence.c_directives > 0;
    if settings
        .isa
        .map_or(evidence.is_amdgpu(), |isa| isa == Isa::Amdgpu)
    {
        // Radeon GPU Analyzer prints addresses too, but has labels and no heading.
        let is_objdump = evidence.amdgpu_addressed > 0 && evidence.listing_headers > 0;
        return Ok(
            match is_objdump || settings.dialect == Some(Dialect::Listing) {
                true => Format::of_amdgpu(Dialect::Listing),
                false => Format {
                    has_c_preprocessor,
                    is_listing: evidence.amdgpu_addressed > 0,
                    ..Format::of_amdgpu(Dialect::Gas)
                },
            },
        );
    }
    let dialect = settings
        .dialect
        .or_else(|| stated_dialect(&evidence, extension));
    let isa = match (settings.isa, dialect) {
        (Some(isa), _) => isa,
        (None, Some(Dialect::Nasm | Dialect::Intel)) => Isa::X86,
        (None, dialect) => match (evidence.isa(), of_folder) {
            // Other ISAs share many register names with ours, and hide more behind macros.
            (_, Some(Err(name))) if dialect.is_none() && !evidence.is_mostly_readable() => {
                return Err(Foreign::Isa(name));
            }
            (Ok(_), Some(Ok(isa)))
                if !evidence.is_mostly_readable() && !evidence.is_sure_of_isa() =>
            {
                isa
            }
            (shown, _) => shown.map_err(Foreign::Isa)?.unwrap_or_else(likely),
        },
    };
    let stated = dialect;
    let is_intel = evidence.intel > evidence.att && evidence.syntax_directives == 0;
    let is_for_gas = evidence.gas > 0 || matches!(extension, "s" | "S" | "sx");
    let dialect = dialect.unwrap_or(match isa {
        _ if evidence.mach_o > 0 && (isa == Isa::Aarch64 || !is_intel) => Dialect::Apple,
        Isa::X86 if !is_intel && (evidence.att > 0 || is_for_gas) => Dialect::Gas,
        Isa::X86 if is_for_gas && evidence.sizes_without_ptr == 0 => Dialect::Intel,
        Isa::X86 if evidence.gas > 0 || evidence.ptr > 0 => Dialect::Intel,
        Isa::X86 => Dialect::Nasm,
        Isa::Aarch64 | Isa::Amdgpu => Dialect::Gas,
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
        is_32_bit: evidence.narrow > 0 || dialect == Dialect::Nasm && is_named_32_bit(path),
        is_isa_unsure: settings.isa.is_none() && stated.is_none() && !evidence.is_sure_of_isa(),
    };
    Ok(Format {
        has_c_preprocessor: format.is_gas() && has_c_preprocessor,
        ..format
    })
}

/// Gives another format if the expansion of a text shows that its ISA was taken wrongly.
pub(crate) fn detect_after_expansion(
    source: &Source,
    expansion: &Program,
) -> Result<Option<Format>, Foreign> {
    if !source.format.is_isa_unsure {
        return Ok(None);
    }
    let texts = expansion
        .statements
        .iter()
        .map(|it| expansion.text(it.text));
    match Evidence::of_instructions(texts).isa() {
        // A name such as `r0` may be a macro that is still to be expanded.
        Err(name) if !expansion.needs_preprocessor => Err(Foreign::Isa(name)),
        Ok(Some(isa)) if isa != source.format.isa() => {
            let settings = Settings {
                isa: Some(isa),
                ..source.settings.clone()
            };
            detect(source.path, source.text, &settings, || isa).map(Some)
        }
        _ => Ok(None),
    }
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
