use super::*;
use crate::asm::amdgpu::Instruction;

fn cost(target: &str, wave_size: u32, text: &str) -> Cost {
    let chip = Chip::of(target, Some(wave_size)).unwrap();
    chip.cost(&Instruction::parse(text, chip.generation).unwrap())
}

/// Instructions are separated by `|` here.
fn pass(target: &str, text: &str) -> Pass {
    let chip = Chip::of(target, None).unwrap();
    let parse = |text| Instruction::parse(text, chip.generation).unwrap();
    let body = Vec::from_iter(text.split('|').map(parse));
    Pass::of(
        chip,
        &Vec::from_iter(&body),
        0,
        Latencies::with_vector_memory(400),
    )
}

#[test]
fn units_are_busy_for_as_long_as_amd_states() {
    use Resource::*;
    let cases = [
        ("gfx900", "v_mul_lo_u32 v0, v1, v2", Vector, 16),
        ("gfx900", "v_mul_hi_u32_u24 v0, v1, v2", Vector, 4),
        ("gfx942", "v_mul_lo_u32 v0, v1, v2", Vector, 4),
        ("gfx942", "v_cvt_f16_f32 v0, v1", Vector, 4),
        ("gfx942", "v_exp_f32 v0, v1", Vector, 16),
        (
            "gfx900",
            "v_fma_f64 v[0:1], v[0:1], v[0:1], v[0:1]",
            Vector,
            64,
        ),
        (
            "gfx90a",
            "v_fma_f64 v[0:1], v[0:1], v[0:1], v[0:1]",
            Vector,
            4,
        ),
        ("gfx1030", "v_rcp_f32 v0, v1", Transcendental, 4),
        (
            "gfx90a",
            "v_mfma_f32_32x32x8f16 a[0:15], v[0:1], v[2:3], 0",
            Matrix,
            64,
        ),
        (
            "gfx942",
            "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], 0",
            Matrix,
            32,
        ),
        (
            "gfx942",
            "v_mfma_f32_16x16x4_4b_f16 a[0:15], v[0:1], v[2:3], 0",
            Matrix,
            32,
        ),
        (
            "gfx942",
            "v_mfma_f32_16x16x4_f32 a[0:3], v0, v1, 0",
            Matrix,
            32,
        ),
        (
            "gfx1100",
            "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], 0",
            Matrix,
            32,
        ),
        (
            "gfx1201",
            "v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[12:15], 0",
            Matrix,
            16,
        ),
        (
            "gfx1201",
            "v_wmma_i32_16x16x16_iu8 v[0:7], v[8:9], v[10:11], 0",
            Matrix,
            8,
        ),
        // These are 8 phases, of a unit that 4 SIMDs share.
        ("gfx942", "ds_read_b128 v[0:3], v4", Lds, 32),
        ("gfx950", "ds_read_b128 v[0:3], v4", Lds, 16),
        (
            "gfx942",
            "global_store_dwordx4 v[0:1], v[2:5], off",
            VectorMemory,
            64,
        ),
    ];
    for (target, text, unit, busy) in cases {
        assert_eq!(
            cost(target, 32, text).busy,
            Some((unit, busy)),
            "{text} on {target}"
        );
    }
}

#[test]
fn a_wave_of_64_issues_twice_on_rdna_unless_a_second_alu_takes_it() {
    let issue = |target, text| cost(target, 64, text).issue;
    assert_eq!(issue("gfx1030", "v_fma_f32 v0, v1, v2, v3"), 2);
    assert_eq!(issue("gfx1100", "v_fma_f32 v0, v1, v2, v3"), 1);
    assert_eq!(issue("gfx1100", "v_xor_b32 v0, v1, v2"), 2);
}

#[test]
fn a_chain_of_results_needs_waves_on_rdna_but_not_on_gcn() {
    let chain = "v_fmac_f32 v0, v1, v2|v_fmac_f32 v0, v1, v2";
    let (rdna, gcn) = (pass("gfx1030", chain), pass("gfx90a", chain));
    assert_eq!((rdna.alone, rdna.waves_to_hide_latency()), (10.0, Some(5)));
    assert_eq!((gcn.alone, gcn.waves_to_hide_latency()), (8.0, Some(1)));
    assert_eq!(rdna.cycles_with(Some(2)), (5.0, Limit::Latency));
    assert_eq!(
        rdna.cycles_with(Some(5)),
        (2.0, Limit::Unit(Resource::Vector))
    );
}

#[test]
fn loads_in_flight_share_their_latency() {
    let alone = |count| {
        pass(
            "gfx90a",
            &format!("global_load_dword v1, v0, s[0:1]|s_waitcnt vmcnt({count})"),
        )
        .alone
    };
    assert_eq!(alone(0), 404.0);
    assert_eq!(alone(1), 202.0);
}

#[test]
fn vector_work_runs_beside_mfma_but_not_beside_wmma() {
    let mfma = pass(
        "gfx942",
        "v_mfma_f32_16x16x4_f32 a[0:3], v0, v1, a[0:3]|v_mov_b32 v2, 0",
    );
    assert_eq!(
        (mfma.alone, mfma.busiest()),
        (32.0, Some((Resource::Matrix, 32)))
    );
    let wmma = pass(
        "gfx1100",
        "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]|v_mov_b32 v30, 0",
    );
    assert_eq!(wmma.busiest(), Some((Resource::Vector, 33)));
}
