//! Clang's own arguments.

use std::ffi::OsString;

use super::compiler::NativeCompiler;
use crate::build::clang::arguments;
use crate::source::real_path;

/// These turn LLVM's partial unrolling off. Loops with few trips still unroll fully, so that the
/// same loops are the innermost as in the real build.
pub(super) const NO_PARTIAL_UNROLLING: [&str; 2] =
    ["-unroll-runtime=false", "-unroll-allow-partial=false"];

pub(super) fn reporting(is_scalar: bool) -> Vec<&'static str> {
    let mut words = vec![
        "-gline-tables-only",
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
    match cfg!(target_os = "linux") {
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
    }
}
