//! The language server, over stdio.

mod assembly;
mod compilers;
mod faults;
mod kernels;
mod load;
mod profiles;
mod protocol;
mod surroundings;
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
mod timing;
mod tuning;
mod views;

use kernel_lens_tests::Project;
use kernel_lens_tests::lsp::{Builder, Hints, Session};
use serde_json::{Value, json};

/// 3 cycles an iteration, from the multiplication. The label is on line 1.
const CHAIN: &str = "chain:\n.L1:\n\timulq %rcx, %rax\n\tdecq %rdi\n\tjne .L1\n\tret\n";

/// 256 bytes of LDS on any compiler. The kernel is on line 1.
const TILE: &str = concat!("#define SIZE 64\n", include_str!("../tile.cl"));

fn builder(project: &Project) -> Builder {
    Builder::new(project.command()).settings(json!({ "cpu": "skylake", "gpu": "gfx90a" }))
}

/// A server with one file open, and the file's URI.
fn with_file(project: &Project, name: &str, text: &str) -> (Session, String) {
    let mut session = builder(project).start();
    let uri = session.open_file(&project.write(name, text));
    (session, uri)
}

fn has(hints: &Hints, line: u32, text: &str) -> bool {
    hints.get(&line).is_some_and(|label| label.contains(text))
}

/// Waits for a hint that is of the current text.
fn fresh_hint(session: &mut Session, uri: &str, line: u32, text: &str) -> String {
    let is_fresh = |hints: &Hints| {
        has(hints, line, text) && !has(hints, line, "stale") && !has(hints, line, "provisional")
    };
    session.hints_when(uri, is_fresh)[&line].clone()
}

/// Waits for a diagnostic with this code.
fn diagnostic(session: &mut Session, uri: &str, code: &str) -> Value {
    let is_it = |diagnostic: &Value| diagnostic["code"] == code;
    let all = session.diagnostics_when(uri, |all| all.iter().any(is_it));
    all.into_iter().find(is_it).expect("it was waited for")
}

fn contains(value: &Value, text: &str) -> bool {
    value.as_str().is_some_and(|whole| whole.contains(text))
}
