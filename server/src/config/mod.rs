//! The layers of settings.

mod allow_list;
mod choices;
mod command;
mod comment;
mod declare;
mod editor;
mod file;
mod flags;
#[cfg(test)]
mod generated;
mod keys;
mod layer;
mod layers;
pub(crate) mod machine;
mod resolved;
mod settings;
mod table;
#[cfg(test)]
pub(crate) mod tests;
mod tool;
mod value;

pub(crate) use choices::{Compiler, Dialect, Isa};
pub(crate) use command::CompileCommand;
pub(crate) use comment::last_line as last_settings_line;
pub(crate) use comment::tagged_comments;
pub(crate) use flags::takes_value;
pub(crate) use keys::{combine, holds_paths, names_tool, nearest, tool_settings};
pub(crate) use layers::Layers;
pub(crate) use machine::user_folder;
pub(crate) use resolved::{FilePlace, Problem, Resolved};
pub(crate) use table::{Budgets, Hints, Settings, Thresholds, Tools};
pub(crate) use tool::{ChosenPath, ToolSetting};
