//! Loops and regions. `|` stands for a line end.

use super::*;
use crate::analysis::UnitKind;
use crate::source::{Code, Line};

fn read(text: &str) -> Report {
    assembly("a.s", &text.replace('|', "\n"))
}

fn loops(text: &str) -> Vec<(u32, u32, usize)> {
    let mut report = read(text);
    report.units.retain(|it| it.kind == UnitKind::Loop);
    extents(&report)
}

#[test]
fn a_loop_entered_at_its_test_starts_at_its_top() {
    let report = read("jmp .L2|.L3:|incl %eax|.L2:|cmpl %eax, %edi|jg .L3|ret");
    assert_eq!(extents(&report), [(2, 6, 3)]);
    assert_eq!(nth_loop(&report, 0).label(), Some(".L3"));
    assert_eq!(caveats(nth_loop(&report, 0)), [""; 0]);
}

#[test]
fn a_backward_jump_that_closes_no_cycle_is_no_loop() {
    assert_eq!(
        loops("je .L5|.L4:|incl %eax|ret|.L5:|decl %eax|jmp .L4"),
        []
    );
}

#[test]
fn functions_that_jump_to_each_other_are_no_loop() {
    assert_eq!(
        loops(".globl f, g|f:|decl %edi|jmp g|g:|decl %edi|jne f|ret"),
        []
    );
}

#[test]
fn nothing_runs_after_a_call_that_never_returns() {
    let text = ".L1:|testl %eax, %eax|je .L2|call CALLEE|.L3:|jmp .L1|.L2:|ret|.cfi_endproc|\
                g:|call give_up|.cfi_endproc";
    assert_eq!(loops(&text.replace("CALLEE", "step")), [(1, 6, 4)]);
    assert_eq!(loops(&text.replace("CALLEE", "abort@PLT")), []);
    assert_eq!(loops(&text.replace("CALLEE", "give_up")), []);
}

#[test]
fn a_cold_block_out_of_line_is_off_the_path() {
    let report =
        read(".L3:|testl %eax, %eax|js .L9|.L4:|decl %edi|jne .L3|ret|.L9:|negl %eax|jmp .L4");
    assert_eq!(extents(&report), [(1, 6, 4)]);
    assert_eq!(caveats(nth_loop(&report, 0)), ["branches"]);
    let path =
        "Assumes that the branch on line 3 is not taken: 4 of the 6 instructions of the loop run.";
    assert_eq!(
        crate::analysis::wording::doubt(&nth_loop(&report, 0).doubts[0]),
        path
    );
}

#[test]
fn several_back_edges_make_one_loop_unless_their_labels_nest() {
    assert_eq!(
        loops(".L1:|decl %eax|js .L1|decl %edi|jne .L1"),
        [(1, 5, 4)]
    );
    assert_eq!(
        loops(".Lrow:|.Lcol:|decl %eax|jne .Lcol|decl %edi|jne .Lrow"),
        [(2, 4, 2)]
    );
}

#[test]
fn another_section_in_the_middle_does_not_run() {
    let text = "1:|incl %eax|.pushsection .fixup,\"ax\"|ud2|.popsection|decl %edi|jne 1b";
    assert_eq!(loops(text), [(1, 7, 3)]);
}

#[test]
fn a_loop_may_run_through_a_jump_table() {
    let text = "leaq .Ltable(%rip), %rdx|.L1:|movslq (%rdx,%rdi,4), %rax|addq %rdx, %rax|jmp *%rax|\
                .section .rodata|.Ltable:|.long .L2-.Ltable|.long .L3-.Ltable|.text|\
                .L2:|decl %edi|jmp .L1|.L3:|ret";
    assert_eq!(loops(text), [(2, 13, 5)]);
}

#[test]
fn a_branch_by_a_distance_has_its_target_on_aarch64() {
    let text = "nop|add x1, x1, x2|subs x0, x0, #1|b.ne TARGET|ret";
    for target in [".-8", ". - 2 * 4", "#-8", "#-0x8"] {
        assert_eq!(loops(&text.replace("TARGET", target)), [(2, 4, 3)]);
    }
    for target in [".-6", ".-16", ".+4", ".L8"] {
        assert_eq!(loops(&text.replace("TARGET", target)), []);
    }
    let skipping = read("1:|cbz x1, .+8|add x1, x1, x2|subs x0, x0, #1|b.ne 1b");
    assert!(caveats(nth_loop(&skipping, 0)).contains(&"branches"));
}

#[test]
fn a_half_typed_instruction_costs_only_itself() {
    let text = ".L1:\n imulq %rcx, %rax\n vadd %\n decl %edi\n jne .L1";
    let report = report(&snapshot("a.s", text));
    let found = nth_loop(&report, 0);
    assert_eq!((found.body.len(), found.unknown_instructions()), (4, 1));
    assert_eq!(caveats(found), ["unknown-instruction"]);
    let [warning] = &report.diagnostics()[..] else {
        panic!("{:?}", report.diagnostics());
    };
    assert_eq!(
        (warning.code, warning.range.start.line.index()),
        (Code::UnknownInstruction, 2)
    );
}

#[test]
fn a_file_without_a_loop_is_one_region() {
    let report = read("f:|imulq %rcx, %rax|call g|ret");
    assert_eq!(extents(&report), [(2, 4, 3)]);
    assert_eq!(nth_loop(&report, 0).kind, UnitKind::File);
    assert_eq!(caveats(nth_loop(&report, 0)), ["call"]);
}

#[test]
fn markers_of_every_kind_around_one_loop_give_it_once() {
    for (begin, end) in [
        (
            "movl $111, %ebx; .byte 0x64; .byte 103, 144",
            "movl $222, %ebx; .byte 100, 103, 144",
        ),
        ("movb $111, %gs:111", "movb $222, %gs:222"),
        ("# OSACA-BEGIN", "/* OSACA-END */"),
        ("## LLVM-MCA-BEGIN sum", "# LLVM-MCA-END"),
    ] {
        let around_loop = read(&format!("nop|{begin}|.L1:|decl %edi|jne .L1|{end}|ret"));
        assert_eq!(extents(&around_loop), [(3, 5, 2)], "{begin}");
        let around_block = read(&format!("nop|{begin}|incl %eax|decl %edi|{end}|ret"));
        assert_eq!(extents(&around_block), [(3, 4, 2)], "{begin}");
        assert_eq!(nth_loop(&around_block, 0).kind, UnitKind::Region);
    }
}

#[test]
fn named_regions_overlap() {
    let report = read(
        "# LLVM-MCA-BEGIN a|incl %eax|# LLVM-MCA-BEGIN b|incl %ecx|# LLVM-MCA-END a|incl %edx|\
         # LLVM-MCA-END b|ret # no OSACA-BEGIN here",
    );
    assert_eq!(extents(&report), [(2, 4, 2), (4, 6, 2)]);
    assert_eq!(nth_loop(&report, 1).label(), Some("b"));
}

#[test]
fn only_the_last_region_does_without_its_end() {
    let report = report(&snapshot("a.s", &"# OSACA-BEGIN\nincl %eax\n".repeat(3)));
    let codes: Vec<Code> = report.diagnostics().iter().map(|it| it.code).collect();
    assert_eq!(codes, [Code::Marker; 3]);
    assert_eq!(extents(&report), [(6, 6, 1)]);
}

#[test]
fn regions_past_the_limit_are_named() {
    let report = report(&snapshot(
        "a.s",
        &"# OSACA-BEGIN\nnop\n# OSACA-END\n".repeat(1100),
    ));
    let findings: Vec<_> = report
        .diagnostics()
        .iter()
        .map(|it| (it.code, it.range.start.line.index()))
        .collect();
    assert_eq!(findings, [(Code::Limit, 3000)]);
    assert_eq!(report.loops().count(), 1000);
}

#[test]
fn chosen_lines_are_one_more_entry() {
    let mut snapshot = snapshot(
        "a.s",
        "incl %eax\nincl %ecx\nincl %edx\n1:\ndecl %edi\njne 1b",
    );
    snapshot.options.lines = [0, 2].map(Line::from_index).map(|line| line..=line).into();
    assert_eq!(extents(&report(&snapshot)), [(1, 3, 2), (4, 6, 2)]);
}

#[test]
fn the_marker_warning_follows_liveness() {
    let marked = |before: &str, after: &str| {
        let marker = |value| format!("movl ${value}, %ebx; .byte 100,103,144");
        let text = format!(
            "{before}\n{}\n1: decl %edi; jne 1b\n{}\n{after}\nret",
            marker(111),
            marker(222)
        );
        let mut warnings = report(&snapshot("a.s", &text)).diagnostics();
        warnings.retain(|it| it.code == Code::Marker);
        warnings.pop().map(|it| it.message).unwrap_or_default()
    };
    assert_eq!(marked("pushq %rbx", "popq %rbx"), "");
    assert_eq!(
        marked("pushq %rbx", "xorl %ebx, %ebx; movl %ebx, %eax; popq %rbx"),
        ""
    );
    assert!(marked("pushq %rbx", "addb %bl, %al; popq %rbx").contains("line 5 reads it"));
    assert!(marked("nop", "nop").contains("callee-saved"));
}

#[test]
fn a_listing_that_cannot_show_its_loops_says_so() {
    let listing =
        |lines: &str| format!("Disassembly of section .text:|<f>:|{lines}").replace('|', "\n");
    let addressed = listing(" 0:\tdec %edi| 2:\tjne 0 <f>");
    assert_eq!(loops(&addressed), [(3, 4, 2)]);
    let report = report(&snapshot("a.txt", &listing("\tdec %edi|\tjne <f>")));
    assert!(
        report.diagnostics()[0]
            .message
            .contains("neither addresses nor machine code")
    );
    assert_eq!(nth_loop(&report, 0).kind, UnitKind::File);
}

#[test]
fn a_loop_s_warning_leaves_colour_codes_out() {
    let report = report(&snapshot(
        "a.s",
        "\x1b[1mtop:\x1b[0m\ndivsd %xmm1, %xmm0\njne top",
    ));
    assert_eq!(
        report.diagnostics()[0].range,
        crate::source::Range::in_line(Line::FIRST, 4, 8)
    );
}
