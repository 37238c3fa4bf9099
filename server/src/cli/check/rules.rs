//! What each code of a finding means, for code hosts that list them as rules.

use crate::source::Code;

pub(super) struct Rule {
    pub title: &'static str,
    pub meaning: &'static str,
    pub cure: &'static str,
}

pub(super) fn rule(code: Code) -> Rule {
    let [title, meaning, cure] = match code {
        Code::Spill => [
            "A kernel spills registers",
            "The kernel needs more registers than it may have, so the compiler keeps values in memory.",
            "Keep fewer values live, unroll less, or state a smaller work-group size.",
        ],
        Code::Scratch => [
            "A kernel uses scratch memory",
            "A private array or a call's stack lives in memory, which is far slower than registers.",
            "Index private arrays with constants only, and let functions be inlined.",
        ],
        Code::LowOccupancy => [
            "A kernel has low occupancy",
            "So few waves fit on the GPU at once that they may not hide the latency of memory.",
            "Use less of the resource that the message names, or lower `thresholds.low-occupancy`.",
        ],
        Code::PortPressure => [
            "A loop is held up by a few ports",
            "The busiest execution ports hold the loop far above its other bounds.",
            "Replace the named instructions with ones that run on other ports.",
        ],
        Code::CarriedDependency => [
            "A loop is held up by a dependency chain",
            "Each iteration waits for a result of the one before, far longer than its work takes.",
            "Shorten the chain, or split it among several accumulators.",
        ],
        Code::UnknownInstruction => [
            "An instruction has no figures",
            "The chosen core's model lacks the instruction, so its loop's cycles are a lower bound.",
            "Check its spelling, or choose a core that has it with the `cpu` setting.",
        ],
        Code::Marker => [
            "A region's markers do not pair",
            "A begin marker has no end, or an end marker has no beginning.",
            "Add or remove the marker. `kernel-lens mark` writes both.",
        ],
        Code::Budget => [
            "A figure breaks its budget or its baseline",
            "A kernel or loop is over its budget, is worse than its baseline, or could not be held against them.",
            "Mend the code. To accept the figure, raise the budget or run `kernel-lens check --save-baseline`.",
        ],
        Code::Compiler => [
            "A compiler or assembler has a message",
            "The tool that builds the file reported an error or a warning.",
            "Mend the code, or give the build's macros and folders in `defines` and `includes`.",
        ],
        Code::Toolchain => [
            "A tool is missing or failed",
            "A compiler or library that the file needs could not be run, so figures are missing.",
            "Run `kernel-lens doctor`, which lists the tools and can install them.",
        ],
        Code::Config => [
            "A setting is wrong or does not fit",
            "A key or value in `kernel-lens.toml`, a comment or a model file cannot be used for this file.",
            "Correct the setting. `kernel-lens targets` lists the names of CPUs and GPUs.",
        ],
        Code::Profile => [
            "A profile does not fit",
            "The profile cannot be read, matches no line, or is older than the code.",
            "Record it again, from a build with line tables.",
        ],
        Code::Limit => [
            "A file is past a limit",
            "The file or one of its tools reached a limit on size or time, so a part has no figures.",
            "Split the file, or mend what the message names.",
        ],
    };
    Rule {
        title,
        meaning,
        cure,
    }
}
