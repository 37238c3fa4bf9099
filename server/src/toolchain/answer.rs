//! What a program says of itself, such as its version. It is asked once, until it changes.

use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::run::{Run, RunError};
use super::stamp::Stamp;

/// The standard output of the program with this one argument. It is empty if the program fails.
pub(crate) fn answer(
    program: &Path,
    question: &'static str,
    run: &Run,
) -> Result<Arc<str>, RunError> {
    type Answers = FxHashMap<(Option<Stamp>, &'static str), Arc<str>>;
    static ANSWERS: LazyLock<Mutex<Answers>> = LazyLock::new(Mutex::default);
    let answers = || ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (Stamp::of(program), question);
    if let Some(known) = answers().get(&key) {
        return Ok(known.clone());
    }
    let output = run.output(program, &[question.into()])?;
    if !output.success {
        return Ok("".into());
    }
    let text: Arc<str> = String::from_utf8_lossy(&output.stdout).into();
    answers().insert(key, text.clone());
    Ok(text)
}

/// The first word of a program's answer that looks like `22.1.0`.
pub(crate) fn version_in(answer: &str) -> Option<&str> {
    let is_version =
        |word: &&str| word.starts_with(|first: char| first.is_ascii_digit()) && word.contains('.');
    answer.split([' ', '\n', ',']).find(is_version)
}
