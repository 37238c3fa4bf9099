//! The function definitions of a text, found without preprocessing it.

use std::ops::Range as Span;

use super::tokens::Tokens;

/// Words whose parentheses are no parameter list.
const ATTRIBUTES: &[&str] = &[
    "__attribute__",
    "__attribute",
    "__launch_bounds__",
    "__cluster_dims__",
    "__maxnreg__",
    "__block_size__",
    "__align__",
    "__declspec",
    "alignas",
    "decltype",
    "noexcept",
];

/// Indexes of tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Function {
    pub first: usize,
    pub name: usize,
    /// The braces of the body. An open body ends at the last token.
    pub open: usize,
    pub close: usize,
}

#[derive(Clone, Copy, Default)]
struct State {
    /// Of braces, not counting those of namespaces.
    depth: u32,
    /// The first token of the declaration so far.
    first: Option<usize>,
    function: Option<Function>,
}

impl Function {
    pub fn tokens(&self) -> Span<usize> {
        self.first..self.close + 1
    }

    /// The keyword that makes it a kernel, unless a macro hides that.
    pub fn kernel_keyword(&self, source: &Tokens) -> Option<usize> {
        (self.first..self.name).rfind(|&index| {
            let is_keyword = matches!(source.word(index), "kernel" | "__kernel" | "__global__");
            is_keyword && !source.tokens[index].in_directive
        })
    }
}

pub(super) fn functions(source: &Tokens) -> Vec<Function> {
    let mut functions: Vec<Function> = Vec::new();
    let mut state = State::default();
    // Each branch of an `#if` starts where the first did, so braces opened in both count once.
    let mut conditionals = Vec::new();
    for (index, token) in source.tokens.iter().enumerate() {
        if token.starts_directive {
            match source.word(index + 1) {
                "if" | "ifdef" | "ifndef" => conditionals.push(state),
                "else" | "elif" => state = conditionals.last().copied().unwrap_or(state),
                "endif" => drop(conditionals.pop()),
                _ => {}
            }
        } else if !token.in_directive
            && let Some(function) = state.advance(source, index)
        {
            functions.pop_if(|last| last.open == function.open);
            functions.push(function);
        }
    }
    functions.extend(state.function);
    functions
}

impl State {
    /// Gives the function that a token ends.
    fn advance(&mut self, source: &Tokens, index: usize) -> Option<Function> {
        match (source.word(index), self.depth) {
            ("{", 0) => self.open(source, index),
            ("{", _) => self.depth += 1,
            ("}", 1) => {
                let function = std::mem::take(self).function?;
                return Some(Function {
                    close: index,
                    ..function
                });
            }
            (";" | "}", 0) => self.first = None,
            ("}", _) => self.depth -= 1,
            _ => self.first = self.first.or(Some(index)),
        }
        None
    }

    fn open(&mut self, source: &Tokens, open: usize) {
        let first = self.first.take().unwrap_or(open);
        let head: Vec<usize> = (first..open)
            .filter(|&index| !source.tokens[index].in_directive)
            .collect();
        let last = head.last().map_or("", |&index| source.word(index));
        let mut words = head.iter().rev().take(8).map(|&index| source.word(index));
        if last == "\"C\"" || words.any(|word| word == "namespace") {
            return;
        }
        self.depth = 1;
        self.function = (name(source, &head).filter(|_| last != "=")).map(|name| Function {
            first,
            name,
            open,
            close: source.tokens.len() - 1,
        });
    }
}

/// The last word before outer parentheses, with or without template arguments between them.
fn name(source: &Tokens, head: &[usize]) -> Option<usize> {
    let (mut name, mut candidate) = (None, None);
    let (mut parentheses, mut angles) = (0, 0);
    for &index in head {
        match source.word(index) {
            "(" => {
                parentheses += 1;
                name = candidate.take().filter(|_| angles == 0).or(name);
            }
            ")" => parentheses -= 1,
            _ if parentheses > 0 => {}
            "<" => angles += 1,
            ">" if angles > 0 => angles -= 1,
            _ if angles > 0 => {}
            "struct" | "class" | "union" | "enum" => (name, candidate) = (None, None),
            word => {
                let may_be_name = source.is_identifier(index) && !ATTRIBUTES.contains(&word);
                candidate = may_be_name.then_some(index);
            }
        }
    }
    name
}

#[cfg(test)]
mod tests {
    use crate::source::c::Source;

    #[test]
    fn finds_definitions_through_attributes_namespaces_and_conditionals() {
        let source = Source::new(
            "typedef struct __attribute__((packed)) { int a; } s;\n\
             constant int t[N(2)] = { 1 };\n\
             kernel __attribute__((x(1))) void a(int p) __attribute__((y)) { if (p) { } }\n\
             #ifdef X\nvoid b(int p) {\n#else\nvoid b(long p) {\n#endif\n}\n\
             namespace n { extern \"C\" {\ntemplate <> __global__ void c<v<int>>() { }\n} }\n\
             MAKE(q)\nvoid d() {\n"
                .into(),
        );
        let found: Vec<_> = (source.functions.iter())
            .map(|function| {
                let is_kernel = function.kernel_keyword(&source).is_some();
                (
                    source.word(function.name),
                    source.tokens[function.close].line.index(),
                    is_kernel,
                )
            })
            .collect();
        assert_eq!(
            found,
            [
                ("a", 2, true),
                ("b", 8, false),
                ("c", 10, true),
                ("d", 13, false)
            ]
        );
    }
}
