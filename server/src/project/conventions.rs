//! What the builds of hand-written assembly commonly define, for a project with no settings.
//!
//! A *fact* follows from the file's ISA, so a figure that rests on it is exact. A *guess* stands
//! for a choice of the build, and makes the figures estimates.

use std::path::{Path, PathBuf};

use crate::asm::Isa;
use crate::asm::reader::Format;
use crate::config::Dialect;
use crate::source::{Disk, Files};

/// Gives the facts that every file gets, each as it would follow `-D`.
pub(crate) fn facts(format: Format) -> &'static [&'static str] {
    match format.dialect {
        // x86inc and libjpeg-turbo's package ask for these.
        Dialect::Nasm if format.is_32_bit => &["ARCH_X86_64=0"],
        Dialect::Nasm => &["ARCH_X86_64=1", "__x86_64__"],
        // Headers that are shared with C hide their declarations behind this one.
        _ if format.has_c_preprocessor => &["__ASSEMBLY__"],
        _ => &[],
    }
}

/// Gives the facts that a generated header would state, for when one is missing.
pub(crate) fn facts_of_generated_header(format: Format) -> &'static [&'static str] {
    match format.isa() {
        _ if !format.has_c_preprocessor => &[],
        Isa::X86 if format.is_32_bit => &["ARCH_X86", "OS_LINUX"],
        Isa::X86 => &["ARCH_X86_64", "OS_LINUX"],
        Isa::Aarch64 => &["ARCH_AARCH64", "ARCH_ARM64", "OS_LINUX"],
        Isa::Amdgpu => &[],
    }
}

/// Gives the likeliest value of a name that a condition needs. Optional code is taken to be built.
pub(crate) fn guess(name: &str) -> i64 {
    match name {
        "BIT_DEPTH" | "BITDEPTH" => 8,
        "STACK_ALIGNMENT" => 16,
        "PIC" | "ARCH_X86" => 1,
        _ if name.ends_with("ARCH_X86_64") => 1,
        _ => is_feature_switch(name).into(),
    }
}

/// Says whether a build file at the project's root passes `-DNAME` to some tool.
pub(crate) fn is_defined_by_build(name: &str, root: &Path) -> bool {
    let files = [
        "Makefile",
        "Makefile.am",
        "CMakeLists.txt",
        "meson.build",
        "configure",
    ];
    let mut texts = files.iter().filter_map(|it| Disk.read(&root.join(it)).ok());
    let is_name_end = |it: char| !it.is_ascii_alphanumeric() && it != '_';
    texts
        .any(|text| (text.split("-D").skip(1)).any(|it| it.split(is_name_end).next() == Some(name)))
}

pub(crate) fn is_feature_switch(name: &str) -> bool {
    name.starts_with("HAVE_")
}

/// x86inc puts the project's name in front of each function's, and the folder has that name too.
pub(crate) fn symbol_prefix(root: &Path) -> String {
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let word = name.split(|it: char| !it.is_ascii_alphanumeric()).next();
    let word = word.filter(|it| it.starts_with(|it: char| it.is_ascii_alphabetic()));
    word.unwrap_or("project").to_ascii_lowercase()
}

/// A header that a framework's build puts in front of every file, and the defines that it needs.
pub(crate) struct Prelude {
    pub path: PathBuf,
    pub defines: &'static [&'static str],
}

pub(crate) fn prelude(document: &Path) -> Option<Prelude> {
    // glibc builds each file as a part of one library, which `IS_IN (libc)` asks for.
    let mut paths = document
        .ancestors()
        .skip(1)
        .map(|it| it.join("include/libc-symbols.h"));
    let path = paths.find(|it| it.is_file())?;
    Some(Prelude {
        path,
        defines: &[
            "MODULE_NAME=libc",
            "MODULE_libc=2",
            "SHARED",
            "PIC",
            "USE_MULTIARCH",
        ],
    })
}
