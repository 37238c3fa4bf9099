//! The statement or declaration around a token, found without preprocessing or parsing.

use std::ops::Range as Span;

use super::text::Source;

/// A brace after one of these opens a block. Other braces hold values.
const BEFORE_BLOCKS: [&str; 11] = [
    ")", ";", "{", "}", ":", "else", "do", "try", "const", "noexcept", "override",
];
const SCOPE_WORDS: [&str; 5] = ["namespace", "struct", "class", "union", "\"C\""];

pub(crate) struct Statements<'a> {
    source: &'a Source,
    statements: Vec<Statement>,
    /// For each token, the innermost statement that holds it.
    owners: Vec<usize>,
}

struct Statement {
    tokens: Span<usize>,
    /// The statement in whose block it stands, and the opening brace of that block.
    parent: Option<(usize, usize)>,
}

/// The statement that is being read in one block.
#[derive(Default)]
struct Level {
    parent: Option<(usize, usize)>,
    statement: Option<usize>,
    /// How many parentheses, brackets and braces of values are open.
    brackets: u32,
}

impl<'a> Statements<'a> {
    pub fn new(source: &'a Source) -> Statements<'a> {
        let mut all = Statements {
            source,
            statements: Vec::new(),
            owners: Vec::new(),
        };
        let (mut outer, mut level) = (Vec::new(), Level::default());
        let code =
            Vec::from_iter((0..source.tokens.len()).filter(|&at| !source.tokens[at].in_directive));
        for (index, &at) in code.iter().enumerate() {
            let beside = |index: usize| code.get(index).map_or(";", |&at| source.word(at));
            let word = source.word(at);
            let closes_block = word == "}" && level.brackets == 0;
            if closes_block {
                level = outer.pop().unwrap_or_default();
            }
            let statement = *level.statement.get_or_insert_with(|| {
                all.statements.push(Statement {
                    tokens: at..at,
                    parent: level.parent,
                });
                all.statements.len() - 1
            });
            all.statements[statement].tokens.end = at + 1;
            all.owners.resize(at + 1, statement);
            let opens_block = word == "{"
                && level.brackets == 0
                && (BEFORE_BLOCKS.contains(&beside(index.wrapping_sub(1)))
                    || all.is_scope(statement, at));
            let goes_on = matches!(beside(index + 1), "else" | "catch")
                || closes_block && ";,(".contains(beside(index + 1));
            match word {
                _ if opens_block => {
                    let parent = Some((statement, at));
                    outer.push(std::mem::replace(
                        &mut level,
                        Level {
                            parent,
                            ..Level::default()
                        },
                    ));
                }
                "(" | "[" | "{" => level.brackets += 1,
                ")" | "]" | "}" if !closes_block => {
                    level.brackets = level.brackets.saturating_sub(1)
                }
                ";" | "}" if level.brackets == 0 && !goes_on => level.statement = None,
                _ => {}
            }
        }
        all
    }

    /// The tokens of the innermost statement that holds this one.
    pub fn around(&self, token: usize) -> Span<usize> {
        self.owner(token).map_or(0..0, |it| it.tokens.clone())
    }

    /// The tokens in front of each block that holds this one.
    pub fn heads_around(&self, token: usize) -> impl Iterator<Item = usize> {
        self.parents(token)
            .flat_map(|(statement, open)| self.statements[statement].tokens.start..open)
    }

    pub fn is_in_function(&self, token: usize) -> bool {
        (self.parents(token).next())
            .is_some_and(|(statement, open)| !self.is_scope(statement, open))
    }

    pub fn end_of_block(&self, token: usize) -> usize {
        let parent = self.parents(token).next();
        parent.map_or(self.source.tokens.len(), |(it, _)| {
            self.statements[it].tokens.end
        })
    }

    /// The names that follow a type or a comma, outside brackets and before any value.
    pub fn declared_names(&self, statement: Span<usize>) -> Vec<&'a str> {
        let source = self.source;
        let (mut names, mut depth, mut is_in_value) = (Vec::new(), 0, false);
        for at in statement.skip(1) {
            let (before, word) = (source.word(at - 1), source.word(at));
            depth += i32::from("([{".contains(before)) - i32::from(")]}".contains(before));
            is_in_value = before == "=" || is_in_value && !(depth == 0 && before == ",");
            let follows_type = source.is_identifier(at - 1)
                && !matches!(before, "return" | "else" | "delete")
                || "*&>".contains(before) && source.word(at.wrapping_sub(2)) != "-"
                || before == "," && !names.is_empty();
            if depth == 0
                && !is_in_value
                && follows_type
                && source.is_identifier(at)
                && "=;,({[".contains(source.word(at + 1))
            {
                names.push(word);
            }
        }
        names
    }

    fn owner(&self, token: usize) -> Option<&Statement> {
        self.owners.get(token).map(|&index| &self.statements[index])
    }

    fn parents(&self, token: usize) -> impl Iterator<Item = (usize, usize)> {
        let first = self.owner(token).and_then(|it| it.parent);
        std::iter::successors(first, |&(statement, _)| self.statements[statement].parent)
    }

    /// Whether the brace at `open` starts a namespace or a class, whose members are no statements.
    fn is_scope(&self, statement: usize, open: usize) -> bool {
        let head = (self.statements[statement].tokens.start..open).map(|at| self.source.word(at));
        head.clone().any(|word| SCOPE_WORDS.contains(&word))
            && !head.rev().take(2).any(|word| ")=".contains(word))
    }
}
