//! Which tools compile a program for an AMD GPU, and their options.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::kernels::{self, Origin};
use super::trimming::{Installed, isa_library};
use super::{comgr, liveness, opencl, remarks};
use crate::build::backend::{Backend, Build};
use crate::build::clang::{self, Clang, Compilation, arguments, ir, runtime};
use crate::build::message::Message;
use crate::build::program::Program;
use crate::config::Compiler;
use crate::gpu::{Details, GroupSize, MOST_WORK_ITEMS, Wanted, amd};
use crate::project::{Language, Recipe};
use crate::source::{Code, Severity};
use crate::toolchain::{Missing, Rocm, Run, RunError, Tool, find, installed_toolchain};

/// An OpenCL kernel that states no size is compiled for work-groups of up to this many work-items.
pub(in crate::build) const OPENCL_WORK_ITEMS: u32 = 256;

pub(in crate::build) struct Amdgcn {
    target: String,
    /// It is clang, or the file of comgr.
    compiler: PathBuf,
    libraries: Libraries,
    /// For HIP, the installation whose headers are used. Without one, our own stand in.
    rocm: Option<PathBuf>,
}

enum Libraries {
    Folder(PathBuf),
    InsideComgr,
    /// The program still compiles, which gives its errors and its kernels' names.
    Missing(Missing),
}

impl Amdgcn {
    pub fn new(target: &str, recipe: &Recipe) -> Result<Amdgcn, Missing> {
        let (settings, tools) = (&recipe.settings, &recipe.settings.tools);
        let target = target.to_owned();
        let wants_comgr = match settings.compiler_family() {
            Some(family) => family == Compiler::Comgr,
            // Naming a clang, or a flag that only its driver knows, chooses it.
            None => {
                tools.clang.chosen().is_none()
                    && !settings.flags.iter().any(|flag| flag.starts_with("--rocm"))
            }
        };
        if recipe.language == Language::OpenCl && wants_comgr {
            match find(Tool::Comgr, tools) {
                Ok(compiler) => {
                    return Ok(Amdgcn {
                        target,
                        compiler,
                        libraries: Libraries::InsideComgr,
                        rocm: None,
                    });
                }
                Err(missing) if settings.compiler.is_some() || tools.comgr.chosen().is_some() => {
                    return Err(missing);
                }
                Err(_) => {}
            }
        }
        let (mut compiler, mut libraries) =
            (find(Tool::Clang, tools), find(Tool::DeviceLibs, tools));
        let rocm = (recipe.language == Language::Hip)
            .then(|| Rocm::find(libraries.as_deref().ok()))
            .flatten();
        if let Some(Rocm {
            clang: Some(clang),
            device_libraries: Some(folder),
            ..
        }) = &rocm
            && tools
                .clang
                .chosen()
                .or(tools.device_libs.chosen())
                .is_none()
        {
            (compiler, libraries) = (Ok(clang.clone()), Ok(folder.clone()));
        }
        Ok(Amdgcn {
            compiler: compiler?,
            libraries: match libraries.and_then(|folder| for_target(folder, &target)) {
                Ok(folder) => Libraries::Folder(folder),
                Err(missing) => Libraries::Missing(missing),
            },
            rocm: rocm.map(|rocm| rocm.root),
            target,
        })
    }

    fn library_folder(&self) -> Option<&Path> {
        match &self.libraries {
            Libraries::Folder(folder) => Some(folder),
            _ => None,
        }
    }

    /// `extra` goes to every step.
    fn run(
        &self,
        clang: &Clang,
        program: &Program,
        extra: &[&str],
    ) -> Result<Compilation, RunError> {
        let settings = program.settings();
        let version = if self.target.contains("generic") {
            6
        } else {
            5
        };
        let mut code = arguments([format!("-mcode-object-version={version}")]);
        let has_both_sizes = amd::generation(amd::processor(&self.target)) >= Some(10);
        let asks_for_64 = settings.wave_size == Some(64)
            || settings
                .flags
                .iter()
                .any(|flag| flag == "-mwavefrontsize64");
        code.extend((has_both_sizes && asks_for_64).then(|| "-mwavefrontsize64".into()));
        code.extend(arguments(extra));
        if program.recipe.language == Language::Hip {
            let wave_size = if has_both_sizes && !asks_for_64 {
                32
            } else {
                64
            };
            return clang.compile(&[code, self.hip_arguments(wave_size, clang.run)?].concat());
        }
        let source = opencl::source_arguments(&self.target, settings);
        if let Libraries::InsideComgr = self.libraries {
            return comgr::compile(clang, &self.target, settings, &source, &code);
        }
        code.extend(arguments([
            "--target=amdgcn-amd-amdhsa",
            &format!("-mcpu={}", self.target),
        ]));
        let target = &self.target;
        let libraries = self
            .library_folder()
            .map(|folder| Installed { folder, target });
        opencl::compile(clang, program, source, &code, libraries)
    }

    fn hip_arguments(&self, wave_size: u32, run: &Run) -> Result<Vec<OsString>, RunError> {
        let mut words = arguments([
            "--cuda-device-only",
            &format!("--offload-arch={}", self.target),
            // Headers before ROCm 7 need this, and newer versions of clang no longer define it.
            &format!("-D__AMDGCN_WAVEFRONT_SIZE={wave_size}"),
            // Otherwise every function counts as called from outside.
            "-mllvm",
            "-amdgpu-internalize-symbols",
        ]);
        words.push(match self.library_folder() {
            Some(folder) => clang::joined("--rocm-device-lib-path=", folder),
            None => "-nogpulib".into(),
        });
        words.extend(match &self.rocm {
            Some(root) => runtime::hip_sdk(root),
            None => runtime::stand_ins(run)?,
        });
        Ok(words)
    }

    /// Only OpenCL has its register budget set by the settings. In HIP that takes `__launch_bounds__`.
    fn default_size(&self, program: &Program) -> GroupSize {
        match (
            program.recipe.language,
            &self.libraries,
            program.settings().work_group_size,
        ) {
            (Language::Hip, ..) => GroupSize::AtMost(MOST_WORK_ITEMS),
            (_, Libraries::InsideComgr, _) | (.., None) => GroupSize::AtMost(OPENCL_WORK_ITEMS),
            (.., Some(size)) => GroupSize::Required(size),
        }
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
        let module = self.run(clang, program, &["-w", "-emit-llvm"])?.output;
        let users = ir::users_of_dynamic_lds(&module.unwrap_or_default());
        for kernel in kernels {
            kernel.dynamic_lds |= users.contains(&kernel.symbol);
        }
        Ok(())
    }
}

impl Backend for Amdgcn {
    fn tools(&self) -> Vec<&Path> {
        let optional = self
            .library_folder()
            .into_iter()
            .chain(self.rocm.as_deref());
        optional.chain([&*self.compiler]).collect()
    }

    fn compile(&self, program: &Program, run: &mut Run) -> Result<Build, RunError> {
        let (program, unused) = &without_other_flags(program);
        let clang = Clang::new(&self.compiler, program, run)?;
        let compilation = self.run(
            &clang,
            program,
            &["-gline-tables-only", "-Rpass-missed=regalloc"],
        )?;
        let mut build = Build {
            messages: clang.messages(&compilation, &self.target),
            ..Build::default()
        };
        if program.recipe.language == Language::Hip && self.rocm.is_none() {
            runtime::explain(&mut build.messages, runtime::Sdk::Hip);
        }
        let is_told = build.messages.iter().any(|it| it.code == Code::Toolchain);
        if let (Libraries::Missing(missing), false) = (&self.libraries, is_told) {
            build.messages.push(Message {
                remedy: missing.remedy(),
                ..Message::new(Severity::Error, Code::Toolchain, &missing.reason)
            });
        }
        let Some(text) = &compilation.output else {
            return Ok(build);
        };
        let origin = Origin {
            target: &self.target,
            has_libraries: !matches!(self.libraries, Libraries::Missing(_)),
            default_size: self.default_size(program),
        };
        kernels::add(text, &compilation.log, &origin, &clang.locator, &mut build)
            .ok_or_else(|| clang::unusable(&self.compiler, &compilation.log))?;
        if let Libraries::InsideComgr = self.libraries {
            build.compiler = format!("comgr, {}", build.compiler);
        }
        build
            .messages
            .extend(Message::of_unused_flags(unused, &build.compiler));
        if may_have_dynamic_lds(program) {
            self.find_dynamic_lds(&clang, program, &mut build)?;
        }
        Ok(build)
    }

    fn can_inspect(&self) -> bool {
        !matches!(self.libraries, Libraries::Missing(_))
    }

    fn inspect(
        &self,
        program: &Program,
        wanted: Wanted,
        run: &mut Run,
    ) -> Result<Details, RunError> {
        let (program, _) = &without_other_flags(program);
        let clang = Clang::new(&self.compiler, program, run)?;
        let mut details = Details::default();
        if wanted.private_variables {
            let log = self
                .run(
                    &clang,
                    program,
                    &["-w", "-g", "-Rpass-analysis=stack-frame-layout"],
                )?
                .log;
            details.private_variables = remarks::private_variables(&log, &clang.locator);
        }
        let extra = [
            "-w",
            "-gline-tables-only",
            "-mllvm",
            "-stop-after=machine-scheduler",
        ];
        if wanted.live_vgprs
            && let Some(module) = self.run(&clang, program, &extra)?.output
        {
            let producer = module.split("producer: \"").nth(1).unwrap_or_default();
            let locator = clang.locator.for_compiler(&clang::version(producer));
            details.live_vgprs = liveness::live_vgprs(&module, &locator);
        }
        Ok(details)
    }
}

/// Also gives the flags that were taken out: those of NVIDIA's OpenCL, and relocatable code, which
/// would leave making the code to a linker.
fn without_other_flags(program: &Program) -> (Program, Vec<String>) {
    let mut program = program.clone();
    let flags = &mut Arc::make_mut(&mut program.recipe.settings).flags;
    let unused = flags
        .extract_if(.., |flag| {
            flag.starts_with("-cl-nv-") || flag == "-fgpu-rdc"
        })
        .collect();
    (program, unused)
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
    if folder.join(isa_library(target)).is_file() {
        return Ok(folder);
    }
    let is_installable = installed_toolchain().is_none_or(|ours| !folder.starts_with(ours));
    let source = if is_installable {
        "with `kernel-lens doctor --install`"
    } else {
        "with a newer ROCm"
    };
    let reason = format!(
        "the ROCm device libraries in {} do not cover {processor}; get newer ones {source}, or \
         name them in KERNEL_LENS_DEVICE_LIBS",
        folder.display()
    );
    Err(Missing {
        reason,
        is_installable,
        wrong_setting: None,
    })
}
