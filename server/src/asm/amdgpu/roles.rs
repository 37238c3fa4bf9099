//! Which operands an instruction writes. They always come first.

use super::operation::{Access, Operation, Space, first_word};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Roles {
    /// How many operands are written.
    pub written: usize,
    pub old_value: OldValue,
}

/// What becomes of the value that the written registers held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum OldValue {
    #[default]
    Lost,
    /// It is an input, as in `v_fmac_f32`.
    Read,
    /// Some lanes or bits of it stay.
    PartlyKept,
}

/// All texts are in lower case, and the last operand still has the modifiers.
pub(super) fn roles(operation: Operation, mnemonic: &str, operands: &[&str]) -> Roles {
    let name = mnemonic.split_once('_').map_or("", |(_, name)| name);
    let (written, old_value) = match operation {
        Operation::Vector(_) => vector(name, operands),
        Operation::Matrix(_) if name.starts_with('s') => (1, OldValue::Read),
        Operation::Matrix(_) => (1, OldValue::Lost),
        Operation::Scalar => scalar(name),
        Operation::Branch if matches!(first_word(name), "swappc" | "call") => (1, OldValue::Lost),
        Operation::Memory(space, access) => memory(space, access, name, operands),
        _ => (0, OldValue::Lost),
    };
    Roles { written, old_value }
}

/// Says whether an instruction reads `vcc` although no operand names it.
pub(super) fn reads_condition(mnemonic: &str, operands: usize) -> bool {
    mnemonic.starts_with("s_cbranch_vcc")
        || mnemonic.starts_with("v_div_fmas")
        || mnemonic.contains("cndmask") && operands == 3
}

pub(super) fn has_modifier(operands: &[&str], is_wanted: impl Fn(&str) -> bool) -> bool {
    let words = operands.last().map(|last| last.split_ascii_whitespace());
    words.is_some_and(|words| words.skip(1).any(is_wanted))
}

fn vector(name: &str, operands: &[&str]) -> (usize, OldValue) {
    let name = (name.strip_prefix("dual_").or(name.strip_prefix("pk_"))).unwrap_or(name);
    let has = |part: &str| name.split('_').any(|it| it == part);
    let word = first_word(name);
    let written = match word {
        // The short forms write `vcc` or `exec` without naming it.
        "cmp" | "cmpx" | "cmps" | "cmpsx" if operands.len() < 3 => 0,
        // The second result is a carry.
        "addc" | "subb" | "subbrev" => 2,
        "add" | "sub" | "subrev" if operands.len() > 3 && !has("lshl") => 2,
        "mad" if has("u64") || has("i64") => 2,
        "div" if has("scale") => 2,
        "swap" => 2,
        "permlane16" | "permlane32" if has("swap") => 2,
        _ => 1,
    };
    let skips_lanes = |modifier: &str| {
        let is_mask = modifier.starts_with("row_mask:") || modifier.starts_with("bank_mask:");
        is_mask && !modifier.ends_with(":0xf") || modifier == "dst_unused:unused_preserve"
    };
    let writes_half = operands
        .first()
        .is_some_and(|it| it.ends_with(".l") || it.ends_with(".h"));
    let old_value = match word {
        "mac" | "fmac" | "dot2c" | "dot4c" | "dot8c" | "dot2acc" => OldValue::Read,
        _ if has("swap") || has("pkaccum") => OldValue::Read,
        "writelane" | "movreld" => OldValue::PartlyKept,
        _ if has("mixhi") || has("mixlo") || writes_half => OldValue::PartlyKept,
        _ if has_modifier(operands, skips_lanes) => OldValue::PartlyKept,
        _ => OldValue::Lost,
    };
    (written, old_value)
}

fn scalar(name: &str) -> (usize, OldValue) {
    match first_word(name) {
        "cmp" | "cmpk" | "bitcmp0" | "bitcmp1" | "setreg" | "setvskip" | "alloc" => {
            (0, OldValue::Lost)
        }
        "addk" | "mulk" | "fmac" => (1, OldValue::Read),
        "cmov" | "cmovk" | "bitset0" | "bitset1" | "movreld" => (1, OldValue::PartlyKept),
        _ => (1, OldValue::Lost),
    }
}

fn memory(space: Space, access: Access, name: &str, operands: &[&str]) -> (usize, OldValue) {
    let asks_for_result = |it: &str| matches!(it, "glc" | "sc0") || it.contains("_return");
    let goes_to_lds = name.contains("_lds_") || has_modifier(operands, |it| it == "lds");
    match (access, space) {
        (Access::Load, _) if goes_to_lds => (0, OldValue::Lost),
        (Access::Load, _) if name.contains("d16") => (1, OldValue::PartlyKept),
        (Access::Load, _) => (1, OldValue::Lost),
        (Access::Atomic, Space::Lds) => (name.contains("_rtn").into(), OldValue::Lost),
        (Access::Atomic, _) if !has_modifier(operands, asks_for_result) => (0, OldValue::Lost),
        (Access::Atomic, Space::Global | Space::Flat) => (1, OldValue::Lost),
        (Access::Atomic, _) => (1, OldValue::Read),
        (Access::Store | Access::Cache, _) => (0, OldValue::Lost),
    }
}
