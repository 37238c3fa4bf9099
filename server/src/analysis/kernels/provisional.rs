//! Early figures for edited kernels, from a compile without the file's other kernels. Leaving
//! those out can change how shared functions are inlined, so the whole file must confirm them.

use std::collections::HashSet;

use super::placement::Placed;
use crate::build::Program;
use crate::gpu::base_name;
use crate::source::c::{Function, Source};

/// Less than this compiles in about the time that the compiler takes to start.
const LEAST_DROPPED_TOKENS: usize = 1000;

/// The tokens to leave out, if some kernel differs from `old` and that saves enough.
pub(super) fn dropped_tokens(
    source: &Source,
    old: &Source,
    old_kernels: &[Placed],
) -> Option<Vec<usize>> {
    let names: HashSet<&str> = old_kernels
        .iter()
        .map(|placed| base_name(&placed.name))
        .collect();
    let is_kernel = |source: &Source, function: &Function| {
        names.contains(source.word(function.name)) || function.kernel_keyword(source).is_some()
    };
    let fingerprint =
        |source: &Source, function: &Function| source.fingerprint_of(function.tokens());
    let known: HashSet<u64> = old
        .functions
        .iter()
        .map(|function| fingerprint(old, function))
        .collect();
    let kernels = source
        .functions
        .iter()
        .filter(|function| is_kernel(source, function));
    let (unchanged, edited): (Vec<&Function>, Vec<&Function>) =
        kernels.partition(|function| known.contains(&fingerprint(source, function)));
    let dropped = uncalled_tokens(source, unchanged, &called_names(source));
    let edited_tokens: usize = edited.iter().map(|function| function.tokens().len()).sum();
    let saves_enough = dropped.len() >= LEAST_DROPPED_TOKENS.max(edited_tokens);
    (!edited.is_empty() && saves_enough).then_some(dropped)
}

/// Takes the `dropped` tokens out of a program, and the kernels out of its headers and preludes.
pub(super) fn trim(program: &mut Program, source: &Source, dropped: &[usize]) {
    program.text = source.for_compiler(dropped.iter().copied());
    let called_here = called_names(source);
    for (path, header) in &program.included.files {
        let source = Source::new(header.code().clone());
        let functions = source.functions.iter();
        let kernels = functions.filter(|function| function.kernel_keyword(&source).is_some());
        let called = &called_names(&source) | &called_here;
        let dropped = uncalled_tokens(&source, kernels, &called);
        if !dropped.is_empty() {
            program
                .substitutes
                .insert(path.clone(), source.for_compiler(dropped));
        }
    }
}

/// The names that a text calls, launches or instantiates.
fn called_names(source: &Source) -> HashSet<&str> {
    let functions = source.functions.iter();
    let definitions: HashSet<usize> = functions.map(|function| function.name).collect();
    let uses = (0..source.tokens.len()).filter(|&index| {
        matches!(source.word(index + 1), "(" | "<") && !definitions.contains(&index)
    });
    uses.map(|index| source.word(index)).collect()
}

fn uncalled_tokens<'a>(
    source: &Source,
    kernels: impl IntoIterator<Item = &'a Function>,
    called: &HashSet<&str>,
) -> Vec<usize> {
    let kept = source
        .directives()
        .filter(|directive| outlasts_a_body(source, directive.start));
    let kept: HashSet<usize> = kept.flatten().collect();
    (kernels.into_iter())
        .filter(|kernel| !called.contains(source.word(kernel.name)))
        .flat_map(Function::tokens)
        .filter(|index| !kept.contains(index))
        .collect()
}

/// Whether a directive in a function bears on the text after it. Those that do not, such as
/// `#pragma unroll`, may be errors outside one.
fn outlasts_a_body(source: &Source, hash: usize) -> bool {
    match [1, 2, 3].map(|offset| source.word(hash + offset)) {
        ["pragma", "OPENCL", "EXTENSION"] | ["pragma", "push_macro" | "pop_macro", _] => true,
        [name, ..] => !matches!(name, "pragma" | "include"),
    }
}
