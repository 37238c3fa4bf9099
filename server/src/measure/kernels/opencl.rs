//! Running kernels through an installed OpenCL driver.

use std::ptr;
use std::time::Duration;

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::CL_DEVICE_TYPE_CPU;
use opencl3::error_codes::ClError;
use opencl3::event::CL_RUNNING;
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use super::device::{Address, Device};
use super::driver::{Driver, GUARD_BYTES, admit_work_group};
use super::launch::{Launch, Supply};
use super::outcome::Fault;
use crate::build::driver::load_device;

pub(super) struct OpenCl {
    queue: CommandQueue,
    context: Context,
    device: Device,
}

pub(super) struct Memory {
    /// The part between the guards, which is what the kernel gets.
    inner: Buffer<u8>,
    whole: Buffer<u8>,
}

impl From<ClError> for Fault {
    fn from(error: ClError) -> Fault {
        Fault::Driver(error.to_string())
    }
}

impl OpenCl {
    pub fn open(platform: usize, device: usize) -> Result<OpenCl, Fault> {
        let address = Address::OpenCl { platform, device };
        let (_, device) = load_device(platform, device).map_err(Fault::Driver)?;
        let context = Context::from_device(&device)?;
        let sides = device.max_work_item_sizes()?;
        Ok(OpenCl {
            queue: CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)?,
            context,
            device: Device {
                address,
                name: device.name()?.trim().to_owned(),
                driver_version: device.driver_version()?,
                target: address.to_string(),
                is_cpu: device.dev_type()? & CL_DEVICE_TYPE_CPU != 0,
                most_work_items: device.max_work_group_size()? as u64,
                longest_sides: sides.into_iter().map(|side| side as u64).collect(),
                most_groups: Vec::new(),
                local_bytes: device.local_mem_size()?,
                largest_buffer_bytes: (device.max_mem_alloc_size()?)
                    .saturating_sub(2 * GUARD_BYTES as u64),
                memory_bytes: device.global_mem_size()?,
            },
        })
    }
}

// SAFETY: in each call, the driver gets objects of this context, and pointers to slices that outlive
// the call with their true lengths. What the kernel itself does can harm only this child process.
impl Driver for OpenCl {
    type Memory = Memory;
    type Kernel = Kernel;

    fn device(&self) -> &Device {
        &self.device
    }

    fn allocate(&self, bytes: usize) -> Result<Memory, Fault> {
        let all = bytes + 2 * GUARD_BYTES;
        unsafe {
            let whole = Buffer::create(&self.context, CL_MEM_READ_WRITE, all, ptr::null_mut())?;
            let inner = whole.create_sub_buffer(CL_MEM_READ_WRITE, GUARD_BYTES, bytes)?;
            Ok(Memory { inner, whole })
        }
    }

    fn write(&self, memory: &mut Memory, offset: usize, bytes: &[u8]) -> Result<(), Fault> {
        let whole = &mut memory.whole;
        unsafe {
            self.queue
                .enqueue_write_buffer(whole, CL_BLOCKING, offset, bytes, &[])?
        };
        Ok(())
    }

    fn read(&self, memory: &Memory, offset: usize, bytes: &mut [u8]) -> Result<(), Fault> {
        unsafe {
            self.queue
                .enqueue_read_buffer(&memory.whole, CL_BLOCKING, offset, bytes, &[])?
        };
        Ok(())
    }

    fn copy(&self, from: &Memory, to: &mut Memory, bytes: usize) -> Result<(), Fault> {
        let (from, to) = (&from.whole, &mut to.whole);
        unsafe {
            self.queue
                .enqueue_copy_buffer(from, to, GUARD_BYTES, GUARD_BYTES, bytes, &[])?
        };
        Ok(self.queue.finish()?)
    }

    fn load(&self, image: &[u8], options: &str, symbol: &str) -> Result<Kernel, Fault> {
        let devices = self.context.devices();
        let mut program = unsafe { Program::create_from_binary(&self.context, devices, &[image])? };
        program.build(devices, options)?;
        Ok(Kernel::create(&program, symbol)?)
    }

    fn bind(
        &self,
        kernel: &mut Kernel,
        launch: &Launch,
        memories: &[&Memory],
    ) -> Result<(), Fault> {
        let device = self.context.default_device();
        // PoCL ends the process where a kernel has too much local memory, so this comes first.
        let own_bytes = kernel.get_local_mem_size(device)?;
        self.device
            .admit_local_memory(own_bytes + launch.local_bytes())?;
        let mut memories = memories.iter();
        for (index, argument) in (0..).zip(&launch.arguments) {
            let given = match &argument.supply {
                Supply::Value(bytes) => unsafe {
                    set_kernel_arg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast())
                        .map_err(ClError)
                },
                Supply::Local(bytes) => unsafe {
                    kernel.set_arg_local_buffer(index, *bytes as usize)
                },
                Supply::Buffer { .. } | Supply::Variable(_) => {
                    let memory = memories.next().map_or(ptr::null_mut(), |it| it.inner.get());
                    unsafe { kernel.set_arg(index, &memory) }
                }
            };
            given.map_err(|error| Fault::Driver(format!("{error} for `{}`", argument.name)))?;
        }
        Ok(())
    }

    fn run(&self, kernel: &Kernel, launch: &Launch, starts: &dyn Fn()) -> Result<f64, Fault> {
        let sizes = |sizes: &Vec<u64>| Vec::from_iter(sizes.iter().map(|&size| size as usize));
        let (global, local) = (sizes(&launch.global), launch.local.as_ref().map(sizes));
        let local_sizes = local.as_ref().map_or(ptr::null(), |local| local.as_ptr());
        if !self.device.is_cpu {
            starts();
        }
        let (id, dimensions) = (kernel.get(), global.len() as u32);
        let event = unsafe {
            (self.queue).enqueue_nd_range_kernel(
                id,
                dimensions,
                ptr::null(),
                global.as_ptr(),
                local_sizes,
                &[],
            )
        };
        // NVIDIA's driver names 256 as most kernels' limit and yet launches more, so the limit only
        // explains a launch that has failed.
        if event.is_err() {
            let most = kernel.get_work_group_size(self.context.default_device())?;
            admit_work_group(launch, most as u64)?;
        }
        let event = event?;
        if self.device.is_cpu {
            // PoCL compiles for the work-group's size at the first launch, which is no hang.
            self.queue.flush()?;
            while event.command_execution_status()?.0 > CL_RUNNING {
                std::thread::sleep(Duration::from_micros(200));
            }
            starts();
        }
        event.wait()?;
        let (start, end) = (
            event.profiling_command_start()?,
            event.profiling_command_end()?,
        );
        Ok(end.saturating_sub(start) as f64 / 1e6)
    }
}
