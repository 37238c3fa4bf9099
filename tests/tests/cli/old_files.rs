//! The files that release 0.1.0 made open whole.

use super::*;

fn old_project() -> Project {
    let project = Project::default();
    let content = fixture("release-0.1").join(".");
    finish(
        Command::new("cp")
            .arg("-r")
            .arg(content)
            .arg(project.path("")),
    )
    .exits(0);
    project
}

#[test]
fn the_config_opens() {
    let project = old_project();
    let report = run(&project, "check src --format json").exits(0).json();
    let files = report["files"].as_array().unwrap();
    assert!(
        files
            .iter()
            .all(|file| file["diagnostics"] == Value::Array(Vec::new())),
        "{report}"
    );
    let kernels = files
        .iter()
        .flat_map(|file| file["kernels"].as_array().unwrap());
    let targets = Vec::from_iter(kernels.map(|kernel| &kernel["target"]));
    assert_eq!(targets, ["gfx942", "gfx942", "gfx90a", "gfx1100"]);
    project.write(
        "slow.s",
        format!(".L1:\n{}jmp .L1\n", "imulq %rax, %rax\n".repeat(4)),
    );
    run(&project, "check slow.s")
        .exits(1)
        .prints("on skylake takes 12.00 cycles, above max-cycles=10");
}

#[test]
fn the_baseline_opens_and_its_age_is_named_once_figures_move() {
    let project = old_project();
    let old: Value = read(&project, "baseline.json").parse().unwrap();
    let check = |flags| {
        run(
            &project,
            &format!("check src --baseline baseline.json {flags}"),
        )
    };
    let lenient = check("--tolerance 1000").exits(0);
    assert!(
        !lenient.stdout.contains("in the baseline"),
        "{}",
        lenient.stdout
    );
    assert_eq!(
        run(&project, "check src/loops.s --baseline baseline.json")
            .exits(0)
            .stdout,
        ""
    );
    check("-DSIZE=128")
        .exits(1)
        .prints("lds_bytes 256 -> 512")
        .prints("warning: kernel-lens changed from an older release");

    run(
        &project,
        "check src/loops.s --cpu znver3 --save-baseline baseline.json",
    )
    .exits(0);
    let new: Value = read(&project, "baseline.json").parse().unwrap();
    for (path, entries) in old["files"].as_object().unwrap() {
        let kept = new["files"][path].as_array().unwrap();
        assert!(
            entries
                .as_array()
                .unwrap()
                .iter()
                .all(|entry| kept.contains(entry)),
            "{path}"
        );
    }
    run(&project, "check src --save-baseline baseline.json").exits(0);
    assert!(
        !check("-DSIZE=128")
            .exits(1)
            .stdout
            .contains("kernel-lens changed")
    );
}

#[test]
fn the_sweep_file_opens() {
    let rows = csv_rows(
        &run(&old_project(), "sweep sweep.toml --format csv")
            .exits(0)
            .stdout,
    );
    let row = |row: &HashMap<String, String>| {
        ["label", "target", "SIZE", "options"]
            .map(|name| row[name].trim())
            .join(" ")
    };
    let mut rows = Vec::from_iter(rows.iter().map(row));
    rows.sort();
    let expected =
        [16, 32, 64].map(|size| ["", "-O1"].map(|it| format!("tiles gfx1030 {size} {it}")));
    assert_eq!(rows, expected.concat());
}

#[test]
fn the_imported_model_opens() {
    let project = old_project();
    let name = "skylake.imported.model";
    project.write(
        &format!(".config/kernel-lens/models/{name}"),
        read(&project, name),
    );
    let report = project.analyze("src/loops.s", &[]);
    assert_eq!(report["diagnostics"], Value::Array(Vec::new()));
    assert_eq!(report["loops"][0]["cycles"], 5.0);
}
