//! The second stage of reading: it collects labels, instructions and data, in their sections.

mod builder;
mod bytes;
mod layout;
mod locations;
mod sections;
mod unlinked;

pub(crate) use builder::LEFT_OUT;
pub(super) use builder::{Builder, BuilderContext};
pub(super) use bytes::{as_data, disassemble};
pub(super) use layout::lay_out;
pub(super) use locations::{Locations, SourcePlace, WrittenAt};
pub(super) use sections::SectionNames;
pub(super) use unlinked::{Links, Reference, Table, Unlinked};
