//! Damaged inputs, through the reader, the adapters, the bounds and the markers.

use super::*;
use crate::analysis::assembly::markers::{self, MarkerStyle, Place};
use crate::asm::reader::{self, Source};
use crate::asm::{self, Isa, Syntax, loops};
use crate::source::Line;

const NAMES: [&str; 4] = ["a.s", "a.S", "a.asm", "a.txt"];

/// Pieces that change how the text around them is read, between `¦`.
const PIECES: &str = "│¦\nDisassembly of section .text:\n<f>:\n¦\n<L0>:\n¦ <L0>¦ <f+0x4>¦ # 10 <g>¦0x8(%rip)¦[rip+8]¦\
    \n\t75 fc\tjne <f>\n¦\n 8: add %rdx,%rax\n 9: jmp *%rax\n¦\nb.ne .-4\n¦\\\n¦1b¦1:¦\\()¦\\@¦ << 64¦/-1¦\n.macro m a b=1 c:vararg\n¦\nm \\a\n¦\n.endm\n¦\
    \n.rept 3\n¦\n.irp a,1,2\n¦\n.irpc a,xy\n¦\n.endr\n¦\n.if N\n¦\n.else\n¦\n.endif\n¦\n.exitm\n¦\
    \n.altmacro\n¦\nLOCAL a\n¦\nN = 2\n¦\nN equ 2\n¦\n.byte 100,103,144\n¦\n.byte ¦\n.inst ¦\n.long .Lnext\n¦\
    \njmp *%rax\n¦\n.section .rodata\n¦\n.text\n¦\n.previous\n¦\n.cfi_endproc\n¦\n.intel_syntax\n¦\
    \n.include \"self\"\n¦\n#include \"self\"\n¦\n#define N(a,...) a##N #a\n¦N(¦\n#if N\n¦\n#endif\n¦\
    \n%define N N N\n¦\n%macro m 1\n¦%1¦%%a¦\n%endmacro\n¦\n%rep 2\n¦\n%endrep\n¦\ntimes 2 ¦\
    \nm MACRO a\n¦\nENDM\n¦\nCOMMENT !¦\n# OSACA-BEGIN\n¦\n# LLVM-MCA-END a\n¦\nmovl $111, %ebx\n¦\nlock\n¦\
    \n.file 1 \"/a\" \"b\\303\"\n¦\n.loc 1 2 3 # a:1:1 @[ b:2 ]\n¦\n# 3 \"a.c\" 1\n¦\n/a.c:3\n¦\ninlined by /a.c:9 (f)\n";

fn samples() -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/cases");
    let mut paths: Vec<_> = folder
        .read_dir()
        .unwrap()
        .map(|it| it.unwrap().path())
        .collect();
    paths.retain(|it| it.extension().is_some_and(|it| it != "md" && it != "jsonl"));
    paths.sort();
    paths
        .iter()
        .map(|it| std::fs::read_to_string(it).unwrap())
        .collect()
}

fn check_analysis(snapshot: &Snapshot) {
    let (text, report) = (&snapshot.text, report(snapshot));

    assert!(
        report
            .diagnostics()
            .iter()
            .all(|it| it.range.end.line <= text.last_line())
    );
    let Some(assembly) = report.written_code() else {
        return;
    };
    for placed in assembly.instructions.iter() {
        assert!(placed.range.start <= placed.range.end);
        assert!(placed.range.end.column as usize <= text.line(placed.range.end.line).len());
    }
    for found in report.loops() {
        assert!(found.first_line() <= found.last_line && found.last_line <= text.last_line());
        assert!(found.cost.cycles.is_finite() && found.cost.steps.len() == found.body.len());
    }
    let place = Place::LoopAt(report.loops().next().map_or(Line::FIRST, |it| it.last_line));
    let inserted = markers::insert(snapshot, &report, &place, MarkerStyle::Bytes);
    for edit in inserted
        .into_iter()
        .chain(markers::remove(snapshot, &report, None))
    {
        assert_ne!(text.apply(&edit.edits) == *text, !edit.edits.is_empty());
    }
}

fn check_files(check: impl Fn(&Snapshot)) {
    let samples = samples();
    let seeds = samples.iter().map(String::as_str).chain(PIECES.split('¦'));
    crate::fuzzing::check(&Vec::from_iter(seeds), |text| {
        check(&Snapshot {
            files: Arc::new(Headers(vec![("self", "nop\n.include \"self\"")])),
            ..snapshot(NAMES[text.len() % NAMES.len()], text)
        });
    });
}

#[test]
fn fuzz_assembly() {
    check_files(check_analysis);
}

/// Without the costs, a fuzzer tries many times as many texts.
#[test]
fn fuzz_reader() {
    check_files(check_reader);
}

fn check_reader(snapshot: &Snapshot) {
    let (path, text, settings) = (&snapshot.path, &snapshot.text, &snapshot.settings);

    let Ok(format) = reader::detect(path, text, settings, || Isa::X86) else {
        return;
    };
    let files = &*snapshot.files;
    let program = reader::read(&Source {
        path,
        text,
        format,
        settings,
        files,
    });
    for id in program.statements.indices() {
        assert!(
            program
                .inline_stack(id)
                .all(|it| it.file < program.source_map.files.len())
        );
    }
    for cycle in loops::innermost(&program) {
        let ways = cycle.path.iter().zip(cycle.path.iter().cycle().skip(1));
        for (&from, &to) in ways {
            assert!(program.successors(from).any(|next| next == to));
        }
    }
}

#[test]
fn fuzz_instructions() {
    let samples = samples();
    let lines = samples.iter().flat_map(|it| it.lines()).map(str::trim);
    let seeds = Vec::from_iter(lines.filter(|it| it.contains(',') && it.len() <= 40));
    crate::fuzzing::check(&seeds, |text| {
        // The reader keeps longer texts that nest deeply from the adapters.
        let text = &text[..text.floor_char_boundary(200)];
        for syntax in [Syntax::Att, Syntax::Intel, Syntax::Nasm, Syntax::Aarch64] {
            if let Err(unknown) = asm::parse(text, syntax) {
                assert!(!unknown.0.is_empty());
            }
        }
    });
}

/// Most machine code is not valid UTF-8. What is decoded goes on to the adapter, as in the reader.
#[test]
fn fuzz_disassemblers() {
    let samples = samples();
    crate::fuzzing::check_bytes(
        &Vec::from_iter(samples.iter().map(String::as_str)),
        |bytes| {
            for adapter in [Isa::X86, Isa::Aarch64].map(asm::adapter_of) {
                for start in 0..bytes.len().min(16) {
                    if let Some((text, length)) = (adapter.disassemble)(
                        &bytes[start..],
                        u64::MAX - 8,
                        Some(&mut |_| "name".into()),
                    ) {
                        assert!((1..=bytes.len() - start).contains(&length) && !text.is_empty());
                        let _ = asm::parse(&text, adapter.disassembly_syntax);
                    }
                }
            }
        },
    );
}

/// A file on disk may hold any bytes, in a listing as in a source.
#[test]
fn fuzz_files_of_any_bytes() {
    let samples = samples();
    crate::fuzzing::check_bytes(
        &Vec::from_iter(samples.iter().map(String::as_str)),
        |bytes| {
            let text = Text::decode(bytes);
            check_reader(&snapshot(NAMES[bytes.len() % NAMES.len()], &text));
        },
    );
}

#[test]
fn fuzz_binaries() {
    let folder = tempfile::tempdir().unwrap();
    let source = ".globl f\nf:\n1: ldr x1, [x0], 8\nadrp x2, f\nbl g\ncbnz x1, 1b\nret\n";
    let for_x86 = ".globl f\nf:\n1: add g(%rip), %rax\ncall g\njnz 1b\nret\n";
    let seeds = [
        ("aarch64-linux-gnu-as", source),
        ("x86_64-linux-gnu-as", for_x86),
    ]
    .map(|(program, text)| {
        std::fs::write(folder.path().join("a.s"), text).unwrap();
        let mut assembler = std::process::Command::new(program);
        assembler
            .args(["-g", "a.s", "-o", "a.o"])
            .current_dir(&folder);
        assert!(assembler.status().unwrap().success());
        std::fs::read(folder.path().join("a.o")).unwrap()
    });
    let snapshot = snapshot("a.o", "");
    let analyze = |bytes: &[u8]| crate::analysis::assembly::binary::analyze(bytes, &snapshot);
    assert!(
        seeds
            .iter()
            .all(|seed| analyze(seed).unwrap().loops().count() == 1)
    );
    crate::fuzzing::check_bytes(&seeds, |bytes| {
        for found in analyze(bytes).iter().flat_map(Report::loops) {
            assert!(found.first_line() <= found.last_line && found.cost.cycles.is_finite());
        }
    });
}
