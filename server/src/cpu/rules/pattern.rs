//! The left side of a rule, which says what instructions it is for:
//! `MNEMONIC [OPERANDS] [+TAG] [-TAG] [!MNEMONIC]`.

use std::collections::BTreeMap;

use crate::asm::forms::{Forms, Parts};
use crate::asm::instruction::Traits;
use crate::asm::text::split_word;
use crate::asm::{Instruction, Isa};

/// It bounds the time of a match, and how deep choices nest.
const MOST_BYTES: usize = 1000;

/// The tags that are not traits of an instruction, but words in the key of its form.
const FORM_TAGS: [&str; 5] = ["masked", "zeroing", "evex", "vex", "short-shift"];

#[derive(Clone, Copy)]
pub(super) struct Pattern<'a> {
    mnemonics: &'a str,
    /// The other words. Without one for the operands, any will do.
    tests: &'a str,
}

impl<'a> Pattern<'a> {
    pub fn new(text: &'a str) -> Result<Pattern<'a>, String> {
        if text.len() > MOST_BYTES {
            return Err(format!(
                "the pattern is longer than the limit of {MOST_BYTES} bytes; split the rule"
            ));
        }
        let (mnemonics, tests) = split_word(text);
        Ok(Pattern { mnemonics, tests })
    }

    /// The mnemonic, if it is written just as forms have it.
    pub fn only_mnemonic(&self) -> Option<&'a str> {
        let is_plain = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9');
        Some(self.mnemonics).filter(|name| name.bytes().all(is_plain))
    }

    pub fn names(&self, mnemonic: &str) -> bool {
        glob(self.mnemonics, mnemonic)
    }

    /// Whether it matches an instruction whose mnemonic it names.
    pub fn fits_the_rest(&self, form: Parts, traits: Traits) -> bool {
        self.passes(form, |tag, is_wanted| {
            let has_trait = trait_named(tag).is_some_and(|it| traits.contains(it));
            (has_trait || has_tag(form, tag)) == is_wanted
        })
    }

    /// A pattern that can match nothing is a slip of the pen, and so is a tag that nothing has.
    pub fn check(&self, forms: &Forms) -> Result<(), String> {
        let all = || forms.all().map(|form| forms.row(form).parts());
        let fits = |form: Parts| {
            self.names(form.0)
                && self.passes(form, |tag, is_wanted| {
                    !is_wanted || trait_named(tag).is_some() || has_tag(form, tag)
                })
        };
        let is_used = match self.only_mnemonic() {
            Some(name) => (forms.with_mnemonic(name)).any(|form| fits(forms.row(form).parts())),
            None => all().any(fits),
        };
        if !is_used {
            let text = format!("{} {}", self.mnemonics, self.tests);
            return Err(format!(
                "`{}` matches no form; `kernel-lens model show` prints an instruction's form",
                text.trim()
            ));
        }
        let words = self.tests.split_ascii_whitespace();
        let unknown = words
            .filter_map(|word| word.strip_prefix('-'))
            .find(|tag| !is_tag(tag));
        unknown.map_or(Ok(()), |tag| {
            let traits = Traits::all().iter_names().map(|(name, _)| name);
            let nearest = crate::config::nearest(tag, traits.chain(FORM_TAGS)).to_lowercase();
            Err(format!("no tag `{tag}`; the nearest is `{nearest}`"))
        })
    }

    /// `tag_test` gets each tag, and whether it has a `+`.
    fn passes(&self, form: Parts, tag_test: impl Fn(&str, bool) -> bool) -> bool {
        let (mnemonic, operands, _) = form;
        let mut tests = self.tests.split_ascii_whitespace();
        tests.all(|word| match word.as_bytes()[0] {
            sign @ (b'+' | b'-') => tag_test(&word[1..], sign == b'+'),
            b'!' => !glob(&word[1..], mnemonic),
            _ => glob(word, operands),
        })
    }
}

/// Matches an x86 instruction's form and no other, and only where the `deciding` traits are as it
/// has them.
pub(in crate::cpu) fn exact_pattern(instruction: &Instruction, deciding: Traits) -> String {
    let forms = Forms::of(Isa::X86);
    let own @ (mnemonic, operands, _) = forms.row(instruction.form).parts();
    let siblings = (forms.with_mnemonic(mnemonic))
        .map(|form| forms.row(form).parts())
        .filter(|parts| parts.1 == operands);
    let tags = siblings.flat_map(|(_, _, tags)| tags.split_whitespace());
    let of_form = tags.map(|tag| (tag.into(), has_tag(own, tag)));
    let of_traits = (deciding.iter_names())
        .map(|(name, flag)| (name.to_lowercase(), instruction.traits.contains(flag)));
    let tests: BTreeMap<String, bool> = of_form.chain(of_traits).collect();
    // A pattern without operands would match any.
    let start = format!(
        "{mnemonic} {}",
        if operands.is_empty() { "{|}" } else { operands }
    );
    (tests.iter()).fold(start, |text, (name, holds)| {
        format!("{text} {}{name}", if *holds { '+' } else { '-' })
    })
}

fn is_tag(name: &str) -> bool {
    FORM_TAGS.contains(&name) || trait_named(name).is_some()
}

fn has_tag((_, _, tags): Parts, tag: &str) -> bool {
    tags.split_ascii_whitespace().any(|word| word == tag)
}

fn trait_named(tag: &str) -> Option<Traits> {
    let mut traits = Traits::all().iter_names();
    traits.find_map(|(name, flag)| name.eq_ignore_ascii_case(tag).then_some(flag))
}

/// Places in a text, a bit each. A form's mnemonic and its operands are each shorter than 64 bytes.
type Places = u64;

/// `*` is any text, `?` one character, and `{a|b}` a choice; choices nest.
fn glob(pattern: &str, text: &str) -> bool {
    advance(pattern.as_bytes(), text.as_bytes(), 1) >> text.len() & 1 == 1
}

/// Where the pattern can end, if it starts at one of `places`. Taking all places along at once
/// leaves nothing to backtrack.
fn advance(mut pattern: &[u8], text: &[u8], mut places: Places) -> Places {
    while let [first, rest @ ..] = pattern
        && places != 0
    {
        pattern = rest;
        places = match first {
            b'*' => Places::MAX << places.trailing_zeros(),
            // Braces with no `|` inside stand for themselves, as in AArch64's register lists.
            b'{' => match next_choice(rest) {
                Some((choice, b'|', mut rest)) => {
                    let mut ends = advance(choice, text, places);
                    loop {
                        let Some((choice, separator, after)) = next_choice(rest) else {
                            return 0;
                        };
                        ends |= advance(choice, text, places);
                        (pattern, rest) = (after, after);
                        if separator == b'}' {
                            break ends;
                        }
                    }
                }
                _ => after_byte(*first, text, places),
            },
            _ => after_byte(*first, text, places),
        };
    }
    places
}

fn after_byte(wanted: u8, text: &[u8], mut places: Places) -> Places {
    let mut ends = 0;
    while let Some(byte) = text.get(places.trailing_zeros() as usize) {
        let lowest = places & places.wrapping_neg();
        places ^= lowest;
        if wanted == b'?' || wanted.to_ascii_lowercase() == *byte {
            ends |= lowest << 1;
        }
    }
    ends
}

/// Splits at the first `|` or `}` outside further braces.
fn next_choice(inside: &[u8]) -> Option<(&[u8], u8, &[u8])> {
    let mut depth = 0;
    for (place, &byte) in inside.iter().enumerate() {
        match byte {
            b'|' | b'}' if depth == 0 => {
                return Some((&inside[..place], byte, &inside[place + 1..]));
            }
            b'{' => depth += 1,
            b'}' => depth -= 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::asm::Isa;

    #[test]
    fn globs_choose_and_nest() {
        assert!(glob("{v|}{add|mul}{p|s}?", "mulsd"));
        assert!(glob("{v{add|sub}|x}*", "vsubps"));
        assert!(glob("*,{M*|imm}", "r64,m64"));
        assert!(!glob("{v|}add", "vaddps"));
        assert!(!glob("add*?", "add"));
        assert!(!glob("{add|", "add"));
        assert!(glob("{v.{4s|2d}},*", "{v.2d},[x]"));
    }

    #[test]
    fn a_glob_with_endless_ways_to_fail_ends() {
        assert!(!glob(&("{|}*".repeat(200) + "x"), "vfmadd231pd"));
    }

    #[test]
    fn tags_come_from_the_key_and_the_instruction() {
        let form = ("vpxord", "zmm,zmm,zmm", "masked");
        let matches = |text| {
            let pattern = Pattern::new(text).unwrap();
            pattern.names(form.0) && pattern.fits_the_rest(form, Traits::SAME)
        };
        assert!(matches("vpxor*\tzmm,*\t+masked +same"));
        assert!(!matches("vpxor* -masked"));
        assert!(!matches("v* !vp* zmm,*"));
    }

    #[test]
    fn every_form_is_short_and_in_lower_case_with_known_tags() {
        for forms in [Isa::X86, Isa::Aarch64].map(Forms::of) {
            for row in forms.all().map(|form| forms.row(form)) {
                let (mnemonic, operands, tags) = row.parts();
                assert!(
                    mnemonic.len().max(operands.len()) < Places::BITS as usize
                        && row.key == row.key.to_lowercase()
                        && tags.split_whitespace().all(is_tag),
                    "{}",
                    row.key
                );
            }
        }
    }
}
