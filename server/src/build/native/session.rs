//! Compiles variants of one program in one temporary folder.

use std::path::Path;

use super::c_family::{Aids, Invocation};
use super::compiler::{Family, NativeCompiler};
use super::flags::Flags;
use super::machine_code::MachineCode;
use super::{clang, gcc, log, rustc};
use crate::build::clang::unusable;
use crate::build::includes::make_rule;
use crate::build::message::Message;
use crate::build::mirror::Mirror;
use crate::build::program::Program;
use crate::project::{Language, NativeLanguage, Recipe};
use crate::source::{Disk, Files, Text, normal_path};
use crate::toolchain::{Output, Run, RunError};

pub(crate) struct Session<'a> {
    pub compiler: &'a NativeCompiler,
    pub flags: Flags,
    pub aids: Aids,
    program: &'a Program,
    run: &'a Run,
    mirror: Mirror,
}

/// One way to compile the program.
#[derive(Clone, Copy)]
pub(crate) struct Variant<'a> {
    /// The program's text, or an edit of it that moves no line. Rust takes no edits.
    pub text: &'a Text,
    /// They follow the session's flags.
    pub more_flags: &'a [String],
    /// No loop is vectorised or partly unrolled, so a machine iteration is one of the source's.
    pub is_scalar: bool,
}

impl<'a> Variant<'a> {
    pub fn plain(text: &'a Text) -> Variant<'a> {
        Variant::with_flags(text, &[])
    }

    pub fn with_flags(text: &'a Text, more_flags: &'a [String]) -> Variant<'a> {
        Variant {
            text,
            more_flags,
            is_scalar: false,
        }
    }
}

impl<'a> Session<'a> {
    pub fn new(
        compiler: &'a NativeCompiler,
        program: &'a Program,
        run: &'a Run,
    ) -> Result<Session<'a>, RunError> {
        // A module or a header is found by its path, so its own text stands in the mirror too.
        let mut mirrored = program.clone();
        let recipe = &program.recipe;
        if recipe.includer.is_some() || recipe.language == Language::Native(NativeLanguage::Rust) {
            (mirrored.substitutes).insert(normal_path(&recipe.path), program.text.clone());
        }
        let mirror = Mirror::new(&mirrored, run)?;
        Ok(Session {
            compiler,
            flags: Flags::of(program.settings()),
            aids: Aids::default(),
            program,
            run,
            mirror,
        })
    }

    /// The inner error holds the compiler's errors.
    pub fn compile(&self, variant: Variant) -> Result<Result<MachineCode, Vec<Message>>, RunError> {
        let flags = [&self.flags.words, variant.more_flags].concat();
        let output = match self.compiler.family {
            Family::Clang => {
                self.compile_c(variant, &flags, clang::reporting(variant.is_scalar))?
            }
            Family::Gcc => self.compile_c(variant, &flags, gcc::reporting(variant.is_scalar))?,
            Family::Rustc | Family::Cargo => {
                let invocation = rustc::Invocation {
                    compiler: self.compiler,
                    path: self.path(),
                    run: self.run,
                    mirror: &self.mirror,
                };
                invocation.compile(&self.flags, variant.more_flags, variant.is_scalar)?
            }
        };
        let log = self.with_real_paths(&output.stderr);
        if !output.success {
            return self.errors(&log).map(Err);
        }
        let assembly = self.with_real_paths(&String::from_utf8_lossy(&output.stdout));
        let remarks = log::remarks(&log, self.path());
        Ok(Ok(MachineCode::read(
            &assembly,
            self.compiler,
            self.path(),
            remarks,
        )))
    }

    /// Gives a text of C or C++ with its macros expanded and every line in its place. Errors are
    /// passed over, as far as the preprocessor goes on after them.
    pub fn expand_macros(&self, text: &Text) -> Result<Text, RunError> {
        let output = self.invocation().output(text, &self.flags.words, &["-E"])?;
        let expanded = self.with_real_paths(&String::from_utf8_lossy(&output.stdout));
        Ok(super::c_family::own_lines(&expanded, self.path()))
    }

    /// Lets empty files stand for the headers that cannot be found, and gives their names.
    pub fn replace_missing_headers(&mut self, text: &Text) -> Result<Vec<String>, RunError> {
        let (folder, names) = (self.invocation()).write_missing_headers(text, &self.flags.words)?;
        self.aids.empty_headers = Some(folder);
        Ok(names)
    }

    /// Takes up the build that an earlier session has found to work.
    pub fn resume(&mut self, flags: &Flags, aids: &Aids) -> Result<(), RunError> {
        (self.flags, self.aids) = (flags.clone(), aids.clone());
        self.compile_modules().map(drop)
    }

    /// Makes the `.mod` files of the aids' modules, and gives the errors of the first that fails.
    pub fn compile_modules(&self) -> Result<Vec<Message>, RunError> {
        let names = (self.aids.modules.iter()).map(|it| it.to_string_lossy().replace(' ', "\\ "));
        let rule = format!("modules: {}", Vec::from_iter(names).join(" "));
        self.run.write(&make_rule("modules"), rule)?;
        for path in &self.aids.modules {
            let recipe = Recipe {
                path: path.clone(),
                ..self.program.recipe.clone()
            };
            let saved = || Disk.read(path).unwrap_or_default();
            let text = self
                .program
                .substitutes
                .get(path)
                .cloned()
                .unwrap_or_else(saved);
            let invocation = Invocation {
                recipe: &recipe,
                ..self.invocation()
            };
            let mode = ["-fsyntax-only", "-fno-diagnostics-show-caret"];
            let output = invocation.output(&text, &self.flags.words, &mode)?;
            if !output.success {
                let copies = invocation.source_folder();
                let log = (output.stderr).replace(
                    &*copies.to_string_lossy(),
                    &recipe.folder().to_string_lossy(),
                );
                return self.errors(&self.with_real_paths(&log));
            }
        }
        Ok(Vec::new())
    }

    fn errors(&self, log: &str) -> Result<Vec<Message>, RunError> {
        let errors = log::errors(log, &self.program.recipe);
        match errors.is_empty() {
            true => Err(unusable(&self.compiler.path, log)),
            false => Ok(errors),
        }
    }

    fn compile_c(
        &self,
        variant: Variant,
        flags: &[String],
        reporting: Vec<&str>,
    ) -> Result<Output, RunError> {
        self.invocation().compile(variant.text, flags, reporting)
    }

    fn invocation(&self) -> Invocation<'_> {
        Invocation {
            compiler: self.compiler,
            recipe: &self.program.recipe,
            run: self.run,
            mirror: &self.mirror,
            aids: &self.aids,
            is_release_assumed: self.flags.is_release_assumed,
        }
    }

    fn path(&self) -> &Path {
        &self.program.recipe.path
    }

    fn with_real_paths(&self, output: &str) -> String {
        let copies = self.invocation().source_folder();
        let real = self.program.recipe.folder().to_string_lossy();
        (self.mirror.with_real_paths(output)).replace(&*copies.to_string_lossy(), &real)
    }
}
