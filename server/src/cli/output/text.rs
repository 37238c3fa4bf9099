//! The report for people.

use anstyle::{AnsiColor, Style};

use super::{BOLD, FileReport, WIDTH, gpu_loops, loops, source_loops, wrapped};
use crate::analysis::wording::{self, caveat_names, resource_cells, resource_header};
use crate::analysis::{Finding, Kernel, Loop};
use crate::source::{Cell, Code, Diagnostic, Severity, Table, printable};

/// `shows_all` reports every loop in full, however many there are.
pub(in crate::cli) fn file(file: &FileReport, shows_all: bool) -> String {
    let mut parts = Vec::from_iter(kernels(file));
    let (paragraphs, told) = loops::describe(file, shows_all);
    parts.extend(paragraphs);
    parts.extend(gpu_loops::describe(file, shows_all));
    parts.extend(
        file.profile()
            .and_then(|it| super::profile::table(it, &file.path, &file.text)),
    );
    parts.extend(source_loops::remarks(file));
    let is_told = |it: &Finding| {
        it.limited_loop()
            .is_some_and(|it| told.contains(&it.identity()))
    };
    let mut untold = file.diagnostics_where(|finding| !is_told(finding));
    for diagnostic in &mut untold {
        // The message of such a warning names the lines already.
        if matches!(
            diagnostic.code,
            Code::PortPressure | Code::CarriedDependency
        ) {
            diagnostic.notes.clear();
        }
    }
    let diagnostics = diagnostics(file, &untold);
    if !diagnostics.is_empty() {
        parts.push(diagnostics);
    }
    if parts.is_empty() {
        // An empty source is still a unit, while a binary has only loops.
        let is_binary = file.text.is_empty() && file.reports.iter().all(|it| it.units.is_empty());
        let lacking = if is_binary {
            "no loop"
        } else {
            "no kernel and no instruction"
        };
        return format!("{}: {lacking}\n", printable(&file.path));
    }
    parts.join("\n")
}

pub(in crate::cli) fn timelines(file: &FileReport) -> String {
    let paragraph = |found: Loop| {
        let title = format!(
            "Timeline of {}, line {}, on {}",
            wording::loop_title(found),
            found.first_line(),
            found.target
        );
        Some(format!(
            "\n{BOLD}{}{BOLD:#}\n{}\n",
            printable(&title),
            wording::timeline(found)?.join("\n")
        ))
    };
    file.loops().into_iter().filter_map(paragraph).collect()
}

/// What the figures of a run's loops take for granted, to be printed once at its end.
#[derive(Default)]
pub(in crate::cli) struct Assumptions(Vec<String>);

impl Assumptions {
    pub fn add(&mut self, file: &FileReport) {
        for sentence in file
            .loops()
            .into_iter()
            .flat_map(wording::loops::common_assumptions)
            .chain(file.gpu_loops().flat_map(wording::amdgpu::assumptions))
        {
            if !self.0.contains(&sentence) {
                self.0.push(sentence);
            }
        }
    }

    pub fn text(&self) -> Option<String> {
        (!self.0.is_empty()).then(|| self.0.iter().map(|it| wrapped(it)).collect())
    }
}

/// A program with kernels also has the many loops of the runtime that launches them. This takes
/// those out, and gives the line that stands for them.
pub(in crate::cli) fn fold_host_loops(file: &mut FileReport) -> Option<String> {
    const MOST_SHOWN: usize = 10;
    let count = file.reports.first()?.loops().count();
    let is_binary_with_kernels = file.text.is_empty() && file.kernels().next().is_some();
    (is_binary_with_kernels && count > MOST_SHOWN && file.profile().is_none()).then(|| {
        for report in &mut file.reports {
            report.units.retain(|unit| unit.cycles.is_none());
        }
        format!(
            "\nIt also has {} for a CPU. --function and --top choose among them, and --details shows all.\n",
            wording::counted(count, "loop")
        )
    })
}

/// One table if that fits. Else the limits, which are long, get a table of their own.
fn kernels(file: &FileReport) -> Option<String> {
    let whole = resources(file, true)?;
    let width = |line: &str| {
        anstream::adapter::strip_str(line)
            .to_string()
            .chars()
            .count()
    };
    if whole.lines().skip(1).all(|line| width(line) <= WIDTH) {
        return Some(whole);
    }
    let mut limits = Table::default();
    limits.row(["kernel", "target", "limited by", "notes"]);
    limits.style_header(BOLD);
    for kernel in file.kernels() {
        let remarks = [limiter(kernel), caveat_names(&kernel.doubts)];
        if remarks.iter().any(|remark| !remark.is_empty()) {
            limits.row(
                [kernel.name.clone(), kernel.target.clone()]
                    .into_iter()
                    .chain(remarks),
            );
        }
    }
    let limits = Some(limits.to_string()).filter(|table| !table.trim().is_empty());
    Some(resources(file, false)? + &limits.map_or(String::new(), |it| format!("\n{it}")))
}

fn resources(file: &FileReport, has_remarks: bool) -> Option<String> {
    let mut compilers: Vec<&str> = Vec::new();
    let mut table = Table::default();
    table.row(
        ["kernel", "line", "target"]
            .into_iter()
            .chain(resource_header(file.kernels()))
            .chain(["limited by", "notes"]),
    );
    table.style_header(BOLD);
    for kernel in file.kernels() {
        let compilation = &kernel.unit.compilation;
        let sources = compilation
            .device
            .iter()
            .chain([&compilation.compiler])
            .map(String::as_str);
        compilers.extend(
            sources
                .filter(|name| !compilers.contains(name))
                .collect::<Vec<_>>(),
        );
        let style = if kernel.resources.spills() > Some(0) {
            AnsiColor::Yellow.on_default()
        } else {
            Style::new()
        };
        let place = [
            kernel.name.clone(),
            match file.text.is_empty() {
                true => String::new(),
                false => kernel.range.start.line.to_string(),
            },
            kernel.target.clone(),
        ];
        let cells = place.into_iter().chain(resource_cells(kernel)).chain(
            [limiter(kernel), caveat_names(&kernel.doubts)]
                .into_iter()
                .filter(|_| has_remarks),
        );
        table.row(cells.map(|text| Cell::styled(text, style)));
    }
    file.kernels().next()?;
    Some(format!(
        "{BOLD}{}{BOLD:#}: {}\n{table}",
        printable(&file.path),
        printable(&compilers.join(", "))
    ))
}

/// Such as `VGPRs (4 fewer VGPRs: 8 waves)`.
fn limiter(kernel: Kernel) -> String {
    let step = kernel.advised_step().map(|step| format!(" ({step})"));
    kernel
        .limiter()
        .map(|limiter| limiter + &step.unwrap_or_default())
        .unwrap_or_default()
}

/// In the form that compilers use, which editors and CI logs turn into links.
pub(in crate::cli) fn diagnostics<'a>(
    file: &FileReport,
    diagnostics: impl IntoIterator<Item = &'a Diagnostic>,
) -> String {
    let mut text = String::new();
    for diagnostic in diagnostics {
        let (severity, colour) = match diagnostic.severity {
            Severity::Error => ("error", AnsiColor::Red),
            Severity::Warning => ("warning", AnsiColor::Yellow),
            Severity::Info => ("note", AnsiColor::Cyan),
        };
        let style = colour.on_default().bold();
        let start = diagnostic.range.start;
        text += &format!(
            "{}:{}:{}: {style}{severity}{style:#}: {} [{}]\n",
            printable(&file.path),
            start.line,
            super::column(&file.text, start),
            printable(&diagnostic.message),
            diagnostic.code.name()
        );
        for note in &diagnostic.notes {
            let path = note
                .path
                .as_ref()
                .map_or(file.path.as_str().into(), |path| path.to_string_lossy());
            text += &format!(
                "  {}:{}: {}\n",
                printable(&path),
                note.range.start.line,
                printable(&note.message)
            );
        }
    }
    text
}
