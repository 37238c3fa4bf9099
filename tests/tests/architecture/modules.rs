//! Reads a crate's modules: what each defines, what it imports, and which paths its code mentions.
//! Items under `#[cfg(test)]` are left out.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use proc_macro2::{Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Item, ItemMod, ItemUse, UseTree, Visibility};

/// A path as it is written, such as `["super", "table", "find"]`.
pub type Segments = Vec<String>;

#[derive(Default)]
pub struct Module {
    /// From the folder of the crate's root file. An inline module shares its parent's file.
    pub file: PathBuf,
    pub parent: Option<usize>,
    pub children: HashMap<String, usize>,
    pub defined: HashSet<String>,
    /// The paths that `use` gives each name. A type and a function may share one.
    pub imported: HashMap<String, Vec<Segments>>,
    /// The paths before each `::*`.
    pub globs: Vec<Segments>,
    /// What the code depends on. A re-export alone is no mention.
    pub mentions: Vec<Segments>,
}

/// All modules of the crate whose `lib.rs` is in this folder. The first is the root.
pub fn read_crate(folder: &Path) -> Vec<Module> {
    let mut reader = Reader {
        folder,
        modules: Vec::new(),
    };
    reader.add_file("lib.rs".into(), Path::new(""), None);
    reader.modules
}

struct Reader<'a> {
    folder: &'a Path,
    modules: Vec<Module>,
}

impl Reader<'_> {
    /// `below` is the folder that holds the files of the module's children.
    fn add_file(&mut self, file: PathBuf, below: &Path, parent: Option<usize>) -> usize {
        let parsed = std::fs::read_to_string(self.folder.join(&file))
            .map_err(|error| error.to_string())
            .and_then(|text| syn::parse_file(&text).map_err(|error| error.to_string()))
            .unwrap_or_else(|error| panic!("{}: {error}", file.display()));
        self.add_module(file, below, parent, parsed.items)
    }

    fn add_module(
        &mut self,
        file: PathBuf,
        below: &Path,
        parent: Option<usize>,
        items: Vec<Item>,
    ) -> usize {
        let index = self.modules.len();
        self.modules.push(Module {
            file,
            parent,
            ..Module::default()
        });
        for item in items.into_iter().filter(|item| !is_for_tests(item)) {
            match item {
                Item::Mod(child) => self.add_child(index, below, child),
                Item::Use(declaration) => self.modules[index].add_use(&declaration),
                other => self.modules[index].add_item(other),
            }
        }
        index
    }

    fn add_child(&mut self, parent: usize, below: &Path, child: ItemMod) {
        let name = child.ident.to_string();
        let below = below.join(&name);
        let index = match child.content {
            Some((_, items)) => {
                let file = self.modules[parent].file.clone();
                self.add_module(file, &below, Some(parent), items)
            }
            None => {
                let in_folder = Some(below.join("mod.rs"));
                let file = in_folder.filter(|file| self.folder.join(file).is_file());
                let file = file.unwrap_or_else(|| below.with_extension("rs"));
                self.add_file(file, &below, Some(parent))
            }
        };
        self.modules[parent].children.insert(name, index);
    }
}

impl Module {
    fn add_use(&mut self, declaration: &ItemUse) {
        let is_reexport = !matches!(declaration.vis, Visibility::Inherited);
        self.add_use_tree(Vec::new(), &declaration.tree, is_reexport);
    }

    fn add_use_tree(&mut self, mut path: Segments, tree: &UseTree, is_reexport: bool) {
        let (last, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_use_tree(path, &step.tree, is_reexport);
            }
            UseTree::Group(group) => {
                let add = |tree| self.add_use_tree(path.clone(), tree, is_reexport);
                return group.items.iter().for_each(add);
            }
            UseTree::Glob(_) => return self.globs.push(path),
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.to_string())),
        };
        if last != "self" {
            path.push(last.to_string());
        }
        let name = alias.or_else(|| path.last().cloned()).unwrap_or_default();
        // Code uses a trait without naming it, so a private import counts by itself.
        self.mentions.extend((!is_reexport).then(|| path.clone()));
        self.imported.entry(name).or_default().push(path);
    }

    fn add_item(&mut self, mut item: Item) {
        let name = match &mut item {
            Item::Const(item) => Some(&item.ident),
            Item::Enum(item) => Some(&item.ident),
            Item::Fn(item) => Some(&item.sig.ident),
            Item::Static(item) => Some(&item.ident),
            Item::Struct(item) => Some(&item.ident),
            Item::Trait(item) => Some(&item.ident),
            Item::Type(item) => Some(&item.ident),
            Item::Union(item) => Some(&item.ident),
            Item::Macro(item) => {
                self.add_types_declared_in(item.mac.tokens.clone());
                item.ident.as_ref()
            }
            Item::Impl(item) => {
                item.items.retain(|member| !is_for_tests(member));
                None
            }
            _ => None,
        };
        self.defined.extend(name.map(ToString::to_string));
        self.add_mentions(item.to_token_stream());
    }

    /// Macros such as `bitflags!` declare their types in Rust's own words.
    fn add_types_declared_in(&mut self, tokens: TokenStream) {
        let words: Vec<String> = tokens.into_iter().map(|token| token.to_string()).collect();
        let declarations = words
            .windows(2)
            .filter(|pair| ["struct", "enum"].contains(&&*pair[0]));
        self.defined
            .extend(declarations.map(|pair| pair[1].clone()));
    }

    /// This reads tokens and not syntax, so that paths in the arguments of macros count too.
    fn add_mentions(&mut self, tokens: TokenStream) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let punctuation = |at: usize| match tokens.get(at) {
            Some(TokenTree::Punct(mark)) => Some((mark.as_char(), mark.spacing())),
            _ => None,
        };
        let is_mark = |at, wanted| punctuation(at).is_some_and(|(mark, _)| mark == wanted);
        let is_separator =
            |at| punctuation(at) == Some((':', Spacing::Joint)) && is_mark(at + 1, ':');
        for (start, token) in tokens.iter().enumerate() {
            if let TokenTree::Group(group) = token {
                self.add_mentions(group.stream());
            }
            let back = |steps| start.wrapping_sub(steps);
            let is_member = is_mark(back(1), '.') && !is_mark(back(2), '.');
            let is_field_name = is_mark(start + 1, ':') && !is_separator(start + 1);
            if is_member || is_field_name || is_separator(back(2)) {
                continue;
            }
            let (mut path, mut at) = (Vec::new(), start);
            while let Some(TokenTree::Ident(segment)) = tokens.get(at) {
                path.push(segment.to_string());
                if !is_separator(at + 1) {
                    break;
                }
                at += 3;
            }
            self.mentions.extend((!path.is_empty()).then_some(path));
        }
    }
}

fn is_for_tests(item: &impl ToTokens) -> bool {
    let tokens: Vec<TokenTree> = item.to_token_stream().into_iter().collect();
    let mut attributes = tokens
        .chunks_exact(2)
        .take_while(|pair| pair[0].to_string() == "#");
    attributes.any(|pair| {
        let attribute = pair[1].to_string().replace(' ', "");
        attribute == "[cfg(test)]" || attribute.starts_with("[cfg(all(test,")
    })
}
