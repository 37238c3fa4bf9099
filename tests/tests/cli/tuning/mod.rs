//! `sweep --time`, on PoCL. No test asks which of two kernels is faster.

mod cuda;
mod launches;
mod spaces;

use std::process::Command;

use serde_json::json;

use super::*;

/// It scales `x` into `y`. Each `mode` but 0 has a fault. Giving the mode as an argument lets one
/// build serve all combinations, which keeps the tests quick.
const SCALE: &str =
    "__kernel void scale(int n, int mode, __global const float *x, __global float *y) {
    int i = get_global_id(0);
    if (mode == 1 && i == 5) return;
    if (mode == 2 && i == 0) y[n + 1] += 1;
    if (mode == 3) y[(long)n << 36] = 1;
    if (mode == 4) for (volatile __global float *spin = y; *spin < 1;) {}
    if (mode == 5) return;
    if (i < n) y[i] = mode == 6 ? 2.00002f * x[i] : 2 * x[i];
}
";
const SCALE_LAUNCH: &str =
    "--time --arg n=64 --arg mode=MODE --arg x=random(n) --arg y=zeros(n) --global n";

fn scale() -> Project {
    project_with(&[("k.cl", SCALE)])
}

/// Its journals stay in the project.
fn sweep_command(project: &Project, arguments: &str) -> Command {
    let mut command = command(project, &format!("sweep {arguments}"));
    command.env("XDG_CACHE_HOME", project.path(".cache"));
    command
}

fn sweep(project: &Project, arguments: &str) -> Ran {
    finish(&mut sweep_command(project, arguments))
}

fn runs(ran: &Ran) -> Vec<Value> {
    ran.json()["runs"].as_array().unwrap().clone()
}

fn of_kernels(runs: &[Value], field: &str) -> Value {
    runs.iter()
        .map(|run| run["kernels"][0][field].clone())
        .collect()
}

#[test]
fn a_matrix_product_is_tuned_and_the_fastest_right_run_is_best() {
    let project = project_with(&[("blocked.cl", &kernel_fixture("blocked.cl"))]);
    let arguments = "blocked.cl -D TS=16,128 -D WPT=1,4 --where TS*WPT!=512 --gpu opencl:0:0 --time \
        --arg n=128 --arg a=random(n*n) --arg b=random(n*n) --arg c=zeros(n*n) --global n/WPT,n/WPT \
        --local SIDE,SIDE --flops 2*n*n*n --bytes 3*n*n*sizeof(float) --format json --plot p.svg --plot-by WPT";
    let ran = sweep(&project, arguments)
        .exits(0)
        .logs("3 combinations")
        .logs("the file's own defaults");
    let runs = runs(&ran);
    assert_eq!(of_kernels(&runs, "correct"), json!([true, true, null]));
    assert_eq!(runs[0]["arguments"], json!({"n": 128}));
    assert!(
        runs[2]["error"]
            .as_str()
            .unwrap()
            .contains("a work-group of 16384 is over")
    );
    let kernels = [0, 1].map(|index| &runs[index]["kernels"][0]);
    let [one, other] = kernels.map(|kernel| kernel["time_ms"].as_f64().unwrap());
    assert_eq!(
        of_kernels(&runs, "best"),
        json!([one <= other, other < one, null])
    );
    let billions = |field: &str| kernels[0][field].as_f64().unwrap() * one * 1e6;
    assert!((billions("gflops") / (2.0 * 128f64.powi(3)) - 1.0).abs() < 1e-4);
    assert!((billions("gbytes_per_second") / (12.0 * 128.0 * 128.0) - 1.0).abs() < 1e-4);
    let plot = read(&project, "p.svg");
    assert!(
        ["Time (ms)", "GFLOPS", ">WPT<", "TS=16"]
            .iter()
            .all(|text| plot.contains(text))
    );
}

#[test]
fn each_fault_costs_one_row_and_never_wins() {
    let arguments = format!("k.cl -D MODE=5,3,0,1,2,4,6 {SCALE_LAUNCH} --timeout 2 --format csv");
    let rows = csv_rows(
        &sweep(&scale(), &arguments)
            .exits(1)
            .logs("the build with MODE=0")
            .stdout,
    );
    let reasons = [
        "wrong result: y[0] is 0.0",
        "crashed",
        "",
        "y[5]",
        "writes to y[65]",
        "timed out",
        "",
    ];
    for (row, reason) in rows.iter().zip(reasons) {
        assert!(row["error"].contains(reason), "{row:?}");
        assert_eq!(row["error"].is_empty(), reason.is_empty());
        assert!(reason.is_empty() || row["best"] == "false");
    }
    assert_eq!(
        column(&rows, "correct"),
        ["false", "", "true", "false", "false", "", "true"]
    );
    assert_eq!(
        column(&rows, "best")
            .iter()
            .filter(|best| *best == "true")
            .count(),
        1
    );
}

#[test]
fn the_files_own_defaults_are_the_reference_and_the_tolerance_can_be_set() {
    let project = project_with(&[(
        "k.cl",
        &format!("#ifndef MODE\n#define MODE 0\n#endif\n{SCALE}"),
    )]);
    let arguments = format!("k.cl -D MODE=1,6 {SCALE_LAUNCH} --format json");
    assert_eq!(
        of_kernels(&runs(&sweep(&project, &arguments).exits(1)), "correct"),
        json!([false, true])
    );
    let strict = sweep(&project, &format!("{arguments} --tolerance 1e-7")).exits(1);
    assert_eq!(of_kernels(&runs(&strict), "best"), json!([false, false]));
}

#[test]
fn nothing_in_a_project_starts_a_run() {
    let project = project_with(&[("k.cl", &format!("// kernel-lens sweep: --time\n{SCALE}"))]);
    sweep(&project, "k.cl")
        .exits(2)
        .logs("in the comment on line 1")
        .logs("--time");
    project.write("s.toml", "version = 1\nfile = 'k.cl'\ntime = true");
    sweep(&project, "s.toml")
        .exits(2)
        .logs("unknown field `time`");
    project.write(
        "k.cl",
        format!("// kernel-lens sweep: -D MODE=3,4 --arg mode=MODE\n{SCALE}"),
    );
    let ran = sweep(&project, "k.cl --gpu gfx90a")
        .exits(0)
        .prints("No build is leaner");
    assert!(!ran.stdout.contains('*') && !ran.stdout.contains("best"));
}
