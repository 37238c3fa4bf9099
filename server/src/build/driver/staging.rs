//! A copy of a program's files for a driver, which can only read from disk.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::build::program::{Program, forced_includes, normal};
use crate::build::staging::write_with_folders;
use crate::toolchain::RunError;

pub(super) struct Staged {
    pub source: String,
    pub options: String,
    /// Each folder as the driver names it, and as the user does.
    folders: Vec<(PathBuf, PathBuf)>,
}

impl Staged {
    pub fn new(program: &Program, folder: &Path) -> Result<Staged, RunError> {
        let tree = folder.join("tree");
        let copy = |path: &Path| tree.join(normal(path).components().skip(1).collect::<PathBuf>());
        for header in &program.headers {
            write_with_folders(&copy(&header.path), &header.text)?;
        }
        write_with_folders(&copy(&program.path), &program.text)?;
        let given = &program.options;
        let forced = forced_includes(&given.flags);
        let files = given
            .preludes
            .iter()
            .map(|path| &**path)
            .chain(forced)
            .chain([&*program.path]);
        let defines = given.defines.iter().map(|define| {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            format!("#define {name} {value}\n")
        });
        let undefines = given
            .flags
            .iter()
            .filter_map(|flag| Some(format!("#undef {}\n", flag.strip_prefix("-U")?)));
        let includes = files.map(|path| format!("#include \"{}\"\n", copy(path).display()));
        let mut staged = Staged {
            source: defines.chain(undefines).chain(includes).collect(),
            options: standard_options(program),
            folders: vec![(tree.clone(), PathBuf::new())],
        };
        // Drivers split their options at spaces, so each folder goes by a link with a plain name.
        // The real folders come last, for includes that only the preprocessor can follow.
        let copies = given.includes.iter().map(|real| (copy(real), &**real));
        let reals = program
            .path
            .parent()
            .into_iter()
            .chain(given.includes.iter().map(|real| &**real));
        for (index, (linked, real)) in copies
            .chain(reals.map(|real| (real.to_owned(), real)))
            .enumerate()
        {
            let name = format!("folder{index}.d");
            std::os::unix::fs::symlink(linked, folder.join(&name))
                .map_err(|error| RunError::Failed(error.to_string()))?;
            staged.options += &format!(" -I {name}");
            staged.folders.push((name.into(), real.to_owned()));
        }
        Ok(staged)
    }

    /// A build log with the user's paths, and in clang's order where PoCL has its own.
    pub fn clang_log(&self, log: &str) -> String {
        static KIND_FIRST: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new("(?m)^(error|warning): (.+?:[0-9]+:[0-9]+)(?: <Spelling=[^>]*>)?: ")
                .expect("a valid pattern")
        });
        let log = KIND_FIRST.replace_all(log, "$2: $1: ").into_owned();
        self.folders.iter().fold(log, |log, (staged, real)| {
            log.replace(&*staged.to_string_lossy(), &real.to_string_lossy())
        })
    }
}

/// Of the user's flags, a driver gets those that the OpenCL standard has.
fn standard_options(program: &Program) -> String {
    let is_standard =
        |flag: &&String| flag.starts_with("-cl-") || ["-w", "-Werror"].contains(&flag.as_str());
    let mut options: Vec<String> = program
        .options
        .flags
        .iter()
        .filter(is_standard)
        .cloned()
        .collect();
    if !options.iter().any(|option| option.starts_with("-cl-std=")) {
        options.push(format!("-cl-std=CL{}", program.options.opencl_version));
    }
    options.join(" ")
}
