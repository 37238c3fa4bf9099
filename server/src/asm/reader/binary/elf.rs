//! Opens an ELF file, or the members of a static library.

use object::read::archive::ArchiveFile;
use object::{Architecture, Object, ObjectKind, SectionIndex};

use crate::asm::Isa;

/// Why a binary cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum BinaryProblem {
    /// The text is the ELF library's word on the damage.
    Damaged(String),
    /// The text names the processor.
    OtherIsa(String),
    /// A thin library only names its members, which lie in other files.
    ThinLibrary,
    /// No member of the library is an ELF object. It may hold LLVM's bitcode.
    NoObjects,
}

impl From<object::Error> for BinaryProblem {
    fn from(error: object::Error) -> BinaryProblem {
        BinaryProblem::Damaged(error.to_string())
    }
}

/// Says from a file's first bytes whether it is an ELF file or a static library.
pub(crate) fn is_binary(start: &[u8]) -> bool {
    is_elf(start) || start.starts_with(b"!<arch>\n") || start.starts_with(b"!<thin>\n")
}

fn is_elf(start: &[u8]) -> bool {
    start.starts_with(b"\x7fELF")
}

/// One ELF file. It has a name if it is a member of a static library.
pub(crate) struct Member<'a> {
    pub name: Option<String>,
    pub bytes: &'a [u8],
}

pub(crate) fn members(bytes: &[u8]) -> Result<Vec<Member<'_>>, BinaryProblem> {
    if is_elf(bytes) {
        return Ok(vec![Member { name: None, bytes }]);
    }
    let library = ArchiveFile::parse(bytes)?;
    if library.is_thin() {
        return Err(BinaryProblem::ThinLibrary);
    }
    let mut members = Vec::new();
    for member in library.members() {
        let member = member?;
        let name = Some(String::from_utf8_lossy(member.name()).into_owned());
        members.push(Member {
            name,
            bytes: member.data(bytes)?,
        });
    }
    members.retain(|member| is_elf(member.bytes));
    match members.is_empty() {
        true => Err(BinaryProblem::NoObjects),
        false => Ok(members),
    }
}

pub(crate) struct Elf<'a> {
    pub isa: Isa,
    pub(super) file: object::File<'a>,
}

impl<'a> Elf<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Elf<'a>, BinaryProblem> {
        let file = object::File::parse(bytes)?;
        let isa = match (file.architecture(), file.is_little_endian()) {
            (Architecture::X86_64 | Architecture::X86_64_X32, true) => Isa::X86,
            (Architecture::Aarch64, true) => Isa::Aarch64,
            (Architecture::Aarch64, false) => {
                return Err(BinaryProblem::OtherIsa("big-endian AArch64".into()));
            }
            (Architecture::I386, _) => return Err(BinaryProblem::OtherIsa("32-bit x86".into())),
            (Architecture::Unknown, _) => {
                return Err(BinaryProblem::OtherIsa("another processor".into()));
            }
            (other, _) => return Err(BinaryProblem::OtherIsa(format!("{other:?}"))),
        };
        Ok(Elf { isa, file })
    }

    /// An object is not linked yet, so its addresses count from the start of each section.
    pub(super) fn is_object(&self) -> bool {
        self.file.kind() == ObjectKind::Relocatable
    }

    /// Gives what is added to an address within a section to make it unique within the file.
    pub(super) fn base_of(&self, section: SectionIndex) -> u64 {
        match self.is_object() {
            true => (section.0 as u64) << 32,
            false => 0,
        }
    }
}
