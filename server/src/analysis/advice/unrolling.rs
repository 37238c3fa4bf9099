//! Unrolling a short loop whose closing branch takes much of the front end's time.

use super::cure::{Advice, Cure};
use super::subject::Subject;
use crate::asm::instruction::{Kind, Role};
use crate::cpu::Bound;

const TIMES: usize = 4;
/// In a longer loop, the branch and its comparison are too small a share to matter.
const LONGEST_BODY: usize = 24;

pub(super) fn unroll(subject: &Subject) -> Option<Advice> {
    let (closing, work) = subject.body.split_last()?;
    let is_branch = |kind| !matches!(kind, Kind::Plain | Kind::Stack);
    if subject.cost.bottleneck != Bound::FrontEnd
        || subject.body.len() > LONGEST_BODY
        || closing.instruction.kind != Kind::ConditionalBranch
        || work.iter().any(|cost| is_branch(cost.instruction.kind))
    {
        return None;
    }
    // A counted loop need not test its end in every copy. The pointers' steps are kept, though
    // offsets could replace them, so the figure errs on the slow side.
    let test = end_test(subject)?;
    let mut body = Vec::new();
    for _ in 1..TIMES {
        let kept = subject.places().filter(|place| !test.contains(place));
        body.extend(kept.map(|place| subject.body[place]));
    }
    body.extend(&subject.body);
    Some(Advice {
        cure: Cure::Unroll(TIMES),
        cycles: subject.cycles_of(body) / TIMES as f64,
        changes: Vec::new(),
    })
}

/// The places of the closing branch and of a comparison that only it needs. Gives `None` if the
/// end depends on anything but counters, as it does in a search.
fn end_test(subject: &Subject) -> Option<Vec<usize>> {
    let inputs = |place: usize| {
        let dependencies = subject.cost.dependencies.iter();
        dependencies
            .filter(move |it| it.to == place)
            .map(|it| it.from)
    };
    let in_registers = |place: usize| subject.body[place].instruction.memory.is_empty();
    let is_counter = |place: usize| {
        let is_sum = !subject.body[place].instruction.sums.is_empty();
        is_sum && inputs(place).all(|input| input == place)
    };
    let closing = subject.body.len() - 1;
    let mut test = vec![closing];
    for input in inputs(closing).filter(|&input| !is_counter(input)) {
        let writes = &subject.body[input].instruction.writes;
        let is_comparison = in_registers(input) && writes.iter().all(|it| it.role == Role::Flags);
        if !is_comparison || !inputs(input).all(is_counter) {
            return None;
        }
        test.push(input);
    }
    Some(test)
}
