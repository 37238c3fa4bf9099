//! Whose jobs run first.

use tokio::sync::{Semaphore, SemaphorePermit, watch};

use crate::lsp::uri::Key;

/// Jobs at once in each lane. `toolchain` bounds the processes; this keeps its queue short.
const LANE_WIDTH: usize = 4;

/// The document being edited has a lane of its own, so it never queues behind every other file.
pub(in crate::lsp) struct Lanes {
    focused: watch::Sender<Option<Key>>,
    foreground: Semaphore,
    background: Semaphore,
}

impl Default for Lanes {
    fn default() -> Lanes {
        Lanes {
            focused: watch::Sender::default(),
            foreground: Semaphore::new(LANE_WIDTH),
            background: Semaphore::new(LANE_WIDTH),
        }
    }
}

impl Lanes {
    pub fn focus(&self, document: Key) {
        self.focused.send_replace(Some(document));
    }

    pub(super) async fn enter(&self, document: Key) -> Option<SemaphorePermit<'_>> {
        let mut focused = self.focused.subscribe();
        let foreground = async {
            drop(
                focused
                    .wait_for(|focused| focused.as_ref() == Some(&document))
                    .await,
            );
            self.foreground.acquire().await
        };
        tokio::select! {
            permit = foreground => permit.ok(),
            permit = self.background.acquire() => permit.ok(),
        }
    }
}
