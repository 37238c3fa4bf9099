//! Which language a document is in. The terminal and the server both ask here.

use std::path::Path;

use crate::gpu::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Language {
    Assembly,
    OpenCl,
    Cuda,
    Hip,
    Ptx,
    /// It is compiled for a CPU, and its loops are analysed.
    Native(NativeLanguage),
    /// The document holds nothing that we analyse.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum NativeLanguage {
    C,
    Cpp,
    Rust,
    Fortran,
}

impl NativeLanguage {
    pub fn of_path(path: &Path) -> Option<NativeLanguage> {
        Some(match extension(path).as_str() {
            // To compilers, a capital `.C` is C++.
            "c" if path.extension() == Some("C".as_ref()) => NativeLanguage::Cpp,
            "c" => NativeLanguage::C,
            "cc" | "cp" | "cpp" | "cxx" | "c++" => NativeLanguage::Cpp,
            "rs" => NativeLanguage::Rust,
            "f90" | "f95" | "f03" | "f08" | "f18" => NativeLanguage::Fortran,
            _ if NativeLanguage::is_fixed_form(path) => NativeLanguage::Fortran,
            _ => return None,
        })
    }

    /// A header counts too, though a folder is not searched for those.
    pub(super) fn detect(path: &Path, text: &str) -> Option<NativeLanguage> {
        let is_cpp = || {
            ["template", "namespace", "class ", "std::"]
                .iter()
                .any(|it| text.contains(it))
        };
        match extension(path).as_str() {
            "h" if !is_cpp() => Some(NativeLanguage::C),
            "h" | "hh" | "hpp" | "hxx" | "inl" => Some(NativeLanguage::Cpp),
            _ => NativeLanguage::of_path(path),
        }
    }

    /// Whether a file is of Fortran in the columns of punched cards.
    pub fn is_fixed_form(path: &Path) -> bool {
        matches!(
            extension(path).as_str(),
            "f" | "for" | "ftn" | "f77" | "fpp"
        )
    }

    pub fn is_c(self) -> bool {
        matches!(self, NativeLanguage::C | NativeLanguage::Cpp)
    }
}

/// These make sense only inside the file that includes them.
const HEADERS: [&str; 10] = [
    "h", "hh", "hpp", "hxx", "cuh", "clh", "inc", "inl", "mac", "def",
];

/// Files with these extensions or language ids may hold kernels, but never plain assembly.
const NEVER_ASSEMBLY: &str = "c cc cp cpp cxx c++ h hh hpp hxx cuh clh inl rs rust py python f f90 \
                              fortran go toml json lisp";

impl Language {
    /// The language that an extension stands for.
    pub fn of_path(path: &Path) -> Option<Language> {
        Some(match extension(path).as_str() {
            "s" | "asm" | "nasm" | "sx" | "cod" | "objdump" | "dis" | "amdgcn" => {
                Language::Assembly
            }
            "cl" | "ocl" | "opencl" | "clcpp" => Language::OpenCl,
            "cu" => Language::Cuda,
            "hip" => Language::Hip,
            "ptx" => Language::Ptx,
            _ => return None,
        })
    }

    /// The extension decides, and then the text. Editors' language ids are often wrong, so
    /// `editor_id` only settles what those leave open.
    pub fn detect(path: &Path, text: &str, editor_id: &str) -> Language {
        let never_assembly = |name: &str| NEVER_ASSEMBLY.split(' ').any(|known| known == name);
        let language = (Language::of_path(path).or_else(|| Language::of_text(text)))
            .or_else(|| Language::of_editor_id(editor_id))
            .or_else(|| NativeLanguage::detect(path, text).map(Language::Native));
        match language {
            Some(Language::OpenCl) if is_lisp(text) => Language::Other,
            Some(language) => language,
            None if never_assembly(&extension(path)) || never_assembly(editor_id) => {
                Language::Other
            }
            None => Language::Assembly,
        }
    }

    fn of_text(text: &str) -> Option<Language> {
        let starts_a_line = |word| text.lines().any(|line| line.trim_start().starts_with(word));
        if starts_a_line(".target sm_") {
            Some(Language::Ptx)
        } else if text.contains("__global__") && is_hip(text) {
            Some(Language::Hip)
        } else if text.contains("__global__") {
            Some(Language::Cuda)
        } else {
            let has_kernel = ["__kernel ", "kernel void"].into_iter().any(starts_a_line);
            has_kernel.then_some(Language::OpenCl)
        }
    }

    /// The language of a program that a host keeps in a string.
    pub fn of_string(code: &str) -> Language {
        match code.contains("__global__") {
            true if is_hip(code) => Language::Hip,
            true => Language::Cuda,
            false => Language::OpenCl,
        }
    }

    pub fn is_gpu_source(self) -> bool {
        matches!(self, Language::OpenCl | Language::Cuda | Language::Hip)
    }

    fn of_editor_id(id: &str) -> Option<Language> {
        Some(match id {
            "opencl" => Language::OpenCl,
            "cuda" | "cuda-cpp" => Language::Cuda,
            "hip" => Language::Hip,
            "ptx" => Language::Ptx,
            _ => return None,
        })
    }

    /// Its name in the editor's `pickedGpus`.
    pub fn name(self) -> &'static str {
        match self {
            Language::OpenCl => "opencl",
            Language::Cuda => "cuda",
            Language::Hip => "hip",
            Language::Ptx => "ptx",
            _ => "other",
        }
    }

    /// Whether its figures are cycles on a CPU.
    pub fn is_for_cpu(self) -> bool {
        matches!(self, Language::Assembly | Language::Native(_))
    }

    pub fn compiles_for(self, target: &Target) -> bool {
        match target {
            Target::Amd(_) => matches!(self, Language::OpenCl | Language::Hip),
            Target::Nvidia(_) => self != Language::Hip,
            Target::Driver { .. } => self == Language::OpenCl,
        }
    }
}

pub(crate) fn is_header(path: &Path) -> bool {
    HEADERS.contains(&extension(path).as_str())
}

pub(super) fn extension(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default();
    extension.to_string_lossy().to_ascii_lowercase()
}

pub(super) fn is_hip(text: &str) -> bool {
    ["hip/", "hipLaunch", "hipMalloc", "hipThreadIdx"]
        .iter()
        .any(|word| text.contains(word))
}

/// Common Lisp shares `.cl`. It starts with a form, a comment or a reader macro, and C never does.
fn is_lisp(text: &str) -> bool {
    let starts = ["(", ";", "#|", "#+", "#-", "#!", "#.", "#("];
    starts
        .iter()
        .any(|start| text.trim_start().starts_with(start))
}
