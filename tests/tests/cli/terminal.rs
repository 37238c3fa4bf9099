//! The report for people: true advice, little repetition, and lines that fit.

use kernel_lens_tests::{Project, fixture};

fn printed(project: &Project, arguments: &[&str]) -> String {
    let output = project.run(&[&["analyze"], arguments].concat());
    String::from_utf8(output.stdout).unwrap()
}

/// Sentences are wrapped, so the text is compared with single blanks.
fn report_on(name: &str, cpu: &str) -> String {
    let project = Project::default();
    project.write(name, std::fs::read(fixture("cycles").join(name)).unwrap());
    let text = printed(&project, &[name, "--cpu", cpu]);
    assert!(text.lines().all(|it| it.chars().count() <= 100), "{text}");
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[test]
fn advice_is_true_or_absent() {
    for (name, cpu, says, never_says) in [
        ("peak.s", "znver5", "fills the FMA units", "warning"),
        ("prefix.s", "znver3", "latency via xmm0", "With "),
        ("fnv.s", "znver3", "latency via rax", "With "),
        (
            "ssefalse.s",
            "skylake",
            "false dependency",
            "A chain through",
        ),
        ("stlf2.s", "skylake", "the store on line 9", "peak"),
        ("jnz_function.s", "znver4", "jnz L(loop)", "carried"),
    ] {
        let text = report_on(name, cpu);
        assert!(text.contains(says) && !text.contains(never_says), "{text}");
    }
}

#[test]
fn shuffles_on_one_port_get_a_warning_that_names_them() {
    let project = Project::default();
    let shuffles = String::from_iter((0..8).map(|it| format!("vpshufb %ymm9, %ymm8, %ymm{it}\n")));
    project.write("a.s", format!(".L1:\n{shuffles}decq %rdi\njne .L1\n"));
    let text = printed(&project, &["a.s", "--cpu", "skylake"]);
    assert!(
        text.contains("warning: The loop waits for shuffles (p5)"),
        "{text}"
    );
}

#[test]
fn many_loops_get_a_summary_and_the_assumptions_stand_once() {
    let project = Project::default();
    let function = |number: usize| {
        let work = "addq %rcx, %rax\n".repeat(number);
        format!(".globl _Z1fILi{number}EEvv\n_Z1fILi{number}EEvv:\n1:\n{work}jnc 1b\nret\n")
    };
    project.write("many.s", String::from_iter((1..=12).map(function)));
    let arguments = ["many.s", "--cpu", "skylake"];
    let text = printed(&project, &arguments);
    assert!(text.starts_with("many.s: 12 loops on skylake\n"), "{text}");
    assert_eq!(text.matches("cycles per iteration").count(), 10, "{text}");
    assert_eq!(text.matches("L1 cache").count(), 1, "{text}");
    // The cheapest loop has only its row, with its function's name as the source has it.
    assert_eq!(text.matches("f<1>").count(), 1, "{text}");
    let whole = printed(&project, &[&arguments[..], &["--details"]].concat());
    assert_eq!(whole.matches("cycles per iteration").count(), 12);
}
