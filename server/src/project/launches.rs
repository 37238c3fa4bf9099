//! The sizes that a file's own host code launches its kernels with, where those are constants.

use std::ops::Range as Span;

use crate::asm::expression::{self, Rules};
use crate::config::Settings;
use crate::gpu::base_name;
use crate::source::c::Source;

/// A constant may be defined through this many others.
const MOST_DEPTH: u32 = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Launch {
    /// Threads in a block.
    pub threads: Option<u32>,
    /// Bytes of dynamic shared memory.
    pub shared_bytes: Option<u32>,
}

struct Constants<'a> {
    source: &'a Source,
    settings: &'a Settings,
}

/// A figure is given only if every launch of the kernel has the same. An instance such as `k<4>`
/// takes the launches that spell it so, if there are any, and else all of its template.
pub(crate) fn launch_of(kernel: &str, source: &Source, settings: &Settings) -> Launch {
    let constants = Constants { source, settings };
    let name = base_name(kernel);
    let uses = (0..source.tokens.len()).filter(|&at| source.word(at) == name);
    let is_definition = |at: &usize| source.functions.iter().any(|it| it.name == *at);
    let mut launches: Vec<(usize, Launch)> = uses
        .filter(|at| !is_definition(at))
        .filter_map(|at| Some((at, constants.launch_at(at)?)))
        .collect();
    let arguments = kernel.find('<').map(|at| kernel[at..].replace(' ', ""));
    let is_spelt = |(at, _): &(usize, Launch)| {
        arguments.as_deref().is_some_and(|arguments| {
            let words = (at + 1..=at + arguments.len()).map(|at| source.word(at));
            String::from_iter(words).starts_with(arguments)
        })
    };
    if launches.iter().any(is_spelt) {
        launches.retain(is_spelt);
    }
    let launches = launches.into_iter().map(|(_, launch)| launch);
    let agreed = |one: Launch, other: Launch| Launch {
        threads: one.threads.filter(|_| one.threads == other.threads),
        shared_bytes: one
            .shared_bytes
            .filter(|_| one.shared_bytes == other.shared_bytes),
    };
    launches.reduce(agreed).unwrap_or_default()
}

impl Constants<'_> {
    /// The launch of the kernel whose name is this token, if it is one.
    fn launch_at(&self, name: usize) -> Option<Launch> {
        let source = self.source;
        let spells = |at: usize, text: &str| (0..3).all(|offset| source.word(at + offset) == text);
        let mut statement =
            (name..source.tokens.len()).take_while(|&at| !";{".contains(source.word(at)));
        let macro_call =
            (name.saturating_sub(4)..name).find(|&at| source.word(at) == "hipLaunchKernelGGL");
        let arguments = match macro_call {
            Some(at) => self
                .list(at + 2, |at| source.word(at) == ")")
                .into_iter()
                .skip(1)
                .collect(),
            None => self.list(statement.find(|&at| spells(at, "<"))? + 3, |at| {
                spells(at, ">")
            }),
        };
        let value =
            |index: usize| u32::try_from(self.value(arguments.get(index)?.clone(), name, 0)?).ok();
        Some(Launch {
            threads: value(1).filter(|threads| (1..=1024).contains(threads)),
            shared_bytes: value(2),
        })
    }

    /// The items between commas, from `start` to the first token outside brackets that ends them.
    fn list(&self, start: usize, ends: impl Fn(usize) -> bool) -> Vec<Span<usize>> {
        let (mut items, mut first, mut depth) = (Vec::new(), start, 0);
        for at in start..self.source.tokens.len() {
            let word = self.source.word(at);
            if depth == 0 && (word == "," || ends(at)) {
                items.push(std::mem::replace(&mut first, at + 1)..at);
                if ends(at) {
                    return items;
                }
            }
            depth += i32::from("({[".contains(word)) - i32::from(")}]".contains(word));
        }
        Vec::new()
    }

    /// The value of an integer expression, or the product of the sizes in a `dim3`.
    fn value(&self, tokens: Span<usize>, used_at: usize, depth: u32) -> Option<i64> {
        let source = self.source;
        if tokens.is_empty() || depth > MOST_DEPTH {
            return None;
        }
        if source.word(tokens.start) == "dim3" || source.word(tokens.start) == "{" {
            let open = tokens.start + usize::from(source.word(tokens.start) == "dim3");
            return self.product(open, used_at, depth);
        }
        let text = &source.text
            [source.tokens[tokens.start].span().start..source.tokens[tokens.end - 1].span().end];
        let text = [("float", "4"), ("int", "4"), ("double", "8")]
            .iter()
            .fold(text.to_owned(), |text, (name, bytes)| {
                text.replace(&format!("sizeof({name})"), bytes)
            });
        expression::evaluate(&text, Rules::C, &|name| {
            self.named(name, used_at, depth + 1)
        })
        .ok()
    }

    fn product(&self, open: usize, used_at: usize, depth: u32) -> Option<i64> {
        let sizes = self.list(open + 1, |at| ")}".contains(self.source.word(at)));
        let mut sizes = sizes
            .into_iter()
            .map(|size| self.value(size, used_at, depth + 1));
        sizes.try_fold(1, |all: i64, size| all.checked_mul(size?))
    }

    /// A name has a value if exactly one place gives it one, in the function or else in the file.
    fn named(&self, name: &str, used_at: usize, depth: u32) -> Option<i64> {
        let source = self.source;
        let given = self
            .settings
            .defines
            .iter()
            .find_map(|it| it.strip_prefix(name)?.strip_prefix('='));
        if let Some(value) = given {
            return expression::evaluate(value, Rules::C, &|_| None).ok();
        }
        let function = source
            .functions
            .iter()
            .find(|it| it.tokens().contains(&used_at));
        let is_name = |at: &usize| source.word(*at) == name;
        if function.is_some_and(|it| (it.first..it.open).any(|at| is_name(&at))) {
            return None;
        }
        let writes = |tokens: Span<usize>| {
            Vec::from_iter(tokens.filter(is_name).filter(|&at| self.is_write(at)))
        };
        let mut places = function.map(|it| writes(it.tokens())).unwrap_or_default();
        if places.is_empty() {
            places = writes(0..source.tokens.len());
            let is_local = |at: &usize| source.functions.iter().any(|it| it.tokens().contains(at));
            if places.iter().any(is_local) {
                return None;
            }
        }
        let [at] = places[..] else {
            return None;
        };
        match (source.word(at.checked_sub(1)?), source.word(at + 1)) {
            ("define", _) => {
                let directive = source.directives().find(|it| it.contains(&at))?;
                self.value(at + 1..directive.end, used_at, depth)
            }
            ("dim3" | ",", "(" | "{") => self.product(at + 1, at, depth),
            (_, "=") if source.is_identifier(at - 1) && source.word(at - 1) != "else" => {
                let value = self
                    .list(at + 2, |at| source.word(at) == ";")
                    .into_iter()
                    .next()?;
                self.value(value, at, depth)
            }
            _ => None,
        }
    }

    /// Whether the name at this token is defined, assigned, changed, or has its address taken.
    fn is_write(&self, at: usize) -> bool {
        let source = self.source;
        let before = source.word(at.wrapping_sub(1));
        let end = if source.word(at + 1) == "." {
            at + 3
        } else {
            at + 1
        };
        let [first, second, third] = [0, 1, 2].map(|offset| source.word(end + offset));
        let is_assigned = first == "=" && second != "="
            || "+-*/%|&^".contains(first) && second == "="
            || "<>".contains(first) && first == second && third == "="
            || "+-".contains(first) && first == second;
        let is_stepped = "+-".contains(before) && before == source.word(at.wrapping_sub(2));
        is_assigned || is_stepped || matches!(before, "define" | "&") || "({".contains(first)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOSTS: [(&str, Option<u32>); 12] = [
        ("void f() { k<<<9, 32>>>(p); }", Some(32)),
        (
            "#define T (4 * 8)\nvoid f() { k<T, 2><<<n / T, 2 * T, 0, s>>>(p); }",
            Some(64),
        ),
        (
            "const int n = 16;\nvoid f() { dim3 g(9), b(n, n); k<<<g, b>>>(); }",
            Some(256),
        ),
        (
            "void f() { hipLaunchKernelGGL(k, dim3(4), dim3(8, 8), 0, 0, p); }",
            Some(64),
        ),
        (
            "void f() { dim3 b = dim3(8, 2); k<<<1, b>>>(); k<<<2, 16>>>(); }",
            Some(16),
        ),
        ("void f() { k<<<1, 32>>>(); k<<<1, 64>>>(); }", None),
        ("void f() { dim3 b(32); b.y = 2; k<<<1, b>>>(); }", None),
        (
            "void f() { int n = 32; if (x) n *= 2; k<<<1, n>>>(); }",
            None,
        ),
        ("void f() { int n = 32; query(&n); k<<<1, n>>>(); }", None),
        ("int n = 32;\nvoid f(int n) { k<<<1, n>>>(); }", None),
        (
            "#if A\n#define T 32\n#else\n#define T 64\n#endif\nvoid f() { k<<<1, T>>>(); }",
            None,
        ),
        ("#define T T\nvoid f() { k<<<1, T>>>(); }", None),
    ];

    fn launch(host: &str) -> Launch {
        launch_of("k", &Source::new(host.into()), &Settings::default())
    }

    #[test]
    fn a_size_counts_only_where_it_is_certain() {
        for (host, threads) in HOSTS {
            assert_eq!(launch(host).threads, threads, "{host}");
        }
        let shared = launch("void f() { k<<<1, n, 64 * sizeof(float)>>>(); }");
        assert_eq!(shared.shared_bytes, Some(256));
    }

    #[test]
    fn an_instance_takes_its_own_launches() {
        let source =
            Source::new("void f() { k<int, 1><<<1, 32>>>(); k<int, 12><<<1, 64>>>(); }".into());
        let threads = |name| launch_of(name, &source, &Settings::default()).threads;
        let found = ["k<int, 1>", "k<int, 12>", "k<int, 3>"].map(threads);
        assert_eq!(found, [Some(32), Some(64), None]);
    }

    #[test]
    fn fuzz_launches() {
        crate::fuzzing::check(&HOSTS.map(|(host, _)| host), |host| {
            assert!(
                launch(host)
                    .threads
                    .is_none_or(|threads| (1..=1024).contains(&threads))
            );
        });
    }
}
