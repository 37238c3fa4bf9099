//! Cycle counts: against measured loops, the ranges of the cases, and one loop for each mechanism.

use kernel_lens_tests::{Project, analyze_text, fixture};
use serde_json::{Value, json};

fn json_lines(name: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(fixture(name)).expect("a fixture");
    text.lines()
        .map(|line| serde_json::from_str(line).expect("JSON"))
        .collect()
}

/// The report on a loop whose instructions are separated by `;`, in Intel syntax.
fn report(cpu: &str, body: &str) -> Value {
    let text = format!(
        ".intel_syntax noprefix\n.L1:\n{}\ndec r15\njnz .L1\n",
        body.replace(';', "\n")
    );
    analyze_text("loop.s", text, &["--cpu", cpu])
}

fn cycles(found: &Value) -> f64 {
    found["cycles"].as_f64().expect("a figure")
}

fn codes(report: &Value) -> Vec<&str> {
    let diagnostics = report["diagnostics"].as_array().expect("an array");
    diagnostics
        .iter()
        .filter_map(|diagnostic| diagnostic["code"].as_str())
        .collect()
}

/// The mean error of the loops in a file, and the share of them that is more than 10% off, in percent.
fn errors(file: &str, cpu: &str) -> (f64, f64) {
    let (project, loops) = (Project::default(), json_lines(file));
    for (index, one) in loops.iter().enumerate() {
        project.write(&format!("{index:03}.s"), one["asm"].as_str().expect("text"));
    }
    let output = project.run(&["analyze", "--format", "json", "--cpu", cpu, "."]);
    let report: Value = serde_json::from_slice(&output.stdout).expect("JSON");
    let files = report["files"].as_array().expect("an array");
    assert_eq!(files.len(), loops.len());
    let error = |(file, measured): (&Value, &Value)| {
        let found = &file["loops"][0];
        assert_eq!(found["unknown_instructions"], 0, "{}", measured["id"]);
        (cycles(found) / cycles(measured) - 1.0).abs()
    };
    let errors: Vec<f64> = files.iter().zip(&loops).map(error).collect();
    let far = errors.iter().filter(|&&error| error > 0.1).count();
    let percent = |sum: f64| 100.0 * sum / errors.len() as f64;
    (percent(errors.iter().sum()), percent(far as f64))
}

/// The figures are those of docs/accuracy.md.
#[test]
fn timed_loops_are_as_close_as_the_manual_says() {
    for (file, cpu, stated_mean, stated_far) in [
        ("zen3", "znver3", 3.3, 9.7),
        ("zen5", "znver5", 2.7, 9.2),
        ("emeraldrapids", "sapphirerapids", 2.5, 8.7),
        ("more-zen3", "znver3", 4.9, 18.2),
        ("more-emeraldrapids", "sapphirerapids", 2.9, 6.7),
        ("more-sapphirerapids", "sapphirerapids", 4.0, 13.0),
        ("held-out-zen3", "znver3", 5.7, 17.6),
        ("held-out-emeraldrapids", "sapphirerapids", 2.2, 7.4),
        ("held-out-sapphirerapids", "sapphirerapids", 4.5, 16.0),
    ] {
        let (mean, far) = errors(&format!("measured/{file}.jsonl"), cpu);
        let holds = (mean - stated_mean).abs() <= 0.05 && (far - stated_far).abs() <= 0.05;
        assert!(holds, "{file}: mean {mean}, far {far}");
    }
}

#[test]
fn every_case_is_in_its_range() {
    let mut misses = Vec::new();
    let of_folder = |folder| {
        json_lines(&format!("{folder}/cases.jsonl"))
            .into_iter()
            .map(move |it| (folder, it))
    };
    for (folder, case) in ["cases", "cycles"].into_iter().flat_map(of_folder) {
        let text = |key: &str| case[key].as_str().expect("text");
        let report =
            Project::default().analyze(fixture(folder).join(text("file")), &["--cpu", text("cpu")]);
        for (index, expected) in case["loops"]
            .as_array()
            .expect("an array")
            .iter()
            .enumerate()
        {
            let (Some(least), Some(most)) = (
                expected["cycles"][0].as_f64(),
                expected["cycles"][1].as_f64(),
            ) else {
                continue;
            };
            let found = report["loops"][index]["cycles"].as_f64();
            if !found.is_some_and(|cycles| (least..=most).contains(&cycles)) {
                misses.push(format!(
                    "{}: {found:?} is not in {least}..{most}",
                    text("file")
                ));
            }
        }
    }
    assert_eq!(misses, [""; 0]);
}

/// Each figure was timed on Zen 3.
#[test]
fn mechanisms_match_the_hardware() {
    let repeated = |count, text: &str| vec![text; count].join(";");
    let cases = [
        ("a load-op's register", "add rax, [rsi]; adc rax, [rsi+8]; imul rax, [rsi+16]".into(), 5.0),
        ("a load-op's address", "add rsi, [rsi]".into(), 5.0),
        ("a scaled index", "mov edx, [rsi+rdx*4]".into(), 5.0),
        ("the high half of a product", "mulx rdx, rax, rbx".into(), 4.0),
        ("the low half of a product", "mulx rax, rdx, rbx".into(), 3.0),
        ("two flags, two chains", "adcx r8, rbx; adcx r9, rbx; adox r10, rbx; adox r11, rbx".into(), 2.0),
        ("a partial register", "xor al, al; imul eax, eax".into(), 4.0),
        ("a zero idiom", "xor eax, eax; imul eax, eax; imul eax, eax".into(), 2.0),
        ("an all-ones idiom", "vpcmpeqd ymm0, ymm0, ymm0; vpmullw ymm0, ymm0, ymm1".into(), 1.0),
        ("a chain across eliminated moves", "imul rax, rcx; mov rbx, rax; mov rax, rbx".into(), 3.0),
        ("a chain over two iterations", "mov rcx, rax; mov rax, rbx; imul rcx, rcx; imul rcx, rcx; mov rbx, rcx".into(), 3.0),
        ("the bypass between domains", "vmulpd ymm0, ymm0, ymm1; vpermilpd ymm0, ymm0, 5".into(), 6.0),
        ("general to vector and back", "vmovq xmm0, rdx; vmovq rdx, xmm0".into(), 6.0),
        ("a fixed address", "vaddsd xmm0, xmm15, [rsi]; vmovsd [rsi], xmm0".into(), 12.0),
        ("a renamed stack slot", "push rax; pop rax; imul rax, rax".into(), 3.0),
        ("a failed forward", "mov [rsi], eax; mov rax, [rsi]".into(), 18.0),
        ("a gather", "vpcmpeqd ymm1, ymm1, ymm1; vpxor xmm2, xmm2, xmm2; vpgatherdd ymm2, [rsi+ymm15*4], ymm1".into(), 10.0),
        ("the divider", "vdivpd ymm0, ymm1, ymm2; vsqrtpd ymm3, ymm1".into(), 13.5),
        ("stores to two lines", repeated(4, "mov [rsi], eax; mov [rdi], eax"), 8.0),
        ("a taken branch ends the fetch", repeated(8, "nop"), 2.0),
        ("a chain longer than the scheduler", format!("mov r8, [rsi];{}", repeated(128, "add r8, rbx")), 74.0),
    ];
    let miss = |(name, body, measured): (&str, String, f64)| {
        let predicted = cycles(&report("znver3", &body)["loops"][0]);
        ((predicted - measured).abs() > 0.1 * measured)
            .then(|| format!("{name}: {predicted} for {measured}"))
    };
    assert_eq!(
        cases.into_iter().filter_map(miss).collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
fn a_chain_through_a_moving_pointer_has_its_distance() {
    let lag = |bytes| {
        let body =
            format!("vmulsd xmm0, xmm1, [rsi+rax*8]; vmovsd [rsi+rax*8+{bytes}], xmm0; inc rax");
        report("znver3", &body)["loops"][0]["bounds"]["latency"].as_f64()
    };
    assert_eq!(
        [8, 16, 32, 0, -8].map(lag),
        [12.0, 6.0, 3.0, 1.0, 1.0].map(Some)
    );
}

#[test]
fn a_row_pitch_in_a_register_carries_a_chain() {
    let found = &report(
        "znver3",
        "vmulsd xmm0, xmm1, [rsi]; vmovsd [rsi+rcx*8], xmm0; lea rsi, [rsi+rcx*8]",
    )["loops"][0];
    assert_eq!(
        (cycles(found), &found["carried_chains"][0]["via"]),
        (12.0, &"memory".into())
    );
}

#[test]
fn an_index_that_lives_on_the_stack_is_followed() {
    let x86 = "mov eax, [rbp-4]; cdqe; mov rdx, [rbp-16]; vmulsd xmm0, xmm1, [rdx+rax*8-8]; \
        movsxd rcx, dword ptr [rbp-4]; mov rsi, [rbp-16]; vmovsd [rsi+rcx*8], xmm0; add dword ptr [rbp-4], 1";
    assert_eq!(cycles(&report("znver3", x86)["loops"][0]), 12.0);
    let arm = "1: ldr x0, [sp, #8]\nldr d0, [x0]\nfdiv d0, d0, d1\nstr d0, [x0, #8]!\nstr x0, [sp, #8]\nb 1b\n";
    let chain =
        &analyze_text("loop.s", arm, &["--cpu", "neoverse-v2"])["loops"][0]["carried_chains"][0];
    assert_eq!(chain["lines"], json!([2, 3, 4]), "{chain}");
}

/// `a[(i + 1) * n + j] = a[i * n + j] / x`, with `i` counting up, as `-O0` compiles it.
#[test]
fn products_in_two_places_are_one_index() {
    let x86 = "mov eax, [rbp-4]; imul eax, [rbp-8]; add eax, ecx; vdivsd xmm0, xmm1, [rsi+rax*8]; \
        mov edx, [rbp-4]; inc edx; mov eax, [rbp-8]; imul eax, edx; add eax, ecx; \
        vmovsd [rsi+rax*8], xmm0; mov [rbp-4], edx";
    let via = |report: Value| report["loops"][0]["carried_chains"][0]["lines"].clone();
    assert_eq!(via(report("znver3", x86)), json!([6, 12]));
    let arm = "1: madd w3, w0, w1, w2\nldr d0, [x5, w3, sxtw #3]\nfdiv d0, d0, d1\nadd w0, w0, #1\n\
        mul w3, w1, w0\nadd w3, w3, w2\nstr d0, [x5, w3, sxtw #3]\nb 1b\n";
    assert_eq!(
        via(analyze_text("loop.s", arm, &["--cpu", "v2"])),
        json!([2, 3, 7])
    );
}

#[test]
fn pointers_that_are_set_up_before_the_loop_carry_a_chain() {
    let via = |before: &str| {
        let text = format!(
            "cbz x1, 3f\nsub x4, x0, #8\n{before}\n1: ldr d0, [x4, x3, lsl 3]\nfdiv d0, d0, d1\n\
             str d0, [x0, x3, lsl 3]\nadd x3, x3, 1\ncmp x3, x1\nbne 1b\n3: ret\n4: b 2b\n"
        );
        analyze_text("a.s", text, &["--cpu", "v2"])["loops"][0]["carried_chains"][0]["via"].clone()
    };
    assert_eq!(via("cbz x2, 3f"), "memory");
    assert_eq!(["bl f", "2: nop", "unheard x4"].map(via), ["x3"; 3]);
}

#[test]
fn other_pointers_are_distinct_and_the_report_says_so() {
    let found = &report("znver3", "vmulsd xmm0, xmm1, [rsi]; vmovsd [rdi], xmm0")["loops"][0];
    assert_eq!(cycles(found), 1.0);
    assert_eq!(
        found["assumptions"][0],
        "Pointers not known to alias are taken as distinct."
    );
}

#[test]
fn the_x87_stack_is_followed() {
    let latency = |body| report("skylake", body)["loops"][0]["bounds"]["latency"].as_f64();
    assert_eq!(latency("fld qword ptr [rsi]; faddp st(1), st"), Some(3.0));
    assert_eq!(
        latency("fld qword ptr [rsi]; fadd st, st(1); fstp qword ptr [rdi]"),
        Some(1.0)
    );
}

#[test]
fn a_core_that_issues_in_order_stalls_for_each_result() {
    let text = "1: ldr d1, [x1], #8\nfmul d1, d1, d2\nfadd d1, d1, d3\nstr d1, [x2], #8\nsubs x0, x0, #1\nb.ne 1b\n";
    let on = |cpu| analyze_text("loop.s", text, &["--cpu", cpu])["loops"][0].clone();
    let stalled = on("cortex-a55");
    assert_eq!(stalled["bottleneck"], "scheduler");
    assert!(
        cycles(&stalled) >= 10.0 && cycles(&on("neoverse-v2")) <= 2.0,
        "{stalled}"
    );
}

#[test]
fn one_accumulator_gets_a_warning_and_advice() {
    let report = report(
        "znver3",
        "vmovupd ymm1, [rsi]; vfmadd231pd ymm0, ymm1, [rdx]",
    );
    assert_eq!(report["loops"][0]["advice"], "4 accumulators: 1.0 cycles");
    assert_eq!(codes(&report), ["carried-dependency"]);
    assert_eq!(
        report["diagnostics"][0]["message"],
        "A chain through ymm0 limits this loop to 4.0 cycles per iteration on znver3 (line 4); \
         the ports allow 1.0. With 4 accumulators: 1.0 cycles."
    );
}

#[test]
fn one_busy_port_gets_a_warning_with_its_lines() {
    let shuffles: Vec<String> = (0..8)
        .map(|number| format!("vpshufb ymm{number}, ymm8, ymm9"))
        .collect();
    let busy = report("skylake", &shuffles.join(";"));
    assert_eq!(codes(&busy), ["port-pressure"]);
    let message = busy["diagnostics"][0]["message"].as_str().expect("text");
    assert!(
        message.starts_with(
            "Shuffles (p5) limit this loop to 8.0 cycles per iteration on skylake (lines 3-10)"
        ),
        "{message}"
    );
    let tolerated = report(
        "skylake",
        &format!(
            "# kernel-lens: thresholds.port-pressure=4;{}",
            shuffles.join(";")
        ),
    );
    assert_eq!(codes(&tolerated), [""; 0]);
}

#[test]
fn a_balanced_loop_gets_no_warning() {
    let body = "vmovupd ymm0, [rsi+rax]; vfmadd213pd ymm0, ymm1, [rdi+rax]; vmovupd [rdi+rax], ymm0; add rax, 32";
    for cpu in ["skylake", "sapphirerapids", "znver3"] {
        assert_eq!(codes(&report(cpu, body)), [""; 0], "{cpu}");
    }
}

#[test]
fn a_placeholder_is_no_figure() {
    let found = &report("znver2", "rdmsr")["loops"][0];
    assert_eq!(
        (&found["lines"][0]["cycles"], &found["lines"][0]["latency"]),
        (&Value::Null, &Value::Null)
    );
    assert_eq!(found["caveats"][0], "estimate");
}

#[test]
fn a_missing_extension_is_named() {
    let report = report("znver3", "vaddps zmm0, zmm1, zmm2");
    assert_eq!(report["loops"][0]["unknown_instructions"], 1);
    let message = report["diagnostics"][0]["message"].as_str().expect("text");
    assert!(
        message.contains("needs AVX-512F, which znver3 lacks"),
        "{message}"
    );
}

#[test]
fn zen5_is_wide_only_for_work_that_waits_for_nothing() {
    let registers = ["r8", "r9", "r10", "r11", "r12", "r13"];
    let on_zen5 = |line: fn(&str) -> String| {
        cycles(&report("znver5", &registers.map(line).join(";"))["loops"][0])
    };
    let independent = on_zen5(|it| format!("lea {it}, [rax+1]"));
    let waiting = on_zen5(|it| format!("mov {it}, rax; inc {it}; inc {it}; inc {it}"));
    assert!(
        independent < 1.25 && waiting > 4.0,
        "{independent} {waiting}"
    );
}

/// Each figure was timed on Sapphire Rapids.
#[test]
fn golden_cove_s_latencies_depend_on_their_neighbours() {
    let latency = |body| report("spr", body)["loops"][0]["bounds"]["latency"].as_f64();
    assert_eq!(latency("vaddsd xmm0, xmm0, xmm1"), Some(2.0));
    assert_eq!(
        latency("vaddsd xmm0, xmm0, xmm1; vmulpd zmm2, zmm3, zmm3"),
        Some(3.3)
    );
    assert_eq!(
        latency("vsubpd ymm1, ymm2, ymm3; vfmadd231pd ymm0, ymm1, ymm1"),
        Some(5.0)
    );
    assert_eq!(latency("imul rax, rbx; add rax, 1"), Some(4.0));
}

/// Each figure was timed on Emerald Rapids. `U` has an index, and `n` only takes a slot.
#[test]
fn golden_cove_splits_an_indexed_pair_only_early_in_a_cycle() {
    let timed = |pair: &str, letters: &str| {
        let line = |letter| {
            if letter == 'U' {
                pair
            } else {
                "xor r11d, r11d"
            }
        };
        let body = Vec::from_iter(letters.chars().map(line)).join(";");
        let found = &report("spr", &format!("{body}; add rax, 16"))["loops"][0];
        assert_eq!(found["bottleneck"], "front_end");
        cycles(found)
    };
    let add = |letters| timed("vpaddd xmm0, xmm15, [rsi+rax]", letters);
    assert_eq!(["Unnn", "Unnnn", "nUUUUUUUUn"].map(add), [1.33, 1.5, 4.5]);
    assert_eq!(timed("cmp ecx, [rsi+rax]", "Unnnn"), 1.5);
    assert_eq!(timed("add ecx, [rsi+rax]", "Unnnn"), 1.17);
    assert_eq!(timed("pshufd xmm0, [rsi+rax], 1", "UnnnnnUnnnnn"), 2.67);
}

/// Each figure was timed on Emerald Rapids.
#[test]
fn golden_cove_sustains_fewer_wide_operations_than_its_ports_could() {
    for (instruction, bytes, measured) in [
        ("vpaddd xmm#, xmm15,", 16, 2.88),
        ("vpaddd ymm#, ymm15,", 32, 4.11),
        ("vmulps ymm#, ymm15,", 32, 3.94),
    ] {
        let line = |number: usize| {
            let start = instruction.replace('#', &number.to_string());
            format!("{start} [rsi+{}]", number * bytes)
        };
        let body = Vec::from_iter((0..8).map(line)).join(";");
        let predicted = cycles(&report("spr", &body)["loops"][0]);
        assert!(
            (predicted / measured - 1.0).abs() < 0.1,
            "{instruction} {predicted}"
        );
    }
}

#[test]
fn a_false_dependency_that_only_one_of_a_model_s_cores_has_is_an_estimate() {
    let caveats = |body| report("emr", body)["loops"][0]["caveats"].clone();
    assert_eq!(caveats("vpmullq zmm0, zmm1, zmm2"), json!(["estimate"]));
    assert_eq!(caveats("vpmullq zmm0, zmm1, zmm0"), json!([]));
}

#[test]
fn a_repeated_string_instruction_makes_a_lower_bound() {
    let found = &report("znver5", "mov ecx, 64; rep movsb")["loops"][0];
    assert_eq!(found["caveats"], json!(["repeat-count"]));
    assert!(cycles(found) >= 9.0, "{found}");
}

#[test]
fn only_a_model_that_gives_cause_for_doubt_marks_its_figures() {
    let headline = |cpu, text| {
        let project = Project::default();
        project.write("a.s", text);
        String::from_utf8(project.run(&["analyze", "a.s", "--cpu", cpu]).stdout).expect("text")
    };
    let (x86, arm) = ("1: imul %rax, %rax\njmp 1b\n", "1: eor x0, x0, x1\nb 1b\n");
    for (cpu, text, is_marked) in [
        ("znver5", x86, false),
        ("pantherlake", x86, true),
        ("tx2", arm, true),
        ("n1", arm, false),
    ] {
        let printed = headline(cpu, text);
        assert_eq!(printed.contains('~'), is_marked, "{printed}");
    }
}

#[test]
fn the_timeline_shows_who_waits_for_an_input_and_who_for_a_port() {
    let project = Project::default();
    let rows = |body: &str| {
        project.write(
            "a.s",
            format!(".intel_syntax noprefix\n1:\n{body}\njmp 1b\n"),
        );
        let output = project.run(&["analyze", "a.s", "--cpu", "skylake", "--timeline"]);
        let text = String::from_utf8(output.stdout).expect("text");
        let timeline = text.split_once("Timeline of").expect("a timeline").1;
        Vec::from_iter(
            timeline
                .lines()
                .filter(|it| it.contains(" imul "))
                .map(str::to_owned),
        )
    };
    let chain = rows("imul rax, rax");
    assert!(
        chain[1].contains(" ..EEE") && !chain[1].contains('='),
        "{chain:#?}"
    );
    let crowd = rows("imul rax, rbx, 3\nimul rcx, rbx, 3");
    assert!(crowd[1].contains("=EEE"), "{crowd:#?}");
}
