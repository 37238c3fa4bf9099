//! Findings as a SARIF 2.1.0 log, for code scanning.

use std::hash::Hasher;

use fnv::FnvHasher;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::checkout::Checkout;
use super::{rules, verdict};
use crate::cli::output::{FileReport, column, escape};
use crate::source::{Code, Diagnostic, Range, Severity};

pub(super) fn log(files: &[FileReport]) -> String {
    let checkout = Checkout::find();
    let (mut codes, mut results) = (Vec::new(), Vec::new());
    for file in files {
        let uri = uri(&checkout.path_of(&file.path));
        let mut fingerprints = Fingerprints::default();
        for found in verdict::shown(file) {
            if !codes.contains(&found.code) {
                codes.push(found.code);
            }
            results.push(json!({
                "ruleId": found.code.name(),
                "ruleIndex": codes.iter().position(|&code| code == found.code),
                "level": match found.severity {
                    Severity::Error => "error",
                    Severity::Warning => "warning",
                    Severity::Info => "note",
                },
                "message": {"text": found.message},
                "locations": [{"physicalLocation": {
                    "artifactLocation": {"uri": uri},
                    "region": region(file, found.range),
                }}],
                "partialFingerprints": {"primaryLocationLineHash": fingerprints.next(&uri, file, &found)},
            }));
        }
    }
    let rules: Value = codes.into_iter().map(rule).collect();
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

fn rule(code: Code) -> Value {
    let rule = rules::rule(code);
    json!({
        "id": code.name(),
        "shortDescription": {"text": rule.title},
        "fullDescription": {"text": rule.meaning},
        "help": {"text": rule.cure, "markdown": rule.cure},
    })
}

fn region(file: &FileReport, Range { start, end }: Range) -> Value {
    let end = end.max(start);
    json!({
        "startLine": start.line,
        "startColumn": column(&file.text, start),
        "endLine": end.line,
        "endColumn": column(&file.text, end),
    })
}

/// How often each hash has come in one file.
#[derive(Default)]
struct Fingerprints(FxHashMap<u64, u32>);

impl Fingerprints {
    /// An alert stays the same alert when its line moves or its figures change. So neither counts,
    /// and the hash is one that no release changes.
    fn next(&mut self, uri: &str, file: &FileReport, found: &Diagnostic) -> String {
        let words = file.text.line(found.range.start.line).split_whitespace();
        let mut hasher = FnvHasher::default();
        for word in [uri, found.code.name()].into_iter().chain(words) {
            hasher.write(word.as_bytes());
            hasher.write(b" ");
        }
        let occurrence = self.0.entry(hasher.finish()).or_default();
        *occurrence += 1;
        format!("{:016x}:{occurrence}", hasher.finish())
    }
}

fn uri(path: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'-')
        .remove(b'_');
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    format!("{scheme}{}", utf8_percent_encode(path, RESERVED))
}
