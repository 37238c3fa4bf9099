//! The manual is true: its examples print what it shows, and its links lead somewhere.

mod examples;
mod links;

use std::path::PathBuf;

use kernel_lens_tests::root;

struct Page {
    /// From the repository's root.
    name: PathBuf,
    text: String,
}

fn files_in(folder: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(root().join(folder)).unwrap();
    let names = entries.map(|entry| PathBuf::from(folder).join(entry.unwrap().file_name()));
    names.filter(|name| root().join(name).is_file()).collect()
}

fn pages() -> Vec<Page> {
    let names = ["README.md", "CHANGELOG.md"].map(PathBuf::from);
    let read = |name| Page {
        text: std::fs::read_to_string(root().join(&name)).unwrap(),
        name,
    };
    names
        .into_iter()
        .chain(files_in("docs"))
        .map(read)
        .collect()
}
