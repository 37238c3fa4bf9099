//! A finding about a file, as both front ends show it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Diagnostic {
    /// A range of the analysed file. A finding in a header stands at its include.
    pub range: Range,
    pub severity: Severity,
    pub code: Code,
    /// Plain text that names the cause and the way out.
    pub message: String,
    pub notes: Vec<Note>,
    pub remedy: Option<Remedy>,
}

/// A way out that an editor can offer as a button.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Remedy {
    /// `doctor --install` gets what is missing.
    Install,
    /// The setting for the tool of this name, such as `clang` for `tools.clang`, is wrong.
    #[serde(skip)]
    ToolSetting(#[serde(skip)] &'static str),
}

/// Another place that bears on a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Note {
    /// `None` is the analysed file.
    pub path: Option<PathBuf>,
    pub range: Range,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    Error,
    Warning,
    Info,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Code {
    Spill,
    Scratch,
    LowOccupancy,
    PortPressure,
    CarriedDependency,
    UnknownInstruction,
    Marker,
    Budget,
    Compiler,
    Toolchain,
    Config,
    Limit,
    Profile,
}

impl Diagnostic {
    pub fn new(range: Range, severity: Severity, code: Code, message: impl Into<String>) -> Self {
        Diagnostic {
            range,
            severity,
            code,
            message: message.into(),
            notes: Vec::new(),
            remedy: None,
        }
    }
}

impl Note {
    /// A note on a range of the analysed file.
    pub fn here(range: Range, message: String) -> Note {
        Note {
            path: None,
            range,
            message,
        }
    }
}

impl Code {
    pub fn name(self) -> &'static str {
        match self {
            Code::Spill => "spill",
            Code::Scratch => "scratch",
            Code::LowOccupancy => "low-occupancy",
            Code::PortPressure => "port-pressure",
            Code::CarriedDependency => "carried-dependency",
            Code::UnknownInstruction => "unknown-instruction",
            Code::Marker => "marker",
            Code::Budget => "budget",
            Code::Compiler => "compiler",
            Code::Toolchain => "toolchain",
            Code::Config => "config",
            Code::Profile => "profile",
            Code::Limit => "limit",
        }
    }
}
