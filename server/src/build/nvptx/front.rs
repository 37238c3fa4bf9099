//! Source to PTX through clang, which stands in for NVIDIA's compilers where they are not at hand.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::flags::Flags;
use super::ptx::Bounds;
use crate::build::clang::{self, Clang, Compilation, Locator, arguments, ir, runtime};
use crate::build::message::Message;
use crate::build::program::Program;
use crate::config::Tools;
use crate::gpu::nvidia;
use crate::project::Language;
use crate::toolchain::{Missing, Run, RunError, Tool, cuda_target_folder, find};

/// What NVIDIA's OpenCL driver defines and accepts.
const LIKE_THE_DRIVER: [&str; 4] = [
    "-D__OPENCL_VERSION__=300",
    "-D__IMAGE_SUPPORT__=1",
    "-D__NV_CL_C_VERSION=120",
    "-Dasm=__asm__",
];

pub(super) struct Front {
    pub clang: PathBuf,
    libraries: Libraries,
}

enum Libraries {
    Libclc(PathBuf),
    Cuda {
        /// Without one, our own headers stand in.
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
    /// What the source asks of each kernel and clang leaves out of the PTX, by symbol.
    pub bounds: HashMap<String, Bounds>,
}

impl Front {
    pub fn new(
        language: Language,
        sdk: Option<PathBuf>,
        tools: &Tools,
        ptxas: &Path,
    ) -> Result<Front, Missing> {
        let clang = find(Tool::Clang, tools)?;
        let libraries = if language == Language::OpenCl {
            Libraries::Libclc(find(Tool::Libclc, tools)?)
        } else {
            let roots = sdk.as_deref().into_iter().chain(ptxas.ancestors().nth(2));
            let mut files = roots.map(|root| root.join("nvvm/libdevice/libdevice.10.bc"));
            Libraries::Cuda {
                libdevice: files.find(|file| file.is_file()),
                sdk: sdk.as_deref().and_then(cuda_target_folder),
            }
        };
        Ok(Front { clang, libraries })
    }

    pub fn tools(&self) -> Vec<&PathBuf> {
        match &self.libraries {
            Libraries::Libclc(libclc) => vec![&self.clang, libclc],
            Libraries::Cuda { sdk, libdevice } => {
                sdk.iter().chain(libdevice).chain([&self.clang]).collect()
            }
        }
    }

    /// Clang's messages, and the PTX unless there was an error. `newest_ptx` is the newest version
    /// that ptxas takes, such as 88.
    pub fn translate(
        &self,
        program: &Program,
        (target, newest_ptx): (&str, u32),
        flags: &Flags,
        run: &Run,
    ) -> Result<(Vec<Message>, Option<Ptx>), RunError> {
        let mut program = program.clone();
        Arc::make_mut(&mut program.recipe.settings)
            .flags
            .clone_from(&flags.compiler);
        let clang = Clang::new(&self.clang, &program, run)?;
        let mut bounds = HashMap::new();
        let compilation = self.compile(&clang, &program, (target, newest_ptx), &mut bounds)?;
        let mut messages = clang.messages(&compilation, target);
        match &self.libraries {
            Libraries::Cuda { sdk: None, .. } => {
                runtime::explain(&mut messages, runtime::Sdk::Cuda)
            }
            Libraries::Cuda { sdk: Some(sdk), .. } => {
                runtime::explain_misfit(&mut messages, &self.clang, sdk)
            }
            Libraries::Libclc(_) => {}
        }
        let Some(text) = compilation.output else {
            return Ok((messages, None));
        };
        let locator = Some(
            clang
                .locator
                .for_compiler(&clang::version_of(&self.clang, run)?),
        );
        let text = with_version(&text, newest_ptx);
        Ok((
            messages,
            Some(Ptx {
                text,
                locator,
                bounds,
            }),
        ))
    }

    fn compile(
        &self,
        clang: &Clang,
        program: &Program,
        (target, newest_ptx): (&str, u32),
        bounds: &mut HashMap<String, Bounds>,
    ) -> Result<Compilation, RunError> {
        // A whole line table would mark the module for debugging, and ptxas would not optimise it.
        let mut words = arguments(["-gline-directives-only", "-fno-dwarf-directory-asm"]);
        // Clang passes over the versions that it does not know, and takes the newest of the rest.
        let oldest = nvidia::ptx_version(target);
        for version in oldest..=newest_ptx.max(oldest) {
            words.extend(arguments([
                "-Xclang",
                "-target-feature",
                "-Xclang",
                &format!("+ptx{version}"),
            ]));
        }
        match &self.libraries {
            Libraries::Libclc(libclc) => {
                words.extend(arguments([
                    "--target=nvptx64-unknown-nvidiacl",
                    &format!("-march={target}"),
                ]));
                let front = [
                    words.clone(),
                    link(libclc),
                    arguments(LIKE_THE_DRIVER),
                    arguments(["-Wno-linker-warnings"]),
                ];
                let edit = |module: &str| {
                    for (symbol, size) in ir::required_sizes(module) {
                        bounds.entry(symbol).or_default().threads = Some(size);
                    }
                    ir::with_bodies_inlined(module)
                };
                clang.compile_editing(&front.concat(), edit, &words)
            }
            Libraries::Cuda { sdk, libdevice } => {
                let mut front = words.clone();
                front.extend(arguments([
                    "--cuda-device-only",
                    "-nocudalib",
                    &format!("--cuda-gpu-arch={target}"),
                ]));
                front.extend(libdevice.as_deref().into_iter().flat_map(link));
                front.extend(match sdk {
                    Some(root) => runtime::cuda_sdk(root, clang.run)?,
                    None => runtime::stand_ins(clang.run)?,
                });
                if program.texts().any(|text| text.contains("__maxnreg__")) {
                    let module =
                        clang.compile(&[front.clone(), arguments(["-emit-llvm"])].concat())?;
                    for (symbol, most) in ir::register_caps(&module.output.unwrap_or_default()) {
                        bounds.entry(symbol).or_default().registers = Some(most);
                    }
                }
                clang.compile(&front)
            }
        }
    }
}

/// Inline assembly may use all that ptxas knows, whatever clang knows.
fn with_version(ptx: &str, version: u32) -> String {
    let own = ptx.lines().find(|line| line.starts_with(".version "));
    let newest = format!(".version {}.{}", version / 10, version % 10);
    match own.filter(|own| version > 0 && **own < *newest) {
        Some(own) => ptx.replacen(own, &newest, 1),
        None => ptx.to_owned(),
    }
}

fn link(library: &Path) -> Vec<OsString> {
    let mut words = arguments(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]);
    words.push(library.into());
    words
}
