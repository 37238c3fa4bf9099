//! The only code that loads an OpenCL library. It runs in a process of its own, so that a
//! driver's crash or hang costs one result.

use std::io;

use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Device};
use opencl3::error_codes::{CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::kernel::{CL_KERNEL_ARG_ADDRESS_LOCAL, Kernel, create_program_kernels};
use opencl3::platform::{Platform, get_platforms};
use opencl3::program::Program;
use serde::{Deserialize, Serialize};

use super::signature::signature;
use crate::gpu::Signature;

pub(super) const BINARY_FILE: &str = "program.bin";

const NVIDIA: u32 = 0x10DE;
const AMD: u32 = 0x1002;

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    Platforms,
    Build {
        platform: usize,
        device: usize,
        source: String,
        options: String,
        keeps_binary: bool,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct PlatformInfo {
    pub name: String,
    pub vendor: String,
    pub version: String,
    pub devices: Vec<DeviceInfo>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct DeviceInfo {
    pub name: String,
    pub kind: String,
    pub version: String,
    pub driver_version: String,
    pub opencl_c_version: String,
    /// Such as `sm_90`, on NVIDIA's.
    pub architecture: Option<String>,
    pub compute_units: Option<u32>,
    pub max_work_group_size: Option<usize>,
    pub local_memory_bytes: Option<u64>,
    pub global_memory_bytes: Option<u64>,
    pub constant_memory_bytes: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Built {
    pub platform: String,
    pub device: DeviceInfo,
    pub log: String,
    /// The error is the name of the driver's error code.
    pub kernels: Result<Vec<KernelInfo>, String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct KernelInfo {
    pub name: String,
    pub local_bytes: Option<u32>,
    pub private_bytes: Option<u32>,
    pub max_work_group_size: Option<u32>,
    pub required_size: Option<u32>,
    pub has_local_arguments: bool,
    /// `None` from a driver that does not name the parameters.
    pub signature: Option<Signature>,
}

/// Answers the request in the working folder.
pub(crate) fn answer() -> io::Result<()> {
    crate::toolchain::answer_parent(|request| {
        let answer = match request {
            Request::Platforms => {
                serde_json::to_value(Vec::from_iter(platforms()?.iter().map(platform_info)))
            }
            Request::Build {
                platform,
                device,
                source,
                options,
                keeps_binary,
            } => serde_json::to_value(build(platform, device, &source, &options, keeps_binary)?),
        };
        answer.map_err(|error| error.to_string())
    })
}

fn platforms() -> Result<Vec<Platform>, String> {
    match get_platforms() {
        Err(ClError(CL_PLATFORM_NOT_FOUND_KHR)) => Ok(Vec::new()),
        Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED)) => {
            Err("there is no OpenCL library; install your GPU's OpenCL driver, or PoCL".into())
        }
        found => found.map_err(|error| format!("OpenCL cannot list its platforms: {error}")),
    }
}

fn devices(platform: &Platform) -> Vec<Device> {
    let ids = platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default();
    ids.into_iter().map(Device::new).collect()
}

fn text(answer: opencl3::Result<String>) -> String {
    answer.unwrap_or_default().trim().to_owned()
}

fn platform_info(platform: &Platform) -> PlatformInfo {
    PlatformInfo {
        name: text(platform.name()),
        vendor: text(platform.vendor()),
        version: text(platform.version()),
        devices: devices(platform).iter().map(device_info).collect(),
    }
}

fn device_info(device: &Device) -> DeviceInfo {
    let architecture = || {
        let major = device.compute_capability_major_nv().ok()?;
        Some(format!(
            "sm_{major}{}",
            device.compute_capability_minor_nv().ok()?
        ))
    };
    let kind = match device.dev_type().unwrap_or(0) {
        kinds if kinds & CL_DEVICE_TYPE_GPU != 0 => "GPU",
        kinds if kinds & CL_DEVICE_TYPE_CPU != 0 => "CPU",
        _ => "accelerator",
    };
    DeviceInfo {
        name: text(device.name()),
        kind: kind.into(),
        version: text(device.version()),
        driver_version: text(device.driver_version()),
        opencl_c_version: text(device.opencl_c_version()),
        architecture: text(device.extensions())
            .contains("cl_nv_device_attribute_query")
            .then(architecture)
            .flatten(),
        compute_units: device.max_compute_units().ok(),
        max_work_group_size: device.max_work_group_size().ok(),
        local_memory_bytes: device.local_mem_size().ok(),
        global_memory_bytes: device.global_mem_size().ok(),
        constant_memory_bytes: device.max_constant_buffer_size().ok(),
    }
}

/// The device that `opencl:P:D` names. Only a child process may call this, as it loads the drivers.
pub(crate) fn load_device(platform: usize, device: usize) -> Result<(Platform, Device), String> {
    let missing = || {
        format!(
            "there is no device opencl:{platform}:{device}; `kernel-lens devices` lists those here"
        )
    };
    let platform = *platforms()?.get(platform).ok_or_else(missing)?;
    let device = *devices(&platform).get(device).ok_or_else(missing)?;
    Ok((platform, device))
}

fn build(
    platform: usize,
    device: usize,
    source: &str,
    options: &str,
    keeps_binary: bool,
) -> Result<Built, String> {
    let (platform, device) = load_device(platform, device)?;
    let failed = |error: ClError| format!("the driver of {} failed: {error}", text(device.name()));
    let context = Context::from_device(&device).map_err(failed)?;
    let mut program = Program::create_from_source(&context, source).map_err(failed)?;
    let options = format!(
        "{options} -cl-kernel-arg-info{}",
        vendor_option(&platform, &device)
    );
    let kernels =
        program
            .build(&[device.id()], &options)
            .and_then(|()| match program.kernel_names() {
                "" => Ok(Vec::new()),
                _ => create_program_kernels(&program),
            });
    if kernels.is_ok()
        && (keeps_binary
            || device
                .vendor_id()
                .is_ok_and(|vendor| [AMD, NVIDIA].contains(&vendor)))
        && let Some(binary) = program.get_binaries().unwrap_or_default().first()
    {
        std::fs::write(BINARY_FILE, binary).map_err(|error| error.to_string())?;
    }
    Ok(Built {
        platform: text(platform.name()),
        device: device_info(&device),
        log: text(program.get_build_log(device.id())),
        kernels: kernels
            .map(|kernels| {
                kernels
                    .iter()
                    .map(|kernel| kernel_info(kernel, &device))
                    .collect()
            })
            .map_err(|error| error.to_string()),
    })
}

/// What makes a vendor's own driver tell a kernel's registers.
fn vendor_option(platform: &Platform, device: &Device) -> &'static str {
    let vendor = text(platform.vendor());
    match device.vendor_id() {
        Ok(NVIDIA) if vendor.starts_with("NVIDIA") => " -cl-nv-verbose",
        Ok(AMD)
            if vendor.starts_with("Advanced Micro") && !text(device.name()).starts_with("gfx") =>
        {
            " -save-temps"
        }
        _ => "",
    }
}

fn kernel_info(kernel: &Kernel, device: &Device) -> KernelInfo {
    fn count(answer: opencl3::Result<impl TryInto<u32>>) -> Option<u32> {
        answer.ok()?.try_into().ok()
    }
    let sizes = kernel.get_compile_work_group_size(device.id());
    let is_local = |index| {
        kernel
            .get_arg_address_qualifier(index)
            .is_ok_and(|space| space == CL_KERNEL_ARG_ADDRESS_LOCAL)
    };
    KernelInfo {
        name: text(kernel.function_name()),
        local_bytes: count(kernel.get_local_mem_size(device.id())),
        private_bytes: count(kernel.get_private_mem_size(device.id())),
        max_work_group_size: count(kernel.get_work_group_size(device.id())),
        required_size: count(sizes.map(|sizes| sizes.iter().product::<usize>()))
            .filter(|&size| size > 0),
        has_local_arguments: (0..kernel.num_args().unwrap_or(0)).any(is_local),
        signature: signature(kernel, device),
    }
}
