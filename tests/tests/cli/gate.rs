//! `check` never passes wrongly, and code hosts can read what it says.

use kernel_lens_tests::test_tools;

use super::*;

/// A function `f` whose loop takes 3 cycles for each multiplication.
fn chain(multiplications: usize) -> String {
    format!(
        "f:\n.L1:\n{}jmp .L1\n",
        "imulq %rax, %rax\n".repeat(multiplications)
    )
}

fn rename(project: &Project, old: &str, new: &str) {
    std::fs::rename(project.path(old), project.path(new)).unwrap();
}

#[test]
fn moved_files_that_share_names_keep_their_own_entries() {
    let project = project_with(&[("kernel-lens.toml", "cpu = 'skylake'")]);
    for number in 0..60 {
        project.write(&format!("src/{number}/k.s"), chain(1 + number % 5));
    }
    run(&project, "check src --save-baseline base.json").exits(0);
    run(&project, "check src --cpu znver3 --save-baseline base.json").exits(0);
    rename(&project, "src", "lib");
    let check = |flags| run(&project, &format!("check lib --baseline base.json{flags}"));
    assert!(!check("").exits(0).stdout.contains("baseline"));
    project.write("lib/30/k.s", chain(2));
    check("")
        .exits(1)
        .prints("lib/30/k.s:2:1: error: loop `.L1` in `f` on skylake regressed")
        .prints("cycles 3.0 -> 6.0")
        .logs(" 1 error.");

    run(&project, "check lib --save-baseline base.json").exits(0);
    assert!(!read(&project, "base.json").contains("src/"));
    check(" --cpu znver3").exits(1).logs(" 1 error.");
}

#[test]
fn a_file_that_could_be_one_of_several_does_not_pass() {
    let project = project_with(&[("a.s", &chain(1)), ("b.s", &chain(3))]);
    run(&project, "check . --save-baseline base.json").exits(0);
    for (old, new) in [("a.s", "x.s"), ("b.s", "y.s")] {
        rename(&project, old, new);
        project.write(new, chain(2));
    }
    run(&project, "check . --baseline base.json")
        .exits(1)
        .prints("2 files that are gone (a.s, b.s)");
}

#[test]
fn a_misspelt_target_fails() {
    let project = project_with(&[("dot.s", DOT_PRODUCT), ("k.cl", STAGE)]);
    for (setting, file) in [
        ("cpu = 'skylak'", "dot.s"),
        ("gpu = 'gfx9a'", "k.cl"),
        ("gpu = ['gfx90a', 'gfx9a']", "k.cl"),
    ] {
        project.write("kernel-lens.toml", setting);
        run(&project, &format!("check {file} --save-baseline base.json"))
            .exits(1)
            .prints("error: ");
        assert!(!project.path("base.json").exists());
    }
}

#[test]
fn a_file_that_could_not_be_analysed_passes_no_budget() {
    let risc_v =
        "f:\n1:\n  lw a2, 0(a0)\n  addi a0, a0, 4\n  addi a1, a1, -1\n  bnez a1, 1b\n  ret\n";
    let hidden = format!("#ifdef WANTED\n{STAGE}#endif\n");
    let project = project_with(&[
        (
            "kernel-lens.toml",
            "gpu = 'gfx90a'\nmax-cycles = 99\nmax-vgprs = 99",
        ),
        ("good/dot.s", DOT_PRODUCT),
        ("good/table.s", ".data\ntable: .long 1, 2\n"),
        ("good/helper.cl", "int twice(int x) { return 2 * x; }\n"),
        ("risc-v.s", risc_v),
        ("hidden.cl", &hidden),
        ("own-budget.s", "# kernel-lens: max-cycles=3\n"),
    ]);
    run(&project, "check good").exits(0);
    for paths in [
        "good risc-v.s",
        "good hidden.cl",
        "good own-budget.s",
        "good/table.s",
    ] {
        run(&project, &format!("check {paths}"))
            .exits(1)
            .prints("nothing in it could be analysed")
            .logs(" 1 error.");
    }
    project.write(
        "unknown.s",
        "nop\nnop\n# LLVM-MCA-BEGIN\nfrobnicate %rax\n# LLVM-MCA-END\n",
    );
    run(&project, "check unknown.s")
        .exits(1)
        .prints("none of its instructions is known");

    project.write("kernel-lens.toml", "gpu = 'gfx90a'");
    run(
        &project,
        "check good hidden.cl -DWANTED --save-baseline base.json",
    )
    .exits(0);
    run(&project, "check good hidden.cl --baseline base.json")
        .exits(1)
        .prints("nothing in it could be analysed");
}

#[test]
fn sarif_is_valid_and_its_alerts_keep_their_identity() {
    let text = format!("{}frobnicate\n", chain(2));
    let project = project_with(&[
        ("src/a.s", &text),
        ("src/spill.cl", &kernel_fixture("spill.cl")),
    ]);
    let check = |format| {
        let flags = "--cpu skylake --cpu znver3 --gpu gfx90a --set max-cycles=1 --set max-vgprs=1";
        let mut check = command(
            &project,
            &format!("check ../src/. {flags} --format {format}"),
        );
        finish(
            check
                .current_dir(project.path("src"))
                .env("GITHUB_WORKSPACE", project.path("")),
        )
        .exits(1)
    };
    check("github").prints("::error file=src/a.s,line=2,");
    let ran = check("sarif");
    let mut validate = Command::new("/usr/bin/python3");
    validate
        .args(["-m", "jsonschema", "--instance"])
        .arg(project.write("log.sarif", &ran.stdout));
    finish(validate.arg(test_tools("sarif-schema.json"))).exits(0);

    let log = ran.json()["runs"][0].take();
    for result in log["results"].as_array().unwrap() {
        let rule = &log["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
        assert_eq!(rule["id"], result["ruleId"]);
        for part in ["shortDescription", "fullDescription", "help"] {
            assert!(rule[part]["text"].is_string(), "{rule}");
        }
        let uri = &result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"];
        assert!(uri == "src/a.s" || uri == "src/spill.cl", "{uri}");
    }
    let fingerprints = |log: &Value| {
        let results = log["results"].as_array().unwrap().iter();
        Vec::from_iter(results.map(|result| result["partialFingerprints"].to_string()))
    };
    let before = fingerprints(&log);
    assert!(before.len() >= 5);
    assert_eq!(
        std::collections::HashSet::<_>::from_iter(&before).len(),
        before.len()
    );
    project.write("src/a.s", format!("\n\n{}frobnicate\n", chain(3)));
    assert_eq!(fingerprints(&check("sarif").json()["runs"][0]), before);
}
