//! The sizes of one combination's launch.

use super::recipe::LaunchRecipe;
use crate::analysis::Language;
use crate::analysis::sweep::expression::{Expression, Names};
use crate::measure::kernels::{Launch, Refusal};

impl LaunchRecipe {
    /// A launch that has no arguments yet. `required` is the kernel's `reqd_work_group_size`.
    pub fn sizes(
        &self,
        names: Names,
        language: Language,
        required: Option<[u64; 3]>,
    ) -> Result<Launch, Refusal> {
        let counts = |sizes: &[Expression]| {
            let counts = sizes.iter().map(|size| size.count(names, 1));
            counts
                .collect::<Result<Vec<u64>, _>>()
                .map_err(Refusal::Size)
        };
        let (mut global, mut local) = (counts(&self.extents)?, counts(&self.local)?);
        if let Some(required) = required {
            let side = |dimension: usize| local.get(dimension).copied().unwrap_or(1);
            if !local.is_empty() && [0, 1, 2].map(side) != required {
                return Err(Refusal::RequiredSize { required });
            }
            local = required[..=required.iter().rposition(|&side| side > 1).unwrap_or(0)].to_vec();
        }
        if !local.is_empty() {
            let dimensions = global.len().max(local.len());
            local.resize(dimensions, 1);
            global.resize(dimensions, 1);
        }
        for (extent, &side) in global.iter_mut().zip(&local) {
            if self.is_grid {
                *extent = extent.saturating_mul(side);
            } else if language == Language::Cuda {
                // CUDA's programs round the grid up, where OpenCL's drivers refuse such a size.
                *extent = extent.div_ceil(side).saturating_mul(side);
            }
        }
        let shared = self
            .shared
            .as_ref()
            .map(|bytes| bytes.count(names, 0))
            .transpose();
        Ok(Launch {
            arguments: Vec::new(),
            global,
            local: (!local.is_empty()).then_some(local),
            shared_bytes: shared.map_err(Refusal::Size)?.unwrap_or(0),
        })
    }
}
