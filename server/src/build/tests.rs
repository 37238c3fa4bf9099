//! Every reader of a tool's output, on text that no tool would write.

use std::path::Path;

use super::clang::{self, Locator, ir};
use super::{amdgcn, driver, nvptx};
use crate::build::backend::Build;
use crate::gpu::demangle;
use crate::project::Language;

const SEEDS: &[&str] = &[
    "In file included from /k.cl:2:\n/b.h:2:18:{2:19-2:20}: warning: w\n/k.cl:7:1: note: n\n\
     clang: error: e\n/k.cl:14:5: remark: 133 spills 142 reloads generated in loop\n\
     Function: k\nOffset: [SP+0], Type: Variable, Size: 1024\n    h @ /k.cl:3\n",
    "@d = external addrspace(3) global [0 x i8]\n\
     define void @k() !reqd_work_group_size !1 {\n  call void @__clang_ocl_kern_imp_k(ptr @d) #2\n}\n\
     !1 = !{i32 16, i32 16, i32 1}\n",
    "NumSgprs = 20;\nNumVgprs = 9;\nScratchSize = 0\nCOMPUTE_PGM_RSRC2:LDS_SIZE = 8\n\
     SQ_LDS_ALLOC:SIZE = 0x200\n",
    "_ZN1n6reduceIfLi256EEEvPKT_",
    amdgcn::tests::ASSEMBLY,
    amdgcn::tests::MACHINE_IR,
    nvptx::tests::PTX_AND_LOG,
];

pub(super) fn locator() -> Locator {
    Locator::new(Path::new("/k.cl"), Language::OpenCl)
}

#[test]
fn fuzz_tool_output() {
    crate::fuzzing::check(SEEDS, |text| {
        for message in clang::messages(text, &locator()) {
            assert!(text.contains(&message.text));
            assert!(message.range.is_none_or(|range| range.start <= range.end));
        }
        assert!(ir::with_bodies_inlined(text).lines().count() == text.lines().count());
        let (sizes, users) = (ir::required_sizes(text), ir::users_of_dynamic_lds(text));
        assert!(
            sizes
                .keys()
                .chain(&users)
                .all(|symbol| text.contains(symbol))
        );
        assert!(demangle(text) == text || text.contains("_Z"));
        assert!(driver::amd::resources_in_dump(text).scratch_bytes <= Some(0));
        check_occupancy(&amdgcn::tests::read(text).0);
        check_occupancy(&nvptx::tests::read(text));
    });
}

fn check_occupancy(build: &Build) {
    for kernel in build.kernels.iter().flatten() {
        if let Some(model) = &kernel.model {
            assert_eq!(kernel.resources.occupancy, Some(model.waves()));
            assert!(kernel.resources.occupancy <= kernel.resources.max_occupancy);
            assert!(
                model
                    .next_step()
                    .is_none_or(|step| step.waves > model.waves())
            );
            assert!(model.steps().is_sorted_by(|fewer, more| fewer.1 > more.1));
        }
    }
}
