//! Running clang on a program whose texts need not be on disk.

pub(super) mod ir;
mod locations;
mod messages;
pub(super) mod runtime;

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use serde_json::json;

pub(super) use locations::{Locator, chain};
pub(super) use messages::parse as messages;

use crate::build::backend::Build;
use crate::build::includes::header_list_arguments;
use crate::build::message::Message;
use crate::build::program::Program;
use crate::project::Language;
use crate::source::{Severity, real_path};
use crate::toolchain::{Run, RunError, first_message};

/// Messages in a form that `messages` reads, and no file outside the temporary folder.
const REPORTING: &[&str] = &[
    "-fno-crash-diagnostics",
    "-fno-caret-diagnostics",
    "-fno-color-diagnostics",
    "-fdiagnostics-print-source-range-info",
    "-Wno-unused-command-line-argument",
    // Otherwise the line table shortens paths by what they share with the temporary folder.
    "-fdebug-compilation-dir=.",
    // Comments give the places of instructions, and on AMD the occupancy.
    "-fverbose-asm",
];

pub(super) struct Clang<'a> {
    path: &'a Path,
    pub run: &'a Run,
    /// The language, the user's options and the input.
    source: Vec<OsString>,
    pub locator: Locator,
}

pub(super) struct Compilation {
    /// `None` after an error.
    pub output: Option<String>,
    pub log: String,
}

impl<'a> Clang<'a> {
    /// Writes the program's texts into the run's folder.
    pub fn new(path: &'a Path, program: &Program, run: &'a Run) -> Result<Clang<'a>, RunError> {
        let mut source = arguments(language_arguments(program));
        let mut overlay = header_overlay(program, run)?;
        let text = run.write("program", program.text.as_bytes())?;
        // The driver looks for its input on disk, before the overlay applies.
        let main = if program.recipe.path.is_file() && program.recipe.path.to_str().is_some() {
            overlay.push(overlay_entry(&program.recipe.path, &text));
            program.recipe.path.clone()
        } else {
            let folder = program.recipe.path.parent().unwrap_or(&program.recipe.path);
            source.extend(["-iquote".into(), folder.into()]);
            text
        };
        let overlay = json!({"version": 0, "use-external-names": false, "roots": overlay});
        let overlay = run.write("overlay.json", overlay.to_string())?;
        source.extend(["-ivfsoverlay".into(), overlay.into()]);
        source.extend(header_list_arguments());
        for prelude in &program.settings().preludes {
            source.extend(["-include".into(), prelude.into()]);
        }
        source.extend(arguments(program.recipe.arguments()));
        source.push(main.clone().into());
        Ok(Clang {
            path,
            run,
            source,
            locator: Locator::new(&main, program.recipe.language),
        })
    }

    /// The user's flags come after `options`, and so win over them.
    pub fn compile(&self, options: &[OsString]) -> Result<Compilation, RunError> {
        self.execute(&[options, &self.source].concat())
    }

    /// Like `compile`, with a change to the IR before it is optimised. `front` and `back` are
    /// the options of the two halves.
    pub fn compile_editing(
        &self,
        front: &[OsString],
        edit: impl FnOnce(&str) -> String,
        back: &[OsString],
    ) -> Result<Compilation, RunError> {
        let unoptimised = arguments(["-emit-llvm", "-Xclang", "-disable-llvm-passes"]);
        let first = self.compile(&[front, &unoptimised].concat())?;
        let Some(module) = &first.output else {
            return Ok(first);
        };
        let module = self.run.write("module.ll", edit(module))?;
        let modes = self.source.iter().filter(|argument| is_mode(argument));
        let options = back.iter().chain(modes).cloned();
        let second = self.execute(&options.chain([module.into()]).collect::<Vec<_>>())?;
        Ok(Compilation {
            output: second.output,
            log: first.log + &second.log,
        })
    }

    /// A build with a compilation's messages, and no kernels yet.
    pub fn build(&self, compilation: &Compilation) -> Build {
        Build {
            messages: self.messages(&compilation.log),
            ..Build::default()
        }
    }

    fn messages(&self, log: &str) -> Vec<Message> {
        messages::parse(log, &self.locator)
    }

    fn execute(&self, options: &[OsString]) -> Result<Compilation, RunError> {
        let common = arguments(REPORTING.iter().chain(&["-O3", "-S", "-o", "-"]));
        let output = self.run.output(self.path, &[&common, options].concat())?;
        // Every clang knows the flags that shape its messages, and gcc refuses each of them.
        if !output.success && output.stderr.contains("-fno-caret-diagnostics'") {
            let reason = format!("{} is not clang", self.path.display());
            return Err(RunError::Unusable(self.path.to_owned(), reason));
        }
        let is_error = |message: &Message| message.severity == Severity::Error;
        if !output.success && !self.messages(&output.stderr).iter().any(is_error) {
            return Err(unusable(self.path, &output.stderr));
        }
        let text = || String::from_utf8_lossy(&output.stdout).into_owned();
        Ok(Compilation {
            output: output.success.then(text),
            log: output.stderr,
        })
    }
}

pub(super) fn arguments<T: AsRef<OsStr>>(words: impl IntoIterator<Item = T>) -> Vec<OsString> {
    words.into_iter().map(|word| word.as_ref().into()).collect()
}

/// An option and a path as one argument.
pub(super) fn joined(option: &str, path: &Path) -> OsString {
    [option.as_ref(), path.as_os_str()].into_iter().collect()
}

/// `clang 22.1.0` from `AMD clang version 22.1.0 (…)`, with the vendor's name if there is one.
pub(super) fn version(ident: &str) -> String {
    let name = ident.split(" (").next().unwrap_or(ident);
    name.trim().replace(" version ", " ")
}

/// The error for a tool that ended with neither a result nor an error that we can read.
pub(super) fn unusable(tool: &Path, log: &str) -> RunError {
    RunError::Unusable(
        tool.to_owned(),
        format!(
            "{} gave no result{}; check it with `kernel-lens doctor`",
            tool.display(),
            first_message(log)
        ),
    )
}

/// Whether a flag of the user's bears on optimisation and code generation.
fn is_mode(argument: &OsStr) -> bool {
    let is = |prefix| argument.as_encoded_bytes().starts_with(prefix);
    is(b"-O") || is(b"-f") || (is(b"-m") && argument != "-mllvm")
}

fn language_arguments(program: &Program) -> Vec<String> {
    let is_cpp =
        (program.recipe.path.extension()).is_some_and(|end| end.eq_ignore_ascii_case("clcpp"));
    let words: &[&str] = match program.recipe.language {
        Language::OpenCl if is_cpp => &["-x", "clcpp"],
        Language::OpenCl => {
            let standard = format!("-cl-std=CL{}", program.settings().opencl_version);
            return vec!["-x".into(), "cl".into(), standard];
        }
        Language::Hip => &["-x", "hip"],
        _ => &["-x", "cuda"],
    };
    words.iter().map(|&word| word.to_owned()).collect()
}

/// All paths to one file lead to one copy, as `#pragma once` must see them as one.
fn header_overlay(program: &Program, run: &Run) -> Result<Vec<serde_json::Value>, RunError> {
    let mut copies: HashMap<PathBuf, PathBuf> = HashMap::new();
    let mut entries = Vec::new();
    for (path, text) in &program.substitutes {
        let real = real_path(path);
        if !copies.contains_key(&real) {
            let name = format!("header-{}", copies.len());
            copies.insert(real.clone(), run.write(&name, text.as_bytes())?);
        }
        entries.push(overlay_entry(path, &copies[&real]));
    }
    Ok(entries)
}

fn overlay_entry(path: &Path, content: &Path) -> serde_json::Value {
    json!({
        "type": "file",
        "name": path.to_string_lossy(),
        "external-contents": content.to_string_lossy(),
    })
}
