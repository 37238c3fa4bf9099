//! Running cubins through NVIDIA's driver, with no SDK.

use std::ffi::{CStr, CString, c_int};
use std::ptr::null_mut;

use super::contents::contents;
use super::cuda_library::{Cuda, DevicePointer, Handle};
use super::device::{Address, Device};
use super::driver::{Driver, GUARD_BYTES, admit_work_group};
use super::launch::{Buffer, Launch, Supply};
use super::outcome::{Fault, Refusal};

// These are values of `CUdevice_attribute`.
const MOST_THREADS: c_int = 1;
const LONGEST_BLOCK_SIDES: [c_int; 3] = [2, 3, 4];
const LONGEST_GRID_SIDES: [c_int; 3] = [5, 6, 7];
const MAJOR_CAPABILITY: c_int = 75;
const MINOR_CAPABILITY: c_int = 76;
const MOST_SHARED_BYTES: c_int = 97;

// These are values of `CUfunction_attribute`.
const MOST_THREADS_OF_FUNCTION: c_int = 0;
const STATIC_SHARED_BYTES: c_int = 1;
const MOST_DYNAMIC_SHARED_BYTES: c_int = 8;

pub(super) struct CudaDevice {
    cuda: &'static Cuda,
    device: Device,
    start: Handle,
    end: Handle,
}

pub(super) struct Memory(&'static Cuda, DevicePointer);

pub(super) struct Kernel {
    cuda: &'static Cuda,
    module: Handle,
    function: Handle,
    parameters: Vec<Vec<u8>>,
}

// SAFETY: throughout this file, the driver gets handles that it gave out itself, and pointers to
// values that outlive the call with their true lengths.

/// Every device, in the order that `cuda:N` counts.
pub(super) fn devices() -> Result<Vec<Device>, Fault> {
    let (cuda, mut count) = (Cuda::load()?, 0);
    unsafe { cuda.device_count(&mut count)? };
    (0..count as usize)
        .map(|number| Ok(describe(cuda, number)?.1))
        .collect()
}

fn describe(cuda: &Cuda, number: usize) -> Result<(c_int, Device), Fault> {
    let (mut id, mut name, mut memory_bytes, mut version) = (0, [0u8; 256], 0, 0);
    unsafe {
        cuda.device(&mut id, number as c_int)?;
        cuda.device_name(name.as_mut_ptr().cast(), name.len() as c_int, id)?;
        cuda.device_memory(&mut memory_bytes, id)?;
        cuda.driver_version(&mut version)?;
    }
    let attribute = |attribute| {
        let mut value = 0;
        unsafe { cuda.device_attribute(&mut value, attribute, id) }.map(|()| value as u64)
    };
    let three = |attributes: [c_int; 3]| attributes.map(attribute).into_iter().collect();
    let (longest_sides, most_groups): (Result<_, _>, Result<_, _>) =
        (three(LONGEST_BLOCK_SIDES), three(LONGEST_GRID_SIDES));
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
    let device = Device {
        address: Address::Cuda(number),
        name: name.to_string_lossy().into_owned(),
        driver_version: format!("CUDA {}.{}", version / 1000, version % 1000 / 10),
        target: format!(
            "sm_{}{}",
            attribute(MAJOR_CAPABILITY)?,
            attribute(MINOR_CAPABILITY)?
        ),
        is_cpu: false,
        most_work_items: attribute(MOST_THREADS)?,
        longest_sides: longest_sides?,
        most_groups: most_groups?,
        local_bytes: attribute(MOST_SHARED_BYTES)?,
        largest_buffer_bytes: memory_bytes as u64,
        memory_bytes: memory_bytes as u64,
    };
    Ok((id, device))
}

impl CudaDevice {
    pub fn open(number: usize) -> Result<CudaDevice, Fault> {
        let cuda = Cuda::load()?;
        let (id, device) = describe(cuda, number)?;
        let (mut context, mut start, mut end) = (null_mut(), null_mut(), null_mut());
        unsafe {
            cuda.retain_context(&mut context, id)?;
            cuda.set_context(context)?;
            cuda.create_event(&mut start, 0)?;
            cuda.create_event(&mut end, 0)?;
        }
        Ok(CudaDevice {
            cuda,
            device,
            start,
            end,
        })
    }
}

impl Driver for CudaDevice {
    type Memory = Memory;
    type Kernel = Kernel;

    fn device(&self) -> &Device {
        &self.device
    }

    fn allocate(&self, bytes: usize) -> Result<Memory, Fault> {
        let mut pointer = 0;
        unsafe { self.cuda.allocate(&mut pointer, bytes + 2 * GUARD_BYTES)? };
        Ok(Memory(self.cuda, pointer))
    }

    fn write(&self, memory: &mut Memory, offset: usize, bytes: &[u8]) -> Result<(), Fault> {
        unsafe {
            self.cuda
                .copy_to_device(memory.at(offset), bytes.as_ptr(), bytes.len())
        }
    }

    fn read(&self, memory: &Memory, offset: usize, bytes: &mut [u8]) -> Result<(), Fault> {
        unsafe {
            self.cuda
                .copy_to_host(bytes.as_mut_ptr(), memory.at(offset), bytes.len())
        }
    }

    fn copy(&self, from: &Memory, to: &mut Memory, bytes: usize) -> Result<(), Fault> {
        unsafe {
            self.cuda
                .copy_on_device(to.at(GUARD_BYTES), from.at(GUARD_BYTES), bytes)
        }
    }

    fn load(&self, image: &[u8], _: &str, symbol: &str) -> Result<Kernel, Fault> {
        let (cuda, mut module) = (self.cuda, null_mut());
        unsafe { cuda.load_module(&mut module, image.as_ptr())? };
        let mut kernel = Kernel {
            cuda,
            module,
            function: null_mut(),
            parameters: Vec::new(),
        };
        let symbol = CString::new(symbol).unwrap_or_default();
        unsafe { cuda.function(&mut kernel.function, module, symbol.as_ptr())? };
        Ok(kernel)
    }

    fn bind(
        &self,
        kernel: &mut Kernel,
        launch: &Launch,
        memories: &[&Memory],
    ) -> Result<(), Fault> {
        admit_work_group(launch, kernel.attribute(MOST_THREADS_OF_FUNCTION)?)?;
        let own_bytes = kernel.attribute(STATIC_SHARED_BYTES)?;
        self.device
            .admit_local_memory(own_bytes + launch.shared_bytes)?;
        if launch.shared_bytes > kernel.attribute(MOST_DYNAMIC_SHARED_BYTES)? {
            let (function, bytes) = (kernel.function, launch.shared_bytes as c_int);
            unsafe {
                self.cuda
                    .set_function_attribute(function, MOST_DYNAMIC_SHARED_BYTES, bytes)?
            };
        }
        let mut pointers = memories.iter().map(|memory| memory.at(GUARD_BYTES));
        for argument in &launch.arguments {
            let name = &argument.name;
            match &argument.supply {
                Supply::Value(bytes) => kernel.add_parameter(name, bytes)?,
                Supply::Variable(buffer) => kernel.fill_variable(name, buffer)?,
                Supply::Buffer { .. } | Supply::Local(_) => {
                    kernel.add_parameter(name, &pointers.next().unwrap_or(0).to_le_bytes())?;
                }
            }
        }
        match kernel.next_parameter_bytes() {
            Some(wanted) => Err(wrong_size("a further parameter", 0, wanted)),
            None => Ok(()),
        }
    }

    fn run(&self, kernel: &Kernel, launch: &Launch, starts: &dyn Fn()) -> Result<f64, Fault> {
        let side = |sides: &[u64], dimension: usize| sides.get(dimension).copied().unwrap_or(1);
        let local = launch.local.as_deref().unwrap_or_default();
        let [x, y, z] = [0, 1, 2].map(|dimension| side(local, dimension) as u32);
        let [columns, rows, layers] =
            [0, 1, 2].map(|it| (side(&launch.global, it) / side(local, it)) as u32);
        let parameters: Vec<_> = kernel
            .parameters
            .iter()
            .map(|bytes| bytes.as_ptr())
            .collect();
        let (cuda, stream, shared_bytes) = (self.cuda, null_mut(), launch.shared_bytes as u32);
        let mut milliseconds = 0.0;
        starts();
        unsafe {
            cuda.record_event(self.start, stream)?;
            cuda.launch(
                kernel.function,
                columns,
                rows,
                layers,
                x,
                y,
                z,
                shared_bytes,
                stream,
                parameters.as_ptr(),
                null_mut(),
            )?;
            cuda.record_event(self.end, stream)?;
            cuda.wait_for_event(self.end)?;
            cuda.elapsed_time(&mut milliseconds, self.start, self.end)?;
        }
        Ok(milliseconds.into())
    }
}

impl Memory {
    fn at(&self, offset: usize) -> DevicePointer {
        self.1 + offset as u64
    }
}

impl Kernel {
    fn attribute(&self, attribute: c_int) -> Result<u64, Fault> {
        let mut value = 0;
        unsafe {
            self.cuda
                .function_attribute(&mut value, attribute, self.function)?
        };
        Ok(value as u64)
    }

    /// `None` past the last parameter, and from drivers older than CUDA 12.4.
    fn next_parameter_bytes(&self) -> Option<usize> {
        let (index, mut offset, mut bytes) = (self.parameters.len(), 0, 0);
        unsafe {
            self.cuda
                .parameter(self.function, index, &mut offset, &mut bytes)
        }
        .ok()?;
        Some(bytes)
    }

    /// The types of CUDA's parameters are read from the source, so the cubin gets the last word.
    fn add_parameter(&mut self, name: &str, bytes: &[u8]) -> Result<(), Fault> {
        match self.next_parameter_bytes() {
            Some(wanted) if wanted != bytes.len() => {
                return Err(wrong_size(name, bytes.len(), wanted));
            }
            _ => self.parameters.push(bytes.to_vec()),
        }
        Ok(())
    }

    fn fill_variable(&self, name: &str, buffer: &Buffer) -> Result<(), Fault> {
        let (symbol, bytes) = (CString::new(name).unwrap_or_default(), contents(buffer)?);
        let (mut pointer, mut room) = (0, 0);
        // The compiler drops a variable that this build does not use.
        if unsafe {
            self.cuda
                .variable(&mut pointer, &mut room, self.module, symbol.as_ptr())
        }
        .is_err()
        {
            return Ok(());
        }
        if bytes.len() > room {
            return Err(wrong_size(name, bytes.len(), room));
        }
        unsafe {
            self.cuda
                .copy_to_device(pointer, bytes.as_ptr(), bytes.len())
        }
    }
}

fn wrong_size(name: &str, bytes: usize, wanted: usize) -> Fault {
    let (name, bytes, wanted) = (name.to_owned(), bytes as u64, wanted as u64);
    Refusal::ArgumentSize {
        name,
        bytes,
        wanted,
    }
    .into()
}

impl Drop for Memory {
    fn drop(&mut self) {
        let _ = unsafe { self.0.free(self.1) };
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        let _ = unsafe { self.cuda.unload_module(self.module) };
    }
}
