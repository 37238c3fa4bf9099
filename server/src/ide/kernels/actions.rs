//! Edits that tell the compiler more: a kernel's attributes, and unrolling a loop.

use crate::analysis::{Language, Report, Snapshot};
use crate::ide::Action;
use crate::source::c::{Function, Source};
use crate::source::{Line, Range, TextEdit};

const DEFAULT_WORK_GROUP_SIZE: u32 = 256;
const VECTOR_ELEMENTS: &[&str] = &[
    "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double",
];

pub(crate) fn actions(snapshot: &Snapshot, report: &Report, range: Range) -> Vec<Action> {
    if matches!(snapshot.language, Language::Assembly | Language::Ptx) {
        return Vec::new();
    }
    let (source, line) = (Source::new(snapshot.text.clone()), range.start.line);
    let mut actions = Vec::from_iter(unroll(&source, line));
    let is_compiled = |function: &Function| {
        let mut kernels = report.kernels.iter();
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
    let size = snapshot
        .settings
        .work_group_size
        .unwrap_or(DEFAULT_WORK_GROUP_SIZE);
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
    let has = |word| (function.first..function.open).any(|index| source.word(index) == word);
    // Every compiler takes an attribute before the return type, which for a kernel is `void`.
    let void = (function.first..function.name).rfind(|&index| source.word(index) == "void");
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
        .filter(|(name, _)| !has(*name))
        .map(action)
        .collect()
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

/// For a loop that starts on the line.
fn unroll(source: &Source, line: Line) -> Option<Action> {
    let first = source.token_from(source.line_range(line)?.start);
    let mut on_line = (first..source.tokens.len()).take_while(|&at| source.tokens[at].line == line);
    let keyword = on_line.find(|&index| starts_loop(source, index))?;
    if is_unrolled(source, keyword) {
        return None;
    }
    let lines = &source.text;
    let (indent, end) = (
        &lines.line(line)[..lines.trimmed_range(line).start.column as usize],
        lines.line_end(),
    );
    let start = source.tokens[keyword].range().start;
    let before = if start.column as usize == indent.len() {
        String::new()
    } else {
        format!("{end}{indent}")
    };
    Some(Action {
        title: "Add #pragma unroll to this loop".into(),
        edits: vec![TextEdit {
            range: Range::at(start),
            text: format!("{before}#pragma unroll{end}{indent}"),
        }],
    })
}

fn starts_loop(source: &Source, index: usize) -> bool {
    let ends_do_loop = || {
        let mut depth = 0;
        let close = (index + 1..source.tokens.len()).find(|&at| {
            depth += i32::from(source.word(at) == "(") - i32::from(source.word(at) == ")");
            depth == 0
        });
        close.is_some_and(|close| source.word(close + 1) == ";")
    };
    let word = source.word(index);
    let is_keyword = matches!(word, "for" | "do") || word == "while" && !ends_do_loop();
    is_keyword && !source.tokens[index].in_directive
}

/// Whether a pragma, an attribute or a macro before the loop already speaks of unrolling.
fn is_unrolled(source: &Source, keyword: usize) -> bool {
    let before = (0..keyword).rev().map(|index| source.word(index));
    let mut since_statement = before.take_while(|word| !matches!(*word, ";" | "{" | "}"));
    since_statement.any(|word| word.to_ascii_lowercase().contains("unroll"))
}
