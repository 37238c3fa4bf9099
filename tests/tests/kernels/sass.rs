//! The lines and the listing of a kernel for NVIDIA's GPUs, from SASS.

use kernel_lens_tests::lsp::{Builder, place};

use super::*;

const CUDA: &str = "\
__device__ __forceinline__ float cube(float x) {
    return x * x * x;
}
__global__ void k(float *p) {
    float x = p[threadIdx.x];
    float y = cube(x);
    p[threadIdx.x] = y;
}
";

fn line(report: &Value, number: u64) -> &Value {
    let mut lines = list(&report["kernels"][0]["lines"]).iter();
    let found = lines.find(|it| it["line"] == number);
    found.unwrap_or_else(|| panic!("no line {number} in {report}"))
}

#[test]
fn lines_count_sass_whoever_wrote_the_ptx() {
    let project = Project::default();
    project.write("k.cu", CUDA);
    for compiler in ["nvcc", "clang"] {
        project.write("kernel-lens.toml", format!("compiler = '{compiler}'"));
        let flags = with_sdk(&["--gpu", "sm_90"]);
        let report = project.analyze("k.cu", &strs(&flags));
        assert_eq!(report["kernels"][0]["lines_are_ptx"], false, "{report}");
        // Two multiplications, counted at the call. The stack pointer, an address and x are live.
        assert_eq!(line(&report, 6)["instructions"], 2, "{compiler}");
        let live = line(&report, 6)["live_vgprs"].as_u64().unwrap();
        assert!((4..=6).contains(&live), "{compiler}: {live}");
    }
    let mut nvcc = project.command_for(toolchain("../cuda/bin/nvcc"));
    printed(nvcc.args(["-ptx", "-arch=sm_90", "k.cu"]));
    let ptx = std::fs::read_to_string(project.path("k.ptx")).unwrap();
    let store = ptx.lines().position(|it| it.contains("st.global")).unwrap();
    let report = project.analyze("k.ptx", &strs(&with_sdk(&[])));
    assert_eq!(line(&report, store as u64 + 1)["instructions"], 1);
}

#[test]
fn the_editor_shows_sass() {
    let project = Project::default();
    let mut command = project.command();
    command.env("KERNEL_LENS_CUDA_PATH", toolchain("../cuda"));
    let settings = json!({ "gpu": "sm_90" });
    let mut session = Builder::new(command).settings(settings).start();
    let uri = session.open_file(&project.write("k.cu", CUDA));
    session.hints_when(&uri, |hints| {
        hints.values().any(|it| it.contains("live REG"))
    });
    let isa = session.request("kernelLens/isa", place(&uri, 4, 4));
    assert_has(isa.as_str().unwrap(), "// 6: float y = cube(x);\n    FMUL");
    let hover = session.hover(&uri, 5, 6).unwrap();
    for part in [
        "**2 instructions**",
        "live registers after allocation",
        "FMUL",
    ] {
        assert_has(&hover, part);
    }
}

#[test]
fn a_disassembler_that_fails_leaves_the_ptx() {
    let project = Project::default();
    project.write("k.cu", CUDA);
    project.write("bin/none", "");
    // Another process copies it, as a child that one of our threads forks would hold it open.
    printed(
        project
            .command_for("cp")
            .arg(toolchain("bin/ptxas"))
            .arg("bin"),
    );
    std::os::unix::fs::symlink("/bin/false", project.path("bin/nvdisasm")).unwrap();
    let mut command = project.command();
    command.env("KERNEL_LENS_PTXAS", project.path("bin/ptxas"));
    let report = json_of(command.args(["analyze", "k.cu", "--format=json"]));
    let report = &report["files"][0];
    assert_eq!(report["kernels"][0]["lines_are_ptx"], true, "{report}");
    assert!(line(report, 6)["instructions"].is_u64() && line(report, 6)["live_vgprs"].is_null());
}
