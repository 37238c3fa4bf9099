//! The tables of insn_bench_aarch64. A row names a mnemonic, a lane size and some qualifiers, such as
//! `sshr.h (imm; >>2)`, and the operands are guessed from those.

use super::Row;

pub(super) const FILES: &[(&str, &str)] = &[
    ("cortex-a53", "results/raspberry-pi-3_cortex-a53.md"),
    ("cortex-a72", "results/nxp_lx2160a_a72.md"),
    ("cortex-x1", "results/snapdragon_8cx_gen3_x1.md"),
    ("neoverse-n1", "results/aws_graviton2.md"),
    ("neoverse-v1", "results/aws_graviton3.md"),
    ("apple-m1", "results/apple_m1_firestorm.md"),
];

/// Their rows time sequences, or depend on data.
const OTHER_SECTIONS: [&str; 7] = [
    "load",
    "store",
    "Branch",
    "Atomic",
    "nop and move",
    "integer divide",
    "flag",
];
/// For each size of lane: its letter, a whole vector of it, and half a vector.
const LANES: [(&str, &str, &str); 4] = [
    ("b", "16b", "8b"),
    ("h", "8h", "4h"),
    ("s", "4s", "2s"),
    ("d", "2d", "1d"),
];

pub(super) fn rows(text: &str) -> Vec<Row> {
    let sections = text.split("\n## ").filter(|section| {
        let title = section.lines().next().unwrap_or_default();
        !OTHER_SECTIONS.iter().any(|it| title.contains(it))
    });
    sections.flat_map(str::lines).filter_map(row).collect()
}

fn row(line: &str) -> Option<Row> {
    let ["", name, latency, per_cycle, ""] = Vec::from_iter(line.split('|').map(str::trim))[..]
    else {
        return None;
    };
    let (name, qualifiers) = name.split_once(" (").unwrap_or((name, ""));
    let (mnemonic, lane) = name.split_once('.').unwrap_or((name, ""));
    let qualifiers = qualifiers.strip_suffix(')').unwrap_or(qualifiers);
    let operands = match lane {
        _ if mnemonic.starts_with("tb") => table_operands(qualifiers)?,
        "" => scalar_operands(qualifiers)?,
        _ => vector_operands(mnemonic, lane, qualifiers)?,
    };
    let number = |text: &str| text.parse::<f64>().ok().filter(|&it| it > 0.0);
    Some(Row {
        spellings: operands
            .iter()
            .map(|it| format!("{mnemonic} {it}"))
            .collect(),
        latency: number(latency).filter(|&it| it > 0.9),
        throughput: number(per_cycle).map(f64::recip),
    })
}

fn scalar_operands(qualifiers: &str) -> Option<Vec<String>> {
    let shapes: &[&str] = match qualifiers {
        "" | "reg" => &[
            "x0, x1, x2",
            "x0, x1, x2, x3",
            "x0, w1, w2",
            "x0, w1, w2, x3",
            "x0, x1",
            "x0, w1",
            "x0, x1, #3, #5",
        ],
        "imm" => &["x0, x1, #7"],
        "imm; >>17" => &["x0, x1, x2, #17"],
        "reg<<2" => &["x0, x1, x2, lsl #2", "x0, x1, lsl #2"],
        "reg<<17" => &["x0, x1, x2, lsl #17"],
        "eq" => &["x0, x1, x2, eq", "x0, x1, eq"],
        _ => return None,
    };
    Some(shapes.iter().map(|&it| it.into()).collect())
}

fn table_operands(qualifiers: &str) -> Option<Vec<String>> {
    let length: usize = qualifiers.strip_prefix("len == ")?.parse().ok()?;
    let table = Vec::from_iter((1..=length).map(|it| format!("v{it}.16b")));
    Some(vec![format!("v0.16b, {{{}}}, v9.16b", table.join(", "))])
}

fn vector_operands(mnemonic: &str, lane: &str, qualifiers: &str) -> Option<Vec<String>> {
    let size = LANES.iter().position(|it| it.0 == lane)?;
    let (_, whole, half) = LANES[size];
    // The `2` of an instruction that changes the size of its lanes means the upper half.
    let part = |(_, whole, half)| if mnemonic.ends_with('2') { whole } else { half };
    let (own, wider) = (part((lane, whole, half)), LANES[(size + 1).min(3)]);
    let narrower = part(LANES[size.saturating_sub(1)]);
    let wide = wider.1;
    Some(match qualifiers {
        "scl" => vec![
            format!("{lane}0, {lane}1, {lane}2"),
            format!("{lane}0, {lane}1"),
        ],
        "" | "vec" | "reg" => vec![
            format!("v0.{whole}, v1.{whole}, v2.{whole}"),
            format!("v0.{whole}, v1.{whole}"),
            format!("v0.{wide}, v1.{own}, v2.{own}"),
            format!("v0.{whole}, v1.{whole}, v2.{narrower}"),
            format!("v0.{narrower}, v1.{whole}, v2.{whole}"),
            format!("v0.{narrower}, v1.{whole}"),
            format!("v0.{wide}, v1.{whole}"),
            format!("{lane}0, v1.{whole}"),
            format!("{}0, v1.{whole}", wider.0),
            format!("{lane}0, {lane}1, {lane}2, {lane}3"),
        ],
        "<<2" | ">>2" | "imm; <<2" | "imm; >>2" | "vec; <<2" | "vec; >>2" => vec![
            format!("v0.{whole}, v1.{whole}, #2"),
            format!("v0.{wide}, v1.{own}, #2"),
            format!("v0.{narrower}, v1.{whole}, #2"),
        ],
        _ => return None,
    })
}
