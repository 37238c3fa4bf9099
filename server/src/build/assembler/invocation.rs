//! A program in a tool's temporary folder, and the arguments that lead the tool to it.

use std::ffi::OsString;
use std::path::Path;

use crate::asm::Isa;
use crate::asm::reader::{Format, Object, Source, expanded};
use crate::build::clang::arguments;
use crate::build::includes::{header_list_arguments, make_rule};
use crate::build::mirror::Mirror;
use crate::build::program::Program;
use crate::build::request::Failure;
use crate::source::Files;
use crate::toolchain::{self, Output, Run, RunError, Tool};

/// The source's name in the temporary folder, and so in the tools' messages.
pub(super) const SOURCE: &str = "kernel-lens-source";

const NASM_LIMITS: &str = "--limit-rep 250000 --limit-macro-levels 1000 --limit-lines 50000000";

pub(super) struct Invocation<'a> {
    pub program: &'a Program,
    pub format: Format,
    pub run: &'a Run,
    files: &'a dyn Files,
    mirror: Mirror,
}

impl<'a> Invocation<'a> {
    pub fn new(
        program: &'a Program,
        format: Format,
        files: &'a dyn Files,
        run: &'a Run,
    ) -> Result<Invocation<'a>, RunError> {
        run.write(SOURCE, format!("{}\n", program.text.as_str()))?;
        Ok(Invocation {
            mirror: Mirror::new(program, run)?,
            program,
            format,
            run,
            files,
        })
    }

    pub fn source(&self) -> Source<'_> {
        Source {
            path: &self.program.recipe.path,
            text: &self.program.text,
            format: self.format,
            settings: self.program.settings(),
            files: self.files,
        }
    }

    /// Runs a tool. Its messages name the real files.
    pub fn output(&self, tool: Tool, arguments: &[OsString]) -> Result<Output, Failure> {
        let path = toolchain::find(tool, &self.program.settings().tools)?;
        let mut output = self.run.output(&path, arguments)?;
        output.stderr = self.mirror.with_real_paths(&output.stderr);
        Ok(output)
    }

    pub fn with_real_paths(&self, output: &[u8]) -> String {
        self.mirror
            .with_real_paths(&String::from_utf8_lossy(output))
    }

    /// `option FOLDER` for each include folder.
    pub fn include_arguments(&self, option: &str) -> Vec<OsString> {
        let folders = self.program.recipe.search_folders();
        // nasm joins a folder and a name with nothing between them.
        let pair = |folder: &Path| [option.into(), self.mirror.path(folder).join("").into()];
        folders.iter().flat_map(|folder| pair(folder)).collect()
    }

    pub fn define_arguments(&self) -> impl Iterator<Item = OsString> {
        let defines = self.program.settings().defines.iter();
        defines.map(|define| format!("-D{define}").into())
    }

    /// The arguments that make clang preprocess the source.
    pub fn c_preprocessor_arguments(&self) -> Vec<OsString> {
        let settings = self.program.settings();
        let mut words = self.clang_arguments("assembler-with-cpp");
        words.extend(self.include_arguments("-iquote"));
        for folder in &settings.includes {
            words.extend(["-I".into(), self.mirror.path(folder).into()]);
        }
        words.extend(self.define_arguments());
        words.extend(expanded::c_flags(settings).map(|flag| self.mirror.argument(flag)));
        words.extend(header_list_arguments(self.run.folder()));
        words.extend(arguments(["-w", "-E", SOURCE]));
        words
    }

    /// These name the file's own ISA and platform, as real files sit inside `#ifdef __aarch64__`.
    pub fn clang_arguments(&self, language: &str) -> Vec<OsString> {
        let architecture = match self.format.isa() {
            Isa::X86 => "x86_64",
            Isa::Aarch64 => "aarch64",
        };
        let platform = match self.format.object {
            Object::Elf => "linux-gnu",
            Object::MachO => "apple-darwin",
            Object::Coff => "windows-gnu",
        };
        let target = format!("--target={architecture}-{platform}");
        arguments([
            "-fno-crash-diagnostics",
            "-Qunused-arguments",
            &target,
            "-x",
            language,
        ])
    }

    /// `mode` says what nasm is to write. Under its default format, `[map all PATH]` in a source
    /// would write a file too.
    pub fn nasm_arguments(&self, mode: &[&str]) -> Vec<OsString> {
        let format = match self.format.object {
            Object::Coff => "win64",
            Object::Elf | Object::MachO => "elf64",
        };
        let mut words = self.include_arguments("-I");
        words.extend(self.define_arguments());
        words.extend(arguments(["-f", format, SOURCE]));
        words.extend(arguments(
            NASM_LIMITS.split(' ').chain(mode.iter().copied()),
        ));
        words.extend(arguments(["-MD", &make_rule("nasm")]));
        words
    }
}
