//! What a build tells without being run: its figures, and whether it could run at all.

use std::sync::Arc;

use super::accesses::accesses;
use super::builds::Build;
use super::defines::NearDefine;
use super::description::Description;
use super::marks::mark;
use super::plan::Plan;
use super::row::{Figures, Row, Setback};
use super::space::{Combination, Point};
use super::table::{Room, text};
use crate::analysis::wording::{caveat_names, resource_cells, resource_header};
use crate::analysis::{Kernel, Snapshot, Unit};
use crate::build::driver;
use crate::gpu::{MOST_WORK_ITEMS, Target};
use crate::measure::kernels::{Fault, Launch, Refusal};
use crate::source::{Code, Doubt};
use crate::toolchain::Cancel;

/// One combination's results.
pub(crate) struct Finished {
    pub point: Point,
    /// There is at least one. Each has the unit of its kernel, if it has a kernel.
    pub rows: Vec<(Row, Option<Unit>)>,
    pub build: Option<Arc<Build>>,
}

/// Builds one combination. Gives `None` when cancelled.
pub(crate) fn examine(plan: &Plan, point: &Point, cancel: &Cancel) -> Option<Finished> {
    let mut combination = plan.combination(point);
    let build = Arc::new(Build::new(plan, &combination, cancel)?);
    let language = plan.snapshot(&combination.options).language;
    let launch = plan.launch.sizes(&plan.names(&combination), language, None);
    combination.arguments.clear();
    let examined = |(key, kernel): (String, Kernel)| {
        let unit = at_launch(kernel, launch.as_ref().unwrap_or(&Launch::default()), false);
        let mut row = row_of(&combination, &build, &unit, key);
        let refusal = launch
            .clone()
            .and_then(|launch| admit(plan, Kernel::of(&unit).unwrap_or(kernel), &launch))
            .err();
        let is_idle = accesses(kernel).is_some_and(|it| !it.stores);
        let refused = refusal.map(|refusal| Setback::Fault(Fault::Refused(refusal)));
        row.setback = row
            .setback
            .or(refused)
            .or(is_idle.then_some(Setback::NoWork));
        (row, Some(unit))
    };
    let mut rows: Vec<_> = build.kernels().map(examined).collect();
    if rows.is_empty() {
        let mut row = without_kernel(&combination, &build);
        row.combination.target = build
            .report
            .targets
            .first()
            .unwrap_or(&combination.target)
            .clone();
        rows.push((row, None));
    }
    Some(Finished {
        point: point.clone(),
        rows,
        build: Some(build),
    })
}

pub(super) fn without_kernel(combination: &Combination, build: &Build) -> Row {
    let setback = Some(build.error().map_or(Setback::NoKernel, Setback::Compiler));
    Row {
        combination: combination.clone(),
        setback,
        ..Row::default()
    }
}

pub(super) fn row_of(combination: &Combination, build: &Build, unit: &Unit, key: String) -> Row {
    let figures = |kernel: Kernel| {
        let mut diagnostics = build.diagnostics.iter();
        let warning = diagnostics.find(|it| it.code == Code::Compiler && it.range == kernel.range);
        let notes = format!(
            "{} {}",
            caveat_names(&kernel.doubts),
            warning.map_or("", |it| &it.message)
        );
        Figures {
            name: kernel.name.clone(),
            key,
            target: kernel.target.clone(),
            vgprs: kernel.resources.vgprs,
            lds_bytes: kernel.resources.lds_bytes,
            scratch_bytes: kernel.resources.scratch_bytes,
            spills: kernel.resources.spills(),
            occupancy: kernel.resources.occupancy,
            loads: accesses(kernel).map(|it| it.loads),
            header: resource_header([kernel]).map(str::to_owned),
            cells: resource_cells(kernel),
            notes: notes.trim().to_owned(),
        }
    };
    let is_withheld = Kernel::of(unit).is_some_and(Kernel::is_withheld);
    Row {
        combination: combination.clone(),
        kernel: Kernel::of(unit).map(figures),
        setback: build.error().filter(|_| is_withheld).map(Setback::Compiler),
        ..Row::default()
    }
}

/// The kernel with the occupancy that it has at this launch's size and local memory. `is_whole`
/// says that the launch has its arguments, and so all of its local memory.
pub(super) fn at_launch(kernel: Kernel, launch: &Launch, is_whole: bool) -> Unit {
    let mut unit = kernel.unit.clone();
    let usage = unit.resources.as_deref_mut();
    let Some((figures, model)) = usage.and_then(|it| Some((&mut it.figures, it.model.as_mut()?)))
    else {
        return unit;
    };
    let narrowed = |count: u64| count.min(1 << 24) as u32;
    if let Some(size) = launch.work_group_size().map(narrowed) {
        model.usage.work_group_sizes = size..=size;
        figures.occupancy = Some(model.waves());
    }
    if is_whole || launch.shared_bytes > 0 {
        model.usage.lds_bytes = figures.lds_bytes.unwrap_or(0) + narrowed(launch.local_bytes());
        (figures.lds_bytes, figures.occupancy) = (Some(model.usage.lds_bytes), Some(model.waves()));
        unit.doubts
            .retain(|doubt| *doubt != Doubt::UnknownDynamicLds);
    }
    unit
}

fn admit(plan: &Plan, kernel: Kernel, launch: &Launch) -> Result<(), Refusal> {
    let device = match Target::parse(&kernel.target) {
        Ok(Target::Driver { platform, device }) => {
            let platforms = plan
                .platforms
                .get_or_init(|| driver::platforms().unwrap_or_default());
            platforms
                .get(platform)
                .and_then(|platform| platform.devices.get(device))
        }
        _ => None,
    };
    let most = device
        .and_then(|it| it.max_work_group_size)
        .map_or(MOST_WORK_ITEMS.into(), |it| it as u64);
    let own = kernel.resources.max_work_group_size.map(u64::from);
    let size = launch.work_group_size().or(own).unwrap_or(1);
    if size > most {
        return Err(Refusal::WorkGroupSize { size, most });
    }
    let bytes = kernel.resources.lds_bytes.unwrap_or(0).into();
    if let Some(most) = device
        .and_then(|it| it.local_memory_bytes)
        .filter(|&most| bytes > most)
    {
        return Err(Refusal::LocalMemory { bytes, most });
    }
    (kernel.resources.occupancy != Some(0))
        .then_some(())
        .ok_or(Refusal::NoOccupancy)
}

/// Builds the values on the target of the hints, and gives a plain text table. It blocks.
pub(crate) fn run_near_define(
    snapshot: &Snapshot,
    define: &NearDefine,
    cancel: &Cancel,
) -> Result<String, String> {
    let defines = vec![format!("{}={}", define.name, define.values.join(","))];
    let description = Description {
        defines,
        ..Description::default()
    };
    let targets = Vec::from_iter(snapshot.settings.gpu.first().cloned());
    let plan = Plan::without_comments(
        description,
        vec![(String::new(), snapshot.clone())],
        targets,
        false,
    )?;
    let points = plan.select(None)?.points;
    let finished = points
        .iter()
        .map_while(|point| examine(&plan, point, cancel));
    let mut rows: Vec<Row> = finished
        .flat_map(|it| it.rows)
        .map(|(row, _)| row)
        .collect();
    mark(&mut rows, false);
    Ok(text(&Vec::from_iter(&rows), false, Room::Editor))
}
