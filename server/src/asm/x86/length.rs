//! How many bytes an instruction takes, near enough to tell which cache line it is in. Encoding it
//! would be exact, but too slow for every key.

use super::operand::Operand;
use super::register::Named;
use crate::asm::forms::Row;
use crate::asm::instruction::Traits;

/// The integer instructions whose opcodes start with `0F`.
const TWO_BYTE_STEMS: &[&str] = &[
    "cmov", "set", "movzx", "movsx", "bs", "bt", "shld", "shrd", "xadd", "cmpxchg",
];

pub(super) fn estimate(row: Row, operands: &[Operand], traits: Traits) -> u8 {
    let (mnemonic, classes, _) = row.parts();
    let address = operands.iter().find_map(|operand| match operand {
        Operand::Memory(address) => Some(address),
        _ => None,
    });
    let named = || operands.iter().filter_map(Operand::register);
    let in_address = || {
        address
            .into_iter()
            .flat_map(|it| it.registers())
            .map(|(it, _)| it)
    };
    let is_extended = |named: Named| named.register.0 & 8 != 0;
    let is_evex = row.extension.contains("AVX-512") || named().any(Named::needs_evex);
    let is_wide =
        classes.contains("r64") || (classes.starts_with("m64") && !classes.contains("mm"));
    let needs_rex = u8::from(is_wide || named().chain(in_address()).any(is_extended));
    let opcode = match row.extension {
        _ if classes == "rel" => return 2,
        _ if is_evex => 5,
        "AVX" | "AVX2" => {
            let is_last_extended = address.map_or_else(
                || named().next_back().is_some_and(is_extended),
                |_| in_address().any(is_extended),
            );
            let has_long_opcode = [
                "perm",
                "broadcast",
                "shufb",
                "blend",
                "insert",
                "extract",
                "pmov",
                "insr",
                "ulld",
                "align",
            ];
            3 + u8::from(
                is_last_extended
                    || is_wide
                    || has_long_opcode.iter().any(|it| mnemonic.contains(it)),
            )
        }
        _ if mnemonic.starts_with(['v', 'k']) || row.extension.starts_with("BMI") => 4,
        "SSE" => 2 + u8::from(mnemonic.ends_with("ss")) + needs_rex,
        "SSE2" | "SSE3" | "LZCNT" | "POPCNT" => 3 + needs_rex,
        "" => {
            let is_two_bytes = (TWO_BYTE_STEMS.iter().any(|it| mnemonic.starts_with(it))
                && mnemonic != "movsxd")
                || (mnemonic == "imul" && operands.len() == 2);
            1 + u8::from(is_two_bytes)
                + u8::from(classes.starts_with("r16") || classes.starts_with("m16"))
                + needs_rex
        }
        _ => 4 + needs_rex,
    };
    let displacement = address.map_or(0, |address| {
        let reach = if is_evex { 128 * 32 } else { 128 };
        let is_short = traits.contains(Traits::BASED)
            && address.symbol == 0
            && (-reach..reach).contains(&address.displacement);
        let has_index_byte =
            address.index.is_some() || address.base.is_some_and(|it| it.register.0 & 7 == 4);
        let bytes = if is_short {
            u8::from(traits.contains(Traits::DISPLACED))
        } else {
            4
        };
        bytes + u8::from(has_index_byte)
    });
    let immediate = match operands.last() {
        _ if !classes.ends_with("imm") => 0,
        Some(Operand::Immediate(Some(value))) if i32::try_from(*value).is_err() && is_wide => 7,
        _ if mnemonic == "mov" => 3 + u8::from(is_wide || address.is_some()),
        Some(Operand::Immediate(Some(-128..128))) => 1,
        _ if row.extension.is_empty() => 4,
        _ => 1,
    };
    opcode + u8::from(!operands.is_empty()) + displacement + immediate
}

#[cfg(test)]
mod tests {
    use crate::asm::x86::encode::encodable;
    use crate::asm::{self, Syntax};

    #[test]
    fn the_lengths_of_compiled_code_are_nearly_all_right() {
        let path = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../fixtures/measured/zen5.jsonl"
        );
        let loops = std::fs::read_to_string(path).unwrap();
        let (mut count, mut wrong) = (0, 0);
        for line in loops.lines().step_by(4) {
            let one: serde_json::Value = serde_json::from_str(line).unwrap();
            for text in one["asm"]
                .as_str()
                .unwrap()
                .lines()
                .filter(|it| !it.contains(".L"))
            {
                let instruction = encodable(text, Syntax::Att).expect(text).instruction;
                let exact = iced_x86::Encoder::new(64).encode(&instruction, 0).unwrap();
                count += 1;
                wrong += usize::from(
                    exact != usize::from(asm::parse(text, Syntax::Att).unwrap().length),
                );
            }
        }
        assert!(wrong * 10 < count, "{wrong} of {count}");
    }
}
