//! Which language a document is in.

use std::path::Path;

use crate::gpu::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Language {
    Assembly,
    OpenCl,
    Cuda,
    Hip,
    Ptx,
}

impl Language {
    /// The language that an extension stands for.
    pub fn of_path(path: &Path) -> Option<Language> {
        Some(
            match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
                "s" | "asm" | "nasm" | "sx" | "cod" | "objdump" | "dis" => Language::Assembly,
                "cl" | "ocl" | "opencl" | "clcpp" => Language::OpenCl,
                "cu" => Language::Cuda,
                "hip" => Language::Hip,
                "ptx" => Language::Ptx,
                _ => return None,
            },
        )
    }

    /// By the extension, else by the text. Editors' language ids are not to be trusted.
    pub fn detect(path: &Path, text: &str) -> Language {
        let starts_a_line = |word| text.lines().any(|line| line.trim_start().starts_with(word));
        Language::of_path(path).unwrap_or_else(|| {
            if starts_a_line(".target sm_") {
                Language::Ptx
            } else if text.contains("__global__") && text.contains("hip/") {
                Language::Hip
            } else if text.contains("__global__") {
                Language::Cuda
            } else if ["__kernel ", "kernel void"].into_iter().any(starts_a_line) {
                Language::OpenCl
            } else {
                Language::Assembly
            }
        })
    }

    pub fn compiles_for(self, target: &Target) -> bool {
        match target {
            Target::Amd(_) => matches!(self, Language::OpenCl | Language::Hip),
            Target::Nvidia(_) => self != Language::Hip,
            Target::Driver { .. } => self == Language::OpenCl,
        }
    }
}
