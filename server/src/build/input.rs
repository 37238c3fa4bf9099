//! One state of a document, with the recipe that builds it.

use std::sync::{Arc, OnceLock};

use crate::project::{Language, Recipe};
use crate::source::c::{Source, hash};
use crate::source::{Line, Position, Range, Text};

pub(crate) struct Input {
    pub recipe: Recipe,
    pub text: Text,
    /// Assembly is never split into tokens.
    source: Arc<OnceLock<Source>>,
}

impl Input {
    /// The tokens of `previous` are used again if it has the same text.
    pub fn new(recipe: Recipe, text: Text, previous: Option<&Input>) -> Arc<Input> {
        let same = previous.filter(|previous| previous.text == text);
        Arc::new(Input {
            source: same.map(|same| same.source.clone()).unwrap_or_default(),
            recipe,
            text,
        })
    }

    /// The text as tokens of C.
    pub fn source(&self) -> &Source {
        self.source.get_or_init(|| Source::new(self.text.clone()))
    }

    pub fn has_tokens(&self) -> bool {
        match self.recipe.language {
            Language::Native(language) => language.is_c(),
            language => language != Language::Assembly,
        }
    }

    /// A hash of the recipe and the code. In C, comments and blank lines are no part of the code.
    pub fn key(&self) -> u64 {
        match self.has_tokens() {
            true => hash(&(self.recipe.key(), self.source().fingerprint)),
            false => hash(&(self.recipe.key(), &self.text)),
        }
    }

    /// The code on a line.
    pub fn line_range(&self, line: Line) -> Range {
        match self.has_tokens() {
            true => self.source().whole_line(line),
            false => self.text.trimmed_range(line.min(self.text.last_line())),
        }
    }

    /// The parts by which two texts are aligned: tokens in C, and lines in assembly.
    pub(super) fn pieces(&self) -> (Vec<Position>, Vec<&str>) {
        if !self.has_tokens() {
            let piece = |(line, text)| (Position { line, column: 0 }, text);
            return self.text.numbered_lines().map(piece).unzip();
        }
        let tokens = self.source().tokens.iter();
        tokens
            .map(|token| (token.range().start, &self.text[token.span()]))
            .unzip()
    }

    #[cfg(test)]
    pub fn of_text(language: Language, text: &str) -> Arc<Input> {
        let recipe = Recipe {
            path: "/k".into(),
            language,
            settings: Arc::default(),
            keeps_executable: false,
            includer: None,
        };
        Input::new(recipe, text.into(), None)
    }
}
