//! What each dialect's keywords mean.

pub(in crate::asm::reader) use super::actions::{Action, Block, Content, Directive, Test};
use crate::asm::text::{is_name_byte, lowered, split_name, split_while, string_end};
use crate::asm::{Isa, Syntax, adapter_of};
use crate::config::Dialect;

pub(in crate::asm::reader) fn classify(
    statement: &str,
    dialect: Dialect,
    isa: Isa,
) -> Option<Directive<'_>> {
    if dialect == Dialect::Masm
        && let Some(directive) = demangled_procedure(statement)
    {
        return Some(directive);
    }
    let (first, rest) = match dialect {
        Dialect::Nasm if statement.starts_with('%') => {
            split_while(statement, |byte| byte == b'%' || byte.is_ascii_alphabetic())
        }
        Dialect::Nasm if statement.starts_with('[') => {
            split_name(statement[1..].trim_end_matches(']'))
        }
        _ if statement.starts_with('"') => statement.split_at(string_end(statement.as_bytes(), 0)),
        _ => split_name(statement),
    };
    let rest = rest.trim_ascii_start();
    let named = |action, operands| Directive {
        action,
        name: first,
        operands: str::trim_ascii_start(operands),
    };
    if isa == Isa::Amdgpu
        && (first.starts_with('.') || rest.starts_with('='))
        && let Some(directive) = of_amdgpu(first, rest)
    {
        return Some(directive);
    }
    if let Some(value) = rest.strip_prefix('=') {
        return Some(named(Action::Set, value.trim_start_matches('=')));
    }
    let is_gas = !matches!(dialect, Dialect::Nasm | Dialect::Masm);
    if !is_gas || rest.starts_with('.') {
        let (second, operands) = split_name(rest);
        let second = lowered(second);
        let action = match dialect {
            Dialect::Nasm | Dialect::Masm if first.starts_with('%') => None,
            Dialect::Nasm | Dialect::Masm => after_name(&second, operands, dialect),
            _ => (&*second == ".req").then_some(Action::Alias),
        };
        if let Some(action) = action {
            return Some(named(action, operands));
        }
    }
    let action = match dialect {
        Dialect::Nasm => nasm(&lowered(first), statement)?,
        Dialect::Masm => masm(&lowered(first), isa)?,
        _ if first.starts_with('.') => gas(&lowered(first), isa),
        _ => return None,
    };
    Some(Directive {
        action,
        name: "",
        operands: rest,
    })
}

/// Compiler Explorer shows MSVC's names as `int sum(int const *) PROC`.
pub(in crate::asm::reader) fn demangled_procedure(statement: &str) -> Option<Directive<'_>> {
    let (name, action) = match statement.split_at_checked(statement.len().checked_sub(5)?)? {
        (name, " PROC") => (name, Action::Procedure),
        (name, " ENDP") => (name, Action::EndFunction),
        _ => return None,
    };
    let operands = "";
    name.contains('(').then_some(Directive {
        action,
        name,
        operands,
    })
}

/// Cuts the operands of NASM's `times` into the count and the statement that is repeated.
pub(in crate::asm::reader) fn split_times(operands: &str) -> Option<(&str, &str)> {
    let ends_count = |&(at, _): &(usize, &str)| {
        let last = operands[..at].trim_ascii_end().bytes().last();
        let next = operands.as_bytes().get(at + 1);
        last.is_some_and(|byte| is_name_byte(byte) || byte == b')')
            && next.is_some_and(u8::is_ascii_alphabetic)
    };
    let (at, _) = operands.match_indices([' ', '\t']).find(ends_count)?;
    Some((&operands[..at], &operands[at + 1..]))
}

/// The assembler puts a GPU's metadata into a section of its own. It is YAML, and holds no code.
fn of_amdgpu<'a>(keyword: &'a str, operands: &'a str) -> Option<Directive<'a>> {
    let (action, name) = match &*keyword.to_ascii_lowercase() {
        ".amdgpu_metadata" | ".amd_amdgpu_hsa_metadata" | ".amdgpu_pal_metadata" => {
            (Action::PushSection, ".note.amdgpu")
        }
        ".end_amdgpu_metadata" | ".end_amd_amdgpu_hsa_metadata" | ".end_amdgpu_pal_metadata" => {
            (Action::PopSection, "")
        }
        ".amdgcn_target"
        | ".hsa_code_object_isa"
        | ".amdgpu_hsa_kernel"
        | ".amd_kernel_code_t"
        | "workitem_vgpr_count"
        | "wavefront_sgpr_count"
        | "workgroup_group_segment_byte_size"
        | "workitem_private_segment_byte_size" => (Action::Attribute, keyword),
        lower if lower.starts_with(".amdhsa_") => (Action::Attribute, keyword),
        _ => return None,
    };
    let operands = operands.trim_start_matches('=').trim_ascii_start();
    Some(Directive {
        action,
        name,
        operands,
    })
}

fn gas(keyword: &str, isa: Isa) -> Action {
    match keyword {
        ".macro" => Action::Open(Block::Macro),
        ".rept" | ".rep" => Action::Open(Block::Repeat),
        ".irp" => Action::Open(Block::EachItem),
        ".irpc" => Action::Open(Block::EachCharacter),
        ".endm" | ".endmacro" => Action::EndMacro,
        ".endr" => Action::EndRepeat,
        ".exitm" => Action::ExitMacro,
        ".purgem" => Action::Purge,
        ".altmacro" => Action::AlternateMacros(true),
        ".noaltmacro" => Action::AlternateMacros(false),
        ".if" | ".ifne" => Action::If(Test::NonZero, true),
        ".ifeq" => Action::If(Test::NonZero, false),
        ".ifgt" => Action::If(Test::Positive, true),
        ".ifle" => Action::If(Test::Positive, false),
        ".iflt" => Action::If(Test::Negative, true),
        ".ifge" => Action::If(Test::Negative, false),
        ".ifdef" => Action::If(Test::Defined, true),
        ".ifndef" | ".ifnotdef" => Action::If(Test::Defined, false),
        ".ifb" => Action::If(Test::Blank, true),
        ".ifnb" => Action::If(Test::Blank, false),
        ".ifc" | ".ifeqs" => Action::If(Test::Same, true),
        ".ifnc" | ".ifnes" => Action::If(Test::Same, false),
        ".elseif" => Action::ElseIf(Test::NonZero, true),
        ".else" => Action::Else,
        ".endif" => Action::EndIf,
        ".include" => Action::Include,
        ".set" | ".equ" | ".equiv" | ".eqv" => Action::Set,
        ".unreq" => Action::Unalias,
        ".section" => Action::Section,
        ".text" => Action::NamedSection(".text", Content::Code),
        ".data" | ".bss" | ".rodata" | ".const" | ".const_data" | ".static_data" | ".cstring" => {
            Action::NamedSection(".data", Content::Data)
        }
        ".pushsection" => Action::PushSection,
        ".popsection" => Action::PopSection,
        ".previous" => Action::PreviousSection,
        ".subsection" => Action::Subsection,
        ".globl" | ".global" | ".def" => Action::Export,
        ".type" => Action::Type,
        ".file" => Action::SourceFile,
        ".loc" => Action::SourceLine,
        ".cfi_endproc" | ".seh_endproc" | ".endfunc" => Action::EndFunction,
        ".align" | ".balign" | ".balignw" | ".balignl" | ".p2align" | ".p2alignw" | ".p2alignl" => {
            Action::Align
        }
        ".byte" => Action::Values(1),
        ".word" => Action::Values(adapter_of(isa).word_bytes),
        ".short" | ".hword" | ".value" | ".2byte" => Action::Values(2),
        ".long" | ".int" | ".4byte" => Action::Values(4),
        ".quad" | ".xword" | ".dword" | ".8byte" => Action::Values(8),
        ".inst" => Action::Encoding,
        ".ascii" | ".asciz" | ".string" | ".zero" | ".space" | ".skip" | ".fill" | ".nops"
        | ".float" | ".double" | ".octa" | ".incbin" => Action::Space,
        ".intel_syntax" if isa == Isa::X86 => Action::Syntax(Syntax::Intel),
        ".att_syntax" if isa == Isa::X86 => Action::Syntax(Syntax::Att),
        _ => Action::Ignored,
    }
}

fn nasm(keyword: &str, statement: &str) -> Option<Action> {
    Some(match keyword {
        "%macro" | "%imacro" => Action::Open(Block::Macro),
        "%rep" => Action::Open(Block::Repeat),
        "%endmacro" | "%endm" => Action::EndMacro,
        "%endrep" => Action::EndRepeat,
        "%if" => Action::If(Test::NonZero, true),
        "%ifdef" => Action::If(Test::Defined, true),
        "%ifndef" => Action::If(Test::Defined, false),
        "%elif" => Action::ElseIf(Test::NonZero, true),
        "%elifdef" => Action::ElseIf(Test::Defined, true),
        "%else" => Action::Else,
        "%endif" => Action::EndIf,
        "%define" => Action::Define,
        "%xdefine" => Action::DefineExpanded,
        "%assign" => Action::Assign,
        "%undef" => Action::Undefine,
        "%pragma" | "%line" | "%warning" => Action::Ignored,
        _ if keyword.starts_with("%if") => Action::If(Test::Unsupported, true),
        _ if keyword.starts_with("%elif") => Action::ElseIf(Test::Unsupported, true),
        _ if statement.starts_with('%') && !statement.starts_with("%%") => Action::ForNasm,
        "struc" | "endstruc" | "istruc" | "at" | "iend" => Action::ForNasm,
        "times" => Action::Times,
        "section" | "segment" => Action::Section,
        "absolute" => Action::NamedSection(".data", Content::Data),
        "global" => Action::Export,
        "align" | "alignb" => Action::Align,
        "bits" | "use16" | "use32" | "use64" | "default" | "extern" | "common" | "static"
        | "cpu" | "org" | "float" | "sectalign" | "alignmode" | "export" | "import" => {
            Action::Ignored
        }
        _ if statement.starts_with('[') => Action::Ignored,
        _ => data(keyword)?,
    })
}

fn masm(keyword: &str, isa: Isa) -> Option<Action> {
    Some(match keyword {
        "rept" | "repeat" | "while" => Action::Open(Block::Repeat),
        "for" | "irp" => Action::Open(Block::EachItem),
        "forc" | "irpc" => Action::Open(Block::EachCharacter),
        "endm" => Action::EndMacro,
        "exitm" => Action::ExitMacro,
        "purge" => Action::Purge,
        "if" => Action::If(Test::NonZero, true),
        "ife" => Action::If(Test::NonZero, false),
        "ifdef" => Action::If(Test::Defined, true),
        "ifndef" => Action::If(Test::Defined, false),
        "ifb" => Action::If(Test::Blank, true),
        "ifnb" => Action::If(Test::Blank, false),
        "ifidn" => Action::If(Test::Same, true),
        "ifdif" => Action::If(Test::Same, false),
        "ifidni" => Action::If(Test::SameInAnyCase, true),
        "ifdifi" => Action::If(Test::SameInAnyCase, false),
        "elseif" => Action::ElseIf(Test::NonZero, true),
        "elseifdef" => Action::ElseIf(Test::Defined, true),
        "else" => Action::Else,
        "endif" => Action::EndIf,
        "include" => Action::Include,
        ".code" => Action::NamedSection(".text", Content::Code),
        ".data" | ".data?" | ".const" => Action::NamedSection(".data", Content::Data),
        "align" | "even" | "npad" => Action::Align,
        "comment" => Action::Comment,
        "endp" => Action::EndFunction,
        "public" | "extrn" | "extern" | "externdef" | "includelib" | "option" | "title"
        | "subtitle" | "page" | "end" | "assume" | "org" | "local" | "comm" | "echo" | "alias" => {
            Action::Ignored
        }
        "area" | "export" | "import" | "ttl" | "dcb" | "dcd" | "dcq" if isa == Isa::Aarch64 => {
            Action::Ignored
        }
        _ if keyword.starts_with('.') => Action::Ignored,
        _ => data(keyword).or_else(|| masm_type(keyword))?,
    })
}

/// The keywords of NASM and MASM that follow a name.
fn after_name(keyword: &str, operands: &str, dialect: Dialect) -> Option<Action> {
    Some(match (dialect, keyword) {
        (_, "equ") => Action::Set,
        (Dialect::Masm, "textequ") => Action::Alias,
        (Dialect::Masm, "macro") => Action::Open(Block::Macro),
        (Dialect::Masm, "struct" | "struc" | "union") => Action::Open(Block::Structure),
        (Dialect::Masm, "proc") => Action::Procedure,
        (Dialect::Masm, "endp") => Action::EndFunction,
        (Dialect::Masm, "segment") => Action::Section,
        (Dialect::Masm, "ends") => Action::EndRepeat,
        (Dialect::Masm, "proto" | "typedef" | "record" | "group") => Action::Ignored,
        (Dialect::Nasm, "times") => Action::Times,
        // `jmp label` and `inc byte ptr [rax]` have this shape too.
        (Dialect::Masm, _) if operands.is_empty() || is_pointer(operands) => return None,
        (Dialect::Masm, "label") => Action::Label,
        (Dialect::Masm, _) => data(keyword).or_else(|| masm_type(keyword))?,
        _ => data(keyword)?,
    })
}

fn is_pointer(operands: &str) -> bool {
    let (word, _) = split_name(operands.trim_ascii_start());
    word.eq_ignore_ascii_case("ptr")
}

fn data(keyword: &str) -> Option<Action> {
    Some(match keyword {
        "db" => Action::Values(1),
        "dw" => Action::Values(2),
        "dd" => Action::Values(4),
        "dq" => Action::Values(8),
        "dt" | "do" | "dy" | "dz" | "resb" | "resw" | "resd" | "resq" | "reso" | "resy"
        | "resz" | "incbin" => Action::Space,
        _ => return None,
    })
}

fn masm_type(keyword: &str) -> Option<Action> {
    Some(match keyword {
        "byte" | "sbyte" => Action::Values(1),
        "word" | "sword" => Action::Values(2),
        "dword" | "sdword" => Action::Values(4),
        "qword" | "sqword" => Action::Values(8),
        "real4" | "real8" | "real10" | "oword" | "xmmword" | "ymmword" => Action::Space,
        _ => return None,
    })
}
