//! Macros, constants and bytes, with no tool. `|` stands for a line end.

use super::*;
use crate::source::Code;

#[track_caller]
fn check(name: &str, source: &str, expected: &str) {
    let mut snapshot = snapshot(name, &source.replace('|', "\n"));
    let headers = vec![
        ("twice.inc", ".macro twice op\n\\op\n\\op\n.endm"),
        ("regs.h", "#define SUM %rax"),
    ];
    snapshot.files = Arc::new(Headers(headers));
    let (report, jobs) = Analyzer::default().analyze(&snapshot);
    assert_eq!(texts(&report).join("|"), expected);
    assert!(jobs.is_empty(), "it asks for a tool");
    assert!(
        code(&report)
            .instructions
            .iter()
            .all(|it| it.costed.is_recognised)
    );
}

#[test]
fn gas_arguments() {
    let definition = ".macro op a, b=%rcx, rest:vararg|addq \\b, \\a \\rest|.endm";
    check(
        "a.s",
        &format!("{definition}|op %rax|OP %rax %rdx|op b=$1 + 2, a=%rsi"),
        "addq %rcx, %rax|addq %rdx, %rax|addq $1 + 2, %rsi",
    );
    check(
        "a.s",
        ".macro l n|ld1 {v\\n\\().4s}, [x0]|.endm|l 3",
        "ld1 {v3.4s}, [x0]",
    );
    check(
        "a.s",
        ".macro s base, index, on|.if \\on|str q0, \\base, \\index|.endif|.endm|s [x0, x1], 1",
        "str q0, [x0, x1]",
    );
    check(
        "a.s",
        ".include \"twice.inc\"|twice \"incq %rax\"",
        "incq %rax|incq %rax",
    );
}

#[test]
fn gas_repeats_and_conditions() {
    check(
        "a.s",
        ".irp r, ax, cx|incq %r\\r|.endr|.irpc n, 89|decq %r\\n|.endr",
        "incq %rax|incq %rcx|decq %r8|decq %r9",
    );
    check(
        "a.s",
        ".set i, 0|.rept 2|movl %eax, i*4(%rdi)|i = i + 1|.endr",
        "movl %eax, 0*4(%rdi)|movl %eax, 1*4(%rdi)",
    );
    check(
        "a.s",
        ".macro down n|.if \\n == 0|.exitm|.elseif \\n & 1|incl %eax|.else|decl %eax|.endif|down (\\n-1)|.endm|down 3",
        "incl %eax|decl %eax|incl %eax",
    );
    check(
        "a.s",
        ".altmacro|.macro m n|incq %r&n|.endm|k = 4|m %k*2",
        "incq %r8",
    );
}

#[test]
fn aliases_and_prefixes() {
    check(
        "a.s",
        "sum .req v1|N = 16|add sum.4s, sum.4s, v2.4s|add x0, x0, #N",
        "add v1.4s, v1.4s, v2.4s|add x0, x0, #16",
    );
    check(
        "a.s",
        ".set sum, %rax|.equ N, 8|addq $N, sum|lock|incl (%rdi)|rep; movsb",
        "addq $8, %rax|lock incl (%rdi)|rep movsb",
    );
}

#[test]
fn c_macros() {
    check(
        "a.S",
        "#include \"regs.h\"|#define ADD(a, b) addq a, b; \\| incq b|ADD(%rcx,| SUM) # why",
        "addq %rcx, %rax|incq %rax",
    );
    check(
        "a.S",
        "#define R(n) x ## n|#if defined(__aarch64__) && !defined(__APPLE__)|add R(1), R(2), #4|#else|nop|#endif",
        "add x1, x2, #4",
    );
    check(
        "a.S",
        "# If this is a comment|#define OP(...) addq __VA_ARGS__|OP(%rax, %rcx)",
        "addq %rax, %rcx",
    );
}

#[test]
fn nasm_and_masm_macros() {
    check(
        "a.asm",
        "N equ 2|%define at(i) [rdi+i*4]|%assign i 0|%rep N|add eax, at(i)|%assign i i+1|%endrep|times 2 nop",
        "add eax, [rdi+0*4]|add eax, [rdi+1*4]|nop|nop",
    );
    check(
        "a.asm",
        "sum TEXTEQU <rax>|v$ = 8|step MACRO r|IF v$ GT 4|add r, v$[rsp]|ENDIF|ENDM|COMMENT !|nop|!|.code|REPT 2|step sum|ENDM",
        "add rax, 8[rsp]|add rax, 8[rsp]",
    );
}

#[test]
fn bytes_that_control_reaches_are_decoded_and_tables_are_not() {
    let report = assembly(
        "a.s",
        "1:\n.byte 0x48, 0x0f\n.byte 0xaf, 0xc1\ndecq %rdi\njne 1b\nret\ntable:\n.byte 0x90",
    );
    assert_eq!(texts(&report).len(), 4);
    assert!(
        texts(&report)[0].starts_with("imul"),
        "{:?}",
        texts(&report)
    );
    let report = assembly("a.s", "1:\n.inst 0x4e829420\nsubs x0, x0, #1\nb.ne 1b");
    assert!(
        texts(&report)[0].starts_with("sdot v0.4s"),
        "{:?}",
        texts(&report)
    );
}

#[test]
fn an_instruction_knows_its_invocation_and_body_lines() {
    let report = assembly("a.s", ".macro m\n1: decl %edi\njne 1b\n.endm\nm\nm");
    let origins = code(&report).instructions.iter().map(|it| {
        (
            it.range.start.line.index(),
            it.body_lines[0].line.index(),
            it.body_lines[0].expansion,
        )
    });
    assert_eq!(
        Vec::from_iter(origins),
        [(4, 1, 0), (4, 2, 0), (5, 1, 1), (5, 2, 1)]
    );
    assert_eq!(extents(&report), [(5, 5, 2), (6, 6, 2)]);
    assert_eq!(
        nth_loop(&report, 1)
            .body_line
            .map(|it| (it.line.index(), it.expansion)),
        Some((1, 1))
    );
}

#[test]
fn a_condition_that_has_no_value_makes_an_estimate() {
    let report = assembly(
        "a.s",
        "1:\n.if WIDE\nimull %eax, %eax\n.endif\ndecl %edi\njne 1b",
    );
    assert_eq!(caveats(nth_loop(&report, 0)), ["estimate"]);
}

#[test]
fn a_missing_include_is_named_and_its_macros_are_not() {
    let report = report(&snapshot(
        "a.s",
        ".include \"mix.inc\"\n1:\nMIX %rax\ndecl %edi\njne 1b",
    ));
    let codes: Vec<Code> = report.diagnostics().iter().map(|it| it.code).collect();
    assert_eq!(codes, [Code::Compiler]);
    assert_eq!(nth_loop(&report, 0).unknown_instructions(), 1);
}

#[test]
fn a_macro_that_is_being_typed_does_not_swallow_the_file() {
    assert_eq!(
        extents(&assembly("a.s", ".macro new\n1:\ndecl %edi\njne 1b")),
        [(2, 4, 2)]
    );
}
