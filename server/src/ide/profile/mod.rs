//! A profile's counts as hints, hovers, a list of the hottest lines, and lines against time.

mod hints;
mod hover;
mod views;

pub(super) use hints::add_to_hints;
pub(super) use hover::add_to_hover;
pub(crate) use views::hottest;
pub(super) use views::{ProfilePanel, panel};
