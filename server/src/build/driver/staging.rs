//! A program as a source text and options for a driver, which can only read from disk.

use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use crate::build::mirror::Mirror;
use crate::build::program::Program;
use crate::toolchain::{Run, RunError, link};

pub(super) struct Staged {
    pub source: String,
    pub options: String,
    mirror: Mirror,
    /// Each include folder as the driver names it, and as the user does.
    folders: Vec<(String, PathBuf)>,
}

impl Staged {
    pub fn new(program: &Program, run: &Run) -> Result<Staged, RunError> {
        let (recipe, settings) = (&program.recipe, program.settings());
        let mirror = Mirror::with_own_text(program, run)?;
        let defines = settings.defines.iter().map(|define| {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            format!("#define {name} {value}\n")
        });
        let undefines = (settings.flags.iter())
            .filter_map(|flag| Some(format!("#undef {}\n", flag.strip_prefix("-U")?)));
        let source = defines
            .chain(undefines)
            .chain([mirror.including(program)])
            .collect();
        // Drivers split their options at spaces, so each folder goes by a link with a plain name.
        let (mut options, mut folders) = (standard_options(program), Vec::new());
        for real in recipe
            .search_folders()
            .into_iter()
            .chain([recipe.folder().to_owned()])
        {
            let name = format!("folder{}.link", folders.len());
            link(&mirror.path(&real), &run.folder().join(&name))
                .map_err(RunError::no_temporary_file)?;
            options += &format!(" -I {name}");
            folders.push((name, real));
        }
        Ok(Staged {
            source,
            options,
            mirror,
            folders,
        })
    }

    /// A build log with the user's paths, and in clang's order where PoCL has its own.
    pub fn clang_log(&self, log: &str) -> String {
        static KIND_FIRST: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("(?m)^(error|warning): (.+?:[0-9]+:[0-9]+)(?: <Spelling=[^>]*>)?: ")
                .expect("a valid pattern")
        });
        let log = self
            .mirror
            .with_real_paths(&KIND_FIRST.replace_all(log, "$2: $1: "));
        self.folders.iter().fold(log, |log, (staged, real)| {
            log.replace(staged, &real.to_string_lossy())
        })
    }
}

/// Of the user's flags, a driver gets those that the OpenCL standard has.
fn standard_options(program: &Program) -> String {
    let is_standard =
        |flag: &&String| flag.starts_with("-cl-") || ["-w", "-Werror"].contains(&flag.as_str());
    let mut options: Vec<String> = program
        .settings()
        .flags
        .iter()
        .filter(is_standard)
        .cloned()
        .collect();
    if !options.iter().any(|option| option.starts_with("-cl-std=")) {
        // The standard has no such option for 1.0, all of which 1.1 has.
        let version = program.settings().opencl_version.replace("1.0", "1.1");
        options.push(format!("-cl-std=CL{version}"));
    }
    options.join(" ")
}
