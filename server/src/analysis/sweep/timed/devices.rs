//! Which devices of this machine the names of GPUs stand for.

use crate::analysis::Language;
use crate::analysis::sweep::wording;
use crate::build::driver;
use crate::gpu::{Target, nvidia};
use crate::measure::kernels::{Address, Fault, cuda_devices};
use crate::toolchain::Cancel;

/// The devices to run on, each with the name that its rows get. With `are_binding`, a name that no
/// device here answers to is an error. Else it is a project's target for its hints, and is passed over.
pub(crate) fn choose_devices(
    names: &[String],
    are_binding: bool,
    language: Language,
    cancel: &Cancel,
) -> Result<Vec<(String, Address)>, String> {
    if !matches!(language, Language::OpenCl | Language::Cuda) {
        return Err("only OpenCL and CUDA kernels can be timed".into());
    }
    let mut chosen: Vec<(String, Address)> = Vec::new();
    for name in names {
        let found = match language {
            Language::Cuda => cuda_device(name, cancel)?,
            _ => opencl_device(name)?,
        };
        match found {
            Some(found) if !chosen.contains(&found) => chosen.push(found),
            None if are_binding => {
                return Err(format!(
                    "--time runs the kernel, and no device here is `{name}` and takes this language; \
                     `kernel-lens devices` lists those here"
                ));
            }
            _ => {}
        }
    }
    if chosen.is_empty() {
        let address = match language {
            Language::Cuda => Address::Cuda(0),
            _ => {
                let gpus_first = opencl_devices()?
                    .into_iter()
                    .min_by_key(|(_, it)| it.kind != "GPU");
                gpus_first
                    .ok_or("there is no OpenCL device; install your GPU's driver, or PoCL")?
                    .0
            }
        };
        chosen.push((address.to_string(), address));
    }
    Ok(chosen)
}

/// A name such as `sm_90a` stays, as it also says what to compile for.
fn cuda_device(name: &str, cancel: &Cancel) -> Result<Option<(String, Address)>, String> {
    if let Some(address) = Address::of_cuda(name) {
        return Ok(Some((address.to_string(), address)));
    }
    let Ok(Target::Nvidia(name)) = Target::parse(name) else {
        return Ok(None);
    };
    let mut devices = cuda_devices(cancel)
        .map_err(|fault| cannot_open("a CUDA device", &fault))?
        .into_iter();
    let found = devices.find(|it| nvidia::capability(&it.target) == nvidia::capability(&name));
    Ok(found.map(|device| (name, device.address)))
}

fn opencl_device(name: &str) -> Result<Option<(String, Address)>, String> {
    let address = match Target::parse(name) {
        Ok(Target::Driver { platform, device }) => Some(Address::OpenCl { platform, device }),
        Ok(Target::Amd(chip) | Target::Nvidia(chip)) => {
            let is_it = |device: &driver::DeviceInfo| {
                let own = device.architecture.as_ref().unwrap_or(&device.name);
                own.split(':').next() == chip.split(':').next()
            };
            opencl_devices()?
                .into_iter()
                .find(|(_, device)| is_it(device))
                .map(|(address, _)| address)
        }
        Err(_) => None,
    };
    Ok(address.map(|address| (address.to_string(), address)))
}

fn opencl_devices() -> Result<Vec<(Address, driver::DeviceInfo)>, String> {
    let platforms = driver::platforms().map_err(|error| cannot_open("OpenCL", &error.into()))?;
    let of_platform = |(platform, info): (usize, driver::PlatformInfo)| {
        let devices = info.devices.into_iter().enumerate();
        devices.map(move |(device, info)| (Address::OpenCl { platform, device }, info))
    };
    Ok(platforms
        .into_iter()
        .enumerate()
        .flat_map(of_platform)
        .collect())
}

pub(super) fn cannot_open(what: &str, fault: &Fault) -> String {
    match fault {
        Fault::Driver(reason) => format!("cannot open {what}: {reason}"),
        other => format!("cannot open {what}: {}", wording::fault(other)),
    }
}
