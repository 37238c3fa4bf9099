//! OpenCL as AMD's runtime builds it. One step compiles the source and links the device libraries,
//! and a second optimises again and makes the code. One step alone gives other registers.

use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::trimming::{Library, OPENCL_LIBRARY};
use crate::build::clang::{self, Clang, Compilation, arguments, ir};
use crate::build::program::Program;
use crate::config::Settings;
use crate::gpu::amd;
use crate::source::Disk;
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
    libraries: Option<&Path>,
) -> Result<Compilation, RunError> {
    let settings = program.settings();
    let bytes = libraries.and_then(|it| Disk::read_bytes(&it.join(OPENCL_LIBRARY)).ok());
    let library =
        (libraries.zip(bytes.as_deref())).and_then(|(folder, it)| Library::new(folder, it));
    let module = clang.run.folder().join(MODULE);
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
        let first = with_few_functions(clang, program, library, |trimmed| {
            clang.compile(
                &[
                    &first_step[..],
                    &linking(trimmed.or(libraries)),
                    &linking_last,
                ]
                .concat(),
            )
        })?;
        return clang.go_on(first, MODULE, &[second_step, linking(None)].concat());
    }
    let edit = |module: &str| {
        let module = with_library_names(module, bytes.as_deref().filter(|_| has_generic_pointers));
        match settings.work_group_size {
            Some(size) => ir::with_amd_work_group_size(&module, size),
            None => module,
        }
    };
    let front = [code, &source, &linking(None)].concat();
    let first = clang.compile_editing(&front, edit, &[first_step, linking(None)].concat())?;
    // Clang cannot link IR after optimising it. Linking at the start of the next step is the same.
    let trimmed = library.and_then(|library| library.for_module(&module, clang.run));
    let libraries = linking(trimmed.as_deref().or(libraries));
    clang.go_on(first, MODULE, &[second_step, libraries].concat())
}

fn linking(libraries: Option<&Path>) -> Vec<OsString> {
    match libraries {
        Some(folder) => vec![clang::joined("--rocm-device-lib-path=", folder)],
        None => arguments(["-nogpulib"]),
    }
}

/// Runs the first step with a folder of trimmed libraries. Unless that links all that the program
/// needs, or finds an error in its source, the step runs again with no such folder.
fn with_few_functions(
    clang: &Clang,
    program: &Program,
    library: Option<Library>,
    first_step: impl Fn(Option<&Path>) -> Result<Compilation, RunError>,
) -> Result<Compilation, RunError> {
    if let Some(library) = library
        && let Some(trimmed) = library.for_source(program, clang.run)
    {
        let holds = |first: &Compilation| match first.output {
            Some(_) => library.was_enough(&clang.run.folder().join(MODULE)),
            None => (clang::messages(&first.log, &clang.locator).iter())
                .any(|it| it.is_error() && it.location.is_some()),
        };
        match first_step(Some(&trimmed)) {
            Ok(first) if holds(&first) => return Ok(first),
            Err(error @ (RunError::Cancelled | RunError::Limit(_))) => return Err(error),
            _ => tracing::debug!(
                "the trimmed libraries did not do for {}",
                program.recipe.path.display()
            ),
        }
    }
    first_step(None)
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
