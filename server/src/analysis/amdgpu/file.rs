//! The report on a file of assembly for an AMD GPU.

use std::sync::Arc;

use super::code::GpuCode;
use super::kernels::{Function, Reader};
use super::loops::Conditions;
use super::target::{self, Basis};
use crate::analysis::assembly::{self, Tools};
use crate::analysis::kernels::findings_on_figures;
use crate::analysis::{
    Compilation, Finding, GpuIssue, Issue, Job, Kernel, Report, ResourceUse, Snapshot, Unit,
    UnitKind,
};
use crate::asm::amdgpu::Code;
use crate::asm::loops;
use crate::asm::program::{Program, StatementId};
use crate::asm::reader::{self, Source};
use crate::build::{Surroundings, compiler_of_assembly};
use crate::config::Settings;
use crate::gpu::timing::{Chip, Latencies};
use crate::gpu::{Target, Vendor, amd, demangle};
use crate::source::{self, Diagnostic, Doubt, Figure, Freshness, Line, Quantity, Severity, Text};

/// `own` is what the reader made of the text before its GPU was known.
pub(in crate::analysis) fn analyze(
    tools: &mut Tools,
    snapshot: &Snapshot,
    surroundings: &Arc<Surroundings>,
    source: &Source,
    mut own: Program,
    report: &mut Report,
) -> Vec<Job> {
    let (target, basis) = target::choose(&own, source);
    let unused = target::set_targets(source.settings)
        .filter(|it| amd::processor(it) != amd::processor(&target));
    let unused = Vec::from_iter(unused);
    let misspelt = source
        .settings
        .gpu
        .iter()
        .filter_map(|it| Target::parse(it).err());
    let first_line = source.text.trimmed_range(Line::FIRST);
    let warning =
        |message| Diagnostic::new(first_line, Severity::Warning, source::Code::Config, message);
    report
        .findings
        .extend(misspelt.map(warning).map(Finding::from));
    // The reader and the tools take the GPU from the settings.
    let mut snapshot = snapshot.clone();
    let settings = Arc::make_mut(&mut snapshot.settings);
    settings.gpu = vec![target.clone()];
    settings.wave_size = target::wave_size(&own).or(settings.wave_size);
    if basis == Basis::Guess {
        // The assembler's errors for another GPU would be false.
        settings.assemble.get_or_insert(false);
    }
    let was_other =
        source.settings.gpu.first().map(|it| amd::processor(it)) != Some(amd::processor(&target));
    let source = Source {
        settings: &snapshot.settings,
        ..*source
    };
    if was_other && may_ask_for_gpu(&source, &own) {
        own = reader::read(&source);
        report.includes.clone_from(&own.includes);
    }
    let progress = tools.progress(&snapshot, surroundings, &source, own, report);
    assembly::add_reader_problems(&progress.program, &mut report.findings);

    let file = File::new(progress.program, &source, &target, basis);
    let functions = file.functions(source.format.is_listing);
    report.units = file.units(&functions, &snapshot);
    if progress.stale {
        report
            .units
            .iter_mut()
            .for_each(|it| it.freshness = Freshness::Stale);
    }
    let on_kernels = report
        .kernels()
        .flat_map(|it| findings_on_figures(it, &source.settings.thresholds));
    let on_kernels = Vec::from_iter(on_kernels);
    report.findings.extend(on_kernels);
    report.findings.extend(file.findings(&functions, unused));
    report.targets = vec![target];
    progress.jobs
}

/// Compiler output has no conditions, and is too large to be read twice for nothing.
fn may_ask_for_gpu(source: &Source, program: &Program) -> bool {
    let signs = [".amdgcn.gfx_", ".option.machine_", "__gfx"];
    !program.includes.is_empty() || signs.iter().any(|sign| source.text.contains(sign))
}

/// The report on a text that shows the code of a kernel whose figures are known already.
pub(crate) fn of_listing(text: &Text, kernel: Kernel, settings: &Settings) -> Option<Report> {
    let chip = Chip::of(&kernel.target, kernel.resources.wave_size)?;
    let code = GpuCode::new(Arc::new(reader::read_amdgpu(text)), chip);
    let conditions = Conditions {
        code: &code,
        latencies: Latencies::with_vector_memory(settings.memory_latency),
        waves: kernel.occupancy(),
    };
    let cycles = loops::innermost(code.program());
    let mut units = Vec::from_iter(cycles.iter().map(|cycle| {
        let line = code.program().label(cycle.label).origin.range.start.line;
        placed(conditions.of_cycle(cycle), text, Some(line), &kernel.target)
    }));
    units.push(Unit {
        gpu_code: Some(code),
        ..Unit::default()
    });
    Some(Report {
        units,
        ..Report::default()
    })
}

/// Gives a loop or a region its lines. A region starts at its first instruction.
fn placed(mut unit: Unit, text: &Text, first_line: Option<Line>, target: &str) -> Unit {
    if let Some(cycles) = &unit.wave_cycles {
        let line_of =
            |id: Option<&StatementId>| id.map_or(Line::FIRST, |&id| cycles.code.line_of(id));
        unit.range = text.trimmed_range(first_line.unwrap_or(line_of(cycles.body.first())));
        unit.last_line = line_of(cycles.body.iter().max());
    }
    Unit {
        target: target.into(),
        ..unit
    }
}

struct File<'a> {
    code: Arc<Code>,
    /// A GPU that is newer than this release has no timings.
    chip: Option<Chip>,
    text: &'a Text,
    settings: &'a Settings,
    target: &'a str,
    basis: Basis,
}

impl<'a> File<'a> {
    fn new(program: Arc<Program>, source: &Source<'a>, target: &'a str, basis: Basis) -> File<'a> {
        let generation = amd::generation(amd::processor(target)).unwrap_or_default();
        File {
            code: Arc::new(Code::new(program, generation)),
            chip: Chip::of(target, source.settings.wave_size),
            text: source.text,
            settings: source.settings,
            target,
            basis,
        }
    }

    fn functions(&self, is_listing: bool) -> Vec<Function> {
        let reader = Reader {
            code: &self.code,
            text: self.text,
            target: self.target,
            wave_size: amd::wave_size(self.target, self.settings.wave_size),
            is_listing,
            settings: self.settings,
        };
        reader.functions()
    }

    fn units(&self, functions: &[Function], snapshot: &Snapshot) -> Vec<Unit> {
        let code = (self.chip).map(|chip| GpuCode {
            code: self.code.clone(),
            chip,
        });
        let loops = code
            .iter()
            .flat_map(|code| self.loops(code, functions, snapshot));
        let compiler = compiler_of_assembly(self.text).unwrap_or_else(|| "assembly".into());
        let holders = functions
            .iter()
            .filter(|it| it.is_kernel || it.label.is_some());
        let mut units = vec![Unit {
            range: self.text.trimmed_range(Line::FIRST),
            last_line: self.text.last_line(),
            target: self.target.into(),
            gpu_code: code.clone(),
            ..Unit::default()
        }];
        units.extend(holders.map(|it| self.holder(it, &compiler, snapshot)));
        units.extend(loops);
        if self.basis == Basis::Guess {
            units
                .iter_mut()
                .for_each(|it| it.doubts.push(Doubt::GuessedGpu));
        }
        units
    }

    /// The unit of a kernel or of another function.
    fn holder(&self, function: &Function, compiler: &str, snapshot: &Snapshot) -> Unit {
        let program = &*self.code.program;
        let first = program.statement(function.first).origin;
        let origin = function.label.map_or(first, |it| program.label(it).origin);
        let file_name = || {
            snapshot
                .path
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
        };
        let symbol = function
            .label
            .map_or_else(file_name, |it| program.label_name(it).into());
        let last_line = program.statement(function.end - 1).origin.range.start.line;
        let unit = Unit {
            kind: UnitKind::Function,
            name: demangle(&symbol),
            symbol: symbol.into(),
            range: origin.range,
            last_line: last_line.max(origin.range.start.line),
            target: self.target.into(),
            ..Unit::default()
        };
        if !function.is_kernel {
            return unit;
        }
        Unit {
            kind: UnitKind::Kernel,
            doubts: function.figures.doubts.clone(),
            compilation: Compilation {
                compiler: compiler.into(),
                ..Compilation::default()
            },
            resources: Some(Box::new(ResourceUse {
                vendor: Vendor::Amd,
                figures: function.figures.resources.clone(),
                model: function.figures.model.clone(),
                ..ResourceUse::default()
            })),
            ..unit
        }
    }

    /// The loops and the regions. A snippet that has neither, and no kernel, counts as one region.
    fn loops(&self, code: &GpuCode, functions: &[Function], snapshot: &Snapshot) -> Vec<Unit> {
        let program = code.program();
        let conditions = |first: StatementId| {
            let function = &functions[functions.partition_point(|it| it.end <= first)];
            let figures = &function.figures;
            let mut waves = Figure::new(
                figures.resources.occupancy,
                Quantity::Occupancy,
                &figures.doubts,
            );
            // The kernel that runs other code may take more registers than that code does.
            waves.certainty.is_upper_bound |= !function.is_kernel;
            let latencies = Latencies::with_vector_memory(self.settings.memory_latency);
            Conditions {
                code,
                latencies,
                waves,
            }
        };
        let cycles = loops::innermost(program);
        let mut units = Vec::from_iter(cycles.iter().map(|cycle| {
            let line = program.label(cycle.label).origin.range.start.line;
            placed(
                conditions(cycle.path[0]).of_cycle(cycle),
                self.text,
                Some(line),
                self.target,
            )
        }));
        let region = |kind, body: Vec<StatementId>| {
            placed(
                conditions(body[0]).of_region(kind, body),
                self.text,
                None,
                self.target,
            )
        };
        for (name, body) in assembly::regions_of(program, self.text, &snapshot.options.lines) {
            if !cycles.iter().any(|cycle| cycle.path == body) {
                units.push(Unit {
                    name,
                    ..region(UnitKind::Region, body)
                });
            }
        }
        let is_snippet = matches!(functions, [only] if !only.is_kernel);
        if units.is_empty() && is_snippet && snapshot.options.lines.is_empty() {
            units.push(region(
                UnitKind::File,
                program.statements.indices().collect(),
            ));
        }
        for unit in &mut units {
            unit.symbol = unit.function.clone().unwrap_or_default();
            unit.function = unit.function.as_deref().map(demangle);
        }
        units.sort_by_key(Unit::first_line);
        units
    }

    /// `unused` are the GPUs of the settings that the figures are not for.
    fn findings(&self, functions: &[Function], unused: Vec<String>) -> Vec<Finding> {
        let (program, target) = (&*self.code.program, self.target.to_owned());
        let on_target = match self.basis {
            _ if self.chip.is_none() => Some(GpuIssue::NoTimings(target)),
            Basis::Guess => Some(GpuIssue::GuessedTarget(target)),
            _ if unused.is_empty() => None,
            _ => Some(GpuIssue::OtherTargets { target, unused }),
        };
        let first_line = self.text.trimmed_range(Line::FIRST);
        let notes = on_target.map(|issue| Finding::note(first_line, Issue::Gpu(issue)));
        let overruns = functions.iter().filter_map(|it| it.overrun.clone());
        let overruns = overruns.map(|(id, issue)| {
            Finding::warning(program.statement(id).origin.range, Issue::Gpu(issue))
        });
        notes
            .into_iter()
            .chain(overruns)
            .chain(self.unknown_instructions())
            .collect()
    }

    /// One finding for each line that has any. Without its include, a macro looks like one.
    fn unknown_instructions(&self) -> Vec<Finding> {
        let program = &*self.code.program;
        let is_unknown = |&id: &StatementId| {
            self.code.instruction(id).is_none() && program.statement_text(id) != reader::LEFT_OUT
        };
        let unknown = program.statements.indices().filter(is_unknown);
        let mut unknown = Vec::from_iter(unknown.filter(|_| !program.lacks_definitions));
        unknown.dedup_by_key(|id| program.statement(*id).origin.range);
        let finding = |&id: &StatementId| {
            let text = program.statement_text(id);
            let mnemonic = text.split(' ').next().unwrap_or(text).into();
            let issue = Issue::Gpu(GpuIssue::UnknownInstruction(mnemonic));
            Finding::warning(program.statement(id).origin.range, issue)
        };
        unknown
            .iter()
            .take(assembly::MAX_UNKNOWN_WARNINGS)
            .map(finding)
            .collect()
    }
}
