//! GPU kernels on the real compilers. Figures differ by compiler, so tests compare with the one
//! in use, or with figures that the source fixes.

mod amdgpu;
mod built;
mod cases;
mod comgr;
mod driver;
mod editing;
mod editor_features;
mod hip;
mod includes;
mod nvcc;
mod nvidia;
mod opencl;
mod projects;
mod sass;
mod stored;
mod unknown_builds;

use std::process::Command;

use kernel_lens_tests::{Project, analyze_text, fixture, toolchain};
use serde_json::{Value, json};

const GFX90A: &[&str] = &["--gpu", "gfx90a"];

/// It takes `SIZE` floats of LDS. Its name is on its first line.
const TILE: &str = include_str!("../tile.cl");

fn sample(name: &str) -> String {
    std::fs::read_to_string(fixture("kernels").join(name)).unwrap()
}

fn analyze_sample(name: &str, flags: &[&str]) -> Value {
    Project::default().analyze(fixture("kernels").join(name), flags)
}

/// The flags that name the SDK which `doctor --install cuda` got.
fn with_sdk(flags: &[&str]) -> Vec<String> {
    let sdk = toolchain("../cuda").display().to_string();
    flags
        .iter()
        .copied()
        .chain(["--cuda-path", &sdk])
        .map(String::from)
        .collect()
}

fn strs(words: &[String]) -> Vec<&str> {
    words.iter().map(String::as_str).collect()
}

fn list(value: &Value) -> &[Value] {
    value
        .as_array()
        .unwrap_or_else(|| panic!("{value} is no list"))
}

/// One field of each entry of a list.
fn column(entries: &Value, key: &str) -> Value {
    list(entries)
        .iter()
        .map(|entry| entry[key].clone())
        .collect()
}

fn kernel<'a>(report: &'a Value, name: &str) -> &'a Value {
    let found = list(&report["kernels"])
        .iter()
        .find(|kernel| kernel["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {report}"))
}

/// The message of the first diagnostic with this code.
fn message<'a>(report: &'a Value, code: &str) -> &'a str {
    let found = list(&report["diagnostics"])
        .iter()
        .find(|found| found["code"] == code);
    let text = found.and_then(|found| found["message"].as_str());
    text.unwrap_or_else(|| panic!("no {code} in {}", report["diagnostics"]))
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

/// Standard output and standard error.
fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{text}");
    text
}

fn number_after(text: &str, key: &str) -> u64 {
    let (_, rest) = text
        .split_once(key)
        .unwrap_or_else(|| panic!("no {key} in {text}"));
    rest.split_whitespace().next().unwrap().parse().unwrap()
}

fn json_of(command: &mut Command) -> Value {
    serde_json::from_slice(&command.output().unwrap().stdout).unwrap()
}
