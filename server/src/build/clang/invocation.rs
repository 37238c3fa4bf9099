//! One program on its way through clang, in one step or in several.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::locations::Locator;
use super::words::{arguments, unusable};
use super::{messages, version};
use crate::build::includes::header_list_arguments;
use crate::build::message::Message;
use crate::build::program::{Program, include_directive};
use crate::build::refusal::explain_refusal;
use crate::project::Language;
use crate::source::{Disk, normal_path, real_path};
use crate::toolchain::{Output, Run, RunError, Standby};

/// Messages in a form that `messages` reads, and no file outside the temporary folder.
const REPORTING: &[&str] = &[
    "-fno-crash-diagnostics",
    "-ferror-limit=100",
    "-fno-caret-diagnostics",
    "-fno-color-diagnostics",
    "-fdiagnostics-print-source-range-info",
    "-Wno-unused-command-line-argument",
    // Otherwise the line table shortens paths by what they share with the temporary folder.
    "-fdebug-compilation-dir=.",
    // Comments give the places of instructions, and on AMD the occupancy.
    "-fverbose-asm",
    // Kernels are built at this level unless a flag says otherwise.
    "-O3",
];

pub(in crate::build) struct Clang<'a> {
    pub path: &'a Path,
    pub run: &'a Run,
    pub locator: Locator,
    /// The language, the overlay and the user's options.
    source: Vec<OsString>,
    input: PathBuf,
}

pub(in crate::build) struct Compilation {
    /// `None` after an error.
    pub output: Option<String>,
    pub log: String,
}

impl<'a> Clang<'a> {
    /// Writes the program's texts into the run's folder.
    pub fn new(path: &'a Path, program: &Program, run: &'a Run) -> Result<Clang<'a>, RunError> {
        let recipe = &program.recipe;
        let mut source = arguments(language_arguments(program));
        let mut overlay = header_overlay(program, run)?;
        let text = run.write("program", program.text.as_bytes())?;
        // The driver looks for its input on disk, before the overlay applies.
        let is_on_disk = recipe.path.is_file() && recipe.path.to_str().is_some();
        let own = if is_on_disk || recipe.includer.is_some() {
            overlay.push(overlay_entry(&normal_path(&recipe.path), &text));
            recipe.path.clone()
        } else {
            source.extend(["-iquote".into(), recipe.folder().into()]);
            text
        };
        let overlay = json!({"version": 0, "use-external-names": false, "roots": overlay});
        let overlay = run.write("overlay.json", overlay.to_string())?;
        source.extend(["-ivfsoverlay".into(), overlay.into()]);
        source.extend(header_list_arguments(run.folder()));
        for prelude in &program.settings().preludes {
            source.extend(["-include".into(), prelude.into()]);
        }
        source.extend(arguments(recipe.arguments()));
        Ok(Clang {
            path,
            run,
            locator: Locator::new(&own, recipe.language),
            source,
            input: recipe.includer.clone().unwrap_or(own),
        })
    }

    /// All options of a step that reads the source. The user's come last, and so win.
    pub fn source_options(&self, options: &[OsString]) -> Vec<OsString> {
        [&arguments(REPORTING), options, &self.source].concat()
    }

    /// All options of a step that reads IR.
    pub fn code_options(&self, options: &[OsString]) -> Vec<OsString> {
        let modes = self.source.iter().filter(|argument| is_mode(argument));
        arguments(REPORTING)
            .into_iter()
            .chain(options.iter().chain(modes).cloned())
            .collect()
    }

    /// A source that stands for the input, for a compiler that takes a text in place of a file.
    pub fn including_input(&self) -> String {
        include_directive(&self.input)
    }

    /// The output is assembly or IR as text, unless `options` has `-c` and names a file.
    pub fn compile(&self, options: &[OsString]) -> Result<Compilation, RunError> {
        self.execute(self.source_options(options), &self.input)
    }

    /// Like `compile`, with a change to the IR before it is optimised. `front` and `back` are
    /// the options of the two halves.
    pub fn compile_editing(
        &self,
        front: &[OsString],
        edit: impl FnOnce(&str) -> String,
        back: &[OsString],
    ) -> Result<Compilation, RunError> {
        const EDITED: &str = "module.ll";
        let unoptimised = arguments(["-emit-llvm", "-Xclang", "-disable-llvm-passes"]);
        let first = self.compile(&[front, &unoptimised].concat())?;
        if let Some(module) = &first.output {
            self.run.write(EDITED, edit(module))?;
        }
        self.go_on(first, EDITED, back)
    }

    /// Compiles the module that an earlier step left in the run's folder, unless that step failed.
    pub fn go_on(
        &self,
        earlier: Compilation,
        module: &str,
        options: &[OsString],
    ) -> Result<Compilation, RunError> {
        if earlier.output.is_none() {
            return Ok(earlier);
        }
        let mut next = self.execute(self.code_options(options), Path::new(module))?;
        next.log.insert_str(0, &earlier.log);
        Ok(next)
    }

    /// Starts a step for `go_on_with`, so that it loads while the one before it runs.
    pub fn stand_by(&self, options: &[OsString]) -> Result<Standby<'a>, RunError> {
        let streams = arguments(["-S", "-o", "-", "-x", "ir", "-"]);
        (self.run).stand_by(self.path, &[self.code_options(options), streams].concat())
    }

    /// Like `go_on`, with a step that stands by.
    pub fn go_on_with(
        &self,
        earlier: Compilation,
        module: &str,
        step: Standby,
    ) -> Result<Compilation, RunError> {
        if earlier.output.is_none() {
            return Ok(earlier);
        }
        let module = Disk::read_bytes(&self.run.folder().join(module));
        let module = module.map_err(|_| unusable(self.path, &earlier.log))?;
        let mut next = self.compilation(step.output(&module)?)?;
        next.log.insert_str(0, &earlier.log);
        Ok(next)
    }

    pub fn messages(&self, compilation: &Compilation, target: &str) -> Vec<Message> {
        let mut messages = messages::parse(&compilation.log, &self.locator);
        explain_refusal(&mut messages, self.path, target);
        messages
    }

    fn execute(&self, mut options: Vec<OsString>, input: &Path) -> Result<Compilation, RunError> {
        if !options.iter().any(|option| option == "-c") {
            options.extend(arguments(["-S", "-o", "-"]));
        }
        options.push(input.into());
        self.compilation(self.run.output(self.path, &options)?)
    }

    fn compilation(&self, output: Output) -> Result<Compilation, RunError> {
        if output.success {
            let text = String::from_utf8_lossy(&output.stdout).into_owned();
            return Ok(Compilation {
                output: Some(text),
                log: output.stderr,
            });
        }
        version::check(self.path, self.run)?;
        if !messages::parse(&output.stderr, &self.locator)
            .iter()
            .any(Message::is_error)
        {
            return Err(unusable(self.path, &output.stderr));
        }
        Ok(Compilation {
            output: None,
            log: output.stderr,
        })
    }
}

/// Whether a flag of the user's bears on optimisation, code generation or the choice of libraries.
fn is_mode(argument: &OsStr) -> bool {
    let is = |prefix: &str| argument.as_encoded_bytes().starts_with(prefix.as_bytes());
    is("-O")
        || is("-f")
        || is("-m") && !is("-mllvm")
        || is("-cl-") && !is("-cl-std") && !is("-cl-ext")
}

fn language_arguments(program: &Program) -> Vec<String> {
    let is_cpp =
        (program.recipe.path.extension()).is_some_and(|end| end.eq_ignore_ascii_case("clcpp"));
    let words: &[&str] = match program.recipe.language {
        Language::OpenCl if is_cpp => &["-x", "clcpp"],
        Language::OpenCl => {
            let standard = format!("-cl-std=CL{}", program.settings().opencl_version);
            // Clang 22 made this an error, and the compilers of drivers only warn of it.
            let lenience = "-Wno-error=incompatible-pointer-types".into();
            return vec!["-x".into(), "cl".into(), standard, lenience];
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
