//! Which GPU, and which size of wave, a file of assembly is for.

use std::path::Path;

use crate::asm::program::Program;
use crate::asm::reader::Source;
use crate::asm::text::{is_identifier_byte, lowered, runs, split_word, unquote};
use crate::config::Settings;
use crate::gpu::{Target, amd};
use crate::project;

/// The GPU is told from this many instructions at most.
const ENOUGH_INSTRUCTIONS: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Basis {
    File,
    Settings,
    /// Nothing names a GPU, so it is one that has the file's instructions.
    Guess,
}

/// The file's own word comes first, as its code is for that GPU and no other.
pub(super) fn choose(program: &Program, source: &Source) -> (String, Basis) {
    if let Some(target) = stated(program).or_else(|| in_metadata(source.text)) {
        return (target, Basis::File);
    }
    match set_targets(source.settings).next() {
        Some(target) => (target, Basis::Settings),
        None => (
            in_name(source.path).unwrap_or_else(|| guess(program)),
            Basis::Guess,
        ),
    }
}

pub(super) fn set_targets(settings: &Settings) -> impl Iterator<Item = String> {
    settings.gpu.iter().filter_map(|name| amd_target(name))
}

fn amd_target(name: &str) -> Option<String> {
    match Target::parse(name) {
        Ok(Target::Amd(target)) => Some(amd::with_processor_name(&target)),
        _ => None,
    }
}

fn stated(program: &Program) -> Option<String> {
    program
        .attributes
        .iter()
        .find_map(|attribute| match &*attribute.name {
            ".amdgcn_target" => of_triple(&attribute.operand),
            ".hsa_code_object_isa" => {
                let mut numbers = attribute
                    .operand
                    .split(',')
                    .map(|it| it.trim().parse::<u32>().ok());
                let mut next = || numbers.next().flatten();
                amd_target(&format!("gfx{}{}{:x}", next()?, next()?, next()?))
            }
            _ => None,
        })
}

fn in_metadata(text: &str) -> Option<String> {
    let (_, rest) = text.rsplit_once("\namdhsa.target:")?;
    of_triple(rest.lines().next()?)
}

/// Version 3 of the code object writes `gfx906+xnack` for `gfx906:xnack+`.
fn of_triple(triple: &str) -> Option<String> {
    let target = unquote(triple).splitn(5, '-').nth(4)?;
    amd_target(target).or_else(|| amd_target(target.split('+').next()?))
}

/// Libraries name a file, or its folder, after its GPU: `gemm_gfx942.s`.
fn in_name(path: &Path) -> Option<String> {
    let names = path.iter().rev().take(2).filter_map(|name| name.to_str());
    let words = names.flat_map(|name| name.split(|it: char| !it.is_ascii_alphanumeric()));
    words
        .filter(|word| word.starts_with("gfx"))
        .find_map(amd_target)
}

/// Each generation brought mnemonics or modifiers of its own, and the newest that occurs decides.
fn guess(program: &Program) -> String {
    #[rustfmt::skip]
    const SIGNS: [(&str, &[&str]); 9] = [
        ("gfx1201", &["s_wait_", "s_barrier_", "s_add_co_", "v_swmmac", "global_inv"]),
        ("gfx1100", &["s_delay_alu", "v_dual_", "s_load_b", "ds_load_", "global_load_b", "v_wmma"]),
        ("gfx1030", &["s_clause", "s_code_end", "v_add_nc_", "s_waitcnt_vscnt", "s_and_saveexec_b32", ".amdhsa_wavefront_size32"]),
        ("gfx950", &["v_bitop3", "v_mfma_scale", "v_mfma_f32_16x16x32_f16", "v_mfma_f32_32x32x16_f16", "ds_read_b64_tr"]),
        ("gfx942", &["v_lshl_add_u64", "v_mov_b64", "v_smfmac", "sc0", "sc1"]),
        ("gfx90a", &[".amdhsa_accum_offset", "v_pk_fma_f32", "v_pk_mul_f32", "v_pk_add_f32", "v_pk_mov_b32", "v_fmac_f64"]),
        ("gfx908", &["v_mfma", "v_accvgpr"]),
        ("gfx906", &["v_fmac_f32", "v_dot"]),
        ("gfx900", &["v_mac_f32", "v_add_u32", "v_addc_", "ds_read", "s_and_saveexec_b64", "global_load_dword"]),
    ];
    let statements = program.statements.indices().take(ENOUGH_INSTRUCTIONS);
    let mut words = rustc_hash::FxHashSet::default();
    for text in statements.map(|id| program.statement_text(id)) {
        words.insert(lowered(split_word(text).0));
        words.extend(text.rsplit(' ').next().map(lowered));
    }
    words.extend(program.attributes.iter().map(|it| lowered(&it.name)));
    // CDNA 3 put an underscore between a matrix's shape and its type.
    let has_new_mfma = words.iter().any(|word| {
        let shape = word
            .strip_prefix("v_mfma_")
            .and_then(|rest| rest.split('_').nth(1));
        shape.is_some_and(|shape| shape.bytes().all(|it| it == b'x' || it.is_ascii_digit()))
    });
    let occurs = |sign: &&str| words.iter().any(|word| word.starts_with(sign));
    let found = SIGNS
        .iter()
        .find(|(name, signs)| signs.iter().any(occurs) || *name == "gfx942" && has_new_mfma);
    found.map_or_else(project::default_amd_target, |(name, _)| (*name).into())
}

/// The size that the directives state, or else the one that the masks of lanes have.
pub(super) fn wave_size(program: &Program) -> Option<u32> {
    let stated = program
        .attributes
        .iter()
        .find_map(|it| match (&*it.name, it.value?) {
            (".amdhsa_wavefront_size32", 0) => Some(64),
            (".amdhsa_wavefront_size32", _) => Some(32),
            _ => None,
        });
    let of_masks = |text: &str| {
        // Scalar code can use either half of a mask as a plain register.
        let has_mask = text.starts_with("v_cmp") || text.starts_with("v_cndmask");
        let mut words = runs(text, is_identifier_byte).map(|(_, word)| word);
        words.find_map(|word| match word {
            "s_and_saveexec_b32" => Some(32),
            "s_and_saveexec_b64" => Some(64),
            "vcc_lo" if has_mask => Some(32),
            "vcc" if has_mask => Some(64),
            _ => None,
        })
    };
    let mut statements = program.statements.indices().take(ENOUGH_INSTRUCTIONS);
    stated.or_else(|| statements.find_map(|id| of_masks(program.statement_text(id))))
}
