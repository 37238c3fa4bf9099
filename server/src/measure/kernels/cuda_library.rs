//! The few functions of NVIDIA's driver library that launching takes, as `cuda.h` declares them.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use libloading::Library;

use super::outcome::Fault;
use crate::toolchain::CUDA_DRIVER_LIBRARY;

pub(super) type Handle = *mut c_void;
pub(super) type DevicePointer = u64;

macro_rules! declare_functions {
    ($($method:ident = $symbol:literal ($($name:ident: $type:ty),*);)*) => {
        impl Cuda {$(
            /// # Safety
            /// The arguments must be as NVIDIA's function of this symbol wants them.
            #[allow(clippy::too_many_arguments)]
            pub unsafe fn $method(&self, $($name: $type),*) -> Result<(), Fault> {
                type Function = unsafe extern "C" fn($($type),*) -> c_int;
                static FOUND: OnceLock<Option<Function>> = OnceLock::new();
                let find = || unsafe { self.0.get::<Function>($symbol).ok().map(|found| *found) };
                let lacking = || Fault::Driver(format!("NVIDIA's driver is too old for {}", $symbol));
                let function = FOUND.get_or_init(find).ok_or_else(lacking)?;
                self.result(unsafe { function($($name),*) })
            }
        )*}
    };
}

pub(super) struct Cuda(Library);

declare_functions! {
    initialize = "cuInit"(flags: c_uint);
    driver_version = "cuDriverGetVersion"(version: &mut c_int);
    device_count = "cuDeviceGetCount"(count: &mut c_int);
    device = "cuDeviceGet"(device: &mut c_int, ordinal: c_int);
    device_name = "cuDeviceGetName"(name: *mut c_char, length: c_int, device: c_int);
    device_attribute = "cuDeviceGetAttribute"(value: &mut c_int, attribute: c_int, device: c_int);
    device_memory = "cuDeviceTotalMem_v2"(bytes: &mut usize, device: c_int);
    retain_context = "cuDevicePrimaryCtxRetain"(context: &mut Handle, device: c_int);
    set_context = "cuCtxSetCurrent"(context: Handle);
    allocate = "cuMemAlloc_v2"(pointer: &mut DevicePointer, bytes: usize);
    free = "cuMemFree_v2"(pointer: DevicePointer);
    copy_to_device = "cuMemcpyHtoD_v2"(to: DevicePointer, from: *const u8, bytes: usize);
    copy_to_host = "cuMemcpyDtoH_v2"(to: *mut u8, from: DevicePointer, bytes: usize);
    copy_on_device = "cuMemcpyDtoD_v2"(to: DevicePointer, from: DevicePointer, bytes: usize);
    load_module = "cuModuleLoadData"(module: &mut Handle, image: *const u8);
    unload_module = "cuModuleUnload"(module: Handle);
    function = "cuModuleGetFunction"(function: &mut Handle, module: Handle, name: *const c_char);
    variable = "cuModuleGetGlobal_v2"(pointer: &mut DevicePointer, bytes: &mut usize, module: Handle, name: *const c_char);
    function_attribute = "cuFuncGetAttribute"(value: &mut c_int, attribute: c_int, function: Handle);
    set_function_attribute = "cuFuncSetAttribute"(function: Handle, attribute: c_int, value: c_int);
    parameter = "cuFuncGetParamInfo"(function: Handle, index: usize, offset: &mut usize, bytes: &mut usize);
    launch = "cuLaunchKernel"(function: Handle, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint, block_x: c_uint, block_y: c_uint, block_z: c_uint, shared_bytes: c_uint, stream: Handle, parameters: *const *const u8, extra: Handle);
    create_event = "cuEventCreate"(event: &mut Handle, flags: c_uint);
    record_event = "cuEventRecord"(event: Handle, stream: Handle);
    wait_for_event = "cuEventSynchronize"(event: Handle);
    elapsed_time = "cuEventElapsedTime"(milliseconds: &mut f32, start: Handle, end: Handle);
}

impl Cuda {
    /// Only a child process may call this. The library stays loaded until that process ends.
    pub fn load() -> Result<&'static Cuda, Fault> {
        // SAFETY: the library is the system's own driver, whose initialisers are safe to run.
        let library = unsafe { Library::new(CUDA_DRIVER_LIBRARY) }.map_err(|_| {
            Fault::Driver(format!(
                "there is no {CUDA_DRIVER_LIBRARY}; running CUDA takes NVIDIA's driver"
            ))
        })?;
        let cuda = Box::leak(Box::new(Cuda(library)));
        // SAFETY: the call takes no pointer.
        unsafe { cuda.initialize(0) }?;
        Ok(cuda)
    }

    fn result(&self, code: c_int) -> Result<(), Fault> {
        type Naming = unsafe extern "C" fn(c_int, &mut *const c_char) -> c_int;
        if code == 0 {
            return Ok(());
        }
        let mut name = std::ptr::null();
        // SAFETY: the driver either leaves the pointer null or points it at a static string.
        let name = unsafe {
            let _ = self
                .0
                .get::<Naming>("cuGetErrorName")
                .map(|naming| naming(code, &mut name));
            (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
        };
        Err(Fault::Driver(
            name.unwrap_or_else(|| format!("CUDA error {code}")),
        ))
    }
}
