//! A built-in layer of measurements. It has thousands of rules, so they are not read at start-up:
//! each is for one mnemonic, they are sorted by it, and a search finds the few that a form needs.

/// As `build.rs` lays it out.
pub(super) struct SortedRules {
    pub file: &'static str,
    /// The file's lines before its rules, and the text of the `source` line among them.
    pub head: &'static str,
    pub source: &'static str,
    pub rules: &'static str,
    /// Where each line of `rules` starts.
    pub starts: &'static [u32],
}

impl SortedRules {
    /// Each with the number of its line.
    pub fn of_mnemonic(&self, mnemonic: &str) -> impl Iterator<Item = (usize, &'static str)> {
        let from = |start: u32| &self.rules[start as usize..];
        let first = (self.starts).partition_point(|&start| first_word(from(start)) < mnemonic);
        let lines = self
            .starts
            .get(first)
            .into_iter()
            .flat_map(move |&start| from(start).lines());
        let own = lines.take_while(move |line| first_word(line) == mnemonic);
        (self.head.lines().count() + first + 1..).zip(own)
    }
}

fn first_word(text: &str) -> &str {
    text.split(' ').next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_finds_every_rule_on_its_line() {
        let layers = Vec::from_iter(crate::cpu::known().iter().filter_map(|core| core.measured));
        assert!(!layers.is_empty());
        for layer in layers {
            let mut mnemonics = Vec::from_iter(layer.rules.lines().map(first_word));
            mnemonics.dedup();
            let found = mnemonics.iter().flat_map(|it| layer.of_mnemonic(it));
            let lines = (layer.head.lines().count() + 1..).take(layer.rules.lines().count());
            assert!(found.map(|(line, _)| line).eq(lines), "{}", layer.file);
        }
    }
}
