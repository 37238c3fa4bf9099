//! OpenCL and HIP for AMD's GPUs, through clang and the ROCm device libraries.

mod assembly;
mod liveness;
mod metadata;
mod remarks;
#[cfg(test)]
pub(super) mod tests;

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub(super) use metadata::Metadata;

use self::assembly::Assembly;
use self::metadata::KernelMetadata;
use super::clang::{self, Clang, Compilation, Locator, arguments, ir, runtime};
use crate::build::backend::Backend;
use crate::build::backend::Build;
use crate::build::message::Message;
use crate::build::program::Program;
use crate::build::refusal::explain_refusal;
use crate::config::Tools;
use crate::gpu::amd;
use crate::gpu::{CompiledKernel, Details, Doubt, Wanted, demangle};
use crate::project::Language;
use crate::source::{Code, Severity};
use crate::toolchain::{Missing, Run, RunError, Tool, find};

pub(super) struct Amdgcn {
    target: String,
    clang: PathBuf,
    /// Without them the program still compiles, which gives its errors and its kernels' names.
    libraries: Result<PathBuf, Missing>,
    /// For HIP: the installation that the libraries belong to, if it has the runtime's headers.
    rocm: Option<PathBuf>,
}

impl Amdgcn {
    pub fn new(target: &str, language: Language, tools: &Tools) -> Result<Amdgcn, Missing> {
        let libraries = find(Tool::DeviceLibs, tools).and_then(|folder| for_target(folder, target));
        let mut roots = libraries.iter().flat_map(|folder| folder.ancestors());
        let has_headers = |root: &&Path| {
            language == Language::Hip && root.join("include/hip/hip_runtime.h").is_file()
        };
        Ok(Amdgcn {
            target: target.to_owned(),
            clang: find(Tool::Clang, tools)?,
            rocm: roots.find(has_headers).map(Path::to_owned),
            libraries,
        })
    }

    fn run_clang(
        &self,
        clang: &Clang,
        program: &Program,
        extra: &[&str],
    ) -> Result<Compilation, RunError> {
        let code = [self.code_arguments(program, clang.run)?, arguments(extra)].concat();
        let libraries = match &self.libraries {
            Ok(folder) => clang::joined("--rocm-device-lib-path=", folder),
            Err(_) => "-nogpulib".into(),
        };
        let whole = [code.clone(), vec![libraries]].concat();
        match fixed_work_group_size(program) {
            None => clang.compile(&whole),
            Some(size) => {
                let edit = |module: &str| ir::with_amd_work_group_size(module, size);
                clang.compile_editing(&whole, edit, &[code, arguments(["-nogpulib"])].concat())
            }
        }
    }

    fn code_arguments(&self, program: &Program, run: &Run) -> Result<Vec<OsString>, RunError> {
        let version = if self.target.contains("generic") {
            6
        } else {
            5
        };
        let mut words = arguments([format!("-mcode-object-version={version}")]);
        // As AMD's runtime does. Otherwise every function counts as called from outside.
        words.extend(arguments(["-mllvm", "-amdgpu-internalize-symbols"]));
        let has_both_sizes = amd::generation(amd::processor(&self.target)) >= Some(10);
        let asks_for_64 = program.settings().wave_size == Some(64)
            || program
                .settings()
                .flags
                .iter()
                .any(|flag| flag == "-mwavefrontsize64");
        words.extend((has_both_sizes && asks_for_64).then(|| "-mwavefrontsize64".into()));
        if program.recipe.language == Language::OpenCl {
            words.extend(arguments([
                "--target=amdgcn-amd-amdhsa",
                &format!("-mcpu={}", self.target),
            ]));
            return Ok(words);
        }
        let wave_size = if has_both_sizes && !asks_for_64 {
            32
        } else {
            64
        };
        words.extend(arguments([
            "--cuda-device-only",
            &format!("--offload-arch={}", self.target),
            // Headers before ROCm 7 need this, and newer versions of clang no longer define it.
            &format!("-D__AMDGCN_WAVEFRONT_SIZE={wave_size}"),
        ]));
        let size = program.settings().work_group_size;
        words.extend(size.map(|size| format!("--gpu-max-threads-per-block={size}").into()));
        words.extend(match &self.rocm {
            Some(root) => runtime::hip_sdk(root),
            None => runtime::stand_ins(run)?,
        });
        Ok(words)
    }

    /// Adds what the assembly text and the log tell to the build. `None` without metadata.
    fn read(
        &self,
        text: &str,
        log: &str,
        locator: &Locator,
        fixed: bool,
        build: &mut Build,
    ) -> Option<()> {
        let described = Metadata::from_assembly(text)?.kernels;
        build.compiler = assembly::compiler(text).unwrap_or_else(|| "clang".into());
        let locator = locator.for_compiler(&build.compiler);
        let names: HashSet<&str> = described.iter().map(|kernel| &*kernel.name).collect();
        let code = assembly::parse(text, &names, &locator);
        let kernels = described
            .iter()
            .map(|kernel| self.kernel(kernel, &code, fixed));
        build.kernels = Some(kernels.collect());
        build.listings = (code.functions.into_iter())
            .map(|(symbol, function)| (symbol, function.listing))
            .collect();
        build.spilling_loops = remarks::spilling_loops(log, &locator);
        Some(())
    }

    /// The metadata shows `extern __shared__` only for kernels that take hidden arguments, and
    /// the code shows it not at all. So this takes a further compile, to IR.
    fn find_dynamic_lds(
        &self,
        clang: &Clang,
        program: &Program,
        build: &mut Build,
    ) -> Result<(), RunError> {
        let kernels = build.kernels.as_deref_mut().unwrap_or_default();
        if kernels.iter().all(|kernel| kernel.dynamic_lds) {
            return Ok(());
        }
        let module = self
            .run_clang(clang, program, &["-w", "-emit-llvm"])?
            .output;
        let users = ir::users_of_dynamic_lds(&module.unwrap_or_default());
        for kernel in kernels {
            kernel.dynamic_lds |= users.contains(&kernel.symbol);
        }
        Ok(())
    }

    fn kernel(&self, metadata: &KernelMetadata, code: &Assembly, fixed: bool) -> CompiledKernel {
        let function = code.functions.get(&metadata.name);
        let occupancy = function.and_then(|function| function.occupancy);
        let mut kernel = metadata.kernel(&self.target, occupancy, fixed);
        kernel.location = function.and_then(|function| function.location.clone());
        kernel.resources.code_bytes = function.and_then(|function| function.code_bytes);
        let mut reach = code.calls.reach(&metadata.name);
        reach
            .undefined
            .retain(|name| !code.other_symbols.contains(name));
        // Some releases of the device libraries define it, and others leave it to the runtime.
        let is_printf = |name: &String| name.starts_with("__printf_") || name == "printf";
        let prints = reach.undefined.iter().chain(&reach.defined).any(is_printf);
        let unresolved: Vec<_> = reach
            .undefined
            .iter()
            .filter(|name| !is_printf(name))
            .collect();
        if self.libraries.is_err() {
            kernel.doubt(Doubt::NoDeviceLibraries);
        } else if metadata.dynamic_stack && !unresolved.is_empty() {
            // Without a dynamic stack the symbols are variables, which cost nothing.
            let names = unresolved.into_iter().map(|symbol| demangle(symbol));
            kernel.doubt(Doubt::Unresolved(names.collect()));
        } else if prints {
            kernel.doubt(Doubt::Printf);
        } else if metadata.dynamic_stack && reach.recursive.is_none() {
            kernel.doubt(Doubt::IndirectCall);
        }
        if let Some(symbol) = &reach.recursive {
            kernel.doubt(Doubt::Recursion(demangle(symbol)));
        }
        kernel.callees = reach.defined;
        kernel
    }
}

impl Backend for Amdgcn {
    fn tools(&self) -> Vec<&Path> {
        let optional = self.libraries.iter().chain(&self.rocm);
        optional.chain([&self.clang]).map(|path| &**path).collect()
    }

    fn compile(&self, program: &Program, run: &mut Run) -> Result<Build, RunError> {
        let clang = Clang::new(&self.clang, program, run)?;
        let extra = ["-gline-tables-only", "-Rpass-missed=regalloc"];
        let compilation = self.run_clang(&clang, program, &extra)?;
        let mut build = clang.build(&compilation);
        if program.recipe.language == Language::Hip && self.rocm.is_none() {
            runtime::explain(
                &mut build.messages,
                "for all of it install ROCm, and name its libraries in KERNEL_LENS_DEVICE_LIBS",
            );
        }
        if !explain_refusal(&mut build.messages, &self.clang, &self.target)
            && let Err(missing) = &self.libraries
        {
            let message = Message {
                remedy: missing.remedy(),
                ..Message::new(Severity::Error, Code::Toolchain, &missing.reason)
            };
            build.messages.push(message);
        }
        let Some(text) = &compilation.output else {
            return Ok(build);
        };
        let fixed = fixed_work_group_size(program).is_some();
        (self.read(text, &compilation.log, &clang.locator, fixed, &mut build))
            .ok_or_else(|| clang::unusable(&self.clang, &compilation.log))?;
        if may_have_dynamic_lds(program) {
            self.find_dynamic_lds(&clang, program, &mut build)?;
        }
        Ok(build)
    }

    fn can_inspect(&self) -> bool {
        self.libraries.is_ok()
    }

    fn inspect(
        &self,
        program: &Program,
        wanted: Wanted,
        run: &mut Run,
    ) -> Result<Details, RunError> {
        let clang = Clang::new(&self.clang, program, run)?;
        let mut details = Details::default();
        if wanted.private_variables {
            let extra = ["-w", "-g", "-Rpass-analysis=stack-frame-layout"];
            let log = self.run_clang(&clang, program, &extra)?.log;
            details.private_variables = remarks::private_variables(&log, &clang.locator);
        }
        let extra = [
            "-w",
            "-gline-tables-only",
            "-mllvm",
            "-stop-after=machine-scheduler",
        ];
        if wanted.live_vgprs
            && let Some(module) = self.run_clang(&clang, program, &extra)?.output
        {
            let producer = module.split("producer: \"").nth(1).unwrap_or_default();
            let locator = clang.locator.for_compiler(&clang::version(producer));
            details.live_vgprs = liveness::live_vgprs(&module, &locator);
        }
        Ok(details)
    }
}

/// The size that the settings give to OpenCL kernels which ask for none.
fn fixed_work_group_size(program: &Program) -> Option<u32> {
    (program.settings().work_group_size).filter(|_| program.recipe.language == Language::OpenCl)
}

fn may_have_dynamic_lds(program: &Program) -> bool {
    let declares = |text: &str| {
        let is_extern_shared =
            |statement: &str| statement.contains("__shared__") && statement.contains("extern");
        text.contains("HIP_DYNAMIC_SHARED") || text.split([';', '{']).any(is_extern_shared)
    };
    program.recipe.language == Language::Hip && program.texts().any(|text| declares(text))
}

/// Each release of the libraries covers only the GPUs of its day.
fn for_target(folder: PathBuf, target: &str) -> Result<PathBuf, Missing> {
    let processor = amd::processor(target);
    let file = format!(
        "oclc_isa_version_{}.bc",
        processor.trim_start_matches("gfx")
    );
    if folder.join(file).is_file() {
        return Ok(folder);
    }
    let reason = format!(
        "the ROCm device libraries in {} do not cover {processor}; get newer ones with \
         `kernel-lens doctor --install`, or name them in KERNEL_LENS_DEVICE_LIBS",
        folder.display()
    );
    Err(Missing {
        reason,
        is_installable: true,
        wrong_setting: None,
    })
}
