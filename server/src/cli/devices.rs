//! `devices`: the OpenCL and CUDA devices of this machine.

use anyhow::{Context, Result, anyhow};
use serde_json::json;

use super::Status;
use super::output::{self, ListFormat};
use crate::build::driver::{self, DeviceInfo, PlatformInfo};
use crate::measure::kernels::{self, Device};
use crate::source::Table;
use crate::toolchain::{Cancel, RunError};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[arg(long, value_enum, default_value = "text")]
    format: ListFormat,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let platforms = platforms().unwrap_or_else(|error| {
        output::log(format!("{error:#}"));
        Vec::new()
    });
    // Most machines have no CUDA, which is worth no message.
    let cuda = kernels::cuda_devices(&Cancel::default()).unwrap_or_default();
    output::print(match arguments.format {
        ListFormat::Text => text(&platforms) + &cuda_text(&cuda),
        ListFormat::Json => format!("{:#}\n", json(&platforms, &cuda)),
    })?;
    Ok(Status::Done)
}

/// The process in which a driver runs.
pub(super) fn run_driver() -> Result<Status> {
    driver::answer().context("this command is for kernel-lens's own use")?;
    Ok(Status::Done)
}

/// The process in which kernels run.
pub(super) fn run_kernels() -> Result<Status> {
    kernels::serve().context("this command is for kernel-lens's own use")?;
    Ok(Status::Done)
}

/// The process in which AMD's compiler library runs.
pub(super) fn run_comgr() -> Result<Status> {
    crate::build::comgr::answer().context("this command is for kernel-lens's own use")?;
    Ok(Status::Done)
}

/// The GPU name of the device with this number.
pub(super) fn target_at(number: usize) -> Result<String> {
    let target = targets(&platforms()?)
        .nth(number)
        .map(|(target, ..)| target);
    target.with_context(|| {
        format!("there is no OpenCL device {number}; `kernel-lens devices` lists those here")
    })
}

fn platforms() -> Result<Vec<PlatformInfo>> {
    driver::platforms().map_err(|error| match error {
        RunError::Limit(text) | RunError::Failed(text) | RunError::Unusable(_, text) => {
            anyhow!(text)
        }
        RunError::Cancelled => anyhow!("cancelled"),
    })
}

/// Each device with its GPU name and the index of its platform.
fn targets(platforms: &[PlatformInfo]) -> impl Iterator<Item = (String, usize, &DeviceInfo)> {
    platforms.iter().enumerate().flat_map(|(platform, info)| {
        let devices = info.devices.iter().enumerate();
        devices.map(move |(index, device)| (format!("opencl:{platform}:{index}"), platform, device))
    })
}

fn json(platforms: &[PlatformInfo], cuda: &[Device]) -> serde_json::Value {
    let mut list = json!(platforms);
    let mut counts = vec![0; platforms.len()];
    for (number, (target, platform, _)) in targets(platforms).enumerate() {
        let device = &mut list[platform]["devices"][counts[platform]];
        (device["number"], device["target"]) = (number.into(), target.into());
        counts[platform] += 1;
    }
    let entry = |device: &Device| json!({"target": device.address.to_string(), "name": device.name, "architecture": device.target});
    json!({"version": 1, "platforms": list, "cuda": Vec::from_iter(cuda.iter().map(entry))})
}

fn cuda_text(devices: &[Device]) -> String {
    let line = |Device {
                    address,
                    name,
                    target,
                    ..
                }: &Device| {
        format!("\nCUDA device for `sweep --time --gpu {address}`: {name} ({target})\n")
    };
    devices.iter().map(line).collect()
}

fn text(platforms: &[PlatformInfo]) -> String {
    if platforms.is_empty() {
        return "No OpenCL platform is installed. Targets such as gfx1030 and sm_80 need none.\n"
            .into();
    }
    let mut text = String::new();
    for (index, platform) in platforms.iter().enumerate() {
        text += &format!(
            "Platform {index}: {} ({})\n{}\n",
            platform.name, platform.vendor, platform.version
        );
        let devices = targets(platforms)
            .enumerate()
            .filter(|(_, (_, owner, _))| *owner == index);
        for (number, (target, _, device)) in devices {
            text += &format!("\n{}", device_table(number, &target, device));
        }
        text.push('\n');
    }
    text.trim_end().to_owned() + "\n"
}

fn device_table(number: usize, target: &str, device: &DeviceInfo) -> Table {
    let size = |bytes: Option<u64>, shift: u32, unit| {
        bytes.map(|bytes| format!("{} {unit}", bytes >> shift))
    };
    let rows = [
        ("name", Some(format!("{} ({})", device.name, device.kind))),
        ("architecture", device.architecture.clone()),
        ("version", Some(device.version.clone())),
        ("language", Some(device.opencl_c_version.clone())),
        ("driver", Some(device.driver_version.clone())),
        (
            "compute units",
            device.compute_units.map(|count| count.to_string()),
        ),
        (
            "largest work-group",
            device.max_work_group_size.map(|size| size.to_string()),
        ),
        ("local memory", size(device.local_memory_bytes, 10, "KiB")),
        (
            "constant memory",
            size(device.constant_memory_bytes, 10, "KiB"),
        ),
        ("global memory", size(device.global_memory_bytes, 20, "MiB")),
    ];
    let mut table = Table::default();
    table.row([format!("Device {number}"), format!("--gpu {target}")]);
    for (label, value) in rows {
        if let Some(value) = value {
            table.row([format!("  {label}"), value]);
        }
    }
    table
}
