//! The results that every combination of one problem must give.

use crate::measure::kernels::Buffer;
use crate::toolchain::Run;

pub(super) struct Reference {
    /// It holds the files of `changed`.
    pub folder: Run,
    /// The buffers that the reference changed. `None` until a run has changed one: a build that
    /// does nothing must not make all that work look wrong.
    pub changed: Option<Vec<(String, Buffer)>>,
}
