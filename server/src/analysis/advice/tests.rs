//! A loop in, its advice and its warnings out.

use crate::analysis::{Analyzer, Report, Snapshot, wording};

/// `body` has `;` between its instructions, and the first of them is on line 2.
fn report(cpu: &str, body: &str) -> Report {
    let closing = match body.contains('%') {
        true => "decq %rdi\njne .L1",
        false => "subs x9, x9, #1\nb.ne .L1",
    };
    let text = format!(".L1:\n{}\n{closing}\n", body.replace(';', "\n"));
    Analyzer::default()
        .analyze(&Snapshot::of_assembly("a.s", &text, cpu))
        .0
}

/// The cure, without the cycles, which belong to the models' own tests.
fn cure(cpu: &str, body: &str) -> Option<String> {
    let report = report(cpu, body);
    let found = report.loops().next().expect("a loop");
    let advice = found.advice()?;
    assert!(advice.cycles < found.cost.cycles);
    let words = wording::advice(advice, found);
    Some(words[..words.rfind(':').expect("the cycles follow")].to_owned())
}

fn assert_cure(cpu: &str, body: &str, expected: &str) {
    let cure = cure(cpu, body).unwrap_or_default();
    assert!(cure.contains(expected), "{body}: {cure:?}");
}

#[test]
fn a_real_reduction_gets_accumulators() {
    assert_cure("znver3", "vaddsd (%rsi), %xmm0, %xmm0", "3 accumulators");
    let unrolled = "vaddps (%rsi), %ymm0, %ymm1; vsubps 32(%rsi), %ymm1, %ymm0";
    assert_cure("skylake", unrolled, "accumulators");
    assert_cure(
        "neoverse-v2",
        "ldr d1, [x0], #8; fmadd d0, d1, d1, d0",
        "accumulators",
    );
}

#[test]
fn a_chain_that_is_no_reduction_gets_no_advice_and_no_warning() {
    for (cpu, body) in [
        (
            "znver3",
            "vaddsd (%rsi), %xmm0, %xmm0; vmovsd %xmm0, (%rdx)",
        ),
        (
            "znver3",
            "movzbl (%rsi), %r8d; xorq %r8, %rax; imulq %rdx, %rax",
        ),
        ("znver3", "movq 8(%rax), %rax"),
        ("znver3", "vmulsd %xmm0, %xmm0, %xmm0"),
        ("znver3", "vsubsd %xmm0, %xmm1, %xmm0"),
        (
            "znver3",
            "vmulsd %xmm1, %xmm0, %xmm0; vaddsd (%rsi), %xmm0, %xmm0",
        ),
        ("znver3", "vfmsub231pd %ymm1, %ymm2, %ymm0"),
        ("znver3", "vpmuludq %ymm1, %ymm0, %ymm0"),
        ("neoverse-v2", "ldr d1, [x0], #8; fmadd d0, d0, d2, d1"),
    ] {
        assert_eq!(cure(cpu, body), None, "{body}");
        assert!(report(cpu, body).findings.is_empty(), "{body}");
    }
}

#[test]
fn there_is_no_advice_while_an_instruction_is_unknown() {
    assert_eq!(
        cure("znver3", "vaddsd (%rsi), %xmm0, %xmm0; frobnicate %xmm0"),
        None
    );
}

#[test]
fn accumulators_need_spare_registers() {
    let loads = (1..16).map(|number| format!("vxorps %ymm{number}, %ymm{number}, %ymm{number};"));
    let body = String::from_iter(loads) + &["vaddps (%rsi), %ymm0, %ymm0"; 4].join(";");
    assert_eq!(cure("skylake", &body), None);
    assert_eq!(cure("skylake", "faddl (%rsi)"), None);
}

#[test]
fn a_false_dependency_is_broken_unless_the_upper_lanes_are_used() {
    let merging = "cvtsi2sd %rdi, %xmm0; sqrtsd %xmm0, %xmm0";
    let stored = format!("{merging}; movsd %xmm0, (%rsi)");
    assert_cure("skylake", &stored, "xmm0 zeroed before line 2");
    assert_eq!(
        cure("skylake", &format!("{merging}; movupd %xmm0, (%rsi)")),
        None
    );
    let counting = "popcntq (%rsi), %rax; addq %rax, %rdx";
    assert_cure("skylake", counting, "rax zeroed before line 2");
    assert_eq!(
        cure("znver3", counting).filter(|it| it.contains("zeroed")),
        None
    );
}

#[test]
fn a_failed_forward_names_its_store_and_its_load() {
    let body = "movl %eax, (%rsi); movl %eax, 4(%rsi); movq (%rsi), %rax";
    assert_cure(
        "skylake",
        body,
        "the store on line 3 as wide as the load on line 4",
    );
}

#[test]
fn a_variable_in_memory_goes_into_a_register_unless_it_is_atomic_or_moves() {
    assert_cure("skylake", "addl %eax, (%rsi)", "kept in a register");
    let summed = "ldr x1, [x0]; add x1, x1, x2; str x1, [x0]";
    assert_cure("cortex-a72", summed, "line 4 stores kept in a register");
    assert_eq!(cure("skylake", "lock addl %eax, (%rsi)"), None);
    let recurrence = "movl (%rsi), %eax; incl %eax; movl %eax, 4(%rsi); addq $4, %rsi";
    assert_eq!(cure("skylake", recurrence), None);
}

#[test]
fn only_a_divisor_that_does_not_change_gets_a_reciprocal() {
    let dividing = |operands| format!("vmovupd (%rsi), %ymm0; vdivpd {operands}, %ymm2");
    assert_cure("skylake", &dividing("%ymm1, %ymm0"), "reciprocal");
    assert_eq!(cure("skylake", &dividing("%ymm0, %ymm1")), None);
    assert_cure(
        "skylake",
        "movq (%rsi), %rax; xorl %edx, %edx; divq %rcx",
        "reciprocal",
    );
    assert_cure(
        "neoverse-n1",
        "ldr w1, [x0], #4; udiv w3, w1, w2",
        "reciprocal",
    );
}

#[test]
fn an_equivalent_is_advised_only_where_it_has_more_ports() {
    let permutes = (0..8).map(|number| format!("vpermilps $27, %ymm9, %ymm{number}"));
    let body = Vec::from_iter(permutes).join(";");
    assert_cure(
        "icelake-server",
        &body,
        "vshufps in place of vpermilps on lines 2-9",
    );
    assert_eq!(cure("skylake", &body), None);
}

#[test]
fn a_loop_at_its_peak_says_so_and_gets_no_warning() {
    let repeated = |line: fn(usize) -> String| Vec::from_iter((0..12).map(line)).join(";");
    let fmas = repeated(|it| format!("vfmadd231pd %ymm14, %ymm15, %ymm{it}"));
    let copy = repeated(|it| {
        format!(
            "vmovups {0}(%rsi), %ymm0; vmovups %ymm0, {0}(%rdx)",
            32 * it
        )
    });
    for (body, words) in [(fmas, "fills the FMA units"), (copy, "only moves data")] {
        let report = report("znver3", &body);
        let verdict = wording::loops::verdict(report.loops().next().expect("a loop"));
        assert!(
            verdict.as_ref().is_some_and(|it| it.contains(words)),
            "{verdict:?}"
        );
        assert!(report.findings.is_empty());
    }
}

#[test]
fn a_remainder_loop_gets_no_warning() {
    let warnings = |setup: &str| {
        let text =
            format!("{setup}\nje .L2\n.L1:\naddsd (%rsi), %xmm0\ndecq %rax\njg .L1\n.L2:\nret");
        let snapshot = Snapshot::of_assembly("a.s", &text, "skylake");
        Analyzer::default().analyze(&snapshot).0.findings.len()
    };
    assert_eq!(
        (warnings("andq $7, %rax"), warnings("sarq $3, %rax")),
        (0, 1)
    );
}
