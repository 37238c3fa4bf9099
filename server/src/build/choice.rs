//! Which compiler builds a language for a GPU.

use std::sync::Arc;

use super::backend::Backend;
use super::{amdgcn, driver, nvptx};
use crate::config::Tools;
use crate::gpu::Target;
use crate::project::Language;
use crate::toolchain::Missing;

/// Starts no process.
pub(crate) fn backend(
    target: &Target,
    language: Language,
    tools: &Tools,
) -> Result<Arc<dyn Backend>, Missing> {
    Ok(match target {
        Target::Amd(name) => Arc::new(amdgcn::Amdgcn::new(name, language, tools)?),
        Target::Nvidia(name) => Arc::new(nvptx::Nvptx::new(name, language, tools)?),
        &Target::Driver { platform, device } => Arc::new(driver::Driver { platform, device }),
    })
}
