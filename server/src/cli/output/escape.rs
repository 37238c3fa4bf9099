//! Keeping users' text from acting as a command to the terminal or the CI runner that shows it.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// For text of any number of lines, with no colours of ours in it.
pub(in crate::cli) fn plain(text: &str) -> String {
    let acts = |character: char| character.is_control() && !matches!(character, '\n' | '\t');
    without_runner_commands(&text.replace(acts, " ")).into_owned()
}

/// GitHub's runner obeys a line that starts with `::`, even after blanks. It and Azure's also obey
/// `##[` and `##vso[` anywhere in a line. A backslash breaks each of them.
pub(in crate::cli) fn without_runner_commands(text: &str) -> Cow<'_, str> {
    if !text.contains("::") && !text.contains("##") {
        return text.into();
    }
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^([^\S\n]*)(::)|(##(?:vso)?)(\[)").expect("the pattern is valid")
    });
    COMMAND.replace_all(text, |found: &Captures| {
        let (_, [before, after]) = found.extract();
        format!("{before}\\{after}")
    })
}

/// Adds escapes that JSON allows but does not demand, so a program reads the same values.
pub(in crate::cli) fn json(mut document: String) -> String {
    let is_left_bare = |character: char| character.is_control() && character > ' ';
    if document.contains(is_left_bare) {
        for character in '\x7f'..='\u{9f}' {
            document = document.replace(character, &format!("\\u{:04x}", character as u32));
        }
    }
    if document.contains("##") {
        document = (document.replace("##[", "##\\u005b")).replace("##vso[", "##vso\\u005b");
    }
    document
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_broken_and_other_text_stays() {
        assert_eq!(
            plain("::a\x07\n \t::error::b\rc ##[group] ##vso[x] a::b ## [\u{9b}\n"),
            "\\::a \n \t\\::error::b c ##\\[group] ##vso\\[x] a::b ## [ \n"
        );
    }

    #[test]
    fn json_keeps_its_values() {
        let value = serde_json::json!(["\x1b\x7f\u{9b}\n::a \\##[b] ##vso[c]"]);
        let text = json(value.to_string());
        assert!(!text.contains(char::is_control) && text.matches('[').count() == 1);
        assert_eq!(text.parse::<serde_json::Value>().unwrap(), value);
    }
}
