//! The plugins in real editors. Their checks are in `editors/*/test`, in the plugins' languages.

use std::path::Path;

use kernel_lens_tests::{Project, binary, root, test_tools};

fn passes(program: &Path, flags: &[&str], script: &str) {
    let project = Project::default();
    let mut command = project.command_for(program);
    let output = command
        .args(flags)
        .arg(root().join(script))
        .env("XDG_STATE_HOME", project.path(".state"))
        .env("KERNEL_LENS_BINARY", binary())
        .env("KERNEL_LENS_EDITORS", test_tools("editors"))
        .output()
        .unwrap_or_else(|error| panic!("cannot start {command:?}: {error}; run scripts/test"));
    let printed = [output.stdout, output.stderr].concat();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&printed)
    );
}

#[test]
fn neovim() {
    passes(
        &test_tools("editors/bin/nvim"),
        &["--clean", "--headless", "-l"],
        "editors/nvim/test/plugin.lua",
    );
}

#[test]
fn vs_code() {
    let modules = root().join("editors/vscode/node_modules");
    assert!(
        modules.is_dir(),
        "{} is missing: run scripts/test",
        modules.display()
    );
    passes(
        Path::new("node"),
        &[],
        "editors/vscode/test/extension.test.mjs",
    );
}
