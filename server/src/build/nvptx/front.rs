//! Source to PTX.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::build::backend::Build;
use crate::build::clang::{self, Clang, Compilation, Locator, arguments, ir, runtime};
use crate::build::program::Program;
use crate::build::refusal::explain_refusal;
use crate::config::Tools;
use crate::gpu::nvidia;
use crate::project::Language;
use crate::toolchain::{Missing, Run, RunError, Tool, find};

/// Modes of AMD's GPUs, which a project with both vendors has in its flags.
const AMD_FLAGS: &[&str] = &[
    "wavefrontsize",
    "cumode",
    "xnack",
    "sram",
    "tgsplit",
    "amdgpu",
    "unsafe-fp-atomics",
    "code-object",
];

pub(super) enum Front {
    OpenCl {
        clang: PathBuf,
        libclc: PathBuf,
    },
    Cuda {
        clang: PathBuf,
        sdk: Option<PathBuf>,
        libdevice: Option<PathBuf>,
    },
}

/// PTX, and what is known of its source.
#[derive(Default)]
pub(super) struct Ptx {
    pub text: String,
    /// `None` where the PTX is the source.
    pub locator: Option<Locator>,
    /// By symbol.
    pub required_sizes: HashMap<String, u32>,
}

impl Ptx {
    pub fn of_source(text: &str) -> Ptx {
        Ptx {
            text: text.to_owned(),
            ..Ptx::default()
        }
    }
}

impl Front {
    /// `None` for PTX.
    pub fn new(language: Language, tools: &Tools, ptxas: &Path) -> Result<Option<Front>, Missing> {
        Ok(Some(match language {
            Language::Ptx | Language::Assembly | Language::Other => return Ok(None),
            Language::OpenCl => Front::OpenCl {
                clang: find(Tool::Clang, tools)?,
                libclc: find(Tool::Libclc, tools)?,
            },
            Language::Cuda | Language::Hip => {
                let sdk = match find(Tool::CudaSdk, tools) {
                    Err(missing) if tools.cuda_path.chosen().is_some() => return Err(missing),
                    found => found.ok(),
                };
                let roots = sdk.as_deref().into_iter().chain(ptxas.ancestors().nth(2));
                let mut files = roots.map(|root| root.join("nvvm/libdevice/libdevice.10.bc"));
                Front::Cuda {
                    clang: find(Tool::Clang, tools)?,
                    libdevice: files.find(|file| file.is_file()),
                    sdk,
                }
            }
        }))
    }

    pub fn tools(&self) -> Vec<&PathBuf> {
        match self {
            Front::OpenCl { clang, libclc } => vec![clang, libclc],
            Front::Cuda {
                clang,
                sdk,
                libdevice,
            } => sdk.iter().chain(libdevice).chain([clang]).collect(),
        }
    }

    /// A build with clang's messages and no kernels yet, and the PTX unless there was an error.
    pub fn translate(
        &self,
        program: &Program,
        target: &str,
        run: &Run,
    ) -> Result<(Build, Option<Ptx>), RunError> {
        let mut ptx = Ptx::default();
        let (Front::OpenCl { clang: path, .. } | Front::Cuda { clang: path, .. }) = self;
        let clang = Clang::new(path, &without_amd_flags(program), run)?;
        let compilation = self.compile(&clang, target, &mut ptx.required_sizes)?;
        let mut build = clang.build(&compilation);
        if let Front::Cuda { sdk: None, .. } = self {
            runtime::explain(
                &mut build.messages,
                "for all of it install the CUDA SDK, or set KERNEL_LENS_CUDA_PATH",
            );
        }
        explain_refusal(&mut build.messages, path, target);
        let Some(text) = compilation.output else {
            return Ok((build, None));
        };
        // PTX does not name the compiler that wrote it.
        let version = run.output(path, &arguments(["--version"]))?.stdout;
        let version = String::from_utf8_lossy(&version);
        build.compiler = clang::version(version.lines().next().unwrap_or("clang")) + ", ";
        (ptx.text, ptx.locator) = (text, Some(clang.locator.for_compiler(&build.compiler)));
        Ok((build, Some(ptx)))
    }

    fn compile(
        &self,
        clang: &Clang,
        target: &str,
        required_sizes: &mut HashMap<String, u32>,
    ) -> Result<Compilation, RunError> {
        // A whole line table would mark the module for debugging, and ptxas would not optimise it.
        let mut words = arguments(["-gline-directives-only", "-fno-dwarf-directory-asm"]);
        let version = format!("+ptx{}", nvidia::ptx_version(target));
        words.extend(arguments([
            "-Xclang",
            "-target-feature",
            "-Xclang",
            &version,
        ]));
        match self {
            Front::OpenCl { libclc, .. } => {
                words.extend(arguments([
                    "--target=nvptx64-unknown-nvidiacl",
                    &format!("-march={target}"),
                ]));
                let front = [
                    words.clone(),
                    link(libclc),
                    arguments(["-Wno-linker-warnings"]),
                ];
                let edit = |module: &str| {
                    *required_sizes = ir::required_sizes(module);
                    ir::with_bodies_inlined(module)
                };
                clang.compile_editing(&front.concat(), edit, &words)
            }
            Front::Cuda { sdk, libdevice, .. } => {
                words.extend(arguments(["--cuda-device-only", "-nocudalib"]));
                words.push(format!("--cuda-gpu-arch={target}").into());
                words.extend(libdevice.as_deref().into_iter().flat_map(link));
                words.extend(match sdk {
                    Some(root) => runtime::cuda_sdk(root, clang.run)?,
                    None => runtime::stand_ins(clang.run)?,
                });
                clang.compile(&words)
            }
        }
    }
}

fn without_amd_flags(program: &Program) -> Program {
    let is_amds =
        |flag: &String| flag.starts_with("-m") && AMD_FLAGS.iter().any(|word| flag.contains(word));
    let mut program = program.clone();
    Arc::make_mut(&mut program.recipe.settings)
        .flags
        .retain(|flag| !is_amds(flag));
    program
}

fn link(library: &Path) -> Vec<OsString> {
    let mut words = arguments(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]);
    words.push(library.into());
    words
}
