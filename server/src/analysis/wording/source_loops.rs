//! What hints, hovers and the terminal say of a loop in C, C++, Rust or Fortran.

use super::{counted, limits, loops, numbers};
use crate::analysis::advice::{Advice, Cure};
use crate::analysis::source_loops::{Rate, Rates};
use crate::analysis::{
    Absence, Authorship, Loop, NativeBuild, Pace, Repair, Role, SourceCure, SourceIssue,
    SourceLoop, Trial,
};
use crate::build::native::Family;
use crate::cpu::{Bound, Cycles};
use crate::source::{Doubt, Figure};

/// Such as `0.13 cy/element, 8 lanes x4, loads (znver3)`.
pub(crate) fn summary(found: Loop, source: &SourceLoop) -> String {
    let unit = match (source.elements, source.authorship) {
        (Some(_), Authorship::Compiler) if !source.is_outer => "element",
        (None, Authorship::Compiler | Authorship::Intrinsics) => "machine iter",
        _ => "iter",
    };
    let mut text = format!("{} cy/{unit}", figure(found));
    text.extend(change(found, source).map(|before| format!(" (was {before})")));
    let mut parts = vec![text];
    parts.extend(shape(source));
    parts.extend(found.has_figures().then(|| match found.cost.bottleneck {
        _ if source.authorship == Authorship::Assembly => loops::short_limit(found),
        // Registers and ports mean nothing to a reader of the source.
        Bound::Latency => "latency".into(),
        Bound::Ports => limits::limiting_work(found),
        bound => loops::bound_name(found, bound),
    }));
    parts.extend(source.needs_unit_stride.then(|| "if stride is 1".into()));
    parts.extend(found.doubts.iter().filter_map(|doubt| match doubt {
        Doubt::UnknownInstructions(count) => Some(format!("{count} unknown")),
        Doubt::Call => Some("+ call".into()),
        Doubt::SplitLoop => Some("one part".into()),
        Doubt::Branches(_) => Some("one path".into()),
        _ => None,
    }));
    let measured = (found.measured_cycles().zip(found.pace()))
        .map(|(cycles, pace)| per_element(pace.cycles * cycles / found.cost.cycles))
        .map_or(String::new(), |it| format!(", measured {it}"));
    format!("{} ({}){measured}", parts.join(", "), found.target)
}

/// Gives the loop's pace with its marks, such as `≥0.13`.
pub(crate) fn figure(found: Loop) -> String {
    let figure = Figure {
        value: found.pace().map(|it| it.cycles),
        certainty: found.cycles().certainty,
    };
    figure.text(per_element)
}

/// Such as `3.0`, `0.13` or `0.031`.
pub(crate) fn per_element(cycles: Cycles) -> String {
    match cycles < 0.0995 {
        true => format!("{:.3}", (cycles * 1000.0).round() / 1000.0),
        false => numbers::cycles(numbers::rounded(cycles)),
    }
}

/// Gives the figure at the last save, if it counts the same thing and reads otherwise.
pub(crate) fn change(found: Loop, source: &SourceLoop) -> Option<String> {
    let (before, now) = (source.saved?, found.whole_pace()?);
    let is_alike = before.is_per_element == now.is_per_element
        && (now.is_per_element || source.authorship == Authorship::Assembly);
    Some(per_element(before.cycles)).filter(|it| is_alike && *it != per_element(now.cycles))
}

/// Such as `8 lanes x4`, or `scalar`.
pub(crate) fn shape(source: &SourceLoop) -> Option<String> {
    let elements = source.elements.unwrap_or(1);
    let (kind, copies) = match (source.authorship, source.lanes) {
        (Authorship::Assembly, _) => return None,
        (Authorship::Intrinsics, _) => ("vector".into(), elements),
        (_, Some(lanes)) => (format!("{lanes} lanes"), elements / lanes),
        (_, None) if source.is_vector => ("vector".into(), 1),
        (_, None) => ("scalar".into(), elements),
    };
    Some(if copies > 1 {
        format!("{kind} x{copies}")
    } else {
        kind
    })
}

/// Gives what follows the figure in a headline.
pub(crate) fn unit(source: &SourceLoop) -> &'static str {
    match (source.elements, source.authorship) {
        (Some(_), Authorship::Compiler) if !source.is_outer => "cycles per element",
        (Some(_), _) | (_, Authorship::Assembly) => "cycles per iteration",
        (None, _) => "cycles per machine iteration",
    }
}

pub(crate) fn role_name(role: Role) -> &'static str {
    match role {
        Role::Main => "main",
        Role::Remainder => "remainder",
        Role::Fallback => "fallback",
    }
}

/// Says how much of the source one iteration of the machine loop does.
pub(crate) fn extent(found: Loop, source: &SourceLoop) -> String {
    let cycles = loops::cycles(found);
    let instructions = counted(found.body.len(), "instruction");
    let work = match (source.elements, source.authorship) {
        (_, Authorship::Assembly) => return format!("The loop has {instructions}."),
        (None, _) => "an unknown number of the source's iterations".into(),
        (Some(count), Authorship::Compiler) if !source.is_outer => counted(count, "element"),
        (Some(count), _) => format!("{count} of the source's iterations"),
    };
    let shape = shape(source).unwrap_or_default();
    let role = role_name(source.role);
    let condition = match source.needs_unit_stride {
        true => " It runs only if the stride is 1, and a slower loop runs otherwise.",
        false => "",
    };
    format!(
        "The {role} loop does {work} ({shape}) in {instructions} and {cycles} cycles.{condition}"
    )
}

pub(crate) fn reason(source: &SourceLoop) -> Option<String> {
    Some(format!(
        "Not vectorised, as the compiler says: {}.",
        source.reason.as_ref()?
    ))
}

/// Such as ``With `-march=znver3`: 0.13 cycles per element, 2.0 times as fast.``
pub(crate) fn trial(
    trial: &Trial,
    present: Pace,
    source: &SourceLoop,
    build: &NativeBuild,
) -> String {
    let restrict = (trial.cures.contains(&SourceCure::Restrict))
        .then(|| "`__restrict` on the function's pointers".to_owned());
    let flags =
        (!trial.flags.is_empty()).then(|| format!("`{}`", build.spelled(&trial.flags).join(" ")));
    format!(
        "With {}: {} {}, {:.1} times as fast.",
        Vec::from_iter(restrict.into_iter().chain(flags)).join(" and "),
        per_element(trial.pace.cycles),
        unit(source),
        present.cycles / trial.pace.cycles,
    )
}

/// Says what the cures of some trials take for granted, each once.
pub(crate) fn prices(trials: &[Trial]) -> Vec<&'static str> {
    let prices = [
        (
            SourceCure::Restrict,
            "`__restrict` promises that the arrays do not overlap.",
        ),
        (
            SourceCure::Reassociation,
            "Reassociation adds in another order, which changes the rounding.",
        ),
        (
            SourceCure::FastMath,
            "`-ffast-math` changes the rounding, and assumes that there is no NaN or infinity.",
        ),
        (
            SourceCure::Processor,
            "Code for one processor may not run on older ones.",
        ),
    ];
    let is_named = |cure: &SourceCure| trials.iter().any(|it| it.cures.contains(cure));
    prices
        .into_iter()
        .filter(|it| is_named(&it.0))
        .map(|it| it.1)
        .collect()
}

/// Such as `Of znver3's peak, it uses 25% of the arithmetic (8.0 of 32 operations a cycle).`
pub(crate) fn share_of_peak(found: Loop) -> Option<String> {
    found.whole_pace()?;
    let rates = Rates::of(found);
    let part = |(rate, what, unit): (Option<Rate>, &str, &str)| {
        let Rate { reached, peak } = rate?;
        let (share, reached) = (100.0 * reached / peak, numbers::latency(reached));
        Some(format!(
            "{share:.0}% of the {what} ({reached} of {peak:.0} {unit} a cycle)"
        ))
    };
    let parts = [
        (rates.operations, "floating-point arithmetic", "operations"),
        (rates.loaded_bytes, "loads", "bytes"),
        (rates.stored_bytes, "stores", "bytes"),
    ];
    let parts = Vec::from_iter(parts.into_iter().filter_map(part)).join(", ");
    (!parts.is_empty()).then(|| format!("Of {}'s peak, it uses {parts}.", found.target))
}

/// Names the compiler, its flags, the processor that it compiled for, and the one that is modelled.
pub(crate) fn build(build: &NativeBuild, core: &str) -> Vec<String> {
    let compiler = if build.compiler.is_empty() {
        "the compiler"
    } else {
        &build.compiler
    };
    let flags = match build.shown_flags().join(" ") {
        flags if flags.is_empty() => flags,
        flags => format!(" with `{flags}`"),
    };
    let extends = |flag: &String| flag.starts_with("-mavx") || flag.starts_with("-Ctarget-feature");
    let processor = match build.flags.processor() {
        Some(name) => name.to_owned(),
        None if build.family == Family::Cargo => "the target of cargo's release profile".into(),
        None if build.flags.words.iter().any(extends) => "the extensions that these name".into(),
        None => format!("any {}", build.isa.architecture().replace('_', "-")),
    };
    let mut sentences = vec![format!(
        "Compiled by {compiler}{flags} for {processor}, and modelled on {core}."
    )];
    let includer = build.includer.iter().flat_map(|it| it.file_name());
    sentences.extend(includer.map(|it| format!("It is compiled as a part of `{}`.", it.display())));
    if build.flags.is_release_assumed && build.family != Family::Cargo {
        sentences.push(match build.command {
            Some(_) => "The file's own build does not optimise, so these are release flags.".into(),
            None => "No optimised build is known for this file, so these are release flags.".into(),
        });
    }
    let dropped = build.command.iter().map(|it| it.dropped_flags.join(" "));
    let dropped = dropped.filter(|flags| !flags.is_empty());
    sentences
        .extend(dropped.map(|flags| format!("The compile database's `{flags}` are left out.")));
    sentences.extend(build.repairs.iter().filter(|it| !it.is_rough()).map(repair));
    sentences
}

pub(crate) fn repair(repair: &Repair) -> String {
    let way_out = "Configure the project, or name its `includes` or a compile_commands.json.";
    match repair {
        Repair::FoundHeaders => "Its headers were looked for in all of the project's folders.".into(),
        Repair::CompiledModules => "The modules that it uses were compiled from the project's sources.".into(),
        Repair::Processor => "The code needs extensions that no flag turns on, so it is compiled for the modelled core.".into(),
        Repair::EmptyHeaders(names) => format!(
            "Empty files stand for the missing `{}`, so the figures are estimates. {way_out}",
            names.join("`, `")
        ),
        Repair::AssemblyAlone(error) => format!(
            "Only the file's `asm` statements have figures, as the rest does not compile ({error}). {way_out}"
        ),
    }
}

pub(crate) fn issue(issue: &SourceIssue) -> String {
    match issue {
        SourceIssue::Repair(done) => repair(done),
        SourceIssue::NeedsCargo => {
            "This package needs cargo, which runs build scripts and macros. To allow \
            that, pass `--cargo cargo`, or set `tools.cargo` to `cargo` in your own settings."
                .into()
        }
    }
}

/// Gives a hint, if the absence is worth one, and a sentence.
pub(crate) fn absence(absence: Absence) -> (Option<String>, String) {
    match absence {
        Absence::Call(name) => (
            Some(format!("no loop: calls {name}")),
            format!("The compiler made this loop a call of `{name}`, so it has no figure."),
        ),
        Absence::Dissolved => (
            Some("no loop: unrolled or folded".into()),
            "No machine loop is left of this loop: the compiler unrolled it fully, or found its result. \
             Its instructions count for the loop around it, if there is one."
                .into(),
        ),
        Absence::NoCode => (
            None,
            "The compiler gave no code for this loop. A template, a generic or a private function has \
             code only where it is used."
                .into(),
        ),
    }
}

/// Says that the loop is at its peak, or what the model expects of a change to it. Advice on
/// single instructions is for those who wrote them.
pub(crate) fn verdict(found: Loop, source: &SourceLoop) -> Option<String> {
    let can_follow = |advice: &Advice| {
        source.authorship == Authorship::Assembly
            || matches!(advice.cure, Cure::Accumulators { .. })
    };
    let is_wanted = source.role == Role::Main && source.trials.is_empty();
    let verdict =
        loops::verdict(found).filter(|_| is_wanted && found.advice().is_none_or(can_follow))?;
    Some(
        match found.advice().is_some() && source.authorship != Authorship::Assembly {
            true => {
                format!("{verdict} That counts an iteration of the machine loop, as it is now.")
            }
            false => verdict,
        },
    )
}

/// Gives a sentence for each reason that the figure is less than exact.
pub(crate) fn doubts(found: Loop, build: &NativeBuild) -> Vec<String> {
    let own = found
        .doubts
        .iter()
        .filter(|it| !(build.is_rough() && **it == Doubt::UnevaluatedSource));
    let repairs = build.repairs.iter().filter(|it| it.is_rough());
    own.map(super::doubt).chain(repairs.map(repair)).collect()
}
