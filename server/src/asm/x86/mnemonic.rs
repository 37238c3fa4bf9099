//! The many spellings of a mnemonic, as the names that the table of forms has.

use std::borrow::Cow;
use std::cell::RefCell;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::asm::forms::Forms;
use crate::asm::{Isa, Syntax};

/// One way to understand a written mnemonic.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reading {
    pub name: &'static str,
    /// The operand size that a suffix gives.
    pub bits: Option<u16>,
    /// The name stands for a last, immediate operand: `vcmpltps`.
    pub adds_immediate: bool,
}

type Readings = SmallVec<[Reading; 2]>;

const SYNONYMS: &[(&str, &str)] = &[
    ("cbtw", "cbw"),
    ("cwtl", "cwde"),
    ("cltq", "cdqe"),
    ("cwtd", "cwd"),
    ("cltd", "cdq"),
    ("cqto", "cqo"),
    ("sal", "shl"),
    ("movabs", "mov"),
    ("pushf", "pushfq"),
    ("popf", "popfq"),
    ("xlat", "xlatb"),
    ("retn", "ret"),
    ("lret", "retf"),
    ("ud2a", "ud2"),
    ("fwait", "wait"),
    ("fcompi", "fcomip"),
    ("fucompi", "fucomip"),
    ("loopz", "loope"),
    ("loopnz", "loopne"),
    ("icebp", "int1"),
];

/// A second name to try: assemblers take `movd` for `movq`, and `movsx` for `movsxd`.
const FALLBACKS: &[(&str, &str)] = &[("movd", "movq"), ("vmovd", "vmovq"), ("movsx", "movsxd")];

const CONDITIONS: &[(&str, &str)] = &[
    ("z", "e"),
    ("nz", "ne"),
    ("c", "b"),
    ("nae", "b"),
    ("nc", "ae"),
    ("nb", "ae"),
    ("na", "be"),
    ("nbe", "a"),
    ("pe", "p"),
    ("po", "np"),
    ("nge", "l"),
    ("nl", "ge"),
    ("ng", "le"),
    ("nle", "g"),
];

const PREDICATES: &[&str] = &[
    "eq", "lt", "le", "gt", "ge", "neq", "nlt", "nle", "ngt", "nge", "ord", "unord", "false",
    "true",
];

/// The readings that have forms, the likeliest first.
pub(super) fn readings(written: &str, syntax: Syntax) -> Readings {
    thread_local! {
        /// Threads that shared these would wait longer for the lock than for a search.
        static KNOWN: RefCell<[FxHashMap<Box<str>, Readings>; 2]> = RefCell::default();
    }
    let has_suffixes = syntax == Syntax::Att;
    KNOWN.with_borrow_mut(|known| {
        let known = &mut known[usize::from(has_suffixes)];
        known.get(written).cloned().unwrap_or_else(|| {
            let readings = look_up(written, has_suffixes);
            // Unknown words and predicates have endless spellings, so they are not kept.
            if !readings.is_empty() && readings.iter().all(|it| !it.adds_immediate) {
                known.insert(written.into(), readings.clone());
            }
            readings
        })
    })
}

fn look_up(written: &str, has_suffixes: bool) -> Readings {
    let mut readings = Readings::new();
    let mut add = |name: &str, bits, adds_immediate| {
        let name = canonical(name);
        let fallback = FALLBACKS.iter().find(|(first, _)| *first == name);
        let names = [&*name].into_iter().chain(fallback.map(|it| it.1));
        let known = names.filter_map(|name| Forms::of(Isa::X86).mnemonic(name));
        readings.extend(known.map(|name| Reading {
            name,
            bits,
            adds_immediate,
        }));
    };
    add(written, None, false);
    if let Some(name) = without_predicate(written) {
        add(&name, None, true);
    }
    if has_suffixes {
        if let Some((name, bits)) = extending_move(written) {
            add(name, Some(bits), false);
        }
        for &(suffix, bits) in suffixes(written) {
            written
                .strip_suffix(suffix)
                .inspect(|stem| add(stem, Some(bits), false));
        }
    }
    readings
}

fn canonical(name: &str) -> Cow<'_, str> {
    let replaced = |table: &[(&str, &'static str)], text: &str| {
        table
            .iter()
            .find(|(synonym, _)| *synonym == text)
            .map(|&(_, name)| name)
    };
    let conditional = |stem: &str| {
        Some(format!(
            "{stem}{}",
            replaced(CONDITIONS, name.strip_prefix(stem)?)?
        ))
    };
    let synonym = replaced(SYNONYMS, name).map(Cow::Borrowed);
    if let Some(condition) = name
        .strip_prefix("cmp")
        .and_then(|rest| rest.strip_suffix("xadd"))
    {
        // These are listed under the other name of each condition.
        let listed = CONDITIONS.iter().find(|(other, usual)| {
            *usual == condition
                && !matches!(
                    *other,
                    "c" | "nae" | "nc" | "na" | "pe" | "po" | "nge" | "ng"
                )
        });
        return format!("cmp{}xadd", listed.map_or(condition, |(other, _)| other)).into();
    }
    synonym
        .or_else(|| {
            ["j", "set", "cmov"]
                .into_iter()
                .find_map(conditional)
                .map(Cow::Owned)
        })
        .unwrap_or_else(|| name.into())
}

fn suffixes(written: &str) -> &'static [(&'static str, u16)] {
    if written.starts_with("fi") {
        &[("s", 16), ("l", 32), ("ll", 64), ("q", 64)]
    } else if written.starts_with('f') {
        &[("s", 32), ("l", 64), ("t", 80), ("w", 16), ("q", 64)]
    } else {
        &[
            ("b", 8),
            ("w", 16),
            ("l", 32),
            ("q", 64),
            ("x", 128),
            ("y", 256),
            ("z", 512),
        ]
    }
}

/// `movzbl`, `movslq`: the name, and the size of the source.
fn extending_move(written: &str) -> Option<(&'static str, u16)> {
    let (name, sizes) = match written.strip_prefix("mov")?.split_at_checked(1)? {
        ("z", sizes) => ("movzx", sizes),
        ("s", sizes) => ("movsx", sizes),
        _ => return None,
    };
    match sizes {
        "b" | "bw" | "bl" | "bq" => Some((name, 8)),
        "w" | "ww" | "wl" | "wq" => Some((name, 16)),
        "l" | "lq" => Some((name, 32)),
        _ => None,
    }
}

/// `vcmplt_oqps` is `vcmpps`, `vpcmpneqd` is `vpcmpd`, and `pclmullqhqdq` is `pclmulqdq`.
fn without_predicate(written: &str) -> Option<String> {
    if let Some((prefix, halves)) = written.split_once("pclmul") {
        return ["lqlqdq", "hqlqdq", "lqhqdq", "hqhqdq"]
            .contains(&halves)
            .then(|| format!("{prefix}pclmulqdq"));
    }
    let stem = ["vpcmp", "vpcom", "vcmp", "cmp"]
        .into_iter()
        .find(|stem| written.starts_with(stem))?;
    let rest = PREDICATES
        .iter()
        .find_map(|predicate| written[stem.len()..].strip_prefix(predicate))?;
    let is_float = stem.ends_with("vcmp") || stem == "cmp";
    match rest.len().checked_sub(2) {
        Some(kind) if is_float && (kind == 0 || rest.starts_with('_')) => {
            Some(format!("{stem}{}", rest.get(kind..)?))
        }
        _ => (!is_float).then(|| format!("{stem}{rest}")),
    }
}
