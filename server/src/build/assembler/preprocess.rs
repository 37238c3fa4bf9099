//! Expands a file with the real C preprocessor or with nasm.

use std::sync::Arc;

use super::invocation::{Invocation, SOURCE};
use super::messages::messages;
use crate::asm::program::Program;
use crate::asm::reader::expanded;
use crate::build::request::{Failure, Outcome};
use crate::config::Dialect;
use crate::toolchain::Tool;

/// A statement that was read takes about this many times the bytes of its text.
const BYTES_PER_TEXT_BYTE: usize = 8;

pub(super) fn run(invocation: &Invocation) -> Result<Outcome<Arc<Program>>, Failure> {
    let source = invocation.source();
    let (output, source_lines) = if invocation.format.dialect == Dialect::Nasm {
        let (text, source_lines) = expanded::instrument_nasm(&source);
        invocation.run.write(SOURCE, text)?;
        let arguments = invocation.nasm_arguments(&["-E"]);
        (
            invocation.output(Tool::Nasm, &arguments)?,
            Some(source_lines),
        )
    } else {
        let arguments = invocation.c_preprocessor_arguments();
        (invocation.output(Tool::Clang, &arguments)?, None)
    };
    if !output.success {
        return Ok(Outcome::of_messages(messages(
            &output,
            source_lines.as_deref(),
        )));
    }
    let text = invocation.with_real_paths(&output.stdout);
    let program = match source_lines {
        Some(_) => expanded::read_nasm(&source, &text),
        None => expanded::read_c(&source, &text, SOURCE),
    };
    Ok(Outcome {
        product: Some(Arc::new(program)),
        messages: Vec::new(),
        bytes: text.len() * BYTES_PER_TEXT_BYTE,
    })
}
