//! CUDA, as far as a machine without the GPU can take it: real builds, and a stand-in for the driver.

use super::*;

const SAXPY: &str = "constexpr int WIDTH = 2;
__constant__ float table[4];
template <typename T, int PAD, bool IS_FAST = true>
__global__ void saxpy(unsigned n, T a, const T *__restrict__ x, T *y) {
    __shared__ T stage[256 * WIDTH + PAD];
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    stage[threadIdx.x] = x[i] + table[1];
    __syncthreads();
    if (i < n) y[i] += a * stage[threadIdx.x ^ 1];
}
template __global__ void saxpy<double, 7>(unsigned, double, const double *, double *);
";

#[test]
fn constants_and_template_arguments_are_swept() {
    let project = project_with(&[("k.cu", SAXPY)]);
    let arguments = "k.cu -D WIDTH=1,4 -D PAD=8 --kernel saxpy<float> --gpu sm_80 --format csv";
    let rows = csv_rows(&sweep(&project, arguments).exits(0).stdout);
    assert_eq!(column(&rows, "name"), ["saxpy<float, 8, true>"; 2]);
    assert_eq!(column(&rows, "lds_bytes"), ["1056", "4128"]);
    assert_eq!(column(&rows, "best"), ["true", "false"]);
}

#[test]
fn a_cubin_is_launched_through_the_driver() {
    let project = project_with(&[("k.cu", SAXPY)]);
    let library = ["-shared", "-fPIC", "-o", "libcuda.so.1"];
    finish(
        project
            .command_for("gcc")
            .args(library)
            .arg(fixture("cuda-driver.c")),
    )
    .exits(0);
    let arguments = "k.cu --kernel saxpy<float,0> --time -D BLOCK=32,256,2048 --block BLOCK --global n \
        --arg n=100 --arg a=2 --arg x=ones(n) --arg y=ones(n) --arg table=iota(4) --expect y=fill(n,5) \
        --shared 40000 --flops 2e6 --format json";
    let mut with_nvcc_alone = sweep_command(&project, arguments);
    with_nvcc_alone
        .env(
            "KERNEL_LENS_CUDA_PATH",
            kernel_lens_tests::toolchain("../cuda"),
        )
        .env("KERNEL_LENS_CLANG", script(&project, "clang", "exit 1"));
    for (mut command, compiler) in [
        (sweep_command(&project, arguments), "clang"),
        (with_nvcc_alone, "nvcc"),
    ] {
        let ran = finish(command.env("LD_LIBRARY_PATH", project.path("")));
        let runs = runs(&ran.exits(0).logs("cuda:0 is Stand-in"));
        assert_eq!(of_kernels(&runs, "correct"), json!([true, true, null]));
        assert_eq!(of_kernels(&runs, "time_ms"), json!([4.0, 1.0, null]));
        assert_eq!(of_kernels(&runs, "gflops"), json!([0.5, 2.0, null]));
        assert_eq!(of_kernels(&runs, "best"), json!([false, true, null]));
        // Three blocks of 42,048 bytes fit in an sm_80's shared memory.
        assert_eq!(of_kernels(&runs, "occupancy"), json!([3, 24, null]));
        assert!(
            runs[0]["kernels"][0]["compiler"]
                .as_str()
                .unwrap()
                .starts_with(compiler)
        );
    }
}
