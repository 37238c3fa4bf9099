//! The readers of PTX and of the log of ptxas, on a small written sample.

use super::*;
use crate::build::tests::locator;

pub(in crate::build) const PTX_AND_LOG: &str = "\
.extern .func (.param .b32 r) f(.param .b32 a);
.extern .shared .align 4 .b8 more[];
.func g() { call.uni (r), %rd1, (a); ret; }
/* c */ .visible .entry k(.param .u64 p) .maxntid 0x20, 3, 1
{
\t.loc\t1 2 5 // /k.cl:2:5
$L__BB0_1:
\t@%p1 ld.shared.u32 %r1, [more];
\t{ call.uni
\tg, (); }
}
ptxas k.ptx, line 5; warning : w
ptxas info    : Compiling entry function 'k' for 'sm_90'
ptxas info    : Function properties for k
    16 bytes stack frame, 8 bytes spill stores, 8 bytes spill loads
ptxas info    : Used 40 registers, 36000 bytes smem, 24 bytes cumulative stack size
";

/// Takes the text both for the module and for the log.
pub(in crate::build) fn read(text: &str) -> Build {
    let backend = Nvptx {
        target: "sm_90".into(),
        ptxas: PathBuf::new(),
        front: None,
    };
    let ptx = Ptx {
        locator: Some(locator()),
        ..Ptx::of_source(text)
    };
    let module = Module::parse(&ptx.text);
    let line_ends = |text: &str| text.matches('\n').count();
    assert_eq!(
        line_ends(&module.for_ptxas(|_| Some(64))),
        line_ends(&ptx.text)
    );
    let mut build = Build {
        messages: ptxas::messages(text),
        ..Build::default()
    };
    backend.add_kernels(&ptx, &module, ptxas::resources(text), None, &mut build);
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
