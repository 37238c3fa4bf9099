//! What the name of a folder says of the ISA of the code in it.

use std::path::Path;

use crate::asm::Isa;

/// Projects keep each ISA's code within this many folders of the one that is named after it.
const NEAREST_FOLDERS: usize = 3;

const OTHER_ISAS: [(&[&str], &str); 13] = [
    (&["riscv", "riscv32", "riscv64"], "RISC-V"),
    (
        &["power", "powerpc", "powerpc32", "powerpc64", "ppc", "ppc64"],
        "PowerPC",
    ),
    (&["mips", "mips32", "mips64"], "MIPS"),
    (&["loongarch", "loongarch64"], "LoongArch"),
    (&["sparc", "sparc32", "sparc64"], "SPARC"),
    (&["s390", "s390x", "zarch"], "IBM Z"),
    (&["arm", "arm32", "aarch32", "armv7"], "32-bit Arm"),
    (&["ia64"], "Itanium"),
    (&["alpha"], "Alpha"),
    (&["m68k"], "the 68000"),
    (&["hppa", "parisc"], "PA-RISC"),
    (&["csky"], "C-SKY"),
    (&["xtensa"], "Xtensa"),
];

/// Gives one of our ISAs, or the name of another, if the folder's name is that of an ISA.
pub(crate) fn isa_named_by(folder: &str) -> Option<Result<Isa, &'static str>> {
    let folder = folder.to_ascii_lowercase();
    match &*folder {
        "x86" | "x86_64" | "x86-64" | "amd64" | "x64" => Some(Ok(Isa::X86)),
        "aarch64" | "arm64" | "armv8" => Some(Ok(Isa::Aarch64)),
        name => {
            (OTHER_ISAS.iter().find(|(names, _)| names.contains(&name))).map(|&(_, isa)| Err(isa))
        }
    }
}

/// A macro package hides the width of the registers, so only the name shows it, as in `dct-32.asm`.
pub(super) fn is_named_32_bit(file: &Path) -> bool {
    let stem = file
        .file_stem()
        .and_then(|it| it.to_str())
        .unwrap_or_default();
    let is_in = |folder| file.parent().is_some_and(|it| it.ends_with(folder));
    stem.ends_with("-32") || stem.ends_with("x86_32") || is_in("i386") || is_in("ia32")
}

pub(super) fn isa_around(file: &Path) -> Option<Result<Isa, &'static str>> {
    // dav1d and its relatives keep AArch64 in `arm/64`.
    if file.ancestors().any(|folder| folder.ends_with("arm/64")) {
        return Some(Ok(Isa::Aarch64));
    }
    let folders = file.ancestors().skip(1).take(NEAREST_FOLDERS);
    folders
        .filter_map(|it| it.file_name()?.to_str())
        .find_map(isa_named_by)
}
