//! Large spaces: search, resuming, shards, and Kernel Tuner's formats.

use std::process::Stdio;

use super::*;

#[test]
fn a_search_tries_few_combinations_of_a_huge_space_and_only_those_that_can_run() {
    let launch = SCALE_LAUNCH.replace("MODE", "0*A*B");
    let arguments =
        format!("k.cl -D A=1-9000 -D B=1-9000 -D WG=64,8192 --where A%2==0 --local WG {launch}");
    let rows = csv_rows(
        &sweep(&scale(), &format!("{arguments} --tries 17 --format csv"))
            .exits(0)
            .stdout,
    );
    assert_eq!(column(&rows, "WG"), ["64"; 17]);
    assert!(
        column(&rows, "A")
            .iter()
            .all(|value| value.parse::<u32>().unwrap() % 2 == 0)
    );
}

#[test]
fn a_killed_sweep_resumes_unless_its_code_has_changed() {
    let project = scale();
    let arguments =
        |modes| format!("k.cl -D MODE={modes} {SCALE_LAUNCH} --timeout 600 --out rows.csv");
    let rows = || csv_rows(&std::fs::read_to_string(project.path("rows.csv")).unwrap_or_default());
    let mut child = sweep_command(&project, &arguments("0,1,4"))
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    wait_until(|| rows().len() == 2);
    child.kill().unwrap();
    child.wait().unwrap();
    let before = rows();
    sweep(&project, &(arguments("0,1,6") + " --resume"))
        .exits(1)
        .logs("resuming after 2 combinations");
    assert_eq!(column(&rows(), "correct"), ["true", "false", "true"]);
    assert_eq!(rows()[1], before[1]);
    project.write("k.cl", SCALE.replace("2 * x", "3 * x"));
    sweep(&project, &(arguments("0,1,6") + " --resume"))
        .exits(2)
        .logs("nothing to resume")
        .logs("--force");
}

#[test]
fn shards_merge_into_the_whole_sweep() {
    let project = project_with(&[("k.cl", STAGE), ("timed.cl", SCALE)]);
    for format in ["csv", "json"] {
        let all = format!("k.cl -DSIZE=64,32,oops --gpu gfx90a --format {format}");
        for part in [1, 2] {
            sweep(
                &project,
                &format!("{all} --shard {part}/2 --out {part}.{format}"),
            );
        }
        let merged = sweep(&project, &format!("--merge 1.{format} 2.{format}")).exits(0);
        assert_eq!(merged.stdout, sweep(&project, &all).stdout);
    }
    for part in [1, 2] {
        sweep(
            &project,
            &format!("timed.cl -D MODE=0,1,6 {SCALE_LAUNCH} --shard {part}/2 --out t{part}.csv"),
        );
    }
    let rows = csv_rows(&sweep(&project, "--merge t1.csv t2.csv").exits(0).stdout);
    assert_eq!(column(&rows, "correct"), ["true", "false", "true"]);
    assert_eq!(
        column(&rows, "best")
            .iter()
            .filter(|best| *best == "true")
            .count(),
        1
    );
    sweep(&project, "--merge 1.csv t2.csv")
        .exits(2)
        .logs("from another sweep");
}

#[test]
fn t1_is_read_without_python_and_t4_is_written() {
    let buffer = |name, fill| json!({"Name": name, "Type": "float", "MemoryType": "Vector", "FillType": "Constant", "FillValue": fill, "Size": "ProblemSize[0] + max(WG)"});
    let scalar = |value| json!({"Type": "int32", "MemoryType": "Scalar", "FillValue": value});
    let mut t1 = json!({
        "ConfigurationSpace": {
            "TuningParameters": [{"Name": "WG", "Type": "int", "Values": "[2**i for i in range(2, 5)] + [8192]"}],
            "Conditions": [{"Parameters": ["WG"], "Expression": "WG / 8 != 0.5 and not WG == 16"}]},
        "KernelSpecification": {
            "Language": "OpenCL", "KernelName": "scale", "KernelFile": "k.cl",
            "GlobalSize": {"X": "1"}, "LocalSize": {"X": "WG"}, "ProblemSize": [100], "GridDivX": ["WG"],
            "Arguments": [scalar(100), scalar(0), buffer("in", 1.5), buffer("out", 3.0)],
            "ReferenceArguments": [{"Name": "right", "TargetName": "out", "FillType": "Constant", "FillValue": 3}]}});
    let project = scale();
    project.write("t1.json", t1.to_string());
    let t4 = sweep(&project, "t1.json --time --format t4")
        .exits(0)
        .json();
    let summary = |it: &Value| {
        json!([
            it["configuration"]["WG"],
            it["invalidity"],
            it["correctness"],
            it["times"]["runtimes"].is_array()
        ])
    };
    let results: Value = t4["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(summary)
        .collect();
    assert_eq!(
        results,
        json!([[8, "correct", 1, true], [8192, "constraints", 0, false]])
    );
    t1["ConfigurationSpace"]["TuningParameters"][0]["Values"] = "[open('made', 'w')]".into();
    project.write("t1.json", t1.to_string());
    sweep(&project, "t1.json --time")
        .exits(2)
        .logs("no function `open`");
    assert!(!project.path("made").exists());
}

#[test]
fn builds_that_cannot_run_or_have_no_work_are_never_the_leanest() {
    let idle =
        "__kernel __attribute__((reqd_work_group_size(WG, 1, 1))) void k(__global float *p) {
        float sum = 0;
        for (int i = 0; i < TILE / 16; i++) sum += p[i * 999 + get_global_id(0)];
        if (TILE > 4) p[get_global_id(0)] = sum;
    }";
    let arguments = "k.cl -D TILE=4,8,64 -D WG=64,2048 --gpu gfx90a --format csv";
    let rows = csv_rows(
        &sweep(&project_with(&[("k.cl", idle)]), arguments)
            .exits(0)
            .stdout,
    );
    assert_eq!(
        column(&rows, "best"),
        ["false", "false", "false", "false", "true", "false"]
    );
    for (row, reason) in [(0, "no work"), (2, "no work"), (5, "cannot run")] {
        assert!(rows[row]["error"].contains(reason), "{:?}", rows[row]);
    }
}

#[test]
fn a_register_cap_reaches_amds_compiler() {
    let project = project_with(&[("k.cl", &kernel_fixture("blocked.cl"))]);
    let vgprs = of_kernels(
        &runs(&sweep(
            &project,
            "k.cl --max-registers 0,40 --gpu gfx1030 --format json",
        )),
        "vgprs",
    );
    assert!(
        vgprs[0].as_u64() > Some(40) && vgprs[1].as_u64() <= Some(40),
        "{vgprs}"
    );
}
