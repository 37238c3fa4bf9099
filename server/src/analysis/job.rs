//! Work that needs an outside tool.

use std::sync::Arc;
use std::time::Duration;

use super::kernels::Compiled;
use super::profiles::Placement;
use super::report::ProfileIssue;
use super::source_loops;
use crate::build::Built;
use crate::build::assembler::Expansion;
use crate::gpu::Target;
use crate::toolchain::Cancel;

pub(crate) struct Job {
    /// A hash of the code, the recipe, the tools and the unsaved files. A running job whose key is
    /// still wanted goes on, and any other is cancelled.
    pub key: u64,
    /// For progress: "Compiling for gfx90a".
    pub title: String,
    pub urgency: Urgency,
    pub work: Work,
}

/// The most urgent first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Urgency {
    /// A short job for hints that a longer one then confirms.
    Preview,
    /// Hints depend on it, so a client without refresh waits for it.
    Hints,
    Background,
}

/// Gives `None` only when cancelled: a failure is an outcome too.
pub(crate) type Work = Box<dyn FnOnce(&Cancel) -> Option<Outcome> + Send>;

pub(crate) enum Outcome {
    Assembly(Arc<Built<Expansion>>),
    Kernels(Arc<Built<Compiled>>),
    Provisional(Target, Arc<Built<Compiled>>),
    /// The counts of a profile, under the key of the job.
    Profile(u64, Result<Placement, ProfileIssue>),
    /// It also says how long the compiles took.
    SourceLoops(Arc<Built<source_loops::Compiled>>, Duration),
    Trials(Arc<Built<source_loops::Trials>>),
    /// The job put its result where the quick half will find it.
    Stored,
}

impl Job {
    pub fn new(
        key: u64,
        title: String,
        urgency: Urgency,
        work: impl FnOnce(&Cancel) -> Option<Outcome> + Send + 'static,
    ) -> Job {
        Job {
            key,
            title,
            urgency,
            work: Box::new(work),
        }
    }

    /// Blocks until the tools end.
    pub fn run(self, cancel: &Cancel) -> Option<Outcome> {
        (self.work)(cancel)
    }
}
