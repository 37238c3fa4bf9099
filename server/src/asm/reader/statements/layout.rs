//! The directives that lay out sections, functions and data, or that name source lines.

use super::builder::Builder;
use crate::asm::limits::Limit;
use crate::asm::program::Origin;
use crate::asm::reader::grammar::directives::{Action, Content, Directive};
use crate::asm::text::{comma_separated, split_name, unquote};
use crate::config::Dialect;

/// The size of the operand of `.inst`.
const ENCODING_BYTES: usize = 4;

/// `value_of` evaluates an expression with the names that expansion has defined so far.
pub(in crate::asm::reader) fn lay_out(
    builder: &mut Builder,
    directive: &Directive,
    dialect: Dialect,
    origin: Origin,
    mut value_of: impl FnMut(&str) -> Result<Option<i64>, Limit>,
) -> Result<(), Limit> {
    let Directive {
        action,
        name,
        operands,
    } = *directive;
    let defines_name = matches!(
        action,
        Action::Procedure | Action::Label | Action::Values(_) | Action::Space
    );
    if defines_name && !name.is_empty() {
        builder.label(name, origin);
    }
    match (action, builder.sections.current.content) {
        (Action::SourceFile, _) => builder.locations.file_directive(operands),
        (Action::SourceLine, _) => builder.locations.loc_directive(operands),
        (Action::Attribute, _) => {
            let name = &*name.to_ascii_lowercase();
            if matches!(name, ".amdhsa_kernel" | ".amdgpu_hsa_kernel") {
                export(builder, operands);
            }
            builder.attribute(name, operands, value_of(operands)?);
        }
        (Action::Export, _) => export(builder, operands),
        (Action::Type, _) if operands.to_ascii_lowercase().contains("func") => {
            export(builder, operands.split(',').next().unwrap_or(operands));
        }
        (Action::Procedure, _) => builder.declare_function(name),
        (Action::EndFunction, _) => builder.end_function(),
        (Action::Values(_), Content::Metadata) => {}
        (Action::Values(_), Content::Data) => builder.data(operands),
        (Action::Values(width), Content::Code) => {
            for operand in comma_separated(operands) {
                match value_of(operand)? {
                    Some(value) => builder.value(value, width, origin),
                    None => builder.data(operand),
                }
            }
        }
        (Action::Encoding, _) => {
            for operand in comma_separated(operands) {
                match value_of(operand)? {
                    Some(value) => builder.value(value, ENCODING_BYTES, origin),
                    None => builder.instruction(&format!(".inst {operand}"), origin),
                }
                builder.flush_bytes(true);
            }
        }
        (Action::Space, _) => builder.data(""),
        _ => {
            builder.flush_bytes(false);
            builder.sections.follow(directive, dialect);
        }
    }
    Ok(())
}

fn export(builder: &mut Builder, names: &str) {
    for name in comma_separated(names) {
        builder.declare_function(split_name(unquote(name)).0);
    }
}
