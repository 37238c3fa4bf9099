//! Kernels that are built already, from the real compilers, linkers and bundlers.

use std::path::PathBuf;

use super::*;

const FIGURES: &str = "name target vgprs agprs sgprs lds_bytes scratch_bytes vgpr_spills \
    sgpr_spills occupancy max_occupancy limiters max_work_group_size wave_size caveats";

/// It calls no function of the device libraries, so one step of clang builds what two would.
const OPENCL: &str = "\
#define ID __builtin_amdgcn_workitem_id_x()
kernel void tiled(global float *p) { volatile local float t[3300]; t[ID] = p[0]; p[ID] = t[7]; }
kernel void sized(global float *p, local float *q) { p[ID] = q[ID]; }
__attribute__((reqd_work_group_size(64, 2, 1))) kernel void indexed(global int *p) {
  volatile int a[300]; a[p[0]] = 1; p[1] = a[p[2]];
}
__attribute__((amdgpu_waves_per_eu(1, 2))) kernel void capped(global int *p) { p[ID] = 1; }
";

const HIP: &str = "\
struct dim3 { unsigned x, y, z; };
extern \"C\" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, struct ihipStream_t *);
template <int N> __attribute__((global)) void fill(int *p) {
  __attribute__((shared)) volatile int tile[N];
  tile[*p] = 1;
}
template __attribute__((global)) void fill<100>(int *);
int sum(const int *p, int n) { int s = 0; while (n--) s = 3 * s + *p++; return s; }
";

fn make(project: &Project, program: impl Into<PathBuf>, words: &str) {
    printed(project.command_for(program.into()).args(words.split(' ')));
}

fn nvcc(project: &Project, words: &str) {
    make(project, toolchain("../cuda/bin/nvcc"), words);
}

/// Debian's clang has a linker and a bundler beside it.
fn hip(project: &Project, words: &str) {
    let flags = "-O2 -fPIC -nogpulib -nogpuinc --offload-arch=gfx90a:xnack- --offload-arch=gfx1100";
    make(project, "clang-22", &format!("{flags} k.hip {words}"));
}

/// Runs kernel-lens where it can find no compiler, and gives its exit status and all that it printed.
fn without_tools(project: &Project, words: &str) -> (i32, String) {
    let mut command = project.command();
    for variable in ["PATH", "HOME", "XDG_DATA_HOME"] {
        command.env(variable, project.path("nothing"));
    }
    let output = command.args(words.split(' ')).output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    (output.status.code().unwrap(), text)
}

fn built(project: &Project, words: &str) -> Value {
    let (_, text) = without_tools(project, &format!("analyze --format json {words}"));
    let report: Value = serde_json::from_str(&text).unwrap_or_else(|_| panic!("{text}"));
    report["files"][0].clone()
}

fn figures(report: &Value) -> Vec<String> {
    let of_kernel = |kernel: &Value| {
        let pairs = FIGURES
            .split(' ')
            .map(|key| format!("{key}={} ", kernel[key]));
        pairs.collect()
    };
    let mut rows = Vec::from_iter(list(&report["kernels"]).iter().map(of_kernel));
    assert!(!rows.is_empty(), "{report}");
    rows.sort();
    rows
}

#[test]
fn a_code_object_has_the_figures_of_its_source() {
    let project = Project::default();
    project.write("k.cl", OPENCL);
    for target in ["gfx900", "gfx90a", "gfx1100"] {
        let flags = format!("--target=amdgcn-amd-amdhsa -mcpu={target} -O3 -nogpulib -c k.cl");
        make(&project, toolchain("bin/clang"), &flags);
        make(&project, "ld.lld-22", "-shared -s k.o -o k.hsaco");
        let source = project.analyze("k.cl", &["--gpu", target]);
        for name in ["k.o", "k.hsaco"] {
            assert_eq!(figures(&built(&project, name)), figures(&source), "{name}");
        }
    }
}

#[test]
fn a_kernel_that_is_named_gets_the_cycles_of_its_loops() {
    let project = Project::default();
    let body = "_Pragma(\"nounroll\") for (int i = 0; i < n; i++) x = x * x + 1; p[ID] = x;";
    let looped =
        format!("kernel void looped(global float *p, int n) {{ float x = p[ID]; {body} }}");
    project.write("k.cl", format!("{OPENCL}{looped}"));
    let flags = "--target=amdgcn-amd-amdhsa -mcpu=gfx90a -O3 -nogpulib -c k.cl";
    make(&project, toolchain("bin/clang"), flags);
    let [source, object] = ["k.cl", "k.o"].map(|name| {
        let report = project.analyze(name, &["--gpu", "gfx90a", "--function", "looped"]);
        ["function", "instructions", "cycles"].map(|key| column(&report["loops"], key))
    });
    assert_eq!(source[0], json!(["looped"]));
    assert_eq!(object, source);
    let without = built(&project, "k.o --function looped");
    assert_eq!(column(&without["kernels"], "name"), json!(["looped"]));
}

#[test]
fn hip_kernels_are_found_in_every_container() {
    let project = Project::default();
    project.write("k.hip", HIP);
    hip(&project, "-c -o plain.o");
    hip(&project, "-c --offload-compress -o packed.o");
    hip(
        &project,
        "--offload-device-only --offload-compress -o k.hipfb",
    );
    make(&project, "gcc", "-shared -s packed.o -o libk.so");
    make(&project, "ar", "rc libk.a plain.o packed.o");
    project.write("array.c", "const char code[] = {\n#embed \"k.hipfb\"\n};\n");
    make(&project, "clang-22", "-std=c23 -c array.c");

    let report = built(&project, "plain.o");
    let kernels = &report["kernels"];
    assert_eq!(column(kernels, "name"), json!(["fill<100>", "fill<100>"]));
    assert_eq!(column(kernels, "lds_bytes"), json!([400, 400]));
    assert_eq!(report["loops"][0]["function"], "sum");
    for name in ["packed.o", "k.hipfb", "libk.so", "libk.a", "array.o"] {
        assert_eq!(figures(&built(&project, name)), figures(&report), "{name}");
    }
    let chosen = built(&project, "libk.so --gpu gfx90a");
    assert_eq!(
        column(&chosen["kernels"], "target"),
        json!(["gfx90a:xnack-"])
    );

    hip(&project, "-c -fgpu-rdc -o bitcode.o");
    assert_has(message(&built(&project, "bitcode.o"), "config"), "bitcode");
}

#[test]
fn a_cubin_has_the_figures_of_its_source() {
    let project = Project::default();
    project.write("k.cu", sample("resources.cu"));
    for target in ["sm_80", "sm_90a"] {
        nvcc(&project, &format!("-cubin -arch={target} k.cu"));
        let source = project.analyze("k.cu", &strs(&with_sdk(&["--gpu", target])));
        assert!(kernel(&source, "spills")["vgpr_spills"].as_u64() > Some(0));
        assert_eq!(figures(&built(&project, "k.cubin")), figures(&source));
    }
    let fatbinary = toolchain("../cuda/bin/fatbinary");
    for mode in ["none", "speed", "size"] {
        let flags = "--create=k.fatbin --image3=kind=elf,sm=90a,file=k.cubin --compress-all";
        make(
            &project,
            &fatbinary,
            &format!("{flags} --compress-mode={mode}"),
        );
        let [packed, plain] = ["k.fatbin", "k.cubin"].map(|it| figures(&built(&project, it)));
        assert_eq!(packed, plain, "{mode}");
    }
}

#[test]
fn what_is_added_at_linking_or_at_launch_makes_a_bound() {
    let project = Project::default();
    let dynamic =
        "__global__ void sized(int *p) { extern __shared__ int s[]; s[*p] = 1; *p = s[3]; }";
    project.write("k.cu", sample("resources.cu") + dynamic);
    nvcc(&project, "-c -rdc=true -arch=sm_90 k.cu");
    nvcc(&project, "-dlink -arch=sm_90 k.o -o linked.o");
    make(&project, "ar", "rc libk.a k.o linked.o");
    let [before, after] = ["k.o", "libk.a"].map(|name| built(&project, name));
    assert_eq!(kernel(&before, "calls")["caveats"][0], "not-linked");
    assert!(kernel(&after, "calls")["scratch_bytes"].as_u64() >= Some(64));
    assert_eq!(list(&after["kernels"]).len(), 5, "{after}");
    assert_eq!(kernel(&after, "sized")["caveats"], json!(["upper-bound"]));
    for report in [&before, &after] {
        assert_eq!(kernel(report, "tiled")["lds_bytes"], 4000);
        assert_eq!(kernel(report, "tiled")["caveats"], json!([]));
    }
}

#[test]
fn check_holds_a_library_to_budgets_and_a_baseline() {
    let project = Project::default();
    let build = |source: &str| {
        project.write("k.hip", source);
        hip(&project, "-c -o k.o");
    };
    let check = |words: &str, status, part| {
        let (found, text) = without_tools(&project, &format!("check {words}"));
        assert_eq!(found, status, "{text}");
        assert_has(&text, part);
    };
    build(HIP);
    check("k.o --save-baseline saved.json", 0, "2 kernels and 0 loops");
    check("k.o --baseline saved.json", 0, "0 errors");
    check(
        "k.o --gpu gfx942",
        1,
        "no code for gfx942, only for gfx1100, gfx90a:xnack-",
    );
    build(&HIP.replace("tile[N]", "tile[2 * N]"));
    check("k.o --baseline saved.json", 1, "lds_bytes 400 -> 800");
    project.write("kernel-lens.toml", "max-vgprs = 1");
    check("k.o", 1, "above max-vgprs=1");
    project.write("kernel-lens.toml", "max-vgpr = 1");
    check("k.o", 1, "max-vgpr");

    project.write("kernel-lens.toml", "max-vgprs = 100");
    project.write("k.cu", "__global__ void k() {}");
    nvcc(&project, "-fatbin -arch=compute_90 -code=compute_90 k.cu");
    check("k.o k.fatbin", 1, "only PTX");
    hip(
        &project,
        "--offload-device-only --offload-compress -o k.hipfb",
    );
    let whole = std::fs::read(project.path("k.hipfb")).unwrap();
    project.write("cut.hipfb", &whole[..whole.len() / 2]);
    check("k.o cut.hipfb", 2, "cut short");
}
