//! Reading assembly, through the binary and against real compilers, disassemblers and assemblers.

mod assemblers;
mod binaries;
mod cases;
mod compilers;
mod limits;
mod markers;
mod preprocessors;
mod projects;

use std::ffi::OsStr;
use std::process::Command;

use kernel_lens_tests::Project;
use serde_json::Value;

fn entries<'a>(file: &'a Value, key: &str) -> &'a [Value] {
    file[key].as_array().expect("an array")
}

/// Each loop's first line, last line and number of instructions.
fn extents(file: &Value) -> Vec<[u64; 3]> {
    let figures = |found: &Value| {
        ["first_line", "last_line", "instructions"].map(|key| found[key].as_u64().unwrap())
    };
    entries(file, "loops").iter().map(figures).collect()
}

/// Each diagnostic as `line severity code`, without the advice on how fast loops are.
fn findings(file: &Value) -> Vec<String> {
    let diagnostics = entries(file, "diagnostics").iter();
    diagnostics
        .filter(|it| it["code"] != "port-pressure" && it["code"] != "carried-dependency")
        .map(|it| format!("{} {} {}", it["line"], it["severity"], it["code"]).replace('"', ""))
        .collect()
}

const NONE: [&str; 0] = [];

/// What a program prints when it runs in the project. It must succeed.
fn run(project: &Project, program: impl AsRef<OsStr>, arguments: &[&str]) -> String {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(project.path(""));
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(
        output.status.success(),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}
