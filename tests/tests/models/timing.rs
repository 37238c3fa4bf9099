//! `time` and `model calibrate` on this machine. Each figure here holds on every x86-64 core.

use kernel_lens_tests::Project;
use serde_json::Value;

use crate::{assert_has, printed, refusal};

/// A busy machine may refuse a timing several times in a row.
const ATTEMPTS: usize = 20;

fn time(body: &str) -> Value {
    let project = Project::default();
    let body = body.replace("; ", "\n");
    project.write("a.s", format!(".intel_syntax noprefix\ntop:\n{body}\n"));
    let report = printed(project.run(&["time", "a.s", "--cpu", "skylake", "--format", "json"]));
    serde_json::from_str::<Value>(&report).unwrap()["files"][0]["loops"][0].take()
}

fn measured(body: &str) -> f64 {
    let mut last = Value::Null;
    let attempt = |_| {
        last = time(body);
        last["measured_cycles"].as_f64()
    };
    (0..ATTEMPTS)
        .find_map(attempt)
        .unwrap_or_else(|| panic!("{last}"))
}

#[test]
fn a_chain_of_additions_takes_a_cycle_each_on_made_up_pointers() {
    let additions = "add rax, rbx; ".repeat(12);
    let cycles = measured(&format!(
        "mov rbx, [rsi+rcx*8]; {additions}mov [rdi+rcx*8], rax; inc rcx; cmp rcx, rdx; jb top"
    ));
    assert!((11.0..14.0).contains(&cycles), "{cycles}");
}

#[test]
fn a_chain_through_memory_is_kept() {
    let cycles = measured(
        "movsd xmm0, [rsi]; divsd xmm0, xmm1; movsd [rsi+8], xmm0; add rsi, 8; dec ecx; jnz top",
    );
    assert!(cycles > 13.0, "{cycles}");
}

#[test]
fn a_list_gets_nodes_to_walk() {
    let cycles = measured("mov rdi, [rdi+8]; test rdi, rdi; jnz top");
    assert!((2.5..7.0).contains(&cycles), "{cycles}");
}

#[test]
fn a_loop_that_cannot_run_gets_the_reason_and_no_number() {
    let cases = [
        ("call f", "it calls a function on line 3"),
        ("nop; clts", "it faults on line 4"),
        ("mov eax, 39; syscall", "it makes a system call"),
        ("xor ebx, ebx; div ebx", "the division on line 4 faults"),
        ("fadd st, st(1)", "x87"),
        ("unheard rax", "the instruction on line 3 is not known"),
    ];
    for (body, reason) in cases {
        let found = time(&format!("{body}; dec r8; jnz top"));
        assert_eq!(found["measured_cycles"], Value::Null, "{body}");
        assert_has(found["not_measured"].as_str().unwrap(), reason);
    }
    let project = Project::default();
    project.write("arm.s", "1: subs x0, x0, #1\nb.ne 1b\n");
    assert_has(
        &printed(project.run(&["time", "arm.s"])),
        "Not timed: it is not x86-64 code",
    );
}

#[test]
fn a_source_loop_is_timed_through_its_machine_loop() {
    let project = Project::default();
    project.write(
        "walk.c",
        "void *walk(void **p, long n) {\n#pragma nounroll\n  while (n--) p = *p;\n  return p;\n}\n",
    );
    let attempt = |_| {
        let report =
            printed(project.run(&["time", "walk.c", "--cpu", "skylake", "--format", "json"]));
        serde_json::from_str::<Value>(&report).unwrap()["files"][0]["loops"][0]["measured_cycles"]
            .as_f64()
    };
    let cycles = (0..ATTEMPTS).find_map(attempt).expect("a timing");
    assert!(cycles > 2.5, "{cycles}");
}

#[test]
fn analyze_runs_nothing() {
    let project = Project::default();
    project.write("a.s", "1: syscall\njmp 1b\n");
    let found = &project.analyze("a.s", &[])["loops"][0];
    assert_eq!(
        (&found["measured_cycles"], found.get("not_measured")),
        (&Value::Null, None)
    );
}

#[test]
fn calibration_writes_a_layer_that_the_model_reads() {
    let project = Project::default();
    let arguments = [
        "model",
        "calibrate",
        "--forms",
        "(add|xor) r64,r64",
        "--timings",
        "mine.timings",
    ];
    let mut runs = (0..ATTEMPTS).map(|_| project.run(&arguments));
    let report = printed(runs.find(|it| it.status.success()).expect("a quiet moment"));
    assert_has(&report, "of 2 forms");
    let layer = report
        .lines()
        .find_map(|it| it.strip_prefix("Wrote "))
        .unwrap();
    let text = std::fs::read_to_string(layer).unwrap();
    assert!(text.starts_with("kernel-lens model 1\n"), "{text}");
    assert_has(
        &std::fs::read_to_string(project.path("mine.timings")).unwrap(),
        " r64,r64\tthroughput=",
    );

    std::fs::write(layer, text + "imul r64,r64 : latency=77\n").unwrap();
    let shown = |cpu| printed(project.run(&["model", "show", "imul rax, rbx", "--cpu", cpu]));
    assert_has(&shown("native"), "latency     77");
    assert_has(
        &refusal(project.run(&["model", "calibrate", "--forms", "unheard"])),
        "matches no form",
    );
}
