//! From an instruction's text, in any syntax, to one that iced-x86 can encode. So a loop can be run
//! without an assembler, and without the rest of its file.

use std::sync::LazyLock;

use iced_x86::{Code, Encoder, EncodingKind, Instruction, OpKind, Register};
use rustc_hash::FxHashMap;

use super::matching;
use super::operand::{Address, Operand};
use super::register::Named;
use super::sample::{Masking, Sample, Source, is_x86_64};
use super::statement::Statement;
use crate::asm::forms::Forms;
use crate::asm::{Isa, Syntax, instruction};

/// They stand for an immediate that only the linker knows, and for the predicate of a comparison.
/// The first that fits is taken.
const UNKNOWN_IMMEDIATES: [i64; 2] = [0x1000_0000, 1];

pub(crate) struct Encodable {
    /// A branch has no target yet, and an address lacks its symbol's value.
    pub instruction: Instruction,
    /// What stands for the symbol of its address in a `Sum`, or 0.
    pub symbol: u64,
}

/// The encoding that assemblers choose: the shortest, but EVEX only where nothing else will do.
pub(crate) fn encodable(text: &str, syntax: Syntax) -> Option<Encodable> {
    let statement = Statement::parse(text, syntax).ok()?;
    let (form, operands) = matching::find(&statement, syntax).ok()?;
    let (mnemonic, classes, tags) = Forms::of(Isa::X86).row(form).parts();
    let address = operands.iter().find_map(|operand| match operand {
        Operand::Memory(address) | Operand::Bare(address) if classes != "rel" => Some(address),
        _ => None,
    });
    let source = match address {
        Some(_) if classes.contains("bcst") => Source::Broadcast,
        _ if classes.split(',').any(is_memory_class) => Source::Memory,
        _ => Source::Register,
    };
    let masking = match (statement.mask, statement.zeroing) {
        (None, _) => Masking::None,
        (Some(_), false) => Masking::Merge,
        (Some(_), true) => Masking::Zero,
    };
    let is_wanted_encoding = |code: &&Code| match tags {
        "evex" => code.encoding() == EncodingKind::EVEX,
        "vex" => code.encoding() == EncodingKind::VEX,
        // The VEX twins of these came later, and an assembler takes them only when it is asked to.
        _ => {
            code.encoding() != EncodingKind::VEX
                || (Forms::of(Isa::X86).find(&format!("{mnemonic} {classes} vex"))).is_none()
        }
    };
    let samples = (codes(mnemonic).iter().filter(is_wanted_encoding))
        .filter_map(|&code| Sample::new(code, source, masking))
        .filter(|it| {
            (it.operands.iter().map(|(_, class)| class)).eq(classes.split_terminator(','))
        });
    let filled = samples.filter_map(|sample| {
        let mut attempts = UNKNOWN_IMMEDIATES.iter();
        attempts.find_map(|&unknown| fill(&sample, &operands, &statement, unknown))
    });
    Some(Encodable {
        instruction: filled
            .min_by_key(|(it, length)| (it.encoding() == EncodingKind::EVEX, *length))?
            .0,
        symbol: address.map_or(0, |address| address.symbol),
    })
}

/// Whether an operand of a form's key is in memory.
pub(crate) fn is_memory_class(class: &str) -> bool {
    class.starts_with("vm") || (class.starts_with('m') && class != "mm")
}

/// The number that sums and accesses know a register by.
pub(crate) fn tracked(register: Register) -> Option<instruction::Register> {
    Some(Named::find(&name_of(register))?.register)
}

/// With the length of its encoding.
fn fill(
    sample: &Sample,
    operands: &[Operand],
    statement: &Statement,
    unknown: i64,
) -> Option<(Instruction, usize)> {
    let mut instruction = sample.instruction;
    for ((index, class), operand) in sample.operands.iter().zip(operands) {
        match (instruction.op_kind(*index), operand) {
            (OpKind::NearBranch64, _) => {}
            (OpKind::Register, Operand::Register(named)) if class == "r32" => {
                instruction.set_op_register(*index, register(*named)?.full_register32())
            }
            (OpKind::Register, Operand::Register(named)) => {
                instruction.set_op_register(*index, register(*named)?)
            }
            (OpKind::Memory, Operand::Memory(address) | Operand::Bare(address)) => {
                set_address(&mut instruction, address)?
            }
            (OpKind::Memory, _) => set_address(&mut instruction, &Address::default())?,
            (_, Operand::Immediate(value)) => {
                set_immediate(&mut instruction, *index, value.unwrap_or(unknown))?
            }
            _ => set_immediate(&mut instruction, *index, unknown)?,
        }
    }
    if let Some(mask) = statement.mask {
        instruction.set_op_mask(register(mask)?);
    }
    instruction.set_has_lock_prefix(statement.locked);
    instruction.set_has_rep_prefix(statement.repeated && instruction.is_string_instruction());
    let length = Encoder::new(64).encode(&instruction, 0).ok()?;
    Some((instruction, length))
}

fn set_address(instruction: &mut Instruction, address: &Address) -> Option<()> {
    let part = |named: Option<Named>| match named.filter(|it| it.class != "none") {
        Some(named) => register(named),
        None => Some(Register::None),
    };
    instruction.set_memory_base(part(address.base)?);
    instruction.set_memory_index(part(address.index.map(|(index, _)| index))?);
    instruction.set_memory_index_scale(address.index.map_or(1, |(_, scale)| scale as u32));
    instruction.set_memory_displacement64(address.displacement as u64);
    // To iced, a size of 1 asks for the shortest displacement that holds the value.
    let is_absolute = address.base.is_none() || address.is_relative() || address.symbol != 0;
    let is_narrow = address.registers().any(|(it, _)| it.class == "r32");
    instruction.set_memory_displ_size(match is_absolute {
        true if is_narrow => 4,
        true => 8,
        false => (address.displacement != 0).into(),
    });
    Some(())
}

/// `None` if the value does not fit.
fn set_immediate(instruction: &mut Instruction, index: u32, value: i64) -> Option<()> {
    let fits = |bits: u32| (-(1 << (bits - 1))..1 << bits).contains(&value);
    let (holds, value) = match instruction.op_kind(index) {
        OpKind::Immediate8to16 => (fits(16) && value as i16 == i16::from(value as i8), value),
        OpKind::Immediate8to32 => (fits(32) && value as i32 == i32::from(value as i8), value),
        OpKind::Immediate8to64 => (i8::try_from(value).is_ok(), value),
        OpKind::Immediate32to64 => (i32::try_from(value).is_ok(), value),
        OpKind::Immediate16 => (fits(16), value),
        OpKind::Immediate32 => (fits(32), value),
        OpKind::Immediate64 => (true, value),
        _ => (fits(8), value),
    };
    holds.then(|| instruction.try_set_immediate_i64(index, value).ok())?
}

fn codes(mnemonic: &str) -> &'static [Code] {
    static CODES: LazyLock<FxHashMap<String, Vec<Code>>> = LazyLock::new(|| {
        let mut codes: FxHashMap<String, Vec<Code>> = FxHashMap::default();
        for code in Code::values().filter(|&code| is_x86_64(code)) {
            let name = format!("{:?}", code.mnemonic()).to_lowercase();
            codes.entry(name).or_default().push(code);
        }
        codes
    });
    CODES.get(mnemonic).map_or(&[], Vec::as_slice)
}

fn register(named: Named) -> Option<Register> {
    static REGISTERS: LazyLock<FxHashMap<String, Register>> =
        LazyLock::new(|| Register::values().map(|it| (name_of(it), it)).collect());
    // iced calls the low byte of `r8` `r8l`, where most texts have `r8b`.
    let name = match named.name.strip_suffix('b') {
        Some(stem) => &format!("{stem}l"),
        None => named.name,
    };
    REGISTERS.get(name).copied()
}

fn name_of(register: Register) -> String {
    format!("{register:?}").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bytes are those of GNU as.
    #[test]
    fn text_gets_the_encoding_that_an_assembler_gives_it() {
        let cases: [(&str, &[u8]); 9] = [
            ("addq $8, %rax", &[0x48, 0x83, 0xc0, 8]),
            ("addq $128, %rax", &[0x48, 0x05, 0x80, 0, 0, 0]),
            ("andl $0xffffff00, %ecx", &[0x81, 0xe1, 0, 0xff, 0xff, 0xff]),
            (
                "movzbl -1(%rdi,%r8,2), %r9d",
                &[0x46, 0x0f, 0xb6, 0x4c, 0x47, 0xff],
            ),
            ("movb %r8b, (%rbp)", &[0x44, 0x88, 0x45, 0]),
            ("shrq %rdx", &[0x48, 0xd1, 0xea]),
            ("vaddpd (%rsi), %ymm1, %ymm0", &[0xc5, 0xf5, 0x58, 0x06]),
            (
                "vpaddd 64(%rsi), %zmm1, %zmm0{%k1}{z}",
                &[0x62, 0xf1, 0x75, 0xc9, 0xfe, 0x46, 1],
            ),
            ("rep movsb", &[0xf3, 0xa4]),
        ];
        for (text, bytes) in cases {
            let mut encoder = Encoder::new(64);
            let found = encodable(text, Syntax::Att).expect(text);
            encoder.encode(&found.instruction, 0).unwrap();
            assert_eq!(encoder.take_buffer(), bytes, "{text}");
        }
    }
}
