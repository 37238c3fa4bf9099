//! Which loop `mark` takes when it is given no line.

use anyhow::{Result, bail};

use crate::analysis::wording::loop_title;
use crate::analysis::{Loop, Report, UnitKind};
use crate::cli::output;
use crate::source::{Code, Severity, Table};

/// Lists the loops on standard error, and takes the one with the most vector work.
pub(super) fn most_vectorised(report: &Report) -> Result<Loop<'_>> {
    let loops = report.loops().filter(|found| found.kind != UnitKind::File);
    let loops: Vec<(Loop, Vec<u32>)> = loops.map(|it| (it, vector_widths(it))).collect();
    // The first wins a tie, as `max_by_key` keeps the last.
    let Some(&(chosen, _)) = loops
        .iter()
        .rev()
        .max_by_key(|(found, widths)| (widths.iter().sum::<u32>(), found.body.len()))
    else {
        let cause = report
            .diagnostics()
            .into_iter()
            .find(|found| found.severity == Severity::Error || found.code == Code::Toolchain);
        bail!(cause.map_or(
            "it has no loop; --lines A-B marks other code".into(),
            |cause| cause.message
        ));
    };
    let mut table = Table::default();
    table.row(["lines", "instructions", "vector", "", ""]);
    for (found, widths) in loops.iter().map(|(found, widths)| (*found, widths)) {
        table.row([
            format!("{}-{}", found.first_line(), found.last_line),
            found.body.len().to_string(),
            widths.len().to_string(),
            loop_title(found),
            if std::ptr::eq(found.unit, chosen.unit) {
                "<- marked; --line N takes another"
            } else {
                ""
            }
            .into(),
        ]);
    }
    output::log_styled(table);
    Ok(chosen)
}

fn vector_widths(found: Loop) -> Vec<u32> {
    found
        .body
        .iter()
        .filter_map(|&index| vector_width(&found.code.instructions[index].costed.text))
        .collect()
}

/// The bits that an instruction works on, if it works on several lanes. SVE counts at its least.
fn vector_width(instruction: &str) -> Option<u32> {
    let instruction = instruction.to_ascii_lowercase();
    let mut words = instruction
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    let mnemonic = words.next()?;
    let is_integer = mnemonic.starts_with('p') || mnemonic.starts_with("vp");
    let is_scalar = !is_integer
        && !mnemonic.contains("broadcast")
        && ["ss", "sd", "sh"].iter().any(|end| mnemonic.ends_with(end))
        || ["si2s", "2si"]
            .iter()
            .any(|conversion| mnemonic.contains(conversion));
    // Compilers copy and clear a scalar's whole register.
    let is_copy = ["movap", "movup", "movdq"]
        .iter()
        .any(|it| mnemonic.contains(it))
        || mnemonic == "mov";
    let is_copy = is_copy && !instruction.contains(['(', '[']);
    let is_clear =
        mnemonic.contains("xor") && words.clone().all(|it| Some(it) == words.clone().next());
    if is_copy || is_clear {
        return None;
    }
    let width = |word: &str| {
        let kind = word.trim_end_matches(|digit: char| digit.is_ascii_digit());
        match kind {
            _ if kind == word => None,
            "zmm" => Some(512),
            "ymm" => Some(256),
            "xmm" if !is_scalar => Some(128),
            "v" | "q" | "z" => Some(128),
            _ => None,
        }
    };
    words.filter_map(width).max()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_packed_instructions_count_as_vector_work() {
        for (instruction, width) in [
            ("vaddpd (%rsi), %ymm1, %ymm0", Some(256)),
            ("PMAXSD XMM0, XMM1", Some(128)),
            ("fmla v0.4s, v1.4s, v2.4s", Some(128)),
            ("ld1d {z0.d}, p0/z, [x0]", Some(128)),
            ("vfmadd231sd %xmm2, %xmm1, %xmm0", None),
            ("cvtsi2sdq %rax, %xmm0", None),
            ("movaps %xmm0, %xmm1", None),
            ("mov v0.16b, v1.16b", None),
            ("pxor %xmm0, %xmm0", None),
            ("pxor %xmm1, %xmm0", Some(128)),
            ("movaps (%rdi), %xmm1", Some(128)),
            ("fadd d0, d0, d1", None),
        ] {
            assert_eq!(super::vector_width(instruction), width, "{instruction}");
        }
    }
}
