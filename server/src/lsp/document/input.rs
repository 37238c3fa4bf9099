//! What the handlers hand to a document's worker.

use std::path::Path;
use std::sync::Arc;

use super::text::Text;

/// Why a document is analysed again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::lsp) enum Cause {
    Edited,
    /// An open file that it includes was edited.
    IncludeEdited,
    Saved,
    /// The settings changed, or a file that it depends on.
    Surroundings,
}

/// All that the worker needs. It sees only the latest, so causes are kept as revisions.
#[derive(Clone)]
pub(super) struct Input {
    /// `None` when the document is no file. Until its links are followed, this is the path as named.
    pub real_path: Option<Arc<Path>>,
    pub text: Arc<Text>,
    pub version: i32,
    pub revision: u64,
    pub last_cause: Cause,
    /// The last revision for which the editor does not ask for hints by itself.
    pub unannounced_revision: u64,
    /// The last save's revision and text.
    pub saved: Option<(u64, Arc<Text>)>,
}

impl Input {
    pub fn advance(&mut self, cause: Cause) {
        self.revision += 1;
        self.last_cause = cause;
        if cause != Cause::Edited {
            self.unannounced_revision = self.revision;
        }
        if cause == Cause::Saved {
            self.saved = Some((self.revision, self.text.clone()));
        }
    }
}
