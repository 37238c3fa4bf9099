//! The cycles of the loops in OpenCL and HIP, from the code that the compiler made of them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::code::GpuCode;
use super::loops::Conditions;
use crate::analysis::source_loops::{WrittenLoop, loops_of_c};
use crate::analysis::{Kernel, Report, Snapshot, Unit};
use crate::asm::loop_source;
use crate::asm::loops::{self, Cycle};
use crate::asm::program::Program;
use crate::asm::reader;
use crate::asm::source_map::Location;
use crate::build::Build;
use crate::gpu::timing::{Chip, Latencies};
use crate::gpu::{Listing, Vendor, demangle};
use crate::source::{Line, Range, Text};

/// It keeps the code of the builds that are on show, so that an edit does not read it again.
#[derive(Default)]
pub(in crate::analysis) struct CompiledLoops {
    builds: Vec<ReadBuild>,
}

struct ReadBuild {
    build: Arc<Build>,
    /// By symbol. A function without loops is `None`.
    functions: HashMap<String, Option<ReadFunction>>,
}

struct ReadFunction {
    code: GpuCode,
    /// Each loop, with the line of each of its instructions in the text that was compiled.
    loops: Vec<(Cycle, Vec<Line>)>,
}

impl CompiledLoops {
    /// Adds a unit for each innermost loop of the report's kernels, and of the functions they call.
    pub fn add_to(&mut self, report: &mut Report, snapshot: &Snapshot) {
        let kernels = || {
            report
                .kernels()
                .filter(|it| it.usage.vendor == Vendor::Amd && !it.usage.listing.symbols.is_empty())
        };
        let is_shown = |read: &ReadBuild| kernels().any(|it| read.is_of(it));
        self.builds.retain(is_shown);
        let mut units = Vec::new();
        // A function that several kernels call is listed with the first.
        let mut listed = HashSet::new();
        for kernel in kernels().filter(|it| !it.is_withheld()) {
            for symbol in &kernel.usage.listing.symbols {
                if listed.insert((symbol, &kernel.unit.target))
                    && let Some(function) = self.function(kernel, symbol)
                {
                    units.extend(function.units(kernel, symbol, snapshot));
                }
            }
        }
        if !units.is_empty() {
            let written = loops_of_c(&snapshot.text);
            units
                .iter_mut()
                .for_each(|unit| place(unit, &written, &snapshot.text));
            units.sort_by_key(Unit::first_line);
            report.units.extend(units);
        }
    }

    fn function(&mut self, kernel: Kernel, symbol: &str) -> Option<&ReadFunction> {
        let chip = Chip::of(&kernel.target, kernel.resources.wave_size)?;
        let known = self.builds.iter().position(|read| read.is_of(kernel));
        let index = known.unwrap_or_else(|| {
            let build = kernel.usage.listing.build.clone();
            self.builds.push(ReadBuild {
                build,
                functions: HashMap::new(),
            });
            self.builds.len() - 1
        });
        let ReadBuild { build, functions } = &mut self.builds[index];
        let read = || ReadFunction::new(build.listings.get(symbol)?, chip);
        functions.entry(symbol.into()).or_insert_with(read).as_ref()
    }
}

impl ReadBuild {
    fn is_of(&self, kernel: Kernel) -> bool {
        Arc::ptr_eq(&self.build, &kernel.usage.listing.build)
    }
}

impl ReadFunction {
    fn new(listing: &Listing, chip: Chip) -> Option<ReadFunction> {
        let rows = Vec::from_iter(listing.rows.iter().map(|row| &*row.text));
        let mut program = reader::read_amdgpu(&Text::new(rows.join("\n")));
        let cycles = Some(loops::innermost(&program)).filter(|it| !it.is_empty())?;
        add_source_map(&mut program, listing);
        let with_lines = |cycle: Cycle| {
            let lines = loop_source::of_loop(&program, &cycle.path)?.lines;
            Some((cycle, lines))
        };
        Some(ReadFunction {
            loops: cycles.into_iter().filter_map(with_lines).collect(),
            code: GpuCode::new(Arc::new(program), chip),
        })
    }

    /// A loop whose text is gone is left out.
    fn units(&self, kernel: Kernel, symbol: &str, snapshot: &Snapshot) -> Vec<Unit> {
        let conditions = Conditions {
            code: &self.code,
            latencies: Latencies::with_vector_memory(snapshot.settings.memory_latency),
            waves: kernel.occupancy(),
        };
        let alignment = &kernel.usage.listing.alignment;
        let unit = |(cycle, lines): &(Cycle, Vec<Line>)| {
            alignment.line(*lines.last()?)?;
            let lines = Vec::from_iter(lines.iter().map(|&it| alignment.nearest_line(it)));
            let mut unit = conditions.of_compiled_cycle(cycle, lines);
            unit.function = Some(demangle(symbol));
            unit.symbol = symbol.into();
            unit.target.clone_from(&kernel.target);
            unit.freshness = kernel.freshness;
            unit.compilation = kernel.compilation.clone();
            Some(unit)
        };
        self.loops.iter().filter_map(unit).collect()
    }
}

/// The program has a line for each row. Code from a header counts for the line that calls it.
fn add_source_map(program: &mut Program, listing: &Listing) {
    let map = &mut program.source_map;
    let file = map.files.push(Default::default());
    let mut known = HashMap::new();
    for statement in &mut program.statements {
        let row = &listing.rows[statement.origin.range.start.line.index() as usize];
        let own = row.inlined.iter().rev().filter(|it| it.file.is_none());
        let inlined = own.map(|it| it.position.line);
        statement.location = row.line.and_then(|outermost| {
            [outermost]
                .into_iter()
                .chain(inlined)
                .fold(None, |inlined_at, line| {
                    let location = Location {
                        inlined_at,
                        ..Location::new(file, line)
                    };
                    Some(
                        *known
                            .entry(location)
                            .or_insert_with(|| map.locations.push(location)),
                    )
                })
        });
    }
}

/// Puts a machine loop at its written loop: the innermost that has most of its instructions, and
/// some of them in its head. A loop that was unrolled in full leaves nothing of its head.
fn place(unit: &mut Unit, written: &[WrittenLoop], text: &Text) {
    let cycles = unit.wave_cycles.as_ref();
    let Some(lines @ [.., closing]) = cycles.and_then(|it| it.source_lines.as_deref()) else {
        return;
    };
    let count_in = |range: Range| {
        let own = range.start.line..=range.end.line;
        lines.iter().filter(|line| own.contains(line)).count()
    };
    let mut holders = written
        .iter()
        .filter(|it| 2 * count_in(it.range) > lines.len());
    // A loop that is all on one line comes from a function or a macro there, and stays there.
    let is_on_one_line = lines.iter().all(|line| line == closing);
    let chosen = holders.clone().rfind(|it| count_in(it.head) > 0);
    let chosen = chosen.or_else(|| holders.next_back().filter(|_| !is_on_one_line));
    let (first, last) = chosen.map_or((*closing, *closing), |it| {
        (it.range.start.line, it.range.end.line)
    });
    unit.range = text.trimmed_range(first.min(text.last_line()));
    unit.last_line = last;
}
