//! Files that need clang's preprocessor or nasm.

use kernel_lens_tests::lsp::Builder;
use kernel_lens_tests::{analyze_text, toolchain};

use super::*;

const PACKAGE: &str = "%macro STIR 1-*\n%rep %0\n imul %1, rcx\n%rotate 1\n%endrep\n%endmacro\n";
const USER: &str = "%include \"x86/package.inc\"
ROUNDS equ 2
%macro KERNEL 1
%1:
.again:
%rep ROUNDS
    STIR rax, rdx
%endrep
    dec edi
    jnz .again
%endmacro
KERNEL first
second:
.again:
    STIR rax
    jnz .again
";

#[test]
fn nasm_expands_a_macro_package_from_the_source_root() {
    let project = Project::default();
    project.write("x86/package.inc", PACKAGE);
    project.write("x86/user.asm", USER);
    let file = project.analyze("x86/user.asm", &["--assemble"]);
    assert_eq!(extents(&file), [[12, 12, 6], [14, 16, 2]]);
    assert_eq!(findings(&file), NONE);
}

#[test]
fn without_its_package_a_file_names_the_include_and_not_each_macro() {
    let file = analyze_text("user.asm", USER, &[]);
    assert_eq!(findings(&file), ["1 info config"]);
    assert!(
        file["diagnostics"][0]["message"]
            .as_str()
            .unwrap()
            .contains("-I")
    );
    assert_eq!(file["loops"][1]["unknown_instructions"], 1);
}

#[test]
fn an_unsaved_package_counts_and_body_lines_get_hints() {
    let project = Project::default();
    let mut session = Builder::new(project.command()).start();
    let package = session.open_file(&project.write("x86/package.inc", PACKAGE));
    let user = session.open_file(&project.write("x86/user.asm", USER));
    let is_expanded = |hint: Option<&String>| hint.is_some_and(|it| it.contains("lat 3"));
    session.hints_when(&user, |hints| {
        is_expanded(hints.get(&14)) && is_expanded(hints.get(&6))
    });
    session.set_text(&package, &PACKAGE.replace("imul", "xor"));
    session.save(&package);
    session.hints_when(&user, |hints| {
        hints.get(&14).is_some_and(|it| it.contains("lat 1"))
    });
}

#[test]
fn clang_expands_what_depends_on_its_own_macros_and_headers() {
    let project = Project::default();
    project.write("step.h", "#define STEP(r) add r, r, #1\nmul x2, x2, x2\n");
    let text = "#include <iso646.h>\n1:\n#include \"step.h\"\n#if __SIZEOF_POINTER__ == 8 and __ARM_ARCH >= 8\n\
                STEP(x1)\n#endif\nsubs x0, x0, #1\nb.ne 1b\n";
    project.write("a.S", text);
    let file = project.analyze("a.S", &["--assemble"]);
    assert_eq!(extents(&file), [[2, 8, 4]]);
    let lines = entries(&file["loops"][0], "lines")
        .iter()
        .map(|it| it["line"].clone());
    assert_eq!(Vec::from_iter(lines), [3, 5, 7, 8]);
    assert_eq!(
        (findings(&file), &file["loops"][0]["caveats"]),
        (vec![], &serde_json::json!([]))
    );
}

/// The macros that we predefine, or know to be undefined, without asking clang.
#[test]
fn platform_conditions_go_as_they_do_in_clang() {
    let names = "__ASSEMBLER__ __ELF__ __linux__ __unix__ __clang__ __LP64__ __PIC__ __pic__ __APPLE__ \
                 __CET__ __AVX2__ __ILP32__ __i386__ __x86_64__ __arm__ __aarch64__ __AARCH64EB__ \
                 __ARM_FEATURE_BTI_DEFAULT __ARM_FEATURE_PAC_DEFAULT";
    let text: String = names
        .split(' ')
        .map(|name| format!("#if {name}\nnop\n#endif\n"))
        .collect();
    let project = Project::default();
    project.write("a.S", text);
    for (isa, target) in [
        ("isa=x86", "x86_64-linux-gnu"),
        ("isa=aarch64", "aarch64-linux-gnu"),
    ] {
        let expanded = run(
            &project,
            toolchain("bin/clang"),
            &["-E", "-target", target, "a.S"],
        );
        let file = project.analyze("a.S", &["--set", isa, "--clang", "/nonexistent"]);
        assert_eq!(
            file["loops"][0]["instructions"],
            expanded.matches("nop").count(),
            "{isa}"
        );
        assert_eq!(findings(&file), NONE);
    }
}
