//! The outside tools of an assembly file: the preprocessor where it needs one, and the assembler.

mod check;
mod invocation;
mod messages;
mod preprocess;

use std::sync::Arc;

pub(crate) use check::is_possible as can_assemble;

use self::invocation::Invocation;
use super::includes::Surroundings;
use super::input::Input;
use super::message::Message;
use super::program::Program;
use super::request::{Built, Outcome, Request};
use crate::asm;
use crate::asm::reader::Format;
use crate::config::Dialect;
use crate::source::{Code, Files, Line, Severity};
use crate::toolchain::{self, Cancel, Tool};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    /// Its product is the expanded program.
    Preprocess,
    /// It gives only messages.
    Assemble,
}

pub(crate) type Expansion = Arc<asm::program::Program>;

pub(crate) fn request(
    input: &Arc<Input>,
    surroundings: &Arc<Surroundings>,
    step: Step,
    format: Format,
) -> Request {
    let tools: &[Tool] = match (format.dialect, format.isa()) {
        (Dialect::Nasm, _) => &[Tool::Nasm],
        (Dialect::Masm, _) => &[Tool::Masm],
        (_, asm::Isa::X86) => &[Tool::Clang, Tool::GasX86],
        (_, asm::Isa::Aarch64) => &[Tool::Clang, Tool::GasAarch64],
    };
    let find = |&tool: &Tool| toolchain::find(tool, &input.recipe.settings.tools).ok();
    let paths: Vec<_> = tools.iter().filter_map(find).collect();
    let paths: Vec<_> = paths.iter().map(|path| &**path).collect();
    Request::new(input, surroundings, (step, format), &paths)
}

/// Gives `None` only when it is cancelled.
pub(crate) fn run(
    request: &Request,
    step: Step,
    format: Format,
    files: &dyn Files,
    cancel: &Cancel,
) -> Option<Built<Expansion>> {
    request.run(cancel, |program, run| {
        if let Some(refusal) = refusal(program) {
            return Ok(Outcome::of_messages(vec![refusal]));
        }
        let invocation = Invocation::new(program, format, files, run)?;
        match step {
            Step::Preprocess => preprocess::run(&invocation),
            Step::Assemble => check::run(&invocation).map(Outcome::of_messages),
        }
    })
}

/// A pipe among the includes would make an assembler wait for ever.
fn refusal(program: &Program) -> Option<Message> {
    let path = program.included.pipes_and_devices.first()?;
    let line = program.included.lines.line_of(path).unwrap_or(Line::FIRST);
    let text = format!(
        "{} is left out: not a regular file. Include a readable, regular file.",
        path.display()
    );
    Some(Message::new(Severity::Warning, Code::Limit, text).on_line(line))
}
