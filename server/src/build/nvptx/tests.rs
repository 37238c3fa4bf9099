//! The readers of PTX and of the log of ptxas, on a small written sample.

use super::front::Ptx;
use super::ptx::{Bounds, Module};
use super::{kernels, nvcc, ptxas};
use crate::build::Build;
use crate::build::tests::locator;
use crate::gpu::Doubt;

pub(in crate::build) const PTX_AND_LOG: &str = "\
.extern .func (.param .b32 r) f(.param .b32 a);
.extern .shared .align 4 .b8 more[];
.func g() { call.uni (r), %rd1, (a); ret; }
/* c */ .visible .entry k(.param .u64 p) .maxntid 0x20, 3, 1
{
\t.loc\t1 2 5 // /k.cl:2:5
$L__BB0_1:
\t.loc\t1 9 1, function_name f, inlined_at 1 3 5
\t@%p1 ld.shared.u32 %r1, [more];
\t{ call.uni
\tg, (); }
}
.file 1 \"/k.cl\"
/k.cl(3): error #7-D: identifier \"x\" is undefined
  instantiation of \"k\" at line 9
ptxas k.ptx, line 5; warning : w
ptxas info    : Compiling entry function 'k' for 'sm_90'
ptxas info    : Function properties for k
    16 bytes stack frame, 8 bytes spill stores, 8 bytes spill loads
ptxas info    : Used 40 registers, 36000 bytes smem, 24 bytes cumulative stack size
";

/// Takes the text both for the module and for the log.
pub(in crate::build) fn read(text: &str) -> Build {
    let bounds = Bounds {
        threads: None,
        registers: Some(64),
    };
    let ptx = Ptx {
        text: text.replace('\r', "\n"),
        locator: Some(locator()),
        bounds: [("k".into(), bounds)].into(),
    };
    let line_ends = |text: &str| text.matches('\n').count();
    let for_ptxas = Module::parse(&ptx.text).for_ptxas(&ptx.bounds, false);
    assert_eq!(line_ends(&for_ptxas), line_ends(&ptx.text));
    let mut build = Build {
        messages: [ptxas::messages(text), nvcc::messages(text, &locator())].concat(),
        ..Build::default()
    };
    kernels::add(&ptx, text, "sm_90", &mut build);
    build
}

#[test]
fn a_kernel_has_its_block_size_and_the_stack_and_doubts_of_its_callees() {
    let kernel = &read(PTX_AND_LOG).kernels.unwrap()[0];
    assert_eq!(kernel.resources.max_work_group_size, Some(96));
    assert_eq!(kernel.resources.scratch_bytes, Some(24));
    assert_eq!(kernel.doubts, [Doubt::IndirectCall]);
    assert!(kernel.dynamic_lds);
}
