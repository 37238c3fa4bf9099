//! The readers of clang's output for AMD, on small written samples.

use super::{kernels, liveness, remarks};
use crate::build::Build;
use crate::build::tests::locator;
use crate::gpu::{Details, Doubt, GroupSize};

/// As with ROCm 5.2's libraries, which define `printf`.
pub(in crate::build) const ASSEMBLY: &str = "
\t.type\tprintf,@function
printf:
\ts_setpc_b64 s[30:31]
.Lfunc_end0:
\t.type\tk,@function
k:
\t.loc\t0 2 5 ; /k.cl:2:5 @[ /k.cl:1:1 ]
.LBB0_1:
\ts_add_u32 s4, s4, printf@rel32@lo+4
\tbuffer_store_dword v0 ; 4-byte Folded Spill
.Lfunc_end1:
; codeLenInByte = 12
; Occupancy: 7
\t.ident\t\"clang version 22.1.0\"
\t.amdgpu_metadata
amdhsa.kernels:
  - .args:
      - .size: 8
        .value_kind: global_buffer
    .group_segment_fixed_size: 2048
    .max_flat_workgroup_size: 256
    .name: k
    .private_segment_fixed_size: 16
    .sgpr_count: 40
    .vgpr_count: 68
    .wavefront_size: 64
\t.end_amdgpu_metadata
";

pub(in crate::build) const MACHINE_IR: &str = "
  !7 = !DILocation(line: 3, scope: !4, inlinedAt: !8)
  !8 = distinct !DILocation(line: 1, scope: !4)
---
name: k
registers:
  - { id: 0, class: vgpr_32, preferred-register: '' }
  - { id: 1, class: vreg_64_align2, preferred-register: '' }
body: |
  bb.0:
    successors: %bb.1(0x80000000)
    %0:vgpr_32 = COPY $vgpr0
    undef %1.sub0:vreg_64_align2 = V_MOV_B32_e32 0
  bb.1:
    successors: %bb.1(0x7c000000)
    %1.sub1:vreg_64_align2 = V_ADD_U32_e32 %0, %1.sub0, debug-location !7 :: (load)
";

/// Takes the text for the output and the log of every kind of run.
pub(in crate::build) fn read(text: &str) -> (Build, Details) {
    let origin = kernels::Origin {
        target: "gfx90a",
        has_libraries: true,
        default_size: GroupSize::AtMost(256),
    };
    let mut build = Build::default();
    kernels::add(text, text, &origin, &locator(), &mut build);
    let details = Details {
        live_vgprs: liveness::live_vgprs(text, &locator().for_compiler("clang 22")),
        private_variables: remarks::private_variables(text, &locator()),
        ..Details::default()
    };
    (build, details)
}

#[test]
fn printf_is_an_estimate_also_where_the_libraries_define_it() {
    let kernels = read(ASSEMBLY).0.kernels.unwrap();
    assert_eq!(kernels[0].doubts, [Doubt::Printf]);
    assert!(kernels[0].model.is_some());
}

#[test]
fn what_a_loop_reads_again_stays_live() {
    assert_eq!(
        read(MACHINE_IR).1.live_vgprs["k"],
        [(crate::source::Line::from_index(2), 3)].into()
    );
}
