use std::sync::Arc;

use super::*;
use crate::asm::program::StatementId;
use crate::asm::reader::read_amdgpu;

fn parsed(text: &str) -> Instruction {
    Instruction::parse(text, 9).unwrap_or_else(|| panic!("{text} is unknown"))
}

/// Statements are separated by `|` here.
fn code(text: &str, generation: u32) -> Code {
    let text = text.replace('|', "\n");
    Code::new(Arc::new(read_amdgpu(&text.as_str().into())), generation)
}

fn awaited(text: &str, generation: u32, wait: usize) -> Vec<usize> {
    let code = code(text, generation);
    let accesses = code.awaited_by(StatementId::new(wait));
    accesses.iter().map(|it| it.index()).collect()
}

fn live_vgprs(text: &str) -> Vec<u16> {
    let code = code(text, 9);
    let ids = code.program.statements.indices();
    ids.map(|id| code.live(id).vgprs).collect()
}

#[test]
fn operands_are_written_or_read_as_the_hardware_does() {
    let cases: &[(&str, &[usize], &[usize])] = &[
        ("v_add_f32_e32 v0, -|v1|, s2", &[0], &[1]),
        ("V_FMAC_F32 V0, V1, V2", &[0], &[0, 1, 2]),
        ("v_add_co_u32 v0, vcc, v1, v2", &[0], &[1, 2]),
        ("v_add_lshl_u32 v0, v1, v2, 2", &[0], &[1, 2]),
        ("v_cmpx_lt_f32 v1, v2", &[], &[1, 2]),
        (
            "v_dual_mov_b32 v4, v1 :: v_dual_fmac_f32 v3, v2, v1",
            &[4, 3],
            &[1, 3, 2, 1],
        ),
        (
            "v_pk_mul_f32 v[2+2:5], v[0:1], s[2:3] op_sel_hi:[1,0]",
            &[4, 5],
            &[0, 1],
        ),
        ("ds_write2_b32 v0, v1, v2 offset1:16", &[], &[0, 1, 2]),
        ("ds_add_rtn_u32 v3, v0, v1", &[3], &[0, 1]),
        ("global_atomic_add v[0:1], v2, off", &[], &[0, 1, 2]),
        (
            "global_atomic_add v3, v[0:1], v2, off glc",
            &[3],
            &[0, 1, 2],
        ),
        ("buffer_load_dword v1, s[0:3], 0 offen lds", &[], &[1]),
        (
            "image_load v0, [v4, v6], s[0:7] dmask:0x1 a16",
            &[0],
            &[4, 6],
        ),
        ("v_accvgpr_write_b32 a16, v1", &[256 + 16], &[1]),
    ];
    for &(text, written, read) in cases {
        let instruction = parsed(text);
        let is_vector = |&it: &usize| it < usize::from(Bank::Scalar.numbers().start);
        let found = [&instruction.writes, &instruction.reads]
            .map(|it| Vec::from_iter(it.numbers().filter(is_vector)));
        assert_eq!(found, [written, read], "{text}");
    }
}

#[test]
fn typing_mistakes_and_macros_are_no_instructions() {
    for text in [
        "v_addd_f32 v0, v1, v2",
        "v_add v0",
        "s_lod_dword s0",
        "ds_x",
        "global_read v0",
        "add",
    ] {
        assert_eq!(Instruction::parse(text, 9), None, "{text}");
    }
    assert!(parsed("v_mov_b32 v[missing], 0").has_unknown_register);
}

#[test]
fn a_wait_is_for_all_but_the_newest_accesses() {
    let loads = "global_load_dword v1, v0, off|global_load_dword v2, v0, off";
    let text = format!("{loads}|global_store_dword v0, v3, off|s_waitcnt vmcnt(1)|s_waitcnt 0");
    assert_eq!(awaited(&text, 9, 3), [0, 1]);
    assert_eq!(awaited(&text, 9, 4), [2]);
    // Stores have a counter of their own on RDNA.
    assert_eq!(awaited(&text, 10, 3), [0]);
    assert_eq!(awaited(&text, 10, 4), [1]);
    let both = format!("{loads}|ds_load_b32 v3, v0|s_wait_loadcnt_dscnt 0x100");
    assert_eq!(awaited(&both, 12, 3), [0, 2]);
}

#[test]
fn only_a_count_of_zero_covers_scalar_loads() {
    let text = "s_load_dword s0, s[0:1], 0|ds_read_b32 v1, v0|ds_read_b32 v2, v0|\
        s_waitcnt lgkmcnt(1)|s_waitcnt vmcnt(3) & lgkmcnt(2-2)";
    assert_eq!(awaited(text, 9, 3), [1]);
    assert_eq!(awaited(text, 9, 4), [0, 2]);
}

#[test]
fn a_wait_in_a_loop_is_also_for_the_last_pass() {
    let text = "global_load_dword v1, v0, off|top:|s_waitcnt vmcnt(0)|v_add_f32 v2, v2, v1|\
        global_load_dword v1, v0, off|s_cbranch_scc1 top";
    assert_eq!(awaited(text, 9, 1), [0, 3]);
}

#[test]
fn a_register_lives_from_its_write_to_its_last_read() {
    let straight = "v_mov_b32 v4, 0|v_mov_b32 v5, 0|v_add_f32 v4, v4, v5|\
        global_store_dword v0, v4, s[0:1]|s_endpgm";
    assert_eq!(live_vgprs(straight), [2, 3, 3, 2, 0]);
    let around_loop = "v_mov_b32 v4, 0|top:|v_mov_b32 v5, v4|s_cbranch_scc1 top|s_endpgm";
    assert_eq!(live_vgprs(around_loop), [1, 2, 1, 0]);
    let written_on_one_path = "s_cbranch_execz end|v_mov_b32 v9, 0|end:|v_cmpx_lt_f32 0, v9";
    assert_eq!(live_vgprs(written_on_one_path), [0, 1, 1]);
    let by_lanes = "s_nop 0|v_writelane_b32 v7, s0, 0|s_nop 0|v_writelane_b32 v7, s1, 1|v_readlane_b32 s0, v7, 0";
    assert_eq!(live_vgprs(by_lanes), [0, 1, 1, 1, 1]);
}

#[test]
fn fuzz_gpu_instructions() {
    let seeds = [
        "v_mfma_f32_16x16x4_f32 a[0:3], v0, v[1+1], a[0:3] cbsz:2 blgp:2",
        "top:|ds_read2_b32 v[0:1], v2|s_waitcnt vmcnt(1) lgkmcnt((0))|s_cbranch_vccz top",
        "v_dual_mov_b32 v4, 0 :: v_dual_add_f32 v3, v2, v1|s_wait_storecnt_dscnt 0x101|s_nop 3",
        "0 <k>:|s_branch 65535 // 000000000000: BF82FFFF <k>",
    ];
    crate::fuzzing::check(&seeds, |text| {
        let code = code(text, 9 + text.len() as u32 % 4);
        for id in code.program.statements.indices() {
            assert!(code.live(id).vgprs <= 256);
            let raises = |&it: &StatementId| !code.instruction(it).unwrap().raises.is_empty();
            assert!(code.awaited_by(id).iter().all(raises));
        }
    });
}
