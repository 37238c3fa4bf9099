//! The names that a description sweeps, with their values.

use super::description::Description;
use super::launch::LaunchRecipe;
use super::range::Axis;
use super::space::Role;
use crate::config::Layers;

/// `--max-registers` sweeps this name, so that conditions and plots can use it as any other.
pub(super) const REGISTER_CAP: &str = "max_registers";

pub(super) fn named_axes(
    description: &Description,
    launch: &LaunchRecipe,
) -> Result<Vec<(Role, Axis)>, String> {
    let cap = description
        .max_registers
        .as_ref()
        .map(|range| format!("{REGISTER_CAP}={range}"));
    let mut axes = Vec::new();
    for define in description.defines.iter().chain(&cap) {
        let axis = Axis::parse(define)?;
        Layers::default().set_flag("defines", define.as_str().into())?;
        let is_problem = description.problem_macros.contains(&axis.name);
        axes.push((
            if is_problem {
                Role::Problem
            } else {
                Role::Macro
            },
            axis,
        ));
    }
    if let Some((_, caps)) = axes.last().filter(|_| cap.is_some())
        && caps
            .values
            .iter()
            .any(|value| value.parse::<u16>().is_err())
    {
        return Err("--max-registers takes whole numbers, as in 0,32,64".into());
    }
    let is_swept = |name: &&String| axes.iter().any(|(_, axis)| axis.name == **name);
    if let Some(name) = description
        .problem_macros
        .iter()
        .find(|name| !is_swept(name))
    {
        return Err(format!("--problem names `{name}`, which no -D sweeps"));
    }
    axes.extend(launch.axes.iter().cloned());
    for (index, (_, axis)) in axes.iter().enumerate() {
        if axes[..index]
            .iter()
            .any(|(_, earlier)| earlier.name == axis.name)
        {
            return Err(format!(
                "`{}` is swept twice; give all of its values in one -D, with commas between",
                axis.name
            ));
        }
    }
    Ok(axes)
}
