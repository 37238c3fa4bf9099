//! A sweep's rows as text, CSV or JSON.

use serde_json::{Value, json};

use super::plan::Plan;
use crate::analysis::sweep::{self, Row};
use crate::cli::output::{Format, csv, json};

pub(super) struct Results<'a> {
    pub plan: &'a Plan,
    pub format: Format,
    pub header: bool,
}

impl Results<'_> {
    pub fn text(&self, rows: &[Row]) -> String {
        match self.format {
            Format::Text if rows.is_empty() => String::new(),
            Format::Text => format!("{}\n{}\n", sweep::table(rows), sweep::LEGEND),
            Format::Csv => self.csv(rows),
            Format::Json => {
                let runs = rows.chunk_by(|one, other| std::ptr::eq(one.build, other.build));
                json::document("runs", runs.map(|rows| self.run(rows)))
            }
        }
    }

    pub fn csv_header(&self) -> String {
        let start = ["label", "path"]
            .into_iter()
            .chain(self.plan.macros())
            .chain(["options"]);
        csv::record(start.chain(csv::KERNEL_COLUMNS).chain(["best", "error"]))
    }

    fn csv(&self, rows: &[Row]) -> String {
        let header = self.header.then(|| self.csv_header());
        let record = |row: &Row| {
            let combination = &row.build.combination;
            let mut cells = vec![
                self.plan.label().unwrap_or_default().into(),
                self.plan.path(),
            ];
            cells.extend(combination.defines.iter().map(|(_, value)| value.clone()));
            cells.push(combination.options.clone());
            let only_target = |column| {
                if column == "target" {
                    row.build.target().into()
                } else {
                    String::new()
                }
            };
            cells.extend(
                row.kernel
                    .map_or_else(|| csv::KERNEL_COLUMNS.map(only_target), csv::kernel_cells),
            );
            cells.extend([row.best.to_string(), row.error().unwrap_or_default()]);
            csv::record(cells)
        };
        header.into_iter().chain(rows.iter().map(record)).collect()
    }

    /// The rows of one build.
    fn run(&self, rows: &[Row]) -> Value {
        let build = rows[0].build;
        let combination = &build.combination;
        let kernel = |row: &Row| {
            let mut kernel = json::kernel(row.kernel?);
            kernel["best"] = row.best.into();
            Some(kernel)
        };
        let text = &self.plan.snapshot(&combination.options).text;
        json!({
            "label": self.plan.label(),
            "defines": combination.defines.iter().cloned().collect::<Value>(),
            "options": combination.options,
            "target": build.target(),
            "kernels": rows.iter().filter_map(kernel).collect::<Value>(),
            "diagnostics": json::diagnostics(&self.plan.path(), text, &build.diagnostics),
        })
    }
}
