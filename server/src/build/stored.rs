//! Results on disk, so that a later process need not run the compiler again.

use std::hash::Hash;
use std::path::Path;
use std::sync::LazyLock;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::backend::Backend;
use super::includes::{Dependencies, Surroundings};
use super::program::Program;
use super::request::Request;
use crate::config::machine;
use crate::source::c::hash;
use crate::toolchain::{Stamp, Store};

/// These tell a compiler where its headers, libraries and helpers are. They stay the same within one
/// process, and so are no part of a request's key.
const SEARCH_VARIABLES: [&str; 11] = [
    "COMPILER_PATH",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "C_INCLUDE_PATH",
    "GCC_EXEC_PREFIX",
    "HIP_DEVICE_LIB_PATH",
    "HIP_PATH",
    "LD_LIBRARY_PATH",
    "NVCC_CCBIN",
    "PATH",
    "ROCM_PATH",
];

/// The place on disk of one answer to a request.
pub(crate) struct Slot<'a> {
    /// The store and the key. It is `None` for an answer that is not to be kept.
    place: Option<(Store, u64)>,
    surroundings: &'a Surroundings,
}

impl<'a> Slot<'a> {
    /// `purpose` tells the answer from the request's other answers.
    pub fn new(
        request: &'a Request,
        program: &Program,
        backend: &dyn Backend,
        purpose: impl Hash,
    ) -> Slot<'a> {
        let tools = backend.tools();
        let is_kept = !tools.is_empty() && !program.recipe.keeps_executable;
        let place = Store::of_user().filter(|_| is_kept).and_then(|store| {
            // An answer names lines and columns, so here even comments count.
            let texts = Vec::from_iter(program.texts());
            let libraries = Vec::from_iter(tools.into_iter().map(stamps_within));
            let family = program.settings().compiler_family();
            let key = hash(&(
                this_process()?,
                request.key,
                texts,
                libraries,
                family,
                purpose,
            ));
            Some((store, key))
        });
        Slot {
            place,
            surroundings: &request.surroundings,
        }
    }

    /// The answer, if the files that it was made from are still the same.
    pub fn recall<T: DeserializeOwned>(&self) -> Option<(T, Dependencies)> {
        let (store, key) = self.place.as_ref()?;
        let (answer, dependencies): (T, Dependencies) = store.get(*key)?;
        dependencies
            .hold(self.surroundings)
            .then_some((answer, dependencies))
    }

    pub fn keep(&self, answer: &impl Serialize, dependencies: &Dependencies) {
        if let Some((store, key)) = &self.place
            && dependencies.hold(self.surroundings)
        {
            store.put(*key, &(answer, dependencies));
        }
    }
}

/// A hash of this binary and its environment. Another build of it may read a compiler's output
/// in another way, or lay an answer out differently.
fn this_process() -> Option<u64> {
    static HASH: LazyLock<Option<u64>> = LazyLock::new(|| {
        let binary = Stamp::of(&std::env::current_exe().ok()?)?;
        let variables = SEARCH_VARIABLES.map(machine::variable);
        Some(hash(&(env!("CARGO_PKG_VERSION"), binary, variables)))
    });
    *HASH
}

/// A folder's own stamp stays the same when one of its libraries is overwritten in place.
fn stamps_within(tool: &Path) -> Vec<Option<Stamp>> {
    let files = tool.read_dir().into_iter().flatten().flatten();
    files.map(|file| Stamp::of(&file.path())).collect()
}
