//! What a file lacks when its build is not known, and the settings that supply it.

use std::path::{Path, PathBuf};

use crate::project::Lack;

/// One way to supply what is lacking.
pub(crate) struct Supply {
    pub title: String,
    /// As they stand in a comment, after `kernel-lens:`.
    pub settings: String,
}

/// The sentences that follow the compiler's own words.
pub(super) fn describe(lack: &Lack) -> String {
    let cause = match lack {
        Lack::Header { folders, .. } if folders.is_empty() => {
            return "Add its folder to the `includes` setting, or pass -I.".into();
        }
        Lack::Header { folders, .. } => format!(
            "The project has it in `{}`, which is not in the `includes` setting",
            folders[0].display()
        ),
        Lack::OpenClVersion => "This needs OpenCL C 2.0".into(),
        Lack::CppVersion => "This needs C++20".into(),
        Lack::Preludes { names, .. } => format!(
            "Other files of the project define {}, so the host may join them in front",
            quoted(names.iter().map(String::as_str))
        ),
        Lack::Macros(macros) => format!(
            "The build may define {}. The values here are only guesses, so correct them",
            quoted(macros.iter().map(|(name, _)| name.as_str()))
        ),
        Lack::Switches { name: None, .. } => "The build may make it true".into(),
        Lack::Switches {
            name: Some(name), ..
        } => format!("`{name}` is defined under a condition that the build may make true"),
    };
    let first = supplies(lack).into_iter().next();
    let settings = first.map(|supply| supply.settings).unwrap_or_default();
    format!("{cause}: add the comment `kernel-lens: {settings}`.")
}

pub(crate) fn supplies(lack: &Lack) -> Vec<Supply> {
    let supply = |title: String, settings: String| Supply { title, settings };
    let word = |text: String| {
        shlex::try_quote(&text)
            .map(String::from)
            .unwrap_or_default()
    };
    let joined = |paths: &[PathBuf], show: fn(&Path) -> String, comma| {
        Vec::from_iter(paths.iter().map(|path| show(path))).join(comma)
    };
    match lack {
        Lack::Header { name, folders } => (folders.iter().map(|folder| folder.display()))
            .map(|folder| {
                supply(
                    format!("Look for {name} in {folder}"),
                    format!("-I{}", word(folder.to_string())),
                )
            })
            .collect(),
        Lack::OpenClVersion => vec![supply(
            "Compile as OpenCL C 2.0".into(),
            "opencl-version=2.0".into(),
        )],
        Lack::CppVersion => vec![supply("Compile as C++20".into(), "flags=-std=c++20".into())],
        Lack::Preludes { preludes, .. } => {
            let names = joined(
                preludes,
                |path| path.file_name().unwrap_or_default().display().to_string(),
                ", ",
            );
            let quoted =
                Vec::from_iter(preludes.iter().map(|path| word(path.display().to_string())));
            vec![supply(
                format!("Join {names} in front"),
                format!("preludes={}", quoted.join(",")),
            )]
        }
        Lack::Macros(macros) | Lack::Switches { macros, .. } => {
            let names = Vec::from_iter(macros.iter().map(|(name, _)| name.as_str())).join(", ");
            let defines = Vec::from_iter(
                macros
                    .iter()
                    .map(|(name, value)| format!("-D{name}={value}")),
            );
            let title = match lack {
                Lack::Switches { .. } => format!("Define {names}"),
                _ => format!("Define {names} in a comment, with guessed values"),
            };
            vec![supply(title, defines.join(" "))]
        }
    }
}

/// A message names this many at most.
fn quoted<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    const MOST_NAMED: usize = 8;
    let more = names.len().saturating_sub(MOST_NAMED);
    let named = Vec::from_iter(names.take(MOST_NAMED)).join("`, `");
    match more {
        0 => format!("`{named}`"),
        _ => format!("`{named}` and {more} more"),
    }
}
