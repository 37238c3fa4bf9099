//! Reads what llvm-objdump prints for AMD's GPUs. Unlike in other listings, an instruction comes
//! first on its line, and a comment after it has its address:
//!
//! ```text
//! s_cbranch_scc1 65455     // 0000000001D4: BF85FFAF <gemm+0x94>
//! ```

use rustc_hash::FxHashSet;

use super::row::{self, Row, hexadecimal};
use super::source_lines::SourceLines;
use crate::asm::expression::{Rules, number};
use crate::asm::isas::flow_of;
use crate::asm::limits::check_nesting;
use crate::asm::program::Origin;
use crate::asm::reader::grammar::directives::Content;
use crate::asm::reader::source::Source;
use crate::asm::reader::statements::{Builder, LEFT_OUT, Unlinked};
use crate::asm::text::split_word;
use crate::asm::{Isa, Syntax};
use crate::source::Range;

pub(in crate::asm::reader) fn read(source: &Source) -> Unlinked {
    let mut builder = Builder::new(Syntax::Amdgpu, source.text.len());
    let mut source_lines = SourceLines::default();
    // Hand-written code has a symbol for each label, and only the others start functions.
    let instructions = source.text.lines().filter_map(addressed);
    let labels: FxHashSet<&str> =
        (instructions.map(|(text, _)| flow_of(text, Isa::Amdgpu).1)).collect();
    let (mut sections, mut can_fall_in) = (0, false);
    for (line, whole) in source.text.numbered_lines() {
        let origin = |part: &str| {
            let start = (part.as_ptr().addr() - whole.as_ptr().addr()) as u32;
            let range = Range::in_line(line, start, start + part.len() as u32);
            Origin { range, frame: None }
        };
        if let Some((text, address)) = addressed(whole) {
            builder.label(&format!("{address:#x}"), origin(text));
            builder.address = Some(address);
            source_lines.apply_to_next_instruction(&mut builder.locations);
            let readable = check_nesting(text).map_or(LEFT_OUT, |()| text);
            let with_address = with_target_address(readable, address);
            builder.instruction(with_address.as_deref().unwrap_or(readable), origin(text));
            // Functions are padded with `s_nop`.
            if split_word(text).0 != "s_nop" {
                can_fall_in = flow_of(text, Isa::Amdgpu).0.falls_through();
            }
            continue;
        }
        match row::row(whole) {
            Row::Section => {
                sections += 1;
                builder.sections.enter(&sections.to_string(), Content::Code);
                can_fall_in = false;
            }
            Row::Symbol { name, .. } if name.ends_with(".kd") => {}
            Row::Symbol { name, .. } if !can_fall_in && !labels.contains(name) => {
                builder.end_function();
                builder.declare_function(name);
                builder.label(name, origin(name));
                source_lines.forget();
            }
            Row::Symbol { name, .. } | Row::Label(name) => builder.label(name, origin(name)),
            // `--disassemble-all` shows the descriptors of kernels as directives.
            _ => match split_word(whole.trim_ascii()) {
                (name, operand) if name.starts_with(".amdhsa_") => {
                    builder.attribute(name, operand, number(operand, Rules::Gas));
                }
                _ => source_lines.read(whole),
            },
        }
    }
    builder.finish()
}

/// Gives the instruction on a line of such a listing, and its address.
pub(in crate::asm::reader) fn addressed(line: &str) -> Option<(&str, u64)> {
    let (text, comment) = line.split_once("//")?;
    let (address, _) = comment.trim_ascii_start().split_once(':')?;
    let text = Some(text.trim_ascii()).filter(|text| !text.is_empty() && address.len() >= 8)?;
    Some((text, hexadecimal(address)?))
}

/// A branch gives its target as a signed 16-bit count of words from its own end.
fn with_target_address(text: &str, address: u64) -> Option<String> {
    let (_, target) = flow_of(text, Isa::Amdgpu);
    let words = number(target.trim_start_matches('-'), Rules::Gas)?;
    let words = if target.starts_with('-') {
        words.wrapping_neg()
    } else {
        words
    } as i16;
    let to = address.checked_add_signed(4 + 4 * i64::from(words))?;
    Some(format!("{}{to:#x}", text.strip_suffix(target)?))
}
