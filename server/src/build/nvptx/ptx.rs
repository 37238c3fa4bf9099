//! The functions of a PTX module, whoever wrote it.

use std::ops::Range as Span;
use std::sync::Arc;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::build::calls::CallGraph;
use crate::build::clang::{Locator, chain};
use crate::gpu::{Class, Listing, Location, Row};

/// ptxas itself resolves calls of these.
pub(super) const SYSTEM_CALLS: &[&str] = &["vprintf", "malloc", "free", "__assertfail"];
/// What a call through a register refers to in the call graph.
pub(super) const POINTER: &str = "%";

static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r#"//[^\n]*|/\*(?s:.*?)\*/|"[^"\n]*""#));
static HEAD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?<extern>\.extern\s+)?\.(?<kind>entry|func)\s*(?:\([^)]*\)\s*)?(?<name>[%$0-9A-Z_a-z]+)[^{;]*[{;]",
    )
});
static CALL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[\s;{]call(?:\.uni)?\s*(?:\([^)]*\)\s*,\s*)?([%$0-9A-Z_a-z]+)"));
static DYNAMIC_SHARED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\.extern\s+\.shared[^;\[]*\s([%$0-9A-Z_a-z]+)\s*\["));

pub(super) struct Module<'a> {
    text: &'a str,
    /// The text with blanks for its comments and strings.
    code: String,
    pub functions: Vec<Function>,
}

pub(super) struct Function {
    pub symbol: String,
    pub is_kernel: bool,
    /// Offsets in the text. The head ends before the `{` or `;`.
    pub name: usize,
    head: Span<usize>,
    body: Option<Span<usize>>,
    extern_keyword: Option<Span<usize>>,
}

impl<'a> Module<'a> {
    pub fn parse(text: &'a str) -> Module<'a> {
        let blank = |found: &Captures| -> String {
            found[0]
                .bytes()
                .map(|byte| if byte == b'\n' { '\n' } else { ' ' })
                .collect()
        };
        let code = COMMENT.replace_all(text, blank).into_owned();
        let (mut functions, mut at) = (Vec::new(), 0);
        while let Some(found) = HEAD.captures_at(&code, at) {
            let whole = found.get_match().range();
            let body = found[0]
                .ends_with('{')
                .then(|| whole.end..closing_brace(&code, whole.end));
            at = body.as_ref().map_or(whole.end, |body| body.end);
            functions.push(Function {
                symbol: found["name"].to_owned(),
                is_kernel: &found["kind"] == "entry" && body.is_some(),
                name: found.name("name").map_or(whole.start, |name| name.start()),
                head: whole.start..whole.end - 1,
                body,
                extern_keyword: found.name("extern").map(|keyword| keyword.range()),
            });
        }
        Module {
            text,
            code,
            functions,
        }
    }

    pub fn calls(&self) -> CallGraph {
        let mut graph = CallGraph::default();
        for function in self
            .functions
            .iter()
            .filter(|function| function.body.is_some())
        {
            graph.define(&function.symbol);
            for call in CALL.captures_iter(self.body(function)) {
                let is_named = self.functions.iter().any(|known| known.symbol == call[1]);
                graph.refer(&function.symbol, if is_named { &call[1] } else { POINTER });
            }
        }
        graph
    }

    /// The block size that a kernel requires, else the largest that it allows.
    pub fn block_size(&self, kernel: &Function) -> Option<u32> {
        let head = &self.code[kernel.head.clone()];
        let (_, rest) = head
            .split_once(".reqntid")
            .or(head.split_once(".maxntid"))?;
        let sizes = rest.split('.').next()?.split(',');
        let number = |text: &str| match text.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok(),
            None => text.parse().ok(),
        };
        sizes
            .map(|size| number(size.trim()))
            .try_fold(1, |all: u32, size| all.checked_mul(size?))
    }

    /// Whether a kernel takes a pointer to shared memory, or it or a callee uses an array of it
    /// that has no size.
    pub fn has_dynamic_shared(&self, kernel: &Function, callees: &[String]) -> bool {
        let reached = |function: &&Function| {
            function.symbol == kernel.symbol || callees.contains(&function.symbol)
        };
        let is_used = |array: Captures| {
            let functions = self.functions.iter().filter(reached);
            let is_separator =
                |character: char| !character.is_alphanumeric() && !"_$%".contains(character);
            functions
                .flat_map(|function| self.body(function).split(is_separator))
                .any(|word| word == &array[1])
        };
        self.code[kernel.head.clone()].contains(".shared")
            || DYNAMIC_SHARED.captures_iter(&self.code).any(is_used)
    }

    /// The text for ptxas, on the same lines. An undefined function gets an empty body, since
    /// ptxas would refuse the whole module for it; `required` gives kernels their block sizes.
    pub fn for_ptxas(&self, required: impl Fn(&str) -> Option<u32>) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for function in &self.functions {
            let (end, symbol) = (function.head.end, &*function.symbol);
            if let Some(keyword) = function
                .extern_keyword
                .clone()
                .filter(|_| function.body.is_none() && !SYSTEM_CALLS.contains(&symbol))
            {
                text += &self.text[copied..keyword.start];
                text.extend([
                    &self.text[keyword.start + ".extern".len()..end],
                    "{ trap; }",
                ]);
                copied = end + 1;
            } else if let Some(size) = required(symbol)
                .filter(|_| function.is_kernel && self.block_size(function).is_none())
            {
                text += &format!("{}.maxntid {size} ", &self.text[copied..end]);
                copied = end;
            }
        }
        text + &self.text[copied..]
    }

    /// A function that clang wrote, and where its source is.
    pub fn listing(&self, function: &Function, locator: &Locator) -> (Listing, Option<Location>) {
        let (mut listing, mut location, mut line) = (Listing::default(), None, None);
        let (mut statement, mut inlined) = (String::new(), Arc::default());
        let body = function.body.clone().map_or("", |body| &self.text[body]);
        for text in body.lines() {
            let (code, comment) = text.split_once("//").unwrap_or((text, ""));
            let code = code.trim().trim_start_matches(['{', '}']).trim();
            if code.starts_with(".loc\t") {
                let frames = chain(comment);
                line = locator.fold(&frames, function.is_kernel);
                inlined = locator.inlined(&frames, function.is_kernel);
                location = location.or_else(|| locator.outermost(&frames));
            } else if code.ends_with(':') {
                let label = code.contains("BB").then(|| code.into());
                listing.rows.extend(label.map(|text| Row {
                    text,
                    class: None,
                    line,
                    inlined: Arc::default(),
                }));
            } else if !code.is_empty() && !code.starts_with('.') {
                statement.extend(code.split_whitespace().flat_map(|word| [" ", word]));
                if code.contains(';') {
                    let text: Box<str> = std::mem::take(&mut statement).trim().into();
                    let class = Some(class(&text));
                    listing.rows.push(Row {
                        text,
                        class,
                        line,
                        inlined: inlined.clone(),
                    });
                }
            }
        }
        (listing, location)
    }

    fn body(&self, function: &Function) -> &str {
        function
            .body
            .clone()
            .map_or("", |body| &self.code[body.start - 1..body.end])
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

fn closing_brace(code: &str, start: usize) -> usize {
    let mut depth = 1;
    let length = code[start..].bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    });
    length.map_or(code.len(), |length| start + length)
}

fn class(statement: &str) -> Class {
    let opcode = statement
        .split(' ')
        .find(|word| !word.starts_with('@'))
        .unwrap_or_default();
    match opcode.split(['.', ';']).next().unwrap_or_default() {
        "ld" | "st" | "atom" | "red" | "ldmatrix" | "stmatrix" if opcode.contains(".shared") => {
            Class::Lds
        }
        "ld" | "ldu" | "st" | "atom" | "red" | "cp" | "tex" | "tld4" | "suld" | "sust"
        | "prefetch" => Class::Memory,
        "bar" | "barrier" | "membar" | "fence" | "mbarrier" | "nanosleep" => Class::Wait,
        "bra" | "brx" | "call" | "ret" | "exit" | "trap" => Class::Scalar,
        _ => Class::Vector,
    }
}
