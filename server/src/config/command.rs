//! A file's entry in a compile database, as a layer of its settings.

use std::path::PathBuf;

use super::choices::Compiler;

/// What a compile database says of one file, beside the flags that became settings.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct CompileCommand {
    pub database: PathBuf,
    /// Relative paths in the flags start here.
    pub folder: PathBuf,
    /// They are without the program, its input and its outputs.
    pub flags: Vec<String>,
    /// The family of the program. The program itself is never run.
    pub compiler: Option<Compiler>,
    /// The value of `-x`, or what the program implies, such as `hip` for hipcc.
    pub language: Option<String>,
    pub gpus: Vec<String>,
    /// The flags that are not on the allow-list. The layers fill this in.
    pub dropped_flags: Vec<String>,
}
