//! Source in, annotated source out. The samples use instructions whose figures are well known.

use std::fmt::Write;
use std::sync::Arc;

use insta::assert_snapshot;

use crate::analysis::{Analyzer, Report, Snapshot};
use crate::ide;
use crate::source::{Freshness, Line, Position};

const DOT: &str = "\
dot:
    imulq %rcx, %rdi
.L3:
    vmovupd (%rsi,%rax), %ymm1
    vfmadd231pd (%rdx,%rax), %ymm1, %ymm0
    addq $32, %rax
    cmpq %rax, %rdi
    jne .L3
    ret
";

const MACROS: &str = r"    .macro MIX op, reg
    \op %rcx, \reg
    addq %r8, \reg
    .endm
    .macro SPIN op
1:
    \op %rcx, %rax
    decq %rdi
    jnz 1b
    .endm
kernel:
.Lnext:
    MIX imulq, %rax
    MIX addq, %rbx
    .rept 3
    addq %r9, %r10
    .endr
    decq %rdi; jne .Lnext
    SPIN imulq
    SPIN addq
";

struct Sample {
    snapshot: Snapshot,
    report: Report,
}

impl Sample {
    fn new(cpu: &str, text: &str) -> Sample {
        let snapshot = Snapshot::of_assembly("sample.s", text, cpu);
        let (report, _) = Analyzer::default().analyze(&snapshot);
        Sample { snapshot, report }
    }

    fn hints(&self) -> Vec<ide::Hint> {
        ide::hints(&self.snapshot, &self.report, &(Line::FIRST..=Line::MAX))
    }

    fn annotated(&self) -> String {
        let hints = self.hints();
        let mut annotated = String::new();
        for (line, text) in (0..)
            .map(Line::from_index)
            .zip(self.snapshot.text.as_str().lines())
        {
            match hints.iter().find(|hint| hint.line == line) {
                Some(hint) => writeln!(annotated, "{text:44}# {}", hint.label),
                None => writeln!(annotated, "{text}"),
            }
            .unwrap();
        }
        annotated
    }

    /// On the first line that holds the text.
    fn hover(&self, text: &str) -> String {
        let line = self.snapshot.text.lines().position(|it| it.contains(text));
        let position = Position {
            line: Line::from_index(line.unwrap() as u32),
            column: 0,
        };
        let hover = ide::hover(&self.snapshot, &self.report, position);
        hover.unwrap().markdown
    }
}

#[test]
fn a_latency_bound_loop() {
    let sample = Sample::new("skylake", DOT);
    let hovers = [".L3:", "vfmadd231pd"].map(|text| sample.hover(text));
    assert_snapshot!(sample.annotated() + "\n" + &hovers.join("\n\n====\n\n"));
}

#[test]
fn macros_repeats_and_several_statements() {
    let sample = Sample::new("skylake", MACROS);
    let hovers = ["MIX imulq", r"\op %rcx, \reg"].map(|text| sample.hover(text));
    assert_snapshot!(sample.annotated() + "\n" + &hovers.join("\n\n====\n\n"));
    let of_label = sample.hover("1:");
    assert!(of_label.contains("the first of 2 expansions"), "{of_label}");
}

#[test]
fn figures_that_are_less_than_exact() {
    let text = "\
.Lunknown:
    imulq %rcx, %rax
    frobnicate %rax
    imulq %rcx, %rax; vaddps %zmm0, %zmm1, %zmm2
    jne .Lunknown
.Lcalls:
    call step
    decq %rbx
    jne .Lcalls
.Lbranches:
    testq %rax, %rax
    je .Lskip
    imulq %rcx, %rax
.Lskip:
    decq %rdi
    jne .Lbranches
";
    let sample = Sample::new("skylake", text);
    assert_snapshot!(sample.annotated());
    assert!(
        sample
            .hover(".Lunknown:")
            .contains("2 unknown instructions")
    );
    assert!(sample.hover(".Lcalls:").contains("what its calls run"));
    assert!(sample.hover("frobnicate").contains("No figures: "));
}

#[test]
fn an_unchecked_borrowed_model_marks_every_figure() {
    let sample = Sample::new("pantherlake", DOT);
    let hints = sample.hints();
    assert!(
        hints.iter().all(|hint| hint.label.contains('~')),
        "{hints:?}"
    );
    assert!(sample.annotated().contains("pantherlake as lunarlake"));
    for line in [".L3:", "addq"] {
        let hover = sample.hover(line);
        assert!(
            hover.contains("Borrowed model") && !hover.contains('\\'),
            "{hover}"
        );
    }
}

#[test]
fn stale_figures_say_so() {
    let mut sample = Sample::new("skylake", DOT);
    for unit in &mut sample.report.units {
        unit.freshness = Freshness::Stale;
        if let Some(code) = &mut unit.written {
            Arc::make_mut(code).freshness = Freshness::Stale;
        }
    }
    let hints = sample.hints();
    assert_eq!(hints.len(), 6);
    assert!(hints.iter().all(|hint| hint.label.ends_with(" (stale)")));
    assert!(sample.hover(".L3:").starts_with("*Stale"));
}

#[test]
fn a_huge_loop_shows_the_lines_that_limit_it() {
    let filler = "    vpxor %ymm1, %ymm2, %ymm3\n".repeat(300);
    let divisions = "    vdivpd %ymm5, %ymm4, %ymm4\n".repeat(20);
    let text = format!(".L1:\n{filler}{divisions}    decq %rdi\n    jne .L1\n");
    let hover = Sample::new("skylake", &text).hover(".L1:");
    assert!(hover.lines().count() < 130, "{hover}");
    let is_carried_division = |row: &&str| row.contains("* ") && row.contains("vdivpd");
    assert_eq!(hover.lines().filter(is_carried_division).count(), 20);
    assert!(hover.contains("with 290 more"), "{hover}");
}

#[test]
fn a_core_with_many_ports_has_a_table_that_fits_a_narrow_hover() {
    let text = DOT.replace(
        "    addq",
        "    vmovupd %ymm0, (%rcx)\n    vaddpd %ymm1, %ymm1, %ymm2\n    addq",
    );
    let hover = Sample::new("znver3", &text).hover(".L3:");
    let mut tables = hover.split("```").skip(1).step_by(2).flat_map(str::lines);
    assert!(tables.all(|row| row.chars().count() <= 58), "{hover}");
    assert!(hover.contains("Other ports: "), "{hover}");
}

#[test]
fn loops_are_listed_under_their_own_function() {
    let text = ".macro F name\n\\name:\n1: decq %rdi\njnz 1b\nret\n.endm\n\
        .macro BOTH\nF first\nF second\n.endm\nBOTH\n";
    let sample = Sample::new("skylake", text);
    let symbols = ide::symbols(&sample.snapshot, &sample.report);
    let outline = symbols.iter().map(|it| (&*it.name, it.children.len()));
    assert_eq!(Vec::from_iter(outline), [("first", 1), ("second", 1)]);
}

#[test]
fn hints_are_those_of_the_lines_and_kinds_asked_for() {
    let mut sample = Sample::new("skylake", MACROS);
    let all = sample.hints();
    for line in Line::FIRST.through(sample.snapshot.text.last_line()) {
        let expected: Vec<_> = all.iter().filter(|it| it.line == line).cloned().collect();
        let alone = ide::hints(&sample.snapshot, &sample.report, &(line..=line));
        assert_eq!(alone, expected);
    }
    let settings = Arc::make_mut(&mut sample.snapshot.settings);
    settings.hints.instructions = false;
    let lines: Vec<u32> = sample
        .hints()
        .iter()
        .map(|hint| hint.line.index())
        .collect();
    assert_eq!(lines, [5, 11, 18, 19]);
}

#[test]
fn damaged_text_has_a_hover_wherever_it_has_a_hint() {
    crate::fuzzing::check(&[DOT, MACROS], |text| {
        let Sample { snapshot, report } = Sample::new("skylake", text);
        for hint in ide::hints(&snapshot, &report, &(Line::FIRST..=Line::MAX)) {
            let (line, column) = (hint.line, 0);
            assert!(ide::hover(&snapshot, &report, Position { line, column }).is_some());
        }
    });
}
