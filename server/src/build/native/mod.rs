//! Compiles C, C++, Rust and Fortran for a CPU, and gives machine code with its source map.
//!
//! `compiler` chooses the program and `flags` its flags. A `Session` then compiles variants of one
//! text through the module of that compiler, and `machine_code` reads what comes out.

mod c_family;
mod clang;
mod compiler;
mod debug_sections;
mod flags;
mod gcc;
mod inline_stacks;
mod log;
mod machine_code;
mod rustc;
mod session;

pub(crate) use c_family::Aids;
pub(crate) use compiler::{Family, NativeCompiler};
pub(crate) use flags::Flags;
pub(crate) use log::{Remark, RemarkKind};
pub(crate) use machine_code::MachineCode;
pub(crate) use session::{Session, Variant};
