//! The functions of a PTX module, whoever wrote it.

use std::collections::HashMap;
use std::ops::Range as Span;
use std::sync::Arc;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::build::calls::CallGraph;
use crate::build::clang::{Frame, Locator, chain};
use crate::build::sass::Place;
use crate::gpu::{Class, GroupSize, Listing, Location, Row};
use crate::source::{Line, Text};

/// ptxas itself resolves calls of these.
const SYSTEM_CALLS: &[&str] = &["vprintf", "malloc", "free", "__assertfail"];
/// What a call through a register refers to in the call graph.
pub(super) const POINTER: &str = "%";

const MOST_FRAMES: usize = 32;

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

static FILE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m)^\s*\.file\s+([0-9]+)\s+"(.*?)""#));

/// What a kernel's source asks for, where clang leaves that out of the PTX.
#[derive(Default)]
pub(super) struct Bounds {
    pub threads: Option<u32>,
    pub registers: Option<u32>,
}

pub(super) struct Module<'a> {
    text: &'a str,
    /// The names of the source files, by their numbers.
    files: HashMap<&'a str, &'a str>,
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
            files: FILE
                .captures_iter(text)
                .map(|it| it.extract::<2>().1.into())
                .collect(),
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

    pub fn block_size(&self, kernel: &Function) -> GroupSize {
        let number = |text: &str| match text.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok(),
            None => text.parse().ok(),
        };
        let after = |directive: &str| {
            let (_, rest) = self.code[kernel.head.clone()].split_once(directive)?;
            let mut sizes = rest
                .split('.')
                .next()?
                .split(',')
                .map(|size| number(size.trim()));
            sizes.try_fold(1, |all: u32, size| all.checked_mul(size?))
        };
        let required = after(".reqntid").map(GroupSize::Required);
        required
            .or(after(".maxntid").map(GroupSize::AtMost))
            .unwrap_or_default()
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

    /// The text for ptxas, on the same lines, and with the kernels' bounds. An undefined function
    /// gets an empty body unless it is linked later, since ptxas would refuse the whole module.
    pub fn for_ptxas(&self, bounds: &HashMap<String, Bounds>, is_linked_later: bool) -> String {
        let (mut text, mut copied) = (String::new(), 0);
        for function in &self.functions {
            let (end, symbol) = (function.head.end, &*function.symbol);
            let needs_body =
                function.body.is_none() && !is_linked_later && !SYSTEM_CALLS.contains(&symbol);
            if let Some(keyword) = function.extern_keyword.clone().filter(|_| needs_body) {
                text += &self.text[copied..keyword.start];
                text.extend([
                    &self.text[keyword.start + ".extern".len()..end],
                    "{ trap; }",
                ]);
                copied = end + 1;
            } else if let Some(bounds) = bounds.get(symbol).filter(|_| function.is_kernel) {
                let threads = bounds
                    .threads
                    .filter(|_| self.block_size(function) == GroupSize::Open);
                text += &self.text[std::mem::replace(&mut copied, end)..end];
                text.extend(threads.map(|most| format!(".maxntid {most} ")));
                text.extend(bounds.registers.map(|most| format!(".maxnreg {most} ")));
            }
        }
        text + &self.text[copied..]
    }

    /// A function that a compiler wrote, and where its source is. `places` gets the source of each
    /// stretch of its lines, which `lines` numbers.
    pub fn listing(
        &self,
        function: &Function,
        locator: &Locator,
        (lines, places): (&Text, &mut Vec<(Line, Place)>),
    ) -> (Listing, Option<Location>) {
        let start = function.body.as_ref().map_or(function.name, |it| it.start);
        let (first_line, mut is_placed) = (lines.position(start).line, false);
        places.push((lines.position(function.name).line, Place::default()));
        let (mut listing, mut location, mut line) = (Listing::default(), None, None);
        let (mut statement, mut inlined) = (String::new(), Arc::default());
        let mut chains = HashMap::new();
        let body = function.body.clone().map_or("", |body| &self.text[body]);
        for (index, text) in (0..).zip(body.lines()) {
            let (code, comment) = text.split_once("//").unwrap_or((text, ""));
            let code = code.trim().trim_start_matches(['{', '}']).trim();
            if code.starts_with(".loc\t") {
                let frames = match chain(comment) {
                    frames if frames.is_empty() => self.frames(code, &mut chains),
                    frames => frames,
                };
                line = locator.fold(&frames, function.is_kernel);
                inlined = locator.inlined(&frames, function.is_kernel);
                location = location.or_else(|| locator.outermost(&frames));
                // ptxas puts the code that sets a function up on its opening brace.
                let below = if std::mem::replace(&mut is_placed, true) {
                    index
                } else {
                    0
                };
                places.push((first_line.down(below), (line, inlined.clone())));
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

    /// The chain of inlined calls that nvcc's `.loc 1 2 3, function_name f, inlined_at 1 6 2` gives.
    /// A call's own chain is that of the last directive with its place, which `known` keeps.
    fn frames(
        &self,
        directive: &'a str,
        known: &mut HashMap<Vec<&'a str>, Vec<Frame<'a>>>,
    ) -> Vec<Frame<'a>> {
        let place = |text: &'a str| {
            Vec::from_iter(
                text.split([' ', '\t', ','])
                    .filter(|it| !it.is_empty())
                    .take(3),
            )
        };
        let frame = |place: &[&str]| {
            Some(Frame {
                file: self.files.get(place.first()?)?,
                line: place.get(1)?.parse().ok()?,
                column: place.get(2)?.parse().ok()?,
            })
        };
        let own = place(directive.trim_start_matches(".loc"));
        let mut frames = Vec::from_iter(frame(&own));
        if let Some(call) = directive
            .split_once("inlined_at")
            .map(|(_, call)| place(call))
        {
            frames.extend(
                known
                    .get(&call)
                    .cloned()
                    .unwrap_or_else(|| Vec::from_iter(frame(&call))),
            );
        }
        // Recursion would make a chain grow without bound, and its inner frames matter least.
        frames.drain(..frames.len().saturating_sub(MOST_FRAMES));
        known.insert(own, frames.clone());
        frames
    }

    fn body(&self, function: &Function) -> &str {
        function
            .body
            .clone()
            .map_or("", |body| &self.code[body.start - 1..body.end])
    }
}

/// The driver links in the device runtime later, as for a launch or a graph's condition, and that
/// takes no registers of the kernel.
pub(in crate::build) fn is_system_call(symbol: &str) -> bool {
    const RUNTIME_PREFIXES: [&str; 5] = [
        "__cudaCDP",
        "__cuda_syscall",
        "cudaGetParameterBuffer",
        "cudaGraph",
        "cudaLaunchDevice",
    ];
    SYSTEM_CALLS.contains(&symbol) || RUNTIME_PREFIXES.iter().any(|it| symbol.starts_with(it))
}

pub(in crate::build) fn calls(ptx: &str) -> CallGraph {
    Module::parse(ptx).calls()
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
