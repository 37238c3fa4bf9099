//! How far each core's model was compared with hardware, as `models/checks.txt` records it.

use super::Known;

/// From this mean error on, no figure of a core is shown as fact.
const ROUGH_PERCENT: f64 = 15.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Check {
    pub against: Evidence,
    /// The mean error, in percent.
    pub error: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Evidence {
    /// Compiled loops that were timed for this project.
    TimedLoops,
    /// Loops or basic blocks that others timed.
    PublishedLoops,
    /// Latencies and throughputs of single instructions that others timed.
    PublishedInstructions,
}

impl Evidence {
    /// As `checks.txt` and the JSON of `targets` have it.
    pub fn name(self) -> &'static str {
        match self {
            Evidence::TimedLoops => "timed-loops",
            Evidence::PublishedLoops => "published-loops",
            Evidence::PublishedInstructions => "published-instructions",
        }
    }
}

impl Known {
    /// The most telling comparison that was made, if any was.
    pub fn check(&self) -> Option<Check> {
        static CHECKS: std::sync::LazyLock<Vec<(&str, Check)>> =
            std::sync::LazyLock::new(|| rows().filter_map(parse).collect());
        CHECKS
            .iter()
            .find(|(core, _)| *core == self.name)
            .map(|&(_, check)| check)
    }
}

impl Check {
    pub fn is_rough(self) -> bool {
        self.error >= ROUGH_PERCENT
    }
}

fn rows() -> impl Iterator<Item = &'static str> {
    let lines = include_str!("../../models/checks.txt").lines();
    lines.filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn parse(row: &str) -> Option<(&str, Check)> {
    let [core, name, error] = Vec::from_iter(row.split_whitespace())[..] else {
        return None;
    };
    let all = [
        Evidence::TimedLoops,
        Evidence::PublishedLoops,
        Evidence::PublishedInstructions,
    ];
    let against = all.into_iter().find(|it| it.name() == name)?;
    Some((
        core,
        Check {
            against,
            error: error.parse().ok()?,
        },
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_the_check_of_a_core() {
        let checked = crate::cpu::known().iter().filter_map(Known::check);
        assert_eq!(checked.count(), rows().count());
    }
}
