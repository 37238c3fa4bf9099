//! The command that runs the loop at the cursor on this CPU.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{Command, MessageType, Uri};

use super::{current, not_open, refusal};
use crate::analysis::{Loop, UnitKind, timing, wording};
use crate::asm::Isa;
use crate::lsp::document::{Analysis, run_cancellable};
use crate::lsp::uri;
use crate::lsp::workspace::Workspace;
use crate::measure::{loops, timer};
use crate::source::Line;
use crate::toolchain::Cancel;

pub(in crate::lsp) const COMMAND: &str = "kernel-lens.timeLoop";
/// A macro's line or a source loop may hold many machine loops.
const MOST_LOOPS: usize = 16;

#[derive(Serialize, Deserialize)]
struct Argument {
    uri: Uri,
    /// The index of the line, from 0.
    line: u32,
}

/// It is offered only where it can work, but the command itself tells why it cannot.
pub(super) fn command(analysis: &Analysis, line: Line) -> Option<Command> {
    let found = loops_at(analysis, line).next()?;
    let can_run = timer::IS_SUPPORTED && found.code.core.isa == Isa::X86;
    let (uri, line) = (analysis.uri.clone(), line.index());
    let arguments = vec![serde_json::json!(Argument { uri, line })];
    (can_run && found.kind != UnitKind::File)
        .then(|| Command::new("Time this loop".into(), COMMAND.into(), Some(arguments)))
}

fn loops_at(analysis: &Analysis, line: Line) -> impl Iterator<Item = Loop<'_>> {
    let holds = move |found: &Loop| {
        let (first, last) = found.written_lines();
        found.holds_line(line) || (first..=last).contains(&line)
    };
    analysis.report.loops().filter(holds).take(MOST_LOOPS)
}

/// Gives a sentence for each loop. The hints show the figures until the loop is edited.
pub(in crate::lsp) async fn run(workspace: &Workspace, arguments: &[Value]) -> Result<String> {
    let Some(Ok(Argument { uri, line })) = arguments.first().map(Argument::deserialize) else {
        return Err(Error::invalid_params(format!(
            "{COMMAND} takes {{uri, line}}"
        )));
    };
    let line = Line::from_index(line);
    let analysis = current(workspace, &uri).await.ok_or_else(not_open)?;
    let bodies = Vec::from_iter(loops_at(&analysis, line).map(timing::body));
    if bodies.is_empty() {
        return Err(refusal("Put the cursor in a loop."));
    }
    if loops_at(&analysis, line).any(|found| found.freshness.is_stale()) {
        return Err(refusal(
            "This loop's figures are those of an older text. Wait for the new ones.",
        ));
    }
    let editor = workspace.editor();
    let progress = editor.progress("Timing the loop".into(), uri::file_name(&uri));
    let time = move |cancel: &Cancel| {
        Vec::from_iter(bodies.into_iter().map(|it| (loops::time(&it, cancel), it)))
    };
    let results = (run_cancellable(time).await).ok_or_else(Error::internal_error)?;
    drop(progress);

    let sentence = |(found, (timed, _)): (Loop, &(loops::Timed, _))| {
        wording::timing(Loop {
            timed: Some(timed),
            ..found
        })
    };
    let sentences = loops_at(&analysis, line).zip(&results).filter_map(sentence);
    let message = Vec::from_iter(sentences).join(" ");
    workspace.keep_timings(results);
    editor
        .client
        .show_message(MessageType::INFO, &message)
        .await;
    Ok(message)
}
