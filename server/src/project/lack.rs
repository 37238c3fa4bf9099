//! What a file lacks when its build is not known, and where its project has that.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::index::{Project, relative_path};
use super::language::{Language, extension, is_header};
use super::recipe::Recipe;
use super::{strings, switches};
use crate::source::c::Source;
use crate::source::{Disk, Files, Line};
use crate::toolchain::ByStamp;

/// Only this many of the nearest files are read.
const MOST_FILES: usize = 1500;
const MOST_FOLDERS: usize = 3;

/// Facts that the build gives and the settings do not. Paths start at the document's folder.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Lack {
    /// The project has the header in each of these folders.
    Header { name: String, folders: Vec<PathBuf> },
    /// This built-in, or a construct, needs OpenCL C 2.0.
    OpenClVersion,
    /// Files of the project define these names. `preludes` is the whole new value of the setting.
    Preludes {
        names: Vec<String>,
        preludes: Vec<PathBuf>,
    },
    /// Nothing defines these, so the build must. Each comes with a value to start from.
    Macros(Vec<(String, String)>),
    /// The kernels stand under conditions that these macros, with these values, make true.
    Switches(Vec<(String, String)>),
}

/// A name that the compiler does not know.
pub(crate) struct UnknownName<'a> {
    pub name: &'a str,
    pub is_type: bool,
}

/// What a file offers to those that come after it, and what it needs of those before it.
#[derive(Default)]
struct Outline {
    functions: HashSet<String>,
    types: HashSet<String>,
    macros: HashSet<String>,
    words: HashSet<String>,
    has_kernels: bool,
    is_cpp: bool,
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
        let is_defined = |name: &str| {
            let mut defines = recipe.settings.defines.iter();
            defines.any(|define| define.split('=').next() == Some(name))
        };
        let (line, switches) = switches::around_first_kernel(source, is_defined)?;
        Some((line, Lack::Switches(switches)))
    }

    /// `None` where the names look like slips of the pen.
    pub fn of_names(unknown: &[UnknownName], recipe: &Recipe) -> Option<Lack> {
        let project = project(recipe);
        if let Some(lack) = preludes_for(unknown, recipe, &project) {
            return Some(lack);
        }
        let is_macro = |it: &&UnknownName| it.is_type || !it.name.contains(char::is_lowercase);
        let macros: Vec<_> = unknown.iter().filter(is_macro).collect();
        let with_value =
            |it: &&UnknownName| (it.name.to_owned(), likely_value(it, recipe, &project));
        (!macros.is_empty()).then(|| Lack::Macros(macros.iter().map(with_value).collect()))
    }
}

fn project(recipe: &Recipe) -> Project {
    Project::around(&recipe.path, recipe.settings.workspace.as_deref())
}

/// Picks the file that defines the most names, until no file defines any of the rest.
fn preludes_for(unknown: &[UnknownName], recipe: &Recipe, project: &Project) -> Option<Lack> {
    let is_opencl = recipe.language == Language::OpenCl;
    let is_candidate = |path: &Path| {
        let is_fragment = is_opencl && Language::of_path(path) == Some(Language::OpenCl);
        (is_fragment || is_header(path)) && !recipe.files_in_front().any(|it| same(it, path))
    };
    let candidates: Vec<(&Path, Arc<Outline>)> =
        (project.files(is_candidate).into_iter().take(MOST_FILES))
            .filter_map(|path| Some((path, outline(path)?)))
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
        let best = candidates
            .iter()
            .rev()
            .max_by_key(|(_, outline)| given(outline));
        let Some((path, outline)) = best.filter(|(_, outline)| given(outline) > 0) else {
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
    let with_outline = |path: PathBuf| (outline(&path).unwrap_or_default(), path);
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

/// The number that the nearest host code gives the name, else a common type, else 1.
fn likely_value(unknown: &UnknownName, recipe: &Recipe, project: &Project) -> String {
    const MOST_HOST_FILES: usize = 8;
    if unknown.is_type {
        return if unknown.name.ends_with("_t") {
            "long"
        } else {
            "float"
        }
        .into();
    }
    let name = regex::escape(unknown.name);
    let assignment = Regex::new(&format!(r"(?:\b|-D){name}\s*=\s*([0-9]+)\b")).ok();
    let is_host_of_it = |path: &Path| {
        path.file_stem() == recipe.path.file_stem() && extension(path) != extension(&recipe.path)
    };
    let value =
        |path: &Path| Some(assignment.as_ref()?.captures(&Disk.read(path).ok()?)?[1].to_owned());
    let mut hosts = project
        .files(is_host_of_it)
        .into_iter()
        .take(MOST_HOST_FILES);
    hosts.find_map(value).unwrap_or_else(|| "1".into())
}

fn outline(path: &Path) -> Option<Arc<Outline>> {
    static OUTLINES: LazyLock<ByStamp<Option<Arc<Outline>>>> =
        LazyLock::new(|| ByStamp::new(2 * MOST_FILES));
    let read = || {
        let text = Disk.read(path).ok()?;
        let source = Source::new(strings::unwrapped(&text).unwrap_or(text));
        Some(Arc::new(Outline::of(&source)))
    };
    OUTLINES.get(path, read).flatten()
}

impl Outline {
    fn of(source: &Source) -> Outline {
        let word = |at: usize| source.word(at).to_owned();
        let identifiers = (0..source.tokens.len()).filter(|&at| source.is_identifier(at));
        let mut outline = Outline {
            functions: source.functions.iter().map(|it| word(it.name)).collect(),
            has_kernels: source
                .functions
                .iter()
                .any(|it| it.kernel_keyword(source).is_some()),
            words: identifiers.map(word).collect(),
            ..Outline::default()
        };
        outline.is_cpp = ["namespace", "template", "class"]
            .iter()
            .any(|it| outline.words.contains(*it));
        let defines = source
            .directives()
            .filter(|it| source.word(it.start + 1) == "define");
        outline.macros.extend(defines.map(|it| word(it.start + 2)));
        // The name of a typedef is the last word before its semicolon.
        let (mut depth, mut is_typedef) = (0, false);
        for at in (0..source.tokens.len()).filter(|&at| !source.tokens[at].in_directive) {
            match source.word(at) {
                "{" => depth += 1,
                "}" => depth -= 1,
                "typedef" if depth <= 0 => is_typedef = true,
                ";" if depth <= 0 && std::mem::take(&mut is_typedef) => {
                    outline.types.insert(word(at - 1));
                }
                _ => {}
            }
        }
        outline
    }

    fn defines(&self, name: &str) -> bool {
        self.offers(name) || self.macros.contains(name)
    }

    /// A file with kernels of its own mostly defines its macros for itself.
    fn offers(&self, name: &str) -> bool {
        self.functions.contains(name) || self.types.contains(name) || self.macros.contains(name) && !self.has_kernels
    }
}
