//! The words for figures, doubts, advice, assumptions and findings, which are data everywhere
//! else. The text is plain, and backticks enclose names.

mod advice;
pub(crate) mod amdgpu;
mod built_findings;
pub(crate) mod cores;
mod doubts;
mod findings;
mod gate_findings;
mod kernel_findings;
mod lacks;
mod limits;
mod loop_findings;
pub(crate) mod loops;
pub(crate) mod names;
pub(crate) mod numbers;
pub(crate) mod profile;
mod reader_problems;
mod resources;
pub(crate) mod source_loops;
pub(crate) mod spills;
mod terms;
mod timeline;
mod timing;

pub(crate) use advice::{advice, assumption, fix_title};
pub(crate) use doubts::doubt;
pub(crate) use findings::{diagnostic, diagnostic_with_line_names};
pub(crate) use lacks::{Supply, supplies};
pub(crate) use loops::loop_title;
pub(crate) use numbers::{counted, rounded};
pub(crate) use reader_problems::binary_problem;
pub(crate) use resources::{caveat_names, resource_cells, resource_header};
pub(crate) use timeline::timeline;
pub(crate) use timing::{refusal, timing, why_not_timed};
