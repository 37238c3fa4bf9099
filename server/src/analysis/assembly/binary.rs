//! The report on an ELF object, library or program: the loops of each of its functions.

use std::cell::OnceCell;
use std::sync::Arc;

use super::code::CostedCode;
use super::core_choice::core_for;
use super::costs::Costs;
use super::regions;
use super::units::UnitBuilder;
use crate::analysis::function_filter::readable_name;
use crate::analysis::{PlaceInBinary, Report, Snapshot, Unit, UnitKind};
use crate::asm::program::{Program, StatementId};
use crate::asm::reader::binary::{
    self, BinaryProblem, DebugSections, Decoder, Elf, Function, SourceLines,
};
use crate::asm::{loop_source, loops};
use crate::cpu::{self, Core};
use crate::source::{Freshness, Line, Range, Text};

/// The snapshot gives the settings and the options. Its text is not read.
pub(crate) fn analyze(bytes: &[u8], snapshot: &Snapshot) -> Result<Report, BinaryProblem> {
    let mut report = Report::default();
    for member in binary::members(bytes)? {
        let elf = Elf::parse(member.bytes)?;
        let chosen = snapshot.settings.cpu.as_deref().map(cpu::find);
        let (core, note) = core_for(elf.isa, chosen, &snapshot.text);
        if report.targets.is_empty() {
            report.targets.push(core.name.into());
            report.findings.extend(note);
        }
        let mut units = loops_of_file(&elf, &core, snapshot);
        for place in units.iter_mut().flat_map(|unit| &mut unit.in_binary) {
            place.member.clone_from(&member.name);
        }
        report.units.append(&mut units);
    }
    Ok(report)
}

fn loops_of_file(elf: &Elf, core: &Arc<Core>, snapshot: &Snapshot) -> Vec<Unit> {
    let functions = elf.functions();
    let decoder = Decoder::new(elf, &functions);
    // Most members of a library have no chosen loop, and their DWARF is never unpacked.
    let (sections, source_lines) = (OnceCell::new(), OnceCell::new());
    let mut units = Vec::new();
    for function in &functions {
        let symbol = match &snapshot.options.function {
            None => function.symbols.first(),
            Some(filter) => match function.symbols.iter().find(|it| filter.matches_symbol(it)) {
                None => continue,
                chosen => chosen,
            },
        };
        let decoded = decoder.decode(function);
        let is_code = decoded.code();
        let mut program = decoded.program;
        let marked = regions::marked(&program, &Text::default());
        let cycles = loops::innermost(&program)
            .into_iter()
            .map(|cycle| cycle.path);
        let regions = marked.iter().map(|it| ids(&it.statements(&program)));
        let is_wanted = |body: &Vec<StatementId>| body.first().is_some_and(|&first| is_code[first]);
        let bodies: Vec<Vec<StatementId>> = cycles.chain(regions).filter(is_wanted).collect();
        if bodies.is_empty() {
            continue;
        }
        let source_lines = source_lines.get_or_init(|| {
            SourceLines::new(elf, sections.get_or_init(|| DebugSections::load(elf)))
        });
        move_to_source_lines(&mut program, function, &bodies, source_lines);
        let program = Arc::new(program);
        let mut costs = Costs::new(program.clone(), core.clone(), snapshot.options.spread, None);
        let code = Arc::new(CostedCode {
            core: core.clone(),
            spread: snapshot.options.spread,
            instructions: costs.instructions.clone(),
            freshness: Freshness::Current,
            marked,
            program,
            format: decoder.format(),
        });
        let mut builder = UnitBuilder {
            code: &code,
            text: &Text::default(),
            costs: &mut costs,
        };
        let first = units.len();
        for mut unit in builder.all(&[]) {
            let is_loop = matches!(unit.kind, UnitKind::Loop | UnitKind::Region);
            let body = unit.cycles.as_ref().map(|it| ids(&it.body));
            if let Some(body) = body.filter(|body| is_loop && is_wanted(body)) {
                unit.symbol = symbol.copied().unwrap_or_default().into();
                unit.function = symbol.map(|it| readable_name(it));
                place(&mut unit, &code.program, &body);
                units.push(unit);
            }
        }
        units[first..].sort_by_key(|unit| unit.in_binary.as_ref().map(|it| it.address));
    }
    units
}

fn ids(indexes: &[usize]) -> Vec<StatementId> {
    indexes.iter().copied().map(StatementId::new).collect()
}

/// Puts the statements of each body on their source lines, so that every table and chain of the
/// report names those. A body without DWARF keeps its instructions' numbers as its lines.
fn move_to_source_lines(
    program: &mut Program,
    function: &Function,
    bodies: &[Vec<StatementId>],
    source_lines: &SourceLines,
) {
    source_lines.locate(program, function, bodies.iter().flatten().copied());
    for body in bodies {
        let lines = loop_source::of_loop(program, body).map(|it| it.lines);
        for (&statement, line) in body.iter().zip(lines.unwrap_or_default()) {
            program.statements[statement].origin.range = Range::in_line(line, 0, 0);
        }
    }
}

fn place(unit: &mut Unit, program: &Program, body: &[StatementId]) {
    let lines = || {
        body.iter()
            .map(|&it| program.statement(it).origin.range.start.line)
    };
    unit.range = Range::in_line(lines().min().unwrap_or(Line::FIRST), 0, 0);
    unit.last_line = lines().max().unwrap_or(Line::FIRST);
    let source = loop_source::of_loop(program, body);
    unit.in_binary = Some(PlaceInBinary {
        member: None,
        address: program.statement(body[0]).address.get().unwrap_or_default(),
        source_file: source.map(|it| program.source_map.files[it.file].clone()),
    });
}
