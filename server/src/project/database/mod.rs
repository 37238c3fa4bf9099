//! Finding a file's entry in `compile_commands.json`.

mod arguments;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use crate::config::CompileCommand;
use crate::source::{Text, normal_path, real_path};
use crate::toolchain::ByStamp;

const FILE_NAME: &str = "compile_commands.json";
const MOST_REMEMBERED: usize = 8;

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// The entries by the normal path of their file. A file that is built twice keeps its first.
pub(crate) struct Database {
    path: PathBuf,
    entries: HashMap<PathBuf, Entry>,
}

/// The databases that may speak of a file, nearest first.
#[derive(Default)]
pub(crate) struct Databases {
    found: Vec<Arc<Database>>,
    /// Every path that was tried, as a database may appear at any of them.
    pub tried: Vec<PathBuf>,
    /// Each names a database that cannot be read, and says why.
    pub problems: Vec<String>,
}

impl Databases {
    /// Looks beside the file, above it, and in `build` in each of those folders.
    pub fn around(file: &Path) -> Databases {
        type Read = Result<Arc<Database>, String>;
        static READ: LazyLock<ByStamp<Read>> = LazyLock::new(|| ByStamp::new(MOST_REMEMBERED));
        let mut databases = Databases::default();
        for folder in normal_path(file).ancestors().skip(1) {
            for path in [folder.join(FILE_NAME), folder.join("build").join(FILE_NAME)] {
                match READ.get(&path, || Database::read(&path).map(Arc::new)) {
                    Some(Ok(database)) => databases.found.push(database),
                    Some(Err(reason)) => databases.problems.push(format!(
                        "{} is left out, as it is no compile database: {reason}",
                        path.display()
                    )),
                    None => {}
                }
                databases.tried.push(path);
            }
        }
        databases
    }

    pub fn command_for(&self, file: &Path) -> Option<CompileCommand> {
        if self.found.is_empty() {
            return None;
        }
        let spellings = [normal_path(file), real_path(file)];
        self.found.iter().find_map(|database| {
            let entry = spellings
                .iter()
                .find_map(|path| database.entries.get(path))?;
            Some(database.command(entry))
        })
    }
}

impl Database {
    fn read(path: &Path) -> Result<Database, String> {
        if !path.is_file() {
            return Err("it is not a regular file".into());
        }
        let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
        let listed: Vec<Entry> =
            serde_json::from_str(&Text::decode(&bytes)).map_err(|error| error.to_string())?;
        let mut entries = HashMap::new();
        for mut entry in listed {
            entry.directory = path.with_file_name("").join(&entry.directory);
            let file = normal_path(&entry.directory.join(&entry.file));
            entries.entry(file).or_insert(entry);
        }
        Ok(Database {
            path: path.to_owned(),
            entries,
        })
    }

    fn command(&self, entry: &Entry) -> CompileCommand {
        let split = || shlex::split(entry.command.as_deref()?);
        let words = entry.arguments.clone().or_else(split).unwrap_or_default();
        CompileCommand {
            database: self.path.clone(),
            ..arguments::read(words, &entry.directory, &entry.file)
        }
    }
}
