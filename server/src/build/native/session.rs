//! Compiles variants of one program in one temporary folder.

use std::path::{Path, PathBuf};

use super::c_family::Invocation;
use super::compiler::{Family, NativeCompiler};
use super::flags::Flags;
use super::machine_code::MachineCode;
use super::{clang, gcc, log, rustc};
use crate::build::clang::unusable;
use crate::build::message::Message;
use crate::build::mirror::Mirror;
use crate::build::program::Program;
use crate::source::Text;
use crate::toolchain::{Output, Run, RunError};

pub(crate) struct Session<'a> {
    pub compiler: &'a NativeCompiler,
    pub flags: Flags,
    /// Headers that are found nowhere else are looked for in these.
    pub last_folders: Vec<PathBuf>,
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
        let mirror = match compiler.family {
            Family::Clang | Family::Gcc => Mirror::new(program, run)?,
            Family::Rustc | Family::Cargo => rustc::mirror(program, run)?,
        };
        Ok(Session {
            compiler,
            flags: Flags::of(program.settings()),
            last_folders: Vec::new(),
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
            let errors = log::errors(&log, &self.program.recipe);
            return match errors.is_empty() {
                true => Err(unusable(&self.compiler.path, &log)),
                false => Ok(Err(errors)),
            };
        }
        let assembly = self.with_real_paths(&String::from_utf8_lossy(&output.stdout));
        let remarks = log::remarks(&log, self.path());
        Ok(Ok(MachineCode::read(
            &assembly,
            self.compiler.isa,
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
        self.last_folders.push(folder);
        Ok(names)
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
            last_folders: &self.last_folders,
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
