//! Instructions that give the same bits as another, and that some cores run on more ports.

use super::cure::{Advice, Change, Cure};
use super::spelling::Spelling;
use super::subject::Subject;
use crate::asm::Isa;

/// The x86 instructions that need only another name, without the `v` of AVX.
const RENAMINGS: [(&str, &str); 12] = [
    ("unpcklps", "punpckldq"),
    ("unpckhps", "punpckhdq"),
    ("unpcklpd", "punpcklqdq"),
    ("unpckhpd", "punpckhqdq"),
    ("movlhps", "punpcklqdq"),
    ("andps", "pand"),
    ("andpd", "pand"),
    ("andnps", "pandn"),
    ("andnpd", "pandn"),
    ("orps", "por"),
    ("xorps", "pxor"),
    ("xorpd", "pxor"),
];

pub(super) fn on_idle_ports(subject: &Subject) -> Option<Advice> {
    let cost = subject.cost;
    let relieving = |place: usize| {
        let own = Some(cost.steps[place].on_busiest_ports).filter(|&cycles| cycles > 0.0)?;
        let (mnemonic, text) = equivalent(subject, place)?;
        let other = subject.cost_of(&text, subject.text(place).1)?;
        let confined = (other.pressure.iter()).filter(|it| it.0.is_within(cost.busiest_ports));
        (confined.map(|it| it.1).sum::<f64>() < own).then_some((place, mnemonic, text))
    };
    let found: Vec<_> = subject.places().filter_map(relieving).collect();
    let (first, to, _) = found.first()?.clone();
    let cure = Cure::Equivalent {
        places: found.iter().map(|it| it.0).collect(),
        from: subject.form(first).0,
        to,
    };
    let replace = |(place, _, text)| (place, Change::Replace(text));
    let changes: Vec<_> = found.into_iter().map(replace).collect();
    Some(Advice {
        cure,
        cycles: subject.cycles_after(&changes)?,
        changes,
    })
}

/// The mnemonic and the whole text of an instruction with the same result.
fn equivalent(subject: &Subject, place: usize) -> Option<(String, String)> {
    let spelling = subject.spelling(place);
    let (mnemonic, shapes, tags) = subject.form(place);
    // Masks and broadcasts depend on the width of a lane, and a prefix would be lost.
    let is_plain = tags.is_empty() && !shapes.contains("bcst");
    if !is_plain || !spelling.mnemonic.to_ascii_lowercase().starts_with(mnemonic) {
        return None;
    }
    let (other, operands) = match (subject.isa(), mnemonic.strip_prefix('v')) {
        (Isa::X86, Some(name)) => {
            on_x86(name, shapes, &spelling).map(|it| (format!("v{}", it.0), it.1))?
        }
        (Isa::X86, None) => on_x86(mnemonic, shapes, &spelling)?,
        _ if mnemonic == "shl" => ("add".into(), doubling(&spelling)?),
        _ => return None,
    };
    let text = spelling.write(&other, &operands);
    Some((other, text))
}

fn on_x86(name: &str, shapes: &str, spelling: &Spelling) -> Option<(String, Vec<String>)> {
    let mut operands = spelling.operands.clone();
    if let Some((_, other)) = RENAMINGS.iter().find(|(own, _)| *own == name) {
        return Some(((*other).into(), operands));
    }
    if shapes.split(',').any(|shape| shape.starts_with('m')) {
        return None;
    }
    let has_immediate = shapes.ends_with("imm");
    let other = match name {
        "permilps" | "permilpd" if has_immediate => {
            operands.insert(1, operands.get(1)?.clone());
            name.replace("permil", "shuf")
        }
        "movss" | "movsd" => {
            operands.push(spelling.immediate(1));
            name.replace("movs", "blendp")
        }
        // These selectors keep each half in its place, so that they only choose its source.
        "perm2f128" | "perm2i128" => {
            let lanes = match spelling.last_number()? {
                0x30 => 0xf0,
                0x12 => 0x0f,
                _ => return None,
            };
            *operands.last_mut()? = spelling.immediate(lanes);
            "blendps".into()
        }
        "psllw" | "pslld" | "psllq" if has_immediate => {
            operands = doubling(spelling)?;
            name.replace("sll", "add")
        }
        "shl" | "sal" if has_immediate => {
            operands = doubling(spelling)?;
            "add".into()
        }
        _ => return None,
    };
    Some((other, operands))
}

/// The operands that add a value to itself, in place of a shift to the left by one.
fn doubling(spelling: &Spelling) -> Option<Vec<String>> {
    spelling.last_number().filter(|&count| count == 1)?;
    let (_, registers) = spelling.operands.split_last()?;
    Some([registers, &[registers.last()?.clone()]].concat())
}
