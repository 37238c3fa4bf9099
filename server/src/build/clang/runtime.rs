//! The headers that CUDA and HIP sources expect: an SDK's, or our stand-ins.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::words::{arguments, joined};
use crate::build::message::Message;
use crate::source::{Code, Severity};
use crate::toolchain::{Run, RunError};

const STAND_INS: &[(&str, &str)] = &[
    (
        "kernel_lens_runtime.h",
        include_str!("../../../assets/runtime.h"),
    ),
    ("kernel_lens_cuda.h", include_str!("../../../assets/cuda.h")),
    ("kernel_lens_hip.h", include_str!("../../../assets/hip.h")),
];

/// The stand-ins come before the source, so including one of these has nothing left to do.
const COVERED: &[&str] = &[
    "crt/sm_70_rt.hpp",
    "cuda.h",
    "cuda_runtime.h",
    "cuda_runtime_api.h",
    "device_functions.h",
    "device_launch_parameters.h",
    "hip/hip_runtime.h",
    "hip/hip_runtime_api.h",
    "vector_functions.h",
    "vector_types.h",
];

/// The arguments that put our stand-ins in front of the source.
pub(in crate::build) fn stand_ins(run: &Run) -> Result<Vec<OsString>, RunError> {
    let empty = COVERED.iter().map(|&name| (name, ""));
    let folder = write(run, STAND_INS.iter().copied().chain(empty))?;
    let mut words = arguments(["-nogpuinc", "-isystem"]);
    words.extend([
        folder.clone().into(),
        "-include".into(),
        folder.join(STAND_INS[0].0).into(),
    ]);
    Ok([words, host_library()].concat())
}

/// The arguments for NVIDIA's headers. Clang includes one of cuRAND's, which is a separate package.
pub(in crate::build) fn cuda_sdk(root: &Path, run: &Run) -> Result<Vec<OsString>, RunError> {
    let folder = write(run, [("curand_mtgp32_kernel.h", "")])?;
    // Clang names the SDK's version only when it links libdevice itself, and without a version
    // `<<<...>>>` calls a function that went with CUDA 9.
    let mut words = arguments(["-Xclang", "-target-sdk-version=12.0"]);
    // CUDA 13 defines this in a header that clang's wrapper leaves out.
    words.extend(arguments([
        "-D_NV_RSQRT_SPECIFIER=",
        "-Wno-unknown-cuda-version",
        "-idirafter",
    ]));
    words.extend([folder.into(), joined("--cuda-path=", root)]);
    words.extend(["-isystem".into(), root.join("include/cccl").into()]);
    Ok([words, host_library()].concat())
}

/// The arguments for ROCm's headers.
pub(in crate::build) fn hip_sdk(root: &Path) -> Vec<OsString> {
    [vec![joined("--rocm-path=", root)], host_library()].concat()
}

/// The SDK that our stand-ins take the place of.
#[derive(Clone, Copy)]
pub(in crate::build) enum Sdk {
    Cuda,
    Hip,
}

/// Says so where an error may come from what the stand-ins lack.
pub(in crate::build) fn explain(messages: &mut [Message], sdk: Sdk) {
    const HEADERS: [&str; 14] = [
        "cuda",
        "cublas",
        "cufft",
        "curand",
        "cusparse",
        "cub/",
        "thrust/",
        "cooperative_groups",
        "mma.h",
        "nvrtc",
        "hip/",
        "hipblas",
        "hipcub/",
        "roc",
    ];
    const NAMES: [&str; 6] = ["cuda", "CU", "hip", "HIP_", "__", "half"];
    let way_out = match sdk {
        Sdk::Cuda => {
            "install the CUDA SDK with `kernel-lens doctor --install cuda`, or set KERNEL_LENS_CUDA_PATH"
        }
        Sdk::Hip => "install ROCm, or set ROCM_PATH",
    };
    let starts_with_any =
        |name: &str, starts: &[&str]| starts.iter().any(|it| name.starts_with(it));
    for message in messages {
        let is_the_sdks = message
            .missing_file()
            .is_some_and(|it| starts_with_any(it, &HEADERS))
            || message
                .unknown_name()
                .is_some_and(|it| starts_with_any(it.name, &NAMES));
        if is_the_sdks {
            message.is_explained = true;
            message.text += &format!(
                " (only the common part of the runtime's headers is built in; for all of it {way_out})"
            );
        }
    }
}

/// Replaces errors in the headers that clang itself brings in: then it does not know this SDK.
pub(in crate::build) fn explain_misfit(messages: &mut Vec<Message>, clang: &Path, sdk: &Path) {
    let is_in_front = |message: &&Message| {
        let file = message.location.as_ref().and_then(|at| at.file.as_deref());
        let is_a_tools =
            |file: &Path| file.starts_with(sdk) || file.to_string_lossy().contains("/__clang_cuda");
        message.included_at.is_none() && message.notes.is_empty() && file.is_some_and(is_a_tools)
    };
    if let Some(first) = messages.iter().find(|it| it.is_error()).filter(is_in_front) {
        let text = format!(
            "{} does not fit the CUDA SDK in {} ({}); use a newer clang, or `compiler=nvcc`",
            clang.display(),
            sdk.display(),
            first.text
        );
        *messages = vec![Message::new(Severity::Error, Code::Toolchain, text)];
    }
}

/// A clang from conda has a system root of its own, with no C++ library in it.
fn host_library() -> Vec<OsString> {
    let has_library = Path::new("/usr/include/c++").is_dir();
    arguments(
        ["--sysroot=/", "--gcc-toolchain=/usr"]
            .iter()
            .filter(|_| has_library),
    )
}

fn write<'a>(
    run: &Run,
    files: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Result<PathBuf, RunError> {
    for (name, text) in files {
        run.write(&format!("include/{name}"), text)?;
    }
    Ok(run.folder().join("include"))
}
