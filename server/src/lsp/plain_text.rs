//! Our Markdown as plain text, for editors that do not render it.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

pub(super) fn of_markdown(markdown: &str) -> String {
    let mut plain = String::with_capacity(markdown.len());
    let end_with = |plain: &mut String, line_ends: &str| {
        plain.truncate(plain.trim_end().len());
        plain.push_str(line_ends);
    };
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Text(text) | Event::Code(text) | Event::Html(text) | Event::InlineHtml(text) => {
                plain += &text;
            }
            Event::Start(Tag::Item) => plain += "- ",
            Event::End(TagEnd::TableCell) => plain += "  ",
            Event::SoftBreak | Event::HardBreak | Event::Start(Tag::List(_))
                if !plain.is_empty() && !plain.ends_with('\n') =>
            {
                plain.push('\n')
            }
            Event::End(TagEnd::Item | TagEnd::TableHead | TagEnd::TableRow) => {
                end_with(&mut plain, "\n");
            }
            Event::End(
                TagEnd::Paragraph
                | TagEnd::Heading(_)
                | TagEnd::CodeBlock
                | TagEnd::List(_)
                | TagEnd::Table,
            ) => end_with(&mut plain, "\n\n"),
            _ => {}
        }
    }
    end_with(&mut plain, "");
    plain
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ide::markdown;

    #[test]
    fn markup_goes_and_users_text_stays() {
        let (name, table) = ("a*b*_<c>`", "x  **y**\n1  2");
        let hover = format!(
            "### Loop {}\n\n**3 cycles** in {}\n\n- one\n- two\n\n---\n\n{}",
            markdown::code(name),
            markdown::escape(name),
            markdown::block("text", table)
        );
        assert_eq!(
            of_markdown(&hover),
            format!("Loop {name}\n\n3 cycles in {name}\n\n- one\n- two\n\n{table}")
        );
    }
}
