//! OpenCL through an installed driver, which a child process talks to.

pub(super) mod amd;
mod child;
mod signature;
mod staging;

use std::path::Path;
use std::sync::Arc;

use serde::de::DeserializeOwned;

pub(crate) use child::{DeviceInfo, PlatformInfo, answer, load_device};

use self::child::{BINARY_FILE, Built, KernelInfo, Request};
use self::staging::Staged;
use super::clang::{self, Clang, Locator};
use super::nvptx::{self, ptxas};
use crate::build::backend::Backend;
use crate::build::backend::Build;
use crate::build::message::Message;
use crate::build::program::Program;
use crate::gpu::{CompiledKernel, Doubt, Executable, GroupSize, Resources, Vendor};
use crate::project::Language;
use crate::source::{Code, Disk, Severity, normal_path};
use crate::toolchain::{self, Cancel, Run, RunError, Tool, find};

/// The hidden command of this binary that calls `answer`.
pub(crate) const CHILD_COMMAND: &str = "opencl-driver";
const MOST_LOG_BYTES: usize = 1000;

pub(super) struct Driver {
    pub platform: usize,
    pub device: usize,
}

/// Every platform with its devices, in the order that `opencl:P:D` counts.
pub(crate) fn platforms() -> Result<Vec<PlatformInfo>, RunError> {
    ask(&Request::Platforms, &mut Run::new(&Cancel::default())?)
}

impl Backend for Driver {
    fn tools(&self) -> Vec<&Path> {
        Vec::new()
    }

    fn compile(&self, program: &Program, run: &mut Run) -> Result<Build, RunError> {
        let staged = Staged::new(program, run)?;
        if program.included.has_computed_names {
            list_headers(program, run);
        }
        let request = Request::Build {
            platform: self.platform,
            device: self.device,
            source: staged.source.clone(),
            options: staged.options.clone(),
            keeps_binary: program.recipe.keeps_executable,
        };
        let built: Built = ask(&request, run)?;
        let log = staged.clang_log(&built.log);
        let mut build = Build {
            messages: clang::messages(
                &log,
                &Locator::new(&normal_path(&program.recipe.path), Language::OpenCl),
            ),
            compiler: format!("driver {}", built.device.driver_version),
            device: Some(built.device.name.clone()),
            platform: Some(built.platform.clone()),
            ..Build::default()
        };
        match &built.kernels {
            Ok(kernels) => {
                if program.recipe.keeps_executable {
                    build.executable = executable(kernels, &staged.options, run.folder());
                }
                let (vendor, kernels) = read_kernels(&built, kernels, run.folder());
                (build.vendor, build.kernels) = (vendor, Some(kernels));
            }
            Err(_)
                if build
                    .messages
                    .iter()
                    .any(|message| message.severity == Severity::Error) => {}
            Err(code) => build.messages.push(refusal(code, &log)),
        }
        Ok(build)
    }
}

/// A driver does not say which files it read. Where macros name them, clang can, if it is there.
fn list_headers(program: &Program, run: &Run) {
    if let Ok(path) = find(Tool::Clang, &program.settings().tools)
        && let Ok(clang) = Clang::new(&path, program, run)
    {
        drop(clang.compile(&clang::arguments(["--target=spir64", "-E"])));
    }
}

fn ask<T: DeserializeOwned>(request: &Request, run: &mut Run) -> Result<T, RunError> {
    // NVIDIA's driver gives no log for a program in its cache.
    run.set_env("CUDA_CACHE_DISABLE", "1");
    run.set_env("POCL_CACHE_DIR", run.folder().join("pocl"));
    run.set_env("GPU_DUMP_DEVICE_KERNEL", "3");
    toolchain::ask_child(CHILD_COMMAND, "the OpenCL driver", request, run)
}

fn executable(kernels: &[KernelInfo], options: &str, folder: &Path) -> Option<Arc<Executable>> {
    let signature = |info: &KernelInfo| Some((info.name.clone(), info.signature.clone()?));
    Some(Arc::new(Executable {
        image: Disk::read_bytes(&folder.join(BINARY_FILE)).ok()?,
        options: options.to_owned(),
        signatures: kernels.iter().filter_map(signature).collect(),
    }))
}

/// Each kernel from the best source that the driver has, with the standard queries for the rest.
fn read_kernels(
    built: &Built,
    kernels: &[KernelInfo],
    folder: &Path,
) -> (Vendor, Vec<CompiledKernel>) {
    let device = &built.device;
    let binary = Disk::read_bytes(&folder.join(BINARY_FILE)).unwrap_or_default();
    let (logged, metadata) = (ptxas::resources(&built.log), amd::metadata(&binary));
    let ptx = device
        .architecture
        .as_ref()
        .map(|_| String::from_utf8_lossy(&binary));
    let calls = nvptx::calls(&ptx.unwrap_or_default());
    let from_log = |info: &KernelInfo| {
        let (target, resources) = device.architecture.as_ref().zip(logged.get(&info.name))?;
        let size = info
            .required_size
            .map(GroupSize::Required)
            .unwrap_or_default();
        let mut kernel = ptxas::kernel(&info.name, resources.clone(), target, size);
        kernel
            .doubts
            .extend(calls.reach(&info.name).recursive.map(Doubt::Recursion));
        Some((Vendor::Nvidia, kernel))
    };
    let from_code_object = |info: &KernelInfo| {
        let described = metadata
            .as_ref()?
            .kernels
            .iter()
            .find(|described| described.name == info.name)?;
        let mut kernel = described.kernel(&device.name, None, GroupSize::AtMost(256));
        kernel
            .doubts
            .extend(described.dynamic_stack.then_some(Doubt::IndirectCall));
        Some((Vendor::Amd, kernel))
    };
    let from_dump = |info: &KernelInfo| {
        let dumped = amd::dumped(folder, &device.name, &info.name, kernels.len() == 1);
        let vendor = if dumped.is_some() {
            Vendor::Amd
        } else {
            Vendor::Other
        };
        let kernel = CompiledKernel {
            symbol: info.name.clone(),
            resources: dumped.unwrap_or_default(),
            ..CompiledKernel::default()
        };
        (vendor, kernel)
    };
    let read = |info: &KernelInfo| {
        let found = from_log(info).or_else(|| from_code_object(info));
        let (vendor, mut kernel) = found.unwrap_or_else(|| from_dump(info));
        add_standard_queries(&mut kernel.resources, info, built);
        kernel.dynamic_lds |= info.has_local_arguments && kernel.resources.occupancy.is_some();
        (vendor, kernel)
    };
    let (vendors, kernels): (Vec<Vendor>, _) = kernels.iter().map(read).unzip();
    let telling = vendors.into_iter().find(|vendor| *vendor != Vendor::Other);
    (telling.unwrap_or(Vendor::Other), kernels)
}

/// For a log with no error that has a place, such as a linker's.
fn refusal(code: &str, log: &str) -> Message {
    let is_telling =
        |line: &&str| !line.is_empty() && !line.to_ascii_lowercase().contains("warning");
    let said = log
        .lines()
        .map(str::trim)
        .filter(is_telling)
        .collect::<Vec<_>>()
        .join(" ");
    let said = &said[..said.floor_char_boundary(MOST_LOG_BYTES)];
    Message::new(
        Severity::Error,
        Code::Compiler,
        format!("the driver refused the program ({code}): {said}"),
    )
}

fn add_standard_queries(resources: &mut Resources, info: &KernelInfo, built: &Built) {
    // PoCL gives every kernel the same private size. Its version 5 also answers 0 for local
    // arrays, which version 3 counts.
    let is_pocl = built.platform == "Portable Computing Language";
    let counts_local = !is_pocl || built.device.driver_version.starts_with("3.");
    let private_bytes = info.private_bytes.filter(|_| !is_pocl);
    let local_bytes = info.local_bytes.filter(|&bytes| counts_local || bytes > 0);
    resources.lds_bytes = resources.lds_bytes.or(local_bytes);
    resources.scratch_bytes = resources.scratch_bytes.or(private_bytes);
    resources.max_work_group_size = resources
        .max_work_group_size
        .or(info.required_size)
        .or(info.max_work_group_size);
}
