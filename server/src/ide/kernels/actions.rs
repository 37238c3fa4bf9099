//! Edits that tell the compiler more: a kernel's attributes, and unrolling a loop.

use rustc_hash::{FxHashMap, FxHashSet};

use super::unroll::unroll;
use crate::analysis::{Language, Report, Snapshot};
use crate::ide::Action;
use crate::project::launch_of;
use crate::source::c::{Function, Source};
use crate::source::{Range, TextEdit};

const DEFAULT_WORK_GROUP_SIZE: u32 = 256;
/// Compilers refuse a second word on the size of a work-group, or on the registers that go with it.
const SIZE_ATTRIBUTES: &[&str] = &[
    "amdgpu_flat_work_group_size",
    "launch_bounds",
    "__maxnreg__",
];
const VECTOR_ELEMENTS: &[&str] = &[
    "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double",
];

pub(crate) fn actions(snapshot: &Snapshot, report: &Report, range: Range) -> Vec<Action> {
    if !matches!(
        snapshot.language,
        Language::OpenCl | Language::Cuda | Language::Hip
    ) {
        return Vec::new();
    }
    let (source, line) = (Source::new(snapshot.text.clone()), range.start.line);
    let mut actions = Vec::from_iter(unroll(&source, line));
    let is_compiled = |function: &Function| {
        let mut kernels = report.kernels();
        kernels.any(|kernel| kernel.name == source.word(function.name))
    };
    let kernel = source.functions.iter().find(|function| {
        let keyword = function.kernel_keyword(&source);
        let first_line = source.tokens[keyword.unwrap_or(function.name)].line;
        let is_here = (first_line..=source.tokens[function.close].line).contains(&line);
        is_here && (keyword.is_some() || is_compiled(function))
    });
    if let Some(function) = kernel {
        actions.extend(attributes(snapshot, &source, function));
    }
    actions
}

fn attributes(snapshot: &Snapshot, source: &Source, function: &Function) -> Vec<Action> {
    let launched = launch_of(source.word(function.name), source, &snapshot.settings).threads;
    let size = (launched.or(snapshot.settings.work_group_size)).unwrap_or(DEFAULT_WORK_GROUP_SIZE);
    let offers = if snapshot.language == Language::OpenCl {
        let [x, y, z] = shape(size, dimensions(source, function));
        vec![
            ("reqd_work_group_size", format!("{x}, {y}, {z}")),
            ("work_group_size_hint", format!("{x}, {y}, {z}")),
            ("vec_type_hint", main_type(source, function).to_owned()),
        ]
    } else {
        vec![("__launch_bounds__", size.to_string())]
    };
    let head = words_of_head(source, function);
    let is_settled = |name: &str| {
        let sets_size = matches!(name, "reqd_work_group_size" | "__launch_bounds__");
        head.contains(name) || sets_size && SIZE_ATTRIBUTES.iter().any(|it| head.contains(it))
    };
    // Every compiler takes an attribute before the return type, which for a kernel is `void`.
    let void = (function.first..function.name)
        .rfind(|&index| source.word(index) == "void" && !source.tokens[index].in_directive);
    let at = source.tokens[void.unwrap_or(function.name)].range().start;
    let action = |(name, arguments): (&str, String)| {
        let attribute = format!("{name}({arguments})");
        let text = match snapshot.language {
            Language::OpenCl => format!("__attribute__(({attribute})) "),
            _ => format!("{attribute} "),
        };
        Action {
            title: format!("Add {attribute} to {}", source.word(function.name)),
            edits: vec![TextEdit {
                range: Range::at(at),
                text,
            }],
        }
    };
    offers
        .into_iter()
        .filter(|(name, _)| !is_settled(name))
        .map(action)
        .collect()
}

/// The words before a function's body, with those that the file's own macros bring.
fn words_of_head<'a>(source: &'a Source, function: &Function) -> FxHashSet<&'a str> {
    let mut definitions: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for directive in source
        .directives()
        .filter(|it| source.word(it.start + 1) == "define")
    {
        let name = source.word(directive.start + 2);
        definitions
            .entry(name)
            .or_default()
            .extend(directive.skip(3));
    }
    let (mut words, mut unread) = (
        FxHashSet::default(),
        Vec::from_iter(function.first..function.open),
    );
    while let Some(index) = unread.pop() {
        words.insert(source.word(index));
        unread.extend(definitions.remove(source.word(index)).unwrap_or_default());
    }
    words
}

/// How many dimensions of the launch the kernel asks about.
fn dimensions(source: &Source, function: &Function) -> u32 {
    let asked = |index: usize| {
        let word = source.word(index);
        let is_query =
            word.starts_with("get_") && (word.ends_with("_id") || word.ends_with("_size"));
        source
            .word(index + 2)
            .parse::<u32>()
            .ok()
            .filter(|_| is_query)
    };
    function
        .tokens()
        .filter_map(asked)
        .max()
        .unwrap_or(0)
        .min(2)
        + 1
}

/// Work-items spread over the dimensions, with the most in the first.
fn shape(size: u32, dimensions: u32) -> [u32; 3] {
    let side = 1 << (size.trailing_zeros().min(10) / dimensions);
    let [y, z] = [2, 3].map(|dimension| if dimensions >= dimension { side } else { 1 });
    [size / (y * z), y, z]
}

/// The vector type that the kernel names most often, else `float`.
fn main_type<'a>(source: &'a Source, function: &Function) -> &'a str {
    let is_vector = |word: &&str| {
        let element = word.trim_end_matches(|last: char| last.is_ascii_digit());
        let width = &word[element.len()..];
        VECTOR_ELEMENTS.contains(&element) && matches!(width, "2" | "3" | "4" | "8" | "16")
    };
    let mut types: Vec<&str> = function
        .tokens()
        .map(|index| source.word(index))
        .filter(is_vector)
        .collect();
    types.sort_unstable();
    let commonest = types
        .chunk_by(|left, right| left == right)
        .max_by_key(|same| same.len());
    commonest.map_or("float", |same| same[0])
}
