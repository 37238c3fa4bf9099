//! Which program compiles a recipe.

use std::path::PathBuf;

use crate::asm::Isa;
use crate::config::Compiler;
use crate::project::{Language, NativeLanguage, Package, Recipe};
use crate::toolchain::{self, Missing, Tool};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Family {
    Clang,
    /// gfortran is one of this family.
    Gcc,
    Rustc,
    /// Cargo builds a package's dependencies, and then runs rustc on it.
    Cargo,
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct NativeCompiler {
    pub family: Family,
    pub path: PathBuf,
    pub isa: Isa,
}

impl NativeCompiler {
    pub fn choose(recipe: &Recipe, isa: Isa) -> Result<NativeCompiler, Missing> {
        let settings = &recipe.settings;
        let find = |family, tool| {
            let path = toolchain::find(tool, &settings.tools)?;
            Ok(NativeCompiler { family, path, isa })
        };
        let may_run_cargo = settings.tools.cargo.chosen().is_some();
        match (recipe.language, settings.compiler_family()) {
            (Language::Native(NativeLanguage::Rust), _) => {
                match may_run_cargo && Package::around(&recipe.path).is_some() {
                    true => find(Family::Cargo, Tool::Cargo),
                    false => find(Family::Rustc, Tool::Rustc),
                }
            }
            (Language::Native(NativeLanguage::Fortran), _) => {
                find(Family::Gcc, Tool::Gfortran(isa))
            }
            (_, Some(Compiler::Gcc)) => find(Family::Gcc, Tool::Gcc(isa)),
            (_, Some(Compiler::Clang)) => find(Family::Clang, Tool::Clang),
            _ if settings.tools.clang.chosen().is_some() => find(Family::Clang, Tool::Clang),
            _ => find(Family::Clang, Tool::Clang).or_else(|missing: Missing| {
                find(Family::Gcc, Tool::Gcc(isa)).map_err(|_: Missing| missing)
            }),
        }
    }

    /// The first part of a target triple.
    pub(super) fn architecture(&self) -> &'static str {
        self.isa.architecture()
    }

    pub(super) fn compiles_for_this_machine(&self) -> bool {
        self.architecture() == std::env::consts::ARCH
    }
}
