//! A kernel's occupancy at the size that it is launched with.

use super::placement::Placed;
use crate::config::Settings;
use crate::gpu::{CompiledKernel, Doubt, GroupSize, Machine, Occupancy, base_name};
use crate::project::Launch;

/// The kernel with the work-group size and the local memory that it is given at launch. The file's
/// own launches tell those, or else the settings.
pub(super) fn at_launch(placed: &Placed, settings: &Settings) -> CompiledKernel {
    launched(placed.kernel.clone(), &placed.name, placed.launch, settings)
}

pub(in crate::analysis) fn launched(
    mut kernel: CompiledKernel,
    name: &str,
    launch: Launch,
    settings: &Settings,
) -> CompiledKernel {
    if kernel.doubts.iter().any(Doubt::withholds) {
        return kernel;
    }
    let mut names = [name, base_name(name), "*"].into_iter();
    let set_bytes = names
        .find_map(|name| settings.local_bytes.get(name))
        .copied();
    let more_bytes = match kernel.dynamic_lds {
        true => set_bytes
            .or(launch.shared_bytes)
            .filter(|_| kernel.model.is_some()),
        false => Some(0),
    };
    if more_bytes.is_none() {
        kernel.doubts.push(Doubt::UnknownDynamicLds);
    }
    let Some(model) = &kernel.model else {
        return kernel;
    };
    let mut model = model.with_more_lds(more_bytes.unwrap_or(0));
    let fits = |size: &u32| {
        kernel
            .resources
            .max_work_group_size
            .is_none_or(|most| *size <= most)
    };
    let launched = launch.threads.filter(fits);
    let size = match kernel.group_size {
        GroupSize::Required(size) => Some(size),
        GroupSize::AtMost(most) => launched.or(Some(most)),
        GroupSize::Open => launched.or(settings.work_group_size.filter(fits)),
    };
    match size {
        Some(size) => model = model.with_group_size(size),
        None => kernel.doubts.extend(doubt_of_unknown_size(&model)),
    }
    kernel.resources.occupancy = Some(model.waves());
    kernel.model = Some(model);
    kernel
}

/// The size matters if another common one gives another figure.
fn doubt_of_unknown_size(model: &Occupancy) -> Option<Doubt> {
    let (common, doubt) = match model.machine {
        Machine::Amd(_) => ([64, 256], Doubt::BestGroupSize),
        Machine::Nvidia(_) => (
            [128, 512],
            Doubt::AssumedGroupSize(*model.work_group_sizes().end()),
        ),
    };
    let differs = |size| model.with_group_size(size).waves() != model.waves();
    common.into_iter().any(differs).then_some(doubt)
}
