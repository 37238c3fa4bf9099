//! OpenCL as AMD's runtime builds it. One step compiles the source and links the device libraries,
//! and a second optimises again and makes the code. One step alone gives other registers.

use std::ffi::OsString;
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::trimming::{Installed, LARGE, Libraries};
use crate::build::clang::{self, Clang, Compilation, arguments, ir};
use crate::build::program::Program;
use crate::config::Settings;
use crate::gpu::amd;
use crate::toolchain::RunError;

/// The extensions that the runtime reports for every GPU, and those for GPUs with images.
const EXTENSIONS: &str = "cl_khr_fp64 cl_khr_fp16 cl_khr_global_int32_base_atomics \
    cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics \
    cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics cl_khr_int64_extended_atomics \
    cl_khr_byte_addressable_store cl_khr_subgroups cl_amd_media_ops cl_amd_media_ops2";
const IMAGE_EXTENSIONS: &str = "cl_khr_3d_image_writes cl_khr_depth_images";
/// The first step leaves its bitcode in this file.
const MODULE: &str = "optimised.bc";

/// The runtime's macros and extensions, and the options of its first step.
pub(super) fn source_arguments(target: &str, settings: &Settings) -> Vec<OsString> {
    let version = if settings.opencl_c() == "3.0" {
        300
    } else {
        200
    };
    let mut words = arguments([format!("-D__OPENCL_VERSION__={version}")]);
    let mut extensions = Vec::from_iter(EXTENSIONS.split(' '));
    if amd::has_images(amd::processor(target)) {
        words.push("-D__IMAGE_SUPPORT__=1".into());
        extensions.extend(IMAGE_EXTENSIONS.split(' '));
    }
    let extensions = format!("-cl-ext=+{}", extensions.join(",+"));
    words.extend(arguments([
        "-Xclang",
        &extensions,
        "-mllvm",
        "-amdgpu-prelink",
    ]));
    words
}

/// `code` has the options of both steps. Without `libraries` the figures are false.
pub(super) fn compile(
    clang: &Clang,
    program: &Program,
    source: Vec<OsString>,
    code: &[OsString],
    libraries: Option<Installed>,
) -> Result<Compilation, RunError> {
    let settings = program.settings();
    let first_step = [
        code,
        &source,
        &arguments(["-emit-llvm", "-c", "-o", MODULE]),
    ]
    .concat();
    let second_step = [code, &arguments(["-mllvm", "-amdgpu-internalize-symbols"])].concat();
    let has_generic_pointers = !settings.opencl_c().starts_with("1.");
    if !has_generic_pointers && settings.work_group_size.is_none() {
        let linking_last = arguments(["-Xclang", "-mlink-builtin-bitcode-postopt"]);
        let steps = [[first_step, linking_last], [second_step, linking(None)]];
        return compile_directly(clang, program, steps.map(|it| it.concat()), libraries);
    }
    // Nothing checks this trimming afterwards, so it keeps to OpenCL's own library.
    let files = libraries.map(|it| it.read(1)).unwrap_or_default();
    let edit = |module: &str| {
        let module = with_library_names(
            module,
            files
                .first()
                .filter(|_| has_generic_pointers)
                .map(Vec::as_slice),
        );
        match settings.work_group_size {
            Some(size) => ir::with_amd_work_group_size(&module, size),
            None => module,
        }
    };
    let front = [code, &source, &linking(None)].concat();
    let first = clang.compile_editing(&front, edit, &[first_step, linking(None)].concat())?;
    // Clang cannot link IR after optimising it. Linking at the start of the next step is the same.
    let module = clang.run.folder().join(MODULE);
    let trimmed =
        libraries.and_then(|it| Libraries::new(it, &files).for_module(&module, clang.run));
    let libraries = linking(trimmed.as_deref().or(libraries.map(|it| it.folder)));
    clang.go_on(first, MODULE, &[second_step, libraries].concat())
}

fn linking(libraries: Option<&Path>) -> Vec<OsString> {
    match libraries {
        Some(folder) => vec![clang::joined("--rocm-device-lib-path=", folder)],
        None => arguments(["-nogpulib"]),
    }
}

/// While clang loads for the first step, its libraries are trimmed and the second step is started.
/// Unless those have all that the program needs, or the source has an error, the first step runs
/// again with the whole ones.
fn compile_directly(
    clang: &Clang,
    program: &Program,
    [first_options, second_options]: [Vec<OsString>; 2],
    libraries: Option<Installed>,
) -> Result<Compilation, RunError> {
    let first_step = |folder| clang.compile(&[&first_options[..], &linking(folder)].concat());
    let whole = libraries.map(|it| it.folder);
    let stand_in = libraries.and_then(|it| it.stand_in(clang.run));
    std::thread::scope(|scope| {
        let running = scope.spawn(|| first_step(stand_in.as_deref().or(whole)));
        let files = libraries.map(|it| it.read(LARGE.len())).unwrap_or_default();
        let trimmed = (libraries.map(|it| Libraries::new(it, &files)))
            .filter(|it| it.for_source(program, clang.run).is_some());
        let second_step = clang.stand_by(&second_options);
        let holds = |first: &Compilation, trimmed: &Libraries| match first.output {
            Some(_) => trimmed.was_enough(&clang.run.folder().join(MODULE)),
            None => (clang::messages(&first.log, &clang.locator).iter())
                .any(|it| it.is_error() && it.location.is_some()),
        };
        let first = running.join().unwrap_or_else(|panic| resume_unwind(panic));
        let first = match (first, &trimmed) {
            (first @ Err(RunError::Cancelled | RunError::Limit(_)), _) | (first, None) => first?,
            (Ok(first), Some(trimmed)) if holds(&first, trimmed) => first,
            _ => {
                let path = program.recipe.path.display();
                tracing::debug!("the trimmed libraries did not do for {path}");
                first_step(whole)?
            }
        };
        clang.go_on_with(first, MODULE, second_step?)
    })
}

/// From release 22 on, clang leaves the generic address space out of a function's symbol, where
/// older libraries have it: it asks for `_Z5fractfPf`, and they define `_Z5fractfPU3AS0f`.
fn with_library_names(module: &str, library: Option<&[u8]>) -> String {
    static SYMBOL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"@(_Z[0-9]+[a-z0-9_]+\w*P\w+)\(").expect("the pattern is valid")
    });
    let Some(library) = library else {
        return module.to_owned();
    };
    let defines = |symbol: &str| memchr::memmem::find(library, symbol.as_bytes()).is_some();
    let declared = module.lines().filter(|line| line.starts_with("declare "));
    let renamed: Vec<(&str, String)> = (declared.filter_map(|line| SYMBOL.captures(line)))
        .map(|found| found.extract::<1>().1[0])
        .map(|asked| {
            (
                asked,
                asked.replace('P', "PU3AS0").replace("U3AS0U3AS", "U3AS"),
            )
        })
        .filter(|(asked, older)| !defines(asked) && defines(older))
        .collect();
    let rename = |found: &Captures| match renamed.iter().find(|(asked, _)| *asked == &found[1]) {
        Some((_, older)) => format!("@{older}("),
        None => found[0].to_owned(),
    };
    SYMBOL.replace_all(module, rename).into_owned()
}
