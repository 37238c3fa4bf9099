//! The report for people.

use anstyle::{AnsiColor, Style};

use super::{BOLD, FileReport, loops};
use crate::analysis::Kernel;
use crate::analysis::wording::{caveat_names, resource_cells, resource_header};
use crate::source::{Cell, Diagnostic, Severity, Table, printable};

pub(in crate::cli) fn file(file: &FileReport) -> String {
    let mut parts = Vec::from_iter(kernels(file));
    parts.extend(loops::describe(file));
    let diagnostics = diagnostics(file, &file.diagnostics());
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

fn kernels(file: &FileReport) -> Option<String> {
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
            kernel.range.start.line.to_string(),
            kernel.target.clone(),
        ];
        let cells = place
            .into_iter()
            .chain(resource_cells(kernel))
            .chain([limiter(kernel), caveat_names(&kernel.doubts)]);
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
    let step = kernel.next_step().map(|step| format!(" ({step})"));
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
