//! Finding the program that was sampled, and turning offsets in it into instructions and lines.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use memmap2::Mmap;

use crate::asm::reader::binary::{DebugSections, Decoder, Elf, SourceLines};
use crate::profile::builder::Builder;
use crate::profile::counts::Counts;
use crate::profile::paths::{self, is_newer};
use crate::profile::problem::{Gap, Result};

pub(super) struct SampledObject<'a> {
    pub recorded_path: &'a [u8],
    pub build_id: Option<&'a [u8]>,
    /// By offset in the file.
    pub counts: &'a BTreeMap<u64, Counts>,
}

/// Gives the reason if the object's counts have no lines.
pub(super) fn add_lines(
    object: &SampledObject,
    profile_path: &Path,
    builder: &mut Builder,
) -> Result<Option<Gap>> {
    let recorded = String::from_utf8_lossy(object.recorded_path);
    let recorded = Path::new(&*recorded);
    // `[vdso]` and `//anon` are no files.
    if !recorded.is_absolute() || object.recorded_path.starts_with(b"//") {
        return Ok(None);
    }
    let bytes = match find(recorded, object.build_id, profile_path) {
        Ok(bytes) => bytes,
        Err(gap) => return Ok(Some(gap)),
    };
    let Ok(elf) = Elf::parse(&bytes) else {
        return Ok(Some(Gap::NoLineTable(Some(recorded.into()))));
    };
    let by_address = object
        .counts
        .iter()
        .filter_map(|(&offset, counts)| Some((elf.address_at(offset)?, counts)));
    let by_address = BTreeMap::from_iter(by_address);
    add_instructions(&elf, &recorded.to_string_lossy(), &by_address, builder)?;

    let debug_bytes = separate_debug_file(&elf, recorded);
    let debug_elf = debug_bytes
        .as_ref()
        .and_then(|bytes| Elf::parse(bytes).ok());
    let with_lines = debug_elf.as_ref().unwrap_or(&elf);
    let sections = DebugSections::load(with_lines);
    let source_lines = SourceLines::new(with_lines, &sections);
    let mut with_line_count = 0;
    for (&address, counts) in &by_address {
        let stack = source_lines.inline_stack(address).unwrap_or_default();
        with_line_count += usize::from(!stack.is_empty());
        builder.add_to_lines(stack.iter().map(|place| (place.path, place.line)), counts)?;
    }
    Ok((2 * with_line_count < by_address.len()).then(|| Gap::NoLineTable(Some(recorded.into()))))
}

fn add_instructions(
    elf: &Elf,
    object: &str,
    by_address: &BTreeMap<u64, &Counts>,
    builder: &mut Builder,
) -> Result<()> {
    let functions = elf.functions();
    let decoder = Decoder::new(elf, &functions);
    let none = Counts::default();
    for function in functions
        .iter()
        .filter(|it| by_address.range(it.addresses()).next().is_some())
    {
        let id = builder.function(object, function.symbols.first().unwrap_or(&""))?;
        let program = decoder.decode(function).program;
        for (statement, address) in program
            .statements
            .iter()
            .filter_map(|it| Some((it, it.address.get()?)))
        {
            let counts = by_address.get(&address).copied().unwrap_or(&none);
            builder.add_to_instruction(id, address, program.text(statement.text), counts)?;
        }
    }
    Ok(())
}

/// The addresses of another build would give wrong lines, so only the very same build will do.
fn find(
    recorded: &Path,
    build_id: Option<&[u8]>,
    profile_path: &Path,
) -> std::result::Result<Mmap, Gap> {
    let in_perf_cache =
        |id| Some(by_build_id(&dirs::home_dir()?.join(".debug"), id, "")?.join("elf"));
    let candidates = [
        Some(recorded.to_owned()),
        paths::local_file(&recorded.to_string_lossy(), profile_path),
        build_id.and_then(in_perf_cache),
    ];
    let mut gap = Gap::MissingProgram(recorded.into());
    for (path, bytes) in candidates
        .into_iter()
        .flatten()
        .filter_map(|path| Some((path.clone(), map(&path)?)))
    {
        let own_id = Elf::parse(&bytes).ok().and_then(|elf| elf.build_id());
        // perf pads a short id with zeros.
        let is_same_build = match build_id.zip(own_id) {
            Some((recorded, own)) => recorded.starts_with(own) || own.starts_with(recorded),
            None => !is_newer(&path, profile_path),
        };
        if is_same_build {
            return Ok(bytes);
        }
        gap = Gap::RebuiltProgram(path);
    }
    Err(gap)
}

/// Where distributions and `objcopy --only-keep-debug` put the lines of a stripped program.
fn separate_debug_file(elf: &Elf, path: &Path) -> Option<Mmap> {
    let id = elf.build_id()?;
    let linked = elf
        .debug_link()
        .map(|name| path.with_file_name(&*String::from_utf8_lossy(name)));
    let candidates = [
        linked,
        by_build_id(Path::new("/usr/lib/debug"), id, ".debug"),
    ];
    let mut files = candidates
        .into_iter()
        .flatten()
        .filter_map(|path| map(&path));
    files.find(|bytes| Elf::parse(bytes).is_ok_and(|other| other.build_id() == Some(id)))
}

fn by_build_id(root: &Path, id: &[u8], extension: &str) -> Option<PathBuf> {
    let digits = String::from_iter(id.iter().map(|byte| format!("{byte:02x}")));
    let (folder, name) = digits.split_at_checked(2)?;
    Some(root.join(format!(".build-id/{folder}/{name}{extension}")))
}

/// A program with its debug information can take gigabytes, of which little is read.
fn map(path: &Path) -> Option<Mmap> {
    let file = path.is_file().then(|| File::open(path).ok())??;
    // SAFETY: a linker makes a new file in place of changing the old one, and the map is short-lived.
    unsafe { Mmap::map(&file) }.ok()
}
