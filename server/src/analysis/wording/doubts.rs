//! Why a figure is less than exact.

use super::numbers::counted;
use crate::source::{AssumedPath, Doubt, Line, Turn};

/// A sentence on the assumed path names this many branches.
const NAMED_TURNS: usize = 4;

/// One or two whole sentences.
pub(crate) fn doubt(doubt: &Doubt) -> String {
    match doubt {
        Doubt::UnknownInstructions(count) => format!(
            "A lower bound: it leaves out {}.",
            counted(count, "unknown instruction")
        ),
        Doubt::Call => "A lower bound: it leaves out what its calls run.".into(),
        Doubt::SplitLoop => "A lower bound: the compiler split the loop into parts that run one \
            after the other, and this is one of them."
            .into(),
        Doubt::Branches(path) => assumed_path(path),
        Doubt::RepeatedString => "A lower bound: a `rep` instruction takes longer as its count \
            grows, and only its start is counted."
            .into(),
        Doubt::BorrowedModel { core, lender, .. } => {
            format!("Borrowed model: that of {core} starts from {lender}'s figures.")
        }
        Doubt::StandIn(core) => format!(
            "{} `kernel-lens model calibrate` corrects it on x86-64.",
            super::cores::stand_in(core)
        ),
        Doubt::InaccurateModel(percent) => {
            format!(
                "An estimate: this core's model was {percent}% off where it was compared with hardware."
            )
        }
        Doubt::GuessedTiming => {
            "An estimate: the model only guesses at some of its instructions.".into()
        }
        Doubt::UnevaluatedSource => "An estimate: a macro, a condition or some data could not be \
            evaluated, so instructions may be missing."
            .into(),
        Doubt::AssumedLatency => {
            "An estimate: it rests on how long the waits are assumed to last.".into()
        }
        Doubt::GuessedGpu => {
            "An estimate: the file names no GPU. The `gpu` setting names it.".into()
        }
        Doubt::UndeclaredLds => "No directive says how much LDS it takes, so its occupancy is an \
            upper bound."
            .into(),
        Doubt::UncountedCallees => "No directive gives its registers, and those of the code that \
            it calls are not counted."
            .into(),
        Doubt::NoDeviceLibraries => "No figures: without the ROCm device libraries they would be \
            false. Run `kernel-lens doctor --install`."
            .into(),
        Doubt::NoImages => "No figures: it calls `read_image` or another image function, which \
            only NVIDIA's driver has. With the GPU at hand, use the target that `kernel-lens \
            devices` names."
            .into(),
        Doubt::Unresolved(names) => format!(
            "No figures: it calls `{}`, for which the compiler has no code. Define it here, in a \
             header or in a prelude; if it is `inline`, make it `static inline`.",
            names.join("`, `")
        ),
        Doubt::Recursion(name) => format!(
            "`{name}` is recursive: each level of calls takes more scratch memory than is shown."
        ),
        Doubt::NotLinked => "It is not linked yet, so its figures leave out the functions that it \
            calls and the shared memory that is declared outside it."
            .into(),
        Doubt::Printf => {
            "It calls `printf`, which the runtime links in: the figures are an estimate.".into()
        }
        Doubt::IndirectCall => "It calls through a pointer, or its stack grows at run time: the \
            figures are an estimate."
            .into(),
        Doubt::OtherCompiler => "NVIDIA's driver has an OpenCL compiler of its own, so the \
            figures are an estimate. With the GPU at hand, `kernel-lens devices` names a target \
            for the real ones."
            .into(),
        Doubt::StandInForNvcc => {
            "Clang stands in for nvcc, whose figures often differ, so these are an \
            estimate. `kernel-lens doctor --install cuda` gets nvcc."
                .into()
        }
        Doubt::MissingHeader(name) => {
            format!("`{name}` is missing, and was taken to be empty: the figures are an estimate.")
        }
        Doubt::AssumedGroupSize(size) => format!(
            "Its occupancy is for blocks of {size} threads, and other sizes give another. The \
             `work-group-size` setting gives the size."
        ),
        Doubt::BestGroupSize => {
            "Its occupancy is for the best size of a work-group, and other sizes \
            give less. The `work-group-size` setting gives the size."
                .into()
        }
        Doubt::UnknownDynamicLds => "It takes more local memory at launch, so its occupancy is an \
            upper bound. The `local-bytes` setting gives the size."
            .into(),
    }
}

fn assumed_path(path: &AssumedPath) -> String {
    let AssumedPath::Through {
        turns,
        length,
        size,
    } = path
    else {
        return "Assumes that every instruction runs once, in order.".into();
    };
    let clause = |&(line, turn): &(Line, Turn)| match turn {
        Turn::FirstCase => format!("the jump on line {line} takes its first case"),
        Turn::Taken => format!("the branch on line {line} is taken"),
        Turn::NotTaken => format!("the branch on line {line} is not taken"),
    };
    let mut clauses: Vec<String> = turns.iter().take(NAMED_TURNS).map(clause).collect();
    clauses.dedup();
    if turns.len() > NAMED_TURNS {
        clauses.push("the others fall through where they can".into());
    }
    let share = match length == size {
        true => format!("all {length}"),
        false => format!("{length} of the {size}"),
    };
    format!(
        "Assumes that {}: {share} instructions of the loop run.",
        clauses.join(", and ")
    )
}
