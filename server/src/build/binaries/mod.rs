//! Kernels that are built already: AMD's code objects and NVIDIA's cubins, alone or inside the
//! objects, libraries and programs of a host. Reading them runs no tool.

mod bundle;
mod code_object;
mod compression;
mod cubin;
mod fat_binary;
mod fields;
mod image;
mod opcodes;
mod search;
#[cfg(test)]
mod tests;

pub(crate) use image::{Flaw, Module};
pub(crate) use search::{Contents, is_container};
