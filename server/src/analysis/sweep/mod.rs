//! Building one file with many values of its macros, and finding the builds that no other beats.

mod defines;
mod range;
mod rows;

use std::sync::Arc;

pub(crate) use defines::{NearDefine, near_define};
pub(crate) use range::{Axis, MOST_BUILDS};
pub(crate) use rows::{LEGEND, Row, rows, table};

use super::{Analyzer, Options, Report, Snapshot};
use crate::config::Budgets;
use crate::source::{Diagnostic, Severity};
use crate::toolchain::Cancel;

#[derive(Clone)]
pub(crate) struct Combination {
    /// Names and values.
    pub defines: Vec<(String, String)>,
    /// The set of build options, as the user wrote it.
    pub options: String,
    /// `None` is the default.
    pub target: Option<String>,
}

pub(crate) struct Build {
    pub combination: Combination,
    pub report: Report,
    /// The report's findings in words.
    pub diagnostics: Vec<Diagnostic>,
}

/// Every combination; the first axis changes slowest.
pub(crate) fn combinations(
    axes: &[Axis],
    option_sets: &[String],
    targets: &[String],
) -> Result<Vec<Combination>, String> {
    let sizes = axes
        .iter()
        .map(|axis| axis.values.len())
        .chain([option_sets.len(), targets.len()]);
    let total = sizes.fold(1u128, |total, size| {
        total.saturating_mul(size.max(1) as u128)
    });
    if total > MOST_BUILDS as u128 {
        return Err(format!(
            "{total} combinations are more than the limit of {MOST_BUILDS}; narrow a range"
        ));
    }
    // A combination's number has a digit for each list, and the last list has the lowest.
    let combination = |mut number: usize| {
        let mut next = |values: &[String]| {
            let value = values.get(number.checked_rem(values.len())?);
            number /= values.len();
            value.cloned()
        };
        let (target, options) = (next(targets), next(option_sets).unwrap_or_default());
        let define = |axis: &Axis| Some((axis.name.clone(), next(&axis.values)?));
        let mut defines: Vec<_> = axes.iter().rev().filter_map(define).collect();
        defines.reverse();
        Combination {
            defines,
            options,
            target,
        }
    };
    Ok((0..total as usize).map(combination).collect())
}

/// Compiles one combination. The snapshot has its build options already. `None` when cancelled.
pub(crate) fn build(
    snapshot: &Snapshot,
    combination: &Combination,
    cancel: &Cancel,
) -> Option<Build> {
    let mut snapshot = Snapshot {
        text: defines::with_values(&snapshot.text, &combination.defines).into(),
        options: Options::default(),
        ..snapshot.clone()
    };
    let settings = Arc::make_mut(&mut snapshot.settings);
    for (name, value) in &combination.defines {
        settings.define(&format!("{name}={value}"));
    }
    if let Some(target) = &combination.target {
        settings.gpu = vec![target.clone()];
    }
    // A sweep explores; most of its builds are meant to be thrown away.
    settings.budgets = Budgets::default();
    let report = Analyzer::default().finish(&snapshot, cancel);
    (!cancel.is_cancelled()).then(|| Build {
        combination: combination.clone(),
        diagnostics: report.diagnostics(),
        report,
    })
}

impl Build {
    pub fn error(&self) -> Option<&Diagnostic> {
        self.diagnostics
            .iter()
            .find(|diagnostic| diagnostic.severity == Severity::Error)
    }

    pub fn target(&self) -> &str {
        self.combination
            .target
            .as_ref()
            .or(self.report.targets.first())
            .map_or("", String::as_str)
    }
}

/// Builds the values on the target of the hints, and gives a plain text table. It blocks.
pub(crate) fn run_near_define(snapshot: &Snapshot, define: &NearDefine, cancel: &Cancel) -> String {
    let build_with = |value: &String| {
        let combination = Combination {
            defines: vec![(define.name.clone(), value.clone())],
            options: String::new(),
            target: snapshot.settings.gpu.first().cloned(),
        };
        build(snapshot, &combination, cancel)
    };
    let builds: Vec<Build> = define.values.iter().map_while(build_with).collect();
    format!("{}\n{}\n", table(&rows(&builds)), LEGEND)
}
