//! The imports follow docs/architecture.md.

mod finder_tests;
mod imports;
mod modules;

use std::path::{Path, PathBuf};

use kernel_lens_tests::root;
use regex::Regex;

use imports::Imports;

/// A folder may import those of the layers before its own. `engine` is what xtask calls.
const LAYERS: &[&[&str]] = &[
    &["source"],
    &["config"],
    &["toolchain"],
    &["asm"],
    &["cpu", "gpu"],
    &["project"],
    &["build"],
    &["measure"],
    &["profile"],
    &["analysis"],
    &["ide"],
    &["lsp"],
    &["cli"],
    &["engine"],
];

/// The circles that lie wholly in one of these folders are still to be broken.
const FOLDERS_WITH_CIRCLES: &[&str] = &[];

fn server_sources() -> PathBuf {
    root().join("server/src")
}

/// The Rust files at or below a path, tests included.
fn rust_files(path: PathBuf) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => (entries.flatten())
            .flat_map(|entry| rust_files(entry.path()))
            .collect(),
        Err(_) => Vec::from_iter(Some(path).filter(|it| it.extension() == Some("rs".as_ref()))),
    }
}

/// `gpu` for `gpu/occupancy.rs`, and `fuzzing` for `fuzzing.rs`.
fn top_module(file: &Path) -> &str {
    let first = file.iter().next().and_then(|first| first.to_str());
    first.expect("a name").trim_end_matches(".rs")
}

fn may_import(importer: &str, imported: &str) -> bool {
    let layer = |module| LAYERS.iter().position(|layer| layer.contains(&module));
    let is_earlier = layer(imported).zip(layer(importer));
    importer == imported || is_earlier.is_some_and(|(earlier, later)| earlier < later)
}

#[test]
fn folders_import_only_those_before_them() {
    let imports = Imports::of_crate(&server_sources());
    assert!(imports.0.len() > 100, "the finder sees too few imports");
    let wrong: Vec<_> = (imports.0.iter())
        .filter(|((from, to), _)| !may_import(top_module(from), top_module(to)))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// This holds for test code too, and for a name that a later folder only passes on.
#[test]
fn folders_name_only_those_before_them_and_only_lsp_knows_the_protocol() {
    let named = Regex::new(r"\bcrate::(\w+|\{)|\b(tower_lsp_server)\b").expect("a valid pattern");
    let mut wrong = Vec::new();
    for path in rust_files(server_sources()) {
        let file = path.strip_prefix(server_sources()).expect("a source");
        let module = top_module(file);
        let text = std::fs::read_to_string(&path).expect("a source file");
        let is_allowed = |name: &&str| match *name {
            "fuzzing" => true,
            "tower_lsp_server" => module == "lsp",
            folder => may_import(module, folder),
        };
        let names = named.captures_iter(&text).map(|it| it.extract::<1>().1[0]);
        let forbidden = names.filter(|name| !is_allowed(name));
        wrong.extend(forbidden.map(|name| format!("{}: {name}", file.display())));
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let imports = Imports::of_crate(&server_sources());
    let mut circles = imports.circles();
    circles.retain(|files| {
        let holds_all = |folder: &&str| files.iter().all(|file| file.starts_with(folder));
        !FOLDERS_WITH_CIRCLES.iter().any(holds_all)
    });
    let described: Vec<String> = circles.iter().map(|it| imports.describe(it)).collect();
    assert!(
        circles.is_empty(),
        "these imports form circles:\n{}",
        described.join("\n")
    );
}

#[test]
fn only_toolchain_knows_the_operating_system() {
    let pattern = r#"\b(os::(unix|fd|linux|macos)|libc::|rustix::|seccompiler::|signal::unix|target_os)|\((not\()?unix\)|"/(dev|proc|sys)/"#;
    let particular = Regex::new(pattern).expect("a valid pattern");
    let mut wrong = Vec::new();
    for path in rust_files(server_sources()) {
        let file = path.strip_prefix(server_sources()).expect("a source");
        let text = std::fs::read_to_string(&path).expect("a source file");
        let product = text
            .split("#[cfg(test)]\nmod tests {")
            .next()
            .unwrap_or_default();
        let is_test = file
            .iter()
            .any(|part| part == "tests" || part == "tests.rs");
        if top_module(file) != "toolchain" && !is_test {
            let found = particular.find_iter(product);
            wrong.extend(found.map(|it| format!("{}: {}", file.display(), it.as_str())));
        }
    }
    assert_eq!(wrong, [""; 0]);
}
