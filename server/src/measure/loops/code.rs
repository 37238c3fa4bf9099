//! Wraps a loop in a function that sets up its state, runs it, and puts the caller's state back.
//!
//! The function's argument points to the values of the general registers and of the stack slots.

use std::collections::BTreeSet;

use iced_x86::{
    BlockEncoder, BlockEncoderOptions, Code, FlowControl, IcedError, Instruction, InstructionBlock,
    MemoryOperand, Register,
};

use super::body::{Decoded, Refusal};
use super::linear::Unknown;
use super::regions;
use super::state::State;
use super::trace::symbol_of;
use crate::asm::x86::encode::tracked;
use crate::measure::timer::protocol::{CODE_ADDRESS, Program, Segment};

/// The harness's own words, in order: the vectors' first value, then these, then the arguments.
const CONTROL: u64 = 0x6700_0800;
const SAVED_STACK: u64 = CONTROL + 64;
const SAVED_RCX: u64 = CONTROL + 72;
const BUDGET: u64 = CONTROL + 80;
const FLOAT_MODE: u64 = CONTROL + 88;
const ARGUMENTS: u64 = CONTROL + 128;
/// Denormal numbers count as zero, so that no microcode runs for them.
const FLUSH_TO_ZERO: u64 = 0x9fc0;
const KEPT: [Register; 6] = [
    Register::RBX,
    Register::RBP,
    Register::R12,
    Register::R13,
    Register::R14,
    Register::R15,
];

/// Labels are made-up addresses of instructions, which the block encoder resolves.
const TOP: u64 = 1 << 40;
const AFTER_STATEMENT: u64 = 2 << 40;
const STRAY: u64 = 3 << 40;
const TURN: u64 = 4 << 40;
const EXIT: u64 = 5 << 40;

/// How a loop is to run.
pub(super) struct Plan<'a> {
    pub body: &'a [Decoded],
    pub is_closed: bool,
    pub state: State,
    /// The register of an added counter.
    pub counter: Option<Register>,
    /// The branches whose conditions are inverted, so that the made-up data follows the path.
    pub inverted: BTreeSet<usize>,
}

pub(super) struct Built {
    pub program: Program,
    /// The address of each statement of the body, and of what follows the last.
    pub addresses: Vec<u64>,
}

/// What a rehearsal returns.
pub(super) struct Rehearsal {
    /// The conditional branch that left the path, if one did.
    pub left_at: Option<usize>,
    /// The times that it went back to the top.
    pub turns: i64,
}

impl Rehearsal {
    /// A rehearsal is stopped after this many iterations.
    const BUDGET: i64 = 1 << 13;

    pub fn from_result(word: u64) -> Rehearsal {
        Rehearsal {
            left_at: (word as u32 as usize).checked_sub(1),
            turns: Rehearsal::BUDGET - (word >> 32) as i64,
        }
    }
}

/// A general register that the loop leaves alone.
pub(super) fn free_register(body: &[Decoded]) -> Result<Register, Refusal> {
    let accesses = || {
        body.iter()
            .flat_map(|it| it.effects.reads.iter().chain(&it.effects.writes))
    };
    let is_free =
        |register: &Register| accesses().all(|it| Some(it.register) != tracked(*register));
    let mut candidates = general_registers().rev().filter(|&it| it != Register::RSP);
    candidates.find(is_free).ok_or(Refusal::NoFreeRegister)
}

fn general_registers() -> impl DoubleEndedIterator<Item = Register> {
    (0..16u32).map(|number| Register::RAX + number)
}

impl Plan<'_> {
    /// A rehearsal counts its iterations, and cannot go on for ever.
    pub fn build(&self, trip_counts: &[i64], is_rehearsal: bool) -> Result<Built, Refusal> {
        let failed = |error: IcedError| Refusal::Timer(format!("cannot encode the loop: {error}"));
        let mut code = Listing::default();
        let places = self.the_loop(&mut code, is_rehearsal).map_err(failed)?;
        self.epilogue(&mut code).map_err(failed)?;
        let entry = code.instructions.len();
        self.prologue(&mut code).map_err(failed)?;
        let block = InstructionBlock::new(&code.instructions, CODE_ADDRESS);
        let encoded = BlockEncoder::encode(
            64,
            block,
            BlockEncoderOptions::RETURN_NEW_INSTRUCTION_OFFSETS,
        );
        let encoded = encoded.map_err(failed)?;
        let address =
            |index: usize| CODE_ADDRESS + u64::from(encoded.new_instruction_offsets[index]);

        let mut control = vec![regions::floats(self.body); 8];
        control.extend([0, 0, 0, FLUSH_TO_ZERO, 0, 0, 0, 0]);
        let mut arguments = Vec::new();
        for &trips in trip_counts {
            arguments.push(CONTROL + 8 * control.len() as u64);
            control.extend(self.values(trips));
        }
        debug_assert_eq!(arguments.first(), Some(&ARGUMENTS));
        let mut data = self.state.segments.clone();
        data.push(Segment {
            address: CONTROL,
            length: 8 * control.len() as u64,
            pattern: control,
        });
        Ok(Built {
            addresses: places.into_iter().map(address).collect(),
            program: Program {
                entry: address(entry),
                code: encoded.code_buffer,
                data,
                arguments,
            },
        })
    }

    fn values(&self, trips: i64) -> impl Iterator<Item = u64> {
        let of = move |unknown: Unknown| self.state.value(&unknown.into(), trips) as u64;
        let registers = general_registers().map(move |register| match tracked(register) {
            Some(number) if Some(register) != self.counter => of(Unknown::Register(number)),
            _ => trips as u64,
        });
        registers.chain(
            self.state
                .slots
                .iter()
                .map(move |(slot, _)| of(slot.clone())),
        )
    }

    /// Gives the place in the listing of each statement, and of what follows the last.
    fn the_loop(&self, code: &mut Listing, is_rehearsal: bool) -> Result<Vec<usize>, IcedError> {
        let back = if is_rehearsal { TURN } else { TOP };
        let (mut places, mut strays) = (Vec::new(), Vec::new());
        code.label(TOP);
        for (place, statement) in self.body.iter().enumerate() {
            places.push(code.instructions.len());
            let mut instruction = statement.encoding;
            if let Some(symbol) = symbol_of(statement, place) {
                let own = if statement.symbol == 0 {
                    0
                } else {
                    instruction.memory_displacement64()
                };
                let value = self.state.value(&symbol.into(), 0) as u64;
                instruction.set_memory_displacement64(own.wrapping_add(value));
            }
            if self.inverted.contains(&place) {
                instruction.negate_condition_code();
            }
            let is_last = self.is_closed && place + 1 == self.body.len();
            let closes = is_last && self.counter.is_none();
            let (next, stray) = (AFTER_STATEMENT + place as u64, STRAY + place as u64);
            let to = |target| {
                let mut branch = instruction;
                branch.set_near_branch64(target);
                branch
            };
            match instruction.flow_control() {
                FlowControl::UnconditionalBranch if is_last && !closes => {}
                FlowControl::UnconditionalBranch => code.push(to(if closes { back } else { next })),
                FlowControl::ConditionalBranch if closes || (statement.is_taken && !is_last) => {
                    code.push(to(if closes { back } else { next }));
                    code.jump(Code::Jmp_rel32_64, stray)?;
                }
                FlowControl::ConditionalBranch => code.push(to(stray)),
                _ => code.push(instruction),
            }
            strays.extend(statement.is_conditional_branch().then_some(place));
            code.label(next);
        }
        places.push(code.instructions.len());
        if let Some(counter) = self.counter {
            code.push(Instruction::with1(Code::Dec_rm64, counter)?);
            code.jump(Code::Jne_rel32_64, back)?;
        }
        code.leave(0)?;
        for place in strays {
            code.label(STRAY + place as u64);
            code.leave(place as u32 + 1)?;
        }
        // Counting a rehearsal's iterations must leave the flags as they are.
        code.label(TURN);
        code.push(Instruction::with2(
            Code::Mov_rm64_r64,
            absolute(SAVED_RCX),
            Register::RCX,
        )?);
        code.push(Instruction::with2(
            Code::Mov_r64_rm64,
            Register::RCX,
            absolute(BUDGET),
        )?);
        code.push(Instruction::with2(
            Code::Lea_r64_m,
            Register::RCX,
            MemoryOperand::with_base_displ(Register::RCX, -1),
        )?);
        code.push(Instruction::with2(
            Code::Mov_rm64_r64,
            absolute(BUDGET),
            Register::RCX,
        )?);
        code.jump(Code::Jrcxz_rel8_64, TURN + 1)?;
        code.push(Instruction::with2(
            Code::Mov_r64_rm64,
            Register::RCX,
            absolute(SAVED_RCX),
        )?);
        code.jump(Code::Jmp_rel32_64, TOP)?;
        code.label(TURN + 1);
        code.leave(0)?;
        Ok(places)
    }

    fn epilogue(&self, code: &mut Listing) -> Result<(), IcedError> {
        code.label(EXIT);
        code.push(Instruction::with2(
            Code::Mov_r64_rm64,
            Register::RSP,
            absolute(SAVED_STACK),
        )?);
        code.push(Instruction::with2(
            Code::Mov_r64_rm64,
            Register::RDX,
            absolute(BUDGET),
        )?);
        code.push(Instruction::with2(Code::Shl_rm64_imm8, Register::RDX, 32)?);
        code.push(Instruction::with2(
            Code::Or_r64_rm64,
            Register::RAX,
            Register::RDX,
        )?);
        let named = self.named_registers();
        let tidying = [
            (
                Code::VEX_Vzeroupper,
                named.iter().any(|it| it.is_ymm() || it.is_zmm()),
            ),
            (Code::Emms, named.iter().any(|it| it.is_mm())),
            (Code::Cld, self.body.iter().any(|it| it.mnemonic() == "std")),
        ];
        for (instruction, _) in tidying.into_iter().filter(|(_, is_needed)| *is_needed) {
            code.push(Instruction::with(instruction));
        }
        for register in KEPT.into_iter().rev() {
            code.push(Instruction::with1(Code::Pop_r64, register)?);
        }
        code.push(Instruction::with(Code::Retnq));
        Ok(())
    }

    /// Every value comes from memory, as some cores treat a register that a constant set differently.
    fn prologue(&self, code: &mut Listing) -> Result<(), IcedError> {
        let argument =
            |index: usize| MemoryOperand::with_base_displ(Register::RDI, 8 * index as i64);
        for register in KEPT {
            code.push(Instruction::with1(Code::Push_r64, register)?);
        }
        code.push(Instruction::with2(
            Code::Mov_rm64_r64,
            absolute(SAVED_STACK),
            Register::RSP,
        )?);
        code.push(Instruction::with2(
            Code::Mov_rm64_imm32,
            absolute(BUDGET),
            Rehearsal::BUDGET as i32,
        )?);
        code.push(Instruction::with1(Code::Ldmxcsr_m32, absolute(FLOAT_MODE))?);
        for (index, (slot, bytes)) in (16..).zip(&self.state.slots) {
            let Unknown::Memory(address) = slot else {
                continue;
            };
            let (store, data) = match bytes {
                1 => (Code::Mov_rm8_r8, Register::AL),
                2 => (Code::Mov_rm16_r16, Register::AX),
                4 => (Code::Mov_rm32_r32, Register::EAX),
                _ => (Code::Mov_rm64_r64, Register::RAX),
            };
            code.push(Instruction::with2(
                Code::Mov_r64_rm64,
                Register::RAX,
                argument(index),
            )?);
            let address = self.state.value(address, self.state.most_trips) as u32;
            code.push(Instruction::with2(store, absolute(address.into()), data)?);
        }
        let is_index = |it: Register| {
            self.body
                .iter()
                .any(|one| one.encoding.memory_index().full_register() == it.full_register())
        };
        for register in self.named_registers() {
            let load = match register {
                _ if register.is_k() => {
                    let ones = if is_x86_with_wide_masks() {
                        Code::VEX_Kxnorq_kr_kr_kr
                    } else {
                        Code::VEX_Kxnorw_kr_kr_kr
                    };
                    code.push(Instruction::with3(ones, register, register, register)?);
                    continue;
                }
                _ if register.is_mm() => Code::Movq_mm_mmm64,
                _ if register.is_zmm() => Code::EVEX_Vmovups_zmm_k1z_zmmm512,
                _ if register.is_ymm() && register.number() >= 16 => {
                    Code::EVEX_Vmovups_ymm_k1z_ymmm256
                }
                _ if register.is_ymm() => Code::VEX_Vmovups_ymm_ymmm256,
                _ if register.is_xmm() && register.number() >= 16 => {
                    Code::EVEX_Vmovups_xmm_k1z_xmmm128
                }
                _ if register.is_xmm() => Code::Movups_xmm_xmmm128,
                _ => continue,
            };
            // The rest of the control block's page holds zeros.
            let source = if is_index(register) {
                CONTROL - 64
            } else {
                CONTROL
            };
            code.push(Instruction::with2(load, register, absolute(source))?);
        }
        let (others, own): (Vec<_>, Vec<_>) =
            general_registers().partition(|&it| it != Register::RDI);
        for register in others.into_iter().chain(own) {
            code.push(Instruction::with2(
                Code::Mov_r64_rm64,
                register,
                argument(register.number()),
            )?);
        }
        code.push(Instruction::with(Code::Lfence));
        code.jump(Code::Jmp_rel32_64, TOP)
    }

    /// In iced's order, which has the narrow vectors before the wide ones.
    fn named_registers(&self) -> BTreeSet<Register> {
        let of_one = |statement: &Decoded| {
            let it = statement.encoding;
            (0..it.op_count())
                .map(move |index| it.op_register(index))
                .chain([it.memory_index(), it.op_mask()])
        };
        self.body.iter().flat_map(of_one).collect()
    }
}

fn is_x86_with_wide_masks() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx512bw");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

fn absolute(address: u64) -> MemoryOperand {
    MemoryOperand::with_displ(address, 8)
}

#[derive(Default)]
struct Listing {
    instructions: Vec<Instruction>,
    /// The labels of the next instruction.
    pending: Vec<u64>,
}

impl Listing {
    fn label(&mut self, label: u64) {
        self.pending.push(label);
    }

    fn push(&mut self, mut instruction: Instruction) {
        let label = self.pending.pop().unwrap_or(0);
        // An instruction has one address, so each further label gets an empty one of its own.
        for other in self.pending.drain(..) {
            let mut empty = Instruction::with(Code::Zero_bytes);
            empty.set_ip(other);
            self.instructions.push(empty);
        }
        instruction.set_ip(label);
        self.instructions.push(instruction);
    }

    fn jump(&mut self, code: Code, label: u64) -> Result<(), IcedError> {
        self.push(Instruction::with_branch(code, label)?);
        Ok(())
    }

    fn leave(&mut self, status: u32) -> Result<(), IcedError> {
        self.push(Instruction::with2(
            Code::Mov_r32_imm32,
            Register::EAX,
            status,
        )?);
        self.jump(Code::Jmp_rel32_64, EXIT)
    }
}
