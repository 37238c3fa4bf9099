//! What an instruction reads and writes, from its form's details and its operands.

use smallvec::smallvec;

use super::operand::{Address, Operand};
use super::register::{FLAGS, Named, STACK_POINTER};
use super::statement::Statement;
use super::sums;
use crate::asm::Isa;
use crate::asm::forms::Forms;
use crate::asm::instruction::{Access, FormId, Instruction, Kind, Memory, Role, Sum, Traits};
use crate::asm::text::{split_while, split_word};

/// The details column of a form, as `cargo xtask models` writes it.
#[derive(Default)]
struct Details {
    access: &'static str,
    flow: &'static str,
    implicit: &'static str,
    memory: &'static str,
    reads: &'static str,
    rotation: &'static str,
    stack: &'static str,
    writes: &'static str,
}

impl Details {
    fn parse(mut text: &'static str) -> Details {
        let mut details = Details::default();
        while !text.is_empty() {
            let (field, rest) = split_word(text);
            let (name, value) = split_while(field, |byte| byte != b'=');
            let value = value.get(1..).unwrap_or_default();
            match name {
                "access" => details.access = value,
                "flow" => details.flow = value,
                "implicit" => details.implicit = value,
                "memory" => details.memory = value,
                "reads" => details.reads = value,
                "rotation" => details.rotation = value,
                "stack" => details.stack = value,
                "writes" => details.writes = value,
                _ => {}
            }
            text = rest;
        }
        details
    }
}

pub(super) fn instruction(
    form: FormId,
    operands: &[Operand],
    statement: &Statement,
) -> Instruction {
    let row = Forms::of(Isa::X86).row(form);
    let (mnemonic, classes, _) = row.parts();
    let details = Details::parse(row.details);
    let mut instruction = Instruction {
        form,
        rotation: details.rotation.parse().unwrap_or(0),
        traits: traits(mnemonic, operands, details.access, statement),
        kind: match details.flow {
            "jump" => Kind::Jump,
            "branch" => Kind::ConditionalBranch,
            "call" => Kind::Call,
            _ => Kind::Plain,
        },
        ..Instruction::default()
    };
    instruction.length = super::length::estimate(row, operands, instruction.traits);
    let written = operands
        .iter()
        .zip(details.access.chars())
        .zip(classes.split(','));
    for (number, ((operand, access), class)) in (0..).zip(written) {
        match operand {
            Operand::Register(register) => {
                add_register(&mut instruction, *register, access, Role::Operand(number))
            }
            // `lea` only adds: its base and index count as operands 1 and 2.
            Operand::Memory(address) if access == 'a' => {
                let parts = [address.base, address.index.map(|(index, _)| index)];
                for (number, part) in (number..).zip(parts) {
                    if let Some(register) = part.filter(|register| register.class != "ip") {
                        add_register(&mut instruction, register, 'r', Role::Operand(number));
                    }
                }
            }
            Operand::Memory(address) | Operand::Bare(address) if "rwx".contains(access) => {
                add_memory(&mut instruction, address, access, class)
            }
            _ => {}
        }
    }
    let implicit = details
        .implicit
        .split_terminator(',')
        .filter_map(|entry| entry.split_once(':'));
    for (number, (name, access)) in (operands.len() as u8..).zip(implicit) {
        if let (Some(register), Some(access)) = (Named::find(name), access.chars().next()) {
            add_register(&mut instruction, register, access, Role::Operand(number));
        }
    }
    if let Some(mask) = statement.mask {
        add_register(&mut instruction, mask, 'r', Role::Mask);
    }
    for (letter, name, register) in FLAGS {
        let flag = Access {
            register,
            name,
            role: Role::Flags,
        };
        instruction
            .reads
            .extend(details.reads.bytes().any(|it| it == letter).then_some(flag));
        instruction.writes.extend(
            details
                .writes
                .bytes()
                .any(|it| it == letter)
                .then_some(flag),
        );
    }
    match (details.stack.parse(), details.memory) {
        (Ok(change), _) => add_stack(&mut instruction, change),
        (_, "") => {}
        (_, access) => instruction.memory.push(Memory {
            address: None,
            bytes: 0,
            loads: access.contains('r'),
            stores: access.contains('w'),
        }),
    }
    let memory_bytes = instruction.memory.first().map_or(0, |memory| memory.bytes);
    instruction
        .sums
        .extend(sums::result(mnemonic, operands, memory_bytes));
    instruction
}

/// `access` is `r`, `w`, `x` for both, or `-` for neither.
fn add_register(instruction: &mut Instruction, named: Named, access: char, role: Role) {
    let used = Access {
        register: named.register,
        name: named.name,
        role,
    };
    let writes = matches!(access, 'w' | 'x');
    instruction
        .reads
        .extend((matches!(access, 'r' | 'x') || (writes && named.is_partial())).then_some(used));
    instruction.writes.extend(writes.then_some(used));
}

fn add_memory(instruction: &mut Instruction, address: &Address, access: char, class: &str) {
    for (register, _) in address.registers() {
        add_register(instruction, register, 'r', Role::Address);
    }
    let bits = class.trim_start_matches('m').split('b').next();
    instruction.memory.push(Memory {
        address: sums::address(address),
        bytes: bits.and_then(|bits| bits.parse::<u16>().ok()).unwrap_or(0) / 8,
        loads: access != 'w',
        stores: access != 'r',
    });
}

fn add_stack(instruction: &mut Instruction, change: i64) {
    let offset = |constant| Sum {
        terms: smallvec![(STACK_POINTER.register, 1)],
        constant,
        ..Sum::default()
    };
    add_register(instruction, STACK_POINTER, 'x', Role::Address);
    instruction.memory.push(Memory {
        address: Some(offset(change.min(0))),
        bytes: 8,
        loads: change > 0,
        stores: change < 0,
    });
    // The callee's return undoes a call's push.
    instruction.sums.push((
        STACK_POINTER.register,
        offset(if instruction.kind == Kind::Call {
            0
        } else {
            change
        }),
    ));
    if instruction.kind == Kind::Plain {
        instruction.kind = Kind::Stack;
    }
}

fn traits(mnemonic: &str, operands: &[Operand], access: &str, statement: &Statement) -> Traits {
    let registers = |letters: &'static str| {
        let accessed = operands
            .iter()
            .zip(access.chars())
            .filter(move |(_, access)| letters.contains(*access));
        accessed.filter_map(|(operand, _)| operand.register())
    };
    let first_source = registers("rx").next();
    let mut traits = Traits::empty();
    traits.set(
        Traits::SAME,
        registers("rx").count() > 1 && registers("rx").all(|source| Some(source) == first_source),
    );
    traits.set(
        Traits::INPLACE,
        registers("w")
            .any(|target| registers("r").any(|source| source.register == target.register)),
    );
    traits.set(Traits::HIGH, registers("rwx").any(Named::is_high_byte));
    let first = operands.first().and_then(Operand::register);
    traits.set(Traits::ACCUMULATOR, first.is_some_and(|it| it.name == "al"));
    traits.set(Traits::LOCKED, statement.locked);
    traits.set(
        Traits::REPEATED,
        statement.repeated && mnemonic != "tzcnt" && mnemonic != "pause",
    );
    for operand in operands {
        match operand {
            Operand::Immediate(Some(value)) => {
                traits.set(Traits::ZERO, *value == 0);
                traits.set(Traits::SMALL, (-1024..1024).contains(value));
            }
            Operand::Memory(address) => traits |= address_traits(address),
            _ => {}
        }
    }
    traits
}

fn address_traits(address: &Address) -> Traits {
    let is_relative = address.is_relative();
    // The encoding has no `rbp` or `r13` base without a displacement, and no index without a base or one.
    let needs_displacement = address
        .base
        .is_none_or(|base| matches!(base.register.0, 5 | 13));
    let mut traits = Traits::empty();
    traits.set(Traits::RELATIVE, is_relative);
    traits.set(Traits::NEGATIVE, address.displacement < 0);
    traits.set(Traits::BASED, address.base.is_some() && !is_relative);
    traits.set(Traits::INDEXED, address.index.is_some());
    traits.set(
        Traits::SCALED,
        address.index.is_some_and(|(_, scale)| scale > 1),
    );
    traits.set(
        Traits::DISPLACED,
        address.displacement != 0 || address.symbol != 0 || needs_displacement,
    );
    traits.set(
        Traits::SMALL,
        address.symbol == 0 && (-1024..1024).contains(&address.displacement),
    );
    traits
}
