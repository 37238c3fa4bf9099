//! Settings in a comment of the analysed file: `// kernel-lens: gpu=gfx90a -DTILE=16`.

use std::path::Path;

use memchr::memmem;

use super::layer::{Entry, Layer, Source};
use super::{Resolved, flags, keys};
use crate::source::{Line, Text};

const TAGS: [&str; 2] = ["kernel-lens:", "KERNEL-LENS:"];

/// For all of a file's comments together. Far above any real use, it bounds each keystroke's work.
const MOST_BYTES: usize = 32 << 10;

pub(super) fn apply(text: &Text, folder: &Path, resolved: &mut Resolved) {
    let layer = Layer {
        source: Source::Comment,
        folder,
    };
    let mut entries = Vec::new();
    let mut bytes = 0;
    for (line, content) in tagged_comments(text, &TAGS) {
        bytes += TAGS[0].len() + content.len();
        if bytes > MOST_BYTES {
            let complaint = format!(
                "settings past the limit of {} KiB of such comments are not read",
                MOST_BYTES >> 10
            );
            layer.complain(Some(line), &complaint, resolved);
            break;
        }
        match parse(content) {
            Ok(found) => entries.extend(found.into_iter().map(|entry| Entry {
                line: Some(line),
                ..entry
            })),
            Err(complaint) => layer.complain(Some(line), &complaint, resolved),
        }
    }
    // A budget's first value holds for the whole file, and each later one from its own line on.
    let mut seen = Vec::new();
    let (later, first): (Vec<&Entry>, Vec<&Entry>) = entries.iter().partition(|entry| {
        let budget = keys::find(&entry.key).filter(|setting| setting.key.starts_with("budgets."));
        budget.is_some_and(|budget| {
            let repeated = seen.contains(&budget.key);
            seen.extend((!repeated).then_some(budget.key));
            repeated
        })
    });
    layer.apply(first, resolved);
    for entry in later {
        let above = (
            entry.line.unwrap_or(Line::FIRST),
            resolved.settings.budgets.clone(),
        );
        resolved.settings.budgets_above.push(above);
        layer.apply([entry], resolved);
    }
}

/// A comment below this line wins over all others.
pub(crate) fn last_line(text: &Text) -> Option<Line> {
    tagged_comments(text, &TAGS).last().map(|(line, _)| line)
}

/// The line of each comment that starts with a tag, and what follows it. The tags have one length.
pub(crate) fn tagged_comments<'a>(
    text: &'a Text,
    tags: &[&str],
) -> impl Iterator<Item = (Line, &'a str)> + use<'a> {
    let length = tags[0].len();
    let bytes = text.as_bytes();
    let mut tags: Vec<usize> = tags
        .iter()
        .flat_map(|tag| memmem::find_iter(bytes, tag))
        .collect();
    tags.sort_unstable();
    let mut read_to = 0;
    tags.into_iter().filter_map(move |tag| {
        let passed = text.get(read_to..tag)?;
        let line = text.position(tag).line;
        read_to = memchr::memchr(b'\n', &bytes[tag..]).map_or(text.len(), |end| tag + end);
        let before = passed.rsplit('\n').next()?;
        let content = &text[tag + length..read_to];
        opens_comment(before).then(|| (line, content.split("*/").next().unwrap_or(content)))
    })
}

/// Whether the start of a line ends with the opening of a comment, outside any string.
fn opens_comment(before: &str) -> bool {
    let in_string = before.matches('"').count() % 2 == 1;
    let before = before.trim_end();
    !in_string
        && ["//", "//!", "*", "#", ";", "@", "!"]
            .iter()
            .any(|opening| before.ends_with(opening))
}

fn parse(content: &str) -> Result<Vec<Entry>, String> {
    let words =
        shlex::split(content).ok_or("this comment's settings have a quote that is not closed")?;
    let mut words = words.into_iter().peekable();
    let mut entries = Vec::new();
    let mut arguments = Vec::new();
    while let Some(mut word) = words.next() {
        if word.starts_with('-') {
            let value = words.next_if(|_| flags::takes_value(&word));
            arguments.extend(std::iter::once(word).chain(value));
            continue;
        }
        // People also write `gpu = gfx90a, gfx1100`.
        let goes_on = |word: &str, next: &str| {
            let is_item = !next.contains('=') && !next.starts_with('-');
            next.starts_with('=') || word.ends_with(['=', ',']) && is_item
        };
        while let Some(next) = words.next_if(|next| goes_on(&word, next)) {
            word += &next;
        }
        let (key, value) = word.split_once('=').unwrap_or((&word, ""));
        entries.push(Entry::new(key, value.trim_end_matches([',', ';'])));
    }
    if !arguments.is_empty() {
        entries.push(Entry::new("flags", arguments));
    }
    Ok(entries)
}
