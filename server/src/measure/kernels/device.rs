//! A device that can run kernels, and the launches that it cannot take.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::launch::{Launch, Supply};
use super::outcome::Refusal;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Address {
    OpenCl { platform: usize, device: usize },
    Cuda(usize),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Device {
    pub address: Address,
    pub name: String,
    pub driver_version: String,
    /// The GPU name to compile for: `sm_90` for CUDA, and the address for OpenCL.
    pub target: String,
    /// It shares its cores with the compilers.
    pub is_cpu: bool,
    pub most_work_items: u64,
    /// In each dimension of a work-group.
    pub longest_sides: Vec<u64>,
    /// In each dimension. It is empty where there is no limit.
    pub most_groups: Vec<u64>,
    pub local_bytes: u64,
    pub largest_buffer_bytes: u64,
    pub memory_bytes: u64,
}

impl Address {
    /// Reads `cuda:N`.
    pub fn of_cuda(name: &str) -> Option<Address> {
        let number = name
            .trim()
            .to_ascii_lowercase()
            .strip_prefix("cuda:")?
            .parse();
        number.ok().map(Address::Cuda)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Address::OpenCl { platform, device } => write!(out, "opencl:{platform}:{device}"),
            Address::Cuda(number) => write!(out, "cuda:{number}"),
        }
    }
}

impl Device {
    /// Holds a launch against the device's limits, which takes no build.
    pub fn admit(&self, launch: &Launch) -> Result<(), Refusal> {
        self.admit_sizes(launch)?;
        self.admit_local_memory(launch.local_bytes())?;
        let mut total = 0u64;
        for argument in &launch.arguments {
            let Supply::Buffer {
                buffer,
                is_read_only,
            } = &argument.supply
            else {
                continue;
            };
            let (bytes, most) = (buffer.bytes(), self.largest_buffer_bytes);
            if bytes > most {
                let name = argument.name.clone();
                return Err(Refusal::BufferSize { name, bytes, most });
            }
            // A buffer that a kernel may change is restored from a copy on the device.
            total += if *is_read_only { bytes } else { 2 * bytes };
        }
        let (bytes, most) = (total, self.memory_bytes);
        (bytes <= most)
            .then_some(())
            .ok_or(Refusal::Memory { bytes, most })
    }

    pub fn admit_local_memory(&self, bytes: u64) -> Result<(), Refusal> {
        let most = self.local_bytes;
        (bytes <= most)
            .then_some(())
            .ok_or(Refusal::LocalMemory { bytes, most })
    }

    fn admit_sizes(&self, launch: &Launch) -> Result<(), Refusal> {
        let (size, most) = (launch.work_group_size().unwrap_or(1), self.most_work_items);
        if size > most {
            return Err(Refusal::WorkGroupSize { size, most });
        }
        let sides = launch.global.iter().zip(launch.local.iter().flatten());
        for (dimension, (&global, &local)) in sides.enumerate() {
            let limit = |limits: &[u64]| limits.get(dimension).copied().unwrap_or(u64::MAX);
            let (size, most) = (local, limit(&self.longest_sides));
            if size > most {
                return Err(Refusal::WorkGroupSide {
                    dimension,
                    size,
                    most,
                });
            }
            if global % local != 0 {
                return Err(Refusal::PartialGroup { global, local });
            }
            let (count, most) = (global / local, limit(&self.most_groups));
            if count > most {
                return Err(Refusal::Groups {
                    dimension,
                    count,
                    most,
                });
            }
        }
        Ok(())
    }
}
