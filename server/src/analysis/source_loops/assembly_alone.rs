//! A program that holds only the `asm` statements of a file which does not compile.
//!
//! A kernel in inline assembly needs nothing of the C around it but registers for its operands. So
//! each operand becomes a variable of our own, and the compiler still chooses the registers.

use super::outline::closing_brackets;
use crate::source::c::Source;
use crate::source::{Line, Text};

const DECLARATIONS: &str = "extern long kernel_lens_words[]; \
    extern float __attribute__((vector_size(16))) kernel_lens_vectors[]; ";

/// An operand whose constant has a name stands as this number.
const SOME_CONSTANT: &str = "64";

/// `expanded` has its macros expanded. Every string stays on its line.
pub(super) fn program(expanded: &Text) -> Option<Text> {
    let source = Source::new(expanded.clone());
    let closing = closing_brackets(&source);
    let mut writer = Writer {
        text: DECLARATIONS.into(),
        line: Line::FIRST,
    };
    let mut names = Vec::new();
    for function in &source.functions {
        let statements: Vec<(usize, usize)> = (function.open..function.close)
            .filter(|&it| matches!(source.word(it), "asm" | "__asm" | "__asm__"))
            .filter_map(|keyword| {
                let open = (keyword..keyword + 3).find(|&it| source.word(it) == "(")?;
                let jumps_out = (keyword..open).any(|it| source.word(it) == "goto");
                // `register long x asm("r8")` only names a register.
                let is_statement =
                    !source.is_identifier(keyword - 1) || source.word(keyword - 1) == "else";
                (is_statement && !jumps_out).then_some((keyword, open))
            })
            .collect();
        let name = source.word(function.name);
        // Overloads share a name, and only the first can keep it.
        if statements.is_empty() || names.contains(&name) {
            continue;
        }
        names.push(name);
        writer.text.extend(["void ", name, "(void) {"]);
        for (keyword, open) in statements {
            writer.put(source.tokens[keyword].line, "__asm__ volatile (");
            writer.put_arguments(&source, &closing, open);
            writer.text += ");";
        }
        writer.text += "}";
    }
    (!names.is_empty()).then(|| Text::new(writer.text + "\n"))
}

struct Writer {
    text: String,
    line: Line,
}

impl Writer {
    fn put(&mut self, line: Line, word: &str) {
        self.text += &"\n".repeat(line.lines_below(self.line) as usize);
        self.text += word;
        self.line = self.line.max(line);
    }

    fn put_arguments(&mut self, source: &Source, closing: &[usize], open: usize) {
        let (mut index, mut operands) = (open + 1, 0);
        while index < closing[open] {
            let line = source.tokens[index].line;
            if source.word(index) == "(" {
                let words = (index + 1..closing[index]).map(|it| source.word(it));
                let operand = operand(source.word(index - 1), &String::from_iter(words), operands);
                self.put(line, &format!("({operand})"));
                (index, operands) = (closing[index], operands + 1);
            } else {
                self.put(line, source.word(index));
            }
            index += 1;
        }
    }
}

fn operand(constraint: &str, expression: &str, number: usize) -> String {
    let letters = constraint.trim_matches(['"', '=', '+', '&', '%']);
    match letters {
        "x" | "v" | "w" => format!("kernel_lens_vectors[{number}]"),
        "i" | "n" | "I" | "J" | "K" | "M" | "N" => {
            let is_literal = !expression.contains(|it: char| it.is_alphabetic() || it == '_');
            if is_literal {
                expression
            } else {
                SOME_CONSTANT
            }
            .into()
        }
        _ => format!("kernel_lens_words[{number}]"),
    }
}
