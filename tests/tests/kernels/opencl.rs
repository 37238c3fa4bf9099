//! OpenCL for AMD's GPUs.

use super::*;

/// In the two steps of AMD's runtime.
fn clang_directly(name: &str, gpu: &str, flags: &[&str]) -> String {
    let (project, libraries) = (Project::default(), toolchain("lib/amdgcn/bitcode"));
    let clang = |step: &str| {
        let mut clang = project.command_for(toolchain("bin/clang"));
        let common = "-cl-std=CL1.2 --target=amdgcn-amd-amdhsa -O3 -mcode-object-version=5";
        clang.args(common.split(' ').chain(step.split(' ')));
        clang.arg(format!("-mcpu={gpu}")).args(flags);
        clang
    };
    let mut first = clang(
        "-mllvm -amdgpu-prelink -Xclang -mlink-builtin-bitcode-postopt -emit-llvm -c -o k.bc",
    );
    first.arg(format!("--rocm-device-lib-path={}", libraries.display()));
    printed(first.arg(fixture("kernels").join(name)));
    printed(&mut clang(
        "-nogpulib -mllvm -amdgpu-internalize-symbols -S -o- k.bc",
    ))
}

#[track_caller]
fn assert_same_figures(kernel: &Value, assembly: &str) {
    for (ours, theirs) in [
        ("vgprs", ".vgpr_count:"),
        ("sgprs", ".sgpr_count:"),
        ("lds_bytes", ".group_segment_fixed_size:"),
        ("scratch_bytes", ".private_segment_fixed_size:"),
        ("vgpr_spills", ".vgpr_spill_count:"),
        ("wave_size", ".wavefront_size:"),
    ] {
        assert_eq!(
            kernel[ours],
            number_after(assembly, theirs),
            "{ours} of {kernel}"
        );
    }
    // Clang does not round as the hardware does, so its figure can only be higher.
    let waves = kernel["occupancy"].as_u64().unwrap();
    assert!(
        (1..=number_after(assembly, "; Occupancy:")).contains(&waves),
        "{kernel}"
    );
    assert!(kernel["limiters"].is_array(), "{kernel}");
}

#[test]
fn figures_are_clangs_own_on_every_generation() {
    for (name, gpu) in [
        ("gemm.cl", "gfx600"),
        ("noinline.cl", "gfx803"),
        ("saxpy.cl", "gfx900"),
        ("noinline.cl", "gfx90a"),
        ("private_array.cl", "gfx942"),
        ("noinline.cl", "gfx1010"),
        ("gemm.cl", "gfx1030"),
        ("noinline.cl", "gfx1100"),
        ("gemm.cl", "gfx1201"),
    ] {
        let report = analyze_sample(name, &["--gpu", gpu]);
        assert_same_figures(&report["kernels"][0], &clang_directly(name, gpu, &[]));
    }
}

#[test]
fn settings_choose_the_wave_size_the_mode_and_the_language_version() {
    let settings =
        "// kernel-lens: gpu=gfx1030 wave-size=64 opencl-version=2.0 -mcumode -DTILE=32\n";
    let report = analyze_text("k.cl", settings.to_owned() + &sample("gemm.cl"), &[]);
    let flags = [
        "-mwavefrontsize64",
        "-mcumode",
        "-DTILE=32",
        "-cl-std=CL2.0",
    ];
    assert_same_figures(
        &report["kernels"][0],
        &clang_directly("gemm.cl", "gfx1030", &flags),
    );
}

#[test]
fn the_work_group_size_sets_the_budget_of_kernels_that_state_none() {
    let stated = sample("spill.cl");
    let unstated = stated.replace("__attribute__((reqd_work_group_size(WG, 1, 1)))", "");
    let spills = |text: &str, size: u32| {
        let text = format!("// kernel-lens: work-group-size={size} -DN=130\n{text}");
        analyze_text("k.cl", text, GFX90A)["kernels"][0]["vgpr_spills"]
            .as_u64()
            .unwrap()
    };
    assert_eq!(spills(&unstated, 256), 0);
    assert!(spills(&unstated, 1024) > 0);
    assert!(spills(&stated, 256) > 0);
}

#[test]
fn figures_that_would_be_false_are_withheld_and_the_rest_have_caveats() {
    let report = analyze_sample("traps.cl", GFX90A);
    let caveats = json!([
        ["upper-bound"],
        ["unresolved-call"],
        ["recursion"],
        ["upper-bound"],
        // The runtime's first step links `printf`, so its code is counted.
        []
    ]);
    assert_eq!(column(&report["kernels"], "caveats"), caveats);
    for kernel in list(&report["kernels"]) {
        let is_withheld = kernel["name"] == "external";
        assert_eq!(kernel["vgprs"].is_null(), is_withheld);
        assert_eq!(kernel["occupancy"].is_null(), is_withheld);
    }
    assert_has(message(&report, "compiler"), "`missing`");
}

#[test]
fn without_device_libraries_kernels_are_listed_with_no_figures() {
    let project = Project::default();
    let mut command = project.command();
    command.env("KERNEL_LENS_DEVICE_LIBS", project.path("none"));
    command
        .args(["analyze", "--format", "json"])
        .arg(fixture("kernels/saxpy.cl"));
    let report = &json_of(&mut command)["files"][0];
    assert!(kernel(report, "saxpy")["vgprs"].is_null());
    assert_has(message(report, "toolchain"), "doctor --install");
}

#[test]
fn kernels_stand_at_their_name_their_macro_or_their_include() {
    let project = Project::default();
    project.write(
        "more.h",
        "kernel void included(global int *p) { *p = 4; }\n",
    );
    let text = "#define ONE(n) kernel void n##_a(global int *p) { *p = 1; } \\\n\
                kernel void n##_b(global int *p) { *p = 2; }\n\
                ONE(made)\n#line 100\n#include \"more.h\"\n\
                #if 0\nkernel void f(global int *p) {\n#else\nkernel void\nf(global int *p)\n{\n#endif\n\
                *p = 3;\n}\nkernel void no() {}\n";
    let report = project.analyze(project.write("a b:ü.cl", text), &[]);
    assert_eq!(
        column(&report["kernels"], "name"),
        json!(["made_a", "made_b", "included", "f", "no"])
    );
    assert_eq!(column(&report["kernels"], "line"), json!([3, 3, 5, 10, 15]));
    assert_eq!(kernel(&report, "f")["lines"][0]["line"], 13);
}

#[test]
fn lines_have_the_code_that_is_inlined_into_them() {
    let report = analyze_sample("saxpy.cl", GFX90A);
    let lines = &report["kernels"][0]["lines"];
    assert_eq!(column(lines, "line"), json!([3, 4, 5, 6]));
    // Two loads, the multiply-add of the header's function, and a store.
    assert!(lines[2]["instructions"].as_u64() >= Some(4));
    assert!(lines[2]["live_vgprs"].as_u64() >= Some(3));
}

#[test]
fn live_vgprs_are_those_of_llvms_own_pass() {
    let project = Project::default();
    let row = regex::Regex::new(r"(?m)^ +\d+ +(\d+) .*\.cl:(\d+):\d+ @\[ [^@\n]*$").unwrap();
    for (name, gpu) in [
        ("gemm.cl", "gfx90a"),
        ("private_array.cl", "gfx900"),
        ("spill.cl", "gfx90a"),
    ] {
        let flags = [
            "-DN=40",
            "-gline-tables-only",
            "-mllvm",
            "-stop-after=machine-scheduler",
        ];
        let module = project.write("k.mir", clang_directly(name, gpu, &flags));
        let mut llc = Command::new(toolchain("bin/llc"));
        llc.args(["-run-pass=amdgpu-print-rp", "-filetype=null"])
            .arg(module);
        let listing = printed(&mut llc);
        let report = analyze_sample(name, &["--gpu", gpu, "-DN=40"]);
        let mut compared = 0;
        for line in list(&report["kernels"][0]["lines"]) {
            let rows = row
                .captures_iter(&listing)
                .filter(|row| line["line"] == row[2].parse::<u64>().unwrap());
            if let Some(most) = rows.map(|row| row[1].parse::<u64>().unwrap()).max() {
                assert_eq!(line["live_vgprs"], most, "{name}: {line}");
                compared += 1;
            }
        }
        assert!(compared >= 5, "{name}");
    }
}

#[test]
fn without_optimisation_live_vgprs_are_not_known() {
    let report = analyze_text(
        "k.cl",
        format!("// kernel-lens: -O0 -DSIZE=8\n{TILE}"),
        GFX90A,
    );
    let live = column(&kernel(&report, "tile")["lines"], "live_vgprs");
    assert!(
        !list(&live).is_empty() && list(&live).iter().all(Value::is_null),
        "{live}"
    );
}

#[test]
fn a_spill_names_its_loop_and_its_peak_and_scratch_its_array() {
    let report = analyze_sample("spill.cl", &["--gpu", "gfx90a", "-DN=130"]);
    let spill = message(&report, "spill");
    assert_has(
        spill,
        &format!("spills {} VGPRs", report["kernels"][0]["vgpr_spills"]),
    );
    assert_has(spill, "The loop at line 14");
    assert!(number_after(spill, ", with") >= 130, "{spill}");
    assert_eq!(column(&report["diagnostics"], "code"), json!(["spill"]));
    assert_has(
        message(&analyze_sample("private_array.cl", GFX90A), "scratch"),
        "`h`",
    );
}

#[test]
fn low_occupancy_names_its_limiter_and_the_next_step() {
    let text = "#define SIZE 8200\n".to_owned() + TILE;
    let report = analyze_text("k.cl", &text, GFX90A);
    let expected = "1 of 8 waves per SIMD, limited by LDS (32 fewer bytes of LDS: 2 waves)";
    assert_has(message(&report, "low-occupancy"), expected);
    let lenient = text + "// kernel-lens: thresholds.low-occupancy=0.1\n";
    assert_eq!(
        analyze_text("k.cl", lenient, GFX90A)["diagnostics"],
        json!([])
    );
}

#[test]
fn a_setting_gives_the_size_of_local_arguments() {
    let text =
        "// kernel-lens: local-bytes=32768 work-group-size=256\n".to_owned() + &sample("traps.cl");
    let report = analyze_text("k.cl", text, GFX90A);
    assert_eq!(kernel(&report, "dynlds")["occupancy"], 2);
    assert_eq!(kernel(&report, "dynlds")["caveats"], json!([]));
    assert_eq!(kernel(&report, "recursive")["occupancy"], 8);
}

#[test]
fn a_work_group_that_no_gpu_launches_is_a_warning() {
    let report = analyze_sample("gemm.cl", &["-DTILE=64"]);
    assert_has(message(&report, "compiler"), "cannot be launched");
}

#[test]
fn targets_keep_their_order_and_share_one_error() {
    let flags = ["--gpu", "gfx1100", "--gpu", "gfx900"];
    let text = "kernel void a() {} kernel void b() {}\nint f() { return 1 / 0; }\n";
    let report = analyze_text("k.cl", text, &flags);
    assert_eq!(
        column(&report["kernels"], "target"),
        json!(["gfx1100", "gfx900", "gfx1100", "gfx900"])
    );
    assert_eq!(column(&report["diagnostics"], "line"), json!([2]));
}

#[test]
fn an_unknown_gpu_gets_the_nearest_names() {
    let text = "\n// kernel-lens: gpu=gfx90ab\nkernel void a() {}\n";
    let report = analyze_text("k.cl", text, &[]);
    assert_has(message(&report, "config"), "nearest are gfx90a");
    assert_eq!(report["diagnostics"][0]["line"], 2);
    let report = analyze_sample("saxpy.cl", &["--gpu", "gfx9999"]);
    assert_has(
        message(&report, "toolchain"),
        "does not know the GPU `gfx9999`",
    );
}

#[test]
fn files_as_people_save_them_give_the_same_report() {
    let clean = "// é\n".to_owned() + &sample("gemm.cl");
    let utf16 = clean.encode_utf16().flat_map(u16::to_le_bytes);
    let expected = analyze_text("k.cl", &clean, &[]);
    assert_eq!(expected["kernels"][0]["line"], 6);
    for bytes in [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(),
        [0xFF, 0xFE].into_iter().chain(utf16).collect(),
        clean
            .trim_end()
            .chars()
            .map(|character| character as u8)
            .collect(),
    ] {
        assert_eq!(analyze_text("k.cl", bytes, &[]), expected);
    }
}

#[test]
fn a_name_that_only_macros_make_is_still_linked() {
    let kernel_with = |call: &str| {
        let text = format!(
            "#define JOIN(a, b) a##b\n\
             __kernel void k(__global float *x) {{ x[0] = {call}(x[1]); }}\n"
        );
        analyze_text("k.cl", text, GFX90A)["kernels"][0].clone()
    };
    let (pasted, plain) = (kernel_with("JOIN(tg, amma)"), kernel_with("tgamma"));
    assert!(plain["vgprs"].is_u64(), "{plain}");
    for figure in ["vgprs", "sgprs", "code_bytes"] {
        assert_eq!(pasted[figure], plain[figure], "{figure}");
    }
}

#[test]
fn pointers_of_another_type_are_a_warning_as_in_drivers() {
    let text = "kernel void k(global int *p, global float *q) { p = q; *p = 1; }\n";
    let report = analyze_text("k.cl", text, GFX90A);
    assert_eq!(
        column(&report["diagnostics"], "severity"),
        json!(["warning"])
    );
    assert_eq!(kernel(&report, "k")["scratch_bytes"], 0);
}
