//! What a tool is given. It holds its texts, so later edits do not reach a running job.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::includes::{Included, Surroundings};
use super::input::Input;
use crate::config::Settings;
use crate::project::Recipe;
use crate::source::Text;

const INSTEAD_OF_A_PIPE: &str = "#error \"a pipe or a device cannot be included\"\n";

#[derive(Clone)]
pub(crate) struct Program {
    pub recipe: Recipe,
    pub text: Text,
    /// The tool must read these texts in place of the files at their paths.
    pub substitutes: BTreeMap<PathBuf, Text>,
    pub included: Included,
}

impl Program {
    /// It reads the included files, so it belongs in a job.
    pub fn new(input: &Input, surroundings: &Surroundings) -> Program {
        let included = Included::scan(&input.recipe, &input.text, surroundings);
        let mut substitutes = BTreeMap::new();
        if included.has_computed_names {
            substitutes.extend(surroundings.unsaved().iter().cloned());
        }
        let differing = included
            .files
            .iter()
            .filter(|(_, file)| file.differs_from_disk);
        substitutes.extend(differing.map(|(path, file)| (path.clone(), file.text.clone())));
        let pipes = included.pipes_and_devices.iter();
        substitutes.extend(pipes.map(|path| (path.clone(), INSTEAD_OF_A_PIPE.into())));
        Program {
            recipe: input.recipe.clone(),
            text: match input.has_tokens() {
                true => input.source().for_compiler([]),
                false => input.text.clone(),
            },
            substitutes,
            included,
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.recipe.settings
    }

    /// Its own text, and that of each header which could be found without a compiler.
    pub fn texts(&self) -> impl Iterator<Item = &Text> {
        let headers = self.included.files.values().map(|file| &file.text);
        [&self.text].into_iter().chain(headers)
    }
}
