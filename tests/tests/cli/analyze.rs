use std::fs::File;
use std::process::{Command, Stdio};

use serde_json::json;

use super::*;

#[test]
fn json_holds_the_contract() {
    let project = project_with(&[("dot.s", DOT_PRODUCT), ("k.cl", STAGE)]);
    let report = run(
        &project,
        "analyze dot.s k.cl --cpu ZEN3 --gpu gfx90a -DSIZE=128 --format json",
    )
    .exits(0)
    .json();
    assert_eq!(report["version"], 1);
    let (assembly, opencl) = (&report["files"][0], &report["files"][1]);
    assert_eq!(
        (&assembly["path"], &assembly["kernels"], &opencl["loops"]),
        (&json!("dot.s"), &json!([]), &json!([]))
    );
    let found = &assembly["loops"][0];
    let kernel = &opencl["kernels"][0];
    for (entry, expected) in [
        (
            found,
            json!({"label": ".L3", "first_line": 2, "last_line": 7, "cpu": "znver3", "instructions": 5}),
        ),
        (
            found,
            json!({"unknown_instructions": 0, "cycles": 4.0, "bottleneck": "latency", "caveats": []}),
        ),
        (
            &found["lines"][1],
            json!({"line": 4, "cycles": 0.5, "latency": 4, "carried": true}),
        ),
        (
            kernel,
            json!({"name": "stage", "line": 4, "target": "gfx90a", "lds_bytes": 512, "vgpr_spills": 0}),
        ),
    ] {
        for (key, value) in expected.as_object().unwrap() {
            assert_eq!(&entry[key], value, "{key}");
        }
    }
    assert!(kernel["lines"][0]["instructions"].as_u64() > Some(0));
}

#[test]
fn text_has_the_port_table_and_the_chains() {
    let project = project_with(&[("dot.s", DOT_PRODUCT)]);
    let ran = run(&project, "analyze dot.s --arch skylake").exits(0);
    let ran = ran
        .prints("4.0 cycles per iteration, latency via ymm0")
        .prints("carried via ymm0: 4.00 cycles, line 4");
    let line_with = |text| ran.stdout.lines().find(|line| line.contains(text)).unwrap();
    let (header, row) = (line_with("critical  carried"), line_with("vfmadd231pd"));
    assert_eq!(header.find("instruction"), row.find("vfmadd231pd"));
    assert!(
        header.contains("p0") && row.contains("4  vfmadd231pd"),
        "{header}\n{row}"
    );
    assert!(!ran.stdout.contains('\x1b'));
    finish(
        command(&project, "analyze dot.s")
            .env("CLICOLOR_FORCE", "1")
            .env_remove("NO_COLOR"),
    )
    .prints("\x1b[1m");
}

#[test]
fn in_a_wide_table_like_ports_share_a_column() {
    let text = ".L1:\nldr q1, [x1], #16\nfmla v0.2d, v1.2d, v2.2d\nsubs x0, x0, #1\nb.ne .L1\n";
    let project = project_with(&[("a.s", text)]);
    run(&project, "analyze a.s --cpu neoverse-v2")
        .prints("  L0-2  ")
        .prints("  V0-3  ");
}

#[test]
fn several_cores_stand_side_by_side() {
    let project = project_with(&[("dot.s", DOT_PRODUCT)]);
    let ran = run(&project, "analyze dot.s --cpu haswell,HSW --cpu znver3").exits(0);
    let rows: Vec<String> = ran
        .stdout
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    assert_eq!(
        rows[1..3],
        ["haswell znver3", "cycles per iteration 5.0 4.0"]
    );
}

#[test]
fn a_loop_of_unknown_instructions_has_no_figure() {
    let project = project_with(&[("a.s", "vaddpd %zmm0, %zmm1, %zmm1\n")]);
    assert!(project.analyze("a.s", &["--cpu", "haswell"])["loops"][0]["cycles"].is_null());
    run(&project, "analyze a.s --cpu haswell")
        .prints("? cycles per iteration")
        .prints("ports ?, latency ?");
}

#[test]
fn fixed_spreads_evenly_and_lines_take_a_list() {
    let project = project_with(&[(
        "a.s",
        "vpshufb %ymm0, %ymm1, %ymm2\nnop\nvpand %ymm3, %ymm4, %ymm5\n",
    )]);
    let region = |flags: &[&str]| {
        project.analyze(
            "a.s",
            &[&["--cpu", "skylake", "--lines", "1,3-3"], flags].concat(),
        )["loops"][0]
            .clone()
    };
    assert_eq!(region(&[])["instructions"], 2);
    assert_eq!(region(&[])["ports"]["p5"], 1.0);
    assert_eq!(region(&["--fixed"])["ports"]["p5"], 1.33);
    run(&project, "analyze a.s --lines 3-1")
        .exits(2)
        .logs("lines count from 1");
    run(&project, "analyze a.s --lines 9-12")
        .exits(2)
        .logs("selects no assembly instruction");
}

#[test]
fn graphviz_reads_the_graph() {
    let project = project_with(&[("a\"&\\.s", DOT_PRODUCT), ("b.s", "nop")]);
    run(
        &project,
        "analyze a\"&\\.s --cpu znver3 --export-graph g.dot",
    )
    .exits(0);
    finish(Command::new("dot").arg("-Tsvg").arg(project.path("g.dot")))
        .exits(0)
        .prints("a&quot;&amp;\\.s:2")
        .prints("ymm0: 4 cy, +1");
    run(&project, "analyze --export-graph b.s b.s")
        .exits(2)
        .logs("source file");
    assert_eq!(read(&project, "b.s"), "nop");
}

#[test]
fn csv_names_the_compiler_and_the_options() {
    let project = project_with(&[("=a,\"b.cl", STAGE), ("dot.s", DOT_PRODUCT)]);
    let arguments = "analyze =a,\"b.cl dot.s --gpu gfx90a,gfx1030 --cpu znver3 -D SIZE=32 -p \
                     -cl-mad-enable --format csv";
    let rows = csv_rows(&run(&project, arguments).exits(0).stdout);
    assert_eq!(column(&rows, "target"), ["gfx90a", "gfx1030", "znver3"]);
    assert_eq!(column(&rows, "lds_bytes"), ["128", "128", ""]);
    assert_eq!(column(&rows, "cycles"), ["", "", "4"]);
    assert_eq!(rows[0]["path"], "'=a,\"b.cl");
    assert_eq!(rows[0]["build_options"], " -DSIZE=32 -cl-mad-enable");
    assert!(rows[0]["compiler"].starts_with("clang "));
    assert_eq!(
        run(&project, "analyze dot.s --format csv --no-header")
            .stdout
            .lines()
            .count(),
        1
    );
}

#[test]
fn a_device_is_picked_by_its_number() {
    let project = project_with(&[("k.cl", STAGE)]);
    let rows = csv_rows(
        &run(&project, "analyze k.cl -d 0 --format csv")
            .exits(0)
            .stdout,
    );
    assert_eq!(rows[0]["target"], "opencl:0:0");
    assert!(!rows[0]["device"].is_empty() && !rows[0]["platform"].is_empty());
    run(&project, "analyze k.cl -d 99").exits(2).logs("devices");
}

#[test]
fn concat_reports_in_each_files_own_lines() {
    let project = project_with(&[
        ("lib/twice.h", "#define TWO 2"),
        (
            "lib/a.cl",
            "#include \"twice.h\"\nfloat twice(float x) { return TWO * x; } // no line end",
        ),
        (
            "b.cl",
            "\n__kernel void b(__global float *x) { *x = twice(*x); }\n",
        ),
        ("c.cl", "\n\nint c = nothing;\n"),
    ]);
    let files = &run(
        &project,
        "analyze --concat lib/a.cl b.cl --gpu gfx90a --format json",
    )
    .exits(0)
    .json()["files"];
    let kernel = &files[1]["kernels"][0];
    assert_eq!(
        (&files[1]["path"], &kernel["name"], &kernel["line"]),
        (&json!("b.cl"), &json!("b"), &json!(2))
    );
    assert!(kernel["vgprs"].is_u64());
    run(&project, "analyze --concat lib/a.cl b.cl c.cl")
        .exits(1)
        .prints("c.cl:3:");
    project.write("spill.cl", kernel_fixture("spill.cl"));
    run(&project, "analyze --concat lib/a.cl spill.cl --gpu gfx90a").prints("line 14 of spill.cl");
}

#[test]
fn folders_honour_ignore_files_and_a_bad_file_stops_nothing() {
    let names = [
        "src/a.s",
        "src/b/c.S",
        "src/build/d.s",
        "src/e.txt",
        "src/z.s",
    ];
    let project = project_with(&names.map(|name| (name, DOT_PRODUCT)));
    project.write("src/.gitignore", "build/\n");
    project.write("src/binary.s", [0; 64]);
    let ran = run(&project, "analyze missing.s src --jobs 3 --format csv").exits(2);
    let ran = ran
        .logs("cannot read missing.s")
        .logs("src/binary.s is not text");
    assert_eq!(
        column(&csv_rows(&ran.stdout), "path"),
        ["src/a.s", "src/b/c.S", "src/z.s"]
    );
}

#[test]
fn standard_input_is_read_and_a_closed_pipe_is_quiet() {
    let project = project_with(&[("dot.s", DOT_PRODUCT)]);
    let input = File::open(project.path("dot.s")).unwrap();
    finish(command(&project, "analyze - --cpu znver3").stdin(input))
        .exits(0)
        .prints("-:2-7");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(
        finish(command(&project, "analyze dot.s").stdout(Stdio::from(writer)))
            .exits(0)
            .stderr,
        ""
    );
}

#[test]
fn a_file_past_the_limit_gets_a_diagnostic() {
    let project = Project::default();
    File::create(project.path("huge.s"))
        .unwrap()
        .set_len(65 << 20)
        .unwrap();
    run(&project, "analyze huge.s")
        .exits(1)
        .prints("64 MiB; split it [limit]");
}

#[test]
fn bad_flags_name_the_nearest() {
    let project = project_with(&[("dot.s", DOT_PRODUCT)]);
    run(&project, "analyze dot.s --cpu skylak")
        .exits(2)
        .logs("skylake");
    run(&project, "analyze dot.s --gpu gfx90q")
        .exits(2)
        .logs("gfx90");
    run(&project, "analyze dot.s --set dialct=gas")
        .exits(2)
        .logs("`dialect`");
}

#[test]
fn settings_come_from_the_user_the_project_and_comments() {
    let project = project_with(&[
        (".config/kernel-lens/config.toml", "cpu = 'haswell'"),
        (
            "p/kernel-lens.toml",
            "cpu = 'skylake'\n[[overrides]]\nfiles = 'zen*.s'\ncpu = 'znver2'",
        ),
        ("a.s", DOT_PRODUCT),
        ("p/a.s", DOT_PRODUCT),
        ("p/zen.s", DOT_PRODUCT),
        (
            "p/zen4.s",
            &format!("# kernel-lens: cpu=znver4\n{DOT_PRODUCT}"),
        ),
    ]);
    let rows = csv_rows(&run(&project, "analyze . --format csv").exits(0).stdout);
    assert_eq!(
        column(&rows, "target"),
        ["haswell", "skylake", "znver2", "znver4"]
    );
}

#[test]
fn targets_completions_and_the_man_page_print() {
    let project = project_with(&[("complete", "")]);
    run(&project, "targets")
        .exits(0)
        .prints("znver3")
        .prints("csx")
        .prints("gfx90a")
        .prints("sm_80");
    assert!(run(&project, "targets --format json").json()["cpus"][0]["name"].is_string());
    let script = project.write(
        "complete",
        run(&project, "completions bash")
            .exits(0)
            .prints("--export-graph")
            .stdout,
    );
    finish(Command::new("bash").arg("-n").arg(script)).exits(0);
    run(&project, "man").exits(0).prints(".TH kernel-lens");
    run(&project, "man --out man1").exits(0);
    finish(
        Command::new("man")
            .arg("-l")
            .arg(project.path("man1/kernel-lens-sweep.1")),
    )
    .exits(0)
    .prints("shard");
}

#[test]
fn a_very_large_file_reports_its_loops_as_a_small_one_does() {
    let loops = String::from_iter((0..40).map(|number| {
        format!("f{number}:\n1: addsd {number}(%rsi), %xmm0\nmulsd %xmm1, %xmm2\ndec %rdi\njne 1b\nret\n")
    }));
    let large = loops.clone() + &"nop\n".repeat(21_000);
    let [small, large] = [loops, large]
        .map(|text| kernel_lens_tests::analyze_text("a.s", text, &["--cpu", "skylake"]));
    assert_eq!(small["loops"].as_array().unwrap().len(), 40);
    assert_eq!(small, large);
}
