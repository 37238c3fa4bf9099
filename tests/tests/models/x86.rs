//! The corrections of the x86 cores: a small loop and its right time for each kind of error in
//! LLVM's tables.

use kernel_lens_tests::analyze_text;

/// The cores, the loop's body with `;` between instructions, and its cycles per iteration.
///
/// `N*` before an instruction repeats it, and `#` counts its copies from 1. A body that ends in no
/// branch of its own is closed by `dec ecx` and `jne`.
type Case<'a> = (&'a str, &'a str, f64);

const SKYLAKE: &str = "skylake skylake-avx512 cascadelake";
const GOLDEN_COVE: &str = "alderlake sapphirerapids graniterapids";
const TWO_FMA_UNITS: &str =
    "skylake-avx512 cascadelake icelake-server sapphirerapids graniterapids";

fn source(body: &str) -> String {
    let mut lines = vec![".intel_syntax noprefix".to_owned(), "top:".to_owned()];
    for statement in body.split("; ") {
        let repeated = statement.split_once("* ");
        let (copies, text) = repeated.map_or((1, statement), |(copies, text)| {
            (copies.parse().expect("a count"), text)
        });
        lines.extend((1..=copies).map(|copy| text.replace('#', &copy.to_string())));
    }
    if !body.ends_with(" top") {
        lines.extend(["dec ecx".to_owned(), "jne top".to_owned()]);
    }
    lines.join("\n") + "\n"
}

fn analyze(core: &str, body: &str) -> serde_json::Value {
    analyze_text("loop.s", source(body), &["--cpu", core])["loops"][0].clone()
}

/// Checks the highest of the bounds that the tables decide; the scheduler can only add to it.
fn assert_bounds(cases: &[Case]) {
    let mut wrong = Vec::new();
    for &(cores, body, cycles) in cases {
        for core in cores.split(' ') {
            let found = analyze(core, body);
            let bounds = ["ports", "latency", "front_end"].map(|name| &found["bounds"][name]);
            let highest = bounds
                .iter()
                .filter_map(|bound| bound.as_f64())
                .fold(0.0, f64::max);
            if found["unknown_instructions"] != 0 || (highest - cycles).abs() > 0.02 {
                wrong.push(format!("{core}: {body}: {}, not {cycles}", found["bounds"]));
            }
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn eight_shuffles_fill_port_5_of_skylake() {
    let found = analyze("skylake", "8* vpshufb ymm#, ymm0, ymm0");
    assert_eq!(found["cycles"], 8.0);
    assert_eq!(found["bottleneck"], "ports");
    assert_eq!(found["lines"][0]["ports"], serde_json::json!({"p5": 1.0}));
}

#[test]
fn cores_have_their_true_widths() {
    assert_bounds(&[
        (SKYLAKE, "23* nop", 6.0),
        (
            "icelake-client icelake-server znver1 znver2",
            "23* nop; cmp eax, ebx; jne top",
            4.8,
        ),
        (GOLDEN_COVE, "23* nop", 4.0),
        ("lunarlake znver5", "23* nop", 3.0),
        ("sandybridge ivybridge", "4* nop", 2.0),
        ("lunarlake znver5", "23* cmp rax, rbx; jmp top", 4.0),
    ]);
}

#[test]
fn only_some_pairs_fuse_with_a_branch() {
    assert_bounds(&[
        ("haswell skylake", "11* nop; cmp eax, [rdi]; jb top", 3.0),
        (
            "haswell skylake",
            "11* nop; cmp dword ptr [rdi], 1; jb top",
            3.25,
        ),
        ("haswell skylake", "11* nop; test eax, eax; js top", 3.0),
        ("haswell skylake", "11* nop; dec eax; js top", 3.25),
        ("znver2", "14* nop; dec eax; jne top", 3.2),
    ]);
}

#[test]
fn an_index_splits_fused_loads_and_closes_port_7() {
    assert_bounds(&[
        (SKYLAKE, "4* vpaddd ymm#, ymm0, [rdi]; 7* nop", 3.0),
        (SKYLAKE, "4* vpaddd ymm#, ymm0, [rdi+rax]; 7* nop", 4.0),
        (SKYLAKE, "4* paddd xmm#, [rdi+rax]; 7* nop", 3.0),
        ("ivybridge", "4* paddd xmm#, [rdi+rax]; 7* nop", 4.0),
        (
            "haswell skylake",
            "8* movups xmm#, [rsi]; 4* mov [rdi], eax",
            4.0,
        ),
        (
            "haswell skylake",
            "8* movups xmm#, [rsi]; 4* mov [rdi+rbx], eax",
            6.0,
        ),
    ]);
}

#[test]
fn renaming_removes_moves_idioms_and_small_additions() {
    let through_moves = "imul rax, rax; mov rbx, rax; mov rax, rbx";
    assert_bounds(&[
        (
            "ivybridge skylake-avx512 icelake-server alderlake lunarlake znver1",
            through_moves,
            3.0,
        ),
        ("sandybridge icelake-client", through_moves, 5.0),
        ("skylake alderlake", "imul eax, eax; mov eax, eax", 4.0),
        (
            "skylake-avx512",
            "vmulpd zmm0, zmm1, zmm1; vmovapd zmm1, zmm0",
            4.0,
        ),
        (
            "sapphirerapids lunarlake znver5",
            "xor eax, eax; imul eax, eax",
            1.0,
        ),
        (
            "znver2 znver4",
            "vandnps xmm0, xmm0, xmm0; vmulps xmm0, xmm0, xmm0",
            1.0,
        ),
        (
            "skylake",
            "vandnps xmm0, xmm0, xmm0; vmulps xmm0, xmm0, xmm0",
            5.0,
        ),
        (GOLDEN_COVE, "imul rax, rax; 4* add rax, 8", 4.0),
        (GOLDEN_COVE, "imul rax, rax; 4* add eax, 8", 7.0),
        (GOLDEN_COVE, "4* xor rax, rbx", 4.0),
    ]);
}

#[test]
fn false_dependencies_hold_on_the_cores_that_have_them() {
    assert_bounds(&[
        ("sandybridge haswell skylake", "popcnt rax, rbx", 3.0),
        ("icelake-client alderlake", "popcnt rax, rbx", 1.0),
        ("haswell", "tzcnt rax, rbx", 3.0),
        ("skylake", "tzcnt rax, rbx", 1.0),
        ("sapphirerapids", "vpmullq zmm0, zmm1, zmm2", 16.0),
        ("skylake sapphirerapids", "vpermd ymm0, ymm1, ymm2", 1.0),
        ("skylake", "shl rax, cl; shl rbx, cl; jmp top", 4.0),
        ("skylake sapphirerapids", "cvtsi2sd xmm0, rax", 4.0),
    ]);
}

#[test]
fn integer_instructions_have_their_ports_and_latencies() {
    assert_bounds(&[
        ("haswell skylake", "lea rax, [rax+rbx+8]", 3.0),
        ("icelake-server alderlake", "lea rax, [rax+rbx+8]", 1.0),
        (GOLDEN_COVE, "lea rax, [rbx+rax*8]", 2.0),
        (GOLDEN_COVE, "19* lea rax, [rsi+rbx]", 4.0),
        ("skylake", "mov rax, [rax+8]", 4.0),
        ("skylake", "mov rax, [rax-8]", 5.0),
        ("icelake-server", "mov rax, [rax+8]", 5.0),
        ("haswell skylake", "add rsp, 64; pop rbx", 2.0),
        ("skylake sapphirerapids znver2", "mul rbx", 3.0),
        ("znver1 znver2", "imul rax, rbx", 3.0),
        ("lunarlake znver5", "9* imul rax, rbx, 3; jmp top", 3.0),
    ]);
}

#[test]
fn loads_and_stores_are_limited_by_their_width() {
    assert_bounds(&[
        ("sandybridge znver1", "6* vmovups ymm#, [rdi]", 6.0),
        ("alderlake lunarlake", "6* vmovups ymm#, [rdi]", 2.0),
        ("sapphirerapids znver5", "6* vmovups zmm#, [rdi]", 3.0),
        ("znver4", "6* vmovups zmm#, [rdi]", 6.0),
        (
            "icelake-server sapphirerapids znver5",
            "4* vmovups [rdi], zmm#",
            4.0,
        ),
        ("znver4", "4* vmovups [rdi], zmm#", 8.0),
        ("znver2", "4* mov [rdi], eax", 4.0),
        ("icelake-server alderlake", "4* mov [rdi+8*#], rax", 2.0),
        ("icelake-server alderlake", "4* mov [rdi+128*#], rax", 4.0),
        ("haswell", "add [rdi], eax", 6.0),
        ("alderlake", "add [rdi], eax", 7.5),
        (
            "alderlake",
            "mov rax, [rdi]; imul rax, rax; mov [rdi], rax",
            3.0,
        ),
        ("skylake", "4* push rax; 7* nop", 4.0),
    ]);
}

#[test]
fn vector_units_have_their_ports_and_latencies() {
    let fmas = "12* vfmadd231pd zmm#, zmm0, zmm0";
    assert_bounds(&[
        (TWO_FMA_UNITS, fmas, 6.0),
        ("znver5", fmas, 6.0),
        ("icelake-client znver4", fmas, 12.0),
        (
            "skylake-avx512 icelake-server",
            "12* vpaddd zmm#, zmm0, [rdi]",
            6.0,
        ),
        ("lunarlake", "12* vfmadd231pd ymm#, ymm0, [rdi]", 6.0),
        (
            "alderlake sapphirerapids lunarlake znver5",
            "vaddpd ymm0, ymm0, [rdi]",
            2.0,
        ),
        (
            GOLDEN_COVE,
            "vaddpd ymm0, ymm0, ymm1; vmulpd ymm0, ymm0, ymm1",
            7.0,
        ),
        ("icelake-server sapphirerapids", "aesenc xmm0, xmm1", 3.0),
        (
            "znver2",
            "vpaddd ymm0, ymm0, ymm1; vaddps ymm0, ymm0, ymm1",
            6.0,
        ),
        (
            "znver4",
            "vpaddd ymm0, ymm0, ymm1; vaddps ymm0, ymm0, ymm1",
            4.0,
        ),
        ("znver2", "vpermps ymm0, ymm1, ymm0", 8.0),
        ("znver1", "4* vhaddpd xmm#, xmm0, xmm0", 8.0),
    ]);
}

#[test]
fn a_512_bit_instruction_closes_port_1_to_vector_work() {
    let beside_wide = |body| format!("vmovups zmm31, [rdi]; {body}; jmp top");
    let additions = beside_wide("12* vpaddd ymm#, ymm0, ymm0");
    let fmas = beside_wide("12* vfmadd231pd ymm#, ymm0, ymm0");
    let with_shuffles = beside_wide("8* vmulpd ymm#, ymm0, ymm0; 4* vpermd ymm1#, ymm0, ymm0");
    let products = beside_wide("12* imul rax, rbx, #");
    assert_bounds(&[
        (TWO_FMA_UNITS, "12* vpaddd ymm#, ymm0, ymm0; jmp top", 4.0),
        (TWO_FMA_UNITS, &additions, 6.0),
        (TWO_FMA_UNITS, &fmas, 6.0),
        ("icelake-client", &fmas, 12.0),
        (TWO_FMA_UNITS, &with_shuffles, 6.0),
        (TWO_FMA_UNITS, &products, 12.0),
    ]);
}

#[test]
fn dividers_take_one_operation_at_a_time() {
    let divisions = "4* vdivpd ymm#, ymm0, ymm0";
    assert_bounds(&[
        ("sandybridge", divisions, 176.0),
        ("ivybridge", divisions, 112.0),
        (GOLDEN_COVE, divisions, 32.0),
        ("lunarlake", divisions, 14.0),
        ("znver5", divisions, 16.0),
        ("sapphirerapids", "vsqrtpd zmm1, zmm0", 24.0),
        (
            "skylake icelake-server alderlake",
            "mov eax, esi; xor edx, edx; div ebx",
            6.0,
        ),
    ]);
}

#[test]
fn microcode_is_slow_and_shown_as_an_estimate() {
    let gather =
        "vpxor xmm1, xmm1, xmm1; vpcmpeqd ymm2, ymm2, ymm2; vpgatherdd ymm1, [rdi+ymm0*4], ymm2";
    let scatter = "kxnorw k1, k0, k0; vscatterdps [rdi+zmm0*4]{k1}, zmm1";
    let cases = [
        ("skylake", gather, 5.0),
        ("znver1", gather, 16.0),
        ("sapphirerapids", scatter, 11.0),
        ("skylake alderlake", "lock add [rdi], eax", 18.0),
    ];
    assert_bounds(&cases);
    for (cores, body, _) in cases {
        for core in cores.split(' ') {
            let caveats = analyze(core, body)["caveats"].to_string();
            assert!(caveats.contains("estimate"), "{core}: {body}: {caveats}");
        }
    }
}

#[test]
fn osaca_s_names_work_and_borrowed_models_say_so() {
    for name in "SNB IVB HSW BDW SKX CSX ICL ICX SPR ZEN1 ZEN2 ZEN3 ZEN4 zen5".split(' ') {
        let report = analyze_text("loop.s", source("nop"), &["--cpu", name]);
        let is_borrowed = report["loops"][0]["caveats"][0] == "borrowed-model";
        assert_eq!(report["diagnostics"], serde_json::json!([]), "{name}");
        assert_eq!(is_borrowed, ["IVB", "CSX", "ICL"].contains(&name), "{name}");
    }
}
