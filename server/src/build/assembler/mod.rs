//! The outside tools of an assembly file: the preprocessor where it needs one, and the assembler.

mod check;
mod invocation;
mod messages;
mod preprocess;
mod repair;
mod setup;
mod variants;

use std::sync::Arc;

pub(crate) use check::is_possible as can_assemble;

pub(crate) use setup::Setup;

use self::invocation::Workplace;
use self::repair::{Repaired, Repairer};
use super::includes::Surroundings;
use super::input::Input;
use super::message::Message;
use super::program::Program;
use super::request::{Built, Outcome, Request};
use crate::asm;
use crate::asm::problem::ProblemKind;
use crate::asm::reader::Format;
use crate::config::Dialect;
use crate::project::Includer;
use crate::source::{Code, Files, Line, MentionKind, Severity, mentions};
use crate::toolchain::{self, Cancel, Tool};

/// A statement that was read takes about this many bytes.
const BYTES_PER_STATEMENT: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    /// Its product is the expansion. A fragment is read as one of these files includes it.
    Preprocess { includers: Vec<Includer> },
    /// It gives only messages. The setup is the one that preprocessing arrived at.
    Assemble { setup: Setup },
}

#[derive(Clone)]
pub(crate) struct Expansion {
    pub program: Arc<asm::program::Program>,
    /// It may differ from the format that the text showed before it was expanded.
    pub format: Format,
    pub setup: Setup,
}

pub(crate) fn request(
    input: &Arc<Input>,
    surroundings: &Arc<Surroundings>,
    step: &Step,
    format: Format,
) -> Request {
    let tools: &[Tool] = match (format.dialect, format.isa()) {
        (Dialect::Nasm, _) => &[Tool::Nasm],
        (Dialect::Masm, _) => &[Tool::Masm],
        (_, asm::Isa::X86) => &[Tool::Clang, Tool::GasX86],
        (_, asm::Isa::Aarch64) => &[Tool::Clang, Tool::GasAarch64],
        (_, asm::Isa::Amdgpu) => &[Tool::Clang],
    };
    let find = |&tool: &Tool| toolchain::find(tool, &input.recipe.settings.tools).ok();
    let paths: Vec<_> = tools.iter().filter_map(find).collect();
    let paths: Vec<_> = paths.iter().map(|path| &**path).collect();
    let gpu = (format.isa() == asm::Isa::Amdgpu).then_some(&input.recipe.settings.gpu);
    Request::new(input, surroundings, (step, format, gpu), &paths)
}

/// Gives `None` only when it is cancelled.
pub(crate) fn run(
    request: &Request,
    step: &Step,
    format: Format,
    files: &dyn Files,
    cancel: &Cancel,
) -> Option<Built<Expansion>> {
    request.run(cancel, |program, run| {
        if let Some(refusal) = refusal(program) {
            return Ok(Outcome::of_messages(vec![refusal]));
        }
        let workplace = Workplace {
            program,
            files,
            run,
        };
        match step {
            Step::Preprocess { includers } => {
                let repaired = Repairer::new(&workplace).expand(format, includers)?;
                Ok(outcome(repaired, program))
            }
            Step::Assemble { setup } => {
                let messages = Repairer::new(&workplace).assemble(format, setup);
                messages.map(Outcome::of_messages)
            }
        }
    })
}

/// Errors cost the expansion, unless they may come from a gap that we filled.
fn outcome(repaired: Repaired, source: &Program) -> Outcome<Expansion> {
    let Repaired {
        attempt,
        setup,
        format,
    } = repaired;
    let is_usable = attempt.messages.is_empty() || setup.has_gaps();
    let Some(mut program) = attempt.program.filter(|_| is_usable) else {
        return Outcome::of_messages(attempt.messages);
    };
    if let Some(Includer { path, .. }) = &setup.includer {
        let kind = ProblemKind::Fragment {
            includer: path.clone(),
        };
        program.add_problem(source.text.trimmed_range(Line::FIRST), kind);
    }
    if setup.has_gaps() {
        // The note stands at the include of a missing header, or else at the first include.
        let includes = || mentions(&source.text).filter(|it| it.kind != MentionKind::MacroValue);
        let of_missing = includes().find(|it| setup.missing.iter().any(|name| name == it.name));
        let include = of_missing.or_else(|| includes().next());
        let line = include.map_or(Line::FIRST, |it| it.line);
        let (missing, guesses) = (setup.missing.clone(), setup.guesses.clone());
        program.add_problem(
            source.text.trimmed_range(line),
            ProblemKind::Gaps { missing, guesses },
        );
        program.lacks_definitions = true;
    }
    Outcome {
        bytes: program.statements.len() * BYTES_PER_STATEMENT,
        product: Some(Expansion {
            program: Arc::new(program),
            format,
            setup,
        }),
        messages: Vec::new(),
    }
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
