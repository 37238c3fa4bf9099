//! The machine code of AMD's GPUs: hand-written, from the compiler and from the disassembler.

use kernel_lens_tests::lsp::{Builder, Hints, place};

use super::*;

const TARGETS: [&str; 5] = ["gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"];

/// It needs no device library, so that clang alone makes the same code of it as we do.
const FILTER: &str = "\
__attribute__((reqd_work_group_size(128, 1, 1)))
kernel void filter(global float *out, global const float *in, int n) {
    local float tile[3000];
    int id = __builtin_amdgcn_workitem_id_x();
    tile[id] = in[id];
    __builtin_amdgcn_s_barrier();
    float sum = 0;
#pragma nounroll
    for (int i = 0; i < n; i++) {
        sum += tile[i + id] * in[i * 128 + id];
    }
    out[id] = sum;
}
";

fn dot() -> String {
    std::fs::read_to_string(fixture("amdgpu/dot.s")).unwrap()
}

fn run_tool(project: &Project, name: &str, arguments: &str) -> String {
    let mut command = project.command_for(toolchain("bin").join(name));
    printed(command.args(arguments.split(' ')))
}

fn fields(entry: &Value, keys: &str) -> Value {
    keys.split(' ').map(|key| entry[key].clone()).collect()
}

#[test]
fn source_assembly_and_listing_agree() {
    let project = Project::default();
    project.write("k.cl", FILTER);
    for target in TARGETS {
        let clang = format!("--target=amdgcn-amd-amdhsa -mcpu={target} -nogpulib");
        run_tool(&project, "clang", &format!("{clang} -O3 -S k.cl -o k.s"));
        run_tool(&project, "clang", &format!("{clang} -c k.s -o k.o"));
        project.write(
            "k.dis",
            run_tool(&project, "llvm-objdump", "-D -j .text -j .rodata k.o"),
        );
        let source = project.analyze("k.cl", &["--gpu", target]);
        let assembly = project.analyze("k.s", &["--assemble"]);
        let listing = project.analyze("k.dis", &["--gpu", target, "--set=work-group-size=128"]);
        let of_kernel = "name target vgprs agprs lds_bytes scratch_bytes wave_size occupancy";
        let of_loop =
            "function instructions unknown_instructions cycles bottleneck ports cycles_alone";
        for other in [&assembly, &listing] {
            assert_eq!(
                fields(&other["kernels"][0], of_kernel),
                fields(&source["kernels"][0], of_kernel)
            );
            assert_eq!(
                fields(&other["loops"][0], of_loop),
                fields(&source["loops"][0], of_loop)
            );
            assert_eq!(
                column(&other["diagnostics"], "code"),
                column(&source["diagnostics"], "code")
            );
        }
        assert_eq!(
            assembly["kernels"][0]["sgprs"],
            source["kernels"][0]["sgprs"]
        );
        let of_source = fields(
            &source["loops"][0],
            "first_line last_line unknown_instructions",
        );
        assert_eq!(of_source, json!([9, 11, 0]), "{target}");
    }
}

#[test]
fn a_hand_written_loop_has_its_cycles_waits_and_live_registers() {
    let report = analyze_text("dot.s", dot().replace('\n', "\r\n"), &["--assemble"]);
    assert_eq!(report["diagnostics"], json!([]));
    let found = &report["loops"][0];
    assert_eq!(
        fields(
            found,
            "label first_line last_line cycles bottleneck ports waves_to_hide_latency"
        ),
        json!(["next", 22, 33, 128.0, "vmem", {"vmem": 128, "valu": 20, "scalar": 8, "branch": 4}, 3])
    );
    let wait = fields(&found["lines"][5], "line waits_for live_vgprs live_sgprs");
    assert_eq!(wait, json!([28, [23, 24], 10, 5]));
    let slow = format!("// kernel-lens: memory-latency=2000\n{}", dot());
    assert_eq!(
        analyze_text("dot.s", slow, &[])["loops"][0]["bottleneck"],
        "latency"
    );
}

#[test]
fn the_assembler_reports_errors_for_the_files_own_gpu() {
    let text = dot().replace("v_add_u32 ", "v_add_nc_u32 ");
    let report = analyze_text("dot.s", text, &["--assemble"]);
    assert_has(message(&report, "compiler"), "not supported on this GPU");
    assert_eq!(column(&report["diagnostics"], "line"), json!([25]));
    assert_eq!(report["kernels"][0]["vgprs"], 12);
    let wide = "v_cmp_lt_f32 vcc, v0, v1\ns_and_saveexec_b64 s[0:1], vcc\ns_endpgm\n";
    let report = analyze_text("k.s", wide, &["--assemble", "--gpu", "gfx1100"]);
    assert_eq!(
        (&report["diagnostics"], &report["kernels"][0]["wave_size"]),
        (&json!([]), &json!(64))
    );
}

#[test]
fn a_macro_may_wrap_the_instruction_of_its_name_in_another_case() {
    let wrapped = dot().replace("accumulate", "V_FMAC_F32");
    let report = analyze_text("dot.s", wrapped, &["--assemble"]);
    assert_eq!(report["diagnostics"], json!([]));
    assert_eq!(report["loops"][0]["ports"]["valu"], 20);
}

#[test]
fn upper_case_reads_like_lower_case() {
    let figures = |text| {
        fields(
            &analyze_text("dot.s", text, &[])["kernels"][0],
            "target vgprs sgprs lines",
        )
    };
    assert_eq!(figures(dot().to_ascii_uppercase()), figures(dot()));
}

#[test]
fn the_commands_for_cpus_say_that_the_code_is_for_a_gpu() {
    let project = Project::default();
    project.write("dot.s", dot());
    for (command, words) in [("mark", "holds GPU code"), ("time", "are for a GPU")] {
        let output = project.run(&[command, "dot.s"]);
        assert_has(&String::from_utf8_lossy(&output.stderr), words);
    }
}

#[test]
fn check_holds_assembly_to_budgets_and_a_baseline() {
    let project = Project::default();
    project.write("dot.s", dot());
    let status = |flags: &str| {
        let words = ["check", "dot.s"].into_iter().chain(flags.split(' '));
        project.run(&Vec::from_iter(words)).status.code()
    };
    assert_eq!(
        status("--set budgets.max-cycles=128 --set budgets.max-vgprs=12"),
        Some(0)
    );
    assert_eq!(status("--set budgets.max-cycles=127"), Some(1));
    assert_eq!(status("--set budgets.max-vgprs=11"), Some(1));
    assert_eq!(status("--save-baseline base.json"), Some(0));
    assert_eq!(status("--baseline base.json"), Some(0));
    project.write(
        "dot.s",
        dot().replace("v_add_u32 v0, 1024, v0", "global_load_dword v1, v0, s[4:5]"),
    );
    assert_eq!(status("--baseline base.json"), Some(1));
}

#[test]
fn the_editor_has_hints_on_assembly_on_source_loops_and_in_the_isa_view() {
    let project = Project::default();
    let builder =
        Builder::new(project.command()).initialization_options(json!({"gpu": ["gfx90a"]}));
    let mut session = builder.start();
    let uri = session.open_file(&project.write("dot.s", dot()));
    let hints = session.hints_when(&uri, |hints| !hints.is_empty());
    assert_eq!(hints[&15], "VGPR 12 SGPR 14 LDS 0 scratch 0 occ 8/8");
    assert_eq!(hints[&21], "128 cy/wave, VMEM-bound, needs 3 waves");
    assert_eq!(hints[&27], "waits for lines 23-24  live 10 VGPR 5 SGPR");
    assert_eq!(hints[&8], hints[&28], "a macro's body shows its first run");
    assert_has(
        &session.hover(&uri, 21, 0).unwrap(),
        "answers in 320 cycles",
    );
    assert_has(
        &session.hover(&uri, 27, 3).unwrap(),
        "23: global_load_dwordx4",
    );

    let panel = session.request("kernelLens/report", place(&uri, 24, 0));
    assert_eq!(
        column(&panel["loop"]["table"]["ports"], "name"),
        json!(["VALU", "scalar", "branch", "VMEM"])
    );

    let uri = session.open_file(&project.write("k.cl", FILTER));
    let has_loop = |hints: &Hints| hints.get(&8).is_some_and(|it| it.contains("cy/wave"));
    session.hints_when(&uri, has_loop);
    let view = session
        .request("kernelLens/isa", place(&uri, 8, 0))
        .to_string();
    for part in ["cy/wave", "cy VALU  live", "waits for line"] {
        assert_has(&view, part);
    }
}
