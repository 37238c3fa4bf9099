//! Loops in C, C++, Rust and Fortran, through the real compilers.

mod builds;
mod counted;
mod editing;
mod inline_assembly;
mod languages;

use kernel_lens_tests::{Project, fixture};
use serde_json::Value;

const DOT: &str = include_str!("../../../docs/examples/dot.c");
const GCC: [&str; 2] = ["--set", "compiler=gcc"];
const CLANG: [&str; 2] = ["--set", "compiler=clang"];

fn analyze(project: &Project, name: &str, flags: &[&str]) -> Value {
    project.analyze(name, &[&["--cpu", "znver3"], flags].concat())
}

fn analyze_text(name: &str, text: &str, flags: &[&str]) -> Value {
    let project = Project::default();
    project.write(name, text);
    analyze(&project, name, flags)
}

fn analyze_fixture(name: &str, flags: &[&str]) -> Value {
    let text = std::fs::read_to_string(fixture("source-loops").join(name)).unwrap();
    analyze_text(name, &text, flags)
}

fn loops(file: &Value) -> &[Value] {
    file["loops"].as_array().unwrap()
}

/// Describes each main loop as `function first-last elements`.
fn main_loops(file: &Value) -> Vec<String> {
    let describe = |it: &Value| {
        let function = it["function"].as_str().unwrap();
        format!(
            "{function} {}-{} {}",
            it["first_line"], it["last_line"], it["elements"]
        )
    };
    loops(file)
        .iter()
        .filter(|it| it["role"] == "main")
        .map(describe)
        .collect()
}

fn messages(file: &Value) -> Vec<String> {
    let describe = |it: &Value| {
        let (severity, message) = (
            it["severity"].as_str().unwrap(),
            it["message"].as_str().unwrap(),
        );
        format!("{}: {severity}: {message}", it["line"])
    };
    file["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}
