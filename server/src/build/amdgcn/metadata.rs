//! A code object's metadata: YAML in assembly text, MessagePack in a binary.

use object::elf::FileHeader64;
use object::read::elf::{FileHeader, SectionHeader};
use serde::Deserialize;

use crate::gpu::amd::ComputeUnit;
use crate::gpu::{CompiledKernel, GroupSize, Occupancy, Resources};
use crate::gpu::{Machine, Usage};

#[derive(Debug, Default, Deserialize)]
pub(crate) struct Metadata {
    /// Such as `amdgcn-amd-amdhsa--gfx90a:xnack-`.
    #[serde(rename = "amdhsa.target")]
    pub target: Option<String>,
    #[serde(rename = "amdhsa.kernels", default)]
    pub kernels: Vec<KernelMetadata>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct KernelMetadata {
    #[serde(rename = ".name")]
    pub name: String,
    #[serde(rename = ".vgpr_count")]
    vgprs: u32,
    #[serde(rename = ".agpr_count", default)]
    agprs: u32,
    #[serde(rename = ".sgpr_count")]
    sgprs: u32,
    #[serde(rename = ".group_segment_fixed_size")]
    lds_bytes: u32,
    #[serde(rename = ".private_segment_fixed_size")]
    scratch_bytes: u32,
    #[serde(rename = ".vgpr_spill_count")]
    vgpr_spills: Option<u32>,
    #[serde(rename = ".sgpr_spill_count")]
    sgpr_spills: Option<u32>,
    #[serde(rename = ".wavefront_size")]
    wave_size: u32,
    #[serde(rename = ".max_flat_workgroup_size")]
    max_work_group_size: u32,
    #[serde(rename = ".reqd_workgroup_size")]
    required_size: Option<[u32; 3]>,
    #[serde(rename = ".workgroup_processor_mode")]
    paired_units: Option<Flag>,
    #[serde(rename = ".uses_dynamic_stack", default)]
    pub dynamic_stack: bool,
    #[serde(rename = ".args", default)]
    arguments: Vec<Argument>,
}

#[derive(Debug, Deserialize)]
struct Argument {
    #[serde(rename = ".value_kind")]
    kind: String,
    #[serde(rename = ".type_name")]
    type_name: Option<String>,
}

/// Versions of LLVM differ in which they write.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Flag {
    Boolean(bool),
    Number(u32),
}

impl Metadata {
    /// The MessagePack in a code object.
    pub fn note(binary: &[u8]) -> Option<&[u8]> {
        let header = FileHeader64::<object::LittleEndian>::parse(binary).ok()?;
        let endian = header.endian().ok()?;
        for section in header.section_headers(endian, binary).ok()? {
            let Ok(Some(mut notes)) = section.notes(endian, binary) else {
                continue;
            };
            while let Ok(Some(note)) = notes.next() {
                if note.name() == b"AMDGPU" {
                    return Some(note.desc());
                }
            }
        }
        None
    }

    pub fn from_assembly(assembly: &str) -> Option<Metadata> {
        let (rest, _) = assembly.rsplit_once(".end_amdgpu_metadata")?;
        let (_, rest) = rest.rsplit_once(".amdgpu_metadata")?;
        let document = rest.split_once('\n')?.1.trim_end();
        // The short way holds only for a compiler's indentation.
        let short = serde_norway::from_str(&without_plain_arguments(document));
        short.or_else(|_| serde_norway::from_str(document)).ok()
    }
}

/// Arguments are nine tenths of the document, and only their kind matters.
fn without_plain_arguments(document: &str) -> String {
    let mut kept = String::new();
    for line in document.lines() {
        match line
            .strip_prefix("      ")
            .map(|rest| rest.trim_start_matches(['-', ' ']))
        {
            Some(field) if field.starts_with(".value_kind:") => kept.extend(["      - ", field]),
            Some(field) if field.starts_with('.') => continue,
            _ => kept.push_str(line),
        }
        kept.push('\n');
    }
    kept
}

impl KernelMetadata {
    /// HIP's kernels name OpenCL as their language too, but they give no types of arguments.
    pub fn is_opencl(&self) -> bool {
        self.arguments.iter().any(|it| it.type_name.is_some())
    }

    pub fn set_paired_units(&mut self, are_paired: bool) {
        self.paired_units = Some(Flag::Boolean(are_paired));
    }

    /// `occupancy` is the compiler's own figure, where it gives one. `default` is the size of
    /// kernels that state none, which the metadata does not tell from one that they state.
    pub fn kernel(
        &self,
        target: &str,
        occupancy: Option<u32>,
        default: GroupSize,
    ) -> CompiledKernel {
        let paired = !matches!(
            self.paired_units,
            Some(Flag::Boolean(false) | Flag::Number(0))
        );
        let unit = ComputeUnit::of(target, self.wave_size, paired);
        let required = self
            .required_size
            .map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul));
        let most = self.max_work_group_size;
        let group_size = match (required, default) {
            (Some(size), _) => GroupSize::Required(size),
            (_, GroupSize::Required(size)) if size == most => default,
            (_, GroupSize::AtMost(size)) if size == most => GroupSize::Open,
            _ => GroupSize::AtMost(most),
        };
        let model = (unit.as_ref()).and_then(|unit| self.model(unit, occupancy, group_size));
        let is_dynamic = |argument: &Argument| {
            ["dynamic_shared_pointer", "hidden_dynamic_lds_size"].contains(&&*argument.kind)
        };
        CompiledKernel {
            symbol: self.name.clone(),
            resources: Resources {
                vgprs: Some(self.vgprs),
                agprs: Some(self.agprs),
                sgprs: Some(self.sgprs),
                lds_bytes: Some(self.lds_bytes),
                scratch_bytes: Some(self.scratch_bytes),
                vgpr_spills: self.vgpr_spills,
                sgpr_spills: self.sgpr_spills,
                occupancy: model.as_ref().map(Occupancy::waves).or(occupancy),
                max_occupancy: unit.map(|unit| unit.most_waves),
                wave_size: Some(self.wave_size),
                code_bytes: None,
                barriers: None,
                max_work_group_size: required.or(Some(self.max_work_group_size)),
            },
            model,
            group_size,
            dynamic_lds: self.arguments.iter().any(is_dynamic),
            ..CompiledKernel::default()
        }
    }

    /// The compiler's figure is mostly too high, as it ignores how the hardware rounds. Where it is
    /// lower, an attribute that the metadata does not show limits the kernel, and there is no model.
    fn model(
        &self,
        unit: &ComputeUnit,
        occupancy: Option<u32>,
        size: GroupSize,
    ) -> Option<Occupancy> {
        let most = self.max_work_group_size;
        let model = Occupancy {
            machine: Machine::Amd(unit.clone()),
            usage: Usage {
                vgprs: self.vgprs,
                sgprs: self.sgprs,
                lds_bytes: self.lds_bytes,
                barriers: 1,
                work_group_sizes: 1..=most,
            },
        };
        let at_most = model.with_group_size(most);
        let is_limited_otherwise = occupancy.is_some_and(|waves| waves < at_most.waves());
        (!is_limited_otherwise).then(|| {
            if size == GroupSize::Open {
                model
            } else {
                at_most
            }
        })
    }
}
