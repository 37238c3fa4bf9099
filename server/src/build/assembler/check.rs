//! Checks a file with its own dialect's assembler.

use std::ffi::OsString;

use rustc_hash::FxHashSet;

use super::invocation::{Invocation, SOURCE};
use super::messages::messages;
use crate::asm::program::Program;
use crate::asm::reader::{self, Object, Source};
use crate::asm::text::is_identifier_byte;
use crate::asm::{Isa, Syntax};
use crate::build::includes::make_rule;
use crate::build::message::Message;
use crate::build::request::Failure;
use crate::config::Dialect;
use crate::source::Line;
use crate::toolchain::Tool;

/// nasm deletes its output on failure, so it must be a file of our own.
const OBJECT: &str = "kernel-lens-object";
const PREPROCESSED: &str = "kernel-lens-preprocessed";
/// Whether the core has an instruction is the model's to say.
const CLANG_EXTENSIONS: &str = "-march=armv9.4-a+crypto+sha3+sm4+fp16+fp16fml+memtag+rng+ls64+f32mm\
                                +f64mm+sve2-aes+sve2-sha3+sve2-sm4+sve2-bitperm+sme2";

/// Whether we know which assembler the text is for, and can give it all that it needs.
pub(crate) fn is_possible(source: &Source, program: &Program) -> bool {
    let format = source.format;
    let has_foreign_comments = || {
        [" ;", "\t;", "\n;"]
            .iter()
            .any(|it| source.text.contains(it))
    };
    // LLVM no longer reads the descriptors of the second version of the code object.
    let is_old = (program.attributes.iter()).any(|it| &*it.name == ".amd_kernel_code_t");
    !(format.is_listing
        || is_old
        || format.is_32_bit
        || program.lacks_definitions && !program.needs_preprocessor
        || format.is_gas() && format.is_bare && has_foreign_comments())
}

pub(super) fn run(invocation: &Invocation) -> Result<Vec<Message>, Failure> {
    match invocation.format.dialect {
        Dialect::Nasm => check(
            invocation,
            Tool::Nasm,
            &invocation.nasm_arguments(&["-o", OBJECT]),
        ),
        Dialect::Masm => masm(invocation),
        _ => gas(invocation),
    }
}

fn check(
    invocation: &Invocation,
    tool: Tool,
    arguments: &[OsString],
) -> Result<Vec<Message>, Failure> {
    Ok(messages(&invocation.output(tool, arguments)?, None))
}

/// llvm-ml lacks some of ml64's directives, so only what it says of instructions is sure.
fn masm(invocation: &Invocation) -> Result<Vec<Message>, Failure> {
    let mut arguments = invocation.include_arguments("/I");
    arguments.extend(invocation.define_arguments());
    arguments.extend(["-m64", "/c", "/Fo", OBJECT, SOURCE].map(OsString::from));
    let mut found = check(invocation, Tool::Masm, &arguments)?;

    let program = reader::read(&invocation.source());
    let instruction_lines: FxHashSet<Line> = program
        .statements
        .iter()
        .map(|it| it.origin.range.start.line)
        .collect();
    found.retain(|it| {
        it.own_line()
            .is_some_and(|line| instruction_lines.contains(&line))
    });
    Ok(found)
}

/// GNU as and clang each refuse directives that the other's compiler writes. A file is right if
/// either takes it, and is meant for the one that finds fewer errors.
fn gas(invocation: &Invocation) -> Result<Vec<Message>, Failure> {
    let mut file = SOURCE;
    if invocation.format.has_c_preprocessor {
        let mut arguments = invocation.c_preprocessor_arguments();
        arguments.extend(["-o", PREPROCESSED].map(OsString::from));
        let errors = check(invocation, Tool::Clang, &arguments)?;
        if !errors.is_empty() {
            return Ok(errors);
        }
        file = PREPROCESSED;
    }
    let mut common = invocation.include_arguments("-I");
    common.extend(["-o", OBJECT, file].map(OsString::from));
    let errors = |found: &[Message]| found.iter().filter(|it| it.is_error()).count();
    let from_gnu = match invocation.format.object {
        _ if invocation.format.isa() == Isa::Amdgpu => None,
        Object::Elf => match gnu(invocation, &common) {
            Ok(found) if errors(&found) == 0 => return Ok(found),
            Ok(found) => Some(found),
            Err(Failure::Missing(_)) => None,
            Err(failure) => return Err(failure),
        },
        Object::MachO | Object::Coff => None,
    };
    match (from_gnu, clang(invocation, &common)) {
        (Some(from_gnu), Ok(from_clang)) if errors(&from_clang) < errors(&from_gnu) => {
            Ok(from_clang)
        }
        (Some(from_gnu), Ok(_) | Err(Failure::Missing(_))) => Ok(from_gnu),
        (_, from_clang) => from_clang,
    }
}

fn gnu(invocation: &Invocation, common: &[OsString]) -> Result<Vec<Message>, Failure> {
    let (tool, options): (_, &[&str]) = match invocation.format.syntax {
        Syntax::Aarch64 => (Tool::GasAarch64, &["-march=all"]),
        Syntax::Att => (Tool::GasX86, &["--64"]),
        _ => (Tool::GasX86, &["--64", "-msyntax=intel", "-mnaked-reg"]),
    };
    let mut arguments: Vec<OsString> = options.iter().map(OsString::from).collect();
    arguments.extend(symbols(invocation).flat_map(|it| ["--defsym".into(), it.into()]));
    arguments.extend(["--MD".into(), make_rule("as").into()]);
    arguments.extend_from_slice(common);
    check(invocation, tool, &arguments)
}

fn clang(invocation: &Invocation, common: &[OsString]) -> Result<Vec<Message>, Failure> {
    let mut arguments = invocation.clang_arguments("assembler");
    arguments.push("-c".into());
    if invocation.format.isa() == Isa::Aarch64 {
        arguments.push(CLANG_EXTENSIONS.into());
    } else if matches!(invocation.format.syntax, Syntax::Intel | Syntax::Nasm) {
        arguments.push("-masm=intel".into());
    }
    arguments.extend(symbols(invocation).map(|it| format!("-Wa,-defsym,{it}").into()));
    arguments.extend_from_slice(common);
    check(invocation, Tool::Clang, &arguments)
}

/// Without the C preprocessor, the defines that are numbers are symbols of the assembler.
fn symbols(invocation: &Invocation) -> impl Iterator<Item = String> {
    let defines = invocation.settings.defines.iter();
    defines
        .filter(|_| !invocation.format.has_c_preprocessor)
        .filter_map(|define| {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            let is_name = name.bytes().all(is_identifier_byte);
            Some(format!(
                "{name}={}",
                value.parse::<i64>().ok().filter(|_| is_name)?
            ))
        })
}
