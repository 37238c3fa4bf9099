//! Disassembly as objdump, dumpbin, gdb, lldb and perf annotate print it.

pub(super) mod amdgpu;
mod globals;
mod read;
pub(super) mod row;
mod source_lines;

pub(super) use read::read;
