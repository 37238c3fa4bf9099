//! A build in the form that a driver loads, so that what is timed is what the figures describe.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

#[derive(Debug, Default)]
pub(crate) struct Executable {
    /// A cubin, or the program binary of an OpenCL driver.
    pub image: Vec<u8>,
    /// An OpenCL driver wants the build options again when it loads a binary.
    pub options: String,
    /// By symbol. Only OpenCL drivers tell these.
    pub signatures: HashMap<String, Signature>,
}

impl Executable {
    pub fn of_cubin(image: Vec<u8>) -> Arc<Executable> {
        Arc::new(Executable {
            image,
            ..Executable::default()
        })
    }
}

/// What a kernel takes when it is launched.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Signature {
    pub parameters: Vec<Parameter>,
    /// The size in `reqd_work_group_size`.
    pub required_size: Option<[u64; 3]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Parameter {
    pub name: String,
    /// The type of the value, or of what it points to. It may be the name of a `typedef`.
    pub type_name: String,
    pub passing: Passing,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Passing {
    Value,
    /// A pointer to `const` or `__constant` memory.
    ReadOnlyBuffer,
    Buffer,
    /// A pointer to `__local` memory.
    Local,
}
