//! Expands a file with the real C preprocessor or with nasm.

use super::input::{Failure, Input, SOURCE};
use super::messages;
use crate::asm::program::Program;
use crate::asm::reader::expanded;
use crate::config::Dialect;
use crate::source::Diagnostic;
use crate::toolchain::{Cancel, Run, Tool};

/// The program, or else the errors.
pub(super) fn run(
    input: &Input,
    cancel: &Cancel,
) -> Result<(Option<Program>, Vec<Diagnostic>), Failure> {
    let source = input.source();
    let run = Run::new(cancel)?;
    let (output, source_lines) = if input.format.dialect == Dialect::Nasm {
        let (text, source_lines) = expanded::instrument_nasm(&source);
        run.write(SOURCE, text)?;
        let mut arguments = input.nasm_arguments(&run)?;
        arguments.push("-E".into());
        (
            run.output(&input.tool(Tool::Nasm)?, &arguments)?,
            Some(source_lines),
        )
    } else {
        input.write_source(&run)?;
        let arguments = input.c_preprocessor_arguments(&run)?;
        (run.output(&input.tool(Tool::Clang)?, &arguments)?, None)
    };
    if !output.success {
        return Ok((
            None,
            messages::diagnostics(&output, input, source_lines.as_deref()),
        ));
    }
    let text = String::from_utf8_lossy(&output.stdout);
    let program = match source_lines {
        Some(_) => expanded::read_nasm(&source, &text),
        None => expanded::read_c(&source, &text, SOURCE),
    };
    Ok((Some(program), Vec::new()))
}
