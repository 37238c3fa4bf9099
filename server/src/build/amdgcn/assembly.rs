//! The functions in clang's assembly text.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::build::calls::CallGraph;
use crate::build::clang::{Locator, chain};
use crate::gpu::{Class, Listing, Location, Row};
use crate::source::Line;

#[derive(Default)]
pub(super) struct Assembly {
    pub functions: HashMap<String, Function>,
    pub calls: CallGraph,
    /// Variables and aliases, which code refers to just as it does to functions.
    pub other_symbols: HashSet<String>,
}

#[derive(Default)]
pub(super) struct Function {
    pub listing: Listing,
    pub location: Option<Location>,
    /// Both are missing where the compiler wrote an expression, as it does after an unknown call.
    pub occupancy: Option<u32>,
    pub code_bytes: Option<u32>,
}

/// The version of clang that wrote the text. Linked libraries add theirs after it.
pub(crate) fn compiler(text: &str) -> Option<String> {
    let (_, rest) = text.split_once("\t.ident\t\"")?;
    Some(crate::build::clang::version(rest.split('"').next()?))
}

pub(super) fn parse(text: &str, kernels: &HashSet<&str>, locator: &Locator) -> Assembly {
    let mut assembly = Assembly::default();
    let mut starts = text.split("\t.type\t");
    starts.next();
    for part in starts {
        let (head, body) = part.split_once('\n').unwrap_or((part, ""));
        let Some((symbol, kind)) = head.split_once(",@") else {
            continue;
        };
        let symbol = symbol.trim_matches('"');
        if kind.starts_with("function") && body.contains(".Lfunc_end") {
            let function = function(body, kernels.contains(symbol), locator);
            assembly.calls.define(symbol);
            for callee in function.listing.rows.iter().filter_map(relocated_symbol) {
                assembly.calls.refer(symbol, callee);
            }
            assembly.functions.insert(symbol.to_owned(), function);
        } else if kind.starts_with("object") {
            assembly.other_symbols.insert(symbol.to_owned());
        } else if let Some(aliased) = alias(symbol, body) {
            assembly.calls.refer(symbol, aliased);
        }
    }
    assembly
}

/// The function that `symbol` is another name for, as C++ constructors are.
fn alias<'a>(symbol: &str, body: &'a str) -> Option<&'a str> {
    body.lines().find_map(|line| {
        let line = line.trim();
        let rest = line
            .strip_prefix(".set ")
            .unwrap_or(line)
            .strip_prefix(symbol)?;
        rest.strip_prefix(", ").or(rest.strip_prefix(" = "))
    })
}

fn function(body: &str, is_kernel: bool, locator: &Locator) -> Function {
    let (code, after) = body.split_once("\n.Lfunc_end").unwrap_or((body, ""));
    let figure = |name| {
        after
            .split_once(name)?
            .1
            .lines()
            .next()?
            .trim()
            .parse()
            .ok()
    };
    let mut function = Function {
        occupancy: figure("\n; Occupancy:"),
        code_bytes: figure("\n; codeLenInByte ="),
        ..Function::default()
    };
    let (mut line, mut inlined) = (None, Arc::default());
    for text in code.lines().skip(1) {
        let (statement, comment) = text.split_once(';').unwrap_or((text, ""));
        let statement = statement.trim();
        if statement.starts_with(".loc\t") {
            let frames = chain(comment);
            line = locator.fold(&frames, is_kernel);
            inlined = locator.inlined(&frames, is_kernel);
            if function.location.is_none() {
                function.location = locator.outermost(&frames);
            }
        } else if let Some(row) = row(statement, comment, line, &inlined) {
            function.listing.rows.push(row);
        }
    }
    function
}

fn row(
    statement: &str,
    comment: &str,
    line: Option<Line>,
    inlined: &Arc<[Location]>,
) -> Option<Row> {
    let is_label = statement.ends_with(':');
    let class = match statement.split_whitespace().next()? {
        _ if is_label && statement.starts_with(".LBB") => None,
        word if is_label || word.starts_with('.') => return None,
        mnemonic => Some(class(mnemonic)),
    };
    let text = if comment.contains("Folded") {
        format!("{statement} ;{comment}").into()
    } else {
        statement.into()
    };
    Some(Row {
        text,
        class,
        line,
        inlined: inlined.clone(),
    })
}

fn class(mnemonic: &str) -> Class {
    let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| mnemonic.starts_with(prefix));
    if is(&["v_"]) {
        Class::Vector
    } else if is(&["s_wait", "s_nop", "s_delay", "s_barrier", "s_sleep"]) {
        Class::Wait
    } else if is(&["ds_", "lds_"]) {
        Class::Lds
    } else if is(&["s_load", "s_store", "s_buffer", "s_atomic", "s_scratch"]) || !is(&["s_"]) {
        Class::Memory
    } else {
        Class::Scalar
    }
}

/// `f` of `s_add_u32 s4, s4, f@rel32@lo+4`.
fn relocated_symbol(row: &Row) -> Option<&str> {
    let (before, _) = row.text.split_once('@')?;
    Some(before.rsplit([' ', ',']).next()?.trim_matches('"'))
}
