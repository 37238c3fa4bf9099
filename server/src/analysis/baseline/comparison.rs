//! One file's figures held against its saved entries.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Number;

use super::entry::{Entry, OCCUPANCY, OWN_NAME};
use super::moves::Origin;
use super::pairing;
use crate::analysis::{Change, Finding, GateIssue, Issue, Unit};
use crate::source::{Range, Severity};

const MOST_NAMED_FILES: usize = 3;

#[derive(Default)]
pub(crate) struct Comparison {
    pub findings: Vec<Finding>,
    /// How many of today's entries had a saved one.
    pub compared: usize,
    /// The compilers and releases whose change has been noted.
    noted_compilers: BTreeSet<(String, String)>,
    noted_releases: BTreeSet<Option<String>>,
}

/// The entries of one name and target, in the baseline and now.
type OldAndNew<'a> = (Vec<&'a Entry>, Vec<&'a (Entry, &'a Unit)>);

impl Comparison {
    /// `targets` are those that the file was analysed for. `tolerance` is the share by which a figure
    /// may get worse.
    pub fn new(
        origin: &Origin,
        current: &[(Entry, &Unit)],
        targets: &[&String],
        tolerance: f64,
    ) -> Comparison {
        let mut groups: BTreeMap<_, OldAndNew> = BTreeMap::new();
        for &old in &origin.entries {
            groups
                .entry((&old.name, &old.target))
                .or_default()
                .0
                .push(old);
        }
        for now in current {
            groups
                .entry((&now.0.name, &now.0.target))
                .or_default()
                .1
                .push(now);
        }
        let mut comparison = Comparison::default();
        for ((name, target), (before, after)) in groups {
            let partners =
                pairing::partners(&before, &Vec::from_iter(after.iter().map(|it| &it.0)));
            let mut gone: Vec<_> = before.into_iter().map(Some).collect();
            for ((entry, unit), partner) in after.into_iter().zip(partners) {
                match partner.and_then(|place| gone[place].take()) {
                    Some(old) => comparison.compare(old, entry, unit, tolerance),
                    None => comparison.note_new(unit, origin.rivals.get(name.as_str()).copied()),
                }
            }
            for old in gone
                .into_iter()
                .flatten()
                .filter(|_| targets.contains(&target))
            {
                let name = format!("{name} {}", old.label.as_deref().unwrap_or_default());
                let (name, target) = (name.trim().into(), target.clone());
                comparison.add(
                    Range::default(),
                    Severity::Info,
                    GateIssue::NoLongerHere { name, target },
                );
            }
        }
        comparison
    }

    fn note_new(&mut self, unit: &Unit, rivals: Option<&[&str]>) {
        let (range, unit) = (unit.range, unit.clone().into());
        let Some(rivals) = rivals else {
            return self.add(range, Severity::Info, GateIssue::NotInBaseline(unit));
        };
        let examples = rivals
            .iter()
            .take(MOST_NAMED_FILES)
            .map(|&path| path.into())
            .collect();
        let count = rivals.len();
        self.add(
            range,
            Severity::Error,
            GateIssue::UnknownOrigin {
                unit,
                examples,
                count,
            },
        );
    }

    fn compare(&mut self, old: &Entry, now: &Entry, unit: &Unit, tolerance: f64) {
        self.compared += 1;
        let own_release = old.compiler.strip_prefix(OWN_NAME);
        let (was, is) = (old.compiler.clone(), now.compiler.clone());
        let is_other_compiler = was != is;
        if is_other_compiler
            && own_release.is_none()
            && self.noted_compilers.insert((was.clone(), is.clone()))
        {
            self.add(
                unit.range,
                Severity::Warning,
                GateIssue::CompilerChanged { was, is },
            );
        }
        let was =
            (own_release.filter(|_| is_other_compiler).map(String::from)).or(old.release.clone());
        let has_moved =
            (old.figures.iter()).any(|(key, figure)| now.figures.get(key) != Some(figure));
        if has_moved && was != now.release && self.noted_releases.insert(was.clone()) {
            self.add(
                unit.range,
                Severity::Warning,
                GateIssue::ReleaseChanged { was },
            );
        }
        let changes = regressions(old, now, tolerance);
        if !changes.is_empty() {
            let (range, unit) = (unit.range, unit.clone().into());
            self.add(
                range,
                Severity::Error,
                GateIssue::Regressed { unit, changes },
            );
        }
    }

    fn add(&mut self, range: Range, severity: Severity, issue: GateIssue) {
        let issue = Issue::Gate(issue);
        self.findings.push(Finding {
            range,
            severity,
            issue,
        });
    }
}

fn regressions(old: &Entry, new: &Entry, tolerance: f64) -> Vec<Change> {
    let regression = |(key, before): (&String, &Number)| {
        let after = new.figures.get(key);
        let was = before.as_f64()?;
        let is_worse = after.and_then(Number::as_f64).is_none_or(|is| {
            let worse_by = if key == OCCUPANCY { was - is } else { is - was };
            worse_by > was.abs() * tolerance + 1e-9
        });
        is_worse.then(|| Change {
            key: key.clone(),
            before: before.clone(),
            after: after.cloned(),
        })
    };
    old.figures.iter().filter_map(regression).collect()
}
