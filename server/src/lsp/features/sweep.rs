//! The code action that sweeps the values near a numeric `#define`.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{
    CodeAction, Command, ExecuteCommandParams, MessageType, ShowDocumentParams, Uri,
};

use super::{actions, current, not_open, refusal};
use crate::analysis::Language;
use crate::analysis::sweep::{NearDefine, near_define, run_near_define};
use crate::lsp::document::{Analysis, run_cancellable};
use crate::lsp::editor::Editor;
use crate::lsp::uri;
use crate::lsp::workspace::Workspace;
use crate::source::Line;
use crate::toolchain::{Cancel, Run};

pub(in crate::lsp) const COMMAND: &str = "kernel-lens.sweep";

#[derive(Serialize, Deserialize)]
struct Argument {
    uri: Uri,
    /// The index of the line, from 0.
    line: u32,
}

pub(super) fn action(analysis: &Analysis, line: Line) -> Option<CodeAction> {
    let define = define_at(analysis, line)?;
    let title = format!("Sweep {} over {}", define.name, define.values.join(", "));
    let uri = analysis.uri.clone();
    let arguments = vec![serde_json::json!(Argument {
        uri,
        line: line.index()
    })];
    Some(CodeAction {
        title: title.clone(),
        kind: Some(actions::KIND),
        command: Some(Command::new(title, COMMAND.into(), Some(arguments))),
        ..CodeAction::default()
    })
}

fn define_at(analysis: &Analysis, line: Line) -> Option<NearDefine> {
    let snapshot = &analysis.snapshot;
    let has_kernels = snapshot.language != Language::Assembly;
    has_kernels.then(|| near_define(&snapshot.text, line))?
}

/// Holds the tables that an editor without our plugin opens as files, until the server ends.
#[derive(Default)]
pub(in crate::lsp) struct Sweeps {
    folder: OnceLock<Option<Run>>,
    count: AtomicU64,
}

impl Sweeps {
    pub async fn run(
        &self,
        workspace: &Workspace,
        command: ExecuteCommandParams,
    ) -> Result<String> {
        let argument = command.arguments.first().map(Argument::deserialize);
        let (COMMAND, Some(Ok(Argument { uri, line }))) = (command.command.as_str(), argument)
        else {
            let usage = format!("the only command is {COMMAND}, which takes {{uri, line}}");
            return Err(Error::invalid_params(usage));
        };
        let analysis = current(workspace, &uri).await.ok_or_else(not_open)?;
        let define = define_at(&analysis, Line::from_index(line))
            .ok_or_else(|| refusal("Put the cursor on a numeric #define in a file of kernels."))?;
        let editor = workspace.editor();
        let progress = editor.progress(format!("Sweeping {}", define.name), uri::file_name(&uri));
        let sweep = move |cancel: &Cancel| run_near_define(&analysis.snapshot, &define, cancel);
        let table = (run_cancellable(sweep).await).ok_or_else(Error::internal_error)?;
        drop(progress);
        if !editor.capabilities.is_plugin {
            self.show(editor, &table).await;
        }
        Ok(table)
    }

    async fn show(&self, editor: &Editor, table: &str) {
        let can_open = editor.capabilities.shows_documents;
        let Some(uri) = can_open.then(|| self.write(table)).flatten() else {
            return editor.client.show_message(MessageType::INFO, table).await;
        };
        let client = editor.client.clone();
        let parameters = ShowDocumentParams {
            uri,
            external: None,
            take_focus: Some(true),
            selection: None,
        };
        tokio::spawn(async move { client.show_document(parameters).await });
    }

    fn write(&self, table: &str) -> Option<Uri> {
        let folder = self
            .folder
            .get_or_init(|| Run::new(&Cancel::default()).ok());
        let number = self.count.fetch_add(1, Ordering::Relaxed) + 1;
        let path = folder
            .as_ref()?
            .write(&format!("sweep-{number}.txt"), table);
        Uri::from_file_path(path.ok()?)
    }
}
