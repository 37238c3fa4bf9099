//! A function's assembly between its source lines, with the hints of its loops.

use rustc_hash::FxHashMap;

use super::hints::label_of_places;
use crate::analysis::wording::source_loops;
use crate::analysis::{Loop, Report, Snapshot, SourceFile};
use crate::asm::Isa;
use crate::asm::program::{Program, StatementId};
use crate::source::Line;

pub(in crate::ide) const NO_CODE: &str = "no loop of this file has machine code yet";

/// Hints start in this column, if the instruction leaves room.
const HINT_COLUMN: usize = 44;

/// Lists the functions that hold the loop nearest to a line. The error says why there is none.
pub(in crate::ide) fn isa(
    snapshot: &Snapshot,
    report: &Report,
    file: &SourceFile,
    line: Line,
) -> Result<String, String> {
    let distance = |it: &Loop| {
        it.first_line()
            .lines_below(line)
            .max(line.lines_below(it.last_line))
    };
    let nearest = report.loops().min_by_key(distance);
    let (Some(nearest), Some(program), Some(build)) = (nearest, &file.program, &file.build) else {
        return Err(match file.errors.first() {
            Some(error) => format!("this file does not compile: {}", error.message),
            None => NO_CODE.into(),
        });
    };
    let comment = if program.isa == Isa::X86 { "#" } else { "//" };
    let mut about = source_loops::build(build, &nearest.target);
    about.extend(
        nearest
            .freshness
            .is_stale()
            .then(|| "This code is from an older text.".into()),
    );
    let mut text = String::from_iter(about.iter().map(|it| format!("{comment} {it}\n")));
    let mut holders = Vec::from_iter(report.loops().filter(|it| it.range == nearest.range));
    holders.sort_by_key(|it| it.body[0]);
    holders.dedup_by(|a, b| a.symbol == b.symbol);
    for holder in holders {
        text += &format!(
            "\n{comment} {}\n",
            holder.function.as_deref().unwrap_or_default()
        );
        text.extend(function(
            snapshot,
            report,
            program,
            StatementId::new(holder.body[0]),
            comment,
        ));
    }
    Ok(text)
}

fn function(
    snapshot: &Snapshot,
    report: &Report,
    program: &Program,
    inside: StatementId,
    comment: &str,
) -> Option<String> {
    let function = program.function_of(inside)?;
    let statements = program
        .function_start(function)
        .until(program.function_start(function + 1));
    let mut labels: FxHashMap<StatementId, &str> = FxHashMap::default();
    let targets = statements.clone().flat_map(|it| program.targets(it));
    for &label in targets.chain([&program.functions[function]]) {
        labels.insert(program.label(label).position, program.label_name(label));
    }
    let in_loops = report.loops().flat_map(|found| {
        (found.body.iter().enumerate())
            .map(move |(place, &index)| (StatementId::new(index), (found, place)))
    });
    let in_loops: FxHashMap<StatementId, (Loop, usize)> = in_loops.collect();
    let (mut text, mut shown) = (String::new(), None);
    for statement in statements {
        let in_loop = in_loops.get(&statement).copied();
        if let Some((found, source)) = in_loop
            .filter(|it| it.1 == 0)
            .and_then(|it| Some((it.0, it.0.source()?)))
        {
            let (role, summary) = (
                source_loops::role_name(source.role),
                source_loops::summary(found, source),
            );
            text += &format!("\n{comment} {role} loop: {summary}\n");
            shown = None;
        }
        text.extend(labels.get(&statement).map(|name| format!("{name}:\n")));
        let line = program.statement(statement).origin.range.start.line;
        if shown.replace(line) != Some(line) {
            text += &format!("{comment} {line}: {}\n", snapshot.text.line(line).trim());
        }
        let instruction = program.statement_text(statement);
        text += &match in_loop {
            Some((found, place)) => format!(
                "    {instruction:HINT_COLUMN$} {comment} {}\n",
                label_of_places(found, &[place])
            ),
            None => format!("    {instruction}\n"),
        };
    }
    Some(text)
}
