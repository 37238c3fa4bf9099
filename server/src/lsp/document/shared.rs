//! What the workers of all documents have in common.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;
use tokio::sync::watch;
use tower_lsp_server::ls_types::Uri;

use super::analysis::{Analyze, Round};
use super::config_marks::ConfigMarks;
use super::input::Input;
use super::lanes::Lanes;
use super::text::Buffers;
use crate::analysis::timing::Timings;
use crate::config::Layers;
use crate::lsp::editor::Editor;
use crate::lsp::settings::EditorSettings;
use crate::lsp::uri::Key;

pub(in crate::lsp) struct Shared {
    pub analyze: Analyze,
    pub lanes: Lanes,
    pub settings: EditorSettings,
    /// What came of the loops that the user had timed.
    pub timings: watch::Sender<Arc<Timings>>,
    pub(super) config_marks: ConfigMarks,
    editor: OnceLock<Editor>,
    /// The latest input of each open document.
    inputs: DashMap<Key, watch::Receiver<Input>>,
    shut_down: AtomicBool,
}

impl Shared {
    pub fn new(layers: Layers, analyze: Analyze) -> Shared {
        Shared {
            analyze,
            lanes: Lanes::default(),
            settings: EditorSettings::new(layers),
            timings: watch::Sender::default(),
            config_marks: ConfigMarks::default(),
            editor: OnceLock::new(),
            inputs: DashMap::new(),
            shut_down: AtomicBool::new(false),
        }
    }

    pub fn set_editor(&self, editor: Editor) {
        let _ = self.editor.set(editor);
    }

    pub fn editor(&self) -> &Editor {
        let editor = self.editor.get();
        editor.expect("tower-lsp passes on nothing before `initialize`")
    }

    pub(super) fn add(&self, uri: &Uri, input: watch::Receiver<Input>) {
        self.inputs.insert(Key::of(uri), input);
    }

    pub fn remove(&self, uri: &Uri) {
        self.inputs.remove(&Key::of(uri));
    }

    pub(super) fn is_open(&self, uri: &Uri) -> bool {
        self.inputs.contains_key(&Key::of(uri))
    }

    /// Gathers what an analysis of an input takes.
    pub(super) fn round(&self, input: Input, layers: Arc<Layers>) -> Round {
        Round {
            input,
            layers,
            buffers: Arc::new(self.buffers()),
            timings: self.timings.borrow().clone(),
            finished: Vec::new(),
        }
    }

    /// The texts of the open files, as they are now.
    fn buffers(&self) -> Buffers {
        let buffer = |input: &Input| Some((input.real_path.clone()?, input.text.clone()));
        (self.inputs.iter())
            .filter_map(|input| buffer(&input.borrow()))
            .collect()
    }

    pub fn shut_down(&self) {
        self.shut_down.store(true, Ordering::SeqCst);
    }

    pub fn is_shut_down(&self) -> bool {
        self.shut_down.load(Ordering::SeqCst)
    }
}
