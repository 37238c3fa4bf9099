//! Which edits compile, and what the hints say meanwhile. The compiler is a script around clang
//! that counts its compiles, and holds them while a gate is shut.

use kernel_lens_tests::lsp::{Builder, Hints, Session, uri};

use super::*;

/// It does not count the second step of a compile, which starts from a module.
/// While `shut` exists, it holds compiles with `last_kernel` in their text or in a header.
const SCRIPT: &str = r#"#!/bin/sh
case "$*" in *.bc | *"-x ir -") ;; *) echo >> "$HERE/count" ;; esac
while [ -e "$HERE/shut" ] && grep -qs last_kernel program header-*; do sleep 0.05; done
exec "$CLANG" "$@"
"#;

struct Rig {
    project: Project,
    session: Session,
}

impl Rig {
    fn new() -> Rig {
        let rig = Rig::without_compiler();
        rig.install_compiler();
        rig
    }

    fn without_compiler() -> Rig {
        let project = Project::default();
        let mut command = project.command();
        command
            .env("HERE", project.path(""))
            .env("CLANG", toolchain("bin/clang"));
        command.env("KERNEL_LENS_CLANG", project.path("bin/clang"));
        command.env("KERNEL_LENS_DEVICE_LIBS", toolchain("lib/amdgcn/bitcode"));
        let options = json!({"gpu": "gfx90a", "debounceMs": 10});
        let session = Builder::new(command)
            .initialization_options(options)
            .start();
        Rig { project, session }
    }

    /// Another process writes it: a file cannot be run while it is open for writing, as it may be
    /// in a child that another test is starting.
    fn install_compiler(&self) {
        let script = self.project.write("bin/script", SCRIPT);
        let mut install = Command::new("install");
        printed(install.arg(script).arg(self.project.path("bin/clang")));
    }

    /// A document with no file behind it.
    fn open(&mut self, name: &str, text: &str) -> String {
        let uri = uri(&self.project.path(name));
        self.session.open(&uri, text);
        uri
    }

    fn compiles(&self) -> usize {
        std::fs::read(self.project.path("count")).unwrap().len()
    }

    fn shut_gate(&self) {
        self.project.write("shut", "");
    }

    fn open_gate(&self) {
        std::fs::remove_file(self.project.path("shut")).unwrap();
    }

    /// Waits for a hint with this text.
    fn hint(&mut self, uri: &str, line: u32, text: &str) -> Hints {
        let has_it = |hints: &Hints| hints.get(&line).is_some_and(|label| label.contains(text));
        self.session.hints_when(uri, has_it)
    }

    /// Waits for the figures of the present text, which carry no sign in front, and for the live
    /// VGPRs, which take a second compile.
    fn settled(&mut self, uri: &str, line: u32, text: &str) -> Hints {
        let is_it = |label: &String| label.starts_with("VGPR") && label.contains(text);
        let has_peak = |hints: &Hints| hints.values().any(|label| label.ends_with("peak"));
        self.session.hints_when(uri, |hints| {
            hints.get(&line).is_some_and(is_it) && has_peak(hints)
        })
    }
}

fn tile(size: u32) -> String {
    format!("#define SIZE {size}\n{TILE}")
}

#[test]
fn comments_and_undo_compile_nothing() {
    let mut rig = Rig::new();
    let uri = rig.open("k.cl", &tile(64));
    let first = rig.settled(&uri, 1, "LDS 256 ");
    rig.session.set_text(&uri, &tile(128));
    rig.settled(&uri, 1, "LDS 512 +256");
    let compiles = rig.compiles();
    rig.session.set_text(&uri, &tile(64));
    assert_eq!(rig.settled(&uri, 1, "LDS 256 "), first);
    let commented = tile(64).replace("data) {", "data /* in */) { // out");
    rig.session
        .set_text(&uri, &format!("/* Two\n   lines. */\n{commented}"));
    let moved: Hints = first
        .into_iter()
        .map(|(line, label)| (line + 2, label))
        .collect();
    assert_eq!(rig.settled(&uri, 3, "LDS 256 "), moved);
    rig.session.set_text(&uri, &tile(32));
    rig.settled(&uri, 1, "LDS 128 -128");
    assert_eq!(rig.compiles(), compiles + 2);
}

#[test]
fn a_comment_that_moves_a_line_number_in_the_code_compiles() {
    let mut rig = Rig::new();
    let text = format!("enum {{ SIZE = 64 * __LINE__ }};\n{TILE}");
    let uri = rig.open("k.cl", &text);
    rig.settled(&uri, 1, "LDS 256 ");
    rig.session.set_text(&uri, &format!("// Above.\n{text}"));
    rig.settled(&uri, 2, "LDS 512 ");
}

#[test]
fn changes_count_from_the_last_save_even_if_its_compile_was_cut_short() {
    let mut rig = Rig::new();
    let text = |size| tile(size) + "kernel void last_kernel() {}\n";
    let uri = rig.open("k.cl", &text(64));
    rig.settled(&uri, 1, "LDS 256 ");
    rig.shut_gate();
    rig.session.set_text(&uri, &text(128));
    rig.session.save(&uri);
    rig.session.set_text(&uri, &text(160));
    rig.hint(&uri, 1, "stale");
    rig.open_gate();
    rig.settled(&uri, 1, "LDS 640 +128");
    rig.session.save(&uri);
    rig.settled(&uri, 1, "LDS 640 scratch");
}

#[test]
fn stale_figures_follow_their_kernels_and_leave_with_them() {
    let mut rig = Rig::new();
    let other = "kernel void other(global int *p) {\n    *p = 1;\n}\n";
    let uri = rig.open("k.cl", &format!("{}{other}", tile(64)));
    rig.settled(&uri, 1, "LDS 256 ");
    rig.session
        .set_text(&uri, &format!("broken\n{other}{}", tile(64)));
    let hints = rig.hint(&uri, 5, "stale");
    assert_has(&hints[&5], "LDS 256 ");
    assert_has(&hints[&1], "LDS 0 ");
    rig.session.set_text(&uri, &format!("broken\n{other}"));
    let hints = rig
        .session
        .hints_when(&uri, |hints| !hints.contains_key(&5));
    assert!(
        hints.values().all(|label| !label.contains("LDS 256")),
        "{hints:?}"
    );
}

#[test]
fn an_edited_kernel_is_provisional_until_the_whole_file_confirms_it() {
    let mut rig = Rig::new();
    let body = "p[p[0]] += p[1];\n".repeat(100)
        + "#pragma unroll\nfor (int i = 0; i < 2; i++) p[i]++;\n#define CALL called()\n";
    rig.project.write(
        "more.h",
        "kernel void last_kernel_of_header() {}\nkernel void called() {}\n",
    );
    let text = |size: u32| {
        let tile = TILE.replace("SIZE", &size.to_string());
        format!(
            "{tile}kernel void last_kernel(global int *p) {{\n{body}}}\n\
             #include \"more.h\"\nvoid call() {{ CALL; }}\n"
        )
    };
    let uri = rig.open("k.cl", &text(64));
    rig.settled(&uri, 0, "LDS 256 ");
    rig.shut_gate();
    rig.session.set_text(&uri, &text(128));
    let hints = rig.hint(&uri, 0, "(provisional)");
    assert_has(&hints[&0], "LDS 512 +256");
    assert_has(&hints[&6], "(stale)");
    rig.open_gate();
    assert!(rig.settled(&uri, 0, "LDS 512 +256")[&6].starts_with("VGPR"));
}

#[test]
fn unsaved_headers_count_also_behind_a_macro_and_with_no_file() {
    let mut rig = Rig::new();
    rig.project
        .write("size.h", "#include \"half.h\"\n#define SIZE (2 * HALF)\n");
    let uri = rig.open(
        "k.cl",
        &format!("#define NAME \"size.h\"\n#include NAME\n{TILE}"),
    );
    rig.session.diagnostics_when(&uri, |all| !all.is_empty());
    let header = rig.open("half.h", "#define HALF 32\n");
    rig.settled(&uri, 2, "LDS 256 ");
    let compiles = rig.compiles();
    rig.session
        .set_text(&header, "// Floats.\n#define HALF 32\n");
    rig.session.hints(&uri);
    rig.session.set_text(&header, "#define HALF 64\n");
    rig.settled(&uri, 2, "LDS 512 ");
    assert_eq!(rig.compiles(), compiles + 2);
}

#[test]
fn a_file_recovers_when_its_compiler_appears() {
    let mut rig = Rig::without_compiler();
    let uri = rig.open("k.cl", &tile(64));
    let missing = rig.session.diagnostics_when(&uri, |all| !all.is_empty());
    assert_eq!(column(&missing.into(), "code"), json!(["toolchain"]));
    rig.install_compiler();
    rig.session.save(&uri);
    rig.settled(&uri, 1, "LDS 256 ");
    rig.session.diagnostics_when(&uri, <[Value]>::is_empty);
}

#[test]
fn only_so_many_results_are_kept() {
    let mut rig = Rig::new();
    // Errors compile quickest.
    let text = |number: u32| format!("#error number {number}.\n");
    let uri = rig.open("k.cl", &text(0));
    let mut show = |number: u32| {
        rig.session.set_text(&uri, &text(number));
        let is_it = |all: &[Value]| {
            json!(all)
                .to_string()
                .contains(&format!("number {number}."))
        };
        rig.session.diagnostics_when(&uri, is_it);
        rig.compiles()
    };
    let compiles = (0..=50).map(&mut show).last().unwrap();
    assert_eq!(show(40), compiles);
    assert_eq!(show(1), compiles + 1);
}
