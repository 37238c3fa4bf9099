//! Findings in the forms that code hosts show beside the code.

use std::collections::BTreeSet;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::findings;
use crate::cli::output::{FileReport, column, escape};
use crate::source::Severity;

/// Workflow commands, a line each.
pub(super) fn github(file: &FileReport) -> String {
    let data = |text: &str| (escape::plain(text).replace('%', "%25")).replace('\n', "%0A");
    let path = data(&from_working_folder(&file.path))
        .replace(':', "%3A")
        .replace(',', "%2C");
    let lines = &file.text;
    let mut text = String::new();
    for found in findings(file) {
        let level = match found.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Info => "notice",
        };
        let start = found.range.start;
        text += &format!(
            "::{level} file={path},line={},col={},title=kernel-lens {}::{}\n",
            start.line,
            column(lines, start),
            found.code.name(),
            data(&found.message)
        );
    }
    text
}

pub(super) fn sarif(files: &[FileReport]) -> String {
    let mut results = Vec::new();
    let mut rules = BTreeSet::new();
    for file in files {
        let lines = &file.text;
        for found in findings(file) {
            rules.insert(found.code.name());
            let (start, end) = (found.range.start, found.range.end.max(found.range.start));
            results.push(json!({
                "ruleId": found.code.name(),
                "level": match found.severity {
                    Severity::Error => "error",
                    Severity::Warning => "warning",
                    Severity::Info => "note",
                },
                "message": {"text": found.message},
                "locations": [{"physicalLocation": {
                    "artifactLocation": {"uri": uri(&file.path)},
                    "region": {
                        "startLine": start.line,
                        "startColumn": column(lines, start),
                        "endLine": end.line,
                        "endColumn": column(lines, end),
                    },
                }}],
            }));
        }
    }
    let rules: Value = rules.into_iter().map(|id| json!({"id": id})).collect();
    let driver =
        json!({"name": "kernel-lens", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": driver},
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    });
    escape::json(format!("{log:#}\n"))
}

/// Code hosts match paths from the root of the checkout, where CI runs.
fn from_working_folder(path: &str) -> String {
    let inside = || {
        Some(
            std::path::absolute(path)
                .ok()?
                .strip_prefix(std::env::current_dir().ok()?)
                .ok()?
                .to_owned(),
        )
    };
    inside()
        .as_deref()
        .unwrap_or(Path::new(path))
        .display()
        .to_string()
}

fn uri(path: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'-')
        .remove(b'_');
    let path = from_working_folder(path);
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(&path, RESERVED))
}
