//! The forms of a mnemonic, with their keys cut into parts once, when it is first met.

use std::sync::{Arc, LazyLock};

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::asm::Isa;
use crate::asm::forms::Forms;
use crate::asm::instruction::FormId;

pub(super) struct Candidate {
    pub form: FormId,
    /// The class of each operand, such as `r64` or `m128`.
    pub classes: SmallVec<[&'static str; 4]>,
    pub is_masked: bool,
    pub is_zeroing: bool,
    /// `vex` or `evex`, where a mnemonic has both.
    pub encoding: Option<&'static str>,
}

/// Only mnemonics that have forms are kept, so this cannot outgrow the table of forms.
pub(super) fn of(mnemonic: &str) -> Arc<[Candidate]> {
    static KNOWN: LazyLock<DashMap<Box<str>, Arc<[Candidate]>, FxBuildHasher>> =
        LazyLock::new(|| DashMap::with_hasher_and_shard_amount(FxBuildHasher, 16));
    if let Some(known) = KNOWN.get(mnemonic) {
        return known.clone();
    }
    let forms = Forms::of(Isa::X86).with_mnemonic(mnemonic);
    let candidates: Arc<[Candidate]> = forms.map(Candidate::new).collect();
    if !candidates.is_empty() {
        KNOWN.insert(mnemonic.into(), candidates.clone());
    }
    candidates
}

impl Candidate {
    fn new(form: FormId) -> Candidate {
        let (_, classes, tags) = Forms::of(Isa::X86).row(form).parts();
        let has = |tag| !tags.is_empty() && tags.split(' ').any(|word| word == tag);
        Candidate {
            form,
            classes: classes.split_terminator(',').collect(),
            is_masked: has("masked"),
            is_zeroing: has("zeroing"),
            encoding: ["vex", "evex"].into_iter().find(|&tag| has(tag)),
        }
    }
}
