//! Just enough of C to tell which edits matter, and where functions and statements are.

mod outline;
mod statements;
mod text;
mod tokens;

pub(crate) use outline::Function;
pub(crate) use statements::Statements;
pub(crate) use text::{Source, hash, mentions_line_numbers};
pub(crate) use tokens::Token;
