//! CUDA, PTX and OpenCL for NVIDIA's GPUs.

use super::*;

const SM_80: &[&str] = &["--gpu", "sm_80"];

const PTX: &str = "\
.version 8.0
.target sm_90
.address_size 64
.extern .func elsewhere();
// .entry commented_out() { é }
.visible .entry copy(.param .u64 data)
.maxntid 96, 1, 1
{
    .reg .b64 %rd<2>; .reg .b32 %r<2>;
    .shared .align 4 .b8 tile[36000];
    ld.param.u64 %rd1, [data];
    ld.shared.u32 %r1, [tile];
    st.global.u32 [%rd1], %r1;
    ret;
}
.visible .entry caller() { call.uni elsewhere, (); ret; }
";

#[test]
fn cuda_figures_are_those_of_clang_and_ptxas_run_directly() {
    let project = Project::default();
    let mut clang = Command::new(toolchain("bin/clang"));
    clang.args([
        "--cuda-device-only",
        "--cuda-gpu-arch=sm_80",
        "--cuda-feature=+ptx78",
        "-O3",
        "-S",
    ]);
    clang.args(["-nocudainc", "-nocudalib", "-o", "k.ptx", "-include"]);
    printed(
        clang
            .args(["kernels/shim.h", "kernels/saxpy.cu"].map(fixture))
            .current_dir(project.path("")),
    );
    let mut ptxas = Command::new(toolchain("bin/ptxas"));
    let log = printed(
        ptxas
            .args(["-v", "-arch=sm_80", "k.ptx"])
            .current_dir(project.path("")),
    );
    for report in [
        analyze_sample("saxpy.cu", SM_80),
        project.analyze("k.ptx", &[]),
    ] {
        let saxpy = kernel(&report, "saxpy");
        assert_eq!(saxpy["vgprs"], number_after(&log, "Used"));
        assert_eq!(
            [&saxpy["lds_bytes"], &saxpy["occupancy"], &saxpy["sgprs"]],
            [&json!(1024), &json!(64), &Value::Null]
        );
    }
}

#[test]
fn a_whole_cuda_program_compiles_with_no_sdk() {
    let report = analyze_sample("reduce.cu", &["--gpu", "sm_120"]);
    let kernels = &report["kernels"];
    assert_eq!(
        column(kernels, "name"),
        json!(["reduce<float, 256>", "reduce<double, 128>", "reverse"]),
        "{report}"
    );
    assert_eq!(
        column(kernels, "max_work_group_size"),
        json!([256, 128, null])
    );
    assert_eq!(
        column(kernels, "caveats"),
        json!([["estimate"], ["estimate"], ["estimate", "upper-bound"]])
    );
    assert_eq!(instructions_on(&kernels[0], 15), 1, "{report}");
}

#[test]
fn a_gpu_of_the_other_vendor_gives_way_to_the_default() {
    let report = analyze_text(
        "k.cu",
        "// kernel-lens: gpu=gfx90a\n__global__ void k() {}\n",
        &[],
    );
    assert_has(report["kernels"][0]["target"].as_str().unwrap(), "sm_");
    assert_has(message(&report, "config"), "gfx90a cannot compile");
}

#[test]
fn an_undefined_function_in_ptx_costs_only_its_callers() {
    let report = analyze_text("k.ptx", PTX, &[]);
    let kernels = &report["kernels"];
    assert_eq!(
        column(kernels, "target"),
        json!(["sm_90", "sm_90"]),
        "{report}"
    );
    assert_eq!(column(kernels, "line"), json!([6, 16]));
    assert_eq!(column(kernels, "lds_bytes"), json!([36000, null]));
    // Six blocks of three warps.
    assert_eq!(kernels[0]["occupancy"], 18);
    assert_has(
        message(&report, "low-occupancy"),
        "limited by shared memory",
    );
    assert_has(message(&report, "compiler"), "`elsewhere`");
}

#[test]
fn an_error_in_ptx_stands_at_its_line() {
    let report = analyze_text("k.ptx", PTX.replace("ld.shared", "load.shared"), &[]);
    assert_eq!(report["diagnostics"][0]["line"], 12, "{report}");
    assert_eq!(report["diagnostics"][0]["severity"], "error");
}

#[test]
fn opencl_is_an_estimate_that_keeps_the_required_size_and_its_spills() {
    let report = analyze_sample("spill.cl", &["--gpu", "sm_80", "-DN=100"]);
    let spill = kernel(&report, "spill");
    assert_eq!(spill["caveats"], json!(["estimate"]));
    // 1024 threads share 65,536 registers.
    assert_eq!([&spill["vgprs"], &spill["occupancy"]], [64, 32]);
    assert_has(
        message(&report, "spill"),
        &format!("spills {} registers", spill["vgpr_spills"]),
    );
}

#[test]
fn opencl_kernels_with_images_have_no_figures_and_the_others_keep_theirs() {
    let text = "kernel void a(write_only image2d_t image) { write_imagef(image, (int2)0, 0); }\n\
                kernel void b(global float *p) { *p = sin(*p); }\n";
    let report = analyze_text("k.cl", text, SM_80);
    assert_eq!(
        column(&report["kernels"], "caveats"),
        json!([["unresolved-call"], ["estimate"]])
    );
    assert_has(message(&report, "compiler"), "image function");
}

#[test]
fn an_error_of_ptxas_stands_at_the_kernel_that_it_names() {
    let text = "\n__global__ void big(int *p) {\n\
                __shared__ int t[20000]; t[p[1]] = *p; __syncthreads(); *p = t[1]; }\n";
    let report = analyze_text("k.cu", text, SM_80);
    assert_has(message(&report, "compiler"), "too much shared data");
    assert_eq!(report["diagnostics"][0]["line"], 2);
}

#[test]
fn opencl_lines_have_their_inlined_code_whatever_the_folder_is_called() {
    let text = "int twice(global int *p) {\nreturn p[1] * p[2];\n}\n\
                kernel void k(global int *p) {\n*p = twice(p);\n}\n";
    let report = analyze_text("dé \"q/k.cl", text, SM_80);
    let k = kernel(&report, "k");
    assert_eq!(k["line"], 4);
    // Two loads, a multiplication and a store.
    assert_eq!(instructions_on(k, 5), 4, "{k}");
}

#[test]
fn a_callee_that_takes_stack_is_named() {
    let text = "__device__ __noinline__ int pick(int *p) {\n\
                int a[64]; for (int i = 0; i < 64; i++) a[i] = p[i]; return a[p[64]]; }\n\
                __global__ void k(int *p) { *p = pick(p); }\n";
    assert_has(
        message(&analyze_text("k.cu", text, SM_80), "scratch"),
        "`pick`",
    );
}

fn instructions_on(kernel: &Value, line: u32) -> &Value {
    let found = list(&kernel["lines"]).iter().find(|it| it["line"] == line);
    found.map_or(&Value::Null, |it| &it["instructions"])
}
