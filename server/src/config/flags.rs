//! Sorting compiler flags into defines, include folders and other flags.

use std::path::PathBuf;

use super::allow_list::{is_allowed, is_allowed_for_ptxas, is_nvcc_option};
use super::layer::Layer;
use super::settings::macro_name;
use super::table::Settings;

const MOST_DEFINES: usize = 1000;

/// Flags whose value is a path. Tools run in another folder, so it is made absolute.
const PATH_FLAGS: [&str; 4] = ["-idirafter", "-imacros", "-iquote", "-isystem"];

/// These hand their value to ptxas. The settings keep nvcc's two spellings as the first.
const PTXAS_FLAGS: [&str; 3] = ["-Xptxas", "--ptxas-options", "-Xcuda-ptxas"];

/// A refused one of these takes the next argument with it, whatever that looks like.
const PASSING_FLAGS: [&str; 9] = [
    "--compiler-options",
    "-Xassembler",
    "-Xclang",
    "-Xcompiler",
    "-Xcudafe",
    "-Xlinker",
    "-Xpreprocessor",
    "-ccbin",
    "-mllvm",
];

/// An argument that was left out.
pub(super) enum Refusal {
    /// The flag, with its value, is not on the allow-list.
    NotAllowed(String),
    /// The text says what is wrong.
    Malformed(String),
}

impl Refusal {
    pub fn complaint(self) -> String {
        match self {
            Refusal::Malformed(complaint) => complaint,
            Refusal::NotAllowed(flag) => format!(
                "the flag `{flag}` is refused: it is not on the allow-list (-D, -U, -I, -include, \
                 -O, -cl-*, -W warnings, named -m, -f and nvcc modes); pass it with -p, or set it \
                 in your own config file"
            ),
        }
    }
}

pub(super) fn apply(arguments: &[String], layer: Layer, settings: &mut Settings) -> Vec<Refusal> {
    let is_trusted = layer.source.may_pass_any_flag();
    let mut refusals = Vec::new();
    let (mut includes, mut headers) = (Vec::new(), Vec::new());
    let mut arguments = arguments.iter().map(String::as_str);
    while let Some(flag) = arguments.next() {
        let (name, attached) = split_value(flag);
        let Some(value) = attached.or_else(|| {
            if takes_value(name) {
                arguments.next()
            } else {
                Some("")
            }
        }) else {
            refusals.push(Refusal::Malformed(format!("`{flag}` needs a value")));
            continue;
        };
        let mut keep = |words: &[&str], is_allowed: bool| match is_trusted || is_allowed {
            true => settings.flags.extend(words.iter().map(|&word| word.into())),
            false => refusals.push(Refusal::NotAllowed(words.join(" "))),
        };
        match name {
            "-D" => refusals.extend(define(value, settings).err().map(Refusal::Malformed)),
            "-U" => refusals.extend(undefine(value, settings).err().map(Refusal::Malformed)),
            "-I" => includes.push(layer.path(value)),
            "-include" => headers.push(value),
            "--ptxas-options" => keep(&[PTXAS_FLAGS[0], value], is_allowed_for_ptxas(value)),
            _ if PTXAS_FLAGS.contains(&name) => keep(&[name, value], is_allowed_for_ptxas(value)),
            _ if PATH_FLAGS.contains(&name) => {
                keep(&[name, &layer.path(value).to_string_lossy()], true)
            }
            _ if PASSING_FLAGS.contains(&name) => keep(&[name, value], false),
            _ if is_nvcc_option(name) => {
                let joined = format!("{name}={value}");
                keep(&[&joined], is_allowed(&joined));
            }
            _ => keep(&[flag], is_allowed(flag)),
        }
    }
    add_includes(includes, settings);
    for header in headers {
        let path = find_header(header, layer, &settings.includes);
        settings
            .flags
            .extend(["-include".into(), path.display().to_string()]);
    }
    refusals
}

/// A flag's name, and its value if that is in the same argument: `-Ifolder`, `-Xptxas=-v`.
fn split_value(flag: &str) -> (&str, Option<&str>) {
    if let Some((name, value)) = flag.split_once('=').filter(|(name, _)| takes_value(name)) {
        return (name, Some(value));
    }
    let mut names = ["-D", "-U", "-I"].into_iter().chain(PATH_FLAGS);
    let joined = names.find_map(|name| Some((name, flag.strip_prefix(name)?)));
    match joined.filter(|(_, value)| !value.is_empty()) {
        Some((name, value)) => (name, Some(value)),
        None => (flag, None),
    }
}

/// As a compiler started in the layer's folder would: there first, then in the include folders.
fn find_header(name: &str, layer: Layer, includes: &[PathBuf]) -> PathBuf {
    let near = layer.path(name);
    let mut further = includes
        .iter()
        .filter(|_| !near.exists())
        .map(|folder| folder.join(name));
    further.find(|path| path.exists()).unwrap_or(near)
}

/// Whether the next argument belongs to this flag.
pub(crate) fn takes_value(flag: &str) -> bool {
    let lists: [&[&str]; 4] = [
        &["-D", "-U", "-I", "-include"],
        &PATH_FLAGS,
        &PTXAS_FLAGS,
        &PASSING_FLAGS,
    ];
    lists.iter().any(|list| list.contains(&flag)) || is_nvcc_option(flag)
}

pub(super) fn define(definition: &str, settings: &mut Settings) -> Result<(), String> {
    if !is_identifier(macro_name(definition)) || definition.contains(['\n', '\r', '\0']) {
        let shown = definition.escape_debug();
        return Err(format!(
            "`-D{shown}` is refused: give NAME or NAME=VALUE, on one line"
        ));
    }
    if settings.defines.len() >= MOST_DEFINES {
        return Err(format!(
            "`-D{definition}` is past the limit of {MOST_DEFINES} macros; put them in a header"
        ));
    }
    settings.define(definition);
    Ok(())
}

fn undefine(name: &str, settings: &mut Settings) -> Result<(), String> {
    if !is_identifier(name) {
        return Err(format!(
            "`-U{}` is refused: give the name of a macro",
            name.escape_debug()
        ));
    }
    settings
        .defines
        .retain(|definition| macro_name(definition) != name);
    settings.flags.push(format!("-U{name}"));
    Ok(())
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && name
            .chars()
            .all(|letter| letter.is_alphanumeric() || letter == '_')
}

/// The stronger layer's folders are searched first.
pub(super) fn add_includes(folders: Vec<PathBuf>, settings: &mut Settings) {
    settings
        .includes
        .retain(|earlier| !folders.contains(earlier));
    settings.includes.splice(..0, folders);
}
