//! CUDA through NVIDIA's own compiler.

use kernel_lens_tests::lsp::Builder;

use super::*;

const HEAVY: &str = include_str!("../../../fixtures/gpu-cases/maxrregcount.cu");

fn analyze(project: &Project, name: &str, flags: &[&str]) -> Value {
    let flags = with_sdk(&[flags, &["--gpu", "sm_80", "--clang", "/nonexistent"]].concat());
    project.analyze(name, &strs(&flags))
}

#[test]
fn figures_are_those_of_nvcc_with_the_same_flags_and_need_no_clang() {
    let project = Project::default();
    project.write("k.cu", HEAVY.replace("+ 1.f", "/ sinf(r[0])"));
    let mut registers = Vec::new();
    for flags in [
        "-O3",
        "--use_fast_math -maxrregcount=32",
        "-Xptxas -O1 -rdc=true",
    ] {
        let mut nvcc = project.command_for(toolchain("../cuda/bin/nvcc"));
        let log = printed(
            nvcc.args(["-cubin", "-arch=sm_80", "-Xptxas", "-v", "k.cu"])
                .args(flags.split(' ')),
        );
        let report = analyze(&project, "k.cu", &["--set", &format!("flags={flags}")]);
        let heavy = kernel(&report, "heavy");
        assert_eq!(heavy["vgprs"], number_after(&log, "Used"), "{flags}");
        assert_has(heavy["compiler"].as_str().unwrap(), "nvcc 1");
        assert!(list(&heavy["lines"]).len() > 2, "{heavy}");
        registers.push(heavy["vgprs"].clone());
    }
    assert_ne!(registers[0], registers[1]);
}

#[test]
fn a_flag_that_nvcc_has_no_use_for_is_named() {
    let project = Project::default();
    project.write("k.cu", "__global__ void k() {}\n");
    let report = analyze(
        &project,
        "k.cu",
        &["--set", "compiler=nvcc", "-p", "-fno-unroll-loops"],
    );
    assert_has(
        message(&report, "config"),
        "`-fno-unroll-loops` has no effect",
    );
}

#[test]
fn nothing_that_a_project_names_reaches_the_shell_of_nvcc() {
    let project = Project::default();
    let command = format!("$(touch {})", project.path("ran").display());
    let settings = format!("defines = ['TEXT=\"{command}\"']\nincludes = ['`touch ran` $(a)']");
    project.write("kernel-lens.toml", settings);
    project.write(
        "`touch ran` $(a)/h.h",
        "__shared__ char text[sizeof(TEXT)];\n",
    );
    let name = "$(b) k.cu";
    project.write(
        name,
        "#include <h.h>\n__global__ void k(char *p) { text[*p] = 1; *p = text[1]; }\n",
    );
    let report = analyze(&project, name, &[]);
    assert_eq!(kernel(&report, "k")["lds_bytes"], command.len() + 1);
    assert!(!project.path("ran").exists());
}

#[test]
fn errors_in_host_code_keep_their_lines_and_cost_no_kernel() {
    let project = Project::default();
    let text = "template <int N> __global__ void k(float *p) { *p = N; }\n\
                void run(float *p) {\n  Matrix m = load();\n  k<4><<<m.rows, 64>>>(p);\n}\n";
    project.write("k.cu", text);
    for report in [
        analyze(&project, "k.cu", &[]),
        project.analyze("k.cu", &["--gpu", "sm_80"]),
    ] {
        assert_eq!(
            column(&report["kernels"], "name"),
            json!(["k<4>"]),
            "{report}"
        );
        assert_eq!(report["diagnostics"][0]["line"], 3, "{report}");
        assert_eq!(report["diagnostics"][0]["column"], 3, "{report}");
    }
    // A macro hides that the statement is device code, so the kernel must not be shown without it.
    project.write(
        "k.cu",
        "#define KERNEL __global__\nKERNEL void k(float *p) { *p = gone; }\n",
    );
    for report in [
        analyze(&project, "k.cu", &[]),
        project.analyze("k.cu", &["--gpu", "sm_80"]),
    ] {
        assert!(
            list(&report["kernels"])
                .iter()
                .all(|it| it["vgprs"].is_null()),
            "{report}"
        );
    }
}

#[test]
fn unsaved_text_and_headers_count() {
    let project = Project::default();
    let options = json!({"gpu": "sm_80", "tools": {"cudaPath": toolchain("../cuda")}});
    let mut session = Builder::new(project.command())
        .initialization_options(options)
        .start();
    let header = session.open_file(&project.write("include/size.h", "#define SIZE 16\n"));
    let text = "#include \"../include/size.h\"\n__global__ void k(int *p) {\n\
                __shared__ int t[SIZE]; t[*p] = 1; __syncthreads(); *p = t[1]; }\n";
    let uri = session.open_file(&project.write("src/k.cu", text));
    session.set_text(&header, "#define SIZE 100\n");
    session.set_text(&uri, &text.replace("t[SIZE]", "t[3 * SIZE]"));
    session.hints_when(&uri, |hints| {
        hints.get(&1).is_some_and(|it| it.contains("1200"))
    });
}

#[test]
fn a_call_into_the_device_runtime_costs_no_figures() {
    let project = Project::default();
    let text =
        "__global__ void k(cudaGraphConditionalHandle h) { cudaGraphSetConditional(h, 1); }\n";
    project.write("k.cu", text);
    let mut nvcc = project.command_for(toolchain("../cuda/bin/nvcc"));
    let log = printed(nvcc.args(["-cubin", "-arch=sm_80", "-Xptxas", "-v", "k.cu"]));
    let report = analyze(&project, "k.cu", &[]);
    assert_eq!(kernel(&report, "k")["vgprs"], number_after(&log, "Used"));
}
