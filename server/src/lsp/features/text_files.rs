//! Showing a command's result in an editor that has none of our plugins.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use tower_lsp_server::ls_types::{MessageType, ShowDocumentParams, Uri};

use crate::lsp::editor::Editor;
use crate::toolchain::{Cancel, Run};

/// Holds the results that the editor opens as files, until the server ends.
#[derive(Default)]
pub(in crate::lsp) struct TextFiles {
    folder: Arc<OnceLock<Option<Run>>>,
    count: AtomicU64,
}

impl TextFiles {
    /// `kind` starts the file's name. Our plugins show the result of the request themselves.
    pub async fn show(&self, editor: &Editor, kind: &str, text: &str) {
        if editor.capabilities.is_plugin {
            return;
        }
        if editor.capabilities.shows_documents
            && let Some(uri) = self.write(kind, text.to_owned()).await
        {
            let client = editor.client.clone();
            let parameters = ShowDocumentParams {
                uri,
                external: None,
                take_focus: Some(true),
                selection: None,
            };
            tokio::spawn(async move { client.show_document(parameters).await });
        } else {
            editor.client.show_message(MessageType::INFO, text).await;
        }
    }

    async fn write(&self, kind: &str, text: String) -> Option<Uri> {
        let number = self.count.fetch_add(1, Ordering::Relaxed) + 1;
        let (folder, name) = (self.folder.clone(), format!("{kind}-{number}.txt"));
        let write = move || {
            let folder = folder.get_or_init(|| Run::new(&Cancel::default()).ok());
            Uri::from_file_path(folder.as_ref()?.write(&name, text).ok()?)
        };
        tokio::task::spawn_blocking(write).await.ok()?
    }
}
