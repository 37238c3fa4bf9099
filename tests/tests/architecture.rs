//! The imports follow docs/architecture.md.

use std::path::Path;

use kernel_lens_tests::root;
use regex::Regex;

/// A module may import those of the layers after its own, and the tests' `fuzzing`.
const LAYERS: [&[&str]; 10] = [
    &["cli"],
    &["lsp"],
    &["ide"],
    &["analysis"],
    &["build"],
    &["project"],
    &["gpu", "cpu"],
    &["asm", "toolchain"],
    &["config"],
    &["source"],
];

fn sources(folder: &Path) -> Vec<(String, String)> {
    let read = |entry: std::fs::DirEntry| match entry.path() {
        path if path.is_dir() => sources(&path),
        path if path.extension().is_some_and(|end| end == "rs") => {
            vec![(
                path.display().to_string(),
                std::fs::read_to_string(path).expect("a source file"),
            )]
        }
        _ => Vec::new(),
    };
    folder
        .read_dir()
        .expect("a folder")
        .flatten()
        .flat_map(read)
        .collect()
}

#[test]
fn imports_point_one_way() {
    let import = Regex::new(r"\bcrate::(\w+|\{)|\b(tower_lsp_server)\b").expect("a valid pattern");
    let mut wrong = Vec::new();
    for (depth, module) in (1..)
        .zip(LAYERS)
        .flat_map(|(depth, layer)| layer.iter().map(move |module| (depth, *module)))
    {
        let mut allowed = [&[module, "fuzzing"], LAYERS[depth..].concat().as_slice()].concat();
        allowed.extend((module == "lsp").then_some("tower_lsp_server"));
        for (path, text) in sources(&root().join("server/src").join(module)) {
            let imported = import
                .captures_iter(&text)
                .map(|found| found.extract::<1>().1[0]);
            wrong.extend(
                imported
                    .filter(|name| !allowed.contains(name))
                    .map(|name| format!("{path}: {name}")),
            );
        }
    }
    assert_eq!(wrong, [""; 0]);
}
