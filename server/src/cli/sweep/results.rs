//! A sweep's rows as text, CSV, JSON or T4.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::arguments::Format;
use super::record::{Entry, Record};
use super::t4;
use crate::analysis::sweep::{self, Combination, Point, Row, wording};
use crate::cli::output::{csv, json};

/// The fields that timing adds to a kernel in JSON, and the columns that it adds to CSV.
pub(super) const TIMED_FIELDS: [&str; 5] = [
    "time_ms",
    "spread",
    "gflops",
    "gbytes_per_second",
    "correct",
];
/// It starts the CSV column of an argument, whose name could be that of another column.
pub(super) const ARGUMENT_PREFIX: &str = "arg_";

pub(super) struct Results {
    pub format: Format,
    pub has_header: bool,
    pub is_timed: bool,
    /// A combination with the names that every row has.
    pub columns: Combination,
    pub records: BTreeMap<Point, Record>,
}

impl Results {
    /// The marks are those of the last call of `text`.
    pub fn rows(&self) -> Vec<&Row> {
        self.records
            .values()
            .flat_map(|record| &record.entries)
            .map(|entry| &entry.row)
            .collect()
    }

    pub fn text(&mut self) -> String {
        let entries = self
            .records
            .values_mut()
            .flat_map(|record| &mut record.entries);
        sweep::mark(entries.map(|entry| &mut entry.row), self.is_timed);
        match self.format {
            Format::Text if self.records.is_empty() => String::new(),
            Format::Text => sweep::text(&self.rows(), self.is_timed, sweep::Room::Terminal),
            Format::Csv => {
                let rows = self
                    .records
                    .values()
                    .flat_map(|it| it.entries.iter().map(move |entry| (it, entry)));
                let header = self.has_header.then(|| self.csv_header());
                header
                    .into_iter()
                    .chain(rows.map(|(record, entry)| self.csv_row(record, entry)))
                    .collect()
            }
            Format::Json => {
                json::document("runs", self.records.values().map(|record| self.run(record)))
            }
            Format::T4 => t4::document(self.rows().into_iter().map(t4::result).collect()),
        }
    }

    pub fn csv_header(&self) -> String {
        let macros = self.columns.defines.iter().map(|(name, _)| name.as_str());
        let start = ["label", "path"]
            .into_iter()
            .chain(macros)
            .chain(["options"]);
        let mut names: Vec<String> = start
            .chain(csv::KERNEL_COLUMNS)
            .chain(["best", "error"])
            .map(str::to_owned)
            .collect();
        if self.is_timed {
            names.extend(TIMED_FIELDS.map(str::to_owned));
            names.extend(
                self.columns
                    .arguments
                    .iter()
                    .map(|(name, _)| format!("{ARGUMENT_PREFIX}{name}")),
            );
        }
        csv::record(names)
    }

    fn csv_row(
        &self,
        record: &Record,
        Entry {
            row, cells: kernel, ..
        }: &Entry,
    ) -> String {
        let combination = &row.combination;
        let mut cells = vec![
            record.label.clone().unwrap_or_default(),
            record.path.clone(),
        ];
        cells.extend(combination.defines.iter().map(|(_, value)| value.clone()));
        cells.push(combination.options.clone());
        let only_target = |column| {
            if column == "target" {
                row.target().into()
            } else {
                String::new()
            }
        };
        cells.extend(
            kernel
                .clone()
                .unwrap_or_else(|| csv::KERNEL_COLUMNS.map(only_target).into()),
        );
        cells.extend([row.is_best.to_string(), error(row).unwrap_or_default()]);
        if self.is_timed {
            cells.extend(timed_values(row).map(|it| {
                if it.is_null() {
                    String::new()
                } else {
                    it.to_string()
                }
            }));
            cells.extend(combination.arguments.iter().map(|(_, value)| value.clone()));
        }
        csv::record(cells)
    }

    fn run(&self, record: &Record) -> Value {
        let kernel = |Entry { row, json, .. }: &Entry| {
            let mut kernel = json.clone()?;
            (kernel["best"], kernel["error"]) = (row.is_best.into(), error(row).into());
            for (name, value) in TIMED_FIELDS
                .into_iter()
                .zip(timed_values(row))
                .filter(|_| self.is_timed)
            {
                kernel[name] = value;
            }
            Some(kernel)
        };
        let first = &record.entries[0].row;
        let combination = &first.combination;
        json!({
            "label": record.label,
            "defines": combination.defines.iter().cloned().collect::<Value>(),
            "arguments": t4::typed(&combination.arguments),
            "options": combination.options,
            "target": first.target(),
            "timed": self.is_timed,
            "error": error(first).filter(|_| record.entries.len() == 1),
            "kernels": record.entries.iter().filter_map(kernel).collect::<Value>(),
            "diagnostics": record.diagnostics,
        })
    }
}

fn error(row: &Row) -> Option<String> {
    row.setback.as_ref().map(wording::setback)
}

/// The values of `TIMED_FIELDS`. Six digits keep rates true to their time, and hide binary fractions.
fn timed_values(row: &Row) -> [Value; 5] {
    let timing = row.timing.as_ref();
    let number = |value: Option<f64>| {
        Value::from(value.and_then(|it| format!("{it:.5e}").parse::<f64>().ok()))
    };
    [
        number(timing.map(|it| it.time_ms)),
        number(timing.map(|it| it.spread)),
        number(timing.and_then(|it| it.gflops)),
        number(timing.and_then(|it| it.gbytes_per_second)),
        row.is_correct.into(),
    ]
}
