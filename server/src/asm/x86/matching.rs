//! Choosing the form that a statement means.

use std::borrow::Cow;
use std::iter::once_with;

use super::candidates::{self, Candidate};
use super::mnemonic::{self, Reading};
use super::operand::{Address, Operand};
use super::register::Named;
use super::statement::{self, Statement};
use crate::asm::forms::Forms;
use crate::asm::instruction::FormId;
use crate::asm::{Isa, Syntax};

/// How far a form is from the text. The nearest wins; assemblers are lenient about all of these.
type Distance = u32;
const UNUSUAL: Distance = 1;
const OTHER_ENCODING: Distance = 4;
const OTHER_SIZE: Distance = 16;

const STRING_STEMS: &[&str] = &["movs", "cmps", "stos", "lods", "scas", "ins", "outs"];
/// Their operands, when written, only repeat the registers that they always use.
const FIXED_OPERANDS: &[&str] = &[
    "xlatb", "monitor", "mwait", "monitorx", "mwaitx", "clzero", "vmrun", "vmload", "vmsave",
    "invlpga",
];

/// The form, and the operands as the form has them.
pub(super) fn find(
    statement: &Statement,
    syntax: Syntax,
) -> Result<(FormId, Cow<'_, [Operand]>), String> {
    let forms = Forms::of(Isa::X86);
    if let Some(form) = special_key(statement).and_then(|key| forms.find(&key)) {
        return Ok((form, Cow::default()));
    }
    let written = match statement.mnemonic.strip_prefix("bsf") {
        Some(suffix) if statement.repeated => &format!("tzcnt{suffix}"),
        _ => &statement.mnemonic,
    };
    let readings = mnemonic::readings(written, syntax);
    let mut resized = None;
    for reading in &readings {
        let candidates = candidates::of(reading.name);
        for operands in spellings(*reading, statement, syntax) {
            let measure =
                |it: &Candidate| Some((distance(it, reading, &operands, statement)?, it.form));
            match candidates.iter().filter_map(measure).min() {
                Some((..OTHER_SIZE, form)) => return Ok((form, operands)),
                Some((_, form)) => resized = resized.or(Some((form, operands))),
                None => {}
            }
        }
    }
    resized.ok_or_else(|| {
        if readings.is_empty() {
            format!("`{written}` is no x86-64 instruction")
        } else if statement.operands.is_empty() {
            format!("`{written}` needs operands")
        } else {
            format!("no form of `{written}` takes these operands")
        }
    })
}

/// The key of a string instruction, whose operands give only its size, or of a prefix by itself.
fn special_key(statement: &Statement) -> Option<String> {
    let written = statement.mnemonic.as_str();
    if written == "nop" && statement.repeated {
        return Some("pause".into());
    }
    // The two-byte no-op that pads code.
    let is_padding = written.starts_with("xchg")
        && statement.operands.len() == 2
        && statement.operands.iter().all(|operand| {
            operand
                .register()
                .is_some_and(|register| register.name == "ax")
        });
    if is_padding || statement::is_prefix(written) {
        return Some("nop".into());
    }
    let (stem, suffix) = STRING_STEMS
        .iter()
        .find_map(|stem| Some((stem, written.strip_prefix(stem)?)))?;
    if matches!(*stem, "movs" | "cmps")
        && statement
            .operands
            .iter()
            .any(|operand| operand.register().is_some())
    {
        return None;
    }
    let size = |operand: &Operand| match operand {
        Operand::Register(register) => register.general_bits().filter(|_| register.name != "dx"),
        Operand::Memory(address) => address.bits,
        _ => None,
    };
    let letter = match (suffix, statement.operands.iter().find_map(size)) {
        ("b", _) | ("", Some(8)) => 'b',
        ("w", _) | ("", Some(16)) => 'w',
        ("l" | "d", _) | ("", Some(32)) => 'd',
        ("q", _) | ("", Some(64)) => 'q',
        _ => return None,
    };
    Some(format!("{stem}{letter}"))
}

/// The operands as written, then with what shorthand leaves out.
fn spellings<'a>(
    reading: Reading,
    statement: &'a Statement,
    syntax: Syntax,
) -> impl Iterator<Item = Cow<'a, [Operand]>> {
    let written = move || {
        let mut written = Cow::Borrowed(&statement.operands[..]);
        if reading.adds_immediate {
            written.to_mut().push(Operand::Immediate(None));
        }
        written
    };
    let longhand = once_with(move || longhand(reading.name, written().into_owned(), syntax));
    once_with(written).chain(longhand.flatten().map(Cow::Owned))
}

fn longhand(name: &str, mut operands: Vec<Operand>, syntax: Syntax) -> Option<Vec<Operand>> {
    let stack = |depth| Operand::Register(Named::stack(depth));
    let is_x87 = name.starts_with('f');
    let pops_into_operand = is_x87 && name.ends_with('p') && !name.contains("com");
    match (name, &operands[..]) {
        _ if FIXED_OPERANDS.contains(&name) => operands.clear(),
        ("shl" | "shr" | "sar" | "rol" | "ror" | "rcl" | "rcr", [_]) => {
            operands.push(Operand::Immediate(Some(1)))
        }
        ("shld" | "shrd", [_, _]) => operands.push(Operand::Register(Named::find("cl")?)),
        ("nop", [_, _]) => drop(operands.pop()),
        ("test" | "xchg", [_, _]) => operands.reverse(),
        ("blendvps" | "blendvpd" | "pblendvb" | "sha256rnds2", [_, _, _]) => drop(operands.pop()),
        ("fnstsw" | "fstsw", []) => operands.push(Operand::Register(Named::find("ax")?)),
        ("imul", [first, _]) => operands.insert(0, first.clone()),
        // Intel's own syntax names the top of the stack where others leave it out.
        (_, [first, _]) if is_x87 => drop(operands.remove(usize::from(*first != stack(0)))),
        (_, []) if pops_into_operand => operands = vec![stack(1), stack(0)],
        (_, []) if is_x87 => operands = vec![stack(0), stack(1)],
        (_, [_]) if pops_into_operand => operands.push(stack(0)),
        (_, [_]) if is_x87 => operands.insert(0, stack(0)),
        // NASM lets the destination stand for the first source too.
        (_, [first, _, ..]) if syntax == Syntax::Nasm && name.starts_with(['v', 'k']) => {
            operands.insert(0, first.clone())
        }
        _ => return None,
    }
    Some(operands)
}

fn distance(
    candidate: &Candidate,
    reading: &Reading,
    operands: &[Operand],
    statement: &Statement,
) -> Option<Distance> {
    if candidate.classes.len() != operands.len()
        || candidate.is_masked != statement.mask.is_some()
        || candidate.is_zeroing != (statement.zeroing && statement.mask.is_some())
    {
        return None;
    }
    let mut total = 0;
    for (class, operand) in candidate.classes.iter().zip(operands) {
        total += operand_distance(class, operand, reading, statement)?;
    }
    let needs_evex = |operand: &Operand| operand.register().is_some_and(Named::needs_evex);
    let wanted = statement
        .encoding
        .or(operands.iter().any(needs_evex).then_some("evex"));
    let encoding = candidate.encoding;
    total += match (wanted, encoding) {
        _ if wanted == encoding => 0,
        (_, None) => UNUSUAL,
        _ => OTHER_ENCODING,
    };
    Some(total)
}

fn operand_distance(
    class: &str,
    operand: &Operand,
    reading: &Reading,
    statement: &Statement,
) -> Option<Distance> {
    match (operand, class) {
        (Operand::Register(register), _)
            if register.class == class || (class == "cl" && register.name == "cl") =>
        {
            Some(0)
        }
        // NASM takes `pinsrb xmm0, al, 0` for the 32-bit register.
        (Operand::Register(register), "r32")
            if (register.is_partial() || register.class == "r64")
                && (reading.name.contains("pinsr")
                    || reading.name.contains("pextr")
                    || reading.name.contains("broadcast")) =>
        {
            Some(OTHER_SIZE)
        }
        (Operand::Immediate(Some(1)), "1") | (Operand::Immediate(_) | Operand::Bare(_), "rel") => {
            Some(0)
        }
        (Operand::Immediate(_), "imm") => Some(UNUSUAL),
        // MSVC's listings write `lea rcx, OFFSET FLAT:table` for an address relative to `rip`.
        (Operand::Immediate(_), "m") => Some(OTHER_SIZE),
        (Operand::Bare(_), "imm") => Some(OTHER_SIZE),
        (Operand::Memory(address), _) => memory_distance(class, address, reading, statement),
        (Operand::Bare(address), _) => {
            Some(UNUSUAL + memory_distance(class, address, reading, statement)?)
        }
        _ => None,
    }
}

fn memory_distance(
    class: &str,
    address: &Address,
    reading: &Reading,
    statement: &Statement,
) -> Option<Distance> {
    if let Some((index, _)) = address.index.filter(|(index, _)| index.is_vector()) {
        return (class.strip_prefix("vm")? == &index.class[..1]).then_some(0);
    }
    let size = class.strip_prefix('m')?;
    let (size, count) = size
        .split_once("bcst")
        .map_or((size, None), |(size, count)| (size, count.parse().ok()));
    if count.is_some() != (address.broadcast || statement.broadcast.is_some())
        || statement
            .broadcast
            .is_some_and(|written| Some(written) != count)
    {
        return None;
    }
    if size.is_empty() {
        return Some(0);
    }
    let bits = size.parse::<u16>().ok()?;
    let usual = if matches!(reading.name, "push" | "pop" | "call" | "jmp") {
        64
    } else {
        32
    };
    Some(match address.bits.or(reading.bits) {
        Some(written) if written == bits => 0,
        Some(_) => OTHER_SIZE,
        None => Distance::from(bits != usual),
    })
}
