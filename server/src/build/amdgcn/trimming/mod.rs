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
use crate::gpu::amd;
use crate::source::Disk;
use crate::toolchain::{Run, link};

/// The large libraries, in the order that they are linked. Each calls into those after it.
pub(super) const LARGE: [&str; 3] = ["opencl.bc", "ocml.bc", "ockl.bc"];
const OF_ONE_GPU: &str = "oclc_isa_version_";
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

/// A folder of whole libraries, and the GPU that they are wanted for.
#[derive(Clone, Copy)]
pub(super) struct Installed<'a> {
    pub folder: &'a Path,
    pub target: &'a str,
}

pub(super) struct Libraries<'a> {
    installed: Installed<'a>,
    /// The first of the large ones.
    modules: Vec<Module<'a>>,
}

impl Installed<'_> {
    /// The bytes of this many of the large libraries, as far as they can be read.
    pub fn read(self, count: usize) -> Vec<Vec<u8>> {
        let read = |name: &&str| Disk::read_bytes(&self.folder.join(name)).ok();
        LARGE.iter().take(count).map_while(read).collect()
    }

    /// The run's own folder of libraries. It starts with links to the whole ones.
    pub fn stand_in(self, run: &Run) -> Option<PathBuf> {
        let (folder, own) = (run.folder().join(FOLDER), isa_library(self.target));
        if std::fs::create_dir(&folder).is_ok() {
            for library in self.folder.read_dir().ok()?.flatten() {
                let name = library.file_name();
                if name == *own || !name.as_encoded_bytes().starts_with(OF_ONE_GPU.as_bytes()) {
                    link(&library.path(), &folder.join(name)).ok()?;
                }
            }
        }
        Some(folder)
    }
}

/// The name of the library that says which GPU the code is for.
pub(super) fn isa_library(target: &str) -> String {
    let number = amd::processor(target).trim_start_matches("gfx");
    format!("{OF_ONE_GPU}{number}.bc")
}

impl<'a> Libraries<'a> {
    /// `files` are what `Installed::read` gave. Bitcode in an unknown form stays whole.
    pub fn new(installed: Installed<'a>, files: &'a [Vec<u8>]) -> Libraries<'a> {
        let modules = files.iter().map_while(|it| Module::parse(it)).collect();
        Libraries { installed, modules }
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
        self.write(run, |library, symbol| {
            let name = plain_name(symbol);
            let is_started =
                || (SHORTEST_PREFIX..name.len()).any(|end| words.contains(&name[..end]));
            // The compiler itself calls OpenCL's with two underscores, for `printf`, pipes and the like.
            let is_implicit = library == LARGE[0] && symbol.starts_with(b"__");
            words.contains(name) || is_implicit || pastes && is_started()
        })
    }

    /// That folder, with the functions that a module of bitcode calls.
    pub fn for_module(&self, module: &Path, run: &Run) -> Option<PathBuf> {
        let bytes = Disk::read_bytes(module).ok()?;
        let wanted = undefined(&bytes)?;
        self.write(run, |_, symbol| wanted.contains(symbol))
    }

    /// Whether a linked module lacks nothing that the whole libraries would have given it.
    pub fn was_enough(&self, module: &Path) -> bool {
        let bytes = Disk::read_bytes(module).unwrap_or_default();
        let globals = self.modules.iter().flat_map(|it| &it.globals);
        let mut defined = globals.filter(|it| it.is_defined());
        // A global with no name stands for a function that was cut out.
        undefined(&bytes).is_some_and(|lacking| {
            !lacking.contains(&b""[..]) && !defined.any(|it| lacking.contains(it.name))
        })
    }

    /// `is_wanted` gets the names of a library and of a function. It gives `None` if none was trimmed.
    fn write(&self, run: &Run, is_wanted: impl Fn(&str, &[u8]) -> bool) -> Option<PathBuf> {
        let folder = self.installed.stand_in(run)?;
        let mut needed = FxHashSet::default();
        let replace = |(name, module): (&str, &Module<'a>)| {
            let trimmed = module.trimmed(|it| needed.contains(it) || is_wanted(name, it))?;
            needed.extend(trimmed.needs);
            // A clang that is starting sees the whole library or the trimmed one, and never a part.
            let written = run.write(name, trimmed.bitcode).ok()?;
            std::fs::rename(written, folder.join(name)).ok()
        };
        let replaced = LARGE.into_iter().zip(&self.modules).map_while(replace);
        (replaced.count() > 0).then_some(folder)
    }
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
