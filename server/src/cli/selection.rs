//! `--function` and `--top`, which cut a report down to the loops that matter.

use std::cmp::Ordering;
use std::num::NonZeroUsize;

use anyhow::{Result, bail};
use clap::Args;

use super::output::FileReport;
use crate::analysis::{Finding, FunctionFilter, Issue, Report, Unit, UnitKind};
use crate::cpu::Cycles;

#[derive(Args)]
pub(super) struct Selection {
    /// Keep only the functions and kernels of this name; * and ? are wildcards
    #[arg(long, value_name = "PATTERN", value_parser = FunctionFilter::new)]
    pub function: Option<FunctionFilter>,
    /// Keep only the N costliest loops of all the files, the costliest first: by a profile, else by cycles
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,
}

impl Selection {
    /// A file with nothing to show is left out of the text, as a selection empties most files.
    pub fn is_active(&self) -> bool {
        self.function.is_some() || self.top.is_some()
    }
}

/// Takes the files one by one. With `--top` it holds them back until all are known.
pub(super) struct Selector<'a> {
    selection: &'a Selection,
    held: Vec<FileReport>,
    has_match: bool,
}

impl<'a> Selector<'a> {
    pub fn new(selection: &'a Selection) -> Selector<'a> {
        Selector {
            selection,
            held: Vec::new(),
            has_match: false,
        }
    }

    /// Gives the file back if it can be printed now.
    pub fn add(&mut self, mut file: FileReport) -> Option<FileReport> {
        if let Some(filter) = &self.selection.function {
            file.reports
                .iter_mut()
                .for_each(|it| keep_functions(it, filter));
            self.has_match |= file.kernels().next().is_some()
                || !file.loops().is_empty()
                || file.gpu_loops().next().is_some();
        }
        let Some(top) = self.selection.top else {
            return Some(file);
        };
        keep_costliest(&mut file, top.get());
        self.held.push(file);
        None
    }

    /// Gives the files that were held back, the one with the costliest loop first.
    pub fn finish(&mut self) -> Vec<FileReport> {
        let mut files = std::mem::take(&mut self.held);
        let of_file = |(index, file)| costs(file).into_iter().map(move |cost| (cost, index));
        let mut ranked: Vec<(Cost, usize)> = files.iter().enumerate().flat_map(of_file).collect();
        ranked.sort_by(|a, b| higher_first(&a.0, &b.0));
        ranked.truncate(self.selection.top.map_or(0, NonZeroUsize::get));
        for (index, file) in files.iter_mut().enumerate() {
            keep_costliest(file, ranked.iter().filter(|it| it.1 == index).count());
        }
        let highest = |file: &FileReport| costs(file).first().copied().unwrap_or((-1.0, 0.0));
        files.sort_by(|a, b| higher_first(&highest(a), &highest(b)));
        files
    }

    /// An empty report could be taken for a function that costs nothing.
    pub fn check_match(&self) -> Result<()> {
        match &self.selection.function {
            Some(FunctionFilter { pattern, .. }) if !self.has_match => bail!(
                "no kernel, and no function with a loop, is named {pattern}; \
                 --function '*{}*' matches a part of a name",
                pattern.trim_matches('*')
            ),
            _ => Ok(()),
        }
    }
}

/// A loop's share of the profile ranks it, and its cycles do where shares are equal or there are none.
type Cost = (f64, Cycles);

fn cost_of(unit: &Unit) -> Option<Cost> {
    Some((
        unit.share.unwrap_or(0.0),
        unit.cycle_figure()?.value.unwrap_or(0.0),
    ))
}

fn higher_first(one: &Cost, other: &Cost) -> Ordering {
    (other.0.total_cmp(&one.0)).then(other.1.total_cmp(&one.1))
}

/// Where several cores are compared, the first one ranks the loops.
fn costs(file: &FileReport) -> Vec<Cost> {
    let loops = file.reports.first().into_iter().flat_map(|it| &it.units);
    loops.filter_map(cost_of).collect()
}

fn keep_costliest(file: &mut FileReport, count: usize) {
    let costs = costs(file);
    let mut order: Vec<usize> = (0..costs.len()).collect();
    order.sort_by(|&a, &b| higher_first(&costs[a], &costs[b]));
    order.truncate(count);
    for report in &mut file.reports {
        let loops: Vec<Unit> = report
            .units
            .extract_if(.., |it| it.cycle_figure().is_some())
            .collect();
        report
            .units
            .extend(order.iter().filter_map(|&it| loops.get(it).cloned()));
        drop_findings_of_others(report);
    }
}

fn keep_functions(report: &mut Report, filter: &FunctionFilter) {
    report.units.retain(|unit| {
        let own_name = Some(&unit.name).filter(|_| unit.kind == UnitKind::Kernel);
        let mut names = unit.function.iter().chain(own_name).chain([&unit.symbol]);
        // A kernel's lines are found through the code of its file.
        unit.gpu_code.is_some() || names.any(|name| !name.is_empty() && filter.matches_symbol(name))
    });
    drop_findings_of_others(report);
}

/// Findings on the file as a whole stay, as they may be why a function is missing.
fn drop_findings_of_others(report: &mut Report) {
    let units = &report.units;
    report
        .findings
        .retain(|finding: &Finding| match &finding.issue {
            Issue::Kernel(kernel, _) => units.iter().any(|it| it.name == kernel.name),
            Issue::PortPressure(unit) | Issue::CarriedDependency(unit) => units
                .iter()
                .any(|it| (it.range, &it.function) == (unit.range, &unit.function)),
            _ => true,
        });
}
