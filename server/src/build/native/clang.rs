//! Clang's own arguments.

use std::ffi::OsString;

use super::compiler::NativeCompiler;
use crate::build::clang::arguments;
use crate::source::real_path;
use crate::toolchain::cross::{COMPILES_FOR_LINUX, has_c_library_for};

/// These turn LLVM's partial unrolling off. Loops with few trips still unroll fully, so that the
/// same loops are the innermost as in the real build.
pub(super) const NO_PARTIAL_UNROLLING: [&str; 2] =
    ["-unroll-runtime=false", "-unroll-allow-partial=false"];

pub(super) fn reporting(is_scalar: bool) -> Vec<&'static str> {
    let mut words = vec![
        "-gline-tables-only",
        // It adds discriminators, which tell how often a loop's body was copied.
        "-fdebug-info-for-profiling",
        "-fdebug-compilation-dir=.",
        "-fno-verbose-asm",
        // Inline assembly then comes out as it is written.
        "-fno-integrated-as",
        "-fno-crash-diagnostics",
        "-fno-caret-diagnostics",
        "-Rpass=loop-vectorize|loop-unroll",
        "-Rpass-missed=loop-vectorize",
        "-Rpass-analysis=loop-vectorize",
    ];
    if is_scalar {
        words.extend(["-fno-vectorize", "-fno-slp-vectorize"]);
        words.extend(NO_PARTIAL_UNROLLING.iter().flat_map(|it| ["-mllvm", it]));
    }
    words
}

pub(super) fn target_arguments(compiler: &NativeCompiler) -> Vec<OsString> {
    let target = format!("--target={}-linux-gnu", compiler.architecture());
    let real = real_path(&compiler.path);
    let is_from_conda = (real.ancestors().nth(2)).is_some_and(|it| it.join("conda-meta").is_dir());
    let mut words = match COMPILES_FOR_LINUX {
        // It would use conda's own system headers, which lack those of C++.
        true if is_from_conda => {
            arguments(["--no-default-config", "--gcc-toolchain=/usr", &target])
        }
        _ if compiler.compiles_for_this_machine() => Vec::new(),
        true => arguments([target]),
        false => arguments([
            "-arch",
            compiler.architecture().replace("aarch", "arm").as_str(),
        ]),
    };
    // This machine's C library would give wrong types. Clang has `stdint.h` and the intrinsics.
    if !compiler.compiles_for_this_machine() && !has_c_library_for(compiler.architecture()) {
        words.push("-nostdlibinc".into());
    }
    words
}
