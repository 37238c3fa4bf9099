//! A kernel's descriptor, which tells the hardware what to give each wave. Assembly states it
//! between `.amdhsa_kernel` and its end, or in older code between `.amd_kernel_code_t` and its end.

use rustc_hash::FxHashMap;

use crate::asm::program::Program;
use crate::asm::text::unquote;
use crate::gpu::amd::ReservedSgprs;

/// A figure is `None` where only the assembler can evaluate it.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Descriptor {
    /// This includes the AGPRs, where they share the file of VGPRs.
    pub vgprs: Option<u32>,
    /// Where the AGPRs start in that file.
    pub first_agpr: Option<u32>,
    /// These are the SGPRs that go by a number.
    pub numbered_sgprs: Option<u32>,
    pub reserved: ReservedSgprs,
    /// The older form gives the numbered and the reserved SGPRs as one sum.
    pub all_sgprs: Option<u32>,
    pub lds_bytes: Option<u32>,
    pub scratch_bytes: Option<u32>,
    /// This is RDNA's work-group-processor mode.
    pub is_paired: bool,
    pub has_dynamic_stack: bool,
}

/// The descriptors by the symbols of their kernels. What one leaves out has the assembler's default.
pub(super) fn all<'a>(program: &'a Program, target: &str) -> FxHashMap<&'a str, Descriptor> {
    let mut descriptors = Vec::new();
    for attribute in &program.attributes {
        if matches!(&*attribute.name, ".amdhsa_kernel" | ".amd_kernel_code_t") {
            descriptors.push((unquote(&attribute.operand), Descriptor::by_default(target)));
        } else if let Some((_, descriptor)) = descriptors.last_mut() {
            descriptor.set(
                &attribute.name,
                attribute.value.and_then(|it| it.try_into().ok()),
            );
        }
    }
    descriptors.into_iter().collect()
}

impl Descriptor {
    fn by_default(target: &str) -> Descriptor {
        Descriptor {
            vgprs: None,
            first_agpr: None,
            numbered_sgprs: None,
            reserved: ReservedSgprs::of(target, true, true),
            all_sgprs: None,
            lds_bytes: Some(0),
            scratch_bytes: Some(0),
            is_paired: true,
            has_dynamic_stack: false,
        }
    }

    fn set(&mut self, name: &str, value: Option<u32>) {
        let is_on = value != Some(0);
        match name.trim_start_matches(".amdhsa_") {
            "next_free_vgpr" | "workitem_vgpr_count" => self.vgprs = value,
            "accum_offset" => self.first_agpr = value,
            "next_free_sgpr" => self.numbered_sgprs = value,
            "wavefront_sgpr_count" => self.all_sgprs = value,
            "reserve_vcc" => self.reserved.vcc = is_on,
            "reserve_flat_scratch" => self.reserved.flat_scratch = is_on,
            "reserve_xnack_mask" => self.reserved.xnack_mask = is_on,
            "group_segment_fixed_size" | "workgroup_group_segment_byte_size" => {
                self.lds_bytes = value;
            }
            "private_segment_fixed_size" | "workitem_private_segment_byte_size" => {
                self.scratch_bytes = value;
            }
            "workgroup_processor_mode" => self.is_paired = is_on,
            "uses_dynamic_stack" => self.has_dynamic_stack = value > Some(0),
            _ => {}
        }
    }

    pub fn sgprs(&self, target: &str) -> Option<u32> {
        let with_reserved = |numbered: u32| numbered.saturating_add(self.reserved.count(target));
        self.all_sgprs.or(self.numbered_sgprs.map(with_reserved))
    }
}
