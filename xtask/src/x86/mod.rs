//! The forms of x86-64, from iced-x86's list of encodings.

mod details;
mod extensions;

use std::collections::BTreeMap;

use anyhow::Result;
use iced_x86::{Code, EncodingKind, InstructionInfoFactory};
use kernel_lens::engine::sample::{Masking, Sample, Source, is_x86_64};

use crate::models::form::{Form, Isa};

pub fn isa() -> Result<Isa> {
    let mut factory = InstructionInfoFactory::new();
    // Several encodings can share a key. The general and short one is what assemblers choose.
    let mut best: BTreeMap<(String, bool), Sample> = BTreeMap::new();
    for code in Code::values().filter(|&code| is_x86_64(code)) {
        for source in [Source::Register, Source::Memory, Source::Broadcast] {
            for masking in [Masking::None, Masking::Merge, Masking::Zero] {
                let Some(sample) = Sample::new(code, source, masking) else {
                    continue;
                };
                let slot = (sample.key(), code.encoding() == EncodingKind::EVEX);
                if best
                    .get(&slot)
                    .is_none_or(|other| sample.rank() < other.rank())
                {
                    best.insert(slot, sample);
                }
            }
        }
    }
    let key = |sample: &Sample| tagged_key(sample, &best);
    let form = |sample: &Sample| {
        let mut form = details::form(sample, &mut factory);
        let twin = Sample::new(sample.instruction.code(), Source::Register, sample.masking);
        form.twin = twin
            .filter(|_| sample.source != Source::Register)
            .map(|twin| key(&twin));
        Form {
            key: key(sample),
            ..form
        }
    };
    Ok(Isa {
        folder: "x86",
        triple: "x86_64-unknown-linux-gnu",
        forms: best.values().map(form).collect(),
        memory_probes: &[
            "mov r64,m64",
            "mov m64,r64",
            "movaps xmm,m128",
            "movaps m128,xmm",
        ],
        decodes_everything: true,
    })
}

/// Where VEX and EVEX encode the same text, the one that an assembler must be asked for is tagged.
/// That is EVEX, except in the extensions that came to VEX after AVX-512.
fn tagged_key(sample: &Sample, all: &BTreeMap<(String, bool), Sample>) -> String {
    let key = sample.key();
    let is_evex = sample.instruction.encoding() == EncodingKind::EVEX;
    let (Some(vex), true) = (
        all.get(&(key.clone(), false)),
        all.contains_key(&(key.clone(), true)),
    ) else {
        return key;
    };
    match (is_evex, extensions::came_after_evex(vex.instruction.code())) {
        (true, false) => key + " evex",
        (false, true) => key + " vex",
        _ => key,
    }
}
