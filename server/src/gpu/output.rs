//! What every back end gives. Columns count from 0.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Occupancy;
pub(crate) use crate::source::Doubt;
use crate::source::{Line, Position};

/// Whose words the figures take: VGPRs, LDS and waves, or registers, shared memory and warps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Vendor {
    #[default]
    Amd,
    Nvidia,
    Other,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct CompiledKernel {
    pub symbol: String,
    /// A place in its definition, or the invocation of the macro that defines it.
    pub location: Option<Location>,
    pub resources: Resources,
    pub group_size: GroupSize,
    /// Our model of the occupancy, unless something that it does not know limits the kernel.
    pub model: Option<Occupancy>,
    /// It takes LDS or shared memory whose size is only known at launch.
    pub dynamic_lds: bool,
    pub doubts: Vec<Doubt>,
    /// The functions that it calls and that were not inlined, directly or not.
    pub callees: Vec<String>,
}

/// What a kernel itself says of the size of its work-groups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum GroupSize {
    Required(u32),
    AtMost(u32),
    #[default]
    Open,
}

/// The compiler's own figures for a kernel. What it does not tell, or what would be false, is `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Resources {
    pub vgprs: Option<u32>,
    pub agprs: Option<u32>,
    pub sgprs: Option<u32>,
    pub lds_bytes: Option<u32>,
    pub scratch_bytes: Option<u32>,
    pub vgpr_spills: Option<u32>,
    pub sgpr_spills: Option<u32>,
    pub occupancy: Option<u32>,
    pub max_occupancy: Option<u32>,
    pub wave_size: Option<u32>,
    pub code_bytes: Option<u32>,
    /// Only NVIDIA has several for a block.
    pub barriers: Option<u32>,
    /// The largest work-group that the code can be launched with.
    pub max_work_group_size: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Location {
    /// `None` is the program's own file.
    pub file: Option<PathBuf>,
    pub position: Position,
}

/// The code of one function.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Listing {
    #[serde(with = "stored_rows")]
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Row {
    pub text: Box<str>,
    /// `None` is a label.
    pub class: Option<Class>,
    /// The line of the program's file, with inlined code at its call.
    pub line: Option<Line>,
    /// For inlined code: its place in each function on the way from that call, innermost first.
    #[serde(skip)]
    pub inlined: Arc<[Location]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Class {
    Vector,
    Scalar,
    Memory,
    Lds,
    Wait,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SpillingLoop {
    pub line: Line,
    pub spills: u32,
    pub reloads: u32,
}

/// Which details to find.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Wanted {
    pub live_vgprs: bool,
    pub private_variables: bool,
}

/// Each by a function's symbol.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Details {
    /// The most VGPRs that each line wants at once: on AMD before registers are allocated, and on
    /// NVIDIA after.
    pub live_vgprs: HashMap<String, BTreeMap<Line, u32>>,
    pub private_variables: HashMap<String, Vec<PrivateVariable>>,
    /// NVIDIA's SASS, which takes the place of a build's listings of PTX.
    pub machine_code: Arc<HashMap<String, Listing>>,
}

/// A variable that lives in scratch memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PrivateVariable {
    pub name: String,
    pub bytes: u32,
    pub location: Location,
}

impl Resources {
    /// The spills of VGPRs and SGPRs together.
    pub fn spills(&self) -> Option<u32> {
        Some(self.vgpr_spills? + self.sgpr_spills.unwrap_or(0))
    }
}

impl CompiledKernel {
    /// Notes a doubt, and withholds the figures if it makes them false.
    pub fn doubt(&mut self, doubt: Doubt) {
        if doubt.withholds() {
            self.resources = Resources::default();
            self.model = None;
        }
        self.doubts.push(doubt);
    }
}

/// A symbol as the source spells it, with template arguments and without parameters.
pub(crate) fn demangle(symbol: &str) -> String {
    let options = cpp_demangle::DemangleOptions::new()
        .no_params()
        .no_return_type();
    // The demangler also reads bare types, and would turn a kernel `f` into `float`.
    let mangled = Some(without_static_prefix(symbol)).filter(|symbol| symbol.starts_with("_Z"));
    mangled
        .and_then(|symbol| cpp_demangle::Symbol::new(symbol).ok())
        .and_then(|parsed| parsed.demangle_with_options(&options).ok())
        .unwrap_or_else(|| symbol.to_owned())
}

/// In relocatable code, nvcc puts `__nv_static_N__` and N more letters before a static symbol.
fn without_static_prefix(symbol: &str) -> &str {
    let own = || {
        let (length, rest) = symbol.strip_prefix("__nv_static_")?.split_once('_')?;
        rest.get(length.parse::<usize>().ok()?.checked_add(1)?..)
    };
    own().unwrap_or(symbol)
}

/// `scale` of `blas::scale<float, 4>`.
pub(crate) fn base_name(name: &str) -> &str {
    let plain = name.split('<').next().unwrap_or(name);
    plain.rsplit("::").next().unwrap_or(plain)
}

/// Many rows share one chain of inlined calls, so each chain is stored once, and is shared again
/// when it is read.
mod stored_rows {
    use indexmap::IndexSet;
    use serde::{Deserializer, Serializer};

    use super::*;

    pub fn serialize<S: Serializer>(rows: &[Row], serializer: S) -> Result<S::Ok, S::Error> {
        let mut chains = IndexSet::new();
        let numbers = Vec::from_iter(rows.iter().map(|row| chains.insert_full(&row.inlined).0));
        (rows, numbers, Vec::from_iter(chains)).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Row>, D::Error> {
        type Stored = (Vec<Row>, Vec<usize>, Vec<Arc<[Location]>>);
        let (mut rows, numbers, chains) = Stored::deserialize(deserializer)?;
        for (row, number) in rows.iter_mut().zip(numbers) {
            row.inlined = chains.get(number).cloned().unwrap_or_default();
        }
        Ok(rows)
    }
}
