//! Expands a file once: with the real C preprocessor, with nasm, or else with our own reader.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::invocation::{Invocation, SOURCE};
use super::messages::messages;
use crate::asm;
use crate::asm::problem::ProblemKind;
use crate::asm::program::Program;
use crate::asm::reader::{self, expanded};
use crate::asm::text::unquote;
use crate::build::message::Message;
use crate::build::request::Failure;
use crate::config::Dialect;
use crate::source::Code;
use crate::toolchain::Tool;

#[derive(Default)]
pub(super) struct Attempt {
    /// Both tools go on after most errors, so there may be a program beside the messages.
    pub program: Option<Program>,
    /// There are messages only if the tool failed.
    pub messages: Vec<Message>,
    /// What `equ` defined in the output of a failed run of nasm.
    pub constants: FxHashMap<String, i64>,
    unrecognised: OnceCell<Vec<String>>,
}

pub(super) fn run(invocation: &Invocation) -> Result<Attempt, Failure> {
    let source = invocation.source();
    let (output, source_lines) = if invocation.format.dialect == Dialect::Nasm {
        let (text, source_lines) = expanded::instrument_nasm(&source);
        invocation.run.write(SOURCE, text)?;
        let arguments = invocation.nasm_arguments(&["-E"]);
        (
            invocation.output(Tool::Nasm, &arguments)?,
            Some(source_lines),
        )
    } else if invocation.format.has_c_preprocessor {
        let arguments = invocation.c_preprocessor_arguments();
        (invocation.output(Tool::Clang, &arguments)?, None)
    } else {
        return Ok(Attempt {
            program: Some(reader::read(&source)),
            ..Attempt::default()
        });
    };
    let mut attempt = Attempt::default();
    let text = invocation.with_real_paths(&output.stdout);
    if !output.success {
        attempt.messages = messages(&output, source_lines.as_deref());
        attempt.constants = expanded::nasm_constants(&text);
    }
    let is_cut_short =
        |message: &Message| message.code == Code::Limit || message.missing_file().is_some();
    if !attempt.messages.iter().any(is_cut_short) {
        attempt.program = Some(match source_lines {
            Some(_) => expanded::read_nasm(&source, &text),
            None => expanded::read_c(&source, &text, SOURCE),
        });
    }
    Ok(attempt)
}

impl Attempt {
    pub fn has_code(&self) -> bool {
        self.program.as_ref().is_some_and(|program| {
            (program.statements.iter())
                .any(|it| asm::parse(program.text(it.text), it.syntax).is_ok())
        })
    }

    /// Gives each header that was not found, and whether that stopped the tool. Our own reader
    /// goes on without one.
    pub fn missing_headers(&self) -> impl Iterator<Item = (&str, bool)> {
        let of_tool = self.messages.iter().filter_map(Message::missing_file);
        let problems = self.program.iter().flat_map(|it| &it.problems);
        let of_reader = problems.filter_map(|problem| match &problem.kind {
            ProblemKind::MissingInclude { operand } => Some((unquote(operand), false)),
            _ => None,
        });
        of_tool.map(|name| (name, true)).chain(of_reader)
    }

    /// Gives each distinct text that is no instruction, such as a macro that was not expanded.
    pub fn unrecognised(&self) -> &[String] {
        self.unrecognised.get_or_init(|| {
            let mut seen = FxHashSet::default();
            let statements = (self.program.iter()).flat_map(|program| {
                (program.statements.iter()).map(|it| (program.text(it.text), it.syntax))
            });
            let unread = statements
                .filter(|&(text, syntax)| seen.insert(text) && asm::parse(text, syntax).is_err());
            unread.map(|(text, _)| text.into()).collect()
        })
    }
}
