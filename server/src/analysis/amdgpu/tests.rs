use std::sync::Arc;

use crate::analysis::{Analyzer, Report, Snapshot};
use crate::gpu::Resources;
use crate::gpu::timing::Limit;
use crate::source::{Code, Doubt};

const DOT: &str = include_str!("../../../../fixtures/amdgpu/dot.s");

fn report(text: &str, gpu: Option<&str>) -> Report {
    let mut snapshot = Snapshot::of_assembly("k.s", text, "znver3");
    Arc::make_mut(&mut snapshot.settings).gpu = Vec::from_iter(gpu.map(String::from));
    Analyzer::default().analyze(&snapshot).0
}

fn resources(text: &str, gpu: Option<&str>) -> Resources {
    let report = report(text, gpu);
    report.kernels().next().expect("a kernel").resources.clone()
}

fn codes(report: &Report) -> Vec<Code> {
    report.findings.iter().map(|it| it.code()).collect()
}

fn with_metadata(vgprs: u32) -> String {
    format!(
        "{DOT}.amdgpu_metadata\n---\namdhsa.kernels:\n    - .name: dot\n      .vgpr_count: {vgprs}\n      \
         .sgpr_count: 14\n      .group_segment_fixed_size: 0\n      .private_segment_fixed_size: 0\n      \
         .wavefront_size: 64\n      .max_flat_workgroup_size: 128\n      .symbol: v_add_f32\n...\n\
         .end_amdgpu_metadata\n"
    )
}

#[test]
fn a_kernel_has_the_resources_of_its_directives() {
    let found = resources(DOT, None);
    let figures = [found.vgprs, found.sgprs, found.lds_bytes, found.occupancy];
    assert_eq!(figures, [12, 8 + 6, 0, 8].map(Some));
    let larger = resources(&DOT.replace("vgpr RIGHT+4", "vgpr 100"), None);
    assert_eq!((larger.vgprs, larger.occupancy), (Some(100), Some(4)));
    assert_eq!(codes(&report(DOT, None)), []);
}

#[test]
fn the_descriptor_outranks_metadata_unless_it_is_only_padded() {
    let with = |declared| with_metadata(12).replace("vgpr RIGHT+4", declared);
    let stale = resources(&with("vgpr 100"), None);
    assert_eq!(
        (stale.vgprs, stale.max_work_group_size),
        (Some(100), Some(128))
    );
    let padded = resources(&with("vgpr 97"), None);
    assert_eq!((padded.vgprs, padded.occupancy), (Some(12), Some(4)));
    assert_eq!(codes(&report(&with_metadata(12), None)), []);
}

#[test]
fn without_directives_the_registers_are_counted_and_lds_is_unknown() {
    let text =
        "k:\nv_accvgpr_write_b32 a3, v5\nds_read_b32 v1, v0\nv_cmp_lt_f32 vcc, s9, v1\ns_endpgm";
    let found = resources(text, Some("gfx90a:xnack-"));
    let figures = [
        found.vgprs,
        found.agprs,
        found.sgprs,
        found.lds_bytes,
        found.scratch_bytes,
    ];
    assert_eq!(figures, [Some(8 + 4), Some(4), Some(10 + 2), None, Some(0)]);
    let report = report(text, Some("gfx90a"));
    assert!(
        report
            .kernels()
            .all(|it| it.occupancy().certainty.is_upper_bound)
    );
}

#[test]
fn the_older_descriptor_is_read_too() {
    let text = ".hsa_code_object_isa 8,0,3,\"AMD\",\"AMDGPU\"\n.amdgpu_hsa_kernel k\nk:\n.amd_kernel_code_t\n\
        is_ptr64 = 1\nworkitem_vgpr_count = 84\nwavefront_sgpr_count = 20\n.end_amd_kernel_code_t\ns_endpgm";
    let found = resources(text, None);
    assert_eq!(
        [found.vgprs, found.sgprs, found.occupancy],
        [84, 20, 3].map(Some)
    );
    assert_eq!(report(text, None).targets, ["gfx803"]);
}

#[test]
fn a_register_past_the_declared_ones_is_a_warning() {
    let report = report(&DOT.replace("vgpr RIGHT+4", "vgpr RIGHT+3"), None);
    let [warning] = &report.diagnostics()[..] else {
        panic!("{:?}", report.diagnostics());
    };
    assert_eq!(warning.range.start.line.number(), 24);
    assert!(
        warning.message.starts_with("This uses `v11`"),
        "{}",
        warning.message
    );
}

#[test]
fn the_file_names_its_gpu_before_the_settings_and_the_instructions_do() {
    assert_eq!(report(DOT, Some("gfx1100")).targets, ["gfx90a"]);
    let snippet = "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], a[0:3] ; a comment";
    let guessed = report(snippet, None);
    assert_eq!(guessed.targets, ["gfx942"]);
    assert_eq!(
        guessed.gpu_loops().next().unwrap().doubts,
        [Doubt::GuessedGpu]
    );
    let misspelt = report(DOT, Some("gfx9a")).diagnostics();
    assert!(misspelt[0].message.starts_with("unknown GPU"));
    assert_eq!(report(snippet, Some("gfx950")).targets, ["gfx950"]);
}

#[test]
fn conditions_can_ask_for_the_gpu() {
    let text = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1030\"\nk:\n.if .amdgcn.gfx_generation_number >= 10\n\
        v_mov_b32 v40, 0\n.endif\ns_endpgm";
    assert_eq!(resources(text, None).vgprs, Some(41));
}

#[test]
fn a_loop_with_too_few_waves_is_bound_by_latency() {
    let limit = |text: &str| report(text, None).gpu_loops().next().unwrap().limit();
    assert!(matches!(limit(DOT), Limit::Unit(_)));
    assert_eq!(
        limit(&DOT.replace("vgpr RIGHT+4", "vgpr 256")),
        Limit::Latency
    );
}

#[test]
fn an_unknown_instruction_costs_only_its_line() {
    let report = report(&DOT.replace("v_add_u32", "v_addd_u32"), None);
    assert_eq!(codes(&report), [Code::UnknownInstruction]);
    assert!(
        report
            .gpu_loops()
            .next()
            .unwrap()
            .cycles()
            .certainty
            .is_lower_bound
    );
}

#[test]
fn fuzz_gpu_assembly() {
    crate::fuzzing::check(&[DOT, &with_metadata(12)], |text| {
        let report = report(text, None);
        for found in report.gpu_loops() {
            let busiest = found.pass.busiest().map_or(0, |(_, busy)| busy);
            assert!(
                found
                    .cycles()
                    .value
                    .is_none_or(|it| it >= f64::from(busiest))
            );
            assert_eq!(
                found.code.figures(found.body).instructions as usize,
                found.body.len()
            );
        }
        report.diagnostics();
    });
}
