//! The outline: kernels, functions and loops, with their figures.

use rustc_hash::FxHashMap;

use super::{kernels, loop_facts};
use crate::analysis::assembly::{AssemblyReport, Function, Loop};
use crate::analysis::kernels::Kernel;
use crate::analysis::{Report, Snapshot};
use crate::source::{Line, Range, Text};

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
    let lines = &snapshot.text;
    if let Some(assembly) = &report.assembly {
        return assembly_symbols(assembly, lines);
    }
    let symbol = |kernel: &Kernel| {
        let (first, last) = (kernel.range.start.line, kernel.last_line);
        Symbol {
            figures: Some(kernels::summary(kernel)),
            ..Symbol::spanning(lines, first, last, &kernel.name, SymbolKind::Function)
        }
    };
    let mut symbols: Vec<Symbol> = report.kernels.iter().map(symbol).collect();
    // Of a kernel's targets, the first stays.
    symbols.dedup_by(|later, first| later.name == first.name && later.range == first.range);
    symbols
}

fn assembly_symbols(assembly: &AssemblyReport, lines: &Text) -> Vec<Symbol> {
    let of_function = |function: &Function| {
        let (first, last) = (function.first_line, function.last_line);
        Symbol::spanning(lines, first, last, &function.name, SymbolKind::Function)
    };
    let of_loop = |found: &Loop| {
        let (first, last) = (found.first_line, found.last_line);
        let name = (found.label.clone()).unwrap_or_else(|| loop_facts::kind_name(found).into());
        Symbol {
            figures: Some(loop_facts::loop_summary(assembly, found)),
            ..Symbol::spanning(lines, first, last, &name, SymbolKind::Loop)
        }
    };
    let mut functions: Vec<Symbol> = assembly.functions.iter().map(of_function).collect();
    // By name, as a macro can put several functions on one line.
    let names = assembly.functions.iter().map(|function| &function.name);
    let places: FxHashMap<&String, usize> = names.zip(0..).collect();
    let mut outside = Vec::new();
    for found in &assembly.loops {
        let symbol = of_loop(found);
        let place = found.function.as_ref().and_then(|name| places.get(name));
        match place.map(|&place| &mut functions[place]) {
            Some(function) if function.holds(&symbol) => function.children.push(symbol),
            _ => outside.push(symbol),
        }
    }
    functions.append(&mut outside);
    functions.sort_by_key(|symbol| symbol.range.start);
    functions
}

impl Symbol {
    fn holds(&self, other: &Symbol) -> bool {
        self.range.start <= other.range.start && other.range.end <= self.range.end
    }

    fn spanning(lines: &Text, first: Line, last: Line, name: &str, kind: SymbolKind) -> Symbol {
        let name_range = lines.trimmed_range(first);
        Symbol {
            name: name.to_owned(),
            figures: None,
            kind,
            range: Range {
                start: name_range.start,
                end: lines.trimmed_range(last.max(first)).end,
            },
            name_range,
            children: Vec::new(),
        }
    }
}
