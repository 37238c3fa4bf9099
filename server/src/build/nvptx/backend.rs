//! Which of NVIDIA's tools compile a program, and their run from source to figures.

use std::path::{Path, PathBuf};

use super::flags::{self, Flags};
use super::front::{Front, Ptx};
use super::nvcc::Nvcc;
use super::ptx::Module;
use super::{kernels, ptxas};
use crate::build::backend::{Backend, Build};
use crate::build::clang::{self, arguments};
use crate::build::message::Message;
use crate::build::program::Program;
use crate::build::refusal::explain_refusal;
use crate::build::sass::Cubin;
use crate::config::Compiler;
use crate::gpu::{Doubt, Executable, Vendor};
use crate::project::{Language, Recipe};
use crate::source::Disk;
use crate::toolchain::{self, Missing, Run, RunError, Tool, find};

pub(in crate::build) struct Nvptx {
    target: String,
    ptxas: PathBuf,
    nvdisasm: Option<PathBuf>,
    translator: Translator,
}

/// What makes PTX of the source.
enum Translator {
    /// The source is PTX.
    None,
    Nvcc(Nvcc),
    /// The doubt is there where clang only stands in for the user's compiler.
    Clang(Front, Option<Doubt>),
}

impl Nvptx {
    pub fn new(target: &str, recipe: &Recipe) -> Result<Nvptx, Missing> {
        let (settings, tools) = (&recipe.settings, &recipe.settings.tools);
        let is_cuda = recipe.language == Language::Cuda;
        let sdk = match find(Tool::CudaSdk, tools) {
            Err(missing) if is_cuda && tools.cuda_path.chosen().is_some() => return Err(missing),
            found => found.ok().filter(|_| is_cuda),
        };
        let wants_clang = match settings.compiler_family() {
            Some(Compiler::Clang) => true,
            Some(Compiler::Nvcc) => false,
            _ => flags::need_clang(&settings.flags),
        };
        let nvcc = match find(Tool::Nvcc, tools) {
            Err(missing) if is_cuda && settings.compiler == Some(Compiler::Nvcc) => {
                return Err(missing);
            }
            found => found.ok().filter(|_| !wants_clang),
        };
        let target = target.to_owned();
        // The one of ptxas's own release is sure to read its cubins.
        let nvdisasm = |ptxas: &Path| {
            toolchain::beside(ptxas, "nvdisasm").or_else(|| find(Tool::Nvdisasm, tools).ok())
        };
        if let Some((path, sdk)) = nvcc.zip(sdk.clone()) {
            let ptxas = path.with_file_name("ptxas");
            let translator = Translator::Nvcc(Nvcc { path, sdk });
            return Ok(Nvptx {
                target,
                nvdisasm: nvdisasm(&ptxas),
                ptxas,
                translator,
            });
        }
        let ptxas = find(Tool::Ptxas, tools)?;
        let front = || Front::new(recipe.language, sdk, tools, &ptxas);
        let translator = match recipe.language {
            Language::Cuda => {
                Translator::Clang(front()?, (!wants_clang).then_some(Doubt::StandInForNvcc))
            }
            Language::OpenCl => Translator::Clang(front()?, Some(Doubt::OtherCompiler)),
            _ => Translator::None,
        };
        Ok(Nvptx {
            target,
            nvdisasm: nvdisasm(&ptxas),
            ptxas,
            translator,
        })
    }

    /// Runs ptxas, and gives its log if it succeeds.
    fn assemble(
        &self,
        ptx: &Ptx,
        flags: &Flags,
        run: &Run,
        build: &mut Build,
    ) -> Result<Option<String>, RunError> {
        let is_linked_later = flags.ptxas.iter().any(|flag| flag == "--compile-only");
        let text = Module::parse(&ptx.text).for_ptxas(&ptx.bounds, is_linked_later);
        // Even in comments and the names of files, ptxas takes only ASCII, and no escaped quote.
        let text = text
            .replace("\\\"", "??")
            .replace(|it: char| !it.is_ascii(), "?");
        run.write("module.ptx", text)?;
        let mut words = arguments([
            "-v",
            &format!("-arch={}", self.target),
            "module.ptx",
            "-o",
            "module.cubin",
        ]);
        words.extend(self.nvdisasm.as_ref().map(|_| "-lineinfo".into()));
        words.extend(arguments(&flags.ptxas));
        let output = run.output(&self.ptxas, &words)?;
        let log = output.stderr + &String::from_utf8_lossy(&output.stdout);
        let messages = ptxas_messages(&log, ptx);
        if !output.success && !messages.iter().any(Message::is_error) {
            return Err(clang::unusable(&self.ptxas, &log));
        }
        build.messages.extend(messages);
        explain_refusal(&mut build.messages, &self.ptxas, &self.target);
        Ok(output.success.then_some(log))
    }

    /// Gives the PTX and the log of ptxas, unless there was an error.
    fn translate_and_assemble(
        &self,
        program: &Program,
        run: &Run,
        build: &mut Build,
    ) -> Result<Option<(Ptx, String)>, RunError> {
        let given = &program.settings().flags;
        let ptxas_version = || {
            Ok(ptxas::version(
                "ptxas",
                &toolchain::answer(&self.ptxas, "--version", run)?,
            ))
        };
        let mut flags = Flags::for_clang(given);
        let ptx;
        let mut log = None;
        match &self.translator {
            Translator::None => {
                build.compiler = ptxas_version()?;
                ptx = Some(Ptx {
                    text: program.text.to_string(),
                    ..Ptx::default()
                });
            }
            Translator::Clang(front, _) => {
                let newest =
                    ptxas::newest_ptx(&toolchain::answer(&self.ptxas, "--list-version", run)?);
                (build.messages, ptx) =
                    front.translate(program, (&self.target, newest), &flags, run)?;
                build.compiler = format!(
                    "{}, {}",
                    clang::version_of(&front.clang, run)?,
                    ptxas_version()?
                );
            }
            Translator::Nvcc(nvcc) => {
                flags = Flags::for_nvcc(given);
                let compilation = nvcc.compile(program, &self.target, &flags, run)?;
                (build.compiler, build.messages) = (nvcc.version(run)?, compilation.messages);
                explain_refusal(&mut build.messages, &nvcc.path, &self.target);
                let locator = Some(compilation.locator);
                ptx = compilation.ptx.map(|text| Ptx {
                    text,
                    locator,
                    ..Ptx::default()
                });
                // Where nvcc's ptxas failed, ours may yet give the kernels that call nothing undefined.
                log = compilation.succeeded.then_some(compilation.log);
                let said = log
                    .as_ref()
                    .zip(ptx.as_ref())
                    .map(|(log, ptx)| ptxas_messages(log, ptx));
                build.messages.extend(said.into_iter().flatten());
            }
        }
        build
            .messages
            .extend(Message::of_unused_flags(&flags.unused, &build.compiler));
        if let Some(ptx) = ptx.as_ref().filter(|_| log.is_none()) {
            log = self.assemble(ptx, &flags, run, build)?;
        }
        Ok(ptx.zip(log))
    }
}

/// The lines of PTX that a compiler wrote mean nothing to the user.
fn ptxas_messages(log: &str, ptx: &Ptx) -> Vec<Message> {
    let mut messages = ptxas::messages(log);
    for message in messages.iter_mut().filter(|_| ptx.locator.is_some()) {
        (message.location, message.text) = (None, format!("ptxas: {}", message.text));
    }
    messages
}

impl Backend for Nvptx {
    fn tools(&self) -> Vec<&Path> {
        let others = match &self.translator {
            Translator::None => Vec::new(),
            Translator::Nvcc(nvcc) => vec![&nvcc.path],
            Translator::Clang(front, _) => front.tools(),
        };
        others
            .into_iter()
            .chain([&self.ptxas])
            .chain(&self.nvdisasm)
            .map(|path| &**path)
            .collect()
    }

    fn compile(&self, program: &Program, run: &mut Run) -> Result<Build, RunError> {
        let mut build = Build {
            vendor: Vendor::Nvidia,
            ..Build::default()
        };
        let Some((ptx, log)) = self.translate_and_assemble(program, run, &mut build)? else {
            return Ok(build);
        };
        let image = || Disk::read_bytes(&run.folder().join("module.cubin")).ok();
        if program.recipe.keeps_executable {
            build.executable = image().map(Executable::of_cubin);
        }
        let places = kernels::add(&ptx, &log, &self.target, &mut build);
        build.cubin = self.nvdisasm.clone().and_then(|nvdisasm| {
            Some(Cubin {
                image: image()?,
                nvdisasm,
                places,
            })
        });
        if let Translator::Clang(_, Some(doubt)) = &self.translator {
            let with_figures = build
                .kernels
                .iter_mut()
                .flatten()
                .filter(|it| it.resources.vgprs.is_some());
            with_figures.for_each(|kernel| kernel.doubts.insert(0, doubt.clone()));
        }
        Ok(build)
    }
}
