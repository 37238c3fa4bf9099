//! ELF objects, libraries and programs, as real compilers and linkers make them.

use kernel_lens_tests::toolchain;

use super::*;

const HELPER: &str =
    "static inline long mix(long hash, long value) {\n    return hash * value + 7;\n}\n";
const SOURCE: &str = r#"#include "helper.h"
_Noreturn void abort(void);
volatile long first, second;
long hash(const long *values, long count) {
    long hash = 1;
    for (long i = 0; i < count; i++)
        hash = mix(hash, values[i]);
    return hash;
}
long divide(long value, long by, long count) {
    do {
        value = value / by + 1000;
        if (!value) abort();
    } while (--count);
    return value;
}
void copy(long count) {
    do first = second * count; while (--count);
}
int main(void) { return 0; }
"#;

fn project() -> Project {
    let project = Project::default();
    project.write("helper.h", HELPER);
    project.write("a.c", SOURCE);
    project
}

fn compile(project: &Project, compiler: impl AsRef<OsStr>, flags: &str) {
    let words = "-O1 -fno-unroll-loops a.c"
        .split(' ')
        .chain(flags.split(' '));
    run(project, compiler, &Vec::from_iter(words));
}

fn functions(file: &Value) -> Vec<&str> {
    let loops = entries(file, "loops").iter();
    loops
        .map(|it| it["function"].as_str().unwrap_or("?"))
        .collect()
}

fn figures(file: &Value) -> Vec<[Value; 3]> {
    let loops = entries(file, "loops").iter();
    loops
        .map(|it| ["function", "instructions", "cycles"].map(|key| it[key].clone()))
        .collect()
}

#[test]
fn an_object_has_the_figures_of_its_assembly_and_the_lines_of_its_source() {
    let (project, clang) = (project(), toolchain("bin/clang"));
    for (compiler, target, cpu) in [
        ("gcc".as_ref(), "-m64", "znver3"),
        (clang.as_os_str(), "--target=x86_64-linux-gnu", "skylake"),
        (
            clang.as_os_str(),
            "--target=aarch64-linux-gnu",
            "neoverse-n1",
        ),
    ] {
        compile(&project, compiler, &format!("{target} -S"));
        compile(
            &project,
            compiler,
            &format!("{target} -c -g -gz -ffunction-sections"),
        );
        let [text, object] = ["a.s", "a.o"].map(|name| project.analyze(name, &["--cpu", cpu]));
        assert_eq!(functions(&object), ["hash", "divide", "copy"], "{cpu}");
        assert_eq!(figures(&object), figures(&text), "{cpu}");
        let lines = Vec::from_iter(extents(&object).iter().map(|it| [it[0], it[1]]));
        assert_eq!(lines, [[6, 7], [12, 14], [18, 18]], "{cpu}");
        assert!(
            object["loops"][0]["source_file"]
                .as_str()
                .unwrap()
                .ends_with("/a.c")
        );
    }
}

#[test]
fn programs_and_libraries_keep_their_loops_when_stripped() {
    let project = project();
    compile(&project, "gcc", "-c");
    compile(&project, "gcc", "-g -o program");
    compile(&project, "gcc", "-s -o stripped");
    compile(&project, "gcc", "-s -shared -fPIC -o shared.so");
    run(&project, "ar", &["rc", "static.a", "a.o"]);
    let analyze = |name| project.analyze(name, &["--cpu", "znver3"]);
    let expected = figures(&analyze("a.o"));
    let [program, stripped, shared, library] =
        ["program", "stripped", "shared.so", "static.a"].map(analyze);
    assert_eq!(
        (figures(&program), figures(&library)),
        (expected.clone(), expected)
    );
    assert_eq!(functions(&shared), ["hash", "divide", "copy"]);
    assert_eq!(functions(&stripped), ["?"; 3]);
    assert_eq!(
        stripped["loops"][1]["address"],
        program["loops"][1]["address"]
    );
    assert_eq!(stripped["loops"][1]["source_file"], Value::Null);
    assert_eq!(library["loops"][0]["member"], "a.o");
}

#[test]
fn function_and_top_choose_loops_in_binaries_and_in_text() {
    let project = project();
    compile(&project, "gcc", "-c -save-temps");
    for name in ["a.o", "a.s"] {
        let chosen = |flags: &str| project.analyze(name, &Vec::from_iter(flags.split(' ')));
        assert_eq!(
            functions(&chosen("--cpu znver3 --top 2")),
            ["divide", "hash"]
        );
        assert_eq!(
            functions(&chosen("--cpu znver3,skylake --top 1")),
            ["divide"; 2]
        );
        assert_eq!(functions(&chosen("--function c*")), ["copy"]);
        let unmatched = project.run(&["analyze", name, "--function", "ash"]);
        assert_eq!(unmatched.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&unmatched.stderr).contains("'*ash*'"));
    }
    let both = project.run(&[
        "analyze",
        "a.o",
        "a.s",
        "--top",
        "3",
        "--format",
        "csv",
        "--no-header",
    ]);
    assert_eq!(String::from_utf8_lossy(&both.stdout).lines().count(), 3);
}

#[test]
fn a_table_after_hand_written_code_is_no_loop() {
    let project = Project::default();
    let code = ".globl f\nf:\n1: dec %rdi\njnz 1b\nret\n.byte 0x06, 0xeb, 0xfe\n";
    project.write("a.s", code);
    run(&project, "as", &["a.s", "-o", "a.o"]);
    assert_eq!(extents(&project.analyze("a.o", &[])), [[1, 2, 2]]);
}

#[test]
fn a_binary_that_cannot_be_read_says_why() {
    let project = project();
    compile(&project, "gcc", "-c");
    compile(&project, "gcc", "-c -m32 -o narrow.o");
    project.write(
        "short.o",
        &std::fs::read(project.path("a.o")).unwrap()[..200],
    );
    for (words, cause) in [
        (["analyze", "narrow.o"], "32-bit x86"),
        (["analyze", "short.o"], "damaged"),
        (["sweep", "a.o"], "only `analyze` and `check`"),
    ] {
        let output = project.run(&words);
        assert_eq!(output.status.code(), Some(2), "{words:?}");
        assert!(
            String::from_utf8_lossy(&output.stderr).contains(cause),
            "{output:?}"
        );
    }
}
