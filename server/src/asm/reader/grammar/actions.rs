//! What a directive asks for, in terms that are the same for every dialect.

use crate::asm::Syntax;

/// A statement that is no instruction.
pub(in crate::asm::reader) struct Directive<'a> {
    pub action: Action,
    /// The word before the keyword, as in `name equ 4`; else empty.
    pub name: &'a str,
    pub operands: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::asm::reader) enum Action {
    Open(Block),
    EndMacro,
    EndRepeat,
    ExitMacro,
    Purge,
    AlternateMacros(bool),
    /// The branch is taken if the test gives this answer.
    If(Test, bool),
    ElseIf(Test, bool),
    Else,
    EndIf,
    Include,
    Set,
    Alias,
    Unalias,
    Define,
    DefineExpanded,
    Assign,
    Undefine,
    Times,
    Section,
    NamedSection(&'static str, Content),
    PushSection,
    PopSection,
    PreviousSection,
    Subsection,
    Export,
    /// A fact about a GPU's kernel. The directive's name is its keyword.
    Attribute,
    Type,
    Procedure,
    EndFunction,
    /// `.file`, which numbers a source file for `.loc`.
    SourceFile,
    /// `.loc`.
    SourceLine,
    Label,
    Align,
    /// Integers of this many bytes.
    Values(usize),
    Encoding,
    /// Other data.
    Space,
    Syntax(Syntax),
    /// MASM's `COMMENT`.
    Comment,
    /// NASM syntax that only nasm can expand.
    ForNasm,
    Ignored,
}

/// What a section holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::asm::reader) enum Content {
    Code,
    Data,
    /// Debug and unwind data, whose references to labels are no jump tables.
    Metadata,
}

/// A directive whose body is recorded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::asm::reader) enum Block {
    Macro,
    Repeat,
    EachItem,
    EachCharacter,
    /// MASM's structure, whose body gives no code.
    Structure,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::asm::reader) enum Test {
    NonZero,
    Positive,
    Negative,
    Defined,
    Blank,
    Same,
    SameInAnyCase,
    Unsupported,
}
