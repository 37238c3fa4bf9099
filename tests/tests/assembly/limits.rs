//! Past a limit there is one diagnostic, and the rest of the file keeps its figures.

use super::*;

const LOOP: &str = "\ntop:\ndec edi\njnz top\n";

#[track_caller]
fn check_in(project: &Project, name: &str, text: &str, line: u32, phrase: &str) {
    project.write(name, format!("{text}{LOOP}"));
    let file = project.analyze(name, &["--assemble"]);
    assert_eq!(
        findings(&file),
        [format!("{line} warning limit")],
        "{}",
        file["diagnostics"]
    );
    assert!(
        file["diagnostics"].to_string().contains(phrase),
        "{}",
        file["diagnostics"]
    );
    assert_eq!(extents(&file).last().map(|it| it[2]), Some(2));
}

#[track_caller]
fn check(name: &str, text: &str, line: u32, phrase: &str) {
    check_in(&Project::default(), name, text, line, phrase);
}

#[test]
fn line_length() {
    check(
        "a.s",
        &format!("nop\nadd eax, 1{}", "+1".repeat(40_000)),
        2,
        "65536 bytes",
    );
    check("a.s", ".macro m a\nm \\a\\a\n.endm\nm x", 4, "65536 bytes");
    let string = format!(".ascii \"{}\"{LOOP}", "x".repeat(100_000));
    assert_eq!(
        findings(&kernel_lens_tests::analyze_text("a.s", string, &[])),
        NONE
    );
}

#[test]
fn macro_depth() {
    check("a.s", ".macro m\nnop\nm\n.endm\nm", 5, "limit of 100");
    check(
        "a.S",
        &format!("#define F(x) x\n{}nop{}", "F(".repeat(200), ")".repeat(200)),
        2,
        "limit of 100",
    );
    check(
        "a.asm",
        "%use smartalign\n%rep 999999999\nnop\n%endrep",
        2,
        "limit",
    );
}

#[test]
fn expansion_size() {
    check(
        "a.s",
        ".rept 1000000000\nnop\n.endr",
        1,
        "250000 statements",
    );
    check(
        "a.s",
        ".macro m n\n.if \\n\nm \"(\\n-1)\"\nm \"(\\n-1)\"\n.endif\n.endm\nm 40",
        7,
        "250000 statements",
    );
    check(
        "a.asm",
        "section .text\ntimes 1000000000 nop",
        2,
        "250000 statements",
    );
    let doubling: String = (0..40)
        .map(|n| format!("#define M{n} M{0} M{0}\n", n + 1))
        .collect();
    check("a.S", &format!("{doubling}#define M40\nM0"), 42, "limit");
}

#[test]
fn include_depth() {
    check(
        "a.s",
        ".include \"a.s\"\n.intel_syntax noprefix",
        1,
        "limit of 32",
    );
    check("a.S", "#include \"a.S\"", 1, "limit of 32");
    check("a.asm", "%include \"a.asm\"", 1, "limit");
}

#[test]
fn expression_nesting() {
    let nested = format!("{}1{}", "(".repeat(5000), ")".repeat(5000));
    check("a.s", &format!("N = {nested}"), 1, "limit of 64");
    check("a.s", &format!("add eax, {nested}"), 1, "limit of 64");
    check(
        "a.s",
        &format!("add eax, {}1", "-".repeat(5000)),
        1,
        "limit of 64",
    );
}

#[test]
fn an_include_of_a_pipe_or_a_device_is_refused() {
    let project = Project::default();
    run(&project, "mkfifo", &["pipe"]);
    project.write("outer.inc", "%include \"pipe\"\n");
    for (name, text) in [
        ("a.s", ".include \"pipe\""),
        ("a.s", ".incbin \"pipe\""),
        ("a.S", "#include \"/dev/zero\""),
        ("a.asm", "%include \"outer.inc\""),
    ] {
        check_in(&project, name, text, 1, "not a regular file");
    }
    let named_by_macro = "%define NAME \"pipe\"\n%include NAME";
    check_in(&project, "a.asm", named_by_macro, 2, "pipe");
}
