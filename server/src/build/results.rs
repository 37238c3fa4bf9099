//! The results that a document keeps of one step, such as the compile for one GPU.

use std::sync::Arc;

use super::request::{Built, Request};

const MOST_RESULTS: usize = 48;
const MOST_BYTES: usize = 24 << 20;

/// Recent results, so that an undo or an edit to comments runs no tool.
pub(crate) struct Cache<T> {
    /// The most recently used come last.
    results: Vec<Arc<Built<T>>>,
}

/// What stays on show while newer results are on their way, or fail.
pub(crate) struct Shown<T> {
    /// Its messages are shown.
    pub latest: Option<Arc<Built<T>>>,
    /// Its figures are shown.
    pub last_success: Option<Arc<Built<T>>>,
    /// Whether `latest` is the result for the present text.
    pub is_current: bool,
}

impl<T> Default for Cache<T> {
    fn default() -> Cache<T> {
        Cache {
            results: Vec::new(),
        }
    }
}

impl<T> Cache<T> {
    pub fn insert(&mut self, built: Arc<Built<T>>) {
        self.results.push(built);
    }

    pub fn find(&mut self, request: &Request) -> Option<Arc<Built<T>>> {
        let index = self
            .results
            .iter()
            .rposition(|built| built.answers(request))?;
        self.results[index..].rotate_left(1);
        self.results.last().cloned()
    }

    /// A tool that crashed or ran out of time gets another try.
    pub fn forget_failures(&mut self) {
        self.results.retain(|built| built.failure.is_none());
    }

    /// Drops the oldest results past the limits. The last `in_use` stay whatever their size, as
    /// they would only be asked for again.
    pub fn trim(&mut self, in_use: usize) {
        let mut bytes = 0;
        let recent = self.results.iter().rev().take(MOST_RESULTS);
        let fitting = recent.take_while(|built| {
            bytes += built.bytes;
            bytes <= MOST_BYTES
        });
        let kept = fitting.count().max(in_use);
        self.results
            .drain(..self.results.len().saturating_sub(kept));
    }
}

impl<T> Default for Shown<T> {
    fn default() -> Shown<T> {
        Shown {
            latest: None,
            last_success: None,
            is_current: false,
        }
    }
}

impl<T> Shown<T> {
    /// `current` is the result for the present text, if there is one yet.
    pub fn update(&mut self, current: Option<Arc<Built<T>>>) {
        self.is_current = current.is_some();
        if let Some(built) = current {
            if built.product.is_some() {
                self.last_success = Some(built.clone());
            }
            self.latest = Some(built);
        }
    }

    pub fn current(&self) -> Option<&Arc<Built<T>>> {
        self.latest.as_ref().filter(|_| self.is_current)
    }

    pub fn product(&self) -> Option<(&Built<T>, &T)> {
        let built = self.last_success.as_deref()?;
        Some((built, built.product.as_ref()?))
    }

    /// Whether the figures are those of an older text.
    pub fn is_stale(&self) -> bool {
        self.current().is_none_or(|built| built.product.is_none())
    }
}
