//! The code action that sweeps the values near a numeric `#define`.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{Command, Uri};

use super::text_files::TextFiles;
use super::{current, not_open, refusal};
use crate::analysis::sweep::{NearDefine, near_define, run_near_define};
use crate::lsp::document::{Analysis, run_cancellable};
use crate::lsp::uri;
use crate::lsp::workspace::Workspace;
use crate::source::Line;
use crate::toolchain::Cancel;

pub(in crate::lsp) const COMMAND: &str = "kernel-lens.sweep";

#[derive(Serialize, Deserialize)]
struct Argument {
    uri: Uri,
    /// The index of the line, from 0.
    line: u32,
}

pub(super) fn command(analysis: &Analysis, line: Line) -> Option<Command> {
    let define = define_at(analysis, line)?;
    let title = format!("Sweep {} over {}", define.name, define.values.join(", "));
    let uri = analysis.uri.clone();
    let arguments = vec![serde_json::json!(Argument {
        uri,
        line: line.index()
    })];
    Some(Command::new(title, COMMAND.into(), Some(arguments)))
}

fn define_at(analysis: &Analysis, line: Line) -> Option<NearDefine> {
    let snapshot = &analysis.snapshot;
    let has_kernels = !snapshot.language.is_for_cpu();
    has_kernels.then(|| near_define(&snapshot.text, line))?
}

/// Gives the table of results.
pub(in crate::lsp) async fn run(
    workspace: &Workspace,
    text_files: &TextFiles,
    arguments: &[Value],
) -> Result<String> {
    let Some(Ok(Argument { uri, line })) = arguments.first().map(Argument::deserialize) else {
        return Err(Error::invalid_params(format!(
            "{COMMAND} takes {{uri, line}}"
        )));
    };
    let analysis = current(workspace, &uri).await.ok_or_else(not_open)?;
    let define = define_at(&analysis, Line::from_index(line))
        .ok_or_else(|| refusal("Put the cursor on a numeric #define in a file of kernels."))?;
    let editor = workspace.editor();
    let progress = editor.progress(format!("Sweeping {}", define.name), uri::file_name(&uri));
    let sweep = move |cancel: &Cancel| run_near_define(&analysis.snapshot, &define, cancel);
    let table = (run_cancellable(sweep).await)
        .ok_or_else(Error::internal_error)?
        .map_err(refusal)?;
    drop(progress);
    text_files.show(editor, "sweep", &table).await;
    Ok(table)
}
