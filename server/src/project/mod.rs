//! From a document to the recipe that builds it.

mod database;
mod index;
mod installed_gpus;
mod language;
mod recipe;

pub(crate) use database::Databases;
pub(crate) use index::Project;
pub(crate) use installed_gpus::{ask_for_nvidia_gpu, default_amd_target, default_nvidia_target};
pub(crate) use language::{Language, is_header};
pub(crate) use recipe::Recipe;
