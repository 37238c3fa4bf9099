//! What a form reads and writes, in the column that the server's `asm::x86::effects` parses.

use iced_x86::{
    FlowControl, InstructionInfo, InstructionInfoFactory, OpAccess, OpKind, Register, RflagsBits,
};

use super::extensions;
use crate::models::form::{Form, Role};
use kernel_lens::engine::sample::{BASE, Sample};

/// The flags that are renamed apart: carry, overflow, and the rest as one.
const FLAG_GROUPS: [(char, u32); 3] = [
    ('c', RflagsBits::CF),
    ('o', RflagsBits::OF),
    ('z', RflagsBits::ZF | RflagsBits::SF | RflagsBits::PF),
];

pub fn form(sample: &Sample, factory: &mut InstructionInfoFactory) -> Form {
    let instruction = &sample.instruction;
    let info = factory.info(instruction);
    let (extension, needs) = extensions::of(instruction.code());
    let memory = || {
        info.used_memory()
            .iter()
            .map(|memory| letter(memory.access()))
    };
    let mut form = Form {
        extension,
        needs,
        bytes: sample.bytes.clone(),
        loads: memory().any(|access| "rx".contains(access)) || sample.key().starts_with("prefetch"),
        stores: memory().any(|access| "wx".contains(access)),
        plain_load: Some(plain_load(sample).into()),
        ..Form::default()
    };
    if sample.instruction.op_count() > 0
        && sample.instruction.op0_kind() == OpKind::Memory
        && info.op0_access() == OpAccess::CondWrite
    {
        form.loads = false;
    }

    let implicit = implicit_registers(sample, info);
    let written = sample
        .operands
        .iter()
        .map(|&(index, _)| match instruction.op_kind(index) {
            OpKind::Register => instruction.op_register(index),
            _ => Register::None,
        });
    for (number, register) in
        (0..).zip(written.chain(implicit.iter().map(|&(register, _)| register)))
    {
        form.registers.extend(
            llvm_names(register)
                .into_iter()
                .map(|name| (name, Role::Operand(number))),
        );
    }

    let access =
        |&(index, _): &(u32, String)| match (instruction.op_kind(index), info.op_access(index)) {
            (OpKind::Memory, OpAccess::CondWrite) => 'w',
            (OpKind::Memory, OpAccess::NoMemAccess) if form.loads => 'r',
            (OpKind::Memory | OpKind::Register, access) => letter(access),
            _ => '-',
        };
    let implicit: Vec<String> = implicit
        .iter()
        .map(|(register, access)| format!("{register:?}:{access}").to_lowercase())
        .collect();
    let flags = |bits: u32| {
        FLAG_GROUPS
            .iter()
            .filter(|(_, group)| bits & group != 0)
            .map(|(name, _)| name)
            .collect::<String>()
    };
    // `bt` leaves the zero flag alone and the sign flag undefined, so ZF speaks for its group.
    let modified = instruction.rflags_modified()
        & !(instruction.rflags_undefined() & (RflagsBits::SF | RflagsBits::PF));
    let number = |value: i32| {
        if value == 0 {
            String::new()
        } else {
            value.to_string()
        }
    };
    let hidden_memory = !sample.has_memory_operand();
    let fields = [
        ("access", sample.operands.iter().map(access).collect()),
        ("implicit", implicit.join(",")),
        ("reads", flags(instruction.rflags_read())),
        ("writes", flags(modified)),
        (
            "memory",
            [(form.loads, "r"), (form.stores, "w")]
                .iter()
                .filter(|(does, _)| *does && hidden_memory)
                .map(|(_, letter)| *letter)
                .collect(),
        ),
        ("stack", number(instruction.stack_pointer_increment())),
        (
            "rotation",
            number(instruction.fpu_stack_increment_info().increment()),
        ),
        ("flow", flow(instruction.flow_control()).into()),
    ];
    let fields = fields.iter().filter(|(_, value)| !value.is_empty());
    form.details = fields
        .map(|(name, value)| format!("{name}={value}"))
        .collect::<Vec<_>>()
        .join(" ");
    form
}

/// A register that is written only sometimes keeps its old value otherwise, and so is read too.
fn letter(access: OpAccess) -> char {
    match access {
        OpAccess::Read | OpAccess::CondRead => 'r',
        OpAccess::Write => 'w',
        OpAccess::CondWrite | OpAccess::ReadWrite | OpAccess::ReadCondWrite => 'x',
        OpAccess::NoMemAccess => 'a',
        OpAccess::None => '-',
    }
}

fn flow(flow: FlowControl) -> &'static str {
    match flow {
        FlowControl::UnconditionalBranch | FlowControl::IndirectBranch | FlowControl::Return => {
            "jump"
        }
        FlowControl::ConditionalBranch => "branch",
        FlowControl::Call | FlowControl::IndirectCall => "call",
        _ => "",
    }
}

fn implicit_registers(sample: &Sample, info: &InstructionInfo) -> Vec<(Register, char)> {
    let instruction = &sample.instruction;
    let operands = sample
        .operands
        .iter()
        .filter(|&&(index, _)| instruction.op_kind(index) == OpKind::Register);
    let mut named: Vec<Register> = operands
        .map(|&(index, _)| instruction.op_register(index).full_register())
        .collect();
    named.extend([BASE, Register::K1]);
    named.extend(
        instruction
            .memory_index()
            .is_vector_register()
            .then(|| instruction.memory_index().full_register()),
    );
    named.extend((instruction.stack_pointer_increment() != 0).then_some(Register::RSP));

    let mut implicit: Vec<(Register, char)> = Vec::new();
    for used in info.used_registers() {
        let (register, access) = (used.register(), letter(used.access()));
        let tracked = register.is_gpr() || register.is_vector_register() || register.is_st();
        // `vzeroupper` leaves the low halves, which carry the chains, as they are.
        if !tracked || named.contains(&register.full_register()) || sample.key() == "vzeroupper" {
            continue;
        }
        match implicit
            .iter_mut()
            .find(|(known, _)| known.full_register() == register.full_register())
        {
            Some((_, known)) if *known != access => *known = 'x',
            Some(_) => {}
            None => implicit.push((register, access)),
        }
    }
    // The register that a push makes the new top is the last one before the push.
    if instruction.fpu_stack_increment_info().increment() < 0 {
        implicit.retain(|&(register, _)| register != Register::ST7);
        implicit.push((Register::ST7, 'w'));
    }
    implicit.sort_by_key(|(register, _)| register.full_register());
    implicit
}

fn llvm_names(register: Register) -> Vec<String> {
    let name = format!("{:?}", register.full_register());
    match name.strip_prefix('R') {
        Some(number) if number.parse::<u8>().is_ok() => ["", "D", "W", "B"]
            .map(|size| format!("{name}{size}"))
            .into(),
        Some(word) => vec![
            format!("E{word}"),
            word.into(),
            word.replace('X', "L"),
            name,
        ],
        None => vec![format!("{register:?}")],
    }
}

fn plain_load(sample: &Sample) -> &'static str {
    let has = |class: &str| sample.operands.iter().any(|(_, written)| written == class);
    let narrow = sample.instruction.memory_size().size() <= 8 && !sample.instruction.is_broadcast();
    if has("zmm") || has("m512") {
        "vmovaps zmm,m512"
    } else if has("ymm") || has("m256") {
        "vmovaps ymm,m256"
    } else if has("xmm") && !narrow {
        "movaps xmm,m128"
    } else if has("xmm") || has("mm") || sample.key().starts_with('f') {
        "movq xmm,m64"
    } else {
        "mov r64,m64"
    }
}
