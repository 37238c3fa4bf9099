//! No link is dead, and no page, picture or example is left without a mention.

use std::path::PathBuf;

use kernel_lens_tests::root;
use pulldown_cmark::{Event, Options, Parser, Tag};

use super::{Page, files_in, pages};

/// The files that a page links to, each with the anchor in it, which may be empty.
fn links(page: &Page) -> Vec<(PathBuf, String)> {
    let path = root().join(&page.name);
    let events = Parser::new_ext(&page.text, Options::ENABLE_TABLES);
    let addresses = events.filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url),
        _ => None,
    });
    let target = |address: &str| match address.split_once('#').unwrap_or((address, "")) {
        ("", anchor) => (path.clone(), anchor.into()),
        (file, anchor) => (path.with_file_name(file), anchor.into()),
    };
    let own = addresses.filter(|address| !address.contains("://"));
    own.map(|address| target(&address)).collect()
}

/// As GitHub makes them from headings.
fn anchors(text: &str) -> Vec<String> {
    let headings = text.lines().filter(|line| line.starts_with('#'));
    let anchor = |heading: &str| {
        let is_dropped = |it: char| !it.is_alphanumeric() && !" -_".contains(it);
        let kept = heading.replace(is_dropped, "");
        kept.trim().to_lowercase().replace(' ', "-")
    };
    headings.map(anchor).collect()
}

#[test]
fn links_lead_somewhere() {
    let mut dead = Vec::new();
    for page in pages() {
        for (file, anchor) in links(&page) {
            let has_anchor = || anchors(&std::fs::read_to_string(&file).unwrap()).contains(&anchor);
            if !file.exists() || !anchor.is_empty() && !has_anchor() {
                dead.push((page.name.clone(), file, anchor));
            }
        }
    }
    assert!(dead.is_empty(), "{dead:#?}");
}

#[test]
fn the_readme_lists_every_page_and_every_file_is_used() {
    let pages = pages();
    let is_in =
        |text: &str, name: &PathBuf| text.contains(name.file_name().unwrap().to_str().unwrap());
    let mut unused = files_in("docs");
    unused.retain(|name| !is_in(&pages[0].text, name));
    let files = [files_in("docs/images"), files_in("docs/examples")].concat();
    unused.extend(
        files
            .into_iter()
            .filter(|name| !pages.iter().any(|page| is_in(&page.text, name))),
    );
    assert!(unused.is_empty(), "{unused:?}");
}
