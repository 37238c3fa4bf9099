//! One encoded instruction for each way of writing an encoding's operands.

use iced_x86::{Code, Encoder, EncodingKind, Instruction, OpCodeOperandKind, OpKind, Register};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Register,
    Memory,
    Broadcast,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Masking {
    None,
    Merge,
    Zero,
}

pub struct Sample {
    pub instruction: Instruction,
    pub source: Source,
    pub masking: Masking,
    pub bytes: Vec<u8>,
    /// The operands that people write, as (iced's index, class).
    pub operands: Vec<(u32, String)>,
    fixed_registers: usize,
}

/// No instruction uses these implicitly, so each register of a sample has one role.
pub const BASE: Register = Register::R14;
const VECTOR_INDEX: u32 = 9;

/// Whether it is an instruction that some x86-64 core runs in 64-bit mode.
pub fn is_x86_64(code: Code) -> bool {
    let encoding = code.op_code();
    encoding.is_instruction()
        && encoding.mode64()
        && encoding.intel_decoder64() | encoding.amd_decoder64()
        && !encoding.is_reserved_nop()
        && encoding.decoder_option() == 0
        && code.encoding() != EncodingKind::MVEX
}

impl Sample {
    /// `None` if the encoding has no such variant.
    pub fn new(code: Code, source: Source, masking: Masking) -> Option<Sample> {
        let encoding = code.op_code();
        let allowed = match masking {
            Masking::None => !encoding.require_op_mask_register(),
            Masking::Merge => encoding.can_use_op_mask_register(),
            Masking::Zero => encoding.can_use_zeroing_masking(),
        };
        if !allowed || (source == Source::Broadcast && !encoding.can_broadcast()) {
            return None;
        }
        let mut instruction = Instruction::default();
        instruction.set_code(code);
        instruction.set_code_size(iced_x86::CodeSize::Code64);
        instruction.set_is_broadcast(source == Source::Broadcast);
        if masking != Masking::None {
            instruction.set_op_mask(Register::K1);
            instruction.set_zeroing_masking(masking == Masking::Zero);
        }
        let mut sample = Sample {
            instruction,
            source,
            masking,
            bytes: Vec::new(),
            operands: Vec::new(),
            fixed_registers: 0,
        };
        for (index, &kind) in (0..).zip(encoding.op_kinds()) {
            let class = sample.set_operand(index, kind)?;
            let is_written = !class.is_empty() && !code.is_string_instruction();
            sample.operands.extend(is_written.then_some((index, class)));
        }
        let stores_zeros =
            masking == Masking::Zero && sample.instruction.op0_kind() == OpKind::Memory;
        if sample.has_memory_operand() == (source == Source::Register) || stores_zeros {
            return None;
        }
        let mut encoder = Encoder::new(64);
        encoder.encode(&sample.instruction, 0).ok()?;
        sample.bytes = encoder.take_buffer();
        Some(sample)
    }

    pub fn has_memory_operand(&self) -> bool {
        self.operands
            .iter()
            .any(|&(index, _)| self.instruction.op_kind(index) == OpKind::Memory)
    }

    pub fn key(&self) -> String {
        let far = self.instruction.is_jmp_far_indirect() || self.instruction.is_call_far_indirect();
        let mnemonic = format!(
            "{}{:?}",
            if far { "l" } else { "" },
            self.instruction.mnemonic()
        );
        let classes: Vec<&str> = self
            .operands
            .iter()
            .map(|(_, class)| class.as_str())
            .collect();
        let tags = match self.masking {
            Masking::None => "",
            Masking::Merge => " masked",
            Masking::Zero => " masked zeroing",
        };
        format!("{} {}{tags}", mnemonic.to_lowercase(), classes.join(","))
            .trim_end()
            .to_owned()
    }

    pub fn rank(&self) -> (usize, usize) {
        (self.fixed_registers, self.bytes.len())
    }

    /// Gives the operand's class, which is empty for one that is not written.
    fn set_operand(&mut self, index: u32, kind: OpCodeOperandKind) -> Option<String> {
        use OpCodeOperandKind as Kind;
        let name = format!("{kind:?}");
        let class = name.split('_').next()?;
        let (kind, class) = match kind {
            Kind::seg_rSI => (OpKind::MemorySegRSI, ""),
            Kind::es_rDI => (OpKind::MemoryESRDI, ""),
            Kind::seg_rDI => (OpKind::MemorySegRDI, ""),
            Kind::seg_rBX_al => {
                self.instruction.set_memory_base(Register::RBX);
                self.instruction.set_memory_index(Register::AL);
                (OpKind::Memory, "")
            }
            Kind::br64_1 | Kind::br64_4 | Kind::xbegin_4 => (OpKind::NearBranch64, "rel"),
            Kind::mem_offs => return None,
            _ if class.starts_with("imm") => return self.set_immediate(index, kind),
            _ if class.ends_with("mem")
                || (name.contains("_or_mem") && self.source != Source::Register) =>
            {
                return self.set_memory(index, &name);
            }
            _ => return self.set_register(index, class),
        };
        self.instruction.set_op_kind(index, kind);
        Some(class.into())
    }

    fn set_immediate(&mut self, index: u32, kind: OpCodeOperandKind) -> Option<String> {
        use OpCodeOperandKind as Kind;
        let previous = index.checked_sub(1).map(|it| self.instruction.op_kind(it));
        let second = matches!(previous, Some(OpKind::Immediate8 | OpKind::Immediate16));
        let stored = match kind {
            Kind::imm8 if second => OpKind::Immediate8_2nd,
            Kind::imm8sex16 => OpKind::Immediate8to16,
            Kind::imm8sex32 => OpKind::Immediate8to32,
            Kind::imm8sex64 => OpKind::Immediate8to64,
            Kind::imm16 => OpKind::Immediate16,
            Kind::imm32 => OpKind::Immediate32,
            Kind::imm32sex64 => OpKind::Immediate32to64,
            Kind::imm64 => OpKind::Immediate64,
            _ => OpKind::Immediate8,
        };
        self.instruction.set_op_kind(index, stored);
        let is_one = kind == Kind::imm8_const_1;
        self.instruction
            .try_set_immediate_u32(index, if is_one { 1 } else { 5 })
            .ok()?;
        Some(if is_one { "1" } else { "imm" }.into())
    }

    fn set_memory(&mut self, index: u32, kind: &str) -> Option<String> {
        self.instruction.set_op_kind(index, OpKind::Memory);
        self.instruction.set_memory_base(BASE);
        if let Some(width) = kind.strip_prefix("mem_vsib").map(|rest| &rest[2..]) {
            let first = match width {
                "x" => Register::XMM0,
                "y" => Register::YMM0,
                _ => Register::ZMM0,
            };
            self.instruction.set_memory_index(first + VECTOR_INDEX);
            return Some(format!("vm{width}"));
        }
        Some(
            match (self.instruction.memory_size().size() * 8, self.source) {
                (0, _) => "m".into(),
                (bits, Source::Broadcast) => format!("m{bits}bcst{}", self.broadcast_count()),
                (bits, _) => format!("m{bits}"),
            },
        )
    }

    fn broadcast_count(&self) -> usize {
        let encoding = self.instruction.op_code();
        encoding.memory_size().size() / encoding.broadcast_memory_size().size()
    }

    fn set_register(&mut self, index: u32, class: &str) -> Option<String> {
        let numbered = |first: Register, class| (first + index, class);
        let (register, written) = match class {
            "r8" => numbered(Register::R8L, "r8"),
            "r16" => numbered(Register::R8W, "r16"),
            "r32" => numbered(Register::R8D, "r32"),
            "r64" => numbered(Register::R8, "r64"),
            "mm" => numbered(Register::MM1, "mm"),
            "xmm" | "xmmp3" => numbered(Register::XMM3, "xmm"),
            "ymm" => numbered(Register::YMM3, "ymm"),
            "zmm" | "zmmp3" => numbered(Register::ZMM3, "zmm"),
            "k" | "kp1" => numbered(Register::K2, "k"),
            "tmm" => numbered(Register::TMM1, "tmm"),
            "seg" | "fs" | "gs" => (
                if class == "gs" {
                    Register::GS
                } else {
                    Register::FS
                },
                "seg",
            ),
            "cr" => (Register::CR3, "cr"),
            "dr" => (Register::DR3, "dr"),
            "st0" => (Register::ST0, "st"),
            "sti" => (Register::ST3, "st"),
            "cl" => (Register::CL, "cl"),
            "al" => (Register::AL, "r8"),
            "ax" => (Register::AX, "r16"),
            "dx" => (Register::DX, "r16"),
            "eax" => (Register::EAX, "r32"),
            "rax" => (Register::RAX, "r64"),
            _ => return None,
        };
        self.fixed_registers += usize::from(register.full_register() == Register::RAX);
        self.instruction.set_op_kind(index, OpKind::Register);
        self.instruction.set_op_register(index, register);
        Some(written.into())
    }
}
