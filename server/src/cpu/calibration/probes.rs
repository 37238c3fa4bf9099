//! Short loops that each show one figure of an x86 instruction form.

use std::sync::LazyLock;

use regex::Regex;

use crate::asm::Isa;
use crate::asm::forms::{Forms, Row};
use crate::asm::instruction::FormId;
use crate::asm::x86::encode::is_memory_class;

/// What changes the flow, the stack or the state of the process, or takes a time that its data or
/// the machine's state decides.
const UNTIMED: &str = "^(f|j|l?call|ljmp|loop|i?ret|push|pop[ f]|enter|leave|int|sys|ud|std|hlt|wr|rd|x(save|rstor|begin|abort|end|latb|getbv)|\
    v?ldmxcsr|mwait|monitor|umonitor|umwait|tpause|cl(zero|flush|wb|demote)|l[fgs]s|vm(m?call|func|gexit)|i?div|cpuid|serialize|\
    l(ar|sl) |ver[rw]|s[gil]dt|smsw|str |[lms]fence|pause|ptwrite|xchg m|cmpxchg(8|16)b|\
    v?movnt[^d]|v?movntdq |movdir|v?maskmov(q|dqu)|prefetch|bt[crs]? m.*,r|t(ile|dp)|(ld|st)tilecfg|(in|out) |(movs|stos|lods|scas|cmps|ins|outs)[bwdq]$)";

/// The rotation of registers repeats after this many copies.
pub(crate) const PERIOD: usize = 12;

/// The common instructions whose ports a form is tried against, for vectors and for integers.
const VECTOR_RIVALS: [&str; 6] = [
    "vandps", "vmulpd", "vaddpd", "vpshufb", "vpsllvd", "vpmullw",
];
const INTEGER_RIVALS: [&str; 2] = ["imul", "rorx"];

const GENERAL: [[&str; 4]; 9] = [
    ["r64", "r32", "r16", "r8"],
    ["r8", "r8d", "r8w", "r8b"],
    ["r9", "r9d", "r9w", "r9b"],
    ["r10", "r10d", "r10w", "r10b"],
    ["r11", "r11d", "r11w", "r11b"],
    ["r12", "r12d", "r12w", "r12b"],
    ["r13", "r13d", "r13w", "r13b"],
    ["rbx", "ebx", "bx", "bl"],
    ["rbp", "ebp", "bp", "bpl"],
];

/// What a probe shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Probe {
    /// Independent copies.
    Throughput,
    /// A chain from this operand to the destination. From operand 0, it also finds false dependencies.
    Latency(u8),
    /// A chain from the address to the destination.
    Address,
    /// Each copy beside two of a rival. They slow each other only if they share ports.
    Beside(&'static str),
}

/// `PERIOD` copies of the form with what the probe needs around each, in Intel syntax.
pub(crate) type Lines = Vec<String>;

#[derive(Clone, Copy, PartialEq)]
enum File {
    General,
    Vector,
    Mask,
    Mmx,
}

struct Form {
    mnemonic: &'static str,
    classes: Vec<&'static str>,
    tags: &'static str,
    access: Vec<char>,
}

impl Probe {
    pub fn all() -> impl Iterator<Item = Probe> {
        let rivals = VECTOR_RIVALS.into_iter().chain(INTEGER_RIVALS);
        let alone = [Probe::Throughput]
            .into_iter()
            .chain((0..4).map(Probe::Latency));
        alone
            .chain([Probe::Address])
            .chain(rivals.map(Probe::Beside))
    }

    /// As a file of timings has it.
    pub fn name(self) -> String {
        match self {
            Probe::Throughput => "throughput".into(),
            Probe::Latency(operand) => format!("{operand}>0"),
            Probe::Address => "address>0".into(),
            Probe::Beside(rival) => rival.into(),
        }
    }

    /// `None` if the form has no such figure, or cannot be timed.
    pub fn lines(self, form: FormId) -> Option<Lines> {
        let form = Form::new(Forms::of(Isa::X86).row(form))?;
        let copies = (0..PERIOD).map(|copy| form.copy(self, copy));
        Some(copies.collect::<Option<Vec<_>>>()?.concat())
    }
}

impl Form {
    pub fn new(row: Row) -> Option<Form> {
        static IS_UNTIMED: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(UNTIMED).expect("a valid pattern"));
        let (mnemonic, classes, tags) = row.parts();
        let access = row
            .details
            .strip_prefix("access=")
            .and_then(|it| it.split(' ').next());
        (!IS_UNTIMED.is_match(row.key)).then(|| Form {
            mnemonic,
            classes: classes.split_terminator(',').collect(),
            tags,
            access: access.unwrap_or_default().chars().collect(),
        })
    }

    fn copy(&self, probe: Probe, copy: usize) -> Option<Vec<String>> {
        let file = |place: usize| file_of(self.classes.get(place)?);
        let is_gather = self.classes.iter().any(|class| class.starts_with("vm"));
        let has_memory = self.classes.iter().any(|class| is_memory_class(class));
        let writes_register = matches!(self.access.first(), Some('w' | 'x')) && file(0).is_some();
        let independent = || self.text(copy, |_| None, None);
        match probe {
            // A gather uses up its mask.
            Probe::Throughput if is_gather => Some(vec![self.new_mask(), independent()?]),
            _ if is_gather => None,
            Probe::Throughput => Some(vec![independent()?]),
            Probe::Beside(rival) => {
                let is_vector = self
                    .classes
                    .iter()
                    .any(|it| matches!(file_of(it), Some(File::Vector | File::Mask)));
                let is_plain = !has_memory && self.tags.is_empty() && !self.classes.contains(&"mm");
                let width = if self.classes.contains(&"zmm") {
                    'z'
                } else {
                    'x'
                };
                let rival = match VECTOR_RIVALS.contains(&rival) {
                    true => {
                        is_vector.then(|| format!("{rival} {width}mm15, {width}mm13, {width}mm14"))
                    }
                    false => (!is_vector).then(|| format!("{rival} rsi, rdi, 5")),
                };
                let rival = rival.filter(|_| is_plain && !self.classes.is_empty())?;
                Some(vec![independent()?, rival.clone(), rival])
            }
            // A chain of roots comes to exactly 1, which some cores are quicker with.
            _ if !writes_register || self.mnemonic.trim_start_matches('v').starts_with("sqrt") => {
                None
            }
            Probe::Latency(0) => Some(vec![self.text(0, |_| None, None)?]),
            Probe::Latency(input) => {
                let input = usize::from(input);
                let (from, to) = (file(0)?, file(input).filter(|_| self.access[input] == 'r')?);
                if from == to {
                    let previous = |place| (place == input).then_some(copy + PERIOD - 1);
                    return Some(vec![self.text(copy, previous, None)?]);
                }
                let text = self.text(copy, |place| (place == input).then_some(0), None)?;
                Some(vec![text, self.bridge(from, to, copy)?])
            }
            Probe::Address
                if has_memory && self.tags.is_empty() && !self.classes.contains(&"m") =>
            {
                let back = match file(0)? {
                    File::General => format!("mov rsi, {}", register("r64", copy)?),
                    other => self.bridge(other, File::General, copy)?,
                };
                let index = if file(0)? == File::General {
                    "rsi"
                } else {
                    "r8"
                };
                Some(vec![
                    self.text(copy, |_| None, Some(index))?,
                    back,
                    format!("and {index}, 0"),
                ])
            }
            Probe::Address => None,
        }
    }

    /// Carries the destination of a copy into the first register of another file.
    fn bridge(&self, from: File, to: File, copy: usize) -> Option<String> {
        let is_legacy = !self.mnemonic.starts_with(['v', 'k']);
        let movq = if is_legacy { "movq" } else { "vmovq" };
        let (mnemonic, target, source) = match (from, to) {
            (File::Vector, File::General) => (movq, "r64", "xmm"),
            (File::General, File::Vector) => (movq, "xmm", "r64"),
            (File::Mask, File::General) => ("kmovw", "r32", "k"),
            (File::General, File::Mask) => ("kmovw", "k", "r32"),
            (File::Mask, File::Vector) => ("vpmovm2d", "xmm", "k"),
            (File::Vector, File::Mask) => ("vpmovd2m", "k", "xmm"),
            _ => return None,
        };
        Some(format!(
            "{mnemonic} {}, {}",
            register(target, 0)?,
            register(source, copy)?
        ))
    }

    fn new_mask(&self) -> String {
        match self.tags.contains("masked") {
            true => "kxnorw k7, k0, k0".into(),
            false => "vpcmpeqd ymm14, ymm13, ymm13".into(),
        }
    }

    /// The destination is the copy's own, and the sources are never written, but for those that
    /// `chained` gives a destination's number.
    fn text(
        &self,
        copy: usize,
        chained: impl Fn(usize) -> Option<usize>,
        index: Option<&str>,
    ) -> Option<String> {
        let operand = |(place, &class): (usize, &&str)| {
            let text = match class {
                "imm" => "5".into(),
                "1" | "cl" => class.into(),
                "m" => "[r14+8]".into(),
                "vmx" | "vmy" | "vmz" => format!("[r14+{}mm15*4]", &class[2..]),
                _ if is_memory_class(class) => memory(class, copy, index)?,
                _ => match chained(place).or((place == 0).then_some(copy)) {
                    Some(number) => register(class, number)?,
                    None => source(class, place)?,
                },
            };
            let mask = match self.tags {
                "masked" if place == 0 => "{k7}",
                "masked zeroing" if place == 0 => "{k7}{z}",
                _ => "",
            };
            Some(text + mask)
        };
        let operands: Option<Vec<String>> = self.classes.iter().enumerate().map(operand).collect();
        let prefix = match self.tags {
            "evex" => "{evex} ",
            "vex" => "{vex} ",
            _ => "",
        };
        Some(format!(
            "{prefix}{} {}",
            self.mnemonic,
            operands?.join(", ")
        ))
    }
}

fn file_of(class: &str) -> Option<File> {
    match class {
        "xmm" | "ymm" | "zmm" => Some(File::Vector),
        "k" => Some(File::Mask),
        "mm" => Some(File::Mmx),
        _ => GENERAL[0].contains(&class).then_some(File::General),
    }
}

/// A destination: one of twelve vector registers, or of six others.
fn register(class: &str, number: usize) -> Option<String> {
    match file_of(class)? {
        File::Vector => named(class, number % 12),
        _ => named(class, number % 6),
    }
}

fn source(class: &str, place: usize) -> Option<String> {
    match file_of(class)? {
        File::Vector => named(class, 12 + place % 3),
        _ => named(class, 6 + place % 2),
    }
}

fn named(class: &str, number: usize) -> Option<String> {
    Some(match GENERAL[0].iter().position(|it| *it == class) {
        Some(size) => GENERAL.get(number + 1)?[size].into(),
        None => format!("{class}{number}"),
    })
}

/// The copies walk through memory, so that none waits for another's store.
fn memory(class: &str, copy: usize, index: Option<&str>) -> Option<String> {
    let (bits, count) = class[1..].split_once("bcst").unwrap_or((&class[1..], ""));
    let bytes = bits.parse::<usize>().ok()? / 8;
    let sizes = [
        "byte", "word", "dword", "qword", "xmmword", "ymmword", "zmmword",
    ];
    let size = sizes
        .get(bytes.checked_ilog2()? as usize)
        .filter(|_| bytes.is_power_of_two())?;
    let index = index.map_or(String::new(), |it| format!("+{it}"));
    let broadcast = if count.is_empty() {
        String::new()
    } else {
        format!("{{1to{count}}}")
    };
    let offset = if index.is_empty() {
        copy * bytes.max(8)
    } else {
        0
    };
    Some(format!("{size} ptr [r14{index}+{offset}]{broadcast}"))
}
