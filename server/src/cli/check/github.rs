//! Findings as the workflow commands of GitHub Actions, a line each.

use super::checkout::Checkout;
use super::verdict;
use crate::cli::output::{FileReport, column, escape};
use crate::source::Severity;

pub(super) fn commands(files: &[FileReport]) -> String {
    let checkout = Checkout::find();
    let data = |text: &str| (escape::plain(text).replace('%', "%25")).replace('\n', "%0A");
    let mut text = String::new();
    for file in files {
        let path = data(&checkout.path_of(&file.path))
            .replace(':', "%3A")
            .replace(',', "%2C");
        for found in verdict::shown(file) {
            let level = match found.severity {
                Severity::Error => "error",
                Severity::Warning => "warning",
                Severity::Info => "notice",
            };
            let start = found.range.start;
            text += &format!(
                "::{level} file={path},line={},col={},title=kernel-lens {}::{}\n",
                start.line,
                column(&file.text, start),
                found.code.name(),
                data(&found.message)
            );
        }
    }
    text
}
