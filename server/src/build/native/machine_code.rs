//! A compiler's assembly, read as a program whose source map leads into the user's file.

use std::path::Path;
use std::sync::LazyLock;

use index_vec::IndexVec;
use regex::Regex;

use super::compiler::{Family, NativeCompiler};
use super::log::Remark;
use super::{debug_sections, inline_stacks};
use crate::asm::program::{Program, StatementId};
use crate::asm::reader::{self, Format, Object, Source};
use crate::asm::source_map::FileId;
use crate::asm::{Isa, Syntax};
use crate::config::{Dialect, Settings};
use crate::source::{Disk, Line, Position, Text, normal_path};

pub(crate) struct MachineCode {
    pub program: Program,
    pub format: Format,
    pub family: Family,
    pub remarks: Vec<Remark>,
    /// Such as `gcc 12.2.0`. It is empty if the assembly does not say.
    pub compiler: String,
    /// Whether each statement comes from an `asm` statement.
    pub is_inline_assembly: IndexVec<StatementId, bool>,
    is_own_file: IndexVec<FileId, bool>,
}

impl MachineCode {
    /// `own` is the path of the file that was compiled.
    pub(super) fn read(
        assembly: &str,
        compiler: &NativeCompiler,
        own: &Path,
        remarks: Vec<Remark>,
    ) -> MachineCode {
        let (code, sections) = debug_sections::split(assembly);
        let text = Text::new(code);
        let format = format_of(&text, compiler.isa);
        let mut program = reader::read(&Source {
            path: own,
            text: &text,
            format,
            settings: &Settings::default(),
            files: &Disk,
        });
        inline_stacks::add(&mut program, &sections, text.line_count());
        let own = normal_path(own);
        let in_assembly = lines_of_inline_assembly(&text);
        let origins = program.statements.iter().map(|it| it.origin.range.start);
        MachineCode {
            is_own_file: (program
                .source_map
                .files
                .iter()
                .map(|it| normal_path(it) == own))
            .collect(),
            is_inline_assembly: origins
                .map(|it| in_assembly[it.line.index() as usize])
                .collect(),
            compiler: compiler_of(&text).unwrap_or_default(),
            family: compiler.family,
            program,
            format,
            remarks,
        }
    }

    /// Gives the places in the user's file that a statement comes through, the innermost first.
    pub fn own_places(&self, statement: StatementId) -> impl Iterator<Item = Position> {
        let stack = self.program.inline_stack(statement);
        stack
            .filter(|it| self.is_own_file[it.file])
            .map(|it| Position {
                line: it.line,
                column: it.column.saturating_sub(1),
            })
    }

    /// Gives the line that a statement comes through in the function which the user's file calls.
    pub fn line_in_callee(&self, statement: StatementId) -> Option<Line> {
        let stack = self.program.inline_stack(statement);
        let foreign = stack.take_while(|it| !self.is_own_file[it.file]);
        foreign.last().map(|it| it.line)
    }

    /// Whether a statement comes from the user's file itself, and not from a function of another.
    pub fn is_written_in_own_file(&self, statement: StatementId) -> bool {
        let innermost = self.program.inline_stack(statement).next();
        innermost.is_some_and(|it| self.is_own_file[it.file])
    }

    /// Gives the symbol of the function that holds a statement.
    pub fn symbol_of(&self, statement: StatementId) -> &str {
        let function = self.program.function_of(statement);
        function.map_or("", |it| self.program.label_name(self.program.functions[it]))
    }
}

fn format_of(text: &Text, isa: Isa) -> Format {
    let is_mach_o = text.contains("\t.section\t__TEXT,");
    Format {
        dialect: if is_mach_o {
            Dialect::Apple
        } else {
            Dialect::Gas
        },
        syntax: match isa {
            Isa::X86 => Syntax::Att,
            _ => Syntax::Aarch64,
        },
        object: if is_mach_o {
            Object::MachO
        } else {
            Object::Elf
        },
        has_c_preprocessor: false,
        is_bare: false,
        is_listing: false,
        is_32_bit: false,
        is_isa_unsure: false,
    }
}

/// Compilers put a comment before and after what an `asm` statement gives.
fn lines_of_inline_assembly(text: &Text) -> Vec<bool> {
    let mut is_inside = false;
    let is_inline = |line: &str| {
        match line.trim_start_matches(['\t', ' ', '#', '/', ';']) {
            "APP" | "InlineAsm Start" => is_inside = true,
            "NO_APP" | "InlineAsm End" => is_inside = false,
            _ => {}
        }
        is_inside
    };
    text.lines().map(is_inline).collect()
}

fn compiler_of(text: &Text) -> Option<String> {
    static IDENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\.ident\s+"[^"]*?(GCC|clang|rustc)(?:: \([^"]*\)| version) ([0-9.]+)"#)
            .expect("the pattern is valid")
    });
    let (_, [name, version]) = IDENT.captures(text)?.extract();
    Some(format!("{} {version}", name.to_lowercase()))
}
