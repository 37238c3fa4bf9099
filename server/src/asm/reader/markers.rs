//! The third stage of reading: it takes byte markers out of the statements, so that they cost
//! nothing and no loop runs through them.

use index_vec::IndexVec;

use super::statements::Unlinked;
use crate::asm::adapter::MarkerConvention;
use crate::asm::adapter_of;
use crate::asm::expression::{Rules, number};
use crate::asm::markers::{BEGIN_VALUE, END_VALUE};
use crate::asm::program::{ByteMarker, Program, StatementId};
use crate::asm::text::{is_identifier_byte, lowered, runs, split_word, strip_prefix_in_any_case};

/// A marker's first and last statement, and whether it begins a region.
struct Found {
    first: StatementId,
    last: StatementId,
    begins: bool,
}

pub(super) fn extract(unlinked: &mut Unlinked) {
    let program = &mut unlinked.program;
    let statements = program.statements.indices();
    let found: Vec<Found> = statements.filter_map(|it| ending_at(program, it)).collect();
    if found.is_empty() {
        return;
    }
    let removed: Vec<StatementId> = found
        .iter()
        .flat_map(|it| it.first.until(it.last + 1))
        .collect();
    let moved = |position: StatementId| position - removed.partition_point(|&it| it < position);
    for Found {
        first,
        last,
        begins,
    } in found
    {
        let last_byte = unlinked.last_bytes.get(&last).copied();
        program.markers.push(ByteMarker {
            begins,
            first: program.statement(first).origin,
            last: last_byte.unwrap_or(program.statement(last).origin),
            position: moved(first),
            overwrites_register: first != last,
        });
    }
    let statements = std::mem::take(&mut program.statements).into_iter_enumerated();
    let kept = statements.filter(|(id, _)| removed.binary_search(id).is_err());
    program.statements = IndexVec::from_iter(kept.map(|(_, statement)| statement));
    for label in &mut program.labels {
        label.position = moved(label.position);
    }
    let links = &mut unlinked.links;
    let entries = links.tables.iter_mut().flat_map(|table| &mut table.entries);
    for reference in links.jumps.iter_mut().chain(entries) {
        reference.position = moved(reference.position);
    }
    let ends = links.function_ends.iter();
    links.function_ends = ends.filter_map(|&end| moved(end + 1).previous()).collect();
}

fn ending_at(program: &Program, last: StatementId) -> Option<Found> {
    let marker = &adapter_of(program.isa).marker;
    let text = program.statement_text(last);
    let is_signature = (marker.signature_texts.iter()).any(|it| text.eq_ignore_ascii_case(it));
    let (first, begins) = match last.previous().filter(|_| is_signature) {
        Some(first) => (
            first,
            moved_to_register(program.statement_text(first), marker)?,
        ),
        None => (last, stored_by_msvc(text)?),
    };
    Some(Found {
        first,
        last,
        begins,
    })
}

/// Says whether `mov ebx, 111` begins a region, or `None` if the text is no such move.
fn moved_to_register(text: &str, marker: &MarkerConvention) -> Option<bool> {
    let operands = move_operands(text)?;
    let is_register = |word: &str| [marker.register, marker.other_width].contains(&&*lowered(word));
    match words(operands).collect::<Vec<_>>()[..] {
        [a, b] if is_register(a) => begins(b),
        [a, b] if is_register(b) => begins(a),
        _ => None,
    }
}

/// Says whether `mov BYTE PTR gs:111, 111` begins a region, or `None` if the text is no such store.
fn stored_by_msvc(text: &str) -> Option<bool> {
    let operands = move_operands(text).filter(|operands| operands.contains(':'))?;
    let filler = |word: &&str| matches!(&*lowered(word), "byte" | "ptr");
    let words: Vec<&str> = words(operands).filter(|word| !filler(word)).collect();
    match words[..] {
        [segment, a, b] | [a, segment, b] if segment.eq_ignore_ascii_case("gs") => {
            begins(a).filter(|&first| begins(b) == Some(first))
        }
        _ => None,
    }
}

fn move_operands(text: &str) -> Option<&str> {
    let (suffix, operands) = split_word(strip_prefix_in_any_case(text, "mov")?);
    (suffix.len() <= 1).then_some(operands)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    runs(text, is_identifier_byte).map(|(_, word)| word)
}

fn begins(value: &str) -> Option<bool> {
    match number(value, Rules::Masm)? {
        BEGIN_VALUE => Some(true),
        END_VALUE => Some(false),
        _ => None,
    }
}
