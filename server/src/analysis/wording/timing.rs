//! What is said of a loop that was timed, or that could not be.

use super::numbers;
use super::source_loops::role_name;
use crate::analysis::Loop;
use crate::measure::loops::Refusal;
use crate::source::Line;

/// A sentence, if anyone asked to time the loop.
pub(crate) fn timing(found: Loop) -> Option<String> {
    Some(match found.timed? {
        Ok(measured) => {
            let counter = match measured.has_added_counter {
                true => ", with a `dec` and a `jnz` added to count them",
                false => "",
            };
            let role = found.source().map(|it| role_name(it.role));
            let which = role.map_or(String::new(), |it| format!(" of the {it} loop"));
            let cycles = numbers::cycles(measured.cycles);
            format!("Measured on this CPU: {cycles} cycles per iteration{which}{counter}.")
        }
        Err(_) => format!("Not timed: {}.", why_not_timed(found)?),
    })
}

pub(crate) fn why_not_timed(found: Loop) -> Option<String> {
    let reason = found.timed?.as_ref().err()?;
    Some(refusal(reason, |place| Some(found.written_line(place))))
}

/// A clause. `line_of` gives the line of a statement of the body.
pub(crate) fn refusal(refusal: &Refusal, line_of: impl Fn(usize) -> Option<Line>) -> String {
    let on_line = |place: Option<usize>| {
        (place.and_then(&line_of)).map_or(String::new(), |line| format!(" on line {line}"))
    };
    let at = |place: &usize| on_line(Some(*place));
    match refusal {
        Refusal::UnsupportedMachine => "timing needs Linux on x86-64".into(),
        Refusal::OtherIsa => "it is not x86-64 code, and only that can be run".into(),
        Refusal::UnknownInstruction(place) => format!("the instruction{} is not known", at(place)),
        Refusal::Calls(place) => format!("it calls a function{}", at(place)),
        Refusal::Leaves(place) => {
            format!("it returns, or jumps to a computed address{}", at(place))
        }
        Refusal::UsesX87(place) => {
            format!(
                "it uses the x87 stack{}, whose contents cannot be told from the loop",
                at(place)
            )
        }
        Refusal::Illegal(place) => {
            format!("this CPU cannot run the instruction{}", on_line(*place))
        }
        Refusal::Faults(place) => format!(
            "it faults{}: the instruction is privileged, or its address cannot be kept within made-up data",
            on_line(*place)
        ),
        Refusal::DivisionFails(place) => {
            format!("the division{} faults on made-up data", on_line(*place))
        }
        Refusal::SystemCall => "it makes a system call".into(),
        Refusal::NeverEnds => "it was still running at its deadline".into(),
        Refusal::BranchVaries(place) => {
            format!(
                "on made-up data the branch{} does not keep to one way",
                at(place)
            )
        }
        Refusal::NoFreeRegister => "it has no counter, and leaves no register free for one".into(),
        Refusal::TooMuchData => {
            "its steps through memory are too long for its data to stay in the L1 cache".into()
        }
        Refusal::Disturbed => "other work kept sharing the core; try again".into(),
        Refusal::Unsteady => "its time does not grow steadily with its trip count".into(),
        Refusal::Timer(reason) => reason.clone(),
    }
}
