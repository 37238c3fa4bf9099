//! Marks a bad setting in the config file that holds it. No document stands for that file, so its
//! diagnostics are the union of what the open documents found there.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rustc_hash::FxHashMap;
use tokio::sync::Mutex;
use tower_lsp_server::ls_types::{self as lsp, Uri};

use crate::config::{FilePlace, Problem};
use crate::lsp::editor::Editor;
use crate::lsp::uri::Key;
use crate::source::{Code, Disk, Files};

#[derive(Default)]
pub(super) struct ConfigMarks {
    /// It stays locked while marks are sent, so that an older list never follows a newer one.
    by_document: Mutex<FxHashMap<Key, BTreeSet<FilePlace>>>,
}

impl ConfigMarks {
    /// A document that is closed has no problems.
    pub async fn update(&self, editor: &Editor, document: &Uri, problems: &[Problem]) {
        let found = BTreeSet::from_iter(problems.iter().filter_map(|it| it.in_file.clone()));
        let mut by_document = self.by_document.lock().await;
        let earlier = by_document.remove(&Key::of(document)).unwrap_or_default();
        let changed = found.symmetric_difference(&earlier);
        let mut by_file: BTreeMap<PathBuf, BTreeSet<&FilePlace>> = changed
            .map(|place| (place.path.clone(), BTreeSet::new()))
            .collect();
        if !found.is_empty() {
            by_document.insert(Key::of(document), found);
        }
        for place in by_document.values().flatten() {
            if let Some(places) = by_file.get_mut(&place.path) {
                places.insert(place);
            }
        }
        for (path, places) in by_file {
            let text = Disk.read(&path).unwrap_or_default();
            let mark = |place: &FilePlace| {
                let (line, range) = (place.line, text.trimmed_range(place.line));
                let position = |column| {
                    let encoding = editor.capabilities.encoding;
                    lsp::Position::new(line.index(), encoding.column(text.line(line), column))
                };
                lsp::Diagnostic {
                    range: lsp::Range::new(
                        position(range.start.column),
                        position(range.end.column),
                    ),
                    severity: Some(lsp::DiagnosticSeverity::WARNING),
                    code: Some(lsp::NumberOrString::String(Code::Config.name().into())),
                    source: Some(env!("CARGO_PKG_NAME").into()),
                    message: place.complaint.clone(),
                    ..lsp::Diagnostic::default()
                }
            };
            let marks = places.into_iter().map(mark).collect();
            if let Some(uri) = Uri::from_file_path(&path) {
                editor.client.publish_diagnostics(uri, marks, None).await;
            }
        }
    }
}
