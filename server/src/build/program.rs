//! What a tool is given. It holds its texts, so later edits do not reach a running job.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::includes::{Included, Surroundings};
use super::input::Input;
use crate::config::Settings;
use crate::gpu::base_name;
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
            .filter(|(_, file)| file.needs_substitute());
        substitutes.extend(differing.map(|(path, file)| (path.clone(), file.code().clone())));
        let pipes = included.pipes_and_devices.iter();
        substitutes.extend(pipes.map(|path| (path.clone(), INSTEAD_OF_A_PIPE.into())));
        Program {
            recipe: input.recipe.clone(),
            text: match input.has_tokens() {
                true => with_instantiations(input),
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
        let headers = self.included.files.values().map(|file| file.code());
        [&self.text].into_iter().chain(headers)
    }
}

/// Taking a template kernel's address makes the compiler instantiate it. The lines go after the
/// text, so that none of its own moves.
fn with_instantiations(input: &Input) -> Text {
    let (source, named) = (input.source(), input.recipe.settings.instantiations.iter());
    let own = named.filter(|name| source.function_named(base_name(name)).is_some());
    let definition = |(index, name)| format!("auto *kernel_lens_instance_{index} = &{name};\n");
    let definitions: String = own.enumerate().map(definition).collect();
    let text = source.for_compiler([]);
    if definitions.is_empty() {
        return text;
    }
    const GUARD: &str = "KERNEL_LENS_INSTANCES";
    format!(
        "{}\n#ifndef {GUARD}\n#define {GUARD}\n{definitions}#endif\n",
        text.as_str()
    )
    .into()
}

pub(super) fn include_directive(path: &Path) -> String {
    match path.to_string_lossy() {
        name if name.contains('"') => format!("#include <{name}>\n"),
        name => format!("#include \"{name}\"\n"),
    }
}
