use std::process::Command;

use kernel_lens_tests::{Project, toolchain};
use serde_json::json;

use crate::{assert_has, printed, region};

const CORES: [&str; 17] = [
    "cortex-a53",
    "cortex-a55",
    "cortex-a57",
    "cortex-a72",
    "cortex-a510",
    "neoverse-n1",
    "neoverse-n2",
    "neoverse-n3",
    "neoverse-v1",
    "neoverse-v2",
    "neoverse-v3",
    "thunderx2t99",
    "a64fx",
    "tsv110",
    "ampere1",
    "oryon-1",
    "apple-m1",
];

fn bound(cpu: &str, body: &str, name: &str) -> f64 {
    let report = region(&Project::default(), cpu, body);
    assert_eq!(report["unknown_instructions"], 0, "{cpu}: {body}");
    report["bounds"][name].as_f64().unwrap()
}

#[test]
fn chains_take_their_published_latency() {
    for (cpu, body, cycles) in [
        ("n1", "fmla v0.2d, v1.2d, v2.2d", 2.0),
        ("n1", "fmla v0.2d, v0.2d, v2.2d", 4.0),
        (
            "n1",
            "fmla v0.2d, v1.2d, v2.2d; fadd v0.2d, v0.2d, v1.2d",
            6.0,
        ),
        ("n1", "mla v0.4s, v1.4s, v2.s[1]", 2.0),
        ("n1", "madd w0, w1, w2, w0", 1.0),
        ("n1", "str x0, [sp, #8]; ldr x0, [sp, #8]", 5.5),
        ("n1", "ld1 {v0.s}[1], [x0]", 2.0),
        ("n2", "fmla z0.d, p0/m, z1.d, z2.d", 2.0),
        ("v2", "fmulx s0, s0, s1", 3.0),
        ("v2", "sqdmulh h0, h0, h1", 4.0),
        ("v2", "aese v0.16b, v1.16b; aesmc v0.16b, v0.16b", 2.0),
        ("v2", "mov x1, x0; add x0, x1, #1", 1.0),
        ("v2", "add x0, x0, x0, lsl #2", 1.0),
        ("v2", "add x0, x0, x0, lsl #7", 2.0),
        (
            "v2",
            "ldr d0, [x0]; fadd d0, d0, d1; str d0, [x0, #16]; add x0, x0, #8",
            4.0,
        ),
        (
            "v2",
            "ld1d z0.d, p0/z, [sp]; fadd z0.d, z0.d, z1.d; st1d z0.d, p0, [sp]",
            8.0,
        ),
        (
            "v2",
            "ld1d z0.d, p0/z, [sp]; fadd z0.d, z0.d, z1.d; st1d z0.d, p0, [sp, #1, mul vl]",
            0.0,
        ),
        ("a53", "add x0, x0, #1", 1.0),
        ("a53", "fmla v0.4s, v1.4s, v2.4s", 4.0),
        ("a72", "fmla v0.4s, v1.4s, v2.4s", 3.0),
        ("a64fx", "fadd d0, d0, d1", 9.0),
        ("tx2", "fadd d0, d0, d1; fmul d0, d0, d2", 12.0),
        ("m1", "fmla v0.4s, v1.4s, v2.4s", 4.0),
        ("m1", "fdiv d0, d0, d1", 10.0),
        ("oryon", "add x0, x0, x1", 1.0),
    ] {
        assert_eq!(bound(cpu, body, "latency"), cycles, "{cpu}: {body}");
    }
}

#[test]
fn ports_and_widths_are_the_hardware_s() {
    for (cpu, instruction, name, per_cycle) in [
        ("n1", "nop", "front_end", 4.0),
        ("n1", "mul x0, x1, x2", "ports", 1.0 / 3.0),
        ("v2", "str x0, [x1]", "front_end", 8.0),
        ("v2", "ldr q0, [x1]", "ports", 3.0),
        ("a53", "fadd d0, d1, d2", "ports", 2.0),
        ("a53", "fadd v0.2d, v1.2d, v2.2d", "ports", 1.0),
        ("tx2", "add x0, x1, x2", "front_end", 4.0),
        ("a64fx", "add x0, x1, x2", "front_end", 4.0),
        ("a64fx", "fdiv d0, d1, d2", "ports", 1.0 / 43.0),
        ("m1", "add x0, x1, x2", "ports", 6.0),
        ("m1", "subs x0, x1, x2", "ports", 3.0),
        ("m1", "ldp q0, q1, [x1]", "ports", 1.5),
        ("oryon", "ldr x0, [x1, #8]", "ports", 4.0),
        ("oryon", "str x0, [x1, #8]", "ports", 2.0),
    ] {
        let cycles = bound(cpu, &[instruction; 24].join("; "), name);
        assert!(
            (cycles - 24.0 / per_cycle).abs() < 0.01,
            "{cpu}: {instruction}: {cycles}"
        );
    }
}

#[test]
fn write_back_is_ready_in_a_cycle_and_data_no_sooner_than_without_it() {
    for cpu in CORES {
        let report = region(
            &Project::default(),
            cpu,
            "ldr q0, [x0], #16; ldr q1, [x1]; ld1 {v2.4s, v3.4s}, [x2], x3",
        );
        assert_eq!(report["bounds"]["latency"], 1.0, "{cpu}");
        let latency = |line: usize| report["lines"][line]["latency"].as_f64().unwrap();
        assert!(
            latency(0) == latency(1) && latency(1) >= 2.0 && latency(2) >= 2.0,
            "{cpu}: {report}"
        );
    }
}

#[test]
fn osaca_s_names_work_and_borrowed_models_say_so() {
    for (name, core, is_borrowed) in [
        ("TX2", "thunderx2t99", false),
        ("N1", "neoverse-n1", false),
        ("A64FX", "a64fx", false),
        ("TSV110", "tsv110", false),
        ("A72", "cortex-a72", true),
        ("M1", "apple-m1", true),
        ("V2", "neoverse-v2", false),
    ] {
        let report = region(
            &Project::default(),
            name,
            "aese v0.16b, v1.16b; sha256h q2, q3, v4.4s",
        );
        assert_eq!(report["cpu"], core);
        assert_eq!(
            report["caveats"],
            if is_borrowed {
                json!(["borrowed-model"])
            } else if core == "thunderx2t99" {
                json!(["estimate"])
            } else {
                json!([])
            },
            "{core}"
        );
    }
}

#[test]
fn a_missing_extension_is_named() {
    let project = Project::default();
    project.write(
        "body.s",
        "fadd z0.s, z1.s, z2.s\nsmmla v0.4s, v1.16b, v2.16b\nfmopa za0.s, p0/m, p1/m, z0.s, z1.s\n",
    );
    let diagnostics = &project.analyze("body.s", &["--cpu", "n1"])["diagnostics"];
    for (index, extension) in ["sve", "i8mm", "sme"].into_iter().enumerate() {
        assert_has(
            diagnostics[index]["message"].as_str().unwrap(),
            &format!("needs {extension},"),
        );
    }
}

#[test]
fn placeholders_are_not_shown_as_figures() {
    for cpu in ["a53", "v2", "m1"] {
        let report = region(&Project::default(), cpu, "dmb ish; mrs x0, cntvct_el0");
        assert!(
            report["lines"][0]["cycles"].is_null() && report["lines"][1]["latency"].is_null(),
            "{cpu}: {report}"
        );
        assert!(
            report["caveats"]
                .as_array()
                .unwrap()
                .contains(&json!("estimate")),
            "{cpu}"
        );
    }
}

const KERNELS: &str = "
void axpy(long n, float a, const float *restrict x, float *restrict y) { for (long i = 0; i < n; i++) y[i] += a * x[i]; }
int dot(int n, const signed char *a, const signed char *b) { int s = 0; for (int i = 0; i < n; i++) s += a[i] * b[i]; return s; }
void grey(long n, const unsigned char *restrict p, unsigned char *restrict g) { for (long i = 0; i < n; i++) g[i] = (p[3*i] * 77 + p[3*i+1] * 150 + p[3*i+2] * 29) >> 8; }
double gather(long n, const int *k, const double *v) { double m = 0; for (long i = 0; i < n; i++) m = v[k[i]] > m ? v[k[i]] : m; return m; }
static short table[256]; void fill(int n) { for (int i = 0; i < n; i++) table[i & 255] += i / 7; }
int first(void) { return table[3]; }
";

#[test]
fn compiler_output_resolves_in_gnu_and_apple_syntax() {
    let project = Project::default();
    project.write("kernels.c", KERNELS);
    for (target, cpu) in [
        ("aarch64-linux-gnu", "neoverse-v2"),
        ("aarch64-linux-gnu", "a64fx"),
        ("arm64-apple-macos", "apple-m1"),
    ] {
        let mut clang = Command::new(toolchain("bin/clang"));
        clang.args([
            "--no-default-config",
            "-S",
            "-O3",
            "-ffast-math",
            "-target",
            target,
            &format!("-mcpu={cpu}"),
            "kernels.c",
        ]);
        printed(clang.current_dir(project.path("")).output().unwrap());
        let report = project.analyze("kernels.s", &["--cpu", cpu]);
        assert!(report["loops"].as_array().unwrap().len() >= 5, "{cpu}");
        let diagnostics = report["diagnostics"].as_array().unwrap();
        assert!(
            diagnostics
                .iter()
                .all(|one| one["code"] != "unknown-instruction"),
            "{cpu}: {diagnostics:?}"
        );
    }
}
