//! Joining the results of shards. Each marked the best of its own rows, so all are marked anew.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::arguments::{Arguments, Format};
use super::outputs::Outputs;
use super::record::{Entry, Record};
use super::results::{ARGUMENT_PREFIX, Results, TIMED_FIELDS};
use super::t4;
use crate::analysis::sweep::{Combination, Figures, Row, Setback, Timing};
use crate::analysis::wording::resource_header;
use crate::cli::files::{Destination, MayReplace};
use crate::cli::output::{self, csv::KERNEL_COLUMNS};
use crate::cli::{Status, inputs};

/// What one file holds.
struct Part {
    format: Format,
    is_timed: bool,
    records: Vec<Record>,
    t4_results: Vec<Value>,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let read = |path: &Path| {
        read(&inputs::read(path)?).with_context(|| format!("cannot merge {}", path.display()))
    };
    let parts: Vec<Part> = arguments
        .merge
        .iter()
        .map(|path| read(path))
        .collect::<Result<_>>()?;
    let own = parts[0].format;
    ensure!(
        parts.iter().all(|part| part.format == own),
        "the files to merge must have one format"
    );
    let format = arguments.format().unwrap_or(own);
    if own == Format::T4 {
        return join_t4(arguments, parts);
    }
    ensure!(
        [own, Format::Text].contains(&format),
        "merged rows keep the format of their files, or become text"
    );
    let is_timed = parts.iter().any(|part| part.is_timed);
    let (mut records, mut seen) = (std::collections::BTreeMap::new(), HashSet::new());
    let mut columns: Option<Combination> = None;
    for (number, (part, path)) in parts.into_iter().zip(&arguments.merge).enumerate() {
        for (index, record) in part.records.into_iter().enumerate() {
            let names =
                |it: &Combination| Vec::from_iter(it.values().map(|(name, _)| name.clone()));
            let first = columns.get_or_insert_with(|| record.combination.clone());
            ensure!(
                names(first) == names(&record.combination) && part.is_timed == is_timed,
                "{} is from another sweep than the files before it",
                path.display()
            );
            // Shards were dealt their combinations in turn, so this is the order of the whole sweep.
            if seen.insert((
                record.label.clone(),
                record.path.clone(),
                record.combination.clone(),
            )) {
                records.insert(vec![index, number], record);
            }
        }
    }
    let columns = columns.unwrap_or_default();
    let mut results = Results {
        format,
        has_header: !arguments.no_header,
        is_timed,
        columns,
        records,
    };
    let title = arguments.label.as_deref().unwrap_or("Merged shards");
    Outputs::new(arguments, &results, false)?.finish(&mut results, title)?;
    Ok(Status::Done)
}

/// T4 has no marks, so its results only follow each other.
fn join_t4(arguments: &Arguments, parts: Vec<Part>) -> Result<Status> {
    let is_other = matches!(arguments.format(), Some(Format::Text | Format::Csv));
    ensure!(
        !is_other && arguments.plot.is_none(),
        "T4 files merge only into T4"
    );
    let document = t4::document(parts.into_iter().flat_map(|part| part.t4_results).collect());
    match &arguments.out {
        Some(path) => Destination::of_flag(
            "--out",
            path,
            MayReplace::Nothing.unless_forced(arguments.force),
        )?
        .write(document)?,
        None => output::print(document)?,
    }
    Ok(Status::Done)
}

fn read(text: &str) -> Result<Part> {
    if !text.trim_start().starts_with('{') {
        return read_csv(text);
    }
    let file: Value = serde_json::from_str(text)?;
    match (file["runs"].as_array(), file["results"].as_array()) {
        (Some(runs), _) if file["version"] == 1 => Ok(Part {
            format: Format::Json,
            is_timed: runs.iter().any(|run| run["timed"] == true),
            records: runs.iter().map(json_record).collect(),
            t4_results: Vec::new(),
        }),
        (_, Some(results)) => Ok(Part {
            format: Format::T4,
            is_timed: true,
            records: Vec::new(),
            t4_results: results.clone(),
        }),
        _ => bail!("it has neither a sweep's `runs` of version 1 nor T4's `results`"),
    }
}

fn json_record(run: &Value) -> Record {
    let text = |value: &Value| match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items
            .iter()
            .filter_map(Value::as_str)
            .collect::<Vec<_>>()
            .join(" "),
        other => other.to_string(),
    };
    let pairs = |key: &str| {
        run[key]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(name, it)| (name.clone(), text(it)))
            .collect()
    };
    let combination = Combination {
        defines: pairs("defines"),
        arguments: pairs("arguments"),
        options: text(&run["options"]),
        target: text(&run["target"]),
    };
    let entry = |fields: &Value| Entry {
        row: row(&combination, &|name| text(&fields[name])),
        json: fields["name"].is_string().then(|| fields.clone()),
        cells: None,
    };
    let kernels = run["kernels"]
        .as_array()
        .filter(|kernels| !kernels.is_empty());
    let entries = kernels
        .map_or(std::slice::from_ref(run), Vec::as_slice)
        .iter()
        .map(entry)
        .collect();
    let (label, diagnostics) = (
        run["label"].as_str().map(str::to_owned),
        run["diagnostics"].clone(),
    );
    with_keys(Record {
        label,
        combination,
        entries,
        diagnostics,
        ..Record::default()
    })
}

fn read_csv(text: &str) -> Result<Part> {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let header: Vec<String> = reader.headers()?.iter().map(str::to_owned).collect();
    // The macros come before `options`, and may have the name of any column.
    let options = header
        .windows(2)
        .rposition(|pair| pair == ["options", KERNEL_COLUMNS[0]]);
    let options = options.filter(|_| header.starts_with(&["label".into(), "path".into()]));
    let options = options.context("it does not start with the header of a sweep's CSV")?;
    let mut records: Vec<Record> = Vec::new();
    for cells in reader.records() {
        let cells = cells?;
        let pairs = || header.iter().cloned().zip(cells.iter().map(str::to_owned));
        let field = |name: &str| {
            pairs()
                .skip(options)
                .find(|it| it.0 == name)
                .unwrap_or_default()
                .1
        };
        let argument = |(name, value): (String, _)| {
            Some((name.strip_prefix(ARGUMENT_PREFIX)?.to_owned(), value))
        };
        let combination = Combination {
            defines: pairs().take(options).skip(2).collect(),
            arguments: pairs().skip(options).filter_map(argument).collect(),
            options: field("options"),
            target: field("target"),
        };
        let entry = Entry {
            row: row(&combination, &field),
            json: None,
            cells: Some(KERNEL_COLUMNS.map(&field).into()),
        };
        let (label, path) = (Some(cells[0].to_owned()), cells[1].to_owned());
        match records.last_mut().filter(|last| {
            (&last.combination, &last.label, &last.path) == (&combination, &label, &path)
        }) {
            Some(last) => last.entries.push(entry),
            None => records.push(Record {
                label,
                path,
                combination,
                entries: vec![entry],
                ..Record::default()
            }),
        }
    }
    let is_timed = header[options..].iter().any(|name| name == TIMED_FIELDS[0]);
    Ok(Part {
        format: Format::Csv,
        is_timed,
        records: records.into_iter().map(with_keys).collect(),
        t4_results: Vec::new(),
    })
}

/// `field` gives the text of a CSV column, or of the JSON field that has the same name.
fn row(combination: &Combination, field: &dyn Fn(&str) -> String) -> Row {
    let count = |name| field(name).parse::<u32>().ok();
    let number = |name| field(name).parse::<f64>().ok();
    let spills =
        count("vgpr_spills").map(|spills| spills.saturating_add(count("sgpr_spills").unwrap_or(0)));
    let figures = [
        count("vgprs"),
        count("agprs").filter(|&it| it > 0),
        count("sgprs"),
        count("lds_bytes"),
        count("scratch_bytes"),
        spills,
        count("occupancy"),
    ];
    let kernel = Figures {
        name: field("name"),
        target: field("target"),
        vgprs: count("vgprs"),
        lds_bytes: count("lds_bytes"),
        scratch_bytes: count("scratch_bytes"),
        occupancy: count("occupancy"),
        header: resource_header([]).map(str::to_owned),
        cells: figures.map(|figure| figure.map(|it| it.to_string()).unwrap_or_default()),
        notes: field("caveats"),
        ..Figures::default()
    };
    let timing = |time_ms| Timing {
        time_ms,
        spread: number("spread").unwrap_or(0.0),
        gflops: number("gflops"),
        gbytes_per_second: number("gbytes_per_second"),
        times_ms: Vec::new(),
    };
    Row {
        combination: combination.clone(),
        kernel: Some(kernel).filter(|kernel| !kernel.name.is_empty()),
        setback: Some(field("error"))
            .filter(|error| !error.is_empty())
            .map(Setback::Recorded),
        timing: number("time_ms").map(timing),
        is_correct: field("correct").parse().ok(),
        ..Row::default()
    }
}

/// The files name no symbols, so overloads and instances are told apart by their order in a build.
fn with_keys(mut record: Record) -> Record {
    let mut earlier: Vec<String> = Vec::new();
    for kernel in record
        .entries
        .iter_mut()
        .filter_map(|entry| entry.row.kernel.as_mut())
    {
        let plain = kernel.name.split('<').next().unwrap_or_default().to_owned();
        kernel.key = plain.clone() + &"'".repeat(earlier.iter().filter(|it| **it == plain).count());
        earlier.push(plain);
    }
    record
}
