//! What a file lacks when its build is not known, and where its project has that.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::hosts::Hosts;
use super::index::{Project, relative_path};
use super::language::{Language, is_header};
use super::outline::{self, Outline};
use super::recipe::Recipe;
use super::switches;
use crate::source::Line;
use crate::source::c::Source;

/// Only this many of the nearest files are read.
const MOST_FILES: usize = 1500;
const MOST_FOLDERS: usize = 3;
const MOST_DEFINITIONS: usize = 32;

/// Facts that the build gives and the settings do not. Paths start at the document's folder.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Lack {
    /// The project has the header in each of these folders.
    Header { name: String, folders: Vec<PathBuf> },
    /// This built-in, or a construct, needs OpenCL C 2.0.
    OpenClVersion,
    /// This part of the language or its library needs C++20.
    CppVersion,
    /// Files of the project define these names. `preludes` is the whole new value of the setting.
    Preludes {
        names: Vec<String>,
        preludes: Vec<PathBuf>,
    },
    /// Nothing defines these, so the build must. Each comes with a value to start from.
    Macros(Vec<(String, String)>),
    /// The definition of `name`, or else each kernel, stands under conditions that these macros,
    /// with these values, make true.
    Switches {
        name: Option<String>,
        macros: Vec<(String, String)>,
    },
}

/// A name that the compiler does not know.
pub(crate) struct UnknownName<'a> {
    pub name: &'a str,
    pub is_type: bool,
}

impl Lack {
    pub fn of_header(name: &str, recipe: &Recipe) -> Lack {
        let folders = project(recipe).folders_with(Path::new(name));
        let nearest = folders.iter().take(MOST_FOLDERS);
        Lack::Header {
            name: name.to_owned(),
            folders: nearest
                .map(|folder| relative_path(&recipe.path, folder))
                .collect(),
        }
    }

    /// For a file that compiles to no kernel. Also gives the line of the condition to blame.
    pub fn of_switches(source: &Source, recipe: &Recipe) -> Option<(Line, Lack)> {
        let mut functions = source.functions.iter();
        let kernel = functions.find_map(|function| function.kernel_keyword(source))?;
        let (line, macros) = switches::around(source, kernel, &recipe.settings.defines)?;
        Some((line, Lack::Switches { name: None, macros }))
    }

    /// `None` where the names look like slips of the pen.
    pub fn of_names(unknown: &[UnknownName], source: &Source, recipe: &Recipe) -> Option<Lack> {
        if let Some(lack) = switches_for(unknown, source, recipe) {
            return Some(lack);
        }
        let project = project(recipe);
        let hosts = Hosts::of(&recipe.path, &project);
        if let Some(lack) = preludes_for(unknown, recipe, &project, &hosts) {
            return Some(lack);
        }
        let macros = macros_for(unknown, source, &hosts, recipe.language);
        (!macros.is_empty()).then_some(Lack::Macros(macros))
    }
}

/// The names that look like macros of the build, each with a value to start from.
fn macros_for(
    unknown: &[UnknownName],
    source: &Source,
    hosts: &Hosts,
    language: Language,
) -> Vec<(String, String)> {
    let is_ever = |name: &str, holds: &dyn Fn(usize) -> bool| {
        let mut code = (1..source.tokens.len()).filter(|&at| !source.tokens[at].in_directive);
        code.any(|at| source.word(at) == name && holds(at))
    };
    let is_type =
        |it: &UnknownName| it.is_type || is_ever(it.name, &|at| source.is_identifier(at + 1));
    // Variables of an unknown type are unknown too, so doubtful names wait until the types are known.
    let lacks_types = unknown.iter().any(is_type);
    let is_constant = |name: &str| match name.contains(char::is_lowercase) {
        true => !lacks_types && language == Language::OpenCl && hosts.mention(name),
        false => !lacks_types || name.len() > 1,
    };
    // A word on a line of its own, or in front of `kernel`, is an attribute, and may be empty.
    let line = |at: usize| source.tokens.get(at).map(|token| token.line);
    let is_attribute = |name: &str| {
        let mut uses = (0..source.tokens.len()).filter(|&at| source.word(at) == name);
        uses.any(|at| {
            let is_alone = ![at.wrapping_sub(1), at + 1].map(line).contains(&line(at));
            is_alone || matches!(source.word(at + 1), "kernel" | "__kernel" | "__global__")
        })
    };
    let mut macros = Vec::new();
    for it in unknown {
        let value = match hosts.value_of(it.name) {
            _ if it.is_type && is_attribute(it.name) => String::new(),
            _ if is_type(it) && it.name.ends_with("_t") => "long".into(),
            _ if is_type(it) => "float".into(),
            _ if !is_constant(it.name) => continue,
            Some(value) => value.into(),
            // The labels of a switch must differ.
            None if is_ever(it.name, &|at| source.word(at - 1) == "case") => {
                macros.len().to_string()
            }
            None => "1".into(),
        };
        macros.push((it.name.to_owned(), value));
    }
    macros
}

/// The file itself, or one in front of it, may define a name under a condition that is false. The
/// definition that needs the fewest macros is taken.
fn switches_for(unknown: &[UnknownName], source: &Source, recipe: &Recipe) -> Option<Lack> {
    let in_front = Vec::from_iter(recipe.files_in_front().filter_map(outline::source_of));
    [source].into_iter().chain(&in_front).find_map(|source| {
        let is_unknown = |at: &usize| unknown.iter().any(|it| it.name == source.word(*at));
        let with_switches = |at| {
            Some((
                at,
                switches::around(source, at, &recipe.settings.defines)?.1,
            ))
        };
        let definitions = outline::definitions(source)
            .filter(is_unknown)
            .take(MOST_DEFINITIONS);
        let (at, macros) =
            (definitions.filter_map(with_switches)).min_by_key(|(_, macros)| macros.len())?;
        let name = Some(source.word(at).to_owned());
        Some(Lack::Switches { name, macros })
    })
}

fn project(recipe: &Recipe) -> Project {
    Project::around(&recipe.path, recipe.settings.workspace.as_deref())
}

/// Picks the file that defines the most names, until no file defines any of the rest. Files that
/// the host code names come first.
fn preludes_for(
    unknown: &[UnknownName],
    recipe: &Recipe,
    project: &Project,
    hosts: &Hosts,
) -> Option<Lack> {
    let is_opencl = recipe.language == Language::OpenCl;
    let is_candidate = |path: &Path| {
        let is_fragment = is_opencl && Language::of_path(path) == Some(Language::OpenCl);
        (is_fragment || is_header(path)) && !recipe.files_in_front().any(|it| same(it, path))
    };
    let candidates: Vec<(&Path, Arc<Outline>)> =
        (project.files(is_candidate).into_iter().take(MOST_FILES))
            .filter_map(|path| Some((path, Outline::of_file(path)?)))
            .filter(|(_, outline)| !(is_opencl && outline.is_cpp))
            .collect();
    // One letter names a parameter of the build, whatever some other file means by it.
    let mut wanted: BTreeSet<&str> = unknown
        .iter()
        .map(|it| it.name)
        .filter(|it| it.len() > 1)
        .collect();
    let (mut chosen, mut names) = (Vec::new(), Vec::new());
    loop {
        let given = |outline: &Outline| wanted.iter().filter(|name| outline.offers(name)).count();
        let useful = candidates.iter().rev().filter(|(_, it)| given(it) > 0);
        let best = useful.max_by_key(|(path, outline)| (hosts.name_file(path), given(outline)));
        let Some((path, outline)) = best else {
            break;
        };
        names.extend(
            wanted
                .extract_if(.., |name| outline.defines(name))
                .map(str::to_owned),
        );
        chosen.push(path.to_path_buf());
    }
    chosen.first()?;
    let all = in_order([recipe.settings.preludes.clone(), chosen].concat());
    let preludes = all
        .iter()
        .map(|path| relative_path(&recipe.path, path))
        .collect();
    Some(Lack::Preludes { names, preludes })
}

fn same(one: &Path, other: &Path) -> bool {
    crate::source::normal_path(one) == other
}

/// Each file comes after those that define what it uses.
fn in_order(paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let with_outline = |path: PathBuf| (Outline::of_file(&path).unwrap_or_default(), path);
    let mut waiting: Vec<_> = paths.into_iter().map(with_outline).collect();
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let needs = |(user, _): &(Arc<Outline>, PathBuf)| {
            let is_needed = |word: &&String| {
                !user.defines(word) && waiting.iter().any(|(other, _)| other.defines(word))
            };
            user.words.iter().filter(is_needed).count()
        };
        let first = (0..waiting.len()).min_by_key(|&index| needs(&waiting[index]));
        ordered.push(waiting.remove(first.unwrap_or(0)).1);
    }
    ordered
}
