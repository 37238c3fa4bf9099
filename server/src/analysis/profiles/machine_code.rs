//! Counts on instructions, for assembly that the profile's line tables do not name: a compiler's
//! output, or a listing.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffTag};

use super::placing::Lines;
use crate::asm::program::{Program, StatementId};
use crate::profile::{Counts, Profile, ProfiledFunction, plain_name};

/// Two functions of one name are the same code from this part of like instructions.
const LEAST_LIKENESS: f64 = 0.7;
const MOST_DIFF_TIME: Duration = Duration::from_secs(1);

/// A recorded function's counts on the statements of one of the program's.
struct Pairing<'a> {
    counts: Vec<(StatementId, &'a Counts)>,
    likeness: f64,
    is_same_code: bool,
}

/// The counts by line, and whether the code is the same as was recorded.
pub(super) fn lines_of(profile: &Profile, program: &Program) -> (Lines, bool) {
    let mut by_name: FxHashMap<String, Vec<Vec<StatementId>>> = FxHashMap::default();
    for (id, &label) in program.functions.iter_enumerated() {
        let statements = program
            .function_start(id)
            .until(program.function_start(id + 1));
        let name = plain_name(program.text(program.label(label).name));
        by_name.entry(name).or_default().push(statements.collect());
    }
    let (mut lines, mut is_same_code) = (Lines::new(), true);
    for function in &profile.functions {
        let pair = |statements: &Vec<StatementId>| match function.shows_code() {
            true => by_order(function, program, statements),
            false => by_address(function, program, statements),
        };
        let pairings = by_name
            .get(&function.name)
            .into_iter()
            .flatten()
            .filter_map(pair);
        if let Some(best) = pairings.max_by(|one, other| one.likeness.total_cmp(&other.likeness)) {
            is_same_code &= best.is_same_code;
            for (statement, counts) in best
                .counts
                .into_iter()
                .filter(|(_, counts)| !counts.is_empty())
            {
                lines
                    .entry(program.statement(statement).origin.range.start.line)
                    .or_default()
                    .add(counts);
            }
        }
    }
    (lines, is_same_code)
}

/// In another build, some counted address would fall within an instruction or outside the function.
fn by_address<'a>(
    function: &'a ProfiledFunction,
    program: &Program,
    statements: &[StatementId],
) -> Option<Pairing<'a>> {
    let at_address: FxHashMap<u64, StatementId> = (statements.iter())
        .filter_map(|&id| Some((program.statement(id).address.get()?, id)))
        .collect();
    let counts = function
        .instructions
        .iter()
        .map(|(address, (_, counts))| Some((*at_address.get(address)?, counts)));
    Some(Pairing {
        counts: counts.collect::<Option<_>>()?,
        likeness: 1.0,
        is_same_code: true,
    })
}

fn by_order<'a>(
    function: &'a ProfiledFunction,
    program: &Program,
    statements: &[StatementId],
) -> Option<Pairing<'a>> {
    let recorded = function
        .instructions
        .values()
        .filter_map(|(word, counts)| Some((stem(word)?, counts)));
    let (old, counts): (Vec<String>, Vec<&Counts>) = recorded.unzip();
    let written = statements
        .iter()
        .filter_map(|&id| Some((stem(program.statement_text(id))?, id)));
    let (new, statements): (Vec<String>, Vec<StatementId>) = written.unzip();
    let mut pairing = Pairing {
        counts: Vec::new(),
        likeness: 0.0,
        is_same_code: true,
    };
    let deadline = Some(Instant::now() + MOST_DIFF_TIME);
    for step in similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline) {
        let (from, to) = (step.old_range(), step.new_range());
        if step.tag() == DiffTag::Equal {
            pairing.likeness += from.len() as f64 / old.len().max(new.len()) as f64;
        }
        // As many other words in the same place are the same instructions in another syntax.
        match from.len() == to.len() {
            true => pairing.counts.extend(
                statements[to]
                    .iter()
                    .copied()
                    .zip(counts[from].iter().copied()),
            ),
            false => pairing.is_same_code = false,
        }
    }
    (pairing.likeness >= LEAST_LIKENESS).then_some(pairing)
}

/// What the syntaxes of an ISA agree on in a mnemonic: `addq` is `add`, and `jnz` is `jne`. Padding
/// has none, as an assembler adds it by itself, and nor has the `xchg` that stands for some of it.
pub(super) fn stem(text: &str) -> Option<String> {
    let word = text.split_whitespace().next()?.to_ascii_lowercase();
    let length = match word.as_str() {
        "data16" | "cs" | "int3" | "xchg" | "xchgb" | "xchgw" | "xchgl" | "xchgq" => return None,
        _ if word.starts_with("nop") => return None,
        "sal" | "salb" | "salw" | "sall" | "salq" => return Some("shl".into()),
        _ if word.starts_with(['j', 'b']) && !word.contains('_') => 1,
        _ if word.contains('_') => 6,
        _ => 3,
    };
    Some(word.chars().take(length).collect())
}
