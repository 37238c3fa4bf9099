//! Which compiler builds a language for a GPU.

use std::sync::Arc;

use super::backend::Backend;
use super::{amdgcn, driver, nvptx};
use crate::gpu::Target;
use crate::project::Recipe;
use crate::toolchain::Missing;

/// Starts no process.
pub(crate) fn backend(target: &Target, recipe: &Recipe) -> Result<Arc<dyn Backend>, Missing> {
    Ok(match target {
        Target::Amd(name) => Arc::new(amdgcn::Amdgcn::new(name, recipe)?),
        Target::Nvidia(name) => Arc::new(nvptx::Nvptx::new(name, recipe)?),
        &Target::Driver { platform, device } => Arc::new(driver::Driver { platform, device }),
    })
}
