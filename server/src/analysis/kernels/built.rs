//! The report on kernels that are built already.

use std::collections::HashSet;

use super::built_loops;
use super::launch::launched;
use super::warnings::findings_on_figures;
use crate::analysis::{
    BuiltIssue, Compilation, Finding, Issue, Kernel, Report, ResourceUse, Snapshot, Unit, UnitKind,
};
use crate::build::binaries::{Contents, Flaw, Module};
use crate::config::Settings;
use crate::gpu::{CompiledKernel, Doubt, Target, amd, base_name, demangle, nvidia};
use crate::project::Launch;
use crate::source::{Range, Severity};

pub(in crate::analysis) fn report(mut contents: Contents, snapshot: &Snapshot) -> Report {
    let settings = &*snapshot.settings;
    let mut report = Report::default();
    contents.modules.retain(|it| !it.kernels.is_empty());
    let issues = keep_chosen_gpus(&mut contents.modules, settings);
    report.findings.extend(issues.into_iter().map(finding));
    contents.flaws.dedup();
    let flaws = contents.flaws.into_iter().map(BuiltIssue::Flaw);
    report.findings.extend(flaws.map(finding));
    for module in &contents.modules {
        if !report.targets.contains(&module.target) {
            report.targets.push(module.target.clone());
        }
        let kernels = module.kernels.iter();
        report
            .units
            .extend(kernels.map(|it| unit(it, module, settings)));
    }
    // Each file of a library has its own copy of the templates that it uses, and a static library
    // may have a kernel both before and after it is linked.
    let is_linked = |unit: &Unit| !unit.doubts.contains(&Doubt::NotLinked);
    let place = |unit: &Unit| report.targets.iter().position(|it| *it == unit.target);
    let order = |it: &Unit| {
        (
            it.name.clone(),
            it.symbol.clone(),
            place(it),
            !is_linked(it),
        )
    };
    report.units.sort_by_cached_key(order);
    let mut seen = HashSet::new();
    report.units.dedup_by(|later, earlier| {
        (&later.symbol, &later.target) == (&earlier.symbol, &earlier.target)
            && is_linked(earlier)
            && !is_linked(later)
    });
    report.units.retain(|unit| {
        let figures = Kernel::of(unit).map(|it| it.resources.clone());
        seen.insert((unit.symbol.clone(), unit.target.clone(), figures))
    });
    let of_kernel = |kernel| findings_on_figures(kernel, &settings.thresholds);
    let warnings = Vec::from_iter(report.kernels().flat_map(of_kernel));
    report.findings.extend(warnings);
    add_loops(&mut report, &contents.modules, snapshot);
    report
}

/// Only the kernels that `--function` names are disassembled, as a library has thousands.
fn add_loops(report: &mut Report, modules: &[Module], snapshot: &Snapshot) {
    let Some(filter) = &snapshot.options.function else {
        return;
    };
    let of_kernel = |kernel: Kernel| {
        let holds_it = |module: &&Module| {
            module.target == kernel.target
                && module.kernels.iter().any(|it| it.symbol == kernel.symbol)
        };
        let code_object = modules.iter().find(holds_it)?.code_object.as_ref()?;
        Some(built_loops::of(kernel, code_object, snapshot))
    };
    let chosen =
        (report.kernels()).filter(|it| filter.matches_symbol(&it.symbol) && !it.is_withheld());
    let loops: Result<Vec<_>, _> = chosen.filter_map(of_kernel).collect();
    match loops {
        Ok(loops) => report.units.extend(loops.into_iter().flatten()),
        Err(note) => report.findings.push(note.into()),
    }
}

/// The GPUs that the settings name choose among the code for their vendor's. Where none of those
/// is there, all of that code stays, as an empty report would look like a clean one.
fn keep_chosen_gpus(modules: &mut Vec<Module>, settings: &Settings) -> Vec<BuiltIssue> {
    let mut built = Vec::from_iter(modules.iter().map(|it| it.target.clone()));
    built.sort();
    built.dedup();
    let (mut issues, mut chosen) = (Vec::new(), Vec::new());
    for name in settings.gpu.iter().filter(|_| !built.is_empty()) {
        // A binary may be for a GPU that no compiler of today knows.
        let name = match Target::parse(name) {
            Ok(Target::Driver { .. }) => continue,
            Ok(target) => target.to_string(),
            Err(_) => name.clone(),
        };
        let before = chosen.len();
        chosen.extend(built.iter().filter(|built| answers_to(built, &name)));
        let has_its_vendor = built.iter().any(|it| is_nvidias(it) == is_nvidias(&name));
        if chosen.len() == before && (has_its_vendor || Target::parse(&name).is_err()) {
            let built = built.clone();
            issues.push(BuiltIssue::OtherGpus { name, built });
        }
    }
    modules.retain(|module| {
        let is_rival = |it: &&String| is_nvidias(it) == is_nvidias(&module.target);
        chosen.contains(&&module.target) || !chosen.iter().any(is_rival)
    });
    issues
}

fn is_nvidias(target: &str) -> bool {
    target.starts_with("sm_")
}

/// `gfx90a` takes `gfx90a:xnack-` too, and `sm_90` takes `sm_90a`.
fn answers_to(built: &str, name: &str) -> bool {
    let features = |target: &'_ str| Vec::from_iter(target.split(':').skip(1).map(String::from));
    let contradicts = |wanted: &String| {
        let differs = |it: &String| it != wanted && it.get(..4) == wanted.get(..4);
        features(built).iter().any(differs)
    };
    match nvidia::capability(built) {
        Some(capability) => built == name || name == format!("sm_{capability}"),
        None => {
            amd::processor(built) == amd::processor(name) && !features(name).iter().any(contradicts)
        }
    }
}

fn unit(kernel: &CompiledKernel, module: &Module, settings: &Settings) -> Unit {
    let (mut kernel, name) = (kernel.clone(), demangle(&kernel.symbol));
    // A HIP kernel's metadata need not show that it takes LDS at launch.
    let names = [&name, base_name(&name)];
    kernel.dynamic_lds |= names
        .iter()
        .any(|it| settings.local_bytes.contains_key(*it));
    let kernel = launched(kernel, &name, Launch::default(), settings);
    Unit {
        kind: UnitKind::Kernel,
        name,
        symbol: kernel.symbol,
        target: module.target.clone(),
        doubts: kernel.doubts,
        compilation: Compilation {
            compiler: module.compiler.clone(),
            ..Compilation::default()
        },
        resources: Some(Box::new(ResourceUse {
            vendor: module.vendor,
            figures: kernel.resources,
            model: kernel.model,
            ..ResourceUse::default()
        })),
        ..Unit::default()
    }
}

fn finding(issue: BuiltIssue) -> Finding {
    let severity = match issue {
        BuiltIssue::OtherGpus { .. } | BuiltIssue::Flaw(Flaw::NoMachineCode) => Severity::Warning,
        BuiltIssue::Flaw(_) => Severity::Error,
    };
    Finding {
        range: Range::default(),
        severity,
        issue: Issue::Built(issue),
    }
}
