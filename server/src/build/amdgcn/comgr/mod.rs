//! OpenCL through AMD's own compiler library, which its runtime uses. It runs in a child process.

mod library;

use std::ffi::OsString;

use self::library::Task;
use crate::build::clang::{Clang, Compilation, arguments};
use crate::config::Settings;
use crate::gpu::amd;
use crate::toolchain::{self, RunError, Tool};

/// The hidden command of this binary that calls `answer`.
pub(crate) const CHILD_COMMAND: &str = "comgr";

/// `clang` has the library's path for its own. `source` has the options of the first step only.
pub(super) fn compile(
    clang: &Clang,
    target: &str,
    settings: &Settings,
    source: &[OsString],
    code: &[OsString],
) -> Result<Compilation, RunError> {
    let texts = |words: Vec<OsString>| {
        words
            .iter()
            .map(|word| word.to_string_lossy().into_owned())
            .collect()
    };
    let internalize = arguments(["-mllvm", "-amdgpu-internalize-symbols"]);
    let mut task = Task {
        library: clang.path.to_owned(),
        isa: format!("amdgcn-amd-amdhsa--{}", amd::with_processor_name(target)),
        opencl_version: settings.opencl_c().to_owned(),
        uses_own_header: true,
        source: clang.including_input(),
        source_options: texts(clang.source_options(&[code, source].concat())),
        code_options: texts(clang.code_options(&[code, &internalize].concat())),
    };
    let ask = |task: &Task| {
        let (output, log) =
            toolchain::ask_child(CHILD_COMMAND, "AMD's compiler library", task, clang.run)?;
        Ok(Compilation { output, log })
    };
    let compilation = ask(&task)?;
    if !compilation.log.contains("malformed or corrupted AST file") {
        return Ok(compilation);
    }
    // Some packages of comgr have a precompiled header that needs a file which they lack.
    let other = toolchain::find(Tool::Clang, &settings.tools).map_err(|missing| {
        RunError::Failed(format!(
            "this comgr lacks OpenCL's header, and would take clang's: {}",
            missing.reason
        ))
    })?;
    let resources = toolchain::answer(&other, "-print-resource-dir", clang.run)?;
    let header = format!("{}/include/opencl-c-base.h", resources.trim_end());
    let in_its_place = ["-Xclang", "-fdeclare-opencl-builtins", "-include", &header];
    task.source_options
        .splice(..0, in_its_place.map(String::from));
    task.uses_own_header = false;
    ask(&task)
}

/// Does the task in the working folder. It is the whole of the child process.
pub(crate) fn answer() -> std::io::Result<()> {
    toolchain::answer_parent(|task: Task| library::compile(&task))
}
