//! The functions of a file of GPU assembly, and those of them that are kernels.

use std::collections::HashMap;

use super::descriptor::{self, Descriptor};
use super::resources::{self, Facts};
use super::usage::{Used, end_in};
use crate::analysis::GpuIssue;
use crate::analysis::kernels::launched;
use crate::asm::amdgpu::{Bank, Code};
use crate::asm::program::{LabelId, Program, StatementId};
use crate::build::Metadata;
use crate::config::Settings;
use crate::gpu::amd::{self, ReservedSgprs};
use crate::gpu::{CompiledKernel, GroupSize, demangle};
use crate::project::Launch;
use crate::source::Text;

/// A kernel that says nothing gets one of these as its largest work-group, in OpenCL and in HIP.
const DEFAULT_GROUP_SIZES: [u32; 2] = [256, 1024];

pub(super) struct Function {
    /// Code before the first function has none.
    pub label: Option<LabelId>,
    pub first: StatementId,
    /// The position after its last statement.
    pub end: StatementId,
    pub is_kernel: bool,
    /// For other code than a kernel, these are the figures that it would have by itself.
    pub figures: CompiledKernel,
    /// The first instruction that names a register which the descriptor does not ask for.
    pub overrun: Option<(StatementId, GpuIssue)>,
}

pub(super) struct Reader<'a> {
    pub code: &'a Code,
    pub text: &'a Text,
    pub target: &'a str,
    pub wave_size: u32,
    pub is_listing: bool,
    pub settings: &'a Settings,
}

impl Reader<'_> {
    pub fn functions(&self) -> Vec<Function> {
        let program = &*self.code.program;
        let descriptors = descriptor::all(program, self.target);
        let mut metadata = self.metadata();
        let function = |(label, first, end): (Option<LabelId>, StatementId, StatementId)| {
            let symbol = label.map_or("", |it| program.label_name(it));
            let used = Used::by(self.code, first.until(end));
            let descriptor = descriptors
                .get(symbol)
                .map(|it| self.without_rounding(it, &used));
            let metadata = metadata.remove(symbol);
            let is_kernel = descriptor.is_some() || metadata.is_some() || used.ends_program;
            let kernel = resources::kernel(Facts {
                target: self.target,
                wave_size: self.wave_size,
                descriptor: descriptor.as_ref(),
                metadata,
                used,
            });
            Function {
                label,
                first,
                end,
                is_kernel,
                figures: launched(kernel, &demangle(symbol), Launch::default(), self.settings),
                overrun: descriptor.and_then(|it| self.overrun(&it, first.until(end))),
            }
        };
        spans(program).map(function).collect()
    }

    fn metadata(&self) -> HashMap<String, CompiledKernel> {
        let described = Metadata::from_assembly(self.text).map_or(Vec::new(), |it| it.kernels);
        let kernels = described.into_iter().map(|described| {
            let with_default = |size| described.kernel(self.target, None, GroupSize::AtMost(size));
            let [first, second] = DEFAULT_GROUP_SIZES.map(with_default);
            let kernel = if first.group_size == GroupSize::Open {
                first
            } else {
                second
            };
            (described.name, kernel)
        });
        kernels.collect()
    }

    /// A disassembler sees only whole blocks of registers in a descriptor. The code tells better,
    /// unless it calls other code.
    fn without_rounding(&self, descriptor: &Descriptor, used: &Used) -> Descriptor {
        match self.is_listing && !used.calls {
            true => Descriptor {
                vgprs: None,
                numbered_sgprs: None,
                reserved: ReservedSgprs::of(self.target, used.vcc, used.flat_scratch),
                ..descriptor.clone()
            },
            false => descriptor.clone(),
        }
    }

    /// The assembler takes such code without a word, and the wave then reads zeros or loses writes.
    fn overrun(
        &self,
        descriptor: &Descriptor,
        mut statements: impl Iterator<Item = StatementId>,
    ) -> Option<(StatementId, GpuIssue)> {
        let (all, first_agpr) = (descriptor.vgprs, descriptor.first_agpr);
        let agprs = all.map(|all| all.saturating_sub(first_agpr.unwrap_or(0)));
        // Where AGPRs share the file, code may name them as the VGPRs that they are.
        // RDNA gives every wave all of its SGPRs.
        let has_fixed_sgprs = amd::generation(amd::processor(self.target)) >= Some(10);
        let sgprs = descriptor.numbered_sgprs.filter(|_| !has_fixed_sgprs);
        let limits = [
            (Bank::Vector, all),
            (Bank::Accumulator, agprs),
            (Bank::Scalar, sgprs),
        ];
        statements.find_map(|id| {
            limits.into_iter().find_map(|(bank, declared)| {
                let (declared, end) = (declared?, end_in(self.code.instruction(id)?, bank));
                let number = end.checked_sub(1).filter(|&number| number >= declared)?;
                Some((
                    id,
                    GpuIssue::UndeclaredRegister {
                        bank,
                        number,
                        declared,
                    },
                ))
            })
        })
    }
}

/// The label, the start and the end of each function that has instructions.
fn spans(program: &Program) -> impl Iterator<Item = (Option<LabelId>, StatementId, StatementId)> {
    let labels = [None]
        .into_iter()
        .chain(program.functions.iter().copied().map(Some));
    let starts = program
        .functions
        .iter()
        .map(|&it| program.label(it).position);
    let ends = starts.clone().chain([program.statements.next_idx()]);
    let starts = [StatementId::new(0)].into_iter().chain(starts);
    let spans = labels.zip(starts.zip(ends));
    spans.filter_map(|(label, (first, end))| (first < end).then_some((label, first, end)))
}
