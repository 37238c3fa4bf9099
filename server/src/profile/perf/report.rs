//! The text of `perf report --stdio --sort srcline`, which needs no program beside it.

use std::io::BufRead;

use crate::profile::builder::{Builder, file_and_line};
use crate::profile::counts::{Counts, Role, number};
use crate::profile::problem::{DAMAGED, Result};
use crate::profile::recorded::{Profile, Tool};
use crate::profile::rows::each_line;

pub(in crate::profile) fn is_start_of(head: &str) -> bool {
    head.lines()
        .any(|line| line.starts_with('#') && line.contains(" Source:Line"))
}

pub(in crate::profile) fn read(input: impl BufRead) -> Result<Profile> {
    let mut builder = Builder::new(Tool::Perf);
    let (mut event, mut has_samples) = (String::from("samples"), false);
    each_line(input, |line| {
        if let Some(comment) = line.strip_prefix('#') {
            if comment.contains(" Source:Line") {
                has_samples = comment.contains(" Samples");
            } else if let Some(name) = comment
                .split('\'')
                .nth(1)
                .filter(|_| comment.contains("Samples:"))
            {
                event = name.into();
            }
            return Ok(());
        }
        let words = Vec::from_iter(line.split_whitespace());
        let percent = |word: &&str| number(&word.strip_suffix('%')?.replace(',', "."));
        // With call graphs, the first percentage includes the callees and the second does not.
        let percents = Vec::from_iter(words.iter().map_while(percent));
        let Some(&own_percent) = percents.last() else {
            return Ok(());
        };
        let rest = &words[percents.len()..];
        let counts = match rest.first().filter(|_| has_samples) {
            Some(samples) => Counts::of(
                builder.event(&event, Role::None)?,
                number(samples).ok_or(DAMAGED)?,
            ),
            None if has_samples => return Err(DAMAGED),
            None => Counts::of(
                builder.event(&format!("{event} percent"), Role::None)?,
                own_percent,
            ),
        };
        builder.add(
            rest.iter().rev().find_map(|word| file_and_line(word)),
            &counts,
        )
    })?;
    builder.finish()
}
