//! The file through which a header or a fragment is compiled.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use super::index::Project;
use super::language::{Language, extension, is_header};
use crate::source::c::Source;
use crate::source::{Disk, Files, Line, mentions, normal_path};
use crate::toolchain::ByStamp;

/// Only this many of the nearest files are read.
const MOST_FILES: usize = 3000;
/// Only this many of the files that include a header of C or C++ are compared.
const MOST_USERS: usize = 32;
/// Files with these extensions may be CUDA or HIP.
const HOST_EXTENSIONS: [&str; 5] = ["c", "cc", "cpp", "cxx", "c++"];

/// What the search needs to know of a file.
pub(super) struct Summary {
    pub included_names: Vec<(Line, PathBuf)>,
    launches_kernels: bool,
}

/// A file of the project that includes the document, directly or through other headers. Files that
/// launch kernels come first, as they instantiate templates, and then the nearest.
pub(super) fn find(document: &Path, language: Language, project: &Project) -> Option<PathBuf> {
    let is_root = |path: &Path| match (language, Language::of_path(path)) {
        (Language::OpenCl, of_path) => of_path == Some(Language::OpenCl),
        (_, None) => HOST_EXTENSIONS.contains(&&*extension(path)),
        (Language::Native(_), Some(_)) => false,
        (_, Some(of_path)) => matches!(of_path, Language::Cuda | Language::Hip),
    };
    let candidates = project.files(|path| is_root(path) || is_header(path));
    let summaries = summaries(&candidates[..candidates.len().min(MOST_FILES)], is_root);
    let mut seen = HashSet::new();
    let mut waiting = VecDeque::from([normal_path(document)]);
    let mut roots = Vec::new();
    while let Some(included) = waiting.pop_front() {
        for (path, summary) in &summaries {
            let mut names = summary.included_names.iter();
            if names.any(|(_, name)| leads_to(name, path, &included)) && seen.insert(*path) {
                match is_root(path) {
                    true => roots.push((*path, summary.launches_kernels)),
                    false => waiting.push_back(path.to_path_buf()),
                }
            }
        }
    }
    if let Language::Native(_) = language {
        return greatest_user(document, roots.into_iter().map(|(path, _)| path));
    }
    let launching = roots.iter().find(|(_, launches)| *launches);
    launching
        .or(roots.first())
        .map(|(path, _)| path.to_path_buf())
}

/// A header's loops have code where its functions are called and its switches are defined. So this
/// gives the file that has most of those names, and of equal ones that which includes the least.
fn greatest_user<'a>(header: &Path, roots: impl Iterator<Item = &'a Path>) -> Option<PathBuf> {
    let source = Source::new(Disk.read(header).ok()?);
    let conditions = source
        .directives()
        .filter(|it| source.word(it.start + 1).starts_with("if"));
    let switches = conditions.flat_map(|it| it.skip(2));
    let tokens = source.functions.iter().map(|it| it.name).chain(switches);
    let names: HashSet<&str> = tokens
        .filter(|&it| source.is_identifier(it))
        .map(|it| source.word(it))
        .collect();
    let uses = |root: &&Path| {
        let text = Disk.read(root).unwrap_or_default();
        let (includes, code): (Vec<&str>, Vec<&str>) =
            text.lines().partition(|it| it.starts_with("#include"));
        let words = code
            .iter()
            .flat_map(|it| it.split(|it: char| !it.is_alphanumeric() && it != '_'));
        let used: HashSet<&str> = words.filter(|it| names.contains(it)).collect();
        (Reverse(used.len()), includes.len())
    };
    roots.take(MOST_USERS).min_by_key(uses).map(Path::to_owned)
}

/// The summaries of the roots, and of the headers that those may lead to, in the given order. A
/// project's other headers are not even read.
fn summaries<'a>(
    files: &[&'a Path],
    is_root: impl Fn(&Path) -> bool,
) -> Vec<(&'a Path, Arc<Summary>)> {
    let (mut waiting, headers): (Vec<usize>, _) =
        (0..files.len()).partition(|&index| is_root(files[index]));
    let mut unread: HashMap<_, Vec<usize>> = HashMap::new();
    for index in headers {
        let name = files[index].file_name().unwrap_or_default();
        unread.entry(name).or_default().push(index);
    }
    let mut read = BTreeMap::new();
    while let Some(index) = waiting.pop() {
        if let Some(summary) = summary(files[index]) {
            let names = summary
                .included_names
                .iter()
                .filter_map(|(_, name)| name.file_name());
            waiting.extend(
                names
                    .filter_map(|name| unread.get_mut(name).map(std::mem::take))
                    .flatten(),
            );
            read.insert(index, (files[index], summary));
        }
    }
    read.into_values().collect()
}

/// The include folders are not known, so a name leads to any file whose path ends with it, unless
/// there is a file of that name beside the includer.
fn leads_to(name: &Path, includer: &Path, included: &Path) -> bool {
    if name.file_name() != included.file_name() {
        return false;
    }
    let beside = normal_path(&includer.with_file_name(name));
    beside == included || included.ends_with(name) && !beside.exists()
}

pub(super) fn summary(path: &Path) -> Option<Arc<Summary>> {
    static SUMMARIES: LazyLock<ByStamp<Option<Arc<Summary>>>> =
        LazyLock::new(|| ByStamp::new(4 * MOST_FILES));
    let read = || {
        let text = Disk.read(path).ok()?;
        Some(Arc::new(Summary {
            included_names: mentions(&text)
                .map(|it| (it.line, it.name.into()))
                .collect(),
            launches_kernels: text.contains("<<<") || text.contains("LaunchKernel"),
        }))
    };
    SUMMARIES.get(path, read).flatten()
}
