//! A sweep's results as rows.

use std::collections::{HashMap, HashSet};

use super::Build;
use crate::analysis::Kernel;
use crate::analysis::wording::{caveat_names, resource_cells, resource_header};
use crate::source::{Code, Table};

pub(crate) const LEGEND: &str =
    "* no other build of that kernel and target beats it on VGPRs, LDS, scratch and occupancy";

pub(crate) struct Row<'a> {
    pub build: &'a Build,
    /// `None` for a build that gave no kernel.
    pub kernel: Option<Kernel<'a>>,
    /// No other row is as good in every way and better in one.
    pub best: bool,
}

/// Less is better in each place. A figure that is not known counts as the worst.
type Costs = [u32; 4];

fn costs(kernel: Kernel) -> Option<Costs> {
    let resources = kernel.resources;
    let idle = resources.occupancy.map(|waves| u32::MAX - waves);
    let costs = [
        resources.vgprs,
        resources.lds_bytes,
        resources.scratch_bytes,
        idle,
    ];
    costs
        .iter()
        .any(Option::is_some)
        .then(|| costs.map(|cost| cost.unwrap_or(u32::MAX)))
}

pub(crate) fn rows<'a>(builds: impl IntoIterator<Item = &'a Build>) -> Vec<Row<'a>> {
    let mut rows = Vec::new();
    let mut rivals: HashMap<(&str, &str), HashSet<Costs>> = HashMap::new();
    for build in builds {
        for kernel in build.report.kernels() {
            rivals
                .entry((&kernel.unit.symbol, &kernel.unit.target))
                .or_default()
                .extend(costs(kernel));
            rows.push(Row {
                build,
                kernel: Some(kernel),
                best: false,
            });
        }
        if build.report.kernels().next().is_none() {
            rows.push(Row {
                build,
                kernel: None,
                best: false,
            });
        }
    }
    for row in &mut rows {
        let Some((kernel, own)) = row.kernel.and_then(|kernel| Some((kernel, costs(kernel)?)))
        else {
            continue;
        };
        let beats = |other: &Costs| {
            *other != own && other.iter().zip(own).all(|(&other, own)| other <= own)
        };
        row.best = !rivals[&(kernel.unit.symbol.as_str(), kernel.unit.target.as_str())]
            .iter()
            .any(beats);
    }
    rows
}

impl Row<'_> {
    /// The error, else the caveats and what the compiler holds against the kernel as a whole.
    fn notes(&self) -> String {
        let Some(kernel) = self.kernel.filter(|_| self.error().is_none()) else {
            return format!("error: {}", self.error().unwrap_or_default());
        };
        let mut diagnostics = self.build.diagnostics.iter();
        let warning =
            diagnostics.find(|found| found.code == Code::Compiler && found.range == kernel.range);
        let warning = warning.map_or("", |warning| &warning.message);
        format!("{} {warning}", caveat_names(&kernel.doubts))
            .trim()
            .into()
    }

    /// Why the row has no figures.
    pub fn error(&self) -> Option<String> {
        if self.kernel.and_then(costs).is_some() {
            return None;
        }
        match self.build.error() {
            Some(error) => Some(format!(
                "line {}: {}",
                error.range.start.line, error.message
            )),
            None => self.kernel.is_none().then(|| "no kernel".into()),
        }
    }
}

pub(crate) fn table(rows: &[Row]) -> Table {
    let mut table = Table::default();
    let names = rows
        .iter()
        .take(1)
        .flat_map(|row| &row.build.combination.defines)
        .map(|(name, _)| name.as_str());
    table.row(
        names
            .chain(["options", "target", "kernel"])
            .chain(resource_header(rows.iter().filter_map(|row| row.kernel)))
            .chain(["best", "notes"]),
    );
    for row in rows {
        let combination = &row.build.combination;
        let mut cells: Vec<String> = combination
            .defines
            .iter()
            .map(|(_, value)| value.clone())
            .collect();
        cells.extend([combination.options.clone(), row.build.target().into()]);
        cells.push(
            row.kernel
                .map(|kernel| kernel.name.clone())
                .unwrap_or_default(),
        );
        cells.extend(row.kernel.map(resource_cells).unwrap_or_default());
        cells.push(if row.best { "*" } else { "" }.into());
        cells.push(row.notes());
        table.row(cells);
    }
    table
}
