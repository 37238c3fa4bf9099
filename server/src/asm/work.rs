//! What kind of work an instruction does, in the terms in which programmers think of a limit.

use std::sync::LazyLock;

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use super::forms::Forms;
use super::instruction::{FormId, Instruction, Kind};
use crate::config::Isa;

/// The order is that of the columns in a table of ports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Work {
    Fma,
    FloatMultiply,
    FloatAdd,
    Shuffle,
    Conversion,
    OtherVector,
    Division,
    SquareRoot,
    Multiply,
    Shift,
    OtherInteger,
    Branch,
    Load,
    Store,
}

/// The beginnings of mnemonics, without the `v` of AVX.
#[rustfmt::skip]
const X86: &[(Work, &str)] = &[
    (Work::Fma, "fmadd fmsub fnmadd fnmsub"),
    (Work::Division, "div idiv fdiv fidiv"),
    (Work::SquareRoot, "sqrt fsqrt"),
    (Work::FloatAdd, "addp adds subp subs fadd fsub"),
    (Work::FloatMultiply, "mulp muls fmul"),
    (Work::Multiply, "mul imul pmul pmadd pdp"),
    (Work::Conversion, "cvt"),
    (Work::Shuffle, "shuf pshuf perm unpck punpck pack palignr align insert extract pinsr pextr \
        broadcast pbroadcast movhl movlh movhp movlp movddup movshdup movsldup movss movsd pmovzx \
        pmovsx pslldq psrldq hadd hsub phadd phsub compress expand pcompress pexpand pblendw"),
    (Work::Shift, "shl shr sal sar rol ror psll psrl psra prol pror"),
];

#[rustfmt::skip]
const AARCH64: &[(Work, &str)] = &[
    (Work::Fma, "fmla fmls fmad fmsub fmsb fnmad fnmla fnmls fnmsub fnmsb fcmla"),
    (Work::Division, "fdiv udiv sdiv"),
    (Work::SquareRoot, "fsqrt"),
    (Work::FloatAdd, "fadd fsub"),
    (Work::FloatMultiply, "fmul fnmul"),
    (Work::Multiply, "mul madd msub mla mls smul umul smadd umadd smla umla smls umls sqdmul \
        sqrdmul sdot udot"),
    (Work::Conversion, "fcvt scvtf ucvtf"),
    (Work::Shuffle, "tbl tbx zip uzp trn ext ins dup"),
    (Work::Shift, "lsl lsr asr ror extr shl sshl ushl sshr ushr shrn rshrn sli sri srshr urshr"),
];

impl Work {
    /// The work of the instruction's operation. That is a load or a store only if it does nothing
    /// else.
    pub fn of(instruction: &Instruction, isa: Isa) -> Work {
        static MEANINGS: LazyLock<DashMap<(Isa, FormId), Meaning, FxBuildHasher>> =
            LazyLock::new(|| DashMap::with_hasher_and_shard_amount(FxBuildHasher, 16));
        let key = (isa, instruction.form);
        let known = MEANINGS.get(&key).map(|it| *it);
        let Meaning { moves, work } =
            known.unwrap_or_else(|| *MEANINGS.entry(key).or_insert(Meaning::of(key.1, isa)));
        match (instruction.kind, work) {
            (Kind::Jump | Kind::ConditionalBranch | Kind::Call, _) => Work::Branch,
            _ if moves && instruction.stores() => Work::Store,
            _ if moves && instruction.loads() => Work::Load,
            (_, Some(work)) => work,
            _ if uses_vector_registers(instruction, isa) => Work::OtherVector,
            _ => Work::OtherInteger,
        }
    }

    pub fn is_floating_point_arithmetic(self) -> bool {
        matches!(self, Work::Fma | Work::FloatAdd | Work::FloatMultiply)
    }

    pub fn is_memory(self) -> bool {
        matches!(self, Work::Load | Work::Store)
    }
}

/// What a form's mnemonic tells of its work. It is kept, as it takes a search of the tables above.
#[derive(Clone, Copy)]
struct Meaning {
    moves: bool,
    work: Option<Work>,
}

impl Meaning {
    fn of(form: FormId, isa: Isa) -> Meaning {
        let (mnemonic, _, _) = Forms::of(isa).row(form).parts();
        let (table, name, moves) = match isa {
            Isa::X86 => {
                let name = mnemonic.strip_prefix('v').unwrap_or(mnemonic);
                (
                    X86,
                    name,
                    "mov broadcast pbroadcast lddqu push pop prefetch gather pgather scatter pscatter",
                )
            }
            _ => (AARCH64, mnemonic, "ld st prf"),
        };
        let fitting = |starts: &str| {
            let fits = starts
                .split_ascii_whitespace()
                .filter(|it| name.starts_with(it));
            fits.map(str::len).max()
        };
        // The longest beginning wins, so that `mulps` is no `mul`, and `extr` no `ext`.
        let rows = table.iter().rev();
        let known = rows.filter_map(|&(work, starts)| Some((fitting(starts)?, work)));
        Meaning {
            moves: fitting(moves).is_some(),
            work: known
                .max_by_key(|&(length, _)| length)
                .map(|(_, work)| work),
        }
    }
}

/// Scalar floating point counts too, as it lives in the same registers.
pub(crate) fn uses_vector_registers(instruction: &Instruction, isa: Isa) -> bool {
    let mut accesses = instruction.reads.iter().chain(&instruction.writes);
    accesses.any(|access| is_vector_register(access.name, isa))
}

pub(crate) fn is_vector_register(name: &str, isa: Isa) -> bool {
    let family = name.trim_end_matches(|digit: char| digit.is_ascii_digit());
    match isa {
        Isa::X86 => matches!(family, "xmm" | "ymm" | "zmm" | "mm"),
        _ => matches!(family, "v" | "q" | "d" | "s" | "h" | "b" | "z"),
    }
}

/// How wide the operands of a floating-point operation are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Width {
    Scalar,
    Bits(u32),
    /// SVE's vectors are as wide as the core has them.
    Scalable,
}

impl Width {
    pub fn of(instruction: &Instruction, isa: Isa) -> Width {
        let (mnemonic, operands, _) = Forms::of(isa).row(instruction.form).parts();
        match operands.split(',').next().unwrap_or_default() {
            "xmm" if matches!(mnemonic.as_bytes(), [.., b's', b's' | b'd' | b'h']) => Width::Scalar,
            "v.2s" | "v.4h" => Width::Bits(64),
            "xmm" | "v.2d" | "v.4s" | "v.8h" => Width::Bits(128),
            "ymm" => Width::Bits(256),
            "zmm" => Width::Bits(512),
            first if first.starts_with("z.") => Width::Scalable,
            _ => Width::Scalar,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::asm::{Syntax, parse};

    #[test]
    fn mnemonics_that_begin_alike_are_told_apart() {
        for (text, syntax, work) in [
            (
                "vmulps ymm0, ymm1, [rsi]",
                Syntax::Intel,
                Work::FloatMultiply,
            ),
            ("mulx rax, rbx, rcx", Syntax::Intel, Work::Multiply),
            ("movsd xmm0, xmm1", Syntax::Intel, Work::Shuffle),
            ("movsd xmm0, [rsi]", Syntax::Intel, Work::Load),
            ("pslldq xmm0, 4", Syntax::Intel, Work::Shuffle),
            ("pslld xmm0, 4", Syntax::Intel, Work::Shift),
            ("add [rsi], eax", Syntax::Intel, Work::OtherInteger),
            ("extr x0, x1, x2, #3", Syntax::Aarch64, Work::Shift),
            (
                "eor v0.16b, v1.16b, v2.16b",
                Syntax::Aarch64,
                Work::OtherVector,
            ),
            ("stp q0, q1, [x0]", Syntax::Aarch64, Work::Store),
        ] {
            let instruction = parse(text, syntax).expect("an instruction");
            assert_eq!(Work::of(&instruction, syntax.isa()), work, "{text}");
        }
    }
}
