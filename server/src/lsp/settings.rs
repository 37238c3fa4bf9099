//! The editor's settings and workspace folders, as layers for every analysis.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::sync::watch;

use crate::config::Layers;

pub(super) const SECTION: &str = "kernelLens";

/// How long the first analysis waits for the editor's settings, so as not to show another target's
/// figures first.
const PATIENCE: Duration = Duration::from_secs(1);

pub(super) struct EditorSettings(watch::Sender<State>);

struct State {
    layers: Arc<Layers>,
    folders: Vec<PathBuf>,
    /// Counts the editor's notices of a change: an answer from before the last is out of date.
    generation: u64,
    known: bool,
}

impl EditorSettings {
    pub fn new(layers: Layers) -> EditorSettings {
        EditorSettings(watch::Sender::new(State {
            layers: Arc::new(layers),
            folders: Vec::new(),
            generation: 0,
            known: true,
        }))
    }

    pub fn change_layers(&self, change: impl FnOnce(&mut Layers)) {
        (self.0).send_modify(|state| change(Arc::make_mut(&mut state.layers)));
    }

    pub fn change_folders(&self, change: impl FnOnce(&mut Vec<PathBuf>)) {
        self.0.send_modify(|state| {
            change(&mut state.folders);
            Arc::make_mut(&mut state.layers).set_workspace_folders(state.folders.clone());
        });
    }

    pub fn first_folder(&self) -> Option<PathBuf> {
        self.0.borrow().folders.first().cloned()
    }

    /// Makes analyses wait for the first `set_section`.
    pub fn expect_section(&self) {
        self.0.send_modify(|state| state.known = false);
    }

    pub fn set_section(&self, section: &Value) {
        self.change_layers(|layers| layers.set_editor_section(section));
        self.0.send_modify(|state| state.known = true);
    }

    pub fn start_generation(&self) {
        self.0.send_modify(|state| state.generation += 1);
    }

    pub fn generation(&self) -> u64 {
        self.0.borrow().generation
    }

    pub async fn layers(&self) -> Arc<Layers> {
        let mut state = self.0.subscribe();
        let known = state.wait_for(|state| state.known);
        let waited_in_vain = tokio::time::timeout(PATIENCE, known).await.is_err();
        if waited_in_vain {
            self.0.send_modify(|state| state.known = true);
        }
        self.0.borrow().layers.clone()
    }
}
