//! The one way in which commands write files. It follows links, adds to streams, and leaves the old
//! content and no stray file behind when a write fails.

mod destination;
mod log;
mod paths;

pub(super) use destination::{Destination, MayReplace};
pub(super) use log::Log;
pub(super) use paths::{folder_of, relative};
