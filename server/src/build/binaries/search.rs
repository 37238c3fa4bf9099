//! Finding the GPU code in a file. Compilers put it in sections of known names, and projects that
//! load kernels by themselves keep it in arrays, so all of a file's data is searched.

use std::sync::LazyLock;

use object::{Object, ObjectSection, SectionKind};
use regex::bytes::Regex;

use super::fat_binary::{self, Kind};
use super::fields::{number, slice};
use super::image::{Flaw, Module};
use super::{bundle, code_object, cubin};
use crate::asm::reader::binary::members;

const MACHINE_CUDA: u64 = 190;
const MACHINE_AMDGPU: u64 = 224;

const LINKED_CUDA_SECTION: &str = ".nv_fatbin";
const UNLINKED_CUDA_SECTION: &str = "__nv_relfatbin";
const OTHER_GPU_SECTIONS: [&str; 2] = [".hip_fatbin", ".llvm.offloading"];

/// The GPU code in a file.
#[derive(Debug, Default)]
pub(crate) struct Contents {
    pub modules: Vec<Module>,
    pub flaws: Vec<Flaw>,
    /// The file is nothing but GPU code, so it has no code for a CPU.
    pub is_for_gpu_only: bool,
    keeps_code_objects: bool,
}

/// Says from a file's first 8 bytes whether it is an offload bundle or a fat binary.
pub(crate) fn is_container(start: &[u8]) -> bool {
    let is_compressed = start.starts_with(bundle::COMPRESSED_MAGIC) && start.get(5) == Some(&0);
    is_compressed || start.starts_with(&bundle::MAGIC[..8]) || start.starts_with(fat_binary::MAGIC)
}

fn is_gpu_elf(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x7fELF\x02\x01")
        && matches!(number(bytes, 18, 2), Ok(MACHINE_CUDA | MACHINE_AMDGPU))
}

impl Contents {
    /// Damage to the host's own parts is left to the reader of those.
    pub fn of(bytes: &[u8], keeps_code_objects: bool) -> Contents {
        let mut contents = Contents {
            keeps_code_objects,
            ..Contents::default()
        };
        let files = match is_container(bytes) {
            true => vec![bytes],
            false => Vec::from_iter(members(bytes).into_iter().flatten().map(|it| it.bytes)),
        };
        let is_gpu_file = |file: &&[u8]| is_container(file) || is_gpu_elf(file);
        contents.is_for_gpu_only = !files.is_empty() && files.iter().all(is_gpu_file);
        for file in files {
            match is_gpu_file(&file) {
                true => contents.add_gpu_section(file),
                false => contents.add_host_file(file),
            }
        }
        contents
    }

    fn add_host_file(&mut self, bytes: &[u8]) {
        let Ok(file) = object::File::parse(bytes) else {
            return;
        };
        let is_linked = file.section_by_name(LINKED_CUDA_SECTION).is_some();
        for section in file.sections() {
            let name = section.name().unwrap_or_default();
            // With `-fgpu-rdc`, an object has a section for each entry of its bundle.
            let entry = name.as_bytes().strip_prefix(bundle::MAGIC);
            let is_for_gpu = entry.is_some_and(|entry| !entry.starts_with(b"host-"))
                || name == LINKED_CUDA_SECTION
                || name == UNLINKED_CUDA_SECTION && !is_linked
                || OTHER_GPU_SECTIONS.contains(&name);
            let is_data = matches!(
                section.kind(),
                SectionKind::Data | SectionKind::ReadOnlyData | SectionKind::ReadOnlyDataWithRel
            );
            match section.data() {
                Ok(data) if is_for_gpu => self.add_gpu_section(data),
                Ok(data) if is_data && name != UNLINKED_CUDA_SECTION => self.add_data(data),
                Err(_) if is_for_gpu => self.flaws.push(Flaw::CutShort),
                _ => {}
            }
        }
    }

    /// Here nothing but GPU code is expected, so what cannot be read is a flaw.
    fn add_gpu_section(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() && next_start(bytes, 0).is_none() {
            self.flaws.push(Flaw::NoMachineCode);
        }
        let mut at = 0;
        while let Some(start) = next_start(bytes, at) {
            match self.add_item(&bytes[start..]) {
                Ok(length) => at = start + length,
                Err(flaw) => return self.flaws.push(flaw),
            }
        }
    }

    /// Here a magic number may be chance, or a constant of a program that reads such files.
    fn add_data(&mut self, bytes: &[u8]) {
        let (mut at, flaws) = (0, self.flaws.len());
        while let Some(start) = next_start(bytes, at) {
            at = start + self.add_item(&bytes[start..]).unwrap_or(1);
            self.flaws.truncate(flaws);
        }
    }

    /// Reads the container or the ELF file that `bytes` start with, and gives its length.
    fn add_item(&mut self, bytes: &[u8]) -> Result<usize, Flaw> {
        let length = if bytes.starts_with(fat_binary::MAGIC) {
            self.add_fat_binary(bytes)?
        } else if bytes.starts_with(bundle::MAGIC) {
            self.add_bundle(bytes)?
        } else if bytes.starts_with(bundle::COMPRESSED_MAGIC) {
            let (plain, length) = bundle::unpack(bytes)?;
            self.add_bundle(&plain)?;
            length
        } else {
            let length = elf_length(bytes)?;
            slice(bytes, 0, length)?;
            self.add_image(bytes);
            length
        };
        Ok(length as usize)
    }

    fn add_bundle(&mut self, bytes: &[u8]) -> Result<u64, Flaw> {
        let (entries, length) = bundle::entries(bytes)?;
        if !entries.is_empty() && !entries.iter().any(|code| is_gpu_elf(code)) {
            self.flaws.push(Flaw::NoMachineCode);
        }
        for code in entries.into_iter().filter(|code| is_gpu_elf(code)) {
            self.add_image(code);
        }
        Ok(length)
    }

    fn add_fat_binary(&mut self, bytes: &[u8]) -> Result<u64, Flaw> {
        let (entries, length) = fat_binary::entries(bytes)?;
        let may_have_kernels = |entry: &fat_binary::Entry| {
            let has_entry = |text: &[u8]| memchr::memmem::find(text, b".entry").is_some();
            entry.kind != Kind::Ptx || entry.code().map_or(true, |text| has_entry(&text))
        };
        if entries.iter().all(|entry| entry.kind != Kind::Cubin)
            && entries.iter().any(may_have_kernels)
        {
            self.flaws.push(Flaw::NoMachineCode);
        }
        for entry in entries.iter().filter(|entry| entry.kind == Kind::Cubin) {
            match entry.code() {
                Ok(code) => self.add_image(&code),
                Err(flaw) => self.flaws.push(flaw),
            }
        }
        Ok(length)
    }

    /// A damaged image costs only its own kernels.
    fn add_image(&mut self, bytes: &[u8]) {
        let module = match number(bytes, 18, 2) {
            Ok(MACHINE_AMDGPU) => code_object::read(bytes).and_then(|module| {
                let whole = slice(bytes, 0, elf_length(bytes)?)?;
                Ok(Module {
                    code_object: self.keeps_code_objects.then(|| whole.into()),
                    ..module
                })
            }),
            _ => cubin::read(bytes),
        };
        match module {
            Ok(module) => self.modules.push(module),
            Err(flaw) => self.flaws.push(flaw),
        }
    }
}

/// Where the next container, or the next ELF file for a GPU, starts.
fn next_start(bytes: &[u8], from: usize) -> Option<usize> {
    static MAGICS: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?s-u)__CLANG_OFFLOAD_BUNDLE__|CCOB.\x00|\x50\xed\x55\xba\x01\x00\x10\x00|\x7fELF\x02\x01.{12}[\xbe\xe0]\x00";
        Regex::new(pattern).expect("the pattern is valid")
    });
    Some(from + MAGICS.find(bytes.get(from..)?)?.start())
}

/// How far an ELF file reaches at least. Most end with their table of sections or of segments.
fn elf_length(bytes: &[u8]) -> Result<u64, Flaw> {
    const HEADER_BYTES: u64 = 64;
    let end = |offset, entry_size, count| {
        let table_bytes = number(bytes, entry_size, 2)? * number(bytes, count, 2)?;
        Ok::<_, Flaw>(number(bytes, offset, 8)?.saturating_add(table_bytes))
    };
    Ok(end(40, 58, 60)?.max(end(32, 54, 56)?).max(HEADER_BYTES))
}
