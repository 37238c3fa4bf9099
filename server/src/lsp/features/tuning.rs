//! The commands that run a kernel, and the one that applies the fastest values. They are the only
//! way in which an editor starts a user's code.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::watch;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::notification::Notification;
use tower_lsp_server::ls_types::{Command, MessageActionItem, MessageType, Uri};

use super::edits::{OfferedEdit, apply_offered};
use super::text_files::TextFiles;
use super::{answer, current, not_open, refusal};
use crate::analysis::sweep::{winner_edits, wording};
use crate::ide::tuning::{self, Stop, View};
use crate::lsp::document::{Analysis, run_cancellable};
use crate::lsp::uri;
use crate::lsp::workspace::Workspace;
use crate::source::{Line, TextEdit};
use crate::toolchain::Cancel;

pub(in crate::lsp) const TIME: &str = "kernel-lens.time";
pub(in crate::lsp) const TUNE: &str = "kernel-lens.tune";
pub(in crate::lsp) const APPLY: &str = "kernel-lens.applyFastest";

#[derive(Serialize, Deserialize)]
struct Place {
    uri: Uri,
    /// The index of the line, from 0.
    line: u32,
    /// A plugin's own name for this run. It comes back in each notification.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    run: Value,
}

#[derive(Deserialize)]
struct Values {
    uri: Uri,
    values: Vec<(String, String)>,
}

enum Tuning {}

impl Notification for Tuning {
    type Params = Value;
    const METHOD: &'static str = "kernelLens/tuning";
}

pub(super) fn commands(analysis: &Analysis, line: Line) -> Vec<Command> {
    let place = json!(Place {
        uri: analysis.uri.clone(),
        line: line.index(),
        run: Value::Null
    });
    let command = |(title, name): (&str, &str)| {
        Command::new(title.into(), name.into(), Some(vec![place.clone()]))
    };
    match tuning::is_offered(&analysis.snapshot, &analysis.report, line) {
        true => [("Time this kernel", TIME), ("Tune", TUNE)]
            .map(command)
            .into(),
        false => Vec::new(),
    }
}

/// Gives the last view. Cancelling the request ends the kernel and the compilers.
pub(in crate::lsp) async fn run(
    workspace: &Arc<Workspace>,
    text_files: &TextFiles,
    command: &str,
    arguments: &[Value],
) -> Result<Value> {
    let Some(Ok(Place { uri, line, run })) = arguments.first().map(Place::deserialize) else {
        return Err(Error::invalid_params(format!(
            "{command} takes {{uri, line}}"
        )));
    };
    let analysis = current(workspace, &uri).await.ok_or_else(not_open)?;
    let (editor, is_tuning) = (workspace.editor(), command == TUNE);
    let title = if is_tuning { "Tuning" } else { "Timing" };
    let progress = editor.progress(title.into(), uri::file_name(&uri));
    let (sender, mut views) = watch::channel(View::default());
    let started = analysis.clone();
    let work = run_cancellable(move |cancel: &Cancel| {
        let (snapshot, line) = (&started.snapshot, Line::from_index(line));
        let subject = tuning::subject(snapshot, &started.report, line);
        let subject =
            subject.ok_or_else(|| "This file has no OpenCL or CUDA kernel to run.".to_owned())?;
        tuning::run(snapshot, &subject, is_tuning, cancel, &mut |view| {
            drop(sender.send(view))
        })
    });
    let forward = async {
        while editor.capabilities.is_plugin && views.changed().await.is_ok() {
            let view = views.borrow_and_update().clone();
            editor
                .client
                .send_notification::<Tuning>(json!({"run": run, "view": view}))
                .await;
        }
    };
    let (result, ()) = tokio::join!(work, forward);
    drop(progress);
    let view = match result.ok_or_else(Error::internal_error)? {
        Ok(view) => view,
        Err(Stop { message, edit }) => {
            edit_document(workspace, &analysis, Vec::from_iter(edit)).await?;
            return Err(refusal(message));
        }
    };
    text_files.show(editor, "tuning", &view.text).await;
    if let Some(winner) = view
        .winner
        .clone()
        .filter(|_| !editor.capabilities.is_plugin)
    {
        let workspace = workspace.clone();
        // In a task of its own, as the user may never answer.
        tokio::spawn(async move {
            let button = MessageActionItem {
                title: "Apply".into(),
                properties: Default::default(),
            };
            let (client, question) = (
                &workspace.editor().client,
                format!("The fastest is {}.", winner.label),
            );
            if let Ok(Some(_)) = client
                .show_message_request(MessageType::INFO, question, Some(vec![button]))
                .await
                && let Err(error) =
                    apply(&workspace, &[json!({"uri": uri, "values": winner.values})]).await
            {
                client
                    .show_message(MessageType::WARNING, error.message)
                    .await;
            }
        });
    }
    Ok(json!(view))
}

/// Writes the values into the document as it is now.
pub(in crate::lsp) async fn apply(workspace: &Workspace, arguments: &[Value]) -> Result<()> {
    let Some(Ok(Values { uri, values })) = arguments.first().map(Values::deserialize) else {
        return Err(Error::invalid_params(format!(
            "{APPLY} takes {{uri, values}}"
        )));
    };
    let analysis = current(workspace, &uri).await.ok_or_else(not_open)?;
    let found = answer(workspace, Some(analysis.clone()), move |it, _| {
        winner_edits(&it.snapshot, &values)
    });
    let (edits, left) = found.await?.ok_or_else(not_open)?;
    edit_document(workspace, &analysis, edits).await?;
    if !left.is_empty() {
        let message = format!(
            "This file does not decide {}: set that where the kernel is built or launched.",
            wording::pairs(&left)
        );
        workspace
            .editor()
            .client
            .show_message(MessageType::INFO, message)
            .await;
    }
    Ok(())
}

async fn edit_document(
    workspace: &Workspace,
    analysis: &Analysis,
    edits: Vec<TextEdit>,
) -> Result<()> {
    if edits.is_empty() {
        return Ok(());
    }
    let edit = analysis
        .converter(workspace.editor().capabilities)
        .edit(edits);
    let (uri, version) = (analysis.uri.clone(), analysis.version);
    apply_offered(workspace, OfferedEdit { uri, version, edit }).await
}
