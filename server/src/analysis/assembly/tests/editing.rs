//! What the analyzer keeps from one text to the next.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;
use crate::source::{Code, MAX_FILE_BYTES};
use crate::toolchain::Cancel;

const LINES: [&str; 8] = [
    "1:",
    "imulq %rcx, %rax",
    "addq %rdx, %rax",
    "addq %rdx, %rax",
    "jne 1b",
    "frobnicate",
    ".intel_syntax",
    "",
];

#[test]
fn an_edit_costs_only_its_own_loop_again_and_older_costs_go() {
    let mut analyzer = Analyzer::default();
    let mut costs = |step: u32| {
        let edited = format!("addl ${step}, %eax;").repeat(step as usize);
        let text = format!("x: decl %edi; jne x\ny: {edited} jne y\nz: incl %esi; jne z");
        let (report, _) = analyzer.analyze(&snapshot("a.s", &text));
        [0, 1, 2].map(|index| nth_loop(&report, index).unit.cycles.clone().unwrap().cost)
    };
    let first = costs(1);
    for step in [3, 2, 4] {
        let later = costs(step);
        assert!(Arc::ptr_eq(&later[0], &first[0]) && Arc::ptr_eq(&later[2], &first[2]));
        assert_eq!(later[1].cycles, f64::from(step));
    }
    assert_eq!(Arc::strong_count(&first[1]), 1);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, ..crate::fuzzing::seeded() })]

    #[test]
    fn figures_after_edits_are_those_of_a_fresh_start(
        edits in prop::collection::vec((any::<Index>(), 0..3usize, select(&LINES[..])), 1..8),
    ) {
        let figures = |report: Report| {
            report.written_code()?;
            let loops = report.loops().map(|it| (it.cost.cycles, it.unknown_instructions()));
            Some((texts(&report).join(";"), extents(&report), Vec::from_iter(loops)))
        };
        let (mut analyzer, mut lines) = (Analyzer::default(), LINES[..5].repeat(2));
        for (at, removed, inserted) in edits {
            let at = at.index(lines.len());
            lines.splice(at..lines.len().min(at + removed), [inserted]);
            let snapshot = snapshot("a.s", &lines.join("\n"));
            prop_assert_eq!(figures(analyzer.analyze(&snapshot).0), figures(report(&snapshot)));
        }
    }
}

#[test]
fn the_last_expansion_follows_edits_while_nasm_runs_or_fails() {
    let text = "%macro twice 1+\n%1\n%1\n%endmacro\ntop:\ntwice imul rax, rcx\ndec edi\njnz top\n";
    let mut analyzer = Analyzer::default();
    let state = |report: Report| {
        report
            .written_code()
            .map(|it| (it.freshness.is_stale(), extents(&report)))
    };
    let finished = analyzer.finish(&snapshot("a.asm", text), &Cancel::default());
    assert_eq!(state(finished), Some((false, vec![(5, 8, 4)])));

    let broken = snapshot("a.asm", &format!("\n%error unfinished\n{text}"));
    let (running, jobs) = analyzer.analyze(&broken);
    assert_eq!(
        (state(running), jobs.len()),
        (Some((true, vec![(7, 10, 4)])), 1)
    );
    let failed = analyzer.finish(&broken, &Cancel::default());
    assert_eq!(failed.diagnostics()[0].range.start.line.number(), 2);
    assert_eq!(state(failed), Some((true, vec![(7, 10, 4)])));
}

#[test]
fn a_text_past_the_size_limit_gets_one_diagnostic() {
    let report = report(&snapshot(
        "a.s",
        &"nop\n".repeat(MAX_FILE_BYTES as usize / 4 + 1),
    ));
    let codes: Vec<Code> = report.diagnostics().iter().map(|it| it.code).collect();
    assert_eq!(
        (codes, report.written_code().is_some()),
        (vec![Code::Limit], false)
    );
}
