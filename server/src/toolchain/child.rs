//! Asking a child process of this binary to call a vendor's library, which may crash or hang.

use std::io;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::run::{Run, RunError};
use crate::source::Disk;

const QUESTION_FILE: &str = "question.json";
const ANSWER_FILE: &str = "answer.json";

/// `command` is the hidden command that calls `answer_parent`. Errors call the child by `name`.
pub(crate) fn ask_child<T: DeserializeOwned>(
    command: &str,
    name: &str,
    question: &impl Serialize,
    run: &Run,
) -> Result<T, RunError> {
    let failed =
        |error: &dyn std::fmt::Display| RunError::Failed(format!("cannot ask {name}: {error}"));
    run.write(
        QUESTION_FILE,
        serde_json::to_vec(question).map_err(|error| failed(&error))?,
    )?;
    let answer_file = run.folder().join(ANSWER_FILE);
    drop(std::fs::remove_file(&answer_file));
    let program = std::env::current_exe().map_err(|error| failed(&error))?;
    let own_name = program.file_name().unwrap_or_default().to_string_lossy();
    let renamed = |text: String| text.replacen(&*own_name, name, 1);
    let output = run
        .output(&program, &[command.into()])
        .map_err(|error| match error {
            RunError::Cancelled | RunError::Unusable(..) => error,
            RunError::Limit(text) => RunError::Limit(renamed(text)),
            RunError::Failed(text) => RunError::Failed(renamed(text)),
        })?;
    let said = output
        .stderr
        .lines()
        .last()
        .unwrap_or("it ended without an answer");
    let answer = Disk::read_bytes(&answer_file).map_err(|_| failed(&said))?;
    let answer: Result<T, String> =
        serde_json::from_slice(&answer).map_err(|error| failed(&error))?;
    answer.map_err(RunError::Failed)
}

/// Reads the question in the working folder, and leaves the answer there.
pub(crate) fn answer_parent<Q: DeserializeOwned, T: Serialize>(
    answer: impl FnOnce(Q) -> Result<T, String>,
) -> io::Result<()> {
    let question = serde_json::from_slice(&std::fs::read(QUESTION_FILE)?)?;
    std::fs::write(ANSWER_FILE, serde_json::to_vec(&answer(question))?)
}
