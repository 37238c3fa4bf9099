//! Cuts a line into its parts: comments, statements, labels and directives.

mod actions;
pub(super) mod comments;
pub(super) mod directives;
pub(super) mod labels;
pub(super) mod lines;
