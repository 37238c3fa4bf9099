//! What a kernel takes of the resources that bound its occupancy.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Usage {
    pub vgprs: u32,
    pub sgprs: u32,
    pub lds_bytes: u32,
    pub barriers: u32,
    /// The sizes that it may be launched with. The best of them counts.
    pub work_group_sizes: RangeInclusive<u32>,
}
