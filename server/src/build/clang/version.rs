//! Which clang a program is, and whether it can do the job.

use std::path::Path;

use crate::toolchain::{self, OLDEST_CLANG, Run, RunError};

/// `clang 22.1.0` from `AMD clang version 22.1.0 (…)`, with the vendor's name if there is one.
pub(in crate::build) fn version(ident: &str) -> String {
    let name = ident.split(" (").next().unwrap_or(ident);
    name.trim().replace(" version ", " ")
}

pub(in crate::build) fn version_of(clang: &Path, run: &Run) -> Result<String, RunError> {
    let answer = toolchain::answer(clang, "--version", run)?;
    Ok(version(answer.lines().next().unwrap_or("clang")))
}

/// Fails for a program whose own errors would only mislead. It is asked after a failed compile.
pub(super) fn check(clang: &Path, run: &Run) -> Result<(), RunError> {
    let answer = toolchain::answer(clang, "--version", run)?;
    let major =
        toolchain::version_in(&answer).and_then(|it| it.split('.').next()?.parse::<u32>().ok());
    let fault = match major.filter(|_| answer.contains("clang")) {
        None => "is not clang".to_owned(),
        Some(major) if major < OLDEST_CLANG => format!(
            "is clang {major}, and this file needs {OLDEST_CLANG} or later, which \
             `kernel-lens doctor --install` gets"
        ),
        Some(_) => return Ok(()),
    };
    Err(RunError::Unusable(
        clang.to_owned(),
        format!("{} {fault}", clang.display()),
    ))
}
