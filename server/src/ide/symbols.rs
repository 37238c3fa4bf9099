//! The outline: kernels, functions and loops, with their figures.

use rustc_hash::FxHashMap;

use super::assembly::loop_summary;
use super::{amdgpu, kernels};
use crate::analysis::wording::{loops, names};
use crate::analysis::{GpuLoop, Kernel, Loop, Report, Snapshot, Unit, UnitKind};
use crate::source::{Range, Text};

pub(crate) struct Symbol {
    pub name: String,
    pub figures: Option<String>,
    pub kind: SymbolKind,
    pub range: Range,
    /// Lies inside `range`: VS Code drops the whole outline otherwise.
    pub name_range: Range,
    pub children: Vec<Symbol>,
}

pub(crate) enum SymbolKind {
    Function,
    Loop,
}

pub(crate) fn symbols(snapshot: &Snapshot, report: &Report) -> Vec<Symbol> {
    let text = &snapshot.text;
    let holds_loops = |unit: &&Unit| matches!(unit.kind, UnitKind::Kernel | UnitKind::Function);
    let mut holders: Vec<&Unit> = report.units.iter().filter(holds_loops).collect();
    // Of a kernel's targets, the first stays.
    holders.dedup_by(|later, first| later.name == first.name && later.range == first.range);
    let of_holder = |&unit: &&Unit| Symbol {
        figures: Kernel::of(unit).map(kernels::summary),
        ..Symbol::spanning(text, unit, &unit.name, SymbolKind::Function)
    };
    let of_loop = |found: Loop| {
        let name = found.label().unwrap_or(loops::kind_name(found));
        Symbol {
            figures: Some(loop_summary(found)),
            ..Symbol::spanning(text, found.unit, name, SymbolKind::Loop)
        }
    };
    let mut symbols: Vec<Symbol> = holders.iter().map(of_holder).collect();
    // Loops find their function by name, as a macro can put several functions on one line.
    let places: FxHashMap<&String, usize> = holders.iter().map(|it| &it.name).zip(0..).collect();
    let of_gpu_loop = |found: GpuLoop| {
        let name = found.label().filter(|_| !found.is_compiled());
        Symbol {
            figures: Some(amdgpu::loop_summary(found)),
            ..Symbol::spanning(text, found.unit, name.unwrap_or("loop"), SymbolKind::Loop)
        }
    };
    let gpu_loops = report
        .gpu_loops()
        .filter(|it| report.targets.first() == Some(&it.target));
    // The outline of C, C++, Rust and Fortran is that of their own language servers.
    let loops = report.loops().filter(|it| it.source().is_none());
    let loops = loops.map(|it| (it.unit, of_loop(it)));
    for (found, symbol) in loops.chain(gpu_loops.map(|it| (it.unit, of_gpu_loop(it)))) {
        let place = found.function.as_ref().and_then(|name| places.get(name));
        match place.map(|&place| &mut symbols[place]) {
            Some(function) if function.holds(&symbol) => function.children.push(symbol),
            _ => symbols.push(symbol),
        }
    }
    symbols.sort_by_key(|symbol| symbol.range.start);
    symbols
}

impl Symbol {
    fn holds(&self, other: &Symbol) -> bool {
        self.range.start <= other.range.start && other.range.end <= self.range.end
    }

    fn spanning(text: &Text, unit: &Unit, name: &str, kind: SymbolKind) -> Symbol {
        let name_range = text.trimmed_range(unit.first_line());
        Symbol {
            name: names::symbol(name),
            figures: None,
            kind,
            range: Range {
                start: name_range.start,
                end: text
                    .trimmed_range(unit.last_line.max(unit.first_line()))
                    .end,
            },
            name_range,
            children: Vec::new(),
        }
    }
}
