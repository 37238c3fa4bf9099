//! The Cargo package around a file of Rust, as its manifest tells it. Nothing here runs cargo.

use std::path::{Path, PathBuf};

use toml::{Table, Value};

use crate::source::Disk;

const MANIFEST: &str = "Cargo.toml";

/// The folders whose files are crates of their own, and cargo's flag for each.
const CRATE_FOLDERS: [(&str, &str); 4] = [
    ("src/bin", "bin"),
    ("examples", "example"),
    ("benches", "bench"),
    ("tests", "test"),
];

pub(crate) struct Package {
    pub manifest: PathBuf,
    pub name: String,
    pub edition: String,
    pub default_features: Vec<String>,
    folder: PathBuf,
    table: Table,
}

/// The file at which a compile starts.
pub(crate) struct CrateRoot {
    pub path: PathBuf,
    /// They make cargo choose this crate.
    pub cargo_arguments: Vec<String>,
}

impl CrateRoot {
    pub fn alone(path: &Path) -> CrateRoot {
        CrateRoot {
            path: path.to_owned(),
            cargo_arguments: Vec::new(),
        }
    }
}

impl Package {
    pub fn around(file: &Path) -> Option<Package> {
        let mut manifests = (file.ancestors().skip(1)).filter_map(|it| Some((it, read(it)?)));
        let (folder, table) = manifests.next()?;
        let package = table.get("package")?;
        let edition_in = |table: &Table| {
            let shared = table.get("workspace")?.get("package")?;
            Some(shared.get("edition")?.as_str()?.to_owned())
        };
        let edition = match package.get("edition") {
            None => Some("2015".into()),
            Some(Value::String(edition)) => Some(edition.clone()),
            Some(_) => edition_in(&table).or_else(|| manifests.find_map(|it| edition_in(&it.1))),
        };
        Some(Package {
            manifest: folder.join(MANIFEST),
            name: package.get("name")?.as_str()?.into(),
            edition: edition.unwrap_or("2021".into()),
            default_features: default_features(&table),
            folder: folder.to_owned(),
            table,
        })
    }

    /// Whether it takes cargo to build the package whole.
    pub fn needs_cargo(&self) -> bool {
        let dependencies = self.table.get("dependencies").and_then(Value::as_table);
        dependencies.is_some_and(|it| !it.is_empty()) || self.folder.join("build.rs").is_file()
    }

    /// Gives the crate that holds a file. A module counts as the library's, if there is one.
    pub fn root_of(&self, file: &Path) -> CrateRoot {
        let root = |path: PathBuf, kind: &str, name: &str| CrateRoot {
            path,
            cargo_arguments: vec![format!("--{kind}={name}")],
        };
        for (folder, kind) in CRATE_FOLDERS {
            let listed = self.table.get(kind).and_then(Value::as_array);
            for target in listed.into_iter().flatten() {
                let field = |name| target.get(name).and_then(Value::as_str);
                if field("path").is_some_and(|path| self.folder.join(path) == file) {
                    return root(file.into(), kind, field("name").unwrap_or(&self.name));
                }
            }
            let folder = self.folder.join(folder);
            if let Some(first) = file
                .strip_prefix(&folder)
                .ok()
                .and_then(|it| it.iter().next())
            {
                let start = folder.join(first);
                let name = start.file_stem().unwrap_or_default().to_string_lossy();
                let path = if start == file {
                    start.clone()
                } else {
                    start.join("main.rs")
                };
                return root(path, kind, &name);
            }
        }
        let named = (self.table.get("lib")).and_then(|it| it.get("path")?.as_str());
        let library = self.folder.join(named.unwrap_or("src/lib.rs"));
        let main = self.folder.join("src/main.rs");
        match file == main || !library.is_file() {
            true => root(main, "bin", &self.name),
            false => CrateRoot {
                path: library,
                cargo_arguments: vec!["--lib".into()],
            },
        }
    }

    /// Gives the config files that cargo would find from the package's folder, the weakest first.
    /// Cargo reads the one in the user's home wherever it runs.
    pub fn config_files(&self) -> impl Iterator<Item = PathBuf> {
        let home = dirs::home_dir();
        let folders = (self.folder.ancestors()).filter(|it| Some(*it) != home.as_deref());
        let files = folders.map(|folder| folder.join(".cargo/config.toml"));
        Vec::from_iter(files.filter(|file| file.is_file()))
            .into_iter()
            .rev()
    }

    /// Gives the manifest and the files under `src`, which a build of the package depends on.
    pub fn modules(&self) -> Vec<PathBuf> {
        let entries = ignore::Walk::new(self.folder.join("src")).flatten();
        let paths = entries.map(ignore::DirEntry::into_path);
        let modules = paths.filter(|path| path.extension() == Some("rs".as_ref()));
        modules.chain([self.manifest.clone()]).collect()
    }
}

fn read(folder: &Path) -> Option<Table> {
    let bytes = Disk::read_bytes(&folder.join(MANIFEST)).ok()?;
    String::from_utf8_lossy(&bytes).parse().ok()
}

/// Gives the package's own features that `default` turns on, directly or not.
fn default_features(manifest: &Table) -> Vec<String> {
    let list = |name: &str| manifest.get("features")?.get(name)?.as_array();
    let mut features = vec!["default".to_owned()];
    let mut done = 0;
    while let Some(feature) = features.get(done) {
        for name in list(feature)
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
        {
            if list(name).is_some() && !features.iter().any(|known| known == name) {
                features.push(name.into());
            }
        }
        done += 1;
    }
    features
}
