//! What a tool says about a program.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use serde::{Deserialize, Serialize};

use crate::gpu::Location;
use crate::project::{Lack, UnknownName};
use crate::source::{Code, Line, Position, Range, Remedy, Severity, normal_path};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Message {
    pub severity: Severity,
    pub code: Code,
    pub text: String,
    pub location: Option<Location>,
    /// What the compiler marks around the location, in the same file.
    pub range: Option<Range>,
    /// For a place in a header, this is the line of the program's file that leads there.
    pub included_at: Option<Line>,
    pub notes: Vec<Message>,
    pub remedy: Option<Remedy>,
    /// The text already gives the cause and the way out.
    pub is_explained: bool,
    /// The cause, where that is a build which is not known.
    #[serde(skip)]
    pub lack: Option<Lack>,
}

impl Message {
    pub fn new(severity: Severity, code: Code, text: impl Into<String>) -> Message {
        Message {
            severity,
            code,
            text: text.into(),
            location: None,
            range: None,
            included_at: None,
            notes: Vec::new(),
            remedy: None,
            is_explained: false,
            lack: None,
        }
    }

    /// The note that some flags change nothing, if there are any.
    pub fn of_unused_flags(flags: &[String], compiler: &str) -> Option<Message> {
        let text = format!(
            "`{}` has no effect on kernels with {compiler}",
            flags.join("`, `")
        );
        (!flags.is_empty()).then(|| Message::new(Severity::Info, Code::Config, text))
    }

    /// The same message, on a line of the program's own file.
    pub fn on_line(self, line: Line) -> Message {
        let position = Position { line, column: 0 };
        Message {
            location: Some(Location {
                file: None,
                position,
            }),
            ..self
        }
    }

    /// The line of the program's own file that it stands on, or that leads to its header.
    pub fn own_line(&self) -> Option<Line> {
        let own = self.location.as_ref().filter(|at| at.file.is_none());
        own.map(|at| at.position.line).or(self.included_at)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The name that nothing declares, in the words of clang or nvcc.
    pub fn unknown_name(&self) -> Option<UnknownName<'_>> {
        static WORDS: LazyLock<Regex> = LazyLock::new(|| {
            let kinds = "use of undeclared identifier|call to undeclared function|implicit declaration of function";
            Regex::new(&format!(
                r#"^(?:{kinds}|unknown type name) '(\w+)'|^identifier "(\w+)" is undefined"#
            ))
            .expect("the pattern is valid")
        });
        let (_, [name]) = WORDS.captures(&self.text)?.extract();
        let is_type = self.text.starts_with("unknown type");
        Some(UnknownName { name, is_type })
    }

    pub fn asks_for_newer_opencl(&self) -> bool {
        let words = [
            "requires OpenCL C 2.0",
            "OpenCL C version 1.",
            "program scope variable must reside",
        ];
        // From 2.0 on, a pointer with no address space may point into any.
        let wants_generic_pointer = self.text.ends_with("changes address space of pointer")
            && self.text.starts_with("initializing '__private");
        wants_generic_pointer || words.iter().any(|words| self.text.contains(words))
    }

    /// Whether clang or nvcc misses a keyword of C++20, or a part of its library.
    pub fn asks_for_newer_cpp(&self) -> bool {
        static WORDS: LazyLock<Regex> = LazyLock::new(|| {
            let library = "bit_cast|bit_width|numbers|popcount|ranges|remove_cvref_t|span|views";
            let keywords = "concept|consteval|constinit|requires";
            Regex::new(&format!(
                r#"^no \w+ named '({library})' in namespace 'std'|^namespace "std" has no member "({library})"|^(unknown type name|identifier) ['"]({keywords})['"]"#
            ))
            .expect("the pattern is valid")
        });
        WORDS.is_match(&self.text)
    }

    /// The name of the file that the tool could not find, in the words of clang, gcc, nasm or as.
    pub fn missing_file(&self) -> Option<&str> {
        static WORDS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(
                "^'(.+)' file not found|unable to open include file `(.+)'|^can't open (.+) for reading\
                 |Could not find include file '(.+)'|^(.+): No such file or directory",
            )
            .expect("the pattern is valid")
        });
        let (_, [name]) = WORDS.captures(&self.text)?.extract();
        Some(name)
    }
}

/// Whether a message names a line of this header, which a comment there would move.
pub(super) fn points_into(messages: &[Message], header: &Path) -> bool {
    messages.iter().any(|message| {
        let file = message.location.as_ref().and_then(|at| at.file.as_deref());
        file.is_some_and(|file| normal_path(file) == header) || points_into(&message.notes, header)
    })
}
