//! Which section the coming statements go into, and whether that holds code.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::asm::program::SectionId;
use crate::asm::reader::grammar::directives::{Action, Content, Directive};
use crate::asm::text::{comma_separated, split_while, unquote};
use crate::config::Dialect;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::asm::reader) struct Section {
    pub id: SectionId,
    pub content: Content,
}

pub(in crate::asm::reader) struct Sections {
    pub current: Section,
    /// The section that `.previous` goes back to.
    previous: Section,
    /// The sections that `.popsection` goes back to.
    stack: Vec<Section>,
    pub names: SectionNames,
}

#[derive(Clone)]
pub(in crate::asm::reader) struct SectionNames {
    sections: Arc<FxHashMap<Box<str>, Section>>,
    /// A hash of the names that were entered, in their order.
    entered: u64,
}

impl PartialEq for SectionNames {
    fn eq(&self, other: &SectionNames) -> bool {
        self.entered == other.entered
    }
}

/// The present section, and those that a directive can go back to.
#[derive(PartialEq)]
pub(super) struct SectionContext(Section, Section, Vec<Section>);

impl Sections {
    pub fn new() -> Sections {
        let text = Section {
            id: SectionId::new(0),
            content: Content::Code,
        };
        Sections {
            current: text,
            previous: text,
            stack: Vec::new(),
            names: SectionNames {
                sections: Arc::new([(".text".into(), text)].into_iter().collect()),
                entered: 0,
            },
        }
    }

    pub(super) fn context(&self) -> SectionContext {
        SectionContext(self.current, self.previous, self.stack.clone())
    }

    pub(super) fn resumed(context: &SectionContext, names: &SectionNames) -> Sections {
        Sections {
            current: context.0,
            previous: context.1,
            stack: context.2.clone(),
            names: SectionNames {
                sections: names.sections.clone(),
                entered: 0,
            },
        }
    }

    pub fn is_in_code(&self) -> bool {
        self.current.content == Content::Code
    }

    pub fn enter(&mut self, name: &str, content: Content) {
        self.previous = self.current;
        let SectionNames { sections, entered } = &mut self.names;
        *entered = FxBuildHasher.hash_one((*entered, name, content as u8));
        self.current = sections.get(name).copied().unwrap_or_else(|| {
            let id = SectionId::new(sections.len());
            Arc::make_mut(sections).insert(name.into(), Section { id, content });
            Section { id, content }
        });
    }

    /// Obeys a directive that changes the section, and ignores any other.
    pub fn follow(&mut self, directive: &Directive, dialect: Dialect) {
        let Directive {
            action,
            name,
            operands,
        } = *directive;
        match action {
            Action::Section | Action::PushSection => {
                if action == Action::PushSection {
                    self.stack.push(self.current);
                }
                let name = if name.is_empty() {
                    section_name(operands)
                } else {
                    name
                };
                let (name, attributes) = (name.to_ascii_lowercase(), operands.to_ascii_lowercase());
                self.enter(&name, content(&name, &attributes, dialect));
            }
            Action::NamedSection(name, content) => self.enter(name, content),
            Action::Subsection if operands == "0" => self.enter(".text", Content::Code),
            Action::Subsection => self.enter(operands, self.current.content),
            Action::PopSection => self.current = self.stack.pop().unwrap_or(self.current),
            Action::PreviousSection => std::mem::swap(&mut self.current, &mut self.previous),
            _ => {}
        }
    }
}

fn section_name(operands: &str) -> &str {
    let (first, rest) = split_while(operands, |byte| byte != b',' && !byte.is_ascii_whitespace());
    // Mach-O names a segment and then a section.
    match rest.split(',').nth(1).map(str::trim_ascii) {
        Some("__text") => ".text",
        Some(section) if first.starts_with("__") => section,
        _ => unquote(first),
    }
}

/// A section is code unless its flags or its name say that it is not.
fn content(name: &str, attributes: &str, dialect: Dialect) -> Content {
    let named = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let flags = comma_separated(attributes).nth(1);
    let flags = flags.filter(|flags| flags.starts_with('"') && dialect != Dialect::Masm);
    if named(&["text"]) && !named(&["data"]) || flags.is_some_and(|flags| flags.contains('x')) {
        Content::Code
    } else if named(&[
        "debug",
        "eh_frame",
        "except_tab",
        "xdata",
        "pdata",
        "__apple",
        ".note.amdgpu",
    ]) {
        Content::Metadata
    } else if flags.is_some()
        || named(&[
            "data", "bss", "const", "literal", "cstring", "stack", "note",
        ])
    {
        Content::Data
    } else {
        Content::Code
    }
}
