//! The open documents, and which change bears on which of them.
//!
//! Following a path's links can take long on a network drive. So a change takes effect at once under
//! the path as the editor named it, and again under its real path if that turns out to differ.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use dashmap::DashMap;
use serde_json::Value;
use tower_lsp_server::ls_types::{
    ConfigurationItem, InitializeParams, TextDocumentContentChangeEvent, TextDocumentItem, Uri,
    WorkspaceFolder, WorkspaceFoldersChangeEvent,
};

use super::document::{Analyze, Cause, Document, Shared};
use super::editor::Editor;
use super::settings::SECTION;
use super::uri::{self, Key};
use crate::config::Layers;
use crate::measure::loops::{Body, Timed};
use crate::source::real_path;
use crate::toolchain;

const EDITOR_CHECK_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Workspace {
    shared: Arc<Shared>,
    documents: DashMap<Key, Arc<Document>>,
    working_folder: PathBuf,
    editor_process: OnceLock<i32>,
}

impl Workspace {
    pub fn new(layers: Layers, analyze: Analyze) -> Workspace {
        Workspace {
            shared: Arc::new(Shared::new(layers, analyze)),
            documents: DashMap::new(),
            working_folder: std::env::current_dir().unwrap_or_default(),
            editor_process: OnceLock::new(),
        }
    }

    pub fn initialize(&self, editor: Editor, parameters: &InitializeParams) {
        #[expect(
            deprecated,
            reason = "editors without workspace folders send only these"
        )]
        let root = match &parameters.root_uri {
            Some(root) => uri::file_path(root),
            None => parameters.root_path.as_ref().map(PathBuf::from),
        };
        let named = parameters.workspace_folders.as_deref().unwrap_or_default();
        let settings = &self.shared.settings;
        settings.change_folders(|folders| folders.extend(paths_of(named).chain(root)));
        if let Some(options) = &parameters.initialization_options {
            settings.change_layers(|layers| layers.set_initialization_options(options));
        }
        let process = parameters.process_id.and_then(|id| id.try_into().ok());
        // From inside a container the editor's process cannot be seen, and must not count as gone.
        if let Some(process) = process.filter(|&id| toolchain::process_exists(id)) {
            let _ = self.editor_process.set(process);
        }
        self.shared.set_editor(editor);
    }

    pub fn editor(&self) -> &Editor {
        self.shared.editor()
    }

    /// Returns once the editor's process has ended, as another process may keep our input open.
    pub async fn editor_is_gone(&self) {
        while (self.editor_process.get()).is_none_or(|&id| toolchain::process_exists(id)) {
            tokio::time::sleep(EDITOR_CHECK_INTERVAL).await;
        }
    }

    pub fn initialized(self: &Arc<Self>) {
        self.editor().watch_files();
        self.editor().watch_settings();
        if self.editor().capabilities.answers_configuration {
            self.shared.settings.expect_section();
            self.settings_changed(&Value::Null);
        }
    }

    /// Takes our section from the notice, or asks for it.
    pub fn settings_changed(self: &Arc<Self>, notice: &Value) {
        let settings = &self.shared.settings;
        settings.start_generation();
        if let Some(section) = notice.get(SECTION) {
            self.set_section(section);
        } else if self.editor().capabilities.answers_configuration {
            tokio::spawn(self.clone().ask_for_section(settings.generation()));
        }
    }

    async fn ask_for_section(self: Arc<Self>, generation: u64) {
        let item = ConfigurationItem {
            scope_uri: None,
            section: Some(SECTION.into()),
        };
        let answer = self.editor().client.configuration(vec![item]).await;
        if self.shared.settings.generation() == generation {
            self.set_section(answer.unwrap_or_default().first().unwrap_or(&Value::Null));
        }
    }

    fn set_section(&self, section: &Value) {
        self.shared.settings.set_section(section);
        self.notify_all();
    }

    pub fn folders_changed(&self, event: &WorkspaceFoldersChangeEvent) {
        let removed = Vec::from_iter(paths_of(&event.removed));
        self.shared.settings.change_folders(|folders| {
            folders.retain(|folder| !removed.contains(folder));
            folders.extend(paths_of(&event.added));
        });
        self.notify_all();
    }

    pub fn keep_timings(&self, results: Vec<(Timed, Body)>) {
        self.shared.timings.send_modify(|timings| {
            for (timed, body) in results {
                Arc::make_mut(timings).insert(body, timed);
            }
        });
        self.notify_all();
    }

    fn notify_all(&self) {
        for document in self.documents.iter() {
            document.notify(Cause::Surroundings);
        }
    }

    pub fn document(&self, uri: &Uri) -> Option<Arc<Document>> {
        Some(self.documents.get(&Key::of(uri))?.clone())
    }

    pub fn open(self: &Arc<Self>, item: TextDocumentItem) {
        let key = Key::of(&item.uri);
        let path = match &key {
            Key::File(path) => path.clone(),
            // A document that is no file counts as lying in the first folder.
            Key::Other(_) => (self.shared.settings.first_folder().as_ref())
                .unwrap_or(&self.working_folder)
                .join(uri::file_name(&item.uri)),
        };
        let document = Document::open(&self.shared, item, path, matches!(key, Key::File(_)));
        self.shared.lanes.focus(key.clone());
        self.notify_dependents(&document, Cause::Surroundings);
        self.documents.insert(key.clone(), document);
        if let Key::File(path) = &key {
            self.with_other_real_paths(vec![path.clone()], move |workspace, real_paths| {
                if let Some(document) = workspace.documents.get(&key).map(|it| it.clone()) {
                    document.set_real_path(&real_paths[0]);
                    workspace.notify_dependents(&document, Cause::Surroundings);
                }
            });
        }
    }

    pub fn edit(&self, uri: &Uri, version: i32, changes: &[TextDocumentContentChangeEvent]) {
        if let Some(document) = self.document(uri) {
            document.edit(version, changes, self.editor().capabilities.encoding);
            self.shared.lanes.focus(Key::of(uri));
            self.notify_dependents(&document, Cause::IncludeEdited);
        }
    }

    pub fn saved(self: &Arc<Self>, uri: &Uri) {
        match self.document(uri) {
            Some(document) => {
                self.notify_of_written(document.real_path().as_slice());
                document.notify(Cause::Saved);
            }
            None => self.changed_on_disk([uri]),
        }
    }

    pub fn close(&self, uri: &Uri) {
        self.shared.remove(uri);
        if let Some((_, document)) = self.documents.remove(&Key::of(uri)) {
            self.notify_dependents(&document, Cause::Surroundings);
        }
    }

    pub fn changed_on_disk<'a>(self: &Arc<Self>, uris: impl IntoIterator<Item = &'a Uri>) {
        let paths = Vec::from_iter(uris.into_iter().filter_map(uri::file_path));
        self.notify_of_written(&paths);
        self.with_other_real_paths(paths, |workspace, paths| workspace.notify_of_written(paths));
    }

    fn notify_of_written(&self, paths: &[impl AsRef<Path>]) {
        for document in self.documents.iter() {
            let (own, mut paths) = (document.real_path(), paths.iter().map(AsRef::as_ref));
            if paths.clone().any(|path| own.as_deref() == Some(path)) {
                document.compare_with_disk();
            }
            // No report lists an include that was not found, but it has an error for it.
            let has_errors = document.has_errors();
            if paths.any(|path| has_errors || document.depends_on(path)) {
                document.notify(Cause::Surroundings);
            }
        }
    }

    /// Finds the real paths on another thread, and acts on those that differ from the named ones.
    fn with_other_real_paths(
        self: &Arc<Self>,
        named: Vec<PathBuf>,
        act: impl FnOnce(&Workspace, &[PathBuf]) + Send + 'static,
    ) {
        let other = |path: &PathBuf| Some(real_path(path)).filter(|real| real != path);
        let found =
            tokio::task::spawn_blocking(move || Vec::from_iter(named.iter().filter_map(other)));
        let workspace = self.clone();
        tokio::spawn(async move {
            if let Ok(real_paths) = found.await
                && !real_paths.is_empty()
            {
                act(&workspace, &real_paths);
            }
        });
    }

    fn notify_dependents(&self, changed: &Document, cause: Cause) {
        let Some(path) = changed.real_path() else {
            return;
        };
        for document in self.documents.iter() {
            if document.depends_on(&path) {
                document.notify(cause);
            }
        }
    }

    pub fn shut_down(&self) {
        self.shared.shut_down();
        self.documents.clear();
    }

    pub fn is_shut_down(&self) -> bool {
        self.shared.is_shut_down()
    }
}

fn paths_of(folders: &[WorkspaceFolder]) -> impl Iterator<Item = PathBuf> {
    folders
        .iter()
        .filter_map(|folder| uri::file_path(&folder.uri))
}
