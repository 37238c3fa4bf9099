//! Which file depends on which: each mention is followed to the file that defines the item.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use petgraph::Graph;

use crate::modules::{Module, read_crate};

/// For each pair of an importing and an imported file, one item that makes it so.
pub struct Imports(pub BTreeMap<(PathBuf, PathBuf), String>);

impl Imports {
    pub fn of_crate(folder: &Path) -> Imports {
        let modules = read_crate(folder);
        let mut imports = BTreeMap::new();
        for (index, module) in modules.iter().enumerate() {
            for path in &module.mentions {
                let mut resolver = Resolver {
                    modules: &modules,
                    open_questions: Vec::new(),
                };
                for meaning in resolver.meanings_of_path(index, path) {
                    if let Meaning::ItemIn(owner) = meaning
                        && modules[owner].file != module.file
                    {
                        let files = (module.file.clone(), modules[owner].file.clone());
                        imports.entry(files).or_insert_with(|| path.join("::"));
                    }
                }
            }
        }
        Imports(imports)
    }

    /// The largest sets of files in which each reaches all the others.
    pub fn circles(&self) -> BTreeSet<BTreeSet<&Path>> {
        let mut graph = Graph::<&Path, ()>::new();
        let mut nodes = BTreeMap::new();
        for (importer, imported) in self.0.keys() {
            let [from, to] = [importer, imported]
                .map(|file| *nodes.entry(file).or_insert_with(|| graph.add_node(file)));
            graph.add_edge(from, to, ());
        }
        petgraph::algo::tarjan_scc(&graph)
            .into_iter()
            .filter(|files| files.len() > 1)
            .map(|files| files.into_iter().map(|node| graph[node]).collect())
            .collect()
    }

    /// A line for each import within the circle.
    pub fn describe(&self, circle: &BTreeSet<&Path>) -> String {
        let is_in = |file: &PathBuf| circle.contains(file.as_path());
        (self.0.iter())
            .filter(|((from, to), _)| is_in(from) && is_in(to))
            .map(|((from, to), item)| {
                format!("  {} -> {} ({item})\n", from.display(), to.display())
            })
            .collect()
    }
}

/// What a name stands for, with the index of a module.
#[derive(Clone, Copy)]
enum Meaning {
    Module(usize),
    ItemIn(usize),
}

struct Resolver<'a> {
    modules: &'a [Module],
    /// The names being looked up, each in its module. Globs can lead a search back to its start.
    open_questions: Vec<(usize, &'a str)>,
}

impl<'a> Resolver<'a> {
    /// There is none for a local variable or another crate's item.
    fn meanings_of_path(&mut self, start: usize, path: &'a [String]) -> Vec<Meaning> {
        let mut meanings = vec![Meaning::Module(start)];
        for (position, name) in path.iter().enumerate() {
            let scope = meanings.iter().find_map(|meaning| match meaning {
                Meaning::Module(scope) => Some(*scope),
                Meaning::ItemIn(_) => None,
            });
            // What follows an item is its variant or its method.
            let Some(scope) = scope else { break };
            meanings = self.meanings_of_name(scope, name);
            // A name that a module seems to lack comes from one of its macros or its `include!`.
            let is_open = self.open_questions.contains(&(scope, name));
            let may_be_foreign = self.modules[scope].imported.contains_key(name);
            if meanings.is_empty() && position > 0 && !is_open && !may_be_foreign {
                meanings.push(Meaning::ItemIn(scope));
            }
        }
        meanings
    }

    fn meanings_of_name(&mut self, scope: usize, name: &'a str) -> Vec<Meaning> {
        let module = &self.modules[scope];
        match name {
            "crate" => return vec![Meaning::Module(0)],
            "self" => return vec![Meaning::Module(scope)],
            "super" => return Vec::from_iter(module.parent.map(Meaning::Module)),
            _ if self.open_questions.contains(&(scope, name)) => return Vec::new(),
            _ => self.open_questions.push((scope, name)),
        }
        let mut meanings = Vec::from_iter(module.children.get(name).copied().map(Meaning::Module));
        meanings.extend(module.defined.get(name).map(|_| Meaning::ItemIn(scope)));
        for path in module.imported.get(name).into_iter().flatten() {
            meanings.extend(self.meanings_of_import(scope, name, path));
        }
        if meanings.is_empty() && !module.imported.contains_key(name) {
            for path in &module.globs {
                for meaning in self.meanings_of_path(scope, path) {
                    if let Meaning::Module(source) = meaning {
                        meanings.extend(self.meanings_of_name(source, name));
                    }
                }
            }
        }
        self.open_questions.pop();
        meanings
    }

    /// In `use find::find`, the first `find` is the child module and not the name being imported.
    fn meanings_of_import(&mut self, scope: usize, name: &str, path: &'a [String]) -> Vec<Meaning> {
        match self.modules[scope].children.get(name) {
            Some(&child) if path[0] == name => self.meanings_of_path(child, &path[1..]),
            _ if path[0] == "self" && path.len() > 1 => {
                self.meanings_of_import(scope, name, &path[1..])
            }
            _ => self.meanings_of_path(scope, path),
        }
    }
}
