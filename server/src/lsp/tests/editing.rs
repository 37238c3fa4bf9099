//! Whatever was typed, the hints from an excerpt and the later report are those of a fresh start.

use std::cell::Cell;
use std::ops::RangeInclusive;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{TestRunner, contextualize_config};

use crate::analysis::{Analyzer, Excerpts, Report, Snapshot};
use crate::ide;
use crate::source::Line;

const HEADER: &str = "#define ACC %rax
.set count, 2
.macro step from
imulq \\from, ACC
.endm
.macro spin
.Lspin\\@: step %rsi
jne .Lspin\\@
.endm
.text";

/// `N` stands for the function's number.
const FUNCTIONS: [&str; 10] = [
    "fN:\nxorl %eax, %eax\n.LN:\nimulq %rcx, ACC\ndecq %rdi\njne .LN\nret",
    ".globl fN\nfN:\n1:\n.rept count\nstep %rdx\n.endr\njne 1b\nret\n.size fN, .-fN",
    ".globl fN\nfN:\nspin\n.rept 2\nspin\n.endr\njmp elsewhere",
    "fN:\n.set count, N\n.macro ownN\naddq %rax, %rax\n.endm\n.LN: ownN\njne .LN\nret",
    "fN:\nleaq .LtN(%rip), %rbx\n.LN:\nincq %rax\njmp *(%rbx,%rax,8)\n.LcN:\nimulq %rax, %rax\n\
     jmp .LN\n.section .rodata\n.LtN:\n.quad .LcN\n.text",
    ".globl fN\nfN:\n.LN:\ncall f1\ndecq %rdi\njne .LN\nret\n.size fN, .-fN",
    ".globl fN\nfN:\nud2\n.size fN, .-fN",
    "fN:\n.Lsame:\naddq %rdx, %rax\njne .Lsame\nret",
    "fN:\n.LN:\nje .LcoldN\ndecq %rdi\njne .LN\nret\n.section .text.cold\n.LcoldN:\njmp .LN\n.text",
    "fN:\n.ifdef .L0\nnop\n.endif\nmovq %rdi, %rax\njmp f1",
];

const LINES: &str = "|||addq $1, %rax|imulq %rax, %rax|frobnicate|step %r8|spin|own3|ret|ud2|\
    call f2|jne .L0|jne .L4|jmp f3|jmp f7|jne 1b|jne 1f|jne .Lsame|jmp *.Lt5(,%rax,8)|1:|.L0:|.L4:|\
    .Lsame:|f2:|g:|.globl f3|.globl g|.size g, .-g|.set count, 3|#undef ACC|.purgem step|.macro m|\
    .endm|.rept 2|.endr|.if 0|.endif|#if 0|/*|*/|nop \\|.data|.text|.section .text.cold|.previous|\
    .intel_syntax|.byte 0x90|.quad .L4|# OSACA-BEGIN|.ifdef g; nop; .endif";

/// An editor with one document, which asks for a report on the whole file only where it must.
#[derive(Default)]
struct Session {
    analyzer: Analyzer,
    excerpts: Option<Excerpts>,
}

impl Session {
    fn whole(&mut self, snapshot: &Snapshot) -> Report {
        let (report, _) = self.analyzer.analyze(snapshot);
        self.excerpts = self.analyzer.take_excerpts();
        report
    }

    fn excerpt(&mut self, snapshot: &Snapshot, lines: &RangeInclusive<Line>) -> Option<Report> {
        self.excerpts.as_mut()?.report(snapshot, lines)
    }
}

fn file(functions: impl IntoIterator<Item = &'static str>) -> Vec<String> {
    let numbered = |(number, it): (usize, &str)| it.replace('N', &number.to_string());
    let functions = Vec::from_iter(functions.into_iter().enumerate().map(numbered));
    let text = format!("{HEADER}\n{}", functions.join("\n"));
    text.lines().map(str::to_owned).collect()
}

fn snapshot(lines: &[String], shows_all: bool) -> Snapshot {
    let mut snapshot = Snapshot::of_assembly("a.S", &lines.join("\n"), "skylake");
    snapshot.options.interactive = true;
    Arc::make_mut(&mut snapshot.settings).hints.outside_loops = shows_all;
    snapshot
}

fn around(index: usize) -> RangeInclusive<Line> {
    let line = Line::from_index(index as u32);
    line.up(4)..=line.down(4)
}

fn hints(
    snapshot: &Snapshot,
    report: &Report,
    lines: &RangeInclusive<Line>,
) -> Vec<(Line, String)> {
    let hints = ide::hints(snapshot, report, lines).into_iter();
    hints.map(|hint| (hint.line, hint.label)).collect()
}

#[test]
fn typing_within_functions_never_needs_the_whole_file() {
    let mut lines = file(
        [0, 1, 2, 3, 4, 5, 8]
            .repeat(3)
            .into_iter()
            .map(|it| FUNCTIONS[it]),
    );
    let mut session = Session::default();
    session.whole(&snapshot(&lines, false));
    let places = ["step %rdx", "spin", "incq %rax", "call f1", "decq %rdi"];
    for place in places {
        let at = lines.iter().rposition(|it| it == place).unwrap();
        lines.insert(at, String::new());
        for key in "step %r9".chars() {
            lines[at].push(key);
            let (snapshot, wanted) = (snapshot(&lines, false), around(at));
            let excerpt = session.excerpt(&snapshot, &wanted).expect(place);
            if key == '9' {
                let whole = Session::default().whole(&snapshot);
                let expected = hints(&snapshot, &whole, &wanted);
                assert_eq!(hints(&snapshot, &excerpt, &wanted), expected);
                assert!(2 * excerpt.loops().count() < whole.loops().count());
            }
        }
    }
}

/// The line that is edited, how many lines go, and what comes in their place.
type Edit = (Index, usize, &'static str);

/// Gives the number of excerpts that were compared.
fn edit(mut lines: Vec<String>, edits: Vec<Edit>, shows_all: bool) -> usize {
    let (mut session, mut oracle, mut compared) = (Session::default(), Session::default(), 0);
    session.whole(&snapshot(&lines, shows_all));
    for (at, removed, inserted) in edits {
        let at = at.index(lines.len());
        lines.splice(at..at + removed, inserted.lines().map(str::to_owned));
        let (snapshot, text) = (snapshot(&lines, shows_all), lines.join("\n"));
        if session.excerpt(&snapshot, &around(at)).is_none() {
            session.whole(&snapshot);
        }
        let whole = oracle.whole(&snapshot);
        for wanted in (0..lines.len()).step_by(9).map(around) {
            if let Some(excerpt) = session.excerpt(&snapshot, &wanted) {
                let expected = hints(&snapshot, &whole, &wanted);
                assert_eq!(hints(&snapshot, &excerpt, &wanted), expected, "{text}");
                compared += 1;
            }
        }
    }
    let snapshot = snapshot(&lines, shows_all);
    let shown = |report: Report| {
        let units =
            (report.units.iter()).map(|it| (it.kind, it.name.clone(), it.range, it.last_line));
        let costs = report
            .loops()
            .map(|it| format!("{:?}", (it.body, &**it.cost, &it.doubts)));
        let hints = hints(&snapshot, &report, &(Line::FIRST..=Line::MAX));
        (
            Vec::from_iter(units),
            Vec::from_iter(costs),
            hints,
            report.diagnostics(),
        )
    };
    let fresh = shown(Session::default().whole(&snapshot));
    assert_eq!(shown(session.whole(&snapshot)), fresh);
    assert_eq!(shown(oracle.whole(&snapshot)), fresh);
    compared
}

#[test]
fn a_sequence_of_edits_ends_as_a_fresh_start_does() {
    let functions = prop::collection::vec(select(&FUNCTIONS[..]), 10..14);
    let inserted = select(Vec::from_iter(LINES.split('|')));
    let edits = prop::collection::vec((any::<Index>(), 0..2usize, inserted), 1..6);
    let cases = (functions, 0..3, edits, any::<bool>());
    let config = ProptestConfig {
        cases: 80,
        ..crate::fuzzing::seeded()
    };
    let mut runner = TestRunner::new(contextualize_config(config));
    let compared = Cell::new(0);
    let result = runner.run(&cases, |(functions, declared, edits, shows_all)| {
        // A file declares none of its functions, all of them, or only some.
        let all = String::from_iter((0..functions.len()).map(|it| format!(".globl f{it};")));
        let mut lines = file(functions);
        match declared {
            0 => lines.retain(|it| !it.starts_with(".globl")),
            1 => lines.push(all),
            _ => {}
        }
        compared.set(compared.get() + edit(lines, edits, shows_all));
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
    assert!(compared.get() > 400, "only {compared:?} excerpts");
}
