//! Tools' messages as diagnostics on the lines of the present text.

use super::report::{Finding, Issue};
use crate::asm::reader::includes;
use crate::build::{Alignment, Built, Failure, Input, Message};
use crate::gpu::{base_name, demangle};
use crate::project::{Lack, Language};
use crate::source::{Code, Diagnostic, Line, Note, Range, Remedy, Severity, normal_path};
use crate::toolchain::{RunError, Tool, choice_of, find};

/// In assembly, a message goes as soon as its line is edited.
pub(super) fn diagnostics<T>(built: &Built<T>, present: &Input) -> Vec<(Diagnostic, Option<Lack>)> {
    if built.messages.is_empty() {
        return Vec::new();
    }
    let alignment = Alignment::new(&built.request.input, present);
    let moved = |mut diagnostic: Diagnostic| {
        if !present.has_tokens() {
            alignment.line(diagnostic.range.start.line)?;
        }
        diagnostic.range = alignment.range(diagnostic.range);
        for note in diagnostic
            .notes
            .iter_mut()
            .filter(|note| note.path.is_none())
        {
            note.range = alignment.range(note.range);
        }
        Some(diagnostic)
    };
    let with_lack =
        |message: &Message| Some((moved(placed(message, built))?, message.lack.clone()));
    built.messages.iter().filter_map(with_lack).collect()
}

pub(super) fn finding((diagnostic, lack): (Diagnostic, Option<Lack>)) -> Finding {
    match lack {
        None => diagnostic.into(),
        Some(lack) => Finding {
            range: diagnostic.range,
            severity: diagnostic.severity,
            issue: Issue::UnknownBuild {
                text: diagnostic.message,
                notes: diagnostic.notes,
                lack,
            },
        },
    }
}

/// Why a tool gave no answer, at the start of the text.
pub(super) fn of_failure(failure: &Failure, present: &Input) -> Diagnostic {
    let blamed;
    let (code, cause, remedy) = match failure {
        Failure::Run(RunError::Unusable(program, cause)) => {
            let choice = choice_of(program, &present.recipe.settings.tools);
            let origin = choice
                .as_ref()
                .map(|it| format!("; it is named by {}", it.origin));
            blamed = format!("{cause}{}", origin.unwrap_or_default());
            let is_clang =
                find(Tool::Clang, &present.recipe.settings.tools).is_ok_and(|it| it == *program);
            let remedy = match choice {
                Some(choice) => choice.setting.map(Remedy::ToolSetting),
                None => is_clang.then_some(Remedy::Install),
            };
            (Code::Toolchain, &*blamed, remedy)
        }
        Failure::Missing(missing) => (Code::Toolchain, &*missing.reason, missing.remedy()),
        Failure::Run(RunError::Failed(cause)) => (Code::Toolchain, &**cause, None),
        Failure::Run(RunError::Limit(cause)) => (Code::Limit, &**cause, None),
        Failure::Run(RunError::Cancelled) => (Code::Limit, "the tool was cancelled", None),
    };
    Diagnostic {
        remedy,
        ..Diagnostic::new(
            present.line_range(Line::FIRST),
            Severity::Error,
            code,
            cause,
        )
    }
}

/// A message about a header stands at its include, with a note that leads there.
fn placed<T>(message: &Message, built: &Built<T>) -> Diagnostic {
    let input = &built.request.input;
    let mut notes: Vec<Note> = (message.notes.iter())
        .filter_map(|inner| note(inner, input))
        .collect();
    let mut text = message.text.clone();
    if input.recipe.language == Language::Assembly && message.missing_file().is_some() {
        text = format!("{text}. {}", includes::ADVICE);
    }
    let range = match note(message, input) {
        None => function_named_in(&text, input).unwrap_or(input.line_range(Line::FIRST)),
        Some(own) => match &own.path {
            None => own.range,
            Some(path) => {
                let line = message.included_at.or(built.include_lines.line_of(path));
                let name = path.file_name().unwrap_or_default().display();
                text = format!("{name}:{}: {text}", own.range.start.line);
                notes.insert(0, own);
                input.line_range(line.unwrap_or(Line::FIRST))
            }
        },
    };
    Diagnostic {
        notes,
        remedy: message.remedy,
        ..Diagnostic::new(range, message.severity, message.code, text)
    }
}

/// A message of ptxas has no place, but it quotes the symbol of a function.
fn function_named_in(text: &str, input: &Input) -> Option<Range> {
    let source = input.has_tokens().then(|| input.source())?;
    let mut quoted = text.split('\'').skip(1).step_by(2).map(demangle);
    let function = quoted.find_map(|name| source.function_named(base_name(&name)))?;
    Some(source.tokens[function.name].range())
}

fn note(message: &Message, input: &Input) -> Option<Note> {
    let location = message.location.as_ref()?;
    let range = match location.file {
        Some(_) => message.range.unwrap_or(Range::at(location.position)),
        // The lines after the text are ours, which instantiate templates.
        None if location.position.line > input.text.last_line() => input.line_range(Line::FIRST),
        None if !input.has_tokens() => input.line_range(location.position.line),
        None => {
            let token = input.source().token_at(location.position);
            message.range.map_or(token, |marked| Range {
                start: marked.start,
                end: marked.end.max(token.end),
            })
        }
    };
    Some(Note {
        path: location.file.as_deref().map(normal_path),
        range,
        message: message.text.clone(),
    })
}
