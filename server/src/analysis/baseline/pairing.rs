//! Which saved loop of a function is which of today's. A label that a person chose is a name. A
//! compiler numbers its labels anew on each change, so its loops go by their instructions and order.
//! Overloads of a kernel go the same way, by their symbols and order.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use super::entry::Entry;

/// Changed loops are aligned this many at a time, which keeps the time linear.
const MOST_ALIGNED: usize = 200;
/// Loops that have less of their instructions in common are one only if they stand in one place.
const LEAST_LIKENESS: f64 = 0.5;

/// For each entry of `after`, its place in `before`.
pub(super) fn partners(before: &[&Entry], after: &[&Entry]) -> Vec<Option<usize>> {
    let mut partners = vec![None; after.len()];
    for (old, new) in grouped(before, after, chosen_label).into_values() {
        pair(&mut partners, old.into_iter().zip(new));
    }
    for (old, new) in grouped(before, after, signature_unless_labelled).into_values() {
        if old.len() == new.len() {
            pair(&mut partners, old.into_iter().zip(new));
        }
    }
    let mut is_taken = vec![false; before.len()];
    (partners.iter().flatten()).for_each(|&place| is_taken[place] = true);
    let old = unpaired(before, is_taken.into_iter());
    let new = unpaired(after, partners.iter().map(Option::is_some));
    for (old, new) in old.chunks(MOST_ALIGNED).zip(new.chunks(MOST_ALIGNED)) {
        pair(&mut partners, aligned(old, new));
    }
    partners
}

fn pair(partners: &mut [Option<usize>], pairs: impl IntoIterator<Item = (usize, usize)>) {
    for (old, new) in pairs {
        partners[new] = Some(old);
    }
}

/// The places in both lists that have each key.
fn grouped<'a, Key: Hash + Eq>(
    before: &[&'a Entry],
    after: &[&'a Entry],
    key: impl Fn(&'a Entry) -> Option<Key>,
) -> HashMap<Key, (Vec<usize>, Vec<usize>)> {
    let mut groups: HashMap<Key, (Vec<usize>, Vec<usize>)> = HashMap::new();
    for (place, key) in (0..)
        .zip(before)
        .filter_map(|(at, it)| Some((at, key(it)?)))
    {
        groups.entry(key).or_default().0.push(place);
    }
    for (place, key) in (0..).zip(after).filter_map(|(at, it)| Some((at, key(it)?))) {
        groups.entry(key).or_default().1.push(place);
    }
    groups
}

/// The label, unless a compiler or a disassembler numbered it.
fn chosen_label(entry: &Entry) -> Option<&str> {
    let label = entry.label.as_deref()?;
    let starts = [".LBB", "LBB", ".L", "L", "$LL", "$LN", "0x"];
    let rest = starts.iter().find_map(|start| label.strip_prefix(start));
    let number = rest.unwrap_or(label).split(['_', '@']).next()?;
    let is_number = number.bytes().all(|byte| byte.is_ascii_hexdigit())
        && number.bytes().any(|byte| byte.is_ascii_digit());
    (!is_number).then_some(label)
}

fn signature_unless_labelled(entry: &Entry) -> Option<&str> {
    chosen_label(entry).is_none().then_some(&entry.signature)
}

struct Unpaired<'a> {
    entry: &'a Entry,
    place: usize,
    /// How many paired entries stand before it.
    gap: usize,
    counts: BTreeMap<&'a str, f64>,
}

fn unpaired<'a>(entries: &[&'a Entry], is_paired: impl Iterator<Item = bool>) -> Vec<Unpaired<'a>> {
    let count = |word: &'a str| {
        let (count, name) = word.split_once('*').unwrap_or(("1", word));
        (name, count.parse::<u32>().unwrap_or(1).into())
    };
    let (mut left, mut gap) = (Vec::new(), 0);
    for (place, (&entry, is_paired)) in entries.iter().zip(is_paired).enumerate() {
        gap += usize::from(is_paired);
        if !is_paired && chosen_label(entry).is_none() {
            left.push(Unpaired {
                entry,
                place,
                gap,
                counts: entry.signature.split_whitespace().map(count).collect(),
            });
        }
    }
    left
}

/// What speaks for two loops being one; `None` if they cannot be. The lesser evidence is all that a
/// baseline without signatures has.
fn evidence(old: &Unpaired, new: &Unpaired) -> Option<f64> {
    let in_both = |(name, count): (&&str, &f64)| Some(count.min(*new.counts.get(name)?));
    let shared: f64 = old.counts.iter().filter_map(in_both).sum();
    let all: f64 = old.counts.values().chain(new.counts.values()).sum();
    let likeness = 2.0 * shared / all.max(1.0);
    let same_figures = f64::from(old.entry.figures == new.entry.figures);
    let same_label = f64::from(old.entry.label == new.entry.label);
    (likeness >= LEAST_LIKENESS || old.gap == new.gap)
        .then_some(0.5 + likeness + 0.05 * same_figures + 0.02 * same_label)
}

/// The places of the pairs that keep the order of both lists and have the most evidence in all.
fn aligned(old: &[Unpaired], new: &[Unpaired]) -> Vec<(usize, usize)> {
    // `best[a][b]` is for `old[a..]` and `new[b..]`.
    let mut best = vec![vec![0.0f64; new.len() + 1]; old.len() + 1];
    let if_paired = |best: &[Vec<f64>], a: usize, b: usize| {
        evidence(&old[a], &new[b]).map(|evidence| evidence + best[a + 1][b + 1])
    };
    for a in (0..old.len()).rev() {
        for b in (0..new.len()).rev() {
            let if_not = best[a + 1][b].max(best[a][b + 1]);
            best[a][b] = if_paired(&best, a, b).unwrap_or(0.0).max(if_not);
        }
    }
    let (mut a, mut b, mut pairs) = (0, 0, Vec::new());
    while a < old.len() && b < new.len() {
        if if_paired(&best, a, b) == Some(best[a][b]) {
            pairs.push((old[a].place, new[b].place));
            (a, b) = (a + 1, b + 1);
        } else if best[a + 1][b] == best[a][b] {
            a += 1;
        } else {
            b += 1;
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::baseline::entry::summary;

    /// Loops are `LABEL MNEMONIC...`, with commas between. Gives the old label of each new one.
    fn old_labels(before: &str, after: &str) -> String {
        let entry = |text: &str| {
            let mut words = text.split_whitespace();
            Entry {
                label: words.next().map(str::to_owned),
                signature: summary(words),
                ..Entry::default()
            }
        };
        let [before, after] = [before, after].map(|it| Vec::from_iter(it.split(',').map(entry)));
        let partners = partners(&Vec::from_iter(&before), &Vec::from_iter(&after));
        let label = |place: Option<usize>| before[place?].label.clone();
        let labels = partners
            .into_iter()
            .map(|it| label(it).unwrap_or("-".into()));
        labels.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn numbered_loops_go_by_their_instructions_and_their_order() {
        let before = ".L2 add add jne, .L3 mul div jne";
        for (after, expected) in [
            (".L2 xor jb, .L3 add add jne, .L4 mul div jne", "- .L2 .L3"),
            (".L2 xor jb, .L3 add add or jne, .L4 mul jne", "- .L2 .L3"),
            (".L2 mul div jne, .L3 add add jne", ".L3 .L2"),
            (".L2 mul div jne, .L3 xor jb", ".L3 -"),
            (".L7 vpaddd jb, .L8 vdivps jb", ".L2 .L3"),
        ] {
            assert_eq!(old_labels(before, after), expected, "{after}");
        }
    }

    #[test]
    fn a_chosen_label_is_a_name() {
        assert_eq!(
            old_labels("rows add, .L1 mul, tail div", "head div, .L5 mul, rows sub"),
            "- .L1 rows"
        );
    }

    #[test]
    fn a_baseline_without_signatures_goes_by_order_and_labels() {
        assert_eq!(old_labels(".L2, .L3", ".L3 add, .L4 mul"), ".L2 .L3");
        assert_eq!(
            old_labels(".L2, .L3", ".L9 or, .L2 add, .L3 mul"),
            "- .L2 .L3"
        );
    }
}
