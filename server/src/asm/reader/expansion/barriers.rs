//! A *barrier* is a line from which expansion can go on without reading the lines above it again.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::conditions::Conditions;
use super::cursor::Cursor;
use super::defines::Defines;
use super::definitions::Definitions;
use super::expander::Expander;
use super::macros::Macro;
use super::symbols::Symbols;
use crate::asm::program::LabelId;
use crate::asm::reader::source::Source;
use crate::asm::reader::statements::{BuilderContext, SectionNames, Unlinked};
use crate::source::{Line, Position};

pub(in crate::asm::reader) struct Barrier {
    pub line: Line,
    /// The first label that the line gives. No instruction of the line stands before it.
    pub label: LabelId,
    pub context: Context,
    invocations: u32,
}

/// All that the lines above a barrier hand on, but for their definitions.
#[derive(PartialEq)]
pub(in crate::asm::reader) struct Context {
    builder: BuilderContext,
    conditions: Conditions,
    c_conditions: Conditions,
    are_macros_alternate: bool,
}

/// The names that some lines have defined.
#[derive(PartialEq)]
pub(in crate::asm::reader) struct Defined {
    symbols: Symbols,
    defines: Defines,
    c_defines: Defines,
    macros: Definitions<Arc<Macro>>,
    sections: SectionNames,
}

/// What expansion leaves beside the statements.
pub(in crate::asm::reader) struct Effects {
    pub defined: Defined,
    /// See `Macros::last_uses`.
    pub macro_uses: FxHashMap<Line, Line>,
    /// How much of the file's budget was spent.
    pub steps: usize,
}

/// Expands a whole text, and notes each label that control cannot fall into.
pub(in crate::asm::reader) fn expand_with_barriers(
    source: &Source,
) -> (Unlinked, Effects, Vec<Barrier>) {
    let mut expander = Expander::new(source, source.format);
    expander.predefine();
    let mut cursor = Cursor::new(source.text, source.format);
    let mut barriers = Vec::new();
    while cursor.lines.has_more() {
        let Some(context) = context(&expander, &cursor) else {
            expander.next_line(&mut cursor);
            continue;
        };
        let program = &expander.interpreter.builder.program;
        let position = program.statements.next_idx();
        let barrier = Barrier {
            line: cursor.lines.next,
            label: program.labels.next_idx(),
            context,
            invocations: expander.interpreter.macros.invocations,
        };
        stamp_definitions(&mut expander, barrier.line);
        expander.next_line(&mut cursor);
        let label = expander.builder().program.labels.get(barrier.label);
        if label.is_some_and(|it| it.position == position) {
            barriers.push(barrier);
        }
    }
    let (unlinked, effects) = finish(expander);
    (unlinked, effects, barriers)
}

/// Expands some lines, which start at the top of the text or at a barrier. It gives the context at
/// their end too, if a barrier could stand there.
pub(in crate::asm::reader) fn expand_lines(
    source: &Source,
    lines: Range<Line>,
    start: Option<(&Barrier, &Defined)>,
) -> (Unlinked, Effects, Option<Context>) {
    let offset = |line| source.text.offset(Position { line, column: 0 });
    let bytes = offset(lines.end) - offset(lines.start);
    let mut expander = Expander::with_room_for(bytes, source, source.format);
    match start {
        Some((barrier, defined)) => resume(&mut expander, barrier, defined),
        None => expander.predefine(),
    }
    let mut cursor = Cursor::new(source.text, source.format);
    cursor.lines.next = lines.start;
    while cursor.lines.next < lines.end {
        expander.next_line(&mut cursor);
    }
    let end = context(&expander, &cursor).filter(|_| cursor.lines.next == lines.end);
    let (unlinked, effects) = finish(expander);
    (unlinked, effects, end)
}

/// There is none within a comment, a body or a run of instructions.
fn context(expander: &Expander, cursor: &Cursor) -> Option<Context> {
    let interpreter = &expander.interpreter;
    let is_within_block = cursor.comments.in_block()
        || interpreter.comment_end.is_some()
        || interpreter.macros.recording.is_some();
    Some(Context {
        builder: interpreter.builder.context().filter(|_| !is_within_block)?,
        conditions: interpreter.conditions.clone(),
        c_conditions: expander.c_preprocessor.conditions.clone(),
        are_macros_alternate: interpreter.macros.are_alternate,
    })
}

fn stamp_definitions(expander: &mut Expander, line: Line) {
    let interpreter = &mut expander.interpreter;
    interpreter.names.symbols.table.since = line;
    interpreter.names.defines.stamp(line);
    interpreter.macros.defined.since = line;
    expander.c_preprocessor.defines.stamp(line);
}

fn resume(expander: &mut Expander, barrier: &Barrier, defined: &Defined) {
    let (line, context) = (barrier.line, &barrier.context);
    let interpreter = &mut expander.interpreter;
    (interpreter.builder).resume(&context.builder, &defined.sections);
    interpreter.conditions = context.conditions.clone();
    interpreter.names.symbols.table = defined.symbols.table.resumed_at(line);
    interpreter.names.defines = defined.defines.resumed_at(line);
    interpreter.macros.defined = defined.macros.resumed_at(line);
    interpreter.macros.are_alternate = context.are_macros_alternate;
    interpreter.macros.invocations = barrier.invocations;
    expander.c_preprocessor.conditions = context.c_conditions.clone();
    expander.c_preprocessor.defines = defined.c_defines.resumed_at(line);
}

fn finish(mut expander: Expander) -> (Unlinked, Effects) {
    expander.end_open_blocks();
    let interpreter = expander.interpreter;
    let effects = Effects {
        defined: Defined {
            symbols: interpreter.names.symbols,
            defines: interpreter.names.defines,
            c_defines: expander.c_preprocessor.defines,
            macros: interpreter.macros.defined,
            sections: interpreter.builder.sections.names.clone(),
        },
        macro_uses: interpreter.macros.last_uses,
        steps: interpreter.budget.spent(),
    };
    (interpreter.builder.finish(), effects)
}
