//! Compiling CUDA and HIP in spite of errors in host code, which is of no use to the figures.
//!
//! The statements with errors are taken out and the program is compiled again. A missing header is
//! taken to be empty. An error in device code ends the attempt.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::backend::{Backend, Build};
use super::message::Message;
use super::program::Program;
use crate::gpu::Doubt;
use crate::project::Language;
use crate::source::c::{Source, Statements};
use crate::source::{Code, Position, Range, Severity, Text, TextEdit, normal_path};
use crate::toolchain::{Run, RunError};

/// Taking a declaration out makes errors of its uses, so it may take several compiles.
const MOST_ATTEMPTS: usize = 8;
/// The empty stand-ins for missing headers appear to be in this folder.
const EMPTY_HEADERS: &str = "/kernel-lens-empty-headers";
/// This takes the place of a statement. If a macro hid that the statement was device code, then the
/// call is an error or is unresolved, so that no figures come from a kernel with a part missing.
const HOST_ONLY_STATEMENT: &str = "{ void kernel_lens_host_code(); kernel_lens_host_code(); }";
const DEVICE_WORDS: [&str; 4] = ["__global__", "__device__", "__constant__", "__shared__"];

/// The parts of a program that differ once the errors of its host code are gone.
#[derive(Serialize, Deserialize)]
pub(crate) struct Repair {
    text: String,
    substitutes: BTreeMap<PathBuf, String>,
    includes: Vec<PathBuf>,
}

impl Repair {
    fn of(repaired: &Program) -> Repair {
        let substitutes = repaired.substitutes.iter();
        Repair {
            text: repaired.text.to_string(),
            substitutes: substitutes
                .map(|(path, text)| (path.clone(), text.to_string()))
                .collect(),
            includes: repaired.settings().includes.clone(),
        }
    }

    pub fn apply(&self, program: &mut Program) {
        let substitutes = self.substitutes.iter();
        program.text = Text::new(&self.text);
        program.substitutes = substitutes
            .map(|(path, text)| (path.clone(), Text::new(text)))
            .collect();
        Arc::make_mut(&mut program.recipe.settings)
            .includes
            .clone_from(&self.includes);
    }
}

/// Also gives the repair that made the program compile, if it needed one.
pub(crate) fn compile_kernels(
    backend: &dyn Backend,
    program: &Program,
    run: &mut Run,
) -> Result<(Build, Option<Repair>), RunError> {
    let first = backend.compile(program, run)?;
    if first.kernels.is_some() || !matches!(program.recipe.language, Language::Cuda | Language::Hip)
    {
        return Ok((first, None));
    }
    let (mut repaired, mut messages) = (program.clone(), first.messages.clone());
    let mut missing_headers = Vec::new();
    for _ in 0..MOST_ATTEMPTS {
        let missing = messages.iter().find(|it| it.missing_file().is_some());
        missing_headers.extend(missing.cloned());
        let is_repaired = match missing.and_then(Message::missing_file) {
            Some(name) => add_empty_header(&mut repaired, name),
            None => remove_statements(&mut repaired, &messages),
        };
        if is_repaired.is_none() {
            break;
        }
        let mut build = backend.compile(&repaired, run)?;
        let Some(kernels) = &mut build.kernels else {
            messages = build.messages;
            continue;
        };
        let names = missing_headers.iter().filter_map(Message::missing_file);
        let doubts = Vec::from_iter(names.map(|name| Doubt::MissingHeader(name.into())));
        kernels
            .iter_mut()
            .for_each(|kernel| kernel.doubts.extend(doubts.iter().cloned()));
        build.messages = if missing_headers.is_empty() {
            first.messages
        } else {
            missing_headers
        };
        // What only our stand-ins for the SDK's headers lack is no error of the user's.
        for message in build.messages.iter_mut().filter(|it| it.is_explained) {
            message.severity = Severity::Warning;
        }
        return Ok((build, Some(Repair::of(&repaired))));
    }
    Ok((first, None))
}

fn add_empty_header(program: &mut Program, name: &str) -> Option<()> {
    let path = normal_path(&Path::new(EMPTY_HEADERS).join(name));
    let is_new = path.starts_with(EMPTY_HEADERS) && !program.substitutes.contains_key(&path);
    is_new.then_some(())?;
    program.substitutes.insert(path, Text::default());
    let includes = &mut Arc::make_mut(&mut program.recipe.settings).includes;
    if includes
        .last()
        .is_none_or(|last| last != Path::new(EMPTY_HEADERS))
    {
        includes.push(EMPTY_HEADERS.into());
    }
    Some(())
}

/// `None` if some error is not in the host code of the program or of its project's headers.
fn remove_statements(program: &mut Program, messages: &[Message]) -> Option<()> {
    let mut errors: BTreeMap<Option<PathBuf>, Vec<Position>> = BTreeMap::new();
    for error in messages.iter().filter(|it| it.is_error()) {
        (error.code == Code::Compiler).then_some(())?;
        // An error in a library's template comes with notes that lead to the code that used it.
        let places = [error]
            .into_iter()
            .chain(&error.notes)
            .filter_map(|it| it.location.as_ref());
        let mut places = places.map(|at| (at.file.as_deref().map(normal_path), at.position));
        let is_ours = |file: &PathBuf| program.included.files.contains_key(file);
        let (file, position) = places.find(|(file, _)| file.as_ref().is_none_or(is_ours))?;
        errors.entry(file).or_default().push(position);
    }
    errors.first_key_value()?;
    for (file, positions) in errors {
        let text = match file {
            Some(path) => {
                let saved = program.included.files[&path].code().clone();
                program.substitutes.entry(path).or_insert(saved)
            }
            None => &mut program.text,
        };
        *text = without_statements(text, &positions).filter(|shorter| shorter != text)?;
    }
    Some(())
}

/// Later statements that use what a removed one declared go with it. Lines keep their numbers.
fn without_statements(text: &Text, errors: &[Position]) -> Option<Text> {
    let source = Source::new(text.clone());
    let statements = Statements::new(&source);
    let is_device_code = |at: usize| {
        let mut around = statements.heads_around(at).chain(statements.around(at));
        around.any(|word| DEVICE_WORDS.contains(&source.word(word)))
    };
    let mut waiting: Vec<usize> = errors.iter().map(|&at| source.token_near(at)).collect();
    if waiting.iter().any(|&at| is_device_code(at)) {
        return None;
    }
    let mut removed = BTreeMap::new();
    while let Some(at) = waiting.pop() {
        let statement = statements.around(at);
        if statement.is_empty() || removed.insert(statement.start, statement.clone()).is_some() {
            continue;
        }
        let declared = statements.declared_names(statement.clone());
        let later = statement.end..statements.end_of_block(statement.start);
        let uses =
            later.filter(|&at| declared.contains(&source.word(at)) && source.word(at - 1) != ".");
        waiting.extend(uses.filter(|&at| !source.tokens[at].in_directive && !is_device_code(at)));
    }
    let (mut blanked, mut edits, mut covered) = (Vec::new(), Vec::new(), 0);
    for statement in removed.into_values() {
        if statement.start < covered {
            continue;
        }
        covered = statement.end;
        let instance = launched_instance(&source, statement.clone());
        if instance.is_none() && statements.is_in_function(statement.start) {
            edits.push(TextEdit {
                range: Range::at(source.tokens[statement.start].range().start),
                text: HOST_ONLY_STATEMENT.into(),
            });
        }
        let is_kept = |at: &usize| {
            source.tokens[*at].in_directive
                || instance
                    .as_ref()
                    .is_some_and(|it| it.contains(at) || *at == statement.end - 1)
        };
        blanked.extend(statement.clone().filter(|at| !is_kept(at)));
    }
    Some(source.for_compiler(blanked).apply(&edits))
}

/// The `k<4>` of `k<4><<<g, b>>>(x);`. It stays, as it is what instantiates the kernel.
fn launched_instance(
    source: &Source,
    statement: std::ops::Range<usize>,
) -> Option<std::ops::Range<usize>> {
    let is_launch = |at: &usize| {
        (0..4)
            .map(|offset| source.word(at + offset))
            .eq([">", "<", "<", "<"])
    };
    let is_plain = source.word(statement.end - 1) == ";" && source.word(statement.start + 1) != "(";
    Some(statement.start..statement.clone().find(is_launch).filter(|_| is_plain)? + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROGRAM: &str = "__global__ void k(int *p) { p[0] = inside; }\nstruct S { bad a; int b; };\n\
        void f() {\n  bad x = {1, 2}, y;\n  if (y) { g(); } else h();\n  for (int i = 0; i < 2; i++) g();\n\
        k<4><<<1, x>>>(0);\n}\n";

    fn without(word: &str) -> Option<String> {
        let text = Text::new(PROGRAM);
        let errors = Vec::from_iter(text.match_indices(word).map(|(at, _)| text.position(at)));
        let repaired = without_statements(&text, &errors)?;
        assert_eq!(repaired.line_count(), text.line_count());
        let words = repaired.replace(HOST_ONLY_STATEMENT, "#");
        Some(words.split_whitespace().skip(9).collect())
    }

    #[test]
    fn host_statements_go_with_their_uses_and_device_code_stays() {
        let rest = "structS{intb;};voidf(){##for(inti=0;i<2;i++)g();k<4>;}";
        assert_eq!(without("bad").as_deref(), Some(rest));
        assert_eq!(without("inside"), None);
    }

    #[test]
    fn fuzz_host_code() {
        crate::fuzzing::check(&[PROGRAM], |text| {
            let text = Text::new(text);
            let errors = Vec::from_iter(
                text.match_indices(['b', '{'])
                    .map(|(at, _)| text.position(at)),
            );
            let repaired = without_statements(&text, &errors);
            assert!(repaired.is_none_or(|it| it.line_count() == text.line_count()));
        });
    }
}
