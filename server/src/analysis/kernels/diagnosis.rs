//! Naming what a file lacks, where its errors come from a build that is not known.

use crate::build::Message;
use crate::project::{Lack, Language, Recipe, UnknownName};
use crate::source::c::Source;
use crate::source::{Code, Severity};

/// The built-ins of OpenCL C 2.0 have names that start so.
const NEWER_BUILT_INS: [&str; 14] = [
    "sub_group_",
    "get_sub_group_",
    "get_num_sub_groups",
    "get_max_sub_group_size",
    "work_group_",
    "atomic_",
    "memory_order",
    "memory_scope",
    "get_enqueued_",
    "get_global_linear_id",
    "get_local_linear_id",
    "to_global",
    "to_local",
    "ctz",
];

/// Gives the first error the cause. The other errors follow from that, and would only bury it.
pub(super) fn name_the_cause(
    messages: &mut Vec<Message>,
    source: &Source,
    recipe: &Recipe,
    has_figures: bool,
) {
    let Some((index, lack)) = cause(messages, source, recipe) else {
        return;
    };
    if has_figures && !matches!(lack, Lack::Header { .. }) {
        return;
    }
    let mut first = messages.remove(index);
    let is_slip = matches!(&lack, Lack::Macros(macros) if macros.len() == 1);
    first.lack = Some(lack);
    // One unknown name may well be a slip of the pen, so then the other messages still count.
    let name = first.unknown_name().map(|it| it.name.to_owned());
    let repeats = |other: &Message| other.unknown_name().map(|it| it.name.to_owned()) == name;
    let is_header = matches!(first.lack, Some(Lack::Header { .. }));
    messages.retain(|other| is_header && other.is_error() || is_slip && !repeats(other));
    messages.insert(0, first);
}

/// The note for a file that compiles, but only because `#if` leaves all its kernels out.
pub(super) fn of_left_out_kernels(source: &Source, recipe: &Recipe) -> Option<Message> {
    let (line, lack) = Lack::of_switches(source, recipe)?;
    let text = "This condition leaves out the file's kernels";
    Some(Message {
        lack: Some(lack),
        ..Message::new(Severity::Info, Code::Compiler, text).on_line(line)
    })
}

fn cause(messages: &[Message], source: &Source, recipe: &Recipe) -> Option<(usize, Lack)> {
    let errors = || {
        messages
            .iter()
            .enumerate()
            .filter(|(_, it)| it.is_error() && !it.is_explained)
    };
    if let Some((index, name)) = errors().find_map(|(index, it)| Some((index, it.missing_file()?)))
    {
        return Some((index, Lack::of_header(name, recipe)));
    }
    let mut unknown: Vec<UnknownName> = Vec::new();
    for name in errors().filter_map(|(_, error)| error.unknown_name()) {
        match unknown.iter_mut().find(|known| known.name == name.name) {
            Some(known) => known.is_type |= name.is_type,
            None => unknown.push(name),
        }
    }
    let is_old_opencl =
        recipe.language == Language::OpenCl && recipe.settings.opencl_c().starts_with("1.");
    let needs_newer = |error: &Message| {
        let is_newer = |name: &str| NEWER_BUILT_INS.iter().any(|start| name.starts_with(start));
        error.asks_for_newer_opencl() || error.unknown_name().is_some_and(|it| is_newer(it.name))
    };
    if let Some((index, _)) = errors().find(|(_, error)| is_old_opencl && needs_newer(error)) {
        return Some((index, Lack::OpenClVersion));
    }
    let is_old_cpp = recipe.language != Language::OpenCl
        && !(recipe.settings.flags.iter()).any(|flag| flag.contains("++2"));
    if let Some((index, _)) = errors().find(|(_, it)| is_old_cpp && it.asks_for_newer_cpp()) {
        return Some((index, Lack::CppVersion));
    }
    let (index, _) = errors().find(|(_, error)| error.unknown_name().is_some())?;
    Some((index, Lack::of_names(&unknown, source, recipe)?))
}
