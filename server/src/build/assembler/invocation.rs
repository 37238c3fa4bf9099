//! A program in a tool's temporary folder, and the arguments that lead the tool to it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::setup::Setup;
use crate::asm::Isa;
use crate::asm::reader::{Format, Object, Source, expanded};
use crate::build::clang::arguments;
use crate::build::includes::{header_list_arguments, make_rule};
use crate::build::mirror::Mirror;
use crate::build::program::Program;
use crate::build::request::Failure;
use crate::config::Settings;
use crate::source::{Files, normal_path};
use crate::toolchain::{self, Output, Run, RunError, Tool};

/// The source's name in the temporary folder, and so in the tools' messages.
pub(super) const SOURCE: &str = "kernel-lens-source";

const NASM_LIMITS: &str = "--limit-rep 250000 --limit-macro-levels 1000 --limit-lines 50000000";

/// The includer's text above a fragment.
const CONTEXT: &str = "kernel-lens-context";
/// Empty files stand in here for missing headers. It is deep, so that `../config.h` has a place.
const STAND_INS: &str = "missing/1/2/3";

/// What all the runs of one job share.
pub(super) struct Workplace<'a> {
    pub program: &'a Program,
    pub files: &'a dyn Files,
    pub run: &'a Run,
}

impl Workplace<'_> {
    pub fn source<'a>(&'a self, format: Format, settings: &'a Settings) -> Source<'a> {
        Source {
            path: &self.program.recipe.path,
            text: &self.program.text,
            format,
            settings,
            files: self.files,
        }
    }
}

pub(super) struct Invocation<'a> {
    pub format: Format,
    pub run: &'a Run,
    /// These are the user's settings, with the setup's folders and defines.
    pub settings: Settings,
    workplace: &'a Workplace<'a>,
    setup: &'a Setup,
    mirror: Mirror,
}

/// A name that leads out of the folder of stand-ins must not be written to.
pub(super) fn can_stand_in_for(header: &str) -> bool {
    let path = normal_path(&Path::new("/").join(STAND_INS).join(header));
    Path::new(header).is_relative()
        && path.starts_with("/missing")
        && header.matches("..").count() <= 3
}

impl<'a> Invocation<'a> {
    pub fn new(
        workplace: &'a Workplace,
        format: Format,
        setup: &'a Setup,
    ) -> Result<Invocation<'a>, RunError> {
        let Workplace {
            program,
            files,
            run,
        } = *workplace;
        run.write(SOURCE, format!("{}\n", program.text.as_str()))?;
        let stand_ins = run.folder().join(STAND_INS);
        // An earlier setup of this job may have left others.
        let _ = std::fs::remove_dir_all(run.folder().join("missing"));
        for header in &setup.missing {
            let path = normal_path(&stand_ins.join(header));
            (std::fs::create_dir_all(&stand_ins))
                .and_then(|()| std::fs::create_dir_all(path.parent().unwrap_or(&stand_ins)))
                .and_then(|()| std::fs::write(path, ""))
                .map_err(RunError::no_temporary_file)?;
        }
        let mut settings = program.settings().clone();
        if let Some(includer) = &setup.includer {
            let text = files.read(&includer.path).unwrap_or_default();
            run.write(CONTEXT, expanded::context_above(&text, includer.line))?;
        }
        settings.includes.extend_from_slice(&setup.folders);
        settings.defines.extend(setup.defines().cloned());
        Ok(Invocation {
            mirror: Mirror::new(program, run)?,
            format,
            run,
            settings,
            workplace,
            setup,
        })
    }

    pub fn source(&self) -> Source<'_> {
        self.workplace.source(self.format, &self.settings)
    }

    /// Runs a tool. Its messages name the real files.
    pub fn output(&self, tool: Tool, arguments: &[OsString]) -> Result<Output, Failure> {
        let path = toolchain::find(tool, &self.settings.tools)?;
        let mut output = self.run.output(&path, arguments)?;
        output.stderr = self.mirror.with_real_paths(&output.stderr);
        Ok(output)
    }

    pub fn with_real_paths(&self, output: &[u8]) -> String {
        self.mirror
            .with_real_paths(&String::from_utf8_lossy(output))
    }

    /// Gives `option FOLDER` for each include folder.
    pub fn include_arguments(&self, option: &str) -> Vec<OsString> {
        let folders = self.workplace.program.recipe.search_folders();
        self.folder_arguments(option, folders.iter().chain(&self.setup.folders))
    }

    fn folder_arguments<'f>(
        &self,
        option: &str,
        folders: impl Iterator<Item = &'f PathBuf>,
    ) -> Vec<OsString> {
        // nasm joins a folder and a name with nothing between them.
        let pair = |folder: &PathBuf| [option.into(), self.mirror.path(folder).join("").into()];
        folders.flat_map(pair).collect()
    }

    /// These follow all other folders, so that a stand-in never hides a real header.
    fn setup_arguments(&self, last_folder: &str, in_front: &str) -> Vec<OsString> {
        let mut words = arguments([last_folder, &format!("{STAND_INS}/")]);
        if let Some(prelude) = &self.setup.prelude {
            words.extend([in_front.into(), self.mirror.path(prelude).into()]);
        }
        if self.setup.includer.is_some() {
            words.extend(arguments([in_front, CONTEXT]));
        }
        words
    }

    pub fn define_arguments(&self) -> impl Iterator<Item = OsString> {
        let defines = self.settings.defines.iter();
        defines.map(|define| format!("-D{define}").into())
    }

    /// The arguments that make clang preprocess the source.
    pub fn c_preprocessor_arguments(&self) -> Vec<OsString> {
        let settings = &self.settings;
        let mut words = self.clang_arguments("assembler-with-cpp");
        words.extend(self.include_arguments("-iquote"));
        words.extend(self.folder_arguments("-I", settings.includes.iter()));
        words.extend(self.define_arguments());
        words.extend(expanded::c_flags(settings).map(|flag| self.mirror.argument(flag)));
        words.extend(self.setup_arguments("-idirafter", "-include"));
        words.extend(header_list_arguments(self.run.folder()));
        words.extend(arguments(["-w", "-ferror-limit=100", "-E", SOURCE]));
        words
    }

    /// These name the file's own ISA and platform, as real files sit inside `#ifdef __aarch64__`.
    pub fn clang_arguments(&self, language: &str) -> Vec<OsString> {
        let architecture = self.format.isa().architecture();
        let platform = match self.format.object {
            _ if self.format.isa() == Isa::Amdgpu => self.gpu_platform(),
            Object::Elf => "linux-gnu",
            Object::MachO => "apple-darwin",
            Object::Coff => "windows-gnu",
        };
        let target = format!("--target={architecture}-{platform}");
        let mut words = arguments([
            "-fno-crash-diagnostics",
            "-Qunused-arguments",
            &target,
            "-x",
            language,
        ]);
        if self.format.isa() == Isa::Amdgpu {
            words.push("-nogpulib".into());
            words.extend(
                self.settings
                    .gpu
                    .first()
                    .map(|gpu| format!("-mcpu={gpu}").into()),
            );
            words.extend((self.settings.wave_size == Some(64)).then(|| "-mwavefrontsize64".into()));
        }
        words
    }

    /// The assembler refuses a file whose `.amdgcn_target` names another runtime than its own.
    fn gpu_platform(&self) -> &'static str {
        let mut others = ["amd-amdpal", "mesa-mesa3d"].into_iter();
        let is_named = |name: &&str| {
            self.workplace
                .program
                .text
                .contains(&format!("amdgcn-{name}"))
        };
        others.find(is_named).unwrap_or("amd-amdhsa")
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
        for pair in self
            .settings
            .flags
            .windows(2)
            .filter(|it| it[0] == "-include")
        {
            words.extend(["-P".into(), self.mirror.argument(&pair[1])]);
        }
        words.extend(self.setup_arguments("-I", "-P"));
        words.extend(arguments(["-f", format, SOURCE]));
        words.extend(arguments(
            NASM_LIMITS.split(' ').chain(mode.iter().copied()),
        ));
        words.extend(arguments(["-MD", &make_rule("nasm")]));
        words
    }
}
