//! CUDA, PTX and OpenCL for NVIDIA's GPUs, through clang and ptxas.

mod front;
mod ptx;
pub(super) mod ptxas;
#[cfg(test)]
pub(super) mod tests;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use self::front::{Front, Ptx};
use self::ptx::{Module, POINTER, SYSTEM_CALLS};
use super::calls::{CallGraph, Reach};
use super::clang::{self, arguments};
use crate::build::backend::Backend;
use crate::build::backend::Build;
use crate::build::program::Program;
use crate::build::refusal::explain_refusal;
use crate::config::Tools;
use crate::gpu::{Doubt, Executable, Location, Resources, Vendor, demangle};
use crate::project::Language;
use crate::source::{Disk, Severity, Text};
use crate::toolchain::{Missing, Run, RunError, Tool, find};

pub(super) struct Nvptx {
    target: String,
    ptxas: PathBuf,
    /// `None` where the source is PTX.
    front: Option<Front>,
}

impl Nvptx {
    pub fn new(target: &str, language: Language, tools: &Tools) -> Result<Nvptx, Missing> {
        let ptxas = find(Tool::Ptxas, tools)?;
        Ok(Nvptx {
            target: target.to_owned(),
            front: Front::new(language, tools, &ptxas)?,
            ptxas,
        })
    }

    /// Adds the messages and the kernels of ptxas to the build.
    fn assemble(
        &self,
        ptx: &Ptx,
        program: &Program,
        run: &Run,
        build: &mut Build,
    ) -> Result<(), RunError> {
        let module = Module::parse(&ptx.text);
        let required = |symbol: &str| ptx.required_sizes.get(symbol).copied();
        // Even in comments and the names of files, ptxas takes only ASCII, and no escaped quote.
        let text = module.for_ptxas(required).replace("\\\"", "??");
        run.write(
            "module.ptx",
            text.replace(|character: char| !character.is_ascii(), "?"),
        )?;
        let mut words = arguments([
            "-v",
            &format!("-arch={}", self.target),
            "module.ptx",
            "-o",
            "module.cubin",
        ]);
        words.extend(arguments(
            program.settings().flags.iter().find(|flag| *flag == "-O0"),
        ));
        let output = run.output(&self.ptxas, &words)?;
        let log = output.stderr + &String::from_utf8_lossy(&output.stdout);
        let mut messages = ptxas::messages(&log);
        for message in messages.iter_mut().filter(|_| ptx.locator.is_some()) {
            (message.location, message.text) = (None, format!("ptxas: {}", message.text));
        }
        let has_error = messages
            .iter()
            .any(|message| message.severity == Severity::Error);
        build.messages.extend(messages);
        explain_refusal(&mut build.messages, &self.ptxas, &self.target);
        if !output.success {
            return if has_error {
                Ok(())
            } else {
                Err(clang::unusable(&self.ptxas, &log))
            };
        }
        if program.recipe.keeps_executable {
            let image = Disk::read_bytes(&run.folder().join("module.cubin"));
            build.executable = image.ok().map(Executable::of_cubin);
        }
        let version = run.output(&self.ptxas, &arguments(["--version"]))?.stdout;
        build.compiler += &ptxas::version(&String::from_utf8_lossy(&version));
        self.add_kernels(
            ptx,
            &module,
            ptxas::resources(&log),
            program.settings().work_group_size,
            build,
        );
        Ok(())
    }

    fn add_kernels(
        &self,
        ptx: &Ptx,
        module: &Module,
        mut figures: HashMap<String, Resources>,
        default_size: Option<u32>,
        build: &mut Build,
    ) {
        let (calls, lines) = (module.calls(), Text::new(&*ptx.text));
        let kernels = build.kernels.insert(Vec::new());
        for function in &module.functions {
            let mut location = Some(Location {
                file: None,
                position: lines.position(function.name),
            });
            if let Some(locator) = &ptx.locator {
                let (listing, source) = module.listing(function, locator);
                location = source;
                if !listing.rows.is_empty() {
                    build.listings.insert(function.symbol.clone(), listing);
                }
            }
            if function.is_kernel {
                let mut resources = figures.remove(&function.symbol).unwrap_or_default();
                let required = ptx.required_sizes.get(&function.symbol).copied();
                resources.max_work_group_size = module.block_size(function).or(required);
                let size = resources.max_work_group_size.or(default_size);
                let mut kernel = ptxas::kernel(&function.symbol, resources, &self.target, size);
                kernel.location = location;
                let reach = calls.reach(&function.symbol);
                for doubt in self.doubts(&reach) {
                    kernel.doubt(doubt);
                }
                kernel.dynamic_lds = module.has_dynamic_shared(function, &reach.defined);
                kernel.callees = reach.defined;
                kernels.push(kernel);
            }
        }
    }

    fn doubts(&self, reach: &Reach) -> Vec<Doubt> {
        let undefined = || reach.undefined.iter().map(String::as_str);
        if undefined().any(|name| name.contains("ocl_image")) {
            return vec![Doubt::NoImages];
        }
        let is_unresolved =
            |name: &&str| !SYSTEM_CALLS.contains(name) && ![POINTER, "printf"].contains(name);
        let unresolved: Vec<String> = undefined().filter(is_unresolved).map(demangle).collect();
        if !unresolved.is_empty() {
            return vec![Doubt::Unresolved(unresolved)];
        }
        let calls_one_of = |names: &[&str]| undefined().any(|name| names.contains(&name));
        let recursive = reach.recursive.as_deref().map(demangle);
        let doubts = [
            matches!(self.front, Some(Front::OpenCl { .. })).then_some(Doubt::OtherCompiler),
            calls_one_of(&["printf", "vprintf"]).then_some(Doubt::Printf),
            calls_one_of(&[POINTER]).then_some(Doubt::IndirectCall),
            recursive.map(Doubt::Recursion),
        ];
        doubts.into_iter().flatten().collect()
    }
}

impl Backend for Nvptx {
    fn tools(&self) -> Vec<&Path> {
        let tools = self
            .front
            .iter()
            .flat_map(Front::tools)
            .chain([&self.ptxas]);
        tools.map(|path| &**path).collect()
    }

    fn compile(&self, program: &Program, run: &mut Run) -> Result<Build, RunError> {
        let (mut build, ptx) = match &self.front {
            Some(front) => front.translate(program, &self.target, run)?,
            None => (Build::default(), Some(Ptx::of_source(&program.text))),
        };
        build.vendor = Vendor::Nvidia;
        if let Some(ptx) = ptx {
            self.assemble(&ptx, program, run, &mut build)?;
        }
        Ok(build)
    }
}

pub(super) fn calls(ptx: &str) -> CallGraph {
    Module::parse(ptx).calls()
}
