//! Runs the `console` blocks of each page in order, in a copy of `docs/examples` that also has
//! `fixtures`.
//!
//! A line that starts with `$ ` is a command, and the lines below it are what it prints, where
//! `...` stands for any text. An example that needs a GPU, a long time or another project is
//! a `text` block.

use kernel_lens_tests::{Project, binary, root, toolchain};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use regex::Regex;

use super::{Page, pages};

struct Example {
    command: String,
    shown: String,
}

/// Each with the words that follow its opening fence.
fn code_blocks(page: &Page) -> Vec<(String, &str)> {
    let events = Parser::new(&page.text).into_offset_iter();
    let blocks = events.filter_map(|(event, range)| match event {
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(words))) => {
            Some((words.to_string(), page.text[range].trim_end_matches('`')))
        }
        _ => None,
    });
    blocks.collect()
}

fn examples(page: &Page) -> Vec<Example> {
    let mut examples = Vec::new();
    for (words, block) in code_blocks(page) {
        let joined = block.replace("\\\n", "");
        let mut change_of_folder = String::new();
        let commands = joined.split("\n$ ").skip(1);
        for text in commands.filter(|_| words == "console") {
            let (command, shown) = text.split_once('\n').unwrap_or((text, ""));
            if command.starts_with("cd ") {
                change_of_folder = format!("{command} && ");
                continue;
            }
            examples.push(Example {
                command: change_of_folder.clone() + command,
                shown: shown.into(),
            });
        }
    }
    examples
}

impl Example {
    fn run(&self, project: &Project) -> String {
        let script = format!("PATH=\"$0:$PATH:$1\"; exec 2>&1; {}", self.command);
        let mut shell = project.command_for("sh");
        shell.args(["-c", &script]).arg(binary().parent().unwrap());
        shell.arg(toolchain("../cuda/bin"));
        let printed = String::from_utf8(shell.output().unwrap().stdout).unwrap();
        printed.replace(project.path("").to_str().unwrap(), "/home/me/")
    }

    /// Blanks and line ends count alike, so that a page may wrap a long line.
    fn shows(&self, printed: &str) -> bool {
        let plain = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
        let parts = self.shown.split("...").map(|it| regex::escape(&plain(it)));
        let pattern = format!("^{}$", Vec::from_iter(parts).join(".*"));
        Regex::new(&pattern).unwrap().is_match(&plain(printed))
    }
}

#[test]
fn examples_print_what_the_manual_shows() {
    let (mut count, mut wrong) = (0, String::new());
    for page in pages().iter().filter(|it| it.text.contains("```console")) {
        let project = Project::default();
        let mut copy = project.command_for("cp");
        let sources = ["docs/examples/.", "fixtures"].map(|it| root().join(it));
        copy.arg("-R").args(sources).arg(".");
        assert!(copy.status().unwrap().success());
        for example in examples(page) {
            let printed = example.run(&project);
            count += 1;
            if !example.shows(&printed) {
                let name = page.name.display();
                wrong += &format!("\n{name}:\n$ {}\n{printed}", example.command);
            }
        }
    }
    assert!(count > 0 && wrong.is_empty(), "these differ:\n{wrong}");
}

/// This covers the commands that need a device or a project of the reader's own.
#[test]
fn commands_have_the_flags_that_the_manual_gives_them() {
    let call = Regex::new(r"(?m)^(?:\$ )?kernel-lens ((?:model )?[a-z]+)([^#|\n]*)").unwrap();
    let project = Project::default();
    for page in pages() {
        let blocks = code_blocks(&page).into_iter();
        let text = String::from_iter(blocks.map(|(_, block)| block.replace("\\\n", "")));
        for (line, [command, flags]) in call.captures_iter(&text).map(|it| it.extract()) {
            let help = project.run(&Vec::from_iter(command.split(' ').chain(["--help"])));
            let known = String::from_utf8(help.stdout).unwrap();
            let mut flags = flags.split([' ', '=']).filter(|it| it.starts_with("--"));
            assert!(
                help.status.success() && flags.all(|flag| known.contains(flag)),
                "{}: {line}",
                page.name.display()
            );
        }
    }
}
