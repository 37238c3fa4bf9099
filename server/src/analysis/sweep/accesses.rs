//! Whether a build still touches global memory. One that does not has had its work optimised away.

use crate::analysis::Kernel;
use crate::gpu::Class;

pub(super) struct Accesses {
    pub loads: bool,
    pub stores: bool,
}

/// `None` without a listing.
pub(super) fn accesses(kernel: Kernel) -> Option<Accesses> {
    let mut statements = kernel
        .usage
        .listing
        .functions()
        .flat_map(|(_, it)| it)
        .peekable();
    statements.peek()?;
    let (mut loads, mut stores, mut written_scalars) = (false, false, Vec::new());
    for statement in statements {
        let words = statement.text.split([' ', '\t', ',']);
        let mut words = words.filter(|word| !word.is_empty() && !word.starts_with('@'));
        let [mnemonic, first, second] = [(); 3].map(|()| words.next().unwrap_or_default());
        let has = |parts: &[&str]| parts.iter().any(|part| mnemonic.contains(part));
        if mnemonic.starts_with("s_load") {
            // AMD's GPUs read arguments so too, but through an address that they get at the start.
            loads |= scalars(second).any(|register| written_scalars.contains(&register));
        } else if statement.class == Some(Class::Memory) && !has(&[".param", "scratch", ".local"]) {
            loads |= has(&["load", "ld", "atom", "tex", "image", "cp."]);
            stores |= has(&["store", "st.", "atom", "red.", "cp."]);
        } else if mnemonic.starts_with("call") || mnemonic.starts_with("s_swappc") {
            // A function whose code is not here, such as `printf`, may do either.
            (loads, stores) = (true, true);
        }
        written_scalars.extend(scalars(first));
    }
    Some(Accesses { loads, stores })
}

/// The numbers of the registers in `s4` or `s[4:5]`.
fn scalars(operand: &str) -> impl Iterator<Item = u8> {
    let numbers = operand
        .strip_prefix('s')
        .unwrap_or_default()
        .trim_matches(['[', ']']);
    let (first, last) = numbers.split_once(':').unwrap_or((numbers, numbers));
    let range = first.parse().ok().zip(last.parse().ok());
    range.into_iter().flat_map(|(first, last)| first..=last)
}
