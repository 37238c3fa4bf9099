//! Checks a file with its own dialect's assembler.

use std::ffi::OsString;

use rustc_hash::FxHashSet;

use super::input::{Failure, Input, SOURCE};
use super::messages;
use crate::asm::program::Program;
use crate::asm::reader::{self, Object, Source};
use crate::asm::text::is_identifier_byte;
use crate::asm::{Isa, Syntax};
use crate::config::Dialect;
use crate::source::{Diagnostic, Line, Severity};
use crate::toolchain::{Cancel, Run, Tool};

/// nasm deletes its output on failure, so it must be a file of our own.
const OBJECT: &str = "kernel-lens-object";
const PREPROCESSED: &str = "kernel-lens-preprocessed";
/// Whether the core has an instruction is the model's to say.
const CLANG_EXTENSIONS: &str = "-march=armv9.4-a+crypto+sha3+sm4+fp16+fp16fml+memtag+rng+ls64+f32mm\
                                +f64mm+sve2-aes+sve2-sha3+sve2-sm4+sve2-bitperm+sme2";

/// Whether we know which assembler the text is for, and can give it all that it needs.
pub(super) fn is_possible(source: &Source, program: &Program) -> bool {
    let format = source.format;
    let has_foreign_comments = || {
        [" ;", "\t;", "\n;"]
            .iter()
            .any(|it| source.text.contains(it))
    };
    !(format.is_listing
        || format.is_32_bit
        || program.lacks_definitions && !program.needs_preprocessor
        || format.is_gas() && format.is_bare && has_foreign_comments())
}

pub(super) fn run(input: &Input, cancel: &Cancel) -> Result<Vec<Diagnostic>, Failure> {
    let run = Run::new(cancel)?;
    input.write_source(&run)?;
    match input.format.dialect {
        Dialect::Nasm => {
            let mut arguments = input.nasm_arguments(&run)?;
            arguments.extend(["-o", OBJECT].map(OsString::from));
            check(input, &run, Tool::Nasm, &arguments)
        }
        Dialect::Masm => masm(input, &run),
        _ => gas(input, &run),
    }
}

fn check(
    input: &Input,
    run: &Run,
    tool: Tool,
    arguments: &[OsString],
) -> Result<Vec<Diagnostic>, Failure> {
    let output = run.output(&input.tool(tool)?, arguments)?;
    Ok(messages::diagnostics(&output, input, None))
}

/// llvm-ml lacks some of ml64's directives, so only what it says of instructions is sure.
fn masm(input: &Input, run: &Run) -> Result<Vec<Diagnostic>, Failure> {
    let mut arguments = input.include_arguments(run, "/I")?;
    arguments.extend(input.define_arguments());
    arguments.extend(["-m64", "/c", "/Fo", OBJECT, SOURCE].map(OsString::from));
    let mut diagnostics = check(input, run, Tool::Masm, &arguments)?;

    let program = reader::read(&input.source());
    let instruction_lines: FxHashSet<Line> = program
        .statements
        .iter()
        .map(|it| it.origin.range.start.line)
        .collect();
    diagnostics.retain(|it| instruction_lines.contains(&it.range.start.line));
    Ok(diagnostics)
}

/// GNU as and clang each refuse directives that the other's compiler writes. A file is right if
/// either takes it, and is meant for the one that finds fewer errors.
fn gas(input: &Input, run: &Run) -> Result<Vec<Diagnostic>, Failure> {
    let mut file = SOURCE;
    if input.format.has_c_preprocessor {
        let mut arguments = input.c_preprocessor_arguments(run)?;
        arguments.extend(["-o", PREPROCESSED].map(OsString::from));
        let errors = check(input, run, Tool::Clang, &arguments)?;
        if !errors.is_empty() {
            return Ok(errors);
        }
        file = PREPROCESSED;
    }
    let mut common = input.include_arguments(run, "-I")?;
    common.extend(["-o", OBJECT, file].map(OsString::from));
    let errors = |found: &[Diagnostic]| {
        found
            .iter()
            .filter(|it| it.severity == Severity::Error)
            .count()
    };
    let from_gnu = match input.format.object {
        Object::Elf => match gnu(input, run, &common) {
            Ok(found) if errors(&found) == 0 => return Ok(found),
            Ok(found) => Some(found),
            Err(Failure::Missing(_)) => None,
            Err(failure) => return Err(failure),
        },
        Object::MachO | Object::Coff => None,
    };
    match (from_gnu, clang(input, run, &common)) {
        (Some(from_gnu), Ok(from_clang)) if errors(&from_clang) < errors(&from_gnu) => {
            Ok(from_clang)
        }
        (Some(from_gnu), Ok(_) | Err(Failure::Missing(_))) => Ok(from_gnu),
        (_, from_clang) => from_clang,
    }
}

fn gnu(input: &Input, run: &Run, common: &[OsString]) -> Result<Vec<Diagnostic>, Failure> {
    let (tool, options): (_, &[&str]) = match input.format.syntax {
        Syntax::Aarch64 => (Tool::GasAarch64, &["-march=all"]),
        Syntax::Att => (Tool::GasX86, &["--64"]),
        _ => (Tool::GasX86, &["--64", "-msyntax=intel", "-mnaked-reg"]),
    };
    let mut arguments: Vec<OsString> = options.iter().map(OsString::from).collect();
    arguments.extend(symbols(input).flat_map(|it| ["--defsym".into(), it.into()]));
    arguments.extend_from_slice(common);
    check(input, run, tool, &arguments)
}

fn clang(input: &Input, run: &Run, common: &[OsString]) -> Result<Vec<Diagnostic>, Failure> {
    let mut arguments = input.clang_arguments("assembler");
    arguments.push("-c".into());
    if input.format.isa() == Isa::Aarch64 {
        arguments.push(CLANG_EXTENSIONS.into());
    } else if input.format.syntax != Syntax::Att {
        arguments.push("-masm=intel".into());
    }
    arguments.extend(symbols(input).map(|it| format!("-Wa,-defsym,{it}").into()));
    arguments.extend_from_slice(common);
    check(input, run, Tool::Clang, &arguments)
}

/// Without the C preprocessor, the defines that are numbers are symbols of the assembler.
fn symbols(input: &Input) -> impl Iterator<Item = String> {
    let defines = input.settings.defines.iter();
    defines
        .filter(|_| !input.format.has_c_preprocessor)
        .filter_map(|define| {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            let is_name = name.bytes().all(is_identifier_byte);
            Some(format!(
                "{name}={}",
                value.parse::<i64>().ok().filter(|_| is_name)?
            ))
        })
}
