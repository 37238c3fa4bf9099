use std::fs;

use kernel_lens_tests::{Project, fixture};

use crate::{assert_has, printed, refusal, region};

const MODEL: &str = ".config/kernel-lens/models/skylake.imported.model";

fn sample() -> String {
    fs::read_to_string(fixture("models/uops-sample.xml")).unwrap()
}

fn import(project: &Project, xml: impl AsRef<[u8]>, flags: &[&str]) -> std::process::Output {
    project.write("uops.xml", xml);
    project.run(&[&["model", "import", "uops.xml"], flags].concat())
}

fn imported(cpu: &str) -> Project {
    let project = Project::default();
    printed(import(&project, sample(), &["--cpu", cpu]));
    project
}

fn intel(project: &Project, cpu: &str, body: &str) -> serde_json::Value {
    region(project, cpu, &format!(".intel_syntax noprefix; {body}"))
}

#[test]
fn it_writes_a_versioned_model_and_counts_what_it_skipped() {
    let project = Project::default();
    let report = printed(import(&project, sample(), &["--cpu", "SKL"]));
    assert_has(
        &report,
        "Imported 9 forms of SKL for skylake: 8 measured, 1 from IACA\nSkipped 6\n",
    );
    for reason in [
        "another entry",
        "no form matches",
        "no data for this core",
        "core lacks it",
        "names a port",
        "no ports, micro-ops",
    ] {
        assert!(
            report
                .lines()
                .any(|line| line.starts_with("       1  ") && line.contains(reason)),
            "{reason}:\n{report}"
        );
    }
    assert!(
        fs::read_to_string(project.path(MODEL))
            .unwrap()
            .starts_with("kernel-lens model 1\n")
    );
    let shown = project.run(&["model", "show", "imul rax, rbx", "--cpu", "skylake"]);
    assert_eq!(String::from_utf8_lossy(&shown.stderr), "");
    assert_has(&printed(shown), "uops.info's measurements for SKL");
}

#[test]
fn analysis_uses_the_imported_figures() {
    let project = imported("skylake");
    for (body, bound, cycles) in [
        // The measurement, not IACA's 9; and a latency for each pair.
        ("imul rax, rbx", "latency", 5.0),
        ("imul rax, rbx; mov rbx, rax; mov eax, 1", "latency", 6.0),
        ("imul rax, rbx", "ports", 2.0),
        // IACA's newest version, where nothing was measured.
        ("popcnt rax, rax", "latency", 7.0),
        ("add rax, [rbx]", "latency", 2.0),
        ("add rax, [rax]", "latency", 8.0),
        ("add rax, [rbx+rcx]; add rdx, [rbx+rcx]", "front_end", 1.5),
        ("lock add [rbx], rax", "front_end", 2.0),
        ("add [rbx], rax", "front_end", 0.5),
        ("xor eax, ebx", "latency", 3.0),
        ("xor eax, eax", "latency", 0.0),
        ("lea rax, [rax+rbx*2+8]", "latency", 4.0),
        ("lea rax, [rax+8]", "latency", 1.0),
        ("vdivpd ymm0, ymm1, ymm2", "ports", 11.0),
        // What the file lacks stays as built in.
        ("vaddpd ymm0, ymm0, ymm1", "latency", 4.0),
    ] {
        let report = intel(&project, "skylake", body);
        assert_eq!(report["bounds"][bound], cycles, "{body}");
    }
    assert_eq!(intel(&project, "haswell", "imul rax, rbx")["cycles"], 3.0);
}

#[test]
fn masks_and_each_maker_s_port_names_carry_over() {
    let masked = imported("skx");
    assert_eq!(
        intel(&masked, "skx", "vaddpd zmm0{k1}, zmm0, zmm1")["cycles"],
        6.0
    );
    assert_eq!(
        intel(&masked, "skx", "vaddpd zmm0{k1}{z}, zmm0, zmm1")["cycles"],
        4.0
    );
    let show = |cpu| {
        printed(imported(cpu).run(&["model", "show", "vdivpd ymm0, ymm1, ymm2", "--cpu", cpu]))
    };
    assert_has(&show("zen3"), "throughput  6\n");
    let load = printed(imported("alderlake").run(&[
        "model",
        "show",
        "add rax, [rbx]",
        "--cpu",
        "alderlake",
    ]));
    assert_has(&load, "throughput  0.33\n");
}

#[test]
fn the_core_follows_from_the_file_or_is_asked_for() {
    let project = Project::default();
    let only_one = sample()
        .replace("ZEN3", "SKL")
        .replace("SKX", "SKL")
        .replace("ADL-P", "SKL");
    assert_has(
        &printed(import(
            &project,
            format!("\u{feff}{}", only_one.replace('\n', "\r\n")),
            &[],
        )),
        "for skylake",
    );
    assert_has(
        &refusal(import(&project, sample(), &["--cpu", "haswell"])),
        "only for ADL-P, SKL, SKX, ZEN3",
    );
    assert_has(
        &printed(import(
            &project,
            sample(),
            &["--cpu", "clx", "--architecture", "skx"],
        )),
        "of SKX for cascadelake",
    );
    assert_has(
        &refusal(import(&project, sample(), &["--cpu", "n1"])),
        "x86 cores only",
    );
}

#[test]
fn no_file_of_the_user_s_is_lost() {
    let project = imported("skylake");
    let first = fs::read_to_string(project.path(MODEL)).unwrap();
    assert!(!printed(import(&project, sample(), &["--cpu", "skl"])).contains("is now"));

    let whole = sample();
    for (xml, reason) in [
        (
            &whole[..whole.rfind("</extension>").unwrap()],
            "ends in the middle",
        ),
        ("<root><a></b></root>", "broken near byte"),
        ("mov rax, rbx", "no `architecture` element"),
        (
            "<root><instruction asm='X'><architecture name='SKL'/></instruction></root>",
            "every entry was skipped",
        ),
    ] {
        assert_has(&refusal(import(&project, xml, &["--cpu", "skl"])), reason);
        assert_eq!(fs::read_to_string(project.path(MODEL)).unwrap(), first);
    }

    for (number, edited) in ["my first edit", "my second edit"].into_iter().enumerate() {
        project.write(MODEL, edited);
        let backup = format!("{MODEL}.{}", number + 1);
        assert_has(
            &printed(import(&project, sample(), &["--cpu", "skl"])),
            &backup,
        );
        assert_eq!(fs::read_to_string(project.path(&backup)).unwrap(), edited);
    }
}

#[test]
fn overrides_win_over_an_import() {
    let project = imported("skylake");
    project.write(
        ".config/kernel-lens/models/a.model",
        "kernel-lens model 1\ncores skl\nxor r32,r32 : latency=11\n",
    );
    assert_eq!(intel(&project, "skylake", "xor eax, ebx")["cycles"], 11.0);
}

#[test]
fn a_bad_edit_to_an_import_is_named_where_it_is_used() {
    let project = Project::default();
    project.write(
        MODEL,
        "kernel-lens model 1\ncores skl\nimul r64,r64 : latency=x\n",
    );
    project.write("a.s", "imul %rbx, %rax\n");
    let report = project.analyze("a.s", &["--cpu", "skl"]);
    assert_has(
        &report["diagnostics"].to_string(),
        "skylake.imported.model:3: in `latency=x`",
    );
}

#[test]
fn broadcasts_are_counted_by_their_suffix() {
    let xml = r#"<root><instruction asm="VADDPS" string="VADDPS (ZMM, ZMM, M32_1to16)" bcast="1">
<operand idx="1" type="reg" w="1" width="512"/><operand idx="2" type="reg" r="1" width="512"/>
<operand idx="3" type="mem" r="1" width="32" memory-suffix="{1to16}"/>
<architecture name="EMR"><measurement uops="2" ports="1*p05+1*p23A">
<latency start_op="2" target_op="1" cycles="9"/></measurement></architecture></instruction></root>"#;
    let project = Project::default();
    let flags = ["--cpu", "spr", "--architecture", "EMR"];
    assert_has(&printed(import(&project, xml, &flags)), "Imported 1 form");
    let found = intel(&project, "spr", "vaddps zmm0, zmm0, dword ptr [rax]{1to16}");
    assert_eq!(found["bounds"]["latency"], 9.0);
}

#[test]
fn lion_cove_s_ports_are_named_for_their_work() {
    let xml = r#"<root><instruction asm="VPSHUFB" string="VPSHUFB (YMM, YMM, M256)">
<operand idx="1" type="reg" w="1" width="256"/><operand idx="2" type="reg" r="1" width="256"/>
<operand idx="3" type="mem" r="1" width="256"/>
<architecture name="ARL-P"><measurement uops="4" ports="1*LD+3*V23"/></architecture></instruction>
<instruction asm="BSWAP" string="BSWAP (R64)"><operand idx="1" type="reg" r="1" w="1" width="64"/>
<architecture name="ARL-P"><measurement uops="12" ports="12*ALU"/></architecture></instruction></root>"#;
    let project = Project::default();
    assert_has(
        &printed(import(&project, xml, &[])),
        "Imported 2 forms of ARL-P",
    );
    let ports = |body| intel(&project, "arrowlake", body)["bounds"]["ports"].clone();
    assert_eq!(
        ["vpshufb ymm0, ymm1, [rax]", "bswap rax"].map(ports),
        [1.5, 2.0]
    );
}
