//! The share of a recording that each loop of a binary has.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::machine_code::stem;
use super::placing::{files_of, no_match};
use super::profiler::{finding, quieten_cold_loops};
use crate::analysis::{FileProfile, Loop, ProfileIssue, Report, Snapshot};
use crate::asm::program::StatementId;
use crate::profile::{self, Counts, Profile, paths};
use crate::source::{Freshness, Severity, real_path};
use crate::toolchain::Cancel;

/// The first word and the counts of each recorded instruction of one binary, by its address.
type Instructions<'a> = BTreeMap<&'a u64, &'a (Box<str>, Counts)>;

/// It blocks while it reads the profile.
pub(crate) fn add_to_binary(snapshot: &Snapshot, report: &mut Report) -> Option<()> {
    let path = snapshot.profile_path()?;
    let warn = |issue| finding(path, issue, Severity::Warning, snapshot);
    let whole = match profile::load(path, &Cancel::default())? {
        Ok(whole) => whole,
        Err(problem) => {
            let finding = warn(ProfileIssue::Unreadable(problem));
            report.findings.push(finding);
            return None;
        }
    };
    let name = real_path(&snapshot.path);
    let is_here = |object: &str| {
        name.file_name()
            .is_some_and(|name| name == paths::file_name(object))
    };
    let functions = whole
        .functions
        .iter()
        .filter(|it| it.has_addresses && is_here(&it.object));
    let instructions: Instructions = functions
        .flat_map(|function| &function.instructions)
        .collect();
    let is_rebuilt = paths::is_newer(&snapshot.path, path);
    let mut is_stale = false;
    for unit in &mut report.units {
        unit.share = Loop::of(unit).and_then(|found| {
            by_address(found, &whole, &instructions, is_rebuilt).or_else(|| {
                let share = by_source_lines(found, &whole)?;
                is_stale |= is_rebuilt;
                Some(share)
            })
        });
    }
    match report.units.iter().any(|unit| unit.share.is_some()) {
        true => report
            .findings
            .extend(is_stale.then(|| warn(ProfileIssue::Stale))),
        false => report.findings.push(warn(no_match(&whole, path))),
    }
    quieten_cold_loops(report);
    let freshness = if is_stale {
        Freshness::Stale
    } else {
        Freshness::Current
    };
    report.profile = Some(FileProfile {
        whole,
        path: path.into(),
        lines: Arc::default(),
        freshness,
    });
    Some(())
}

/// `None` if the recording has no addresses of this binary, or is of another build of it.
fn by_address(
    found: Loop,
    whole: &Profile,
    instructions: &Instructions,
    is_rebuilt: bool,
) -> Option<f64> {
    let program = &found.code.program;
    let address = |&index: &usize| program.statement(StatementId::new(index)).address.get();
    let addresses = Vec::from_iter(found.body.iter().filter_map(address));
    let mut are_words_known = false;
    for (&index, address) in found.body.iter().zip(&addresses) {
        if let Some((word, _)) = instructions
            .get(address)
            .filter(|(word, _)| !word.is_empty())
        {
            are_words_known = true;
            (stem(word) == stem(program.statement_text(StatementId::new(index)))).then_some(())?;
        }
    }
    // The range also holds the paths through the loop that its cycles do not assume.
    let (first, last) = (addresses.iter().min()?, addresses.iter().max()?);
    let shares = instructions
        .range::<&u64, _>(first..=last)
        .map(|(_, (_, counts))| whole.share(counts));
    (!instructions.is_empty() && (are_words_known || !is_rebuilt))
        .then(|| shares.fold(0.0, |sum, share| sum + share))
}

fn by_source_lines(found: Loop, whole: &Profile) -> Option<f64> {
    let files = files_of(whole, found.in_binary.as_ref()?.source_file.as_ref()?).ok()?;
    let lines = found.first_line()..=found.last_line;
    let shares = files
        .iter()
        .map(|file| whole.share_of_lines(&file.lines, lines.clone()));
    shares.reduce(|sum, share| sum + share)
}
