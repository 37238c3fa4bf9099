//! InstLatx64's dumps. Only rows of one instruction on registers are read.

use std::collections::BTreeMap;

use regex::Regex;

use super::Row;

/// Lunar Lake has Arrow Lake's core.
#[rustfmt::skip]
pub(super) const FILES: &[(&str, &str)] = &[
    ("sandybridge", "GenuineIntel/GenuineIntel00206A7_SandyBridge_InstLatX64.txt"),
    ("ivybridge", "GenuineIntel/GenuineIntel00306A9_IvyBridge_InstLatX64.txt"),
    ("haswell", "GenuineIntel/GenuineIntel00306C3_Haswell_InstLatX64.txt"),
    ("broadwell", "GenuineIntel/GenuineIntel00306D4_Broadwell_InstLatX64.txt"),
    ("skylake", "GenuineIntel/GenuineIntel00506E3_Skylake_InstLatX64.txt"),
    ("skylake-avx512", "GenuineIntel/GenuineIntel0050654_SkylakeX_InstLatX64.txt"),
    ("cascadelake", "GenuineIntel/GenuineIntel0050657_CascadeLakeXeon_InstLatX64.txt"),
    ("icelake-client", "GenuineIntel/GenuineIntel00806C1_TigerLake_01_InstLatX64.txt"),
    ("icelake-server", "GenuineIntel/GenuineIntel00606A6_ICX_InstLatX64.txt"),
    ("alderlake", "GenuineIntel/GenuineIntel0090672_AlderLake_01_BC_InstLatX64.txt"),
    ("meteorlake", "GenuineIntel/GenuineIntel00A06A4_MeteorLake_10_BC_InstLatX64.txt"),
    ("lunarlake", "GenuineIntel/GenuineIntel00C0662_ArrowLake_08_BC_InstLatX64.txt"),
    ("arrowlake", "GenuineIntel/GenuineIntel00C0662_ArrowLake_08_BC_InstLatX64.txt"),
    ("gracemont", "GenuineIntel/GenuineIntel0090672_AlderLake_01_LC_InstLatX64.txt"),
    ("crestmont", "GenuineIntel/GenuineIntel00A06A4_MeteorLake_10_LC_InstLatX64.txt"),
    ("skymont", "GenuineIntel/GenuineIntel00C0662_ArrowLake_08_LC_InstLatX64.txt"),
    ("znver1", "AuthenticAMD/AuthenticAMD0800F11_K17_Zen_InstLatX64.txt"),
    ("znver2", "AuthenticAMD/AuthenticAMD0830F10_K17_Rome_InstLatX64.txt"),
    ("znver3", "AuthenticAMD/AuthenticAMD0A20F12_K19_Vermeer_03_InstLatX64.txt"),
    ("znver4", "AuthenticAMD/AuthenticAMD0A60F12_K19_Raphael_04_InstLatX64.txt"),
    ("znver5", "AuthenticAMD/AuthenticAMD0B40F40_K20_GraniteRidge_02_512b_InstLatX64.txt"),
];

/// Their rows are timed on special operands, or are of the machine's state and not of a form.
const LEFT_OUT: &str = r"^(i?div|v?(div|sqrt)|rd|f|cmpxchg|l[as]|xchg|nop|v?mov|kmov|umwait|tpause|u?monitor|sm|str|sldt|ver)";

pub(super) fn rows(text: &str) -> Vec<Row> {
    let operand = r"(?:r(?:8l?|16|32|64)|[xyz]mm|k|imm8)(?:_?\d)?";
    let row = Regex::new(&format!(
        r":\s*(?:\{{\w+\}}\s*)?([A-Z][A-Z0-9]+) ({operand}(?:, {operand})*)\s+L:(?:.*=\s*([\d.]+)c|.*)\s+T:.*=\s*([\d.]+)c"
    ));
    let (row, left_out) = (
        row.expect("a valid pattern"),
        Regex::new(LEFT_OUT).expect("a valid pattern"),
    );
    // A form may have a row with one register for all operands, and a later one with several.
    let mut rows = BTreeMap::new();
    for found in row.captures_iter(text) {
        let mnemonic = found[1].to_lowercase();
        let operands = found[2]
            .split(", ")
            .enumerate()
            .map(|(place, it)| spelling(it, place));
        let text = format!("{mnemonic} {}", Vec::from_iter(operands).join(", "));
        let latency = found.get(3).and_then(|it| it.as_str().parse::<f64>().ok());
        let throughput = found[4].parse::<f64>().ok().filter(|&it| it > 0.1);
        // Under a cycle, the row timed an idiom. The integer rows' throughput is often that of a chain of flags.
        if left_out.is_match(&mnemonic) || latency.is_some_and(|it| it < 0.9) {
            continue;
        }
        let is_chained =
            !text.contains("mm") && latency.zip(throughput).is_some_and(|(a, b)| b > 0.9 * a);
        let row = Row {
            spellings: vec![text.clone()],
            latency,
            throughput: throughput.filter(|_| !is_chained),
        };
        rows.insert(text, row);
    }
    rows.into_values().collect()
}

fn spelling(class: &str, place: usize) -> String {
    let number = 8 + place;
    match &class[..class.len().min(3)] {
        "imm" => "5".into(),
        "r64" => format!("r{number}"),
        "r32" => format!("r{number}d"),
        "r16" => format!("r{number}w"),
        vector @ ("xmm" | "ymm" | "zmm") => format!("{vector}{number}"),
        _ if class.starts_with('k') => format!("k{}", 1 + place),
        _ => format!("r{number}b"),
    }
}
