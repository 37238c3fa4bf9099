//! A sweep in comments by a kernel: `// kernel-lens sweep: -D TILE=8,16 --global n`.

use std::convert::Infallible;
use std::path::Path;

use clap::Parser;

use super::code::Instance;
use super::description::Description;
use crate::analysis::Snapshot;
use crate::config::tagged_comments;
use crate::source::Line;
use crate::source::c::Source;

pub(crate) const TAG: &str = "kernel-lens sweep:";

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct Flags {
    #[command(flatten)]
    description: Description,
}

/// A sweep that only builds takes a kernel's comments if no macro is given, or that kernel is named.
pub(super) fn with_comments(
    mut given: Description,
    snapshot: &Snapshot,
    is_timed: bool,
) -> Result<Description, String> {
    let source = Source::new(snapshot.text.clone());
    let kernel = match (&given.kernel, &described_kernels(&source)[..]) {
        (Some(name), _) => Some(Instance::plain_name(name)),
        (None, &[only]) if is_timed || given.defines.is_empty() => only,
        (None, _) => return Ok(given),
    };
    let mut commented = description(&source, kernel, snapshot.recipe().folder())?;
    commented.kernel = commented.kernel.or(kernel.map(str::to_owned));
    // The plain name only chooses the comments, which may give a template's arguments.
    given.kernel.take_if(|name| {
        Some(name.as_str()) == commented.kernel.as_deref().map(Instance::plain_name)
    });
    Ok(given.over(commented))
}

/// The kernels that have such comments. A comment belongs to the kernel that it is in, else to the
/// next one. It has no name if there is none, as where a macro defines the kernel.
fn described_kernels(source: &Source) -> Vec<Option<&str>> {
    let mut names: Vec<_> = comments(source).map(|(kernel, ..)| kernel).collect();
    names.dedup();
    names
}

/// What the comments say of one kernel. Their paths start at `folder`.
fn description(
    source: &Source,
    kernel: Option<&str>,
    folder: &Path,
) -> Result<Description, String> {
    let mut all = Description::default();
    for (_, line, content) in comments(source).filter(|(own, ..)| own.is_none() || *own == kernel) {
        let wrong = |reason: &str| format!("in the comment on line {line}: {reason}");
        let words = shlex::split(content).ok_or_else(|| wrong("a quote is not closed"))?;
        let flags = Flags::try_parse_from(words).map_err(|error| {
            let message = error.to_string();
            wrong(
                message
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .trim_start_matches("error: "),
            )
        })?;
        all = flags.description.over(all);
    }
    let Ok(()) =
        all.move_paths(|path| Ok::<_, Infallible>(folder.join(path).display().to_string()));
    Ok(all)
}

fn comments(source: &Source) -> impl Iterator<Item = (Option<&str>, Line, &str)> {
    tagged_comments(&source.text, &[TAG]).map(|(line, content)| {
        let mut later = source
            .functions
            .iter()
            .filter(|it| source.tokens[it.close].line >= line);
        let kernel = later.find(|function| function.kernel_keyword(source).is_some());
        (kernel.map(|kernel| source.word(kernel.name)), line, content)
    })
}
