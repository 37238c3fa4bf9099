//! The device libraries, cut down to what one program calls.
//!
//! OpenCL's library has over 12,000 functions. Clang loads them all and sets their attributes before
//! it links the few that it needs, which is half of a small kernel's time. With a smaller library it
//! takes the same steps and makes the same code.

mod bitstream;
mod module;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use self::module::Module;
use crate::build::program::Program;
use crate::source::Disk;
use crate::toolchain::{Run, link};

pub(super) const OPENCL_LIBRARY: &str = "opencl.bc";
const FOLDER: &str = "trimmed-libraries";

/// The optimiser may turn a call to a function on the left into calls to those on the right.
const REWRITES: [(&str, &str); 2] = [
    ("sin cos", "sincos"),
    (
        "pow powr pown rootn",
        "pow powr pown exp2 log2 sqrt rsqrt cbrt",
    ),
];
/// A shorter word is not taken for the start of a name that a macro pastes together.
const SHORTEST_PREFIX: usize = 4;

pub(super) struct Library<'a> {
    folder: &'a Path,
    module: Module<'a>,
}

impl<'a> Library<'a> {
    /// `bytes` are those of OpenCL's library in `folder`. `None` for bitcode in an unknown form.
    pub fn new(folder: &'a Path, bytes: &'a [u8]) -> Option<Library<'a>> {
        Module::parse(bytes).map(|module| Library { folder, module })
    }

    /// The run's folder of libraries, with the functions that the program's texts name. That is a guess, as
    /// macros can make any name, so `was_enough` must check the result.
    pub fn for_source(&self, program: &Program, run: &Run) -> Option<PathBuf> {
        let defines = program.settings().defines.iter().map(String::as_str);
        let texts = Vec::from_iter(program.texts().map(|text| text.as_str()).chain(defines));
        let is_break = |letter: char| !letter.is_ascii_alphanumeric() && letter != '_';
        let words = texts.iter().flat_map(|text| text.split(is_break));
        let mut words = FxHashSet::from_iter(words.map(str::as_bytes));
        for (before, after) in REWRITES {
            if before
                .split(' ')
                .any(|name| words.contains(name.as_bytes()))
            {
                words.extend(after.split(' ').map(str::as_bytes));
            }
        }
        let pastes = texts.iter().any(|text| text.contains("##"));
        self.write(run, |symbol| {
            let name = plain_name(symbol);
            let is_started =
                || (SHORTEST_PREFIX..name.len()).any(|end| words.contains(&name[..end]));
            // The compiler itself calls those with two underscores, for `printf`, pipes and the like.
            words.contains(name) || symbol.starts_with(b"__") || pastes && is_started()
        })
    }

    /// That folder, with the functions that a module of bitcode calls.
    pub fn for_module(&self, module: &Path, run: &Run) -> Option<PathBuf> {
        let bytes = Disk::read_bytes(module).ok()?;
        let wanted = undefined(&bytes)?;
        self.write(run, |symbol| wanted.contains(symbol))
    }

    /// Whether a linked module lacks nothing that the whole library would have given it.
    pub fn was_enough(&self, module: &Path) -> bool {
        let bytes = Disk::read_bytes(module).unwrap_or_default();
        let mut defined = self.module.globals.iter().filter(|it| it.is_defined());
        // A global with no name stands for a function that was cut out.
        undefined(&bytes).is_some_and(|lacking| {
            !lacking.contains(&b""[..]) && !defined.any(|it| lacking.contains(it.name))
        })
    }

    fn write(&self, run: &Run, is_wanted: impl Fn(&[u8]) -> bool) -> Option<PathBuf> {
        let trimmed = self.module.trimmed(is_wanted)?;
        let folder = stand_in_folder(self.folder, run)?;
        // A clang that is starting sees the whole library or the trimmed one, and never a part.
        let written = run.write(OPENCL_LIBRARY, trimmed).ok()?;
        std::fs::rename(written, folder.join(OPENCL_LIBRARY)).ok()?;
        Some(folder)
    }
}

/// The run's own folder of libraries. It starts with links to the whole ones.
pub(super) fn stand_in_folder(libraries: &Path, run: &Run) -> Option<PathBuf> {
    let folder = run.folder().join(FOLDER);
    if std::fs::create_dir(&folder).is_ok() {
        for library in libraries.read_dir().ok()?.flatten() {
            link(&library.path(), &folder.join(library.file_name())).ok()?;
        }
    }
    Some(folder)
}

fn undefined(bitcode: &[u8]) -> Option<FxHashSet<&[u8]>> {
    let globals = Module::parse(bitcode)?.globals.into_iter();
    Some(
        globals
            .filter(|it| !it.is_defined())
            .map(|it| it.name)
            .collect(),
    )
}

/// `sqrt` of `_Z4sqrtf`. A symbol in any other form is its own name.
fn plain_name(symbol: &[u8]) -> &[u8] {
    let demangled = || {
        let rest = symbol.strip_prefix(b"_Z")?;
        let (digits, name) = rest.split_at(rest.iter().position(|it| !it.is_ascii_digit())?);
        name.get(..str::from_utf8(digits).ok()?.parse().ok()?)
    };
    demangled().unwrap_or(symbol)
}
