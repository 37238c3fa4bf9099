//! What the command lines of gcc, gfortran and clang have in common.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::clang;
use super::compiler::{Family, NativeCompiler};
use crate::asm::text::unescaped;
use crate::build::clang::arguments;
use crate::build::includes::{make_rule, prerequisites};
use crate::build::mirror::Mirror;
use crate::project::{Language, NativeLanguage, Recipe};
use crate::source::{Text, normal_path};
use crate::toolchain::{Output, Run, RunError};

/// The folders of a run that hold the text to compile, and the stand-ins for missing headers.
const SOURCE_FOLDER: &str = "source";
const EMPTY_HEADERS: &str = "empty-headers";

/// What a file is given beyond its settings, so that it compiles.
#[derive(Clone, Default)]
pub(crate) struct Aids {
    /// The compiler starts at this file, which includes the program.
    pub includer: Option<PathBuf>,
    /// Headers that are found nowhere else are looked for in these.
    pub last_folders: Vec<PathBuf>,
    /// The sources of the Fortran modules that it uses, each after those that it needs.
    pub modules: Vec<PathBuf>,
    pub(super) empty_headers: Option<PathBuf>,
}

pub(super) struct Invocation<'a> {
    pub compiler: &'a NativeCompiler,
    pub recipe: &'a Recipe,
    pub run: &'a Run,
    pub mirror: &'a Mirror,
    pub aids: &'a Aids,
    pub is_release_assumed: bool,
}

impl Invocation<'_> {
    pub fn source_folder(&self) -> PathBuf {
        self.run.folder().join(SOURCE_FOLDER)
    }

    /// `reporting` asks the compiler for its line tables and its remarks.
    pub fn compile(
        &self,
        text: &Text,
        flags: &[String],
        reporting: Vec<&str>,
    ) -> Result<Output, RunError> {
        let rule = make_rule("compiler");
        // With link-time optimisation, `-S` would give no machine code.
        let mut mode = vec!["-fno-lto", "-S", "-o", "-"];
        mode.extend(reporting);
        // gfortran lists what it reads only when it runs the preprocessor.
        if !self.is_fortran() || self.is_preprocessed_fortran() {
            mode.extend(["-MD", "-MF", &rule]);
        }
        self.output(text, flags, &mode)
    }

    /// Gives the folder of the empty files that it wrote, and their names.
    pub fn write_missing_headers(
        &self,
        text: &Text,
        flags: &[String],
    ) -> Result<(PathBuf, Vec<String>), RunError> {
        let rule = self.output(text, flags, &["-M", "-MG"])?.stdout;
        // The files that exist are listed by their absolute paths.
        let is_plain =
            |path: &PathBuf| (path.components()).all(|it| matches!(it, Component::Normal(_)));
        let missing = prerequisites(&String::from_utf8_lossy(&rule)).into_iter();
        let mut names: Vec<String> = (missing.filter(is_plain))
            .map(|path| path.to_string_lossy().into_owned())
            .collect();
        names.dedup();
        for name in &names {
            self.run.write(&format!("{EMPTY_HEADERS}/{name}"), "")?;
        }
        Ok((self.run.folder().join(EMPTY_HEADERS), names))
    }

    /// `mode` comes after the user's flags, and so wins over them.
    pub fn output(&self, text: &Text, flags: &[String], mode: &[&str]) -> Result<Output, RunError> {
        let source = self.write_source(text)?;
        let mut words = match self.compiler.family {
            Family::Clang => clang::target_arguments(self.compiler),
            _ => Vec::new(),
        };
        words.extend(arguments(["-x", self.language_name()]));
        words.extend(self.search_arguments());
        words.extend(self.is_release_assumed.then(|| "-DNDEBUG".into()));
        let defines = self.recipe.settings.defines.iter();
        words.extend(defines.map(|define| format!("-D{define}").into()));
        words.extend(flags.iter().map(|flag| self.mirror.argument(flag)));
        // Warnings are the business of the user's build, and of clangd.
        words.extend(arguments(["-w"].iter().chain(mode)));
        if self.aids.empty_headers.is_some() && self.language_name() == "c" {
            words.push("-Wno-implicit-function-declaration".into());
        }
        words.push(source.into());
        self.run.output(&self.compiler.path, &words)
    }

    /// Gives the file that the compiler starts at.
    fn write_source(&self, text: &Text) -> Result<PathBuf, RunError> {
        let Some(includer) = &self.aids.includer else {
            let name = self.recipe.path.file_name().unwrap_or_default();
            let name = format!("{SOURCE_FOLDER}/{}", name.to_string_lossy());
            return self.run.write(&name, text.as_bytes());
        };
        let mirrored = self.mirror.path(&self.recipe.path);
        if let Ok(name) = mirrored.strip_prefix(self.run.folder()) {
            self.run.write(&name.to_string_lossy(), text.as_bytes())?;
        }
        Ok(self.mirror.path(includer))
    }

    fn search_arguments(&self) -> Vec<OsString> {
        let settings = &self.recipe.settings;
        let seen = |option: &str, path: &Path| [option.into(), self.mirror.path(path).into()];
        let beside = if self.is_fortran() { "-I" } else { "-iquote" };
        let mut words = Vec::from(seen(beside, self.recipe.folder()));
        words.extend(settings.includes.iter().flat_map(|it| seen("-I", it)));
        words.extend(settings.preludes.iter().flat_map(|it| seen("-include", it)));
        if self.is_fortran() {
            words.extend(self.module_folders().iter().flat_map(|it| seen("-I", it)));
        }
        words.extend((self.aids.last_folders.iter()).flat_map(|it| seen("-idirafter", it)));
        let empty_headers = self.aids.empty_headers.iter();
        words.extend(empty_headers.flat_map(|it| [OsString::from("-idirafter"), it.into()]));
        words
    }

    /// A build has written its `.mod` files into its working folder, or where `-J` says.
    fn module_folders(&self) -> Vec<PathBuf> {
        let Some(command) = &self.recipe.settings.command else {
            return Vec::new();
        };
        let named = command
            .flags
            .iter()
            .enumerate()
            .filter_map(|(index, flag)| match flag.strip_prefix("-J")? {
                "" => command.flags.get(index + 1).map(String::as_str),
                folder => Some(folder),
            });
        named
            .chain([""])
            .map(|it| command.folder.join(it))
            .collect()
    }

    fn is_fortran(&self) -> bool {
        self.recipe.language == Language::Native(NativeLanguage::Fortran)
    }

    fn extension(&self) -> &str {
        (self.recipe.path.extension().and_then(|it| it.to_str())).unwrap_or_default()
    }

    fn is_preprocessed_fortran(&self) -> bool {
        self.extension().starts_with('F') || self.extension() == "fpp"
    }

    fn language_name(&self) -> &'static str {
        let is_fixed_form = NativeLanguage::is_fixed_form(&self.recipe.path);
        match self.recipe.language {
            Language::Native(NativeLanguage::Cpp) => "c++",
            _ if !self.is_fortran() => "c",
            _ => match (is_fixed_form, self.is_preprocessed_fortran()) {
                (true, true) => "f77-cpp-input",
                (true, false) => "f77",
                (false, true) => "f95-cpp-input",
                (false, false) => "f95",
            },
        }
    }
}

/// Keeps what a preprocessor made of the file at `path`, each line where the file has it.
pub(super) fn own_lines(preprocessed: &str, path: &Path) -> Text {
    static MARKER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"^# ([0-9]{1,7}) "(.*)""#).expect("the pattern is valid"));
    let own = normal_path(path);
    let mut lines: Vec<String> = Vec::new();
    let mut next_index = None;
    for line in preprocessed.lines() {
        if let Some((_, [number, file])) = MARKER.captures(line).map(|it| it.extract()) {
            let is_own = normal_path(Path::new(&unescaped(file))) == own;
            let index = number
                .parse::<usize>()
                .ok()
                .and_then(|it| it.checked_sub(1));
            next_index = index.filter(|_| is_own);
        } else if let Some(index) = &mut next_index {
            lines.resize(lines.len().max(*index + 1), String::new());
            // gcc breaks a line where a macro of a system header stands in it.
            if !line.trim_start().starts_with('#') {
                lines[*index].extend([" ", line]);
            }
            *index += 1;
        }
    }
    Text::new(lines.join("\n"))
}
