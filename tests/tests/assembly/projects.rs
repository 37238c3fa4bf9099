//! Hand-written projects as they are checked out: with no settings, and not yet built.

use kernel_lens_tests::analyze_text;
use serde_json::json;

use super::*;

const LOOP: &str = "1: STEP\ndec %rsi\njnz 1b\nret\n";

fn checkout(files: &[(&str, &str)]) -> Project {
    let project = Project::default();
    project.write(".git/HEAD", "");
    for (name, text) in files {
        project.write(name, text);
    }
    project
}

fn assembled(project: &Project, name: &str) -> Value {
    project.analyze(name, &["--assemble", "--cpu", "znver3"])
}

/// Gives the first loop's number of instructions and its caveats.
fn shape(file: &Value) -> Value {
    json!([
        file["loops"][0]["instructions"],
        file["loops"][0]["caveats"]
    ])
}

fn message(file: &Value) -> &str {
    let mut notes = entries(file, "diagnostics")
        .iter()
        .filter(|it| it["code"] == "config");
    notes.next().expect("a note")["message"].as_str().unwrap()
}

#[test]
fn a_header_is_found_where_the_project_has_it_for_this_isa() {
    let source = format!("#include <arch/step.h>\n{LOOP}");
    let project = checkout(&[
        ("src/a/b/c/d/sum.S", &source),
        ("src/a/riscv/arch/step.h", "#error wrong ISA\n"),
        ("generic/arch/step.h", "#define STEP nop\n"),
        (
            "port/x86_64/arch/step.h",
            "#ifndef __ASSEMBLY__\n#error C\n#endif\n#define STEP nop; nop\n",
        ),
        (
            "lib/sum.asm",
            "%include \"step.inc\"\nf:\n.next: STEP\njnz .next\n",
        ),
        (
            "nasm/step.inc",
            "N equ 3\n%macro STEP 0\n%rep N\ninc rax\n%endrep\n%endmacro\n",
        ),
        ("lib/sum.s", &format!(".include \"step.s\"\n{LOOP}")),
        ("gas/step.s", ".macro STEP\nnop\nnop\n.endm\n"),
    ]);
    for name in ["src/a/b/c/d/sum.S", "lib/sum.asm", "lib/sum.s"] {
        let file = assembled(&project, name);
        assert_eq!(
            (shape(&file), findings(&file)),
            (json!([4, []]), vec![]),
            "{name}"
        );
    }
}

#[test]
fn an_error_still_shows_where_nothing_is_missing() {
    let source = "%include \"step.inc\"\nf: mov rax, xmm0, 1\n";
    let project = checkout(&[("lib/a.asm", source), ("nasm/step.inc", "")]);
    assert!(findings(&assembled(&project, "lib/a.asm")).contains(&"2 error compiler".into()));
}

#[test]
fn a_missing_header_and_an_unknown_condition_cost_one_note() {
    let source = format!(
        "#define STEP nop\n#include <build-config.h>\n#if LEVEL_AT_LEAST(3) && HAVE_AVX2\n{LOOP}#endif\n"
    );
    let project = checkout(&[("a.S", &source)]);
    let file = assembled(&project, "a.S");
    assert_eq!(
        (shape(&file), findings(&file)),
        (json!([3, ["estimate"]]), vec!["2 info config".into()])
    );
    for name in ["build-config.h", "LEVEL_AT_LEAST", "HAVE_AVX2"] {
        assert!(message(&file).contains(name), "{file}");
    }
    project.write(
        "build/build-config.h",
        "#define LEVEL_AT_LEAST(n) 1\n#define HAVE_AVX2 1\n",
    );
    let file = assembled(&project, "a.S");
    assert_eq!((shape(&file), findings(&file)), (json!([3, []]), vec![]));
}

#[test]
fn a_stand_in_is_never_written_outside_the_tool_s_folder() {
    let project = Project::default();
    let outside = project.path("absent.h");
    let climbing = format!("{}{}", "../".repeat(20), outside.display());
    for name in [outside.to_str().unwrap(), &climbing] {
        project.write("a.S", format!("#include \"{name}\"\nnop\n"));
        assert_eq!(findings(&assembled(&project, "a.S")), ["1 error compiler"]);
        assert!(!outside.exists());
    }
}

#[test]
fn a_macro_that_each_build_defines_its_own_way_takes_the_first() {
    let variants = "#include \"config.h\"\n#if defined(NN) || defined(NT)\n#define STEP addpd %xmm0, %xmm1\n\
                    #elif defined(TN)\n#define STEP subpd %xmm0, %xmm1\n#endif\n";
    let file = assembled(&checkout(&[("a.S", &format!("{variants}{LOOP}"))]), "a.S");
    assert_eq!(shape(&file), json!([3, ["estimate"]]));
    assert!(message(&file).contains("`NN`"), "{file}");
}

#[test]
fn nasm_gets_the_isa_as_a_fact_and_a_guess_for_the_rest() {
    let package = "%ifndef private_prefix\n%error private_prefix not defined\n%endif\n\
                   %if ARCH_X86_64\n%define PTR rdi\n%else\n%define PTR nonsense\n%endif\n";
    let source = "%include \"package.inc\"\nf:\n.next: paddd xmm0, [PTR]\nadd PTR, 16\njnz .next\n";
    let deep = source.replace("add PTR", "%if BIT_DEPTH > 8\nnop\n%endif\nadd PTR");
    let project = checkout(&[
        ("package.inc", package),
        ("a.asm", source),
        ("deep.asm", &deep),
    ]);
    let file = assembled(&project, "a.asm");
    assert_eq!((shape(&file), findings(&file)), (json!([3, []]), vec![]));
    let file = assembled(&project, "deep.asm");
    assert_eq!(shape(&file), json!([3, ["estimate"]]));
    assert!(message(&file).contains("BIT_DEPTH=8"), "{file}");
    let file = project.analyze("deep.asm", &["-D", "BIT_DEPTH=10", "--cpu", "znver3"]);
    assert_eq!((shape(&file), findings(&file)), (json!([4, []]), vec![]));
}

#[test]
fn the_compile_database_gives_assembly_its_flags() {
    let project = checkout(&[
        (
            "a.asm",
            "f:\n.next:\n%rep COUNT\nSTEP\n%endrep\njnz .next\n",
        ),
        ("gen/config.asm", "%define STEP inc rax\n"),
        ("b.S", &format!("#include <step.h>\n{LOOP}")),
        ("one/step.h", "#define STEP nop\n"),
        ("two/step.h", "#define STEP .rept COUNT; nop; .endr\n"),
    ]);
    let entry =
        |file, command| json!({"directory": project.path(""), "file": file, "command": command});
    let database = [
        entry(
            "a.asm",
            "nasm -f elf64 -DCOUNT=3 -Pgen/config.asm -o a.o a.asm",
        ),
        entry("b.S", "cc -DCOUNT=2 -isystem two -c b.S"),
    ];
    project.write("compile_commands.json", json!(database).to_string());
    for name in ["a.asm", "b.S"] {
        let file = assembled(&project, name);
        assert_eq!(
            (shape(&file), findings(&file)),
            (json!([4, []]), vec![]),
            "{name}"
        );
    }
}

#[test]
fn a_fragment_is_read_after_what_its_includer_defines() {
    let wrapper = "#if 0\n#define STEP wrong\n#else\n#define STEP nop; nop\n2: jmp 2b\n#include \"body.S\"\n#endif\n";
    let project = checkout(&[
        ("body.S", LOOP),
        ("wrapper.S", wrapper),
        (
            "body.asm",
            ".next:\n%rep COUNT\ninc rax\n%endrep\njnz .next\n",
        ),
        (
            "wrapper.asm",
            "%define COUNT 3\nf:\n%include \"body.asm\"\n",
        ),
    ]);
    for (name, includer) in [("body.S", "wrapper.S"), ("body.asm", "wrapper.asm")] {
        let file = assembled(&project, name);
        assert_eq!(
            (shape(&file), findings(&file)),
            (json!([4, []]), vec!["1 info config".into()])
        );
        assert_eq!(entries(&file, "loops").len(), 1);
        assert!(message(&file).contains(includer), "{file}");
    }
}

#[test]
fn the_isa_shows_after_expansion() {
    let body = ".macro sum\n1: ld1 {v1.4s}, [x0], #16\nadd v0.4s, v0.4s, v1.4s\nsubs x1, x1, #4\nb.ne 1b\n.endm\n";
    let wrapper = "#include \"body.inc\"\nsum\n";
    let project = checkout(&[
        ("near/body.inc", body),
        ("near/a.S", wrapper),
        ("far/a.S", wrapper),
    ]);
    for name in ["near/a.S", "far/a.S"] {
        let file = project.analyze(name, &["--assemble"]);
        assert_eq!(
            (&file["loops"][0]["unknown_instructions"], findings(&file)),
            (&json!(0), vec![])
        );
        assert_eq!(extents(&file), [[2, 2, 4]], "{name}");
    }
}

#[test]
fn continued_lines_suffixes_and_labels_that_are_macros_make_loops() {
    for (name, text, extent) in [
        (
            "a.S",
            "f:\n2:\taddq $1, \\\n\t%rax\n\tdecq %rcx\n\tjne 2b\n",
            [2, 5, 3],
        ),
        ("a.s", "f:\n1: addq %rdx, %rax\nloopq 1b\n", [2, 3, 2]),
        (
            "a.S",
            "#define L(name) .L##name\nL(top): dec %rsi\njnz L(top)\n",
            [2, 3, 2],
        ),
    ] {
        let file = analyze_text(name, text, &["--assemble"]);
        assert_eq!(
            (extents(&file), findings(&file)),
            (vec![extent], vec![]),
            "{text}"
        );
    }
    let project = checkout(&[("a.s", "f:\nL(top): dec %rsi\njnz L(top)\n")]);
    let printed = String::from_utf8(project.run(&["analyze", "a.s"]).stdout).unwrap();
    assert!(
        printed.contains("jnz L(top)") && printed.contains("a.s:2-3"),
        "{printed}"
    );
}

#[test]
fn go_m4_and_other_isas_get_one_note_and_no_figures() {
    let go = "#include \"textflag.h\"\nTEXT ·fold(SB), NOSPLIT, $0-24\nnext:\nDECQ CX\nJNZ next\n";
    let m4 = "include(`../config.m4')\nPROLOGUE(mpn_add_n)\nL(top): adc (%rsi), %r8  C sum\njnz L(top)\n";
    let sparc =
        "#include \"common.h\"\n.LL1: FADD c1, t1, c1\nLDF [X + 0 * SIZE], s1\nbg,pt %icc, .LL1\n";
    for (name, text, cause) in [
        ("a.s", go, "Go's"),
        ("a.asm", m4, "m4"),
        ("sparc/a.S", sparc, "SPARC"),
    ] {
        let file = assembled(&checkout(&[(name, text)]), name);
        assert_eq!(
            (extents(&file), findings(&file)),
            (vec![], vec!["1 info config".into()])
        );
        assert!(message(&file).contains(cause), "{file}");
    }
}

#[test]
fn a_name_is_an_error_unless_the_build_defines_it() {
    let project = checkout(&[
        ("Makefile", "ASFLAGS += -DLANES=4\n"),
        ("a.asm", "f: mov eax, LANES\nmov ecx, LANE\n"),
    ]);
    assert_eq!(
        findings(&assembled(&project, "a.asm")),
        ["2 error compiler"]
    );
}

#[test]
fn parameters_and_code_for_other_platforms_do_not_decide_the_isa() {
    let helpers = ".macro pairs r0, r1, r8, r9\n".to_owned()
        + &"swap \\r0, \\r1\nswap \\r8, \\r9\n".repeat(4);
    let both = "%if ARCH_X86_64\npush rbx\n%else\npush ebx\n%endif\n.next: dec rdi\njnz .next\n";
    let project = checkout(&[("aarch64/a.S", &(helpers + ".endm\n")), ("b.asm", both)]);
    let file = project.analyze("aarch64/a.S", &["--cpu", "neoverse-v2"]);
    assert_eq!(findings(&file), NONE);
    let file = assembled(&project, "b.asm");
    assert_eq!((shape(&file), findings(&file)), (json!([2, []]), vec![]));
}

#[test]
fn a_fragment_without_code_takes_its_includer_s_macros_too() {
    let for_nasm = "%include \"config.asm\"\n%macro table 1\nextern %1\n%endmacro\n\
                    %include \"tables.asm\"\n";
    let for_gas = ".macro table name\n.globl \\name\n.endm\n#include \"tables.S\"\n";
    let tables = "table weights\n".repeat(12);
    let project = checkout(&[
        ("tables.asm", &tables),
        ("a.asm", for_nasm),
        ("tables.S", &tables),
        ("a.S", for_gas),
    ]);
    for (name, includer) in [("tables.asm", "a.asm"), ("tables.S", "a.S")] {
        let file = assembled(&project, name);
        assert!(
            findings(&file).iter().all(|it| it == "1 info config"),
            "{file}"
        );
        assert!(message(&file).contains(includer), "{file}");
    }
}
