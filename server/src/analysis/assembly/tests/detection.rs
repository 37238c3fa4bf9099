//! ISAs, dialects and listings. `|` stands for a line end unless a text has real ones.

use super::*;
use crate::asm::{Isa, Syntax};
use crate::config::Dialect;
use crate::source::{Code, Severity};

#[track_caller]
fn check(name: &str, text: &str, expected: (Dialect, Syntax), extent: (u32, u32, usize)) {
    let text = if text.contains('\n') {
        text.into()
    } else {
        text.replace('|', "\n")
    };
    let report = assembly(name, &text);
    assert_eq!(
        (code(&report).format.dialect, code(&report).format.syntax),
        expected
    );
    assert_eq!(extents(&report), [extent], "{:?}", texts(&report));
    assert!(
        code(&report)
            .instructions
            .iter()
            .all(|it| it.costed.is_recognised),
        "{:?}",
        texts(&report)
    );
}

#[test]
fn snippets_without_directives() {
    let nasm = (Dialect::Nasm, Syntax::Nasm);
    check(
        "a.asm",
        "top: add eax, dword [rsi] ; add it|dec edi|jnz top",
        nasm,
        (1, 3, 3),
    );
    check(
        "a.s",
        "f:|.top|add eax, dword [rsi]|dec edi|jnz .top",
        nasm,
        (2, 5, 3),
    );
    let intel = (Dialect::Intel, Syntax::Intel);
    check(
        "a.s",
        "top: add eax, ecx ; add one more|dec edi; jnz top",
        intel,
        (1, 2, 3),
    );
    let arm = (Dialect::Gas, Syntax::Aarch64);
    check(
        "a.s",
        "top: ; the loop|subs x0, x0, #1 ; count|bne top",
        arm,
        (1, 3, 2),
    );
}

#[test]
fn compiler_explorer() {
    let text = "sum(std::vector<int> const&):  # @sum(std::vector<int> const&)|.L3:|\
                add\u{a0}eax, DWORD PTR [rdi]|call std::vector<int>::size() const|\
                cmp rdi, rsi|jne .L3|ret";
    check("paste", text, (Dialect::Intel, Syntax::Intel), (2, 6, 4));
    let report = assembly("paste.s", &text.replace('|', "\n"));
    assert!(code(&report).format.is_listing);
    assert_eq!(report.units[1].name, "sum(std::vector<int> const&)");
}

#[test]
fn compiler_explorer_with_msvc() {
    let text = "int sum(int *) PROC|$LL4@sum:|dec edx|jne SHORT $LL4@sum|int sum(int *) ENDP";
    check("paste", text, (Dialect::Masm, Syntax::Intel), (2, 4, 2));
}

#[test]
fn masm_labels_are_local_to_their_procedure() {
    let procedure = |name| {
        format!(
            "{name} PROC|jmp done|top: dec ecx|done: jnz top|@@: dec edx|jnz @B|ret|{name} ENDP|"
        )
    };
    let text = format!(".code|{}{}END", procedure("f"), procedure("g")).replace('|', "\n");
    assert_eq!(
        extents(&assembly("a.asm", &text)),
        [(4, 5, 2), (6, 7, 2), (12, 13, 2), (14, 15, 2)]
    );
}

#[test]
fn msvc_with_machine_code() {
    let text = "f\tPROC\n$LL4@f:\n  00010\t48 8d 0d 00 00\n\t00 00\t\t lea\t rcx, OFFSET FLAT:table\n  \
                00017\tff ca\t\t dec\t edx\n  00019\t75 f5\t\t jne\t SHORT $LL4@f\nf\tENDP";
    check("a.cod", text, (Dialect::Masm, Syntax::Intel), (2, 6, 3));
}

#[test]
fn debuggers_and_profilers() {
    let (att, intel) = (
        (Dialect::Listing, Syntax::Att),
        (Dialect::Listing, Syntax::Intel),
    );
    let lldb = "a.out`f:|->  0x100003f80 <+0>: addb   $0x1, (%rsi)|    0x100003f83 <+3>: jne    0x100003f80 ; <+0>";
    check("a.txt", lldb, att, (2, 3, 2));
    let dumpbin = "  0000000140001010: FF CA     dec  edx|  0000000140001012: 75 FC     jne  0000000140001010";
    check("a.txt", dumpbin, intel, (1, 2, 2));
    let counts =
        " Samples |\tSource code\n  12 :  1184:  dec %rdi\n   0 :  1187:  jne 1184 <f+0x4>";
    check("a.txt", counts, att, (2, 3, 2));
    let perf = "Percent│    int i;\n  1.72 │10:┌─→vmovupd (%rsi),%ymm1\n       │   │s += a[i];\n \
                91.26 │   │  dec    %rdi\n  1.60 │   └──jne    10\n       │    ← ret";
    check("a.txt", perf, att, (2, 5, 3));
}

#[test]
fn another_isa_gets_one_quiet_note() {
    for text in [
        ".L3:|lw a5, 0(a0)|addi a0, a0, 4|add a4, a4, a5|bne a0, a1, .L3|ret",
        ".syntax unified|1: vldr d0, [r0]|vadd.f64 d1, d1, d0|subs r1, r1, #1|bne 1b|bx lr",
        "   0:\te2511001 \tsubs\tr1, r1, #1|   4:\t1afffffd \tbne\t0 <f>",
        ".L3:|lwz 9,0(3)|addi 3,3,4|add 10,10,9|bdnz .L3|blr",
    ] {
        let report = report(&snapshot("a.s", &text.replace('|', "\n")));
        let severities: Vec<Severity> = report.diagnostics().iter().map(|it| it.severity).collect();
        assert_eq!(
            (severities, report.written_code().is_some()),
            (vec![Severity::Info], false),
            "{text}"
        );
    }
}

#[test]
fn x86_of_32_bits_gets_one_note_and_keeps_its_loops() {
    let report = report(&snapshot(
        "a.s",
        "pushl %ebx\n1: decl %ecx\njne 1b\npopl %ebx",
    ));
    let severities: Vec<Severity> = report.diagnostics().iter().map(|it| it.severity).collect();
    assert_eq!(severities, [Severity::Info]);
    assert_eq!(extents(&report), [(2, 3, 2)]);
}

#[test]
fn settings_override_detection() {
    let mut snapshot = snapshot("a.s", "add rax, rcx; add rax, rdx");
    assert_eq!(texts(&report(&snapshot)).len(), 2);
    Arc::make_mut(&mut snapshot.settings).dialect = Some(Dialect::Nasm);
    assert_eq!(texts(&report(&snapshot)).len(), 1);
    snapshot.text = "nop".into();
    Arc::make_mut(&mut snapshot.settings).dialect = None;
    Arc::make_mut(&mut snapshot.settings).isa = Some(Isa::Aarch64);
    assert_eq!(
        report(&snapshot).written_code().unwrap().core.isa,
        Isa::Aarch64
    );
}

#[test]
fn a_core_of_the_other_isa_gives_way_and_says_so() {
    let report = report(&snapshot("a.s", "add x0, x0, #1"));
    let core = &report.written_code().unwrap().core;
    let note = &report.diagnostics()[0];
    assert_eq!((core.isa, note.code), (Isa::Aarch64, Code::Config));
    assert!(note.message.contains("icelake-server") && note.message.contains(core.name));
}
