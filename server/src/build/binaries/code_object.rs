//! AMD's code objects. The metadata has the compiler's figures, and each kernel's descriptor has
//! what the hardware really gives it.

use std::collections::HashMap;

use object::{Object, ObjectSection, ObjectSymbol};

use super::fields::{number, slice};
use super::image::{Flaw, Module};
use crate::build::amdgcn::{KernelMetadata, Metadata, OPENCL_WORK_ITEMS, is_printf};
use crate::build::clang;
use crate::gpu::amd::{generation, processor};
use crate::gpu::{CompiledKernel, Doubt, GroupSize, MOST_WORK_ITEMS, Vendor, demangle};

/// The processors by their numbers in an ELF header, from 0x20 on. A dash is a number with no GPU.
const PROCESSORS: &str = "600 601 700 701 702 703 704 - 801 802 803 810 900 902 904 906 \
    908 909 90c 1010 1011 1012 1030 1031 1032 1033 602 705 805 1035 1034 90a \
    940 1100 1013 1150 1103 1036 1101 1102 1200 1250 1151 941 942 - 1201 950 \
    - 9-generic 10-1-generic 10-3-generic 11-generic 1152 - - 1153 12-generic 1251 - - - - 9-4-generic";

/// Where a descriptor has `COMPUTE_PGM_RSRC1`, and that word's bit for RDNA's paired compute units.
const FIRST_RESOURCE_WORD: u64 = 48;
const PAIRED_UNITS: u64 = 1 << 29;

type Symbols<'a> = HashMap<&'a str, object::Symbol<'a, 'a>>;

pub(super) fn read(bytes: &[u8]) -> Result<Module, Flaw> {
    let file = object::File::parse(bytes)?;
    let symbols = file.symbols().chain(file.dynamic_symbols());
    let symbols = Symbols::from_iter(symbols.filter_map(|it| Some((it.name().ok()?, it))));
    let metadata = match Metadata::note(bytes) {
        Some(note) => rmp_serde::from_slice(note).map_err(Flaw::damaged)?,
        None if symbols.values().any(|it| it.is_definition()) => return Err(Flaw::NoMetadata),
        None => Metadata::default(),
    };
    let stated = metadata
        .target
        .as_deref()
        .and_then(|it| it.split_once("--"));
    let target = match stated {
        Some((_, target)) => target.to_owned(),
        None => target_in_header(bytes)?,
    };
    let undefined = symbols.iter().filter(|(_, symbol)| symbol.is_undefined());
    let mut undefined = Vec::from_iter(undefined.map(|it| *it.0).filter(|it| !it.is_empty()));
    undefined.sort_unstable();
    let kernel = |described: KernelMetadata| {
        let descriptor = symbols.get(&*format!("{}.kd", described.name));
        let word = descriptor.and_then(|it| resource_word(&file, it));
        let code = symbols.get(&*described.name).map(ObjectSymbol::size);
        let doubt = described.dynamic_stack.then(|| doubt_of_calls(&undefined));
        let mut kernel = as_launched(described, &target, word);
        kernel.resources.code_bytes = code.filter(|&it| it > 0).and_then(|it| it.try_into().ok());
        doubt.into_iter().for_each(|doubt| kernel.doubt(doubt));
        kernel
    };
    Ok(Module {
        vendor: Vendor::Amd,
        compiler: compiler(&file).unwrap_or_else(|| "an unknown compiler".into()),
        kernels: metadata.kernels.into_iter().map(kernel).collect(),
        target,
        code_object: None,
    })
}

/// Metadata names its target only from version 4 on, and hand-written metadata seldom does.
fn target_in_header(bytes: &[u8]) -> Result<String, Flaw> {
    let (abi_version, flags) = (number(bytes, 8, 1)?, number(bytes, 48, 4)?);
    let index = (flags as usize & 0xff).checked_sub(0x20);
    let name = index.and_then(|index| PROCESSORS.split(' ').nth(index));
    let mut target = format!(
        "gfx{}",
        name.filter(|&it| it != "-").ok_or(Flaw::NewerFormat)?
    );
    for (feature, shift) in [("sramecc", 10), ("xnack", 8)] {
        match flags >> shift & 3 {
            2 if abi_version >= 2 => target += &format!(":{feature}-"),
            3 if abi_version >= 2 => target += &format!(":{feature}+"),
            _ => {}
        }
    }
    Ok(target)
}

fn resource_word(file: &object::File, descriptor: &object::Symbol) -> Option<u64> {
    let section = file.section_by_index(descriptor.section_index()?).ok()?;
    let offset = descriptor.address().checked_sub(section.address())?;
    let descriptor = slice(section.data().ok()?, offset, 64).ok()?;
    number(descriptor, FIRST_RESOURCE_WORD, 4).ok()
}

/// A descriptor may ask for more VGPRs than the code uses, which is how a compiler caps the waves.
fn as_launched(mut described: KernelMetadata, target: &str, word: Option<u64>) -> CompiledKernel {
    let is_rdna = generation(processor(target)) >= Some(10);
    if let Some(word) = word.filter(|_| is_rdna) {
        described.set_paired_units(word & PAIRED_UNITS != 0);
    }
    let default_size = GroupSize::AtMost(match described.is_opencl() {
        true => OPENCL_WORK_ITEMS,
        false => MOST_WORK_ITEMS,
    });
    let kernel = described.kernel(target, None, default_size);
    let Some((mut model, word)) = kernel.model.clone().zip(word) else {
        return kernel;
    };
    let has_one_file = model.machine.most_vgprs() > 256;
    let is_wide = has_one_file || is_rdna && kernel.resources.wave_size == Some(32);
    let waves = model.waves();
    model.usage.vgprs = ((word as u32 & 0x3f) + 1) * if is_wide { 8 } else { 4 };
    if model.waves() >= waves {
        return kernel;
    }
    let mut capped = kernel;
    (capped.resources.occupancy, capped.model) = (Some(model.waves()), None);
    capped
}

/// Why a kernel's stack has no fixed size. Without its code, any undefined symbol may be its callee.
fn doubt_of_calls(undefined: &[&str]) -> Doubt {
    let unresolved = undefined.iter().filter(|name| !is_printf(name));
    let unresolved = Vec::from_iter(unresolved.map(|name| demangle(name)));
    match (unresolved.is_empty(), undefined.is_empty()) {
        (false, _) => Doubt::Unresolved(unresolved),
        (true, false) => Doubt::Printf,
        (true, true) => Doubt::IndirectCall,
    }
}

/// The device libraries and the linker leave their versions too, and the newest clang made the code.
fn compiler(file: &object::File) -> Option<String> {
    let comment = String::from_utf8_lossy(file.section_by_name(".comment")?.data().ok()?);
    let names = comment
        .split('\0')
        .filter(|it| it.contains("clang version"));
    let numbers =
        |name: &String| Vec::from_iter(name.split([' ', '.']).flat_map(str::parse::<u32>));
    names.map(clang::version).max_by_key(numbers)
}
