//! Code actions. An editor that takes no action literals gets commands, and then the edit itself.

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams, CodeActionResponse, Command,
    WorkspaceEdit,
};

use super::edits::{OfferedEdit, apply_offered};
use super::{answer, current, sweep, time, tuning};
use crate::ide;
use crate::lsp::workspace::Workspace;

pub(in crate::lsp) const KINDS: [CodeActionKind; 2] = [FIX, REWRITE];
const FIX: CodeActionKind = CodeActionKind::QUICKFIX;
const REWRITE: CodeActionKind = CodeActionKind::REFACTOR_REWRITE;
pub(in crate::lsp) const COMMAND: &str = "kernel-lens.edit";

pub(in crate::lsp) async fn list(
    workspace: &Workspace,
    parameters: CodeActionParams,
) -> Result<Option<CodeActionResponse>> {
    let only = parameters.context.only;
    // A kind includes those whose names continue its own, as `refactor.rewrite` does `refactor`.
    let is_wanted = move |kind: &CodeActionKind| {
        let includes = |it: &CodeActionKind| kind.as_str().starts_with(it.as_str());
        only.as_ref().is_none_or(|kinds| kinds.iter().any(includes))
    };
    let editor = workspace.editor().capabilities;
    let analysis = current(workspace, &parameters.text_document.uri).await;
    answer(workspace, analysis, move |analysis, converter| {
        let range = converter.our_range(parameters.range);
        let (snapshot, report) = (&analysis.snapshot, &analysis.report);
        let fixes = ide::fixes(snapshot, report, range.start.line).into_iter();
        let rewrites = ide::actions(snapshot, report, range).into_iter();
        let edits = (fixes
            .map(|it| (FIX, it))
            .chain(rewrites.map(|it| (REWRITE, it))))
        .filter(|(kind, _)| is_wanted(kind))
        .map(|(kind, action)| (kind, action.title, converter.edit(action.edits)));
        let sweeps = sweep::command(analysis, range.start.line)
            .into_iter()
            .chain(tuning::commands(analysis, range.start.line))
            .chain(time::command(analysis, range.start.line))
            .filter(|_| is_wanted(&REWRITE));
        if editor.takes_action_literals {
            let edits = edits.map(|(kind, title, edit)| literal(kind, title, Some(edit), None));
            let sweeps = sweeps.map(|it| literal(REWRITE, it.title.clone(), None, Some(it)));
            return edits.chain(sweeps).collect();
        }
        let command = |(_, title, edit)| {
            let (uri, version) = (analysis.uri.clone(), analysis.version);
            let argument = json!(OfferedEdit { uri, version, edit });
            Command::new(title, COMMAND.into(), Some(vec![argument]))
        };
        let edits = edits.filter(|_| editor.applies_edits).map(command);
        edits.chain(sweeps).map(Into::into).collect()
    })
    .await
}

fn literal(
    kind: CodeActionKind,
    title: String,
    edit: Option<WorkspaceEdit>,
    command: Option<Command>,
) -> CodeActionOrCommand {
    CodeActionOrCommand::CodeAction(CodeAction {
        title,
        kind: Some(kind),
        edit,
        command,
        ..CodeAction::default()
    })
}

/// Has the editor make the edit of a command that `list` offered.
pub(in crate::lsp) async fn apply(workspace: &Workspace, arguments: &[Value]) -> Result<()> {
    let Some(Ok(offered)) = arguments.first().map(OfferedEdit::deserialize) else {
        return Err(Error::invalid_params(format!(
            "{COMMAND} takes the argument of a code action"
        )));
    };
    apply_offered(workspace, offered).await
}
