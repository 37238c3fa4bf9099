//! A kernel's parameters, as an OpenCL driver tells them.

use opencl3::device::Device;
use opencl3::kernel::{
    CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ADDRESS_LOCAL,
    CL_KERNEL_ARG_TYPE_CONST, Kernel,
};

use crate::gpu::{Parameter, Passing, Signature};

pub(super) fn signature(kernel: &Kernel, device: &Device) -> Option<Signature> {
    let parameters = (0..kernel.num_args().ok()?).map(|index| parameter(kernel, index).ok());
    let required_size = match kernel.get_compile_work_group_size(device.id()).as_deref() {
        Ok(&[x, y, z]) if x > 0 => Some([x, y, z].map(|size| size as u64)),
        _ => None,
    };
    Some(Signature {
        parameters: parameters.collect::<Option<_>>()?,
        required_size,
    })
}

fn parameter(kernel: &Kernel, index: u32) -> opencl3::Result<Parameter> {
    let is_const = kernel.get_arg_type_qualifier(index)? & u64::from(CL_KERNEL_ARG_TYPE_CONST) != 0;
    let type_name = kernel.get_arg_type_name(index)?;
    let passing = match kernel.get_arg_address_qualifier(index)? {
        // An image is in global memory too, but is no pointer.
        _ if !type_name.contains('*') => Passing::Value,
        CL_KERNEL_ARG_ADDRESS_LOCAL => Passing::Local,
        CL_KERNEL_ARG_ADDRESS_CONSTANT => Passing::ReadOnlyBuffer,
        CL_KERNEL_ARG_ADDRESS_GLOBAL if is_const => Passing::ReadOnlyBuffer,
        _ => Passing::Buffer,
    };
    Ok(Parameter {
        name: kernel.get_arg_name(index)?,
        type_name: type_name.trim_end_matches(['*', ' ']).to_owned(),
        passing,
    })
}
