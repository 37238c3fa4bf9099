//! The words for a profile's counts, their causes, and what can be wrong with it.

use std::path::Path;

use crate::analysis::ProfileIssue;
use crate::profile::{Cause, Counts, Gap, Problem, Profile, Stall, Tool};

pub(crate) const STALE: &str = "The code has changed since the profile was recorded, so its counts may no longer hold. Record it again.";

pub(crate) fn tool(tool: Tool) -> &'static str {
    match tool {
        Tool::Perf => "perf",
        Tool::Callgrind => "callgrind",
        Tool::NsightCompute => "Nsight Compute",
        Tool::Rocprof => "rocprofv3",
        Tool::GpgpuSim => "GPGPU-Sim",
    }
}

/// Such as `38%`, `2.5%` or `<0.1%`.
pub(crate) fn percent(share: f64) -> String {
    match 100.0 * share {
        0.0 => "0%".into(),
        ..0.05 => "<0.1%".into(),
        percent @ (..9.95 | 99.5..99.95) => format!("{percent:.1}%"),
        percent => format!("{percent:.0}%"),
    }
}

/// A whole number has commas between its thousands.
pub(crate) fn count(count: f64) -> String {
    if count.fract() != 0.0 {
        return format!("{count:.2}");
    }
    let mut digits = format!("{count:.0}");
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

/// Such as `38%, waits for memory`.
pub(crate) fn summary(profile: &Profile, counts: &Counts) -> String {
    let main = profile
        .causes(counts)
        .first()
        .map(|&main| format!(", {}", cause(main)));
    percent(profile.share(counts)) + &main.unwrap_or_default()
}

/// A few words, as a hint has them.
pub(crate) fn cause(cause: Cause) -> String {
    match cause {
        Cause::BankConflict(ways) => format!("{ways:.0}-way bank conflict"),
        Cause::WastedSectors(part) => {
            format!("uncoalesced, {:.0}% of sectors wasted", 100.0 * part)
        }
        Cause::ScatteredRequests(requests) => format!("uncoalesced, {requests:.0} requests a warp"),
        Cause::LastLevelMisses => "misses every cache".into(),
        Cause::FirstLevelMisses => "misses the L1 cache".into(),
        Cause::Mispredictions => "mispredicted branch".into(),
        Cause::Stall(stall, _) => format!("waits for {}", awaited(stall)),
    }
}

fn awaited(stall: Stall) -> &'static str {
    match stall {
        Stall::Memory => "memory",
        Stall::SharedMemory => "shared memory",
        Stall::SharedOrScalarMemory => "LDS or scalar loads",
        Stall::AnyMemory => "memory or LDS",
        Stall::MemoryQueue => "a full memory queue",
        Stall::Stores => "its stores",
        Stall::Constants => "constants",
        Stall::Barrier => "a barrier",
        Stall::Dependency => "an earlier result",
        Stall::BusyUnit => "a busy unit",
        Stall::Fetch => "its instructions",
        Stall::Branch => "a branch",
        Stall::Sleep => "the end of a sleep",
    }
}

/// A sentence on the cause, with its cure where there is a general one.
pub(crate) fn explanation(cause: Cause) -> String {
    match cause {
        Cause::BankConflict(ways) => format!(
            "A {ways:.0}-way bank conflict: shared memory takes {ways:.1} passes for each that it \
             needs. Pad the array's rows, or let neighbouring threads use neighbouring elements."
        ),
        Cause::WastedSectors(part) => format!(
            "The access is uncoalesced: {:.0}% of the sectors that it moves are wasted. Let \
             neighbouring threads use neighbouring addresses.",
            100.0 * part
        ),
        Cause::ScatteredRequests(requests) => format!(
            "The access is uncoalesced: a warp makes {requests:.1} requests for it. Let \
             neighbouring threads use neighbouring addresses."
        ),
        Cause::LastLevelMisses => {
            "In the simulation, its misses of every cache outweigh its instructions.".into()
        }
        Cause::FirstLevelMisses => {
            "In the simulation, its misses of the L1 cache outweigh its instructions.".into()
        }
        Cause::Mispredictions => {
            "In the simulation, its mispredicted branches outweigh its instructions.".into()
        }
        Cause::Stall(stall, part) => format!(
            "For {} of its time, it waits for {}.",
            percent(part),
            awaited(stall)
        ),
    }
}

pub(crate) fn describe(path: &Path, issue: &ProfileIssue) -> String {
    let path = path.display();
    match issue {
        ProfileIssue::Unreadable(cause) => {
            format!("cannot read the profile {path}: {}", problem(cause))
        }
        ProfileIssue::NoMatch { gap, files } => {
            let reason = match (gap, files.as_slice()) {
                (Some(cause), _) => format!(": {}", reason(cause)),
                (None, []) => String::new(),
                (None, files) => format!("; most of its counts are in {}", files.join(", ")),
            };
            format!("the profile {path} matches no line here{reason}")
        }
        ProfileIssue::SeveralMatches(paths) => format!(
            "the profile {path} has several files that this one could be, so it gets no counts: {}",
            paths.join(", ")
        ),
        ProfileIssue::Stale => STALE.into(),
    }
}

fn problem(problem: &Problem) -> String {
    match problem {
        Problem::Unreadable(words) => words,
        Problem::UnknownFormat => {
            "it is in no known format; those are perf.data, perf annotate, callgrind, Nsight \
             Compute's CSV, rocprofv3's CSV and JSON, and GPGPU-Sim's statistics and visualizer log"
        }
        Problem::CutOff => "it is cut off; let the tool run to its end, and copy the whole file",
        Problem::Damaged { line: Some(line) } => return format!("it is damaged at line {line}"),
        Problem::Damaged { line: None } => "it is damaged",
        Problem::TooManyPlaces => "it counts too many places or events; record fewer programs or events",
        Problem::NoCounts => "it holds no counts",
        Problem::PercentagesOfEachFunction => "its percentages are of each function alone; run perf annotate with -n",
        Problem::CompressedPerfData => "it is compressed; record it without -z",
        Problem::BigEndianPerfData => {
            "it is from a big-endian machine; use the output of `perf report --stdio -n --sort srcline`"
        }
        Problem::WrongNsightExport => {
            "it has no metrics by source line; build with -lineinfo, and export with \
             `ncu --import REPORT --page source --csv --print-source cuda,sass`"
        }
    }
    .into()
}

fn reason(gap: &Gap) -> String {
    match gap {
        Gap::NoLineTable(None) => {
            "it has no source lines; build with -g or -lineinfo, and record again".into()
        }
        Gap::NoLineTable(Some(program)) => {
            format!(
                "{} has no line table; build it with -g or -lineinfo, and record again",
                program.display()
            )
        }
        Gap::MissingProgram(program) => {
            format!(
                "its lines are in {}, which is missing; put that program beside the profile",
                program.display()
            )
        }
        Gap::RebuiltProgram(program) => format!(
            "{} was rebuilt after the recording; record again",
            program.display()
        ),
        Gap::MissingPtx(name) => format!(
            "its counts are on lines of {}; put that file beside the profile",
            name.as_deref().unwrap_or("the PTX that was simulated")
        ),
        Gap::SeveralPtxFiles => {
            "it does not say which PTX file was simulated; leave only that one beside it".into()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_well() {
        assert_eq!(
            [0.0, 1e-5, 0.025, 0.384, 0.997, 1.0].map(percent),
            ["0%", "<0.1%", "2.5%", "38%", "99.7%", "100%"]
        );
        assert_eq!(
            [999.0, 1000.0, 61440000.0, 1.72].map(count),
            ["999", "1,000", "61,440,000", "1.72"]
        );
    }
}
