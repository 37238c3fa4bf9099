use std::process::{Command, Stdio};

use kernel_lens_tests::toolchain;
use serde_json::json;

use super::*;

fn stage() -> Project {
    project_with(&[("k.cl", STAGE), ("kernel-lens.toml", "gpu = 'gfx90a'")])
}

#[test]
fn every_combination_is_built_in_order() {
    let arguments = "sweep k.cl -D SIZE=64,16-64:x4 --options -O1 --options -O2 --gpu \
                     gfx90a,gfx1030 --format json";
    let report = run(&stage(), arguments)
        .exits(0)
        .logs("8 combinations")
        .json();
    let summary = |run: &Value| {
        let kernel = &run["kernels"][0];
        json!([
            run["defines"]["SIZE"],
            kernel["build_options"][1],
            kernel["target"],
            kernel["lds_bytes"]
        ])
    };
    let runs: Vec<Value> = report["runs"]
        .as_array()
        .unwrap()
        .iter()
        .map(summary)
        .collect();
    assert_eq!((runs.len(), &report["version"]), (8, &json!(1)));
    assert_eq!(runs[0], json!(["64", "-O1", "gfx90a", 256]));
    assert_eq!(runs[7], json!(["16", "-O2", "gfx1030", 64]));
}

#[test]
fn a_failure_is_a_row_and_the_unbeaten_are_marked() {
    let project = stage();
    project.write(
        "k.cl",
        STAGE.replace("#ifndef SIZE\n", "").replace("#endif\n", ""),
    );
    let ran = run(
        &project,
        "sweep k.cl -DSIZE=32,oops,64 --format csv --label a<b --plot p.svg",
    )
    .exits(1);
    let rows = csv_rows(&ran.stdout);
    assert_eq!(column(&rows, "lds_bytes"), ["128", "", "256"]);
    assert_eq!(column(&rows, "best"), ["true", "false", "false"]);
    assert_eq!(
        (&rows[1]["label"][..], &rows[1]["target"][..]),
        ("a<b", "gfx90a")
    );
    assert!(rows[1]["error"].contains("oops"));
    let points = ["--xpath", "count(//*[local-name()='circle'])"];
    finish(
        Command::new("xmllint")
            .args(points)
            .arg(project.path("p.svg")),
    )
    .exits(0)
    .prints("8");
    run(&project, "sweep k.cl -DSIZE=32,oops,64")
        .exits(1)
        .prints("*\n")
        .prints("error: line 3");
}

#[test]
fn endless_and_huge_sweeps_are_refused() {
    let project = stage();
    run(&project, "sweep k.cl -DSIZE=0-64:x2")
        .exits(2)
        .logs("never ends");
    run(&project, "sweep k.cl -DSIZE=1-200 -DB=1-200")
        .exits(2)
        .logs("40000 combinations are more than the limit of 10000");
    run(&project, "sweep k.cl -DSIZ_E=1-200 --dry-run")
        .exits(0)
        .logs("200 combinations")
        .logs("never mentions `SIZ_E`");
}

#[test]
fn shards_cover_the_sweep_once() {
    let project = stage();
    let shard = |part| {
        run(
            &project,
            &format!("sweep k.cl -DSIZE=2-8:x2 --format csv --shard {part}/2"),
        )
        .exits(0)
        .stdout
    };
    assert_eq!(
        [1, 2].map(|part| column(&csv_rows(&shard(part)), "SIZE")),
        [vec!["2", "8"], vec!["4"]]
    );
    run(&project, "sweep k.cl --shard 0/2")
        .exits(2)
        .logs("K from 1 to N");
}

#[test]
fn out_replaces_only_with_force() {
    let project = stage();
    project.write("rows.csv", "precious");
    run(&project, "sweep k.cl -DSIZE=8 --out rows.csv")
        .exits(2)
        .logs("--force");
    assert_eq!(read(&project, "rows.csv"), "precious");
    assert_eq!(
        run(&project, "sweep k.cl -DSIZE=8 --out rows.csv --force")
            .exits(0)
            .stdout,
        ""
    );
    assert_eq!(
        column(&csv_rows(&read(&project, "rows.csv")), "lds_bytes"),
        ["32"]
    );
}

#[test]
fn a_saved_sweep_runs_from_anywhere() {
    let project = stage();
    project.write("k.cl", format!("#include <extra.h>\n{STAGE}"));
    project.write("inc/extra.h", "");
    project.write(
        "sweeps/first.toml",
        "version = 1\nfile = '../k.cl'\ndefines = ['SIZE=8']\noptions = ['-I ../inc']",
    );
    run(
        &project,
        "sweep k.cl -DSIZE=8,16 -I inc --gpu gfx1030 --label old --save sweeps/s.toml --dry-run",
    )
    .exits(0);
    let ran = finish(
        command(&project, "sweep ../sweeps/s.toml --format csv").current_dir(project.path("inc")),
    );
    let rows = csv_rows(&ran.exits(0).stdout);
    assert_eq!(column(&rows, "lds_bytes"), ["32", "64"]);
    assert_eq!(
        (&rows[0]["target"][..], &rows[0]["label"][..]),
        ("gfx1030", "old")
    );
    run(&project, "sweep sweeps/first.toml")
        .exits(0)
        .prints("stage");
}

#[test]
fn a_saved_sweep_is_trusted_no_more_than_the_project() {
    let project = stage();
    for (content, reason) in [
        ("version = 1\noptions = ['-fplugin=x.so']", "is refused"),
        (
            "version = 1\nsettings.clang = '/bin/true'",
            "may name a tool",
        ),
        ("version = 1\nsettings.gpu = 'opencl:0:0'", "is refused"),
        ("version = 2", "version 2"),
    ] {
        project.write("s.toml", format!("file = 'k.cl'\n{content}"));
        run(&project, "sweep s.toml").exits(2).logs(reason);
    }
}

#[test]
fn an_interrupted_sweep_keeps_its_rows() {
    for signal in [libc::SIGINT, libc::SIGKILL] {
        let project = stage();
        let real = toolchain("bin/clang");
        let clang = script(
            &project,
            "clang",
            &format!("case \"$*\" in *SIZE=13*) sleep 1000;; esac\nexec {real:?} \"$@\""),
        );
        let mut sweep = command(
            &project,
            "sweep k.cl -DSIZE=13,8,16 --jobs 2 --out rows.csv",
        );
        let mut child = sweep
            .env("KERNEL_LENS_CLANG", clang)
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let sizes = || {
            column(
                &csv_rows(&std::fs::read_to_string(project.path("rows.csv")).unwrap_or_default()),
                "SIZE",
            )
        };
        wait_until(|| sizes().len() == 2);
        unsafe { libc::kill(child.id() as i32, signal) };
        assert_eq!(
            child.wait().unwrap().code(),
            (signal == libc::SIGINT).then_some(2)
        );
        assert_eq!(sizes(), ["8", "16"]);
    }
}
