//! Machine code to text, in Intel syntax.

use std::cell::RefCell;

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, MemorySizeOptions, OpKind};

use crate::asm::adapter::{NameOf, Reference};

thread_local! {
    /// Making a formatter takes longer than formatting an instruction.
    static FORMATTER: RefCell<IntelFormatter> = RefCell::new(formatter());
}

fn formatter() -> IntelFormatter {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_memory_size_options(MemorySizeOptions::Always);
    options.set_rip_relative_addresses(true);
    options.set_space_after_operand_separator(true);
    options.set_show_branch_size(false);
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    formatter
}

pub(super) fn disassemble(
    bytes: &[u8],
    address: u64,
    name_of: Option<NameOf>,
) -> Option<(String, usize)> {
    let instruction = Decoder::with_ip(64, bytes, address, DecoderOptions::NONE).decode();
    if instruction.is_invalid() {
        return None;
    }
    let (mut text, length) = (String::new(), instruction.len());
    FORMATTER.with_borrow_mut(|formatter| formatter.format(&instruction, &mut text));
    let Some(name_of) = name_of else {
        return Some((text, length));
    };
    if instruction.op0_kind() == OpKind::NearBranch64 {
        let target = instruction.near_branch_target();
        text.replace_range(
            text.rfind(' ')? + 1..,
            &name_of(Reference { target, length }),
        );
    } else if instruction.is_ip_rel_memory_operand() {
        let name = name_of(Reference {
            target: instruction.ip_rel_memory_address(),
            length,
        });
        text.replace_range(text.find('[')? + 1..text.find(']')?, &format!("rip+{name}"));
    }
    Some((text, length))
}

/// A stub is `jmp [rip+slot]`, with or without an `endbr64` before it.
pub(super) fn slot_of_stub(stub: &[u8], address: u64) -> Option<u64> {
    let decoder = Decoder::with_ip(64, stub, address, DecoderOptions::NONE);
    let jump = (decoder.into_iter().take(2)).find(|it| it.is_ip_rel_memory_operand())?;
    Some(jump.ip_rel_memory_address())
}
