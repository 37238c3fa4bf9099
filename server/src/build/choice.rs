//! Which compiler builds a language for a GPU.

use std::sync::Arc;

use super::backend::Backend;
use super::{amdgcn, driver, nvptx};
use crate::gpu::Target;
use crate::project::Recipe;
use crate::toolchain::Missing;

/// Starts no process.
pub(crate) fn backend(target: &Target, recipe: &Recipe) -> Result<Arc<dyn Backend>, Missing> {
    let (language, tools) = (recipe.language, &recipe.settings.tools);
    Ok(match target {
        Target::Amd(name) => Arc::new(amdgcn::Amdgcn::new(name, language, tools)?),
        Target::Nvidia(name) => Arc::new(nvptx::Nvptx::new(name, language, tools)?),
        &Target::Driver { platform, device } => Arc::new(driver::Driver { platform, device }),
    })
}
