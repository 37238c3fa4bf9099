//! How a text is built.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::language::Language;
use crate::asm::reader::includes;
use crate::config::Settings;
use crate::source::c::hash;

/// The flags whose next argument is a folder to search for included files.
const FOLDER_FLAGS: [&str; 3] = ["-iquote", "-isystem", "-idirafter"];

/// All that decides how a text is built, apart from the text, its target and the files around it.
#[derive(Clone, Debug)]
pub(crate) struct Recipe {
    /// The path is absolute. The file need not exist.
    pub path: PathBuf,
    pub language: Language,
    pub settings: Arc<Settings>,
    /// A header or a fragment is compiled through this file, which includes it.
    pub includer: Option<PathBuf>,
    /// The build is to be run, so what a driver loads must be kept.
    pub keeps_executable: bool,
}

impl Recipe {
    pub fn key(&self) -> u64 {
        hash(&(
            &self.path,
            self.language,
            &self.includer,
            self.keeps_executable,
            self.settings.key_for_tools(),
        ))
    }

    /// The file that the compiler starts at.
    pub fn root(&self) -> &Path {
        self.includer.as_deref().unwrap_or(&self.path)
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// The user's defines, include folders and flags, one argument each.
    pub fn arguments(&self) -> Vec<String> {
        let settings = &self.settings;
        let defines = settings.defines.iter().map(|define| format!("-D{define}"));
        let includes = settings.includes.iter();
        defines
            .chain(includes.map(|folder| format!("-I{}", folder.display())))
            .chain(settings.flags.iter().cloned())
            .collect()
    }

    /// Where an included file is looked for, after the folder of the file that names it.
    pub fn search_folders(&self) -> Vec<PathBuf> {
        let mut folders = match self.language {
            Language::Assembly => includes::folders(&self.path, &self.settings),
            _ => self.settings.includes.clone(),
        };
        folders.extend(self.paths_after(&FOLDER_FLAGS).map(Path::to_owned));
        folders
    }

    /// The files that are read in front of the text, in order.
    pub fn files_in_front(&self) -> impl Iterator<Item = &Path> {
        let preludes = self.settings.preludes.iter().map(PathBuf::as_path);
        preludes.chain(self.paths_after(&["-include"]))
    }

    fn paths_after(&self, flags: &[&str]) -> impl Iterator<Item = &Path> {
        let pairs = self.settings.flags.windows(2);
        (pairs.filter(|pair| flags.contains(&&*pair[0]))).map(|pair| Path::new(&pair[1]))
    }
}
