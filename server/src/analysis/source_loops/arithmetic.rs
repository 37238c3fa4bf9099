//! The vector and floating-point work of an instruction, as its text tells it.

use std::sync::LazyLock;

use regex::Regex;

use crate::asm::Isa;
use crate::asm::text::split_word;

/// One floating-point instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct FloatWork {
    pub lanes: u32,
    pub lane_bytes: u32,
    /// A fused multiply-add does two operations in each lane.
    pub is_fused: bool,
}

impl FloatWork {
    pub fn operations(self) -> u32 {
        self.lanes * (1 + u32::from(self.is_fused))
    }
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Gives the bytes of the widest vector register that an instruction names. A register of SVE
/// counts as the 16 bytes that it has at least.
pub(super) fn vector_bytes(text: &str, isa: Isa) -> Option<u32> {
    static AARCH64: LazyLock<Regex> = LazyLock::new(|| {
        regex(r"\b(?:q[0-9]+\b|z[0-9]+\.|v[0-9]+\.(?:16b|8h|4s|2d))|\b(v[0-9]+\.[0-9])")
    });
    match isa {
        Isa::X86 => [("zmm", 64), ("ymm", 32), ("xmm", 16)]
            .into_iter()
            .find_map(|(name, bytes)| text.contains(name).then_some(bytes)),
        _ => (AARCH64.captures_iter(text))
            .map(|found| if found.get(1).is_some() { 8 } else { 16 })
            .max(),
    }
}

/// Whether an instruction computes in several lanes. Scalar code uses packed moves and logic too.
pub(super) fn is_packed(text: &str, isa: Isa) -> bool {
    static X86: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"^v?(?:p(?:add|sub|mul|madd|min|max|cmp[eg]|avg|sad|abs|s[lr][la]|dp|gather|opcnt)|gather)",
        )
    });
    let mnemonic = split_word(text).0;
    vector_bytes(text, isa).is_some()
        && match isa {
            Isa::X86 => {
                X86.is_match(mnemonic) || float_work(text, isa).is_some_and(|it| it.lanes > 1)
            }
            _ => !["mov", "ld", "st", "bi", "bsl"]
                .iter()
                .any(|it| mnemonic.starts_with(it)),
        }
}

pub(super) fn float_work(text: &str, isa: Isa) -> Option<FloatWork> {
    static X86: LazyLock<Regex> = LazyLock::new(|| {
        regex(r"^v?(add|sub|addsub|mul|div|sqrt|min|max|fn?m(?:add|sub){1,2}[0-9]*)([ps])([sdh])\s")
    });
    static AARCH64: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"^f(add|sub|n?mul|div|sqrt|min(?:nm)?|max(?:nm)?|n?ml[as]|n?madd?|n?msu?b)\s+(?:([vz])[0-9]+\.[0-9]*)?([sdh])",
        )
    });
    let found = match isa {
        Isa::X86 => X86.captures(text)?,
        _ => AARCH64.captures(text)?,
    };
    let lane_bytes = match &found[3] {
        "h" => 2,
        "s" => 4,
        _ => 8,
    };
    let is_packed = found.get(2).is_some_and(|it| it.as_str() != "s");
    let fused = ["fm", "fnm", "ml", "nml", "mad", "nmad", "ms", "nms"];
    Some(FloatWork {
        lanes: (vector_bytes(text, isa).filter(|_| is_packed)).map_or(1, |it| it / lane_bytes),
        lane_bytes,
        is_fused: fused.iter().any(|start| found[1].starts_with(start)),
    })
}

#[test]
fn operations_count_lanes_and_fused_steps() {
    let operations = |text, isa| float_work(text, isa).map(FloatWork::operations);
    assert_eq!(
        operations("vfmadd231ps (%rdi), %ymm1, %ymm0", Isa::X86),
        Some(16)
    );
    assert_eq!(operations("addsd %xmm1, %xmm0", Isa::X86), Some(1));
    assert_eq!(operations("vmovups %ymm1, (%rdi)", Isa::X86), None);
    assert_eq!(
        operations("fmla v0.2d, v1.2d, v2.2d", Isa::Aarch64),
        Some(4)
    );
    assert_eq!(operations("fmadd s0, s1, s2, s0", Isa::Aarch64), Some(2));
    assert_eq!(
        operations("fadd v0.2s, v1.2s, v2.2s", Isa::Aarch64),
        Some(2)
    );
}
