//! NVIDIA's cubins. The attributes in their `.nv.info` sections have what `ptxas -v` prints.

use std::collections::HashMap;
use std::sync::LazyLock;

use object::{
    Object, ObjectKind, ObjectSection, ObjectSymbol, RelocationTarget, SectionFlags, SymbolFlags,
    SymbolIndex, SymbolKind,
};
use regex::bytes::Regex;

use super::fields::number;
use super::image::{Flaw, Module};
use super::opcodes;
use crate::build::nvptx::{is_system_call, ptxas};
use crate::gpu::nvidia::{WARP_SIZE, capability};
use crate::gpu::{CompiledKernel, Doubt, GroupSize, Resources, Vendor};

/// The attributes, by the numbers that `cuobjdump -elf` shows as `EIATTR_…`.
const MAX_THREADS: u8 = 0x05;
const EXTERNS: u8 = 0x0f;
const REQNTID: u8 = 0x10;
const FRAME_SIZE: u8 = 0x11;
const MIN_STACK_SIZE: u8 = 0x12;
const REGCOUNT: u8 = 0x2f;
const NUM_BARRIERS: u8 = 0x4c;
const ANNOTATIONS: u8 = 0x55;

/// The bits in a symbol's `st_other`.
const IS_KERNEL: u8 = 0x10;
const IS_SHARED: u8 = 0x40;

/// From Hopper on, a linked kernel's shared memory starts with this much that is the driver's.
const RESERVED_SHARED_BYTES: u64 = 1024;
/// An `extern __shared__` array gives its kernel's section at least this alignment.
const DYNAMIC_SHARED_ALIGNMENT: u64 = 16;
/// ptxas marks the instructions that spill from this release on.
const FIRST_RELEASE_WITH_MARKS: (u32, u32) = (12, 9);

type Section<'a> = object::Section<'a, 'a>;
type Symbol<'a> = object::Symbol<'a, 'a>;

struct Cubin<'a> {
    file: &'a object::File<'a>,
    sections: HashMap<&'a str, Section<'a>>,
    /// The attributes that name their function, by their number and its symbol.
    figures: HashMap<(u8, usize), u32>,
    target: String,
    marks_spills: bool,
    /// Some kernel in it may take shared memory at launch. The file does not say which.
    may_have_dynamic_shared: bool,
}

pub(super) fn read(bytes: &[u8]) -> Result<Module, Flaw> {
    let file = object::File::parse(bytes)?;
    let sections = HashMap::from_iter(file.sections().filter_map(|it| Some((it.name().ok()?, it))));
    let data = |name| sections.get(name).map_or(Ok(&[][..]), Section::data);
    let (target, version) = origin(bytes, data(".note.nv.tkinfo")?)?;
    let figure = |(attribute, value)| {
        let mut words = words(value);
        Some(((attribute, words.next()? as usize), words.next()?))
    };
    let figures = attributes(data(".nv.info")?).filter_map(figure).collect();
    let is_kernel = |it: &Symbol| it.kind() == SymbolKind::Text && has_bit(it, IS_KERNEL);
    let symbols = Vec::from_iter(
        file.symbols()
            .filter(|it| is_kernel(it) && !it.is_undefined()),
    );
    // ptxas then gives every kernel a section of shared memory, and nvlink adds one of its own.
    let has_shared = |it: &Symbol| {
        let name = format!(".nv.shared.{}", it.name().unwrap_or_default());
        (sections.get(&*name)).is_some_and(|it| it.align() >= DYNAMIC_SHARED_ALIGNMENT)
    };
    let mut release = version.split('.').flat_map(str::parse);
    let cubin = Cubin {
        may_have_dynamic_shared: symbols.iter().all(has_shared)
            || sections.contains_key(".nv_debug.shared"),
        marks_spills: release.next().zip(release.next()) >= Some(FIRST_RELEASE_WITH_MARKS),
        file: &file,
        sections,
        figures,
        target,
    };
    let kernels = symbols.iter().map(|symbol| cubin.kernel(symbol));
    Ok(Module {
        vendor: Vendor::Nvidia,
        compiler: format!("ptxas {version}").trim_end().into(),
        kernels: kernels.collect::<Result<_, _>>()?,
        target: cubin.target,
        code_object: None,
    })
}

/// The target, and the version of ptxas. Newer cubins have a note with its command line, and older
/// ones have both in their header.
fn origin(bytes: &[u8], note: &[u8]) -> Result<(String, String), Flaw> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r"-arch (sm_[0-9]+[af]?)", r", V([0-9.]+)"]
            .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [target, version] = PATTERNS
        .each_ref()
        .map(|pattern| Some(String::from_utf8_lossy(&pattern.captures(note)?[1]).into_owned()));
    let (release, flags) = (number(bytes, 20, 4)?, number(bytes, 48, 4)?);
    let is_older = number(bytes, 8, 1)? < 8;
    let target = target.unwrap_or_else(|| match is_older {
        true if flags & 0x800 != 0 => format!("sm_{}a", flags & 0xff),
        true => format!("sm_{}", flags & 0xff),
        false => format!("sm_{}", flags >> 8 & 0xff),
    });
    let in_header = (release > 1).then(|| format!("{}.{}", release / 10, release % 10));
    Ok((target, version.or(in_header).unwrap_or_default()))
}

/// A record has a format, an attribute, and either a value of two bytes or the length of a longer one.
fn attributes(mut bytes: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    const HAS_LENGTH: u8 = 4;
    std::iter::from_fn(move || {
        let head = bytes.split_off(..4)?;
        let value = match head[0] {
            HAS_LENGTH => bytes.split_off(..usize::from(u16::from_le_bytes([head[2], head[3]])))?,
            _ => &head[2..],
        };
        Some((head[1], value))
    })
}

fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    let words = bytes.as_chunks().0.iter();
    words.map(|&word| u32::from_le_bytes(word))
}

fn has_bit(symbol: &Symbol, bit: u8) -> bool {
    matches!(symbol.flags(), SymbolFlags::Elf { st_other, .. } if st_other.0 & bit != 0)
}

impl Cubin<'_> {
    fn kernel(&self, symbol: &Symbol) -> Result<CompiledKernel, Flaw> {
        let name = symbol.name()?;
        let section = |prefix| self.sections.get(&*format!("{prefix}.{name}"));
        let lacks = |part| Flaw::damaged(format!("`{name}` has no {part}"));
        let text = section(".text").ok_or_else(|| lacks("code"))?;
        let own = section(".nv.info").ok_or_else(|| lacks("attributes"))?;
        let own = Vec::from_iter(attributes(own.data()?));
        let values = |wanted| own.iter().filter(move |it| it.0 == wanted).map(|it| it.1);
        let figure = |attribute| self.figures.get(&(attribute, symbol.index().0)).copied();
        let size = |attribute| Some(words(values(attribute).next()?).fold(1, u32::saturating_mul));

        let shared = section(".nv.shared");
        let shared_bytes = shared.map_or(0, |it| self.without_reserved(it.size()));
        let barriers = match (values(NUM_BARRIERS).next(), text.flags()) {
            (Some([count, ..]), _) => u32::from(*count),
            (_, SectionFlags::Elf { sh_flags, .. }) => (sh_flags.0 >> 20 & 0x1f) as u32,
            _ => 0,
        };
        let is_unbounded = figure(MIN_STACK_SIZE) == Some(u32::MAX);
        let stack = figure(FRAME_SIZE).max(figure(MIN_STACK_SIZE).filter(|_| !is_unbounded));
        let code = opcodes::Code::new(text.data()?, capability(&self.target));
        let marks = Vec::from_iter(values(ANNOTATIONS).flat_map(words));
        let are_spills_known = self.marks_spills || !marks.is_empty() || stack == Some(0);
        let resources = Resources {
            vgprs: Some(figure(REGCOUNT).ok_or_else(|| lacks("count of registers"))?),
            lds_bytes: shared_bytes.try_into().ok(),
            scratch_bytes: stack,
            vgpr_spills: code.spilled_registers(&marks).filter(|_| are_spills_known),
            wave_size: Some(WARP_SIZE),
            code_bytes: text.size().try_into().ok(),
            barriers: Some(barriers),
            ..Resources::default()
        };
        let group_size = (size(REQNTID).map(GroupSize::Required))
            .or(size(MAX_THREADS).map(GroupSize::AtMost))
            .unwrap_or_default();
        let mut kernel = ptxas::kernel(name, resources, &self.target, group_size);
        kernel.dynamic_lds = self.may_have_dynamic_shared
            && shared.is_some_and(|it| it.align() >= DYNAMIC_SHARED_ALIGNMENT)
            && (barriers > 0 || code.may_use_shared_memory());
        let mut externs = values(EXTERNS).flat_map(words);
        let is_printf = |index| {
            self.symbol(index as usize)
                .is_some_and(|it| it.name() == Ok("vprintf"))
        };
        let doubts = [
            externs.any(is_printf).then_some(Doubt::Printf),
            is_unbounded.then_some(Doubt::IndirectCall),
            self.awaits_linking(symbol, text, shared)
                .then_some(Doubt::NotLinked),
        ];
        kernel.doubts.extend(doubts.into_iter().flatten());
        Ok(kernel)
    }

    fn symbol(&self, index: usize) -> Option<Symbol<'_>> {
        self.file.symbol_by_index(SymbolIndex(index)).ok()
    }

    fn is_relocatable(&self) -> bool {
        self.file.kind() == ObjectKind::Relocatable
    }

    fn without_reserved(&self, shared_bytes: u64) -> u64 {
        match capability(&self.target) >= Some(90) && !self.is_relocatable() {
            true => shared_bytes.saturating_sub(RESERVED_SHARED_BYTES),
            false => shared_bytes,
        }
    }

    /// The linker adds the registers and the stack of a kernel's callees, and the shared memory that
    /// is declared outside it.
    fn awaits_linking(&self, kernel: &Symbol, text: &Section, shared: Option<&Section>) -> bool {
        let adds_to_it = |other: Symbol| {
            let is_callee = other.kind() == SymbolKind::Text
                && other.index() != kernel.index()
                && !other.name().is_ok_and(is_system_call);
            let is_own = shared.is_some_and(|it| other.section_index() == Some(it.index()));
            is_callee || has_bit(&other, IS_SHARED) && !is_own
        };
        let mut referred = text.relocations().filter_map(|(_, it)| match it.target() {
            RelocationTarget::Symbol(index) => self.symbol(index.0),
            _ => None,
        });
        self.is_relocatable() && referred.any(adds_to_it)
    }
}
