//! From a document to the recipe that builds it.

mod cargo;
pub(crate) mod conventions;
mod database;
mod document;
mod fortran_modules;
mod fragments;
mod header_choice;
mod hosts;
mod includer;
mod index;
mod installed_gpus;
mod lack;
mod language;
mod launches;
mod outline;
mod recent;
mod recipe;
mod strings;
mod switches;

pub(crate) use cargo::{CrateRoot, Package};
pub(crate) use document::{Document, Host};
pub(crate) use fortran_modules::modules_used_by;
pub(crate) use fragments::{Includer, includers_of};
pub(crate) use header_choice::folder_of_header;
pub(crate) use index::Project;
pub(crate) use installed_gpus::{ask_for_nvidia_gpu, default_amd_target, nvidia_gpu};
pub(crate) use lack::{Lack, UnknownName};
pub(crate) use language::{Language, NativeLanguage, is_header};
pub(crate) use launches::{Launch, launch_of};
pub(crate) use recipe::Recipe;
pub(crate) use strings::{programs_in, unwrapped};
