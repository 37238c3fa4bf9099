//! How a launch is described.

use super::*;

/// It sums `x` by work-groups, through types and sizes that only the source tells.
const PARTIAL_SUMS: &str = "#if WIDE
typedef double real;
#else
typedef float real;
#endif
// kernel-lens sweep: --local 4-8:x2 --arg n=32,64 --global n
// kernel-lens sweep: --arg x=data/x.npy --arg 'sums=zeros(n/local_x)' --arg 'room=local(local_x)'
__kernel void partial(__global const real *x, __global real *sums, __local real *room, float2 by) {
    room[get_local_id(0)] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; get_local_id(0) == 0 && i < get_local_size(0); i++)
        sums[get_group_id(0)] += by.y * room[i];
}
__kernel void other(__global int *x) { x[0] = 1; }
";

fn npy(values: impl Iterator<Item = f32>) -> Vec<u8> {
    let data: Vec<u8> = values.flat_map(f32::to_le_bytes).collect();
    let header = format!(
        "{{'descr': '<f4', 'fortran_order': False, 'shape': ({},), }}\n",
        data.len() / 4
    );
    [
        b"\x93NUMPY\x01\x00",
        &[header.len() as u8, 0][..],
        header.as_bytes(),
        &data,
    ]
    .concat()
}

fn partial_sums() -> Project {
    let project = project_with(&[("src/k.cl", PARTIAL_SUMS)]);
    project.write("src/data/x.npy", npy((0..64).map(|index| index as f32)));
    project
}

#[test]
fn a_comment_describes_the_launch_and_each_problem_has_its_winner() {
    let project = partial_sums();
    let ran = sweep(
        &project,
        "src/k.cl --time --arg by=[1,2] --check sum(sums) --format csv",
    )
    .exits(0);
    let rows = csv_rows(&ran.stdout);
    assert_eq!(column(&rows, "arg_n"), ["32", "32", "64", "64"]);
    assert_eq!(column(&rows, "local_x"), ["4", "8", "4", "8"]);
    assert_eq!(column(&rows, "correct"), ["true"; 4]);
    assert!(
        rows.chunks(2)
            .all(|pair| pair[0]["best"] != pair[1]["best"])
    );
    sweep(&project, "src/k.cl --time --arg by=1 --arg n=32")
        .exits(0)
        .prints("not checked: `sums` has 4 numbers");
}

#[test]
fn a_saved_sweep_keeps_its_launch_and_expected_results() {
    let project = partial_sums();
    project.write(
        "right.npy",
        npy([6.0, 22.0].into_iter().map(|sum| 2.0 * sum)),
    );
    project.write("sweeps/.keep", "");
    let arguments = "src/k.cl --gpu opencl:0:0 --arg n=8 --local 4 --arg sums=zeros(2) --arg room=local(4) \
        --arg by=[0,2] --expect sums=right.npy --time --save sweeps/s.toml --dry-run";
    sweep(&project, arguments).exits(0);
    let saved = |flags: &str| {
        finish(
            sweep_command(&project, &format!("../sweeps/s.toml --time{flags}"))
                .current_dir(project.path("src")),
        )
    };
    saved("").exits(0).prints("* fastest of 1 timed run");
    saved(" --arg by=3")
        .exits(1)
        .prints("sums[0] is 18.0, not 12.0");
}

#[test]
fn mistakes_are_named_before_anything_runs() {
    let project = partial_sums();
    sweep(&project, "src/k.cl --time --arg by=1 -D WIDE=1")
        .exits(2)
        .logs("takes double, and the file has float");
    project.write("k.cl", SCALE);
    sweep(&project, "k.cl --time --arg mode=4")
        .exits(2)
        .logs("missing: `n` (int), `x` (float *), `y` (float *), --global")
        .logs("kernel-lens sweep k.cl --time --arg mode=4 --arg n=1024 --arg 'x=random(n)'");
    for (mistake, reason) in [
        ("--arg yy=zeros(n)", "no parameter `yy`; the nearest is `y`"),
        (
            "--arg mode=0,4294967296",
            "4294967296 does not fit its type, int",
        ),
        ("--arg mode=4 --local m", "`m` is no macro"),
        ("--arg mode=4 --gpu gfx90a", "no device here is `gfx90a`"),
    ] {
        let launch = SCALE_LAUNCH.replace(" --arg mode=MODE", "");
        let ran = sweep(&project, &format!("k.cl {launch} {mistake}"))
            .exits(2)
            .logs(reason);
        assert_eq!(ran.stdout, "");
    }
}

#[test]
fn sizes_past_the_devices_limits_are_refused() {
    let launch = SCALE_LAUNCH.replace("zeros(n)", "zeros(n<<MORE)");
    let arguments = format!("k.cl -D MODE=0 -D MORE=0,40 -D WG=48,64 --local WG {launch}");
    sweep(&scale(), &arguments)
        .exits(0)
        .prints("no multiple of the local size 48")
        .prints("bytes of `y` are over");
}
