//! Machine code and its source map, read from assembly text and from listings.
//!
//! The `reader` turns a text into a `program`, in which `loops` finds the innermost loops. Each ISA
//! has an `adapter`, which turns the text of one statement into an `instruction`.

mod aarch64;
pub(crate) mod adapter;
pub(crate) mod amdgpu;
pub(crate) mod expression;
pub(crate) mod flow;
pub(crate) mod forms;
mod graph;
pub(crate) mod instruction;
mod isas;
pub(crate) mod limits;
pub(crate) mod liveness;
pub(crate) mod loop_source;
pub(crate) mod loops;
pub(crate) mod markers;
pub(crate) mod problem;
pub(crate) mod program;
pub(crate) mod reader;
pub(crate) mod source_map;
mod syntax;
pub(crate) mod text;
pub(crate) mod work;
pub(crate) mod x86;

pub(crate) use crate::config::Isa;
pub(crate) use instruction::{Instruction, Unknown};
pub(crate) use isas::{adapter_of, is_mnemonic, parse};
pub(crate) use syntax::Syntax;
